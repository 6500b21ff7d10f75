//! A program that puts cells to a thread's compiled oracles, and what it should print.

use std::fmt::Write;

use gumbomon_codegen::ident;
use gumbomon_model::random::{self, Rng};
use gumbomon_model::{
    Composition, Evaluator, Oracle, Phase, Thread, Truth, Values, Variable, conjunction,
};

/// Reads lines of cells from a file. Prints a line for each, with the entry that it is told to.
const MAIN: &str = r#"
#![allow(irrefutable_let_patterns, nonstandard_style, unused)]
use gumbomon_oracle::*;
use std::fmt::Write;

struct Log<'a>(&'a mut String);

impl Verdicts for Log<'_> {
    fn exercised(&mut self, clause: usize) { write!(self.0, " exercised:{clause}"); }
    fn failed(&mut self, clause: usize) { write!(self.0, " failed:{clause}"); }
    fn undefined(&mut self, clause: usize) { write!(self.0, " undefined:{clause}"); }
}

fn read<T: Cells + Default>(cells: &mut &[u32]) -> Option<T> {
    let given = &cells[..T::CELLS];
    let mut in_place = T::default();
    assert_eq!(in_place.read_into(given).is_some(), T::read(given).is_some());
    let value: T = take(cells)?;
    for value in [&value, &in_place] {
        let mut written = given.to_vec();
        value.write(&mut written);
        assert_eq!(written, given);
    }
    Some(value)
}

fn judge<C: Contract>(cells: &mut &[u32], out: &mut String)
-> Option<(C::State, C::Inputs, C::Outputs, C::State)> {
    let (pre, inputs, outputs, post) = (read(cells)?, read(cells)?, read(cells)?, read(cells)?);
    assert!(cells.is_empty());
    C::initialize(&post, &outputs, &mut Log(out));
    C::assume(&pre, &inputs, &mut Log(out));
    C::guarantee(&pre, &inputs, &outputs, &post, &mut Log(out));
    Some((pre, inputs, outputs, post))
}

fn note(out: &mut String, name: &str, truth: Truth, wrapped: bool) {
    assert_eq!(wrapped, truth == Some(true), "{name}");
    write!(out, " {name}:{truth:?}");
}

fn main() {
    let args: Vec<_> = std::env::args().collect();
    let entry = ENTRIES[args[1].parse::<usize>().unwrap()];
    for line in std::fs::read_to_string(&args[2]).unwrap().lines() {
        let cells: Vec<u32> = line.split_whitespace().map(|cell| cell.parse().unwrap()).collect();
        let mut out = String::new();
        println!("{}", entry(&mut &cells[..], &mut out).map_or(" malformed", |()| &out));
    }
}
"#;

/// A bare-metal program that reads, judges and writes, and that cannot be linked if it can panic.
const BARE: &str = r#"
#![no_std]
#![no_main]
use core::hint::black_box;
use gumbomon_oracle::*;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" { safe fn an_oracle_can_panic() -> !; }
    an_oracle_can_panic()
}

struct Sink;

impl Verdicts for Sink {
    fn exercised(&mut self, clause: usize) { black_box(clause); }
    fn failed(&mut self, clause: usize) { black_box(clause); }
    fn undefined(&mut self, clause: usize) { black_box(clause); }
}

fn relay<T: Cells>() -> Option<T> {
    let mut value = T::read(black_box(&[]))?;
    black_box(&mut value).read_into(black_box(&[]))?;
    value.write(black_box(&mut []));
    Some(value)
}

#[inline(never)]
fn judge<C: Contract>() -> Option<()> {
    let (pre, inputs, outputs, post) = (relay()?, relay()?, relay()?, relay()?);
    C::initialize(&post, &outputs, &mut Sink);
    C::assume(&pre, &inputs, &mut Sink);
    C::guarantee(&pre, &inputs, &outputs, &post, &mut Sink);
    Some(())
}

#[unsafe(no_mangle)]
extern "C" fn _start()
"#;

pub fn bare_source<'a>(threads: impl Iterator<Item = (&'a str, &'a Thread)>) -> String {
    let call = |(name, thread): (_, &Thread)| {
        format!("judge::<{name}::{}::Thread>();\n", ident(&thread.name))
    };
    format!("{BARE} {{ {} }}", threads.map(call).collect::<String>())
}

/// The program's source, from its entries.
pub fn source<'a>(entries: impl Iterator<Item = &'a str>) -> String {
    let entries: String = entries
        .map(|code| format!("|cells, out| {{ {code} Some(()) }},\n"))
        .collect();
    format!("{MAIN}const ENTRIES: &[fn(&mut &[u32], &mut String) -> Option<()>] = &[{entries}];\n")
}

/// Some code for the program, lines of cells to give it, and what it should print for each.
pub struct Entry {
    pub code: String,
    pub cases: Vec<(Vec<u32>, String)>,
}

