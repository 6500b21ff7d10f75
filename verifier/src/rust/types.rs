//! Rust's types, and their inference: a literal's type may be settled long after it is written.

use gumbomon_model::{IntType, Model, Shape, Type};

use crate::smt::{FALSE, Terms, Width};
use crate::sym::{Scalar, Sym};

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Bool,
    Int(IntType),
    Float(Width),
    /// An index into [`Types::adts`].
    Adt(usize),
    Array(Box<Ty>, usize),
    Tuple(Vec<Ty>),
    Option(Box<Ty>),
    /// Not known yet: an index into the inference variables.
    Var(usize, Class),
}

/// What an inference variable may turn out to be.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Any,
    Int,
    Float,
}

/// A struct, or an enum whose variants have no fields.
#[derive(Clone, Default)]
pub struct Adt {
    pub fields: Vec<(String, Ty)>,
    pub variants: Vec<String>,
    pub default_variant: usize,
    /// For a type that the module declares, its `derive`s. Other impls could do anything.
    pub derives: Option<Vec<String>>,
}

pub struct Types {
    /// The model's types come first, with their own indices.
    pub adts: Vec<Adt>,
    vars: Vec<Option<Ty>>,
}

impl Ty {
    pub const UNIT: Ty = Ty::Tuple(Vec::new());
    pub const USIZE: Ty = Ty::Int(IntType::Index);

    pub fn of(model: &Model, ty: Type) -> Ty {
        match (ty, model.shape(ty)) {
            (_, Some(&Shape::Array { element, length })) => {
                Ty::Array(Ty::of(model, element).into(), length)
            }
            (Type::Bool, _) => Ty::Bool,
            (Type::Int(int), _) => Ty::Int(int),
            (Type::F32, _) => Ty::Float(32),
            (Type::F64, _) => Ty::Float(64),
            (Type::Named(id), _) => Ty::Adt(id),
        }
    }

    pub fn primitive(name: &str) -> Option<Ty> {
        use IntType::*;
        let mut ints = "i8 i16 i32 i64 u8 u16 u32 u64 usize"
            .split(' ')
            .zip([I8, I16, I32, I64, U8, U16, U32, U64, Index]);
        match name {
            "bool" => Some(Ty::Bool),
            "f32" => Some(Ty::Float(32)),
            "f64" => Some(Ty::Float(64)),
            _ => ints.find(|int| int.0 == name).map(|int| Ty::Int(int.1)),
        }
    }

    pub fn optional(&self) -> Ty {
        Ty::Option(self.clone().into())
    }

    pub fn is_int(&self) -> bool {
        matches!(self, Ty::Int(_) | Ty::Var(_, Class::Int))
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Ty::Float(_) | Ty::Var(_, Class::Float))
    }

    pub fn is_number(&self) -> bool {
        self.is_int() || self.is_float()
    }
}

impl Types {
    pub fn new(model: &Model) -> Self {
        let adt = |shape: &Shape| match shape {
            Shape::Enum(names) => Adt {
                variants: names.clone(),
                ..Adt::default()
            },
            Shape::Struct(fields) => {
                let fields = fields.iter().map(|f| (f.name.clone(), Ty::of(model, f.ty)));
                Adt {
                    fields: fields.collect(),
                    ..Adt::default()
                }
            }
            Shape::Array { .. } => Adt::default(),
        };
        Types {
            adts: model.types.iter().map(|def| adt(&def.shape)).collect(),
            vars: Vec::new(),
        }
    }

    pub fn declare(&mut self, adt: Adt) -> Ty {
        self.adts.push(adt);
        Ty::Adt(self.adts.len() - 1)
    }

    pub fn fresh(&mut self, class: Class) -> Ty {
        self.vars.push(None);
        Ty::Var(self.vars.len() - 1, class)
    }

    /// What is known so far of a type's outermost form.
    pub fn known(&self, ty: &Ty) -> Ty {
        let mut ty = ty;
        while let Ty::Var(var, _) = ty
            && let Some(solved) = &self.vars[*var]
        {
            ty = solved;
        }
        ty.clone()
    }

