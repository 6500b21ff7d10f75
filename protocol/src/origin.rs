//! Who is answerable for a value.

use crate::record::Blame;

/// A set of threads, with flags above it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin(u64);

impl Origin {
    pub const CELLS: u32 = 2;

    /// The thread broke its own contract in producing the value.
    pub const BROKE: u64 = 1 << 60;
    /// The value comes from a dispatch that was not judged.
    pub const UNKNOWN: u64 = 1 << 61;
    /// The value came from a dispatch outside its assumptions, for which these threads are suspected.
    pub const RELAYED: u64 = 1 << 62;
    /// The monitor's copy of the value is not to be compared with anything.
    pub const UNSEEN: u64 = 1 << 63;
    const THREADS: u64 = Self::BROKE - 1;

    pub const fn thread(index: usize) -> Self {
        Origin(1 << (index % 64))
    }

    pub const fn threads(set: u64) -> Self {
        Origin(set & Self::THREADS)
    }

    pub const fn with(self, flag: u64) -> Self {
        Origin(self.0 | flag)
    }

    /// The origin of the same value, once its receiver has reported it.
    pub const fn seen(self) -> Self {
        Origin(self.0 & !Self::UNSEEN)
    }

    pub const fn is(self, flags: u64) -> bool {
        self.0 & flags != 0
    }

    /// Whether there is more to say of the value than who sent it.
    pub const fn is_flagged(self) -> bool {
        self.is(!Self::THREADS)
    }

    /// The origin of something that depends on both values: the first cause, if either has one.
    pub fn join(self, other: Self) -> Self {
        let rank = |origin: Self| (origin.is(Self::BROKE), origin.is(Self::RELAYED));
        if self.is(Self::BROKE) || rank(self) > rank(other) {
            self
        } else if rank(other) > rank(self) {
            other
        } else {
            Origin(self.0 | other.0)
        }
    }

    pub fn blame(self) -> Blame {
        let threads = self.0 & Self::THREADS;
        if self.is(Self::BROKE) {
            Blame::Broke(threads.trailing_zeros() as u8)
        } else if self.is(Self::UNKNOWN) {
            Blame::Unjudged(threads)
        } else {
            Blame::Gap(threads)
        }
    }

    #[inline(always)]
    pub fn load(cells: &[u32], at: u32) -> Self {
        match cells.get(at as usize..) {
            Some([low, high, ..]) => Origin(u64::from(*low) | u64::from(*high) << 32),
            _ => Origin(0),
        }
    }

    #[inline(always)]
    pub fn store(self, cells: &mut [u32], at: u32) {
        if let Some([low, high, ..]) = cells.get_mut(at as usize..) {
            (*low, *high) = (self.0 as u32, (self.0 >> 32) as u32);
        }
    }
}
