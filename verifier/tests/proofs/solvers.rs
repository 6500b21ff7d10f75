//! Solvers that are missing, slow or broken, and caches that are damaged.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use gumbomon_verifier::Obligation::{Defined, Nonvacuous};
use gumbomon_verifier::{Outcome, Settings, Status};

use crate::{check_with, model, settings, summary};

/// Has a proof, and a counterexample that no guess finds.
fn check(settings: &Settings) -> Vec<Outcome> {
    let contract =
        "compute assume a: 0[i32] <= x and x < 9000[i32]; guarantee safe: x + 1[i32] > 0[i32];
                    guarantee unsafe: 1[i32] / (x * 7[i32] - 8641[i32] + 3[i32]) < 2[i32];";
    check_with(
        &model("in x Integer_32", contract),
        &Default::default(),
        settings,
    )
}

const TRUTH: [&str; 3] = ["proven a", "proven safe", "refuted unsafe"];

fn script(folder: &Path, body: &str) -> Settings {
    let solver = folder.join("solver");
    // Another test's child would inherit a file that this process had open, and make it busy.
    let write = Command::new("sh")
        .args([
            "-c",
            r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#,
        ])
        .arg(&solver)
        .arg(body)
        .status();
    assert!(write.unwrap().success());
    Settings {
        solver,
        ..settings()
    }
}

/// A solver that passes the trivial queries, and then reacts to each `check-sat` in its own way.
fn turncoat(folder: &Path, reaction: &str) -> Settings {
    let body = format!(
        r#"while read -r line; do case "$line" in
             *"(assert v0)"*) answer=sat ;;
             *"(assert false)"*) answer=unsat ;;
             "(assert") answer= ;;
             "(check-sat)") if [ -n "$answer" ]; then echo $answer; else {reaction}; fi ;;
             "(get-value"*) if [ -n "$answer" ]; then echo "((v0 true))"; else echo "((v0 #xffffffff))"; fi ;;
             "(get-info"*) echo '(:version "0")' ;;
             "(echo"*) echo end-of-answer ;;
           esac; done"#
    );
    script(folder, &body)
}

#[test]
fn with_no_solver_everything_is_unavailable() {
    let outcomes = check(&Settings {
        solver: "no-such-solver".into(),
        ..settings()
    });
    assert!(
        outcomes.len() > 5
            && outcomes
                .iter()
                .all(|outcome| outcome.status == Status::Unavailable)
    );
}

#[test]
fn a_solver_that_never_works_proves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for (body, status) in [
        ("exit 1", Status::Unknown),
        ("exec yes unsat", Status::Unknown),
        ("exec cat", Status::Unknown),
        ("exec cat /dev/zero", Status::Unknown),
        (
            r#"while read -r line; do case "$line" in "(echo"*) printf 'unsat\nend-of-answer\n';; esac; done"#,
            Status::Unknown,
        ),
        ("exec sleep 60", Status::Timeout),
    ] {
        let outcomes = check(&script(folder.path(), body));
        assert!(
            outcomes.len() > 5 && outcomes.iter().all(|outcome| outcome.status == status),
            "{body}: {outcomes:?}"
        );
    }
}

#[test]
fn a_solver_that_fails_on_a_query_decides_nothing_of_it() {
    let folder = tempfile::tempdir().unwrap();
    for (reaction, status) in [
        ("exit 1", "unknown"),
        ("echo unsat; exit 1", "unknown"),
        ("echo '(error \"oops\")'; echo unsat", "unknown"),
        ("echo unsatisfied", "unknown"),
        ("echo unknown", "unknown"),
        ("echo sat", "unknown"),
        ("exec sleep 60", "timeout"),
    ] {
        let timeout = Duration::from_millis(if status == "timeout" { 100 } else { 60_000 });
        let settings = Settings {
            timeout,
            cache: Some(folder.path().join("cache")),
            ..turncoat(folder.path(), reaction)
        };
        assert_eq!(
            summary(&check(&settings), Defined)[1..],
            [format!("{status} safe"), format!("{status} unsafe")],
            "{reaction}"
        );
        assert!(!folder.path().join("cache").exists(), "{reaction}");
    }
}

#[test]
fn a_hard_query_times_out() {
    needs_z3!();
    // The product of two 31-bit primes.
    let contract = "compute assume small: 1[u64] < p and p < 4294967296[u64] and 1[u64] < q and q < 4294967296[u64];
                    guarantee g: p * q != 4611685975477714963[u64];";
    let settings = Settings {
        timeout: Duration::from_millis(20),
        ..settings()
    };
    let outcomes = check_with(
        &model("in p Unsigned_64, in q Unsigned_64", contract),
        &Default::default(),
        &settings,
    );
    assert_eq!(summary(&outcomes, Nonvacuous)[1], "timeout g");
}

#[test]
fn the_cache_spares_the_solver_and_survives_damage() {
    needs_z3!();
    let folder = tempfile::tempdir().unwrap();
    let (cache, log) = (folder.path().join("cache"), folder.path().join("log"));
    let logged = |filter: &str| {
        let body = format!(
            r#"while read -r line; do echo "$line" >> '{}'; echo "$line"; done | z3 "$@" {filter}"#,
            log.display()
        );
        Settings {
            cache: Some(cache.clone()),
            ..script(folder.path(), &body)
        }
    };
    // Checks the verdicts, and counts the queries beyond the two trivial ones.
    let queries = |settings: &Settings| {
        fs::write(&log, "").unwrap();
        assert_eq!(summary(&check(settings), Defined), TRUTH);
        fs::read_to_string(&log)
            .unwrap()
            .matches("(check-sat)")
            .count()
            - 2
    };
    let settings = logged("");
    assert!(queries(&settings) >= 2);
    assert_eq!(queries(&settings), 0);

    let entries = || {
        fs::read_dir(&cache)
            .unwrap()
            .map(|entry| entry.unwrap().path())
    };
    let texts = || entries().map(|path| fs::read_to_string(path).unwrap());
    let proof = texts().find(|text| text.contains("unsat")).unwrap();
    let forged = |text: &str| {
        text.lines()
            .enumerate()
            .map(|(index, line)| {
                if index == 1 {
                    "\"unsat\"\n".into()
                } else {
                    format!("{line}\n")
                }
            })
            .collect()
    };
    let damages: [&dyn Fn(&str) -> String; 4] = [
        &|_| String::new(),
        &|text| text[..text.len() - 9].into(),
        &|_| proof.clone(),
        &forged,
    ];
    for damage in damages {
        for path in entries() {
            fs::write(&path, damage(&fs::read_to_string(&path).unwrap())).unwrap();
        }
        assert!(queries(&settings) > 0);
        assert_eq!(queries(&settings), 0);
    }

    let upgraded = logged(
        r#"| while read -r line; do case "$line" in *:version*) echo '(:version "99")';; *) echo "$line";; esac; done"#,
    );
    assert!(queries(&upgraded) >= 2);
    assert!(
        queries(&Settings {
            cache: Some(log.join("not a folder")),
            ..upgraded
        }) >= 2
    );
}
