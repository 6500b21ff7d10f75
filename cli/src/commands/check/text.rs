//! Outcomes for people: what is not proven, the worst last, and then a table of counts.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use gumbomon_log::printable;
use gumbomon_model::{Model, Thread, Value, Values, Variable};
use gumbomon_verifier::{Counterexample, Obligation, Outcome, Status};
use serde_json::Value as Json;

use super::{Report, topic};
use crate::exit::Exit;

/// The most clauses that are quoted for one outcome, and the most lines of each.
const QUOTED_CLAUSES: usize = 4;
const QUOTED_LINES: usize = 12;
/// Of a dispatch with more variables than this, only those that bear on the outcome are shown.
const SHOWN_VARIABLES: usize = 16;

const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let mut open: Vec<_> = report
        .outcomes
        .iter()
        .filter(|outcome| !outcome.is_clean())
        .collect();
    open.sort_by_key(|outcome| match report.weight(outcome) {
        Exit::Clean => 0,
        Exit::Inconclusive | Exit::Interrupted => 1,
        Exit::Findings => 2,
    });
    // A solver that does not work says the same of everything.
    if let [first, _, ..] = open[..]
        && open.len() == report.outcomes.len()
        && open
            .iter()
            .all(|it| it.status != Status::Refuted && it.message == first.message)
    {
        writeln!(
            out,
            "{}: {}\n",
            first.status.name(),
            printable(&first.message)
        )?;
        open.clear();
    }
    for outcome in open {
        describe(out, report, outcome)?;
    }
    table(out, report)
}

fn describe(out: &mut impl Write, report: &Report, outcome: &Outcome) -> io::Result<()> {
    let weight = report.weight(outcome);
    let (label, colour) = match (outcome.status, weight) {
        (Status::Proven, _) => ("vacuous".into(), AnsiColor::Yellow),
        (Status::Refuted, Exit::Clean) => ("advice".into(), AnsiColor::Cyan),
        (status, Exit::Findings) => (status.name(), AnsiColor::Red),
        (status, _) => (status.name(), AnsiColor::Yellow),
    };
    let (style, (file, line)) = (colour.on_default().bold(), report.place(outcome));
    let heading = printable(&format!("{}: {}", topic(outcome), outcome.message));
    writeln!(
        out,
        "{style}{label} [{}]{style:#} {BOLD}{heading}{BOLD:#}",
        outcome.obligation.name()
    )?;
    if weight == Exit::Clean || weight == Exit::Inconclusive && outcome.counterexample.is_none() {
        return writeln!(
            out,
            "  {DIM}-->{DIM:#} {}:{line}\n",
            printable(&file.to_string_lossy())
        );
    }

    let (model, thread) = (&report.model, &report.model.threads[outcome.thread_id]);
    let mut quote = |file: &std::path::Path, first: usize, text: &str, count: usize| {
        writeln!(
            out,
            "  {DIM}-->{DIM:#} {}:{first}",
            printable(&file.to_string_lossy())
        )?;
        let lines: Vec<_> = text
            .lines()
            .skip(first.saturating_sub(1))
            .take(count.min(QUOTED_LINES))
            .collect();
        let lines: Vec<_> = lines
            .iter()
            .map(|line| line.replace('\t', "    "))
            .collect();
        let indent = |line: &String| line.bytes().position(|byte| byte != b' ');
        let margin = lines.iter().filter_map(indent).min().unwrap_or(0);
        for (number, line) in (first..).zip(&lines) {
            writeln!(
                out,
                "{DIM}{number:>5} |{DIM:#} {}",
                printable(line.get(margin..).unwrap_or("").trim_end())
            )?;
        }
        io::Result::Ok(())
    };
    if outcome.code_line.is_some() {
        quote(
            file,
            line,
            &report.implementations.sources[&outcome.thread_id],
            1,
        )?;
    } else {
        let clauses = outcome
            .clause_ids
            .iter()
            .map(|&clause| thread.clauses[clause].span);
        let is_brief =
            outcome.obligation == Obligation::Constrained || outcome.clause_ids.is_empty();
        for span in if is_brief {
            vec![outcome.span]
        } else {
            clauses.take(QUOTED_CLAUSES).collect()
        } {
            let count = if is_brief {
                1
            } else {
                model.text(span).lines().count()
            };
            quote(
                report.file(span),
                span.line as usize,
                &model.sources[span.file as usize].text,
                count,
            )?;
        }
    }
    if let Some(counterexample) = &outcome.counterexample {
        values(out, model, outcome, counterexample)?;
    }
    writeln!(out)
}

