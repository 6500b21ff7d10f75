//! Operators, conditionals and quantifiers.

use gumbomon_model::{BinaryOp, Expr, ExprKind, IntType, Quantified, Span, Type};

use super::literals::{is_fractional, is_unbounded};
use super::{Checker, INDEX, Typed, boolean, cast, is_integer, is_number};
use crate::Diagnostic;
use crate::limits::{MAX_EXPRESSION_DEPTH, MAX_QUANTIFIER_DEPTH};
use crate::syntax::contract::{self as syntax, Chain, ExprKind as Syntax, Infix, Prefix};

/// Whether an expression is made of literals without a type, and so takes that of its context.
fn is_untyped(expr: &syntax::Expr) -> bool {
    use BinaryOp::*;
    match &expr.kind {
        Syntax::Number(_) | Syntax::Text(_) => true,
        Syntax::Typed(_, suffix) => is_unbounded(suffix),
        Syntax::Unary(_, operand)
        | Syntax::Binary(Infix::Plain(Shl | Shr) | Infix::LogicalShift, operand, _) => {
            is_untyped(operand)
        }
        Syntax::Binary(Infix::Plain(Add | Sub | Mul | Div | Rem | BitXor), ..)
        | Syntax::Chain(_) => expr.kind.operands().into_iter().all(is_untyped),
        Syntax::If(parts) => parts[1..].iter().all(is_untyped),
        _ => false,
    }
}

fn has_fraction(expr: &syntax::Expr) -> bool {
    match &expr.kind {
        Syntax::Number(digits) => is_fractional(digits),
        Syntax::If(parts) => parts[1..].iter().any(has_fraction),
        kind => kind.operands().into_iter().any(has_fraction),
    }
}

fn is_logical(ty: Type) -> bool {
    ty == Type::Bool || is_integer(ty)
}

fn binary(op: BinaryOp, left: Expr, right: Expr, ty: Type, span: Span) -> Expr {
    let kind = ExprKind::Binary(op, left.into(), right.into());
    Expr { kind, ty, span }
}

