//! Writes the files of `--record` and `--capture` as the run goes.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::Context;
use gumbomon_log::recording::{Entry, Fault, Writer};
use gumbomon_log::{Builds, Event, Manifest};
use gumbomon_project::Project;

use super::Options;

pub struct Recorder<'a> {
    recording: Option<Writer<File>>,
    capture: Option<File>,
    project: Option<&'a Project>,
}

/// The faults of a build's scenario, if the project still has it.
fn faults(project: &Project, manifest: &Manifest) -> Option<Vec<Fault>> {
    let scenario = project.scenario(manifest.scenario.as_deref()).ok()?;
    let faults = scenario.faults.iter().map(|fault| Fault {
        name: fault.name.get_ref().clone(),
        thread: fault.thread.get_ref().clone(),
        from: fault.from,
        to: fault.to,
    });
    Some(faults.collect())
}

impl<'a> Recorder<'a> {
    pub fn new(options: &Options, project: Option<&'a Project>) -> anyhow::Result<Self> {
        let create = |path: &Path| {
            if options.force {
                File::create(path)
            } else {
                File::create_new(path)
            }
            .with_context(|| format!("cannot create {}", path.display()))
        };
        Ok(Recorder {
            recording: options
                .record
                .as_deref()
                .map(create)
                .transpose()?
                .map(Writer::new)
                .transpose()?,
            capture: options.capture.as_deref().map(create).transpose()?,
            project,
        })
    }

    /// `events` are what the entry led to. A build among them is stored ahead of it.
    pub fn write(
        &mut self,
        entry: &Entry,
        events: &[Event],
        builds: &Builds,
    ) -> anyhow::Result<()> {
        if let (Some(capture), Entry::Bytes(bytes)) = (&mut self.capture, entry) {
            capture
                .write_all(bytes)
                .context("cannot write the capture")?;
        }
        let Some(recording) = &mut self.recording else {
            return Ok(());
        };
        let mut entries = Vec::new();
        for event in events {
            if let Event::Build(manifest) = event {
                entries.push(Entry::Build(manifest.clone()));
                entries.extend(builds.defmt_table(manifest.build).map(Entry::Defmt));
                entries.extend(
                    self.project
                        .and_then(|project| faults(project, manifest))
                        .map(Entry::Faults),
                );
            }
        }
        entries
            .iter()
            .chain([entry])
            .try_for_each(|entry| recording.write(entry))
            .context("cannot write the recording")
    }
}
