//! The type checker: an expression's syntax to its typed form.

mod calls;
mod literals;
mod names;
mod operators;

use gumbomon_model::{Expr, ExprKind, IntType, PortKind, Shape, Span, Type, Variable};

use crate::Diagnostic;
use crate::limits::MAX_DIAGNOSTICS;
use crate::lower::{Functions, Lower};
use crate::syntax::contract::{self as syntax, Block, ExprKind as Syntax};
use crate::syntax::tree::Id;
use crate::table::Table;

pub const INDEX: Type = Type::Int(IntType::Index);

/// What a name stands for.
#[derive(Clone, Copy)]
pub enum Binding {
    /// Its declaration has an error.
    Broken,
    Param(usize, Type),
    State(usize, Type),
    /// Also an alias; one for a state variable is like a data port.
    Port(Variable, PortKind, Type),
}

/// Where an expression is, which settles what it may mention.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Function,
    /// The fields of this type are in scope.
    Invariant(Type),
    Integration,
    Initialize,
    Assume,
    CaseAssume,
    Guarantee,
    Assertion,
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    /// The element that the block is on.
    owner: Id,
    pub damaged: bool,
    pub values: &'a Table<Binding>,
    functions: &'a Functions,
}

impl<'a> Scope<'a> {
    pub fn new(
        owner: Id,
        block: &Block,
        values: &'a Table<Binding>,
        functions: &'a Functions,
    ) -> Self {
        Scope {
            owner,
            damaged: block.damaged,
            values,
            functions,
        }
    }
}

/// A method that gives `None` has reported why. It checks all operands first, to find every error.
struct Checker<'a, 'c, 't> {
    lower: &'a mut Lower<'c, 't>,
    scope: Scope<'a>,
    place: Place,
    /// The variables of the enclosing quantifiers, from the outermost.
    bound: Vec<String>,
    /// The first state variable that is written without `In`.
    bare_state: Option<Span>,
}

impl Lower<'_, '_> {
    /// An expression of type `ty`, and where it first has a state variable without `In`.
    pub fn expression(
        &mut self,
        scope: Scope,
        place: Place,
        expr: &syntax::Expr,
        ty: Type,
    ) -> (Option<Expr>, Option<Span>) {
        let mut checker = Checker {
            lower: self,
            scope,
            place,
            bound: Vec::new(),
            bare_state: None,
        };
        let (checked, bare_state) = (checker.expect(expr, ty), checker.bare_state);
        let is_explained = || self.has_errors() || !self.catalog.spend(0);
        assert!(
            checked.is_some() || is_explained(),
            "a clause is never dropped in silence"
        );
        (checked, bare_state)
    }

    pub fn predicate(&mut self, scope: Scope, place: Place, expr: &syntax::Expr) -> Option<Expr> {
        self.expression(scope, place, expr, Type::Bool).0
    }
}

