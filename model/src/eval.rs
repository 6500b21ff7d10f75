//! What an expression means on given values.

use std::cell::RefCell;
use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};
use std::hash::{Hash, Hasher};
use std::ops::{Add, Div, Mul, Sub};

use crate::{
    BinaryOp, Clause, Expr, ExprKind, FunctionId, IntType, MAX_RANGE, Model, Quantified, Type,
    Value, Values,
};

/// A Kleene truth value: `None` is undefined.
pub type Truth = Option<bool>;

/// Kleene conjunction, which stops at the first false part.
pub fn conjunction(parts: impl IntoIterator<Item = Truth>) -> Truth {
    decide(false, parts)
}

/// `deciding` if any part is; otherwise undefined if any part is.
fn decide(deciding: bool, parts: impl IntoIterator<Item = Truth>) -> Truth {
    let mut result = Some(!deciding);
    for part in parts {
        match part {
            Some(value) if value == deciding => return part,
            Some(_) => {}
            None => result = None,
        }
    }
    result
}

/// What the names in an expression stand for.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'a> {
    /// A variable that is missing here is undefined.
    pub values: &'a Values,
    /// The arguments of the enclosing function.
    pub params: &'a [Value],
    /// The variables of the enclosing quantifiers, outermost first.
    pub bound: &'a [u64],
}

impl<'a> Scope<'a> {
    /// The scope of a clause.
    pub fn new(values: &'a Values) -> Self {
        let (params, bound) = (&[], &[]);
        Scope {
            values,
            params,
            bound,
        }
    }
}

/// Evaluates a model's expressions.
///
/// A spec function is undefined, unless it is Boolean and taken as true. Ask
/// [`Evaluator::is_unchecked`] before believing a verdict.
pub struct Evaluator<'m> {
    model: &'m Model,
    spec_true: bool,
    /// For each function, whether it reaches a spec function that has no value.
    unknown: Vec<bool>,
    /// For each function, whether it calls others, which makes its results worth keeping.
    calls: Vec<bool>,
    memo: RefCell<HashMap<Call, Option<Value>>>,
}

impl<'m> Evaluator<'m> {
    pub fn new(model: &'m Model, spec_true: bool) -> Self {
        let calls = |body: &Expr| !body.calls().is_empty();
        Evaluator {
            model,
            spec_true,
            unknown: model.functions_reaching(|id| {
                let function = &model.functions[id];
                function.body.is_none() && !(spec_true && function.returns == Type::Bool)
            }),
            calls: (model.functions.iter())
                .map(|function| function.body.as_ref().is_some_and(calls))
                .collect(),
            memo: RefCell::default(),
        }
    }

