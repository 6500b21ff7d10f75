//! The seam on Linux: a process for each protection domain, over one shared file.
//!
//! The dispatcher's process stands in for the kernel too. It hands a child its notifications and
//! waits until the child blocks again, so one process runs at a time, in the same order on every
//! run. Time is the frame number. Standard input is the shared file, and standard output the UART.

use std::io::{BufWriter, Read, Stdout, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::time::{Duration, Instant};
use std::vec::Vec;

use gumbomon_protocol::channel;
use gumbomon_protocol::layout::BASE;
use gumbomon_protocol::record::bits;
use gumbomon_protocol::settings::Settings;

use super::Outcome;

/// The processor time after which a turn is an overrun, unless the budget is longer. Budgets are
/// meant for the board, and a busy host must not turn a clean run into findings.
const LEAST_BUDGET: Duration = Duration::from_millis(100);

/// What a child sends when it blocks or dies: a tag, then two words.
const BLOCKED: u64 = 0;
const FAULTED: u64 = 1;

static NOW_US: AtomicU64 = AtomicU64::new(0);
/// In a child: the channels it has notified since it last blocked, and its socket.
static NOTIFIED: AtomicU64 = AtomicU64::new(0);
static SOCKET: AtomicI32 = AtomicI32::new(-1);

/// A memory region in a protection domain, as `system.xml` has it.
pub struct Map {
    pub offset: usize,
    pub bytes: usize,
    pub writable: bool,
}

pub struct Domain {
    pub channel: usize,
    pub maps: &'static [Map],
    pub main: fn() -> !,
}

fn tell_parent(message: [u64; 3]) {
    // SAFETY: writes a local buffer. `write` may be called from a signal handler.
    unsafe {
        libc::write(
            SOCKET.load(Relaxed),
            message.as_ptr().cast(),
            size_of_val(&message),
        )
    };
}

fn exit(status: i32) -> ! {
    // SAFETY: ends the process without running what the parent registered before it forked.
    unsafe { libc::_exit(status) }
}

pub fn wait() -> u64 {
    tell_parent([BLOCKED, NOTIFIED.swap(0, Relaxed), 0]);
    let mut message = [0u64; 2];
    // SAFETY: fills a local buffer, for which any bits are valid.
    if unsafe {
        libc::read(
            SOCKET.load(Relaxed),
            message.as_mut_ptr().cast(),
            size_of_val(&message),
        )
    } != 16
    {
        exit(0);
    }
    NOW_US.store(message[1], Relaxed);
    message[0]
}

pub fn notify(channel: usize) {
    NOTIFIED.fetch_or(1 << channel, Relaxed);
}

#[inline(always)]
pub fn counter() -> u64 {
    NOW_US.load(Relaxed)
}

pub fn now_us() -> u64 {
    counter()
}

/// Busy until the parent has suspended this process and resumed it, as a budget's end would.
pub(crate) fn spin_for(time_us: u64) {
    let end = Duration::from_micros(time_us).max(LEAST_BUDGET * 3 / 2) + processor_time(0);
    while processor_time(0) < end {}
}

pub fn fault() -> ! {
    tell_parent([FAULTED, 0, 0]);
    exit(1)
}

extern "C" fn on_fault(_: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // SAFETY: the kernel passes a valid `siginfo_t`, and these signals all have an address.
    tell_parent([FAULTED, 0, unsafe { (*info).si_addr() } as u64]);
    exit(1)
}

/// The processor time of a process; of this one for 0.
fn processor_time(process: libc::pid_t) -> Duration {
    let (mut clock, mut time) = (
        0,
        libc::timespec {
            tv_sec: 0,
            tv_nsec: 0,
        },
    );
    // SAFETY: both calls only fill the locals they are given.
    unsafe {
        if libc::clock_getcpuclockid(process, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

fn map(maps: &[Map]) {
    for map in maps {
        let rights = libc::PROT_READ | if map.writable { libc::PROT_WRITE } else { 0 };
        let (address, flags) = (
            (BASE + map.offset) as *mut libc::c_void,
            libc::MAP_SHARED | libc::MAP_FIXED_NOREPLACE,
        );
        // SAFETY: the flag makes the call fail rather than replace anything.
        if unsafe {
            libc::mmap(
                address,
                map.bytes,
                rights,
                flags,
                0,
                map.offset as libc::off_t,
            )
        } != address
        {
            std::eprintln!(
                "the simulator cannot map its shared memory: {}",
                std::io::Error::last_os_error()
            );
            exit(1);
        }
    }
}

pub struct Console(BufWriter<Stdout>);

impl Console {
    /// # Safety
    /// Always safe here; it is not on a board.
    pub unsafe fn new(_: &Settings) -> Self {
        Console(BufWriter::new(std::io::stdout()))
    }

    pub fn write(&mut self, byte: u8) {
        self.0.write_all(&[byte]).unwrap_or_else(|_| exit(0));
    }

    pub fn flush(&mut self) {
        self.0.flush().unwrap_or_else(|_| exit(0));
    }
}

struct Process {
    id: libc::pid_t,
    socket: UnixStream,
    suspended: bool,
}

impl Process {
    fn signal(&self, signal: i32) {
        // SAFETY: the process is our child and has not been reaped, so the id is still its own.
        unsafe { libc::kill(self.id, signal) };
    }

    /// Waits until the process blocks, and gives the channels that it notified.
    fn await_blocked(&mut self, budget: Duration) -> Result<u64, Outcome> {
        let mut started = None;
        let mut message = [0; 24];
        loop {
            match self.socket.read(&mut message) {
                Ok(24) => break,
                Err(error)
                    if matches!(
                        error.kind(),
                        std::io::ErrorKind::WouldBlock | std::io::ErrorKind::Interrupted
                    ) =>
                {
                    let used = processor_time(self.id);
                    if used - *started.get_or_insert(used) >= budget {
                        self.signal(libc::SIGSTOP);
                        self.suspended = true;
                        return Err(Outcome::Running);
                    }
                }
                _ => return Err(Outcome::Faulted { pc: 0, address: 0 }),
            }
        }
        let word = |index: usize| u64::from_ne_bytes(message.as_chunks().0[index]);
        if word(0) == BLOCKED {
            Ok(word(1))
        } else {
            Err(Outcome::Faulted {
                pc: word(1),
                address: word(2),
            })
        }
    }

    fn wake(&mut self, from: usize, budget_us: u64) -> Result<u64, Outcome> {
        if core::mem::take(&mut self.suspended) {
            self.signal(libc::SIGCONT);
        } else {
            // A dead child is found out by the read that follows.
            self.socket
                .write_all(
                    [1u64 << from, counter()]
                        .map(u64::to_ne_bytes)
                        .as_flattened(),
                )
                .ok();
        }
        self.await_blocked(Duration::from_micros(budget_us).max(LEAST_BUDGET))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(libc::SIGKILL);
        // SAFETY: reaps our own child.
        unsafe { libc::waitpid(self.id, core::ptr::null_mut(), 0) };
    }
}

/// The dispatcher's hold on the other processes.
pub struct Parent {
    domains: &'static [Domain],
    maps: &'static [Map],
    /// By channel.
    processes: Vec<Option<Process>>,
    frame_us: u64,
    frames: u64,
    /// When the run began, if it keeps to real time.
    paced: Option<Instant>,
}

impl Parent {
    /// Starts every other domain and maps the dispatcher's regions. With the argument `--real-time`,
    /// a frame lasts as long as it would on a board.
    pub fn start(domains: &'static [Domain], maps: &'static [Map], frame_us: u64) -> Self {
        // Handing over is several times faster when it never has to wake another core.
        // SAFETY: sets this process's affinity from a local set; failure only costs speed.
        unsafe {
            let mut cores: libc::cpu_set_t = core::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu().max(0) as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &cores);
        }
        map(maps);
        let paced = std::env::args()
            .any(|argument| argument == "--real-time")
            .then(Instant::now);
        let processes = (0..=channel::LOG).map(|_| None).collect();
        let mut parent = Parent {
            domains,
            maps,
            processes,
            frame_us,
            frames: 0,
            paced,
        };
        domains
            .iter()
            .for_each(|domain| parent.restart(domain.channel));
        parent
    }

    pub(crate) fn restart(&mut self, child: usize) {
        self.stop(child);
        let Some(domain) = self.domains.iter().find(|domain| domain.channel == child) else {
            return;
        };
        let (socket, childs) =
            UnixStream::pair().expect("the simulator needs a socket pair for each domain");
        // SAFETY: this process has one thread, so its copy may carry on as it likes.
        let (parent, id) = unsafe { (libc::getpid(), libc::fork()) };
        assert!(
            id >= 0,
            "the simulator cannot start a process: {}",
            std::io::Error::last_os_error()
        );
        if id == 0 {
            // SAFETY: the regions given up are the dispatcher's, whose code never runs again here,
            // and the handler only writes and exits. The standard library has given it a stack.
            unsafe {
                if libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) != 0
                    || libc::getppid() != parent
                {
                    exit(1);
                }
                for map in self.maps {
                    libc::munmap((BASE + map.offset) as *mut libc::c_void, map.bytes);
                }
                let mut action: libc::sigaction = core::mem::zeroed();
                (action.sa_sigaction, action.sa_flags) = (
                    on_fault as *const () as usize,
                    libc::SA_SIGINFO | libc::SA_ONSTACK,
                );
                for signal in [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE] {
                    libc::sigaction(signal, &action, core::ptr::null_mut());
                }
            }
            SOCKET.store(childs.as_raw_fd(), Relaxed);
            map(domain.maps);
            (domain.main)();
        }
        drop(childs);
        socket
            .set_read_timeout(Some(LEAST_BUDGET / 10))
            .expect("the timeout is not zero");
        let mut process = Process {
            id,
            socket,
            suspended: false,
        };
        if let Ok(notified) = process.await_blocked(LEAST_BUDGET * 100) {
            self.processes[child] = Some(process);
            self.forward(child, notified);
        }
    }

    pub(crate) fn stop(&mut self, child: usize) {
        self.processes[child] = None;
    }

    fn forward(&mut self, from: usize, notified: u64) {
        for to in bits(&[notified]) {
            // A suspended thread runs only in its own turn.
            if let Some(process) = self.processes[to]
                .as_mut()
                .filter(|process| !process.suspended || to == channel::LOG)
            {
                process.wake(from, 0).ok();
            }
        }
    }

    pub(crate) fn await_frame(&mut self) {
        let now_us = self.frames * self.frame_us;
        self.frames += 1;
        NOW_US.store(now_us, Relaxed);
        if let Some(start) = self.paced {
            std::thread::sleep(Duration::from_micros(now_us).saturating_sub(start.elapsed()));
        }
    }

    pub(crate) fn idle(&mut self) {
        self.await_frame();
        std::thread::sleep(Duration::from_millis(1));
    }

    pub(crate) fn wake_monitor(&mut self) {
        if let Some(Ok(notified)) = self.processes[channel::MONITOR]
            .as_mut()
            .map(|monitor| monitor.wake(channel::DISPATCHER, 0))
        {
            self.forward(channel::MONITOR, notified);
        }
    }

    pub(crate) fn run(
        &mut self,
        child: usize,
        _remote: bool,
        budget_us: u64,
        finished: impl Fn() -> bool,
    ) -> Outcome {
        match self.processes[child]
            .as_mut()
            .map(|process| process.wake(channel::DISPATCHER, budget_us))
        {
            Some(Ok(_)) if finished() => Outcome::Finished,
            Some(Ok(_)) | None => Outcome::Blocked,
            Some(Err(outcome)) => outcome,
        }
    }
}
