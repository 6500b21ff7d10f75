//! The status line and the summary, for people. The styles are ANSI; the caller strips them if need be.

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use gumbomon_protocol::record::Totals;

use crate::{Manifest, Status, Summary, Verdict, printable};

pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const RED: Style = AnsiColor::Red.on_default().bold();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

pub(crate) fn time(time_ms: u64) -> String {
    format!("[{:>5}.{:03} s]", time_ms / 1000, time_ms % 1000)
}

pub fn counted(count: u64, noun: &str, nouns: &str) -> String {
    format!("{count} {}", if count == 1 { noun } else { nouns })
}

/// The line that shows that the monitor is alive.
pub fn status(time_ms: u64, totals: &Totals) -> String {
    let Totals {
        frames,
        judged,
        lost,
        findings,
        ..
    } = *totals;
    let findings = counted(findings, "finding", "findings");
    format!(
        "{DIM}{} alive: frame {frames}, {judged} judged, {lost} lost, {findings}{DIM:#}",
        time(time_ms)
    )
}

/// The verdict as a word, and what it rests on.
pub fn verdict(manifest: Option<&Manifest>, summary: &Summary) -> (&'static str, String) {
    match summary.verdict(manifest) {
        Verdict::Clean if summary.findings() == 0 => ("clean", "no violation".into()),
        Verdict::Clean => (
            "as injected",
            "the scenario's faults were found, and nothing else".into(),
        ),
        Verdict::Findings if summary.unexpected == 0 => {
            ("failed", "not every injected fault was found".into())
        }
        Verdict::Findings if manifest.is_some_and(|manifest| !manifest.expected.is_empty()) => (
            "violated",
            counted(summary.unexpected, "finding", "findings")
                + " that the scenario does not inject",
        ),
        Verdict::Findings => (
            "violated",
            counted(summary.unexpected, "finding", "findings"),
        ),
        Verdict::Inconclusive => ("inconclusive", "a violation may have gone unseen".into()),
    }
}

/// What the scenario should have provoked and did not.
pub fn unmet(manifest: &Manifest, summary: &Summary) -> Vec<String> {
    let unmet = summary.unmet(manifest).into_iter().map(|expected| {
        let thread = expected
            .thread
            .map_or("any thread", |thread| &manifest.model.threads[thread].name);
        let clauses = expected
            .clauses
            .as_ref()
            .map_or(String::new(), |clauses| format!(": {}", clauses.join(", ")));
        printable(&format!(
            "the scenario expects {} in {thread}{clauses}",
            expected.kind
        ))
    });
    unmet.collect()
}

pub fn summary(out: &mut impl Write, manifest: Option<&Manifest>, summary: &Summary) -> Result<()> {
    let Totals {
        frames,
        judged,
        lost,
        outside_assumptions,
        ..
    } = summary.totals();
    let board = manifest.map_or(String::new(), |manifest| {
        format!(" on {}", printable(&manifest.board))
    });
    let (frames, findings) = (
        counted(frames, "frame", "frames"),
        counted(summary.findings(), "finding", "findings"),
    );
    writeln!(
        out,
        "\n{frames}{board}: {judged} dispatches judged, {lost} lost, {outside_assumptions} outside their assumptions, {findings}"
    )?;

    if let Some(manifest) = manifest {
        let all = summary.requirements(manifest);
        let checked = Vec::from_iter(
            all.iter()
                .filter(|requirement| requirement.status == Status::Checked),
        );
        writeln!(
            out,
            "{} of {} checked requirements exercised",
            checked
                .iter()
                .filter(|requirement| requirement.exercised)
                .count(),
            checked.len()
        )?;
        for requirement in &all {
            let label = match requirement.status {
                Status::Checked if !requirement.exercised => "not exercised",
                Status::Unchecked => "unchecked",
                Status::Checked | Status::Elided => continue,
            };
            let name = format!(
                "{} {}  {}",
                requirement.thread.unwrap_or("system"),
                requirement.name,
                requirement.place
            );
            writeln!(out, "  {label}: {}", printable(&name))?;
        }
        for unmet in unmet(manifest, summary) {
            writeln!(out, "{RED}not found{RED:#}: {unmet}")?;
        }
    }
    if summary.joined_late {
        writeln!(
            out,
            "the log was joined after its start; the counts are since boot"
        )?;
    }
    if summary.hidden != 0 {
        writeln!(
            out,
            "{} hidden by filters",
            counted(summary.hidden, "finding", "findings")
        )?;
    }
    for doubt in summary.doubts(manifest) {
        writeln!(out, "{YELLOW}doubt{YELLOW:#}: {doubt}")?;
    }
    let style = match summary.verdict(manifest) {
        Verdict::Clean => GREEN,
        Verdict::Findings => RED,
        Verdict::Inconclusive => YELLOW,
    };
    let (word, reason) = verdict(manifest, summary);
    writeln!(out, "{style}{word}{style:#}: {reason}")
}
