//! Whatever the line does to the bytes, no wrong finding is shown, and what is lost is reported.

use std::ops::Range;
use std::rc::Rc;

use gumbomon_log::recording::{Ending, Entry};
use gumbomon_log::{Builds, Event, Filter, Finding, Manifest, Session, Stream, Summary, Verdict};

use crate::line::{Line, gauge};
use crate::{UNTRACED, contents};

struct Reading {
    findings: Vec<Finding>,
    text: String,
    summary: Summary,
    verdict: Verdict,
}

fn read<'a>(manifest: &Rc<Manifest>, chunks: impl IntoIterator<Item = &'a [u8]>) -> Reading {
    let (mut session, mut events) = (
        Session::new(Builds::default(), Filter::default()),
        Vec::new(),
    );
    let bytes = chunks.into_iter().map(|chunk| Entry::Bytes(chunk.into()));
    for entry in [Entry::Build(manifest.clone())]
        .into_iter()
        .chain(bytes)
        .chain([Entry::End(Ending::Closed)])
    {
        session.feed(&entry, &mut events).unwrap();
    }
    let (mut findings, mut text, summary) = (Vec::new(), String::new(), session.summary());
    for event in events {
        match event {
            Event::Finding(finding) => findings.push(finding),
            Event::Text(bytes) => text += &String::from_utf8(bytes).unwrap(),
            _ => {}
        }
    }
    Reading {
        findings,
        text,
        verdict: summary.verdict(Some(manifest)),
        summary,
    }
}

/// A log from seL4, and what it says.
struct Original {
    manifest: Rc<Manifest>,
    bytes: Vec<u8>,
    reading: Reading,
}

impl Original {
    fn new() -> Self {
        let (manifest, bytes) = contents(UNTRACED);
        let manifest = Rc::new(manifest);
        let reading = read(&manifest, [&bytes[..]]);
        assert_eq!(
            (reading.findings.len(), reading.verdict),
            (5, Verdict::Clean)
        );
        Original {
            manifest,
            bytes,
            reading,
        }
    }

    /// Each frame, without its zeros.
    fn frames(&self) -> Vec<Range<usize>> {
        let zeros = Vec::from_iter((0..self.bytes.len()).filter(|at| self.bytes[*at] == 0));
        zeros.chunks(2).map(|pair| pair[0] + 1..pair[1]).collect()
    }

    #[track_caller]
    fn survives(&self, damaged: &[u8], how: std::fmt::Arguments) -> Reading {
        let (reading, original) = (read(&self.manifest, [damaged]), &self.reading);
        let mut genuine = original.findings.iter();
        for finding in &reading.findings {
            let bare = |finding: &Finding| Finding {
                history: Vec::new(),
                ..finding.clone()
            };
            let real = genuine
                .find(|real| bare(real) == bare(finding))
                .unwrap_or_else(|| panic!("{how}: invented {finding:?}"));
            assert!(
                finding
                    .history
                    .iter()
                    .all(|past| real.history.contains(past)),
                "{how}: invented history"
            );
        }
        if reading.verdict != Verdict::Inconclusive {
            let (a, b) = (&reading.summary, &original.summary);
            assert_eq!(reading.verdict, Verdict::Clean, "{how}");
            assert_eq!(
                (a.findings(), a.totals(), a.complete),
                (b.findings(), b.totals(), true),
                "{how}"
            );
            assert!(
                reading.findings == original.findings || a.joined_late,
                "{how}: a loss went unreported"
            );
        }
        reading
    }
}

#[test]
fn every_bit_flipped() {
    let original = Original::new();
    let frames = original.frames();
    for (at, bit) in (0..original.bytes.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut bytes = original.bytes.clone();
        bytes[at] ^= 1 << bit;
        let reading = original.survives(&bytes, format_args!("bit {bit} of byte {at}"));
        // A frame's last byte is rzCOBS's, and some flips of it only change the padding.
        if frames
            .iter()
            .any(|frame| (frame.start..frame.end - 1).contains(&at))
        {
            assert!(
                reading.verdict == Verdict::Inconclusive || reading.summary.joined_late,
                "bit {bit} of byte {at}"
            );
        }
    }
}

#[test]
fn bytes_dropped_and_inserted() {
    let (original, mut random) = (Original::new(), fastrand::Rng::with_seed(6));
    for round in 0..2000 {
        let mut bytes = original.bytes.clone();
        for _ in 0..random.usize(1..5) {
            let (at, count) = (random.usize(..bytes.len()), 1 << random.usize(..7));
            match random.u8(..3) {
                0 => drop(bytes.drain(at..bytes.len().min(at + count))),
                1 => drop(bytes.splice(at..at, Vec::from_iter((0..count).map(|_| random.u8(..))))),
                _ => drop(bytes.splice(
                    at..at,
                    Vec::from_iter((0..count).map(|_| random.u8(b' '..=b'~'))),
                )),
            }
        }
        original.survives(&bytes, format_args!("round {round}"));
    }
}

#[test]
fn any_frame_lost_whole_is_reported_even_the_last() {
    let original = Original::new();
    for (index, frame) in original.frames().into_iter().enumerate() {
        let bytes = [
            &original.bytes[..frame.start - 1],
            &original.bytes[frame.end + 1..],
        ]
        .concat();
        let reading = original.survives(&bytes, format_args!("frame {index}"));
        assert!(
            if index == 0 {
                reading.summary.joined_late
            } else {
                reading.verdict == Verdict::Inconclusive
            },
            "frame {index}"
        );
    }
}

