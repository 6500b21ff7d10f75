//! Expressions and values as people write them.

use std::collections::BTreeSet;

use gumbomon_model::{BinaryOp, Expr, ExprKind, Model, Quantified, Shape, Type, Value, Variable};

use super::{Context, Env};

/// A longer array is abridged.
const WHOLE_ARRAY: usize = 12;
/// How many neighbours are shown on each side of an element that matters.
const NEIGHBOURS: usize = 2;
/// How many elements that matter are shown of one array.
const MOST_FOCUSED: usize = 4;
/// A longer expression is cut, since arguments put in place of parameters can double at each call.
const LONGEST_EXPRESSION: usize = 240;

/// The array elements that decided a verdict, by the array's type and the index.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus(BTreeSet<(usize, usize)>);

impl Focus {
    pub(super) fn add(&mut self, array: Type, index: usize) {
        if let Type::Named(id) = array {
            self.0.insert((id, index));
        }
    }

    /// Adds the elements on the way to the first place where two values differ.
    pub fn add_difference(&mut self, model: &Model, ty: Type, a: &Value, b: &Value) {
        let Some(index) = a
            .parts()
            .iter()
            .zip(b.parts())
            .position(|(a, b)| !a.same(b))
        else {
            return;
        };
        let part = match model.shape(ty) {
            Some(Shape::Struct(fields)) => fields[index].ty,
            Some(Shape::Array { element, .. }) => *element,
            _ => return,
        };
        self.add(ty, index);
        self.add_difference(model, part, &a.parts()[index], &b.parts()[index]);
    }

    pub fn extend(&mut self, other: &Focus) {
        self.0.extend(&other.0);
    }

    /// A value's text, with long arrays abridged around the elements that matter.
    pub fn text(&self, model: &Model, ty: Type, value: &Value) -> String {
        let parts = value.parts();
        match (ty, model.shape(ty)) {
            (_, Some(Shape::Struct(fields))) => {
                let mut text = String::with_capacity(32 * fields.len());
                text.push('{');
                for (index, (field, part)) in fields.iter().zip(parts).enumerate() {
                    text.extend([
                        if index == 0 { "" } else { ", " },
                        &field.name,
                        ": ",
                        &self.text(model, field.ty, part),
                    ]);
                }
                text + "}"
            }
            (_, Some(&Shape::Array { element, length })) if length <= WHOLE_ARRAY => {
                format!(
                    "[{}]",
                    Vec::from_iter(parts.iter().map(|part| self.text(model, element, part)))
                        .join(", ")
                )
            }
            (Type::Named(id), Some(&Shape::Array { element, length })) => {
                let focused = self.0.range((id, 0)..(id, length)).take(MOST_FOCUSED);
                let around = |&(_, index): &(usize, usize)| {
                    index.saturating_sub(NEIGHBOURS)..length.min(index + NEIGHBOURS + 1)
                };
                let indices = BTreeSet::from_iter(focused.flat_map(around));
                if indices.is_empty() {
                    return value.text(model, ty);
                }
                let (mut shown, mut next) = (Vec::new(), 0);
                for index in indices {
                    shown.extend((index != next).then(|| "…".into()));
                    shown.push(format!(
                        "{index}: {}",
                        self.text(model, element, &parts[index])
                    ));
                    next = index + 1;
                }
                shown.extend((next != length).then(|| format!("… {} more", length - next)));
                format!("[{}]", shown.join(", "))
            }
            _ => value.text(model, ty),
        }
    }
}

/// An operator's symbol, and how tightly it binds.
fn operator(op: BinaryOp) -> (&'static str, u8) {
    use BinaryOp::*;
    match op {
        Eq | Same => ("==", 4),
        Ne => ("!=", 4),
        Lt => ("<", 4),
        Le => ("<=", 4),
        Gt => (">", 4),
        Ge => (">=", 4),
        BitAnd => ("&", 5),
        BitOr => ("|", 5),
        BitXor => ("^", 5),
        Shl => ("<<", 5),
        Shr => (">>", 5),
        Add => ("+", 6),
        Sub => ("-", 6),
        Mul => ("*", 7),
        Div => ("/", 7),
        Rem => ("%", 7),
    }
}

const TIGHTEST: u8 = 9;

