//! Reading the log: damage, explanations, recordings, replay, reports and `watch`.

mod browser;
mod damage;
mod explain;
mod line;
mod outputs;
mod recordings;
mod replay;
mod watch;

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use gumbomon_log::Manifest;
use gumbomon_log::recording::{Entry, Reader};
use gumbomon_testkit::skip;
use serde_json::Value as Json;

/// The Simple Isolette's demo on seL4 under QEMU, in version 1 of the format. Every later version
/// of the tool must open these, so they are never made again.
const TRACED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/log/fixtures/v1-traced.rec"
);
const UNTRACED: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/log/fixtures/v1-untraced.rec"
);

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name("examples")
        .join(name)
}

fn in_shared_target(mut command: Command) -> Command {
    command.env(
        "CARGO_TARGET_DIR",
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("pds"),
    );
    command
}

fn gumbomon() -> Command {
    in_shared_target(Command::new(env!("CARGO_BIN_EXE_gumbomon")))
}

#[derive(Debug)]
struct Ran {
    status: i32,
    out: String,
    err: String,
}

fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        status: output.status.code().unwrap_or(-1),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

impl Ran {
    #[track_caller]
    fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "{}{}", self.err, self.out);
        self
    }

    #[track_caller]
    fn says(self, expected: &str) -> Self {
        assert!(
            self.out.contains(expected) || self.err.contains(expected),
            "expected {expected:?} in:\n{}{}",
            self.err,
            self.out
        );
        self
    }

    /// The findings and the summary.
    fn json(&self) -> (Vec<Json>, Json) {
        let mut lines = Vec::from_iter(
            self.out
                .lines()
                .map(|line| serde_json::from_str::<Json>(line).unwrap()),
        );
        let summary = lines
            .pop()
            .unwrap_or_else(|| panic!("no summary: {}", self.err));
        (lines, summary)
    }
}

/// A recording's build, and the bytes that came down the line.
fn contents(recording: &str) -> (Manifest, Vec<u8>) {
    let (mut build, mut line) = (None, Vec::new());
    for entry in Reader::new(File::open(recording).unwrap()).unwrap() {
        match entry.unwrap() {
            Entry::Build(manifest) => build = Some(Manifest::clone(&manifest)),
            Entry::Bytes(bytes) => line.extend(bytes),
            _ => {}
        }
    }
    (build.unwrap(), line)
}

/// A folder that is no project, but has this build.
fn folder_with(manifest: &Manifest) -> tempfile::TempDir {
    let dir = tempfile::tempdir().unwrap();
    let build = dir.path().join(format!("builds/{:016x}", manifest.build));
    std::fs::create_dir_all(&build).unwrap();
    std::fs::write(
        build.join("manifest.json"),
        serde_json::to_vec(manifest).unwrap(),
    )
    .unwrap();
    dir
}
