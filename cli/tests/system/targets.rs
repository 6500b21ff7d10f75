//! What can be shown of the target code without an SDK, and the examples' own tests.

use std::fs;
use std::path::Path;
use std::process::Command;

use gumbomon_deploy::toolchain::RUST_TARGET;

use crate::runs::{example, gumbomon, outputs, shared_target};

fn cargo(dir: &Path, subcommand: &str) -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    // Its own folder, since the tool's programs have the same names.
    cargo.current_dir(dir).arg(subcommand).env(
        "CARGO_TARGET_DIR",
        shared_target().with_file_name("examples"),
    );
    cargo
}

fn generate(name: &str) -> std::path::PathBuf {
    outputs(gumbomon().arg("gen").arg(example(name)), 0);
    example(name)
}

#[test]
fn the_examples_pass_their_contract_tests_and_lints() {
    for name in ["isolette-dp", "isolette-edp", "isolette"] {
        let project = generate(name);
        let (out, _) = outputs(&mut cargo(&project, "test"), 0);
        assert_eq!(
            out.contains("the_contract_finds_the_seeded_bug ... ok"),
            name != "isolette",
            "{out}"
        );
        outputs(
            cargo(&project, "clippy").args(["--all-targets", "--", "-D", "warnings"]),
            0,
        );
        outputs(cargo(&project, "fmt").arg("--check"), 0);
    }
}

#[test]
fn every_protection_domain_cross_compiles_and_the_monitor_cannot_panic() {
    // Stand-ins for Microkit, so that this needs no SDK.
    let seam = [
        "notify", "yield", "stop", "resume", "restart", "wait", "receive",
    ];
    let link = seam
        .map(|name| format!("--defsym=seam_{name}=init\n"))
        .concat()
        + "--entry=init\n-Tdefmt.x";
    let pds = generate("isolette").join("generated/pds");
    outputs(
        cargo(&pds, "build")
            .args([
                "--release",
                "--bins",
                "--features",
                "microkit",
                "--target",
                RUST_TARGET,
            ])
            .env("GUMBOMON_LINK", link),
        0,
    );
    assert!(
        fs::read_to_string(pds.join("src/domains/gumbomon_monitor.rs"))
            .unwrap()
            .contains("forbid_panics!")
    );
}

#[test]
fn the_probe_cannot_panic_and_a_panic_would_not_link() {
    let generated = generate("isolette-edp").join("generated");
    let dir = shared_target().with_file_name("probe-link");
    fs::create_dir_all(dir.join("src")).unwrap();
    let [oracles, probe, runtime] =
        ["oracles", "runtime/probe", "runtime/runtime"].map(|path| generated.join(path));
    let manifest = format!(
        "[package]\nname = 'probe-link'\nedition = '2024'\n[workspace]\n[features]\nindex = []\n\
         [profile.release]\nlto = true\npanic = 'abort'\n[dependencies]\noracles.path = {oracles:?}\n\
         gumbomon-probe.path = {probe:?}\ngumbomon-runtime.path = {runtime:?}\n"
    );
    fs::write(dir.join("Cargo.toml"), manifest).unwrap();
    let main = r#"#![no_std]
#![no_main]
use core::hint::black_box as any;
gumbomon_runtime::forbid_panics!();

#[unsafe(no_mangle)]
extern "C" fn _start(ring: *mut u32, number: u64) {
    let mut probe = unsafe { gumbomon_probe::Probe::<oracles::thermostat_thermostat::Thread, 16>::new(ring) };
    let (state, inputs, outputs) = any(Default::default());
    probe.initialized(number, any(0), &outputs, &state);
    probe.computed(number, any(0), any(&state), &inputs, &outputs, any(&state));
    probe.copy(number, any(0), any(&[0; 64][..]), any([2..9]).into_iter());
    #[cfg(feature = "index")]
    any([0, 1][number as usize]);
}
"#;
    fs::write(dir.join("src/main.rs"), main).unwrap();
    let arguments = ["--release", "--target", RUST_TARGET];
    outputs(cargo(&dir, "build").args(arguments), 0);
    let (_, error) = outputs(
        cargo(&dir, "build")
            .args(arguments)
            .args(["--features", "index"]),
        101,
    );
    assert!(error.contains("must_not_be_able_to_panic"), "{error}");
}
