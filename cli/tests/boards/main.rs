//! Set-up and flashing, through the command line.

mod booting;
mod flashing;
mod scripts;
mod setup;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gumbomon_deploy::{Board, Sdk, toolchain};

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn gumbomon() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gumbomon"));
    command.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("pds"),
    );
    command
}

/// Runs `command`, checks its exit status, and returns all that it printed, standard error first.
#[track_caller]
fn exits(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{text}");
    text
}

#[track_caller]
fn assert_has(text: &str, expected: &str) {
    assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
}

/// Writes a shell script that stands in for a program.
fn stub(path: &Path, body: &str) {
    // A child writes it: a file that this process held open while another test forked could not be run.
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    exits(
        Command::new("sh")
            .args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#])
            .arg(path)
            .arg(body),
        0,
    );
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

/// Lets a test go on with `let Some(..) = possible(..) else { return }`, or says why it cannot.
fn possible<T>(condition: anyhow::Result<T>) -> Option<T> {
    let skip = |reason: &anyhow::Error| {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let line = format!("SKIPPED {test}: {reason:#}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    };
    condition.inspect_err(skip).ok()
}

/// The built-in board `name`, if this machine can build for it.
fn buildable(name: &str) -> anyhow::Result<Board> {
    let board = Board::find(name, repository())?;
    Sdk::locate()?.board_dir(&board.microkit_board, "release")?;
    toolchain::rust_target()?;
    toolchain::c_compiler()?;
    Ok(board)
}

fn isolette() -> PathBuf {
    repository().join("examples/isolette-dp")
}

/// `gumbomon flash` for the Isolette's demo, with no route yet.
fn flash(board: &str) -> Command {
    let mut command = gumbomon();
    command
        .arg("flash")
        .arg(isolette())
        .args(["--scenario", "demo", "--board", board]);
    command
}
