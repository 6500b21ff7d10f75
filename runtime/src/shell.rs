//! The code around a component: it takes the frozen inputs, calls the component, publishes the
//! snapshot and hands back the outputs.

use core::sync::atomic::Ordering::Relaxed;

use gumbomon_component::{FAULTS, shell as surroundings};
use gumbomon_oracle::{Cells, Component, Contract};
use gumbomon_probe::{Entry, Probe, Snapshot};
use gumbomon_protocol::channel;
use gumbomon_protocol::settings::Settings;
use gumbomon_protocol::tables::span;

use crate::sabotage::Saboteur;
use crate::{Deployment, MONITORED, address, ports, seam, settings};

/// Runs thread `T`, whose ring has `DEPTH` slots.
///
/// # Safety
/// This is that thread's protection domain, and `regions` are the addresses of its regions.
pub unsafe fn run<
    D: Deployment,
    C: Contract,
    const T: usize,
    const DEPTH: usize,
    Form,
    F: Component<C, Form>,
>(
    initialize: impl Fn() -> (C::State, C::Outputs),
    compute: F,
    regions: &'static [(&'static str, usize)],
) -> ! {
    let thread = const { &D::THREADS[T] };
    const { assert!(D::THREADS[T].geometry.bytes() == Probe::<C, DEPTH>::GEOMETRY.bytes()) };
    // SAFETY: the caller's promise, and `Deployment`'s that the ring and ports are mapped.
    let (header, mut probe) = unsafe {
        surroundings::set_regions(regions);
        (
            ports::header(thread),
            Probe::<C, DEPTH>::new(address(thread.ring)),
        )
    };
    let inputs_at = 1 + C::State::CELLS;
    let outputs_at = inputs_at + C::Inputs::CELLS;
    let mut saboteur = FAULTS.then(|| Saboteur::<C>::new::<D>(T, settings::<D, Settings>()));

    let mut state = C::State::default();
    let mut memory = F::Memory::default();
    loop {
        if seam::wait() >> channel::MONITOR & 1 != 0 {
            surroundings::set_signalled(true);
        }
        if !header.is_pending() {
            continue;
        }
        let (number, time) = (header.number.load(Relaxed), seam::counter());
        // SAFETY: the dispatcher leaves the cells alone while a command is pending.
        let cells = unsafe {
            core::slice::from_raw_parts_mut(ports::cells(thread), thread.geometry.cells())
        };
        let entry = Entry::from_cell(header.entry.load(Relaxed)).unwrap_or(Entry::Compute);
        let mut inputs = C::Inputs::default();
        if entry == Entry::Compute {
            inputs
                .read_into(&cells[inputs_at..])
                .expect("the dispatcher delivers valid inputs");
        }
        if let Some(saboteur) = &mut saboteur {
            saboteur.before(header.frame.load(Relaxed), &mut state, cells);
        }

        // The ports are laid out as the snapshot, so with the state beside them they are one.
        let pre = FAULTS.then_some(state);
        if entry == Entry::Initialize {
            let outputs;
            (state, outputs) = initialize();
            Snapshot::<C>::write(cells, entry, &Default::default(), &inputs, &outputs, &state);
        } else {
            if MONITORED {
                cells[0] = entry as u32;
                state.write(&mut cells[1..]);
            }
            compute
                .compute(&mut state, &inputs, &mut memory)
                .write(&mut cells[outputs_at..]);
            if MONITORED {
                state.write(&mut cells[outputs_at + C::Outputs::CELLS..]);
            }
            surroundings::set_signalled(false);
        }

        if let (Some(saboteur), Some(pre)) = (&mut saboteur, pre) {
            let outputs = C::Outputs::read(&cells[outputs_at..]).expect("they were just written");
            state = saboteur.report(
                number,
                Snapshot {
                    entry,
                    pre,
                    inputs,
                    outputs,
                    post: state,
                },
                cells,
            );
        }
        if MONITORED && saboteur.as_ref().is_none_or(Saboteur::publishes) {
            let ports = thread
                .judged
                .variables
                .iter()
                .filter(|_| const { D::THREADS[T].spares_a_port() });
            let spared = ports
                .filter(|port| port.is_spared())
                .map(|port| span(port.at - thread.snapshot, port.len));
            probe.copy(number, time, cells, spared);
        }
        if let Some(saboteur) = &mut saboteur {
            saboteur.damage(number, outputs_at, cells);
        }
        header.set_pending(false);
        if let Some(saboteur) = &mut saboteur {
            saboteur.after();
        }
    }
}

/// Ends thread `thread` with a panic, whose message the monitor reports.
///
/// # Safety
/// This is that thread's protection domain.
pub unsafe fn panicked<D: Deployment>(
    thread: usize,
    place: Option<&core::panic::Location>,
    message: impl core::fmt::Display,
) -> ! {
    if let Some(thread) = D::THREADS.get(thread) {
        // SAFETY: the caller's promise.
        unsafe { ports::header(thread) }.leave_note(place, message);
    }
    seam::fault()
}
