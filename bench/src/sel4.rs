//! Counts a frame's instructions on seL4, kernel included, with a stopwatch in the clock's place.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use gumbomon_deploy::{Board, Sdk, toolchain};
use gumbomon_protocol::channel;
use gumbomon_protocol::layout::{BASE, PAGE, UART};

use crate::figures::mean;
use crate::lab::{Build, Lab, Running, WARM_UP, output, replace};
use crate::uart::Log;

pub const MONITOR: &str = "gumbomon_monitor";
pub const DISPATCHER: &str = "gumbomon_dispatcher";
const CLOCK: &str = "gumbomon_clock";
/// Below the dispatcher's and above the log's, whose time goes on waiting for the UART.
const PRIORITY: u8 = 60;
/// Where the stopwatch maps the region that it looks into.
const PEEK: usize = 2 * BASE;

/// A copy of a build, whose programs can be exchanged before it boots.
pub struct Rig<'b> {
    build: &'b Build,
    dir: tempfile::TempDir,
    xml: String,
    peek_bytes: usize,
    board: Board,
    sdk: Sdk,
}

pub struct Readings {
    pub log: Log,
    /// By frame.
    pub costs: Vec<u64>,
    /// The first cell of the region that the stopwatch looks into, after each frame.
    pub peeked: Vec<u64>,
    /// How much of that region is left, once the zeros at its start are taken off.
    touched_bytes: usize,
}

impl Readings {
    pub fn mean(&self) -> f64 {
        mean(self.costs[WARM_UP..].iter().copied())
    }
}

/// The number that follows the first `label` after `start`.
fn number_after(text: &str, start: &str, label: &str) -> Option<usize> {
    let rest = text.split_once(start)?.1.split_once(label)?.1;
    let word = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    word.strip_prefix("0x")
        .map_or(word.parse().ok(), |hex| usize::from_str_radix(hex, 16).ok())
}

/// Boots the image in `dir`, and reads its log until that is `complete`.
pub fn boot(dir: &Path, build: &Build, complete: impl Fn(&Log) -> bool) -> Result<Log> {
    let mut qemu = Board::find("qemu", dir)?.qemu_command(&dir.join("loader.img"))?;
    qemu.args(["-serial", "stdio", "-icount", "shift=0,sleep=off"])
        .stdin(Stdio::null())
        .stdout(Stdio::piped());
    let mut qemu = Running(qemu.spawn()?);
    Log::read(
        qemu.0.stdout.take().context("the UART is piped")?,
        build,
        complete,
    )
}

fn element(domain: &str) -> String {
    format!("<protection_domain name=\"{domain}\"")
}

impl<'b> Rig<'b> {
    pub fn new(lab: &Lab, build: &'b Build) -> Result<Self> {
        let dir = lab.scratch()?;
        for entry in fs::read_dir(&build.dir)? {
            let entry = entry?;
            fs::copy(entry.path(), dir.path().join(entry.file_name()))?;
        }
        let xml = fs::read_to_string(build.dir.join("system.xml"))?;
        let (board, sdk) = (Board::find("qemu", &build.project)?, Sdk::locate()?);
        Ok(Rig {
            build,
            dir,
            xml,
            peek_bytes: 0,
            board,
            sdk,
        })
    }

    /// A number that `system.xml` gives a protection domain.
    pub fn attribute(&self, domain: &str, name: &str) -> Result<usize> {
        number_after(&self.xml, &element(domain), &format!(" {name}=\""))
            .with_context(|| format!("{domain} has no {name}"))
    }

    fn set(&mut self, domain: &str, name: &str, value: usize) -> Result<()> {
        let (start, label) = (self.xml.find(&element(domain)), format!(" {name}=\""));
        let start =
            start.and_then(|start| Some(start + self.xml[start..].find(&label)? + label.len()));
        let range = start.and_then(|start| Some(start..start + self.xml[start..].find('"')?));
        self.xml.replace_range(
            range.with_context(|| format!("{domain} has no {name}"))?,
            &value.to_string(),
        );
        Ok(())
    }

