//! `inductive`: a thread's own guarantees keep its assumptions on its state true.

use gumbomon_model::{Clause, Phase, Thread, ThreadId, Variable};

use super::{NO_DISPATCH, Part};
use crate::Obligation;
use crate::context::{Context, entry_point, judged_in};
use crate::encode::Dispatch;
use crate::runner::{Decision, Failure, Task};

pub fn tasks(thread: &Thread, id: ThreadId) -> impl Iterator<Item = Task<'_>> {
    judged_in(thread, Phase::Assume)
        .into_iter()
        .filter_map(move |index| {
            let part = Part::of(&thread.clauses[index], |variable| {
                matches!(variable, Variable::Pre(_))
            })?;
            let subject = part.subject("state");
            let mut task = Task::new(Obligation::Inductive, id, vec![index], move |cx| {
                decide(cx, id, &part.clause)
            });
            task.subject = subject;
            Some(task)
        })
}

fn decide(cx: &Context, id: ThreadId, assumption: &Clause) -> Decision {
    let (t, contract) = (&cx.t, cx.contract(id)?);
    let carried = |index| {
        (
            Variable::Pre(index),
            contract.dispatch[&Variable::Post(index)].clone(),
        )
    };
    let next: Dispatch = (0..cx.model.threads[id].state.len()).map(carried).collect();
    let broken = t.not(cx.encoder().clause(assumption, &next)?.holds);
    for phase in [Phase::Initialize, Phase::Guarantee] {
        if let Some(found) = cx.find(t.and([broken, cx.kept(&contract, phase)?]))? {
            let replay = cx.replay(id, &contract.dispatch, &found);
            cx.replay(id, &next, &found).breaks(assumption)?;
            let message = format!(
                "the guarantees of {} allow a state that breaks this assumption",
                entry_point(phase)
            );
            return Failure::new(message, Some(replay.keeps(phase)?.counterexample(phase))).into();
        }
    }
    // The two phases speak of one post-state, so each must be possible by itself.
    match cx.follows(cx.kept(&contract, Phase::Initialize)?, NO_DISPATCH)? {
        crate::runner::Verdict::Holds => {
            cx.follows(cx.kept(&contract, Phase::Guarantee)?, NO_DISPATCH)
        }
        vacuous => Ok(vacuous),
    }
}
