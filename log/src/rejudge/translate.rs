//! Carries values and findings from a recorded model to another, by name.

use gumbomon_model::{Model, Point, Shape, Thread, ThreadId, Type, Value, Values, Variable};
use gumbomon_protocol::record::Blame;

use crate::{Expected, Finding, Manifest, Subject};

/// `None` if the value has no counterpart.
fn convert(value: &Value, (old, from): (&Model, Type), (new, to): (&Model, Type)) -> Option<Value> {
    let parts = value.parts();
    match (value, to, old.shape(from), new.shape(to)) {
        (Value::Int(int), Type::Int(kind), ..) => kind.range().contains(int).then(|| value.clone()),
        (Value::F32(float), Type::F64, ..) => Some(Value::F64((*float).into())),
        (Value::Enum(index), _, Some(Shape::Enum(was)), Some(Shape::Enum(now))) => now
            .iter()
            .position(|name| *name == was[*index])
            .map(Value::Enum),
        (.., Some(Shape::Struct(was)), Some(Shape::Struct(now))) => {
            let fields = now.iter().map(|field| {
                let index = was.iter().position(|old| old.name == field.name)?;
                convert(&parts[index], (old, was[index].ty), (new, field.ty))
            });
            fields.collect::<Option<_>>().map(Value::Aggregate)
        }
        (
            ..,
            Some(Shape::Array { element: was, .. }),
            Some(Shape::Array {
                element: now,
                length,
            }),
        ) if *length == parts.len() => parts
            .iter()
            .map(|part| convert(part, (old, *was), (new, *now)))
            .collect::<Option<_>>()
            .map(Value::Aggregate),
        (.., None, None) => (from == to).then(|| value.clone()),
        _ => None,
    }
}

/// Whether any value of one type has a counterpart of the other.
fn fits((old, from): (&Model, Type), (new, to): (&Model, Type)) -> bool {
    match (old.shape(from), new.shape(to)) {
        (Some(Shape::Enum(was)), Some(Shape::Enum(now))) => {
            was.iter().any(|name| now.contains(name))
        }
        (Some(Shape::Struct(was)), Some(Shape::Struct(now))) => now.iter().all(|field| {
            was.iter()
                .any(|known| known.name == field.name && fits((old, known.ty), (new, field.ty)))
        }),
        (
            Some(Shape::Array {
                element: was,
                length: had,
            }),
            Some(Shape::Array {
                element: now,
                length,
            }),
        ) => had == length && fits((old, *was), (new, *now)),
        _ => convert(&Value::zero(old, from), (old, from), (new, to)).is_some(),
    }
}

pub(super) struct Translation {
    /// For each recorded thread, its counterpart, and each of its variables that has one.
    threads: Vec<(ThreadId, Vec<(Variable, Variable)>)>,
}

impl Translation {
    pub fn new(old: &Model, new: &Model) -> Result<Self, String> {
        let pair = |was: &Thread| {
            let lacks = || {
                crate::printable(&format!(
                    "the recording has the thread `{}`, and the model does not",
                    was.name
                ))
            };
            let id = new.thread_named(&was.name).ok_or_else(lacks)?;
            let now = &new.threads[id];
            let counterpart = |from| {
                let is_same = |to: &Variable| {
                    std::mem::discriminant(to) == std::mem::discriminant(&from)
                        && (now.parameter(*to), now.is_optional(*to))
                            == (was.parameter(from), was.is_optional(from))
                        && fits((old, was.type_of(from)), (new, now.type_of(*to)))
                };
                Some((from, now.variables().find(is_same)?))
            };
            Ok((id, was.variables().filter_map(counterpart).collect()))
        };
        Ok(Translation {
            threads: old
                .threads
                .iter()
                .map(pair)
                .collect::<Result<_, String>>()?,
        })
    }

    pub fn thread(&self, old: ThreadId) -> ThreadId {
        self.threads[old].0
    }

    fn variable(&self, old: ThreadId, variable: Variable) -> Option<Variable> {
        self.threads[old]
            .1
            .iter()
            .find(|(from, _)| *from == variable)
            .map(|(_, to)| *to)
    }

    /// Whether the recording has values for this variable of the new model.
    fn supplies(&self, new: ThreadId, variable: Variable) -> bool {
        self.threads
            .iter()
            .any(|(thread, pairs)| *thread == new && pairs.iter().any(|(_, to)| *to == variable))
    }

