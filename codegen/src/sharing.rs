//! Finds the calls that are worth computing only once.

use std::collections::BTreeMap;
use std::fmt::Write;

use gumbomon_model::{BinaryOp, Expr, ExprKind};

use crate::Context;

/// The cost of a loop, or of code that cannot be seen.
pub const UNKNOWN_COST: usize = 1000;

/// Up to this cost, a call is cheaper to repeat than to remember, and the optimizer merges repeats.
const CHEAP: usize = 40;

/// Roughly how many operations an expression takes.
pub fn cost(cx: &Context, expr: &Expr) -> usize {
    let mut total = 0usize;
    expr.walk(&mut |expr| {
        total = total.saturating_add(match &expr.kind {
            ExprKind::Call(id, _) => cx.functions[*id].cost,
            ExprKind::Quantified(_) => UNKNOWN_COST,
            ExprKind::Binary(BinaryOp::Eq | BinaryOp::Ne, a, _) => cx.model.cells(a.ty),
            _ => 1,
        });
    });
    total
}

/// Identifies the value of a call.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    /// How many of the enclosing quantifiers the value depends on.
    pub level: usize,
    /// The expression, apart from its places in the source.
    shape: String,
}

/// The key of a costly call that is inside `depth` quantifiers.
pub fn key(cx: &Context, call: &Expr, depth: usize) -> Option<Key> {
    match call.kind {
        ExprKind::Call(id, _) if cx.functions[id].cost > CHEAP => {}
        _ => return None,
    }
    let (mut level, mut shape) = (0, String::new());
    call.walk(&mut |expr| {
        let operands = expr.operands().len();
        let kind = std::mem::discriminant(&expr.kind);
        let _ = write!(shape, ";{kind:?} {:?} {operands} ", expr.ty);
        let _ = match &expr.kind {
            ExprKind::Call(index, _) | ExprKind::Field(_, index) => write!(shape, "{index}"),
            ExprKind::Binary(op, ..) => write!(shape, "{op:?}"),
            // The number of a bound variable means another thing at another depth.
            ExprKind::Quantified(q) => write!(shape, "{} {} {depth}", q.universal, q.inclusive),
            leaf if operands == 0 => write!(shape, "{leaf:?}"),
            _ => Ok(()),
        };
        if let ExprKind::Bound(index) = expr.kind
            && index < depth
        {
            level = level.max(index + 1);
        }
    });
    Some(Key { level, shape })
}

/// The costly calls at `level` that these expressions may make more than once.
pub fn repeated(cx: &Context, exprs: &[&Expr], level: usize) -> Vec<Key> {
    fn count(
        cx: &Context,
        expr: &Expr,
        level: usize,
        depth: usize,
        counts: &mut BTreeMap<Key, usize>,
    ) {
        if let Some(key) = key(cx, expr, depth).filter(|key| key.level == level) {
            *counts.entry(key).or_default() += if depth > level { 2 } else { 1 };
        }
        for (index, operand) in expr.operands().into_iter().enumerate() {
            let is_body = matches!(expr.kind, ExprKind::Quantified(_)) && index == 2;
            count(cx, operand, level, depth + usize::from(is_body), counts);
        }
    }
    let mut counts = BTreeMap::new();
    for expr in exprs {
        count(cx, expr, level, level, &mut counts);
    }
    counts.retain(|_, count| *count > 1);
    counts.into_keys().collect()
}
