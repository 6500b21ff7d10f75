//! Findings and the summary, for people. The styles are ANSI; the caller strips them if need be.

use std::io::{Result, Write};

use anstyle::{AnsiColor, Style};
use gumbomon_model::{Model, Span, Values};
use gumbomon_protocol::record::{Blame, Totals};

use crate::{Finding, Kind, Manifest, Status, Subject, Summary, Verdict, printable};

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();

fn time(time_ms: u64) -> String {
    format!("[{:>5}.{:03} s]", time_ms / 1000, time_ms % 1000)
}

fn counted(count: u64, noun: &str, nouns: &str) -> String {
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

fn values(model: &Model, finding: &Finding, values: &Values) -> Vec<String> {
    let shown = values.iter().map(|(variable, value)| {
        let (name, ty) = finding.describe(model, *variable);
        printable(&format!(
            "{name} = {}",
            value
                .as_ref()
                .map_or("(no event)".into(), |value| value.text(model, ty))
        ))
    });
    shown.collect()
}

fn blame(model: &Model, finding: &Finding) -> Option<String> {
    let names = printable(
        &Vec::from_iter(
            finding
                .suspects()
                .map(|thread| model.threads[thread].name.as_str()),
        )
        .join(", "),
    );
    Some(match finding.blame {
        Blame::Nobody => return None,
        Blame::Broke(thread)
            if finding.subject == Subject::Thread(thread.into())
                && finding.kind != Kind::Assumption =>
        {
            names
        }
        Blame::Broke(_) if finding.kind == Kind::Connection => {
            format!("{names}, which reported another value than it sent")
        }
        Blame::Broke(_) => format!("{names}, which broke its own contract first"),
        Blame::Gap(0) => "no thread, since no thread supplied these values".into(),
        Blame::Gap(set) if set.is_power_of_two() => format!(
            "{names}, which supplied the value; it broke no guarantee, so the contracts leave a gap"
        ),
        Blame::Gap(_) => format!(
            "a gap in the contracts; the values came from {names}, and none broke a guarantee"
        ),
        Blame::Unjudged(_) => {
            format!("the values came from {names}, in a dispatch that could not be judged")
        }
    })
}

fn requirement(
    out: &mut impl Write,
    model: &Model,
    name: &str,
    text: &str,
    span: Span,
) -> Result<()> {
    writeln!(
        out,
        "  {BOLD}{}{BOLD:#}  {DIM}{}{DIM:#}",
        printable(name),
        printable(&model.place(span))
    )?;
    text.lines()
        .try_for_each(|line| writeln!(out, "    {}", printable(line.trim())))
}

pub fn finding(out: &mut impl Write, manifest: &Manifest, finding: &Finding) -> Result<()> {
    let model = &manifest.model;
    let (one, many) = if matches!(finding.subject, Subject::Thread(_)) {
        ("dispatch", "dispatches")
    } else {
        ("frame", "frames")
    };
    let thread = printable(
        finding
            .thread(model)
            .map_or("system", |thread| &model.threads[thread].name),
    );
    let style = if finding.kind == Kind::Reaction {
        YELLOW
    } else {
        RED
    };
    let injected = if manifest.injects(finding) {
        " (injected)"
    } else {
        ""
    };
    write!(
        out,
        "{} {style}{}{style:#} {BOLD}{thread}{BOLD:#}",
        time(finding.time_ms),
        finding.kind
    )?;
    if finding.folded {
        let names = finding.clause_names(model).join(", ");
        let what = printable(if names.is_empty() {
            finding.detail.as_deref().unwrap_or("again")
        } else {
            &names
        });
        let (first, last) = (finding.dispatch, finding.last_dispatch);
        let when = if first == last {
            format!("{one} {first}")
        } else {
            format!("{many} {first} to {last}")
        };
        let blamed = finding
            .blame
            .thread()
            .filter(|blamed| finding.subject != Subject::Thread(*blamed));
        let blamed = blamed.map_or(String::new(), |blamed| {
            format!(", blame {}", printable(&model.threads[blamed].name))
        });
        return writeln!(
            out,
            ", {when}: {what}, {} more{blamed}{injected}",
            finding.count
        );
    }
    writeln!(out, ", {one} {}{injected}", finding.dispatch)?;

    match finding.subject {
        Subject::Thread(thread) => {
            let mut clauses = Vec::from_iter(
                finding
                    .clauses
                    .iter()
                    .map(|clause| &model.threads[thread].clauses[*clause]),
            );
            clauses.dedup_by_key(|clause| (&clause.name, clause.span));
            clauses.into_iter().try_for_each(|clause| {
                requirement(out, model, &clause.name, &clause.text, clause.span)
            })?;
        }
        Subject::Assertion(composition, index) => {
            let assertion = &model.compositions[composition].assertions[index];
            let own = crate::properties(model, (composition, index))
                .next()
                .filter(|_| assertion.text.is_empty());
            requirement(
                out,
                model,
                &finding.clause_names(model).join(", "),
                own.map_or(&assertion.text, |property| &property.text),
                assertion.span,
            )?;
        }
        Subject::System => {}
    }
    let rows = [
        (
            "what",
            Vec::from_iter(finding.detail.as_deref().map(printable)),
        ),
        ("values", values(model, finding, &finding.values)),
        (
            if finding.kind == Kind::State {
                "left as"
            } else {
                "sent"
            },
            values(model, finding, &finding.expected),
        ),
        ("blame", Vec::from_iter(blame(model, finding))),
    ];
    for (label, lines) in rows {
        for (index, line) in lines.iter().enumerate() {
            writeln!(
                out,
                "  {DIM}{:<8}{DIM:#}{line}",
                if index == 0 { label } else { "" }
            )?;
        }
    }
    Ok(())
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
        for expected in summary.unmet(manifest) {
            let thread = expected
                .thread
                .map_or("any thread", |thread| &manifest.model.threads[thread].name);
            let clauses = expected
                .clauses
                .as_ref()
                .map_or(String::new(), |clauses| format!(": {}", clauses.join(", ")));
            writeln!(
                out,
                "{RED}not found{RED:#}: the scenario expects {}",
                printable(&format!("{} in {thread}{clauses}", expected.kind))
            )?;
        }
    }
    for doubt in summary.doubts(manifest) {
        writeln!(out, "{YELLOW}doubt{YELLOW:#}: {doubt}")?;
    }
    match summary.verdict(manifest) {
        Verdict::Clean if summary.findings() == 0 => {
            writeln!(out, "{GREEN}clean{GREEN:#}: no violation")
        }
        Verdict::Clean => writeln!(
            out,
            "{GREEN}as injected{GREEN:#}: the scenario's faults were found, and nothing else"
        ),
        Verdict::Findings if summary.unexpected == 0 => writeln!(
            out,
            "{RED}failed{RED:#}: not every injected fault was found"
        ),
        Verdict::Findings => writeln!(
            out,
            "{RED}violated{RED:#}: {}",
            counted(summary.unexpected, "finding", "findings")
        ),
        Verdict::Inconclusive => writeln!(out, "{YELLOW}inconclusive{YELLOW:#}"),
    }
}
