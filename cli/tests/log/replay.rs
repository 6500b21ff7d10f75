//! A replay against the live run, against changed contracts, and as a test of the component.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use gumbomon_project::Project;
use serde_json::{Value as Json, json};

use crate::line::{Line, gauge};
use crate::{Ran, TRACED, UNTRACED, example, folder_with, gumbomon, in_shared_target, run, skip};

/// For each distinct finding: its first report, the last dispatch, and the count.
fn unfolded(findings: &[Json]) -> BTreeMap<String, (Json, i64, u64)> {
    let mut all = BTreeMap::new();
    for finding in findings {
        let key = [
            "kind",
            "thread",
            "clauses",
            "blame",
            "cause",
            "senders",
            "variables",
        ]
        .map(|key| finding[key].to_string())
        .join(" ");
        let (_, last, count) = all.entry(key).or_insert_with(|| {
            (
                json!([finding["dispatch"], finding["values"], finding["why"]]),
                i64::MIN,
                0,
            )
        });
        // Signed, for the scenario whose numbers wrap.
        *last = (finding["last_dispatch"].as_u64().unwrap() as i64).max(*last);
        *count += finding["count"].as_u64().unwrap();
    }
    all
}

/// The coverage of the requirements that the monitor checked.
fn coverage<'a>(summary: &'a Json, live: &Json) -> Vec<&'a Json> {
    let pairs = summary["coverage"]
        .as_array()
        .unwrap()
        .iter()
        .zip(live["coverage"].as_array().unwrap());
    pairs
        .filter(|(_, checked)| checked["status"] == "checked" && live["silent"] == false)
        .map(|(requirement, _)| requirement)
        .collect()
}

