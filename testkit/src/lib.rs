//! What the other crates' tests have in common.

use std::fmt::Display;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Says that the running test, or a part of it, cannot run. `scripts/test` lists these lines.
pub fn skip(reason: impl Display) {
    let thread = std::thread::current();
    let line = format!(
        "SKIPPED {}: {reason:#}\n",
        thread.name().unwrap_or("a test")
    );
    // libtest would capture `eprintln!`.
    std::io::stderr().write_all(line.as_bytes()).unwrap();
}

/// What a test needs, or `None` after saying why it cannot run.
pub fn needed<T>(found: Result<T, impl Display>) -> Option<T> {
    found.map_err(skip).ok()
}

/// Whether a program can be run. If not, says that the test cannot.
pub fn installed(program: &str) -> bool {
    let ran = Command::new(program).arg("--help").output();
    needed(ran.map_err(|_| format!("{program} is not installed"))).is_some()
}

/// The folder of HAMR's public models, or `None` after saying that the test cannot run.
pub fn corpus() -> Option<PathBuf> {
    needed(std::env::var_os("GUMBOMON_CORPUS").ok_or("GUMBOMON_CORPUS is not set"))
        .map(PathBuf::from)
}

/// Checks a command's exit status, and gives its standard output and standard error.
#[track_caller]
pub fn outputs(command: &mut Command, status: i32) -> (String, String) {
    let output = command.output().unwrap();
    let [out, error] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let tail = &out[out.floor_char_boundary(out.len().saturating_sub(8000))..];
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}\n{error}\n{tail}"
    );
    (out, error)
}

/// Checks a command's exit status, and gives all that it printed, standard error first.
#[track_caller]
pub fn exits(command: &mut Command, status: i32) -> String {
    let (out, error) = outputs(command, status);
    error + &out
}

#[track_caller]
pub fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}
