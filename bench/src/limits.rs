//! The worst case against the monitor's budget, the delay of reactions, and the highest rate.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::figures::{AARCH64, Figures, mean};
use crate::isolette;
use crate::lab::{Lab, WARM_UP, replace};
use crate::scaling::judging;
use crate::sel4::{MONITOR, Rig, boot};
use crate::synthetic::{CLEAN_FRAMES, System, Thread, port, stage};

/// The rate at which `build` turns its estimate into a budget.
const INSTRUCTIONS_PER_US: usize = 200;
/// QEMU runs an instruction a nanosecond, and its counter ticks once in this many.
const INSTRUCTIONS_PER_TICK: u64 = 16;
const FRAMES: usize = CLEAN_FRAMES + 100;
/// The frames that a ring holds.
pub const RING_FRAMES: usize = 16;

/// The monitor's dearest wake-up.
#[derive(Default)]
struct Dearest {
    cost: u64,
    /// The instructions that its budget allows.
    allowed: usize,
    /// Those that it sent to the log.
    cells: usize,
}

/// Runs a scenario with and without folding.
fn dearest(lab: &Lab, project: &Path, scenario: &str) -> Result<Dearest> {
    let mut dearest = Dearest::default();
    for folding in [&[][..], &["--no-fold"]] {
        let build = lab.build(
            project,
            "qemu",
            FRAMES,
            &[&["--scenario", scenario], folding].concat(),
        )?;
        let rig = Rig::new(lab, &build)?;
        let allowed = INSTRUCTIONS_PER_US * rig.attribute(MONITOR, "budget")?;
        let readings = rig.with_unlimited_monitor()?.run()?;
        ensure!(
            readings.log.whole(&build)?.findings != 0,
            "`{scenario}` broke no contract"
        );
        for (frame, cost) in (0..).zip(judging(lab, &build, &readings.costs)?) {
            if cost > dearest.cost {
                let cells = readings
                    .log
                    .of_frame(frame)
                    .map(|sent| sent.cells.len())
                    .sum();
                dearest = Dearest {
                    cost,
                    allowed,
                    cells,
                };
            }
        }
    }
    Ok(dearest)
}

pub fn worst(lab: &Lab, figures: &mut Figures) -> Result<()> {
    let full = isolette::full(lab)?;
    let wide = System::star([stage("stage", 1, 0..256)]);
    for (name, project, scenario, frames) in [
        ("isolette", &full, "corrupt", 1),
        ("full_rings", &full, "backlog", RING_FRAMES),
        (
            "threads",
            &lab.project("threads16", &System::of_size(16).sources())?,
            "beating",
            1,
        ),
        (
            "clauses",
            &lab.project("wide", &wide.sources())?,
            "beating",
            1,
        ),
        (
            "packets",
            &lab.project("packets", &System::packets().sources())?,
            "beating",
            1,
        ),
    ] {
        let Dearest {
            cost,
            allowed,
            cells,
        } = dearest(lab, project, scenario)?;
        figures
            .add(format!("worst.{name}"), cost as f64, AARCH64)
            .at_most((frames * allowed) as f64);
        if name == "packets" {
            figures.add(
                "worst.packets.per_logged_cell",
                cost as f64 / cells as f64,
                AARCH64,
            );
        }
    }
    Ok(())
}

