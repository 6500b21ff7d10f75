//! The terms below some roots, in an order in which they can be evaluated or written out.

use std::collections::HashMap;
use std::fmt::Write;
use std::ops::Range;

use super::{Op, Term, Terms, Width};

/// Values for unknowns. One that is missing is zero.
pub type Assignment = HashMap<Term, u128>;

pub struct Gate {
    pub term: Term,
    pub op: Op,
    pub width: Width,
    args: Range<usize>,
}

pub struct Circuit {
    /// Each comes after its operands.
    pub gates: Vec<Gate>,
    /// Indices into `gates`, as operands are.
    pub roots: Vec<usize>,
    wires: Vec<usize>,
}

impl Circuit {
    pub fn new(terms: &Terms, roots: impl IntoIterator<Item = Term>) -> Self {
        let roots: Vec<_> = roots.into_iter().collect();
        let nodes = terms.nodes.borrow();
        // One more than each term's index among the gates.
        let mut places = vec![0u32; nodes.len()];
        let (mut gates, mut wires) = (Vec::new(), Vec::new());
        let mut pending: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
        while let Some((term, ready)) = pending.pop() {
            let node = &nodes[term.0 as usize];
            if places[term.0 as usize] != 0 {
                continue;
            }
            if !ready && !node.args.is_empty() {
                pending.push((term, true));
                pending.extend(node.args.iter().rev().map(|&arg| (arg, false)));
                continue;
            }
            let start = wires.len();
            wires.extend((node.args.iter()).map(|arg| places[arg.0 as usize] as usize - 1));
            gates.push(Gate {
                term,
                op: node.op,
                width: node.width,
                args: start..wires.len(),
            });
            places[term.0 as usize] = gates.len() as u32;
        }
        let roots = roots
            .iter()
            .map(|root| places[root.0 as usize] as usize - 1)
            .collect();
        Circuit {
            gates,
            roots,
            wires,
        }
    }

    pub fn args(&self, gate: &Gate) -> &[usize] {
        &self.wires[gate.args.clone()]
    }

    pub fn unknowns(&self) -> impl Iterator<Item = &Gate> {
        self.gates.iter().filter(|gate| gate.op.is_unknown())
    }

    fn operand_width(&self, gate: &Gate) -> Width {
        (self.args(gate).first()).map_or(gate.width, |&first| self.gates[first].width)
    }

    /// The value of every gate, given those of the unknowns, which are asked for in order.
    /// A gate has none if its value hangs on an unknown that has none.
    pub fn evaluate(&self, mut unknown: impl FnMut(&Gate) -> Option<u128>) -> Vec<Option<u128>> {
        let mut values: Vec<Option<u128>> = Vec::with_capacity(self.gates.len());
        let mut known = Vec::new();
        for gate in &self.gates {
            let args = self.args(gate);
            known.clear();
            known.extend(args.iter().filter_map(|&arg| values[arg]));
            values.push(match gate.op {
                op if op.is_unknown() => unknown(gate),
                Op::And if known.contains(&0) => Some(0),
                Op::Ite => values[args[0]].and_then(|test| values[args[2 - test as usize]]),
                _ if known.len() < args.len() => None,
                op => Some(op.fold(&known, self.operand_width(gate), gate.width)),
            });
        }
        values
    }

    /// The value of every gate.
    pub fn under(&self, assignment: &Assignment) -> Vec<u128> {
        let value = |gate: &Gate| Some(assignment.get(&gate.term).copied().unwrap_or(0));
        self.evaluate(value).into_iter().flatten().collect()
    }

    /// Whether the unknowns, given in order, make every root true.
    pub fn is_satisfied_by(&self, unknowns: &[u128]) -> bool {
        let mut unknowns = unknowns.iter().copied();
        let values = self.evaluate(|_| unknowns.next());
        self.roots.iter().all(|&root| values[root] == Some(1))
    }

    /// Sorts the roots, by their positions, into groups that share no linking unknown.
    pub fn groups(&self, links: impl Fn(&Gate) -> bool) -> Vec<Vec<usize>> {
        fn leader(leaders: &mut [usize], mut gate: usize) -> usize {
            while leaders[gate] != gate {
                leaders[gate] = leaders[leaders[gate]];
                gate = leaders[gate];
            }
            gate
        }
        let mut leaders: Vec<_> = (0..self.gates.len()).collect();
        let mut linked = Vec::with_capacity(self.gates.len());
        for (index, gate) in self.gates.iter().enumerate() {
            linked.push(gate.op.is_unknown() && links(gate));
            for &arg in self.args(gate) {
                if linked[arg] {
                    linked[index] = true;
                    let joined = leader(&mut leaders, arg);
                    leaders[joined] = index;
                }
            }
        }
        let (mut groups, mut places) = (Vec::<Vec<usize>>::new(), HashMap::new());
        for (position, &root) in self.roots.iter().enumerate() {
            let place = *places
                .entry(leader(&mut leaders, root))
                .or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Vec::new);
            groups[place].push(position);
        }
        groups
    }

    /// SMT-LIB that asserts every root, for all values of the `universal` unknowns. The others are
    /// declared as `v0`, `v1` and so on. No name from the model appears in it.
    pub fn script(&self, universal: impl Fn(Term) -> bool) -> String {
        let (mut declarations, mut binders, mut body) =
            (String::new(), String::new(), String::new());
        let mut names: Vec<String> = Vec::with_capacity(self.gates.len());
        let (mut declared, mut depth) = (0, 0);
        for (index, gate) in self.gates.iter().enumerate() {
            let sort = || match gate.width {
                0 => "Bool".to_owned(),
                width => format!("(_ BitVec {width})"),
            };
            let mut name = format!("t{index}");
            if !gate.op.is_unknown() {
                let args: Vec<_> = self.args(gate).iter().map(|&arg| &*names[arg]).collect();
                let text = gate.op.spell(&args, self.operand_width(gate), gate.width);
                _ = writeln!(body, "(let (({name} {text}))");
                depth += 1;
            } else if universal(gate.term) {
                _ = write!(binders, "({name} {})", sort());
            } else {
                name = format!("v{declared}");
                declared += 1;
                _ = writeln!(declarations, "(declare-const {name} {})", sort());
            }
            names.push(name);
        }
        let roots: Vec<_> = self.roots.iter().map(|&root| &*names[root]).collect();
        _ = write!(body, "(and true {}){}", roots.join(" "), ")".repeat(depth));
        let mut logic = if body.contains("to_fp") {
            "QF_FPBV"
        } else {
            "QF_BV"
        };
        if !binders.is_empty() {
            body = format!("(forall ({binders})\n{body})");
            logic = if logic == "QF_BV" { "BV" } else { "ALL" };
        }
        format!("(set-logic {logic})\n{declarations}(assert\n{body})\n")
    }
}
