//! The monitor's tables and the walk through a frame, as Rust.

use std::fmt::{Result, Write};

use gumbomon_codegen::files::MARK;
use gumbomon_codegen::{Unchecked, ident};
use gumbomon_model::{
    Clause, Connection, Phase, Protocol, Role, Thread, ThreadId, Variable as Named,
};
use gumbomon_protocol::inbox::Inbox;
use gumbomon_protocol::tables::Variable;

use crate::plan::{Cells, Watching};

/// Where a thread's regions are, as offsets from the base address, and how it is scheduled.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    pub ring: usize,
    pub ports: usize,
    pub budget_us: u64,
    pub remote: bool,
}

fn variable(variable: &Variable) -> String {
    let Variable {
        at,
        len,
        origin,
        ty,
        optional,
    } = variable;
    format!("Variable {{ at: {at}, len: {len}, origin: {origin}, ty: {ty}, optional: {optional} }}")
}

fn inbox(inbox: &Inbox) -> String {
    let Inbox {
        at,
        len,
        depth,
        origin,
        senders,
    } = inbox;
    format!(
        "Inbox {{ at: {at}, len: {len}, depth: {depth}, origin: {origin}, senders: {senders:#b} }}"
    )
}

/// A slice with an element a line, each with a name from the model beside it.
fn slice(indent: usize, items: impl IntoIterator<Item = (String, String)>) -> String {
    let pad = " ".repeat(indent);
    let lines: String = items
        .into_iter()
        .map(|(item, name)| format!("{pad}    {item}, // {}\n", ident(&name)))
        .collect();
    if lines.is_empty() {
        "&[]".into()
    } else {
        format!("&[\n{lines}{pad}]")
    }
}

/// A name as defmt may intern it.
fn interned(name: &str) -> String {
    format!(
        "defmt::intern!({:?})",
        ident(name).to_string().trim_start_matches("r#")
    )
}

struct Writer<'a> {
    watching: &'a Watching<'a>,
    out: String,
}

