//! Typed expressions.
//!
//! An expression has a value or is *undefined*. Unless a variant says otherwise, it is undefined
//! whenever an operand is.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{FunctionId, Span, Type, Variable};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    /// For a part that the compiler derived, the construct it was derived from.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExprKind {
    Bool(bool),
    /// Within the range of its type.
    Int(i128),
    /// The bits of an `f64`. For an `F32`, a value that `f32` holds exactly.
    Float(u64),
    /// An enumerator's index.
    Enum(usize),
    /// An array's elements or a struct's fields.
    Aggregate(Vec<Expr>),
    /// For an event data port, its payload: undefined when the port is empty.
    Variable(Variable),
    HasEvent(Variable),
    /// A parameter of the enclosing function.
    Param(usize),
    /// The variable of an enclosing quantifier, counted from the outermost.
    Bound(usize),
    Field(Box<Expr>, usize),
    /// Undefined out of range. The index has any integer type.
    Index(Box<Expr>, Box<Expr>),
    /// An array's length, as an `Index`.
    Size(Box<Expr>),
    Not(Box<Expr>),
    /// Undefined on integer overflow.
    Negate(Box<Expr>),
    /// Flips every bit of an integer.
    Complement(Box<Expr>),
    /// Kleene conjunction: false if any operand is false, whatever the others are.
    And(Vec<Expr>),
    /// Kleene disjunction: true if any operand is true, whatever the others are.
    Or(Vec<Expr>),
    /// `Or([Not(a), b])`.
    Implies(Box<Expr>, Box<Expr>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Undefined if the condition is, or the branch that it picks.
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    Quantified(Box<Quantified>),
    /// Undefined if an argument is, even one that the body does not use.
    Call(FunctionId, Vec<Expr>),
    /// Rust's `as` from a Boolean or a number to this expression's numeric type.
    Cast(Box<Expr>),
}

/// Both operands have one type, except that a shift's distance has any integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    /// On any type, part by part. Floats compare as in IEEE 754. Exclusive or is `Ne` on Booleans.
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    /// Integer arithmetic is undefined where Rust's `checked_*` gives `None`; floats follow IEEE 754.
    Add,
    Sub,
    Mul,
    Div,
    /// Integers only, as are the operators below.
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    /// Undefined for a distance that is negative or not below the width.
    Shl,
    Shr,
    /// Whether two values of any type have the same bits, so that an unchanged NaN is unchanged.
    /// Only frame conditions use it.
    Same,
}

/// A Kleene conjunction or disjunction over a range of `Index` values.
///
/// Undefined if a bound is, or if the range has more than [`MAX_RANGE`] elements.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quantified {
    /// For all, rather than exists.
    pub universal: bool,
    pub name: String,
    pub low: Expr,
    pub high: Expr,
    pub inclusive: bool,
    pub body: Expr,
}

/// The longest range of a quantifier, and the longest array. A bound may come from a watched
/// thread's data, and must not be able to keep the monitor busy for ever.
pub const MAX_RANGE: u64 = 1 << 20;

impl Expr {
    /// The direct subexpressions, in the order written.
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match &self.kind {
            Bool(_) | Int(_) | Float(_) | Enum(_) | Variable(_) | HasEvent(_) | Param(_)
            | Bound(_) => vec![],
            Aggregate(parts) | And(parts) | Or(parts) | Call(_, parts) => parts.iter().collect(),
            Field(a, _) | Size(a) | Not(a) | Negate(a) | Complement(a) | Cast(a) => vec![a],
            Index(a, b) | Implies(a, b) | Binary(_, a, b) => vec![a, b],
            If(a, b, c) => vec![a, b, c],
            Quantified(q) => vec![&q.low, &q.high, &q.body],
        }
    }

    /// Visits this expression and everything in it, but not the bodies of functions it calls.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        for operand in self.operands() {
            operand.walk(visit);
        }
    }

    pub fn variables(&self) -> BTreeSet<Variable> {
        let mut found = BTreeSet::new();
        self.walk(&mut |expr| {
            if let ExprKind::Variable(variable) | ExprKind::HasEvent(variable) = expr.kind {
                found.insert(variable);
            }
        });
        found
    }
}
