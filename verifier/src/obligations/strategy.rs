//! Generalizes one good result into a strategy: results as functions of the inputs.
//!
//! Any strategy is sound, so all of this is heuristic. It reads the equations and bounds that made
//! the guarantees true in the example, and solves them for the results.

use std::collections::HashMap;

use super::realizable::Results;
use crate::smt::{Assignment, Circuit, Gate, Op, Term, Terms, signed};

/// After this many passes over the formula, the remaining results keep the example's values.
const MAX_PASSES: usize = 24;

/// A condition on the inputs under which `goal` can be met. It is true of the example's inputs.
pub fn served(t: &Terms, goal: Term, example: &Assignment, results: &Results) -> Term {
    let circuit = Circuit::new(t, [goal]);
    let values = evaluate(&circuit, example);
    let mut solver = Equations {
        t,
        circuit: &circuit,
        values,
        results,
        solved: HashMap::new(),
        images: vec![None; circuit.gates.len()],
    };
    let general = solver.solve();
    let check = Circuit::new(t, [general]);
    if evaluate(&check, example)[check.roots[0]] == 1 {
        return general;
    }
    let constant = |var| t.like(var, example.get(&var).copied().unwrap_or(0));
    t.substitute(goal, |var| {
        results.contains_key(&var).then(|| constant(var))
    })
}

fn evaluate(circuit: &Circuit, example: &Assignment) -> Vec<u128> {
    let value = |gate: &Gate| {
        Some(
            example
                .get(&gate.term)
                .copied()
                .unwrap_or(gate.op.is_opaque().into()),
        )
    };
    circuit.evaluate(value).into_iter().flatten().collect()
}

struct Equations<'a> {
    t: &'a Terms,
    circuit: &'a Circuit,
    /// Each gate's value in the example.
    values: Vec<u128>,
    results: &'a Results,
    solved: HashMap<Term, Term>,
    /// Each gate in terms of the inputs, once all the results in it are solved.
    images: Vec<Option<Term>>,
}

