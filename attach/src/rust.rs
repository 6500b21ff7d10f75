//! The generated crates: `probes` for watched Rust programs, `monitor` for whoever runs the monitor,
//! and `pds`, from which the tool builds its two programs and the C library.

use gumbomon_codegen::files::{Files, MARK};
use gumbomon_codegen::{Unchecked, ident};
use gumbomon_project::build::HEARTBEAT_MS;
use gumbomon_project::generate::tables::{self, Placement};
use gumbomon_project::generate::toml_string;
use gumbomon_protocol::layout::{self, BASE, PAGE};

use crate::c::{Probe, Symbols};
use crate::plan::{Plan, RING_OFFSET};
use crate::{LOG, MONITOR};

/// The C library's name, between `lib` and `.a`.
pub const LIBRARY: &str = "gumbomon";

/// `crates` are the run-time crates that it needs, from the folder `runtime`.
fn manifest(name: &str, runtime: &str, crates: &[&str], rest: &str) -> String {
    let dependencies = crates.iter().map(|name| {
        let folder = match *name {
            "monitor" => "monitor-pd",
            "oracle" => "oracle-lib",
            same => same,
        };
        let path = toml_string(&format!("{runtime}/{folder}"));
        format!("gumbomon-{name} = {{ path = {path} }}\n")
    });
    format!(
        "# {MARK}\n[package]\nname = \"{name}\"\nversion = \"0.1.0\"\nedition = \"2024\"\npublish = false\n\n\
         [dependencies]\n{}{rest}",
        String::from_iter(dependencies)
    )
}

fn source(text: &str) -> String {
    format!("// {MARK}\n{text}")
}

/// A function that gives the address that Microkit wrote to a symbol, or null.
fn region(symbol: &str) -> String {
    format!(
        "#[doc(hidden)]
#[inline(always)]
pub fn region() -> *mut u64 {{
    #[unsafe(no_mangle)]
    #[unsafe(link_section = \".data\")]
    static mut {symbol}: usize = 0;
    // SAFETY: only Microkit writes it, into the image. The compiler must not assume its value.
    unsafe {{ (&raw const {symbol}).read_volatile() as *mut u64 }}
}}"
    )
}

