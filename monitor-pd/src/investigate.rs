//! The slow path: turns whatever was unusual about an activation into findings.

use gumbomon_probe::{Entry, Miss};
use gumbomon_protocol::journal::DRAINED;
use gumbomon_protocol::origin::Origin;
use gumbomon_protocol::record::{Blame, Key, Kind, Record, bits};
use gumbomon_protocol::tables::{Thread, Variable, same, span};

use crate::blame::{Causes, origin_of, settle};
use crate::judge::{Verdict, advance, agrees, reports_an_event};
use crate::wire::Values;
use crate::{Monitor, System, empty, has, set};

/// The kind of finding that a bit of a mask is, and its blame, given the monitor's cells.
type Classify<'a> = &'a dyn Fn(&[u32], usize) -> (Kind, Blame);

/// Where a state variable's value after the previous dispatch is.
fn remembered<'a>(cells: &'a [u32], thread: &Thread, index: usize) -> &'a [u32] {
    let at = |pre: &Variable| span(thread.remembered + (pre.at - thread.snapshot - 1), pre.len);
    thread
        .pre()
        .get(index)
        .and_then(|pre| cells.get(at(pre)))
        .unwrap_or_default()
}

/// Writes the snapshot, and then what each of `expected` variables should have been.
#[inline(never)]
fn write_snapshot(values: &mut Values, cells: &[u32], thread: &Thread, expected: &[u64]) {
    let mut start = thread.snapshot as usize;
    for port in thread
        .judged
        .variables
        .iter()
        .filter(|port| port.optional && port.payload(cells).is_none())
    {
        values.extend(cells.get(start..port.at as usize + 1).unwrap_or_default());
        start = port.range().end;
    }
    values.extend(
        cells
            .get(start..thread.snapshot as usize + thread.geometry.cells())
            .unwrap_or_default(),
    );
    for index in bits(expected) {
        match index
            .checked_sub(thread.states)
            .and_then(|input| thread.inboxes.get(input))
        {
            None => values.extend(remembered(cells, thread, index)),
            Some(inbox) => {
                let payload = inbox.payload(cells);
                if inbox.depth != 0 {
                    values.extend(&[payload.is_some().into()]);
                }
                values.extend(payload.unwrap_or_default());
            }
        }
    }
}

#[inline(never)]
fn advance_any<S: System>(cells: &mut [u32], thread: &Thread) {
    advance::<S>(cells, thread);
}

impl<S: System> Monitor<S> {
    /// `follows` says that all but the guarantees is known to be in order.
    #[cold]
    #[inline(never)]
    pub(crate) fn investigate(
        &mut self,
        index: usize,
        number: u64,
        verdict: Verdict<S::Mask>,
        follows: bool,
    ) {
        let (Some(thread), Some(watch)) =
            (S::THREADS.get(index), self.watches.as_mut().get_mut(index))
        else {
            return;
        };
        let initialize =
            self.cells.as_ref().get(thread.snapshot as usize) == Some(&(Entry::Initialize as u32));
        // A thread that could claim to have initialized would escape the checks that need history.
        if watch
            .initializing
            .is_some_and(|expected| expected != initialize)
            && !S::SCHEDULE.is_empty()
        {
            return self.reject(index, number);
        }
        watch.initializing = Some(false);
        let late = core::mem::take(&mut watch.late);

        if self.settings.trace {
            let record = Record::Dispatch {
                thread: index as u8,
                number,
                history: false,
            };
            self.reporter.outbox.offer(index, record, &|values| {
                write_snapshot(values, self.cells.as_ref(), thread, &[])
            });
        }
        let mut causes = Causes::<S>::new(initialize);
        let mut disputed = false;
        if !initialize && !follows {
            causes.false_report =
                self.unknown >> index & 1 == 0 && self.check_state(index, thread, number);
            let (any, own) = self.check_inputs(index, thread, number, late);
            (disputed, causes.false_report) = (any, causes.false_report || own);
        }
        self.check_clauses(index, thread, number, verdict, &mut causes);
        self.totals.outside_assumptions += u64::from(causes.outside.is_some());
        self.unknown &= !(1 << (index % 64));

        let (flagged, sends_flagged) =
            settle::<S>(self.cells.as_mut(), index, thread, &causes, follows);
        let waiting = if follows {
            advance_any::<S>(self.cells.as_mut(), thread);
            false
        } else {
            self.advance_with_doubts(index, thread, disputed, late)
        };
        if let Some(watch) = self.watches.as_mut().get_mut(index) {
            watch.unsettled = flagged || waiting || self.settings.trace;
            watch.tainted = sends_flagged;
        }
        if sends_flagged {
            self.unsettle(thread.heirs);
        }
        // A sender's false report is no reason to hold back its honest receiver's outputs.
        self.reporter.verdict(index, number, causes.is_clean());
    }

