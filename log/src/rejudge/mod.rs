//! Turns the events of a traced run into those that a monitor with other contracts would have sent.
//!
//! Findings that name clauses are judged afresh. The rest are passed on as the monitor found them.

mod blame;
mod judge;
mod translate;

use std::collections::BTreeMap;
use std::rc::Rc;

use gumbomon_model::{Evaluator, Model, ThreadId};
use gumbomon_protocol::record::{Stage, Totals};

use self::judge::{Contracts, Judge};
use self::translate::Translation;
use crate::{Event, Finding, Identity, Kind, Manifest, Snapshot, Summary};

/// The most threads that blame can tell apart.
const MOST_THREADS: usize = 60;
/// How many distinct findings are folded at once.
const MOST_FOLDS: usize = 4096;

pub(crate) struct Rejudge {
    model: Model,
    build: Option<Build>,
    run: Run,
}

struct Build {
    recorded: Rc<Manifest>,
    manifest: Rc<Manifest>,
    translation: Translation,
}

#[derive(Default)]
struct Run {
    fold: bool,
    summary: Summary,
    boot: Option<Boot>,
    /// Dispatches of earlier boots that the monitor judged and that were not judged here.
    absent: u64,
    astray: bool,
}

struct Boot {
    judge: Judge,
    /// Whether any event has come, the first of which should be the heartbeat at boot.
    started: bool,
    /// The latest dispatch. The monitor's findings about its inputs follow it, and are needed first.
    pending: Option<(ThreadId, u64, Snapshot)>,
    /// For each thread, the number of its next activation.
    next: Vec<u64>,
    /// Each finding so far, with its repeats that have not been passed on.
    folds: BTreeMap<Identity, Option<Finding>>,
    judged: u64,
    absent: u64,
    /// Findings passed on, and findings received from the monitor.
    found: u64,
    received: u64,
}

impl Rejudge {
    pub fn new(model: Model, fold: bool) -> Self {
        Rejudge {
            model,
            build: None,
            run: Run {
                fold,
                ..Run::default()
            },
        }
    }

    /// Takes recorded events, and adds the new ones. `last` says that none will follow.
    pub fn take(
        &mut self,
        recorded: Vec<Event>,
        last: bool,
        events: &mut Vec<Event>,
    ) -> Result<(), String> {
        let mut recorded = recorded.into_iter().peekable();
        loop {
            // An evaluator is dear to make, so one serves until the build changes.
            let contracts = self.build.as_ref().map(|build| {
                (
                    build,
                    Contracts {
                        manifest: &build.manifest,
                        evaluator: Evaluator::new(&build.manifest.model, false),
                    },
                )
            });
            while let Some(event) =
                recorded.next_if(|event| !matches!(event, Event::Build(_) | Event::UnknownBuild(_)))
            {
                match &contracts {
                    Some((build, contracts)) => self.run.take(build, contracts, event, events),
                    None => events.push(event),
                }
            }
            if let Some((_, contracts)) = contracts.filter(|_| last && recorded.peek().is_none()) {
                self.run.end_boot(&contracts, events);
            }
            match recorded.next() {
                None => return Ok(()),
                Some(Event::Build(recorded)) => events.push(Event::Build(self.begin(recorded)?)),
                Some(unknown) => {
                    self.build = None;
                    events.push(unknown);
                }
            }
        }
    }

    fn begin(&mut self, recorded: Rc<Manifest>) -> Result<Rc<Manifest>, String> {
        if !recorded.trace {
            return Err(
                "the recording has no trace to judge; record a build that was made with --trace"
                    .into(),
            );
        }
        if self.model.threads.len() > MOST_THREADS {
            return Err(format!("the model has more than {MOST_THREADS} threads"));
        }
        let translation = Translation::new(&recorded.model, &self.model)?;
        let manifest = Rc::new(translation.manifest(&recorded, &self.model));
        self.run.summary.begin(Some(&manifest));
        self.build = Some(Build {
            recorded,
            manifest: manifest.clone(),
            translation,
        });
        Ok(manifest)
    }

    /// The findings of the new contracts, and all else of the recording's own summary.
    pub fn summary(&self, recorded: &Summary) -> Summary {
        let mut summary = self.run.summary.over_link_of(recorded);
        let absent = self.run.absent;
        summary.caveats.extend((absent != 0).then(|| format!("dispatches are missing from the recording, or have values that the model's types lack: {absent}")));
        if self.run.astray && !self.model.compositions.is_empty() {
            summary.caveats.push("some dispatches could not be placed in their frames, so assertions may have been passed over".into());
        }
        summary
    }
}

