//! `realizable`: for every input there is a result.
//!
//! Z3 is weak at such alternations over bit-vectors, so the proof builds a set of strategies. It
//! looks for an input that none of them serves, finds a result for that input, and generalizes the
//! result into a further strategy. An input that has no result is the counterexample.

use std::collections::HashMap;

use gumbomon_model::{Phase, Thread, ThreadId};

use super::{NO_INPUT, strategy};
use crate::Obligation;
use crate::context::{Context, Contract, entry_point, is_result, judged_in};
use crate::runner::{Decision, Failure, Task};
use crate::smt::{Circuit, Op, Term, Undecided};

/// After this many strategies for one group of clauses, the question goes to the solver whole.
const MAX_STRATEGIES: usize = 40;

/// The scalars of the outputs and post-state, each with the variable behind it.
pub type Results = HashMap<Term, Term>;

pub fn tasks(thread: &Thread, id: ThreadId) -> impl Iterator<Item = Task<'_>> {
    [Phase::Initialize, Phase::Guarantee]
        .into_iter()
        .filter_map(move |phase| {
            let clauses = judged_in(thread, phase);
            let task = Task::new(Obligation::Realizable, id, clauses, move |cx| {
                decide(cx, id, phase)
            });
            (!task.clauses.is_empty()).then(|| task.about(entry_point(phase)))
        })
}

fn decide(cx: &Context, id: ThreadId, phase: Phase) -> Decision {
    let (t, contract) = (&cx.t, cx.contract(id)?);
    let mut leaves = Vec::new();
    for (_, value) in contract
        .dispatch
        .iter()
        .filter(|(variable, _)| is_result(**variable))
    {
        value.leaves(&mut leaves);
    }
    let mut results = Results::new();
    for leaf in leaves {
        let node = t.node(leaf);
        // An enumerator is a choice between its variable and a constant.
        let variable = if node.op == Op::Ite {
            node.args[1]
        } else {
            leaf
        };
        results.extend([(leaf, variable), (variable, variable)]);
    }
    let clauses = judged_in(&cx.model.threads[id], phase).into_iter();
    let clauses = clauses.map(|clause| Ok((clause, contract.truth(clause)?.holds)));
    let clauses: Vec<_> = clauses.collect::<Result<_, _>>()?;

    // Clauses that share no result cannot conflict.
    let circuit = Circuit::new(t, clauses.iter().map(|clause| clause.1));
    let mut undecided = None;
    for group in circuit.groups(|gate| results.contains_key(&gate.term)) {
        let group: Vec<_> = group
            .into_iter()
            .map(|position| clauses[position])
            .collect();
        match conflict(cx, &contract, phase, &group, &results) {
            Ok(Some(failure)) => return failure.into(),
            Ok(None) => {}
            Err(why) => undecided = Some(why),
        }
    }
    undecided.map_or_else(|| cx.follows(cx.premise(&contract, phase)?, NO_INPUT), Err)
}

fn conflict(
    cx: &Context,
    contract: &Contract,
    phase: Phase,
    group: &[(usize, Term)],
    results: &Results,
) -> Result<Option<Failure>, Undecided> {
    let t = &cx.t;
    let goal = t.and(group.iter().map(|clause| clause.1));
    let mut unserved = cx.premise(contract, phase)?;
    let earlier = cx.assumed.take();
    for round in 0..=MAX_STRATEGIES {
        // Only the last round's answers are part of the verdict.
        cx.assumed.take();
        let input = match round {
            MAX_STRATEGIES => {
                let no_result = t.and([cx.premise(contract, phase)?, t.not(goal)]);
                (cx.prover).satisfy_for_all(t, no_result, |term| results.contains_key(&term))?
            }
            _ => cx.find(unserved)?,
        };
        let Some(mut input) = input else {
            cx.assumed.borrow_mut().extend(earlier);
            return Ok(None);
        };
        let value = |var| t.like(var, input.get(&var).copied().unwrap_or(0));
        let on_input = |term| {
            t.substitute(term, |var| {
                (!results.contains_key(&var)).then(|| value(var))
            })
        };
        if let Some(result) = cx.find(on_input(goal))? {
            input.extend(result);
            unserved = t.and([t.not(strategy::served(t, goal, &input, results)), unserved]);
            continue;
        }
        let clauses = cx.conflict(
            group
                .iter()
                .map(|&(clause, holds)| (clause, on_input(holds)))
                .collect(),
        );
        let replay = cx.replay(contract.id, &contract.dispatch, &input);
        let all = &cx.model.threads[contract.id].clauses;
        replay.meets_premise(phase)?.confirm(|evaluator, values| {
            clauses
                .iter()
                .any(|&clause| evaluator.clause(&all[clause], values) != Some(true))
        })?;
        let failure = match phase {
            Phase::Initialize => {
                Failure::new("no initial values meet these guarantees together", None)
            }
            _ => Failure::new(
                "on this input, no result meets these guarantees together",
                Some(replay.counterexample(Phase::Assume)),
            ),
        };
        return Ok(Some(Failure {
            clauses: Some(clauses),
            ..failure
        }));
    }
    Err(Undecided::Unknown(
        "the solver's counterexample has a result after all".into(),
    ))
}
