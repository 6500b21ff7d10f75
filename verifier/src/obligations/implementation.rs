//! `implementation`: a thread's Rust code meets each guarantee, and cannot panic.

use std::rc::Rc;
use std::sync::Arc;

use gumbomon_model::{Model, Phase, Role, ThreadId, Value, Variable};

use super::NO_INPUT;
use crate::context::{Context, Contract, entry_point, judged_in};
use crate::runner::{Decision, Failure, Task};
use crate::rust::{self, Effects, Program};
use crate::smt::{Assignment, Term, Undecided};
use crate::sym::Sym;
use crate::{Counterexample, Implementations, Obligation};

/// For each entry point, a task on panics and one for each clause.
pub fn tasks<'a>(
    model: &'a Model,
    implementations: &'a Implementations,
    id: ThreadId,
) -> Vec<Task<'a>> {
    let Some(source) = implementations.sources.get(&id) else {
        return Vec::new();
    };
    let programs = rust::read(model, id, source, &implementations.faults);
    let mut tasks = Vec::new();
    for (phase, program) in [Phase::Initialize, Phase::Guarantee]
        .into_iter()
        .zip(programs)
    {
        let clauses = judged_in(&model.threads[id], phase);
        let task = |clauses, decide: Box<dyn Fn(&Context) -> Decision + Sync>| {
            Task::new(Obligation::Implementation, id, clauses, decide).about(entry_point(phase))
        };
        match program.map(Arc::new) {
            Ok(program) => {
                for clause in [None].into_iter().chain(clauses.into_iter().map(Some)) {
                    let program = program.clone();
                    let decide = move |cx: &Context| {
                        let run = Run::of(cx, id, phase, &program)?;
                        clause.map_or_else(|| run.cannot_panic(cx), |clause| run.meets(cx, clause))
                    };
                    tasks.push(task(Vec::from_iter(clause), Box::new(decide)));
                }
            }
            Err(_) if clauses.is_empty() => {}
            Err(rust::Unsupported { form, line }) => {
                let mut task = task(
                    clauses,
                    Box::new(move |_| Err(Undecided::Unsupported(form.clone()))),
                );
                task.code_line = Some(line);
                tasks.push(task);
            }
        }
    }
    tasks
}

/// An entry point on any input, with the contract on what it returns.
struct Run {
    phase: Phase,
    contract: Contract,
    effects: Effects,
    panics: Term,
}

impl Run {
    fn of(
        cx: &Context,
        id: ThreadId,
        phase: Phase,
        program: &Program,
    ) -> Result<Rc<Run>, Undecided> {
        cx.shared(id, entry_point(phase), || {
            let (thread, mut dispatch) = (&cx.model.threads[id], cx.any_dispatch(id)?);
            let group = |count, variable: fn(usize) -> Variable| {
                Sym::Parts(
                    (0..count)
                        .map(|index| dispatch[&variable(index)].clone())
                        .collect(),
                )
            };
            let mut args = vec![
                group(thread.state.len(), Variable::Pre),
                group(thread.inputs.len(), Variable::Input),
            ];
            args.retain(|_| phase != Phase::Initialize);
            let (result, effects) = program.run(&cx.t, &mut args)?;
            let (state, outputs) = match args.first() {
                Some(state) => (state, &result),
                None => (&result.parts()[0], &result.parts()[1]),
            };
            dispatch.extend((0..).map(Variable::Post).zip(state.parts().iter().cloned()));
            dispatch.extend(
                (0..)
                    .map(Variable::Output)
                    .zip(outputs.parts().iter().cloned()),
            );
            let panics = cx.t.or(effects.panics.iter().map(|panic| panic.when));
            Ok(Run {
                phase,
                contract: cx.contract_on(id, dispatch),
                effects,
                panics,
            })
        })
    }

    fn cannot_panic(&self, cx: &Context) -> Decision {
        let (contract, premise) = (&self.contract, cx.premise(&self.contract, self.phase)?);
        let Some(found) = cx.find(cx.t.and([self.panics, premise]))? else {
            return cx.follows(premise, NO_INPUT);
        };
        let panics = &self.effects.panics;
        let first = panics
            .iter()
            .zip(truths(cx, panics.iter().map(|panic| panic.when), &found))
            .find(|pair| pair.1);
        let (panic, _) = first.expect("the values were checked to cause a panic");
        let replay = cx.replay(contract.id, &contract.dispatch, &found);
        let mut counterexample = replay
            .meets_premise(self.phase)?
            .counterexample(Phase::Assume);
        if self.phase == Phase::Initialize {
            (counterexample.values, counterexample.phase) = (serde_json::json!({}), self.phase);
        }
        let message = format!("{} can panic: {}", entry_point(self.phase), panic.cause);
        let failure = Failure::new(message, Some(self.with_faults(cx, counterexample, &found)));
        Failure {
            code_line: Some(panic.line),
            ..failure
        }
        .into()
    }

    fn meets(&self, cx: &Context, index: usize) -> Decision {
        let (t, contract, name) = (&cx.t, &self.contract, entry_point(self.phase));
        let (clause, premise) = (
            &cx.model.threads[contract.id].clauses[index],
            cx.premise(contract, self.phase)?,
        );
        if let Some(found) = cx.find(t.and([
            t.not(contract.truth(index)?.holds),
            t.not(self.panics),
            premise,
        ]))? {
            let replay = cx.replay(contract.id, &contract.dispatch, &found);
            let counterexample = replay
                .meets_premise(self.phase)?
                .breaks(clause)?
                .counterexample(self.phase);
            let counterexample = self.with_faults(cx, counterexample, &found);
            return Failure::new(
                format!("{name} can break this guarantee"),
                Some(counterexample),
            )
            .into();
        }
        // Without overflow checks, a panic is a wrong value instead.
        if cx.is_possible(t.and([self.panics, premise])) != Ok(false) {
            cx.assumed
                .borrow_mut()
                .insert(format!("{name} does not panic"));
        }
        match &clause.when {
            Some(when) if clause.role == Role::Case && cx.is_possible(premise)? => {
                let applies = cx.encoder().truth(when, &contract.dispatch)?.holds;
                cx.follows(t.and([applies, premise]), "the case never applies")
            }
            _ => cx.follows(premise, NO_INPUT),
        }
    }

    fn with_faults(
        &self,
        cx: &Context,
        counterexample: Counterexample,
        found: &Assignment,
    ) -> Counterexample {
        let faults = &self.effects.faults;
        let active = faults
            .keys()
            .zip(truths(cx, faults.values().copied(), found))
            .filter(|pair| pair.1);
        Counterexample {
            faults: active.map(|(name, _)| name.clone()).collect(),
            ..counterexample
        }
    }
}

fn truths(cx: &Context, terms: impl Iterator<Item = Term>, found: &Assignment) -> Vec<bool> {
    let values = Sym::Parts(terms.map(Sym::bool).collect()).value(&cx.t, found);
    values
        .iter()
        .flat_map(Value::parts)
        .map(|value| *value == Value::Bool(true))
        .collect()
}
