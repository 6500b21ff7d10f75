//! The monitor's work on one boot, done with the evaluator: clauses at each dispatch, and assertions
//! at their places in the frame.

use std::collections::BTreeSet;

use gumbomon_model::{Evaluator, Phase, Protocol, Role, ThreadId, Value, Values, Variable};
use gumbomon_protocol::origin::Origin;
use gumbomon_protocol::record::{Blame, Kind};

use super::blame::Origins;
use crate::{Finding, Manifest, Snapshot, Subject};

/// Where in the schedule the trace has got to.
#[derive(Clone, Copy)]
enum Cursor {
    Initializing,
    /// The assertions before `turn` have not been judged yet.
    At {
        frame: u64,
        turn: usize,
    },
    /// Until the next heartbeat.
    Lost,
}

pub(super) struct Judge {
    pub origins: Origins,
    cursor: Cursor,
    /// For each thread, the frame in which it is next due.
    due: Vec<u64>,
    /// Threads that the monitor has found late, crashed or stopped. Repeats of that come only as counts.
    troubled: BTreeSet<ThreadId>,
    /// Whether a heartbeat has ever been in another frame than the trace seemed to be.
    pub astray: bool,
    pub time_ms: u64,
    pub outside_assumptions: u64,
    /// What has come up since the caller last took it.
    pub found: Vec<Finding>,
    pub exercised: BTreeSet<(ThreadId, usize)>,
}

/// The contracts to judge by.
pub(super) struct Contracts<'m> {
    pub manifest: &'m Manifest,
    pub evaluator: Evaluator<'m>,
}

impl Judge {
    pub fn new(manifest: &Manifest) -> Self {
        Judge {
            origins: Origins::new(&manifest.model, !manifest.turns.is_empty()),
            cursor: Cursor::Initializing,
            due: vec![0; manifest.model.threads.len()],
            troubled: BTreeSet::new(),
            astray: false,
            time_ms: 0,
            outside_assumptions: 0,
            found: Vec::new(),
            exercised: BTreeSet::new(),
        }
    }

    /// Some of the log is missing.
    pub fn lose_track(&mut self, manifest: &Manifest) {
        self.cursor = Cursor::Lost;
        self.due.fill(0);
        (0..self.due.len()).for_each(|thread| self.origins.forget(&manifest.model, thread));
    }

    /// A heartbeat says that this many frames are over.
    pub fn end_frames(&mut self, contracts: &Contracts, frames: u64) {
        let next = frames.saturating_add(1);
        if matches!(self.cursor, Cursor::Initializing) && frames == 0 {
            return;
        }
        // No honest trace is so far behind: frames in which nothing ran are few between heartbeats.
        let mut turns = (contracts.manifest.turns.len() + 1) << 16;
        while turns != 0 && matches!(self.cursor, Cursor::At { frame, .. } if frame < next) {
            self.pass(contracts, None);
            turns -= 1;
        }
        if !matches!(self.cursor, Cursor::At { frame, .. } if frame == next) {
            if matches!(self.cursor, Cursor::At { .. }) && !contracts.manifest.turns.is_empty() {
                self.astray = true;
                self.lose_track(contracts.manifest);
            }
            self.cursor = Cursor::At {
                frame: next,
                turn: 0,
            };
        }
    }

    /// Moves on to just past the thread's next turn.
    pub fn reach(&mut self, contracts: &Contracts, thread: ThreadId, initialize: bool) {
        if let Cursor::Initializing = self.cursor {
            if initialize {
                return;
            }
            self.cursor = Cursor::At { frame: 1, turn: 0 };
        }
        if contracts.manifest.turns.contains(&thread) {
            while matches!(self.cursor, Cursor::At { .. }) && !self.pass(contracts, Some(thread)) {}
        }
    }

    /// Passes one turn, or the end of the frame. Says whether that was the turn of `running`.
    fn pass(&mut self, contracts: &Contracts, running: Option<ThreadId>) -> bool {
        let (Cursor::At { frame, turn }, manifest) = (self.cursor, contracts.manifest) else {
            return false;
        };
        self.assert(contracts, frame, turn);
        let Some(&id) = manifest.turns.get(turn) else {
            self.cursor = Cursor::At {
                frame: frame.saturating_add(1),
                turn: 0,
            };
            return false;
        };
        self.cursor = Cursor::At {
            frame,
            turn: turn + 1,
        };
        let thread = &manifest.model.threads[id];
        let sporadic = thread.protocol == Protocol::Sporadic
            && (0..thread.inputs.len()).any(|input| thread.is_optional(Variable::Input(input)));
        let (in_time, troubled) = (frame >= self.due[id], self.troubled.contains(&id));
        let runs = running == Some(id) && (in_time || troubled);
        let due = in_time && (runs || !sporadic || self.origins.has_event(id));
        // A thread whose rhythm is not known yet keeps no one waiting for its turn.
        let rhythm_known = runs || self.origins.threads[id].latest.is_some();
        if due && rhythm_known && !manifest.turns[turn + 1..].contains(&id) {
            let period = thread
                .period_ns
                .zip(manifest.frame_us)
                .and_then(|(period, frame)| (period / 1000).checked_div(frame));
            self.due[id] = frame.saturating_add(period.unwrap_or(1).max(1));
        }
        match due && !runs {
            true if troubled => self.fail(id),
            true => self.origins.forget(&manifest.model, id),
            false => {}
        }
        runs
    }

    fn fail(&mut self, thread: ThreadId) {
        self.origins.threads[thread].late = true;
        self.origins.hold_answerable(thread);
    }

