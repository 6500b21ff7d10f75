//! `gumbomon report`: draws a recording as one HTML page.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Context;
use gumbomon_log::recording::{Entry, Fault};
use gumbomon_log::{Filter, text};
use gumbomon_model::Model;
use gumbomon_project::Project;
use gumbomon_report::{Page, Proofs};
use gumbomon_verifier::{Implementations, Settings, Status};

use super::replay::Recording;
use crate::exit::Exit;
use crate::follow::output::Draft;

/// Draw a recording as one HTML page: the verdict, plots, findings and requirements
///
/// Exits with 0 once the page is written, whatever its verdict.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    recording: Recording,
    /// The page to write [default: the recording's name, with .html]
    #[arg(short, long, value_name = "PAGE")]
    out: Option<PathBuf>,
    /// Show each requirement's proof status; with a project, that of its code too
    #[arg(long, value_name = "PROJECT", num_args = 0..=1)]
    check: Option<Option<PathBuf>>,
}

/// Proves the recorded contracts, and the project's code with the faults that the run injected.
fn prove(model: &Model, project: Option<&Path>, faults: Vec<Fault>) -> anyhow::Result<Proofs> {
    let mut code = Implementations {
        faults: faults
            .into_iter()
            .filter_map(|fault| Some((model.thread_named(&fault.thread)?, fault.name)))
            .collect(),
        ..Implementations::default()
    };
    if let Some(project) = project.map(Project::load).transpose()? {
        for (id, thread) in model.threads.iter().enumerate() {
            let path = project.source(&thread.name);
            let source = std::fs::read_to_string(&path).with_context(|| {
                format!(
                    "cannot read {}, the code of {}",
                    path.display(),
                    thread.name
                )
            })?;
            code.sources.insert(id, source);
        }
    }
    let outcomes = gumbomon_verifier::check(model, &code, None, &Settings::default(), &|_, _| ());
    if outcomes
        .iter()
        .any(|outcome| outcome.status == Status::Unavailable)
    {
        writeln!(
            anstream::stderr(),
            "Nothing was proven, as there is no solver; `gumbomon doctor` says how to install one."
        )?;
    }
    let proofs = gumbomon_verifier::clause_proofs(model, &outcomes)
        .into_iter()
        .filter_map(|proof| {
            let status = format!(
                "{:?}{}",
                proof.status?,
                if proof.vacuous { " (vacuously)" } else { "" }
            );
            Some(((proof.thread, proof.clause), status.to_lowercase()))
        });
    Ok(proofs.collect())
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let out = args
        .out
        .unwrap_or_else(|| args.recording.file.with_extension("html"));
    Draft::new(&out)?;
    let (mut page, mut faults) = (Page::default(), Vec::new());
    let session = args
        .recording
        .play(Filter::default(), true, |entry, events| {
            match entry {
                Entry::Build(_) => faults.clear(),
                Entry::Faults(recorded) => faults.clone_from(recorded),
                _ => {}
            }
            events.iter().for_each(|event| page.note(event));
            Ok(())
        })?;
    let (manifest, summary) = (
        session.manifest().map(|manifest| &**manifest),
        session.summary(),
    );
    let proofs = match manifest.zip(args.check) {
        Some((manifest, project)) => prove(&manifest.model, project.as_deref(), faults)?,
        None => Proofs::new(),
    };
    Draft::new(&out)?.publish(page.render(manifest, &summary, &proofs).as_bytes())?;
    let (word, reason) = text::verdict(manifest, &summary);
    writeln!(
        anstream::stderr(),
        "Wrote {} ({word}: {reason})",
        out.display()
    )?;
    Ok(Exit::Clean)
}
