//! Random states and inputs that favour a contract's boundary values and meet its assumptions.
//!
//! Values are drawn as cells: those of the state, then those of the inputs. A place is a bit offset
//! into them. A draw that breaks an assumption is repaired by drawing again what that one reads.
//! Most draws are then steered towards the antecedent of some guarantee.

use std::fmt;
use std::ops::Range;
use std::prelude::rust_2024::*;
use std::rc::Rc;
use std::vec;

use proptest::prelude::*;
use proptest::strategy::{NewTree, ValueTree};
use proptest::test_runner::TestRunner;

use crate::Cells;
use crate::harness::{Broken, Tested};

/// How many changes are tried to bring one draw within the assumptions.
const REPAIRS: usize = 2000;

/// How many times a draw is steered before it is left as it was, and how many goals each time.
const STEERINGS: usize = 8;
const GOALS: usize = 1000;

/// How a type lies in cells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    /// A Boolean or an enum, with this many values.
    Choice(u32),
    /// An integer of this many bits.
    Signed(u32),
    Unsigned(u32),
    F32,
    F64,
    Struct(&'static [Layout]),
    Array(&'static Layout, usize),
    Optional(&'static Layout),
}

/// A condition to steer towards. A sum is of the numbers at some places, each with a factor.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    /// By their indices in [`Domain::goals`].
    All(&'static [usize]),
    Any(&'static [usize]),
    Equal(&'static [(usize, i128)], i128),
    AtLeast(&'static [(usize, i128)], i128),
}

/// What a contract says about the values worth trying.
pub struct Domain {
    /// The state variables, then the inputs.
    pub variables: &'static [Layout],
    /// Every integer and float that the contract mentions.
    pub integers: &'static [i128],
    pub floats: &'static [f64],
    /// For some places, in order, the integers that they are compared with.
    pub boundaries: &'static [(usize, &'static [i128])],
    /// For each assumption, in order, the places that it reads.
    pub reads: &'static [(usize, &'static [Range<usize>])],
    pub goals: &'static [Goal],
    /// The goals that are antecedents of guarantees.
    pub targets: &'static [usize],
}

/// One number among the cells.
#[derive(Clone, Copy)]
struct Leaf {
    place: usize,
    /// The bits that it takes, with any sign extension.
    width: u32,
    layout: Layout,
    /// Whether it says if a port has an event.
    presence: bool,
}

impl Layout {
    fn flatten(self, packed: bool, place: &mut usize, leaves: &mut Vec<Leaf>) {
        let (width, layout) = match self {
            Layout::Struct(fields) => {
                return fields.iter().for_each(|f| f.flatten(false, place, leaves));
            }
            Layout::Array(element, length) => {
                (0..length).for_each(|_| element.flatten(true, place, leaves));
                return *place = place.next_multiple_of(32);
            }
            Layout::Optional(_) => (32, Layout::Choice(2)),
            Layout::Signed(bits) | Layout::Unsigned(bits) if packed || bits == 64 => (bits, self),
            Layout::F64 => (64, self),
            _ => (32, self),
        };
        leaves.push(Leaf {
            place: *place,
            width,
            layout,
            presence: matches!(self, Layout::Optional(_)),
        });
        *place += width as usize;
        if let Layout::Optional(payload) = self {
            payload.flatten(false, place, leaves);
        }
    }

    /// The least and greatest value; for a float, of its bits.
    fn limits(self) -> (i128, i128) {
        match self {
            Layout::Choice(count) => (0, i128::from(count) - 1),
            Layout::Signed(bits) => (-1 << (bits - 1), (1 << (bits - 1)) - 1),
            Layout::Unsigned(bits) => (0, (1 << bits) - 1),
            Layout::F32 => Layout::Unsigned(32).limits(),
            _ => Layout::Unsigned(64).limits(),
        }
    }
}

impl Leaf {
    fn get(&self, cells: &[u32]) -> i128 {
        let first = self.place / 32;
        let high = cells.get(first + 1).copied().unwrap_or(0);
        let bits = (i128::from(high) << 32 | i128::from(cells[first])) >> (self.place % 32);
        match self.layout {
            Layout::Signed(_) => bits << (128 - self.width) >> (128 - self.width),
            _ => bits & ((1 << self.width) - 1),
        }
    }

    /// Stores the nearest value that the type has.
    fn set(&self, cells: &mut [u32], value: i128) {
        let (low, high) = self.layout.limits();
        let (value, first) = (value.clamp(low, high) as u64, self.place / 32);
        let mask = u32::MAX >> (32 - self.width.min(32)) << (self.place % 32);
        cells[first] = cells[first] & !mask | (value as u32) << (self.place % 32) & mask;
        if self.width == 64 {
            cells[first + 1] = (value >> 32) as u32;
        }
    }
}

/// SplitMix64, seeded by the test runner.
struct Dice(u64);

impl Dice {
    fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    fn between(&mut self, low: i128, high: i128) -> i128 {
        low.min(high) + i128::from(self.next()) % ((high - low).abs() + 1)
    }

    fn pick<'a, T>(&mut self, choices: &'a [T]) -> Option<&'a T> {
        choices.get(self.next() as usize % choices.len().max(1))
    }
}

