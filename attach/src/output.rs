//! Builds what is planned, and brings the output folder up to date.

use std::fs;
use std::io::{ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gumbomon_codegen::files::{self, Files, MARK};
use gumbomon_codegen::{Options, Unchecked};
use gumbomon_deploy::Sdk;
use gumbomon_deploy::toolchain::{self, RUST_TARGET};
use gumbomon_log::{MANIFEST, MANIFEST_VERSION, Manifest, printable};
use gumbomon_model::{Model, Protocol};
use gumbomon_project::build::cargo::{self, Workshop};
use gumbomon_project::build::{HEARTBEAT_MS, hash};
use gumbomon_project::embedded;
use gumbomon_project::generate::below;

use crate::description::Description;
use crate::matching::matches;
use crate::plan::Plan;
use crate::rust::LIBRARY;
use crate::{LOG, MONITOR, Request, c, rust, xml};

pub struct Attached {
    /// The new description.
    pub system: PathBuf,
    /// What was decided, a line each.
    pub summary: Vec<String>,
    /// What is unchecked for want of a spec function's body.
    pub unchecked: Unchecked,
}

/// The generated code of one plan.
struct Sources<'a> {
    plan: &'a Plan<'a>,
    probe: c::Probe,
    unchecked: Unchecked,
}

fn options(request: &Request, runtime: &str) -> Options {
    Options {
        runtime: format!("{runtime}/oracle-lib"),
        specs: request.specs.clone(),
        ..Options::default()
    }
}

fn library_file() -> String {
    format!("lib{LIBRARY}.a")
}

impl Sources<'_> {
    /// The crates that users' programs may depend on. `runtime` is as seen from any of them.
    fn crates(&self, build: u64, runtime: &str) -> Result<Files> {
        let plan = self.plan;
        let oracles =
            gumbomon_codegen::oracles(plan.watching.model, &options(plan.request, runtime))?;
        let probes = rust::probes(plan, self.probe.symbols, runtime);
        let monitor = rust::monitor(plan, &self.unchecked, build, runtime);
        let crates = below("oracles", oracles).chain(below("probes", probes));
        Ok(crates.chain(below("monitor", monitor)).collect())
    }

    /// The text files of the output folder, apart from the description.
    fn files(&self, build: u64) -> Result<Files> {
        let mut crates = self.crates(build, "../runtime")?;
        crates.extend(below("runtime", embedded::runtime()));
        let mut files = Files::from_iter(below("rust", crates));
        files.insert(format!("{LIBRARY}.h").into(), self.probe.header.clone());
        Ok(files)
    }

    /// Gives the programs and the C library, by their file names.
    fn compile(&self, build: u64) -> Result<Vec<(String, Vec<u8>)>> {
        let request = self.plan.request;
        let board = Sdk::locate()?.board_dir(&request.board.microkit_board, &request.config)?;
        toolchain::rust_target()?;
        let workshop = Workshop::open(&request.out.join("target"))?;
        let runtime = workshop.runtime().to_string_lossy().into_owned();
        let mut sources = self.crates(build, &runtime)?;
        sources.extend(below("pds", rust::pds(self.plan, &self.probe, &runtime)));
        let stage = workshop.folder("attached");
        files::write(&stage, &sources)?;

        let mut cargo = workshop.cargo(&stage.join("pds"), "build")?;
        cargo.args(["--target", RUST_TARGET]);
        cargo.env("GUMBOMON_LINK", workshop.microkit_link(&board)?);
        cargo::run(&mut cargo, "the monitor does not compile")?;
        let read = |file: String| {
            let bytes = fs::read(workshop.program(file.trim_end_matches(".elf"), true))?;
            Ok((file, bytes))
        };
        binaries(self.plan.programs()).map(read).collect()
    }
}

fn binaries(programs: &[&str]) -> impl Iterator<Item = String> {
    let programs = programs.iter().map(|name| format!("{name}.elf"));
    programs.chain([library_file()])
}

fn manifest(plan: &Plan, unchecked: &Unchecked) -> Manifest {
    let (model, board) = (plan.watching.model, &plan.request.board);
    let threads = model.threads.iter().enumerate();
    let unwatched = threads
        .filter(|(index, _)| plan.watched(*index).is_none())
        .flat_map(|(index, thread)| (0..thread.clauses.len()).map(move |clause| (index, clause)));
    Manifest {
        version: MANIFEST_VERSION,
        build: 0,
        board: board.name.clone(),
        baud: Some(board.uart.baud),
        model: model.clone(),
        scenario: None,
        expected: Vec::new(),
        // A heartbeat waits for the next poll.
        heartbeat_ms: HEARTBEAT_MS + plan.timing.interval_us.div_ceil(1000),
        frame_us: None,
        turns: Vec::new(),
        points: Vec::new(),
        first_dispatch: 0,
        trace: plan.request.trace,
        unchecked: unwatched.chain(unchecked.clauses.iter().copied()).collect(),
        unchecked_assertions: gumbomon_log::assertions(model)
            .filter(|assertion| gumbomon_log::is_claimed(model, *assertion))
            .collect(),
        elided: Default::default(),
    }
}

