//! Decides formulas by the cheapest means: guessing, remembering, and then the solver.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::cache::Entry;
use super::solver::Answer;
use super::symmetry;
use super::{
    Assignment, Cache, Circuit, FALSE, Gate, Op, Solver, TRUE, Term, Terms, Undecided, mask,
};

/// The most assignments that are guessed for one formula, and the most gates evaluated for them.
const GUESSES: usize = 24;
const GUESSED_GATES: usize = 20_000;

/// The answers of this run, by key.
pub type Memo = Mutex<HashMap<String, Entry>>;

pub struct Prover<'a> {
    solver: RefCell<Solver>,
    cache: &'a Cache,
    memo: &'a Memo,
    /// The answers by term, so a prover serves one set of terms.
    parts: RefCell<HashMap<Term, Option<Assignment>>>,
    /// Whether a query that timed out in an earlier run is given up at once.
    trusts_timeouts: bool,
    /// The solver time that was granted, and what is left of it.
    granted: Cell<Duration>,
    left: Cell<Duration>,
}

impl<'a> Prover<'a> {
    pub fn new(solver: Solver, cache: &'a Cache, memo: &'a Memo, trusts_timeouts: bool) -> Self {
        let (parts, granted, left) = Default::default();
        Prover {
            solver: solver.into(),
            cache,
            memo,
            parts,
            trusts_timeouts,
            granted,
            left,
        }
    }

    /// Sets the solver time that the following queries share.
    pub fn grant(&self, time: Duration) {
        self.granted.set(time);
        self.left.set(time);
    }

    /// Values that make a formula true, if there are any. They have been checked to do so.
    pub fn satisfy(&self, terms: &Terms, formula: Term) -> Result<Option<Assignment>, Undecided> {
        let formula = terms.and([formula, congruence(terms, formula)]);
        // Parts that share no unknown are solved apart: each is smaller, and many recur.
        let conjuncts = terms.conjuncts(formula);
        let mut assignment = Ok(Assignment::new());
        for group in Circuit::new(terms, conjuncts.iter().copied()).groups(|_| true) {
            let part = terms.and(group.iter().map(|&index| conjuncts[index]));
            match (self.satisfy_part(terms, part), &mut assignment) {
                (Ok(None), _) => return Ok(None),
                (Ok(Some(values)), Ok(all)) => all.extend(values),
                (Err(undecided), Ok(_)) => assignment = Err(undecided),
                (_, Err(_)) => {}
            }
        }
        assignment.map(Some)
    }

    fn satisfy_part(&self, terms: &Terms, part: Term) -> Result<Option<Assignment>, Undecided> {
        if let Some(known) = self.parts.borrow().get(&part) {
            return Ok(known.clone());
        }
        let reduced = symmetry::reduce(terms, part);
        let circuit = Circuit::new(terms, [reduced]);
        let is_model = |values: &[u128]| {
            let fits = |(gate, &value): (&Gate, &u128)| value <= mask(gate.width);
            circuit.unknowns().zip(values).all(fits) && circuit.is_satisfied_by(values)
        };
        let answer = match guess(&circuit) {
            None if reduced != FALSE => self.solve(
                &circuit.script(|_| false),
                circuit.unknowns().count(),
                is_model,
            )?,
            guessed => guessed,
        };
        let assignment = answer.map(|values| {
            let pairs = circuit.unknowns().map(|gate| gate.term).zip(values);
            pairs.filter(|&(_, value)| value != 0).collect()
        });
        self.parts.borrow_mut().insert(part, assignment.clone());
        Ok(assignment)
    }

    /// Values that, the solver says, make a formula true whatever the `universal` variables are.
    pub fn satisfy_for_all(
        &self,
        terms: &Terms,
        formula: Term,
        universal: impl Fn(Term) -> bool,
    ) -> Result<Option<Assignment>, Undecided> {
        let circuit = Circuit::new(terms, [formula]);
        if circuit.unknowns().any(|gate| gate.op.is_opaque()) {
            let reason = "the answer depends on a spec function or an unbounded quantifier";
            return Err(Undecided::Unknown(reason.into()));
        }
        let unknowns = circuit.unknowns().map(|gate| gate.term);
        let free: Vec<_> = unknowns.filter(|&term| !universal(term)).collect();
        let answer = self.solve(&circuit.script(universal), free.len(), |_| true)?;
        Ok(answer.map(|values| free.into_iter().zip(values).collect()))
    }

