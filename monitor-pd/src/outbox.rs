//! Shares the log among the threads, and folds repeats into counts.
//!
//! Each thread has a lane: a fixed share of the log's queue, which no other thread can use up. A
//! finding that finds no room is counted, and the count is sent later.

use gumbomon_protocol::record::{Key, Record};
use gumbomon_protocol::tables::Array;

use crate::System;
use crate::wire::{Values, Wire};

/// How many distinct findings a thread's lane can count at once.
const FOLDS: usize = 8;

struct Fold<M> {
    key: Key<M>,
    detail: u32,
    /// Whether the host has heard of this finding.
    introduced: bool,
    /// The repeats that have not been sent.
    first: u64,
    last: u64,
    count: u64,
}

#[derive(Default)]
struct Share {
    /// The lane's bytes in the queue are at most this many, and all before `until`.
    queued: u32,
    until: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Posted {
    Sent,
    /// A repeat, whose count goes with the next heartbeat.
    Folded,
    /// New, but there was no room for it.
    Waiting,
}

pub(crate) struct Outbox<S: System> {
    pub wire: Wire<S>,
    shares: S::PerThread<Share>,
    folds: S::PerThread<[Option<Fold<S::Mask>>; FOLDS]>,
    /// The compositions' lane serves every thread, so it has room for all its assertions.
    assertion_folds: S::PerAssertion<Option<Fold<S::Mask>>>,
    /// A bit for each lane that may have counts to send.
    counting: u64,
    fold: bool,
    pub findings: u64,
    pub undelivered: u64,
}

fn borrow<M: AsRef<[u64]>>(key: &Key<M>) -> Key<&[u64]> {
    Key {
        kind: key.kind,
        thread: key.thread,
        mask: key.mask.as_ref(),
        blame: key.blame,
    }
}

impl<S: System> Outbox<S> {
    const SHARE: u32 = (S::LOG_BYTES / (S::THREADS.len() + 2)) as u32;

    #[inline(always)]
    pub fn new(wire: Wire<S>, fold: bool) -> Self {
        Outbox {
            wire,
            shares: Array::from_fn(|_| Share::default()),
            folds: Array::from_fn(|_| [const { None }; FOLDS]),
            assertion_folds: Array::from_fn(|_| None),
            counting: 0,
            fold,
            findings: 0,
            undelivered: 0,
        }
    }

    fn folds(&mut self, lane: usize) -> &mut [Option<Fold<S::Mask>>] {
        if lane == S::THREADS.len() {
            self.assertion_folds.as_mut()
        } else {
            self.folds
                .as_mut()
                .get_mut(lane)
                .map_or(&mut [], |folds| folds)
        }
    }

    /// Sends a record if its lane has room.
    pub fn send(
        &mut self,
        lane: usize,
        record: Record<&[u64]>,
        values: &dyn Fn(&mut Values),
    ) -> bool {
        self.send_within(Self::SHARE, lane, record, values)
    }

    /// Sends a record that may be dropped, if that leaves half the lane for findings.
    pub fn offer(
        &mut self,
        lane: usize,
        record: Record<&[u64]>,
        values: &dyn Fn(&mut Values),
    ) -> bool {
        self.send_within(Self::SHARE / 2, lane, record, values)
    }

    #[inline(never)]
    fn send_within(
        &mut self,
        limit: u32,
        lane: usize,
        record: Record<&[u64]>,
        values: &dyn Fn(&mut Values),
    ) -> bool {
        let Some(share) = self.shares.as_mut().get_mut(lane) else {
            return false;
        };
        let behind_ours = self.wire.written().wrapping_sub(share.until);
        share.queued = share
            .queued
            .min(self.wire.backlog().saturating_sub(behind_ours));
        let Some(bytes) = self
            .wire
            .send(limit.saturating_sub(share.queued), record, values)
        else {
            return false;
        };
        *share = Share {
            queued: share.queued + bytes,
            until: self.wire.written(),
        };
        true
    }

