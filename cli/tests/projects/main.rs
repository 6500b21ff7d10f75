//! Making, installing and running projects, as a user does.

mod config;
mod corpus;
mod install;
mod manual;
mod new;
mod tutorial;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use gumbomon_testkit::{assert_has, exits, repository, skip};
use serde_json::Value as Json;

const TOOL: &str = env!("CARGO_BIN_EXE_gumbomon");

fn tmp() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR"))
}

/// An empty folder. Its path is the same on every run, so that what was compiled for it is reused.
fn scratch(name: &str) -> PathBuf {
    let dir = tmp().join("projects").join(name);
    if dir.exists() {
        fs::remove_dir_all(&dir).unwrap();
    }
    fs::create_dir_all(&dir).unwrap();
    dir
}

/// A program that runs in `dir`, and compiles into the folder that all tests share.
fn command(program: impl AsRef<Path>, dir: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(program.as_ref());
    command.current_dir(dir).args(args);
    command.env("CARGO_TARGET_DIR", tmp().join("pds"));
    command
}

#[track_caller]
fn gumbomon(dir: &Path, args: &[&str], status: i32) -> String {
    exits(&mut command(TOOL, dir, args), status)
}

fn can_boot() -> bool {
    let doctor = command(TOOL, tmp(), &["doctor", "--quiet", "sel4"]).status();
    let ready = doctor.unwrap().success();
    if !ready {
        skip("`gumbomon doctor sel4` finds a tool missing");
    }
    ready
}

/// Runs the project in `dir`, which must end with nothing lost, and returns the summary.
#[track_caller]
fn run(tool: impl AsRef<Path>, dir: &Path, board: &str, frames: u64) -> Json {
    let args = ["run", "--format", "json", "--board", board, "--frames"];
    let mut command = command(tool, dir, &args);
    let output = command.arg(frames.to_string()).output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|s| String::from_utf8_lossy(s));
    let context = format!("{}:\n{stderr}\n{stdout}", dir.display());
    assert!(matches!(output.status.code(), Some(0 | 1 | 3)), "{context}");
    let summary: Json = serde_json::from_str(stdout.lines().last().expect(&context)).unwrap();
    assert_eq!(summary["board"], board, "{context}");
    assert_eq!(summary["frames"], frames, "{context}");
    assert_eq!(summary["silent"], false, "{context}");
    for count in [
        "lost",
        "unseen_findings",
        "damaged_frames",
        "missing_frames",
    ] {
        assert_eq!(summary[count], 0, "{count} in {context}");
    }
    summary
}

/// Everything below a folder. A folder has no contents.
fn tree(dir: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let mut found = BTreeMap::new();
    let mut pending = vec![dir.to_owned()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            let contents = fs::read(&path).unwrap_or_default();
            found.insert(path.strip_prefix(dir).unwrap().into(), contents);
            pending.extend(path.is_dir().then_some(path));
        }
    }
    found
}

fn text(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

#[track_caller]
fn edit(path: impl AsRef<Path>, from: &str, to: &str) {
    let old = text(&path);
    assert_has(&old, from);
    fs::write(path, old.replacen(from, to, 1)).unwrap();
}

/// A scratch folder with the tutorial's `Tank.sysml`, and the project `plant` made from it.
fn plant(name: &str) -> (PathBuf, PathBuf) {
    let dir = scratch(name);
    fs::write(dir.join("Tank.sysml"), tutorial::model()).unwrap();
    gumbomon(&dir, &["new", "plant", "--model", "Tank.sysml"], 0);
    (dir.clone(), dir.join("plant"))
}