impl Writer<'_> {
    fn reactions(&self, owner: Option<ThreadId>) -> String {
        let rules = self
            .watching
            .reactions
            .rules
            .iter()
            .filter(|(thread, ..)| *thread == owner);
        let rules = rules.map(|(_, clause, action)| {
            format!("Reaction {{ clause: {clause:?}, action: Action::{action:?} }}")
        });
        format!("&[{}]", Vec::from_iter(rules).join(", "))
    }

    fn link(&self, link: &Connection) -> (String, String) {
        let (output, to) = self.watching.cells.ends(self.watching.model, link);
        (
            format!(
                "Link {{ output: {}, inbox: {} }}",
                variable(&output),
                inbox(&to)
            ),
            self.watching.model.threads[link.receiver].name.clone(),
        )
    }

    fn thread(&mut self, index: ThreadId, thread: &Thread, placement: Placement) -> Result {
        let Watching {
            model,
            schedule,
            cells,
            reactions,
            depths,
            ..
        } = self.watching;
        let (own, order) = (&cells.threads[index], Vec::from_iter(thread.variables()));
        let variables = slice(
            12,
            own.variables
                .iter()
                .zip(&order)
                .map(|(at, named)| (variable(at), thread.parameter(*named))),
        );
        let clause = |clause: &Clause| {
            let mentions = Vec::from_iter(
                clause
                    .variables()
                    .iter()
                    .filter_map(|named| order.binary_search(named).ok()),
            );
            let (assumed, invariant) = (
                clause.role.is_judged_in(Phase::Assume),
                matches!(clause.role, Role::Invariant(_)),
            );
            (
                format!(
                    "Clause {{ assumed: {assumed}, invariant: {invariant}, mentions: &{mentions:?} }}"
                ),
                clause.name.clone(),
            )
        };
        let clauses = slice(12, thread.clauses.iter().map(clause));
        let inboxes = slice(
            8,
            own.inboxes
                .iter()
                .zip(&thread.inputs)
                .map(|(at, port)| (inbox(at), port.name.clone())),
        );
        let links = slice(
            8,
            Cells::copied(model, &reactions.gates, index).map(|link| self.link(link)),
        );
        let gates = slice(
            8,
            reactions
                .gates
                .iter()
                .filter(|gate| gate.connection.sender == index)
                .map(|gate| {
                    let (link, name) = self.link(&gate.connection);
                    (
                        format!("Gate {{ link: {link}, safe: &{:?} }}", gate.safe),
                        name,
                    )
                }),
        );
        let sent = || model.connections.iter().filter(|link| link.sender == index);
        let receivers = sent().fold(0u64, |set, link| set | 1 << link.receiver);
        let inherits = |link: &&Connection| {
            let (receiver, ty) = (
                &model.threads[link.receiver],
                thread.outputs[link.output].ty,
            );
            !receiver.state.is_empty() || receiver.outputs.iter().any(|output| output.ty == ty)
        };
        let heirs = sent()
            .filter(inherits)
            .fold(0u64, |set, link| set | 1 << link.receiver);
        let assumptions = thread
            .clauses
            .iter()
            .filter(|clause| clause.role.is_judged_in(Phase::Assume));
        let assumes_state = assumptions
            .flat_map(Clause::variables)
            .any(|named| matches!(named, Named::Pre(_)));
        let period = schedule.as_ref().map_or(
            thread.period_ns.unwrap_or(0).div_ceil(1_000_000),
            |schedule| schedule.periods[index],
        );
        // With no port to trigger it, a sporadic thread would never run.
        let sporadic = thread.protocol == Protocol::Sporadic
            && (schedule.is_none() || own.inboxes.iter().any(|inbox| inbox.depth != 0));
        let Placement {
            ring,
            ports,
            budget_us,
            remote,
        } = placement;
        let reactions = self.reactions(Some(index));
        writeln!(
            self.out,
            "    // {name}
    Thread {{
        ring: {ring:#x},
        geometry: Geometry::new({depth}, {snapshot_cells}),
        ports: {ports:#x},
        snapshot: {snapshot},
        remembered: {remembered},
        staged: {staged},
        state_cells: {state_cells},
        judged: Judged {{
            variables: {variables},
            clauses: {clauses},
            reactions: {reactions},
        }},
        states: {states},
        inboxes: {inboxes},
        links: {links},
        gates: {gates},
        receivers: {receivers:#b},
        heirs: {heirs:#b},
        assumes_state: {assumes_state},
        sporadic: {sporadic},
        period: {period},
        budget_us: {budget_us},
        remote: {remote},
    }},",
            name = ident(&thread.name),
            depth = depths[index],
            snapshot_cells = own.snapshot_cells,
            snapshot = own.snapshot,
            remembered = own.remembered,
            staged = cells.staged,
            state_cells = own.state_cells,
            states = thread.state.len(),
        )
    }

    /// For every assertion: its composition, its index there, and its aliases among all of them.
    fn assertions(&self) -> Vec<(usize, usize, Vec<usize>)> {
        let compositions = &self.watching.model.compositions;
        let assertions =
            gumbomon_log::assertions(self.watching.model).map(|(composition, index)| {
                let before: usize = compositions[..composition]
                    .iter()
                    .map(|earlier| earlier.aliases.len())
                    .sum();
                let aliases = compositions[composition].assertions[index]
                    .body
                    .variables()
                    .into_iter();
                (
                    composition,
                    index,
                    aliases
                        .filter_map(|named| {
                            if let Named::Alias(alias) = named {
                                Some(before + alias)
                            } else {
                                None
                            }
                        })
                        .collect(),
                )
            });
        assertions.collect()
    }

    fn assertion_name(&self, at: (usize, usize)) -> String {
        let model = self.watching.model;
        gumbomon_log::properties(model, at)
            .next()
            .map_or(&model.compositions[at.0].name, |property| &property.name)
            .clone()
    }

    fn tables(&mut self, journal: usize) -> Result {
        let Watching {
            model,
            schedule,
            cells,
            ..
        } = self.watching;
        let aliases = model
            .compositions
            .iter()
            .flat_map(|composition| &composition.aliases);
        let variables = slice(
            8,
            cells
                .aliases
                .iter()
                .zip(aliases)
                .map(|(at, alias)| (variable(at), alias.name.clone())),
        );
        let clauses = slice(
            8,
            self.assertions()
                .into_iter()
                .map(|(composition, index, aliases)| {
                    (
                        format!(
                            "Clause {{ assumed: false, invariant: false, mentions: &{aliases:?} }}"
                        ),
                        self.assertion_name((composition, index)),
                    )
                }),
        );
        let turns = schedule
            .as_ref()
            .map_or(&[][..], |schedule| &schedule.turns);
        let turns = slice(
            4,
            turns.iter().enumerate().map(|(turn, thread)| {
                (
                    format!(
                        "Turn {{ thread: {thread}, again: {} }}",
                        turns[turn + 1..].contains(thread)
                    ),
                    model.threads[*thread].name.clone(),
                )
            }),
        );
        let reactions = self.reactions(None);
        writeln!(
            self.out,
            "
impl Tables for System {{
    type Cells = [u32; {total}];
    type PerThread<T> = [T; {lanes}];

    const THREADS: &[Thread] = &THREADS;
    const COMPOSITIONS: Judged = Judged {{
        variables: {variables},
        clauses: {clauses},
        reactions: {reactions},
    }};
    const SCHEDULE: &[Turn] = {turns};
    const JOURNAL: usize = {journal:#x};
    const LOG_BYTES: usize = {log_bytes:#x};
}}",
            total = cells.total,
            lanes = model.threads.len() + 2,
            log_bytes = cells.log_bytes,
        )
    }

    fn walk(&mut self, unchecked: &Unchecked) -> Result {
        let Watching {
            model,
            schedule,
            cells,
            ..
        } = self.watching;
        let in_order = Vec::from_iter(0..model.threads.len());
        let (turns, points) = schedule.as_ref().map_or((&in_order, &[][..]), |schedule| {
            (&schedule.turns, &schedule.points)
        });
        let owners = Vec::from_iter(
            model
                .compositions
                .iter()
                .flat_map(|composition| &composition.aliases)
                .map(|alias| alias.thread),
        );
        let assertions = self.assertions();
        writeln!(
            self.out,
            "    #[inline(always)]\n    fn walk(monitor: &mut Monitor<Self>, turns: Range<usize>) {{"
        )?;
        for turn in 0..=turns.len() {
            let mut calls = String::new();
            for (bit, ((composition, index, aliases), point)) in
                assertions.iter().zip(points).enumerate()
            {
                if *point != Some(turn)
                    || unchecked.assertions.contains(&(*composition, *index))
                    || !gumbomon_log::is_claimed(model, (*composition, *index))
                {
                    continue;
                }
                let threads = aliases
                    .iter()
                    .fold(0u64, |set, alias| set | 1 << owners[*alias]);
                let arguments = Vec::from_iter(
                    aliases
                        .iter()
                        .map(|alias| format!("&at(cells, {})?", cells.aliases[*alias].at)),
                )
                .join(", ");
                let (name, cells) = (
                    ident(&model.compositions[*composition].name),
                    if aliases.is_empty() { "_" } else { "cells" },
                );
                writeln!(
                    calls,
                    "            monitor.assert({bit}, {threads:#b}, |{cells}| {{"
                )?;
                writeln!(
                    calls,
                    "                oracles::compositions::{name}::assertion_{index}({arguments})\n            }});"
                )?;
            }
            if let Some(thread) = turns.get(turn) {
                writeln!(
                    calls,
                    "            monitor.turn::<oracles::{}::Thread, {thread}>();",
                    ident(&model.threads[*thread].name)
                )?;
            }
            if !calls.is_empty() {
                writeln!(
                    self.out,
                    "        if turns.contains(&{turn}) {{\n{calls}        }}"
                )?;
            }
        }
        writeln!(self.out, "    }}")
    }

    fn names(&mut self) -> Result {
        let model = self.watching.model;
        writeln!(
            self.out,
            "\n    fn thread_name(thread: usize) -> defmt::Str {{\n        match thread {{"
        )?;
        for (index, name) in model
            .threads
            .iter()
            .map(|thread| thread.name.as_str())
            .chain(["system"])
            .enumerate()
        {
            writeln!(self.out, "            {index} => {},", interned(name))?;
        }
        writeln!(
            self.out,
            "            _ => {},\n        }}\n    }}",
            interned("dispatcher")
        )?;

        // One arm for each name, since every arm costs the monitor code.
        let mut places = std::collections::BTreeMap::<String, Vec<String>>::new();
        for (index, thread) in model.threads.iter().enumerate() {
            for (bit, clause) in thread.clauses.iter().enumerate() {
                places
                    .entry(clause.name.clone())
                    .or_default()
                    .push(format!("({index}, {bit})"));
            }
        }
        for (bit, at) in gumbomon_log::assertions(model).enumerate() {
            places
                .entry(self.assertion_name(at))
                .or_default()
                .push(format!("({}, {bit})", model.threads.len()));
        }
        writeln!(
            self.out,
            "\n    fn clause_name(thread: usize, clause: usize) -> defmt::Str {{\n        match (thread, clause) {{"
        )?;
        for (name, places) in places {
            writeln!(
                self.out,
                "            {} => {},",
                places.join(" | "),
                interned(&name)
            )?;
        }
        writeln!(
            self.out,
            "            _ => {},\n        }}\n    }}",
            interned("unknown")
        )
    }

    fn file(&mut self, placements: &[Placement], journal: usize, unchecked: &Unchecked) -> Result {
        let Watching { model, cells, .. } = self.watching;
        writeln!(
            self.out,
            "// {MARK}
//! The system as the monitor knows it. `gumbomon_protocol::tables` explains the fields.
#![allow(unused_imports, clippy::manual_range_patterns, clippy::match_single_binding)]

use core::ops::Range;

use gumbomon_monitor::{{Monitor, at}};
use gumbomon_probe::Geometry;
use gumbomon_protocol::inbox::Inbox;
use gumbomon_protocol::tables::*;

pub struct System;

const THREADS: [Thread; {}] = [",
            model.threads.len()
        )?;
        for (index, thread) in model.threads.iter().enumerate() {
            self.thread(index, thread, placements[index])?;
        }
        writeln!(self.out, "];")?;
        self.tables(journal)?;
        writeln!(self.out, "\nimpl gumbomon_monitor::System for System {{")?;
        writeln!(
            self.out,
            "    type Mask = [u64; {}];\n    type Frame = [u8; {}];",
            cells.mask_words, cells.frame_bytes
        )?;
        // One assertion may fail with different blame, and a reaction to it is logged too.
        let folds = gumbomon_log::assertions(model).count() * 3 / 2;
        writeln!(self.out, "    type PerAssertion<T> = [T; {folds}];\n")?;
        self.walk(unchecked)?;
        self.names()?;
        writeln!(self.out, "}}")
    }
}

/// A module that defines `System`. Its crate needs `oracles`, `defmt`, and gumbomon's monitor, probe
/// and protocol crates.
pub fn module(
    watching: &Watching,
    placements: &[Placement],
    journal: usize,
    unchecked: &Unchecked,
) -> String {
    let mut writer = Writer {
        watching,
        out: String::new(),
    };
    writer
        .file(placements, journal, unchecked)
        .expect("writing to a string cannot fail");
    writer.out
}
