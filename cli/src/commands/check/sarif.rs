//! Outcomes as a SARIF 2.1.0 log: a rule for each obligation, and a result for each outcome that is
//! not a clean proof.

use std::path::Path;

use gumbomon_verifier::{Obligation, Outcome, Status};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value as Json, json};

use super::{Report, topic};
use crate::exit::Exit;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'-')
    .remove(b'_');

pub fn log(report: &Report) -> Json {
    let rules = Obligation::ALL
        .map(|it| json!({"id": it.name(), "shortDescription": {"text": it.claim()}}));
    let open = report.outcomes.iter().filter(|outcome| !outcome.is_clean());
    let has_solver = report
        .outcomes
        .iter()
        .all(|outcome| outcome.status != Status::Unavailable);
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "gumbomon", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": has_solver}],
            "results": open.map(|outcome| result(report, outcome)).collect::<Vec<_>>(),
        }],
    })
}

fn result(report: &Report, outcome: &Outcome) -> Json {
    let (file, line) = report.place(outcome);
    let text = format!(
        "{}: {}: {}",
        outcome.status.name(),
        topic(outcome),
        outcome.message
    );
    json!({
        "ruleId": outcome.obligation.name(),
        "level": match report.weight(outcome) {
            Exit::Findings => "error",
            Exit::Inconclusive | Exit::Interrupted => "warning",
            Exit::Clean => "note",
        },
        // Brackets would make a link, and braces a placeholder.
        "message": {"text": text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}")},
        "locations": [{
            "physicalLocation": {"artifactLocation": {"uri": uri(file)}, "region": {"startLine": line.max(1)}},
        }],
        "properties": outcome,
    })
}

fn uri(path: &Path) -> String {
    let scheme = if path.is_absolute() { "file://" } else { "" };
    format!(
        "{scheme}{}",
        percent_encode(path.as_os_str().as_encoded_bytes(), ESCAPED)
    )
}
