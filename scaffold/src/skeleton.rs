//! The Rust that a user starts from: a thread's module, and a place for each spec function's body.

use std::collections::BTreeSet;

use gumbomon_codegen::{ident, rust_type};
use gumbomon_log::printable;
use gumbomon_model::{
    Calls, Clause, Function, Model, Owner, Phase, PortKind, Span, Thread, ThreadId, Type,
};
use quote::quote;

/// Line comments, which no text can end early or turn into documentation tests.
fn comment(text: &str) -> String {
    let line = |line| format!("// {}", printable(line)).trim_end().to_owned() + "\n";
    text.lines().map(line).collect()
}

fn type_name(model: &Model, ty: Type) -> String {
    let name = rust_type(model, ty, &quote!(oracles));
    name.to_string().replace(' ', "")
}

/// A part of the model as it was written, moved to an indentation of two spaces.
fn quotation(model: &Model, span: Span) -> String {
    let before = &model.sources[span.file as usize].text[..span.start as usize];
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let margin = indent(before.rsplit('\n').next().unwrap_or(""));
    let line = |line: &str| format!("  {}\n", &line[indent(line).min(margin)..]);
    model.text(span).lines().map(line).collect()
}

/// A comment with a heading, or nothing if there is nothing under it.
fn section(heading: &str, body: String) -> String {
    match body.is_empty() {
        true => body,
        false => comment(&format!("{heading}:\n{body}")),
    }
}

fn quotations(model: &Model, spans: impl Iterator<Item = Span>) -> String {
    // One invariant or `modifies` list makes many clauses.
    let mut seen = BTreeSet::new();
    let spans = spans.filter(|span| seen.insert((span.file, span.start)));
    spans.map(|span| quotation(model, span)).collect()
}

/// The clauses that are judged in one phase, with those of a handler under its port's name.
fn clauses(model: &Model, thread: &Thread, phase: Phase, heading: &str) -> String {
    let handlers = (0..thread.inputs.len()).map(Some);
    let sections = [None].into_iter().chain(handlers).map(|handler| {
        let belongs =
            |clause: &&Clause| clause.handler == handler && clause.role.is_judged_in(phase);
        let spans = thread
            .clauses
            .iter()
            .filter(belongs)
            .map(|clause| clause.span);
        let heading = handler.map_or(heading.into(), |port| {
            format!("{heading}, with an event on {}", thread.inputs[port].name)
        });
        section(&heading, quotations(model, spans))
    });
    sections.collect()
}

fn fields(model: &Model, thread: &Thread) -> String {
    let field = |name: &str, ty, kind| {
        let (name, ty) = (ident(name), type_name(model, ty));
        match kind {
            PortKind::Data => format!("  {name}: {ty}\n"),
            _ => format!("  {name}: Option<{ty}>\n"),
        }
    };
    let state = (thread.state.iter()).map(|state| field(&state.name, state.ty, PortKind::Data));
    let ports = [("Inputs", &thread.inputs), ("Outputs", &thread.outputs)].map(|(name, ports)| {
        let fields = ports
            .iter()
            .map(|port| field(&port.name, port.ty, port.kind));
        section(name, fields.collect())
    });
    section("State", state.collect()) + &ports.concat()
}

pub fn component(model: &Model, id: ThreadId) -> String {
    let thread = &model.threads[id];
    let called = model.functions_below(thread.clauses.iter().flat_map(Calls::calls));
    let functions = called.into_iter().map(|id| &model.functions[id]);
    let functions = functions.filter(|function| !matches!(function.owner, Owner::Invariant(_)));
    let functions = quotations(model, functions.map(|function| function.span));
    let heading = comment(&format!(
        "The thread {}, defined by {} at {}.\nThis file is yours. Its comments quote the model as it was when the file was made.",
        thread.name,
        thread.classifier,
        model.place(thread.span)
    ));
    let name = ident(&thread.name);
    let parts = [
        heading,
        format!("use oracles::{name}::{{Inputs, Outputs, State}};\n"),
        fields(model, thread),
        section("The contract's functions", functions),
        clauses(model, thread, Phase::Initialize, "Must guarantee")
            + "pub fn initialize() -> (State, Outputs) {\n    (State::default(), Outputs::default())\n}\n",
        clauses(model, thread, Phase::Assume, "May assume")
            + &clauses(model, thread, Phase::Guarantee, "Must guarantee")
            + "pub fn compute(_state: &mut State, _inputs: &Inputs) -> Outputs {\n    Outputs::default()\n}\n",
        format!("#[cfg(test)]\noracles::{name}::contract_tests!();\n"),
    ];
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n")
}

/// The line of `lib.rs` for a module.
pub fn declaration(module: &str) -> String {
    let mut attributes = String::new();
    if module.contains(char::is_uppercase) || module.contains("__") {
        attributes += "#[allow(non_snake_case)]\n";
    }
    // rustc looks for a module's file by ASCII names alone.
    if !module.is_ascii() {
        attributes += &format!("#[path = \"{module}.rs\"]\n");
    }
    format!("{attributes}pub mod {module};\n")
}

pub const SPECS_HEADING: &str = "\
// The bodies of the model's spec functions. Uncomment each and write it: until then, the clauses
// that call it are unchecked. A body runs in the monitor, so it is `no_std` and must not panic.
";

/// Commented-out bodies for the spec functions that `existing` does not mention.
pub fn specs(model: &Model, existing: &str) -> String {
    let unwritten = Vec::from_iter(model.functions.iter().filter(|f| f.body.is_none()));
    let name = |function: &Function| ident(&format!("{}__developer_gumbox", function.name));
    let stub = |function: &Function| {
        let params = function.params.iter();
        let params =
            params.map(|param| format!("{}: {}", ident(&param.name), type_name(model, param.ty)));
        format!(
            "pub fn {}({}) -> {} {{\n}}\n",
            name(function),
            Vec::from_iter(params).join(", "),
            type_name(model, function.returns)
        )
    };
    // Instances of a thread share a body. Other functions of one name go in their owners' modules.
    let is_ambiguous = |function: &Function| {
        (unwritten.iter()).any(|other| other.name == function.name && other.span != function.span)
    };
    let mut stubs = Vec::new();
    let mut nested: Vec<(&Owner, String)> = Vec::new();
    let mut seen = BTreeSet::new();
    for &function in &unwritten {
        if existing.contains(&format!("fn {}", name(function))) {
            continue;
        }
        let text = format!(
            "// At {}.\n{}",
            printable(&model.place(function.span)),
            stub(function)
        );
        if !is_ambiguous(function) {
            stubs.extend(seen.insert(&function.name).then_some(text));
        } else if let Some((_, module)) = nested
            .iter_mut()
            .find(|(owner, _)| **owner == function.owner)
        {
            module.push_str(&text);
        } else {
            nested.push((&function.owner, text));
        }
    }
    let modules = nested.into_iter().map(|(owner, text)| {
        let name = ident(match owner {
            Owner::Library(package) => package,
            Owner::Thread(thread) => &model.threads[*thread].name,
            Owner::System | Owner::Invariant(_) => "compositions",
        });
        let body = String::from_iter(text.lines().map(|line| format!("    {line}\n")));
        format!("pub mod {name} {{\n    use super::*;\n{body}}}\n")
    });
    let items = stubs.into_iter().chain(modules);
    items.map(|item| format!("\n{}", comment(&item))).collect()
}
