//! The encoding against the evaluator, and the solver against our reading of its operators.

use std::path::Path;
use std::time::Duration;

use gumbomon_model::random::{self, Rng};
use gumbomon_model::{Evaluator, Model, Thread, Value, Values};

use crate::Settings;
use crate::encode::{Dispatch, Encoder, any_dispatch};
use crate::smt::{Assignment, Circuit, Gate, Op, Solver, Term, Terms, Undecided, mask};
use crate::sym::Sym;

/// Gives the variables behind a symbolic value the bits of a concrete one.
fn assign(t: &Terms, sym: &Sym, value: &Value, assignment: &mut Assignment) {
    let bits = match *value {
        Value::Bool(value) => value.into(),
        Value::Int(value) => value as u128,
        Value::F32(value) => value.to_bits().into(),
        Value::F64(value) => value.to_bits().into(),
        Value::Enum(index) => index as u128,
        Value::Aggregate(ref parts) => {
            let pairs = sym.parts().iter().zip(parts.iter());
            return pairs.for_each(|(sym, part)| assign(t, sym, part, assignment));
        }
    };
    let node = t.node(sym.term());
    let variable = if node.op == Op::Ite {
        node.args[1]
    } else {
        sym.term()
    };
    assignment.insert(variable, bits & mask(node.width));
}

pub fn assignment(t: &Terms, dispatch: &Dispatch, values: &Values) -> Assignment {
    let mut assignment = Assignment::new();
    for (variable, value) in values {
        let (present, payload) = dispatch[variable].payload();
        assignment.insert(present, value.is_some().into());
        value
            .iter()
            .for_each(|value| assign(t, payload, value, &mut assignment));
    }
    assignment
}

/// A thread's clauses, encoded once on free variables.
struct Encoded<'a> {
    model: &'a Model,
    thread: &'a Thread,
    t: Terms,
    dispatch: Dispatch,
    /// Whether each clause holds, and whether it fails.
    roots: Vec<Term>,
}

impl<'a> Encoded<'a> {
    fn new(model: &'a Model, thread: &'a Thread) -> Self {
        let t = Terms::default();
        let dispatch = any_dispatch(&t, model, thread).unwrap();
        let mut encoder = Encoder::new(&t, model);
        let truths = thread
            .clauses
            .iter()
            .map(|clause| encoder.clause(clause, &dispatch).unwrap());
        let roots = truths
            .flat_map(|truth| [truth.holds, truth.fails])
            .collect();
        Encoded {
            model,
            thread,
            t,
            dispatch,
            roots,
        }
    }

    /// Compares each clause's verdict with the evaluator's. Counts the true, false and undefined.
    fn compare(&self, circuit: &Circuit, values: &Values, counts: &mut [usize; 3], place: &str) {
        let (assignment, evaluator) = (
            assignment(&self.t, &self.dispatch, values),
            Evaluator::new(self.model, true),
        );
        let gates = circuit.evaluate(|gate: &Gate| match gate.op {
            Op::Tail(_) => None,
            Op::Spec { .. } => Some(1),
            _ => Some(assignment.get(&gate.term).copied().unwrap_or(0)),
        });
        for (clause, roots) in self.thread.clauses.iter().zip(circuit.roots.chunks(2)) {
            let (count, truth) = match (gates[roots[0]], gates[roots[1]]) {
                (Some(1), Some(0)) => (0, Some(true)),
                (Some(0), Some(1)) => (1, Some(false)),
                (Some(0), Some(0)) => (2, None),
                (Some(_), Some(_)) => panic!("{place}: {} both holds and fails", clause.name),
                // A quantifier went beyond what is unrolled, of which the encoding claims nothing.
                _ => continue,
            };
            counts[count] += 1;
            assert_eq!(
                truth,
                evaluator.clause(clause, values),
                "{place}: {} on {values:?}",
                clause.name
            );
        }
    }
}

