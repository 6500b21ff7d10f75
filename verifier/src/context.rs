//! What a worker decides obligations with: encoded contracts, searches, and replay.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use gumbomon_model::{
    Clause, Evaluator, Model, Phase, Protocol, Thread, ThreadId, Type, Values, Variable,
};

use crate::encode::{Dispatch, Encoder, Truth, any_dispatch};
use crate::runner::{Decision, Verdict};
use crate::smt::{Assignment, Circuit, FALSE, Gate, Op, Prover, TRUE, Term, Terms, Undecided};
use crate::{Counterexample, Related};

/// The most gates that are evaluated, twice, to tidy a counterexample.
const TIDIED_GATES: usize = 20_000;

type SharedKey = (ThreadId, &'static str);

pub struct Context<'a> {
    pub model: &'a Model,
    pub t: Terms,
    pub prover: Prover<'a>,
    /// What the current task has taken for granted.
    pub assumed: RefCell<BTreeSet<String>>,
    /// Whether the evaluator has agreed with all that the current task claimed.
    pub is_confirmed: Cell<bool>,
    evaluator: Evaluator<'a>,
    shared: RefCell<HashMap<SharedKey, Rc<dyn Any>>>,
}

/// A thread's clauses, on one dispatch.
pub struct Contract {
    pub id: ThreadId,
    pub dispatch: Dispatch,
    truths: Vec<Result<Truth, Undecided>>,
}

impl Contract {
    pub fn truth(&self, clause: usize) -> Result<Truth, Undecided> {
        self.truths[clause].clone()
    }
}

/// The indices of the clauses that are judged in a phase.
pub fn judged_in(thread: &Thread, phase: Phase) -> Vec<usize> {
    let clauses = 0..thread.clauses.len();
    clauses
        .filter(|&clause| thread.clauses[clause].role.is_judged_in(phase))
        .collect()
}

pub fn event_inputs(thread: &Thread) -> impl Iterator<Item = Variable> {
    (0..thread.inputs.len())
        .map(Variable::Input)
        .filter(|&input| thread.is_optional(input))
}

/// Whether a thread chooses a variable's value, rather than being given it.
pub fn is_result(variable: Variable) -> bool {
    matches!(variable, Variable::Output(_) | Variable::Post(_))
}

/// The entry point whose results a phase judges.
pub fn entry_point(phase: Phase) -> &'static str {
    if phase == Phase::Initialize {
        "initialize"
    } else {
        "compute"
    }
}

impl<'a> Context<'a> {
    pub fn new(model: &'a Model, prover: Prover<'a>) -> Self {
        let (t, assumed, shared) = Default::default();
        Context {
            model,
            t,
            prover,
            assumed,
            is_confirmed: Cell::new(true),
            evaluator: Evaluator::new(model, true),
            shared,
        }
    }