    /// Follows a finding that is about no clause.
    pub fn incident(&mut self, contracts: &Contracts, finding: &Finding) {
        let Subject::Thread(thread) = finding.subject else {
            if finding.cause == Kind::Lost && !finding.folded {
                self.lose_track(contracts.manifest);
            }
            return;
        };
        match finding.cause {
            Kind::Connection => self.origins.threads[thread].disputes.extend(
                finding
                    .variables
                    .iter()
                    .map(|variable| (*variable, finding.blame)),
            ),
            Kind::Overridden => self.origins.threads[thread].gated = true,
            _ if finding.folded => {}
            Kind::Missed | Kind::Overrun | Kind::Faulted | Kind::Panicked => {
                self.troubled.insert(thread);
                self.reach(contracts, thread, true);
                self.fail(thread);
            }
            Kind::Stopped => {
                self.troubled.insert(thread);
                self.origins.hold_answerable(thread);
            }
            Kind::Restarted => drop(self.troubled.insert(thread)),
            Kind::InvalidSnapshot | Kind::InvalidIndex | Kind::Unpublished | Kind::Lost => {
                self.reach(contracts, thread, true);
                self.origins.forget(&contracts.manifest.model, thread);
            }
            Kind::InvalidOutputs => self.origins.forget(&contracts.manifest.model, thread),
            _ => {}
        }
    }

    fn assert(&mut self, contracts: &Contracts, frame: u64, turn: usize) {
        let (manifest, model) = (contracts.manifest, &contracts.manifest.model);
        let here = crate::assertions(model)
            .enumerate()
            .filter(|(number, _)| manifest.points[*number] == Some(turn));
        'assertions: for (number, at) in here.filter(|(_, at)| {
            crate::is_claimed(model, *at) && !manifest.unchecked_assertions.contains(at)
        }) {
            let composition = &model.compositions[at.0];
            let (body, mut values, mut origin) = (
                &composition.assertions[at.1].body,
                Values::new(),
                Origin::default(),
            );
            for variable in body.variables() {
                let Variable::Alias(alias) = variable else {
                    continue;
                };
                let alias = &composition.aliases[alias];
                let (thread, Some(latest)) = (
                    &model.threads[alias.thread],
                    &self.origins.threads[alias.thread].latest,
                ) else {
                    continue 'assertions;
                };
                // Until a thread's first dispatch, its inputs are zeros.
                let unread = || {
                    (!thread.is_optional(alias.variable))
                        .then(|| Value::zero(model, thread.type_of(alias.variable)))
                };
                values.insert(
                    variable,
                    latest.get(&alias.variable).cloned().unwrap_or_else(unread),
                );
                origin = origin.join(self.origins.supplier(model, alias.thread, alias.variable));
            }
            self.exercised.insert((model.threads.len(), number));
            let cause = match contracts.evaluator.truth(body, &values) {
                Some(true) => continue,
                Some(false) => Kind::System,
                None => Kind::Undefined,
            };
            self.found.push(Finding {
                values,
                ..Finding::new(
                    cause,
                    Subject::Assertion(at.0, at.1),
                    origin.blame(),
                    self.time_ms,
                    frame,
                )
            });
        }
    }

    pub fn dispatch(
        &mut self,
        contracts: &Contracts,
        id: ThreadId,
        number: u64,
        snapshot: Snapshot,
    ) {
        let (
            model,
            Snapshot {
                initialize, values, ..
            },
        ) = (&contracts.manifest.model, snapshot);
        let thread = &model.threads[id];
        let false_report = (!initialize).then(|| self.origins.receive(model, id, &values));
        self.origins.threads[id].late = false;
        let (mut failed, mut groups) = (Vec::new(), Vec::<Finding>::new());
        for &phase in if initialize {
            &[Phase::Initialize][..]
        } else {
            &[Phase::Assume, Phase::Guarantee]
        } {
            for (index, clause) in thread.clauses.iter().enumerate() {
                if !clause.role.is_judged_in(phase)
                    || contracts.manifest.unchecked.contains(&(id, index))
                {
                    continue;
                }
                if !self.exercised.contains(&(id, index))
                    && contracts.evaluator.exercised(clause, &values)
                {
                    self.exercised.insert((id, index));
                }
                let cause = match (
                    contracts.evaluator.clause(clause, &values),
                    clause.role,
                    phase,
                ) {
                    (Some(true), ..) => continue,
                    (None, ..) => Kind::Undefined,
                    (_, Role::Invariant(_), _) => Kind::Invariant,
                    (.., Phase::Assume) => Kind::Assumption,
                    (.., Phase::Initialize) => Kind::Initialize,
                    (.., Phase::Guarantee) => Kind::Guarantee,
                };
                let blame = match phase {
                    Phase::Assume => self.origins.threads[id]
                        .origin_of(&self.origins.mentions[id][index])
                        .blame(),
                    _ => Blame::Broke(id as u8),
                };
                failed.push(index);
                match groups
                    .iter_mut()
                    .find(|group| (group.cause, group.blame) == (cause, blame))
                {
                    Some(group) => group.clauses.push(index),
                    None => groups.push(Finding {
                        initialization: initialize,
                        clauses: vec![index],
                        values: values.clone(),
                        ..Finding::new(cause, Subject::Thread(id), blame, self.time_ms, number)
                    }),
                }
            }
            if !failed.is_empty() {
                self.outside_assumptions += u64::from(phase == Phase::Assume);
                break;
            }
        }
        self.found.append(&mut groups);
        self.origins
            .settle(model, id, values, &failed, false_report);
    }
}
