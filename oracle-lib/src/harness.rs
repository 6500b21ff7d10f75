//! Tests a component against its contract, with no expected values written.

use std::cell::Cell;
use std::fmt::Debug;
use std::format;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::prelude::rust_2024::*;

use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::{Config, RngAlgorithm, TestError, TestRng, TestRunner};

#[doc(hidden)]
pub use std::string::String;

use crate::strategy::{Dispatches, Domain};
use crate::{Component, Contract, Verdicts};

/// How many dispatches a test tries, unless `PROPTEST_CASES` says otherwise.
const CASES: u32 = 1024;

/// A contract, with what its tests need to know.
pub trait Tested: Contract<State: Debug, Inputs: Debug, Outputs: Debug> {
    /// The name of each clause.
    const CLAUSES: &[&str];
    /// The clauses that depend on a spec function with no body.
    const UNCHECKED: &[usize];
    const DOMAIN: Domain;
}

#[derive(Debug)]
#[must_use]
pub enum HarnessResult {
    /// The values are outside the assumptions, so the component was not run.
    RejectedPrecondition,
    /// The reason names the clauses that are false or undefined, and the values.
    FailedPostcondition(TestCaseError),
    Passed,
}

/// The clauses that do not hold, each with whether it is undefined.
#[derive(Default)]
pub(crate) struct Broken(pub Vec<(usize, bool)>);

impl Verdicts for Broken {
    fn exercised(&mut self, _: usize) {}

    fn failed(&mut self, clause: usize) {
        self.0.push((clause, false));
    }

    fn undefined(&mut self, clause: usize) {
        self.0.push((clause, true));
    }
}

impl Broken {
    pub fn assumptions<C: Contract>(pre: &C::State, inputs: &C::Inputs) -> Self {
        let mut broken = Broken::default();
        C::assume(pre, inputs, &mut broken);
        broken
    }

    fn text<C: Tested>(&self) -> String {
        let text = |&(clause, undefined): &(usize, bool)| {
            let verdict = if undefined { "undefined" } else { "false" };
            format!("{} is {verdict}", C::CLAUSES[clause])
        };
        self.0.iter().map(text).collect::<Vec<_>>().join(", ")
    }

    fn result<C: Tested>(&self, values: impl FnOnce() -> String) -> HarnessResult {
        if self.0.is_empty() {
            return HarnessResult::Passed;
        }
        failure(format!("{}{}", self.text::<C>(), values()))
    }
}

fn failure(reason: String) -> HarnessResult {
    HarnessResult::FailedPostcondition(TestCaseError::fail(reason))
}

/// Runs `initialize` and judges what it returns.
pub fn initialization<C: Tested>(initialize: impl Fn() -> (C::State, C::Outputs)) -> HarnessResult {
    let (post, outputs) = initialize();
    let mut broken = Broken::default();
    C::initialize(&post, &outputs, &mut broken);
    broken.result::<C>(|| format!("\n  outputs: {outputs:?}\n  after:   {post:?}"))
}

/// Runs one dispatch, if its assumptions hold, and judges it.
pub fn dispatch<C: Tested, Form, F: Component<C, Form>>(
    compute: &F,
    state: &mut C::State,
    inputs: &C::Inputs,
    memory: &mut F::Memory,
) -> HarnessResult {
    let pre = *state;
    if !Broken::assumptions::<C>(&pre, inputs).0.is_empty() {
        return HarnessResult::RejectedPrecondition;
    }
    let given = || format!("\n  before:  {pre:?}\n  inputs:  {inputs:?}");
    let run = AssertUnwindSafe(|| compute.compute(state, inputs, memory));
    let Ok(outputs) = catch_unwind(run) else {
        return failure(format!("compute panicked{}", given()));
    };
    let mut broken = Broken::default();
    C::guarantee(&pre, inputs, &outputs, state, &mut broken);
    broken.result::<C>(|| format!("{}\n  outputs: {outputs:?}\n  after:   {state:?}", given()))
}

fn runner() -> TestRunner {
    let mut config = Config {
        failure_persistence: None,
        ..Config::default()
    };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = CASES;
    }
    // Each draw searches hard for values that meet the assumptions, so few may be rejected.
    config.max_global_rejects = config.cases / 8;
    config.max_shrink_iters = 1 << 15;
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::XorShift))
}

fn reason(error: TestCaseError) -> String {
    let (TestCaseError::Fail(reason) | TestCaseError::Reject(reason)) = error;
    reason.to_string()
}

