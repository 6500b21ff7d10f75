//! What the verifier finds in public models.

use std::path::PathBuf;

use gumbomon_model::Source;
use gumbomon_verifier::Obligation::*;
use gumbomon_verifier::{Outcome, Status};

use crate::{check, compiled, summary};
use gumbomon_testkit::corpus;

fn sources(folder: PathBuf) -> Vec<Source> {
    gumbomon_compiler::read(&[folder.join("model")]).unwrap()
}

/// The outcomes of the thread whose name has this in it.
fn of(outcomes: &[Outcome], thread: &str) -> Vec<Outcome> {
    outcomes
        .iter()
        .filter(|outcome| outcome.thread.contains(thread))
        .cloned()
        .collect()
}

#[test]
fn every_model_is_decided_but_for_its_spec_functions() {
    needs_z3!();
    let Some(corpus) = corpus() else { return };
    let folders = corpus
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders
        .filter(|folder| folder.join("model").is_dir())
        .collect();
    assert!(folders.len() >= 17);
    for folder in folders {
        let mut sources = sources(folder.clone());
        // The sporadic controller compares a struct with a number, which is a type error.
        for source in &mut sources {
            source.text = source
                .text
                .replace("latestTemp == f32", "latestTemp.degrees == f32");
        }
        for outcome in check(&compiled(sources)) {
            let is_decided = matches!(outcome.status, Status::Proven | Status::Refuted);
            assert!(
                is_decided || !outcome.assumptions.is_empty(),
                "{}: {outcome:?}",
                folder.display()
            );
        }
    }
}

#[test]
fn the_array_consumer_assumes_the_impossible() {
    needs_z3!();
    let Some(corpus) = corpus() else { return };
    let outcomes = of(
        &check(&compiled(sources(corpus.join("structs-arrays-sysml")))),
        "consumer",
    );
    assert_eq!(
        summary(&outcomes, Satisfiable),
        ["refuted integrationArrayInt32_DataPort atLeastOneZero_MyArrayInt32_DataPort_Assume"]
    );
    assert!(summary(&outcomes, Realizable)[0].starts_with("vacuous"));
}

#[test]
fn the_isolette_alarm_is_defined_and_its_mode_manager_forgets_its_mode() {
    needs_z3!();
    let Some(corpus) = corpus() else { return };
    for name in ["isolette-sysml", "isolette-aadl"] {
        let outcomes = check(&compiled(sources(corpus.join(name))));
        let defined = summary(&of(&outcomes, "_ma_ma"), Defined);
        assert!(
            defined.len() > 8 && defined.iter().all(|it| it.starts_with("proven")),
            "{defined:?}"
        );
        assert!(
            summary(&of(&outcomes, "_mmm"), Constrained)
                .contains(&"refuted lastMonitorMode".into())
        );
        assert!(
            summary(&of(&outcomes, "_mrm"), Constrained)
                .contains(&"proven lastRegulatorMode".into())
        );
    }
}

#[test]
fn set_points_drift_without_the_clause_that_latches_them() {
    needs_z3!();
    let Some(corpus) = corpus() else { return };
    let drifting = |sources| {
        let outcomes = of(&check(&compiled(sources)), "thermostat");
        outcomes
            .into_iter()
            .filter(|it| it.message.contains("can drift"))
            .flat_map(|it| it.subject)
            .collect::<Vec<_>>()
    };
    let mut sources = sources(corpus.join("simple-isolette-edp"));
    assert_eq!(drifting(sources.clone()), [""; 0]);
    let model = compiled(sources.clone());
    let mut clauses = model.threads.iter().flat_map(|thread| &thread.clauses);
    let clause = model.text(
        clauses
            .find(|clause| clause.name == "latchSetPointsNoEvent")
            .unwrap()
            .span,
    );
    for source in &mut sources {
        source.text = source
            .text
            .replace(&format!("{};", clause.trim_end_matches(';')), "");
    }
    assert_eq!(
        drifting(sources)[..2],
        [
            "currentSetPoints.lower.degrees",
            "currentSetPoints.upper.degrees"
        ]
    );
}
