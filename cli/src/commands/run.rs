//! `gumbomon run`: builds a project, boots it and watches its log.

use std::io::Write;
use std::path::PathBuf;

use gumbomon_log::Builds;
use gumbomon_project::Project;
use gumbomon_project::launch::Machine;

use super::build;
use crate::exit::Exit;
use crate::follow::{self, Source};

/// Build a project, boot it under QEMU or in the simulator, and watch its log
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    build: build::Options,
    #[command(flatten)]
    output: follow::Options,
    /// With --record, do not trace: keep only findings and the dispatches before them
    #[arg(long, requires = "record", conflicts_with = "trace")]
    no_trace: bool,
    /// Have each thread keep a second account of its dispatches, and write those and the project's regions to this folder
    #[arg(long, value_name = "DIR")]
    witness: Option<PathBuf>,
}

pub fn run(mut args: Args) -> anyhow::Result<Exit> {
    args.output.check()?;
    args.build.trace |= args.output.record.is_some() && !args.no_trace;
    let build = args.build.build(args.witness.is_some())?;
    let (mut machine, uart) = Machine::start(&build)?;
    let exit = follow::follow(
        Source::Machine(Box::new(uart)),
        Builds::only(build.manifest.clone()).in_folder(&build.dir),
        Some(&Project::load(&args.build.project)?),
        &args.output,
    )?;
    for complaint in machine.stop()?.lines() {
        writeln!(anstream::stderr(), "{}", gumbomon_log::printable(complaint))?;
    }
    if let Some(dir) = &args.witness {
        machine.dump(&build, dir)?;
    }
    Ok(exit)
}
