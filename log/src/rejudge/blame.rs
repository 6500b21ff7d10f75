//! Follows responsibility for values from dispatch to dispatch, by the rules of the monitor's `blame`.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use gumbomon_model::{Connection, Model, Phase, Thread, ThreadId, Value, Values, Variable};
use gumbomon_protocol::origin::Origin;
use gumbomon_protocol::record::Blame;

const GUILTY: u64 = Origin::BROKE | Origin::RELAYED;

fn broke(thread: ThreadId) -> Origin {
    Origin::thread(thread).with(Origin::BROKE)
}

fn same(a: Option<&Value>, b: Option<&Value>) -> bool {
    a.zip(b)
        .map_or(a.is_none() && b.is_none(), |(a, b)| a.same(b))
}

fn payload(values: &Values, variable: Variable) -> Option<&Value> {
    values.get(&variable)?.as_ref()
}

/// What is known of one thread.
#[derive(Default)]
pub(super) struct Known {
    /// Its latest activation, unless that went unseen.
    pub latest: Option<Values>,
    /// A pre-state's is kept under its post-state.
    origins: BTreeMap<Variable, Origin>,
    /// What waits at each input, and whether that is in doubt.
    queues: Vec<(VecDeque<(Value, Origin)>, bool)>,
    /// Whom the monitor blamed when an input last differed from what was sent.
    pub disputes: BTreeMap<Variable, Blame>,
    /// Whether a gate has ever put a safe value in place of one of its outputs.
    pub gated: bool,
    /// Whether its next dispatch froze its inputs in an earlier turn.
    pub late: bool,
}

impl Known {
    fn origin(&self, variable: Variable) -> Origin {
        let variable = if let Variable::Pre(index) = variable {
            Variable::Post(index)
        } else {
            variable
        };
        self.origins.get(&variable).copied().unwrap_or_default()
    }

    pub fn origin_of(&self, variables: &BTreeSet<Variable>) -> Origin {
        variables
            .iter()
            .fold(Origin::default(), |origin, variable| {
                origin.join(self.origin(*variable))
            })
    }
}

pub(super) struct Origins {
    pub threads: Vec<Known>,
    /// For each thread, the variables of each clause.
    pub mentions: Vec<Vec<BTreeSet<Variable>>>,
    /// Whether the order of dispatches is known, and so what each should have received.
    scheduled: bool,
}

fn links(model: &Model, receiver: ThreadId, input: usize) -> impl Iterator<Item = &Connection> {
    model
        .connections
        .iter()
        .filter(move |link| (link.receiver, link.input) == (receiver, input))
}

impl Origins {
    pub fn new(model: &Model, scheduled: bool) -> Self {
        let known = |(id, thread): (ThreadId, &Thread)| Known {
            origins: thread
                .variables_in(Phase::Initialize)
                .map(|variable| (variable, Origin::thread(id)))
                .collect(),
            queues: vec![Default::default(); thread.inputs.len()],
            ..Known::default()
        };
        Origins {
            threads: model.threads.iter().enumerate().map(known).collect(),
            mentions: model
                .threads
                .iter()
                .map(|thread| {
                    thread
                        .clauses
                        .iter()
                        .map(|clause| clause.variables())
                        .collect()
                })
                .collect(),
            scheduled,
        }
    }

    /// Takes a thread's state, its outputs and the queues around it as unknown.
    pub fn forget(&mut self, model: &Model, id: ThreadId) {
        let known = &mut self.threads[id];
        (known.latest, known.late) = (None, false);
        known
            .origins
            .values_mut()
            .for_each(|origin| *origin = Origin::thread(id).with(Origin::UNKNOWN));
        for link in model
            .connections
            .iter()
            .filter(|link| link.sender == id || link.receiver == id)
        {
            self.threads[link.receiver].queues[link.input].1 = true;
        }
    }

    /// Makes a thread that is not running the first cause of whatever its stale outputs lead to.
    pub fn hold_answerable(&mut self, id: ThreadId) {
        let outputs = self.threads[id]
            .origins
            .iter_mut()
            .filter(|(variable, _)| matches!(variable, Variable::Output(_)));
        outputs.for_each(|(_, origin)| *origin = broke(id));
    }

