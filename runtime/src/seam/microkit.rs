//! The seam on seL4. `microkit.c` has its other half.

use core::arch::asm;

use gumbomon_board::{Cadence, Imx, Meson, MiniUart, Pl011, Uart};
use gumbomon_protocol::settings::Settings;
use gumbomon_protocol::{MAX_THREADS, channel, layout};

use super::{Outcome, spin_until};
use crate::address;

// SAFETY: these match `microkit.c`. The kernel checks every capability that they name.
unsafe extern "C" {
    safe fn seam_notify(channel: u32);
    safe fn seam_yield();
    safe fn seam_stop(child: u32);
    safe fn seam_resume(child: u32);
    safe fn seam_restart(child: u32);
    safe fn seam_wait() -> u64;
    safe fn seam_receive(block: bool, place: &mut [u64; 2]) -> u64;
}

/// Microkit's badge for a child's fault. The child's number is in the low byte.
const FAULT: u64 = 1 << 62;

/// Defines a protection domain's entry points. `$main` never returns.
///
/// A restart sets only the program counter, so `init` goes back to the stack pointer that it first had.
#[macro_export]
macro_rules! protection_domain {
    ($main:expr) => {
        extern "C" fn main() -> ! {
            $main
        }
        static mut FIRST_STACK: usize = 0;
        core::arch::global_asm!(
            ".global init, notified",
            "init: adrp x0, {first}",
            "ldr x1, [x0, :lo12:{first}]",
            "cbnz x1, 1f",
            "mov x1, sp",
            "str x1, [x0, :lo12:{first}]",
            "1: mov sp, x1",
            "b {main}",
            "notified: ret",
            first = sym FIRST_STACK,
            main = sym main,
        );
    };
}

/// Defines a panic handler that does not link, so that any reachable panic fails the build.
#[macro_export]
macro_rules! forbid_panics {
    () => {
        #[panic_handler]
        fn panic(_: &core::panic::PanicInfo) -> ! {
            // SAFETY: nothing defines it, so no program that can call it exists.
            unsafe extern "C" {
                safe fn this_protection_domain_must_not_be_able_to_panic() -> !;
            }
            this_protection_domain_must_not_be_able_to_panic()
        }
    };
}

/// Blocks until notified, and gives a bit for each channel that was.
#[inline]
pub fn wait() -> u64 {
    seam_wait()
}

#[inline]
pub fn notify(channel: usize) {
    seam_notify(channel as u32);
}

/// Gives up the rest of this period's budget.
pub fn sleep() {
    seam_yield();
}

#[inline(always)]
pub fn counter() -> u64 {
    let ticks;
    // SAFETY: Microkit lets every protection domain read the physical counter.
    unsafe { asm!("mrs {}, cntpct_el0", out(reg) ticks, options(nomem, nostack, preserves_flags)) };
    ticks
}

fn microseconds(ticks: u64) -> u64 {
    let hertz: u64;
    // SAFETY: as in `counter`. The firmware sets this register to the counter's rate.
    unsafe {
        asm!("mrs {}, cntfrq_el0", out(reg) hertz, options(nomem, nostack, preserves_flags, pure))
    };
    let hertz = core::num::NonZero::new(hertz).unwrap_or(core::num::NonZero::<u64>::MIN);
    ticks / hertz * 1_000_000 + ticks % hertz * 1_000_000 / hertz
}

pub fn now_us() -> u64 {
    microseconds(counter())
}

pub(crate) fn spin_for(time_us: u64) {
    spin_until(time_us, || false);
}

/// Raises a fault, which goes to this protection domain's parent.
pub fn fault() -> ! {
    // SAFETY: an undefined instruction; it is never resumed.
    unsafe { asm!("udf #0", options(noreturn)) }
}

/// The clock's protection domain. Its period is the frame, and its budget a sliver of it.
pub fn clock() -> ! {
    loop {
        notify(channel::DISPATCHER);
        sleep();
    }
}