    /// Says whether an event still waits, whose origin only this path would notice, or a queue is in doubt.
    fn advance_with_doubts(
        &mut self,
        index: usize,
        thread: &Thread,
        disputed: bool,
        late: bool,
    ) -> bool {
        let doubted = thread
            .inboxes
            .iter()
            .any(|inbox| inbox.is_doubted(self.cells.as_ref()));
        let drained = (disputed || doubted)
            && !late
            && self
                .given(index)
                .is_some_and(|digest| digest & DRAINED != 0);
        let cells = self.cells.as_mut();
        for inbox in thread.inboxes.iter().filter(|inbox| inbox.depth != 0) {
            if drained {
                inbox.emptied(cells);
            } else if disputed || late {
                inbox.doubt(cells);
            }
        }
        advance_any::<S>(cells, thread);
        thread
            .inboxes
            .iter()
            .any(|inbox| inbox.has_event(cells) || inbox.is_doubted(cells))
    }

    fn report_snapshot(
        &mut self,
        kind: Kind,
        index: usize,
        number: u64,
        mask: S::Mask,
        blame: Blame,
    ) {
        let Some(thread) = S::THREADS.get(index) else {
            return;
        };
        let expected = if matches!(kind, Kind::State | Kind::Connection) {
            mask.as_ref()
        } else {
            &[]
        };
        let key = Key {
            kind,
            thread: index as u8,
            mask,
            blame,
        };
        self.reporter.report(key, number, 0, &|values| {
            write_snapshot(values, self.cells.as_ref(), thread, expected)
        });
    }

    /// Reports the set bits of `mask` as one finding for each kind and blame among them.
    fn report_groups(&mut self, index: usize, number: u64, mut mask: S::Mask, classify: Classify) {
        while mask != empty::<S>() {
            let (mut class, mut group, mut rest) = (None, empty::<S>(), empty::<S>());
            for bit in bits(mask.as_ref()) {
                let this = classify(self.cells.as_ref(), bit);
                set(
                    if *class.get_or_insert(this) == this {
                        &mut group
                    } else {
                        &mut rest
                    },
                    bit,
                );
            }
            let Some((kind, blame)) = class else { return };
            self.report_snapshot(kind, index, number, group, blame);
            mask = rest;
        }
    }

    /// Whether the state changed between dispatches.
    fn check_state(&mut self, index: usize, thread: &Thread, number: u64) -> bool {
        let mut changed = empty::<S>();
        for (bit, pre) in thread.pre().iter().enumerate() {
            let cells = self.cells.as_mut();
            if !same(pre.value(cells), remembered(cells, thread, bit)) {
                Origin::thread(index)
                    .with(Origin::BROKE)
                    .store(cells, pre.origin);
                set(&mut changed, bit);
            }
        }
        let any = changed != empty::<S>();
        if any {
            self.report_snapshot(
                Kind::State,
                index,
                number,
                changed,
                Blame::Broke(index as u8),
            );
        }
        any
    }

    /// Notes where each input came from, and compares it with what was sent. Says whether any
    /// differs, and whether that is this thread's own false report.
    fn check_inputs(
        &mut self,
        index: usize,
        thread: &Thread,
        number: u64,
        late: bool,
    ) -> (bool, bool) {
        let cells = self.cells.as_mut();
        let scheduled = !S::SCHEDULE.is_empty();
        let hides_its_event = thread.sporadic && !reports_an_event(cells, thread);
        let mut disputed = empty::<S>();
        for (bit, (input, inbox)) in
            (thread.states..).zip(thread.inputs().iter().zip(thread.inboxes))
        {
            let mut origin = Origin::load(
                cells,
                inbox.peek(cells).map_or(inbox.origin, |(origin, _)| origin),
            );
            if late || inbox.is_doubted(cells) {
                origin = Origin::threads(inbox.senders).with(Origin::UNKNOWN | Origin::UNSEEN);
            }
            let known = scheduled && !origin.is(Origin::UNSEEN);
            if known
                && (!agrees(cells, thread, input, inbox)
                    || hides_its_event && inbox.has_event(cells))
            {
                set(&mut disputed, bit);
            }
            origin.seen().store(cells, input.origin);
        }
        if disputed == empty::<S>() {
            return (false, false);
        }

        // The dispatcher knows what it delivered, which settles whose report is false.
        let reported = thread.digest_inputs(cells);
        let own = self.given(index).map(|given| given & !DRAINED != reported);
        let cells = self.cells.as_mut();
        for (bit, (input, inbox)) in
            (thread.states..).zip(thread.inputs().iter().zip(thread.inboxes))
        {
            if has(disputed.as_ref(), bit) {
                let senders = Origin::threads(inbox.senders);
                let origin = match own {
                    Some(true) => Origin::thread(index).with(Origin::BROKE),
                    Some(false) if inbox.senders.is_power_of_two() => senders.with(Origin::BROKE),
                    Some(false) => senders.with(Origin::UNKNOWN),
                    None => senders.join(Origin::thread(index)).with(Origin::UNKNOWN),
                };
                origin.store(cells, input.origin);
            }
        }
        self.report_groups(index, number, disputed, &|cells, bit| {
            (
                Kind::Connection,
                origin_of(cells, &thread.judged, &[bit as u16]).blame(),
            )
        });
        (true, own == Some(true))
    }

