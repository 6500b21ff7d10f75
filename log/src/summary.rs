//! What a run came to.

use std::collections::{BTreeMap, BTreeSet};

use gumbomon_model::ThreadId;
use gumbomon_protocol::record::{Stage, Totals};

use crate::{Event, Expected, Kind, Manifest, Subject};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Nothing was found, or exactly what the scenario injects.
    Clean,
    Findings,
    Inconclusive,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The monitor's totals at its last heartbeat, and the sum of those of earlier boots.
    latest: Totals,
    earlier: Totals,
    /// The findings received in this boot, repeats included.
    received: u64,
    /// Findings that a heartbeat counted and that did not arrive: in earlier boots, and in this one.
    unseen: (u64, u64),
    pub time_ms: u64,
    pub heartbeats: u64,
    /// Whether the monitor said that the run was over.
    pub complete: bool,
    pub joined_late: bool,
    pub reboots: u64,
    /// Frames that failed their CRC, and frames that the sequence numbers skipped.
    pub damaged: u64,
    pub missing: u64,
    /// Bytes before the first frame that were not text.
    pub noise_bytes: u64,
    /// Whether those suggested a wrong baud rate.
    pub garbled: bool,
    pub unknown_build: bool,
    /// Set by whoever watches the clock.
    pub silent: bool,
    /// Doubts that come from outside the stream, such as a recording that was cut.
    pub caveats: Vec<String>,
    /// Findings that a filter kept from being shown.
    pub hidden: u64,
    pub kinds: BTreeMap<Kind, u64>,
    /// Findings that the scenario does not inject, apart from losses.
    pub unexpected: u64,
    unexpected_losses: u64,
    /// Indices into the scenario's expectations.
    met: BTreeSet<usize>,
    /// By thread and clause. The thread past the last has the assertions, by their numbers.
    pub exercised: BTreeSet<(ThreadId, usize)>,
    pub failures: BTreeMap<(ThreadId, usize), u64>,
}

impl Summary {
    pub(crate) fn begin(&mut self, manifest: Option<&Manifest>) {
        self.unknown_build |= manifest.is_none();
        // These are indices into one build's model.
        (self.met, self.exercised, self.failures) = Default::default();
    }

    pub(crate) fn reboot(&mut self) {
        self.earlier = self.totals();
        self.unseen = (self.unseen(), 0);
        (self.latest, self.received, self.complete) = Default::default();
        self.reboots += 1;
    }

    /// These findings, with what befell the link that `other` was read from.
    pub(crate) fn over_link_of(&self, other: &Summary) -> Summary {
        let Summary {
            latest,
            earlier,
            received,
            unseen,
            kinds,
            unexpected,
            unexpected_losses,
            met,
            exercised,
            failures,
            ..
        } = self.clone();
        Summary {
            latest,
            earlier,
            received,
            unseen,
            kinds,
            unexpected,
            unexpected_losses,
            met,
            exercised,
            failures,
            ..other.clone()
        }
    }

    pub fn note(&mut self, manifest: &Manifest, event: &Event) {
        match event {
            Event::Heartbeat { stage, totals, .. } => {
                (self.latest, self.complete) = (*totals, *stage == Stage::Final);
                self.unseen.1 = totals.findings.saturating_sub(self.received);
                self.heartbeats += 1;
            }
            Event::Finding(finding) => {
                let model = &manifest.model;
                *self.kinds.entry(finding.kind).or_default() += finding.count;
                let matched = manifest
                    .expected
                    .iter()
                    .enumerate()
                    .filter(|(_, expected)| expected.matches(model, finding));
                let injected = matched.map(|(index, _)| self.met.insert(index)).count() != 0;
                match finding.kind {
                    Kind::Reaction => return,
                    _ if injected => {}
                    Kind::Lost => self.unexpected_losses += finding.count,
                    _ => self.unexpected += finding.count,
                }
                self.received += finding.count;
                // A count may arrive after the heartbeat that included it, when the link is full.
                self.unseen.1 = self.latest.findings.saturating_sub(self.received);
                let failed: Vec<_> = match finding.subject {
                    Subject::Thread(thread) => finding
                        .clauses
                        .iter()
                        .map(|clause| (thread, *clause))
                        .collect(),
                    Subject::Assertion(composition, index) => Vec::from_iter(
                        crate::assertions(model)
                            .position(|at| at == (composition, index))
                            .map(|number| (model.threads.len(), number)),
                    ),
                    Subject::System => Vec::new(),
                };
                failed
                    .into_iter()
                    .for_each(|clause| *self.failures.entry(clause).or_default() += finding.count);
            }
            _ => {}
        }
    }

