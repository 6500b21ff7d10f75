//! The clauses that `modifies` lists stand for.

use std::collections::{BTreeMap, BTreeSet};

use gumbomon_model::{BinaryOp, Clause, ExprKind, Role, Span, Thread, Variable};

use super::Lower;
use super::thread::{declared_at, value};
use crate::check::{Binding, all_of, any_of, boolean, has_event, not};
use crate::syntax::contract::{Block, Modifies};
use crate::syntax::tree::Id;
use crate::table::Table;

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
