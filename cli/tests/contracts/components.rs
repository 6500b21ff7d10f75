//! Components for `Oven.sysml`. This is compiled against the generated crates.
#![cfg(test)]

use oracles::Control::harness::{self, HarnessResult};
use oracles::Control::{Inputs, Outputs, State};
use oracles::Kitchen::{Switch, Temp};
use oracles::Probe;

mod control {
    use super::*;

    pub fn initialize() -> (State, Outputs) {
        Default::default()
    }

    pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
        if inputs.temp.degrees < inputs.low.degrees {
            state.last = Switch::On;
        } else if inputs.temp.degrees > inputs.high.degrees {
            state.last = Switch::Off;
        }
        Outputs { heat: state.last }
    }

    oracles::Control::contract_tests!();
}

#[track_caller]
fn fails(result: Result<(), String>, parts: &[&str]) {
    let reason = result.unwrap_err();
    assert!(parts.iter().all(|part| reason.contains(part)), "{reason}");
}

fn off_by_one(state: &mut State, inputs: &Inputs) -> Outputs {
    if inputs.temp == inputs.high {
        state.last = Switch::Off;
    }
    control::compute(state, inputs)
}

#[test]
fn a_bug_at_a_boundary_is_found() {
    fails(
        harness::check(control::initialize, off_by_one),
        &["Holds is false", "last: On", "degrees: 18"],
    );
}

#[test]
fn chosen_values_are_judged() {
    let [low, high] = [180, 182].map(|degrees| Temp { degrees });
    let result = harness::testComputeCB(control::initialize, off_by_one, None, high, low, high);
    assert!(matches!(result, HarnessResult::Passed));
    let result = harness::testComputeCB(control::initialize, off_by_one, None, low, high, high);
    assert!(matches!(result, HarnessResult::RejectedPrecondition));
    let result = harness::testComputeCBwGSV(off_by_one, Switch::On, 0, None, high, low, high);
    assert!(matches!(result, HarnessResult::FailedPostcondition(_)));
    let result = harness::testInitializeCB(|| (State::default(), Outputs { heat: Switch::On }));
    assert!(format!("{result:?}").contains("StartsOff is false"));
}

#[test]
fn a_change_outside_the_modifies_list_is_found() {
    let compute = |state: &mut State, inputs: &Inputs| {
        state.r#match ^= u64::from(
            inputs
                .history
                .is_some_and(|history| history[0] < history[40]),
        );
        control::compute(state, inputs)
    };
    fails(
        harness::check(control::initialize, compute),
        &["modifies is false"],
    );
}

#[test]
fn a_bug_that_needs_many_dispatches_is_found() {
    let compute = |state: &mut State, inputs: &Inputs, count: &mut u32| {
        *count += 1;
        assert!(*count < 300);
        control::compute(state, inputs)
    };
    fails(
        harness::check(control::initialize, compute),
        &["dispatch 300", "panicked"],
    );
}

#[test]
fn an_antecedent_that_chance_would_miss_is_reached() {
    use oracles::Remote::{Inputs, Outputs, State, harness};
    let compute = |_: &mut State, _: &Inputs| Outputs { start: None };
    let result = harness::check(Default::default, compute);
    fails(result, &["Starts is false", "[0, 0, 0, 202, 254, 0,"]);
}

fn probe(raw: i32, degrees: i32) -> String {
    let compute = |_: &mut Probe::State, _: &Probe::Inputs| Probe::Outputs {
        temp: Temp { degrees },
    };
    format!("{:?}", Probe::harness::testComputeCBwGSV(compute, raw))
}

#[test]
fn invariants_spec_functions_and_undefined_clauses_count() {
    assert_eq!(probe(1, 499), "Passed");
    assert!(probe(1, 500).contains("Plausible is false"));
    assert!(probe(1, -274).contains("AboveAbsoluteZero is false"));
    assert!(probe(0, 0).contains("Scaled is undefined"));
    assert!(!Probe::GUMBOX::D_Inv_Temp(Temp { degrees: -274 }));
    assert!(Probe::GUMBOX::D_Inv_Guard_Temp(None));
}

#[test]
fn an_unchecked_clause_is_never_true() {
    use unsupplied::Probe::{GUMBOX, harness::Subject};
    assert!(!GUMBOX::compute_spec_Plausible_guarantee(Default::default()));
    fails(
        gumbomon_oracle::harness::check_coverage::<Subject>(),
        &["unchecked", "Plausible"],
    );
}

#[test]
fn a_run_that_rejects_everything_is_no_pass() {
    use oracles::Stuck::{Inputs, Outputs, State, harness};
    let compute = |_: &mut State, _: &Inputs| Outputs {};
    fails(
        harness::check(Default::default, compute),
        &["nothing was tested", "Impossible"],
    );
}

#[test]
fn strategies_meet_narrow_assumptions() {
    use oracles::proptest::{prelude::*, strategy::ValueTree, test_runner::TestRunner};
    let (strategy, mut runner) = (
        oracles::Control::strategies::state_and_inputs(),
        TestRunner::deterministic(),
    );
    for _ in 0..200 {
        let (
            state,
            Inputs {
                temp,
                low,
                high,
                history,
            },
        ) = strategy.new_tree(&mut runner).unwrap().current();
        assert!(oracles::Control::GUMBOX::compute_CEP_Pre(
            state.last,
            state.r#match,
            history,
            high,
            low,
            temp
        ));
    }
}
