//! Kleene's three-valued logic, for the parts of a contract that may be undefined.

use core::cell::Cell;
use core::ops::{Range, RangeInclusive};

use crate::{Truth, Verdicts};

const _: () = assert!(usize::BITS == 64, "a contract's indices are 64 bits wide");

/// The longest range of a quantifier. A longer one is undefined.
pub const MAX_RANGE: usize = 1 << 20;

/// Gives `?` somewhere to stop.
#[inline(always)]
pub fn attempt<T>(value: impl FnOnce() -> Option<T>) -> Option<T> {
    value()
}

/// `deciding` if either side is; otherwise undefined if either is.
#[inline(always)]
fn decide(deciding: bool, left: Truth, right: impl FnOnce() -> Truth) -> Truth {
    if left == Some(deciding) {
        return left;
    }
    let right = right();
    if right == Some(!deciding) {
        left
    } else {
        right
    }
}

#[inline(always)]
pub fn and(left: Truth, right: impl FnOnce() -> Truth) -> Truth {
    decide(false, left, right)
}

#[inline(always)]
pub fn or(left: Truth, right: impl FnOnce() -> Truth) -> Truth {
    decide(true, left, right)
}

#[inline(always)]
pub fn implies(left: Truth, right: impl FnOnce() -> Truth) -> Truth {
    or(left.map(|left| !left), right)
}

#[inline]
pub fn all(parts: &[Truth]) -> Truth {
    if parts.contains(&Some(false)) {
        return Some(false);
    }
    (!parts.contains(&None)).then_some(true)
}

/// The range of a quantifier.
pub trait Indices {
    /// The first index and how many there are.
    fn extent(self) -> (usize, usize);
}

impl Indices for Range<usize> {
    #[inline(always)]
    fn extent(self) -> (usize, usize) {
        (self.start, self.end.saturating_sub(self.start))
    }
}

impl Indices for RangeInclusive<usize> {
    #[inline(always)]
    fn extent(self) -> (usize, usize) {
        let (low, high) = self.into_inner();
        (
            low,
            high.checked_sub(low).map_or(0, |n| n.saturating_add(1)),
        )
    }
}

#[inline(always)]
fn quantify(deciding: bool, range: impl Indices, mut body: impl FnMut(usize) -> Truth) -> Truth {
    let (low, count) = range.extent();
    if count > MAX_RANGE {
        return None;
    }
    let mut defined = true;
    for offset in 0..count {
        match body(low.wrapping_add(offset)) {
            Some(value) if value == deciding => return Some(deciding),
            Some(_) => {}
            None => defined = false,
        }
    }
    defined.then_some(!deciding)
}

#[inline(always)]
pub fn forall(range: impl Indices, body: impl FnMut(usize) -> Truth) -> Truth {
    quantify(false, range, body)
}

#[inline(always)]
pub fn exists(range: impl Indices, body: impl FnMut(usize) -> Truth) -> Truth {
    quantify(true, range, body)
}

/// Reports on a clause that says `when` implies `then`.
#[inline(always)]
pub fn judge(
    verdicts: &mut impl Verdicts,
    clause: usize,
    when: Truth,
    then: impl FnOnce() -> Truth,
) {
    match when {
        Some(false) => return,
        Some(true) => verdicts.exercised(clause),
        None => {}
    }
    match (when, then()) {
        (_, Some(true)) => {}
        (Some(_), Some(false)) => verdicts.failed(clause),
        _ => verdicts.undefined(clause),
    }
}

/// A function's latest arguments and result.
pub type Latest<Args, R> = Cell<Option<(Args, R)>>;

/// Computes a function's result, unless its latest call had the same arguments.
#[inline]
pub fn recall<Args: Copy, R: Copy>(
    latest: &Latest<Args, R>,
    args: Args,
    same: impl FnOnce(&Args, &Args) -> bool,
    compute: impl FnOnce() -> R,
) -> R {
    match latest.get() {
        Some((known, result)) if same(&known, &args) => result,
        _ => {
            let result = compute();
            latest.set(Some((args, result)));
            result
        }
    }
}
