//! Models at the limits compile and evaluate on a test thread's stack; those beyond are refused.

use gumbomon_compiler::Compiled;
use gumbomon_compiler::limits::*;
use gumbomon_model::{Evaluator, Values};

use crate::{compile_text, model_of};

const FAR: usize = 20_000;

fn thread(declarations: &str, functions: &str, guarantee: &str) -> Compiled {
    let text = format!(
        "package P {{ {declarations} part def T :> Thread {{
            language \"GUMBO\" /*{{ functions {functions} compute guarantee g: {guarantee}; }}*/ }} }}"
    );
    compile_text("m.sysml", text)
}

fn repeat(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[track_caller]
fn assert_refused(compiled: Compiled, reason: &str) {
    let shown = compiled.diagnostics.render(false);
    assert!(
        compiled.model.is_none() && shown.contains(reason),
        "{shown:.2000}"
    );
}

#[track_caller]
fn assert_true(compiled: Compiled) {
    let model = model_of(compiled);
    let clause = &model.threads[0].clauses[0];
    let verdict = Evaluator::new(&model, false).clause(clause, &Values::default());
    assert_eq!(verdict, Some(true));
}

#[test]
fn expressions() {
    let shapes: [fn(usize) -> String; 6] = [
        |n| format!("{}true{}", "(".repeat(n), ")".repeat(n)),
        |n| format!("{}true", "not not ".repeat(n / 2)),
        |n| format!("{}true", "true implies ".repeat(n)),
        |n| format!("{}1 > 0", "1 + ".repeat(n)),
        |n| format!("({}1) > 0", "1 | ".repeat(n)),
        |n| format!("{}true", "if false ? false else ".repeat(n)),
    ];
    for shape in shapes {
        assert_true(thread("", "", &shape(MAX_EXPRESSION_DEPTH - 2)));
        assert_refused(thread("", "", &shape(FAR)), "nested at most");
    }
    assert_true(thread("", "", &format!("{}true", "true & ".repeat(FAR))));
}

#[test]
fn quantifiers() {
    let nested = |n| {
        format!(
            "{}true{}",
            "(0 .. 0) -> forAll { i; ".repeat(n),
            "}".repeat(n)
        )
    };
    assert_true(thread("", "", &nested(MAX_QUANTIFIER_DEPTH)));
    assert_refused(
        thread("", "", &nested(MAX_QUANTIFIER_DEPTH + 1)),
        "quantifiers may be nested",
    );
    assert_refused(thread("", "", &nested(FAR)), "nested at most");
}

#[test]
fn calls() {
    let chain = |n: usize| {
        let step = |i| format!("def f{i}(x: Boolean): Boolean := f{0}(x) & f{0}(x);", i + 1);
        let last = format!("def f{n}(x: Boolean): Boolean := x;");
        thread("", &(repeat(n, step) + &last), "f0(true)")
    };
    assert_true(chain(MAX_EVALUATION_DEPTH / 2 - 1));
    let too_long = chain(5000);
    assert_eq!(too_long.diagnostics.error_count(), 1);
    assert_refused(too_long, "functions that it calls");
}

#[test]
fn types() {
    let nested = |levels: usize, fields: &[&str]| {
        let types = repeat(levels, |i| {
            let fields = repeat(fields.len(), |f| {
                format!("part {} : D{};", fields[f], i + 1)
            });
            format!("part def D{i} :> Data {{ {fields} }}")
        });
        thread(
            &format!("{types} enum def D{levels} {{ A; }}"),
            "def f(x: D0): D0 := x;",
            "true",
        )
    };
    assert_true(nested(MAX_NESTING - 1, &["a"]));
    assert_refused(nested(2000, &["a"]), "types may be nested");
    assert_refused(nested(MAX_NESTING - 1, &["a", "b"]), "scalars");
}

#[test]
fn structure() {
    let sysml = |text: String| compile_text("m.sysml", text);
    assert_refused(sysml("package P {".repeat(FAR)), "nested at most");
    let systems = |levels: usize, parts: &str| {
        let parts = |i: usize| parts.replace('#', &format!("S{}", i + 1));
        let systems = repeat(levels, |i| {
            format!("part def S{i} :> System {{ {} }}", parts(i))
        });
        sysml(format!("{systems} part def S{levels} :> Thread;"))
    };
    assert_eq!(
        model_of(systems(MAX_NESTING, "part a : #;")).threads.len(),
        1
    );
    assert_refused(systems(200, "part a : #;"), "components may be nested");
    assert_refused(
        systems(30, "part a : #; part b : #;"),
        "at most 10000 components",
    );
    let heirs = repeat(2000, |i| format!("part def T{i} :> T{};", i + 1));
    let heirs =
        format!("part def S :> System {{ part t : T0; }} {heirs} part def T2000 :> Thread;");
    assert_refused(sysml(heirs), "ancestors");
    let groups = repeat(30, |i| {
        format!("port def G{i} {{ port a : G{0}; port b : G{0}; }}", i + 1)
    });
    let groups = format!("{groups} port def G30; part def T :> Thread {{ port g : G0; }}");
    assert_refused(sysml(groups), "expands to more than");
}

#[test]
fn only_the_first_errors_are_shown() {
    let compiled = thread(
        "",
        "",
        &format!("{}true", "x & ".repeat(MAX_DIAGNOSTICS + 7)),
    );
    assert_refused(compiled, "7 more errors are not shown");
}
