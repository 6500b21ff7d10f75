//! Filters, JUnit XML and the page; hostile text; and a million dispatches.

use std::fs;
use std::process::Command;

use gumbomon_protocol::record::Stage;

use crate::line::{Line, gauge};
use crate::{TRACED, folder_with, gumbomon, run, skip};

#[test]
fn filters_choose_what_is_shown_and_not_the_verdict() {
    let replay = |filter: &[&str]| {
        run(gumbomon()
            .args(["replay", TRACED, "--format", "json"])
            .args(filter))
    };
    let cases: [(&[&str], _, _); 5] = [
        (&["--kind", "assumption"], 2, 7),
        (&["--clause", "REQ_THERM_2,REQ_THERM_3"], 3, 4),
        (&["--thread", "thermostat_thermostat"], 5, 0),
        (&["--thread", "heat_source_heat_source"], 0, 11),
        (
            &["--kind", "guarantee", "--clause", "ASSM_LDT_LE_UDT"],
            0,
            11,
        ),
    ];
    for (filter, shown, hidden) in cases {
        let (findings, summary) = replay(filter).exits(0).json();
        assert_eq!(
            (
                findings.len(),
                &summary["hidden_findings"],
                &summary["findings"]
            ),
            (shown, &hidden.into(), &11.into()),
            "{filter:?}"
        );
    }
    replay(&["--thread", "thermostat"])
        .exits(2)
        .says("no thread `thermostat`; it has heat_source_heat_source");
    replay(&["--clause", "REQ"])
        .exits(2)
        .says("no clause `REQ`");
    replay(&["--kind", "violation"])
        .exits(2)
        .says("`guarantee`");
}

#[test]
fn the_compact_form_is_a_line_a_finding() {
    let ran = run(gumbomon().args(["replay", TRACED, "--format", "compact"])).exits(0);
    assert_eq!(
        ran.out.lines().take_while(|line| !line.is_empty()).count(),
        5
    );
    ran.says("dispatch 14: REQ_THERM_2: current_temp.degrees (97) is below desired_temp.lower.degrees (98), so heat_control must be Onn, and was Off");
}

/// Each test case's name and outcome.
fn cases(xml: &str) -> Vec<(String, String)> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let cases = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"));
    let cases = Vec::from_iter(cases.map(|case| {
        (
            case.attribute("name").unwrap().to_owned(),
            case.first_element_child()
                .unwrap()
                .tag_name()
                .name()
                .to_owned(),
        )
    }));
    let suite = document.root_element().first_element_child().unwrap();
    assert_eq!(suite.attribute("tests"), Some(&*cases.len().to_string()));
    assert_eq!(
        suite.attribute("failures"),
        Some(
            &*cases
                .iter()
                .filter(|(_, tag)| tag == "failure")
                .count()
                .to_string()
        )
    );
    cases
}

#[test]
fn junit_has_a_case_for_each_clause_and_fails_as_the_run_does() {
    let (mut manifest, line) = crate::contents(TRACED);
    let junit = |manifest: &_, line: &[u8], status| {
        let dir = folder_with(manifest);
        fs::write(dir.path().join("log.bin"), line).unwrap();
        run(gumbomon()
            .current_dir(&dir)
            .args(["watch", "log.bin", "--junit", "run.xml"]))
        .exits(status);
        let cases = cases(&fs::read_to_string(dir.path().join("run.xml")).unwrap());
        assert_eq!(cases.len(), 9 + 1);
        Vec::from_iter(
            cases
                .into_iter()
                .filter(|(_, tag)| tag != "system-out")
                .map(|(name, tag)| format!("{name} {tag}")),
        )
    };
    assert_eq!(junit(&manifest, &line, 0), [""; 0]);
    manifest.expected.clear();
    assert_eq!(
        junit(&manifest, &line, 1),
        [
            "ASSM_LDT_LE_UDT failure",
            "REQ_THERM_2 failure",
            "verdict failure"
        ]
    );
    let early = junit(&manifest, &line[..200], 3);
    assert!(
        early.contains(&"REQ_THERM_2 skipped".into()) && early.contains(&"verdict error".into()),
        "{early:?}"
    );
}

const MARKUP: &str =
    "<script>alert(1)</script><img src=x onerror=alert(2)> &amp; ]]> </testcase><!--";

