//! Rust code against its contract, and what is refused rather than guessed.

use gumbomon_model::Model;
use gumbomon_verifier::Obligation::Implementation;
use gumbomon_verifier::{Implementations, Status, clause_proofs};

use crate::{check_with, code, counterexample, model, settings, summary};

const INITIALIZE: &str = "(State { n: 0 }, Outputs::default())";

fn adder() -> Model {
    model(
        "in x Integer_32, out y Integer_32",
        "state n: Integer_32;
         initialize guarantee zero: n == 0[i32];
         compute assume small: x < 100[i32]; guarantee next: y == x + 1[i32];",
    )
}

fn verdicts(code: &Implementations) -> Vec<String> {
    summary(&check_with(&adder(), code, &settings()), Implementation)
}

#[test]
fn correct_code_is_proven() {
    needs_z3!();
    let expected = [
        "proven initialize",
        "proven initialize zero",
        "proven compute",
        "proven compute next",
    ];
    let mut code = code("", INITIALIZE, "Outputs { y: inputs.x + 1 }");
    assert_eq!(verdicts(&code), expected);

    let (model, source) = (adder(), code.sources.get_mut(&0).unwrap());
    *source = format!("\u{feff}//! Café.\n/// Adds.\n{source}").replace('\n', "\r\n");
    let proofs = clause_proofs(&model, &check_with(&model, &code, &settings()));
    let statuses: Vec<_> = proofs
        .iter()
        .map(|it| (&*model.threads[0].clauses[it.clause].name, it.status))
        .collect();
    assert_eq!(
        statuses,
        [
            ("zero", Some(Status::Proven)),
            ("small", None),
            ("next", Some(Status::Proven))
        ]
    );
}

#[test]
fn wrong_code_is_refuted() {
    needs_z3!();
    let code = code(
        "",
        "(State { n: 1 }, Outputs::default())",
        "Outputs { y: if inputs.x == -77_777 { 0 } else { inputs.x + 1 } }",
    );
    assert_eq!(
        verdicts(&code),
        [
            "proven initialize",
            "refuted initialize zero",
            "proven compute",
            "refuted compute next"
        ]
    );
    let outcomes = check_with(&adder(), &code, &settings());
    assert_eq!(
        counterexample(&outcomes[outcomes.len() - 1..], Implementation)["api_x"],
        -77_777
    );
}

#[test]
fn a_panic_is_refuted_at_its_line_and_the_guarantees_are_only_assumed() {
    needs_z3!();
    let code = code(
        "",
        INITIALIZE,
        "\nstate.n += 1;\nOutputs { y: inputs.x + 1 }",
    );
    assert_eq!(
        verdicts(&code)[2..],
        ["refuted compute", "assumed compute next"]
    );
    let outcomes = check_with(&adder(), &code, &settings());
    assert_eq!(counterexample(&outcomes, Implementation)["In_n"], i32::MAX);
    assert_eq!(outcomes[outcomes.len() - 2].code_line, Some(4));
}

#[test]
fn a_fault_counts_only_where_it_may_be_injected() {
    needs_z3!();
    let mut code = code(
        "use gumbomon_component::injected;",
        INITIALIZE,
        r#"Outputs { y: if injected!("stuck") { 0 } else { inputs.x + 1 } }"#,
    );
    code.faults = [(0, "other".into()), (1, "stuck".into())].into();
    assert_eq!(verdicts(&code)[3], "proven compute next");
    code.faults.insert((0, "stuck".into()));
    let outcome = check_with(&adder(), &code, &settings()).pop().unwrap();
    assert_eq!(outcome.counterexample.unwrap().faults, ["stuck"]);
}

#[test]
fn a_guarantee_that_needs_a_spec_function_is_assumed() {
    needs_z3!();
    let model = model(
        "in x Integer_32, out y Integer_32",
        "functions @spec def ok(v: Integer_32): Boolean; compute guarantee g: ok(y);",
    );
    let outcome = check_with(
        &model,
        &code("", "Default::default()", "Outputs { y: 1 }"),
        &settings(),
    )
    .pop()
    .unwrap();
    assert_eq!(
        (outcome.status, &*outcome.message),
        (
            Status::Assumed,
            "it holds if spec function `ok` returns true"
        )
    );
}

