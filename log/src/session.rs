//! One reading of a log. A live run and its replay give it the same entries, and so agree.

use std::rc::Rc;

use gumbomon_model::Model;

use crate::history::Histories;
use crate::recording::{Ending, Entry};
use crate::rejudge::Rejudge;
use crate::{Builds, Event, Filter, Manifest, Stream, Summary};

pub struct Session {
    pub stream: Stream,
    rejudge: Option<Rejudge>,
    filter: Filter,
    histories: Histories,
    /// The build of the latest event passed on.
    manifest: Option<Rc<Manifest>>,
    hidden: u64,
}

impl Session {
    pub fn new(builds: Builds, filter: Filter) -> Self {
        Session {
            stream: Stream::new(builds),
            rejudge: None,
            filter,
            histories: Histories::default(),
            manifest: None,
            hidden: 0,
        }
    }

    /// Judges the traced dispatches against `model`, in place of the contracts that the monitor had.
    pub fn judge_with(&mut self, model: Model, fold: bool) {
        self.rejudge = Some(Rejudge::new(model, fold));
    }

    pub fn manifest(&self) -> Option<&Rc<Manifest>> {
        self.manifest.as_ref()
    }

    /// Whether a finding is waiting for its history, so that a pause would let it go.
    pub fn is_holding(&self) -> bool {
        self.histories.is_holding()
    }

    /// Adds the events to show. It fails if the filter or the other model does not fit the build.
    pub fn feed(&mut self, entry: &Entry, events: &mut Vec<Event>) -> Result<(), String> {
        let mut read = Vec::new();
        match entry {
            Entry::Build(manifest) => self.stream.builds.add(manifest.clone()),
            Entry::Defmt(_) | Entry::Faults(_) | Entry::End(Ending::Stopped) => {}
            Entry::Bytes(bytes) => self.stream.push(bytes, &mut read),
            Entry::Pause => self.stream.pause(&mut read),
            Entry::Silent => self.stream.summary.silent = true,
            Entry::End(Ending::Closed) => {
                self.stream.finish(&mut read);
                // Only a monitor that follows a dispatcher ever says that the run is over.
                let ends = self
                    .stream
                    .manifest()
                    .is_some_and(|manifest| manifest.frame_us.is_some());
                let summary = &mut self.stream.summary;
                if ends && !summary.complete && !summary.silent {
                    summary
                        .caveats
                        .push("the log ends before the run did".into());
                }
            }
            Entry::End(Ending::Cut) => self.stream.summary.caveats.push(
                "the recording was cut off, and has been read up to its last whole frame".into(),
            ),
            Entry::End(Ending::Damaged(at)) => self.stream.summary.caveats.push(format!(
                "the recording is damaged, and has been read up to byte {at}"
            )),
        }
        if let Some(rejudge) = &mut self.rejudge {
            rejudge.take(
                std::mem::take(&mut read),
                matches!(entry, Entry::End(_)),
                &mut read,
            )?;
        }
        for event in read {
            match (&event, &self.manifest) {
                (Event::Build(manifest), _) => {
                    if self.manifest.is_none() {
                        self.filter.check(&manifest.model)?;
                    }
                    self.manifest = Some(manifest.clone());
                }
                (Event::UnknownBuild(_), _) => self.manifest = None,
                (Event::Finding(finding), Some(manifest))
                    if !self.filter.passes(&manifest.model, finding) =>
                {
                    self.hidden += finding.count * u64::from(finding.cause.is_finding());
                    continue;
                }
                _ => {}
            }
            self.histories.take(self.manifest.as_deref(), event, events);
        }
        if matches!(entry, Entry::Pause | Entry::End(_)) {
            self.histories.release(events);
        }
        Ok(())
    }

    pub fn summary(&self) -> Summary {
        let mut summary = match &self.rejudge {
            Some(rejudge) => rejudge.summary(&self.stream.summary),
            None => self.stream.summary.clone(),
        };
        summary.hidden = self.hidden;
        summary
    }
}