    fn check_clauses(
        &mut self,
        index: usize,
        thread: &Thread,
        number: u64,
        verdict: Verdict<S::Mask>,
        causes: &mut Causes<S>,
    ) {
        let mut broken = verdict.failed;
        broken
            .as_mut()
            .iter_mut()
            .zip(verdict.undefined.as_ref())
            .for_each(|(word, undefined)| *word |= undefined);
        for clause in bits(broken.as_ref()).filter_map(|bit| thread.judged.clauses.get(bit)) {
            causes.add(self.cells.as_ref(), thread, clause);
        }
        let initialize = causes.initialize;
        self.report_groups(index, number, broken, &|cells, bit| {
            let clause = thread.judged.clauses.get(bit);
            let assumed = clause.filter(|clause| clause.assumed);
            let kind = if has(verdict.undefined.as_ref(), bit) {
                Kind::Undefined
            } else if clause.is_some_and(|clause| clause.invariant) {
                Kind::Invariant
            } else if assumed.is_some() {
                Kind::Assumption
            } else if initialize {
                Kind::Initialize
            } else {
                Kind::Guarantee
            };
            let upstream =
                assumed.map(|clause| origin_of(cells, &thread.judged, clause.mentions).blame());
            (kind, upstream.unwrap_or(Blame::Broke(index as u8)))
        });
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn report_assertion(&mut self, kind: Kind, assertion: usize) {
        let (judged, cells) = (&S::COMPOSITIONS, self.cells.as_ref());
        let Some(clause) = judged.clauses.get(assertion) else {
            return;
        };
        let mut mask = empty::<S>();
        set(&mut mask, assertion);
        let key = Key {
            kind,
            thread: S::THREADS.len() as u8,
            mask,
            blame: origin_of(cells, judged, clause.mentions).blame(),
        };
        self.reporter
            .report(key, self.totals.frames + 1, 0, &|values| {
                for alias in clause
                    .mentions
                    .iter()
                    .filter_map(|alias| judged.variables.get(usize::from(*alias)))
                {
                    values.extend(alias.value(cells));
                }
            });
    }

    /// The snapshot was read whole, but holds something that no dispatch could.
    #[cold]
    #[inline(never)]
    pub(crate) fn reject(&mut self, index: usize, number: u64) {
        self.report_snapshot(
            Kind::InvalidSnapshot,
            index,
            number,
            empty::<S>(),
            Blame::Broke(index as u8),
        );
        self.pass_over(index, number, 1);
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn unread(&mut self, index: usize, number: u64, miss: Miss) {
        match miss {
            Miss::Overwritten(ahead) if ahead <= self.most_ahead() => {
                self.reporter.lost(index, number, 1)
            }
            Miss::Overwritten(ahead) => {
                self.reporter
                    .impossible(index, number, number.wrapping_add(ahead))
            }
            Miss::Impossible(stamp) => self.reporter.impossible(index, number, stamp),
            Miss::Unwritten => self
                .reporter
                .incident(Kind::Unpublished, index, number, &[]),
        }
        self.pass_over(index, number, 1);
    }

    /// Counts activations as lost, and starts afresh the checks that would have needed them.
    pub(crate) fn pass_over(&mut self, index: usize, first: u64, count: u64) {
        self.totals.lost = self.totals.lost.wrapping_add(count);
        self.reporter
            .verdict(index, first.wrapping_add(count).wrapping_sub(1), false);
        if let Some(watch) = self.watches.as_mut().get_mut(index) {
            watch.late = false;
            watch.initializing = watch.initializing.map(|_| false);
        }
        self.forget(index);
    }

    /// Takes a thread's state, its outputs and what waits at its ports as unknown.
    pub(crate) fn forget(&mut self, index: usize) {
        let Some(thread) = S::THREADS.get(index) else {
            return;
        };
        let cells = self.cells.as_mut();
        for variable in thread.outputs().iter().chain(thread.post()) {
            Origin::thread(index)
                .with(Origin::UNKNOWN | Origin::UNSEEN)
                .store(cells, variable.origin);
        }
        let queues = thread.inboxes.iter().filter(|inbox| inbox.depth != 0);
        queues
            .chain(thread.links.iter().map(|link| &link.inbox))
            .for_each(|inbox| inbox.doubt(cells));
        self.unknown |= 1 << (index % 64);
        self.unsettle(thread.receivers | 1 << (index % 64));
    }

    pub(crate) fn unsettle(&mut self, threads: u64) {
        for thread in bits(&[threads]) {
            if let Some(watch) = self.watches.as_mut().get_mut(thread) {
                watch.unsettled = true;
            }
        }
    }
}
