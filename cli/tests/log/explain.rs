//! What an explanation says of each kind of expression.

use gumbomon_log::{Account, Finding, Manifest, Subject};
use gumbomon_model::{Evaluator, Model};
use gumbomon_protocol::record::{Blame, Key, Kind, Record, Stage};
use serde_json::json;

use crate::line::{Line, gauge, model};
use crate::{TRACED, UNTRACED, folder_with, gumbomon, run};

fn with_guarantee(functions: &str, guarantee: &str) -> Model {
    model(&format!(
        r#"package P {{ private import HAMR::*;
            enum def Mode {{ enum Idle; enum Busy; }}
            part def Frame :> Array {{ part :>> Base_Type : Unsigned_8; attribute :>> Dimensions = 1600; }}
            part def Packet :> Struct {{ part port_ : Base_Types::Integer_32; part data : Frame; }}
            part def T :> Thread {{
                port a : DataPort {{ in :>> type : Integer_32; }}
                port x : DataPort {{ in :>> type : Float_32; }}
                port flag : DataPort {{ in :>> type : Boolean; }}
                port rx : EventDataPort {{ in :>> type : Packet; }}
                port spare : EventDataPort {{ in :>> type : Integer_32; }}
                in port tick : EventPort;
                port tx : EventDataPort {{ out :>> type : Packet; }}
                port mode : DataPort {{ out :>> type : Mode; }}
                out port alarm : EventPort;
                language "GUMBO" /*{{
                    state n: Integer_32;
                    functions
                        def limit(): Integer_32 := 10;
                        def within(v: Integer_32): Boolean := 0 <= v and v <= limit();
                        @spec def valid(v: Integer_32): Boolean;
                        {functions}
                    compute guarantee G "Says \"so\".": {guarantee};
                }}*/
            }}
        }}"#
    ))
}

fn finding(model: &Model) -> Finding {
    let (mut received, mut sent) = (vec![0; 1600], vec![0; 1600]);
    (received[700], sent[700], sent[900]) = (7, 9, 9);
    let values = json!({
        "In_n": 4, "n": 6, "api_a": 12, "api_x": "NaN", "api_flag": true, "api_spare": null, "api_tick": 0,
        "api_rx": {"port_": 80, "data": received}, "api_tx": {"port_": 80, "data": sent}, "api_mode": "Idle", "api_alarm": null,
    });
    let values = model.values_from_json(&model.threads[0], &values).unwrap();
    assert_ne!(
        Evaluator::new(model, false).clause(&model.threads[0].clauses[0], &values),
        Some(true)
    );
    Finding {
        clauses: vec![0],
        values,
        ..Finding::new(Kind::Guarantee, Subject::Thread(0), Blame::Broke(0), 0, 1)
    }
}