    pub fn model(&self) -> &'m Model {
        self.model
    }

    /// Whether a clause or expression depends on a spec function that has no value here.
    pub fn is_unchecked(&self, item: &impl Calls) -> bool {
        item.calls().into_iter().any(|id| self.unknown[id])
    }

    /// An expression's value, or `None` if it is undefined.
    pub fn eval(&self, expr: &Expr, scope: Scope) -> Option<Value> {
        let value = self.value(expr, scope);
        self.memo.take();
        value
    }

    pub fn truth(&self, expr: &Expr, values: &Values) -> Truth {
        self.eval(expr, Scope::new(values))?.as_bool()
    }

    pub fn clause(&self, clause: &Clause, values: &Values) -> Truth {
        let when = (clause.when.iter()).map(|when| self.truth(when, values).map(|when| !when));
        let body = std::iter::once_with(|| self.truth(&clause.body, values));
        decide(true, when.chain(body))
    }

    /// Whether the clause's `when` is true, and the left side of its body if that is an implication.
    pub fn exercised(&self, clause: &Clause, values: &Values) -> bool {
        (clause.antecedents()).all(|antecedent| self.truth(antecedent, values) == Some(true))
    }

    fn test(&self, expr: &Expr, scope: Scope) -> Truth {
        self.value(expr, scope)?.as_bool()
    }

    fn value(&self, expr: &Expr, scope: Scope) -> Option<Value> {
        let value = |expr| self.value(expr, scope);
        let test = |expr| self.test(expr, scope);
        Some(match &expr.kind {
            &ExprKind::Bool(value) => Value::Bool(value),
            &ExprKind::Int(value) => Value::Int(value),
            &ExprKind::Float(bits) => cast(Value::F64(f64::from_bits(bits)), expr.ty)?,
            &ExprKind::Enum(index) => Value::Enum(index),
            ExprKind::Aggregate(parts) => {
                Value::Aggregate(parts.iter().map(value).collect::<Option<_>>()?)
            }
            ExprKind::Variable(variable) => scope.values.get(variable)?.clone()?,
            ExprKind::HasEvent(variable) => Value::Bool(scope.values.get(variable)?.is_some()),
            &ExprKind::Param(index) => scope.params.get(index)?.clone(),
            &ExprKind::Bound(index) => Value::Int((*scope.bound.get(index)?).into()),
            ExprKind::Field(whole, index) => value(whole)?.parts().get(*index)?.clone(),
            ExprKind::Index(array, index) => {
                let index = usize::try_from(value(index)?.as_int()?).ok()?;
                value(array)?.parts().get(index)?.clone()
            }
            ExprKind::Size(array) => Value::Int(value(array)?.parts().len() as i128),
            ExprKind::Not(a) => Value::Bool(!test(a)?),
            ExprKind::Negate(a) => match value(a)? {
                Value::F32(a) => Value::F32(-a),
                Value::F64(a) => Value::F64(-a),
                a => binary(BinaryOp::Sub, expr.ty, Value::Int(0), a)?,
            },
            ExprKind::Complement(a) => cast(Value::Int(!value(a)?.as_int()?), expr.ty)?,
            ExprKind::And(parts) => Value::Bool(decide(false, parts.iter().map(test))?),
            ExprKind::Or(parts) => Value::Bool(decide(true, parts.iter().map(test))?),
            ExprKind::Implies(a, b) => Value::Bool(match test(a) {
                Some(false) => true,
                Some(true) => test(b)?,
                None => test(b).filter(|&b| b)?,
            }),
            ExprKind::Binary(op, a, b) => binary(*op, a.ty, value(a)?, value(b)?)?,
            ExprKind::If(condition, a, b) => value(if test(condition)? { a } else { b })?,
            ExprKind::Quantified(quantified) => Value::Bool(self.quantified(quantified, scope)?),
            ExprKind::Call(id, args) => {
                self.call(*id, args.iter().map(value).collect::<Option<_>>()?, scope)?
            }
            ExprKind::Cast(a) => cast(value(a)?, expr.ty)?,
        })
    }

    fn quantified(&self, quantified: &Quantified, scope: Scope) -> Truth {
        let low = self.value(&quantified.low, scope)?.as_int()?;
        let end = self.value(&quantified.high, scope)?.as_int()? + i128::from(quantified.inclusive);
        if end - low > MAX_RANGE.into() {
            return None;
        }
        let mut bound = [scope.bound, &[0]].concat();
        let instances = (low..end).map(|index| {
            bound[scope.bound.len()] = index as u64;
            let bound = &bound;
            self.test(&quantified.body, Scope { bound, ..scope })
        });
        decide(!quantified.universal, instances)
    }

    fn call(&self, id: FunctionId, args: Vec<Value>, scope: Scope) -> Option<Value> {
        let function = &self.model.functions[id];
        let Some(body) = &function.body else {
            return (self.spec_true && function.returns == Type::Bool).then_some(Value::Bool(true));
        };
        let run = |params: &[Value]| {
            let scope = Scope::new(scope.values);
            self.value(body, Scope { params, ..scope })
        };
        if !self.calls[id] {
            return run(&args);
        }
        let call = Call(id, args);
        if let Some(result) = self.memo.borrow().get(&call) {
            return result.clone();
        }
        let result = run(&call.1);
        self.memo.borrow_mut().insert(call, result.clone());
        result
    }
}

/// A function with its arguments, compared bit by bit.
struct Call(FunctionId, Vec<Value>);

impl PartialEq for Call {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 && self.1.iter().zip(&other.1).all(|(a, b)| a.same(b))
    }
}

impl Eq for Call {}

impl Hash for Call {
    fn hash<H: Hasher>(&self, state: &mut H) {
        fn sample(value: &Value, state: &mut impl Hasher) {
            match value {
                Value::Bool(value) => value.hash(state),
                Value::Int(value) => value.hash(state),
                Value::F32(value) => value.to_bits().hash(state),
                Value::F64(value) => value.to_bits().hash(state),
                Value::Enum(index) => index.hash(state),
                // Hashing a whole network frame would cost more than most calls.
                Value::Aggregate(parts) => parts.iter().take(8).for_each(|p| sample(p, state)),
            }
        }
        self.0.hash(state);
        self.1.iter().for_each(|arg| sample(arg, state));
    }
}

fn binary(op: BinaryOp, ty: Type, a: Value, b: Value) -> Option<Value> {
    let order = || match (&a, &b) {
        (Value::F32(a), Value::F32(b)) => a.partial_cmp(b),
        (Value::F64(a), Value::F64(b)) => a.partial_cmp(b),
        _ => a.as_int().partial_cmp(&b.as_int()),
    };
    Some(match (op, ty, &a, &b) {
        (BinaryOp::Eq, ..) => Value::Bool(a == b),
        (BinaryOp::Ne, ..) => Value::Bool(a != b),
        (BinaryOp::Same, ..) => Value::Bool(a.same(&b)),
        (BinaryOp::Lt, ..) => Value::Bool(order().is_some_and(Ordering::is_lt)),
        (BinaryOp::Le, ..) => Value::Bool(order().is_some_and(Ordering::is_le)),
        (BinaryOp::Gt, ..) => Value::Bool(order().is_some_and(Ordering::is_gt)),
        (BinaryOp::Ge, ..) => Value::Bool(order().is_some_and(Ordering::is_ge)),
        (_, Type::Int(int), &Value::Int(a), &Value::Int(b)) => Value::Int(integer(op, int, a, b)?),
        (_, _, &Value::F32(a), &Value::F32(b)) => Value::F32(float(op, a, b)?),
        (_, _, &Value::F64(a), &Value::F64(b)) => Value::F64(float(op, a, b)?),
        _ => return None,
    })
}