    pub fn has_event(&self, id: ThreadId) -> bool {
        self.threads[id]
            .queues
            .iter()
            .any(|(queue, doubted)| !queue.is_empty() && !doubted)
    }

    /// Who is answerable for a variable as an assertion sees it: for an input, its sender.
    pub fn supplier(&self, model: &Model, id: ThreadId, variable: Variable) -> Origin {
        match variable {
            Variable::Input(input) => links(model, id, input)
                .next()
                .map_or(Origin::default(), |link| {
                    self.threads[link.sender].origin(Variable::Output(link.output))
                }),
            _ => self.threads[id].origin(variable),
        }
    }

    /// Gives a dispatch's pre-state and inputs their origins. Says whether the thread misreported them.
    pub fn receive(&mut self, model: &Model, id: ThreadId, values: &Values) -> bool {
        let (thread, mut false_report) = (&model.threads[id], false);
        let late = std::mem::take(&mut self.threads[id].late);
        for index in 0..thread.state.len() {
            let known = &mut self.threads[id];
            let left = known
                .latest
                .as_ref()
                .and_then(|latest| payload(latest, Variable::Post(index)));
            if left.is_some() && !same(left, payload(values, Variable::Pre(index))) {
                known.origins.insert(Variable::Post(index), broke(id));
                false_report = true;
            }
        }
        for input in 0..thread.inputs.len() {
            let (variable, mut origin) = (
                Variable::Input(input),
                self.supplier(model, id, Variable::Input(input)),
            );
            let senders = Origin::threads(
                links(model, id, input).fold(0, |set, link| set | 1 << link.sender),
            );
            let (reported, mut doubted) = (payload(values, variable), late);
            let agrees = if thread.is_optional(variable) {
                let (queue, unsure) = &mut self.threads[id].queues[input];
                let sporadic = thread.protocol == gumbomon_model::Protocol::Sporadic;
                let agrees = same(reported, queue.front().map(|(value, _)| value))
                    || sporadic && reported.is_none();
                (origin, doubted) = (
                    queue.front().map_or(origin, |(_, origin)| *origin),
                    doubted || *unsure && self.scheduled,
                );
                if reported.is_some() {
                    queue.pop_front();
                }
                // A dispatch leaves a queue of one empty, as it does any that it finds empty.
                if (*unsure || !agrees)
                    && !late
                    && (reported.is_some() && thread.inputs[input].queue_size <= 1
                        || reported.is_none() && !sporadic)
                {
                    (*queue, *unsure) = Default::default();
                }
                agrees
            } else {
                let sent = links(model, id, input).next().and_then(|link| {
                    payload(
                        self.threads[link.sender].latest.as_ref()?,
                        Variable::Output(link.output),
                    )
                });
                sent.is_none() || same(sent, reported)
            };
            if doubted {
                origin = senders.with(Origin::UNKNOWN);
            } else if !agrees && self.scheduled {
                origin = match self.threads[id].disputes.get(&variable) {
                    Some(&Blame::Broke(liar)) => {
                        false_report |= usize::from(liar) == id;
                        broke(liar.into())
                    }
                    Some(&Blame::Unjudged(set)) => Origin::threads(set).with(Origin::UNKNOWN),
                    // The configuration supplies a gate's safe value, so no thread is answerable for it.
                    _ if links(model, id, input).any(|link| self.threads[link.sender].gated) => {
                        Origin::default()
                    }
                    _ => senders.with(Origin::UNKNOWN),
                };
            }
            self.threads[id].origins.insert(variable, origin);
        }
        false_report
    }

