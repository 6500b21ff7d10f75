//! `scripts/run` and `scripts/test`, on a machine where every program that they could install
//! with, and the tool itself, is a stub that only takes notes.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use tempfile::TempDir;

use crate::{assert_has, exits, repository, stub};

struct Machine(TempDir);

impl Machine {
    fn fresh() -> Self {
        let home = tempfile::Builder::new()
            .prefix("fresh machine ")
            .tempdir()
            .unwrap();
        let at = |name: &str| home.path().join(name);
        let tool = r#"
            case $1 in
            doctor) for tool; do :; done; [ -e "$HOME/has-$tool" ] ;;
            sdk) echo "gumbomon $*" >>"$HOME/log"; [ -e "$HOME/offline" ] || : >"$HOME/has-sdk" ;;
            *) echo "gumbomon $*" >>"$HOME/log" ;;
            esac"#;
        stub(&at("target/debug/gumbomon"), tool);
        for (name, effect) in [
            (
                "cargo",
                r#"[ "$1" != test ] || { echo 'test a ... SKIPPED boots: no SDK' >&2; [ ! -e "$HOME/broken" ]; }"#,
            ),
            ("rustup", r#": >"$HOME/has-rust-target""#),
            (
                "apt-get",
                r#"case $* in *clang) : >"$HOME/has-c-compiler" ;; *qemu-system-arm) : >"$HOME/has-qemu" ;; esac"#,
            ),
            ("apt-cache", ""),
            ("id", "echo 1000"),
            ("sudo", r#""$@""#),
        ] {
            stub(
                &at("bin").join(name),
                &format!("echo \"{name} $*\" >>\"$HOME/log\"\n{effect}"),
            );
        }
        for real in [
            "bash", "dirname", "env", "grep", "mktemp", "rm", "sed", "sort", "tee",
        ] {
            let path = exits(Command::new("sh").args(["-c", "command -v $0", real]), 0);
            symlink(path.trim(), at("bin").join(real)).unwrap();
        }
        fs::write(at("log"), "").unwrap();
        Self(home)
    }

    fn create(&self, name: &str, contents: &str) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    /// What the script printed, and the commands that it ran.
    #[track_caller]
    fn script(&self, name: &str, arguments: &[&str], status: i32) -> (String, String) {
        let home = self.0.path();
        let mut command = Command::new(repository().join("scripts").join(name));
        command.args(arguments).current_dir(home).env_clear();
        command
            .env("HOME", home)
            .env("PATH", home.join("bin"))
            .env("CARGO_TARGET_DIR", home.join("target"));
        (
            exits(&mut command, status),
            fs::read_to_string(home.join("log")).unwrap(),
        )
    }
}

#[test]
fn without_an_sdk_the_demo_runs_in_the_simulator_and_nothing_is_installed() {
    let (output, log) = Machine::fresh().script("run", &[], 0);
    assert!(
        output
            .starts_with("Running in the simulator. For seL4 under QEMU: scripts/run --board qemu")
    );
    let project = repository().join("examples/isolette-dp");
    let run = format!(
        "gumbomon run {} --scenario demo --board sim",
        project.display()
    );
    assert_eq!(log.lines().skip(1).collect::<Vec<_>>(), [run]);
}

#[test]
fn with_an_sdk_sel4_boots_and_no_sdk_is_downloaded() {
    let machine = Machine::fresh();
    machine.create(".cache/gumbomon/microkit-sdk-2.3.0/VERSION", "");
    let (output, log) = machine.script("run", &["--frames", "10"], 0);
    assert!(
        output
            .starts_with("Running on seL4 under QEMU. For the simulator: scripts/run --board sim")
    );
    assert!(
        log.ends_with("isolette-dp --scenario demo --board qemu --frames 10\n")
            && !log.contains("sdk install"),
        "{log}"
    );
}

#[test]
fn asking_for_qemu_installs_what_is_missing_and_never_falls_back() {
    let (_, log) = Machine::fresh().script("run", &["--board=qemu"], 0);
    for step in [
        "rustup target add",
        "sudo env",
        "clang",
        "qemu-system-arm",
        "gumbomon sdk install",
        "gumbomon run",
    ] {
        assert_has(&log, step);
    }
    let offline = Machine::fresh();
    offline.create("offline", "");
    let (_, log) = offline.script("run", &["--board", "qemu"], 2);
    assert!(log.ends_with("gumbomon sdk install\n"), "{log}");
}

#[test]
fn the_users_project_and_scenario_replace_the_defaults() {
    for (arguments, expected) in [
        (&["my pump"][..], "run --board sim my pump\n"),
        (
            &["--no-fold", "my pump", "--board", "sim"],
            "run --no-fold my pump --board sim\n",
        ),
        (
            &["--scenario=nominal", "--model", "my pump"],
            "isolette-dp --board sim --scenario=nominal --model my pump\n",
        ),
    ] {
        let machine = Machine::fresh();
        machine.create("my pump/gumbomon.toml", "");
        let (_, log) = machine.script("run", arguments, 0);
        assert!(log.ends_with(expected) && !log.contains("demo"), "{log}");
    }
}

#[test]
fn the_test_script_cross_compiles_and_lists_what_was_skipped() {
    let machine = Machine::fresh();
    let (output, log) = machine.script("test", &[], 0);
    assert_has(
        &output,
        "DID NOT RUN ====================\nSKIPPED boots: no SDK\nseL4 WAS NOT BOOTED",
    );
    assert_has(
        &log,
        "cargo build --target aarch64-unknown-none -p gumbomon-board",
    );
    assert!(
        !log.contains("sdk install") && !log.contains("qemu"),
        "{log}"
    );
    machine.create("broken", "");
    assert_has(&machine.script("test", &[], 1).0, "TESTS FAILED");
}
