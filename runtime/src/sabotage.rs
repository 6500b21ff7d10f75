//! The faults that a scenario can inject into any thread, whatever its component does.
//!
//! `docs/scenarios.md` lists them. A build whose scenario has no faults contains none of this.

use core::marker::PhantomData;

use gumbomon_component::injected;
use gumbomon_oracle::{Cells, Contract};
use gumbomon_probe::{Geometry, ReadWrite, Snapshot, Writer};
use gumbomon_protocol::layout::WITNESS_DEPTH;
use gumbomon_protocol::settings::Settings;
use gumbomon_protocol::tables::Thread;

use crate::{Deployment, address, seam};

/// The faults that the monitor's protection domain can suffer as well as a thread.
pub fn strike() {
    if injected!("segfault") {
        // SAFETY: not sound, which is the point: nothing is mapped there, so the write faults.
        unsafe { (0xdead0 as *mut u32).write_volatile(0) };
    }
    if injected!("spin") {
        loop {
            core::hint::spin_loop();
        }
    }
    if injected!("hang") {
        loop {
            seam::wait();
        }
    }
}

/// Xorshift64*: the same numbers on every platform.
struct Random(u64);

impl Random {
    fn next(&mut self) -> u32 {
        self.0 ^= self.0 >> 12;
        self.0 ^= self.0 << 25;
        self.0 ^= self.0 >> 27;
        (self.0.wrapping_mul(0x2545_f491_4f6c_dd1d) >> 32) as u32
    }

    /// Changes one cell of a value, to another valid value if it finds one.
    fn mutate<T: Cells>(&mut self, value: &mut T, scratch: &mut [u32]) {
        let Some(scratch) = scratch
            .get_mut(..T::CELLS)
            .filter(|scratch| !scratch.is_empty())
        else {
            return;
        };
        for _ in 0..64 {
            scratch.fill(0);
            value.write(scratch);
            let (cell, old) = (self.next() as usize % T::CELLS, self.next());
            let was = scratch[cell];
            scratch[cell] = match old % 8 {
                0 => self.next(),
                1 | 2 => self.next() % 4,
                _ => was.wrapping_add(self.next() % 9).wrapping_sub(4),
            };
            let Some(changed) = T::read(scratch) else {
                continue;
            };
            // A change to the payload of an empty port is no change.
            scratch.fill(0);
            changed.write(scratch);
            if scratch[cell] != was {
                *value = changed;
                return;
            }
        }
    }
}

pub struct Saboteur<C> {
    index: usize,
    thread: &'static Thread,
    witness: Option<usize>,
    settings: Settings,
    random: Random,
    contract: PhantomData<C>,
}

impl<C: Contract> Saboteur<C> {
    pub fn new<D: Deployment>(index: usize, settings: Settings) -> Self {
        let seed = settings
            .seed
            .wrapping_add(index as u64 + 1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15)
            | 1;
        let witness = settings.witness.then(|| D::WITNESSES[index]);
        Saboteur {
            index,
            thread: &D::THREADS[index],
            witness,
            settings,
            random: Random(seed),
            contract: PhantomData,
        }
    }

    pub fn before(&mut self, frame: u64, state: &mut C::State, scratch: &mut [u32]) {
        gumbomon_component::shell::set_faults(self.settings.faults(self.index, frame));
        strike();
        assert!(!injected!("panic"), "injected panic");
        if injected!("slow") {
            seam::spin_for(self.thread.budget_us * 3 / 2);
        }
        if injected!("tamper-state")
            || injected!("corrupt") && self.random.next().is_multiple_of(16)
        {
            self.random.mutate(state, scratch);
        }
    }

    /// Corrupts a dispatch's results, keeps what then really happened, and leaves in `cells` what
    /// is to be reported. Gives the post-state.
    pub fn report(&mut self, number: u64, mut real: Snapshot<C>, cells: &mut [u32]) -> C::State {
        if injected!("corrupt") {
            match self.random.next() % 8 {
                0 | 1 => self.random.mutate(&mut real.outputs, cells),
                2 => self.random.mutate(&mut real.post, cells),
                _ => {}
            }
        }
        let Snapshot {
            entry,
            pre,
            mut inputs,
            outputs,
            post,
        } = real;
        if let Some(offset) = self.witness {
            let geometry = Geometry::new(WITNESS_DEPTH, Snapshot::<C>::CELLS);
            // SAFETY: when the settings ask for witnesses, each thread has one of this size.
            let mut ring = unsafe { Writer::new(ReadWrite(address(offset)), geometry) };
            ring.publish(number, 0, |cells| {
                Snapshot::<C>::write(cells, entry, &pre, &inputs, &outputs, &post)
            });
        }
        if injected!("false-inputs") {
            self.random.mutate(&mut inputs, cells);
        }
        Snapshot::<C>::write(cells, entry, &pre, &inputs, &outputs, &post);
        post
    }

    pub fn publishes(&self) -> bool {
        !injected!("no-snapshot")
    }

    /// Damages what has just been published. `cells` are the ports, with the outputs at `outputs_at`.
    pub fn damage(&mut self, number: u64, outputs_at: usize, cells: &mut [u32]) {
        let (ring, geometry) = (address::<u32>(self.thread.ring), self.thread.geometry);
        // SAFETY: the thread's own ring, which its probe is not using just now.
        let mut writer = unsafe { Writer::new(ReadWrite(ring), geometry) };
        if let Some(mut outputs) =
            C::Outputs::read(&cells[outputs_at..]).filter(|_| injected!("false-outputs"))
        {
            self.random.mutate(&mut outputs, &mut cells[outputs_at..]);
            outputs.write(&mut cells[outputs_at..]);
        }
        if injected!("invalid-value") {
            // The last output cell that cannot hold a 7: an enum, a Boolean or a presence flag.
            for cell in (outputs_at..outputs_at + C::Outputs::CELLS).rev() {
                let was = core::mem::replace(&mut cells[cell], 7);
                if C::Outputs::read(&cells[outputs_at..]).is_none() {
                    break;
                }
                cells[cell] = was;
            }
            writer.publish(number, seam::counter(), |record| {
                record.copy_from_slice(cells)
            });
        }
        if injected!("invalid-index") {
            writer.publish(number.wrapping_add(1 << 40), 0, |_| ());
        }
        if injected!("scribble") && !self.is_parallel() {
            self.scribble(geometry.bytes() / 16);
        }
    }

    /// Runs once the dispatcher has its answer, and so beside the monitor if that has another core.
    pub fn after(&mut self) {
        if injected!("scribble") && self.is_parallel() {
            let end = seam::now_us() + self.thread.budget_us / 8;
            while seam::now_us() < end {
                self.scribble(1);
            }
        }
    }

    fn is_parallel(&self) -> bool {
        self.thread.remote && cfg!(target_os = "none")
    }

    fn scribble(&mut self, cells: usize) {
        for _ in 0..cells {
            let cell = self.random.next() as usize % (self.thread.geometry.bytes() / 4);
            // SAFETY: inside the thread's own ring.
            unsafe {
                address::<u32>(self.thread.ring)
                    .add(cell)
                    .write_volatile(self.random.next())
            };
        }
    }
}