    fn solve(
        &self,
        script: &str,
        constants: usize,
        is_model: impl Fn(&[u128]) -> bool,
    ) -> Result<Answer, Undecided> {
        let key = self.cache.key(script);
        let memo = || self.memo.lock().expect("no holder panics");
        let remembered = memo().get(&key).cloned();
        let granted = self.granted.get().as_millis();
        match remembered.or_else(|| self.cache.read(&key)) {
            Some(Entry::Unsat) => return Ok(None),
            Some(Entry::Sat(values)) if is_model(&values) => return Ok(Some(values)),
            Some(Entry::Timeout(time)) if self.trusts_timeouts && time >= granted => {
                return Err(Undecided::Timeout);
            }
            _ if self.left.get().is_zero() => return Err(Undecided::Timeout),
            _ => {}
        }
        let start = Instant::now();
        let answer = (self.solver.borrow_mut()).solve(script, constants, self.left.get());
        self.left
            .set(self.left.get().saturating_sub(start.elapsed()));
        let entry = match &answer {
            Ok(None) => Entry::Unsat,
            Ok(Some(values)) if is_model(values) => Entry::Sat(values.clone()),
            Ok(Some(_)) => {
                return Err(Undecided::Unknown(
                    "the solver's values do not satisfy the query".into(),
                ));
            }
            Err(Undecided::Timeout) if self.trusts_timeouts => Entry::Timeout(granted),
            Err(_) => return answer,
        };
        self.cache.write(&key, &entry);
        memo().insert(key, entry);
        answer
    }
}

/// That spec functions give equal results for equal arguments.
fn congruence(terms: &Terms, formula: Term) -> Term {
    let circuit = Circuit::new(terms, [formula]);
    let calls: Vec<_> = (circuit.unknowns())
        .filter(|gate| matches!(gate.op, Op::Spec { .. }))
        .collect();
    let mut facts = vec![TRUE];
    for (index, a) in calls.iter().enumerate() {
        for b in calls[..index].iter().filter(|b| b.op == a.op) {
            let pairs = circuit.args(a).iter().zip(circuit.args(b));
            let same = pairs.map(|(&a, &b)| terms.eq(circuit.gates[a].term, circuit.gates[b].term));
            facts.push(terms.implies(terms.and(same), terms.eq(a.term, b.term)));
        }
    }
    terms.and(facts)
}

/// Tries zeros, and then numbers near the formula's own constants. That settles most satisfiable
/// queries, with values that are easier to read than the solver's.
fn guess(circuit: &Circuit) -> Option<Vec<u128>> {
    let widths: Vec<_> = circuit.unknowns().map(|gate| gate.width).collect();
    let mut values = vec![0; widths.len()];
    let mut pool = vec![0, 1, 2];
    for gate in &circuit.gates {
        if let (Op::Const(value), 1..) = (gate.op, gate.width) {
            let value = super::signed(value, gate.width) as u128;
            pool.extend([value, value, value.wrapping_add(1), value.wrapping_sub(1)]);
        }
    }
    let mut rng = fastrand::Rng::with_seed(0);
    for _ in 0..(GUESSED_GATES / circuit.gates.len()).clamp(2, GUESSES) {
        if circuit.is_satisfied_by(&values) {
            return Some(values);
        }
        for (value, &width) in values.iter_mut().zip(&widths) {
            *value = match width {
                0..8 => rng.u8(..).into(),
                // Long arrays stay mostly zero.
                _ if rng.u32(..widths.len() as u32) > 32 => 0,
                _ => pool[rng.u32(..pool.len() as u32) as usize],
            } & mask(width);
        }
    }
    None
}