    /// Sends a finding whole, or counts it.
    pub fn post(
        &mut self,
        key: Key<S::Mask>,
        dispatch: u64,
        detail: u32,
        values: &dyn Fn(&mut Values),
    ) -> Posted {
        let lane = usize::from(key.thread);
        let known = self.fold && self.find(&key, detail).is_some();
        if known
            || !self.send(
                lane,
                Record::Finding {
                    key: borrow(&key),
                    dispatch,
                },
                values,
            )
        {
            self.count(key, detail, dispatch, 1);
            return if known {
                Posted::Folded
            } else {
                Posted::Waiting
            };
        }
        self.findings += u64::from(key.kind.is_finding());
        if self.fold {
            self.insert(Fold {
                key,
                detail,
                introduced: true,
                first: 0,
                last: 0,
                count: 0,
            });
        }
        Posted::Sent
    }

    /// Counts a finding in `count` dispatches from `first` on.
    pub fn count(&mut self, key: Key<S::Mask>, detail: u32, first: u64, count: u64) {
        if count == 0 {
            return;
        }
        let findings = if key.kind.is_finding() { count } else { 0 };
        self.findings += findings;
        self.counting |= 1 << (key.thread % 64);
        let last = first.wrapping_add(count - 1);
        if let Some(fold) = self.find(&key, detail) {
            fold.first = if fold.count == 0 { first } else { fold.first };
            (fold.last, fold.count) = (last, fold.count + count);
        } else if !self.insert(Fold {
            key,
            detail,
            introduced: false,
            first,
            last,
            count,
        }) {
            self.undelivered += findings;
        }
    }

    fn find(&mut self, key: &Key<S::Mask>, detail: u32) -> Option<&mut Fold<S::Mask>> {
        // Folds are never removed, so the first empty place is the end.
        let mut folds = self
            .folds(key.thread.into())
            .iter_mut()
            .map_while(Option::as_mut);
        folds.find(|fold| fold.key == *key && fold.detail == detail)
    }

    /// Remembers a finding, if need be in place of one that has nothing left to send.
    fn insert(&mut self, new: Fold<S::Mask>) -> bool {
        let lane = usize::from(new.key.thread);
        let is_idle =
            |place: &Option<Fold<S::Mask>>| place.as_ref().is_none_or(|fold| fold.count == 0);
        if !self.folds(lane).iter().any(is_idle) {
            self.flush_lane(lane, false);
        }
        let places = self.folds(lane).iter_mut().filter(|place| is_idle(place));
        places
            .min_by_key(|place| place.is_some())
            .map(|place| *place = Some(new))
            .is_some()
    }

    /// Sends every count. Says whether all went.
    pub fn flush(&mut self) -> bool {
        self.flush_lanes(false)
    }

    /// Sends the findings that the host has not heard of at all. Says whether all went.
    pub fn introduce(&mut self) -> bool {
        self.flush_lanes(self.fold)
    }

    fn flush_lanes(&mut self, only_new: bool) -> bool {
        let mut complete = true;
        for lane in gumbomon_protocol::record::bits(&[self.counting]) {
            complete &= self.flush_lane(lane, only_new);
        }
        if complete && !only_new {
            self.counting = 0;
        }
        complete
    }

    #[inline(never)]
    fn flush_lane(&mut self, lane: usize, only_new: bool) -> bool {
        for index in 0.. {
            let Some(Some(fold)) = self.folds(lane).get(index) else {
                break;
            };
            if fold.count == 0 || only_new && fold.introduced {
                continue;
            }
            let Fold {
                key,
                first,
                last,
                count,
                ..
            } = *fold;
            if !self.send(
                lane,
                Record::Repeats {
                    key: borrow(&key),
                    first,
                    last,
                    count,
                },
                &|_| (),
            ) {
                return false;
            }
            if let Some(Some(fold)) = self.folds(lane).get_mut(index) {
                (fold.introduced, fold.count) = (true, 0);
            }
        }
        true
    }
}
