//! `gumbomon check`: proves and audits contracts, and the code that implements them.

pub mod reproduce;
mod sarif;
mod text;

use std::io::{BufWriter, Write};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use gumbomon_compiler::Options;
use gumbomon_model::{Model, Span, ThreadId};
use gumbomon_project::Project;
use gumbomon_verifier::{Implementations, Obligation, Outcome, Settings, Status};
use indicatif::{ProgressBar, ProgressStyle};

use super::{build, load};
use crate::exit::Exit;

/// More clauses than this are counted, not named.
const NAMED_CLAUSES: usize = 6;

/// Prove and audit contracts, and a project's code against them
///
/// Exits with 1 if an obligation is refuted, and with 3 if one could not be decided. The
/// obligations complete, nonvacuous and constrained are advice, and count only under --strict.
#[derive(clap::Args)]
pub struct Args {
    /// A project's folder, or a model's files or folders
    #[arg(value_name = "MODEL|PROJECT", default_value = ".")]
    paths: Vec<PathBuf>,
    /// The root system, where the model has several
    #[arg(long)]
    system: Option<String>,
    /// Check only this thread, by its instance name
    #[arg(long)]
    thread: Option<String>,
    /// Let the code inject the faults of this scenario of the project
    #[arg(long)]
    scenario: Option<String>,
    /// The solver time for each obligation, in milliseconds
    #[arg(long, value_name = "MS", default_value_t = 5000, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Neither read nor write the cache of proofs
    #[arg(long)]
    no_cache: bool,
    /// Hold contracts to the advice too
    #[arg(long)]
    strict: bool,
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// What is not proven, and a table of counts
    Text,
    /// One obligation a line
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// A test for each counterexample to a thread's code
    Rust,
}

/// What was checked, and what came of it.
struct Report {
    model: Model,
    /// The path of each of the model's sources, and of each thread's module.
    model_files: Vec<PathBuf>,
    modules: Vec<PathBuf>,
    implementations: Implementations,
    outcomes: Vec<Outcome>,
    strict: bool,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let (mut report, only) = Report::load(&args)?;
    let mut settings = Settings {
        timeout: Duration::from_millis(args.timeout.into()),
        ..Settings::default()
    };
    settings.cache.take_if(|_| args.no_cache);
    let bar = ProgressBar::no_length().with_style(ProgressStyle::with_template(
        "Proving {bar:30} {pos}/{len}",
    )?);
    report.outcomes = gumbomon_verifier::check(
        &report.model,
        &report.implementations,
        only,
        &settings,
        &|done, all| {
            bar.set_length(all as u64);
            bar.set_position(done as u64);
        },
    );
    bar.finish_and_clear();

    let mut out = BufWriter::new(anstream::stdout().lock());
    match args.format {
        Format::Text => text::write(&mut out, &report)?,
        Format::Json => (report.outcomes.iter())
            .try_for_each(|outcome| writeln!(out, "{}", json(&report, outcome)))?,
        Format::Sarif => writeln!(out, "{:#}", sarif::log(&report))?,
        Format::Rust => reproduce::write(&mut out, &report)?,
    }
    out.flush()?;
    if report
        .outcomes
        .iter()
        .any(|outcome| outcome.status == Status::Unavailable)
    {
        writeln!(
            anstream::stderr(),
            "Nothing was proven, as there is no solver. Install Z3; `gumbomon doctor` says how."
        )?;
    }
    Ok(report.exit())
}

fn json(report: &Report, outcome: &Outcome) -> String {
    #[derive(serde::Serialize)]
    struct Line<'a> {
        #[serde(flatten)]
        outcome: &'a Outcome,
        place: String,
    }
    let (file, line) = report.place(outcome);
    let place = format!("{}:{line}", file.display());
    serde_json::to_string(&Line { outcome, place }).expect("an outcome is JSON")
}