pub fn check_initialize<C: Tested>(
    initialize: impl Fn() -> (C::State, C::Outputs),
) -> Result<(), String> {
    match initialization::<C>(initialize) {
        HarnessResult::FailedPostcondition(error) => Err(format!("initialize: {}", reason(error))),
        _ => Ok(()),
    }
}

/// Tries single dispatches from the given state, or from any.
pub fn check_compute<C: Tested, Form, F: Component<C, Form>>(
    compute: &F,
    from: Option<C::State>,
) -> Result<(), String> {
    let (passed, rejected) = (Cell::new(false), Cell::new(Broken::default()));
    let result = runner().run(
        &Dispatches::<C>::new(from),
        |(mut state, inputs)| match dispatch(
            compute,
            &mut state,
            &inputs,
            &mut F::Memory::default(),
        ) {
            HarnessResult::Passed => {
                passed.set(true);
                Ok(())
            }
            HarnessResult::FailedPostcondition(error) => Err(error),
            HarnessResult::RejectedPrecondition => {
                rejected.set(Broken::assumptions::<C>(&state, &inputs));
                Err(TestCaseError::reject("outside the assumptions"))
            }
        },
    );
    let start = from.map_or("any state", |_| "the initial state");
    match result {
        Err(TestError::Fail(reason, _)) => Err(format!("compute from {start}: {reason}")),
        _ if passed.get() => Ok(()),
        _ => Err(format!(
            "compute from {start}: nothing was tested, as no values were found that meet the \
             assumptions; on the last try, {}",
            rejected.take().text::<C>()
        )),
    }
}

/// Runs dispatch after dispatch, carrying the state and the component's memory along.
pub fn check_sequence<C: Tested, Form, F: Component<C, Form>>(
    initialize: impl Fn() -> (C::State, C::Outputs),
    compute: &F,
) -> Result<(), String> {
    let mut runner = runner();
    let mut dispatches = Dispatches::<C>::new(None);
    let (mut state, mut memory, mut passed) = (initialize().0, F::Memory::default(), 0);
    let mut rejected = 0;
    while passed < runner.config().cases && rejected < 16 {
        dispatches.from = Some(state);
        let drawn = dispatches.new_tree(&mut runner);
        let (_, inputs) = drawn.map_err(|reason| reason.to_string())?.current();
        match dispatch(compute, &mut state, &inputs, &mut memory) {
            HarnessResult::Passed => passed += 1,
            HarnessResult::RejectedPrecondition => rejected += 1,
            HarnessResult::FailedPostcondition(error) => {
                return Err(format!(
                    "dispatch {} in a row: {}",
                    passed + 1,
                    reason(error)
                ));
            }
        }
    }
    match passed {
        0 => Err("nothing was tested, as no first dispatch met the assumptions".into()),
        _ => Ok(()),
    }
}

/// Fails if some clause cannot be judged, so that its absence is not taken for a pass.
pub fn check_coverage<C: Tested>() -> Result<(), String> {
    let names: Vec<_> = C::UNCHECKED
        .iter()
        .map(|&index| C::CLAUSES[index])
        .collect();
    if names.is_empty() {
        return Ok(());
    }
    let names = names.join(", ");
    Err(format!(
        "unchecked, for want of a spec function's body: {names}"
    ))
}

/// Runs every test, and stops at the first that fails.
pub fn check<C: Tested, Form, F: Component<C, Form>>(
    initialize: impl Fn() -> (C::State, C::Outputs),
    compute: &F,
) -> Result<(), String> {
    check_initialize::<C>(&initialize)?;
    check_compute(compute, Some(initialize().0))?;
    check_compute(compute, None)?;
    check_sequence(&initialize, compute)?;
    check_coverage::<C>()
}

/// Defines the tests of the enclosing module's `initialize` and `compute` against a contract.
#[macro_export]
macro_rules! contract_tests {
    ($contract:ty) => {
        mod contract_tests {
            use $crate::harness::*;

            fn expect(result: Result<(), ::std::string::String>) {
                result.unwrap_or_else(|reason| ::std::panic!("{reason}"));
            }

            #[test]
            fn initialize() {
                expect(check_initialize::<$contract>(super::initialize));
            }

            #[test]
            fn compute_from_the_initial_state() {
                let from = Some(super::initialize().0);
                expect(check_compute::<$contract, _, _>(&super::compute, from));
            }

            #[test]
            fn compute_from_any_state() {
                expect(check_compute::<$contract, _, _>(&super::compute, None));
            }

            #[test]
            fn compute_in_sequence() {
                expect(check_sequence::<$contract, _, _>(
                    super::initialize,
                    &super::compute,
                ));
            }

            #[test]
            fn every_clause_is_checked() {
                expect(check_coverage::<$contract>());
            }
        }
    };
}
