//! Symbolic values, and the operations on them that GUMBO and Rust share.

use std::rc::Rc;

use gumbomon_model::{BinaryOp, IntType, Model, Shape, Type, Value};

use crate::smt::{Assignment, Circuit, FALSE, Op, TRUE, Term, Terms, Width, signed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Bool,
    Int(IntType),
    Float(Width),
    /// With this many enumerators.
    Enum(usize),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Sym {
    Scalar(Term, Scalar),
    /// An array's elements, or the fields of a struct or tuple.
    Parts(Rc<[Sym]>),
    /// Whether there is a payload, and the payload.
    Optional(Term, Rc<Sym>),
}

impl Scalar {
    pub fn width(self) -> Width {
        match self {
            Scalar::Bool => 0,
            Scalar::Int(int) => int.bits(),
            Scalar::Float(width) => width,
            Scalar::Enum(count) => count.next_power_of_two().ilog2().max(1),
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Scalar::Int(int) if int.is_signed())
    }

    pub fn constant(self, t: &Terms, value: i128) -> Sym {
        Sym::Scalar(t.constant(value as u128, self.width()), self)
    }

    /// The kind of a type that is not made of parts.
    pub fn of(model: &Model, ty: Type) -> Option<Scalar> {
        match (ty, model.shape(ty)) {
            (Type::Bool, _) => Some(Scalar::Bool),
            (Type::Int(int), _) => Some(Scalar::Int(int)),
            (Type::F32, _) => Some(Scalar::Float(32)),
            (Type::F64, _) => Some(Scalar::Float(64)),
            (_, Some(Shape::Enum(names))) => Some(Scalar::Enum(names.len())),
            _ => None,
        }
    }
}

/// The types of a struct's fields or an array's elements.
fn part_types(model: &Model, ty: Type) -> Vec<Type> {
    match model.shape(ty) {
        Some(Shape::Struct(fields)) => fields.iter().map(|field| field.ty).collect(),
        Some(&Shape::Array { element, length }) => vec![element; length],
        _ => Vec::new(),
    }
}

/// How many scalars a value of a type has.
pub fn size(model: &Model, ty: Type) -> usize {
    match model.shape(ty) {
        Some(Shape::Struct(fields)) => {
            (fields.iter().map(|field| size(model, field.ty))).fold(1, usize::saturating_add)
        }
        Some(&Shape::Array { element, length }) => size(model, element).saturating_mul(length),
        _ => 1,
    }
}

impl Sym {
    pub fn bool(term: Term) -> Sym {
        Sym::Scalar(term, Scalar::Bool)
    }

    /// A value of a type, each of whose scalars is read from the bits that `leaf` gives.
    pub fn of(t: &Terms, model: &Model, ty: Type, leaf: &mut impl FnMut(Width) -> Term) -> Sym {
        let Some(kind) = Scalar::of(model, ty) else {
            let parts = part_types(model, ty).into_iter();
            return Sym::Parts(parts.map(|ty| Sym::of(t, model, ty, leaf)).collect());
        };
        let bits = leaf(kind.width());
        match kind {
            // Spare encodings mean the first enumerator, so that every assignment is a value.
            Scalar::Enum(count) if count < 1 << kind.width() => {
                let valid = t.test(Op::Lt(false), bits, t.like(bits, count as u128));
                Sym::Scalar(t.ite(valid, bits, t.like(bits, 0)), kind)
            }
            _ => Sym::Scalar(bits, kind),
        }
    }

    pub fn scalar(&self) -> (Term, Scalar) {
        match *self {
            Sym::Scalar(term, kind) => (term, kind),
            _ => unreachable!("expressions are well typed"),
        }
    }

    pub fn term(&self) -> Term {
        self.scalar().0
    }

    pub fn parts(&self) -> &[Sym] {
        match self {
            Sym::Parts(parts) => parts,
            _ => unreachable!("expressions are well typed"),
        }
    }

    /// Whether there is a payload, and the payload. A plain value is its own.
    pub fn payload(&self) -> (Term, &Sym) {
        match self {
            Sym::Optional(present, payload) => (*present, payload),
            _ => (TRUE, self),
        }
    }

    pub fn leaves(&self, found: &mut Vec<Term>) {
        match self {
            Sym::Scalar(term, _) => found.push(*term),
            Sym::Parts(parts) => parts.iter().for_each(|part| part.leaves(found)),
            Sym::Optional(present, payload) => {
                found.push(*present);
                payload.leaves(found);
            }
        }
    }

    /// The value under an assignment; `None` for an empty port.
    pub fn value(&self, t: &Terms, assignment: &Assignment) -> Option<Value> {
        let mut leaves = Vec::new();
        self.leaves(&mut leaves);
        let circuit = Circuit::new(t, leaves);
        let values = circuit.under(assignment);
        self.read(&mut circuit.roots.iter().map(|&root| values[root]))
    }

    fn read(&self, bits: &mut impl Iterator<Item = u128>) -> Option<Value> {
        Some(match self {
            Sym::Scalar(_, kind) => match (*kind, bits.next()?) {
                (Scalar::Bool, bits) => Value::Bool(bits == 1),
                (Scalar::Int(int), bits) => Value::Int(int.wrap(bits as i128)),
                (Scalar::Float(32), bits) => Value::F32(f32::from_bits(bits as u32)),
                (Scalar::Float(_), bits) => Value::F64(f64::from_bits(bits as u64)),
                (Scalar::Enum(_), bits) => Value::Enum(bits as usize),
            },
            Sym::Parts(parts) => Value::Aggregate(
                parts
                    .iter()
                    .map(|part| part.read(bits))
                    .collect::<Option<_>>()?,
            ),
            Sym::Optional(_, payload) => return (bits.next()? == 1).then(|| payload.read(bits))?,
        })
    }

    /// The integer that this is, if it is a constant.
    pub fn as_integer(&self, t: &Terms) -> Option<i128> {
        let (term, kind) = self.scalar();
        let bits = t.as_constant(term)?;
        Some(if kind.is_signed() {
            signed(bits, kind.width())
        } else {
            bits as i128
        })
    }
}

pub fn float(t: &Terms, value: f64, width: Width) -> Sym {
    let bits = t.constant(value.to_bits().into(), 64);
    cast(
        t,
        &Sym::Scalar(bits, Scalar::Float(64)),
        Scalar::Float(width),
    )
}

pub fn ite(t: &Terms, condition: Term, yes: &Sym, no: &Sym) -> Sym {
    match (yes, no) {
        _ if condition == TRUE => yes.clone(),
        _ if condition == FALSE => no.clone(),
        (Sym::Parts(a), Sym::Parts(b)) if Rc::ptr_eq(a, b) => yes.clone(),
        (Sym::Parts(a), Sym::Parts(b)) => Sym::Parts(
            a.iter()
                .zip(b.iter())
                .map(|(a, b)| ite(t, condition, a, b))
                .collect(),
        ),
        (Sym::Optional(p, a), Sym::Optional(q, b)) => {
            // An empty side's payload is never read.
            let side = if *q == FALSE {
                TRUE
            } else if *p == FALSE {
                FALSE
            } else {
                condition
            };
            Sym::Optional(t.ite(condition, *p, *q), ite(t, side, a, b).into())
        }
        _ => Sym::Scalar(t.ite(condition, yes.term(), no.term()), yes.scalar().1),
    }
}

/// `==`; or, `bitwise`, whether two values have the same bits.
pub fn equal(t: &Terms, a: &Sym, b: &Sym, bitwise: bool) -> Term {
    match (a, b) {
        (Sym::Parts(a), Sym::Parts(b)) => {
            t.and(a.iter().zip(b.iter()).map(|(a, b)| equal(t, a, b, bitwise)))
        }
        (Sym::Optional(p, a), Sym::Optional(q, b)) => {
            t.and([t.eq(*p, *q), t.implies(*p, equal(t, a, b, bitwise))])
        }
        (Sym::Scalar(a, Scalar::Float(_)), b) if !bitwise => t.test(Op::FloatEq, *a, b.term()),
        _ => t.eq(a.term(), b.term()),
    }
}

pub fn less(t: &Terms, a: &Sym, b: &Sym) -> Term {
    match a.scalar() {
        (a, Scalar::Float(_)) => t.test(Op::FloatLt, a, b.term()),
        (a, Scalar::Bool) => t.and([t.not(a), b.term()]),
        (a, kind) => t.test(Op::Lt(kind.is_signed()), a, b.term()),
    }
}

pub fn at_most(t: &Terms, a: &Sym, b: &Sym) -> Term {
    match a.scalar().1 {
        Scalar::Float(_) => t.or([less(t, a, b), equal(t, a, b, false)]),
        _ => t.not(less(t, b, a)),
    }
}

/// The result, wrapped, and whether Rust's `checked_*` would give it.
pub fn binary(t: &Terms, op: BinaryOp, a: &Sym, b: &Sym) -> (Sym, Term) {
    let truth = match op {
        BinaryOp::Eq | BinaryOp::Same => equal(t, a, b, op == BinaryOp::Same),
        BinaryOp::Ne => t.not(equal(t, a, b, false)),
        BinaryOp::Lt => less(t, a, b),
        BinaryOp::Gt => less(t, b, a),
        BinaryOp::Le => at_most(t, a, b),
        BinaryOp::Ge => at_most(t, b, a),
        _ => {
            let (term, defined) = arithmetic(t, op, a, b);
            return (Sym::Scalar(term, a.scalar().1), defined);
        }
    };
    (Sym::bool(truth), TRUE)
}

fn arithmetic(t: &Terms, op: BinaryOp, a: &Sym, b: &Sym) -> (Term, Term) {
    use BinaryOp::*;
    let ((x, kind), y) = (a.scalar(), b.term());
    let (width, sign) = (kind.width(), kind.is_signed());
    let total = |op| (t.compute(op, x, y), TRUE);
    // The result is exact if it is the same with a bit to spare.
    let checked = |op| {
        let wide = |term| t.apply(Op::Resize(sign), &[term], width + 1);
        let exact = t.compute(op, wide(x), wide(y));
        let result = t.apply(Op::Resize(sign), &[exact], width);
        (result, t.eq(exact, wide(result)))
    };
    let divided = |op| {
        let extremes = [
            t.eq(x, t.like(x, 1 << (width - 1))),
            t.eq(y, t.like(y, u128::MAX)),
        ];
        let overflow = if sign { t.and(extremes) } else { FALSE };
        (
            t.compute(op, x, y),
            t.not(t.or([t.eq(y, t.like(y, 0)), overflow])),
        )
    };
    let shifted = |op| {
        let distance = t.apply(Op::Resize(false), &[y], width);
        (t.compute(op, x, distance), is_below(t, b, width as usize))
    };
    match (kind, op) {
        (Scalar::Float(_), Add) => total(Op::FloatAdd),
        (Scalar::Float(_), Sub) => total(Op::FloatSub),
        (Scalar::Float(_), Mul) => total(Op::FloatMul),
        (Scalar::Float(_), Div) => total(Op::FloatDiv),
        (Scalar::Bool, BitAnd) => (t.and([x, y]), TRUE),
        (Scalar::Bool, BitOr) => (t.or([x, y]), TRUE),
        (Scalar::Bool, BitXor) => (t.not(t.eq(x, y)), TRUE),
        (Scalar::Int(_), Add) => checked(Op::Add),
        (Scalar::Int(_), Sub) => checked(Op::Sub),
        (Scalar::Int(_), Mul) => {
            let (result, fits) = checked(Op::Mul);
            (result, t.and([t.not(are_long(t, x, y, sign)), fits]))
        }
        (Scalar::Int(_), Div) => divided(Op::Div(sign)),
        (Scalar::Int(_), Rem) => divided(Op::Rem(sign)),
        (Scalar::Int(_), BitAnd) => total(Op::BitAnd),
        (Scalar::Int(_), BitOr) => total(Op::BitOr),
        (Scalar::Int(_), BitXor) => total(Op::BitXor),
        (Scalar::Int(_), Shl) => shifted(Op::Shl),
        (Scalar::Int(_), Shr) => shifted(Op::Shr(sign)),
        _ => unreachable!("expressions are well typed"),
    }
}

/// Whether two factors have so many significant bits that their product must overflow. If not, one
/// spare bit shows whether it does, which spares the solver a multiplier of twice the width.
fn are_long(t: &Terms, x: Term, y: Term, signed: bool) -> Term {
    let width = t.width(x);
    let magnitude = |term| match signed {
        true => t.compute(
            Op::BitXor,
            term,
            t.compute(Op::Shr(true), term, t.like(term, (width - 1).into())),
        ),
        false => term,
    };
    let (x, y, bits) = (magnitude(x), magnitude(y), width - u32::from(signed));
    let reaches = |term, bit: u32| t.not(t.test(Op::Lt(false), term, t.like(term, 1 << bit)));
    t.or((1..bits).map(|bit| t.and([reaches(x, bit), reaches(y, bits - bit)])))
}

/// The result, and whether it did not overflow.
pub fn negate(t: &Terms, a: &Sym) -> (Sym, Term) {
    match a.scalar() {
        (x, kind @ Scalar::Float(width)) => {
            let flipped = t.compute(Op::BitXor, x, t.like(x, 1 << (width - 1)));
            (Sym::Scalar(flipped, kind), TRUE)
        }
        (_, kind) => binary(t, BinaryOp::Sub, &kind.constant(t, 0), a),
    }
}

/// Rust's `!`, on a Boolean or an integer.
pub fn complement(t: &Terms, a: &Sym) -> Sym {
    binary(t, BinaryOp::BitXor, a, &a.scalar().1.constant(t, -1)).0
}

/// Rust's `as`.
pub fn cast(t: &Terms, a: &Sym, to: Scalar) -> Sym {
    let (mut term, from) = a.scalar();
    if from == to {
        return a.clone();
    } else if from == Scalar::Bool {
        term = t.ite(term, t.constant(1, 8), t.constant(0, 8));
    }
    let op = match (from, to) {
        (Scalar::Float(_), Scalar::Float(_)) => Op::FloatResize,
        (Scalar::Float(_), _) => Op::FromFloat(to.is_signed()),
        (_, Scalar::Float(_)) => Op::ToFloat(from.is_signed()),
        _ => Op::Resize(from.is_signed()),
    };
    Sym::Scalar(t.apply(op, &[term], to.width()), to)
}

/// An integer of any type as 64 bits, in which a negative one is beyond every length.
fn position(t: &Terms, index: &Sym) -> Term {
    cast(t, index, Scalar::Int(IntType::Index)).term()
}

/// Whether an integer is in `0..limit`.
pub fn is_below(t: &Terms, index: &Sym, limit: usize) -> Term {
    t.test(
        Op::Lt(false),
        position(t, index),
        t.constant(limit as u128, 64),
    )
}

pub fn is_at(t: &Terms, index: &Sym, place: usize) -> Term {
    t.eq(position(t, index), t.constant(place as u128, 64))
}

/// The element at an index, or some element if it is out of range; `None` if there are none.
pub fn element(t: &Terms, elements: &[Sym], index: &Sym) -> Option<Sym> {
    let (last, others) = elements.split_last()?;
    if let Some(place) = t.as_constant(position(t, index)) {
        return Some(elements.get(place as usize).unwrap_or(last).clone());
    }
    let pick = |rest, (place, element)| ite(t, is_at(t, index, place), element, &rest);
    Some(others.iter().enumerate().rfold(last.clone(), pick))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_of_bytes_overflow_as_in_rust() {
        let t = Terms::default();
        for int in [IntType::I8, IntType::U8] {
            let [x, y] = [t.var(8), t.var(8)];
            let [a, b] = [x, y].map(|term| Sym::Scalar(term, Scalar::Int(int)));
            let circuit = Circuit::new(&t, [binary(&t, BinaryOp::Mul, &a, &b).1]);
            for (a, b) in int.range().flat_map(|a| {
                int.range()
                    .step_by(17)
                    .chain([1, 2, 16])
                    .map(move |b| (a, b))
            }) {
                let values = circuit
                    .evaluate(|gate| Some((if gate.term == x { a } else { b }) as u128 & 0xFF));
                assert_eq!(
                    values[circuit.roots[0]],
                    Some(int.range().contains(&(a * b)).into()),
                    "{a} * {b}"
                );
            }
        }
    }
}
