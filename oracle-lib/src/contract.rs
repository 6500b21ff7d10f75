//! What the monitor and the test harness know of a thread.

use crate::Cells;

/// A Kleene truth value: `None` is undefined.
pub type Truth = Option<bool>;

/// Receives the verdict of each clause, by its index in the thread's list of clauses.
///
/// Implementations are inlined into the oracle, where every index is a constant. A clause that
/// causes no call to `failed` or `undefined` holds.
pub trait Verdicts {
    /// The clause's antecedent was true, or it has none.
    fn exercised(&mut self, clause: usize);
    fn failed(&mut self, clause: usize);
    fn undefined(&mut self, clause: usize);
}

/// A thread's contract. No method panics, on any value.
pub trait Contract {
    /// A field for each state variable, in declaration order; likewise `Inputs` and `Outputs`.
    type State: Cells + Copy + Default;
    type Inputs: Cells + Copy + Default;
    type Outputs: Cells + Copy + Default;

    /// `IEP_Post`, and the invariants of the state and outputs.
    fn initialize(post: &Self::State, outputs: &Self::Outputs, verdicts: &mut impl Verdicts);

    /// `CEP_Pre`, and the invariants of the pre-state and inputs.
    fn assume(pre: &Self::State, inputs: &Self::Inputs, verdicts: &mut impl Verdicts);

    /// `CEP_Post`, the frame conditions, and the invariants of the post-state and outputs.
    fn guarantee(
        pre: &Self::State,
        inputs: &Self::Inputs,
        outputs: &Self::Outputs,
        post: &Self::State,
        verdicts: &mut impl Verdicts,
    );
}

/// A thread's `compute` function, with or without memory that the model does not mention.
///
/// `Form` only keeps the two implementations apart, and is inferred.
pub trait Component<C: Contract, Form> {
    type Memory: Default;

    fn compute(
        &self,
        state: &mut C::State,
        inputs: &C::Inputs,
        memory: &mut Self::Memory,
    ) -> C::Outputs;
}

impl<C: Contract, F: Fn(&mut C::State, &C::Inputs) -> C::Outputs> Component<C, ()> for F {
    type Memory = ();

    fn compute(&self, state: &mut C::State, inputs: &C::Inputs, (): &mut ()) -> C::Outputs {
        self(state, inputs)
    }
}

impl<C: Contract, M: Default, F: Fn(&mut C::State, &C::Inputs, &mut M) -> C::Outputs>
    Component<C, (M,)> for F
{
    type Memory = M;

    fn compute(&self, state: &mut C::State, inputs: &C::Inputs, memory: &mut M) -> C::Outputs {
        self(state, inputs, memory)
    }
}
