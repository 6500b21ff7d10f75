//! `gumbomon build`, and the building that `run` and `flash` share with it.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::PathBuf;

use anyhow::Context;
use gumbomon_deploy::{Board, Sdk};
use gumbomon_model::{Model, ThreadId};
use gumbomon_project::Project;
use gumbomon_project::build::{self, Build, IMAGE, Request, Target};
use gumbomon_project::config::{Elide, Scenario};
use gumbomon_verifier::{Implementations, Level, removable};

use super::{generate, load};
use crate::exit::Exit;

/// Build a project's image for a board
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub build: Options,
}

/// What to build.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The folder with gumbomon.toml
    #[arg(default_value = ".")]
    pub project: PathBuf,
    /// sim, qemu, another board's name, or a board file [default: qemu with an SDK, else sim]
    #[arg(long)]
    pub board: Option<String>,
    /// Inject the faults of this scenario of the project
    #[arg(long)]
    pub scenario: Option<String>,
    /// End after this many frames [default: the scenario's, else never]
    #[arg(long, value_name = "N")]
    pub frames: Option<u64>,
    /// Watch the project's components with this model's contracts
    #[arg(long, value_name = "PATH")]
    pub model: Option<PathBuf>,
    /// Report every repeat of a finding, rather than a count
    #[arg(long)]
    pub no_fold: bool,
    /// Send every dispatch to the log, where the link allows
    #[arg(long)]
    pub trace: bool,
    /// Use seL4's debug kernel, which prints its own messages
    #[arg(long)]
    pub debug_kernel: bool,
    /// Leave out the probes and the monitor's work, as a baseline for benchmarks
    #[arg(long, hide = true)]
    pub unmonitored: bool,
}

/// Compiles a project's model, or another in its place.
pub fn model_of(project: &Project, other: Option<&PathBuf>) -> anyhow::Result<Model> {
    let system = project.config.system.clone().filter(|_| other.is_none());
    let paths = other.map_or_else(|| project.model_paths(), |path| vec![path.clone()]);
    load::model(
        &paths,
        &gumbomon_compiler::Options {
            system,
            thread: None,
        },
    )
    .map_err(|error| match project.system_error() {
        Some(located) if error.is::<load::NoRoot>() => located,
        _ => error,
    })
}

/// The components' sources, and the faults that a scenario may inject into them.
pub fn implementations(
    project: &Project,
    model: &Model,
    scenario: &Scenario,
) -> anyhow::Result<Implementations> {
    project.faults(model, scenario)?;
    let mut implementations = Implementations::default();
    for fault in &scenario.faults {
        let thread = model.thread_named(fault.thread.get_ref());
        implementations
            .faults
            .extend(thread.map(|thread| (thread, fault.name.get_ref().clone())));
    }
    for (id, thread) in model.threads.iter().enumerate() {
        let path = project.source(&thread.name);
        let text = std::fs::read_to_string(&path).with_context(|| {
            format!(
                "cannot read {}, the code of {}",
                path.display(),
                thread.name
            )
        })?;
        implementations.sources.insert(id, text);
    }
    Ok(implementations)
}

/// Finds the checks that proofs make needless, and lists them.
fn elide(
    project: &Project,
    model: &Model,
    scenario: &Scenario,
) -> anyhow::Result<BTreeSet<(ThreadId, usize)>> {
    let (level, implementations) = match project.config.elide {
        Elide::Nothing => return Ok(BTreeSet::new()),
        Elide::Tautologies => (Level::Default, Implementations::default()),
        Elide::Proven => (Level::Proven, implementations(project, model, scenario)?),
    };
    let removals = removable(model, &implementations, level, &Default::default());
    for removal in &removals {
        let thread = &model.threads[removal.thread];
        let line = format!(
            "Removed the check of {} in {}: {}",
            thread.clauses[removal.clause].name, thread.name, removal.reason
        );
        writeln!(anstream::stderr(), "{}", gumbomon_log::printable(&line))?;
    }
    Ok(removals
        .iter()
        .map(|removal| (removal.thread, removal.clause))
        .collect())
}

impl Options {
    /// Builds, with progress on standard error. With `witness`, each thread keeps a second account.
    pub fn build(&self, witness: bool) -> anyhow::Result<Build> {
        let project = Project::load(&self.project)?;
        let has_sdk = || Sdk::named().is_some() || Sdk::cached().is_ok_and(|dir| dir.exists());
        let target = match self
            .board
            .as_deref()
            .unwrap_or_else(|| if has_sdk() { "qemu" } else { "sim" })
        {
            "sim" => Target::Sim,
            name => Target::Board {
                board: Box::new(Board::find(name, &project.dir)?),
                debug_kernel: self.debug_kernel,
            },
        };
        let model = model_of(&project, self.model.as_ref())?;
        let platform = match &target {
            Target::Sim => "the simulator".into(),
            Target::Board { board, .. } => format!("seL4 on {}", board.name),
        };
        let scenario = project.scenario(self.scenario.as_deref())?;
        writeln!(
            anstream::stderr(),
            "Building {} for {platform}",
            self.project.display()
        )?;
        let request = Request {
            target,
            scenario: self.scenario.clone(),
            foreign_model: self.model.as_ref().map(std::path::absolute).transpose()?,
            frames: self.frames,
            fold: !self.no_fold,
            trace: self.trace,
            witness,
            elided: elide(&project, &model, &scenario)?,
            unmonitored: self.unmonitored,
        };
        let build = build::build(&project, &model, request)?;
        generate::warn_unchecked(&model, &build.unchecked)?;
        Ok(build)
    }
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let build = args.build.build(false)?;
    let product = if matches!(build.target, Target::Sim) {
        build.dir
    } else {
        build.dir.join(IMAGE)
    };
    writeln!(anstream::stdout(), "{}", product.display())?;
    Ok(Exit::Clean)
}
