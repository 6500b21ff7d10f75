//! Puts each function after those that it calls, and refuses recursion and calls that go too deep.

use gumbomon_model::{Expr, ExprKind, FunctionId, Model};

use crate::Diagnostic;
use crate::limits::MAX_EVALUATION_DEPTH;

pub fn functions(model: &mut Model, found: &mut Vec<Diagnostic>) {
    let order = callees_first(model, found);
    let mut depths = vec![0; order.len()];
    let mut renumbered = vec![0; order.len()];
    for (position, &id) in order.iter().enumerate() {
        renumbered[id] = position;
        if let Some(body) = &model.functions[id].body {
            depths[id] = checked_depth(body, &depths, found);
        }
    }
    let clauses = model
        .threads
        .iter_mut()
        .flat_map(|thread| &mut thread.clauses);
    let assertions = model
        .compositions
        .iter_mut()
        .flat_map(|c| &mut c.assertions);
    let contracts = clauses
        .flat_map(|clause| clause.when.iter_mut().chain([&mut clause.body]))
        .chain(assertions.map(|assertion| &mut assertion.body));
    for expr in contracts {
        checked_depth(expr, &depths, found);
        renumber(expr, &renumbered);
    }
    for body in model
        .functions
        .iter_mut()
        .flat_map(|function| &mut function.body)
    {
        renumber(body, &renumbered);
    }
    for id in model.types.iter_mut().flat_map(|ty| &mut ty.invariants) {
        *id = renumbered[*id];
    }
    let mut numbered: Vec<_> = renumbered.iter().zip(model.functions.drain(..)).collect();
    numbered.sort_by_key(|(position, _)| **position);
    model.functions = numbered.into_iter().map(|(_, function)| function).collect();
}

/// A depth-first search with a stack of its own, since a chain of calls can be of any length.
fn callees_first(model: &Model, found: &mut Vec<Diagnostic>) -> Vec<FunctionId> {
    #[derive(Clone, Copy, PartialEq)]
    enum Mark {
        New,
        Open,
        Done,
    }
    let calls = |id: FunctionId| {
        let mut calls = Vec::new();
        if let Some(body) = &model.functions[id].body {
            body.walk(&mut |expr| {
                if let ExprKind::Call(callee, _) = expr.kind {
                    calls.push((callee, expr.span));
                }
            });
        }
        calls.into_iter()
    };
    let mut marks = vec![Mark::New; model.functions.len()];
    let mut order = Vec::new();
    for first in 0..marks.len() {
        if marks[first] != Mark::New {
            continue;
        }
        marks[first] = Mark::Open;
        let mut stack = vec![(first, calls(first))];
        while let Some((caller, remaining)) = stack.last_mut() {
            let caller = *caller;
            match remaining
                .next()
                .map(|(callee, span)| (callee, span, marks[callee]))
            {
                None => {
                    marks[caller] = Mark::Done;
                    order.push(caller);
                    stack.pop();
                }
                Some((callee, _, Mark::New)) => {
                    marks[callee] = Mark::Open;
                    stack.push((callee, calls(callee)));
                }
                Some((callee, span, Mark::Open)) => {
                    let name = |id: FunctionId| &model.functions[id].name;
                    let mut message = format!("`{}` calls itself", name(callee));
                    if callee != caller {
                        message += &format!(" through `{}`", name(caller));
                    }
                    let help = "functions cannot be recursive; a quantifier may serve instead";
                    found.push(Diagnostic::error(span, message).help(help));
                }
                Some((_, _, Mark::Done)) => {}
            }
        }
    }
    order
}

/// Only the first function to pass the limit is reported, not each that calls it.
fn checked_depth(expr: &Expr, depths: &[usize], found: &mut Vec<Diagnostic>) -> usize {
    let depth = depth(expr, depths);
    let mut was_reported = false;
    expr.walk(&mut |part| {
        was_reported |=
            matches!(part.kind, ExprKind::Call(id, _) if depths[id] > MAX_EVALUATION_DEPTH);
    });
    if depth > MAX_EVALUATION_DEPTH && !was_reported {
        let message = format!(
            "an expression and the functions that it calls may be nested at most \
             {MAX_EVALUATION_DEPTH} levels deep"
        );
        found.push(Diagnostic::error(expr.span, message));
    }
    depth
}

fn depth(expr: &Expr, depths: &[usize]) -> usize {
    let callee = match expr.kind {
        ExprKind::Call(id, _) => depths[id],
        _ => 0,
    };
    let operands = expr
        .operands()
        .into_iter()
        .map(|operand| depth(operand, depths));
    1 + operands.fold(callee, usize::max)
}

fn renumber(expr: &mut Expr, ids: &[FunctionId]) {
    use ExprKind::*;
    let operands: Vec<&mut Expr> = match &mut expr.kind {
        Bool(_) | Int(_) | Float(_) | Enum(_) | Variable(_) | HasEvent(_) | Param(_) | Bound(_) => {
            return;
        }
        Call(id, arguments) => {
            *id = ids[*id];
            arguments.iter_mut().collect()
        }
        Aggregate(parts) | And(parts) | Or(parts) => parts.iter_mut().collect(),
        Field(a, _) | Size(a) | Not(a) | Negate(a) | Complement(a) | Cast(a) => vec![a],
        Index(a, b) | Implies(a, b) | Binary(_, a, b) => vec![a, b],
        If(a, b, c) => vec![a, b, c],
        Quantified(q) => vec![&mut q.low, &mut q.high, &mut q.body],
    };
    for operand in operands {
        renumber(operand, ids);
    }
}