fn integer(op: BinaryOp, int: IntType, a: i128, b: i128) -> Option<i128> {
    let fitting = |value: Option<i128>| value.filter(|value| int.range().contains(value));
    let distance = || u32::try_from(b).ok().filter(|&b| b < int.bits());
    fitting(match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => a.checked_mul(b),
        BinaryOp::Div => a.checked_div(b),
        // As in Rust, the remainder is undefined where the quotient overflows.
        BinaryOp::Rem => fitting(a.checked_div(b)).map(|_| a % b),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::BitOr => Some(a | b),
        BinaryOp::BitXor => Some(a ^ b),
        BinaryOp::Shl => Some(int.wrap(a << distance()?)),
        BinaryOp::Shr => Some(a >> distance()?),
        _ => None,
    })
}

fn float<F>(op: BinaryOp, a: F, b: F) -> Option<F>
where
    F: Add<Output = F> + Sub<Output = F> + Mul<Output = F> + Div<Output = F>,
{
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a * b),
        BinaryOp::Div => Some(a / b),
        _ => None,
    }
}

fn cast(value: Value, to: Type) -> Option<Value> {
    Some(match (value, to) {
        (Value::Bool(value), _) => return cast(Value::Int(value.into()), to),
        (Value::F32(value), _) => return cast(Value::F64(value.into()), to),
        (Value::Int(value), Type::Int(int)) => Value::Int(int.wrap(value)),
        (Value::Int(value), Type::F32) => Value::F32(value as f32),
        (Value::Int(value), Type::F64) => Value::F64(value as f64),
        (Value::F64(value), Type::Int(int)) => {
            Value::Int((value as i128).clamp(*int.range().start(), *int.range().end()))
        }
        (Value::F64(value), Type::F32) => Value::F32(value as f32),
        (value @ Value::F64(_), Type::F64) => value,
        _ => return None,
    })
}

/// A clause or an expression, as something that calls functions.
pub trait Calls {
    /// The functions that it calls directly.
    fn calls(&self) -> BTreeSet<FunctionId>;
}

impl Calls for Expr {
    fn calls(&self) -> BTreeSet<FunctionId> {
        let mut found = BTreeSet::new();
        self.walk(&mut |expr| {
            if let ExprKind::Call(id, _) = expr.kind {
                found.insert(id);
            }
        });
        found
    }
}

impl Calls for Clause {
    fn calls(&self) -> BTreeSet<FunctionId> {
        let exprs = self.when.iter().chain([&self.body]);
        exprs.flat_map(Expr::calls).collect()
    }
}

impl Clause {
    /// What must all be true for the clause to be exercised.
    pub fn antecedents(&self) -> impl Iterator<Item = &Expr> {
        self.when.iter().chain(match &self.body.kind {
            ExprKind::Implies(left, _) => Some(&**left),
            _ => None,
        })
    }

    /// What an exercised clause demands.
    pub fn consequent(&self) -> &Expr {
        match &self.body.kind {
            ExprKind::Implies(_, right) => right,
            _ => &self.body,
        }
    }
}

impl Model {
    /// The given functions, and all that they call, however indirectly.
    pub fn functions_below(
        &self,
        roots: impl IntoIterator<Item = FunctionId>,
    ) -> BTreeSet<FunctionId> {
        let mut found = BTreeSet::new();
        let mut pending = Vec::from_iter(roots);
        while let Some(id) = pending.pop() {
            if found.insert(id) {
                pending.extend(self.functions[id].body.iter().flat_map(Expr::calls));
            }
        }
        found
    }

    /// The functions with no body that a clause or expression depends on.
    pub fn spec_functions_of(&self, item: &impl Calls) -> BTreeSet<FunctionId> {
        let mut found = self.functions_below(item.calls());
        found.retain(|&id| self.functions[id].body.is_none());
        found
    }

    /// For each function, whether it is marked or calls a marked one, however indirectly.
    pub fn functions_reaching(&self, marked: impl Fn(FunctionId) -> bool) -> Vec<bool> {
        let mut reaching = Vec::with_capacity(self.functions.len());
        for (id, function) in self.functions.iter().enumerate() {
            let mut callees = function.body.iter().flat_map(Expr::calls);
            reaching.push(marked(id) || callees.any(|callee| reaching[callee]));
        }
        reaching
    }
}
