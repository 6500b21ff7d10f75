//! Corrupts outputs and states at random, and holds the monitor to the host's evaluator.

use std::collections::BTreeSet;

use gumbomon_model::{Evaluator, Phase, Point, Role, Step, ThreadId, Values, Variable};

use crate::runs::{boards, example};
use crate::witness::{Witnessed, witness};

/// A kind, a thread, a dispatch, and a clause or variable.
type Fact = (String, String, u64, String);

/// What the evaluator finds in each thread's dispatches, and how many were the thread's own doing.
fn thread_facts(seen: &Witnessed, facts: &mut BTreeSet<Fact>) -> usize {
    let (evaluator, mut corrupted) = (Evaluator::new(&seen.model, false), 0);
    for (thread, dispatches) in seen.model.threads.iter().zip(&seen.dispatches) {
        for (number, values) in dispatches.iter().enumerate() {
            let mut add = |kind: &str, name: &str| {
                facts.insert((kind.into(), thread.name.clone(), number as u64, name.into()))
            };
            let mut own = false;
            for state in (0..thread.state.len()).filter(|_| number > 0) {
                if values[&Variable::Pre(state)] != dispatches[number - 1][&Variable::Post(state)] {
                    own |= add("state", &thread.parameter(Variable::Pre(state)));
                }
            }
            let mut judge = |phase, kind| {
                let clauses = thread
                    .clauses
                    .iter()
                    .filter(|clause| clause.role.is_judged_in(phase));
                let broken = clauses.filter_map(|clause| {
                    match (evaluator.clause(clause, values), clause.role) {
                        (Some(true), _) => None,
                        (None, _) => Some(add("undefined", &clause.name)),
                        (_, Role::Invariant(_)) => Some(add("invariant", &clause.name)),
                        _ => Some(add(kind, &clause.name)),
                    }
                });
                broken.count() != 0
            };
            own |= if number == 0 {
                judge(Phase::Initialize, "initialize")
            } else {
                !judge(Phase::Assume, "assumption") && judge(Phase::Guarantee, "guarantee")
            };
            corrupted += usize::from(own);
        }
    }
    corrupted
}

fn order(steps: &[Step]) -> Vec<ThreadId> {
    let threads = |step: &Step| match step {
        Step::Dispatch(thread) => vec![*thread],
        Step::Label(_) => vec![],
        Step::Split(branches) => branches.iter().flat_map(|branch| order(branch)).collect(),
    };
    steps.iter().flat_map(threads).collect()
}

fn system_facts(seen: &Witnessed, facts: &mut BTreeSet<Fact>) {
    let (model, evaluator) = (&seen.model, Evaluator::new(&seen.model, false));
    let composition = &model.compositions[0];
    let order = order(&composition.schema);
    for (index, assertion) in composition.assertions.iter().enumerate() {
        let (done, name) = match assertion.point {
            Point::Start => (&order[..0], ""),
            Point::End => (&order[..], ""),
            Point::After { thread, .. } => (
                &order[..=order.iter().position(|other| *other == thread).unwrap()],
                &*model.threads[thread].name,
            ),
            _ => unreachable!("the example has no other points"),
        };
        for frame in 1..seen.dispatches[0].len() {
            let aliases = composition
                .aliases
                .iter()
                .enumerate()
                .map(|(index, alias)| {
                    let latest = if done.contains(&alias.thread) {
                        frame
                    } else {
                        frame - 1
                    };
                    (
                        Variable::Alias(index),
                        seen.dispatches[alias.thread][latest][&alias.variable].clone(),
                    )
                });
            if evaluator.truth(&assertion.body, &Values::from_iter(aliases)) != Some(true) {
                let properties = gumbomon_log::properties(model, (0, index));
                facts.extend(properties.map(|property| {
                    (
                        "system".into(),
                        name.into(),
                        frame as u64,
                        property.name.clone(),
                    )
                }));
            }
        }
    }
}

#[test]
fn the_monitor_finds_exactly_what_the_evaluator_does() {
    for board in boards() {
        let (frames, least) = if board == "sim" {
            ("8000", 10_000)
        } else {
            ("1000", 1_000)
        };
        let seen = witness(
            &example("isolette"),
            board,
            &["--scenario", "campaign", "--no-fold", "--frames", frames],
            1,
        );
        let mut expected = BTreeSet::new();
        let corrupted = thread_facts(&seen, &mut expected);
        system_facts(&seen, &mut expected);

        let mut found = BTreeSet::new();
        for finding in &seen.run.findings {
            assert_eq!(finding["count"], 1);
            let text = |json: &serde_json::Value| json.as_str().unwrap_or_default().to_owned();
            let names = finding[if finding["kind"] == "state" {
                "variables"
            } else {
                "clauses"
            }]
            .as_array()
            .unwrap();
            assert!(!names.is_empty(), "{finding}");
            found.extend(names.iter().map(|name| {
                (
                    text(&finding["kind"]),
                    text(&finding["thread"]),
                    finding["dispatch"].as_u64().unwrap(),
                    text(name),
                )
            }));
        }
        println!(
            "{board}: {corrupted} corrupted dispatches, {} facts",
            expected.len()
        );
        assert!(
            corrupted >= least,
            "only {corrupted} dispatches were visibly corrupted"
        );
        assert_eq!(
            Vec::from_iter(expected.difference(&found).take(5)),
            [] as [&Fact; 0],
            "missed on {board}"
        );
        assert_eq!(
            Vec::from_iter(found.difference(&expected).take(5)),
            [] as [&Fact; 0],
            "invented on {board}"
        );
        assert_eq!(seen.run.summary["doubts"], serde_json::json!([]));
    }
}