    /// Gives the outputs and the post-state their origins, and delivers the outputs.
    ///
    /// `failed` are the clauses that did not hold. `false_report` is `None` for an initialization.
    pub fn settle(
        &mut self,
        model: &Model,
        id: ThreadId,
        values: Values,
        failed: &[usize],
        false_report: Option<bool>,
    ) {
        let (thread, own, known, mentions) = (
            &model.threads[id],
            Origin::thread(id),
            &mut self.threads[id],
            &self.mentions[id],
        );
        let (assumed, broken): (Vec<usize>, Vec<usize>) = failed
            .iter()
            .partition(|clause| thread.clauses[**clause].role.is_judged_in(Phase::Assume));
        let outside = assumed
            .iter()
            .map(|clause| known.origin_of(&mentions[*clause]).with(Origin::RELAYED))
            .reduce(Origin::join);
        let touched = BTreeSet::from_iter(broken.iter().flat_map(|clause| &mentions[*clause]));
        // A broken guarantee on the state alone taints every output.
        let taints_all = false_report == Some(true)
            || !broken.is_empty()
                && !touched
                    .iter()
                    .any(|variable| matches!(variable, Variable::Output(_)));

        for output in (0..thread.outputs.len()).map(Variable::Output) {
            let sent = payload(&values, output);
            let is_source = |source: &Variable| {
                sent.is_some()
                    && thread.type_of(*source) == thread.type_of(output)
                    && same(payload(&values, *source), sent)
            };
            let mut forwarded = thread
                .variables_in(Phase::Assume)
                .filter(is_source)
                .map(|source| known.origin(source));
            let origin = match taints_all || touched.contains(&output) {
                true => broke(id),
                false => outside
                    .or_else(|| forwarded.find(|origin| origin.is(GUILTY)))
                    .unwrap_or(own),
            };
            drop(forwarded);
            known.origins.insert(output, origin);
        }
        for index in 0..thread.state.len() {
            let post = Variable::Post(index);
            let origin = if touched.contains(&post) {
                broke(id)
            } else if false_report.is_none() {
                own
            } else if same(
                payload(&values, Variable::Pre(index)),
                payload(&values, post),
            ) {
                known.origin(post)
            } else {
                latched(model, id, known, mentions, &values, post)
                    .or(outside)
                    .unwrap_or(own)
            };
            known.origins.insert(post, origin);
        }

        for link in model
            .connections
            .iter()
            .filter(|link| link.sender == id && self.scheduled)
        {
            let output = Variable::Output(link.output);
            if let Some(value) = payload(&values, output).filter(|_| thread.is_optional(output)) {
                let origin = self.threads[id].origin(output);
                let (queue, _) = &mut self.threads[link.receiver].queues[link.input];
                if queue.len() >= model.threads[link.receiver].inputs[link.input].queue_size {
                    queue.pop_front();
                }
                queue.push_back((value.clone(), origin));
            }
        }
        self.threads[id].latest = Some(values);
    }
}

/// The origin of the input that a state variable's new value was taken from.
fn latched(
    model: &Model,
    id: ThreadId,
    known: &Known,
    mentions: &[BTreeSet<Variable>],
    values: &Values,
    post: Variable,
) -> Option<Origin> {
    let thread = &model.threads[id];
    let cells = |variable| {
        let mut cells = Vec::new();
        payload(values, variable)?.write_cells(model, thread.type_of(variable), &mut cells);
        Some(cells)
    };
    let contains = |whole: &[u32], part: &[u32]| {
        (0..whole.len()).any(|start| whole[start..].starts_with(part))
    };
    let stored = cells(post)?;
    let sources = (0..thread.inputs.len())
        .map(Variable::Input)
        .filter_map(|input| {
            let (received, origin) = (cells(input)?, known.origin(input));
            if origin.is(GUILTY) {
                return (contains(&received, &stored) || contains(&stored, &received))
                    .then_some(origin);
            }
            let whole = thread.type_of(input) == thread.type_of(post) && received == stored;
            // Equal values may be chance, unless the contract relates the two.
            if (whole || contains(&received, &stored))
                && mentions
                    .iter()
                    .any(|clause| clause.contains(&post) && clause.contains(&input))
            {
                Some(origin)
            } else {
                whole.then(|| origin.join(Origin::thread(id)))
            }
        });
    sources.reduce(Origin::join)
}
