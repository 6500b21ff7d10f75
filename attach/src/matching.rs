//! Which protection domain runs each thread, and how often.

use anyhow::{Context, Result, bail, ensure};
use gumbomon_model::{Model, Protocol, Thread, ThreadId};

use crate::description::Description;
use crate::{Request, listed, quoted};

/// The least time between a sporadic thread's dispatches, on average, where nothing gives it.
const USUAL_GAP_NS: u64 = 10_000_000;

/// A thread with a probe.
#[derive(Clone, Copy)]
pub struct Match {
    pub thread: ThreadId,
    /// An index into the description's programs.
    pub program: usize,
    pub period_ns: u64,
}

fn thread_named(model: &Model, name: &str) -> Result<ThreadId> {
    model.thread_named(name).with_context(|| {
        let names = listed(model.threads.iter().map(|thread| &thread.name));
        format!("the model has no thread {}, only {names}", quoted(name))
    })
}

fn program_names(description: &Description) -> String {
    let programs = description.protection_domains();
    listed(programs.map(|(_, program)| &program.name))
}

pub fn program_named(description: &Description, name: &str) -> Result<usize> {
    let mut programs = description.protection_domains();
    let found = programs.find(|(_, program)| program.name == name);
    found.map(|(index, _)| index).with_context(|| {
        format!(
            "the system has no protection domain {}, only {}",
            quoted(name),
            program_names(description)
        )
    })
}

/// The protection domains with the thread's name or, failing that, with its first or last words:
/// an instance is named after its process and then itself.
fn namesakes(description: &Description, thread: &Thread) -> Vec<usize> {
    let own = thread.name.to_lowercase();
    let with = |fits: &dyn Fn(&str) -> bool| {
        let programs = description.protection_domains();
        let fitting = programs.filter(|(_, program)| fits(&program.name.to_lowercase()));
        Vec::from_iter(fitting.map(|(index, _)| index))
    };
    let exact = with(&|name| name == own);
    if exact.is_empty() {
        with(&|name| own.starts_with(&format!("{name}_")) || own.ends_with(&format!("_{name}")))
    } else {
        exact
    }
}

/// What an option gives each thread.
fn by_thread<'a, T>(
    model: &Model,
    option: &str,
    pairs: &'a [(String, T)],
) -> Result<Vec<Option<&'a T>>> {
    let mut given = vec![None; model.threads.len()];
    for (name, value) in pairs {
        let earlier = given[thread_named(model, name)?].replace(value);
        ensure!(earlier.is_none(), "{option} names {} twice", quoted(name));
    }
    Ok(given)
}

pub fn matches(model: &Model, description: &Description, request: &Request) -> Result<Vec<Match>> {
    let hosts = by_thread(model, "--watch", &request.watch)?;
    let periods = by_thread(model, "--period", &request.periods)?;
    for name in &request.skip {
        ensure!(
            hosts[thread_named(model, name)?].is_none(),
            "both --watch and --skip name {}",
            quoted(name)
        );
    }
    let mut matches = Vec::new();
    for (index, thread) in model.threads.iter().enumerate() {
        let (place, name) = (model.place(thread.span), quoted(&thread.name));
        let bare = name.trim_matches('`');
        let program = match hosts[index] {
            Some(host) => program_named(description, host)?,
            None if thread.clauses.is_empty() || request.skip.contains(&thread.name) => continue,
            None => match namesakes(description, thread)[..] {
                [program] => program,
                _ => bail!(
                    "{place}: the name of the thread {name} does not say which protection domain runs it. \
                     The system has {}. Choose with `--watch {bare}=PD`, or leave it unchecked with `--skip {bare}`",
                    program_names(description)
                ),
            },
        };
        let fallback = match thread.protocol {
            Protocol::Periodic => model.frame_period_ns,
            Protocol::Sporadic => Some(USUAL_GAP_NS),
        };
        let known = [periods[index].copied(), thread.period_ns, fallback];
        let period_ns = known.into_iter().flatten().find(|period| *period != 0);
        let period_ns = period_ns.with_context(|| {
            format!("{place}: the periodic thread {name} has no Period. Give it one there, or with `--period {bare}=100ms`")
        })?;
        matches.push(Match {
            thread: index,
            program,
            period_ns,
        });
    }
    ensure!(
        !matches.is_empty(),
        "no thread is left to watch: give one a contract, or name one with `--watch THREAD=PD`"
    );
    Ok(matches)
}
