//! Each obligation on a contract, where it holds and where it does not.

use gumbomon_model::{Model, random};
use gumbomon_verifier::Obligation::*;
use gumbomon_verifier::{Settings, Status};
use serde_json::json;

use crate::{check, check_with, counterexample, model, package, summary, thread};

const NUMBERS: &str = "in x Integer_32, out y Integer_32";

#[test]
fn overflow_is_undefined_unless_something_rules_it_out() {
    needs_z3!();
    let outcomes = check(&model(
        NUMBERS,
        "compute
           assume next: x - 1[i32] < 2147483647[i32];
           assume above: x > -5[i32];
           guarantee bare: y == x + 1[i32];
           guarantee guarded: y == x + 1[i32] or x > 100[i32];",
    ));
    assert_eq!(
        summary(&outcomes, Defined),
        [
            "proven next",
            "proven above",
            "refuted bare",
            "proven guarded"
        ]
    );
    assert_eq!(counterexample(&outcomes, Defined)["api_x"], i32::MAX);
}

#[test]
fn empty_ports_division_and_indices_are_undefined() {
    needs_z3!();
    let outcomes = check(&model(
        "in event e Integer_32, in row Row, in n Unsigned_8",
        "compute
           guarantee payload: e > 0[i32];
           guarantee guarded: HasEvent(e) implies e > 0[i32];
           guarantee divided: 100[u8] / n > 1[u8];
           guarantee indexed: row#(n) > 1[u8];
           guarantee bounded: n < 8[u8] implies row#(n) > 1[u8];",
    ));
    let expected = [
        "refuted payload",
        "proven guarded",
        "refuted divided",
        "refuted indexed",
        "proven bounded",
    ];
    assert_eq!(summary(&outcomes, Defined), expected);
    assert_eq!(counterexample(&outcomes, Defined)["api_e"], json!(null));
}

#[test]
fn a_quantifier_with_varying_bounds_is_proven_within_its_array() {
    needs_z3!();
    let defined = |most| {
        let contract = format!(
            "compute assume a: n <= {most}[u8]; guarantee g: (0 .. n) -> forAll {{ in i; row#(i) > 0[u8] }};"
        );
        summary(
            &check(&model("in row Row, in n Unsigned_8", &contract)),
            Defined,
        )
        .remove(1)
    };
    assert_eq!(
        [7, 8, 255].map(defined),
        ["proven g", "refuted g", "refuted g"]
    );
}

#[test]
fn contradictory_assumptions_are_named_and_make_proofs_vacuous() {
    needs_z3!();
    let outcomes = check(&model(
        NUMBERS,
        "compute assume low: x < 0[i32]; assume odd: x != 7[i32]; assume high: x > 5[i32]; guarantee g: y == x + 1[i32];",
    ));
    assert_eq!(summary(&outcomes, Satisfiable), ["refuted low high"]);
    assert_eq!(summary(&outcomes, Realizable), ["vacuous compute g"]);
    assert_eq!(summary(&outcomes, Defined)[3], "vacuous g");
    assert!(
        outcomes
            .iter()
            .all(|outcome| !(outcome.vacuous && outcome.is_clean()))
    );
}

#[test]
fn conflicting_guarantees_are_named_with_the_input() {
    needs_z3!();
    let outcomes = check(&model(
        NUMBERS,
        "initialize guarantee one: y == 1[i32]; guarantee two: y == 2[i32];
         compute
           guarantee low: x <= 1000[i32] implies y < 0[i32];
           guarantee other: y != 5[i32];
           guarantee high: x >= 1000[i32] implies y == x;",
    ));
    assert_eq!(
        summary(&outcomes, Realizable),
        ["refuted initialize one two", "refuted compute low high"]
    );
    assert_eq!(
        *counterexample(&outcomes, Realizable),
        json!({"api_x": 1000})
    );
}