fn values(
    out: &mut impl Write,
    model: &Model,
    outcome: &Outcome,
    counterexample: &Counterexample,
) -> io::Result<()> {
    let read = |thread: &Thread, json: &Json| {
        model
            .values_from_json(thread, json)
            .expect("the verifier wrote it")
    };
    let thread = &model.threads[outcome.thread_id];
    let mut main = read(thread, &counterexample.values);
    let mut others = Vec::new();
    for related in &counterexample.related {
        let other = &model.threads[model
            .thread_named(&related.thread)
            .expect("the verifier named it")];
        let mut values = read(other, &related.values);
        if outcome.obligation == Obligation::Constrained {
            values.retain(|variable, value| main[variable] != *value);
        }
        others.push((&*related.label, other, values));
    }
    if main.len() > SHOWN_VARIABLES && !outcome.clause_ids.is_empty() {
        let mentions = |variable| {
            outcome
                .clause_ids
                .iter()
                .any(|&clause| thread.clauses[clause].variables().contains(&variable))
        };
        main.retain(|&variable, _| mentions(variable));
    }
    for (label, thread, values) in [("counterexample", thread, main)].into_iter().chain(others) {
        dispatch(out, model, label, thread, &values)?;
    }
    for fault in &counterexample.faults {
        writeln!(out, "  with the fault {} injected", printable(fault))?;
    }
    Ok(())
}

fn dispatch(
    out: &mut impl Write,
    model: &Model,
    label: &str,
    thread: &Thread,
    values: &Values,
) -> io::Result<()> {
    if !values.is_empty() {
        writeln!(out, "  {}:", printable(label))?;
    }
    for (&variable, value) in values {
        let (group, name) = match variable {
            Variable::Pre(index) => ("before", format!("In({})", thread.state[index].name)),
            Variable::Post(index) => ("after", thread.state[index].name.clone()),
            Variable::Input(index) => ("input", thread.inputs[index].name.clone()),
            _ => (
                "output",
                thread.port(variable).expect("an output").name.clone(),
            ),
        };
        let is_pure = thread
            .port(variable)
            .is_some_and(|port| port.kind == gumbomon_model::PortKind::Event);
        let text = |value: &Value| {
            if is_pure {
                "an event".into()
            } else {
                value.text(model, thread.type_of(variable))
            }
        };
        let text = value.as_ref().map_or("no event".into(), text);
        writeln!(
            out,
            "    {DIM}{group:<6}{DIM:#} {}",
            printable(&format!("{name} = {text}"))
        )?;
    }
    Ok(())
}

/// Counts by status, with the proofs that are vacuous apart from the others.
fn table(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let outcomes = &report.outcomes;
    if outcomes.is_empty() {
        return writeln!(out, "There is no contract to check.");
    }
    let column = |outcome: &Outcome| {
        if outcome.status == Status::Proven && outcome.vacuous {
            "vacuous".into()
        } else {
            outcome.status.name()
        }
    };
    let mut columns = Vec::from(Status::ALL.map(Status::name));
    columns.extend(outcomes.iter().map(column).find(|name| name == "vacuous"));
    writeln!(
        out,
        "{BOLD}{:<24}  {}{BOLD:#}",
        "obligation",
        columns.join("  ")
    )?;
    for obligation in Obligation::ALL.map(Some).into_iter().chain([None]) {
        let rows: Vec<_> = outcomes
            .iter()
            .filter(|it| obligation.is_none_or(|only| only == it.obligation))
            .map(column)
            .collect();
        let name = match obligation {
            _ if rows.is_empty() => continue,
            Some(it) if it.is_advice() && !report.strict => format!("{} (advice)", it.name()),
            Some(it) => it.name(),
            None => "total".into(),
        };
        let cell = |name: &String| match rows.iter().filter(|row| *row == name).count() {
            0 => format!("{:>1$}", "-", name.len()),
            count => format!("{count:>0$}", name.len()),
        };
        writeln!(
            out,
            "{name:<24}  {}",
            columns.iter().map(cell).collect::<Vec<_>>().join("  ")
        )?;
    }
    Ok(())
}