impl Report {
    fn load(args: &Args) -> anyhow::Result<(Report, Option<ThreadId>)> {
        let project = match &args.paths[..] {
            [dir] if Project::is_at(dir) => Some(Project::load(dir)?),
            [file] if file.ends_with(gumbomon_project::CONFIG) => {
                Some(Project::load(&file.with_file_name("."))?)
            }
            _ => None,
        };
        ensure!(
            project.is_some() || args.scenario.is_none(),
            "--scenario needs a project, and this is a model"
        );
        let paths = project
            .as_ref()
            .map_or(args.paths.clone(), Project::model_paths);
        let system = args
            .system
            .clone()
            .or_else(|| project.as_ref()?.config.system.clone());
        let model = load::model(
            &paths,
            &Options {
                system,
                thread: args.thread.clone(),
            },
        )?;
        let only = args.thread.as_ref().map(|name| {
            model
                .thread_named(name)
                .with_context(|| format!("the model has no thread {name:?}"))
        });
        let only = only.transpose()?;

        let (mut implementations, mut modules) = (Implementations::default(), Vec::new());
        if let Some(project) = &project {
            let scenario = project.scenario(args.scenario.as_deref())?;
            implementations = build::implementations(project, &model, &scenario)?;
            let here = std::env::current_dir()?;
            let shown =
                |path: PathBuf| path.strip_prefix(&here).map_or(path.clone(), PathBuf::from);
            modules.extend(
                model
                    .threads
                    .iter()
                    .map(|thread| shown(project.source(&thread.name))),
            );
        }
        // A source's path is relative to whichever folder it was found in.
        let model_files = model.sources.iter().map(|source| {
            let candidates = paths.iter().map(|root| {
                if root.is_dir() {
                    root.join(&source.path)
                } else {
                    root.clone()
                }
            });
            let is_source = |path: &PathBuf| path.ends_with(&source.path) && path.is_file();
            let path = { candidates }
                .find(is_source)
                .unwrap_or_else(|| source.path.clone().into());
            path.strip_prefix(".").map_or(path.clone(), PathBuf::from)
        });
        let (model_files, outcomes) = (model_files.collect(), Vec::new());
        Ok((
            Report {
                model,
                model_files,
                modules,
                implementations,
                outcomes,
                strict: args.strict,
            },
            only,
        ))
    }

    fn file(&self, span: Span) -> &PathBuf {
        &self.model_files[span.file as usize]
    }

    /// The file and line that an outcome is about.
    fn place(&self, outcome: &Outcome) -> (&PathBuf, usize) {
        match outcome.code_line {
            Some(line) => (&self.modules[outcome.thread_id], line),
            None => (self.file(outcome.span), outcome.span.line as usize),
        }
    }

    /// What one outcome would make the exit status.
    fn weight(&self, outcome: &Outcome) -> Exit {
        match outcome.status {
            Status::Unavailable => Exit::Inconclusive,
            _ if outcome.obligation.is_advice() && !self.strict => Exit::Clean,
            Status::Refuted => Exit::Findings,
            // A contradiction in the thread's own contract is an outcome of its own.
            Status::Proven
                if outcome.is_clean() || outcome.obligation != Obligation::Connection =>
            {
                Exit::Clean
            }
            _ => Exit::Inconclusive,
        }
    }

    fn exit(&self) -> Exit {
        let is_due = |exit: &Exit| {
            self.outcomes
                .iter()
                .any(|outcome| self.weight(outcome) == *exit)
        };
        [Exit::Findings, Exit::Inconclusive]
            .into_iter()
            .find(is_due)
            .unwrap_or(Exit::Clean)
    }
}

/// What an outcome is about, such as "`REQ_2` of thermostat".
fn topic(outcome: &Outcome) -> String {
    // A refutation's message names the entry point itself.
    let thread = match (outcome.obligation, &outcome.subject) {
        (Obligation::Implementation | Obligation::Realizable, Some(entry))
            if outcome.status != Status::Refuted =>
        {
            format!("{}, in {entry}", outcome.thread)
        }
        _ => outcome.thread.clone(),
    };
    // An invariant has a clause for each variable of its type.
    let mut names = outcome.clauses.clone();
    names.dedup();
    let names = match (&names[..], outcome.obligation) {
        ([], _) | (_, Obligation::Constrained) => return thread,
        (names, _) if names.len() > NAMED_CLAUSES => format!("{} clauses", outcome.clauses.len()),
        (names, _) => names.join(", "),
    };
    format!("{names} of {thread}")
}
