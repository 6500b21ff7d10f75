//! The defmt message that opens each frame, for whoever reads the log with stock tools.

use core::cell::UnsafeCell;
use core::marker::PhantomData;

use gumbomon_protocol::record::{Key, Kind, Record, Stage, bits};

use crate::System;

/// The names past this many are left out of the message, so that its length fits a byte.
const MOST_NAMES: usize = 48;

struct Buffer(UnsafeCell<heapless::Vec<u8, 255, u8>>);

// SAFETY: `Monitor::new` is promised that only one thread logs.
unsafe impl Sync for Buffer {}

static MESSAGE: Buffer = Buffer(UnsafeCell::new(heapless::Vec::new()));

#[defmt::global_logger]
struct Logger;

// SAFETY: one thread logs, and nothing here can interrupt it or log in turn.
unsafe impl defmt::Logger for Logger {
    fn acquire() {
        // SAFETY: as above; no other reference to the buffer is alive.
        unsafe { &mut *MESSAGE.0.get() }.clear();
    }

    unsafe fn flush() {}

    unsafe fn release() {}

    #[inline(always)]
    unsafe fn write(bytes: &[u8]) {
        // SAFETY: as in `acquire`.
        let message = unsafe { &mut *MESSAGE.0.get() };
        // `MOST_NAMES` keeps every message within the buffer.
        for byte in bytes {
            message.push(*byte).ok();
        }
    }
}

// The envelope has the time.
defmt::timestamp!("");

struct Clauses<'a, S>(&'a Key<&'a [u64]>, PhantomData<S>);

impl<S: System> defmt::Format for Clauses<'_, S> {
    fn format(&self, formatter: defmt::Formatter) {
        let named = if self.0.kind.names_clauses() {
            self.0.mask
        } else {
            &[]
        };
        let mut clauses = bits(named);
        for clause in clauses.by_ref().take(MOST_NAMES) {
            defmt::write!(
                formatter,
                " {=istr}",
                S::clause_name(self.0.thread.into(), clause)
            );
        }
        if clauses.next().is_some() {
            defmt::write!(formatter, " and more");
        }
    }
}

fn kind_name(kind: Kind) -> defmt::Str {
    match kind {
        Kind::Initialize => defmt::intern!("initialize"),
        Kind::Assumption => defmt::intern!("assumption"),
        Kind::Guarantee => defmt::intern!("guarantee"),
        Kind::Invariant => defmt::intern!("invariant"),
        Kind::Undefined => defmt::intern!("undefined"),
        Kind::State => defmt::intern!("state"),
        Kind::Connection => defmt::intern!("connection"),
        Kind::System => defmt::intern!("system"),
        Kind::Missed => defmt::intern!("missed"),
        Kind::Overrun => defmt::intern!("overrun"),
        Kind::Faulted | Kind::Panicked => defmt::intern!("crash"),
        Kind::InvalidSnapshot | Kind::InvalidIndex | Kind::InvalidOutputs | Kind::Unpublished => {
            defmt::intern!("malformed")
        }
        Kind::Lost => defmt::intern!("lost"),
        Kind::Overridden => defmt::intern!("overridden"),
        Kind::Stopped => defmt::intern!("stopped"),
        Kind::Restarted => defmt::intern!("restarted"),
        Kind::Signalled => defmt::intern!("signalled"),
    }
}

/// Writes a record's message at the start of `frame`, and gives its length.
///
/// `println!` is compiled in whatever `DEFMT_LOG` says, which no level but `error!` is.
pub(crate) fn write<S: System>(record: &Record<&[u64]>, frame: &mut [u8]) -> u8 {
    let name = |thread: &u8| S::thread_name(usize::from(*thread));
    match record {
        Record::Heartbeat {
            build,
            stage: Stage::Boot,
            ..
        } => defmt::println!("gumbomon: build {=u64:016x}", build),
        Record::Heartbeat { totals, .. } => {
            defmt::println!("alive: {=u64} findings", totals.findings)
        }
        Record::Finding { key, dispatch } => {
            let (thread, kind) = (name(&key.thread), kind_name(key.kind));
            let mut clauses = bits(key.mask);
            // The usual finding, in the fewest bytes.
            if let (Some(clause), None, Ok(dispatch)) =
                (clauses.next(), clauses.next(), u32::try_from(*dispatch))
                && key.kind.names_clauses()
            {
                let clause = S::clause_name(key.thread.into(), clause);
                defmt::println!(
                    "{=istr} dispatch {=u32}: {=istr} {=istr}",
                    thread,
                    dispatch,
                    kind,
                    clause
                );
            } else {
                let clauses = Clauses::<S>(key, PhantomData);
                defmt::println!(
                    "{=istr} dispatch {=u64}: {=istr}{}",
                    thread,
                    dispatch,
                    kind,
                    clauses
                );
            }
        }
        Record::Repeats {
            key,
            first,
            last,
            count,
        } => defmt::println!(
            "{=istr} dispatches {=u64} to {=u64}: {=u64} times {=istr}{}",
            name(&key.thread),
            first,
            last,
            count,
            kind_name(key.kind),
            Clauses::<S>(key, PhantomData),
        ),
        Record::Dispatch { .. } => defmt::println!("(snapshot)"),
        Record::Coverage { .. } => defmt::println!("(coverage)"),
    }
    // SAFETY: as in `acquire`; the message is finished.
    let message = unsafe { &*MESSAGE.0.get() };
    frame
        .iter_mut()
        .zip(message)
        .for_each(|(to, from)| *to = *from);
    message.len() as u8
}
