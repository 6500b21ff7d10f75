//! The `gumbomon` command.

mod commands;
mod exit;
mod follow;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

const EXIT_STATUS: &str = "\
Exit status:
  0  clean
  1  findings, or a refuted obligation
  2  bad usage or input
  3  inconclusive: data lost, monitor silent, clauses unchecked or no solver";

/// A GUMBO contract monitor for seL4.
#[derive(Parser)]
#[command(name = "gumbomon", version, after_help = EXIT_STATUS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(commands::run::Args),
    Watch(commands::watch::Args),
    Build(commands::build::Args),
    Flash(commands::flash::Args),
    Gen(commands::generate::Args),
    Eval(commands::eval::Args),
    Check(commands::check::Args),
    Replay(commands::replay::Args),
    Report(commands::report::Args),
    New(commands::new::Args),
    Attach(commands::attach::Args),
    Sdk(commands::sdk::Args),
    Doctor(commands::doctor::Args),
    Completions(commands::manual::Completions),
    Man(commands::manual::Man),
}

fn main() -> ExitCode {
    exit::conclude(match Cli::parse().command {
        Command::Run(args) => commands::run::run(args),
        Command::Watch(args) => commands::watch::run(args),
        Command::Build(args) => commands::build::run(args),
        Command::Flash(args) => commands::flash::run(args),
        Command::Gen(args) => commands::generate::run(args),
        Command::Eval(args) => commands::eval::run(args),
        Command::Check(args) => commands::check::run(args),
        Command::Replay(args) => commands::replay::run(args),
        Command::Report(args) => commands::report::run(args),
        Command::New(args) => commands::new::run(args),
        Command::Attach(args) => commands::attach::run(args),
        Command::Sdk(args) => commands::sdk::run(args),
        Command::Doctor(args) => commands::doctor::run(args),
        Command::Completions(args) => commands::manual::completions(args, Cli::command()),
        Command::Man(args) => commands::manual::man(args, Cli::command()),
    })
}
