//! The tool around a run: what it leaves behind, and what it leaves out.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::runs::{boards, example, gumbomon, outputs};

/// The living processes that descend from this one.
fn descendants(process: u32) -> Vec<u32> {
    let tasks = fs::read_dir(format!("/proc/{process}/task"))
        .into_iter()
        .flatten()
        .flatten();
    let children = String::from_iter(
        tasks.filter_map(|task| fs::read_to_string(task.path().join("children")).ok()),
    );
    children
        .split_whitespace()
        .map(|child| child.parse().unwrap())
        .flat_map(|child| [vec![child], descendants(child)].concat())
        .collect()
}

fn is_alive(process: u32) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat"))
        .is_ok_and(|stat| !stat.rsplit(')').next().unwrap().starts_with(" Z"))
}

#[test]
fn nothing_outlives_a_killed_tool() {
    for board in boards() {
        let mut command = gumbomon();
        command
            .arg("run")
            .arg(example("isolette-dp"))
            .args(["--board", board])
            .stdout(Stdio::null())
            .stderr(Stdio::piped());
        let mut tool = command.spawn().unwrap();
        let mut lines = BufReader::new(tool.stderr.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().contains("alive")));
        let processes = descendants(tool.id());
        assert_eq!(processes.len(), if board == "sim" { 7 } else { 1 });
        tool.kill().unwrap();
        tool.wait().unwrap();
        for _ in 0..1000 {
            if processes.iter().any(|process| is_alive(*process)) {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        assert!(!processes.into_iter().any(is_alive), "on {board}");
    }
}

#[test]
fn a_build_that_names_no_fault_has_none_in_it() {
    let contains = |scenario: &str| {
        let (dir, _) = outputs(
            gumbomon().arg("build").arg(example("isolette-dp")).args([
                "--board",
                "sim",
                "--scenario",
                scenario,
            ]),
            0,
        );
        let program = fs::read(std::path::Path::new(dir.trim()).join("sim")).unwrap();
        let fault = gumbomon_component::fault_id("heater-stuck-off").to_le_bytes();
        [&b"injected panic"[..], &fault]
            .map(|part| program.windows(part.len()).any(|bytes| bytes == part))
    };
    assert!(contains("demo")[0]);
    assert_eq!(contains("nominal"), [false; 2]);
}

#[test]
fn a_missing_sdk_is_one_error_with_its_cure() {
    let dir = tempfile::tempdir().unwrap();
    let mut command = gumbomon();
    command
        .env_remove("MICROKIT_SDK")
        .env("XDG_CACHE_HOME", dir.path())
        .arg("run")
        .arg(example("isolette-dp"))
        .args(["--board", "qemu"]);
    let (_, error) = outputs(&mut command, 2);
    assert!(
        error.contains("gumbomon sdk install") && error.matches("error").count() == 1,
        "{error}"
    );
}

#[test]
fn a_proof_removes_a_check_until_an_edit_or_the_lack_of_a_solver_brings_it_back() {
    if gumbomon_deploy::toolchain::z3().is_err() {
        return crate::runs::skip("z3 is not installed");
    }
    let project = crate::runs::shared_target().with_file_name("elided");
    fs::remove_dir_all(&project).ok();
    outputs(
        gumbomon()
            .arg("new")
            .arg(&project)
            .args(["--example", "isolette-dp"]),
        0,
    );
    let edit = |file: &str, from: &str, to: &str| {
        let text = fs::read_to_string(project.join(file)).unwrap();
        assert!(text.contains(from));
        fs::write(project.join(file), text.replacen(from, to, 1)).unwrap();
    };
    let run = |command: &mut std::process::Command, status| {
        outputs(
            command
                .arg("run")
                .arg(&project)
                .args(["--board", "sim", "--frames", "50"]),
            status,
        )
    };

    edit(
        "gumbomon.toml",
        "version = 1",
        "version = 1\nelide = \"proven\"",
    );
    assert!(
        run(&mut gumbomon(), 0)
            .1
            .contains("Removed the check of REQ_THERM_2")
    );

    edit(
        "src/thermostat.rs",
        "injected!(\"heater-stuck-off\")",
        "!injected!(\"heater-stuck-off\")",
    );
    let (out, error) = run(&mut gumbomon(), 1);
    assert!(
        out.contains("REQ_THERM_2")
            && !error.contains("REQ_THERM_2")
            && error.contains("REQ_THERM_3"),
        "{out}{error}"
    );

    let broken = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/bin/false", broken.path().join("z3")).unwrap();
    let path = format!(
        "{}:{}",
        broken.path().display(),
        std::env::var("PATH").unwrap()
    );
    assert!(!run(gumbomon().env("PATH", path), 1).1.contains("Removed"));
}
