//! Watches threads that schedule themselves, with no dispatcher to vouch for them.
//!
//! The rings' heads say how many dispatches there were, and the snapshots' times give their order.
//! That order is too rough to compare the two ends of a connection, so those are not checked.
//!
//! In place of a page shared with a dispatcher, a thread's `ports` is a word beside its ring that
//! counts the activations it has begun. It is zero for a thread that has no probe and no ring.

use core::sync::atomic::Ordering::Relaxed;

use gumbomon_probe::{Memory, ReadOnly, Slot};
use gumbomon_protocol::inbox::Inbox;
use gumbomon_protocol::origin::Origin;
use gumbomon_protocol::record::Kind;
use gumbomon_protocol::tables::{Thread, Variable};

use crate::{Monitor, System};

/// A head further ahead than this is taken for damage rather than for a loss.
const MOST_LOST: u64 = 1 << 32;
/// The time allowed, beyond two periods, for starting up and for a sporadic thread's dispatch.
const GRACE_MS: u64 = 1000;
/// How many data ports of one dispatch can be doubted singly. With more, all are.
const MOST_DOUBTED: usize = 32;

impl<S: System> Monitor<S> {
    /// Judges what has been published, oldest first, and gives the channels that reactions want
    /// notified. The work is bounded by the rings' depths.
    pub fn poll(&mut self, now_ms: u64) -> u64 {
        self.begin();
        self.reporter.outbox.wire.time_ms = now_ms;
        self.totals.frames += 1;
        for (index, thread) in S::THREADS.iter().enumerate() {
            if thread.ports != 0 {
                self.survey(index, thread, now_ms);
            }
        }
        while let Some((index, thread, number)) = self.oldest() {
            self.judge(index, thread, number);
        }
        self.conclude()
    }

    /// Finds how much a thread has published, and accounts for what cannot be read.
    fn survey(&mut self, index: usize, thread: &Thread, now_ms: u64) {
        let counter = ReadOnly(self.rings.wrapping_add(thread.ports).cast());
        // SAFETY: the word is aligned, and is mapped with the ring that `new` was promised.
        let begun = unsafe { counter.word(0, Relaxed) };
        let head = self.ring_of(thread).head();
        let Some(watch) = self.watches.as_mut().get_mut(index) else {
            return;
        };
        let (next, published) = (watch.next, head.wrapping_sub(watch.next));
        watch.due = head as u32;

        // An idle sporadic thread owes nothing, but one that has begun a dispatch owes its end.
        let owes = !thread.sporadic || head == 0 || begun > head;
        let grace_ms = if thread.sporadic || head <= 1 {
            GRACE_MS
        } else {
            0
        };
        let fresh = published != 0 || watch.deadline_ms == 0;
        let overdue = owes && !fresh && now_ms >= watch.deadline_ms;
        let after = |periods| {
            now_ms.saturating_add(
                thread
                    .period
                    .saturating_mul(periods)
                    .saturating_add(grace_ms),
            )
        };
        if !owes {
            watch.deadline_ms = 0;
        } else if fresh {
            watch.deadline_ms = after(2);
        } else if overdue {
            watch.deadline_ms = after(1);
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
        } else if overdue {
            self.reporter.incident(Kind::Missed, index, next, &[]);
            self.hold_answerable(index);
        }
    }

    /// The thread whose next snapshot is the earliest, and that snapshot's number. One that cannot
    /// be read goes first.
    fn oldest(&self) -> Option<(usize, &'static Thread, u64)> {
        let threads = S::THREADS.iter().zip(self.watches.as_ref()).enumerate();
        threads
            .filter(|(_, (_, watch))| watch.next as u32 != watch.due)
            .map(|(index, (thread, watch))| (index, thread, watch.next))
            .min_by_key(|(_, thread, number)| {
                self.ring_of(thread)
                    .read(*number, |slot| slot.time())
                    .unwrap_or(0)
            })
    }

    /// Judges one activation. An input that is not its sender's latest output came from a dispatch
    /// that cannot be identified, so the verdict on the latest one must not decide who is blamed.
    fn judge(&mut self, index: usize, thread: &Thread, number: u64) {
        let ring = self.ring_of(thread);
        let mut set_aside = heapless::Vec::<(u32, Origin), MOST_DOUBTED>::new();
        let mut too_many = false;
        for (input, inbox) in thread.inputs().iter().zip(thread.inboxes) {
            let traced = inbox.senders == 0
                || ring.read(number, |slot| self.is_latest(&slot, thread, input, inbox))
                    == Ok(true);
            let cells = self.cells.as_mut();
            match (inbox.depth, traced) {
                (0, true) => {}
                (0, false) => {
                    let kept = set_aside.push((inbox.origin, Origin::load(cells, inbox.origin)));
                    too_many |= kept.is_err();
                    if kept.is_ok() {
                        Origin::threads(inbox.senders)
                            .with(Origin::UNKNOWN)
                            .store(cells, inbox.origin);
                    }
                }
                (_, true) => inbox.emptied(cells),
                (_, false) => inbox.doubt(cells),
            }
        }
        if let Some(watch) = self.watches.as_mut().get_mut(index) {
            watch.late = too_many;
        }
        S::walk(self, index..index + 1);
        while let Some((at, origin)) = set_aside.pop() {
            origin.store(self.cells.as_mut(), at);
        }
    }

    /// Whether an input has one sender, and is what that sender's last judged dispatch put out.
    fn is_latest(
        &self,
        slot: &Slot<ReadOnly>,
        thread: &Thread,
        input: &Variable,
        inbox: &Inbox,
    ) -> bool {
        let known = inbox.senders.is_power_of_two() && inbox.senders & self.unknown == 0;
        let sender = S::THREADS.get(inbox.senders.trailing_zeros() as usize);
        let mut outputs = sender
            .filter(|_| known)
            .into_iter()
            .flat_map(Thread::outputs);
        let start = input.at.wrapping_sub(thread.snapshot) as usize;
        outputs
            .find(|output| output.origin == inbox.origin)
            .is_some_and(|output| {
                let mut sent = output.value(self.cells.as_ref()).iter().enumerate();
                sent.all(|(at, cell)| slot.cell(start + at) == *cell)
            })
    }
}
