//! `gumbomon doctor`: what is installed, and how to get the rest.

use std::io::Write;
use std::process::Command;

use anstyle::AnsiColor;
use anyhow::Result;
use clap::ValueEnum;
use gumbomon_deploy::{Sdk, sdk, toolchain};

use crate::exit::Exit;

/// List the tools that gumbomon uses, and how to install the missing ones
///
/// Exits with 0 if all are there, and with 1 if any is missing. The simulator needs only cargo.
#[derive(clap::Args)]
pub struct Args {
    /// Check only these
    #[arg(value_name = "TOOL")]
    tools: Vec<Tool>,
    /// Print nothing: only the exit status answers
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Tool {
    /// The Microkit SDK, to build for seL4
    Sdk,
    /// Rust for AArch64, to build for seL4
    RustTarget,
    /// A C compiler for AArch64, to build for seL4
    CCompiler,
    /// QEMU, to boot seL4 without a board
    Qemu,
    /// The solver behind `gumbomon check`
    Z3,
    /// All that booting seL4 under QEMU takes
    Sel4,
}

type Check = fn() -> Result<String>;

const CHECKS: [(Tool, &str, Check); 5] = [
    (Tool::Sdk, "Microkit SDK", || {
        Sdk::locate().map(|found| format!("{} in {}", sdk::VERSION, found.root().display()))
    }),
    (Tool::RustTarget, "Rust target", || {
        toolchain::rust_target().map(|()| toolchain::RUST_TARGET.into())
    }),
    (Tool::CCompiler, "C compiler", || {
        toolchain::c_compiler().map(version)
    }),
    (Tool::Qemu, "QEMU", || toolchain::qemu().map(version)),
    (Tool::Z3, "Z3", || toolchain::z3().map(version)),
];

fn version(command: Command) -> String {
    toolchain::version(command.get_program()).unwrap_or_default()
}

pub fn run(args: Args) -> Result<Exit> {
    let wanted = |tool| {
        args.tools.is_empty()
            || args.tools.contains(&tool)
            || (args.tools.contains(&Tool::Sel4) && tool != Tool::Z3)
    };
    let mut exit = Exit::Clean;
    for (_, name, check) in CHECKS.into_iter().filter(|(tool, ..)| wanted(*tool)) {
        let (color, state, detail) = match check() {
            Ok(found) => (AnsiColor::Green, "ok", found),
            Err(cure) => {
                exit = Exit::Findings;
                (AnsiColor::Red, "missing", format!("{cure:#}"))
            }
        };
        if !args.quiet {
            let style = color.on_default().bold();
            writeln!(
                anstream::stdout(),
                "{style}{state:<8}{style:#} {name:<13} {detail}"
            )?;
        }
    }
    Ok(exit)
}
