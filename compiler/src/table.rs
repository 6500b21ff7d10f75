//! The names that a contract declares.

use std::collections::HashMap;

use gumbomon_model::Span;

use crate::Diagnostic;
use crate::syntax::{Dialect, Name};

/// In AADL, a name that is spelt exactly wins over one that differs in case.
pub struct Table<T> {
    entries: Vec<(Name, T)>,
    exact: HashMap<String, usize>,
    by_key: HashMap<String, usize>,
    dialect: Dialect,
}

impl<T> Table<T> {
    pub fn new(dialect: Dialect) -> Self {
        Table {
            entries: Vec::new(),
            exact: HashMap::new(),
            by_key: HashMap::new(),
            dialect,
        }
    }

    /// Adds a name, or reports that it is taken.
    pub fn declare(&mut self, name: &Name, value: T, found: &mut Vec<Diagnostic>) -> bool {
        if let Some(&first) = self.exact.get(&name.text) {
            found.push(declared_twice(name, self.entries[first].0.span));
            return false;
        }
        let index = self.entries.len();
        self.exact.insert(name.text.clone(), index);
        let key = self.dialect.key(&name.text);
        self.by_key.entry(key).or_insert(index);
        self.entries.push((name.clone(), value));
        true
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        let index = self.exact.get(name);
        let index = index.or_else(|| self.by_key.get(&self.dialect.key(name)))?;
        Some(&self.entries[*index].1)
    }

    pub fn has_exactly(&self, name: &str) -> bool {
        self.exact.contains_key(name)
    }

    /// Looks up a name that must be a `what`.
    pub fn find(&self, name: &Name, what: &str) -> Result<&T, Diagnostic> {
        self.get(&name.text).ok_or_else(|| {
            Diagnostic::error(name.span, format!("there is no {what} `{}`", name.text))
                .suggest(&name.text, self.names())
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(name, _)| name.text.as_str())
    }
}

pub fn declared_twice(name: &Name, first: Span) -> Diagnostic {
    Diagnostic::error(name.span, format!("`{}` is declared twice", name.text))
        .related(first, "first declared here")
}

/// The names of one namespace of the generated code.
#[derive(Default)]
pub struct Mangled(HashMap<String, Span>);

impl Mangled {
    /// Takes a name for the declaration at `span`, or reports the one that has it.
    pub fn claim(&mut self, mangled: String, span: Span, found: &mut Vec<Diagnostic>) {
        if let Some(&first) = self.0.get(&mangled) {
            let message = format!("two things would be named `{mangled}` in the generated code");
            let error = Diagnostic::error(span, message).help("rename one of them");
            found.push(if first == span {
                error
            } else {
                error.related(first, "this is the other")
            });
        } else {
            self.0.insert(mangled, span);
        }
    }
}