impl Equations<'_> {
    fn solve(&mut self) -> Term {
        let circuit = self.circuit;
        self.propagate();
        let atoms = self.atoms();
        for _ in 0..MAX_PASSES {
            let before = self.solved.len();
            atoms.iter().for_each(|&atom| self.equation(atom));
            if self.solved.len() == before {
                self.bounds(&atoms);
            }
            if self.solved.len() == before {
                // Fixing one result may leave an equation with a single unknown.
                let open = |&&atom: &&usize| {
                    self.images[atom].is_none() && !circuit.args(&circuit.gates[atom]).is_empty()
                };
                let Some(&(mut gate)) = atoms.iter().find(open) else {
                    break;
                };
                while let Some(&arg) = circuit
                    .args(&circuit.gates[gate])
                    .iter()
                    .find(|&&arg| self.images[arg].is_none())
                {
                    gate = arg;
                }
                self.fix(gate);
            }
            self.propagate();
        }
        (0..circuit.gates.len()).for_each(|gate| self.fix(gate));
        self.propagate();
        self.images[circuit.roots[0]].expect("every result is solved")
    }

    /// Gives an unsolved result its value in the example.
    fn fix(&mut self, index: usize) {
        let gate = &self.circuit.gates[index];
        if self.results.get(&gate.term) == Some(&gate.term) {
            (self.solved.entry(gate.term))
                .or_insert_with(|| self.t.like(gate.term, self.values[index]));
        }
    }

    fn propagate(&mut self) {
        for (index, gate) in self.circuit.gates.iter().enumerate() {
            self.images[index] = self.images[index].or_else(|| match gate.op {
                Op::Var(_) if self.results.contains_key(&gate.term) => {
                    self.solved.get(&gate.term).copied()
                }
                _ => {
                    let args = self.circuit.args(gate).iter().map(|&arg| self.images[arg]);
                    Some(self.t.rebuild(gate, &args.collect::<Option<Vec<_>>>()?))
                }
            });
        }
    }

    /// The tests on results whose values in the example are enough to make the goal true.
    fn atoms(&self) -> Vec<usize> {
        let (mut atoms, mut pending) = (Vec::new(), self.circuit.roots.clone());
        let mut seen = vec![false; self.values.len()];
        while let Some(index) = pending.pop() {
            let gate = &self.circuit.gates[index];
            let args = self.circuit.args(gate).iter().copied();
            match gate.op {
                _ if std::mem::replace(&mut seen[index], true) || self.images[index].is_some() => {}
                Op::And if self.values[index] == 0 => {
                    let reasons = args.filter(|&arg| self.values[arg] == 0);
                    pending.extend(reasons.min_by_key(|&arg| self.images[arg].is_none()));
                }
                Op::And | Op::Not => pending.extend(args.rev()),
                _ => atoms.push(index),
            }
        }
        atoms
    }

    fn equation(&mut self, atom: usize) {
        let gate = &self.circuit.gates[atom];
        let &[a, b] = self.circuit.args(gate) else {
            return;
        };
        for (unknown, known) in [(a, b), (b, a)] {
            match (gate.op, self.values[atom], self.images[known]) {
                (Op::Eq | Op::FloatEq, 1, Some(known)) => self.isolate(unknown, known),
                (Op::Eq, 0, Some(known)) if self.t.width(known) == 0 => {
                    self.isolate(unknown, self.t.not(known))
                }
                _ => {}
            }
        }
    }

    /// Solves `gate == target` for the one result in the gate, if it is plain how.
    fn isolate(&mut self, index: usize, target: Term) {
        let (t, gate) = (self.t, &self.circuit.gates[index]);
        if let Some(&variable) = self.results.get(&gate.term) {
            self.solved.entry(variable).or_insert(target);
            return;
        }
        match (gate.op, self.circuit.args(gate)) {
            (Op::Not, &[a]) => self.isolate(a, t.not(target)),
            (Op::Resize(_), &[a]) => {
                self.isolate(a, t.apply(gate.op, &[target], self.circuit.gates[a].width))
            }
            (op, &[a, b]) => match (op, self.images[a], self.images[b]) {
                (Op::Add, None, Some(known)) => self.isolate(a, t.compute(Op::Sub, target, known)),
                (Op::Add, Some(known), None) => self.isolate(b, t.compute(Op::Sub, target, known)),
                (Op::Sub, None, Some(known)) => self.isolate(a, t.compute(Op::Add, target, known)),
                (Op::Sub, Some(known), None) => self.isolate(b, t.compute(Op::Sub, known, target)),
                _ => {}
            },
            _ => {}
        }
    }

    /// Sets each bounded result to its greatest lower bound, or else to its least upper one.
    fn bounds(&mut self, atoms: &[usize]) {
        let (t, mut bounds) = (self.t, Vec::new());
        for &atom in atoms {
            let gate = &self.circuit.gates[atom];
            let (Op::Lt(_) | Op::FloatLt, &[a, b]) = (gate.op, self.circuit.args(gate)) else {
                continue;
            };
            let strict = self.values[atom];
            let (low, high) = if strict == 1 { (a, b) } else { (b, a) };
            let number = |side: usize| match gate.op {
                Op::Lt(false) => self.values[side] as i128,
                _ => signed(self.values[side], self.circuit.gates[side].width),
            };
            let slack = number(high).abs_diff(number(low)).wrapping_sub(strict);
            let step = |op, known| t.compute(op, known, t.like(known, strict));
            match (self.images[low], self.images[high]) {
                (Some(known), None) => bounds.push(((0, slack), high, step(Op::Add, known))),
                (None, Some(known)) => bounds.push(((1, slack), low, step(Op::Sub, known))),
                _ => {}
            }
        }
        bounds.sort_by_key(|&(rank, ..)| rank);
        bounds
            .into_iter()
            .for_each(|(_, gate, bound)| self.isolate(gate, bound));
    }
}