impl Checker<'_, '_, '_> {
    /// Operands that must have one type. Those that have a type are checked first, to give it to
    /// the rest.
    fn alike(
        &mut self,
        operands: &[&syntax::Expr],
        hint: Option<Type>,
        span: Span,
    ) -> Option<Vec<Expr>> {
        let typed = operands
            .iter()
            .map(|e| (!is_untyped(e)).then(|| self.check(e, hint)));
        let typed: Vec<_> = typed.collect();
        let is_broken = typed.iter().any(|checked| matches!(checked, Some(None)));
        let own = typed
            .iter()
            .flatten()
            .flatten()
            .map(|checked| checked.ty)
            .next();
        let is_float = || operands.iter().any(|operand| has_fraction(operand));
        let hint = own
            .or(hint.filter(|&ty| ty != Type::Bool))
            .or_else(|| is_float().then_some(Type::F64));
        if is_broken {
            return None;
        }
        let all = typed.into_iter().zip(operands);
        let all: Vec<_> = all
            .map(|(typed, e)| typed.unwrap_or_else(|| self.check(e, hint)))
            .collect();
        let all: Vec<Expr> = all.into_iter().collect::<Option<_>>()?;
        let mut ty = all[0].ty;
        for other in &all {
            // No literal or cast gives an index, so it meets any integer in a type that holds both.
            ty = match (ty, other.ty) {
                (a, b) if a == b => a,
                (INDEX, Type::Int(int)) | (Type::Int(int), INDEX) if all.len() == 2 => {
                    if int.is_signed() {
                        Type::Int(IntType::I64)
                    } else {
                        INDEX
                    }
                }
                (a, b) => {
                    let [first, second] = [a, b].map(|ty| self.lower.describe(ty));
                    let message = format!("the types do not agree: {first} and {second}");
                    return self.mismatch(Diagnostic::error(span, message), a, b);
                }
            };
        }
        Some(all.into_iter().map(|operand| cast(operand, ty)).collect())
    }

    fn pair(
        &mut self,
        operands: [&syntax::Expr; 2],
        hint: Option<Type>,
        span: Span,
    ) -> Option<[Expr; 2]> {
        self.alike(&operands, hint, span)?.try_into().ok()
    }

    pub(super) fn unary(
        &mut self,
        prefix: Prefix,
        operand: &syntax::Expr,
        hint: Option<Type>,
    ) -> Option<Typed> {
        if prefix == Prefix::Not {
            return Some((
                ExprKind::Not(self.expect(operand, Type::Bool)?.into()),
                Type::Bool,
            ));
        }
        let operand = self.check(operand, hint)?;
        let ty = operand.ty;
        let is_signed = |ty| is_number(ty) && !matches!(ty, Type::Int(int) if !int.is_signed());
        let kind = match prefix {
            Prefix::Minus => {
                ExprKind::Negate(self.operand(operand, is_signed, "a signed number")?.into())
            }
            Prefix::Complement if ty == Type::Bool => ExprKind::Not(operand.into()),
            Prefix::Complement => {
                ExprKind::Complement(self.operand(operand, is_integer, "an integer")?.into())
            }
            _ => self.operand(operand, is_number, "a number")?.kind,
        };
        Some((kind, ty))
    }

    pub(super) fn chain(&mut self, chain: &Chain, hint: Option<Type>, span: Span) -> Option<Typed> {
        let operands: Vec<_> = if chain.strict && hint != Some(Type::Bool) {
            self.alike(&Vec::from_iter(&chain.operands), hint, span)?
        } else {
            let checked = chain
                .operands
                .iter()
                .map(|operand| self.expect(operand, Type::Bool));
            checked
                .collect::<Vec<_>>()
                .into_iter()
                .collect::<Option<_>>()?
        };
        let ty = operands[0].ty;
        if ty == Type::Bool {
            let connective = if chain.conjunction {
                ExprKind::And
            } else {
                ExprKind::Or
            };
            return Some((connective(operands), ty));
        } else if !is_integer(ty) {
            return self.wrong_type(&operands[0], "a Boolean or an integer");
        }
        // On integers, a chain is as deep as it is long.
        let op = if chain.conjunction {
            BinaryOp::BitAnd
        } else {
            BinaryOp::BitOr
        };
        let mut depth = height(&operands[0]);
        for operand in &operands[1..] {
            depth = depth.max(height(operand)) + 1;
        }
        if depth > MAX_EXPRESSION_DEPTH {
            let message =
                format!("an expression may be nested at most {MAX_EXPRESSION_DEPTH} levels deep");
            return self.lower.error(span, message);
        }
        let mut operands = operands.into_iter();
        let first = operands.next()?;
        let steps = operands.zip(&chain.prefixes);
        let whole = steps.fold(first, |left, (right, &span)| {
            binary(op, left, right, ty, span)
        });
        Some((whole.kind, ty))
    }

    pub(super) fn binary(
        &mut self,
        op: Infix,
        operands: [&syntax::Expr; 2],
        hint: Option<Type>,
        span: Span,
    ) -> Option<Typed> {
        use BinaryOp::*;
        let op = match op {
            Infix::Range => {
                return self
                    .lower
                    .error(span, "a range is only for `forAll` and `exists`");
            }
            Infix::Implies => {
                let [left, right] = operands.map(|operand| self.expect(operand, Type::Bool));
                return Some((ExprKind::Implies(left?.into(), right?.into()), Type::Bool));
            }
            Infix::Plain(Shl | Shr) | Infix::LogicalShift => {
                return self.shift(op, operands, hint, span);
            }
            Infix::Plain(op) => op,
        };
        let compares = matches!(op, Eq | Ne | Lt | Le | Gt | Ge);
        let [left, right] = self.pair(operands, hint.filter(|_| !compares), span)?;
        let left = match op {
            Eq | Ne => left,
            Rem => self.operand(left, is_integer, "an integer")?,
            BitXor => self.operand(left, is_logical, "a Boolean or an integer")?,
            _ => self.operand(left, is_number, "a number")?,
        };
        let ty = if compares { Type::Bool } else { left.ty };
        let op = if op == BitXor && ty == Type::Bool {
            Ne
        } else {
            op
        };
        Some((binary(op, left, right, ty, span).kind, ty))
    }

    fn shift(
        &mut self,
        op: Infix,
        operands: [&syntax::Expr; 2],
        hint: Option<Type>,
        span: Span,
    ) -> Option<Typed> {
        use IntType::*;
        let [value, distance] =
            [(operands[0], hint), (operands[1], Some(Type::Int(U32)))].map(|(e, hint)| {
                let checked = self.check(e, hint)?;
                self.operand(checked, is_integer, "an integer")
            });
        let (value, distance) = (value?, distance?);
        let ty = value.ty;
        let (op, through) = match (op, ty) {
            (Infix::Plain(op), _) => (op, ty),
            (_, Type::Int(I8)) => (BinaryOp::Shr, Type::Int(U8)),
            (_, Type::Int(I16)) => (BinaryOp::Shr, Type::Int(U16)),
            (_, Type::Int(I32)) => (BinaryOp::Shr, Type::Int(U32)),
            (_, Type::Int(I64)) => (BinaryOp::Shr, Type::Int(U64)),
            _ => (BinaryOp::Shr, ty),
        };
        let shifted = binary(op, cast(value, through), distance, through, span);
        Some((cast(shifted, ty).kind, ty))
    }

    pub(super) fn conditional(
        &mut self,
        parts: &[syntax::Expr; 3],
        hint: Option<Type>,
        span: Span,
    ) -> Option<Typed> {
        let condition = self.expect(&parts[0], Type::Bool);
        let [then, otherwise] = self.pair([&parts[1], &parts[2]], hint, span)?;
        let ty = then.ty;
        Some((
            ExprKind::If(condition?.into(), then.into(), otherwise.into()),
            ty,
        ))
    }

    pub(super) fn quantified(&mut self, written: &syntax::Quantified, span: Span) -> Option<Typed> {
        if self.bound.len() == MAX_QUANTIFIER_DEPTH {
            let message =
                format!("quantifiers may be nested at most {MAX_QUANTIFIER_DEPTH} levels deep");
            return self.lower.error(written.name.span, message);
        }
        let [low, high] = [&written.low, &written.high].map(|bound| {
            let checked = self.check(bound, Some(INDEX))?;
            self.operand(checked, is_integer, "an integer")
        });
        self.bound.push(written.name.text.clone());
        let body = self.expect(&written.body, Type::Bool);
        self.bound.pop();
        let (low, high, body) = (low?, high?, body?);
        // A negative start is no index, and a negative end is before every index.
        let index = |value| Expr {
            kind: ExprKind::Int(value),
            ty: INDEX,
            span: low.span,
        };
        let undefined = binary(BinaryOp::Sub, index(0), index(1), INDEX, low.span);
        let low = match self.is_negative(&low) {
            Some(test) => choose(test, undefined, cast(low, INDEX)),
            None => cast(low, INDEX),
        };
        let is_empty = self.is_negative(&high);
        let quantified = Quantified {
            universal: written.universal,
            name: written.name.text.clone(),
            low,
            high: cast(high, INDEX),
            inclusive: written.inclusive,
            body,
        };
        let mut whole = boolean(ExprKind::Quantified(quantified.into()), span);
        if let Some(test) = is_empty {
            whole = choose(
                test,
                boolean(ExprKind::Bool(written.universal), span),
                whole,
            );
        }
        self.lower
            .catalog
            .spend(0)
            .then_some((whole.kind, Type::Bool))
    }

    /// The test for a bound that might be below zero.
    fn is_negative(&self, bound: &Expr) -> Option<Expr> {
        let is_signed = matches!(bound.ty, Type::Int(int) if int.is_signed());
        let mut size = 0;
        bound.walk(&mut |_| size += 1);
        let might = is_signed && !matches!(bound.kind, ExprKind::Int(0..));
        (might && self.lower.catalog.spend(size)).then(|| {
            let zero = Expr {
                kind: ExprKind::Int(0),
                ty: bound.ty,
                span: bound.span,
            };
            binary(BinaryOp::Lt, bound.clone(), zero, Type::Bool, bound.span)
        })
    }
}

fn choose(test: Expr, then: Expr, otherwise: Expr) -> Expr {
    let (ty, span) = (otherwise.ty, otherwise.span);
    let kind = ExprKind::If(test.into(), then.into(), otherwise.into());
    Expr { kind, ty, span }
}

fn height(expr: &Expr) -> usize {
    1 + expr.operands().into_iter().map(height).max().unwrap_or(0)
}