#[test]
fn a_frame_that_arrives_twice_is_one_frame() {
    let original = Original::new();
    for frame in original.frames() {
        let reading = read(
            &original.manifest,
            [
                &original.bytes[..=frame.end],
                &original.bytes[frame.start - 1..],
            ],
        );
        assert_eq!(
            (&reading.findings, reading.summary.missing),
            (&original.reading.findings, 0)
        );
    }
}

#[test]
fn joining_at_any_byte() {
    let original = Original::new();
    let frames = original.frames();
    for start in 0..original.bytes.len() {
        let reading =
            original.survives(&original.bytes[start..], format_args!("from byte {start}"));
        if start < frames[frames.len() - 2].start {
            assert_eq!(reading.summary.totals(), original.reading.summary.totals());
            assert_eq!(
                (
                    reading.summary.findings() + reading.summary.unseen(),
                    reading.summary.damaged
                ),
                (11, 0),
                "from byte {start}"
            );
        }
    }
}

#[test]
fn a_kernel_message_anywhere_is_shown_and_costs_no_frame() {
    const MESSAGE: &str =
        "<<seL4(CPU 0) [decodeInvocation/643]: Attempted to invoke a null cap>>\r\n";
    let original = Original::new();
    for at in 0..original.bytes.len() {
        let reading = read(
            &original.manifest,
            [
                &original.bytes[..at],
                MESSAGE.as_bytes(),
                &original.bytes[at..],
            ],
        );
        assert!(
            reading.text.contains(MESSAGE.trim_end()),
            "at byte {at}: {:?}",
            reading.text
        );
        assert_eq!(
            (&reading.findings, reading.verdict),
            (&original.reading.findings, Verdict::Clean),
            "at byte {at}"
        );
    }
}

#[test]
fn text_is_shown_at_once() {
    let original = Original::new();
    let frames = original.frames();
    let (mut stream, mut events) = (
        Stream::new(Builds::only(Manifest::clone(&original.manifest))),
        Vec::new(),
    );
    let ends_with = |events: &[Event], end: &[u8]| matches!(events.last(), Some(Event::Text(text)) if text.ends_with(end));
    stream.push(b"=> ", &mut events);
    assert!(ends_with(&events, b"=> "));
    stream.push(&original.bytes[..=frames[0].end], &mut events);
    stream.push(b"L", &mut events);
    assert!(ends_with(&events, b"L"));
    // The kernel's last words, in the middle of a frame that will never end.
    stream.push(
        &original.bytes[frames[1].start - 1..frames[1].start + 9],
        &mut events,
    );
    stream.push(b"halting...\r\n", &mut events);
    stream.pause(&mut events);
    assert!(ends_with(&events, b"halting...\r\n"), "{events:?}");
}

#[test]
fn how_the_bytes_are_split_makes_no_difference() {
    let original = Original::new();
    for size in [1, 2, 7, 64] {
        let reading = read(&original.manifest, original.bytes.chunks(size));
        assert_eq!(
            (&reading.findings, &reading.text, reading.verdict),
            (
                &original.reading.findings,
                &original.reading.text,
                Verdict::Clean
            )
        );
    }
}

#[test]
fn a_reboot_is_followed_even_if_its_first_frame_is_lost() {
    let original = Original::new();
    for (again, missing) in [(0, 0), (original.frames()[0].end + 1, 1)] {
        let reading = read(
            &original.manifest,
            [
                &original.bytes[..],
                b"U-Boot 2023.01\r\n",
                &original.bytes[again..],
            ],
        );
        assert_eq!(
            reading.findings,
            [&original.reading.findings[..]; 2].concat()
        );
        assert_eq!(
            (
                reading.summary.reboots,
                reading.summary.missing,
                reading.summary.totals().judged
            ),
            (1, missing, 408)
        );
    }
}

#[test]
fn sequence_numbers_wrap_and_a_whole_lap_cannot_hide_a_finding() {
    let manifest = Rc::new(gauge(""));
    let (mut line, mut ends) = (Line::boot(&manifest), Vec::new());
    for number in 1..=66_000 {
        line.dispatch(if number == 30_000 { 101 } else { 0 });
        ends.push(line.bytes.len());
    }
    let bytes = line.finish();
    let whole = read(&manifest, [&bytes[..]]);
    assert_eq!(
        (whole.findings.len(), whole.summary.doubts(Some(&manifest))),
        (1, vec![])
    );
    let lapped = read(&manifest, [&bytes[..ends[9]], &bytes[ends[9 + 65_535]..]]);
    assert_eq!(
        (
            lapped.summary.missing,
            lapped.summary.unseen(),
            lapped.verdict
        ),
        (0, 1, Verdict::Inconclusive)
    );
}

#[test]
fn another_builds_log_is_never_decoded() {
    let original = Original::new();
    for build in [
        original.manifest.build ^ 2,
        original.manifest.build ^ 1 << 40,
    ] {
        let other = Rc::new(Manifest {
            build,
            ..Manifest::clone(&original.manifest)
        });
        let reading = read(&other, [&original.bytes[..]]);
        assert!(reading.findings.is_empty() && reading.summary.unknown_build);
        assert_eq!(
            (
                reading.verdict,
                reading.summary.damaged,
                reading.summary.reboots
            ),
            (Verdict::Inconclusive, 0, 0)
        );
    }
}
