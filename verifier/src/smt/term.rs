//! Formulas as a graph in which equal terms are one node, and constants are folded.
//!
//! No rule depends on the order in which terms were made, so a query has the same text, and the
//! same key in the cache, whatever was built before it.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::{Circuit, Gate, Op, Width, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Term(pub(super) u32);

pub const FALSE: Term = Term(0);
pub const TRUE: Term = Term(1);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub width: Width,
    pub args: Rc<[Term]>,
}

pub struct Terms {
    pub(super) nodes: RefCell<Vec<Node>>,
    known: RefCell<HashMap<Node, Term>>,
    unknowns: Cell<u32>,
    work: Cell<usize>,
}

impl Default for Terms {
    fn default() -> Self {
        let terms = Terms {
            nodes: RefCell::default(),
            known: RefCell::default(),
            unknowns: Cell::new(0),
            work: Cell::new(0),
        };
        assert_eq!([0, 1].map(|bit| terms.constant(bit, 0)), [FALSE, TRUE]);
        terms
    }
}

impl Terms {
    pub fn node(&self, term: Term) -> Node {
        self.nodes.borrow()[term.0 as usize].clone()
    }

    pub fn width(&self, term: Term) -> Width {
        self.nodes.borrow()[term.0 as usize].width
    }

    pub fn as_constant(&self, term: Term) -> Option<u128> {
        match self.nodes.borrow()[term.0 as usize].op {
            Op::Const(value) => Some(value),
            _ => None,
        }
    }

    /// A count of the steps spent on building terms, for those who must give up on too many.
    pub fn work(&self) -> usize {
        self.work.get()
    }

    pub fn spend(&self, steps: usize) {
        self.work.set(self.work.get().saturating_add(steps));
    }

    fn intern(&self, op: Op, args: &[Term], width: Width) -> Term {
        let args = args.into();
        let mut known = self.known.borrow_mut();
        let entry = known.entry(Node { op, width, args });
        *entry.or_insert_with_key(|node| {
            let mut nodes = self.nodes.borrow_mut();
            nodes.push(node.clone());
            Term(nodes.len() as u32 - 1)
        })
    }

    pub fn constant(&self, value: u128, width: Width) -> Term {
        self.intern(Op::Const(value & mask(width)), &[], width)
    }

    fn serial(&self) -> u32 {
        self.unknowns.replace(self.unknowns.get() + 1)
    }

    /// A new variable.
    pub fn var(&self, width: Width) -> Term {
        self.intern(Op::Var(self.serial()), &[], width)
    }

    /// A new [`Op::Tail`].
    pub fn tail(&self, reached: Term) -> Term {
        self.intern(Op::Tail(self.serial()), &[reached], 0)
    }

    /// Applies an operator whose result has the given width.
    pub fn apply(&self, op: Op, args: &[Term], width: Width) -> Term {
        self.spend(1);
        match (op, args) {
            _ if op.is_unknown() => return self.intern(op, args, width),
            (Op::Not, &[a]) => return self.not(a),
            (Op::And, _) => return self.and(args.iter().copied()),
            (Op::Ite, &[TRUE, a, _] | &[FALSE, _, a]) => return a,
            (Op::Ite, &[_, a, b]) if a == b => return a,
            (Op::Ite, &[c, a, b]) if width == 0 => {
                return self.or([self.and([c, a]), self.and([self.not(c), b])]);
            }
            (Op::Eq, &[a, b]) if a == b => return TRUE,
            (Op::Eq, &[TRUE, a] | &[a, TRUE]) => return a,
            (Op::Eq, &[FALSE, a] | &[a, FALSE]) => return self.not(a),
            (Op::Lt(_), &[a, b]) if a == b => return FALSE,
            (Op::Resize(_), &[a]) if self.width(a) == width => return a,
            _ => {}
        }
        let constants: Option<Vec<_>> = args.iter().map(|&arg| self.as_constant(arg)).collect();
        match constants {
            Some(values) => {
                let from = args.first().map_or(width, |&first| self.width(first));
                self.constant(op.fold(&values, from, width), width)
            }
            None => self.intern(op, args, width),
        }
    }

