//! What waits at an input port.
//!
//! The dispatcher runs this code on what threads send, and the monitor on what they report having
//! sent, so the two agree unless a thread's report is false.

use crate::origin::Origin;
use crate::tables::{Gate, Link, copy, span};

/// The latest value of a data port, or the queue of an event port. A full queue drops its oldest.
#[derive(Clone, Copy, Debug)]
pub struct Inbox {
    pub at: u32,
    /// The cells of one payload.
    pub len: u32,
    /// Zero for a data port.
    pub depth: u32,
    /// Where the origin of a data port's value is kept; for a queue, that of its sender's output.
    pub origin: u32,
    /// A bit for each thread that sends to it.
    pub senders: u64,
}

/// A queue's first cells. Its messages follow, each an origin and a payload.
const OLDEST: u32 = 0;
const WAITING: u32 = 1;
/// Set while the monitor does not know what the queue holds.
const UNSURE: u32 = 2;
const HEADER: u32 = 3;

impl Inbox {
    /// The cells that a queue occupies.
    pub const fn queue_cells(len: u32, depth: u32) -> u32 {
        HEADER + depth * (Origin::CELLS + len)
    }

    #[inline(always)]
    fn get(&self, cells: &[u32], field: u32) -> u32 {
        cells.get((self.at + field) as usize).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn set(&self, cells: &mut [u32], field: u32, value: u32) {
        if let Some(cell) = cells.get_mut((self.at + field) as usize) {
            *cell = value;
        }
    }

    #[inline(always)]
    fn wrap(&self, position: u32) -> u32 {
        position.checked_rem(self.depth).unwrap_or(0)
    }

    #[inline(always)]
    fn message(&self, position: u32) -> u32 {
        self.at + HEADER + self.wrap(position) * (Origin::CELLS + self.len)
    }

    #[inline(always)]
    pub fn has_event(&self, cells: &[u32]) -> bool {
        self.depth != 0 && self.get(cells, WAITING) != 0
    }

    /// Makes room for a value from `origin`, and says where its payload goes.
    #[inline(always)]
    fn admit(&self, cells: &mut [u32], origin: Origin) -> u32 {
        if self.depth == 0 {
            origin.store(cells, self.origin);
            return self.at;
        }
        let (oldest, waiting) = (self.get(cells, OLDEST), self.get(cells, WAITING));
        if waiting < self.depth {
            self.set(cells, WAITING, waiting + 1);
        } else {
            self.set(cells, OLDEST, self.wrap(oldest + 1));
        }
        let message = self.message(oldest + waiting);
        origin.store(cells, message);
        message + Origin::CELLS
    }

    /// What the next dispatch gets, if anything: where its origin is, and where its payload is.
    #[inline(always)]
    pub fn peek(&self, cells: &[u32]) -> Option<(u32, u32)> {
        if self.depth == 0 {
            return Some((self.origin, self.at));
        }
        let message = self.message(self.get(cells, OLDEST));
        self.has_event(cells)
            .then_some((message, message + Origin::CELLS))
    }

    #[inline(always)]
    pub fn payload<'a>(&self, cells: &'a [u32]) -> Option<&'a [u32]> {
        cells.get(span(self.peek(cells)?.1, self.len))
    }

    /// Removes a queue's oldest message, if it has one.
    #[inline(always)]
    pub fn pop(&self, cells: &mut [u32]) {
        if self.has_event(cells) {
            self.set(cells, OLDEST, self.wrap(self.get(cells, OLDEST) + 1));
            self.set(cells, WAITING, self.get(cells, WAITING) - 1);
        }
    }

    /// Records that a dispatch which may have changed this inbox went unseen.
    pub fn doubt(&self, cells: &mut [u32]) {
        if self.depth == 0 {
            Origin::threads(self.senders)
                .with(Origin::UNKNOWN | Origin::UNSEEN)
                .store(cells, self.origin);
        } else {
            self.set(cells, UNSURE, 1);
        }
    }

    #[inline(always)]
    pub fn is_doubted(&self, cells: &[u32]) -> bool {
        self.depth != 0 && self.get(cells, UNSURE) != 0
    }

    /// Records that the real queue is empty, which ends any doubt.
    pub fn emptied(&self, cells: &mut [u32]) {
        if self.depth != 0 {
            self.set(cells, WAITING, 0);
            self.set(cells, UNSURE, 0);
        }
    }
}

impl Link {
    /// Delivers the sender's latest output, unless that is an empty port.
    #[inline(always)]
    pub fn send(&self, cells: &mut [u32]) {
        if self.output.payload(cells).is_some() {
            let to = self
                .inbox
                .admit(cells, Origin::load(cells, self.output.origin));
            copy(
                cells,
                self.output.at + u32::from(self.output.optional),
                to,
                self.inbox.len,
            );
        }
    }
}

impl Gate {
    /// Delivers the sender's latest output if it `passed`, and otherwise the safe value.
    pub fn release(&self, cells: &mut [u32], passed: bool) {
        if passed {
            return self.link.send(cells);
        }
        // The configuration supplies the safe value, so no thread is answerable for it.
        let to = self.link.inbox.admit(cells, Origin::default());
        let to = cells
            .get_mut(span(to, self.link.inbox.len))
            .unwrap_or_default();
        to.iter_mut()
            .zip(self.safe)
            .for_each(|(to, safe)| *to = *safe);
    }
}