impl Checker<'_, '_, '_> {
    fn expect(&mut self, expr: &syntax::Expr, ty: Type) -> Option<Expr> {
        let checked = self.check(expr, Some(ty))?;
        if checked.ty == ty {
            return Some(checked);
        }
        // An index has no type that a contract could name, so it goes where 64 bits can hold it.
        if checked.ty == INDEX && matches!(ty, Type::Int(IntType::I64 | IntType::U64)) {
            return Some(cast(checked, ty));
        }
        let message = format!(
            "expected {}, found {}",
            self.lower.describe(ty),
            self.lower.describe(checked.ty)
        );
        self.mismatch(Diagnostic::error(expr.span, message), ty, checked.ty)
    }

    /// Reports a type error, with the cast that would mend it.
    fn mismatch<T>(&mut self, error: Diagnostic, wanted: Type, found: Type) -> Option<T> {
        let cast = literals::SCALARS.iter().find(|(_, ty)| *ty == wanted);
        self.lower
            .report(Err(match cast.filter(|_| is_number(found)) {
                Some((name, _)) => {
                    error.help(format!("a cast converts between numbers: `x.to{name}`"))
                }
                None => error,
            }))
    }

    /// `hint` is the type that literals without one take. The result may have another.
    fn check(&mut self, expr: &syntax::Expr, hint: Option<Type>) -> Option<Expr> {
        // Finding suggestions for errors that will not be shown would only take time.
        let is_hopeless = self.lower.found.len() > 100 * MAX_DIAGNOSTICS && self.lower.has_errors();
        (self.lower.catalog.spend(1) && !is_hopeless).then_some(())?;
        let span = expr.span;
        let (kind, ty) = match &expr.kind {
            Syntax::Broken => None,
            Syntax::Number(digits) => self.number(digits, hint, span),
            Syntax::Text(text) => self.string(text, hint, span),
            Syntax::Character(text) => self.character(text, span),
            Syntax::Typed(inner, name) => self.typed(inner, name, hint, span),
            Syntax::Name(path) => self.name(path),
            Syntax::Field(base, name) => self.field(expr, base, name),
            Syntax::Call(callee, arguments) => self.call(callee, arguments, span),
            Syntax::Record(ty, fields) => self.record(ty, fields, span),
            Syntax::Index(array, index) => self.index(array, index),
            Syntax::Unary(prefix, operand) => self.unary(*prefix, operand, hint),
            Syntax::Chain(chain) => self.chain(chain, hint, span),
            Syntax::Binary(op, left, right) => self.binary(*op, [left, right], hint, span),
            Syntax::If(parts) => self.conditional(parts, hint, span),
            Syntax::Quantified(quantified) => self.quantified(quantified, span),
        }?;
        Some(Expr { kind, ty, span })
    }

    /// An operand whose type must be one that `fits`, which `what` describes.
    fn operand(&mut self, expr: Expr, fits: fn(Type) -> bool, what: &str) -> Option<Expr> {
        if fits(expr.ty) {
            return Some(expr);
        }
        self.wrong_type(&expr, what)
    }

    fn wrong_type<T>(&mut self, expr: &Expr, what: &str) -> Option<T> {
        let found = self.lower.describe(expr.ty);
        self.lower
            .error(expr.span, format!("expected {what}, found {found}"))
    }

    fn shape(&self, ty: Type) -> Option<&Shape> {
        match ty {
            Type::Named(id) => Some(&self.lower.model.types[id].shape),
            _ => None,
        }
    }
}

/// An expression without its span.
type Typed = (ExprKind, Type);

fn is_integer(ty: Type) -> bool {
    matches!(ty, Type::Int(_))
}

fn is_number(ty: Type) -> bool {
    matches!(ty, Type::Int(_) | Type::F32 | Type::F64)
}

/// A conversion that the source does not spell out.
fn cast(expr: Expr, ty: Type) -> Expr {
    let span = expr.span;
    let kind = match (expr.kind, ty) {
        (kind, _) if expr.ty == ty => kind,
        (ExprKind::Int(value), Type::Int(int)) if int.range().contains(&value) => {
            ExprKind::Int(value)
        }
        (kind, _) => ExprKind::Cast(Expr { kind, ..expr }.into()),
    };
    Expr { kind, ty, span }
}

pub fn boolean(kind: ExprKind, span: Span) -> Expr {
    let ty = Type::Bool;
    Expr { kind, ty, span }
}

pub fn has_event(port: Variable, span: Span) -> Expr {
    boolean(ExprKind::HasEvent(port), span)
}

pub fn not(operand: Expr) -> Expr {
    let span = operand.span;
    boolean(ExprKind::Not(operand.into()), span)
}

/// The conjunction of any parts that there are.
pub fn all_of(parts: Vec<Expr>, span: Span) -> Option<Expr> {
    connect(ExprKind::And, parts, span)
}

pub fn any_of(parts: Vec<Expr>, span: Span) -> Option<Expr> {
    connect(ExprKind::Or, parts, span)
}

fn connect(
    connective: fn(Vec<Expr>) -> ExprKind,
    mut parts: Vec<Expr>,
    span: Span,
) -> Option<Expr> {
    match parts.len() {
        0 | 1 => parts.pop(),
        _ => Some(boolean(connective(parts), span)),
    }
}
