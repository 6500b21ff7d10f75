//! Chooses the findings to show. The verdict is of them all.

use gumbomon_model::Model;

use crate::{Finding, Kind};

/// An empty list lets everything pass.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub threads: Vec<String>,
    pub clauses: Vec<String>,
    pub kinds: Vec<Kind>,
}

fn allows(wanted: &[String], name: &str) -> bool {
    wanted.is_empty() || wanted.iter().any(|wanted| wanted == name)
}

impl Filter {
    /// `thread` is `None` for the system as a whole.
    pub fn passes_requirement(&self, thread: Option<&str>, clause: &str) -> bool {
        allows(&self.threads, thread.unwrap_or("system")) && allows(&self.clauses, clause)
    }

    pub fn passes(&self, model: &Model, finding: &Finding) -> bool {
        let thread = finding
            .thread(model)
            .map_or("system", |thread| &model.threads[thread].name);
        (self.kinds.is_empty() || self.kinds.contains(&finding.kind))
            && allows(&self.threads, thread)
            && (self.clauses.is_empty()
                || finding
                    .clause_names(model)
                    .iter()
                    .any(|name| allows(&self.clauses, name)))
    }

    /// Refuses a name that the model lacks, which would hide everything.
    pub fn check(&self, model: &Model) -> Result<(), String> {
        let threads = model
            .threads
            .iter()
            .map(|thread| thread.name.as_str())
            .chain(["system"]);
        let properties = model
            .compositions
            .iter()
            .flat_map(|composition| &composition.properties);
        let clauses = model
            .threads
            .iter()
            .flat_map(|thread| &thread.clauses)
            .map(|clause| clause.name.as_str());
        let clauses = clauses.chain(properties.map(|property| property.name.as_str()));
        let lists: [(_, _, std::collections::BTreeSet<_>); 2] = [
            ("thread", &self.threads, threads.collect()),
            ("clause", &self.clauses, clauses.collect()),
        ];
        for (what, wanted, known) in lists {
            if let Some(name) = wanted.iter().find(|name| !known.contains(name.as_str())) {
                return Err(crate::printable(&format!(
                    "the model has no {what} `{name}`; it has {}",
                    Vec::from_iter(known).join(", ")
                )));
            }
        }
        Ok(())
    }
}
