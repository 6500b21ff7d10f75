//! `constrained`: the guarantees settle each result, and no message comes from nothing.

use std::rc::Rc;

use gumbomon_model::{
    Model, Phase, PortKind, Role, Shape, ThreadId, Type, Value, Values, Variable,
};

use super::NO_DISPATCH;
use crate::Obligation;
use crate::context::{Context, Contract, event_inputs, is_result, judged_in};
use crate::runner::{Decision, Failure, Task};
use crate::smt::Undecided;
use crate::sym::{self, Sym};

/// Something about a result that the guarantees should settle.
#[derive(Clone)]
enum Aspect {
    /// Whether an event is sent.
    Presence,
    /// Whether an event is sent when none came in.
    Unprompted,
    /// A field, by its path through nested structs. An array is one field.
    Field(Vec<usize>),
}

pub fn tasks(model: &Model, id: ThreadId) -> Vec<Task<'_>> {
    let (thread, mut tasks) = (&model.threads[id], Vec::new());
    for variable in thread.variables().filter(|&variable| is_result(variable)) {
        let (name, span) = match variable {
            Variable::Post(index) => (&thread.state[index].name, thread.state[index].span),
            _ => thread
                .port(variable)
                .map(|port| (&port.name, port.span))
                .expect("an output"),
        };
        let mut aspects = Vec::new();
        if thread.is_optional(variable) {
            aspects.push((Aspect::Presence, format!("HasEvent({name})")));
            if event_inputs(thread).next().is_some() {
                aspects.push((
                    Aspect::Unprompted,
                    format!("HasEvent({name}) with no input"),
                ));
            }
        }
        if thread
            .port(variable)
            .is_none_or(|port| port.kind != PortKind::Event)
        {
            fields(
                model,
                thread.type_of(variable),
                Vec::new(),
                name.clone(),
                &mut aspects,
            );
        }
        // An initial value matters if some clause reads it.
        let is_read = |index| {
            thread.clauses.iter().any(|clause| {
                is_written(clause.role) && clause.variables().contains(&Variable::Pre(index))
            })
        };
        let initial = matches!(variable, Variable::Post(index) if is_read(index));
        for phase in initial
            .then_some(Phase::Initialize)
            .into_iter()
            .chain([Phase::Guarantee])
        {
            let mut clauses = judged_in(thread, phase);
            clauses.retain(|&clause| thread.clauses[clause].variables().contains(&variable));
            let is_mentioned = clauses
                .iter()
                .any(|&clause| !matches!(thread.clauses[clause].role, Role::Invariant(_)));
            for (aspect, subject) in aspects.iter().cloned() {
                let message = match (&aspect, phase) {
                    (Aspect::Unprompted, _) => {
                        format!("a message on `{name}` can be made up when no event comes in")
                    }
                    (_, Phase::Initialize) => format!("initialize leaves `{subject}` free"),
                    _ if !is_mentioned => format!(
                        "`{subject}` is unconstrained: no guarantee of compute mentions `{name}`"
                    ),
                    _ if matches!(variable, Variable::Post(_)) => {
                        format!("`{subject}` can drift: one input allows two values")
                    }
                    _ => format!("`{subject}` is left free: one input allows two values"),
                };
                let decide = move |cx: &Context| decide(cx, id, phase, variable, &aspect, &message);
                let mut task = Task::new(Obligation::Constrained, id, clauses.clone(), decide);
                task.span = Some(span);
                tasks.push(task.about(if phase == Phase::Initialize {
                    format!("initial {subject}")
                } else {
                    subject
                }));
            }
        }
    }
    tasks
}

fn is_written(role: Role) -> bool {
    !matches!(role, Role::Invariant(_) | Role::Modifies(_))
}

fn fields(
    model: &Model,
    ty: Type,
    path: Vec<usize>,
    name: String,
    found: &mut Vec<(Aspect, String)>,
) {
    let Some(Shape::Struct(parts)) = model.shape(ty) else {
        return found.push((Aspect::Field(path), name));
    };
    for (index, field) in parts.iter().enumerate() {
        let path = [&path[..], &[index]].concat();
        fields(
            model,
            field.ty,
            path,
            format!("{name}.{}", field.name),
            found,
        );
    }
}

/// The contract on the same inputs, with results of its own.
fn twin(cx: &Context, contract: &Contract) -> Result<Rc<Contract>, Undecided> {
    cx.shared(contract.id, "twin", || {
        let mut dispatch = cx.any_dispatch(contract.id)?;
        let given = contract
            .dispatch
            .iter()
            .filter(|(variable, _)| !is_result(**variable));
        dispatch.extend(given.map(|(&variable, value)| (variable, value.clone())));
        Ok(cx.contract_on(contract.id, dispatch))
    })
}

fn decide(
    cx: &Context,
    id: ThreadId,
    phase: Phase,
    variable: Variable,
    aspect: &Aspect,
    message: &str,
) -> Decision {
    let (t, thread, first) = (&cx.t, &cx.model.threads[id], cx.contract(id)?);
    // A thread with data inputs, or state, may have to send what it makes of them.
    let has_data = event_inputs(thread).count() < thread.inputs.len() || !thread.state.is_empty();
    let compares = has_data || !matches!(aspect, Aspect::Unprompted);
    let second = if compares {
        twin(cx, &first)?
    } else {
        first.clone()
    };
    let [(sent, a), (also_sent, b)] = [&first, &second].map(|it| it.dispatch[&variable].payload());
    let loose = match aspect {
        Aspect::Field(path) => {
            let [a, b] = [a, b].map(|whole| {
                path.iter()
                    .fold(whole, |part: &Sym, &field| &part.parts()[field])
            });
            // Zeros of either sign are one value, and so is a NaN with itself.
            t.and([
                sent,
                also_sent,
                t.not(sym::equal(t, a, b, false)),
                t.not(sym::equal(t, a, b, true)),
            ])
        }
        Aspect::Presence => t.and([sent, t.not(also_sent)]),
        Aspect::Unprompted => {
            let silent =
                event_inputs(thread).map(|input| t.not(first.dispatch[&input].payload().0));
            t.and(
                silent
                    .chain([sent])
                    .chain(compares.then(|| t.not(also_sent))),
            )
        }
    };
    let kept = cx.kept(&first, phase)?;
    let Some(found) = cx.find(t.and([loose, kept, cx.all(&second, phase)?]))? else {
        return cx.follows(kept, NO_DISPATCH);
    };

    let [one, other] = [&first, &second].map(|it| cx.replay(id, &it.dispatch, &found));
    one.keeps(phase)?;
    other.keeps(phase)?.confirm(|_, values| match aspect {
        Aspect::Field(path) => {
            let field = |values: &Values| {
                let step = |part: Value, &field: &usize| part.parts()[field].clone();
                Some(path.iter().fold(values[&variable].clone()?, step))
            };
            field(&one.values)
                .zip(field(values))
                .is_some_and(|(a, b)| !a.same(&b))
        }
        _ => one.values[&variable].is_some() && (!compares || values[&variable].is_none()),
    })?;
    let mut counterexample = one.counterexample(phase);
    counterexample
        .related
        .extend(compares.then(|| other.related(Phase::Initialize, "also allowed".into())));
    Failure::new(message, Some(counterexample)).into()
}
