//! The C probe: a header, and the Rust source of the library behind it.
//!
//! Both are written in one pass, so each struct has the same fields on either side.

use std::collections::BTreeSet;
use std::fmt::{Result, Write};

use gumbomon_codegen::files::MARK;
use gumbomon_codegen::ident;
use gumbomon_model::{Model, Port, PortKind, Shape, Type, TypeId};
use gumbomon_project::build::hash;

use crate::PREFIX;
use crate::plan::{Names, Plan, Watched};

/// What a field cannot be called in C or C++.
const KEYWORDS: &str = "NULL alignas alignof and and_eq asm auto bitand bitor bool break case catch char class \
    compl concept const consteval constexpr constinit continue decltype default delete do double else enum errno \
    explicit export extern false float for friend goto if inline int linux long mutable namespace new noexcept not \
    not_eq nullptr operator or or_eq private protected public register requires restrict return short signed sizeof \
    static static_assert struct switch template this thread_local throw true try typedef typeid typename typeof \
    union unix unsigned using virtual void volatile while xor xor_eq";

/// Names what is shared between separately built parts after the layout that they must agree on.
/// A program that is left over from another layout then fails to link, or to pack into an image.
#[derive(Clone, Copy)]
pub struct Symbols(u32);

impl Symbols {
    pub fn of(self, name: &str) -> String {
        format!("{name}_{:08x}", self.0)
    }
}

pub struct Probe {
    pub header: String,
    pub library: String,
    /// The symbols of the library's functions.
    pub functions: Vec<String>,
    pub symbols: Symbols,
}

/// A struct's field: its name in the model, and its type in C and in Rust.
type Member<'m> = (&'m str, String, String);

struct Writer<'a> {
    plan: &'a Plan<'a>,
    model: &'a Model,
    names: Names,
    /// The C name of each of the model's types that has been written.
    types: Vec<String>,
    probe: Probe,
}

/// The types that the watched threads' values are made of.
fn used_types(plan: &Plan) -> BTreeSet<TypeId> {
    let model = plan.watching.model;
    let threads = plan
        .watched
        .iter()
        .map(|own| &model.threads[own.matched.thread]);
    let mut pending = Vec::from_iter(
        threads.flat_map(|thread| thread.variables().map(|variable| thread.type_of(variable))),
    );
    let mut used = BTreeSet::new();
    while let Some(ty) = pending.pop() {
        match ty {
            Type::Named(id) if used.insert(id) => match &model.types[id].shape {
                Shape::Enum(_) => {}
                Shape::Struct(fields) => pending.extend(fields.iter().map(|field| field.ty)),
                Shape::Array { element, .. } => pending.push(*element),
            },
            _ => {}
        }
    }
    used
}

impl<'a> Writer<'a> {
    fn global(&mut self, name: &str) -> String {
        self.names.claim(&format!("{PREFIX}_{name}"))
    }

    fn spell(&self, ty: Type) -> (String, String) {
        match ty {
            Type::Bool => ("bool".into(), "unchecked::Flag".into()),
            Type::Int(int) if int.is_signed() => {
                (format!("int{}_t", int.bits()), format!("i{}", int.bits()))
            }
            Type::Int(int) => (format!("uint{}_t", int.bits()), format!("u{}", int.bits())),
            Type::F32 => ("float".into(), "f32".into()),
            Type::F64 => ("double".into(), "f64".into()),
            Type::Named(id) => (self.types[id].clone(), self.types[id].clone()),
        }
    }