pub fn probes(plan: &Plan, symbols: Symbols, runtime: &str) -> Files {
    let mut library = format!(
        "//! A probe for each watched thread.
#![no_std]
#![allow(nonstandard_style)]

#[path = \"watched.rs\"]
mod __watched;

pub use __watched::Watched;

const RING_OFFSET: usize = {RING_OFFSET};
"
    );
    for watched in &plan.watched {
        let thread = watched.matched.thread;
        library += &format!(
            "
pub mod {name} {{
    pub use ::oracles::{name}::{{Inputs, Outputs, State}};

    pub type Probe = crate::Watched<::oracles::{name}::Thread, {depth}>;

    /// The thread's probe. In a system without the monitor it does nothing.
    pub fn probe() -> Probe {{
        // SAFETY: the description maps this thread's region there, in a protection domain that has
        // one thread of control.
        unsafe {{ Probe::new(region()) }}
    }}

    {region}
}}
",
            name = ident(&plan.watching.model.threads[thread].name),
            depth = plan.watching.depths[thread],
            region = region(&symbols.of(&watched.region.name)).replace('\n', "\n    "),
        );
    }
    if let Some(reader) = &plan.reader {
        library += &format!(
            "
/// The monitor notifies this channel of the log's reader for as long as bytes are waiting.
pub const LOG_CHANNEL: usize = {channel};

/// Offers each waiting byte of the log to `take`, until it declines one or none is left.
pub fn drain_log(take: impl FnMut(u8) -> bool) {{
    if !region().is_null() {{
        // SAFETY: the description maps the queue there, with this capacity.
        unsafe {{ gumbomon_protocol::queue::Queue::new(region().cast(), {capacity:#x}) }}.drain(take);
    }}
}}

{region}
",
            channel = reader.channel,
            capacity = plan.watching.cells.log_bytes,
            region = region(&symbols.of(&plan.queue.name)),
        );
    }
    let crates = ["oracle", "probe", "protocol"];
    let crates = &crates[..2 + usize::from(plan.reader.is_some())];
    let oracles = "oracles = { path = \"../oracles\" }\n";
    Files::from([
        (
            "Cargo.toml".into(),
            manifest("probes", runtime, crates, oracles),
        ),
        ("src/lib.rs".into(), source(&library)),
        (
            "src/watched.rs".into(),
            source(include_str!("../embedded/watched.rs")),
        ),
    ])
}

pub fn monitor(plan: &Plan, unchecked: &Unchecked, build: u64, runtime: &str) -> Files {
    let placements = Vec::from_iter((0..plan.watching.model.threads.len()).map(|thread| {
        plan.watched(thread)
            .map_or_else(Placement::default, |watched| Placement {
                ring: watched.region.offset + RING_OFFSET,
                ports: watched.region.offset,
                ..Placement::default()
            })
    }));
    let library = format!(
        "//! The monitor of this system, for the protection domain `{MONITOR}`.
#![no_std]

mod tables;

use gumbomon_protocol::settings::Reporting;
use gumbomon_runtime::attached;

pub use tables::System;

pub type Watcher = attached::Watcher<System>;

// SAFETY: the description is written from the same plan as these offsets.
unsafe impl attached::Attachment for System {{
    const LOG: usize = {log:#x};
    const LOG_CHANNEL: usize = {channel};
    const REPORTING: Reporting = Reporting {{
        build: {build:#018x},
        heartbeat_ms: {HEARTBEAT_MS},
        first_dispatch: 0,
        fold: {fold},
        trace: {trace},
    }};
}}
",
        log = plan.queue.offset,
        channel = plan.log_channel,
        fold = plan.request.fold,
        trace = plan.request.trace,
    );
    let crates = ["monitor", "probe", "protocol", "runtime"];
    let rest = "defmt = \"1\"\noracles = { path = \"../oracles\" }\n";
    Files::from([
        (
            "Cargo.toml".into(),
            manifest("monitor", runtime, &crates, rest),
        ),
        ("src/lib.rs".into(), source(&library)),
        (
            "src/tables.rs".into(),
            tables::module(&plan.watching, &placements, 0, unchecked),
        ),
    ])
}

/// A library keeps its panic handler even if nothing calls it, so this one has to link.
const C_LIBRARY: &str = "#![no_std]

mod calls;

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    gumbomon_runtime::seam::fault()
}
";

/// A program that is never run. It links only if none of the C library's functions can panic.
fn panic_free(probe: &Probe) -> String {
    let kept = probe.functions.iter();
    let kept = kept.map(|name| format!("    core::hint::black_box(calls::{name} as *const ());\n"));
    format!(
        "#![no_std]\n#![no_main]\n\n#[path = \"../calls.rs\"]\nmod calls;\n\n\
         gumbomon_runtime::protection_domain!({{\n{}    gumbomon_runtime::seam::fault()\n}});\n\
         gumbomon_runtime::forbid_panics!();\n",
        String::from_iter(kept)
    )
}

pub fn pds(plan: &Plan, probe: &Probe, runtime: &str) -> Files {
    let rest = format!(
        r#"monitor = {{ path = "../monitor" }}
probes = {{ path = "../probes" }}

[workspace]

[lib]
name = "{LIBRARY}"
crate-type = ["staticlib"]

[profile.release]
codegen-units = 1
lto = true
panic = "abort"
"#
    );
    let program = |name: &str, call: String| {
        let text = format!(
            "#![no_std]\n#![no_main]\n\n// SAFETY: the description loads this program into `{name}` alone.\n\
             gumbomon_runtime::protection_domain!(unsafe {{ gumbomon_runtime::attached::{call} }});\n\
             gumbomon_runtime::forbid_panics!();\n"
        );
        (format!("src/bin/{name}.rs").into(), source(&text))
    };
    let crates = ["board", "oracle", "probe", "runtime"];
    let mut files = Files::from([
        (
            "Cargo.toml".into(),
            manifest("attached", runtime, &crates, &rest),
        ),
        (
            "build.rs".into(),
            source(gumbomon_project::generate::BUILD_SCRIPT),
        ),
        ("src/lib.rs".into(), source(C_LIBRARY)),
        ("src/calls.rs".into(), probe.library.clone()),
        ("src/bin/panic_free.rs".into(), source(&panic_free(probe))),
        (
            "src/unchecked.rs".into(),
            source(include_str!("../embedded/unchecked.rs")),
        ),
        program(MONITOR, "monitor::<monitor::System>()".into()),
    ]);
    if plan.reader.is_none() {
        let uart = &plan.request.board.uart;
        let (driver, address) = (
            uart.driver.type_name(),
            BASE + layout::UART + uart.address as usize % PAGE,
        );
        let call = format!(
            "log::<monitor::System>(gumbomon_board::{driver}::new({address:#x}_usize as *mut _))"
        );
        files.extend([program(LOG, call)]);
    }
    files
}
