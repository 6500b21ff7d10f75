//! Findings and the summary as JSON objects. `docs/log.md` lists their keys.

use gumbomon_model::{Evaluator, Model, Values};
use gumbomon_protocol::record::{self, Blame};
use serde_json::{Map, Value as Json, json};

use crate::explain::explain;
use crate::{Finding, Manifest, Summary, Verdict};

/// An object on one line, with nothing in it that could drive a terminal.
pub fn line(object: &Json) -> String {
    let text = serde_json::to_string(object).expect("a value is JSON");
    if crate::is_plain(&text) {
        return text;
    }
    text.chars()
        .map(|c| {
            if crate::is_unsafe(c) {
                format!("\\u{:04x}", u32::from(c))
            } else {
                c.into()
            }
        })
        .collect()
}

/// Unlike `json!`, this does not copy the values.
fn record<const N: usize>(entries: [(&str, Json); N]) -> Json {
    Json::from_iter(entries)
}

fn values(model: &Model, finding: &Finding, values: &Values) -> Json {
    let entries = values.iter().map(|(variable, value)| {
        let (name, ty) = finding.describe(model, *variable);
        (
            name,
            value
                .as_ref()
                .map_or(Json::Null, |value| value.to_json(model, ty)),
        )
    });
    Json::Object(entries.collect())
}

pub fn finding(manifest: &Manifest, finding: &Finding) -> Json {
    explained(manifest, &Evaluator::new(&manifest.model, false), finding)
}

pub(crate) fn explained(manifest: &Manifest, evaluator: &Evaluator, finding: &Finding) -> Json {
    let model = &manifest.model;
    let name = |thread: usize| &model.threads[thread].name;
    let mut object = record([
        ("kind", json!(finding.kind)),
        ("thread", json!(finding.thread(model).map(name))),
        ("dispatch", finding.dispatch.into()),
        ("clauses", finding.clause_names(model).into()),
        ("blame", json!(finding.blame.thread().map(name))),
        ("values", values(model, finding, &finding.values)),
        ("count", finding.count.into()),
        ("last_dispatch", finding.last_dispatch.into()),
        ("time_ms", finding.time_ms.into()),
        ("injected", manifest.injects(finding).into()),
    ]);
    let cause = match finding.blame {
        Blame::Broke(_) => Some("broke"),
        Blame::Gap(_) => Some("gap"),
        Blame::Unjudged(_) => Some("unjudged"),
        Blame::Nobody => None,
    };
    object["cause"] = cause.into();
    if matches!(finding.blame, Blame::Gap(_) | Blame::Unjudged(_)) {
        object["senders"] = json!(Vec::from_iter(finding.suspects().map(name)));
    }
    if !finding.variables.is_empty() {
        object["variables"] = finding
            .variables
            .iter()
            .map(|variable| finding.describe(model, *variable).0)
            .collect();
        object["expected"] = values(model, finding, &finding.expected);
    }
    let action = match finding.cause {
        record::Kind::Overridden => Some("override"),
        record::Kind::Stopped => Some("stop"),
        record::Kind::Restarted => Some("restart"),
        record::Kind::Signalled => Some("signal"),
        _ => None,
    };
    for (key, text) in [("action", action), ("detail", finding.detail.as_deref())] {
        if let Some(text) = text {
            object[key] = text.into();
        }
    }
    if !finding.folded && finding.cause.names_clauses() {
        let clauses = explain(evaluator, finding).into_iter();
        object["why"] = clauses
            .map(|clause| {
                record([
                    ("clause", clause.name.into()),
                    ("place", model.place(clause.span).into()),
                    ("reason", clause.why.into()),
                ])
            })
            .collect();
    }
    if !finding.history.is_empty() {
        let history = finding.history.iter();
        object["history"] = history
            .map(|past| {
                record([
                    ("dispatch", past.number.into()),
                    ("values", values(model, finding, &past.values)),
                ])
            })
            .collect();
    }
    object
}

pub fn summary(manifest: Option<&Manifest>, summary: &Summary) -> Json {
    let totals = summary.totals();
    let kinds = Map::from_iter(
        summary
            .kinds
            .iter()
            .map(|(kind, count)| (kind.to_string(), json!(count))),
    );
    let coverage = manifest
        .into_iter()
        .flat_map(|manifest| summary.requirements(manifest))
        .map(|requirement| {
            json!({
                "thread": requirement.thread,
                "clause": requirement.name,
                "place": requirement.place,
                "status": requirement.status,
                "exercised": requirement.exercised,
                "failures": requirement.failures,
            })
        });
    json!({
        "kind": "summary",
        "verdict": match summary.verdict(manifest) {
            Verdict::Clean => "clean",
            Verdict::Findings => "findings",
            Verdict::Inconclusive => "inconclusive",
        },
        "board": manifest.map(|manifest| &manifest.board),
        "scenario": manifest.and_then(|manifest| manifest.scenario.as_ref()),
        "build": manifest.map(|manifest| format!("{:016x}", manifest.build)),
        "frames": totals.frames,
        "judged": totals.judged,
        "lost": totals.lost,
        "outside_assumptions": totals.outside_assumptions,
        "findings": summary.findings(),
        "kinds": kinds,
        "unseen_findings": summary.unseen(),
        "damaged_frames": summary.damaged,
        "missing_frames": summary.missing,
        "hidden_findings": summary.hidden,
        "joined_late": summary.joined_late,
        "reboots": summary.reboots,
        "complete": summary.complete,
        "silent": summary.silent,
        "doubts": summary.doubts(manifest),
        "coverage": Json::from_iter(coverage),
    })
}
