//! A finding in words, for the terminal and the report to lay out. None of it is escaped yet.

use std::collections::BTreeSet;

use gumbomon_model::{Evaluator, Model, PortKind, Shape, Type, Value, Values, Variable};
use gumbomon_protocol::record::Blame;

use crate::explain::{Explanation, Focus, explain};
use crate::{Finding, Kind, Subject};

/// A struct with more fields than this, its structs' included, is shown as one value.
const MOST_FIELDS: usize = 16;

pub struct Account<'a> {
    model: &'a Model,
    finding: &'a Finding,
    pub clauses: Vec<Explanation<'a>>,
    focus: Focus,
}

impl<'a> Account<'a> {
    pub fn new(model: &'a Model, finding: &'a Finding) -> Self {
        Self::with(&Evaluator::new(model, false), finding)
    }

    pub(crate) fn with(evaluator: &Evaluator<'a>, finding: &'a Finding) -> Self {
        let (model, clauses, mut focus) = (
            evaluator.model(),
            explain(evaluator, finding),
            Focus::default(),
        );
        clauses
            .iter()
            .for_each(|clause| focus.extend(&clause.focus));
        for (variable, expected) in &finding.expected {
            if let (Some(expected), Some(Some(found))) = (expected, finding.values.get(variable)) {
                focus.add_difference(model, finding.describe(model, *variable).1, expected, found);
            }
        }
        Account {
            model,
            finding,
            clauses,
            focus,
        }
    }

    pub fn thread(&self) -> &'a str {
        self.finding
            .thread(self.model)
            .map_or("system", |thread| &self.model.threads[thread].name)
    }

    /// Such as `dispatch 7` or `frames 3 to 9`.
    pub fn when(&self, last: u64) -> String {
        let (one, many) = match self.finding.subject {
            Subject::Thread(_) => ("dispatch", "dispatches"),
            _ => ("frame", "frames"),
        };
        match self.finding.dispatch {
            first if first == last => format!("{one} {first}"),
            first => format!("{many} {first} to {last}"),
        }
    }

    /// Each variable's name and value.
    pub fn values(&self, values: &Values) -> Vec<(String, String)> {
        values
            .keys()
            .map(|variable| (self.name(*variable), self.value(values, *variable)))
            .collect()
    }

    pub fn name(&self, variable: Variable) -> String {
        self.finding.subject.name(self.model, variable)
    }

    /// Empty where the variable has no part, as an input has none in an initialization.
    pub fn value(&self, values: &Values, variable: Variable) -> String {
        let (thread, declared) = self.finding.subject.declaration(self.model, variable);
        match values.get(&variable) {
            None => String::new(),
            Some(None) => "(no event)".into(),
            Some(_)
                if thread
                    .port(declared)
                    .is_some_and(|port| port.kind == PortKind::Event) =>
            {
                "(event)".into()
            }
            Some(Some(value)) => self.focus.text(self.model, thread.type_of(declared), value),
        }
    }

    /// A variable field by field, with the same names whatever its value.
    pub fn fields(&self, values: &Values, variable: Variable) -> Vec<(String, String)> {
        let (thread, declared) = self.finding.subject.declaration(self.model, variable);
        let (ty, value) = (
            thread.type_of(declared),
            values.get(&variable).and_then(Option::as_ref),
        );
        let mut fields = Vec::new();
        if let Some(Shape::Struct(_)) = self.model.shape(ty) {
            self.split(self.name(variable), ty, value, &mut fields);
        }
        if !(1..=MOST_FIELDS).contains(&fields.len()) {
            return vec![(self.name(variable), self.value(values, variable))];
        }
        fields
            .into_iter()
            .map(|(name, text)| (name, text.unwrap_or_else(|| self.value(values, variable))))
            .collect()
    }

    fn split(
        &self,
        name: String,
        ty: Type,
        value: Option<&Value>,
        fields: &mut Vec<(String, Option<String>)>,
    ) {
        match self.model.shape(ty) {
            _ if fields.len() > MOST_FIELDS => {}
            Some(Shape::Struct(parts)) => {
                for (index, part) in parts.iter().enumerate() {
                    self.split(
                        format!("{name}.{}", part.name),
                        part.ty,
                        value.map(|value| &value.parts()[index]),
                        fields,
                    );
                }
            }
            _ => fields.push((
                name,
                value.map(|value| self.focus.text(self.model, ty, value)),
            )),
        }
    }

    /// The variables that the finding is about: all of them, unless it names some.
    pub fn concerned(&self) -> BTreeSet<Variable> {
        let Subject::Thread(thread) = self.finding.subject else {
            return self.finding.values.keys().copied().collect();
        };
        let thread = &self.model.threads[thread];
        let mentioned = self
            .finding
            .clauses
            .iter()
            .flat_map(|clause| thread.clauses[*clause].variables());
        let named = BTreeSet::from_iter(mentioned.chain(self.finding.variables.iter().copied()));
        if named.is_empty() {
            thread.variables().collect()
        } else {
            named
        }
    }

    /// The whole cause in one sentence.
    pub fn gist(&self) -> String {
        let finding = self.finding;
        let whys = self.clauses.iter().map(|clause| match clause.why.as_str() {
            "" => clause.name.clone(),
            why => format!("{}: {why}", clause.name),
        });
        let differences = finding.variables.iter().map(|variable| {
            let (name, found) = (self.name(*variable), self.value(&finding.values, *variable));
            match self.value(&finding.expected, *variable) {
                _ if finding.folded => format!("`{name}`"),
                expected if finding.kind == Kind::State => {
                    format!("`{name}` is `{found}`, but was left as `{expected}`")
                }
                expected => format!("`{name}` is `{found}`, but `{expected}` was sent"),
            }
        });
        Vec::from_iter(whys.chain(differences).chain(finding.detail.clone())).join("; ")
    }

    pub fn blame(&self) -> Option<String> {
        let finding = self.finding;
        let names = Vec::from_iter(
            finding
                .suspects()
                .map(|thread| self.model.threads[thread].name.as_str()),
        )
        .join(", ");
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
            Blame::Gap(set) if set.is_power_of_two() => {
                format!(
                    "{names}, which supplied the value; it broke no guarantee, so the contracts leave a gap"
                )
            }
            Blame::Gap(_) => format!(
                "a gap in the contracts; the values came from {names}, and none broke a guarantee"
            ),
            Blame::Unjudged(_) => {
                format!("the values came from {names}, in a dispatch that could not be judged")
            }
        })
    }
}
