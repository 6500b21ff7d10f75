//! Typed expressions to Rust.

use std::collections::{BTreeMap, BTreeSet};

use gumbomon_model::{
    BinaryOp, Clause, Expr, ExprKind, FunctionId, IntType, Model, Quantified, Shape, Type, Variable,
};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::Context;
use crate::code::Code;
use crate::functions::Home;
use crate::names::{ident, local};
use crate::sharing::{self, Key};
use crate::types::{Slot, has_floats, int_name, is_large, number};

/// How a function gets at a variable.
pub struct Binding {
    /// The value, or the payload.
    value: Code,
    /// The `Option`, for a port that may be empty.
    port: Option<TokenStream>,
}

impl Binding {
    /// A parameter of a three-valued function.
    pub fn borrowed(model: &Model, name: &Ident, slot: Slot) -> Binding {
        let name = quote!(#name);
        Binding::new(name.clone(), name, slot, is_large(model, slot.ty))
    }

    /// A field of a struct, or with `is_reference` a reference to one.
    pub fn place(place: TokenStream, slot: Slot, is_reference: bool) -> Binding {
        match slot.optional {
            true => Binding::new(quote!(#place.as_ref()), place, slot, true),
            false => Binding::new(place.clone(), place, slot, is_reference),
        }
    }

    fn new(value: TokenStream, port: TokenStream, slot: Slot, is_reference: bool) -> Binding {
        let value = match slot.optional {
            true => Code::fallible(value, []),
            false => Code::total(value, []),
        };
        Binding {
            value: value.referring(is_reference),
            port: slot.optional.then_some(port),
        }
    }
}

/// Translates the body of one Rust function.
pub struct Translator<'a> {
    cx: &'a Context<'a>,
    /// The module of three-valued functions that the code is in, if it is in one.
    home: Option<Home<'a>>,
    pub variables: BTreeMap<Variable, Binding>,
    pub params: Vec<Binding>,
    /// The names of Rust variables that are in scope.
    locals: BTreeSet<Ident>,
    bound: Vec<Ident>,
    /// The ports that are known to have an event here.
    present: Vec<Variable>,
    /// For each level of quantifiers, the variables that keep the results of repeated calls.
    shared: Vec<BTreeMap<Key, Ident>>,
    /// The name of the crate's `Memo`, once a call needs it.
    memo: Option<Ident>,
    /// How many calls the code makes, with those that they make in turn.
    pub calls: usize,
    /// The shared calls that `calls` includes.
    counted: BTreeSet<Ident>,
}

impl<'a> Translator<'a> {
    pub fn new(
        cx: &'a Context,
        home: Option<Home<'a>>,
        locals: impl IntoIterator<Item = Ident>,
    ) -> Self {
        Translator {
            cx,
            home,
            variables: BTreeMap::new(),
            params: Vec::new(),
            locals: locals.into_iter().collect(),
            bound: Vec::new(),
            present: Vec::new(),
            shared: Vec::new(),
            memo: None,
            calls: 0,
            counted: BTreeSet::new(),
        }
    }

    fn fresh(&mut self, name: &str) -> Ident {
        let mut name = local(name);
        while !self.locals.insert(name.clone()) {
            name = format_ident!("{name}_");
        }
        name
    }

    pub fn memo(&mut self) -> Ident {
        let memo = self.memo.take().unwrap_or_else(|| self.fresh("memo"));
        self.memo.insert(memo).clone()
    }

    /// Runs `translate`, which is to translate `exprs`. Also returns the statements to put first.
    pub fn scope<T>(
        &mut self,
        exprs: &[&Expr],
        translate: impl FnOnce(&mut Self) -> T,
    ) -> (TokenStream, T) {
        let keys = sharing::repeated(self.cx, exprs, self.bound.len());
        let name = |key| (key, self.fresh(&format!("call_{}", self.locals.len())));
        let shared: BTreeMap<_, _> = keys.into_iter().map(name).collect();
        let names = shared.values();
        let statements = quote!(#(let mut #names = None;)*);
        self.shared.push(shared);
        let result = translate(self);
        self.shared.pop();
        (statements, result)
    }

    /// Like [`Self::scope`], for the whole body of a function that is given no `Memo`.
    pub fn body(
        mut self,
        exprs: &[&Expr],
        translate: impl FnOnce(&mut Self) -> TokenStream,
    ) -> TokenStream {
        let (statements, rest) = self.scope(exprs, translate);
        let memo = self.memo.iter();
        quote!(#(let #memo = &crate::Memo::default();)* #statements #rest)
    }

    /// Runs `translate` for code that is reached only if none of `conditions` is false.
    pub fn given<T>(&mut self, conditions: &[&Expr], translate: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.present.len();
        conditions
            .iter()
            .for_each(|condition| self.learn(condition));
        let result = translate(self);
        self.present.truncate(known);
        result
    }

    fn learn(&mut self, condition: &Expr) {
        match &condition.kind {
            ExprKind::HasEvent(port) => self.present.push(*port),
            ExprKind::And(parts) => parts.iter().for_each(|part| self.learn(part)),
            _ => {}
        }
    }

    pub fn conjunction<'e>(&mut self, parts: impl IntoIterator<Item = &'e Expr>) -> Code {
        self.given(&[], |this| {
            let part = |part| {
                let code = this.expr(part);
                this.learn(part);
                code
            };
            Code::junction(true, &parts.into_iter().map(part).collect::<Vec<_>>())
        })
    }

    fn implication(&mut self, left: &Expr, right: &Expr) -> Code {
        let right = self.given(&[left], |this| this.expr(right));
        self.expr(left).implies(&right)
    }

    pub fn clause(&mut self, clause: &Clause) -> Code {
        match &clause.when {
            Some(when) => self.implication(when, &clause.body),
            None => self.expr(&clause.body),
        }
    }

    pub fn expr(&mut self, expr: &Expr) -> Code {
        let model = self.cx.model;
        let ty = || Slot::from(expr.ty).by_value(model);
        match &expr.kind {
            ExprKind::Bool(value) => Code::total(quote!(#value), []),
            &ExprKind::Int(value) => Code::total(integer(value, expr.ty), []),
            &ExprKind::Float(bits) => Code::total(float(f64::from_bits(bits), expr.ty), []),
            &ExprKind::Enum(index) => {
                let (ty, name) = (ty(), member(model, expr.ty, index));
                Code::total(quote!(#ty::#name), [])
            }
            ExprKind::Aggregate(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.expr(part)).collect();
                if let Some(Shape::Array { .. }) = model.shape(expr.ty) {
                    return Code::total(quote!([#(#parts),*]), &parts);
                }
                let (ty, names) = (ty(), (0..parts.len()).map(|i| member(model, expr.ty, i)));
                Code::total(quote!(#ty { #(#names: #parts),* }), &parts)
            }
            ExprKind::Variable(variable) => {
                let mut code = self.variables[variable].value.clone();
                code.partial &= !self.present.contains(variable);
                code
            }
            ExprKind::HasEvent(variable) => match &self.variables[variable].port {
                Some(port) => Code::total(quote!(#port.is_some()), []),
                None => Code::total(quote!(true), []),
            },
            &ExprKind::Param(index) => self.params[index].value.clone(),
            &ExprKind::Bound(index) => {
                let name = &self.bound[index];
                Code::total(quote!(#name), [])
            }
            ExprKind::Field(whole, index) => {
                let (name, whole) = (member(model, whole.ty, *index), self.expr(whole));
                let receiver = whole.receiver();
                Code::total(quote!(#receiver.#name), [&whole])
            }
            ExprKind::Index(array, index) => self.index(array, index),
            ExprKind::Size(array) => {
                let array = self.expr(array);
                let receiver = array.receiver();
                Code::total(quote!(#receiver.len()), [&array])
            }
            ExprKind::Not(a) | ExprKind::Complement(a) => {
                let a = self.expr(a);
                Code::total(quote!(!#a), [&a])
            }
            ExprKind::Negate(a) => {
                let a = self.expr(a);
                match expr.ty {
                    Type::Int(_) => Code::fallible(quote!(#a.checked_neg()), [&a]),
                    _ => Code::total(quote!(-(#a)), [&a]),
                }
            }
            ExprKind::And(parts) => self.conjunction(parts),
            ExprKind::Or(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.expr(part)).collect();
                Code::junction(false, &parts)
            }
            ExprKind::Implies(left, right) => self.implication(left, right),
            ExprKind::Binary(op, a, b) => self.binary(*op, a, b),
            ExprKind::If(condition, a, b) => {
                let a = self.given(&[condition], |this| this.expr(a));
                let (condition, b) = (self.expr(condition), self.expr(b));
                Code::total(
                    quote!(if #condition { #a } else { #b }),
                    [&condition, &a, &b],
                )
            }
            ExprKind::Quantified(quantified) => self.quantified(quantified),
            ExprKind::Call(id, args) => self.call(expr, *id, args),
            ExprKind::Cast(a) => {
                let (from, a, ty) = (a.ty, self.expr(a), ty());
                match (from, expr.ty) {
                    (Type::Bool, Type::F32 | Type::F64) => {
                        Code::total(quote!(#a as u8 as #ty), [&a])
                    }
                    _ => Code::total(quote!(#a as #ty), [&a]),
                }
            }
        }
    }

    /// An integer as `target`; undefined if it does not fit.
    fn narrowed(&mut self, value: &Expr, target: IntType) -> Code {
        match value.kind {
            _ if value.ty == Type::Int(target) => self.expr(value),
            ExprKind::Int(value) if target.range().contains(&value) => {
                Code::total(integer(value, Type::Int(target)), [])
            }
            _ => {
                let (value, target) = (self.expr(value), format_ident!("{}", int_name(target)));
                Code::fallible(quote!(#target::try_from(#value).ok()), [&value])
            }
        }
    }

    fn index(&mut self, array: &Expr, index: &Expr) -> Code {
        let (shape, array) = (self.cx.model.shape(array.ty), self.expr(array));
        let receiver = array.receiver();
        if let (&ExprKind::Int(index), Some(&Shape::Array { length, .. })) = (&index.kind, shape)
            && (0..length as i128).contains(&index)
        {
            let index = number(index as usize);
            return Code::total(quote!(#receiver[#index]), [&array]);
        }
        let index = self.narrowed(index, IntType::Index);
        Code::fallible(quote!(#receiver.get(#index)), [&array, &index]).referring(true)
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Code {
        use BinaryOp::*;
        let a = self.expr(left);
        let b = match op {
            Shl | Shr => self.narrowed(right, IntType::U32),
            _ => self.expr(right),
        };
        let (operator, method) = match op {
            Same => {
                return Code::total(
                    same(self.cx.model, left.ty, &quote!(#a), &quote!(#b)),
                    [&a, &b],
                );
            }
            Eq => (quote!(==), None),
            Ne => (quote!(!=), None),
            Lt => (quote!(<), None),
            Le => (quote!(<=), None),
            Gt => (quote!(>), None),
            Ge => (quote!(>=), None),
            BitAnd => (quote!(&), None),
            BitOr => (quote!(|), None),
            BitXor => (quote!(^), None),
            Add => (quote!(+), Some("add")),
            Sub => (quote!(-), Some("sub")),
            Mul => (quote!(*), Some("mul")),
            Div => (quote!(/), Some("div")),
            Rem => (quote!(%), Some("rem")),
            Shl => (quote!(<<), Some("shl")),
            Shr => (quote!(>>), Some("shr")),
        };
        match (method, left.ty) {
            (Some(method), Type::Int(_)) => {
                let (method, receiver) = (format_ident!("checked_{method}"), a.receiver());
                Code::fallible(quote!(#receiver.#method(#b)), [&a, &b])
            }
            _ => Code::total(quote!(#a #operator #b), [&a, &b]),
        }
    }

    fn quantified(&mut self, quantified: &Quantified) -> Code {
        let (low, high) = (self.expr(&quantified.low), self.expr(&quantified.high));
        let name = self.fresh(&quantified.name);
        self.bound.push(name.clone());
        let body = &quantified.body;
        let (statements, body) = self.scope(&[body], |this| this.expr(body).returned());
        self.bound.pop();
        self.locals.remove(&name);
        let dots = if quantified.inclusive {
            quote!(..=)
        } else {
            quote!(..)
        };
        let function = if quantified.universal {
            quote!(forall)
        } else {
            quote!(exists)
        };
        let call = quote!(logic::#function(#low #dots #high, |#name| { #statements #body }));
        Code::fallible(call, [&low, &high])
    }

    fn call(&mut self, call: &Expr, id: FunctionId, args: &[Expr]) -> Code {
        let (model, callee) = (self.cx.model, &self.cx.functions[id]);
        let codes: Vec<_> = args.iter().map(|arg| self.expr(arg)).collect();
        let args = args
            .iter()
            .zip(&codes)
            .map(|(arg, code)| match is_large(model, arg.ty) {
                true => code.reference(),
                false => quote!(#code),
            });
        let memo = callee.tabled.then(|| self.memo()).into_iter();
        let (home, name) = (Home::of(model, &model.functions[id]), &callee.name);
        let module = match self.home == Some(home) {
            true => self.locals.contains(name).then(|| quote!(self::)),
            false => Some(home.kleene(model)),
        };
        let tokens = quote!(#module #name(#(#args,)* #(#memo)*));
        let code = match callee.fallible {
            true => Code::fallible(tokens, &codes),
            false => Code::total(tokens, &codes),
        };

        let key = sharing::key(self.cx, call, self.bound.len());
        let shared = key.and_then(|key| self.shared[key.level].get(&key));
        if shared.is_none_or(|name| self.counted.insert(name.clone())) {
            self.calls = self.calls.saturating_add(callee.calls).saturating_add(1);
        }
        let Some(shared) = shared else {
            return code;
        };
        let result = code.result();
        let tokens = quote!(*#shared.get_or_insert_with(|| #result));
        if code.tries {
            Code::fallible(tokens, [])
        } else {
            Code::total(tokens, [])
        }
    }
}

/// The name of a field or an enumerator.
fn member(model: &Model, ty: Type, index: usize) -> Ident {
    match model.shape(ty) {
        Some(Shape::Enum(names)) => ident(&names[index]),
        Some(Shape::Struct(fields)) => ident(&fields[index].name),
        _ => unreachable!("the expression is well typed"),
    }
}

fn signed(negative: bool, magnitude: String) -> TokenStream {
    let magnitude: Literal = magnitude.parse().expect("it is a number");
    if negative {
        quote!(-#magnitude)
    } else {
        quote!(#magnitude)
    }
}

fn integer(value: i128, ty: Type) -> TokenStream {
    let Type::Int(int) = ty else {
        unreachable!("the expression is well typed")
    };
    signed(value < 0, format!("{}{}", value.abs(), int_name(int)))
}

pub fn float(value: f64, ty: Type) -> TokenStream {
    let (ty, magnitude) = match ty {
        Type::F32 => (quote!(f32), format!("{:?}f32", value.abs() as f32)),
        _ => (quote!(f64), format!("{:?}f64", value.abs())),
    };
    match value {
        f64::INFINITY => quote!(#ty::INFINITY),
        f64::NEG_INFINITY => quote!(#ty::NEG_INFINITY),
        _ if value.is_nan() => quote!(#ty::NAN),
        _ => signed(value.is_sign_negative(), magnitude),
    }
}

/// Whether two places hold the same bits.
pub fn same(model: &Model, ty: Type, a: &TokenStream, b: &TokenStream) -> TokenStream {
    match model.shape(ty) {
        _ if !has_floats(model, ty) => quote!(#a == #b),
        Some(Shape::Struct(fields)) => {
            let parts = fields.iter().map(|field| {
                let name = ident(&field.name);
                same(model, field.ty, &quote!(#a.#name), &quote!(#b.#name))
            });
            quote!(#(#parts)&&*)
        }
        Some(&Shape::Array { element, .. }) => {
            let elements = same(model, element, &quote!(a), &quote!(b));
            quote!(#a.iter().zip(#b.iter()).all(|(a, b)| #elements))
        }
        _ => quote!(#a.to_bits() == #b.to_bits()),
    }
}