/// A proptest strategy for the pre-state and inputs of a dispatch.
pub struct Dispatches<C: Tested> {
    /// The pre-state, if it is not to be drawn.
    pub(crate) from: Option<C::State>,
    leaves: Rc<[Leaf]>,
}

impl<C: Tested> Dispatches<C> {
    /// Dispatches from the given state, or from any.
    pub fn new(from: Option<C::State>) -> Self {
        let mut leaves = Vec::new();
        Layout::Struct(C::DOMAIN.variables).flatten(false, &mut 0, &mut leaves);
        let leaves = leaves.into();
        Dispatches { from, leaves }
    }

    /// The first place that is drawn.
    fn start(&self) -> usize {
        self.from.map_or(0, |_| C::State::CELLS * 32)
    }

    /// The leaves that are drawn among some places.
    fn within(&self, places: &Range<usize>) -> &[Leaf] {
        let index = |place: usize| {
            let place = place.max(self.start());
            self.leaves.partition_point(|leaf| leaf.place < place)
        };
        &self.leaves[index(places.start)..index(places.end)]
    }

    fn draw(&self, leaf: &Leaf, cells: &[u32], dice: &mut Dice) -> i128 {
        let (low, high) = leaf.layout.limits();
        let domain = C::DOMAIN;
        let nudge = [0, 0, 0, -1, 1][dice.next() as usize % 5];
        let boundaries = domain.boundaries.binary_search_by_key(&leaf.place, |b| b.0);
        let boundaries = boundaries.map_or(&[][..], |index| domain.boundaries[index].1);
        let roll = dice.next() % 16;
        let drawn = match (leaf.layout, roll) {
            _ if leaf.presence => Some((roll < 10).into()),
            (Layout::Choice(_), _) => None,
            _ if !boundaries.is_empty() && dice.next() % 8 < 6 => {
                dice.pick(boundaries).map(|&a| match roll {
                    0 => a + [-1, 1][dice.next() as usize % 2],
                    1 | 2 => a + nudge,
                    3 | 4 => {
                        let b = dice.pick(boundaries).map_or(a, |&b| b);
                        dice.between(a, b)
                    }
                    _ => a,
                })
            }
            // Contracts compare values with each other as often as with constants.
            (_, 0..5) => (0..8).find_map(|_| {
                let other = dice.pick(&self.leaves)?;
                let alike = other.layout == leaf.layout && other.place != leaf.place;
                alike.then(|| other.get(cells) + nudge)
            }),
            (_, 5) => None,
            (Layout::F32 | Layout::F64, _) => {
                let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0];
                let plain = dice.between(-2000, 2000) as f64 / 8.0;
                let (value, nudge) = match roll {
                    6 => (odd[dice.next() as usize % odd.len()], 0),
                    7..13 => (dice.pick(domain.floats).map_or(plain, |&f| f), nudge),
                    _ => (plain, 0),
                };
                // Neighbouring floats have neighbouring bits.
                Some(match leaf.layout {
                    Layout::F32 => i128::from((value as f32).to_bits()) + nudge,
                    _ => i128::from(value.to_bits()) + nudge,
                })
            }
            (_, 6) => Some([low, high][dice.next() as usize % 2] + nudge),
            (_, 7..13) if !domain.integers.is_empty() => {
                dice.pick(domain.integers).map(|value| value + nudge)
            }
            _ => Some(dice.between(-3, 10)),
        };
        drawn.unwrap_or_else(|| dice.between(low, high))
    }

    /// Meets a goal's comparisons one after another, and half of the time misses one narrowly.
    fn steer(&self, goal: usize, cells: &mut [u32], dice: &mut Dice) {
        let (mut pending, mut involved) = (vec![goal], Vec::new());
        for _ in 0..GOALS {
            let Some(goal) = pending.pop() else { break };
            match C::DOMAIN.goals[goal] {
                Goal::All(parts) => pending.extend(parts.iter().rev()),
                Goal::Any(parts) => pending.extend(dice.pick(parts)),
                goal @ (Goal::Equal(terms, bound) | Goal::AtLeast(terms, bound)) => {
                    let leaf =
                        |place| self.leaves[self.leaves.partition_point(|l| l.place < place)];
                    let mut terms: Vec<_> = terms
                        .iter()
                        .map(|&(place, factor)| (leaf(place), factor))
                        .collect();
                    let first = dice.next() as usize % terms.len();
                    terms.rotate_left(first);
                    terms.sort_by_key(|(_, factor)| -factor.abs());
                    let drawn = terms.iter().filter(|term| term.0.place >= self.start());
                    involved.extend(drawn.clone().map(|term| term.0));
                    let shortfall = |cells: &[u32]| {
                        bound
                            - terms
                                .iter()
                                .map(|(leaf, factor)| leaf.get(cells) * factor)
                                .sum::<i128>()
                    };
                    if matches!(goal, Goal::AtLeast(..)) && shortfall(cells) <= 0 {
                        continue;
                    }
                    // The bytes of a wider number are set from the most significant down.
                    if terms[0].1.abs() > 1 {
                        drawn.clone().for_each(|(leaf, _)| leaf.set(cells, 0));
                    }
                    for (leaf, factor) in drawn {
                        let value = leaf.get(cells) + shortfall(cells) / factor;
                        leaf.set(cells, value);
                    }
                }
            }
        }
        if let (Some(leaf), step @ (-1 | 1)) = (dice.pick(&involved), dice.between(-1, 2)) {
            let value = leaf.get(cells) + step;
            leaf.set(cells, value);
        }
    }

    /// Changes something that a broken assumption reads. False if none reads anything drawn.
    fn change(&self, broken: &Broken, cells: &mut [u32], dice: &mut Dice) -> bool {
        let reads = |&(clause, _): &(usize, bool)| {
            let index = C::DOMAIN.reads.binary_search_by_key(&clause, |r| r.0);
            index.map_or(&[][..], |index| C::DOMAIN.reads[index].1)
        };
        let groups = broken.0.iter().flat_map(reads).map(|r| self.within(r));
        let groups: Vec<_> = groups.filter(|group| !group.is_empty()).collect();
        let Some(&group) = dice.pick(&groups) else {
            return false;
        };
        let leaf = &group[dice.next() as usize % group.len()];
        let value = self.draw(leaf, cells, dice);
        leaf.set(cells, value);
        // Chance alone would seldom make a whole array equal or sorted.
        if let step @ -1..=1 = dice.between(-1, 6) {
            let alike = group.iter().filter(|other| other.layout == leaf.layout);
            (alike.zip(0..)).for_each(|(other, index)| other.set(cells, value + step * index));
        }
        true
    }
}

