//! The clauses that data invariants and `modifies` lists stand for.

use std::collections::{BTreeMap, BTreeSet};

use gumbomon_model::{
    BinaryOp, Clause, Expr, ExprKind, FunctionId, Quantified, Role, Shape, Span, Thread, Type,
    Variable,
};

use super::Lower;
use crate::check::{Binding, INDEX, all_of, any_of, boolean, has_event, not};
use crate::syntax::contract::{Block, Modifies};
use crate::syntax::tree::Id;
use crate::table::Table;

pub fn declared_at(thread: &Thread, variable: Variable) -> Span {
    match variable {
        Variable::Pre(index) | Variable::Post(index) => thread.state[index].span,
        _ => thread.port(variable).map_or(thread.span, |port| port.span),
    }
}

fn value(thread: &Thread, variable: Variable) -> Expr {
    Expr {
        kind: ExprKind::Variable(variable),
        ty: thread.type_of(variable),
        span: declared_at(thread, variable),
    }
}

/// The state variables that some `modifies` lists name, and where the first list is.
struct Frame {
    listed: BTreeSet<usize>,
    span: Span,
}

impl Frame {
    fn of<'a>(lists: impl Iterator<Item = &'a Modifies>, values: &Table<Binding>) -> Option<Frame> {
        let lists: Vec<_> = lists.collect();
        let names = lists.iter().flat_map(|list| &list.names);
        let listed = names.filter_map(|name| match values.get(&name.text)? {
            Binding::State(index, _) => Some(*index),
            _ => None,
        });
        Some(Frame {
            listed: listed.collect(),
            span: lists.first()?.span,
        })
    }
}

impl Lower<'_, '_> {
    pub(super) fn invariant_clauses(&mut self, thread: &mut Thread) {
        for variable in thread.variables() {
            let Type::Named(ty) = thread.type_of(variable) else {
                continue;
            };
            for &invariant in &self.types.facts[ty].invariants {
                let value = value(thread, variable);
                let when = thread
                    .is_optional(variable)
                    .then(|| has_event(variable, value.span));
                let Some(body) = self.holds(invariant, value, 0, 0) else {
                    return;
                };
                let function = &self.model.functions[invariant];
                thread.clauses.push(Clause {
                    name: function.name.clone(),
                    text: function.text.clone(),
                    role: Role::Invariant(variable),
                    handler: None,
                    when,
                    body,
                    span: function.span,
                });
            }
        }
    }

    /// That an invariant holds of every part of `value` that has its type. `value` is `depth`
    /// selections into a variable, under `bound` quantifiers.
    fn holds(
        &self,
        invariant: FunctionId,
        value: Expr,
        depth: usize,
        bound: usize,
    ) -> Option<Expr> {
        let Type::Named(id) = value.ty else {
            return None;
        };
        self.catalog.spend(depth + 4).then_some(())?;
        let (ty, span) = (&self.model.types[id], self.model.functions[invariant].span);
        if ty.invariants.contains(&invariant) {
            return Some(boolean(ExprKind::Call(invariant, vec![value]), span));
        }
        let index = |kind| Expr {
            kind,
            ty: INDEX,
            span: value.span,
        };
        match &ty.shape {
            Shape::Enum(_) => None,
            Shape::Struct(fields) => {
                self.catalog.spend(fields.len() / 16);
                let fields = fields.iter().enumerate().filter(|(_, field)| {
                    matches!(field.ty, Type::Named(id) if self.types.facts[id].invariants.contains(&invariant))
                });
                let parts = fields.map(|(number, field)| {
                    let part = Expr {
                        kind: ExprKind::Field(value.clone().into(), number),
                        ty: field.ty,
                        span: field.span,
                    };
                    self.holds(invariant, part, depth + 1, bound)
                });
                all_of(parts.collect::<Option<_>>()?, span)
            }
            &Shape::Array { element, length } => {
                let position = index(ExprKind::Bound(bound));
                let part = Expr {
                    kind: ExprKind::Index(value.clone().into(), position.into()),
                    ty: element,
                    span: value.span,
                };
                let quantified = Quantified {
                    universal: true,
                    name: format!("i{bound}"),
                    low: index(ExprKind::Int(0)),
                    high: index(ExprKind::Int(length as i128)),
                    inclusive: false,
                    body: self.holds(invariant, part, depth + 2, bound + 1)?,
                };
                Some(boolean(ExprKind::Quantified(quantified.into()), span))
            }
        }
    }

    /// A dispatch may change what the general list names, and what the list of the handler of any
    /// event that is present names. With no general list, an event whose handler has none either
    /// may change anything.
    pub(super) fn frame_clauses(
        &mut self,
        thread: &mut Thread,
        blocks: &[(Id, &Block)],
        values: &Table<Binding>,
    ) {
        let general = blocks.iter().flat_map(|(_, block)| &block.compute.modifies);
        let general = Frame::of(general, values);
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for (port, entry) in blocks.iter().flat_map(|(_, block)| &block.handlers) {
            if let Some(&Binding::Port(variable, ..)) = values.get(&port.text) {
                lists.entry(variable).or_default().extend(&entry.modifies);
            }
        }
        let events = (0..thread.inputs.len()).map(Variable::Input);
        let events = events.filter(|&port| thread.is_optional(port)).map(|port| {
            let lists = lists.get(&port).into_iter().flatten().copied();
            (port, Frame::of(lists, values))
        });
        let events: Vec<_> = events.collect();
        for state in (0..thread.state.len()).take_while(|_| self.catalog.spend(events.len())) {
            if general
                .as_ref()
                .is_some_and(|frame| frame.listed.contains(&state))
            {
                continue;
            }
            let (mut forbidding, mut when) = (Vec::new(), Vec::new());
            for (port, frame) in &events {
                let event = has_event(*port, declared_at(thread, *port));
                match frame {
                    Some(frame) if !frame.listed.contains(&state) => {
                        forbidding.push((event, frame.span))
                    }
                    None if general.is_some() => {}
                    _ => when.push(not(event)),
                }
            }
            let span = general.as_ref().map(|frame| frame.span);
            let Some(span) = span.or(forbidding.first().map(|&(_, span)| span)) else {
                continue;
            };
            if general.is_none() {
                let events = forbidding.into_iter().map(|(event, _)| event);
                when.splice(0..0, any_of(events.collect(), span));
            }
            let [pre, post] =
                [Variable::Pre(state), Variable::Post(state)].map(|v| value(thread, v));
            let name = &thread.state[state].name;
            thread.clauses.push(Clause {
                name: "modifies".to_owned(),
                text: format!("`{name}` is not listed in `modifies`, so it must not change."),
                role: Role::Modifies(state),
                handler: None,
                when: all_of(when, span),
                body: boolean(
                    ExprKind::Binary(BinaryOp::Same, pre.into(), post.into()),
                    span,
                ),
                span,
            });
        }
    }
}