    fn member(&self, name: &'a str, ty: Type) -> Member<'a> {
        let (c, rust) = self.spell(ty);
        (name, c, rust)
    }

    fn port(&self, port: &'a Port) -> Member<'a> {
        let (name, c, rust) = self.member(&port.name, port.ty);
        match port.kind {
            PortKind::Data => (name, c, rust),
            PortKind::Event => (
                name,
                "bool".into(),
                "unchecked::Port<unchecked::Nothing>".into(),
            ),
            PortKind::EventData => (
                name,
                format!("struct {{ bool present; {c} value; }}"),
                format!("unchecked::Port<{rust}>"),
            ),
        }
    }

    /// Defines a struct in Rust, and gives its definition in C.
    fn structure(&mut self, name: &str, members: &[Member]) -> String {
        let mut fields = Names::reserving(KEYWORDS);
        let (mut in_c, mut in_rust) = (String::new(), String::new());
        for (index, (field, c, rust)) in members.iter().enumerate() {
            in_c += &format!("    {c} {};\n", fields.claim(field));
            in_rust += &format!("    f{index}: {rust},\n");
        }
        if members.is_empty() {
            in_c += "    uint8_t opaque;\n";
        }
        self.probe.library += &format!("\nc_struct!({name} {{\n{in_rust}}});\n");
        format!("\ntypedef struct {{\n{in_c}}} {name};\n")
    }

    fn types(&mut self) -> Result {
        let (model, used) = (self.model, used_types(self.plan));
        for &id in &used {
            let def = &model.types[id];
            let is_alone =
                (used.iter()).all(|other| *other == id || model.types[*other].name != def.name);
            let name = if is_alone {
                self.global(&def.name)
            } else {
                self.global(&format!("{}_{}", def.package, def.name))
            };
            match &def.shape {
                Shape::Enum(variants) => {
                    // A C enum's size depends on the compiler's options.
                    writeln!(self.probe.header, "\ntypedef uint32_t {name};\nenum {{")?;
                    for variant in variants {
                        let variant = self.names.claim(&format!("{name}_{variant}"));
                        writeln!(self.probe.header, "    {variant},")?;
                    }
                    writeln!(self.probe.header, "}};")?;
                    writeln!(self.probe.library, "\ntype {name} = u32;")?;
                }
                Shape::Struct(fields) => {
                    let members = fields
                        .iter()
                        .map(|field| self.member(&field.name, field.ty));
                    let definition = self.structure(&name, &Vec::from_iter(members));
                    self.probe.header += &definition;
                }
                Shape::Array { element, length } => {
                    let (c, rust) = self.spell(*element);
                    writeln!(self.probe.header, "\ntypedef {c} {name}[{length}];")?;
                    writeln!(self.probe.library, "\ntype {name} = [{rust}; {length}];")?;
                }
            }
            self.types[id] = name;
        }
        Ok(())
    }

    fn thread(&mut self, watched: &Watched) -> Result {
        let thread = &self.model.threads[watched.matched.thread];
        writeln!(self.probe.header, "\n/* The thread {}. */", watched.name)?;
        let ports = |ports: &'a [Port]| Vec::from_iter(ports.iter().map(|port| self.port(port)));
        let state = thread
            .state
            .iter()
            .map(|field| self.member(&field.name, field.ty));
        let parts = [
            ("state", state.collect()),
            ("inputs", ports(&thread.inputs)),
            ("outputs", ports(&thread.outputs)),
        ];
        // A part with no members is no parameter.
        let [state, inputs, outputs] = parts.map(|(part, members)| {
            let name = self.global(&format!("{}_{part}", watched.name));
            let definition = self.structure(&name, &members);
            if !members.is_empty() {
                self.probe.header += &definition;
            }
            (part, name, !members.is_empty())
        });

        let (module, depth) = (
            ident(&thread.name),
            self.plan.watching.depths[watched.matched.thread],
        );
        let shape = format!("unchecked::Shape<{}, {}, {}>", state.1, inputs.1, outputs.1);
        let (probe, cells) = (
            format!("probe_{}", watched.matched.thread),
            self.plan.watching.cells.threads[watched.matched.thread].snapshot_cells,
        );
        writeln!(
            self.probe.library,
            "
const _: () = assert!(gumbomon_probe::Snapshot::<{shape}>::CELLS == {cells});

#[inline(always)]
fn {probe}() -> &'static mut Probe{probe} {{
    // SAFETY: zeros are a probe with no region and no dispatch under way.
    static mut PROBE: Probe{probe} = unsafe {{ core::mem::zeroed() }};
    // SAFETY: a protection domain has one thread of control, and each caller is done with the
    // reference when it returns.
    unsafe {{
        let probe = &mut *(&raw mut PROBE);
        probe.set_region(probes::{module}::region());
        probe
    }}
}}

type Probe{probe} = probes::Watched<{shape}, {depth}>;"
        )?;
        writeln!(self.probe.header)?;
        for (call, other) in [
            ("initialized", &outputs),
            ("begin", &inputs),
            ("end", &outputs),
        ] {
            let name = self.global(&format!("{}_{call}", watched.name));
            let symbol = self.probe.symbols.of(&name);
            self.probe.functions.push(symbol.clone());
            let given = || [&state, other].into_iter().filter(|(.., exists)| *exists);
            let in_c = Vec::from_iter(given().map(|(part, ty, _)| format!("const {ty} *{part}")));
            let in_c = if in_c.is_empty() {
                "void".into()
            } else {
                in_c.join(", ")
            };
            writeln!(
                self.probe.header,
                "void {name}({in_c})\n    __asm__(\"{symbol}\");"
            )?;
            let in_rust = Vec::from_iter(given().map(|(part, ty, _)| format!("{part}: &{ty}")));
            let arguments = [&state, other]
                .map(|(part, _, exists)| if *exists { part } else { "&Default::default()" });
            writeln!(
                self.probe.library,
                "\n#[unsafe(no_mangle)]\npub extern \"C\" fn {symbol}({}) {{\n    {probe}().{call}({});\n}}",
                in_rust.join(", "),
                arguments.join(", ")
            )?;
        }
        Ok(())
    }

