//! Literals, and the types that they take.

use gumbomon_model::{Expr, ExprKind, IntType, Shape, Span, Type};

use super::{Checker, Typed, is_number};
use crate::Diagnostic;
use crate::syntax::contract::{self as syntax, ExprKind as Syntax};
use crate::syntax::{Name, integer};

const BYTE: Type = Type::Int(IntType::U8);

/// The names of numeric types in casts and, in lower case, in literals.
pub const SCALARS: &[(&str, Type)] = &[
    ("S8", Type::Int(IntType::I8)),
    ("S16", Type::Int(IntType::I16)),
    ("S32", Type::Int(IntType::I32)),
    ("S64", Type::Int(IntType::I64)),
    ("U8", BYTE),
    ("U16", Type::Int(IntType::U16)),
    ("U32", Type::Int(IntType::U32)),
    ("U64", Type::Int(IntType::U64)),
    ("F32", Type::F32),
    ("F64", Type::F64),
    ("I8", Type::Int(IntType::I8)),
    ("I16", Type::Int(IntType::I16)),
    ("I32", Type::Int(IntType::I32)),
    ("I64", Type::Int(IntType::I64)),
    ("Z", Type::Int(IntType::I64)),
    ("R", Type::F64),
];

pub fn scalar(name: &str) -> Option<Type> {
    let found = SCALARS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name));
    found.map(|&(_, ty)| ty)
}

/// Slang's `z"1"` and `r"1.5"` have no width, and so are like plain numbers.
pub fn is_unbounded(suffix: &Name) -> bool {
    matches!(suffix.text.as_str(), "z" | "r")
}

/// A limit of a numeric type, such as `F32.MaxValue` or `S8.Min`.
pub fn limit(ty: &str, name: &str) -> Option<Typed> {
    let ty = scalar(ty)?;
    let largest = if ty == Type::F32 {
        f64::from(f32::MAX)
    } else {
        f64::MAX
    };
    let float = |value: f64| ExprKind::Float(value.to_bits());
    let kind = match (ty, name) {
        (Type::Int(int), "Min") => ExprKind::Int(*int.range().start()),
        (Type::Int(int), "Max") => ExprKind::Int(*int.range().end()),
        (Type::Int(_), _) => return None,
        (_, "MinValue") => float(-largest),
        (_, "MaxValue") => float(largest),
        (_, "PInf") => float(f64::INFINITY),
        (_, "NInf") => float(f64::NEG_INFINITY),
        (_, "NaN") => float(f64::NAN),
        _ => return None,
    };
    Some((kind, ty))
}

/// Whether digits can only be a float's.
pub fn is_fractional(digits: &str) -> bool {
    let is_hexadecimal = digits.contains(['x', 'X', '#']);
    !is_hexadecimal && digits.contains(['.', 'e', 'E'])
}

impl Checker<'_, '_, '_> {
    pub(super) fn number(&mut self, digits: &str, hint: Option<Type>, span: Span) -> Option<Typed> {
        let ty = match hint.filter(|&ty| is_number(ty)) {
            Some(ty) => ty,
            None if is_fractional(digits) => Type::F64,
            None if integer(digits) > Some(i64::MAX.into()) => Type::Int(IntType::U64),
            None => Type::Int(IntType::I64),
        };
        let plain = digits.replace('_', "");
        let kind = match ty {
            Type::Int(int) => integer(digits)
                .filter(|n| int.range().contains(n))
                .map(ExprKind::Int),
            _ => {
                let value = match ty {
                    Type::F32 => plain.parse::<f32>().map(f64::from),
                    _ => plain.parse(),
                };
                // `NaN` and `Infinity` may be spelt out, but digits must not overflow to them.
                let is_spelt = !plain.contains(|c: char| c.is_ascii_digit());
                let value = value.ok().filter(|value| value.is_finite() || is_spelt);
                value.map(|value| ExprKind::Float(value.to_bits()))
            }
        };
        let Some(kind) = kind else {
            let digits = &digits[..digits.floor_char_boundary(60)];
            let message = format!("`{digits}` is not a value of {}", self.lower.describe(ty));
            let error = Diagnostic::error(span, message);
            return self.lower.report(Err(match ty {
                Type::Int(int) => error.help(format!(
                    "its range is {} to {}",
                    int.range().start(),
                    int.range().end()
                )),
                _ => error,
            }));
        };
        Some((kind, ty))
    }

    pub(super) fn typed(
        &mut self,
        inner: &syntax::Expr,
        suffix: &Name,
        hint: Option<Type>,
        span: Span,
    ) -> Option<Typed> {
        let Some(ty) = scalar(&suffix.text) else {
            let message = format!("`{}` is not a type of number", suffix.text);
            let help = "there are s8 to s64 (or i8 to i64), u8 to u64, f32 and f64";
            return self
                .lower
                .report(Err(Diagnostic::error(suffix.span, message).help(help)));
        };
        let ty = hint
            .filter(|&hint| is_unbounded(suffix) && is_number(hint))
            .unwrap_or(ty);
        match &inner.kind {
            Syntax::Number(digits) => self.number(digits, Some(ty), span),
            _ => Some((self.expect(inner, ty)?.kind, ty)),
        }
    }

    pub(super) fn character(&mut self, text: &str, span: Span) -> Option<Typed> {
        match text.as_bytes() {
            &[byte] => Some((ExprKind::Int(byte.into()), BYTE)),
            _ => self.lower.error(span, "expected one ASCII character"),
        }
    }

    /// SysML has no character literal, so a string stands in for one.
    pub(super) fn string(&mut self, text: &str, hint: Option<Type>, span: Span) -> Option<Typed> {
        if hint == Some(BYTE) {
            return self.character(text, span);
        }
        let ty = self.lower.string(span)?;
        let &Shape::Array { length, .. } = self.shape(ty)? else {
            return None;
        };
        if text.len() >= length {
            let message = format!("a string has at most {} bytes in this model", length - 1);
            return self.lower.error(span, message);
        }
        self.lower.catalog.spend(length).then_some(())?;
        let bytes = text.bytes().chain(std::iter::repeat(0)).take(length);
        let bytes = bytes.map(|byte| Expr {
            kind: ExprKind::Int(byte.into()),
            ty: BYTE,
            span,
        });
        Some((ExprKind::Aggregate(bytes.collect()), ty))
    }
}
