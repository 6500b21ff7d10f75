//! The obligations that take one or two questions: `defined`, `satisfiable`, `complete` and
//! `nonvacuous`.

use std::collections::BTreeMap;

use gumbomon_model::{Clause, Phase, Role, Thread, ThreadId, Variable};

use super::NO_INPUT;
use crate::Obligation;
use crate::context::{Context, is_result, judged_in};
use crate::runner::{Decision, Failure, Task, Verdict};
use crate::smt::TRUE;

/// The phase in which least is known when a clause is judged.
fn weakest_phase(clause: &Clause) -> Phase {
    let phases = [Phase::Assume, Phase::Initialize].into_iter();
    { phases }
        .find(|&phase| clause.role.is_judged_in(phase))
        .unwrap_or(Phase::Guarantee)
}

/// One task for each clause but the frame conditions, which are always defined and can always fail.
fn each_clause<'a>(
    obligation: Obligation,
    thread: &'a Thread,
    id: ThreadId,
    decide: fn(&Context, ThreadId, usize) -> Decision,
) -> impl Iterator<Item = Task<'a>> {
    (0..thread.clauses.len())
        .filter(|&clause| !matches!(thread.clauses[clause].role, Role::Modifies(_)))
        .map(move |clause| {
            Task::new(obligation, id, vec![clause], move |cx| {
                decide(cx, id, clause)
            })
        })
}

pub fn defined(thread: &Thread, id: ThreadId) -> impl Iterator<Item = Task<'_>> {
    each_clause(Obligation::Defined, thread, id, |cx, id, index| {
        let (t, thread, contract) = (&cx.t, &cx.model.threads[id], cx.contract(id)?);
        let clause = &thread.clauses[index];
        let phase = weakest_phase(clause);
        // An assumption may rely on the others: if one of them is false, so is the whole.
        let mut others = judged_in(thread, Phase::Assume);
        others.retain(|&other| phase == Phase::Assume && other != index);
        // One that mentions no variable rules out no input, unless it rules out all.
        others.retain(|&other| !thread.clauses[other].variables().is_empty());
        let mut premise = cx.premise(&contract, phase)?;
        for &other in &others {
            premise = t.and([premise, t.not(contract.truth(other)?.fails)]);
        }
        let Some(found) = cx.find(t.and([t.not(contract.truth(index)?.defined), premise]))? else {
            return cx.follows(premise, NO_INPUT);
        };
        let replay = cx.replay(id, &contract.dispatch, &found);
        replay.meets_premise(phase)?.confirm(|evaluator, values| {
            let truth = |clause: usize| evaluator.clause(&thread.clauses[clause], values);
            truth(index).is_none() && others.iter().all(|&other| truth(other) != Some(false))
        })?;
        let message = "the clause can be undefined: it overflows, divides by zero, indexes out of range or reads an empty port";
        Failure::new(message, Some(replay.counterexample(phase))).into()
    })
}

pub fn satisfiable(thread: &Thread, id: ThreadId) -> Task<'_> {
    Task::new(
        Obligation::Satisfiable,
        id,
        judged_in(thread, Phase::Assume),
        move |cx| {
            let contract = cx.contract(id)?;
            if cx.exists(cx.kept(&contract, Phase::Assume)?)? {
                return Ok(Verdict::Holds);
            }
            let parts = judged_in(thread, Phase::Assume).into_iter();
            let trigger = cx.premise(&contract, Phase::Assume)?;
            let parts = parts
                .map(|clause| Ok((clause, cx.t.and([contract.truth(clause)?.holds, trigger]))));
            let clauses = Some(cx.conflict(parts.collect::<Result<_, _>>()?));
            Failure {
                clauses,
                ..Failure::new("no input meets these assumptions together", None)
            }
            .into()
        },
    )
}

/// One task for the general cases, and one for those of each handler.
pub fn complete(thread: &Thread, id: ThreadId) -> Vec<Task<'_>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (index, clause) in thread.clauses.iter().enumerate() {
        if clause.role == Role::Case {
            groups.entry(clause.handler).or_default().push(index);
        }
    }
    let task = |(handler, cases): (Option<usize>, Vec<usize>)| {
        Task::new(Obligation::Complete, id, cases.clone(), move |cx| {
            let (t, contract) = (&cx.t, cx.contract(id)?);
            let event = handler.map(|port| contract.dispatch[&Variable::Input(port)].payload().0);
            let mut premise = t.and([cx.kept(&contract, Phase::Assume)?, event.unwrap_or(TRUE)]);
            let whens: Option<Vec<_>> = cases
                .iter()
                .map(|&case| thread.clauses[case].when.as_ref())
                .collect();
            let Some(whens) = whens else {
                return cx.follows(premise, NO_INPUT);
            };
            // A case that looks at results need cover only those that the guarantees allow.
            let looks_ahead = whens
                .iter()
                .any(|when| when.variables().into_iter().any(is_result));
            let phase = if looks_ahead {
                Phase::Guarantee
            } else {
                Phase::Assume
            };
            premise = t.and([premise, cx.all(&contract, phase)?]);
            let mut uncovered = premise;
            for when in &whens {
                uncovered = t.and([
                    t.not(cx.encoder().truth(when, &contract.dispatch)?.holds),
                    uncovered,
                ]);
            }
            let Some(found) = cx.find(uncovered)? else {
                return cx.follows(premise, NO_INPUT);
            };
            let replay = cx.replay(id, &contract.dispatch, &found);
            replay.keeps(phase)?.confirm(|evaluator, values| {
                whens
                    .iter()
                    .all(|when| evaluator.truth(when, values) != Some(true))
            })?;
            Failure::new(
                "no case covers this input",
                Some(replay.counterexample(phase)),
            )
            .into()
        })
    };
    groups.into_iter().map(task).collect()
}

pub fn nonvacuous(thread: &Thread, id: ThreadId) -> impl Iterator<Item = Task<'_>> {
    each_clause(Obligation::Nonvacuous, thread, id, |cx, id, index| {
        let (t, contract) = (&cx.t, cx.contract(id)?);
        let premise = cx.premise(
            &contract,
            weakest_phase(&cx.model.threads[id].clauses[index]),
        )?;
        // A clause that fails is exercised.
        if cx.exists(t.and([contract.truth(index)?.fails, premise]))? {
            return Ok(Verdict::Holds);
        }
        let message = match cx.is_possible(t.and([cx.exercised(&contract, index)?, premise]))? {
            true => "the clause can never be false, so it demands nothing",
            false => "the clause is never exercised under the assumptions",
        };
        Failure::new(message, None).into()
    })
}
