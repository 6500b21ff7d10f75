//! Which system is instantiated.

use gumbomon_compiler::Options;

use crate::{checked, source};

/// The root of a model with these systems, or its first error.
fn root(systems: &str, system: Option<&str>, thread: Option<&str>) -> String {
    let text = format!("package P {{ part def A :> Thread; part def B :> Thread; {systems} }}");
    let options = Options {
        system: system.map(str::to_owned),
        thread: thread.map(str::to_owned),
    };
    let compiled = checked(vec![source("m.sysml", text)], &options);
    match compiled.model {
        Some(model) => model
            .root
            .unwrap_or_else(|| format!("{} threads", model.threads.len())),
        None => compiled.diagnostics.iter().next().unwrap().message.clone(),
    }
}

#[test]
fn the_bound_system_wins_over_the_outermost() {
    let nested = |binding| {
        format!(
            "part def Inner :> System {{ part a : A; part cpu : Processor; {binding} }}
             part def World :> System {{ part inner : Inner; }}"
        )
    };
    assert_eq!(root(&nested(""), None, None), "P::World");
    let bound = nested("allocate a to cpu;");
    assert_eq!(root(&bound, None, None), "P::Inner");
    assert_eq!(root(&bound, Some("World"), None), "P::World");
    assert_eq!(root("", None, None), "2 threads");
}

#[test]
fn several_systems_need_a_choice() {
    let two = "part def One :> System { part a : A; part t : A; }
               part def Two :> System { part b : B; part t : B; }";
    assert_eq!(root(two, None, None), "the model has several systems");
    assert_eq!(root(two, None, Some("t")), "the model has several systems");
    assert_eq!(root(two, None, Some("b")), "P::Two");
    assert_eq!(root(two, Some("P::One"), Some("t")), "P::One");
    assert_eq!(
        root(two, Some("Three"), None),
        "the model has no system `Three`"
    );
}

#[test]
fn a_misspelt_name_does_not_make_a_system_vanish() {
    let part = "part def S :> System { part a : Aa; }";
    assert_eq!(root(part, None, None), "there is no definition `Aa`");
    let base = "part def S :> Sytem { part a : A; }";
    assert_eq!(root(base, None, None), "there is no definition `Sytem`");
}