    fn log(&mut self, channel: u64) -> Result {
        let symbol = self.probe.symbols.of("gumbomon_log_drain");
        self.probe.functions.push(symbol.clone());
        writeln!(
            self.probe.header,
            "
/* The log, for the protection domain that sends it. The monitor notifies this channel for as long
 * as bytes are waiting. */
#define GUMBOMON_LOG_CHANNEL {channel}

/* Offers each waiting byte to `take`, until it returns false or none is left. A byte that it
 * declines is offered again by the next call. */
void gumbomon_log_drain(bool (*take)(uint8_t byte))
    __asm__(\"{symbol}\");"
        )?;
        writeln!(
            self.probe.library,
            "\n#[unsafe(no_mangle)]\npub extern \"C\" fn {symbol}(take: extern \"C\" fn(u8) -> u8) {{\n    \
             probes::drain_log(|byte| take(byte) != 0);\n}}"
        )
    }

    fn files(&mut self) -> Result {
        self.probe.header = format!(
            "/* {MARK} */
/* The probes. Link with libgumbomon.a, and for each thread call
 *
 *   ..._initialized  once it has initialized,
 *   ..._begin        once a dispatch has read its inputs, before it changes the state,
 *   ..._end          when the dispatch is over.
 *
 * They copy what they are given, and never block or enter the kernel. In a system without the
 * monitor they do nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
"
        );
        self.probe.library = format!(
            "// {MARK}
//! The functions behind `gumbomon.h`.
#![allow(nonstandard_style)]

#[macro_use]
#[path = \"unchecked.rs\"]
mod unchecked;
"
        );
        self.types()?;
        for watched in &self.plan.watched {
            self.thread(watched)?;
        }
        let reader = self.plan.reader.as_ref();
        reader.map_or(Ok(()), |reader| self.log(reader.channel))
    }
}

fn write(plan: &Plan, symbols: Symbols) -> Probe {
    let model = plan.watching.model;
    let mut writer = Writer {
        plan,
        model,
        names: Names::reserving("gumbomon_log_drain gumbomon_oracle gumbomon_probe"),
        types: vec![String::new(); model.types.len()],
        probe: Probe {
            header: String::new(),
            library: String::new(),
            functions: Vec::new(),
            symbols,
        },
    };
    writer.files().expect("writing to a string cannot fail");
    writer.probe
}

pub fn probe(plan: &Plan) -> Probe {
    let draft = write(plan, Symbols(0));
    let layout = [draft.header, draft.library, plan.queue.bytes.to_string()];
    write(plan, Symbols(hash(layout) as u32))
}
