//! The compiled oracles give the evaluator's verdicts, build without warnings, and cannot panic.

use std::io::Write;
use std::process::Command;

use gumbomon_codegen::Options;
use gumbomon_model::random::{self, Rng};
use gumbomon_model::{Evaluator, Model, Shape, Thread, Values};

use crate::driver::{self, Entry};
use crate::scratch::{Scratch, succeed};

const BARE_METAL: &str = "aarch64-unknown-none";

/// A model, with the cells of some dispatches for each of its threads.
pub struct Subject {
    pub name: String,
    pub model: Model,
    pub dispatches: Vec<Vec<Vec<u32>>>,
}

pub fn cells(model: &Model, thread: &Thread, values: &Values) -> Vec<u32> {
    let mut cells = Vec::new();
    for variable in thread.variables() {
        model.write_variable_cells(thread, variable, values[&variable].as_ref(), &mut cells);
    }
    cells
}

impl Subject {
    /// With random dispatches, a few of which have a damaged cell.
    pub fn random(name: &str, model: Model, count: usize) -> Subject {
        let mut rng = Rng::with_seed(1);
        let dispatches = model.threads.iter().map(|thread| {
            let dispatch = |index| {
                let mut cells = cells(&model, thread, &random::values(&mut rng, &model, thread));
                if let (0, Some(cell)) = (index % 8, rng.choice(&mut cells)) {
                    *cell ^= 1 << rng.u8(..32);
                }
                cells
            };
            (0..count).map(dispatch).collect()
        });
        Subject {
            name: name.into(),
            dispatches: dispatches.collect(),
            model,
        }
    }
}

/// Compiles the subjects with `extra` in the driver, and compares every verdict. Returns all that
/// the driver printed.
pub fn compare(workspace: &str, subjects: &[Subject], extra: &str) -> String {
    let mut scratch = Scratch::new(workspace);
    let (mut entries, mut threads) = (Vec::new(), Vec::new());
    for Subject {
        name,
        model,
        dispatches,
    } in subjects
    {
        let options = Options {
            spec_true: true,
            ..Options::default()
        };
        scratch.add(name, model, options);
        let evaluator = Evaluator::new(model, true);
        for (thread, dispatches) in model.threads.iter().zip(dispatches) {
            entries.push(driver::thread(name, &evaluator, thread, dispatches));
            threads.push((&**name, thread));
        }
        entries.extend(
            model
                .compositions
                .iter()
                .map(|c| driver::composition(name, &evaluator, c)),
        );
    }
    scratch.add_file("src/bin/bare.rs", &driver::bare_source(threads.into_iter()));
    scratch.write(
        &(driver::source(entries.iter().map(|entry| &*entry.code)) + extra),
        &[],
    );
    succeed(&mut scratch.cargo(&["build", "--bin=driver"]));

    let mut printed = String::new();
    for (number, Entry { code, cases }) in entries.iter().enumerate() {
        let line = |cells: &[u32]| cells.iter().map(|c| format!("{c} ")).collect::<String>() + "\n";
        let input = scratch.path("target/cells");
        std::fs::write(
            &input,
            cases.iter().map(|case| line(&case.0)).collect::<String>(),
        )
        .unwrap();
        let mut command = Command::new(scratch.path("target/debug/driver"));
        let output = succeed(command.arg(number.to_string()).arg(input));
        assert_eq!(output.lines().count(), cases.len());
        for (index, (found, (_, expected))) in output.lines().zip(cases).enumerate() {
            let mut pairs = found.split(' ').zip(expected.split(' '));
            let difference = pairs.find(|(found, expected)| found != expected);
            let subject = code.lines().next().unwrap();
            assert!(
                found == expected,
                "`{subject}`, case {index}: {difference:?}"
            );
        }
        printed += &output;
    }

    let libraries =
        succeed(Command::new("rustc").args(["--print=target-libdir", "--target", BARE_METAL]));
    if std::path::Path::new(libraries.trim()).exists() {
        succeed(&mut scratch.cargo(&["build", "--bin=bare", "--release", "--target", BARE_METAL]));
    } else {
        let reason = format!("the Rust target {BARE_METAL} is not installed");
        let _ = writeln!(
            std::io::stderr(),
            "SKIPPED the cross build of {workspace}: {reason}"
        );
    }
    printed
}

#[test]
fn random_contracts_mean_the_same_compiled() {
    let seeds = std::env::var("GUMBOMON_SEEDS").map_or(6, |seeds| seeds.parse().unwrap());
    let subject = |seed| Subject::random(&format!("random_{seed}"), random::model(seed, 70), 200);
    let printed = compare("random", &(0..seeds).map(subject).collect::<Vec<_>>(), "");
    for verdict in [":Some(true)", ":Some(false)", ":None", "malformed"] {
        assert!(printed.matches(verdict).count() > 20, "{verdict} is rare");
    }
}

#[test]
fn any_name_has_a_rust_form() {
    let mut model = random::model(1, 40);
    let odd = [
        "type",
        "self",
        "gen",
        "None",
        "température",
        "two words",
        "_",
        "1st",
        "logic",
        "i",
    ];
    let rename = |names: Vec<&mut String>| {
        (names.into_iter().zip(odd)).for_each(|(name, odd)| *name = odd.into());
    };
    rename(
        model
            .functions
            .iter_mut()
            .take(3)
            .map(|f| &mut f.name)
            .collect(),
    );
    for function in &mut model.functions {
        rename(
            function
                .params
                .iter_mut()
                .map(|param| &mut param.name)
                .collect(),
        );
    }
    for (def, name) in model.types.iter_mut().zip(odd) {
        (def.package, def.name) = ("core".into(), name.into());
        match &mut def.shape {
            Shape::Enum(names) => rename(names.iter_mut().collect()),
            Shape::Struct(fields) => rename(fields.iter_mut().map(|f| &mut f.name).collect()),
            Shape::Array { .. } => {}
        }
    }
    let thread = &mut model.threads[0];
    thread.name = "fühler".into();
    let ports = thread.inputs.iter_mut().chain(&mut thread.outputs);
    rename(ports.map(|port| &mut port.name).collect());
    for (variable, name) in thread.state.iter_mut().zip(["None", "g3", "i"]) {
        variable.name = name.into();
    }
    thread
        .clauses
        .iter_mut()
        .for_each(|clause| clause.text = "\u{202e}\r\t*/ \0 ``` \\".into());
    compare("names", &[Subject::random("names", model, 40)], "");
}
