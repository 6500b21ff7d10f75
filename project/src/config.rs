//! `gumbomon.toml`, as written. `docs/projects.md` describes each key.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;

use serde::Deserialize;
use toml::Spanned;

/// The format that this release writes, and the only one so far.
pub const VERSION: i64 = 1;

/// A name, with its place in the file.
pub type Name = Spanned<String>;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub version: Spanned<i64>,
    #[serde(default = "default_model")]
    pub model: Vec<PathBuf>,
    pub system: Option<String>,
    pub composition: Option<Name>,
    pub specs: Option<PathBuf>,
    #[serde(default)]
    pub elide: Elide,
    #[serde(default)]
    pub monitor: Monitor,
    #[serde(default)]
    pub threads: BTreeMap<Name, Thread>,
    #[serde(default)]
    pub regions: BTreeMap<Name, Region>,
    #[serde(default)]
    pub reactions: Vec<Reaction>,
    #[serde(default)]
    pub gates: Vec<Gate>,
    #[serde(default)]
    pub scenarios: BTreeMap<String, Scenario>,
}

fn default_model() -> Vec<PathBuf> {
    vec!["model".into()]
}

/// Which run-time checks a proof may remove.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Elide {
    Nothing,
    /// Those that cannot fail on any value.
    #[default]
    Tautologies,
    /// Those too that are proven of the component's source.
    Proven,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Monitor {
    pub heartbeat_ms: Option<NonZero<u32>>,
    pub budget_us: Option<Spanned<NonZero<u32>>>,
    #[serde(default)]
    pub core: u8,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thread {
    /// The module of the project's crate that has its `initialize` and `compute`.
    pub module: Option<Name>,
    pub budget_us: Option<Spanned<NonZero<u32>>>,
    pub stack_bytes: Option<u32>,
    #[serde(default)]
    pub core: u8,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Region {
    pub threads: Vec<Name>,
    /// A device's physical address. Without one, the region is a page of memory.
    pub address: Option<Spanned<u64>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reaction {
    /// Left out for a property of a composition.
    pub thread: Option<Name>,
    pub clause: Option<Name>,
    pub action: Spanned<Action>,
    /// The thread that a signal goes to.
    pub to: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Log,
    Signal,
    Stop,
    Restart,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gate {
    /// `thread.port`, as is `to`. Without `to`, every connection from the port is gated.
    pub from: Name,
    pub to: Option<Name>,
    pub safe: Spanned<serde_json::Value>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(default)]
    pub description: String,
    pub frames: Option<u64>,
    #[serde(default)]
    pub faults: Vec<Fault>,
    #[serde(default)]
    pub expect: Vec<Expectation>,
    /// Added to the project's, as are `gates`.
    #[serde(default)]
    pub reactions: Vec<Reaction>,
    #[serde(default)]
    pub gates: Vec<Gate>,
    /// A core for `monitor` or for a thread, in place of the project's.
    #[serde(default)]
    pub cores: BTreeMap<Name, u8>,
    /// For the monitor and every thread, in place of their own.
    pub budget_us: Option<Spanned<NonZero<u32>>>,
    #[serde(default)]
    pub seed: u64,
    /// Negative numbers count down from 2^64.
    #[serde(default)]
    pub first_dispatch: i64,
    pub baud: Option<NonZero<u32>>,
    pub heartbeat_ms: Option<NonZero<u32>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    pub name: Name,
    /// A thread, or `monitor`.
    pub thread: Name,
    #[serde(default = "first_frame")]
    pub from: u64,
    pub to: Option<u64>,
}

fn first_frame() -> u64 {
    1
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expectation {
    pub kind: gumbomon_log::Kind,
    pub thread: Option<Name>,
    pub clauses: Option<Vec<String>>,
    pub blame: Option<Name>,
}
