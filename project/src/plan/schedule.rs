//! The frame: how long it is, the order of the threads' turns, and where each assertion falls.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use gumbomon_model::{Composition, Model, Point, Step, ThreadId};

use crate::Project;
use crate::project::suggestion;

const USUAL_FRAME_NS: u64 = 1_000_000_000;
const SHORTEST_FRAME_US: u64 = 1000;

pub struct Schedule {
    pub frame_us: u64,
    pub turns: Vec<ThreadId>,
    /// Each thread's period, in frames.
    pub periods: Vec<u64>,
    /// For every assertion of every composition, in order: how many turns come before it. `None`
    /// if its composition's schema is another order than this one.
    pub points: Vec<Option<usize>>,
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Schedule {
    pub fn new(project: &Project, model: &Model) -> Result<Self> {
        let periods = model.threads.iter().filter_map(|thread| thread.period_ns);
        let frame_ns = periods
            .reduce(gcd)
            .filter(|gcd| *gcd != 0)
            .or(model.frame_period_ns)
            .unwrap_or(USUAL_FRAME_NS);
        ensure!(
            frame_ns >= SHORTEST_FRAME_US * 1000 && frame_ns % 1000 == 0,
            "the threads' periods have {frame_ns} ns as their greatest common divisor, which is the frame. \
             It must be a whole number of microseconds, and at least {SHORTEST_FRAME_US}"
        );
        let periods = model.threads.iter().map(|thread| {
            thread
                .period_ns
                .map_or(1, |period| (period / frame_ns).max(1))
        });

        let leading = match &project.config.composition {
            None => model.compositions.first(),
            Some(name) => Some(
                model
                    .compositions
                    .iter()
                    .find(|composition| composition.name == *name.get_ref())
                    .ok_or_else(|| {
                        let known = model
                            .compositions
                            .iter()
                            .map(|composition| composition.name.as_str());
                        project.error(
                            name,
                            format!(
                                "the model has no composition `{name}`{}",
                                suggestion(name.get_ref(), known)
                            ),
                        )
                    })?,
            ),
        };
        let mut turns = Vec::new();
        flatten(
            leading.map_or(&[], |composition| &composition.schema),
            &mut turns,
        );
        let rest = Vec::from_iter(
            natural_order(model)
                .into_iter()
                .filter(|thread| !turns.contains(thread)),
        );
        turns.extend(rest);

        let mut schedule = Schedule {
            frame_us: frame_ns / 1000,
            turns,
            periods: periods.collect(),
            points: Vec::new(),
        };
        schedule.points = model
            .compositions
            .iter()
            .flat_map(|composition| schedule.place(composition))
            .collect();
        Ok(schedule)
    }

    pub fn turns_of(&self, thread: ThreadId) -> impl Iterator<Item = usize> {
        (0..self.turns.len()).filter(move |turn| self.turns[*turn] == thread)
    }

    fn place(&self, composition: &Composition) -> Vec<Option<usize>> {
        let mut labels = BTreeMap::new();
        let fits = self
            .follow(&composition.schema, 0, &mut BTreeMap::new(), &mut labels)
            .is_some();
        let place = |point: &Point| match point {
            Point::Start => Some(0),
            Point::End => Some(self.turns.len()),
            Point::Before { thread, occurrence } => self.turns_of(*thread).nth(*occurrence),
            Point::After { thread, occurrence } => {
                Some(self.turns_of(*thread).nth(*occurrence)? + 1)
            }
            Point::Label(label) => labels.get(label.as_str()).copied(),
        };
        composition
            .assertions
            .iter()
            .map(|assertion| place(&assertion.point).filter(|_| fits))
            .collect()
    }

    /// Where these steps end if they start at turn `at`; `None` if the turns are not in their order.
    fn follow<'a>(
        &self,
        steps: &'a [Step],
        mut at: usize,
        seen: &mut BTreeMap<ThreadId, usize>,
        labels: &mut BTreeMap<&'a str, usize>,
    ) -> Option<usize> {
        for step in steps {
            match step {
                Step::Dispatch(thread) => {
                    let occurrence = seen.entry(*thread).or_default();
                    at = self
                        .turns_of(*thread)
                        .nth(*occurrence)
                        .filter(|turn| *turn >= at)?
                        + 1;
                    *occurrence += 1;
                }
                Step::Label(label) => drop(labels.insert(label, at)),
                Step::Split(branches) => {
                    let start = at;
                    for branch in branches {
                        at = at.max(self.follow(branch, start, seen, labels)?);
                    }
                }
            }
        }
        Some(at)
    }
}

fn flatten(steps: &[Step], turns: &mut Vec<ThreadId>) {
    for step in steps {
        match step {
            Step::Dispatch(thread) => turns.push(*thread),
            Step::Label(_) => {}
            Step::Split(branches) => branches.iter().for_each(|branch| flatten(branch, turns)),
        }
    }
}

/// By `Domain`, and otherwise senders before their receivers. A cycle is entered where it is declared first.
fn natural_order(model: &Model) -> Vec<ThreadId> {
    let mut waiting = Vec::from_iter(0..model.threads.len());
    let mut order = Vec::new();
    while !waiting.is_empty() {
        let is_fed = |thread: &ThreadId| {
            model.connections.iter().any(|link| {
                link.receiver == *thread && link.sender != *thread && waiting.contains(&link.sender)
            })
        };
        order.push(
            waiting.remove(
                waiting
                    .iter()
                    .position(|thread| !is_fed(thread))
                    .unwrap_or(0),
            ),
        );
    }
    order.sort_by_key(|thread| model.threads[*thread].domain.unwrap_or(u64::MAX));
    order
}
