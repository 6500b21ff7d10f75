//! The examples' code against their contracts.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value as Json;

use crate::{Run, check, gumbomon};

const THERMOSTAT: &str = "thermostat_thermostat";

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../examples")
        .join(name)
}

/// The `implementation` obligations of an example.
fn obligations(name: &str, args: &[&str]) -> Vec<Json> {
    let (dir, project) = (tempfile::tempdir().unwrap(), example(name));
    let run = check(
        dir.path(),
        &[&[project.to_str().unwrap(), "--format", "json"], args].concat(),
    );
    assert_ne!(run.status, 2, "{}", run.stderr);
    run.lines()
        .into_iter()
        .filter(|line| line["obligation"] == "implementation")
        .collect()
}

fn is_clean(line: &Json) -> bool {
    line["status"] == "proven" && line["vacuous"] == false
}

#[test]
fn both_thermostats_are_proven_until_the_seeded_bug_is_injected() {
    needs_z3!();
    for name in ["isolette-dp", "isolette-edp"] {
        let sound = obligations(name, &["--thread", THERMOSTAT]);
        assert!(sound.len() >= 8 && sound.iter().all(is_clean), "{sound:?}");
        let mut faulty = obligations(
            name,
            &["--thread", THERMOSTAT, "--scenario", "heater-stuck-off"],
        );
        faulty.retain(|line| !is_clean(line));
        let [line] = &faulty[..] else {
            panic!("{faulty:?}")
        };
        assert_eq!(
            [&line["status"], &line["clauses"][0], &line["faults"][0]],
            ["refuted", "REQ_THERM_2", "heater-stuck-off"]
        );
    }
}

#[test]
fn the_regulator_and_the_temperature_monitor_are_proven() {
    needs_z3!();
    let lines = obligations("isolette", &[]);
    for thread in ["mri", "mrm", "mhs", "mmi", "mmm", "ma"] {
        let is_own = |line: &&Json| {
            line["thread"]
                .as_str()
                .unwrap()
                .ends_with(&format!("_{thread}"))
        };
        let own: Vec<_> = lines.iter().filter(is_own).collect();
        assert!(
            own.len() >= 2 && own.iter().all(|line| is_clean(line)),
            "{thread}: {own:?}"
        );
    }
}

#[test]
fn a_device_driver_leaves_the_run_inconclusive() {
    needs_z3!();
    let (dir, project) = (tempfile::tempdir().unwrap(), example("isolette-edp"));
    let run = check(dir.path(), &[project.to_str().unwrap()]);
    assert_eq!(run.status, 3, "{}", run.stdout);
    assert!(
        run.stdout
            .contains("unsupported [implementation] temp_range"),
        "{}",
        run.stdout
    );
    assert_eq!(
        check(
            dir.path(),
            &[project.to_str().unwrap(), "--thread", THERMOSTAT]
        )
        .status,
        0
    );
}

fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::copy(from, to).unwrap();
        return;
    }
    fs::create_dir_all(to).unwrap();
    for entry in from.read_dir().unwrap() {
        let name = entry.unwrap().file_name();
        copy(&from.join(&name), &to.join(&name));
    }
}

#[test]
fn counterexamples_break_the_real_component_until_it_is_fixed() {
    needs_z3!();
    // The folder is kept, so that Cargo compiles only what changed.
    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("check");
    fs::create_dir_all(&dir).unwrap();
    for part in ["Cargo.toml", "gumbomon.toml", "model", "src"] {
        copy(&example("isolette-edp").join(part), &dir.join(part));
    }
    assert_eq!(Run::of(gumbomon(&dir).args(["gen", "."])).status, 0);

    let module = dir.join("src/thermostat.rs");
    let sound = fs::read_to_string(&module).unwrap();
    let mut broken = sound.clone();
    for (right, wrong) in [
        ("degrees: 101", "degrees: 102"),
        (
            "degrees > range.upper.degrees",
            "degrees - range.upper.degrees > 1",
        ),
        (
            "changed.then_some(command)",
            "(changed || degrees == 100).then_some(command)",
        ),
    ] {
        assert!(broken.contains(right), "{right}");
        broken = broken.replace(right, wrong);
    }
    fs::write(&module, &broken).unwrap();
    let tests = check(
        &dir,
        &["--scenario", "heater-stuck-off", "--format", "rust"],
    );
    assert_eq!(tests.status, 1, "{}", tests.stderr);

    let cargo_test = |code: &str| {
        fs::write(&module, format!("{code}{}", tests.stdout)).unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .current_dir(&dir)
            .env("CARGO_TARGET_DIR", dir.join("target"))
            .env("CARGO_PROFILE_DEV_DEBUG", "false");
        let run = Run::of(cargo.args([
            "test",
            "--lib",
            "--",
            "thermostat::compute_",
            "thermostat::initialize_",
        ]));
        run.stdout + &run.stderr
    };
    let report = cargo_test(&broken);
    assert!(report.contains("0 passed; 5 failed"), "{report}");
    for reason in [
        "compute panicked",
        "initCurrentSetPoints is false",
        "REQ_THERM_2 is false",
        "REQ_THERM_3 is false",
        "noSendNoChange is false",
    ] {
        assert!(report.contains(reason), "{reason}\n{report}");
    }
    let report =
        cargo_test(&sound.replace(r#"injected!("heater-stuck-off")"#, r#"injected!("none")"#));
    assert!(report.contains("5 passed; 0 failed"), "{report}");
}
