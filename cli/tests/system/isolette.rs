//! The full Isolette: every kind of finding, the reactions, and a monitor that is hurt or gone.

use serde_json::json;

use crate::runs::{Run, boards, boots, corpus, everywhere, example, run};
use crate::witness::witness;

const HEAT: &str = "thermostat_rt_mhs_mhs";
const HEATER: &str = "heat_source_cpi_heat_controller";

#[track_caller]
fn scenario(name: &str) -> Run {
    everywhere(&example("isolette"), name, &[])
}

fn assert_nominal(arguments: &[&str]) {
    let run = everywhere(
        &example("isolette"),
        "nominal",
        &[&["--frames", "10000"], arguments].concat(),
    );
    run.assert_clean(11 * 10_001);
    assert_eq!(run.unexercised(), [""; 0]);
}

#[test]
fn ten_thousand_nominal_frames_are_clean_and_exercise_everything() {
    assert_nominal(&[]);
}

#[test]
fn hamrs_models_find_the_nominal_run_clean_too() {
    for model in ["isolette-sysml", "isolette-aadl"]
        .into_iter()
        .map_while(corpus)
    {
        assert_nominal(&["--model", &model]);
    }
}

#[test]
fn a_short_run_says_what_it_did_not_exercise() {
    let run = run(&example("isolette"), "sim", &["--frames", "50"], 0);
    assert!(run.unexercised().contains(&"REQ_MHS_5") && !run.unexercised().contains(&"REQ_MHS_2"));
}

#[test]
fn each_kind_of_finding_has_a_scenario_that_provokes_it() {
    let counts = [
        ("initialize", 1),
        ("assumption", 10),
        ("guarantee", 36),
        ("invariant", 16),
        ("state", 1),
        ("connection", 1),
        ("system", 5),
        ("missed", 31),
        ("overrun", 6),
        ("crash", 2),
        ("malformed", 2 + 3 + 4),
        // Thirty frames and the one that wakes the monitor, in rings of sixteen.
        ("lost", 11 * (31 - 16)),
    ];
    for (kind, count) in counts {
        let run = scenario(&format!("fault-{kind}"));
        assert_eq!(run.count(kind), count, "{kind}");
        assert_eq!(
            run.summary["lost"],
            run.count("lost") + run.count("malformed"),
            "{kind}"
        );
    }
}

#[test]
fn a_false_report_is_blamed_on_the_end_that_made_it() {
    assert_eq!(
        scenario("fault-connection").first("connection")["blame"],
        HEAT
    );
    assert_eq!(
        scenario("fault-connection-receiver").first("connection")["blame"],
        HEATER
    );
}

#[test]
fn a_crash_has_its_address_or_message_and_the_others_carry_on() {
    for board in boards() {
        let run = run(
            &example("isolette"),
            board,
            &["--scenario", "fault-crash"],
            0,
        );
        let details = Vec::from_iter(
            run.of_kind("crash")
                .map(|crash| crash["detail"].as_str().unwrap()),
        );
        assert!(
            details[0].contains("0xdead0") && details[1].contains("injected panic"),
            "{details:?}"
        );
        assert_eq!(run.summary["judged"], 9 * 51 + 20 + 30);
    }
}

#[test]
fn a_late_dispatch_is_judged_when_it_ends() {
    let run = scenario("slow-dispatch");
    assert_eq!(
        (run.findings.len(), &run.summary["judged"]),
        (1, &json!(11 * 51 - 1))
    );
}

#[test]
fn losing_the_journal_too_still_gives_exact_counts() {
    let run = scenario("long-stall");
    assert_eq!(
        [&run.summary["lost"], &run.summary["judged"]],
        [11 * 391, 11 * (501 - 391)]
    );
}

#[test]
fn a_manager_that_forgets_failed_is_caught() {
    assert_eq!(
        scenario("forgets-failed").first("guarantee")["clauses"],
        json!(["update_lastMonitorMode"])
    );
}

#[test]
fn folded_counts_add_up_to_the_unfolded_findings() {
    let [folded, unfolded] = [&[][..], &["--no-fold"]].map(|extra| {
        everywhere(
            &example("isolette"),
            "fault-guarantee",
            &[&["--frames", "500"], extra].concat(),
        )
    });
    assert_eq!(
        folded.count("guarantee"),
        unfolded.of_kind("guarantee").count() as u64
    );
    assert_eq!(
        folded.of_kind("guarantee").last().unwrap()["last_dispatch"],
        unfolded.of_kind("guarantee").last().unwrap()["dispatch"]
    );
    assert!(folded.findings.len() * 4 < unfolded.findings.len());
}

