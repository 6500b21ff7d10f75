//! Shrinks formulas that compare long arrays element by element.
//!
//! Most bytes of a network frame occur only in equations with the same byte of other frames, and
//! those only in conjunctions. Call a connected set of such variables a *column*. Columns whose
//! equations have the same form, in the same conjunctions, are interchangeable: swapping their
//! values changes the value of no conjunction. Each conjunction that is false needs one column to
//! make it so, and a column of zeros makes none false. So if the formula can be satisfied, it can
//! with as many of those columns as they have conjunctions, and the rest zero.

use std::collections::{HashMap, HashSet};

use super::{Circuit, Op, Term, Terms};

/// Smaller formulas are not worth the search.
const MIN_GATES: usize = 500;

/// A formula that can be satisfied exactly if this one can, by the same values and further zeros.
pub fn reduce(terms: &Terms, formula: Term) -> Term {
    let circuit = Circuit::new(terms, [formula]);
    let gates = &circuit.gates;
    // Substitution renames a tail, whose value the caller may need.
    if gates.len() < MIN_GATES || gates.iter().any(|gate| matches!(gate.op, Op::Tail(_))) {
        return formula;
    }
    let mut users = vec![Vec::new(); gates.len()];
    for (index, gate) in gates.iter().enumerate() {
        circuit
            .args(gate)
            .iter()
            .for_each(|&arg| users[arg].push(index));
    }
    let is_var = |&index: &usize| matches!(gates[index].op, Op::Var(_));
    let is_plain_equation = |index: usize| {
        gates[index].op == Op::Eq
            && circuit.args(&gates[index]).iter().all(is_var)
            && users[index].iter().all(|&user| gates[user].op == Op::And)
    };

    let (mut seen, mut kept, mut zeros) =
        (vec![false; gates.len()], HashMap::new(), HashSet::new());
    for first in (0..gates.len()).filter(is_var) {
        if std::mem::replace(&mut seen[first], true) {
            continue;
        }
        // The column's variables, and each use of one: the operands by position, and where it is.
        let (mut column, mut form, mut is_plain, mut next) = (vec![first], Vec::new(), true, 0);
        let mut positions = HashMap::from([(first, 0)]);
        while let Some(&variable) = column.get(next) {
            next += 1;
            for &user in &users[variable] {
                if !is_plain_equation(user) {
                    is_plain = false;
                    continue;
                }
                let operands = [0, 1].map(|side| {
                    let operand = circuit.args(&gates[user])[side];
                    *positions.entry(operand).or_insert_with(|| {
                        seen[operand] = true;
                        column.push(operand);
                        column.len() - 1
                    })
                });
                form.push((operands, &users[user]));
            }
        }
        if is_plain {
            let conjunctions: HashSet<_> = form.iter().flat_map(|equation| equation.1).collect();
            let needed = conjunctions.len();
            let count = kept.entry((gates[first].width, form)).or_insert(0);
            *count += 1;
            if *count > needed {
                zeros.extend(column.iter().map(|&variable| gates[variable].term));
            }
        }
    }
    match zeros.is_empty() {
        true => formula,
        false => terms.substitute(formula, |var| {
            zeros.contains(&var).then(|| terms.like(var, 0))
        }),
    }
}
