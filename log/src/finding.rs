//! A finding, in the model's terms.

use gumbomon_model::{Model, Point, Thread, ThreadId, Type, Values, Variable};
use gumbomon_protocol::record::{self, Blame, Key, bits};
use serde::{Deserialize, Serialize};

use crate::Past;
use crate::snapshot::Cells;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Initialize,
    Assumption,
    Guarantee,
    Invariant,
    Undefined,
    State,
    Connection,
    System,
    Missed,
    Overrun,
    Crash,
    Malformed,
    Lost,
    /// Not a finding, but what was done about one: a gate's override, a stop, a restart or a signal.
    Reaction,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

impl std::str::FromStr for Kind {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

impl From<record::Kind> for Kind {
    fn from(kind: record::Kind) -> Self {
        use record::Kind::*;
        match kind {
            Initialize => Kind::Initialize,
            Assumption => Kind::Assumption,
            Guarantee => Kind::Guarantee,
            Invariant => Kind::Invariant,
            Undefined => Kind::Undefined,
            State => Kind::State,
            Connection => Kind::Connection,
            System => Kind::System,
            Missed => Kind::Missed,
            Overrun => Kind::Overrun,
            Faulted | Panicked => Kind::Crash,
            InvalidSnapshot | InvalidIndex | InvalidOutputs | Unpublished => Kind::Malformed,
            Lost => Kind::Lost,
            Overridden | Stopped | Restarted | Signalled => Kind::Reaction,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    Thread(ThreadId),
    /// By its composition and its index there.
    Assertion(usize, usize),
    /// The dispatcher's journal, or the compositions as a whole.
    System,
}

impl Subject {
    /// The thread that has one of its variables, and the variable there.
    pub fn declaration(self, model: &Model, variable: Variable) -> (&Thread, Variable) {
        match (self, variable) {
            (Subject::Assertion(composition, _), Variable::Alias(alias)) => {
                let alias = &model.compositions[composition].aliases[alias];
                (&model.threads[alias.thread], alias.variable)
            }
            (Subject::Thread(thread), _) => (&model.threads[thread], variable),
            _ => unreachable!("only threads and assertions have values"),
        }
    }

    /// A variable as its contract writes it.
    pub fn name(self, model: &Model, variable: Variable) -> String {
        let (thread, _) = self.declaration(model, variable);
        match (self, variable) {
            (Subject::Assertion(composition, _), Variable::Alias(alias)) => {
                model.compositions[composition].aliases[alias].name.clone()
            }
            (_, Variable::Pre(index)) => format!("In({})", thread.state[index].name),
            (_, Variable::Input(index)) => thread.inputs[index].name.clone(),
            (_, Variable::Output(index)) => thread.outputs[index].name.clone(),
            _ => thread.parameter(variable),
        }
    }
}

/// What a finding has in common with its repeats.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    subject: Subject,
    cause: u8,
    clauses: Vec<usize>,
    variables: Vec<Variable>,
    blame: (u8, u64),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub kind: Kind,
    /// The monitor's finer distinction.
    pub cause: record::Kind,
    pub subject: Subject,
    pub time_ms: u64,
    /// For an assertion, the frame.
    pub dispatch: u64,
    pub last_dispatch: u64,
    pub count: u64,
    /// Whether this is a count of repeats, which has no values.
    pub folded: bool,
    /// Whether its values are of an initialization.
    pub initialization: bool,
    /// Indices into the thread's clauses.
    pub clauses: Vec<usize>,
    /// For `state` and `connection`: the variables that differ.
    pub variables: Vec<Variable>,
    pub blame: Blame,
    pub values: Values,
    /// What `variables` should have been.
    pub expected: Values,
    /// What happened, where no clause says it. May hold a thread's own text.
    pub detail: Option<String>,
    /// The thread's activations before this one, oldest first. A `Session` fills it in.
    pub history: Vec<Past>,
}

impl Finding {
    pub fn new(
        cause: record::Kind,
        subject: Subject,
        blame: Blame,
        time_ms: u64,
        dispatch: u64,
    ) -> Self {
        Finding {
            kind: cause.into(),
            cause,
            subject,
            time_ms,
            dispatch,
            last_dispatch: dispatch,
            count: 1,
            folded: false,
            initialization: false,
            clauses: Vec::new(),
            variables: Vec::new(),
            blame,
            values: Values::new(),
            expected: Values::new(),
            detail: None,
            history: Vec::new(),
        }
    }