#[test]
fn the_encoding_agrees_with_the_evaluator_on_random_contracts() {
    let (mut counts, models, clauses, dispatches) = ([0; 3], 400, 12, 20);
    for seed in 0..models {
        let (model, mut rng) = (
            random::model(seed as u64, clauses),
            Rng::with_seed(seed as u64),
        );
        let encoded = Encoded::new(&model, &model.threads[0]);
        let circuit = Circuit::new(&encoded.t, encoded.roots.clone());
        for _ in 0..dispatches {
            let values = random::values(&mut rng, &model, encoded.thread);
            encoded.compare(&circuit, &values, &mut counts, &format!("seed {seed}"));
        }
    }
    let total = models * clauses * dispatches;
    assert!(counts.iter().all(|&count| count > total / 50), "{counts:?}");
    assert!(counts.iter().sum::<usize>() > total * 9 / 10, "{counts:?}");
}

#[test]
fn the_encoding_agrees_with_the_evaluator_on_the_corpus_vectors() {
    let Some(corpus) = gumbomon_testkit::corpus() else {
        return;
    };
    let entries = |folder: &Path| {
        folder
            .read_dir()
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    let mut counts = [0; 3];
    for folder in entries(corpus.as_ref()) {
        for file in entries(&folder.join("expected")) {
            let Some(name) = file
                .file_name()
                .unwrap()
                .to_str()
                .unwrap()
                .strip_suffix(".vectors.jsonl")
            else {
                continue;
            };
            let options = gumbomon_compiler::Options {
                thread: Some(name.into()),
                system: None,
            };
            let sources = gumbomon_compiler::read(&[folder.join("model")]).unwrap();
            let model = gumbomon_compiler::compile(sources, &options)
                .model
                .expect(name);
            let encoded = Encoded::new(&model, &model.threads[model.thread_named(name).unwrap()]);
            let circuit = Circuit::new(&encoded.t, encoded.roots.clone());
            for line in std::fs::read_to_string(&file).unwrap().lines() {
                let vector: serde_json::Value = serde_json::from_str(line).unwrap();
                let mut values = model
                    .values_from_json(encoded.thread, &vector["values"])
                    .unwrap();
                for variable in encoded.thread.variables() {
                    (values.entry(variable)).or_insert_with(|| {
                        Some(Value::zero(&model, encoded.thread.type_of(variable)))
                    });
                }
                encoded.compare(&circuit, &values, &mut counts, name);
            }
        }
    }
    assert!(
        counts.iter().sum::<usize>() > 40_000 && !counts.contains(&0),
        "{counts:?}"
    );
}

/// With every unknown pinned, the solver must find that no gate has any value but ours.
#[test]
fn the_solver_agrees_with_us_on_every_operator() {
    let mut solver = Solver::new(&Settings::default().solver);
    if let Err(Undecided::Unavailable(reason)) = solver.version() {
        return gumbomon_testkit::skip(&reason);
    }
    let mut seen = std::collections::HashSet::new();
    for seed in 0..200 {
        let (model, mut rng) = (random::model(seed, 6), Rng::with_seed(seed));
        let encoded = Encoded::new(&model, &model.threads[0]);
        let (t, circuit) = (&encoded.t, Circuit::new(&encoded.t, encoded.roots.clone()));
        let values = circuit.under(&assignment(
            t,
            &encoded.dispatch,
            &random::values(&mut rng, &model, encoded.thread),
        ));
        let (mut pinned, mut expected) = (Vec::new(), Vec::new());
        for (gate, &value) in circuit.gates.iter().zip(&values) {
            let facts = if gate.op.is_unknown() {
                &mut pinned
            } else {
                &mut expected
            };
            facts.push(t.eq(gate.term, t.like(gate.term, value)));
            seen.insert(std::mem::discriminant(&gate.op));
        }
        pinned.push(t.not(t.and(expected)));
        let script = Circuit::new(t, pinned).script(|_| false);
        assert_eq!(
            solver.solve(&script, 0, Duration::from_secs(600)),
            Ok(None),
            "seed {seed}"
        );
    }
    // All but spec functions, which the solver sees as plain unknowns.
    assert!(seen.len() >= 28, "{}", seen.len());
}
