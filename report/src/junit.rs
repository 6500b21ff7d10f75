//! JUnit XML: a case for each requirement, and one for the run as a whole.

use askama::Template;
use gumbomon_log::{Account, Filter, Kind, Manifest, Status, Summary, Verdict, text};

use crate::ledger::{Ledger, Tally};

#[derive(Default)]
struct TestCase<'a> {
    class: &'a str,
    name: String,
    file: Option<(&'a str, u32)>,
    /// `failure`, `error` or `skipped`, with a message.
    outcome: Option<(&'static str, String)>,
    details: String,
}

#[derive(Template)]
#[template(path = "junit.xml")]
struct Suite<'a> {
    name: String,
    seconds: String,
    cases: Vec<TestCase<'a>>,
}

impl Suite<'_> {
    fn count(&self, outcome: &str) -> usize {
        self.cases
            .iter()
            .filter(|case| {
                case.outcome
                    .as_ref()
                    .is_some_and(|(tag, _)| *tag == outcome)
            })
            .count()
    }
}

/// What a tally makes of a test case. A finding that the scenario injects does not fail it.
fn judged<'a>(ledger: &Ledger, tally: &Tally, tag: &'static str) -> TestCase<'a> {
    let (mut message, mut details) = (None, String::new());
    for case in tally.cases.iter().map(|index| &ledger.cases[*index]) {
        let (account, injected) = (
            Account::new(&case.manifest.model, &case.first),
            case.manifest.injects(&case.first),
        );
        let (when, gist) = (account.when(case.last_dispatch), account.gist());
        details += &format!(
            "{}{}, {when}, {}: {gist}\n",
            case.first.kind,
            if injected { " (injected)" } else { "" },
            text::counted(case.count, "time", "times")
        );
        details.extend(
            account
                .values(&case.first.values)
                .iter()
                .map(|(name, value)| format!("  {name} = {value}\n")),
        );
        details.extend(account.blame().map(|blame| format!("  blame: {blame}\n")));
        message = message.or((!injected).then_some(gist));
    }
    TestCase {
        outcome: (tally.unexpected != 0).then(|| (tag, message.unwrap_or_default())),
        details,
        ..TestCase::default()
    }
}

/// `ledger` has seen the events that `filter` passed.
pub fn junit(
    manifest: Option<&Manifest>,
    summary: &Summary,
    ledger: &Ledger,
    filter: &Filter,
) -> String {
    let mut cases = Vec::new();
    if let Some(manifest) = manifest {
        for requirement in summary
            .requirements(manifest)
            .into_iter()
            .filter(|it| filter.passes_requirement(it.thread, it.name))
        {
            let skipped = |why: &str| TestCase {
                outcome: Some(("skipped", why.into())),
                ..TestCase::default()
            };
            let case = match (
                ledger.tally(requirement.thread, requirement.name),
                requirement.status,
            ) {
                (Some(tally), _) => judged(ledger, tally, "failure"),
                _ if requirement.failures != 0 => skipped("its findings were hidden by a filter"),
                (_, Status::Unchecked) => skipped("unchecked"),
                (_, Status::Elided) => skipped("proven, and so left out of the monitor"),
                _ if !requirement.exercised => skipped("not exercised"),
                _ => TestCase::default(),
            };
            cases.push(TestCase {
                class: requirement.thread.unwrap_or("system"),
                name: requirement.name.into(),
                file: Some((
                    &manifest.model.sources[requirement.span.file as usize].path,
                    requirement.span.line,
                )),
                details: format!("{}\n{}", requirement.text, case.details)
                    .trim()
                    .into(),
                ..case
            });
        }
    }
    for ((thread, topic), tally) in &ledger.tallies {
        if let Err(kind) = topic {
            let case = judged(
                ledger,
                tally,
                if *kind == Kind::Lost {
                    "error"
                } else {
                    "failure"
                },
            );
            cases.push(TestCase {
                class: thread.as_deref().unwrap_or("system"),
                name: format!("({kind})"),
                ..case
            });
        }
    }
    let (word, reason) = text::verdict(manifest, summary);
    let tag = match summary.verdict(manifest) {
        Verdict::Clean => None,
        Verdict::Findings => Some("failure"),
        Verdict::Inconclusive => Some("error"),
    };
    let details = [
        manifest
            .map(|manifest| text::unmet(manifest, summary))
            .unwrap_or_default(),
        summary.doubts(manifest),
    ]
    .concat()
    .join("\n");
    cases.push(TestCase {
        class: "gumbomon",
        name: "verdict".into(),
        file: None,
        outcome: tag.map(|tag| (tag, format!("{word}: {reason}"))),
        details,
    });
    crate::render(&Suite {
        name: crate::page::title(manifest),
        seconds: format!("{:.3}", summary.time_ms as f64 / 1000.0),
        cases,
    })
}
