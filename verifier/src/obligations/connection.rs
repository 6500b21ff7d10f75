//! `connection`: whatever the senders' contracts let them deliver meets the receiver's assumption.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use gumbomon_model::{
    Clause, Connection, Model, Phase, PortKind, Protocol, Role, Step, ThreadId, Variable,
};

use super::Part;
use crate::Obligation;
use crate::context::{Context, Contract, entry_point, judged_in};
use crate::encode::Dispatch;
use crate::runner::{Decision, Failure, Task};
use crate::smt::{FALSE, TRUE, Term, Undecided};
use crate::sym::{self, Sym};

pub fn tasks(model: &Model, id: ThreadId) -> impl Iterator<Item = Task<'_>> {
    let thread = &model.threads[id];
    judged_in(thread, Phase::Assume)
        .into_iter()
        .filter_map(move |index| {
            let part = Part::of(&thread.clauses[index], |variable| {
                feeds(model, id, variable).next().is_some()
            })?;
            let subject = part.subject("connected inputs");
            let mut task = Task::new(Obligation::Connection, id, vec![index], move |cx| {
                decide(cx, id, &part.clause)
            });
            task.subject = subject;
            Some(task)
        })
}

fn feeds(model: &Model, receiver: ThreadId, input: Variable) -> impl Iterator<Item = &Connection> {
    (model.connections.iter())
        .filter(move |it| it.receiver == receiver && Variable::Input(it.input) == input)
}

/// One run of a sender's `initialize` or `compute`, from which the receiver may get a value.
struct Origin {
    contract: Rc<Contract>,
    is_initial: Term,
    /// Whether the receiver gets anything from it.
    is_used: Term,
    /// The inputs that it supplies if so, unless a later origin does.
    inputs: Vec<Variable>,
}

fn decide(cx: &Context, id: ThreadId, assumption: &Clause) -> Decision {
    let (t, model) = (&cx.t, cx.model);
    // Each sender's latest run, and the earlier runs whose events may still be queued.
    let (mut latest, mut queued) = (BTreeMap::new(), Vec::new());
    let mut received = Dispatch::new();
    for input in assumption.variables() {
        let is_data = model.threads[id]
            .port(input)
            .is_some_and(|port| port.kind == PortKind::Data);
        let is_shared = feeds(model, id, input).count() > 1;
        for connection in feeds(model, id, input) {
            let (sender, output) = (connection.sender, Variable::Output(connection.output));
            let in_step = in_step(model, sender, id) && !is_shared;
            if is_data || in_step {
                // A constraint on a port holds at all times, and not only when the receiver runs.
                let skips_initial =
                    assumption.role == Role::Assume && runs_first(model, sender, id);
                let is_initial = if skips_initial || !is_data {
                    FALSE
                } else {
                    t.var(0)
                };
                let origin = Origin {
                    contract: cx.contract(sender)?,
                    is_initial,
                    is_used: TRUE,
                    inputs: Vec::new(),
                };
                let origin: &mut Origin = latest.entry(sender).or_insert(origin);
                origin.inputs.push(input);
                received.insert(input, origin.contract.dispatch[&output].clone());
            }
            if !is_data {
                let contract = Rc::new(cx.contract_on(sender, cx.any_dispatch(sender)?));
                let sent = contract.dispatch[&output].clone();
                let (present, payload) = sent.payload();
                let is_used = t.and([t.var(0), present]);
                let other = received
                    .remove(&input)
                    .unwrap_or_else(|| Sym::Optional(FALSE, payload.clone().into()));
                received.insert(input, sym::ite(t, is_used, &sent, &other));
                queued.push(Origin {
                    contract,
                    is_initial: if in_step { TRUE } else { t.var(0) },
                    is_used,
                    inputs: vec![input],
                });
            }
        }
    }

    let mut premise = Vec::new();
    for origin in latest.values().chain(&queued) {
        let [initial, later] =
            [Phase::Initialize, Phase::Guarantee].map(|phase| cx.kept(&origin.contract, phase));
        premise.push(t.implies(origin.is_used, t.ite(origin.is_initial, initial?, later?)));
    }
    let broken = t.not(cx.encoder().clause(assumption, &received)?.holds);
    let mut premise = t.and([t.and(premise), cx.trigger(id, &received)]);
    let mut found = cx.find(t.and([broken, premise]))?;
    if found.is_some() {
        cx.assumed.take();
        premise = t.and([premise, upstream(cx, id, &latest)?]);
        found = cx.find(t.and([broken, premise]))?;
    }
    let Some(found) = found else {
        return cx.follows(premise, "no dispatch meets the senders' contracts");
    };

    let mut counterexample = cx
        .replay(id, &received, &found)
        .breaks(assumption)?
        .counterexample(Phase::Assume);
    let is_true = |term| {
        Sym::bool(term)
            .value(t, &found)
            .and_then(|value| value.as_bool())
            == Some(true)
    };
    let used = latest
        .values()
        .chain(&queued)
        .filter(|origin| is_true(origin.is_used));
    let (mut supplied, mut suppliers) = (BTreeSet::<Variable>::new(), Vec::new());
    for origin in used.rev() {
        let before = supplied.len();
        supplied.extend(&origin.inputs);
        suppliers.extend((supplied.len() > before).then_some(origin));
    }
    for origin in suppliers.into_iter().rev() {
        let phase = if is_true(origin.is_initial) {
            Phase::Initialize
        } else {
            Phase::Guarantee
        };
        let (sender, contract) = (&model.threads[origin.contract.id].name, &origin.contract);
        let replay = cx.replay(contract.id, &contract.dispatch, &found);
        let label = format!("{} of {sender}", entry_point(phase));
        counterexample
            .related
            .push(replay.keeps(phase)?.related(phase, label));
    }
    let labels: Vec<_> = counterexample
        .related
        .iter()
        .map(|related| &*related.label)
        .collect();
    let message = match labels.is_empty() {
        true => "the assumption breaks when no event has come".to_owned(),
        false => format!(
            "{} can keep the contract and still break this assumption",
            labels.join(" and ")
        ),
    };
    Failure::new(message, Some(counterexample)).into()
}

