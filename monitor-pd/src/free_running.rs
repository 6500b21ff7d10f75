//! Watches threads that schedule themselves, with no dispatcher to vouch for them.
//!
//! The rings' heads say how many dispatches there were, and the snapshots' times give their order.
//! That order is too rough to compare the two ends of a connection, so those are not checked.

use gumbomon_protocol::record::Kind;

use crate::{Monitor, System};

/// A head further ahead than this is taken for damage rather than for a loss.
const MOST_LOST: u64 = 1 << 32;

impl<S: System> Monitor<S> {
    /// Judges what has been published, oldest first, and gives the channels that reactions want
    /// notified. The work is bounded by the rings' depths.
    pub fn poll(&mut self, now_ms: u64) -> u64 {
        self.reporter.outbox.wire.time_ms = now_ms;
        self.totals.frames += 1;
        for index in 0..S::THREADS.len() {
            self.survey(index, now_ms);
        }
        while let Some(index) = self.oldest() {
            S::walk(self, index..index + 1);
        }
        self.conclude()
    }

    /// Finds how much a thread has published, and accounts for what cannot be read.
    fn survey(&mut self, index: usize, now_ms: u64) {
        let Some(thread) = S::THREADS.get(index) else {
            return;
        };
        let head = self.ring_of(thread).head();
        let Some(watch) = self.watches.as_mut().get_mut(index) else {
            return;
        };
        let (next, published) = (watch.next, head.wrapping_sub(watch.next));
        watch.due = head as u32;

        let overdue = published == 0 && watch.deadline_ms != 0 && now_ms >= watch.deadline_ms;
        if overdue {
            watch.deadline_ms = now_ms.saturating_add(thread.period);
        } else if published != 0 || watch.deadline_ms == 0 {
            watch.deadline_ms = now_ms.saturating_add(thread.period.saturating_mul(2));
        }

        let overwritten = published.saturating_sub(thread.geometry.depth() as u64);
        if published > MOST_LOST {
            watch.next = head;
            self.renumbered = self.renumbered.wrapping_sub(published);
            self.reporter.impossible(index, next, head);
            self.forget(index);
        } else if overwritten != 0 {
            watch.next = next.wrapping_add(overwritten);
            self.reporter.lost(index, next, overwritten);
            self.pass_over(index, next, overwritten);
        } else if overdue && !thread.sporadic && thread.period != 0 {
            self.reporter.incident(Kind::Missed, index, next, &[]);
            self.hold_answerable(index);
        }
    }

    /// The thread whose next snapshot is the earliest. One that cannot be read goes first.
    fn oldest(&self) -> Option<usize> {
        let threads = S::THREADS.iter().zip(self.watches.as_ref()).enumerate();
        threads
            .filter(|(_, (_, watch))| watch.next as u32 != watch.due)
            .min_by_key(|(_, (thread, watch))| {
                self.ring_of(thread)
                    .read(watch.next, |slot| slot.time())
                    .unwrap_or(0)
            })
            .map(|(index, _)| index)
    }
}
