//! Set-up and flashing, through the command line.

mod booting;
mod flashing;
mod scripts;
mod setup;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use gumbomon_deploy::{Board, Sdk, toolchain};
use gumbomon_testkit::{assert_has, exits, needed, repository};

fn gumbomon() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gumbomon"));
    command.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("pds"),
    );
    command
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