/// A folder with `run.rec`, whose one requirement has markup and terminal escapes in its text, and fails.
pub fn hostile_recording() -> tempfile::TempDir {
    let mut manifest = gauge(&format!(
        "{MARKUP} \x1b[2J \x1b]0;title\x07 \u{9b}31m \u{202e} \u{ffff} \x7f"
    ));
    manifest.board = format!("\"'{MARKUP}\x1b[2J");
    manifest.model.threads[0].name = manifest.board.clone();
    manifest.model.threads[0].outputs[0].name = manifest.board.clone();
    let (dir, mut line) = (folder_with(&manifest), Line::boot(&manifest));
    [1, 200, 1]
        .into_iter()
        .for_each(|level| line.dispatch(level));
    fs::write(
        dir.path().join("log.bin"),
        [&b"\x1b[2Jboot\x1b]0;title\x1b\\\n"[..], &line.finish()].concat(),
    )
    .unwrap();
    run(gumbomon()
        .current_dir(&dir)
        .args(["watch", "log.bin", "--record", "run.rec"]))
    .exits(1);
    dir
}

#[test]
fn hostile_text_stays_text_in_every_output() {
    let dir = hostile_recording();
    let tool = |args: &[&str]| {
        run(gumbomon()
            .current_dir(&dir)
            .env("CLICOLOR_FORCE", "1")
            .env_remove("NO_COLOR")
            .args(args))
    };
    let is_inert = |text: &str| {
        let unstyled = ["\x1b[0m", "\x1b[1m", "\x1b[2m", "\x1b[31m"]
            .iter()
            .fold(text.to_owned(), |text, style| text.replace(style, ""));
        unstyled
            .chars()
            .all(|c| c == '\n' || !gumbomon_log::is_unsafe(c))
    };
    for format in ["text", "compact", "json"] {
        let ran = tool(&[
            "replay", "run.rec", "--format", format, "--junit", "run.xml",
        ])
        .exits(1)
        .says(MARKUP);
        assert!(is_inert(&ran.out) && is_inert(&ran.err), "{ran:?}");
    }
    let test = tool(&["replay", "run.rec", "--emit-test"]).exits(0);
    assert!(
        is_inert(&test.out)
            && is_inert(&test.err)
            && syn::parse_file(&test.out).unwrap().items.len() == 1
    );

    let xml = fs::read_to_string(dir.path().join("run.xml")).unwrap();
    let document = roxmltree::Document::parse(&xml).unwrap();
    assert!(
        is_inert(&xml)
            && document
                .descendants()
                .find(|node| node.has_tag_name("failure"))
                .unwrap()
                .text()
                .unwrap()
                .starts_with(MARKUP)
    );
    tool(&["report", "run.rec"]).exits(0);
    let page = fs::read_to_string(dir.path().join("run.html")).unwrap();
    assert!(
        is_inert(&page)
            && !page.contains("<script")
            && !page.contains("<img")
            && page.contains("alert(1)")
    );
}

/// The `d` of the first path of this class, as its commands.
fn path<'a>(page: &'a str, class: &str) -> Vec<(char, &'a str)> {
    let d = page
        .split_once(&format!("<path class=\"{class}\" d=\""))
        .unwrap()
        .1
        .split_once('"')
        .unwrap()
        .0;
    d.matches(char::is_alphabetic)
        .zip(d.split(char::is_alphabetic).skip(1))
        .map(|(command, operand)| (command.chars().next().unwrap(), operand))
        .collect()
}