#[test]
fn results_that_depend_on_inputs_are_realizable() {
    needs_z3!();
    for (guarantee, status) in [
        ("y == x + 1[i32]", "proven"),
        ("y - 3[i32] == x", "proven"),
        ("y > x and y < s.high and s.high < x + 4[i32]", "proven"),
        (
            "s.low + s.high == x and s.low == 2[i32] and y != x",
            "proven",
        ),
        ("y + y == x + x", "proven"),
        ("y * 2[i32] == x", "refuted"),
        ("y > x and y < 1000000[i32]", "refuted"),
    ] {
        let contract = format!(
            "compute assume a: 0[i32] <= x and x < 1000000[i32]; guarantee g: {guarantee};"
        );
        let outcomes = check(&model(
            "in x Integer_32, out y Integer_32, out s Span",
            &contract,
        ));
        assert_eq!(
            summary(&outcomes, Realizable),
            [format!("{status} compute g")],
            "{guarantee}"
        );
    }
}

#[test]
fn cases_must_cover_the_inputs_that_are_assumed() {
    needs_z3!();
    let cases = "compute_cases case off: assume m == Mode.Off; guarantee y == 0[i32]; case on: assume m == Mode.On; guarantee y == 1[i32];";
    let outcomes = check(&model(
        "in m Mode, out y Integer_32",
        &format!("compute {cases}"),
    ));
    assert_eq!(
        *counterexample(&outcomes, Complete),
        json!({"api_m": "Failed"})
    );
    let outcomes = check(&model(
        "in m Mode, out y Integer_32",
        &format!("compute assume a: m != Mode.Failed; {cases}"),
    ));
    assert_eq!(summary(&outcomes, Complete), ["proven off on"]);
}

#[test]
fn a_clause_that_cannot_apply_or_fail_is_vacuous() {
    needs_z3!();
    let outcomes = check(&model(
        NUMBERS,
        "compute assume a: x > 0[i32]; guarantee idle: x < 0[i32] implies y == 1[i32]; guarantee empty: y >= x or y < x; guarantee real: y == x;",
    ));
    assert_eq!(
        summary(&outcomes, Nonvacuous),
        ["proven a", "refuted idle", "refuted empty", "proven real"]
    );
    let messages: Vec<_> = outcomes
        .iter()
        .filter(|it| it.obligation == Nonvacuous)
        .map(|it| &it.message)
        .collect();
    assert!(
        messages[1].contains("never exercised") && messages[2].contains("never be false"),
        "{messages:?}"
    );
}

#[test]
fn free_fields_and_made_up_messages_are_found() {
    needs_z3!();
    let constrained = |more: &str| {
        let contract = format!(
            "compute guarantee pass: HasEvent(i) implies (HasEvent(o) and o.low == i); {more}"
        );
        summary(
            &check(&model("in event i Integer_32, out event o Span", &contract)),
            Constrained,
        )
    };
    assert_eq!(
        constrained(""),
        [
            "refuted HasEvent(o)",
            "refuted HasEvent(o) with no input",
            "refuted o.low",
            "refuted o.high"
        ]
    );
    assert_eq!(
        constrained("guarantee quiet: (not HasEvent(i)) implies NoSend(o);"),
        [
            "proven HasEvent(o)",
            "proven HasEvent(o) with no input",
            "proven o.low",
            "refuted o.high"
        ]
    );
}

#[test]
fn an_assumption_on_state_must_be_established_and_kept() {
    needs_z3!();
    let inductive = |first: &str, next: &str| {
        let contract = format!(
            "state n: Integer_32; initialize guarantee i: n == {first}[i32];
             compute assume small: n < 10[i32] and x > 0[i32]; guarantee g: {next};"
        );
        let outcomes = check(&model(NUMBERS, &contract));
        let outcome = outcomes
            .into_iter()
            .find(|outcome| outcome.obligation == Inductive)
            .unwrap();
        outcome
            .counterexample
            .map_or(json!(outcome.status), |it| it.values["n"].clone())
    };
    assert_eq!(inductive("0", "n <= In(n)"), "proven");
    assert_eq!(inductive("12", "n <= In(n)"), 12);
    assert_eq!(inductive("0", "n == In(n) + 1[i32]"), 10);
}

