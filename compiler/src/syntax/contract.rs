//! The syntax tree of a GUMBO block.

use gumbomon_model::{BinaryOp, Span};

use super::{Name, Path};

#[derive(Default)]
pub struct Block {
    /// Its first token.
    pub span: Span,
    /// Each section's keyword.
    pub sections: Vec<(Section, Span)>,
    /// Whether a declaration was lost to a syntax error, so that an unknown name is no news.
    pub damaged: bool,
    pub state: Vec<Declaration>,
    pub functions: Vec<Function>,
    pub invariants: Vec<Clause>,
    pub integration: Vec<Clause>,
    pub initialize: Entry,
    pub compute: Entry,
    pub handlers: Vec<(Name, Entry)>,
    pub compositions: Vec<Composition>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Section {
    State,
    Functions,
    Invariants,
    Integration,
    Initialize,
    Compute,
    Composition,
}

pub const SECTIONS: [(&str, Section); 7] = [
    ("state", Section::State),
    ("functions", Section::Functions),
    ("invariants", Section::Invariants),
    ("integration", Section::Integration),
    ("initialize", Section::Initialize),
    ("compute", Section::Compute),
    ("composition", Section::Composition),
];

pub struct Declaration {
    pub name: Name,
    pub ty: Path,
}

pub struct Function {
    pub name: Name,
    pub params: Vec<Declaration>,
    pub returns: Path,
    /// Its own assumes and guarantees.
    pub contract: Vec<Clause>,
    pub body: Option<Expr>,
    pub span: Span,
}

/// The contract of an entry point: `initialize`, `compute` or a handler.
#[derive(Default)]
pub struct Entry {
    pub modifies: Option<Modifies>,
    pub clauses: Vec<Clause>,
    pub infoflows: Vec<Infoflow>,
}

pub struct Modifies {
    pub names: Vec<Name>,
    pub span: Span,
}

pub struct Infoflow {
    pub name: Name,
    pub mentions: Vec<Name>,
    pub span: Span,
}

pub struct Clause {
    pub keyword: Keyword,
    pub name: Name,
    pub text: String,
    /// A case's `assume`.
    pub condition: Option<Expr>,
    pub body: Expr,
    pub span: Span,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keyword {
    Assume,
    Guarantee,
    Case,
    Inv,
}

#[derive(Default)]
pub struct Composition {
    pub name: Name,
    pub components: Vec<(Name, Path)>,
    pub ports: Vec<(Name, Path)>,
    pub state: Vec<(Name, Path)>,
    pub schema: Vec<Step>,
    pub properties: Vec<Property>,
    pub span: Span,
}

pub enum Step {
    Dispatch(Dispatch),
    Label(Name),
    Split(Vec<Vec<Step>>),
}

/// `component` or `component @ occurrence`.
pub struct Dispatch {
    pub component: Path,
    pub occurrence: Option<Name>,
}

pub struct Property {
    pub name: Name,
    pub is_abstract: bool,
    pub bases: Vec<Name>,
    pub text: String,
    pub assertions: Vec<Assertion>,
    pub span: Span,
}

pub struct Assertion {
    pub point: Point,
    pub text: String,
    pub body: Expr,
    pub span: Span,
}

pub enum Point {
    At(Name),
    Before(Dispatch),
    After(Dispatch),
}

pub struct Expr {
    pub kind: ExprKind,
    /// Without the parentheses around it.
    pub span: Span,
    pub parenthesised: bool,
    pub depth: usize,
}

pub enum ExprKind {
    /// Stands for text with a syntax error.
    Broken,
    /// With its sign, in any notation.
    Number(String),
    Text(String),
    Character(String),
    /// `5 [s32]`, `s32"5"` or `1.5f`.
    Typed(Box<Expr>, Name),
    Name(Path),
    Field(Box<Expr>, Name),
    /// Also AADL's indexing, and the value of an array or struct.
    Call(Box<Expr>, Vec<Expr>),
    /// `Type { field = value; ... }`.
    Record(Box<Expr>, Vec<(Name, Expr)>),
    Index(Box<Expr>, Box<Expr>),
    Unary(Prefix, Box<Expr>),
    Chain(Chain),
    Binary(Infix, Box<Expr>, Box<Expr>),
    If(Box<[Expr; 3]>),
    Quantified(Box<Quantified>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Prefix {
    Not,
    Minus,
    Plus,
    Complement,
}

/// Conjunctions, or disjunctions, in a row.
pub struct Chain {
    pub conjunction: bool,
    /// Whether all its operators are `&` or `|`, which work on integers too.
    pub strict: bool,
    pub operands: Vec<Expr>,
    /// The spans of its first two operands, of its first three, and so on.
    pub prefixes: Vec<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Infix {
    Plain(BinaryOp),
    Implies,
    /// `>>>`, which shifts zeros in whatever the sign.
    LogicalShift,
    /// SysML's `..`.
    Range,
}

pub struct Quantified {
    pub universal: bool,
    pub name: Name,
    pub low: Expr,
    pub high: Expr,
    pub inclusive: bool,
    pub body: Expr,
}

impl ExprKind {
    pub fn operands(&self) -> Vec<&Expr> {
        use ExprKind::*;
        match self {
            Broken | Number(_) | Text(_) | Character(_) | Name(_) => vec![],
            Typed(a, _) | Field(a, _) | Unary(_, a) => vec![a],
            Call(callee, arguments) => [&**callee].into_iter().chain(arguments).collect(),
            Record(ty, fields) => fields.iter().map(|field| &field.1).chain([&**ty]).collect(),
            Index(a, b) | Binary(_, a, b) => vec![a, b],
            Chain(chain) => chain.operands.iter().collect(),
            If(parts) => parts.iter().collect(),
            Quantified(q) => vec![&q.low, &q.high, &q.body],
        }
    }
}
