//! The recording as a file: old ones, cut ones, and ones that already exist.

use std::fs;
use std::process::Command;

use gumbomon_log::recording::{Ending, Entry, MAGIC, Reader};
use gumbomon_log::{Builds, Event, Filter, Finding, Session, Summary};

use crate::{TRACED, UNTRACED, contents, example, folder_with, gumbomon, run, skip};

#[test]
fn a_recording_from_sel4_opens_with_nothing_beside_it() {
    let dir = tempfile::tempdir().unwrap();
    fs::copy(TRACED, dir.path().join("a run é.rec")).unwrap();
    let ran = run(gumbomon().current_dir(&dir).args(["replay", "a run é.rec"])).exits(0);
    assert_eq!(ran.out, include_str!("fixtures/v1-traced.out"));
}

fn open(bytes: &[u8]) -> std::io::Result<(Vec<Finding>, Summary, Entry)> {
    let (mut session, mut events, mut last) = (
        Session::new(Builds::default(), Filter::default()),
        Vec::new(),
        Entry::Pause,
    );
    for entry in Reader::new(bytes)? {
        last = entry?;
        session.feed(&last, &mut events).unwrap();
    }
    let findings = events.into_iter().filter_map(|event| match event {
        Event::Finding(finding) => Some(Finding {
            history: Vec::new(),
            ..finding
        }),
        _ => None,
    });
    Ok((findings.collect(), session.summary(), last))
}

/// Where the chunks with the line's bytes begin.
fn first_bytes(file: &[u8]) -> usize {
    let mut at = MAGIC.len() + 4;
    while file[at] != b'B' {
        at += 9 + u32::from_le_bytes(file[at + 1..at + 5].try_into().unwrap()) as usize;
    }
    at
}

#[test]
fn cut_at_any_byte_it_opens_up_to_the_last_whole_frame() {
    let file = fs::read(UNTRACED).unwrap();
    let (all, ..) = open(&file).unwrap();
    let (manifest, line) = contents(UNTRACED);
    // Every cut inside the manifest and the table is alike, so a sample of those will do.
    let start = first_bytes(&file);
    for length in
        (0..file.len()).filter(|length| *length < 64 || length % 97 == 0 || *length + 200 > start)
    {
        let (findings, summary, last) = open(&file[..length]).unwrap();
        assert_eq!(
            (last, summary.damaged),
            (Entry::End(Ending::Cut), 0),
            "{length}"
        );
        assert!(
            summary
                .doubts(None)
                .iter()
                .any(|doubt| doubt.contains("cut off"))
        );
        let kept = Reader::new(&file[..length]).unwrap().map(|entry| {
            if let Ok(Entry::Bytes(bytes)) = entry {
                bytes.len()
            } else {
                0
            }
        });
        let (mut stream, mut events) = (
            gumbomon_log::Stream::new(Builds::only(manifest.clone())),
            Vec::new(),
        );
        stream.push(&line[..kept.sum()], &mut events);
        assert_eq!(
            findings,
            all[..events
                .iter()
                .filter(|event| matches!(event, Event::Finding(_)))
                .count()],
            "{length}"
        );
    }
    assert_eq!(open(&file[..file.len() - 1]).unwrap().0, all);

    let dir = tempfile::tempdir().unwrap();
    for length in [0, 5, start / 2, file.len() - 100] {
        fs::write(dir.path().join("cut.rec"), &file[..length]).unwrap();
        run(gumbomon().current_dir(&dir).args(["replay", "cut.rec"]))
            .exits(3)
            .says("the recording was cut off");
        run(gumbomon().current_dir(&dir).args(["report", "cut.rec"])).exits(0);
        assert!(
            fs::read_to_string(dir.path().join("cut.html"))
                .unwrap()
                .contains("the recording was cut off")
        );
    }
}

#[test]
fn a_damaged_recording_shows_nothing_wrong() {
    let (file, mut random) = (fs::read(UNTRACED).unwrap(), fastrand::Rng::with_seed(7));
    let (all, ..) = open(&file).unwrap();
    for round in 0..400 {
        let (mut damaged, at) = (
            file.clone(),
            random.usize(
                if round % 4 == 0 {
                    MAGIC.len() + 4
                } else {
                    first_bytes(&file)
                }..file.len(),
            ),
        );
        damaged[at] ^= 1 << random.u8(..8);
        let (findings, summary, _) = open(&damaged).unwrap();
        assert!(
            findings.iter().all(|finding| all.contains(finding)),
            "byte {at}"
        );
        assert!(
            findings == all || !summary.doubts(None).is_empty(),
            "byte {at}"
        );
    }
}

