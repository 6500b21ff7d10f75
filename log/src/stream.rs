//! Reads a serial line's bytes as the events of a run, and keeps its summary.

use std::rc::Rc;

use gumbomon_model::ThreadId;
use gumbomon_protocol::record::{Envelope, Record, Stage, Totals, bits, seal};

use crate::frames::{Frame, Piece, Splitter, is_text};
use crate::snapshot::Cells;
use crate::{Builds, Finding, Manifest, Snapshot, Summary};

/// How many bytes that are neither text nor frames suggest a wrong baud rate: once the line is quiet,
/// and while they may still be the tail of a long frame.
const GARBLED_AT_REST: usize = 24;
const GARBLED: usize = 16 << 10;

#[derive(Debug)]
pub enum Event {
    /// From the boot loader or the kernel.
    Text(Vec<u8>),
    /// The events that follow are this build's.
    Build(Rc<Manifest>),
    /// The stream comes from a build that is not known here, and cannot be read.
    UnknownBuild(u64),
    /// No frame has come yet, and what has is not text either. Said once.
    Garbled,
    /// The system has started again.
    Reboot,
    /// This many frames did not arrive whole.
    Missing(u64),
    Heartbeat {
        time_ms: u64,
        stage: Stage,
        totals: Totals,
    },
    Finding(Finding),
    Dispatch {
        thread: ThreadId,
        number: u64,
        time_ms: u64,
        history: bool,
        snapshot: Snapshot,
    },
}

pub struct Stream {
    pub builds: Builds,
    splitter: Splitter,
    manifest: Option<Rc<Manifest>>,
    unknown: Option<u64>,
    next_sequence: Option<u16>,
    /// The body of the latest frame.
    previous: Vec<u8>,
    /// Bytes that are not text, until something like a frame has come.
    garbled: Option<usize>,
    pub summary: Summary,
}

impl Stream {
    pub fn new(builds: Builds) -> Self {
        Stream {
            builds,
            splitter: Splitter::default(),
            manifest: None,
            unknown: None,
            next_sequence: None,
            previous: Vec::new(),
            garbled: Some(0),
            summary: Summary::default(),
        }
    }

    /// The build that the latest events come from.
    pub fn manifest(&self) -> Option<&Rc<Manifest>> {
        self.manifest.as_ref()
    }

    pub fn push(&mut self, mut bytes: &[u8], events: &mut Vec<Event>) {
        let mut pieces = Vec::new();
        if let Some(garbled) = &mut self.garbled {
            *garbled += bytes.iter().filter(|byte| !is_text(**byte)).count();
        }
        while !bytes.is_empty() {
            let (builds, current, unknown) = (
                &self.builds,
                self.manifest.as_ref().map(|manifest| manifest.build),
                self.unknown,
            );
            let is_seal = |found| {
                found == 0
                    || [current, unknown]
                        .iter()
                        .flatten()
                        .any(|id| seal(*id) == found)
                    || builds.sealed(found).is_some()
            };
            self.splitter.push(&mut bytes, is_seal, &mut pieces);
            self.take(&mut pieces, events);
        }
        self.suspect_baud(GARBLED, events);
    }

    fn suspect_baud(&mut self, least: usize, events: &mut Vec<Event>) {
        if self.garbled.take_if(|garbled| *garbled >= least).is_some() {
            self.summary.garbled = true;
            events.push(Event::Garbled);
        }
    }

    /// Says that no bytes have come for a moment.
    pub fn pause(&mut self, events: &mut Vec<Event>) {
        let mut pieces = Vec::new();
        self.splitter.pause(&mut pieces);
        self.take(&mut pieces, events);
        self.suspect_baud(GARBLED_AT_REST, events);
    }

    /// Says that no more bytes will come.
    pub fn finish(&mut self, events: &mut Vec<Event>) {
        let mut pieces = Vec::new();
        self.splitter.finish(&mut pieces);
        self.take(&mut pieces, events);
        self.suspect_baud(GARBLED_AT_REST, events);
    }