pub fn thread(
    name: &str,
    evaluator: &Evaluator,
    thread: &Thread,
    dispatches: &[Vec<u32>],
) -> Entry {
    let mut code = format!("use {name}::{} as t;\n", ident(&thread.name));
    code += "let (pre, inputs, outputs, post) = judge::<t::Thread>(cells, out)?;\n";
    let oracles = thread.oracles();
    for oracle in &oracles {
        call(&mut code, evaluator, thread, oracle);
    }
    let case = |cells: &Vec<u32>| (cells.clone(), expected(evaluator, thread, &oracles, cells));
    let cases = dispatches.iter().map(case).collect();
    Entry { code, cases }
}

/// Each assertion of a composition, on random values.
pub fn composition(name: &str, evaluator: &Evaluator, composition: &Composition) -> Entry {
    let (model, mut rng) = (evaluator.model(), Rng::with_seed(1));
    let mut code = format!(
        "use {name}::compositions::{}::*;\n",
        ident(&composition.name)
    );
    let mut cases = vec![(Vec::new(), String::new()); 40];
    for (index, assertion) in composition.assertions.iter().enumerate() {
        let variables = assertion.body.variables();
        let args = "&take(cells)?,".repeat(variables.len());
        writeln!(
            code,
            r#"write!(out, " {index}:{{:?}}", assertion_{index}({args}));"#
        )
        .unwrap();
        for (cells, expected) in &mut cases {
            let mut values = Values::new();
            for &variable in &variables {
                let Variable::Alias(alias) = variable else {
                    unreachable!()
                };
                let alias = &composition.aliases[alias];
                let thread = &model.threads[alias.thread];
                let value = random::values(&mut rng, model, thread)[&alias.variable].clone();
                model.write_variable_cells(thread, alias.variable, value.as_ref(), cells);
                values.insert(variable, value);
            }
            write!(
                expected,
                " {index}:{:?}",
                evaluator.truth(&assertion.body, &values)
            )
            .unwrap();
        }
    }
    Entry { code, cases }
}

fn call(text: &mut String, evaluator: &Evaluator, thread: &Thread, oracle: &Oracle) {
    let (mut places, mut patterns, mut owned, mut lent) = Default::default();
    for (index, param) in oracle.params.iter().enumerate() {
        let (whole, name) = match param.variable {
            Variable::Pre(index) => ("pre", &thread.state[index].name),
            Variable::Post(index) => ("post", &thread.state[index].name),
            Variable::Input(index) => ("inputs", &thread.inputs[index].name),
            Variable::Output(index) => ("outputs", &thread.outputs[index].name),
            Variable::Alias(_) => unreachable!(),
        };
        let is_payload = thread.is_optional(param.variable) && !param.optional;
        let is_large = evaluator.model().cells(thread.type_of(param.variable)) > 4;
        let arg = format!("a{index}");
        let add = |list: &mut String, item: String| list.extend([&*item, ","]);
        add(&mut places, format!("{whole}.{}", ident(name)));
        add(
            &mut patterns,
            if is_payload {
                format!("Some({arg})")
            } else {
                arg.clone()
            },
        );
        add(
            &mut lent,
            match (is_large, param.optional) {
                (true, true) => format!("{arg}.as_ref()"),
                (true, false) => format!("&{arg}"),
                (false, _) => arg.clone(),
            },
        );
        add(&mut owned, arg);
    }
    let (name, function) = (&oracle.name, ident(&oracle.name));
    let note = format!(
        "note(out, {name:?}, t::kleene::{function}({lent}), t::GUMBOX::{function}({owned}))"
    );
    writeln!(text, "if let ({patterns}) = ({places}) {{ {note} }}").unwrap();
}

/// A GUMBOX function's verdict, unless it takes the payload of an empty port.
pub fn verdict(
    evaluator: &Evaluator,
    thread: &Thread,
    oracle: &Oracle,
    values: &Values,
) -> Option<Truth> {
    let truth = |&index: &usize| evaluator.clause(&thread.clauses[index], values);
    (oracle
        .params
        .iter()
        .all(|param| param.optional || values[&param.variable].is_some()))
    .then(|| conjunction(oracle.clauses.iter().map(truth)))
}

/// What the program prints for these cells, according to the evaluator.
fn expected(
    evaluator: &Evaluator,
    thread: &Thread,
    oracles: &[Oracle],
    mut cells: &[u32],
) -> String {
    let model = evaluator.model();
    let values = thread.variables().map(|variable| {
        let cells = cells.split_off(..model.variable_cells(thread, variable))?;
        Some((
            variable,
            model.variable_from_cells(thread, variable, cells)?,
        ))
    });
    let Some(values) = values.collect::<Option<Values>>() else {
        return " malformed".into();
    };
    let mut out = String::new();
    for phase in [Phase::Initialize, Phase::Assume, Phase::Guarantee] {
        for (index, clause) in thread.clauses.iter().enumerate() {
            if !clause.role.is_judged_in(phase) {
                continue;
            }
            if evaluator.exercised(clause, &values) {
                write!(out, " exercised:{index}").unwrap();
            }
            match evaluator.clause(clause, &values) {
                Some(true) => {}
                Some(false) => write!(out, " failed:{index}").unwrap(),
                None => write!(out, " undefined:{index}").unwrap(),
            }
        }
    }
    for oracle in oracles {
        if let Some(truth) = verdict(evaluator, thread, oracle, &values) {
            write!(out, " {}:{truth:?}", oracle.name).unwrap();
        }
    }
    out
}
