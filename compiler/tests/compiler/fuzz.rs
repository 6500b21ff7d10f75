//! Mutates models: each result must be a valid typed form, or errors that can be shown.
//!
//! `GUMBOMON_FUZZ_SECONDS` makes each test run that long, with `GUMBOMON_FUZZ_SEED`.

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;
use gumbomon_compiler::Options;
use gumbomon_model::Source;

use crate::{checked, corpus, fixtures};

const QUICK_RUNS: usize = 1500;

const ODDITIES: &[&str] = &[
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "\"",
    "'",
    ";",
    ",",
    ".",
    "::",
    ":>>",
    "/*",
    "*/",
    "//*",
    "--",
    "{**",
    "**}",
    "/*{",
    "}*/",
    "\"\"\"",
    "\\",
    "\0",
    "\r",
    "\u{1b}[2J",
    "\u{9b}",
    "é",
    "∀",
    "🦀",
    "0",
    "-1",
    "1e999",
    "0x",
    "16#FF#",
    "18446744073709551616",
    "1048576",
    "end",
    "@",
    "#",
];

/// Words, runs of blanks, and single other characters.
fn pieces(text: &str) -> Vec<&str> {
    let class = |c: char| (c.is_alphanumeric() || c == '_', c.is_whitespace());
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let length = match class(first) {
            (false, false) => first.len_utf8(),
            own => rest.find(|c| class(c) != own).unwrap_or(rest.len()),
        };
        pieces.push(&rest[..length]);
        rest = &rest[length..];
    }
    pieces
}

fn mutate(rng: &mut Rng, text: &str) -> String {
    let original = pieces(text);
    let mut all = original.clone();
    for _ in 0..1 << rng.u8(0..3) {
        if all.is_empty() {
            break;
        }
        let at = rng.usize(..all.len());
        let run = at..all.len().min(at + rng.usize(1..12));
        let other = rng.usize(..original.len());
        match rng.u8(0..12) {
            0 => drop(all.remove(at)),
            1 => drop(all.drain(run)),
            2 => all.insert(at, ODDITIES[rng.usize(..ODDITIES.len())]),
            3 => {
                let repeated = all[run].repeat(1 << rng.u8(0..9));
                all.splice(at..at, repeated);
            }
            4 => drop(all.splice(
                run,
                original[other..].iter().copied().take(rng.usize(1..40)),
            )),
            5 if rng.u8(0..8) == 0 => all.truncate(at),
            // A word for a word mostly keeps the syntax, and so reaches the later stages.
            _ => {
                let is_word = |piece: &&str| piece.starts_with(char::is_alphanumeric);
                let near = (at + rng.usize(..400))
                    .saturating_sub(200)
                    .min(original.len());
                let word = original[near..].iter().copied().find(is_word);
                let place = all[at..].iter().position(is_word);
                if let Some((word, offset)) = word.zip(place) {
                    all[at + offset] = word;
                }
            }
        }
    }
    all.concat()
}

fn fuzz(extension: &str) {
    let number = |name| {
        std::env::var(name)
            .ok()
            .map(|text| text.parse::<u64>().unwrap())
    };
    let length = number("GUMBOMON_FUZZ_SECONDS").map(Duration::from_secs);
    let own = ["good", "good", "bad"]
        .into_iter()
        .flat_map(fixtures::sources);
    let mut seeds: Vec<Vec<Source>> = own.map(|source| vec![source]).collect();
    if let Some(corpus) = corpus::folder().filter(|_| length.is_some()) {
        seeds.extend(
            corpus::models(&corpus)
                .into_iter()
                .map(|(_, sources)| sources),
        );
    }
    seeds.retain(|sources| sources[0].path.ends_with(extension));
    let mut rng = Rng::with_seed(number("GUMBOMON_FUZZ_SEED").unwrap_or(1));
    let (start, mut runs, mut accepted, mut slowest) = (Instant::now(), 0, 0, Duration::ZERO);
    while length.map_or(runs < QUICK_RUNS, |length| start.elapsed() < length) {
        let mut sources = seeds[rng.usize(..seeds.len())].clone();
        let file = rng.usize(..sources.len());
        sources[file].text = mutate(&mut rng, &sources[file].text);
        let (text, began) = (sources[file].text.clone(), Instant::now());
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let compiled = checked(sources, &Options::default());
            let shown = compiled.diagnostics.render(false);
            assert!(
                !shown.contains(|c: char| c.is_control() && c != '\n'),
                "{shown:?}"
            );
            compiled.model.is_some()
        }));
        accepted +=
            usize::from(outcome.unwrap_or_else(|_| panic!("run {runs} failed on:\n{text}")));
        slowest = slowest.max(began.elapsed());
        runs += 1;
    }
    assert!(
        accepted > 0 && accepted < runs,
        "mutants must reach every stage"
    );
    if length.is_some() {
        let summary =
            format!("{extension}: {runs} mutants, {accepted} compiled, slowest {slowest:?}");
        let _ = writeln!(std::io::stderr(), "{summary}");
    }
}

#[test]
fn sysml() {
    fuzz(".sysml");
}

#[test]
fn aadl() {
    fuzz(".aadl");
}