    fn take(&mut self, pieces: &mut Vec<Piece>, events: &mut Vec<Event>) {
        for piece in pieces.drain(..) {
            if matches!(piece, Piece::Frame(_) | Piece::Noise { framed: true, .. }) {
                self.garbled = None;
            }
            match piece {
                Piece::Text(text) => events.push(Event::Text(text)),
                Piece::Noise { bytes, .. } if self.next_sequence.is_none() => {
                    self.summary.noise_bytes += bytes as u64
                }
                Piece::Noise { .. } => self.summary.damaged += 1,
                // Frames differ at least in their sequence numbers, so the link has repeated this one.
                Piece::Frame(frame) if frame.body == self.previous => {}
                Piece::Frame(frame) => {
                    self.summary.damaged += u64::from(self.frame(&frame, events).is_none());
                    self.previous = frame.body;
                }
            }
        }
    }

    /// `None` if the frame, for all its CRC, makes no sense.
    fn frame(&mut self, frame: &Frame, events: &mut Vec<Event>) -> Option<()> {
        let (envelope, cells) =
            postcard::take_from_bytes::<Envelope<Vec<u64>>>(&frame.body).ok()?;
        let Envelope {
            sequence,
            time_ms,
            record,
        } = envelope;
        let build = match (&record, &self.manifest) {
            (Record::Heartbeat { build, .. }, _) => Some(*build).filter(|_| frame.seal == 0)?,
            (_, Some(current)) if seal(current.build) == frame.seal => current.build,
            // The build that the heartbeats name comes before any other with the same seal.
            _ => self
                .unknown
                .filter(|id| seal(*id) == frame.seal)
                .or_else(|| self.builds.sealed(frame.seal))?,
        };
        let changed = self
            .manifest
            .as_ref()
            .map(|manifest| manifest.build)
            .or(self.unknown)
            != Some(build);
        let boot = matches!(
            record,
            Record::Heartbeat {
                stage: Stage::Boot,
                ..
            }
        );
        // The frame that announces a reboot may itself be lost, but time does not go back without one.
        if self.next_sequence.is_some() && (boot || changed || time_ms < self.summary.time_ms) {
            self.summary.reboot();
            self.next_sequence = Some(0);
            events.push(Event::Reboot);
        }
        if changed {
            self.builds.rescan();
            self.manifest = self.builds.manifest(build);
            self.unknown = self.manifest.is_none().then_some(build);
            self.summary.begin(self.manifest.as_deref());
            events.push(
                self.manifest
                    .clone()
                    .map_or(Event::UnknownBuild(build), Event::Build),
            );
        }
        match self
            .next_sequence
            .replace(sequence.wrapping_add(1))
            .map(|next| sequence.wrapping_sub(next))
        {
            None => self.summary.joined_late = !boot,
            Some(0) => {}
            Some(missing) => {
                self.summary.missing += u64::from(missing);
                events.push(Event::Missing(missing.into()));
            }
        }
        self.summary.time_ms = time_ms;

        let Some(manifest) = &self.manifest else {
            return Some(());
        };
        let model = &manifest.model;
        let event = match record {
            Record::Heartbeat { stage, totals, .. } => Event::Heartbeat {
                time_ms,
                stage,
                totals,
            },
            Record::Finding { key, dispatch } => Event::Finding(Finding::decode(
                model,
                &key,
                time_ms,
                dispatch,
                Some(Cells(cells)),
            )?),
            Record::Repeats {
                key,
                first,
                last,
                count,
            } => Event::Finding(Finding {
                last_dispatch: last,
                count,
                ..Finding::decode(model, &key, time_ms, first, None)?
            }),
            Record::Dispatch {
                thread,
                number,
                history,
            } => {
                let snapshot =
                    Cells(cells).snapshot(model, model.threads.get(usize::from(thread))?)?;
                // History is read from the ring again, so a thread may have spoilt it since.
                if !snapshot.invalid.is_empty() {
                    return Some(());
                }
                Event::Dispatch {
                    thread: thread.into(),
                    number,
                    time_ms,
                    history,
                    snapshot,
                }
            }
            Record::Coverage { thread, exercised } => {
                self.summary
                    .exercised
                    .extend(bits(&exercised).map(|clause| (usize::from(thread), clause)));
                return Some(());
            }
        };
        self.summary.note(manifest, &event);
        events.push(event);
        Some(())
    }
}
