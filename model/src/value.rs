//! The values that contracts speak of.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::{IntType, Model, Shape, Type, Variable};

/// A value of some [`Type`]. `==` is GUMBO's: floats compare as in IEEE 754.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i128),
    F32(f32),
    F64(f64),
    /// An enumerator's index.
    Enum(usize),
    /// An array's elements or a struct's fields.
    Aggregate(Rc<[Value]>),
}

/// The values of one dispatch. An empty port is `None`.
pub type Values = BTreeMap<Variable, Option<Value>>;

/// How many elements of an array [`Value::text`] shows.
const SHOWN_ELEMENTS: usize = 12;

impl Value {
    /// The value whose cells are all zero.
    pub fn zero(model: &Model, ty: Type) -> Value {
        match ty {
            Type::Bool => Value::Bool(false),
            Type::Int(_) => Value::Int(0),
            Type::F32 => Value::F32(0.0),
            Type::F64 => Value::F64(0.0),
            Type::Named(id) => match &model.types[id].shape {
                Shape::Enum(_) => Value::Enum(0),
                Shape::Struct(fields) => {
                    Value::Aggregate(fields.iter().map(|f| Value::zero(model, f.ty)).collect())
                }
                &Shape::Array { element, length } => {
                    Value::Aggregate(vec![Value::zero(model, element); length].into())
                }
            },
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match *self {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i128> {
        match *self {
            Value::Int(value) => Some(value),
            _ => None,
        }
    }

    /// The elements or fields; none for a scalar.
    pub fn parts(&self) -> &[Value] {
        match self {
            Value::Aggregate(parts) => parts,
            _ => &[],
        }
    }

    /// Whether two values have the same bits, so that a NaN is the same as itself.
    pub fn same(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::F32(a), Value::F32(b)) => a.to_bits() == b.to_bits(),
            (Value::F64(a), Value::F64(b)) => a.to_bits() == b.to_bits(),
            (Value::Aggregate(a), Value::Aggregate(b)) => {
                Rc::ptr_eq(a, b)
                    || a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| a.same(b))
            }
            _ => self == other,
        }
    }

    /// A short form for people, such as `{degrees: 97, status: Valid}`. Long arrays are cut short.
    pub fn text(&self, model: &Model, ty: Type) -> String {
        match (self, model.shape(ty)) {
            (Value::Bool(value), _) => value.to_string(),
            (Value::Int(value), _) => value.to_string(),
            (Value::F32(value), _) => format!("{value:?}"),
            (Value::F64(value), _) => format!("{value:?}"),
            (&Value::Enum(index), Some(Shape::Enum(names))) => names[index].clone(),
            (Value::Aggregate(parts), Some(Shape::Struct(fields))) => {
                let parts = fields.iter().zip(parts.iter());
                let parts =
                    parts.map(|(f, part)| format!("{}: {}", f.name, part.text(model, f.ty)));
                format!("{{{}}}", parts.collect::<Vec<_>>().join(", "))
            }
            (Value::Aggregate(parts), Some(&Shape::Array { element, .. })) => {
                let shown = parts.iter().take(SHOWN_ELEMENTS);
                let mut shown: Vec<_> = shown.map(|part| part.text(model, element)).collect();
                if parts.len() > SHOWN_ELEMENTS {
                    shown.push(format!("… {} more", parts.len() - SHOWN_ELEMENTS));
                }
                format!("[{}]", shown.join(", "))
            }
            _ => unreachable!("a value has its type"),
        }
    }
}

impl Model {
    /// What a named type is made of; `None` for a Boolean or a number.
    pub fn shape(&self, ty: Type) -> Option<&Shape> {
        match ty {
            Type::Named(id) => Some(&self.types[id].shape),
            _ => None,
        }
    }
}

impl IntType {
    /// The value of this type that has the same low bits, as Rust's `as` gives.
    pub fn wrap(self, value: i128) -> i128 {
        let unused = 128 - self.bits();
        if self.is_signed() {
            value << unused >> unused
        } else {
            ((value as u128) << unused >> unused) as i128
        }
    }
}