/// A sender `s` whose ports `a` and `b` feed a receiver `r`.
fn pair(kind: &str, sender: &str, receiver: &str) -> Model {
    let ports = |way| format!("{way} {kind} a Integer_32, {way} {kind} b Integer_32");
    package(&format!(
        "{} {}
         part def Both :> Process {{
           part s : S; part r : R;
           connection a : PortConnection connect s.a to r.a;
           connection b : PortConnection connect s.b to r.b;
         }}
         part def Top :> System {{ part p : Both; }}",
        thread("S", &ports("out"), sender),
        thread("R", &ports("in"), receiver)
    ))
}

#[test]
fn a_sender_must_guarantee_what_its_receiver_assumes() {
    needs_z3!();
    let assumes = "integration assume range: a < 10[i32];";
    for kind in ["", "event"] {
        let outcomes = check(&pair(kind, "integration guarantee g: a < 5[i32];", assumes));
        assert_eq!(summary(&outcomes, Connection), ["proven range"]);
        let outcomes = check(&pair(
            kind,
            "integration guarantee g: a <= 10[i32];",
            assumes,
        ));
        assert_eq!(*counterexample(&outcomes, Connection), json!({"api_a": 10}));
        // What initialize sends counts too.
        let outcomes = check(&pair(kind, "compute guarantee g: a < 5[i32];", assumes));
        let outcome = outcomes
            .iter()
            .find(|outcome| outcome.obligation == Connection)
            .unwrap();
        assert!(
            outcome.message.starts_with("initialize of p_s"),
            "{outcome:?}"
        );
        let outcomes = check(&pair(
            kind,
            "compute guarantee g: false; ",
            "compute assume any: a == a or true;",
        ));
        assert_eq!(summary(&outcomes, Connection), ["vacuous any"]);
    }
    let ordered = "compute assume ordered: a <= b;";
    assert_eq!(
        summary(
            &check(&pair("", "compute guarantee g: a < b;", ordered)),
            Connection
        ),
        ["proven ordered"]
    );
    assert_eq!(
        summary(
            &check(&pair("", "compute guarantee g: a != b;", ordered)),
            Connection
        ),
        ["refuted ordered"]
    );
}

#[test]
fn what_hangs_on_a_spec_function_is_neither_proven_nor_refuted() {
    needs_z3!();
    let outcomes = check(&model(
        NUMBERS,
        "functions @spec def valid(v: Integer_32): Boolean;
         compute assume a: valid(x); guarantee g: y == x + 1[i32]; guarantee h: x == y implies valid(y);",
    ));
    assert_eq!(summary(&outcomes, Satisfiable), ["assumed a"]);
    assert_eq!(
        summary(&outcomes, Defined),
        ["proven a", "unknown g", "proven h"]
    );
    // Equal arguments give equal results, whatever the body is.
    assert_eq!(
        summary(&outcomes, Nonvacuous),
        ["assumed a", "assumed g", "refuted h"]
    );
    let assumed = outcomes
        .iter()
        .find(|outcome| outcome.obligation == Satisfiable)
        .unwrap();
    assert_eq!(assumed.assumptions, ["spec function `valid` returns true"]);
}

#[test]
fn floats_follow_ieee_754() {
    needs_z3!();
    let outcomes = check(&model(
        "in x Float_32, out y Float_32",
        "compute guarantee same: y == x;",
    ));
    assert_eq!(summary(&outcomes, Realizable), ["refuted compute same"]);
    let outcomes = check(&model(
        "in x Float_32, out y Float_32",
        "compute assume a: x > 1.5[f32]; guarantee same: y == x;",
    ));
    assert_eq!(summary(&outcomes, Realizable), ["proven compute same"]);
    assert_eq!(summary(&outcomes, Constrained), ["proven y"]);
}

#[test]
fn a_clause_that_is_too_long_to_unroll_is_unsupported() {
    needs_z3!();
    let outcomes = check(&model(
        NUMBERS,
        "compute guarantee g: (0 .. 9999) -> forAll { in i; (0 .. 9999) -> forAll { in j; true } }; guarantee h: y == x;",
    ));
    assert_eq!(summary(&outcomes, Defined), ["unsupported g", "proven h"]);
}