impl Run {
    fn take(
        &mut self,
        build: &Build,
        contracts: &Contracts,
        event: Event,
        events: &mut Vec<Event>,
    ) {
        let (manifest, models) = (
            contracts.manifest,
            (&build.recorded.model, &build.manifest.model),
        );
        let boot = self.boot.get_or_insert_with(|| Boot::new(manifest));
        if matches!(event, Event::Text(_) | Event::Garbled) {
            return events.push(event);
        }
        if !std::mem::replace(&mut boot.started, true)
            && !matches!(
                event,
                Event::Heartbeat {
                    stage: Stage::Boot,
                    ..
                }
            )
        {
            boot.judge.lose_track(manifest);
        }
        let concerns_pending = matches!(&event, Event::Finding(finding) if finding.folded || matches!(finding.kind, Kind::State | Kind::Connection));
        let first = events.len();
        if !concerns_pending {
            boot.judge_pending(contracts);
            boot.pass_on(self.fold, events);
        }
        match event {
            Event::Reboot => {
                self.note(manifest, &events[first..]);
                self.end_boot(contracts, events);
                self.summary.reboot();
                return events.push(event);
            }
            Event::Missing(_) => {
                boot.judge.lose_track(manifest);
                events.push(event);
            }
            Event::Heartbeat {
                time_ms,
                stage,
                totals,
            } => {
                boot.judge.time_ms = time_ms;
                boot.judge.end_frames(contracts, totals.frames);
                boot.pass_on(self.fold, events);
                boot.flush(events);
                boot.absent = totals.judged.saturating_sub(boot.judged);
                let findings = boot.found + totals.findings.saturating_sub(boot.received);
                let totals = Totals {
                    judged: boot.judged,
                    outside_assumptions: boot.judge.outside_assumptions,
                    findings,
                    ..totals
                };
                events.push(Event::Heartbeat {
                    time_ms,
                    stage,
                    totals,
                });
            }
            Event::Finding(finding) => {
                let count = finding.count * u64::from(finding.cause.is_finding());
                boot.received += count;
                if !finding.cause.names_clauses() {
                    let finding = build.translation.finding(models, finding);
                    boot.judge.incident(contracts, &finding);
                    boot.pass_on(self.fold, events);
                    boot.found += count;
                    events.push(Event::Finding(finding));
                }
            }
            Event::Dispatch {
                thread: recorded,
                number,
                time_ms,
                history: false,
                snapshot,
            } => {
                let thread = build.translation.thread(recorded);
                boot.judge.reach(contracts, thread, snapshot.initialize);
                boot.pass_on(self.fold, events);
                boot.judge.time_ms = time_ms;
                let values = build.translation.values(models, recorded, &snapshot.values);
                let skipped = number.wrapping_sub(std::mem::replace(
                    &mut boot.next[thread],
                    number.wrapping_add(1),
                ));
                if skipped != 0 || values.is_none() {
                    boot.judge.origins.forget(&manifest.model, thread);
                    // The next heartbeat gives the true count, apart from what the monitor itself lost.
                    boot.absent = boot.absent.max(1);
                }
                if let Some(values) = values {
                    let snapshot = Snapshot { values, ..snapshot };
                    boot.pending = Some((thread, number, snapshot.clone()));
                    events.push(Event::Dispatch {
                        thread,
                        number,
                        time_ms,
                        history: false,
                        snapshot,
                    });
                }
            }
            _ => {}
        }
        self.note(manifest, &events[first..]);
    }

    fn note(&mut self, manifest: &Manifest, events: &[Event]) {
        events
            .iter()
            .for_each(|event| self.summary.note(manifest, event));
    }

    fn end_boot(&mut self, contracts: &Contracts, events: &mut Vec<Event>) {
        let (Some(mut boot), first) = (self.boot.take(), events.len()) else {
            return;
        };
        boot.judge_pending(contracts);
        boot.pass_on(self.fold, events);
        boot.flush(events);
        self.note(contracts.manifest, &events[first..]);
        self.summary.exercised.append(&mut boot.judge.exercised);
        self.absent += boot.absent;
        self.astray |= boot.judge.astray;
    }
}

impl Boot {
    fn new(manifest: &Manifest) -> Self {
        Boot {
            judge: Judge::new(manifest),
            started: false,
            pending: None,
            next: vec![manifest.first_dispatch; manifest.model.threads.len()],
            folds: BTreeMap::new(),
            judged: 0,
            absent: 0,
            found: 0,
            received: 0,
        }
    }

    fn judge_pending(&mut self, contracts: &Contracts) {
        if let Some((thread, number, snapshot)) = self.pending.take() {
            self.judge.dispatch(contracts, thread, number, snapshot);
            self.judged += 1;
        }
    }

    /// Passes on each new finding, and counts each repeat.
    fn pass_on(&mut self, fold: bool, events: &mut Vec<Event>) {
        for finding in self.judge.found.drain(..) {
            self.found += 1;
            let (identity, full) = (finding.identity(), self.folds.len() >= MOST_FOLDS);
            match self.folds.get_mut(&identity) {
                Some(Some(repeats)) => {
                    (repeats.count, repeats.last_dispatch) = (repeats.count + 1, finding.dispatch)
                }
                Some(repeats) => {
                    *repeats = Some(Finding {
                        folded: true,
                        values: Default::default(),
                        ..finding
                    })
                }
                None => {
                    self.folds
                        .extend((fold && !full).then_some((identity, None)));
                    events.push(Event::Finding(finding));
                }
            }
        }
    }

    fn flush(&mut self, events: &mut Vec<Event>) {
        let (repeats, time_ms) = (
            self.folds.values_mut().filter_map(Option::take),
            self.judge.time_ms,
        );
        events.extend(repeats.map(|repeats| Event::Finding(Finding { time_ms, ..repeats })));
    }
}
