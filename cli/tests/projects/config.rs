//! Mistakes in `gumbomon.toml`.

use std::fs;

use crate::{assert_has, gumbomon, plant, tree};

/// What follows `version = 1`. The mistake is on its last line.
const MISTAKES: &[(&str, &str)] = &[
    ("modle = [\"model\"]", "unknown field `modle`"),
    ("model = \"model\"", "expected a sequence"),
    ("model = []", "`model` names no file"),
    ("model = [\n\"model\",\n\"gone\"]", "gone"),
    ("specs = \"gone.rs\"", "gone.rs"),
    ("system = \"Plnat\"", "`system`"),
    ("composition = \"main\"", "no composition `main`"),
    ("elide = \"all\"", "unknown variant `all`"),
    ("# café\n[monitor", "expected `]`"),
    ("version = 1", "duplicate key"),
    ("[monitor]\nheartbeat = 5", "unknown field `heartbeat`"),
    ("[monitor]\nheartbeat_ms = 0", "nonzero"),
    ("[monitor]\nbudget_us = 90000", "a quarter of the frame"),
    (
        "[threads.tank_pump]\nbudget_us = \"fast\"",
        "invalid type: string",
    ),
    ("[threads.tank_pump]\nbudget_us = 100000", "leaves no room"),
    (
        "[threads.tank_pump]\nmodule = \"a/b\"",
        "not a module's name",
    ),
    (
        "[threads.tank_pump]\nmodule = \"lib\"",
        "not a module's name",
    ),
    ("[threads.tank_pump]\nstack = 4096", "unknown field `stack`"),
    ("\n[threads.tank_pmup]", "did you mean `tank_pump`?"),
    (
        "[threads]\n\"\\u001b[2J\".core = 0",
        r"no thread `\u{1b}[2J`",
    ),
    (
        "[regions.water]\nthreads = [\"gauge\"]",
        "no thread `gauge`",
    ),
    (
        "[regions.water]\nthreads = []\naddress = 0x1004",
        "multiple of 0x1000",
    ),
    ("[scenarios.s]\nfault = []", "unknown field `fault`"),
    (
        "[scenarios.s]\nfaults = [{ name = \"panic\", thread = \"pump\" }]",
        "no thread `pump`",
    ),
    (
        "[[scenarios.s.expect]]\nkind = \"crash\"\nblame = \"pump\"",
        "no thread `pump`",
    ),
];

#[test]
fn a_mistake_is_shown_at_its_line_however_the_file_was_saved() {
    let (_, project) = plant("mistakes");
    for (lines, message) in MISTAKES {
        let clean = format!("version = 1\n{lines}\n");
        let place = format!("gumbomon.toml:{}: ", clean.lines().count());
        for saved in [format!("\u{feff}{}", clean.replace('\n', "\r\n")), clean] {
            fs::write(project.join("gumbomon.toml"), saved).unwrap();
            let error = gumbomon(&project, &["gen", "."], 2);
            for expected in [&place, *message, lines.lines().last().unwrap()] {
                assert_has(&error, expected);
            }
        }
    }
}

#[test]
fn a_later_version_is_refused_before_its_keys_are() {
    let (_, project) = plant("later");
    fs::write(project.join("gumbomon.toml"), "novelty = 1\nversion = 2\n").unwrap();
    let error = gumbomon(&project, &["gen", "."], 2);
    assert_has(
        &error,
        "gumbomon.toml:2: this gumbomon reads projects of version 1, not 2",
    );
}

#[test]
fn a_bom_and_crlf_change_nothing() {
    let (_, project) = plant("windows");
    let generated = tree(&project.join("generated"));
    for file in [
        "gumbomon.toml",
        "Cargo.toml",
        "model/Tank.sysml",
        "src/lib.rs",
    ] {
        let saved = crate::text(project.join(file)).replace('\n', "\r\n");
        fs::write(project.join(file), format!("\u{feff}{saved}")).unwrap();
    }
    assert_has(
        &gumbomon(&project, &["new", "."], 0),
        "has a module for every thread",
    );
    assert!(tree(&project.join("generated")) == generated);
}
