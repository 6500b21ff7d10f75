//! What a run showed of each requirement.

use gumbomon_model::{Role, Span};
use serde::Serialize;

use crate::{Manifest, Summary};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Checked,
    /// Left out of the monitor, on a proof.
    Elided,
    Unchecked,
}

/// A thread's clause, or a composition's property.
pub struct Requirement<'m> {
    /// `None` for a property.
    pub thread: Option<&'m str>,
    pub name: &'m str,
    pub text: &'m str,
    pub span: Span,
    pub place: String,
    /// What it comprises, as keys of [`Summary::exercised`]: a property's assertions, or every
    /// place where one invariant applies.
    pub parts: Vec<(usize, usize)>,
    pub status: Status,
    /// Whether its antecedent was ever true.
    pub exercised: bool,
    pub failures: u64,
}

impl Summary {
    pub fn requirements<'m>(&self, manifest: &'m Manifest) -> Vec<Requirement<'m>> {
        let model = &manifest.model;
        let requirement =
            |thread, name: &'m str, text: &'m str, span, parts: Vec<(usize, usize)>, status| {
                Requirement {
                    thread,
                    name,
                    text,
                    span,
                    place: model.place(span),
                    status,
                    exercised: parts.iter().any(|part| self.exercised.contains(part)),
                    failures: parts
                        .iter()
                        .filter_map(|part| self.failures.get(part))
                        .sum(),
                    parts,
                }
            };
        let mut all = Vec::new();
        for (id, thread) in model.threads.iter().enumerate() {
            for (index, clause) in thread.clauses.iter().enumerate() {
                let derived = matches!(clause.role, Role::Invariant(_) | Role::Modifies(_));
                let is_part = |other: &usize| {
                    let other = &thread.clauses[*other];
                    (&other.name, other.span) == (&clause.name, clause.span)
                };
                let parts = if derived {
                    Vec::from_iter((0..thread.clauses.len()).filter(is_part))
                } else {
                    vec![index]
                };
                if parts[0] != index {
                    continue;
                }
                let parts = Vec::from_iter(parts.into_iter().map(|part| (id, part)));
                let status = if parts.iter().any(|part| manifest.unchecked.contains(part)) {
                    Status::Unchecked
                } else if parts.iter().all(|part| manifest.elided.contains(part)) {
                    Status::Elided
                } else {
                    Status::Checked
                };
                all.push(requirement(
                    Some(thread.name.as_str()),
                    &clause.name,
                    &clause.text,
                    clause.span,
                    parts,
                    status,
                ));
            }
        }
        let mut first = 0;
        for (id, composition) in model.compositions.iter().enumerate() {
            for property in &composition.properties {
                let unchecked = property
                    .assertions
                    .iter()
                    .any(|index| manifest.unchecked_assertions.contains(&(id, *index)));
                let parts = property
                    .assertions
                    .iter()
                    .map(|index| (model.threads.len(), first + index))
                    .collect();
                let status = if unchecked {
                    Status::Unchecked
                } else {
                    Status::Checked
                };
                all.push(requirement(
                    None,
                    &property.name,
                    &property.text,
                    property.span,
                    parts,
                    status,
                ));
            }
            first += composition.assertions.len();
        }
        all
    }
}
