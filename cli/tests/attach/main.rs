//! `gumbomon attach`, through the command line.

mod boots;
mod descriptions;
mod sdk;

use std::path::{Path, PathBuf};
use std::process::Command;

use gumbomon_deploy::{Sdk, toolchain};
use gumbomon_testkit::{exits, needed, repository};

const TOOL: &str = env!("CARGO_BIN_EXE_gumbomon");

fn command(program: impl AsRef<std::ffi::OsStr>, dir: &Path, arguments: &str) -> Command {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("pds");
    let mut command = Command::new(program);
    command.current_dir(dir).env("CARGO_TARGET_DIR", target);
    command.args(arguments.split_whitespace());
    command
}

#[track_caller]
fn assert_has(text: &str, expected: &[&str]) {
    for expected in expected {
        gumbomon_testkit::assert_has(text, expected);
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