    /// The monitor's counts at its last heartbeat, over every boot.
    pub fn totals(&self) -> Totals {
        let (a, b) = (self.earlier, self.latest);
        Totals {
            frames: a.frames + b.frames,
            judged: a.judged + b.judged,
            lost: a.lost + b.lost,
            outside_assumptions: a.outside_assumptions + b.outside_assumptions,
            findings: a.findings + b.findings,
            undelivered: a.undelivered + b.undelivered,
        }
    }

    /// The findings received, repeats included.
    pub fn findings(&self) -> u64 {
        self.kinds
            .iter()
            .filter(|(kind, _)| **kind != Kind::Reaction)
            .map(|(_, count)| count)
            .sum()
    }

    /// Findings that the monitor counted and that were not received.
    pub fn unseen(&self) -> u64 {
        self.unseen.0 + self.unseen.1
    }

    /// What the scenario should have provoked and did not.
    pub fn unmet<'m>(&self, manifest: &'m Manifest) -> Vec<&'m Expected> {
        manifest
            .expected
            .iter()
            .enumerate()
            .filter(|(index, _)| !self.met.contains(index))
            .map(|(_, expected)| expected)
            .collect()
    }

    /// Why the run's silence about other violations cannot be trusted.
    pub fn doubts(&self, manifest: Option<&Manifest>) -> Vec<String> {
        let unchecked = manifest.map_or(0, |manifest| {
            manifest.unchecked.len() + manifest.unchecked_assertions.len()
        });
        let counted = [
            (
                self.unexpected_losses,
                "dispatches were lost before they were judged",
            ),
            (self.damaged, "frames of the log were damaged"),
            (self.missing, "frames of the log are missing"),
            (
                self.unseen(),
                "findings were counted by the monitor but not received",
            ),
            (unchecked as u64, "clauses are unchecked"),
        ];
        let idle = self.heartbeats != 0 && !self.silent && self.totals().judged == 0;
        let stated = [
            (idle, "no dispatch was judged"),
            (self.silent, "the monitor fell silent"),
            (
                self.unknown_build,
                "the log comes from a build that is not known here",
            ),
            (
                self.heartbeats == 0 && !self.unknown_build && !self.silent,
                "no heartbeat came from the monitor",
            ),
            (
                self.garbled && self.heartbeats == 0 && !self.unknown_build,
                "the bytes are neither text nor frames, so the baud rate is probably wrong",
            ),
        ];
        let counted = counted
            .into_iter()
            .filter(|(count, _)| *count != 0)
            .map(|(count, what)| format!("{what}: {count}"));
        stated
            .into_iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, what)| what.into())
            .chain(counted)
            .chain(self.caveats.iter().cloned())
            .collect()
    }

    pub fn verdict(&self, manifest: Option<&Manifest>) -> Verdict {
        if self.unexpected != 0 {
            Verdict::Findings
        } else if !self.doubts(manifest).is_empty() {
            Verdict::Inconclusive
        } else if manifest.is_some_and(|manifest| !self.unmet(manifest).is_empty()) {
            Verdict::Findings
        } else {
            Verdict::Clean
        }
    }
}