    /// `None` if some value is none of the new model's.
    pub fn values(
        &self,
        (old, new): (&Model, &Model),
        thread: ThreadId,
        values: &Values,
    ) -> Option<Values> {
        let (was, (now, pairs)) = (&old.threads[thread], &self.threads[thread]);
        let present = pairs
            .iter()
            .filter_map(|(from, to)| Some((from, to, values.get(from)?)));
        let converted = present.map(|(from, to, value)| match value {
            Some(value) => Some((
                *to,
                Some(convert(
                    value,
                    (old, was.type_of(*from)),
                    (new, new.threads[*now].type_of(*to)),
                )?),
            )),
            None => Some((*to, None)),
        });
        converted.collect()
    }

    /// A finding that names no clause.
    pub fn finding(&self, models: (&Model, &Model), mut finding: Finding) -> Finding {
        let set = finding
            .suspects()
            .fold(0, |set, thread| set | 1 << self.thread(thread));
        finding.blame = match finding.blame {
            Blame::Broke(thread) => Blame::Broke(self.thread(thread.into()) as u8),
            Blame::Gap(_) => Blame::Gap(set),
            Blame::Unjudged(_) => Blame::Unjudged(set),
            Blame::Nobody => Blame::Nobody,
        };
        if let Subject::Thread(thread) = finding.subject {
            finding.subject = Subject::Thread(self.thread(thread));
            finding.variables = finding
                .variables
                .iter()
                .filter_map(|variable| self.variable(thread, *variable))
                .collect();
            for values in [&mut finding.values, &mut finding.expected] {
                *values = self.values(models, thread, values).unwrap_or_default();
            }
        }
        finding
    }

    /// The recorded build with the new contracts. What cannot be judged on the recording is unchecked.
    pub fn manifest(&self, old: &Manifest, model: &Model) -> Manifest {
        let evaluator = gumbomon_model::Evaluator::new(model, false);
        let turns = Vec::from_iter(old.turns.iter().map(|thread| self.thread(*thread)));
        let points =
            Vec::from_iter(crate::assertions(model).map(|at| place(old, model, &turns, at)));
        let clauses = model
            .threads
            .iter()
            .enumerate()
            .flat_map(|(id, thread)| (0..thread.clauses.len()).map(move |index| (id, index)));
        let unchecked = clauses.filter(|&(id, index)| {
            let clause = &model.threads[id].clauses[index];
            evaluator.is_unchecked(clause)
                || clause
                    .variables()
                    .into_iter()
                    .any(|variable| !self.supplies(id, variable))
        });
        let unchecked_assertions = crate::assertions(model).zip(&points).filter(|&((id, index), point)| {
            let (aliases, body) = (&model.compositions[id].aliases, &model.compositions[id].assertions[index].body);
            let is_absent = |variable| matches!(variable, Variable::Alias(alias) if !self.supplies(aliases[alias].thread, aliases[alias].variable));
            crate::is_claimed(model, (id, index)) && (point.is_none() || evaluator.is_unchecked(body) || body.variables().into_iter().any(is_absent))
        });
        let thread = |old: Option<ThreadId>| old.map(|old| self.thread(old));
        let expected = old.expected.iter().map(|old| Expected {
            thread: thread(old.thread),
            blame: thread(old.blame),
            ..old.clone()
        });
        Manifest {
            model: model.clone(),
            expected: expected.collect(),
            unchecked: unchecked.collect(),
            unchecked_assertions: unchecked_assertions.map(|(at, _)| at).collect(),
            elided: Default::default(),
            turns,
            points,
            ..old.clone()
        }
    }
}

/// How many of the recorded turns come before an assertion, if its composition fits them.
fn place(
    old: &Manifest,
    model: &Model,
    turns: &[ThreadId],
    (composition, index): (usize, usize),
) -> Option<usize> {
    let composition = &model.compositions[composition];
    let recorded = || {
        crate::assertions(&old.model)
            .zip(&old.points)
            .filter(|((id, _), _)| old.model.compositions[*id].name == composition.name)
    };
    if turns.is_empty() || recorded().any(|(_, point)| point.is_none()) {
        return None;
    }
    let turn = |thread, occurrence| {
        (0..turns.len())
            .filter(|turn| turns[*turn] == thread)
            .nth(occurrence)
    };
    match &composition.assertions[index].point {
        Point::Start => Some(0),
        Point::End => Some(turns.len()),
        Point::Before { thread, occurrence } => turn(*thread, *occurrence),
        Point::After { thread, occurrence } => Some(turn(*thread, *occurrence)? + 1),
        label @ Point::Label(_) => {
            *recorded()
                .find(|((id, index), _)| {
                    old.model.compositions[*id].assertions[*index].point == *label
                })?
                .1
        }
    }
}