fn precedence(expr: &Expr) -> u8 {
    match &expr.kind {
        ExprKind::If(..) | ExprKind::Quantified(_) => 0,
        ExprKind::Implies(..) => 1,
        ExprKind::Or(_) => 2,
        ExprKind::And(_) => 3,
        ExprKind::Binary(op, ..) => operator(*op).1,
        ExprKind::Not(_) | ExprKind::Negate(_) | ExprKind::Complement(_) => 8,
        ExprKind::Cast(inner) => precedence(inner),
        _ => TIGHTEST,
    }
}

impl Context<'_> {
    /// An expression, with arguments in place of parameters and numbers in place of bound variables.
    pub(super) fn written(&self, expr: &Expr, env: &Env) -> String {
        let mut text = self.write(
            expr,
            env,
            &Vec::from_iter(env.bound.iter().map(u64::to_string)),
            0,
        );
        if text.len() > LONGEST_EXPRESSION {
            text.truncate(text.floor_char_boundary(LONGEST_EXPRESSION));
            text.push('…');
        }
        text
    }

    /// As [`Self::written`], but fit to stand anywhere.
    pub(super) fn argument(&self, expr: &Expr, env: &Env) -> String {
        let text = self.written(expr, env);
        if precedence(expr) < TIGHTEST {
            format!("({text})")
        } else {
            text
        }
    }

    /// A quantifier's body, with its own variable left as a name.
    pub(super) fn body(&self, quantified: &Quantified, env: &Env) -> String {
        let bound = env
            .bound
            .iter()
            .map(u64::to_string)
            .chain([quantified.name.clone()]);
        self.write(&quantified.body, env, &Vec::from_iter(bound), 0)
    }

    fn name(&self, variable: Variable) -> String {
        self.subject.name(self.model(), variable)
    }

    fn write(&self, expr: &Expr, env: &Env, bound: &[String], least: u8) -> String {
        let (model, own) = (self.model(), precedence(expr));
        let tight = |part| self.write(part, env, bound, own + 1);
        let loose = |part| self.write(part, env, bound, 0);
        let whole = |part| self.write(part, env, bound, TIGHTEST);
        let list = |parts: &[Expr], least, between| {
            Vec::from_iter(parts.iter().map(|part| self.write(part, env, bound, least)))
                .join(between)
        };
        let text = match &expr.kind {
            ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Enum(_) => self
                .value(expr, env)
                .map(|value| value.text(model, expr.ty))
                .unwrap_or_default(),
            ExprKind::Aggregate(parts) => format!("[{}]", list(parts, 0, ", ")),
            ExprKind::Variable(variable) => self.name(*variable),
            ExprKind::HasEvent(variable) => format!("HasEvent({})", self.name(*variable)),
            ExprKind::Param(index) => env.arguments[*index].clone(),
            ExprKind::Bound(index) => bound[*index].clone(),
            ExprKind::Field(of, index) => match model.shape(of.ty) {
                Some(Shape::Struct(fields)) => format!("{}.{}", whole(of), fields[*index].name),
                _ => unreachable!("only a struct has fields"),
            },
            ExprKind::Index(array, index) => format!("{}[{}]", whole(array), loose(index)),
            ExprKind::Size(array) => format!("{}.size", whole(array)),
            ExprKind::Not(a) => format!("not {}", tight(a)),
            ExprKind::Negate(a) => format!("-{}", tight(a)),
            ExprKind::Complement(a) => format!("~{}", tight(a)),
            ExprKind::And(parts) => list(parts, own + 1, " and "),
            ExprKind::Or(parts) => list(parts, own + 1, " or "),
            ExprKind::Implies(a, b) => format!("{} implies {}", tight(a), tight(b)),
            ExprKind::Binary(op, a, b) => {
                let left = if own > 5 {
                    self.write(a, env, bound, own)
                } else {
                    tight(a)
                };
                format!("{left} {} {}", operator(*op).0, tight(b))
            }
            ExprKind::If(condition, a, b) => format!(
                "if {} then {} else {}",
                tight(condition),
                tight(a),
                loose(b)
            ),
            ExprKind::Quantified(q) => format!(
                "for {} {} in {} {} {}: {}",
                if q.universal { "all" } else { "some" },
                q.name,
                tight(&q.low),
                if q.inclusive { "to" } else { "until" },
                tight(&q.high),
                self.write(
                    &q.body,
                    env,
                    &[bound, std::slice::from_ref(&q.name)].concat(),
                    0
                )
            ),
            ExprKind::Call(id, args) => {
                format!("{}({})", model.functions[*id].name, list(args, 0, ", "))
            }
            ExprKind::Cast(a) => loose(a),
        };
        if own < least {
            format!("({text})")
        } else {
            text
        }
    }
}