#[test]
fn the_evaluator_confirms_every_counterexample_to_random_contracts() {
    needs_z3!();
    let settings = Settings {
        timeout: std::time::Duration::from_millis(200),
        ..crate::settings()
    };
    let outcomes = (0..40)
        .flat_map(|seed| check_with(&random::model(seed, 3), &Default::default(), &settings));
    let outcomes: Vec<_> = outcomes.collect();
    let doubted = outcomes.iter().find(|it| {
        it.status == Status::Unknown
            && !it.message.starts_with("if ")
            && !it.message.contains("depends")
    });
    assert!(doubted.is_none(), "{doubted:?}");
    assert!(
        outcomes
            .iter()
            .filter(|outcome| outcome.counterexample.is_some())
            .count()
            > 100
    );
}

#[test]
fn long_arrays_are_compared_in_every_element() {
    needs_z3!();
    let frame = "part def Frame :> Array { part :>> Base_Type : Unsigned_8; attribute :>> Dimensions = 1600; }";
    let decide = |guarantee: &str| {
        let ports = "in event a Frame, in b Frame, out o Frame";
        let contract = format!("compute assume e: HasEvent(a); guarantee g: {guarantee};");
        let outcomes = check(&package(&format!(
            "{frame} {}",
            thread("t", ports, &contract)
        )));
        [Realizable, Constrained].map(|obligation| {
            outcomes
                .iter()
                .find(|it| it.obligation == obligation)
                .unwrap()
                .status
        })
    };
    let copies = |last| format!("(0 .. {last}) -> forAll {{ in i; o#(i) == a#(i) }}");
    assert_eq!(decide(&copies(1599)), [Status::Proven, Status::Proven]);
    assert_eq!(decide(&copies(1598)), [Status::Proven, Status::Refuted]);
    assert_eq!(decide("o == a and o == b")[0], Status::Refuted);
    assert_eq!(decide("o != a and o != b and a != b")[1], Status::Refuted);
    assert_eq!(
        decide("(o == a or o == b) and a#(1599) != b#(1599)")[1],
        Status::Refuted
    );
}

#[test]
fn a_chain_of_contracts_counts_only_at_one_rate() {
    needs_z3!();
    let connection = |period: &str| {
        let source = thread("A", "out y Integer_32", "compute guarantee g: y < 5[i32];")
            .replace("10 [ms]", period);
        let relay = thread("B", NUMBERS, "compute guarantee g: y == x;");
        let sink = thread("C", "in x Integer_32", "compute assume small: x < 5[i32];");
        let chain = "part def Chain :> Process {
                       part a : A; part b : B; part c : C;
                       connection ab : PortConnection connect a.y to b.x;
                       connection bc : PortConnection connect b.y to c.x;
                     }
                     part def Top :> System { part p : Chain; }";
        summary(
            &check(&package(&format!("{source} {relay} {sink} {chain}"))),
            Connection,
        )
    };
    assert_eq!(connection("10 [ms]"), ["proven small"]);
    assert_eq!(connection("20 [ms]"), ["refuted small"]);
}

#[test]
fn a_sporadic_thread_handles_one_event_at_a_time() {
    needs_z3!();
    let ports = "in event a Integer_32, in event b Integer_32, out y Integer_32";
    let contract = "compute handle a: guarantee first: y == a; handle b: guarantee second: y == b;";
    let outcomes = check(&package(
        &thread("t", ports, contract).replace("Periodic", "Sporadic"),
    ));
    assert_eq!(
        summary(&outcomes, Realizable),
        ["proven compute first second"]
    );
    assert_eq!(summary(&outcomes, Constrained), ["proven y"]);

    let contract = "compute guarantee first: HasEvent(a) implies y == a; guarantee second: HasEvent(b) implies y == b;";
    assert_eq!(
        summary(&check(&model(ports, contract)), Realizable),
        ["refuted compute first second"]
    );
}
