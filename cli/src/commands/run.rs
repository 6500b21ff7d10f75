//! `gumbomon run`: builds a project, boots it and watches its log.

use std::io::Write;
use std::path::PathBuf;

use gumbomon_log::Builds;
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
    /// Have each thread keep a second account of its dispatches, and write those and the project's regions to this folder
    #[arg(long, value_name = "DIR")]
    witness: Option<PathBuf>,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let build = args.build.build(args.witness.is_some())?;
    let (mut machine, uart) = Machine::start(&build)?;
    let exit = follow::follow(
        Source::Machine(Box::new(uart)),
        Builds::only(build.manifest.clone()),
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
