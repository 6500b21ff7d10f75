//! Starts a build in the simulator or under QEMU, as a process that cannot outlive the tool.

use std::fs::{self, File};
use std::io::{Read, Seek};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::build::{Build, IMAGE, SETTINGS, Target};
use crate::generate::{DUMP_BASE, SIM, dumped};

/// The memory of QEMU's `virt` machine, as Microkit's kernel for it expects it.
const VIRT_RAM: std::ops::Range<u64> = 0x4000_0000..0xc000_0000;

/// A running system. Dropping it ends the system.
pub struct Machine {
    child: Child,
    /// The memory that the regions are in, and the position of offset 0 in it.
    memory: Option<(File, u64)>,
    complaints: File,
}

fn qemu(
    build: &Build,
    board: &gumbomon_deploy::Board,
    real_time: bool,
) -> Result<(Command, Option<(File, u64)>)> {
    let mut command = board.qemu_command(&build.dir.join(IMAGE))?;
    command.args(["-serial", "stdio"]).stdin(Stdio::null());
    if build.cores > 1 {
        // Counting instructions would make the cores take turns. The kernel starts all four.
        command.args(["-smp", "4"]);
    } else {
        // Time is counted in instructions, so a busy host cannot make a thread overrun.
        command.args([
            "-icount",
            if real_time {
                "shift=0,sleep=on"
            } else {
                "shift=0,sleep=off"
            },
        ]);
    }
    if !build.witness {
        return Ok((command, None));
    }
    ensure!(
        board.microkit_board == "qemu_virt_aarch64",
        "witnesses can be read only from the simulator and QEMU's virt machine"
    );
    let memory = tempfile::tempfile()?;
    memory.set_len(VIRT_RAM.end - VIRT_RAM.start)?;
    let path = format!("/proc/{}/fd/{}", std::process::id(), memory.as_raw_fd());
    command.args([
        "-object",
        &format!("memory-backend-file,id=ram,size=2G,share=on,mem-path={path}"),
        "-machine",
        "memory-backend=ram",
    ]);
    Ok((command, Some((memory, DUMP_BASE - VIRT_RAM.start))))
}

fn simulator(build: &Build, real_time: bool) -> Result<(Command, Option<(File, u64)>)> {
    let memory = tempfile::tempfile()?;
    let regions = build.memory.regions.iter().chain(&build.memory.witnesses);
    memory.set_len(
        regions
            .map(|region| region.offset + region.bytes)
            .max()
            .unwrap_or(0) as u64,
    )?;
    memory.write_all_at(
        &fs::read(build.dir.join(SETTINGS))?,
        gumbomon_protocol::layout::SETTINGS as u64,
    )?;
    let mut command = Command::new(build.dir.join(SIM));
    command
        .args(real_time.then_some("--real-time"))
        .stdin(memory.try_clone()?);
    Ok((command, Some((memory, 0))))
}

impl Machine {
    /// Starts the build, and gives its UART's bytes. A run that has an end goes as fast as it can,
    /// and one that has none keeps to real time.
    ///
    /// The calling thread must outlive the machine: on Linux, its end is what kills it.
    pub fn start(build: &Build) -> Result<(Machine, ChildStdout)> {
        let real_time = build.frames.is_none();
        let (mut command, memory) = match &build.target {
            Target::Sim => simulator(build, real_time)?,
            Target::Board { board, .. } => qemu(build, board, real_time)?,
        };
        let complaints = tempfile::tempfile()?;
        command
            .stdout(Stdio::piped())
            .stderr(complaints.try_clone()?);
        // In a group of its own it does not get Ctrl-C, so the tool can end the run in good order.
        #[cfg(target_os = "linux")]
        {
            let tool = std::process::id();
            command.process_group(0);
            // SAFETY: the closure makes only system calls, which is allowed between fork and exec.
            unsafe {
                command.pre_exec(move || {
                    if libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) != 0
                        || libc::getppid() as u32 != tool
                    {
                        return Err(std::io::Error::last_os_error());
                    }
                    Ok(())
                })
            };
        }
        let mut child = command
            .spawn()
            .with_context(|| format!("cannot start {}", command.get_program().display()))?;
        let uart = child.stdout.take().context("the UART is piped")?;
        Ok((
            Machine {
                child,
                memory,
                complaints,
            },
            uart,
        ))
    }

    /// Ends the system, and gives whatever QEMU or the simulator complained of.
    pub fn stop(&mut self) -> Result<String> {
        self.child.kill()?;
        self.child.wait()?;
        let mut complaints = Vec::new();
        self.complaints.rewind()?;
        self.complaints.read_to_end(&mut complaints)?;
        Ok(String::from_utf8_lossy(&complaints).trim().into())
    }

    /// Writes the witnesses and the project's regions to a folder, a file each.
    pub fn dump(&self, build: &Build, dir: &Path) -> Result<()> {
        let (memory, base) = self.memory.as_ref().context("the run has no witnesses")?;
        fs::create_dir_all(dir)?;
        for region in dumped(&build.memory) {
            let mut bytes = vec![0; region.bytes];
            memory.read_exact_at(&mut bytes, base + region.offset as u64)?;
            fs::write(dir.join(&region.name), bytes)?;
        }
        Ok(())
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.stop().ok();
    }
}
