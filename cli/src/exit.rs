//! Exit statuses, which scripts and CI rely on.

use std::io::ErrorKind;
use std::process::ExitCode;

/// How a command that understood its input ended. Errors exit with status 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Clean = 0,
    /// A violation, a refuted obligation or a stale file.
    Findings = 1,
    /// Data was lost, the monitor fell silent, or something could not be checked.
    Inconclusive = 3,
    /// What a shell reports for a process that Ctrl-C ended.
    Interrupted = 130,
}

/// What a shell reports for a process that `SIGPIPE` ended.
const BROKEN_PIPE: u8 = 141;

/// Turns a command's result into the process's exit status, printing its error if it has one.
pub fn conclude(result: anyhow::Result<Exit>) -> ExitCode {
    let error = match result {
        Ok(exit) => return ExitCode::from(exit as u8),
        Err(error) => error,
    };
    let io = error.downcast_ref::<std::io::Error>();
    if io.is_some_and(|io| io.kind() == ErrorKind::BrokenPipe) {
        return ExitCode::from(BROKEN_PIPE);
    }
    let style = anstyle::AnsiColor::Red.on_default().bold();
    anstream::eprintln!("{style}error{style:#}: {error:#}");
    ExitCode::from(2)
}