#[test]
fn only_the_parts_that_decided_are_named() {
    let cases = [
        (
            "a > 5 implies mode == Mode.Busy",
            "`a` (12) is above `5`, so `mode` must be `Busy`, and was `Idle`",
        ),
        (
            "a > 0 and 10 >= a and flag",
            "`a` must be at most `10`, and was `12`",
        ),
        (
            "a < 0 or not flag",
            "`a` must be below `0`, and was `12`; or else `flag` must be false, and was true",
        ),
        (
            "(a < 0 or a == 12) implies NoSend(tx)",
            "`a` is `12`, so `tx` must have no event, and had one",
        ),
        (
            "HasEvent(tick) implies MustSend(alarm)",
            "`tick` has an event, so `alarm` must have an event, and had none",
        ),
        (
            "n == In(n) + 1",
            "`n` must be `In(n) + 1` (5), and was `6` (where `In(n)` is 4)",
        ),
        (
            "within(a - 1)",
            "in `within(a - 1)`, `(a - 1)` must be at most `limit()` (10), and was `11`",
        ),
        (
            "flag == (a < 3)",
            "`a` (12) is at least `3`, so `flag` must be false, and was true",
        ),
        (
            "if flag ? n == 0 else n == 6",
            "`flag` is true, so `n` must be `0`, and was `6`",
        ),
        (
            "tx == rx",
            "`tx.data[700]` must be `rx.data[700]` (7), and was `9`",
        ),
        (
            "(0 .. 1599) -> forAll { in i; tx.data#(i) == rx.data#(i) }",
            "at `i` = 700 (and 1 more), `tx.data[700]` must be `rx.data[700]` (7), and was `9`",
        ),
        (
            "(0 .. 9) -> exists { in i; tx.data#(i) == 1 }",
            "`tx.data[i] == 1` must be true for some `i` from 0 to 9, and was for none",
        ),
        (
            "x < 1.5",
            "`x` (NaN) cannot be compared with `1.5`, as NaN is neither below, equal to nor above anything",
        ),
        ("spare > 0", "`spare` is read, but has no event"),
        (
            "n / (a - 12) > 0",
            "`n / (a - 12)` divides by zero (where `n` is 6, `a - 12` is 0, `a` is 12)",
        ),
        (
            "a * 2000000000 > 0",
            "`a * 2000000000` overflows (where `a` is 12)",
        ),
        (
            "(0 .. 1600) -> forAll { in i; tx.data#(i) < 10 }",
            "at `i` = 1600, `tx.data[1600]` is outside the array's 1600 elements",
        ),
        (
            "valid(a)",
            "it depends on `valid(a)`, whose body is only in the monitor",
        ),
    ];
    let said = cases.map(|(guarantee, _)| {
        let model = with_guarantee("", guarantee);
        let finding = finding(&model);
        let clause = &Account::new(&model, &finding).clauses[0];
        assert_eq!(
            clause.source(&model),
            [format!("guarantee G: {guarantee};")]
        );
        clause.why.clone()
    });
    let wrong = Vec::from_iter(
        said.iter()
            .zip(cases)
            .filter(|(said, (_, expected))| said != expected),
    );
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn arrays_are_abridged_around_the_failing_index_and_events_have_no_number() {
    let model = with_guarantee("", "tx == rx");
    let finding = finding(&model);
    let values = Account::new(&model, &finding).values(&finding.values);
    let value = |name| {
        values
            .iter()
            .find(|(key, _)| key == name)
            .unwrap()
            .1
            .as_str()
    };
    assert_eq!(
        value("tx"),
        "{port_: 80, data: […, 698: 0, 699: 0, 700: 9, 701: 0, 702: 0, … 897 more]}"
    );
    assert_eq!([value("tick"), value("alarm")], ["(event)", "(no event)"]);
}

#[test]
fn calls_that_double_at_each_level_give_a_short_explanation() {
    let functions = String::from_iter((1..40).map(|level| {
        format!(
            "def f{level}(v: Integer_32): Boolean := f{0}(v | v) or f{0}(v & v);\n",
            level - 1
        )
    }));
    let model = with_guarantee(
        &format!("def f0(v: Integer_32): Boolean := v < 0;\n{functions}"),
        "f39(a)",
    );
    let length = Account::new(&model, &finding(&model)).gist().len();
    assert!(length < 20_000, "{length}");
}

#[test]
fn the_deepest_expression_survives_a_manifest() {
    let model = with_guarantee("", &format!("a{} < 0", " + 1".repeat(60)));
    let manifest = Manifest { model, ..gauge("") };
    assert_eq!(
        Manifest::from_json(&serde_json::to_vec(&manifest).unwrap()),
        Ok(manifest)
    );
}

#[test]
fn history_comes_with_the_first_report_traced_or_not() {
    let [traced, untraced] = [TRACED, UNTRACED].map(|file| {
        run(gumbomon().args(["replay", file, "--format", "json"]))
            .exits(0)
            .json()
            .0
    });
    assert_eq!(traced, untraced);
    let numbers = |finding: &serde_json::Value| {
        Vec::from_iter(
            finding["history"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|past| past["dispatch"].as_u64().unwrap()),
        )
    };
    assert_eq!(
        Vec::from_iter(traced.iter().map(numbers)),
        [
            vec![10, 11, 12, 13],
            vec![],
            vec![],
            vec![32, 33, 34, 35],
            vec![]
        ]
    );
    assert_eq!(
        traced[0]["history"][0]["values"]["api_current_temp"],
        json!({"degrees": 100})
    );
}

#[test]
fn history_survives_a_slow_link_and_numbers_that_wrap() {
    let manifest = Manifest {
        trace: false,
        first_dispatch: u64::MAX - 9,
        ..gauge("")
    };
    let (dir, mut line) = (folder_with(&manifest), Line::boot(&manifest));
    let key = Key {
        kind: Kind::Guarantee,
        thread: 0,
        mask: vec![1],
        blame: Blame::Broke(0),
    };
    line.send(Record::Finding { key, dispatch: 1 }, &[0, 101]);
    for (number, level) in [(u64::MAX - 2, 7), (u64::MAX - 1, 7), (u64::MAX, 8), (0, 9)] {
        if number == 0 {
            line.heartbeat(Stage::Running);
        }
        line.send(
            Record::Dispatch {
                thread: 0,
                number,
                history: true,
            },
            &[0, level],
        );
    }
    std::fs::write(dir.path().join("log.bin"), line.finish()).unwrap();
    run(gumbomon().current_dir(&dir).args(["watch", "log.bin"]))
        .exits(1)
        .says(
            "  before  18446744073709551613: level = 7
          18446744073709551614: the same
          18446744073709551615: level = 8
  blame   Gauge
  before  Gauge 0: level = 9
",
        );
}