fn summary(plan: &Plan, manifest: &Manifest) -> Vec<String> {
    let (timing, programs) = (&plan.timing, &plan.description.programs);
    let threads = plan.watching.model.threads.iter().enumerate();
    let mut lines = Vec::from_iter(threads.map(|(index, thread)| match plan.watched(index) {
        Some(watched) => format!(
            "{} is watched in {}: {} {} ms, with a ring of {} dispatches",
            thread.name,
            programs[watched.matched.program].name,
            match thread.protocol {
                Protocol::Periodic => "every",
                Protocol::Sporadic => "at most every",
            },
            watched.matched.period_ns as f64 / 1e6,
            plan.watching.depths[index]
        ),
        None if thread.clauses.is_empty() => {
            format!("{} has no contract, and is not watched", thread.name)
        }
        None => format!(
            "{} is not watched, so its clauses are unchecked",
            thread.name
        ),
    }));
    if !manifest.unchecked_assertions.is_empty() {
        lines.push("The compositions' assertions are unchecked, as they need a dispatcher".into());
    }
    lines.push(match &timing.slot {
        Some(slot) => format!(
            "{MONITOR} has a slot of {} µs, which lengthens the domain schedule from {} to {} µs",
            slot.length_us,
            slot.others_us,
            slot.others_us + slot.length_us
        ),
        None => format!(
            "{MONITOR} has priority {}, and at most {} µs in every {} µs",
            timing.priority, timing.budget_us, timing.period_us
        ),
    });
    lines.push(match &plan.reader {
        Some(reader) => format!(
            "{} sends the log, when notified on its channel {}",
            programs[reader.program].name, reader.channel
        ),
        None => format!(
            "{LOG} sends the log on the UART at {:#x}",
            plan.request.board.uart.address
        ),
    });
    lines.iter().map(|line| printable(line)).collect()
}

/// Replaces a file whole, and leaves it alone if it is right: `make` goes by its time.
fn put(dir: &Path, name: &str, bytes: &[u8]) -> Result<()> {
    let path = dir.join(name);
    if fs::read(&path).is_ok_and(|found| found == bytes) {
        return Ok(());
    }
    let write = || {
        fs::create_dir_all(dir)?;
        let mut draft = tempfile::Builder::new()
            .permissions(fs::Permissions::from_mode(0o666))
            .tempfile_in(dir)?;
        draft.write_all(bytes)?;
        std::io::Result::Ok(draft.persist(&path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    Ok(())
}

/// Writes the new description, the probes and the build to `request.out`.
pub fn attach(model: &Model, request: &Request) -> Result<Attached> {
    let description = Description::read(&request.system)?;
    let name = request
        .system
        .file_name()
        .context("the description is a file")?;
    let (out, system) = (&request.out, request.out.join(name));
    let is_foreign =
        fs::read(&system).is_ok_and(|found| !String::from_utf8_lossy(&found).contains(MARK));
    ensure!(
        !is_foreign,
        "{} is yours, and the new description would replace it. Choose another folder with --out",
        system.display()
    );

    let matches = matches(model, &description, request)?;
    let mut model = model.clone();
    for matched in &matches {
        model.threads[matched.thread].period_ns = Some(matched.period_ns);
    }
    let plan = Plan::new(&model, &matches, &description, request)?;
    let sources = Sources {
        plan: &plan,
        probe: c::probe(&plan),
        unchecked: gumbomon_codegen::unchecked(&model, &options(request, ""))?,
    };

    // The ID names the sources, not the programs: the user may build the monitor from them too.
    let mut manifest = manifest(&plan, &sources.unchecked);
    let described = [
        serde_json::to_string(&manifest)?,
        request.board.microkit_board.clone(),
        request.config.clone(),
    ];
    let texts = sources.files(0)?.into_values();
    manifest.build = hash(
        texts
            .chain(rust::pds(&plan, &sources.probe, "").into_values())
            .chain(described),
    );
    let dir = out.join("builds").join(format!("{:016x}", manifest.build));
    let is_built = binaries(plan.programs()).all(|file| dir.join(file).exists());
    let mut fresh = Vec::new();
    if request.build && !is_built {
        fresh = sources.compile(manifest.build)?;
    }

    let mut files = sources.files(manifest.build)?;
    files.insert(name.into(), xml::attached(&plan, sources.probe.symbols));
    files::write(out, &files)?;
    fresh.push((MANIFEST.into(), serde_json::to_vec(&manifest)?));
    for (file, bytes) in fresh {
        put(&dir, &file, &bytes)?;
    }
    // A program of an earlier build must not end up in an image with this description.
    for file in binaries(&[MONITOR, LOG]) {
        match fs::read(dir.join(&file)) {
            Ok(bytes) => put(out, &file, &bytes)?,
            Err(_) => match fs::remove_file(out.join(&file)) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                removed => removed?,
            },
        }
    }
    Ok(Attached {
        system,
        summary: summary(&plan, &manifest),
        unchecked: sources.unchecked,
    })
}
