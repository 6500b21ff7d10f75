//! `new --model` and then `run`, on the public models in `GUMBOMON_CORPUS`.
//!
//! Skeletons break their contracts, so there are findings. What must hold is that every dispatch is judged.

use std::fs;
use std::path::{Path, PathBuf};

use gumbomon_compiler::{compile, read};
use gumbomon_model::Protocol;
use gumbomon_project::Project;
use gumbomon_project::plan::Plan;

use crate::{TOOL, can_boot, gumbomon, run, scratch, skip};

const FRAMES: u64 = 12;
/// Between them: both languages, compositions, sporadic threads, arrays and spec functions.
const TELLING: [&str; 3] = ["multi-composition", "prod-cons", "structs-arrays-sysml"];
/// It compares a struct with a float.
const ILL_TYPED: &str = "temp-control-sporadic";

fn corpus() -> Option<PathBuf> {
    gumbomon_testkit::corpus().map(|path| path.canonicalize().unwrap())
}

fn make(corpus: &Path, name: &str, board: &str) -> PathBuf {
    let dir = scratch(&format!("corpus-{board}/{name}"));
    let model = corpus.join(name).join("model");
    let status = if name == ILL_TYPED { 2 } else { 0 };
    gumbomon(
        &dir,
        &["new", ".", "--model", model.to_str().unwrap()],
        status,
    );
    dir
}

fn assert_all_is_judged(dir: &Path, board: &str) {
    let summary = run(TOOL, dir, board, FRAMES);
    let model = compile(read(&[dir.join("model")]).unwrap(), &Default::default());
    let model = model.model.unwrap();
    let plan = Plan::new(&Project::load(dir).unwrap(), &model, &Default::default());
    let schedule = plan.unwrap().watching.schedule.unwrap();
    // A skeleton sends no event, so a sporadic thread only initializes.
    let periodic =
        (schedule.turns.iter()).filter(|&&id| model.threads[id].protocol == Protocol::Periodic);
    let dispatches: u64 = periodic
        .map(|&id| FRAMES.div_ceil(schedule.periods[id]))
        .sum();
    let context = format!("{}: {summary}", dir.display());
    assert_eq!(
        summary["judged"],
        dispatches + model.threads.len() as u64,
        "{context}"
    );
    for kind in [
        "state",
        "connection",
        "missed",
        "overrun",
        "crash",
        "malformed",
    ] {
        assert!(summary["kinds"][kind].is_null(), "{context}");
    }
}

#[test]
fn every_model_makes_a_project_that_runs_in_the_simulator() {
    let Some(corpus) = corpus() else {
        return;
    };
    let all = std::env::var_os("GUMBOMON_ALL_MODELS").is_some();
    let names = fs::read_dir(&corpus)
        .unwrap()
        .map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    let (mut ran, mut left) = (0, 0);
    for name in names.filter(|name| corpus.join(name).join("model").is_dir()) {
        let dir = make(&corpus, &name, "sim");
        if name == ILL_TYPED {
            assert_eq!(fs::read_dir(dir).unwrap().count(), 0);
        } else if all || TELLING.contains(&&*name) {
            assert_all_is_judged(&dir, "sim");
            ran += 1;
        } else {
            left += 1;
        }
    }
    assert!(ran >= TELLING.len());
    if left > 0 {
        skip(format!(
            "GUMBOMON_ALL_MODELS is not set, so {left} of {} models were made but not run",
            ran + left
        ));
    }
}

#[test]
fn the_firewall_runs_on_sel4() {
    if let Some(corpus) = corpus().filter(|_| can_boot()) {
        assert_all_is_judged(&make(&corpus, "open-platform", "qemu"), "qemu");
    }
}
