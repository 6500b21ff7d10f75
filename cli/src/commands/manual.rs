//! Shell completions and man pages, from the definition of the command line.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::exit::Exit;

/// Print the script that completes gumbomon's commands in a shell
#[derive(clap::Args)]
pub struct Completions {
    shell: clap_complete::Shell,
}

/// Write a man page for each command
#[derive(clap::Args)]
pub struct Man {
    /// The folder for the pages, such as ~/.local/share/man/man1
    dir: PathBuf,
}

pub fn completions(args: Completions, mut cli: clap::Command) -> Result<Exit> {
    // The generator panics where it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut cli, "gumbomon", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Exit::Clean)
}

pub fn man(args: Man, cli: clap::Command) -> Result<Exit> {
    std::fs::create_dir_all(&args.dir)
        .and_then(|()| clap_mangen::generate_to(cli, &args.dir))
        .with_context(|| format!("cannot write to {}", args.dir.display()))?;
    Ok(Exit::Clean)
}