    pub fn identity(&self) -> Identity {
        Identity {
            subject: self.subject,
            cause: self.cause as u8,
            clauses: self.clauses.clone(),
            variables: self.variables.clone(),
            blame: match self.blame {
                Blame::Broke(thread) => (0, thread.into()),
                Blame::Gap(set) => (1, set),
                Blame::Unjudged(set) => (2, set),
                Blame::Nobody => (3, 0),
            },
        }
    }

    /// `None` if the record does not fit the model. `cells` is `None` for a count of repeats.
    pub(crate) fn decode(
        model: &Model,
        key: &Key<Vec<u64>>,
        time_ms: u64,
        dispatch: u64,
        cells: Option<Cells>,
    ) -> Option<Self> {
        use record::Kind::*;
        let (index, set) = (usize::from(key.thread), Vec::from_iter(bits(&key.mask)));
        let subject = match model.threads.get(index) {
            Some(_) => Subject::Thread(index),
            None if key.kind.names_clauses() => crate::assertions(model)
                .nth(*set.first()?)
                .map(|(id, index)| Subject::Assertion(id, index))?,
            None => Subject::System,
        };
        let mut finding = Finding {
            folded: cells.is_none(),
            ..Finding::new(key.kind, subject, key.blame, time_ms, dispatch)
        };
        if finding
            .suspects()
            .any(|thread| thread >= model.threads.len())
        {
            return None;
        }
        if let Some(thread) = model.threads.get(index) {
            if key.kind.names_clauses() {
                finding.clauses = set
                    .iter()
                    .map(|bit| thread.clauses.get(*bit).map(|_| *bit))
                    .collect::<Option<_>>()?;
            } else if matches!(key.kind, State | Connection) {
                finding.variables = set
                    .iter()
                    .map(|bit| thread.variables().nth(*bit))
                    .collect::<Option<_>>()?;
            }
        }
        finding.detail = match key.kind {
            Missed => Some("the thread was due, and no dispatch came".into()),
            Overrun if subject == Subject::System => {
                Some("the threads' turns together outlasted the frame".into())
            }
            Overrun => Some("the thread spent its budget without finishing".into()),
            InvalidOutputs => {
                Some("the thread sent an invalid value, which was not delivered".into())
            }
            Unpublished => Some("the dispatch ended without a snapshot".into()),
            Lost if subject == Subject::System => {
                Some("entries of the dispatcher's journal were overwritten unread".into())
            }
            Lost => Some("the snapshot was overwritten before it was judged".into()),
            Overridden => Some("its gates delivered their safe values".into()),
            Stopped => Some("the thread was stopped".into()),
            Restarted => Some("the thread was restarted".into()),
            Signalled => Some(match model.threads.get(*set.first()?) {
                Some(thread) => format!("{} was signalled", thread.name),
                None => format!("channel {} was signalled", set.first()?),
            }),
            _ => None,
        };
        if let Some(mut cells) = cells {
            finding.read_cells(model, &mut cells)?;
        }
        Some(finding)
    }