    /// A type's outermost form once inference is over, with Rust's fallbacks.
    pub fn settled(&self, ty: &Ty) -> Ty {
        match self.known(ty) {
            Ty::Var(_, Class::Int) => Ty::Int(IntType::I32),
            Ty::Var(_, Class::Float) => Ty::Float(64),
            Ty::Var(_, Class::Any) => Ty::UNIT,
            known => known,
        }
    }

    /// The types that a type is directly made of.
    fn parts(&self, ty: &Ty) -> Vec<Ty> {
        match self.known(ty) {
            Ty::Adt(id) => self.adts[id]
                .fields
                .iter()
                .map(|field| field.1.clone())
                .collect(),
            Ty::Array(part, _) | Ty::Option(part) => vec![*part],
            Ty::Tuple(parts) => parts,
            _ => Vec::new(),
        }
    }

    fn contains(&self, ty: &Ty, test: &impl Fn(&Ty) -> bool) -> bool {
        test(&self.known(ty)) || self.parts(ty).iter().any(|part| self.contains(part, test))
    }

    /// Whether a trait has its derived meaning for a type and all its parts.
    pub fn derives(&self, ty: &Ty, name: &str) -> bool {
        let lacks = |derives: &Vec<String>| !derives.iter().any(|derive| derive == name);
        !self.contains(ty, &|part| matches!(part, Ty::Adt(id) if self.adts[*id].derives.as_ref().is_some_and(lacks)))
    }

    /// Whether some copies of a type have more than `*budget` parts, however deep.
    pub fn exceeds(&self, ty: &Ty, copies: usize, budget: &mut usize) -> bool {
        let Some(left) = budget.checked_sub(copies.max(1)) else {
            return true;
        };
        *budget = left;
        let copies = if let Ty::Array(_, length) = self.known(ty) {
            copies.saturating_mul(length)
        } else {
            copies
        };
        self.parts(ty)
            .iter()
            .any(|part| self.exceeds(part, copies, budget))
    }

    /// Makes two types the same, if they can be.
    pub fn unify(&mut self, a: &Ty, b: &Ty) -> bool {
        match (self.known(a), self.known(b)) {
            (a, b) if a == b => true,
            (Ty::Var(var, Class::Any), other) | (other, Ty::Var(var, Class::Any)) => {
                let cyclic = self.contains(&other, &|part| *part == Ty::Var(var, Class::Any));
                self.vars[var] = (!cyclic).then_some(other);
                !cyclic
            }
            (Ty::Var(var, class), other) | (other, Ty::Var(var, class)) => {
                let fits = if class == Class::Int {
                    other.is_int()
                } else {
                    other.is_float()
                };
                self.vars[var] = fits.then_some(other);
                fits
            }
            (Ty::Array(a, n), Ty::Array(b, m)) => n == m && self.unify(&a, &b),
            (Ty::Option(a), Ty::Option(b)) => self.unify(&a, &b),
            (Ty::Tuple(a), Ty::Tuple(b)) => {
                a.len() == b.len() && a.iter().zip(&b).all(|(a, b)| self.unify(a, b))
            }
            _ => false,
        }
    }

    /// The kind of a type that is not made of parts.
    pub fn scalar(&self, ty: &Ty) -> Option<Scalar> {
        match self.settled(ty) {
            Ty::Bool => Some(Scalar::Bool),
            Ty::Int(int) => Some(Scalar::Int(int)),
            Ty::Float(width) => Some(Scalar::Float(width)),
            Ty::Adt(id) if !self.adts[id].variants.is_empty() => {
                Some(Scalar::Enum(self.adts[id].variants.len()))
            }
            _ => None,
        }
    }

    pub fn default_value(&self, t: &Terms, ty: &Ty) -> Sym {
        match (self.settled(ty), self.scalar(ty)) {
            (Ty::Adt(id), Some(kind)) => kind.constant(t, self.adts[id].default_variant as i128),
            (_, Some(kind)) => kind.constant(t, 0),
            (Ty::Option(part), _) => Sym::Optional(FALSE, self.default_value(t, &part).into()),
            (Ty::Array(part, length), _) => {
                Sym::Parts(vec![self.default_value(t, &part); length].into())
            }
            _ => Sym::Parts(
                self.parts(ty)
                    .iter()
                    .map(|part| self.default_value(t, part))
                    .collect(),
            ),
        }
    }
}
