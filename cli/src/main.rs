//! The `gumbomon` command.

mod commands;
mod exit;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A GUMBO contract monitor for seL4.
#[derive(Parser)]
#[command(name = "gumbomon", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Flash(commands::flash::Args),
    Gen(commands::generate::Args),
    Eval(commands::eval::Args),
    Check(commands::check::Args),
    Sdk(commands::sdk::Args),
    Doctor(commands::doctor::Args),
}

fn main() -> ExitCode {
    exit::conclude(match Cli::parse().command {
        Command::Flash(args) => commands::flash::run(args),
        Command::Gen(args) => commands::generate::run(args),
        Command::Eval(args) => commands::eval::run(args),
        Command::Check(args) => commands::check::run(args),
        Command::Sdk(args) => commands::sdk::run(args),
        Command::Doctor(args) => commands::doctor::run(args),
    })
}
