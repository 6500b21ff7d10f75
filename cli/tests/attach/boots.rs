//! Attached systems on seL4, under QEMU.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use gumbomon_deploy::Board;
use gumbomon_log::{Builds, Event, Stream, json};
use serde_json::{Value, json};

use super::*;

const BOARD: &str = "qemu_virt_aarch64";

fn tools() -> Option<Sdk> {
    needed(
        toolchain::rust_target()
            .and(toolchain::qemu_version())
            .and(c_tools()),
    )
}

/// Boots an image until a heartbeat at or after this time. Gives the findings, then the summary.
/// The bytes are left in `out/capture`.
fn boot(image: &Path, out: &Path, seconds: u64) -> (Vec<Value>, Value) {
    let mut qemu = Board::find(BOARD, out)
        .unwrap()
        .qemu_command(image)
        .unwrap();
    qemu.args(["-icount", "shift=0,sleep=off", "-serial", "stdio"]);
    let mut qemu = qemu
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (uart, (sender, bytes)) = (qemu.stdout.take().unwrap(), std::sync::mpsc::channel());
    std::thread::spawn(move || {
        let mut bytes = std::io::BufReader::new(uart).bytes().map_while(Result::ok);
        bytes.try_for_each(|byte| sender.send(byte))
    });

    let mut stream = Stream::new(Builds::below(out.join("builds")));
    let (mut events, mut capture) = (Vec::new(), Vec::new());
    let is_last = |event: &Event| matches!(event, Event::Heartbeat { time_ms, .. } if *time_ms >= seconds * 1000);
    // The limits only keep a broken system from hanging the test.
    while !events.last().is_some_and(is_last)
        && capture.len() < 1 << 20
        && let Ok(byte) = bytes.recv_timeout(std::time::Duration::from_secs(180))
    {
        capture.push(byte);
        stream.push(&[byte], &mut events);
    }
    qemu.kill().unwrap();
    qemu.wait().unwrap();
    assert!(events.last().is_some_and(is_last), "{:?}", stream.summary);
    assert_eq!((stream.summary.damaged, stream.summary.missing), (0, 0));
    fs::write(out.join("capture"), capture).unwrap();

    let manifest = stream.manifest().unwrap();
    let findings = events.iter().filter_map(|event| match event {
        Event::Finding(finding) => Some(json::finding(manifest, finding)),
        _ => None,
    });
    (
        findings.collect(),
        json::summary(Some(manifest), &stream.summary),
    )
}

/// Each distinct finding as its kind, thread, dispatch, clauses, blame and cause.
fn outline(findings: &[Value]) -> Vec<String> {
    let keys = ["kind", "thread", "dispatch", "clauses", "blame", "cause"];
    let line = |finding: &Value| {
        keys.map(|key| finding[key].to_string().replace('"', ""))
            .join(" ")
    };
    let mut lines = Vec::from_iter(findings.iter().map(line));
    lines.dedup();
    lines
}

#[test]
fn the_c_example_reports_its_bug_a_crash_and_a_bad_enum() {
    let Some(sdk) = tools() else { return };
    let dir = scratch(Some(repository().join("examples/c-component")));
    let (dir, out) = (dir.path(), dir.path().join("build/gumbomon"));
    let read = |file: &str| fs::read_to_string(dir.join(file)).unwrap();
    let (crossing, track) = (read("crossing.c"), read("track.c"));
    let run = |source: &str, seconds| {
        fs::write(dir.join("crossing.c"), source).unwrap();
        let mut make = command("make", dir, "-W crossing.c");
        exits(
            make.env("GUMBOMON", TOOL).env("MICROKIT_SDK", sdk.root()),
            0,
        );
        boot(&dir.join("build/loader.img"), &out, seconds)
    };

    let (findings, summary) = run(&crossing, 15);
    assert_eq!(
        outline(&findings),
        [
            "guarantee crossing 139 [counts_axles,protects_road] crossing broke",
            "guarantee crossing 148 [counts_axles] crossing broke"
        ]
    );
    let values = json!({"In_inside": 248, "api_entered": 8, "api_left": 0, "api_barrier": "Up", "inside": 0});
    assert_eq!(
        (&findings[0]["values"], &summary["lost"]),
        (&values, &json!(0))
    );

    let watch = "watch build/gumbomon/capture --project build/gumbomon";
    let shown = exits(&mut command(TOOL, dir, watch), 1);
    assert_has(&shown, &["protects_road", "the barrier is down"]);

    let fixed = crossing.replace("static uint8_t", "static int32_t");
    let (findings, summary) = run(&fixed, 20);
    assert!(findings.is_empty(), "{findings:?}");
    assert!(summary["judged"].as_u64().unwrap() >= 400, "{summary}");

    let faults = "if (inside == 16) { *barrier_out = 7; }\nif (inside == 32) { __builtin_trap(); }\ngumbomon_crossing_end";
    let (findings, _) = run(&fixed.replace("gumbomon_crossing_end", faults), 10);
    assert_eq!(
        outline(&findings),
        [
            "malformed crossing 53 [] crossing broke",
            "missed crossing 55 [] crossing broke"
        ]
    );

    // The programs also go into the system as it was.
    let original = "crossing.system --search-path build --board qemu_virt_aarch64 --config release";
    exits(&mut command(sdk.tool(), dir, original), 0);

    // Without its added lines, the example is a whole system that knows nothing of the monitor.
    let mut added = 0;
    for (name, source) in [("crossing", crossing), ("track", track)] {
        let (ours, plain): (Vec<_>, Vec<_>) =
            source.lines().partition(|line| line.contains("gumbomon"));
        added += ours.len();
        fs::write(dir.join("plain.c"), plain.join("\n")).unwrap();
        compile(&sdk, dir, BOARD, name, "plain.c");
    }
    assert!(added <= 10, "{added}");
    exits(&mut microkit(&sdk, dir, BOARD, "crossing.system"), 0);
    // A program that lacks its probe cannot end up unwatched in the attached system.
    let mut attached = microkit(&sdk, dir, BOARD, "build/gumbomon/crossing.system");
    assert_has(
        &exits(attached.args(["--search-path", "build/gumbomon"]), 1),
        &["gumbomon_ring_"],
    );
}

