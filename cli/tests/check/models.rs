//! Exit statuses and formats, on a model alone.

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::{Run, check, gumbomon};

const MODEL: &str = "my café/plant.sysml";
const EXACT: &str = "assume small: x < 9[i32]; guarantee next: y == x + 1[i32];";
const OVERFLOWS: &str = "guarantee next \"One \u{1b}[31m more.\": y == x + 1[i32];";

/// A folder with a model whose clauses are on line 9, saved as on Windows.
fn model(clauses: &str) -> TempDir {
    let text = format!(
        "\u{feff}package Plant {{
\tprivate import HAMR::*;
\tpart def pump :> Thread {{
\t\tport x : DataPort {{ in :>> type : Base_Types::Integer_32; }}
\t\tport y : DataPort {{ out :>> type : Base_Types::Integer_32; }}
\t\tattribute :>> Period = 10 [ms];
\t\tattribute :>> Dispatch_Protocol = Periodic;
\t\tlanguage \"GUMBO\" /*{{ compute
\t\t\t{clauses}
\t\t}}*/
\t}}
}}"
    );
    let dir = tempfile::tempdir().unwrap();
    std::fs::create_dir(dir.path().join(MODEL).parent().unwrap()).unwrap();
    std::fs::write(dir.path().join(MODEL), text.replace('\n', "\r\n")).unwrap();
    dir
}

#[test]
fn a_sound_contract_is_clean_and_its_proofs_are_cached() {
    needs_z3!();
    let dir = model(EXACT);
    let proofs = dir.path().join("cache/gumbomon/proofs");
    let cold = check(dir.path(), &[MODEL, "--strict", "--no-cache"]);
    assert_eq!(
        (cold.status, &*cold.stderr, proofs.exists()),
        (0, "", false)
    );
    let total = cold.stdout.lines().last().unwrap().split_whitespace();
    assert_eq!(
        total.collect::<Vec<_>>(),
        ["total", "7", "-", "-", "-", "-", "-", "-"]
    );
    for _ in 0..2 {
        assert_eq!(check(dir.path(), &[MODEL, "--strict"]).stdout, cold.stdout);
        assert!(proofs.read_dir().unwrap().count() > 0);
    }
}

#[test]
fn a_refutation_shows_the_clause_and_the_values() {
    needs_z3!();
    let run = check(model(OVERFLOWS).path(), &["my café"]);
    assert_eq!(run.status, 1);
    for text in [
        "refuted [defined] next of pump: ",
        "--> my café/plant.sysml:9\n    9 | guarantee next \"One \\u{1b}[31m more.\": y == x + 1[i32];\n",
        "input  x = 2147483647\n",
    ] {
        assert!(run.stdout.contains(text), "{text}\n{}", run.stdout);
    }
}

#[test]
fn advice_counts_only_when_strict() {
    needs_z3!();
    let dir = model("guarantee range: y > 0[i32];");
    let (usual, strict) = (
        check(dir.path(), &[MODEL]),
        check(dir.path(), &[MODEL, "--strict"]),
    );
    assert_eq!((usual.status, strict.status), (0, 1));
    assert!(
        usual
            .stdout
            .starts_with("advice [constrained] pump: `y` is left free"),
        "{}",
        usual.stdout
    );
    assert!(
        strict.stdout.contains("also allowed:\n    output y = "),
        "{}",
        strict.stdout
    );
}

#[test]
fn a_json_counterexample_can_be_given_to_eval() {
    needs_z3!();
    let dir = model(OVERFLOWS);
    let lines = check(dir.path(), &[MODEL, "--format", "json"]).lines();
    for key in [
        "obligation",
        "thread",
        "clauses",
        "status",
        "counterexample",
    ] {
        assert!(lines.iter().all(|line| line.get(key).is_some()), "{key}");
    }
    assert_eq!(
        [
            &lines[0]["obligation"],
            &lines[0]["clauses"],
            &lines[0]["status"]
        ],
        [&json!("defined"), &json!(["next"]), &json!("refuted")]
    );

    let question = dir.path().join("question");
    std::fs::write(
        &question,
        json!({"values": lines[0]["counterexample"]}).to_string(),
    )
    .unwrap();
    let question = std::fs::File::open(question).unwrap();
    let answer = Run::of(
        gumbomon(dir.path())
            .args(["eval", MODEL, "--thread", "pump"])
            .stdin(question),
    );
    assert_eq!(
        answer.lines()[0]["compute_spec_next_guarantee"],
        "undefined"
    );
}

#[test]
fn sarif_points_at_the_clause() {
    needs_z3!();
    let run = check(model(OVERFLOWS).path(), &["--format", "sarif"]);
    let log: Json = serde_json::from_str(&run.stdout).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(
        (
            run.status,
            &log["version"],
            &result["ruleId"],
            &result["level"]
        ),
        (1, &json!("2.1.0"), &json!("defined"), &json!("error"))
    );
    let place = json!({"artifactLocation": {"uri": "my%20caf%C3%A9/plant.sysml"}, "region": {"startLine": 9}});
    assert_eq!(result["locations"][0]["physicalLocation"], place);
}

#[test]
fn without_a_solver_the_run_is_inconclusive() {
    let dir = model(EXACT);
    let run = Run::of(
        gumbomon(dir.path())
            .env("PATH", dir.path())
            .args(["check", MODEL, "--format", "json"]),
    );
    assert_eq!((run.status, run.lines().len()), (3, 7));
    assert!(
        run.lines()
            .iter()
            .all(|line| line["status"] == "unavailable")
    );
    assert!(run.stderr.contains("Install Z3"), "{}", run.stderr);
}

#[test]
fn bad_input_is_named() {
    let dir = model(EXACT);
    for (args, cause) in [
        (&["missing.sysml"][..], "missing.sysml"),
        (&[MODEL, "--thread", "pomp"], "pomp"),
        (&[MODEL, "--scenario", "demo"], "needs a project"),
        (&[MODEL, "--timeout", "0"], "--timeout"),
    ] {
        let run = Run::of(gumbomon(dir.path()).arg("check").args(args));
        assert!(
            run.status == 2 && run.stdout.is_empty() && run.stderr.contains(cause),
            "{args:?}: {}",
            run.stderr
        );
    }
}
