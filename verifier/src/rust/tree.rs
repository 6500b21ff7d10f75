//! The subset of Rust, with names resolved and most forms rewritten as simpler ones.
//!
//! A shared reference is the value that it points to, which cannot change while it lives. A mutable
//! reference is only ever a parameter, which is copied in and copied back.

use gumbomon_model::BinaryOp;

use super::types::{Ty, Types};
use crate::sym::Scalar;

/// An index into a function's locals.
pub type Local = usize;
pub type Line = usize;

pub struct Program {
    /// Each comes after those that it calls, and the entry point is the last.
    pub(super) functions: Vec<Function>,
    pub(super) types: Types,
}

/// Its parameters are its first locals. A constant is a function without any.
pub struct Function {
    pub locals: usize,
    pub body: Node,
}

pub enum Node {
    Int(i128, Ty),
    Float(String, Ty),
    /// A Boolean or an enumerator.
    Constant(Scalar, i128),
    /// The type's default; also the value of what never ends.
    Default(Ty),
    Local(Local),
    Parts(Vec<Node>),
    Repeat(Box<Node>, usize),
    /// The integers between constant bounds, as an array; the flag includes the end.
    Range(Box<[Node; 2]>, bool),
    Some(Box<Node>),
    Field(Box<Node>, usize),
    Index(Box<[Node; 2]>, Line),
    Not(Box<Node>),
    Negate(Box<Node>, Line),
    Binary(BinaryOp, Overflow, Box<[Node; 2]>),
    Cast(Box<Node>, Ty),
    /// Has the value of its last part.
    Block(Vec<Node>),
    /// The place, then the value. With an operator, as in `+=`.
    Assign(Option<(BinaryOp, Line)>, Box<[Node; 2]>),
    If(Box<[Node; 3]>),
    /// Whether a value matches, binding the pattern's locals.
    Test(Pattern, Box<Node>),
    /// The array, then the body.
    For(Pattern, Box<[Node; 2]>),
    Break,
    Continue,
    Return(Box<Node>),
    Panic(String, Line),
    /// Each argument says whether it is a place, lent mutably.
    Call(usize, Vec<(Node, bool)>),
    Injected(String),
}

/// What arithmetic does when the result does not fit.
#[derive(Clone, Copy)]
pub enum Overflow {
    Panics(Line),
    Wraps,
    Saturates,
    GivesNone,
}

pub enum Pattern {
    Any,
    Bind(Local, Box<Pattern>),
    /// Matches a value that stands in this relation to a constant.
    Compare(BinaryOp, Box<Node>),
    /// The listed fields or elements all match.
    Parts(Vec<(usize, Pattern)>),
    Some(Box<Pattern>),
    All(Vec<Pattern>),
    Or(Vec<Pattern>),
}

impl Pattern {
    pub fn bind(local: Local) -> Pattern {
        Pattern::Bind(local, Pattern::Any.into())
    }
}

impl Node {
    pub const UNIT: Node = Node::Parts(Vec::new());

    pub fn bool(value: bool) -> Node {
        Node::Constant(Scalar::Bool, value.into())
    }

    pub fn choice(test: Node, yes: Node, no: Node) -> Node {
        Node::If([test, yes, no].into())
    }

    pub fn and(self, other: Node) -> Node {
        Node::choice(self, other, Node::bool(false))
    }

    pub fn compare(op: BinaryOp, a: Node, b: Node) -> Node {
        Node::Binary(op, Overflow::Wraps, [a, b].into())
    }

    /// Panics unless this is true.
    pub fn or_panic(self, cause: &str, line: Line) -> Node {
        Node::choice(self, Node::UNIT, Node::Panic(cause.into(), line))
    }

    /// This, after some other steps.
    pub fn after(self, mut steps: Vec<Node>) -> Node {
        steps.push(self);
        Node::Block(steps)
    }
}
