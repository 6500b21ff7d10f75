//! A scenario's names, checked against the model and the components.

use std::fs;

use anyhow::{Result, bail};
use gumbomon_log::Expected;
use gumbomon_model::Model;
use gumbomon_protocol::channel;
use gumbomon_protocol::settings::{Fault, MAX_FAULTS};

use crate::Project;
use crate::config::Scenario;
use crate::project::suggestion;

/// What `thread` says in a fault, or a key of `cores`, to mean the monitor.
pub const MONITOR: &str = "monitor";

/// The faults that the run time can inject into any thread.
const THREAD_FAULTS: [&str; 13] = [
    "corrupt",
    "false-inputs",
    "false-outputs",
    "hang",
    "invalid-index",
    "invalid-value",
    "no-snapshot",
    "panic",
    "scribble",
    "segfault",
    "slow",
    "spin",
    "tamper-state",
];
const MONITOR_FAULTS: [&str; 4] = ["hang", "segfault", "spin", "stall"];

impl Project {
    /// The scenario of this name. No name, or `nominal` where the project does not define it, is an empty one.
    pub fn scenario(&self, name: Option<&str>) -> Result<Scenario> {
        let scenarios = &self.config.scenarios;
        match name.map(|name| (name, scenarios.get(name))) {
            Some((_, Some(scenario))) => Ok(scenario.clone()),
            None | Some(("nominal", None)) => Ok(Scenario::default()),
            Some((name, None)) => bail!(
                "the project has no scenario `{name}`{}",
                suggestion(name, scenarios.keys().map(String::as_str))
            ),
        }
    }

    /// The names in the `injected!` calls of the project's sources.
    fn own_faults(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut pending = vec![self.dir.join("src")];
        while let Some(path) = pending.pop() {
            pending.extend(
                fs::read_dir(&path)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .map(|entry| entry.path()),
            );
            let text = fs::read_to_string(&path).unwrap_or_default();
            names.extend(
                text.split("injected!")
                    .skip(1)
                    .filter_map(|call| call.split('"').nth(1))
                    .map(String::from),
            );
        }
        names
    }

    pub fn faults(&self, model: &Model, scenario: &Scenario) -> Result<Vec<Fault>> {
        if let Some(extra) = scenario.faults.get(MAX_FAULTS) {
            return Err(self.error(
                &extra.name,
                format!("a scenario can have at most {MAX_FAULTS} faults"),
            ));
        }
        let own = if scenario.faults.is_empty() {
            Vec::new()
        } else {
            self.own_faults()
        };
        let faults = scenario.faults.iter().map(|fault| {
            let (target, known) = match fault.thread.get_ref().as_str() {
                MONITOR => (channel::MONITOR, Vec::from(MONITOR_FAULTS)),
                _ => (
                    self.thread(model, &fault.thread)?,
                    own.iter()
                        .map(String::as_str)
                        .chain(THREAD_FAULTS)
                        .collect(),
                ),
            };
            let name = fault.name.get_ref().as_str();
            if !known.contains(&name) {
                let message = format!(
                    "`{name}` is neither built in nor named by an `injected!`{}",
                    suggestion(name, known)
                );
                return Err(self.error(&fault.name, message));
            }
            if fault.to.is_some_and(|to| to < fault.from) {
                return Err(self.error(&fault.name, "the fault ends before it begins"));
            }
            let id = gumbomon_component::fault_id(name);
            Ok(Fault {
                id,
                target: target as u8,
                from: fault.from,
                to: fault.to.unwrap_or(u64::MAX),
            })
        });
        faults.collect()
    }

    pub fn expected(&self, model: &Model, scenario: &Scenario) -> Result<Vec<Expected>> {
        let thread = |name: &Option<_>| {
            name.as_ref()
                .map(|name| self.thread(model, name))
                .transpose()
        };
        let expected = scenario.expect.iter().map(|expect| {
            Ok(Expected {
                kind: expect.kind,
                thread: thread(&expect.thread)?,
                clauses: expect.clauses.clone(),
                blame: thread(&expect.blame)?,
            })
        });
        expected.collect()
    }
}