fn replays_every_scenario(name: &str) {
    let (project, dir) = (example(name), tempfile::tempdir().unwrap());
    let mut wrong = Vec::new();
    for (scenario, settings) in Project::load(&project).unwrap().config.scenarios {
        let file = dir.path().join(&scenario);
        let frames = settings.frames.unwrap_or(50).to_string();
        let args = [
            "--board",
            "sim",
            "--format",
            "json",
            "--scenario",
            &scenario,
            "--frames",
            &frames,
            "--record",
        ];
        let live = run(gumbomon().arg("run").arg(&project).args(args).arg(&file));
        let replay = |more: &[&Path]| {
            run(gumbomon()
                .args(["replay", "--format", "json"])
                .arg(&file)
                .args(more))
        };
        assert_eq!(replay(&[]).exits(live.status).out, live.out, "{scenario}");

        let judged = replay(&[Path::new("--model"), &project]);
        let ((found, summary), (again, resummary)) = (live.json(), judged.json());
        let (found, again) = (unfolded(&found), unfolded(&again));
        if resummary["doubts"]
            .to_string()
            .contains("missing from the recording")
        {
            // The link had no room for the whole trace.
            assert_ne!(judged.status, 0, "{scenario}");
            skip(format!(
                "{scenario} was not judged again with --model: its trace has gaps"
            ));
            continue;
        }
        let keys = std::collections::BTreeSet::from_iter(found.keys().chain(again.keys()));
        wrong.extend(
            keys.into_iter()
                .filter(|key| found.get(*key) != again.get(*key))
                .map(|key| {
                    format!(
                        "{scenario}: {key}\n  live   {}\n  replay {}",
                        json!(found.get(key)),
                        json!(again.get(key))
                    )
                }),
        );
        let differs = |key: &&str| summary[*key] != resummary[*key];
        wrong.extend(
            ["verdict", "judged", "outside_assumptions"]
                .into_iter()
                .filter(differs)
                .map(|key| format!("{scenario}: {key}")),
        );
        wrong.extend(
            (coverage(&summary, &summary) != coverage(&resummary, &summary))
                .then(|| format!("{scenario}: coverage")),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn every_scenario_of_isolette_dp() {
    replays_every_scenario("isolette-dp");
}

#[test]
fn every_scenario_of_isolette_edp() {
    replays_every_scenario("isolette-edp");
}

#[test]
fn every_scenario_of_isolette() {
    replays_every_scenario("isolette");
}

/// Judges the fixture against its own model, with these replacements made.
fn with_changes(changes: &[(&str, &str)]) -> Ran {
    let dir = tempfile::tempdir().unwrap();
    let mut unused = changes.to_vec();
    for source in crate::contents(TRACED).0.model.sources {
        unused.retain(|(from, _)| !source.text.contains(from));
        fs::write(
            dir.path().join(source.path),
            changes
                .iter()
                .fold(source.text, |text, (from, to)| text.replace(from, to)),
        )
        .unwrap();
    }
    assert_eq!(unused, []);
    run(gumbomon()
        .args(["replay", TRACED, "--format", "json", "--no-fold", "--model"])
        .arg(dir.path()))
}

#[test]
fn a_tighter_contract_finds_what_the_live_run_passed_and_blames_its_first_cause() {
    let ran = with_changes(&[
        ("degrees <= 103 [i32]", "degrees <= 100 [i32]"),
        (":= 104 [i32]", ":= 100 [i32]"),
    ])
    .exits(1);
    let (findings, _) = ran.json();
    let of = |clause: &str| {
        Vec::from_iter(
            findings
                .iter()
                .filter(|finding| finding["clauses"] == json!([clause])),
        )
    };
    let (sent, received) = (of("temp_range"), of("ASSM_CT_Range"));
    assert!(!sent.is_empty() && sent.len() == received.len());
    for finding in sent.iter().chain(&received) {
        assert!(
            finding["values"]["api_current_temp"]["degrees"]
                .as_i64()
                .unwrap()
                > 100
        );
        assert_eq!(
            (&finding["blame"], &finding["cause"]),
            (&json!("temp_sensor_temp_sensor"), &json!("broke"))
        );
    }
}

#[test]
fn a_looser_contract_misses_the_injected_fault() {
    let (findings, _) =
        with_changes(&[("guarantee heat_control == On_Off.Onn;", "guarantee true;")])
            .exits(1)
            .json();
    assert!(
        findings.len() == 4
            && findings
                .iter()
                .all(|finding| finding["kind"] == "assumption")
    );
}

#[test]
fn values_are_matched_by_name_and_not_by_position() {
    let swap = |a, b| [(a, "\u{1}"), (b, a), ("\u{1}", b)];
    let model = crate::contents(TRACED).0.model;
    let line = |part: &str| {
        model
            .sources
            .iter()
            .flat_map(|source| source.text.lines())
            .find(|line| line.contains(part))
            .unwrap()
    };
    let swaps = [
        swap("enum Onn;", "enum Off;"),
        swap(line(" lower :"), line(" upper :")),
        swap(
            line("current_temp : DataPort { in"),
            line("desired_temp : DataPort { in"),
        ),
    ];
    let dir = tempfile::tempdir().unwrap();
    for source in &model.sources {
        fs::write(
            dir.path().join(&source.path),
            swaps
                .as_flattened()
                .iter()
                .fold(source.text.clone(), |text, (from, to)| {
                    text.replace(from, to)
                }),
        )
        .unwrap();
    }
    let swapped = run(gumbomon()
        .args(["replay", TRACED, "--format", "json", "--no-fold", "--model"])
        .arg(dir.path()))
    .exits(0);
    let original = with_changes(&[]);
    assert_ne!(swapped.out, original.out);
    assert_eq!(swapped.json().0, original.json().0);
}

#[test]
fn what_the_recording_lacks_is_never_a_pass() {
    let (_, summary) = with_changes(&[("lastCmd", "remembered")]).exits(3).json();
    assert_eq!(summary["doubts"], json!(["clauses are unchecked: 3"]));
    with_changes(&[("Onn", "On")])
        .exits(3)
        .says("values that the model's types lack");
    with_changes(&[("heat_source", "heater")])
        .exits(2)
        .says("the recording has the thread `heat_source_heat_source`");
    run(gumbomon()
        .args(["replay", UNTRACED, "--model"])
        .arg(example("isolette-dp")))
    .exits(2)
    .says("--trace");

    let manifest = gauge("");
    let (dir, mut line) = (folder_with(&manifest), Line::boot(&manifest));
    line.dispatch(1);
    (0..3).for_each(|_| line.skip());
    line.dispatch(1);
    fs::write(dir.path().join("log.bin"), line.finish()).unwrap();
    fs::write(dir.path().join("P.sysml"), &manifest.model.sources[0].text).unwrap();
    run(gumbomon()
        .current_dir(&dir)
        .args(["watch", "log.bin", "--record", "gaps.rec"]))
    .exits(0);
    run(gumbomon()
        .current_dir(&dir)
        .args(["replay", "gaps.rec", "--model", "P.sysml"]))
    .exits(3)
    .says("types lack: 3");
}

#[test]
fn an_emitted_test_fails_on_the_seeded_bug_and_passes_once_it_is_fixed() {
    let test = run(gumbomon().args(["replay", TRACED, "--emit-test"]))
        .exits(0)
        .out;
    // A fixed place, so that later runs compile only what changed.
    let project = Path::new(env!("CARGO_TARGET_TMPDIR")).join("emitted-test");
    fs::remove_dir_all(&project).ok();
    run(gumbomon()
        .arg("new")
        .arg(&project)
        .args(["--example", "isolette-dp"]))
    .exits(0);
    let module = project.join("src/thermostat.rs");
    let cargo_test = |code: &str| {
        fs::write(&module, format!("{code}{test}")).unwrap();
        run(in_shared_target(Command::new("cargo"))
            .current_dir(&project)
            .args(["test", "--lib", "dispatch_14"]))
    };
    let code = fs::read_to_string(&module).unwrap();
    cargo_test(&code)
        .exits(101)
        .says("1 failed")
        .says("REQ_THERM_2");
    cargo_test(&code.replace(r#"injected!("heater-stuck-off")"#, "false"))
        .exits(0)
        .says("1 passed");
}

#[test]
fn a_test_is_made_only_of_a_finding_that_it_can_repeat() {
    let emit = |more: &[&str]| {
        run(gumbomon()
            .args(["replay", TRACED, "--emit-test"])
            .args(more))
    };
    emit(&["--kind", "assumption"])
        .exits(2)
        .says("Blame: operator_interface_operator_interface");
    emit(&["--dispatch", "17"]).exits(2).says("--model");
    emit(&[
        "--dispatch",
        "17",
        "--model",
        example("isolette-dp").to_str().unwrap(),
    ])
    .exits(0)
    .says("fn dispatch_17_meets_req_therm_2");
    emit(&["--dispatch", "3"]).exits(2).says("no such finding");
}