#[test]
fn other_files_and_later_versions_are_refused() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("raw"), contents(TRACED).1).unwrap();
    fs::write(dir.path().join("later"), [MAGIC, &[2, 0, 0, 0]].concat()).unwrap();
    run(gumbomon().current_dir(&dir).args(["replay", "raw"]))
        .exits(2)
        .says("not a recording");
    run(gumbomon().current_dir(&dir).args(["replay", "later"]))
        .exits(2)
        .says("version 2");
    run(gumbomon().current_dir(&dir).args(["report", "absent"]))
        .exits(2)
        .says("cannot read absent");
    run(gumbomon().args(["watch", TRACED]))
        .exits(2)
        .says("gumbomon replay");
    assert_eq!(fs::read_dir(&dir).unwrap().count(), 2);
}

#[test]
fn no_file_is_overwritten_unasked() {
    let (manifest, line) = contents(UNTRACED);
    let dir = folder_with(&manifest);
    let (tool, read) = (
        |args: &[&str]| run(gumbomon().current_dir(&dir).args(args)),
        |name| fs::read(dir.path().join(name)).unwrap(),
    );
    fs::write(dir.path().join("log.bin"), &line).unwrap();
    fs::write(dir.path().join("kept"), "precious").unwrap();
    tool(&["watch", "log.bin", "--record", "kept"])
        .exits(2)
        .says("--force");
    tool(&["watch", "log.bin", "--record", "new", "--capture", "kept"]).exits(2);
    tool(&["watch", "log.bin", "--record", "new", "--junit", "new"]).exits(2);
    tool(&["watch", "log.bin", "--record", "./log.bin", "--force"]).exits(2);
    assert!(
        !tool(&[
            "run",
            example("isolette-dp").to_str().unwrap(),
            "--record",
            "kept"
        ])
        .exits(2)
        .err
        .contains("Building")
    );
    assert!(
        read("kept") == b"precious" && read("log.bin") == line && !dir.path().join("new").exists()
    );

    let watched = tool(&["watch", "log.bin", "--record", "kept", "--force"]).exits(0);
    tool(&["report", "kept", "-o", "kept"])
        .exits(2)
        .says("is a recording");
    tool(&["replay", "kept", "--junit", "kept"])
        .exits(2)
        .says("is a recording");
    assert_eq!(tool(&["replay", "kept"]).exits(0).out, watched.out);
}

#[test]
fn its_contracts_and_its_defmt_table_can_be_taken_out() {
    let dir = tempfile::tempdir().unwrap();
    let tool = |args: &[&str]| run(gumbomon().current_dir(&dir).args(args));
    let build = tool(&["replay", TRACED, "--extract", "parts"])
        .exits(0)
        .out
        .trim()
        .to_owned();
    tool(&["replay", TRACED, "--extract", "parts"]).exits(2);
    let replayed = tool(&["replay", TRACED]).out;
    assert_eq!(
        tool(&["watch", "parts/log.bin", "--project", "parts"])
            .exits(0)
            .out,
        replayed
    );
    assert_eq!(
        tool(&["replay", TRACED, "--model", &format!("{build}/model")])
            .exits(0)
            .out,
        replayed
    );

    let table = dir.path().join(build).join("gumbomon_monitor.elf");
    assert!(String::from_utf8_lossy(&fs::read(&table).unwrap()).contains("REQ_THERM_2"));
    let log = fs::File::open(dir.path().join("parts/log.bin")).unwrap();
    match Command::new("defmt-print")
        .arg("-e")
        .arg(table)
        .stdin(log)
        .output()
    {
        Ok(output) => assert!(
            String::from_utf8_lossy(&output.stdout)
                .contains("thermostat_thermostat dispatch 14: guarantee REQ_THERM_2")
        ),
        Err(_) => skip("defmt-print is not on the PATH"),
    }
}