/// What the senders themselves were given: the data of the threads before them in every frame.
fn upstream(
    cx: &Context,
    id: ThreadId,
    senders: &BTreeMap<ThreadId, Origin>,
) -> Result<Term, Undecided> {
    let (model, mut facts) = (cx.model, Vec::new());
    let mut pending: Vec<_> = senders
        .keys()
        .copied()
        .filter(|&sender| in_step(model, sender, id))
        .collect();
    let mut seen = BTreeSet::from_iter(senders.keys().copied());
    while let Some(thread) = pending.pop() {
        for link in model
            .connections
            .iter()
            .filter(|link| link.receiver == thread)
        {
            let is_data = model.threads[thread].inputs[link.input].kind == PortKind::Data;
            let may_be_initial = senders
                .get(&link.sender)
                .is_some_and(|it| it.is_initial != FALSE);
            if !is_data || may_be_initial || !in_step(model, link.sender, thread) {
                continue;
            }
            let (from, to) = (cx.contract(link.sender)?, cx.contract(thread)?);
            let sent = &from.dispatch[&Variable::Output(link.output)];
            facts.push(sym::equal(
                &cx.t,
                sent,
                &to.dispatch[&Variable::Input(link.input)],
                true,
            ));
            if seen.insert(link.sender) {
                facts.push(cx.kept(&from, Phase::Guarantee)?);
                pending.push(link.sender);
            }
        }
    }
    Ok(cx.t.and(facts))
}

/// Whether `a` has run by the time that `b` first does.
fn runs_first(model: &Model, a: ThreadId, b: ThreadId) -> bool {
    let (first, second) = (&model.threads[a], &model.threads[b]);
    first.protocol == Protocol::Periodic
        && match (&model.compositions[..], first.domain.zip(second.domain)) {
            ([], Some((first, second))) if first != second => first < second,
            // Where the data flow has a cycle, it settles no order from there on.
            ([], _) => {
                let loops = |id| flows(model, id, id) && flows(model, id, b);
                first.domain == second.domain
                    && flows(model, a, b)
                    && !(0..model.threads.len()).any(loops)
            }
            (compositions, _) => compositions.iter().all(|it| is_before(&it.schema, a, b)),
        }
}

/// Whether `a` runs exactly once before each dispatch of `b`.
fn in_step(model: &Model, a: ThreadId, b: ThreadId) -> bool {
    let rate = |id: ThreadId| (model.threads[id].protocol, model.threads[id].period_ns);
    let once = |id| {
        model
            .compositions
            .iter()
            .all(|it| dispatches(&it.schema, id) == 1)
    };
    runs_first(model, a, b) && rate(a) == rate(b) && once(a) && once(b)
}

fn dispatches(steps: &[Step], thread: ThreadId) -> usize {
    let count = |step: &Step| match step {
        Step::Dispatch(id) => usize::from(*id == thread),
        Step::Label(_) => 0,
        Step::Split(branches) => branches.iter().map(|steps| dispatches(steps, thread)).sum(),
    };
    steps.iter().map(count).sum()
}

/// Whether `a` comes before `b` however the branches of a schema interleave.
fn is_before(steps: &[Step], a: ThreadId, b: ThreadId) -> bool {
    let first = |thread| {
        steps
            .chunks(1)
            .position(|step| dispatches(step, thread) > 0)
    };
    match (first(a), first(b)) {
        (Some(at_a), Some(at_b)) if at_a != at_b => at_a < at_b,
        (Some(at), Some(_)) => matches!(&steps[at], Step::Split(branches)
            if branches.iter().all(|steps| dispatches(steps, b) == 0 || is_before(steps, a, b))),
        _ => false,
    }
}

/// Whether connections lead from one thread to another.
fn flows(model: &Model, from: ThreadId, to: ThreadId) -> bool {
    let (mut seen, mut pending) = (vec![false; model.threads.len()], vec![from]);
    while let Some(thread) = pending.pop() {
        for connection in model.connections.iter().filter(|it| it.sender == thread) {
            if !std::mem::replace(&mut seen[connection.receiver], true) {
                pending.push(connection.receiver);
            }
        }
    }
    seen[to]
}