pub enum Console {
    Pl011(Pl011),
    MiniUart(MiniUart),
    Meson(Meson),
    Cadence(Cadence),
    Imx(Imx),
}

impl Console {
    /// # Safety
    /// This protection domain has the UART's page, and nothing else drives it.
    pub unsafe fn new(settings: &Settings) -> Self {
        let (driver, offset) = &settings.uart;
        let base = address(layout::UART + usize::from(*offset));
        // SAFETY: the caller's promise; the board's file says which device is there.
        unsafe {
            match driver.as_str() {
                "Pl011" => Console::Pl011(Pl011::new(base)),
                "MiniUart" => Console::MiniUart(MiniUart::new(base)),
                "Meson" => Console::Meson(Meson::new(base)),
                "Cadence" => Console::Cadence(Cadence::new(base)),
                "Imx" => Console::Imx(Imx::new(base)),
                _ => fault(),
            }
        }
    }

    pub fn write(&mut self, byte: u8) {
        let uart: &mut dyn Uart = match self {
            Console::Pl011(uart) => uart,
            Console::MiniUart(uart) => uart,
            Console::Meson(uart) => uart,
            Console::Cadence(uart) => uart,
            Console::Imx(uart) => uart,
        };
        while !uart.try_write(byte) {}
    }

    pub fn flush(&mut self) {}
}

/// The dispatcher's hold on its children, the monitor and the clock.
pub struct Parent {
    ticked: bool,
    /// A bit for each child that overran and is suspended.
    suspended: u64,
    faults: [Option<[u64; 2]>; MAX_THREADS],
}

impl Default for Parent {
    fn default() -> Self {
        Parent {
            ticked: false,
            suspended: 0,
            faults: [None; MAX_THREADS],
        }
    }
}

impl Parent {
    /// Takes a tick or a fault, and says whether there was one.
    fn receive(&mut self, block: bool) -> bool {
        let mut place = [0; 2];
        let badge = seam_receive(block, &mut place);
        if badge & FAULT == 0 {
            self.ticked |= badge != 0;
        } else if let Some(fault) = self.faults.get_mut(usize::from(badge as u8)) {
            *fault = Some(place);
            // Frees the reply object, which the next receive needs.
            seam_stop((badge as u8).into());
        }
        badge != 0
    }

    pub(crate) fn await_frame(&mut self) {
        while !core::mem::take(&mut self.ticked) {
            self.receive(true);
        }
    }

    pub(crate) fn idle(&mut self) {
        self.await_frame();
    }

    #[inline]
    pub(crate) fn wake_monitor(&mut self) {
        notify(channel::MONITOR);
    }

    #[inline]
    pub(crate) fn run(
        &mut self,
        child: usize,
        remote: bool,
        budget_us: u64,
        finished: impl Fn() -> bool,
    ) -> Outcome {
        let (start, resumed) = (counter(), self.suspended >> child & 1 != 0);
        if resumed {
            self.suspended &= !(1 << child);
            seam_resume(child as u32);
        }
        notify(child);
        if remote {
            spin_until(budget_us, &finished);
        }
        if finished() {
            return Outcome::Finished;
        }
        while self.receive(false) {}
        if let Some([pc, address]) = self.faults[child].take() {
            Outcome::Faulted { pc, address }
        } else if resumed || microseconds(counter() - start) >= budget_us / 2 {
            // Left alone, it would run again in another thread's turn once its budget came back.
            seam_stop(child as u32);
            self.suspended |= 1 << child;
            Outcome::Running
        } else {
            Outcome::Blocked
        }
    }

    pub(crate) fn stop(&mut self, child: usize) {
        seam_stop(child as u32);
    }

    pub(crate) fn restart(&mut self, child: usize) {
        seam_stop(child as u32);
        (self.faults[child], self.suspended) = (None, self.suspended & !(1 << child));
        seam_restart(child as u32);
    }
}