/// The offender notes the time as it returns. The others each note how long ago that was, when
/// they see the gate's value or the signal.
pub fn reaction(lab: &Lab, figures: &mut Figures) -> Result<()> {
    let now = "{ let now: u64; unsafe { core::arch::asm!(\"mrs {}, cntpct_el0\", out(reg) now) }; now as u32 }";
    let cell =
        |region: &str, cell: usize| format!("gumbomon_component::region(\"{region}\")[{cell}]");
    let order = "core::sync::atomic::Ordering::Relaxed";
    let mut offender = stage("offender", 1, 0..6);
    offender.compute = format!(
        "let outputs = {{ {} }}; let cells = [&{}, &{}];
         if outputs.y.level < 0 {{ let now = {now}; cells.map(|cell| cell.store(now, {order})); }} outputs",
        offender.compute,
        cell("gate", 1),
        cell("signal", 1),
    );
    let witness = |name: &str, seen: &str| {
        Thread {
        name: name.into(),
        period: 1,
        ports: port("x", "in", "Sample"),
        compute: format!(
            "let now = {now}; let delay = if {seen} {{ now.wrapping_sub({}.load({order})) }} else {{ 0 }};
             {}.store(delay, {order}); Outputs {{}}",
            cell(name, 1),
            cell(name, 0),
        ),
        ..Thread::default()
    }
    };
    let mut system = System::star([offender]);
    system.threads.extend([
        witness("gate", "inputs.x.level == -1"),
        witness("signal", "gumbomon_component::signalled()"),
    ]);
    system.connections.extend([
        "offender.y to gate.x".into(),
        "offender.y to signal.x".into(),
    ]);
    let sources = system.sources().configure(
        "[regions.gate]\nthreads = [\"offender\", \"gate\"]\n[regions.signal]\nthreads = [\"offender\", \"signal\"]\n\
         [[reactions]]\nthread = \"offender\"\naction = \"signal\"\nto = \"signal\"\n\
         [scenarios.gated]\ngates = [{ from = \"offender.y\", safe = { frame = 0, level = -1 } }]\n",
    );
    let project = lab.project("reaction", &sources)?;
    let gated = lab.build(&project, "qemu", FRAMES, &["--scenario", "gated"])?;
    let plain = lab.build(&project, "qemu", FRAMES, &[])?;
    let mut clean = Vec::new();
    for (key, build, region) in [
        ("gate", &gated, "gate"),
        ("signal_with_gate", &gated, "signal"),
        ("signal", &plain, "signal"),
    ] {
        let readings = Rig::new(lab, build)?
            .peeking(&format!("region_{region}"), 4096)?
            .run()?;
        readings.log.whole(build)?;
        let longest = readings
            .peeked
            .iter()
            .max()
            .filter(|ticks| **ticks != 0)
            .context("no reaction was seen")?;
        figures.add(
            format!("reaction.{key}"),
            (longest * INSTRUCTIONS_PER_TICK) as f64,
            "ns at an instruction a nanosecond",
        );
        clean.push(mean(readings.costs[WARM_UP..CLEAN_FRAMES].iter().copied()));
    }
    figures.add("reaction.clean_gate", clean[0] - clean[2], AARCH64);
    Ok(())
}

/// Runs the shortest frame that `build` accepts, on the system's own clock: with the budget that it
/// derives, and with one that lets the frame be as short as any can.
pub fn rate(lab: &Lab, figures: &mut Figures) -> Result<()> {
    const FRAMES: usize = 5000;
    const LEAST_FRAME_US: usize = 1000;
    let mut system = System::of_size(4);
    let roomy = lab.build(
        &lab.project("threads4", &system.sources())?,
        "qemu",
        CLEAN_FRAMES,
        &[],
    )?;
    let derived = Rig::new(lab, &roomy)?.attribute(MONITOR, "budget")?;
    replace(&mut system.threads[0].compute, "frame: *tick", "frame: 0")?;
    for (name, budget) in [("derived", derived), ("given", LEAST_FRAME_US / 4)] {
        // The monitor may have a quarter of the frame.
        system.frame_us = 4 * budget as u64;
        let mut sources = system.sources();
        if budget != derived {
            replace(
                sources.file("gumbomon.toml"),
                "[monitor]",
                &format!("[monitor]\nbudget_us = {budget}"),
            )?;
        }
        let build = lab.build(
            &lab.project(&format!("rate-{name}"), &sources)?,
            "qemu",
            FRAMES,
            &[],
        )?;
        let log = boot(&build.dir, &build, |log| log.totals.is_some())?;
        log.clean(&build)?;
        let rate = (1000 * FRAMES * system.threads.len()) as f64
            / log.sent.last().context("the log is empty")?.time_ms as f64;
        figures.add(format!("rate.{name}_budget"), rate, "dispatches a second");
    }
    Ok(())
}