#[test]
fn a_million_dispatches_fit_in_little_memory_and_lose_no_spike() {
    let (violations, dips, gap) = ([3, 500_001, 999_990], [123_457, 777_777], 600_000..600_002);
    let manifest = gauge("");
    let (dir, mut line) = (folder_with(&manifest), Line::boot(&manifest));
    for number in 1..=1_000_000 {
        match number {
            _ if gap.contains(&number) => line.skip(),
            _ if violations.contains(&number) => line.dispatch(1000),
            _ if dips.contains(&number) => line.dispatch(-1000),
            _ => line.dispatch(number % 97),
        }
        if number % 5000 == 0 {
            line.heartbeat(Stage::Running);
        }
    }
    fs::write(dir.path().join("log.bin"), line.finish()).unwrap();
    // All of its memory must be smaller than the file.
    let limited = |args: &[&str]| {
        run(Command::new("sh")
            .current_dir(&dir)
            .args([
                "-c",
                r#"ulimit -d 14000 && exec "$0" "$@""#,
                env!("CARGO_BIN_EXE_gumbomon"),
            ])
            .args(args))
    };
    assert!(fs::metadata(dir.path().join("log.bin")).unwrap().len() > 18_000_000);
    let watched = limited(&["watch", "log.bin", "--record", "run.rec"])
        .exits(1)
        .says("1000001 dispatches judged");
    assert_eq!(limited(&["replay", "run.rec"]).exits(1).out, watched.out);
    limited(&["report", "run.rec"]).exits(0);

    let page = fs::read_to_string(dir.path().join("run.html")).unwrap();
    assert!(page.len() < 5_000_000);
    let width: i32 = page
        .split_once("viewBox=\"0 0 ")
        .unwrap()
        .1
        .split_once(' ')
        .unwrap()
        .0
        .parse()
        .unwrap();
    let x = |operand: &str| operand.split(' ').next().unwrap().parse::<i32>().unwrap();
    let are_at = |columns: Vec<i32>, numbers: &[i32]| {
        assert_eq!(columns.len(), numbers.len(), "{columns:?}");
        assert!(
            columns
                .iter()
                .zip(numbers)
                .all(|(column, number)| (column - number * width / 1_000_000).abs() <= 1),
            "{columns:?}"
        );
    };
    let starts = |class| {
        Vec::from_iter(
            path(&page, class)
                .into_iter()
                .filter(|(command, _)| *command == 'M')
                .map(|(_, operand)| x(operand)),
        )
    };
    are_at(starts("violations"), &violations);
    are_at(starts("gaps"), &[gap.start]);
    let (mut column, mut peaks, mut troughs) = (0, Vec::new(), Vec::new());
    for (command, operand) in path(&page, "line") {
        match (command, x(operand)) {
            ('M' | 'H', to) => column = to,
            ('V', ..40) => peaks.push(column),
            ('V', 160..) => troughs.push(column),
            _ => {}
        }
    }
    are_at(peaks, &violations);
    are_at(troughs, &dips);
}

#[test]
fn a_line_is_not_drawn_across_a_gap() {
    let manifest = gauge("");
    let (dir, mut line) = (folder_with(&manifest), Line::boot(&manifest));
    (1..=30).for_each(|number| {
        if (11..20).contains(&number) {
            line.skip()
        } else {
            line.dispatch(0)
        }
    });
    fs::write(dir.path().join("log.bin"), line.finish()).unwrap();
    run(gumbomon()
        .current_dir(&dir)
        .args(["watch", "log.bin", "--record", "run.rec"]))
    .exits(0);
    run(gumbomon().current_dir(&dir).args(["report", "run.rec"])).exits(0);
    let page = fs::read_to_string(dir.path().join("run.html")).unwrap();
    assert_eq!(
        path(&page, "line"),
        [('M', "0 100"), ('H', "10"), ('M', "20 100"), ('H', "30")]
    );
    assert_eq!(path(&page, "gaps")[..2], [('M', "10 0"), ('h', "10")]);
}

#[test]
fn the_page_gives_each_proof_status() {
    if Command::new("z3").arg("--version").output().is_err() {
        return skip("z3 is not installed");
    }
    let dir = tempfile::tempdir().unwrap();
    run(gumbomon()
        .current_dir(&dir)
        .env("XDG_CACHE_HOME", dir.path())
        .args(["report", TRACED, "-o", "page.html", "--check"])
        .arg(crate::example("isolette-dp")))
    .exits(0);
    let page = fs::read_to_string(dir.path().join("page.html")).unwrap();
    for (clause, status) in [
        ("REQ_THERM_2", "refuted"),
        ("REQ_THERM_3", "proven"),
        ("ASSM_LDT_LE_UDT", "refuted"),
    ] {
        let row = page
            .split_once(&format!("data-requirement=\"{clause}\""))
            .unwrap()
            .1
            .split_once("</tr>")
            .unwrap()
            .0;
        assert!(row.contains(&format!("\"Proof\">{status}<")), "{row}");
    }
}
