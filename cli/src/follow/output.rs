//! What a live run and a replay both put out: findings, the summary, JUnit XML and the exit status.

use std::fs::{File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use gumbomon_log::recording::MAGIC;
use gumbomon_log::{Event, Filter, Kind, Session, Verdict};
use gumbomon_report::Ledger;
use tempfile::NamedTempFile;

use super::screen::{Format, Screen};
use crate::exit::Exit;

/// How to show a log.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Also write JUnit XML, with a case for each requirement
    #[arg(long, value_name = "FILE")]
    pub junit: Option<PathBuf>,
    /// Show only the findings of these threads; the verdict is still of them all
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    thread: Vec<String>,
    /// Show only the findings that name one of these clauses
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    clause: Vec<String>,
    /// Show only the findings of these kinds, such as guarantee
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    kind: Vec<Kind>,
}

impl Options {
    pub fn filter(&self) -> Filter {
        Filter {
            threads: self.thread.clone(),
            clauses: self.clause.clone(),
            kinds: self.kind.clone(),
        }
    }
}

pub fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    path.is_file()
        && File::open(path)
            .and_then(|mut file| file.read_exact(&mut start))
            .is_ok()
        && start == MAGIC
}

/// A file that appears whole or not at all, and never in place of a recording.
pub struct Draft {
    /// `None` for a device or a pipe, such as /dev/stdout.
    file: Option<NamedTempFile>,
    path: PathBuf,
}

impl Draft {
    pub fn new(path: &Path) -> anyhow::Result<Draft> {
        ensure!(
            !is_recording(path),
            "{} is a recording, and will not be overwritten",
            path.display()
        );
        Draft::beside(path)
    }

    pub(super) fn beside(path: &Path) -> anyhow::Result<Draft> {
        ensure!(
            !path.is_dir(),
            "{} is a folder; name a file",
            path.display()
        );
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let dir = path.parent().filter(|_| path.is_file() || !path.exists());
        let create = |dir| {
            tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(dir)
                .map_err(|error| std::io::Error::from(error.kind()))
        };
        let file = dir
            .map(create)
            .transpose()
            .with_context(|| format!("cannot create {}", path.display()))?;
        Ok(Draft { file, path })
    }

    pub fn publish(self, bytes: &[u8]) -> anyhow::Result<()> {
        let written = match self.file {
            Some(mut file) => file
                .write_all(bytes)
                .and_then(|()| Ok(file.persist(&self.path).map(drop)?)),
            None => std::fs::write(&self.path, bytes),
        };
        written.with_context(|| format!("cannot write {}", self.path.display()))
    }
}

fn exit(verdict: Verdict) -> Exit {
    match verdict {
        Verdict::Clean => Exit::Clean,
        Verdict::Findings => Exit::Findings,
        Verdict::Inconclusive => Exit::Inconclusive,
    }
}

pub struct Output<'a> {
    options: &'a Options,
    screen: Screen,
    ledger: Option<Ledger>,
}

impl<'a> Output<'a> {
    /// Only a `live` log has status lines.
    pub fn new(options: &'a Options, live: bool) -> anyhow::Result<Self> {
        let ledger = options
            .junit
            .as_deref()
            .map(Draft::new)
            .transpose()?
            .map(|_| Ledger::default());
        Ok(Output {
            options,
            screen: Screen::new(options.format, live),
            ledger,
        })
    }

    pub fn say(&mut self, line: &str) -> std::io::Result<()> {
        self.screen.say(line)
    }

    pub fn show(&mut self, events: impl Iterator<Item = Event>) -> std::io::Result<()> {
        self.screen.show(events.inspect(|event| {
            if let Some(ledger) = &mut self.ledger {
                ledger.note(event);
            }
        }))
    }

    pub fn conclude(mut self, session: &Session) -> anyhow::Result<Exit> {
        let (manifest, summary) = (
            session.manifest().map(|manifest| &**manifest),
            session.summary(),
        );
        if let (Some(path), Some(ledger)) = (&self.options.junit, &self.ledger) {
            Draft::new(path)?.publish(
                gumbomon_report::junit(manifest, &summary, ledger, &self.options.filter())
                    .as_bytes(),
            )?;
        }
        self.screen.summary(manifest, &summary)?;
        Ok(exit(summary.verdict(manifest)))
    }
}
