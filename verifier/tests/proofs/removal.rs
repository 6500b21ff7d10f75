//! Which run-time checks may go.

use gumbomon_model::Model;
use gumbomon_verifier::{Implementations, Level, Settings, removable};

use crate::{code, model, settings};

fn contract() -> Model {
    model(
        "in x Integer_32, out y Integer_32",
        "functions @spec def ok(v: Integer_32): Boolean;
         integration guarantee positive: y > 0[i32];
         compute
           assume small: 0[i32] < x and x < 100[i32];
           guarantee always: x > 0[i32] implies true;
           guarantee assumed: x < 200[i32];
           guarantee overflows: y + 1[i32] > y;
           guarantee spec: ok(y) or true;
           guarantee same: y == x;
           compute_cases case never: assume x < x; guarantee y == 0[i32];",
    )
}

fn removed(code: &Implementations, level: Level, settings: &Settings) -> Vec<String> {
    let model = contract();
    let removals = removable(&model, code, level, settings);
    removals
        .iter()
        .map(|it| {
            format!(
                "{} {:?}",
                model.threads[it.thread].clauses[it.clause].name, it.reason
            )
        })
        .collect()
}

fn copier(first: &str, statements: &str) -> Implementations {
    code(
        "",
        &format!("(State {{}}, Outputs {{ y: {first} }})"),
        &format!("{statements} Outputs {{ y: inputs.x }}"),
    )
}

#[test]
fn by_default_only_what_no_value_can_break_goes() {
    needs_z3!();
    assert_eq!(
        removed(&copier("1", ""), Level::Default, &settings()),
        ["always NeverFires"]
    );
}

#[test]
fn proven_clauses_go_until_an_edit_brings_them_back() {
    needs_z3!();
    let cache = tempfile::tempdir().unwrap();
    let settings = Settings {
        cache: Some(cache.path().into()),
        ..settings()
    };
    let removed = |code: &Implementations| removed(code, Level::Proven, &settings);
    let all = [
        "positive Implemented",
        "always NeverFires",
        "assumed Implemented",
        "overflows Implemented",
        "same Implemented",
    ];
    assert_eq!(removed(&copier("1", "")), all);
    assert_eq!(removed(&copier("0", "")), all[1..]);
    assert_eq!(
        removed(&copier(
            "1",
            "if inputs.x == 50 { return Outputs { y: 1 }; }"
        )),
        all[..4]
    );
    assert_eq!(
        removed(&copier("1", "assert!(inputs.x != 50);")),
        ["always NeverFires"]
    );
    assert_eq!(
        removed(&copier("1", "crate::log();")),
        ["always NeverFires"]
    );

    let mut faulty = copier("1", r#"if injected!("one") { return Outputs { y: 1 }; }"#);
    assert_eq!(removed(&faulty), all);
    faulty.faults.insert((0, "one".into()));
    assert_eq!(removed(&faulty), all[..4]);
}

#[test]
fn without_a_solver_everything_stays() {
    let settings = Settings {
        solver: "no-such-solver".into(),
        ..settings()
    };
    assert_eq!(removed(&copier("1", ""), Level::Proven, &settings), [""; 0]);
}
