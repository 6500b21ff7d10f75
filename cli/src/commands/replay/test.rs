//! A finding as a Rust test, which runs the real component on the recorded state and inputs.

use std::io::Write;
use std::rc::Rc;

use anyhow::bail;
use gumbomon_log::recording::{Entry, Fault};
use gumbomon_log::{Account, Event, Filter, Finding, Manifest, Subject, printable};
use gumbomon_model::{Phase, ThreadId, Values};

use super::Recording;
use crate::commands::check::reproduce;
use crate::exit::Exit;

/// The thread whose own code broke the finding's clauses, if one did.
fn culprit(manifest: &Manifest, finding: &Finding) -> Option<ThreadId> {
    let Subject::Thread(thread) = finding.subject else {
        return None;
    };
    let clause = &manifest.model.threads[thread].clauses[*finding.clauses.first()?];
    (!clause.role.is_judged_in(Phase::Assume)).then_some(thread)
}

/// The thread's faults that were on at about this time; all of them, if the clock suggests none.
fn injected(faults: &[Fault], manifest: &Manifest, thread: ThreadId, time_ms: u64) -> Vec<String> {
    let frame = manifest
        .frame_us
        .and_then(|frame_us| time_ms.saturating_mul(1000).checked_div(frame_us))
        .unwrap_or(0);
    let own = faults
        .iter()
        .filter(|fault| fault.thread == manifest.model.threads[thread].name);
    let is_on = |fault: &&Fault| fault.from <= frame + 1 && fault.to.is_none_or(|to| frame <= to);
    let any_on = own.clone().any(|fault| is_on(&fault));
    own.filter(|fault| !any_on || is_on(fault))
        .map(|fault| fault.name.clone())
        .collect()
}

#[derive(Default)]
struct Search {
    manifest: Option<Rc<Manifest>>,
    /// By build.
    faults: Vec<(u64, Vec<Fault>)>,
    found: Option<(Rc<Manifest>, ThreadId, Finding)>,
    /// The first finding that no test can repeat.
    other: Option<String>,
}

pub fn emit(recording: &Recording, filter: Filter, dispatch: Option<u64>) -> anyhow::Result<Exit> {
    let (mut search, mut build) = (Search::default(), 0);
    recording.play(filter, false, |entry, events| {
        match entry {
            Entry::Build(manifest) => build = manifest.build,
            Entry::Faults(faults) => search.faults.push((build, faults.clone())),
            _ => {}
        }
        for event in events.drain(..) {
            match (event, &search.manifest) {
                (Event::Build(manifest), _) => search.manifest = Some(manifest),
                (Event::Finding(finding), Some(manifest)) if search.found.is_none() && dispatch.is_none_or(|number| (finding.dispatch..=finding.last_dispatch).contains(&number)) => {
                    match culprit(manifest, &finding) {
                        Some(thread) if !finding.folded => search.found = Some((manifest.clone(), thread, finding)),
                        Some(_) => search.other = Some("that finding was counted as a repeat, without its values; with --model, every traced dispatch has them".into()),
                        None => {
                            let account = Account::new(&manifest.model, &finding);
                            let blame = account.blame().map_or(String::new(), |blame| format!(" Blame: {blame}"));
                            let why = format!("a test repeats a broken guarantee, and the {} finding of {} is none.{blame}", finding.kind, account.thread());
                            search.other.get_or_insert(printable(&why));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    })?;
    let Some((manifest, thread, finding)) = search.found else {
        bail!(
            "{}",
            search
                .other
                .unwrap_or_else(|| "the recording has no such finding".into())
        );
    };

    let (model, account) = (&manifest.model, Account::new(&manifest.model, &finding));
    let given = Values::from_iter(
        model.threads[thread]
            .variables_in(Phase::Assume)
            .filter_map(|variable| Some((variable, finding.values.get(&variable)?.clone()))),
    );
    let phase = match given.len() {
        _ if finding.initialization => Phase::Initialize,
        count if count == model.threads[thread].variables_in(Phase::Assume).count() => {
            Phase::Guarantee
        }
        _ => bail!("the model has state or inputs that the recording has no values for"),
    };
    let faults = search
        .faults
        .iter()
        .find(|(build, _)| *build == manifest.build)
        .map_or(&[][..], |(_, faults)| faults);
    let faults = injected(faults, &manifest, thread, finding.time_ms);
    let name = format!(
        "dispatch_{}_meets_{}",
        finding.dispatch, account.clauses[0].name
    );
    let name = gumbomon_codegen::ident(&name).to_string().to_lowercase();
    let test = syn::parse2(reproduce::test(
        model, thread, phase, &given, &faults, &name,
    ))?;
    writeln!(
        anstream::stderr(),
        "Add this test to the module of {}.",
        printable(account.thread())
    )?;
    write!(
        anstream::stdout(),
        "\n// {}.\n{}",
        printable(&account.gist()),
        prettyplease::unparse(&test)
    )?;
    Ok(Exit::Clean)
}
