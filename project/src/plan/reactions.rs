//! The project's reactions and gates, resolved against the model.

use anyhow::Result;
use gumbomon_model::{Connection, Model, Port, PortKind, ThreadId, Value};
use gumbomon_protocol::tables::Action;

use crate::Project;
use crate::config::{self, Name, Scenario};
use crate::project::suggestion;

pub struct Gate {
    pub connection: Connection,
    pub safe: Vec<u32>,
}

#[derive(Default)]
pub struct Reactions {
    /// Each is for a thread, or with `None` for the compositions, and for one of its clauses or all.
    pub rules: Vec<(Option<ThreadId>, Option<usize>, Action)>,
    pub gates: Vec<Gate>,
}

impl Reactions {
    pub fn new(project: &Project, model: &Model, scenario: &Scenario) -> Result<Self> {
        let mut reactions = Reactions::default();
        for reaction in project.config.reactions.iter().chain(&scenario.reactions) {
            reactions.add_reaction(project, model, reaction)?;
        }
        for gate in project.config.gates.iter().chain(&scenario.gates) {
            reactions.add_gate(project, model, gate)?;
        }
        Ok(reactions)
    }

    /// The channels that the monitor signals.
    pub fn signalled(&self) -> std::collections::BTreeSet<usize> {
        let channel = |(.., action): &(_, _, Action)| {
            if let Action::Signal(channel) = action {
                Some(usize::from(*channel))
            } else {
                None
            }
        };
        self.rules.iter().filter_map(channel).collect()
    }

    fn add_reaction(
        &mut self,
        project: &Project,
        model: &Model,
        reaction: &config::Reaction,
    ) -> Result<()> {
        let thread = reaction
            .thread
            .as_ref()
            .map(|name| project.thread(model, name))
            .transpose()?;
        let named: Vec<(&str, usize)> = match thread {
            Some(thread) => model.threads[thread]
                .clauses
                .iter()
                .map(|clause| clause.name.as_str())
                .zip(0..)
                .collect(),
            None => {
                let assertions = gumbomon_log::assertions(model).enumerate();
                let properties = |(bit, at)| {
                    gumbomon_log::properties(model, at)
                        .map(move |property| (property.name.as_str(), bit))
                };
                assertions.flat_map(properties).collect()
            }
        };
        let clauses = match (&reaction.clause, thread) {
            (None, None) => {
                return Err(project.error(
                    &reaction.action,
                    "a reaction needs a `thread`, a `clause` or both",
                ));
            }
            (None, Some(_)) => vec![None],
            (Some(clause), _) => {
                let found = Vec::from_iter(
                    named
                        .iter()
                        .filter(|(name, _)| name == clause.get_ref())
                        .map(|(_, index)| Some(*index)),
                );
                if found.is_empty() {
                    let owner = reaction
                        .thread
                        .as_ref()
                        .map_or("the compositions have no property".into(), |name| {
                            format!("`{name}` has no clause")
                        });
                    return Err(project.error(
                        clause,
                        format!(
                            "{owner} `{clause}`{}",
                            suggestion(clause.get_ref(), named.iter().map(|(name, _)| *name))
                        ),
                    ));
                }
                found
            }
        };
        let action = match (reaction.action.get_ref(), &reaction.to) {
            (config::Action::Signal, Some(to)) => Action::Signal(project.thread(model, to)? as u8),
            (config::Action::Signal, None) => {
                return Err(project.error(
                    &reaction.action,
                    "a signal needs `to`, the thread that gets it",
                ));
            }
            (_, Some(to)) => return Err(project.error(to, "only a signal goes `to` a thread")),
            (config::Action::Log, None) => Action::Log,
            (config::Action::Stop, None) => Action::Stop,
            (config::Action::Restart, None) => Action::Restart,
        };
        self.rules
            .extend(clauses.into_iter().map(|clause| (thread, clause, action)));
        Ok(())
    }

    fn add_gate(&mut self, project: &Project, model: &Model, gate: &config::Gate) -> Result<()> {
        let from = port(project, model, &gate.from, "output", |thread| {
            &model.threads[thread].outputs
        })?;
        let to = gate
            .to
            .as_ref()
            .map(|to| {
                port(project, model, to, "input", |thread| {
                    &model.threads[thread].inputs
                })
            })
            .transpose()?;
        let output = &model.threads[from.0].outputs[from.1];
        if output.kind == PortKind::Event {
            return Err(project.error(
                &gate.from,
                "an event port has no value that a gate could make safe",
            ));
        }
        let value = Value::from_json(model, output.ty, gate.safe.get_ref())
            .map_err(|error| project.error(&gate.safe, error))?;
        let mut safe = Vec::new();
        value.write_cells(model, output.ty, &mut safe);

        let chosen = |link: &&Connection| {
            (link.sender, link.output) == from
                && to.is_none_or(|to| to == (link.receiver, link.input))
        };
        let connections = Vec::from_iter(model.connections.iter().filter(chosen).copied());
        if connections.is_empty() {
            return Err(project.error(
                gate.to.as_ref().unwrap_or(&gate.from),
                "the model has no such connection",
            ));
        }
        if self
            .gates
            .iter()
            .any(|earlier| connections.contains(&earlier.connection))
        {
            return Err(project.error(&gate.from, "this connection already has a gate"));
        }
        self.gates
            .extend(connections.into_iter().map(|connection| Gate {
                connection,
                safe: safe.clone(),
            }));
        Ok(())
    }
}

fn port<'m>(
    project: &Project,
    model: &Model,
    path: &Name,
    side: &str,
    ports: impl Fn(ThreadId) -> &'m Vec<Port>,
) -> Result<(ThreadId, usize)> {
    let (thread, name) = path
        .get_ref()
        .rsplit_once('.')
        .ok_or_else(|| project.error(path, "a port is written `thread.port`"))?;
    let thread = project.thread_called(model, path, thread)?;
    let index = ports(thread)
        .iter()
        .position(|port| port.name == name)
        .ok_or_else(|| {
            project.error(
                path,
                format!(
                    "the thread has no {side} `{name}`{}",
                    suggestion(name, ports(thread).iter().map(|port| port.name.as_str()))
                ),
            )
        })?;
    Ok((thread, index))
}
