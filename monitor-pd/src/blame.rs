//! Follows responsibility for values through a dispatch, so that blame can name the first cause.

use gumbomon_protocol::origin::Origin;
use gumbomon_protocol::tables::{Clause, Judged, Thread, Variable, same};

use crate::{System, empty, has, set};

/// Who is answerable for these variables together.
pub(crate) fn origin_of(cells: &[u32], judged: &Judged, mentions: &[u16]) -> Origin {
    let variables = mentions
        .iter()
        .filter_map(|index| judged.variables.get(usize::from(*index)));
    variables.fold(Origin::default(), |origin, variable| {
        origin.join(Origin::load(cells, variable.origin))
    })
}

/// What went wrong in one activation.
pub(crate) struct Causes<S: System> {
    pub initialize: bool,
    /// The thread misreported its own pre-state or inputs.
    pub false_report: bool,
    /// Who is answerable for the assumptions that failed.
    pub outside: Option<Origin>,
    broke: bool,
    /// The variables of the guarantees that it broke, and whether an output is among them.
    touched: S::Mask,
    touched_an_output: bool,
}

impl<S: System> Causes<S> {
    pub fn new(initialize: bool) -> Self {
        Causes {
            initialize,
            false_report: false,
            outside: None,
            broke: false,
            touched: empty::<S>(),
            touched_an_output: false,
        }
    }

    pub fn is_clean(&self) -> bool {
        !self.false_report && !self.broke && self.outside.is_none()
    }

    /// Notes a clause that did not hold.
    pub fn add(&mut self, cells: &[u32], thread: &Thread, clause: &Clause) {
        if clause.assumed {
            let origin = origin_of(cells, &thread.judged, clause.mentions).with(Origin::RELAYED);
            self.outside = Some(self.outside.map_or(origin, |earlier| earlier.join(origin)));
            return;
        }
        self.broke = true;
        for index in clause.mentions.iter().map(|index| usize::from(*index)) {
            set(&mut self.touched, index);
            self.touched_an_output |= (thread.first_output()..thread.first_post()).contains(&index);
        }
    }
}

/// Gives the outputs and the post-state their origins. Says whether an input or state variable has
/// a flagged one, and whether an output does. With `settled`, no input or pre-state needs looking at.
pub(crate) fn settle<S: System>(
    cells: &mut [u32],
    index: usize,
    thread: &Thread,
    causes: &Causes<S>,
    settled: bool,
) -> (bool, bool) {
    let traced = !causes.initialize && !settled;
    let own = Origin::thread(index);
    let broke = own.with(Origin::BROKE);
    let is_flagged =
        |cells: &[u32], variable: &Variable| Origin::load(cells, variable.origin).is_flagged();
    let mut received = traced && thread.inputs().iter().any(|input| is_flagged(cells, input));
    let kept = traced && thread.pre().iter().any(|pre| is_flagged(cells, pre));

    // A broken guarantee on the state alone, such as a wrong latched command, taints every output.
    let taints_all = causes.false_report || causes.broke && !causes.touched_an_output;
    let mut sends = false;
    for (bit, output) in (thread.first_output()..).zip(thread.outputs()) {
        let origin = if taints_all || has(causes.touched.as_ref(), bit) {
            broke
        } else if let Some(outside) = causes.outside {
            outside
        } else if received || kept {
            forwarded(cells, thread, output).unwrap_or(own)
        } else {
            own
        };
        origin.store(cells, output.origin);
        sends |= origin.is_flagged();
    }

    for (bit, (pre, post)) in (thread.first_post()..).zip(thread.pre().iter().zip(thread.post())) {
        let origin = if has(causes.touched.as_ref(), bit) {
            broke
        } else if causes.initialize {
            own
        } else if same(pre.value(cells), post.value(cells)) {
            Origin::load(cells, pre.origin)
        } else {
            latched(cells, thread, bit, post, own)
                .or(causes.outside)
                .unwrap_or(own)
        };
        origin.store(cells, post.origin);
        received |= origin.is_flagged();
    }
    (received, sends)
}

/// The origin of a bad input or state variable that the thread sent on unchanged.
fn forwarded(cells: &[u32], thread: &Thread, output: &Variable) -> Option<Origin> {
    let sent = output.payload(cells)?;
    let sources = thread.judged.variables.get(..thread.first_output())?.iter();
    sources
        .filter(|source| {
            source.ty == output.ty && source.payload(cells).is_some_and(|value| same(value, sent))
        })
        .map(|source| Origin::load(cells, source.origin))
        .find(|origin| origin.is(Origin::BROKE | Origin::RELAYED))
}

/// The origin of the input that a state variable's new value was taken from.
fn latched(
    cells: &[u32],
    thread: &Thread,
    bit: usize,
    post: &Variable,
    own: Origin,
) -> Option<Origin> {
    let contains = |whole: &[u32], part: &[u32]| {
        (0..whole.len()).any(|start| {
            whole
                .get(start..start + part.len())
                .is_some_and(|run| same(run, part))
        })
    };
    let stored = post.value(cells);
    let sources = (thread.states..)
        .zip(thread.inputs())
        .filter_map(|(input_bit, input)| {
            let (received, origin) = (input.payload(cells)?, Origin::load(cells, input.origin));
            let whole = input.ty == post.ty && same(received, stored);
            if origin.is(Origin::BROKE | Origin::RELAYED) {
                return (contains(received, stored) || contains(stored, received))
                    .then_some(origin);
            }
            // Equal values may be chance, unless the contract relates the two.
            let relates = |clause: &Clause| {
                [bit, input_bit]
                    .iter()
                    .all(|bit| clause.mentions.contains(&(*bit as u16)))
            };
            let related =
                (whole || contains(received, stored)) && thread.judged.clauses.iter().any(relates);
            if related {
                Some(origin)
            } else {
                whole.then(|| origin.join(own))
            }
        });
    sources.reduce(Origin::join)
}