    pub fn not(&self, term: Term) -> Term {
        match term {
            TRUE => FALSE,
            FALSE => TRUE,
            _ => (self.negated(term)).unwrap_or_else(|| self.intern(Op::Not, &[term], 0)),
        }
    }

    fn negated(&self, term: Term) -> Option<Term> {
        let node = &self.nodes.borrow()[term.0 as usize];
        (node.op == Op::Not).then(|| node.args[0])
    }

    pub fn and(&self, parts: impl IntoIterator<Item = Term>) -> Term {
        let (mut kept, mut seen) = (Vec::new(), HashSet::new());
        for part in parts {
            match part {
                FALSE => return FALSE,
                TRUE => {}
                _ => kept.extend(seen.insert(part).then_some(part)),
            }
        }
        let opposed = |&part: &Term| self.negated(part).is_some_and(|it| seen.contains(&it));
        match kept[..] {
            [] => TRUE,
            [only] => only,
            _ if kept.iter().any(opposed) => FALSE,
            _ => self.intern(Op::And, &kept, 0),
        }
    }

    pub fn or(&self, parts: impl IntoIterator<Item = Term>) -> Term {
        self.not(self.and(parts.into_iter().map(|part| self.not(part))))
    }

    pub fn implies(&self, premise: Term, conclusion: Term) -> Term {
        self.or([self.not(premise), conclusion])
    }

    pub fn ite(&self, condition: Term, yes: Term, no: Term) -> Term {
        self.apply(Op::Ite, &[condition, yes, no], self.width(yes))
    }

    pub fn eq(&self, a: Term, b: Term) -> Term {
        self.test(Op::Eq, a, b)
    }

    /// A comparison.
    pub fn test(&self, op: Op, a: Term, b: Term) -> Term {
        self.apply(op, &[a, b], 0)
    }

    /// An operator whose result is as wide as its operands.
    pub fn compute(&self, op: Op, a: Term, b: Term) -> Term {
        self.apply(op, &[a, b], self.width(a))
    }

    /// A constant as wide as a term.
    pub fn like(&self, term: Term, value: u128) -> Term {
        self.constant(value, self.width(term))
    }

    /// Rebuilds a term with some of its variables replaced.
    pub fn substitute(&self, root: Term, replace: impl Fn(Term) -> Option<Term>) -> Term {
        let circuit = Circuit::new(self, [root]);
        let mut rebuilt: Vec<Term> = Vec::with_capacity(circuit.gates.len());
        for gate in &circuit.gates {
            let args: Vec<_> = circuit.args(gate).iter().map(|&arg| rebuilt[arg]).collect();
            let replaced = matches!(gate.op, Op::Var(_)).then(|| replace(gate.term));
            rebuilt.push(
                replaced
                    .flatten()
                    .unwrap_or_else(|| self.rebuild(gate, &args)),
            );
        }
        rebuilt[circuit.roots[0]]
    }

    /// A gate's operator on other operands.
    pub fn rebuild(&self, gate: &Gate, args: &[Term]) -> Term {
        match gate.op {
            Op::Const(_) | Op::Var(_) => gate.term,
            // What it stands for may have depended on what was replaced.
            Op::Tail(_) => self.tail(args[0]),
            op => self.apply(op, args, gate.width),
        }
    }

    /// The operands of nested conjunctions, in order.
    pub fn conjuncts(&self, root: Term) -> Vec<Term> {
        let (mut found, mut pending, mut seen) = (Vec::new(), vec![root], HashSet::new());
        while let Some(term) = pending.pop() {
            let node = self.node(term);
            match node.op {
                _ if !seen.insert(term) => {}
                Op::And => pending.extend(node.args.iter().rev()),
                _ => found.push(term),
            }
        }
        found
    }
}