    fn map(&mut self, domain: &str, region: &str, address: usize, attributes: &str) -> Result<()> {
        let image = format!("<program_image path=\"{domain}.elf\" />");
        replace(
            &mut self.xml,
            &image,
            &format!("{image}<map mr=\"{region}\" vaddr=\"{address:#x}\" {attributes} />"),
        )
    }

    /// Takes these protection domains' programs from another build of the same system.
    pub fn with(
        self,
        other: &Build,
        domains: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self> {
        for domain in domains {
            let file = format!("{}.elf", domain.as_ref());
            fs::copy(other.dir.join(&file), self.dir.path().join(&file)).context(file)?;
        }
        Ok(self)
    }

    /// Replaces the monitor by a program that does nothing when it wakes.
    pub fn with_idle_monitor(self) -> Result<Self> {
        self.compile("idle.c", MONITOR, &[])?;
        Ok(self)
    }

    /// Lets the monitor finish any wake-up in one go.
    pub fn with_unlimited_monitor(mut self) -> Result<Self> {
        self.set(MONITOR, "budget", self.attribute(MONITOR, "period")? / 2)?;
        Ok(self)
    }

    /// Lets the stopwatch look into a region.
    pub fn peeking(mut self, region: &str, bytes: usize) -> Result<Self> {
        self.peek_bytes = bytes;
        self.map(CLOCK, region, PEEK, "perms=\"r\"")?;
        Ok(self)
    }

    fn compile(&self, source: &str, domain: &str, constants: &[(&str, usize)]) -> Result<()> {
        let board = self.sdk.board_dir(&self.board.microkit_board, "release")?;
        let object = self.dir.path().join("guest.o");
        let mut compiler = toolchain::c_compiler()?;
        compiler
            .args(["-O2", "-c", "-I"])
            .arg(board.join("include"))
            .arg("-o")
            .arg(&object);
        compiler.args(
            constants
                .iter()
                .map(|(name, value)| format!("-D{name}={value}UL")),
        );
        output(
            compiler.arg(
                Path::new(env!("CARGO_MANIFEST_DIR"))
                    .join("guests")
                    .join(source),
            ),
        )?;
        let libraries =
            PathBuf::from(output(Command::new("rustc").args(["--print", "target-libdir"]))?.trim());
        let mut linker = Command::new(libraries.with_file_name("bin").join("rust-lld"));
        linker.args(["-flavor", "gnu", "-T"]).args([
            board.join("lib/microkit.ld"),
            object,
            board.join("lib/libmicrokit.a"),
        ]);
        output(
            linker
                .arg("-o")
                .arg(self.dir.path().join(format!("{domain}.elf"))),
        )
        .map(drop)
    }

    pub fn run(mut self) -> Result<Readings> {
        self.set(CLOCK, "priority", PRIORITY.into())?;
        self.map(CLOCK, "uart", BASE + UART, "perms=\"rw\" cached=\"false\"")?;
        let constants = [
            ("FRAMES", self.build.frames),
            ("FRAME_NS", 1000 * self.attribute(CLOCK, "period")?),
            ("TICK", channel::DISPATCHER),
            ("UART", BASE + UART),
            ("PEEK", PEEK),
            ("PEEK_WORDS", self.peek_bytes / 4),
        ];
        self.compile("stopwatch.c", CLOCK, &constants)?;
        fs::write(self.dir.path().join("system.xml"), &self.xml)?;
        let mut tool = Command::new(self.sdk.tool());
        tool.current_dir(&self.dir).args([
            "system.xml",
            "--search-path",
            ".",
            "--config",
            "release",
            "--board",
        ]);
        output(tool.arg(&self.board.microkit_board))?;

        let log = boot(self.dir.path(), self.build, |log| {
            log.text.contains("stopwatch end")
        })?;
        let line = |name: &str| -> Result<Vec<u64>> {
            let label = format!("stopwatch {name}");
            let numbers = log
                .text
                .lines()
                .find_map(|line| line.strip_prefix(&label))
                .context(label)?;
            Ok(numbers
                .split_whitespace()
                .map(str::parse)
                .collect::<Result<_, _>>()?)
        };
        let (costs, peeked, untouched) = (line("costs")?, line("peeked")?, line("untouched")?);
        Ok(Readings {
            log,
            costs,
            peeked,
            touched_bytes: self.peek_bytes - 4 * untouched[0] as usize,
        })
    }

    /// A run that has to be clean.
    pub fn run_clean(self) -> Result<Readings> {
        let build = self.build;
        let readings = self.run()?;
        readings.log.clean(build)?;
        Ok(readings)
    }

    /// Runs with all but the top page of the monitor's stack in a region that the stopwatch can
    /// read, and gives the depth that was written to.
    pub fn peak_stack(mut self) -> Result<(usize, Log)> {
        let report = fs::read_to_string(self.build.dir.join("report.txt"))?;
        let top = number_after(&report, &format!("TCB: 'tcb_{MONITOR}'"), "SP: ")
            .context("Microkit reports no stack")?;
        let size = self.attribute(MONITOR, "stack_size")?;
        self.set(MONITOR, "stack_size", PAGE)?;
        let region = format!(
            "<system><memory_region name=\"stack\" size=\"{}\" />",
            size - PAGE
        );
        replace(&mut self.xml, "<system>", &region)?;
        self.map(MONITOR, "stack", top - size, "perms=\"rw\"")?;
        let readings = self.peeking("stack", size - PAGE)?.run()?;
        Ok((PAGE + readings.touched_bytes, readings.log))
    }
}

/// A system with and without monitoring.
pub struct Pair {
    pub monitored: Build,
    pub unmonitored: Build,
}

/// The mean instructions that monitoring adds to a frame.
pub struct Overhead {
    pub baseline: f64,
    pub probes: f64,
    /// The dispatcher's journal, and the kernel's part in waking the monitor.
    pub waking: f64,
    pub judging: f64,
}

impl Overhead {
    pub fn total(&self) -> f64 {
        self.probes + self.waking + self.judging
    }
}

impl Pair {
    pub fn new(lab: &Lab, project: &Path, frames: usize) -> Result<Self> {
        Ok(Pair {
            monitored: lab.build(project, "qemu", frames, &[])?,
            unmonitored: lab.build(project, "qemu", frames, &["--unmonitored"])?,
        })
    }

    /// A run in which only these protection domains are the monitored ones.
    pub fn with_only(&self, lab: &Lab, domains: &[&str]) -> Result<Readings> {
        Rig::new(lab, &self.unmonitored)?
            .with(&self.monitored, domains)?
            .run()
    }

    /// A run in which the dispatcher keeps its journal, and wakes a monitor that does nothing.
    pub fn dispatcher_only(&self, lab: &Lab) -> Result<Readings> {
        Rig::new(lab, &self.unmonitored)?
            .with(&self.monitored, [DISPATCHER])?
            .with_idle_monitor()?
            .run()
    }

    pub fn overhead(&self, lab: &Lab) -> Result<Overhead> {
        let baseline = self.with_only(lab, &[])?.mean();
        let probed = Rig::new(lab, &self.monitored)?
            .with(&self.unmonitored, [DISPATCHER])?
            .run()?
            .mean();
        let woken = Rig::new(lab, &self.monitored)?
            .with_idle_monitor()?
            .run()?
            .mean();
        let whole = Rig::new(lab, &self.monitored)?.run_clean()?.mean();
        Ok(Overhead {
            baseline,
            probes: probed - baseline,
            waking: woken - probed,
            judging: whole - woken,
        })
    }
}
