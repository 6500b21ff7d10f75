//! Findings and the summary, for people. The styles are ANSI; the caller strips them if need be.

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use gumbomon_model::{Model, ThreadId, Values};
use gumbomon_protocol::record::{self, Totals};

use crate::{Account, Finding, Kind, Manifest, Status, Subject, Summary, Verdict, printable};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

fn time(time_ms: u64) -> String {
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

/// A sentence with its expressions in bold, in place of their backticks.
fn emphasized(sentence: &str) -> String {
    let sentence = printable(sentence);
    sentence
        .split('`')
        .enumerate()
        .map(|(index, part)| {
            if index % 2 == 1 {
                format!("{BOLD}{part}{BOLD:#}")
            } else {
                part.into()
            }
        })
        .collect()
}

fn rows(out: &mut impl Write, label: &str, lines: impl IntoIterator<Item = String>) -> Result<()> {
    lines
        .into_iter()
        .enumerate()
        .try_for_each(|(index, line)| match index {
            0 => writeln!(out, "  {DIM}{label:<8}{DIM:#}{line}"),
            _ => writeln!(out, "          {line}"),
        })
}

fn assignments(pairs: impl IntoIterator<Item = (String, String)>) -> impl Iterator<Item = String> {
    pairs
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| printable(&format!("{name} = {value}")))
}

/// Writes what every form of a finding starts with, and gives what it ends with.
fn heading(
    out: &mut impl Write,
    manifest: &Manifest,
    finding: &Finding,
    account: &Account,
) -> Result<&'static str> {
    let style = if finding.kind == Kind::Reaction {
        YELLOW
    } else {
        RED
    };
    let (time, kind, thread) = (
        time(finding.time_ms),
        finding.kind,
        printable(account.thread()),
    );
    write!(
        out,
        "{time} {style}{kind}{style:#} {BOLD}{thread}{BOLD:#}, {}",
        account.when(finding.last_dispatch)
    )?;
    Ok(if manifest.injects(finding) {
        " (injected)"
    } else {
        ""
    })
}

/// A finding on one line.
pub fn compact(out: &mut impl Write, manifest: &Manifest, finding: &Finding) -> Result<()> {
    let (model, account) = (&manifest.model, Account::new(&manifest.model, finding));
    let injected = heading(out, manifest, finding, &account)?;
    match (account.gist().as_str(), finding.folded) {
        ("", _) => write!(out, ": {} more", finding.count)?,
        (gist, true) => write!(out, ": {}, {} more", emphasized(gist), finding.count)?,
        (gist, false) => write!(out, ": {}", emphasized(gist))?,
    }
    let mut suspects = finding.suspects().peekable();
    if finding
        .blame
        .thread()
        .is_none_or(|blamed| finding.subject != Subject::Thread(blamed))
        && suspects.peek().is_some()
    {
        let names = Vec::from_iter(suspects.map(|thread| model.threads[thread].name.as_str()));
        write!(
            out,
            ", {} {}",
            if names.len() == 1 { "blame" } else { "from" },
            printable(&names.join(" and "))
        )?;
    }
    writeln!(out, "{injected}")
}

pub fn finding(out: &mut impl Write, manifest: &Manifest, finding: &Finding) -> Result<()> {
    if finding.folded {
        return compact(out, manifest, finding);
    }
    let (model, account) = (&manifest.model, Account::new(&manifest.model, finding));
    let injected = heading(out, manifest, finding, &account)?;
    writeln!(out, "{injected}")?;
    for clause in &account.clauses {
        writeln!(
            out,
            "  {BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}",
            printable(&clause.name),
            printable(&model.place(clause.span))
        )?;
        clause
            .text
            .lines()
            .try_for_each(|line| writeln!(out, "    {}", printable(line.trim())))?;
        clause
            .source(model)
            .iter()
            .try_for_each(|line| writeln!(out, "    {DIM}|{DIM:#} {}", printable(line)))?;
        let why = emphasized(&clause.why)
            .replace(", so ", ",\nso ")
            .replace("; and ", ";\nand ")
            .replace("; or else ", ";\nor else ");
        rows(out, "why", why.lines().map(String::from))?;
    }
    rows(out, "what", finding.detail.as_deref().map(printable))?;
    rows(out, "values", assignments(account.values(&finding.values)))?;
    rows(
        out,
        if finding.kind == Kind::State {
            "left as"
        } else {
            "sent"
        },
        assignments(account.values(&finding.expected)),
    )?;
    let mut shown = Vec::new();
    rows(
        out,
        "before",
        finding
            .history
            .iter()
            .map(|past| earlier(&account, past.number, &past.values, &mut shown)),
    )?;
    rows(out, "blame", account.blame().as_deref().map(printable))
}

/// The fields of an earlier dispatch that differ from those `shown` of the one before it.
fn earlier(
    account: &Account,
    number: u64,
    values: &Values,
    shown: &mut Vec<(String, String)>,
) -> String {
    let fields = Vec::from_iter(
        account
            .concerned()
            .into_iter()
            .flat_map(|variable| account.fields(values, variable)),
    );
    let changed = fields
        .iter()
        .enumerate()
        .filter(|(index, field)| shown.get(*index) != Some(field));
    let changed = Vec::from_iter(assignments(changed.map(|(_, field)| field.clone()))).join(", ");
    let changed = if changed.is_empty() && !shown.is_empty() {
        "the same"
    } else {
        &changed
    };
    *shown = fields;
    format!("{DIM}{number}:{DIM:#} {changed}")
}

/// A dispatch from before a finding, which a slow link delivered after the finding was shown.
pub fn late_history(
    out: &mut impl Write,
    model: &Model,
    thread: ThreadId,
    number: u64,
    values: &Values,
) -> Result<()> {
    let about = Finding::new(
        record::Kind::Lost,
        Subject::Thread(thread),
        record::Blame::Nobody,
        0,
        number,
    );
    let account = Account::new(model, &about);
    rows(
        out,
        "before",
        [format!(
            "{} {}",
            printable(account.thread()),
            earlier(&account, number, values, &mut Vec::new())
        )],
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
