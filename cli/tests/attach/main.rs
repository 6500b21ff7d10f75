//! `gumbomon attach`, through the command line.

mod boots;
mod descriptions;
mod sdk;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use gumbomon_deploy::{Sdk, toolchain};

const TOOL: &str = env!("CARGO_BIN_EXE_gumbomon");

fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn command(program: impl AsRef<std::ffi::OsStr>, dir: &Path, arguments: &str) -> Command {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pds");
    let mut command = Command::new(program);
    command.current_dir(dir).env("CARGO_TARGET_DIR", target);
    command.args(arguments.split_whitespace());
    command
}

/// Runs `command`, checks its exit status, and gives all that it printed.
#[track_caller]
fn exits(command: &mut Command, status: i32) -> String {
    let output = command.output().unwrap();
    let text = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{command:?}\n{text}");
    text
}

#[track_caller]
fn assert_has(text: &str, expected: &[&str]) {
    for expected in expected {
        assert!(text.contains(expected), "expected {expected:?} in:\n{text}");
    }
}

/// A scratch folder with a space in its name, and copies of the files of `from`.
fn scratch(from: Option<PathBuf>) -> tempfile::TempDir {
    let dir = tempfile::Builder::new()
        .prefix("my system")
        .tempdir()
        .unwrap();
    for entry in from.iter().flat_map(|from| from.read_dir().unwrap()) {
        let entry = entry.unwrap();
        if entry.path().is_file() {
            std::fs::copy(entry.path(), dir.path().join(entry.file_name())).unwrap();
        }
    }
    dir
}

/// What a test needs, or `None` after saying why it cannot run.
fn needed<T>(found: anyhow::Result<T>) -> Option<T> {
    let skip = |reason: &anyhow::Error| {
        let test = std::thread::current().name().unwrap_or_default().to_owned();
        let line = format!("SKIPPED {test}: {reason:#}\n");
        std::io::stderr().write_all(line.as_bytes()).unwrap();
    };
    found.inspect_err(skip).ok()
}

/// The SDK, if this machine can also build C programs for it.
fn c_tools() -> anyhow::Result<Sdk> {
    for tool in ["clang", "ld.lld", "make"] {
        anyhow::ensure!(
            toolchain::version(tool).is_some(),
            "{tool} is not installed"
        );
    }
    Sdk::locate()
}

/// Builds `NAME.elf` from a C file, which may use what is in the folder `gumbomon`.
fn compile(sdk: &Sdk, dir: &Path, board: &str, name: &str, inputs: &str) {
    let board = sdk.board_dir(board, "release").unwrap();
    let options = format!(
        "--target=aarch64-none-elf -O1 -Wall -Werror -ffreestanding -mstrict-align -nostdlib \
         -Igumbomon {inputs} -o {name}.elf"
    );
    let mut clang = command("clang", dir, &options);
    clang.arg("-I").arg(board.join("include"));
    clang.arg(board.join("lib/libmicrokit.a"));
    exits(clang.arg("-T").arg(board.join("lib/microkit.ld")), 0);
}

fn microkit(sdk: &Sdk, dir: &Path, board: &str, system: &str) -> Command {
    let options = format!("{system} --search-path . gumbomon --board {board} --config release");
    command(sdk.tool(), dir, &options)
}

/// A model whose threads each have a clause. A thread is its name and its period.
fn model(threads: &[(&str, &str)]) -> String {
    let threads = threads.iter().map(|(name, period)| {
        format!(
            "  thread {name}\n    features count: out data port Base_Types::Unsigned_32;\n    \
             properties Dispatch_Protocol => Periodic; Period => {period};\n    \
             annex GUMBO {{** integration guarantee small: count < 1000; **}};\n  end {name};\n"
        )
    });
    let threads = String::from_iter(threads);
    format!("package Small public\n  with Base_Types;\n{threads}end Small;\n")
}