#[test]
fn numbers_that_wrap_change_no_finding() {
    let (wrapped, plain) = (scenario("wrap"), scenario("fault-guarantee"));
    let dispatches = |run: &Run, first: u64| {
        Vec::from_iter(run.of_kind("guarantee").map(|finding| {
            finding["last_dispatch"]
                .as_u64()
                .unwrap()
                .wrapping_sub(first)
        }))
    };
    assert_eq!(dispatches(&wrapped, -25i64 as u64), dispatches(&plain, 0));
    assert_eq!(wrapped.summary["judged"], plain.summary["judged"]);
}

#[test]
fn a_restarted_thread_starts_afresh_and_a_stopped_one_is_not_missed() {
    let run = scenario("restart-and-stop");
    assert_eq!(
        Vec::from_iter(run.of_kind("reaction").map(|reaction| &reaction["action"])),
        ["restart", "stop"]
    );
    assert_eq!(run.summary["judged"], 9 * 51 + 50 + 30);
}

#[test]
fn a_scribbler_disturbs_no_other_threads_verdicts() {
    let project = example("isolette");
    // What the other threads are found to have done, and who else is blamed for anything.
    let others = |run: &Run, scribbler: &str| {
        let findings = run
            .findings
            .iter()
            .filter(|finding| finding["blame"] != scribbler && finding["kind"] != "system");
        Vec::from_iter(findings.map(|finding| {
            json!([
                finding["kind"],
                finding["thread"],
                finding["dispatch"],
                finding["values"]
            ])
        }))
    };
    let mut cases = Vec::from_iter(boards().into_iter().flat_map(|board| {
        [
            (board, "scribble", "thermostat_rt_drf_drf", 0),
            (board, "scribble-numbers", "thermostat_mt_mmi_mmi", 1),
        ]
    }));
    cases.extend(boots("smp-release").then_some((
        "qemu",
        "scribble-smp",
        "thermostat_rt_drf_drf",
        0,
    )));
    for (board, name, scribbler, status) in cases {
        // Four emulated cores keep to real time, at a second a frame.
        let frames = if name == "scribble-smp" { "20" } else { "400" };
        let [quiet, scribbled] =
            [("sim", "fault-guarantee", 0), (board, name, status)].map(|(board, name, status)| {
                run(
                    &project,
                    board,
                    &["--scenario", name, "--no-fold", "--frames", frames],
                    status,
                )
            });
        assert!(scribbled.count("malformed") > 0, "{name} on {board}");
        assert_eq!(
            others(&scribbled, scribbler),
            others(&quiet, scribbler),
            "{name} on {board}"
        );
        assert_eq!(scribbled.summary["lost"], scribbled.count("malformed"));
    }
}

#[test]
fn a_wrong_heat_command_never_reaches_the_heater_and_the_buzzer_sounds() {
    for board in boards() {
        let seen = witness(
            &example("isolette"),
            board,
            &["--scenario", "fail-safe", "--no-fold"],
            0,
        );
        let wrong = Vec::from_iter(
            seen.run
                .of_kind("guarantee")
                .map(|finding| finding["dispatch"].as_u64().unwrap() as usize),
        );
        let (commanded, delivered) = (
            seen.series(HEAT, "api_heat_control"),
            seen.series(HEATER, "api_heat_control"),
        );
        assert!(wrong.len() > 1);
        for frame in 1..=50 {
            let expected = if wrong.contains(&frame) {
                ("Onn", "Off")
            } else {
                (&*commanded[frame], &*commanded[frame])
            };
            assert_eq!(
                (&*commanded[frame], &*delivered[frame]),
                expected,
                "frame {frame} on {board}"
            );
        }
        assert_eq!(
            seen.run
                .of_kind("reaction")
                .filter(|reaction| reaction["action"] == "override")
                .count(),
            wrong.len()
        );
        assert_eq!(seen.cell("panel", 1) as usize, wrong[0] + 1);
    }
}

#[test]
fn with_the_monitor_dead_the_gate_turns_the_heater_off() {
    for board in boards() {
        let seen = witness(
            &example("isolette"),
            board,
            &["--scenario", "fail-safe-monitor-dead"],
            3,
        );
        let (commanded, delivered) = (
            seen.series(HEAT, "api_heat_control"),
            seen.series(HEATER, "api_heat_control"),
        );
        assert_eq!(delivered[1..20], commanded[1..20]);
        assert_eq!(delivered[20..], ["Off"; 31]);
        assert_eq!(commanded[50], "Onn");
    }
}

#[test]
fn a_dead_or_hung_monitor_changes_no_output_and_is_reported() {
    for board in boards() {
        let alive = witness(&example("isolette"), board, &["--frames", "50"], 0);
        for name in ["monitor-dead", "monitor-hung"] {
            let seen = witness(&example("isolette"), board, &["--scenario", name], 3);
            assert_eq!(seen.run.summary["silent"], true);
            assert!(seen.dispatches == alive.dispatches, "{name} on {board}");
        }
    }
}