#[test]
fn a_domain_schedule_with_its_own_uart_driver_reports_each_kind() {
    let Some(sdk) = tools() else { return };
    let dir = scratch(Some(repository().join("cli/tests/attach/plant")));
    let (dir, out) = (dir.path(), dir.path().join("gumbomon"));
    let attach = "attach plant.system plant.aadl --board qemu --skip spare --log-to driver \
                  --watch camera=driver --budget-us 1000";
    exits(&mut command(TOOL, dir, attach), 0);
    for name in ["driver", "source", "sink"] {
        compile(
            &sdk,
            dir,
            BOARD,
            name,
            &format!("-DIS_{name} plant.c gumbomon/libgumbomon.a"),
        );
    }
    exits(&mut microkit(&sdk, dir, BOARD, "gumbomon/plant.system"), 0);

    let (findings, summary) = boot(&dir.join("loader.img"), &out, 9);
    let (lost, findings): (Vec<_>, Vec<_>) =
        findings.into_iter().partition(|own| own["kind"] == "lost");
    assert_eq!(
        outline(&findings),
        [
            "guarantee sink 3 [notices] sink broke",
            "guarantee source 5 [level_sent] source broke",
            "assumption sink 5 [level_received] source broke",
            "malformed source 7 [] source broke",
            "malformed source 9 [] source broke",
            // The source never sent this value, so it is not said to have kept its guarantee.
            "assumption sink 10 [level_received] source unjudged",
            "missed sink 11 [] sink broke",
        ]
    );
    let packet = json!({
        "short": -7, "stamp": -5_000_000_000i64, "flags": [true, false, true], "double": 0.5,
        "blob": {}, "bytes": [1, -2, 3, -4, 5], "ratio": -1.25, "phase": "Busy",
    });
    assert_eq!(findings[0]["values"]["api_packet"], packet);
    // The sink was idle for seconds before it crashed, which is no finding.
    assert!(findings[6]["time_ms"].as_u64().unwrap() > 4000);
    // The burst was 101 dispatches, into a ring of 16. Two more were malformed.
    let counts = lost
        .iter()
        .map(|finding| finding["count"].as_u64().unwrap());
    assert_eq!((counts.sum::<u64>(), &summary["lost"]), (85, &json!(87)));

    // A change to the contract alone keeps the header. Its monitor is stale, and is removed.
    let header = fs::read(out.join("gumbomon.h")).unwrap();
    let model = fs::read_to_string(dir.join("plant.aadl")).unwrap();
    let again = |model: String| {
        fs::write(dir.join("plant.aadl"), model).unwrap();
        exits(command(TOOL, dir, attach).arg("--no-build"), 0);
    };
    let monitor = fs::read(out.join("gumbomon_monitor.elf")).unwrap();
    again(model.replace(">= 0", ">= 1"));
    assert_eq!(fs::read(out.join("gumbomon.h")).unwrap(), header);
    assert!(!out.join("gumbomon_monitor.elf").exists());
    // Programs that were built for other types no longer go into an image.
    again(model.replace("Integer_16", "Integer_32"));
    fs::write(out.join("gumbomon_monitor.elf"), monitor).unwrap();
    let refusal = exits(&mut microkit(&sdk, dir, BOARD, "gumbomon/plant.system"), 1);
    assert_has(&refusal, &["symbol", "gumbomon_"]);
}
