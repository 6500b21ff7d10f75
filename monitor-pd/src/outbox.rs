//! Shares the log among the threads, and folds repeats into counts.
//!
//! Each thread has a lane: a fixed share of the log's queue, which no other thread can use up. A
//! finding that finds no room is counted, and the count is sent later.

use gumbomon_protocol::record::{Key, Record};
use gumbomon_protocol::tables::Array;

use crate::System;
use crate::wire::{Values, Wire};

/// How many distinct findings a lane can count at once.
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

pub(crate) struct Outbox<S: System> {
    pub wire: Wire<S>,
    shares: S::PerThread<Share>,
    folds: S::PerThread<heapless::Vec<Fold<S::Mask>, FOLDS, u8>>,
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
        let (shares, folds) = (
            Array::from_fn(|_| Share::default()),
            Array::from_fn(|_| heapless::Vec::new()),
        );
        Outbox {
            wire,
            shares,
            folds,
            counting: 0,
            fold,
            findings: 0,
            undelivered: 0,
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

    /// Sends a finding whole, or counts it. Says whether it is new, or else left something waiting.
    pub fn post(
        &mut self,
        key: Key<S::Mask>,
        dispatch: u64,
        detail: u32,
        values: &dyn Fn(&mut Values),
    ) -> bool {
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
            return !known;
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
        true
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
        let folds = self.folds.as_mut().get_mut(usize::from(key.thread))?;
        folds
            .iter_mut()
            .find(|fold| fold.key == *key && fold.detail == detail)
    }

    /// Remembers a finding, if need be in place of one that has nothing left to send.
    fn insert(&mut self, new: Fold<S::Mask>) -> bool {
        let lane = usize::from(new.key.thread);
        let Some(folds) = self.folds.as_mut().get_mut(lane) else {
            return false;
        };
        let Err(new) = folds.push(new) else {
            return true;
        };
        if folds.iter().all(|fold| fold.count != 0) {
            self.flush_lane(lane, false);
        }
        let idle = self
            .folds
            .as_mut()
            .get_mut(lane)
            .and_then(|folds| folds.iter_mut().find(|fold| fold.count == 0));
        idle.map(|idle| *idle = new).is_some()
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
        for index in 0..FOLDS {
            let Some(fold) = self
                .folds
                .as_ref()
                .get(lane)
                .and_then(|folds| folds.get(index))
            else {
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
            if let Some(fold) = self
                .folds
                .as_mut()
                .get_mut(lane)
                .and_then(|folds| folds.get_mut(index))
            {
                (fold.introduced, fold.count) = (true, 0);
            }
        }
        true
    }
}
