//! The dispatcher's account of each frame, in a ring like a thread's.
//!
//! The monitor trusts it for the order and number of dispatches, and for the time. Counts are totals,
//! so a monitor that missed some entries still knows exactly how many dispatches it missed. An
//! entry's time is in milliseconds since initialization, and a thread is activated at most once
//! between two entries.

use gumbomon_probe::Geometry;

/// The cell that says how many of the frame's turns are over.
pub const TURNS: usize = 0;
/// The cell that holds an [`Event`].
pub const EVENT: usize = 1;
/// The cell that holds the thread an event is about.
pub const THREAD: usize = 2;
/// The two cells that hold the frame's number, low half first. Initialization is frame 0.
pub const FRAME: usize = 3;
const FIXED: usize = 5;

/// The cells of a crash's description.
pub const NOTE_CELLS: usize = 40;

/// The cell with the low half of the number of a thread's next dispatch.
pub const fn next(thread: usize) -> usize {
    FIXED + thread
}

/// Set in a digest if the thread's queues were all empty once its inputs had been frozen.
pub const DRAINED: u32 = 1;

/// The cell with the digest of the inputs that a thread was last given.
pub const fn digest(threads: usize, thread: usize) -> usize {
    FIXED + threads + thread
}

/// Where a crash's description starts.
pub const fn note(threads: usize) -> usize {
    FIXED + 2 * threads
}

pub const fn geometry(threads: usize) -> Geometry {
    Geometry::new(256, note(threads) + NOTE_CELLS)
}

/// What happened after the turns that an entry reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The frame is over.
    Frame,
    /// Every thread has had its turn to initialize.
    Initialized,
    /// The run has had all its frames.
    Finished,
    /// Nothing: the dispatcher wants a verdict, or has to fix the order of two dispatches.
    Progress,
    /// The thread was due and did not answer.
    Missed,
    Overrun,
    /// The note has the fault's program counter and address, low halves first.
    Faulted,
    /// The note has the message, padded with zeros.
    Panicked,
    /// The thread's real outputs were invalid, and were not delivered.
    Garbled,
    /// The thread's gates delivered its outputs.
    Passed,
    /// The thread's gates delivered their safe values.
    Overridden,
    Stopped,
    Restarted,
    /// The frame's turns together took longer than a frame, so the next one starts late or not at all.
    FrameOverrun,
}

impl Event {
    pub fn from_cell(cell: u32) -> Option<Self> {
        use Event::*;
        let all = [
            Frame,
            Initialized,
            Finished,
            Progress,
            Missed,
            Overrun,
            Faulted,
            Panicked,
            Garbled,
            Passed,
            Overridden,
            Stopped,
            Restarted,
            FrameOverrun,
        ];
        all.get(cell as usize).copied()
    }
}
