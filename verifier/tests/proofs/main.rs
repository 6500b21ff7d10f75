//! The verifier on whole models, with the real solver.

/// Ends a test that cannot run without Z3.
macro_rules! needs_z3 {
    () => {
        if !gumbomon_testkit::installed("z3") {
            return;
        }
    };
}

mod code;
mod contracts;
mod corpus;
mod removal;
mod solvers;

use gumbomon_compiler::{Options, compile};
use gumbomon_model::{Model, Source};
use gumbomon_verifier::{Implementations, Obligation, Outcome, Settings};

fn compiled(sources: Vec<Source>) -> Model {
    let compiled = compile(sources, &Options::default());
    compiled
        .model
        .unwrap_or_else(|| panic!("{}", compiled.diagnostics.render(false)))
}

/// A package `P` with a few types, around some definitions.
fn package(definitions: &str) -> Model {
    let text = format!(
        "package P {{
           private import HAMR::*;
           private import Base_Types::*;
           enum def Mode {{ enum Off; enum On; enum Failed; }}
           part def Span :> Data {{ part low : Integer_32; part high : Integer_32; }}
           part def Row :> Array {{ part :>> Base_Type : Unsigned_8; attribute :>> Dimensions = 8; }}
           {definitions}
         }}"
    );
    compiled(vec![Source {
        path: "p.sysml".into(),
        text,
    }])
}

/// A thread definition. Its ports are like `in x Integer_32, out event m Mode`.
fn thread(name: &str, ports: &str, contract: &str) -> String {
    let port = |port: &str| match port.split_whitespace().collect::<Vec<_>>()[..] {
        [way, "event", name, ty] => {
            format!("port {name} : EventDataPort {{ {way} :>> type : {ty}; }}\n")
        }
        [way, name, ty] => format!("port {name} : DataPort {{ {way} :>> type : {ty}; }}\n"),
        _ => panic!("{port} is no port"),
    };
    format!(
        "part def {name} :> Thread {{
           {}
           attribute :>> Period = 10 [ms];
           attribute :>> Dispatch_Protocol = Periodic;
           language \"GUMBO\" /*{{ {contract} }}*/
         }}",
        ports.split(',').map(port).collect::<String>()
    )
}

/// A model of one thread, `t`.
fn model(ports: &str, contract: &str) -> Model {
    package(&thread("t", ports, contract))
}

/// No cache, and so much time that a busy machine changes nothing.
fn settings() -> Settings {
    Settings {
        cache: None,
        timeout: std::time::Duration::from_secs(120),
        ..Settings::default()
    }
}

fn check(model: &Model) -> Vec<Outcome> {
    check_with(model, &Implementations::default(), &settings())
}

fn check_with(model: &Model, code: &Implementations, settings: &Settings) -> Vec<Outcome> {
    gumbomon_verifier::check(model, code, None, settings, &|_, _| {})
}

/// The code of thread `t`, around the bodies of its entry points.
fn code(items: &str, initialize: &str, compute: &str) -> Implementations {
    let source = format!(
        "use oracles::{{P::*, t::{{Inputs, Outputs, State}}}}; {items}
         pub fn initialize() -> (State, Outputs) {{ {initialize} }}
         pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {{ {compute} }}
         #[cfg(test)] oracles::t::contract_tests!();"
    );
    Implementations {
        sources: [(0, source)].into(),
        ..Implementations::default()
    }
}

/// Each outcome of one obligation as its status, its subject and its clauses.
fn summary(outcomes: &[Outcome], obligation: Obligation) -> Vec<String> {
    let line = |outcome: &Outcome| {
        let status = if outcome.vacuous {
            "vacuous".into()
        } else {
            outcome.status.name()
        };
        let clauses = outcome
            .clauses
            .iter()
            .filter(|_| obligation != Obligation::Constrained);
        let words = [&status].into_iter().chain(&outcome.subject).chain(clauses);
        words.cloned().collect::<Vec<_>>().join(" ")
    };
    outcomes
        .iter()
        .filter(|outcome| outcome.obligation == obligation)
        .map(line)
        .collect()
}

/// The values of the first counterexample to an obligation.
fn counterexample(outcomes: &[Outcome], obligation: Obligation) -> &serde_json::Value {
    let outcomes = outcomes
        .iter()
        .filter(|outcome| outcome.obligation == obligation);
    &outcomes
        .flat_map(|outcome| &outcome.counterexample)
        .next()
        .unwrap()
        .values
}
