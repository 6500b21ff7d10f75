//! The obligations of a thread, as tasks.

mod clauses;
mod connection;
mod constrained;
pub mod implementation;
mod inductive;
mod realizable;
mod strategy;

use gumbomon_model::{Clause, Expr, ExprKind, Model, ThreadId, Variable};

use crate::Implementations;
use crate::runner::Task;

const NO_INPUT: &str = "no input meets the assumptions";
const NO_DISPATCH: &str = "no dispatch meets the contract";

pub fn of<'a>(
    model: &'a Model,
    implementations: &'a Implementations,
    id: ThreadId,
) -> Vec<Task<'a>> {
    let mut tasks = Vec::new();
    let thread = &model.threads[id];
    if !thread.clauses.is_empty() {
        tasks.extend(clauses::defined(thread, id));
        tasks.push(clauses::satisfiable(thread, id));
        tasks.extend(realizable::tasks(thread, id));
        tasks.extend(clauses::complete(thread, id));
        tasks.extend(clauses::nonvacuous(thread, id));
        tasks.extend(constrained::tasks(model, id));
        tasks.extend(inductive::tasks(thread, id));
        tasks.extend(connection::tasks(model, id));
    }
    tasks.extend(implementation::tasks(model, implementations, id));
    tasks
}

/// What an assumption says of some variables alone.
struct Part {
    clause: Clause,
    is_whole: bool,
}

impl Part {
    /// Keeps the conjuncts that mention some variables, and only the wanted ones.
    fn of(clause: &Clause, wanted: impl Fn(Variable) -> bool) -> Option<Part> {
        fn conjuncts<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) {
            match &expr.kind {
                ExprKind::And(parts) => parts.iter().for_each(|part| conjuncts(part, found)),
                _ => found.push(expr),
            }
        }
        let fits = |expr: &&Expr| expr.variables().into_iter().all(&wanted);
        let mut all = Vec::new();
        conjuncts(&clause.body, &mut all);
        let kept: Vec<_> = all.iter().copied().filter(fits).cloned().collect();
        let (is_whole, is_empty) = (kept.len() == all.len(), kept.is_empty());
        let body = Expr {
            kind: ExprKind::And(kept),
            ..clause.body
        };
        let part = Part {
            clause: Clause {
                body,
                ..clause.clone()
            },
            is_whole,
        };
        let speaks = !is_empty && !part.clause.variables().is_empty();
        (speaks && clause.when.as_ref().is_none_or(|when| fits(&when))).then_some(part)
    }

    fn subject(&self, of: &str) -> Option<String> {
        (!self.is_whole).then(|| format!("the part on {of}"))
    }
}
