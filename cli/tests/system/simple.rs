//! The Simple Isolette, with data ports and with event data ports.

use std::process::Command;

use serde_json::json;

use crate::runs::{boards, boots, corpus, everywhere, example, gumbomon, outputs, run};

const THERMOSTAT: &str = "thermostat_thermostat";
const OPERATOR: &str = "operator_interface_operator_interface";
const VARIANTS: [&str; 2] = ["isolette-dp", "isolette-edp"];

#[test]
fn a_thousand_nominal_frames_are_clean() {
    for variant in VARIANTS {
        let run = everywhere(&example(variant), "nominal", &["--frames", "1000"]);
        run.assert_clean(4 * 1001);
        assert_eq!(run.unexercised(), [""; 0]);
    }
}

#[test]
fn a_stuck_heater_is_the_thermostats_fault_and_hides_no_other() {
    for variant in VARIANTS {
        let run = everywhere(&example(variant), "heater-stuck-off", &["--frames", "300"]);
        assert!(run.first("guarantee")["dispatch"].as_u64().unwrap() <= 50);
        assert_eq!(
            run.first("guarantee")["values"]["api_current_temp"],
            json!({"degrees": 97})
        );
        for finding in &run.findings {
            assert_eq!(
                json!([
                    finding["kind"],
                    finding["thread"],
                    finding["clauses"],
                    finding["blame"]
                ]),
                json!(["guarantee", THERMOSTAT, ["REQ_THERM_2"], THERMOSTAT])
            );
        }
    }
}

#[test]
fn bad_set_points_are_the_operators_fault_even_once_latched() {
    let [plain, latched] =
        VARIANTS.map(|variant| everywhere(&example(variant), "bad-set-points", &["--no-fold"]));
    let assumptions = |run: &crate::runs::Run| {
        let row = |finding: &serde_json::Value| {
            json!([
                finding["dispatch"],
                finding["clauses"],
                finding["blame"],
                finding["cause"]
            ])
        };
        Vec::from_iter(run.of_kind("assumption").map(row))
    };
    assert_eq!(
        assumptions(&plain),
        Vec::from_iter((20..30).map(|dispatch| json!([
            dispatch,
            ["ASSM_LDT_LE_UDT"],
            OPERATOR,
            "gap"
        ])))
    );
    let clause = |dispatch| {
        if dispatch == 20 {
            "ASSM_LDT_LE_UDT"
        } else {
            "INV_CSP"
        }
    };
    assert_eq!(
        assumptions(&latched),
        Vec::from_iter((20..=30).map(|dispatch| json!([
            dispatch,
            [clause(dispatch)],
            OPERATOR,
            "broke"
        ])))
    );
    assert_eq!(
        [
            &plain.summary["outside_assumptions"],
            &latched.summary["outside_assumptions"]
        ],
        [10, 11]
    );
}

#[test]
fn hamrs_models_watch_our_components() {
    for variant in VARIANTS {
        let Some(model) = corpus(&format!("simple-{variant}")) else {
            return;
        };
        // The demo runs clean between its faults, and exits 0 only if it finds exactly those.
        let run = everywhere(
            &example(variant),
            "demo",
            &["--model", &model, "--frames", "1000"],
        );
        assert!(run.count("guarantee") > 0 && run.count("assumption") > 0);
        assert_eq!(run.summary["judged"], 4 * 1001);
    }
}

#[test]
fn the_demo_says_what_broke_where_and_who_is_to_blame() {
    for board in boards() {
        let (out, error) = outputs(
            gumbomon().arg("run").arg(example("isolette-dp")).args([
                "--board",
                board,
                "--scenario",
                "demo",
            ]),
            0,
        );
        for expected in [
            "14.000 s] guarantee thermostat_thermostat, dispatch 14 (injected)",
            "Threads.sysml:58",
            "Below the desired range, the heater is on.",
            "{degrees: 97}",
            "ASSM_LDT_LE_UDT",
            OPERATOR,
        ] {
            assert!(out.contains(expected), "{expected} is not in:\n{out}");
        }
        assert!(error.contains("alive"), "{error}");
    }
}

#[test]
fn a_fault_that_is_not_expected_or_not_found_fails_the_run() {
    let run = run(
        &example("isolette-dp"),
        "sim",
        &["--scenario", "demo", "--frames", "30"],
        1,
    );
    assert_eq!((run.count("guarantee"), run.count("assumption")), (7, 0));
}

#[test]
fn the_debug_kernels_text_is_shown_and_harms_no_frame() {
    if boots("debug") {
        let arguments = ["--board", "qemu", "--scenario", "demo", "--debug-kernel"];
        let (out, error) = outputs(
            gumbomon()
                .arg("run")
                .arg(example("isolette-dp"))
                .args(arguments),
            0,
        );
        assert!(error.contains("dropped to user space"), "{error}");
        assert!(out.contains("REQ_THERM_2"), "{out}");
    }
}

#[test]
fn stock_defmt_print_reads_the_uart() {
    if !gumbomon_testkit::installed("defmt-print") {
        return;
    }
    for board in boards() {
        let dir = tempfile::tempdir().unwrap();
        let (project, capture) = (example("isolette-dp"), dir.path().join("uart"));
        let run = run(
            &project,
            board,
            &["--scenario", "demo", "--capture", capture.to_str().unwrap()],
            0,
        );
        let build = project
            .join("target/gumbomon/builds")
            .join(run.summary["build"].as_str().unwrap());
        let elf = build.join(if board == "sim" {
            "sim"
        } else {
            "gumbomon_monitor.elf"
        });
        let (out, _) = outputs(
            Command::new("defmt-print")
                .arg("-e")
                .arg(elf)
                .stdin(std::fs::File::open(capture).unwrap()),
            0,
        );
        for expected in [
            "thermostat_thermostat dispatch 14: guarantee REQ_THERM_2",
            "dispatches 37 to 39: 3 times assumption ASSM_LDT_LE_UDT",
        ] {
            assert!(out.contains(expected), "{expected} is not in:\n{out}");
        }
    }
}
