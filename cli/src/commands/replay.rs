//! `gumbomon replay`: shows a recording again, or judges it against other contracts.

mod extract;
mod test;

use std::fs::File;
use std::io::BufReader;
use std::path::PathBuf;

use anyhow::Context;
use gumbomon_log::recording::{Entry, Reader};
use gumbomon_log::{Builds, Event, Filter, Session};
use gumbomon_project::Project;

use super::{build, load};
use crate::exit::Exit;
use crate::follow::{Output, output};

/// Show a recording again, judge it against changed contracts, or turn a finding into a test
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    output: output::Options,
    /// Print the first finding that the filters pass as a Rust test of its component
    #[arg(long, conflicts_with_all = ["format", "junit"])]
    emit_test: bool,
    /// With --emit-test, take the finding of this dispatch
    #[arg(long, value_name = "N", requires = "emit_test")]
    dispatch: Option<u64>,
    /// Write the recording's model, defmt table and raw bytes to this new folder
    #[arg(long, value_name = "DIR", conflicts_with_all = ["format", "junit", "emit_test", "model", "thread", "clause", "kind"])]
    extract: Option<PathBuf>,
}

/// A recording, and the contracts to read it by.
#[derive(clap::Args)]
#[group(skip)]
pub struct Recording {
    /// A file that --record wrote
    pub file: PathBuf,
    /// Judge the recorded dispatches against this model's contracts, or this project's
    #[arg(long, value_name = "PATH")]
    model: Vec<PathBuf>,
    /// The root system, where that model has several
    #[arg(long, requires = "model")]
    system: Option<String>,
    /// With --model, report every repeat of a finding, rather than a count
    #[arg(long, requires = "model")]
    no_fold: bool,
}

impl Recording {
    fn entries(&self) -> anyhow::Result<impl Iterator<Item = anyhow::Result<Entry>>> {
        let cannot = || format!("cannot read {}", self.file.display());
        let reader = File::open(&self.file)
            .and_then(|file| Reader::new(BufReader::new(file)))
            .with_context(cannot)?;
        Ok(reader.map(move |entry| entry.with_context(cannot)))
    }

    /// Hands each entry to `take`, with the events that it leads to, which `take` may keep.
    pub fn play(
        &self,
        filter: Filter,
        fold: bool,
        mut take: impl FnMut(&Entry, &mut Vec<Event>) -> anyhow::Result<()>,
    ) -> anyhow::Result<Session> {
        let (entries, mut session, mut events) = (
            self.entries()?,
            Session::new(Builds::default(), filter),
            Vec::new(),
        );
        let model = match &self.model[..] {
            [] => None,
            [dir] if Project::is_at(dir) && self.system.is_none() => {
                Some(build::model_of(&Project::load(dir)?, None)?)
            }
            paths => Some(load::model(
                paths,
                &gumbomon_compiler::Options {
                    system: self.system.clone(),
                    thread: None,
                },
            )?),
        };
        if let Some(model) = model {
            session.judge_with(model, fold && !self.no_fold);
        }
        for entry in entries {
            let entry = entry?;
            session
                .feed(&entry, &mut events)
                .map_err(anyhow::Error::msg)?;
            take(&entry, &mut events)?;
            events.clear();
        }
        Ok(session)
    }
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    if let Some(dir) = &args.extract {
        return extract::run(&args.recording, dir);
    }
    if args.emit_test {
        return test::emit(&args.recording, args.output.filter(), args.dispatch);
    }
    let mut output = Output::new(&args.output, false)?;
    let session = args
        .recording
        .play(args.output.filter(), true, |_, events| {
            Ok(output.show(events.drain(..))?)
        })?;
    output.conclude(&session)
}
