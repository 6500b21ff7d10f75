//! Set-up and flashing, through the command line.

mod scripts;
mod setup;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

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