    /// Makes something once for all the tasks of a thread.
    pub fn shared<T: 'static>(
        &self,
        thread: ThreadId,
        name: &'static str,
        make: impl FnOnce() -> Result<T, Undecided>,
    ) -> Result<Rc<T>, Undecided> {
        let known = self.shared.borrow().get(&(thread, name)).cloned();
        let entry = known.unwrap_or_else(|| Rc::new(make().map(Rc::new)));
        self.shared
            .borrow_mut()
            .insert((thread, name), entry.clone());
        entry.downcast_ref().cloned().expect("a name has one type")
    }

    /// A thread's contract on a dispatch in which every value is free.
    pub fn contract(&self, id: ThreadId) -> Result<Rc<Contract>, Undecided> {
        self.shared(id, "contract", || {
            Ok(self.contract_on(id, self.any_dispatch(id)?))
        })
    }

    pub fn any_dispatch(&self, id: ThreadId) -> Result<Dispatch, Undecided> {
        any_dispatch(&self.t, self.model, &self.model.threads[id])
    }

    pub fn contract_on(&self, id: ThreadId, dispatch: Dispatch) -> Contract {
        let (mut encoder, clauses) = (self.encoder(), self.model.threads[id].clauses.iter());
        let truths = clauses
            .map(|clause| encoder.clause(clause, &dispatch))
            .collect();
        Contract {
            id,
            dispatch,
            truths,
        }
    }

    pub fn encoder(&self) -> Encoder<'_> {
        Encoder::new(&self.t, self.model)
    }

    /// That all the clauses of a phase hold.
    pub fn all(&self, contract: &Contract, phase: Phase) -> Result<Term, Undecided> {
        let clauses = judged_in(&self.model.threads[contract.id], phase).into_iter();
        let holds = clauses.map(|clause| Ok(contract.truth(clause)?.holds));
        Ok(self.t.and(holds.collect::<Result<Vec<_>, _>>()?))
    }

    /// That a sporadic thread is dispatched by exactly one event, as far as these inputs show.
    pub fn trigger(&self, id: ThreadId, dispatch: &Dispatch) -> Term {
        let (t, thread) = (&self.t, &self.model.threads[id]);
        if thread.protocol == Protocol::Periodic || event_inputs(thread).next().is_none() {
            return TRUE;
        }
        let (mut any, mut at_most_one) = (FALSE, TRUE);
        for input in event_inputs(thread).filter_map(|input| dispatch.get(&input)) {
            at_most_one = t.and([at_most_one, t.not(t.and([any, input.payload().0]))]);
            any = t.or([any, input.payload().0]);
        }
        let shows_all = event_inputs(thread).all(|input| dispatch.contains_key(&input));
        t.and([at_most_one, if shows_all { any } else { TRUE }])
    }

    /// What is known to hold when the clauses of a phase are judged.
    pub fn premise(&self, contract: &Contract, phase: Phase) -> Result<Term, Undecided> {
        match phase {
            Phase::Guarantee => self.kept(contract, Phase::Assume),
            Phase::Assume => Ok(self.trigger(contract.id, &contract.dispatch)),
            Phase::Initialize => Ok(TRUE),
        }
    }

    /// That the contract is kept in a phase.
    pub fn kept(&self, contract: &Contract, phase: Phase) -> Result<Term, Undecided> {
        Ok(self
            .t
            .and([self.premise(contract, phase)?, self.all(contract, phase)?]))
    }

    /// That a clause's antecedents are all true.
    pub fn exercised(&self, contract: &Contract, clause: usize) -> Result<Term, Undecided> {
        let antecedents = self.model.threads[contract.id].clauses[clause].antecedents();
        let holds =
            antecedents.map(|expr| Ok(self.encoder().truth(expr, &contract.dispatch)?.holds));
        Ok(self.t.and(holds.collect::<Result<Vec<_>, _>>()?))
    }

    /// Whether a formula can be true, for some bodies of the spec functions.
    pub fn is_possible(&self, formula: Term) -> Result<bool, Undecided> {
        Ok(self.prover.satisfy(&self.t, formula)?.is_some())
    }

    /// The verdict on something that follows from a premise.
    pub fn follows(&self, premise: Term, otherwise: &'static str) -> Decision {
        Ok(if self.is_possible(premise)? {
            Verdict::Holds
        } else {
            Verdict::Vacuous(otherwise)
        })
    }

    /// Values that make a formula true. If the answer, either way, hangs on what is opaque, it is
    /// given for spec functions that return true, and that is noted in `assumed`.
    pub fn find(&self, formula: Term) -> Result<Option<Assignment>, Undecided> {
        let Some(found) = self.prover.satisfy(&self.t, formula)? else {
            return Ok(None);
        };
        let circuit = Circuit::new(&self.t, [formula]);
        let opaque: Vec<_> = circuit
            .unknowns()
            .filter(|gate| gate.op.is_opaque())
            .collect();
        let satisfies = |found: &Assignment| {
            let value = |gate: &Gate| {
                (!gate.op.is_opaque()).then(|| found.get(&gate.term).copied().unwrap_or(0))
            };
            circuit.evaluate(value)[circuit.roots[0]] == Some(1)
        };
        let is_definite = |found: &Assignment| opaque.is_empty() || satisfies(found);
        // Values that play no part are easier to read as zeros.
        let tidy = |mut found: Assignment| {
            let unknowns = || circuit.unknowns().filter(|gate| !gate.op.is_opaque());
            if found.len() * circuit.gates.len() <= TIDIED_GATES {
                for gate in unknowns().chain(unknowns()) {
                    let old = found.remove(&gate.term);
                    found.extend(
                        old.filter(|_| !satisfies(&found))
                            .map(|value| (gate.term, value)),
                    );
                }
            }
            found
        };
        if is_definite(&found) {
            return Ok(Some(tidy(found)));
        }
        let usual = |gate: &&Gate| match gate.op {
            Op::Spec { function, .. } => {
                let function = &self.model.functions[function];
                match function.returns {
                    Type::Bool => (
                        gate.term,
                        format!("spec function `{}` returns true", function.name),
                    ),
                    _ => (
                        TRUE,
                        format!("spec function `{}` may return any value", function.name),
                    ),
                }
            }
            _ => {
                let reached = circuit.gates[circuit.args(gate)[0]].term;
                (
                    self.t.not(reached),
                    "each quantifier's range ends within its arrays".into(),
                )
            }
        };
        let (facts, notes): (Vec<_>, Vec<_>) = opaque.iter().map(usual).collect();
        let found = self
            .prover
            .satisfy(&self.t, self.t.and([formula, self.t.and(facts)]))?;
        if !found.as_ref().is_some_and(is_definite) {
            self.assumed.borrow_mut().extend(notes);
        }
        Ok(found)
    }

    /// Whether some values make a formula true. What that hangs on is noted in `assumed`.
    pub fn exists(&self, formula: Term) -> Result<bool, Undecided> {
        let circuit = Circuit::new(&self.t, [formula]);
        if !circuit.unknowns().any(|gate| gate.op.is_opaque()) {
            return self.is_possible(formula);
        }
        let before = self.assumed.borrow().clone();
        if self.find(formula)?.is_some() {
            return Ok(true);
        }
        // Spec functions that return true rule it out, which leaves those that return false.
        let noted = self.assumed.replace(before);
        let possible = self.is_possible(formula)?;
        if possible {
            let converse = |note: &String| {
                note.replace("returns true", "can return false")
                    .replace("ends within", "can go beyond")
            };
            let new: Vec<_> = noted
                .difference(&self.assumed.borrow())
                .map(converse)
                .collect();
            self.assumed.borrow_mut().extend(new);
        }
        Ok(possible)
    }

    /// Some of these parts that cannot all be true, given that they cannot all be.
    pub fn conflict(&self, mut parts: Vec<(usize, Term)>) -> Vec<usize> {
        for index in (0..parts.len()).rev() {
            let left_out = parts.remove(index);
            if self.is_possible(self.t.and(parts.iter().map(|part| part.1))) != Ok(false) {
                parts.insert(index, left_out);
            }
        }
        parts.into_iter().map(|part| part.0).collect()
    }

    /// The concrete values of a dispatch, for the evaluator to judge.
    pub fn replay(&self, id: ThreadId, dispatch: &Dispatch, found: &Assignment) -> Replay<'_> {
        let values = dispatch
            .iter()
            .map(|(&variable, sym)| (variable, sym.value(&self.t, found)));
        Replay {
            context: self,
            thread: &self.model.threads[id],
            values: values.collect(),
        }
    }
}

