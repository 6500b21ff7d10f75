//! `gumbomon check` as users run it.

/// Ends a test that cannot run without Z3.
macro_rules! needs_z3 {
    () => {
        if !gumbomon_testkit::installed("z3") {
            return;
        }
    };
}

mod models;
mod projects;

use std::path::Path;
use std::process::Command;

use serde_json::Value as Json;

struct Run {
    status: i32,
    stdout: String,
    stderr: String,
}

impl Run {
    fn of(command: &mut Command) -> Run {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run {
            status: output.status.code().unwrap(),
            stdout,
            stderr,
        }
    }

    fn lines(&self) -> Vec<Json> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

/// The command, in a folder that also holds its cache.
fn gumbomon(dir: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gumbomon"));
    command
        .current_dir(dir)
        .env("XDG_CACHE_HOME", dir.join("cache"));
    command
}

/// Runs `check`, with so much time that a busy machine changes nothing.
fn check(dir: &Path, args: &[&str]) -> Run {
    Run::of(
        gumbomon(dir)
            .args(["check", "--timeout", "120000"])
            .args(args),
    )
}
