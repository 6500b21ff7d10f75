//! Writes projects that stretch one thing at a time.

use std::fmt::Write;
use std::ops::Range;

use crate::lab::{NO_HEARTBEATS, NO_PROOFS, Sources};

/// Up to this frame every synthetic thread keeps its contract. Later, it breaks every guarantee in
/// one frame of five, so that each finding has a full history to send.
pub const CLEAN_FRAMES: usize = 250;
pub const PACKET_BYTES: usize = 1600;
const SECOND_US: u64 = 1_000_000;

#[derive(Default)]
pub struct Thread {
    pub name: String,
    /// In frames.
    pub period: u64,
    pub ports: String,
    pub contract: String,
    /// The body of `compute`, which has `inputs`, and its own count of dispatches as `tick`.
    pub compute: String,
}

pub struct System {
    pub frame_us: u64,
    pub threads: Vec<Thread>,
    /// Each is `a.port to b.port`.
    pub connections: Vec<String>,
}

pub fn port(name: &str, direction: &str, ty: &str) -> String {
    format!("port {name} : DataPort {{ {direction} :>> type : {ty}; }}\n")
}

/// Sends the frame's number, and a level that varies.
pub fn source() -> Thread {
    Thread {
        name: "source".into(),
        period: 1,
        ports: port("y", "out", "Sample"),
        compute: "Outputs { y: oracles::Bench::Sample { frame: *tick, level: *tick * 37 % 101 } }"
            .into(),
        ..Thread::default()
    }
}

/// Passes a sample on, under a different guarantee for each of these numbers.
pub fn stage(name: &str, period: u64, clauses: Range<usize>) -> Thread {
    let clause = |index| match index % 2 {
        0 => format!("guarantee g{index}: y.level >= x.level - {index} and y.level >= -{index};\n"),
        _ => format!("guarantee g{index}: x.level < {index} + 200 implies y.level > -{index};\n"),
    };
    Thread {
        name: name.into(),
        period,
        ports: port("x", "in", "Sample") + &port("y", "out", "Sample"),
        contract: format!("compute\n{}", String::from_iter(clauses.map(clause))),
        compute: "let mut y = inputs.x; if crate::is_wrong(y.frame) { y.level = -2_000_000_000; } Outputs { y }".into(),
    }
}

impl System {
    /// Every thread takes its `x` from the source.
    pub fn star(threads: impl IntoIterator<Item = Thread>) -> Self {
        let threads = Vec::from_iter([source()].into_iter().chain(threads));
        let connections = threads[1..]
            .iter()
            .map(|thread| format!("source.y to {}.x", thread.name))
            .collect();
        System {
            frame_us: SECOND_US,
            threads,
            connections,
        }
    }

    /// This many threads, the source among them.
    pub fn of_size(threads: usize) -> Self {
        System::star(
            (1..threads)
                .map(|index| stage(&format!("stage{index}"), 1, 6 * index..6 * (index + 1))),
        )
    }

    /// A packet goes from one thread to another in frames 1, 4, 7 and so on. In the frame after
    /// each, the sender copies as many bytes for nothing.
    pub fn packets() -> Self {
        let port = |direction| {
            format!("port packet : EventDataPort {{ {direction} :>> type : Packet; }}\n")
        };
        let sender = Thread {
            name: "sender".into(),
            period: 1,
            ports: port("out"),
            contract: "compute guarantee tagged: HasEvent(packet) implies packet#(0) < 128;".into(),
            compute: format!(
                "if *tick % 3 == 2 {{
                    static FROM: [u64; {PACKET_BYTES} / 8] = [1; {PACKET_BYTES} / 8];
                    static mut TO: [u64; {PACKET_BYTES} / 8] = [0; {PACKET_BYTES} / 8];
                    unsafe {{ core::hint::black_box(&raw mut TO).copy_from_nonoverlapping(core::hint::black_box(&FROM), 1) }};
                }}
                let byte = if crate::is_wrong(*tick) {{ 255 }} else {{ *tick as u8 % 128 }};
                let sends = *tick % 3 == 1 || *tick > {CLEAN_FRAMES};
                Outputs {{ packet: sends.then(|| [byte; {PACKET_BYTES}].into()) }}"
            ),
        };
        let receiver = Thread {
            name: "receiver".into(),
            period: 1,
            ports: port("in"),
            contract: "compute assume tagged: HasEvent(packet) implies packet#(0) < 128;".into(),
            compute: "Outputs {}".into(),
        };
        let connections = vec!["sender.packet to receiver.packet".into()];
        System {
            frame_us: SECOND_US,
            threads: vec![sender, receiver],
            connections,
        }
    }

    pub fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        *sources.file("Cargo.toml") = "[package]\nname = \"synthetic\"\nversion = \"0.1.0\"\nedition = \"2024\"\n\n\
            [workspace]\nexclude = [\"generated\"]\n\n[dependencies]\n\
            gumbomon-component = { path = \"generated/runtime/component\" }\noracles = { path = \"generated/oracles\" }\n"
            .into();
        *sources.file("gumbomon.toml") = format!(
            "version = 1\n{NO_PROOFS}{NO_HEARTBEATS}[scenarios.beating]\nheartbeat_ms = 1\n"
        );
        *sources.file("model/Bench.sysml") = self.model();
        *sources.file("src/lib.rs") = format!(
            "#![no_std]\n#![allow(unused)]\nfn is_wrong(frame: i32) -> bool {{ frame > {CLEAN_FRAMES} && frame % 5 == 0 }}\n"
        );
        for Thread { name, compute, .. } in &self.threads {
            *sources.file("src/lib.rs") += &format!("pub mod {name};\n");
            *sources.file(&format!("src/{name}.rs")) = format!(
                "use oracles::{name}::{{Inputs, Outputs, State}};\n\
                 pub fn initialize() -> (State, Outputs) {{ Default::default() }}\n\
                 pub fn compute(_: &mut State, inputs: &Inputs, tick: &mut i32) -> Outputs {{\n*tick += 1;\n{compute}\n}}\n"
            );
        }
        sources
    }

    fn model(&self) -> String {
        let mut model = format!(
            "package Bench {{\nprivate import HAMR::*;\n\
             part def Sample :> Data {{ part frame : Base_Types::Integer_32; part level : Base_Types::Integer_32; }}\n\
             part def Packet :> Array {{ part :>> Base_Type : Unsigned_8; attribute :>> Dimensions = {PACKET_BYTES}; }}\n"
        );
        let mut system = String::new();
        for (
            domain,
            Thread {
                name,
                period,
                ports,
                contract,
                ..
            },
        ) in (2..).zip(&self.threads)
        {
            let annex = if contract.is_empty() {
                String::new()
            } else {
                format!("language \"GUMBO\" /*{{\n{contract}\n}}*/")
            };
            writeln!(
                model,
                "part def Thread_{name} :> Thread {{\nattribute :>> Dispatch_Protocol = Periodic;\n\
                 attribute :>> Period = {} [us];\nattribute :>> Domain = {domain};\n{ports}{annex}\n}}",
                period * self.frame_us
            )
            .expect("a string takes any text");
            system += &format!("part {name} : Thread_{name};\n");
        }
        for (index, ends) in self.connections.iter().enumerate() {
            system += &format!("connection c{index} : PortConnection connect {ends};\n");
        }
        model + &format!("part def Whole :> System {{\n{system}}}\n}}\n")
    }
}