    fn read_cells(&mut self, model: &Model, cells: &mut Cells) -> Option<()> {
        use record::Kind::*;
        let mut word = || Some(u64::from(cells.next()?) | u64::from(cells.next()?) << 32);
        match (self.cause, self.subject) {
            (Faulted, _) => {
                self.detail = Some(match (word(), word()) {
                    (Some(0), Some(address)) => format!("fault at address {address:#x}"),
                    (Some(pc), Some(address)) => {
                        format!("fault at address {address:#x}, in the instruction at {pc:#x}")
                    }
                    _ => "fault".into(),
                });
            }
            (Panicked, _) => {
                let bytes = Vec::from_iter(
                    cells
                        .flat_map(u32::to_le_bytes)
                        .take_while(|byte| *byte != 0),
                );
                self.detail = Some(format!("panic at {}", String::from_utf8_lossy(&bytes)));
            }
            (InvalidIndex, _) => {
                self.detail = Some(format!(
                    "the ring holds an impossible index, {:#x}",
                    word()?
                ))
            }
            (_, Subject::Assertion(composition, index)) => {
                let composition = &model.compositions[composition];
                for variable in composition.assertions[index].body.variables() {
                    let Variable::Alias(alias) = variable else {
                        return None;
                    };
                    let alias = &composition.aliases[alias];
                    self.values.insert(
                        variable,
                        cells
                            .variable(model, &model.threads[alias.thread], alias.variable)?
                            .ok()?,
                    );
                }
            }
            (cause, Subject::Thread(thread))
                if cause.names_clauses()
                    || matches!(cause, State | Connection | InvalidSnapshot) =>
            {
                let thread = &model.threads[thread];
                let snapshot = cells.snapshot(model, thread)?;
                for variable in &self.variables {
                    self.expected
                        .insert(*variable, cells.variable(model, thread, *variable)?.ok()?);
                }
                if cause == InvalidSnapshot {
                    let invalid = snapshot.invalid.iter().map(|(variable, cells)| {
                        let name = variable.map_or("the entry point".into(), |variable| {
                            thread.parameter(variable)
                        });
                        format!(
                            "{name} holds {:?}{}, which is no value of its type",
                            &cells[..cells.len().min(8)],
                            if cells.len() > 8 { "…" } else { "" }
                        )
                    });
                    let invalid = Vec::from_iter(invalid).join("; ");
                    self.detail = Some(if invalid.is_empty() {
                        "the snapshot names the wrong entry point".into()
                    } else {
                        invalid
                    });
                }
                (self.initialization, self.values) = (snapshot.initialize, snapshot.values);
            }
            _ => {}
        }
        Some(())
    }

    /// The thread that it is about; for an assertion, the one that it stands before or after.
    pub fn thread(&self, model: &Model) -> Option<ThreadId> {
        match self.subject {
            Subject::Thread(thread) => Some(thread),
            Subject::Assertion(composition, index) => {
                match model.compositions[composition].assertions[index].point {
                    Point::Before { thread, .. } | Point::After { thread, .. } => Some(thread),
                    Point::Start | Point::End | Point::Label(_) => None,
                }
            }
            Subject::System => None,
        }
    }

    /// The model's names for the clauses or properties that failed, each once.
    pub fn clause_names<'m>(&self, model: &'m Model) -> Vec<&'m str> {
        let mut names: Vec<&str> = match self.subject {
            Subject::Thread(thread) => self
                .clauses
                .iter()
                .map(|clause| model.threads[thread].clauses[*clause].name.as_str())
                .collect(),
            Subject::Assertion(composition, index) => {
                crate::properties(model, (composition, index))
                    .map(|property| property.name.as_str())
                    .collect()
            }
            Subject::System => Vec::new(),
        };
        let mut seen = std::collections::BTreeSet::new();
        names.retain(|name| seen.insert(*name));
        names
    }

    /// The threads that the blame names.
    pub fn suspects(&self) -> impl Iterator<Item = ThreadId> + use<> {
        let set = match self.blame {
            Blame::Broke(thread) => 1u64.checked_shl(thread.into()).unwrap_or(u64::MAX),
            Blame::Gap(set) | Blame::Unjudged(set) => set,
            Blame::Nobody => 0,
        };
        (0..64 - set.leading_zeros() as usize).filter(move |thread| set >> thread & 1 != 0)
    }

    /// The key in JSON of one of its values, and the value's type.
    pub fn describe(&self, model: &Model, variable: Variable) -> (String, Type) {
        let (thread, declared) = self.subject.declaration(model, variable);
        let name = if declared == variable {
            thread.parameter(variable)
        } else {
            self.subject.name(model, variable)
        };
        (name, thread.type_of(declared))
    }
}