/// A would-be counterexample. The evaluator must agree with each thing that is claimed of it.
pub struct Replay<'a> {
    context: &'a Context<'a>,
    thread: &'a Thread,
    pub values: Values,
}

impl Replay<'_> {
    pub fn confirm(
        &self,
        claim: impl FnOnce(&Evaluator, &Values) -> bool,
    ) -> Result<&Self, Undecided> {
        let context = self.context;
        if !claim(&context.evaluator, &self.values) {
            // Values that rest on an assumption refute nothing anyway, but these must not be shown.
            context.is_confirmed.set(false);
            if context.assumed.borrow().is_empty() {
                let reason = "the evaluator does not confirm the solver's counterexample";
                return Err(Undecided::Unknown(reason.into()));
            }
        }
        Ok(self)
    }

    pub fn breaks(&self, clause: &Clause) -> Result<&Self, Undecided> {
        self.confirm(|evaluator, values| evaluator.clause(clause, values) != Some(true))
    }

    fn meets(&self, phase: Phase) -> Result<&Self, Undecided> {
        let mut clauses = self
            .thread
            .clauses
            .iter()
            .filter(|clause| clause.role.is_judged_in(phase));
        self.confirm(|evaluator, values| {
            clauses.all(|clause| evaluator.clause(clause, values) == Some(true))
        })
    }

    /// Confirms [`Context::premise`].
    pub fn meets_premise(&self, phase: Phase) -> Result<&Self, Undecided> {
        if phase == Phase::Guarantee {
            self.meets(Phase::Assume)
        } else {
            Ok(self)
        }
    }

    /// Confirms [`Context::kept`].
    pub fn keeps(&self, phase: Phase) -> Result<&Self, Undecided> {
        self.meets_premise(phase)?.meets(phase)
    }

    pub fn counterexample(&self, phase: Phase) -> Counterexample {
        let mut values = self.values.clone();
        values.retain(|&variable, _| {
            phase == Phase::Guarantee || is_result(variable) == (phase == Phase::Initialize)
        });
        let values = self.context.model.values_to_json(self.thread, &values);
        Counterexample {
            values,
            phase,
            related: Vec::new(),
            faults: Vec::new(),
        }
    }

    pub fn related(&self, phase: Phase, label: String) -> Related {
        Related {
            label,
            thread: self.thread.name.clone(),
            values: self.counterexample(phase).values,
        }
    }
}