fn decode<C: Tested>(cells: &[u32]) -> (C::State, C::Inputs) {
    let (state, inputs) = cells.split_at(C::State::CELLS);
    (Cells::read(state).zip(Cells::read(inputs))).expect("every leaf is within its type")
}

fn broken<C: Tested>(cells: &[u32]) -> Broken {
    let (state, inputs) = decode::<C>(cells);
    Broken::assumptions::<C>(&state, &inputs)
}

impl<C: Tested> Strategy for Dispatches<C> {
    type Tree = Draw<C>;
    type Value = (C::State, C::Inputs);

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        let mut dice = Dice(any::<u64>().new_tree(runner)?.current());
        let mut cells = vec![0; C::State::CELLS + C::Inputs::CELLS];
        self.from.inspect(|state| state.write(&mut cells));
        let drawn = self.within(&(0..usize::MAX));
        for leaf in drawn {
            let value = self.draw(leaf, &cells, &mut dice);
            leaf.set(&mut cells, value);
        }
        let mut faults = broken::<C>(&cells);
        for _ in 0..REPAIRS {
            let mut changed = cells.clone();
            if !self.change(&faults, &mut changed, &mut dice) {
                break;
            }
            let remaining = broken::<C>(&changed);
            if remaining.0.len() <= faults.0.len() {
                (cells, faults) = (changed, remaining);
            }
        }
        if let Some(&target) = dice
            .pick(C::DOMAIN.targets)
            .filter(|_| dice.between(0, 3) > 0)
        {
            let mut tries = (0..STEERINGS).map(|_| {
                let mut steered = cells.clone();
                self.steer(target, &mut steered, &mut dice);
                steered
            });
            if let Some(steered) = tries.find(|steered| broken::<C>(steered).0.is_empty()) {
                cells = steered;
            }
        }
        Ok(Draw {
            cells,
            leaves: self.leaves.clone(),
            next: self.leaves.len() - drawn.len(),
            undo: None,
            contract: std::marker::PhantomData,
        })
    }
}

impl<C: Tested> fmt::Debug for Dispatches<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Dispatches").field(&self.from).finish()
    }
}

/// Drawn values, which shrink by making one number after another zero.
pub struct Draw<C> {
    cells: Vec<u32>,
    leaves: Rc<[Leaf]>,
    next: usize,
    undo: Option<(Leaf, i128)>,
    contract: std::marker::PhantomData<C>,
}

impl<C: Tested> ValueTree for Draw<C> {
    type Value = (C::State, C::Inputs);

    fn current(&self) -> Self::Value {
        decode::<C>(&self.cells)
    }

    fn simplify(&mut self) -> bool {
        while let Some(&leaf) = self.leaves.get(self.next) {
            self.next += 1;
            let value = leaf.get(&self.cells);
            leaf.set(&mut self.cells, 0);
            if value != 0 && broken::<C>(&self.cells).0.is_empty() {
                self.undo = Some((leaf, value));
                return true;
            }
            leaf.set(&mut self.cells, value);
        }
        false
    }

    fn complicate(&mut self) -> bool {
        let undo = self.undo.take();
        undo.inspect(|(leaf, value)| leaf.set(&mut self.cells, *value))
            .is_some()
    }
}
