//! What a run sent, and whether it was the run that a benchmark meant to measure.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, ensure};
use gumbomon_log::frames::{Piece, Splitter};
use gumbomon_protocol::record::{self, Envelope, Key, Record, Stage, Totals};

use crate::lab::Build;

pub struct Sent {
    pub record: Record<Vec<u64>>,
    pub cells: Vec<u32>,
    pub time_ms: u64,
    /// On the wire, with the zero at each end.
    pub bytes: usize,
}

#[derive(Default)]
pub struct Log {
    pub sent: Vec<Sent>,
    pub text: String,
    /// Those of the run, once it is over.
    pub totals: Option<Totals>,
}

impl Log {
    /// Reads until the log is `complete`.
    pub fn read(uart: impl Read, build: &Build, complete: impl Fn(&Log) -> bool) -> Result<Log> {
        let seal = record::seal(build.manifest()?.build);
        let (mut log, mut splitter, mut uart) =
            (Log::default(), Splitter::default(), BufReader::new(uart));
        while !complete(&log) {
            let (mut run, mut pieces) = (Vec::new(), Vec::new());
            ensure!(
                uart.read_until(0, &mut run)? != 0,
                "the system ended before its log did"
            );
            splitter.push(
                &mut &run[..],
                |found| found == 0 || found == seal,
                &mut pieces,
            );
            for piece in pieces {
                match piece {
                    Piece::Frame(frame) => log.add(&frame.body, 1 + run.len())?,
                    Piece::Text(text) => log.text += &String::from_utf8_lossy(&text),
                    _ => {}
                }
            }
        }
        Ok(log)
    }

    fn add(&mut self, body: &[u8], bytes: usize) -> Result<()> {
        let (envelope, mut rest): (Envelope<_>, _) = postcard::take_from_bytes(body)?;
        let mut cells = Vec::new();
        while !rest.is_empty() {
            (*cells.push_mut(0), rest) = postcard::take_from_bytes(rest)?;
        }
        if let Record::Heartbeat {
            stage: Stage::Final,
            totals,
            ..
        } = envelope.record
        {
            self.totals = Some(totals);
        }
        self.sent.push(Sent {
            record: envelope.record,
            time_ms: envelope.time_ms,
            cells,
            bytes,
        });
        Ok(())
    }

    /// What was sent at the same time as a frame's heartbeat.
    pub fn of_frame(&self, frame: u64) -> impl Iterator<Item = &Sent> {
        let beats = |sent: &&Sent| matches!(sent.record, Record::Heartbeat { totals, .. } if totals.frames == frame);
        let time = self.sent.iter().find(beats).map(|sent| sent.time_ms);
        self.sent
            .iter()
            .filter(move |sent| Some(sent.time_ms) == time)
    }

    /// The findings that were sent whole, with their dispatches and sizes.
    pub fn findings(&self) -> impl Iterator<Item = (&Key<Vec<u64>>, usize, usize)> {
        self.sent.iter().filter_map(|sent| match &sent.record {
            Record::Finding { key, dispatch } if key.kind.is_finding() => {
                Some((key, *dispatch as usize, sent.bytes))
            }
            _ => None,
        })
    }

    /// Checks that the monitor followed every frame, and lost nothing.
    pub fn whole(&self, build: &Build) -> Result<Totals> {
        let totals = self.totals.context("the monitor sent no last heartbeat")?;
        ensure!(
            totals.frames == build.frames as u64 && totals.lost == 0,
            "the monitor did not keep up: {totals:?}"
        );
        Ok(totals)
    }

    /// Checks that every activation was judged, and found clean.
    pub fn clean(&self, build: &Build) -> Result<()> {
        let (totals, manifest) = (self.whole(build)?, build.manifest()?);
        let frame_ns = 1000 * manifest.frame_us.context("a project has a frame")?;
        let due = manifest.model.threads.iter().map(|thread| {
            1 + totals
                .frames
                .div_ceil(thread.period_ns.map_or(1, |period| period / frame_ns))
        });
        ensure!(
            totals.findings == 0 && totals.judged == due.sum::<u64>(),
            "the run was not clean: {totals:?}"
        );
        Ok(())
    }
}