#[test]
fn what_could_mean_something_else_is_unsupported() {
    needs_z3!();
    let deep = format!("let _ = {}1{};", "(".repeat(5000), ")".repeat(5000));
    let long = format!("let _ = 1{};", " + 0".repeat(50_000));
    for (items, statements, form) in [
        (
            "",
            "crate::devices::poll();",
            "a call of `crate::devices::poll`",
        ),
        (
            "use crate::devices::*;",
            "",
            "the glob import `crate::devices::*`",
        ),
        (
            "use crate::limit;",
            "match inputs.x { limit => {} _ => panic!() }",
            "the use of `limit`",
        ),
        ("use crate::Some;", "let _ = Some(1);", "a call of `Some`"),
        (
            "use crate::Extension;",
            "let _ = inputs.x.min(1);",
            "the method `min`, which",
        ),
        (
            "trait Odd { fn is_some(self) -> bool; }",
            "let _ = Some(1).is_some();",
            "the method `is_some`, which",
        ),
        (
            "use crate::matches;",
            "let _ = matches!(1, 1);",
            "the imported macro",
        ),
        (
            "macro_rules! matches { ($($t:tt)*) => { false } }",
            "",
            "as an item",
        ),
        ("#[cfg(feature = \"x\")] const K: i32 = 1;", "", "`#[cfg]`"),
        ("", "#[cfg(debug_assertions)] panic!();", "`#[cfg]`"),
        (
            "",
            "assert!({ #[cfg(any())] return Outputs { y: 0 }; true });",
            "`#[cfg]`",
        ),
        (
            "#[derive(Clone, Copy)] struct S { v: u8 } impl PartialEq for S {}",
            "let _ = S { v: 1 } == S { v: 2 };",
            "derive `PartialEq`",
        ),
        (
            "#[derive(Clone, Copy, Default)] struct S { v: u8 }",
            "let _ = S::default();",
            "a call of `S::default`",
        ),
        (
            "struct S { v: u8 } impl Drop for S {}",
            "let _ = S { v: 1 };",
            "derive `Copy`",
        ),
        (
            "#[derive(Clone, Copy)] enum E { A = 5 }",
            "let _ = E::A as u8;",
            "the use of `E::A`",
        ),
        ("static K: i32 = 1;", "let _ = K;", "the use of `K`"),
        ("fn f(n: i32) -> i32 { f(n) }", "f(1);", "recursion"),
        ("fn f<T>(n: T) {}", "f(1);", "generic"),
        ("", "let alias = state; alias.n = 1;", "`&mut` reference"),
        ("", "let n = &mut state.n; *n = 1;", "`&mut` anywhere"),
        (
            "",
            "let State { ref mut n } = *state;",
            "this kind of pattern",
        ),
        (
            "",
            "match (1, 2) { (n, _) | (_, n) if n == 2 => {} _ => {} }",
            "a guard on alternatives",
        ),
        ("", "Some(1).map(|_| return 2);", "this kind of expression"),
        ("", "while state.n > 0 {}", "`while`"),
        ("", "for _ in 0..inputs.x {}", "bounds are not constant"),
        (
            "",
            "let n = 3_000_000_000; let _ = n as u64;",
            "a literal that its type cannot hold",
        ),
        ("", "let _ = 1i128;", "the type `i128`"),
        (
            "",
            "let _ = [[0u8; 100_000]; 100_000];",
            "a value this large",
        ),
        ("", "println!();", "the macro `println!`"),
        ("", "let = ;", "does not parse"),
        ("", &deep, "nested this deeply"),
        ("", &long, "nested this deeply"),
    ] {
        let code = code(
            items,
            INITIALIZE,
            &format!("{statements} Outputs {{ y: inputs.x + 1 }}"),
        );
        let outcome = check_with(&adder(), &code, &settings()).pop().unwrap();
        assert_eq!(
            (outcome.status, &outcome.clauses[..]),
            (Status::Unsupported, &["next".to_owned()][..]),
            "{form}"
        );
        assert!(
            outcome.message.contains(form),
            "{form}: {}",
            outcome.message
        );
    }
}

#[test]
fn unreadable_code_with_nothing_to_prove_has_no_obligation() {
    needs_z3!();
    let model = model("in x Integer_32", "integration assume a: x > 0[i32];");
    let outcomes = check_with(
        &model,
        &code(
            "",
            "Default::default()",
            "crate::drive(inputs.x); Outputs {}",
        ),
        &settings(),
    );
    assert_eq!(summary(&outcomes, Implementation), ["proven initialize"]);
}
