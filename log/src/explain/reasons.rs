//! Puts into words the parts of an expression that decided its value, and no others.

use gumbomon_model::{BinaryOp, Expr, ExprKind, MAX_RANGE, Quantified, Shape, Type, Value};

use super::{Context, Env};

/// What is said of a Boolean expression.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Mood {
    /// How things stood.
    Fact,
    /// How they should have stood: the opposite.
    Demand,
}

/// The words for a comparison with this truth value.
fn relation(op: BinaryOp, holds: bool) -> Option<&'static str> {
    use BinaryOp::*;
    Some(match (op, holds) {
        (Eq | Same, true) | (Ne, false) => "",
        (Eq | Same, false) | (Ne, true) => "other than ",
        (Lt, true) | (Ge, false) => "below ",
        (Le, true) | (Gt, false) => "at most ",
        (Gt, true) | (Le, false) => "above ",
        (Ge, true) | (Lt, false) => "at least ",
        _ => return None,
    })
}

fn is_literal(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Bool(_) | ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Enum(_) => true,
        ExprKind::Cast(a) | ExprKind::Negate(a) => is_literal(a),
        ExprKind::Aggregate(parts) => parts.iter().all(is_literal),
        _ => false,
    }
}

/// Whether an expression is the same in every dispatch.
fn is_constant(expr: &Expr) -> bool {
    let mut varies = false;
    expr.walk(&mut |part| {
        varies |= matches!(
            part.kind,
            ExprKind::Variable(_) | ExprKind::HasEvent(_) | ExprKind::Param(_) | ExprKind::Bound(_)
        )
    });
    !varies
}

fn mirrored(op: BinaryOp) -> BinaryOp {
    use BinaryOp::*;
    match op {
        Lt => Gt,
        Le => Ge,
        Gt => Lt,
        Ge => Le,
        symmetric => symmetric,
    }
}

/// One side of a comparison.
struct Side {
    /// `None` for a literal.
    name: Option<String>,
    value: Value,
}

impl Context<'_> {
    /// Says why a Boolean expression is true, false or undefined.
    pub(super) fn reason(&self, expr: &Expr, env: &Env, mood: Mood) -> String {
        let Some(holds) = self.truth(expr, env) else {
            return self.undefined(expr, env);
        };
        let plain = || match mood {
            Mood::Fact => format!("`{}` is {holds}", self.written(expr, env)),
            Mood::Demand => format!(
                "`{}` must be {}, and was {holds}",
                self.written(expr, env),
                !holds
            ),
        };
        if !self.spend() {
            return plain();
        }
        match &expr.kind {
            ExprKind::Not(a) => self.reason(a, env, mood),
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                // Either any one of these parts decides, or it takes them all.
                let one_decides = holds == matches!(expr.kind, ExprKind::Or(_));
                let deciding = parts
                    .iter()
                    .filter(|part| self.truth(part, env) == Some(holds));
                let between = match (mood, one_decides) {
                    (Mood::Fact, _) => " and ",
                    (Mood::Demand, true) => "; and ",
                    (Mood::Demand, false) => "; or else ",
                };
                self.each(deciding, between, |part| self.reason(part, env, mood))
            }
            ExprKind::Implies(a, b) => match (holds, mood) {
                (false, Mood::Demand) => format!(
                    "{}, so {}",
                    self.reason(a, env, Mood::Fact),
                    self.reason(b, env, mood)
                ),
                (false, Mood::Fact) => format!(
                    "{} but {}",
                    self.reason(a, env, mood),
                    self.reason(b, env, mood)
                ),
                (true, _) if self.truth(a, env) == Some(false) => self.reason(a, env, mood),
                (true, _) => self.reason(b, env, mood),
            },
            ExprKind::If(condition, a, b) => {
                let branch = if self.truth(condition, env) == Some(true) {
                    a
                } else {
                    b
                };
                let so = if mood == Mood::Demand {
                    ", so "
                } else {
                    " and "
                };
                format!(
                    "{}{so}{}",
                    self.reason(condition, env, Mood::Fact),
                    self.reason(branch, env, mood)
                )
            }
            ExprKind::HasEvent(variable) => {
                let port = self.subject.name(self.model(), *variable);
                match (mood, holds) {
                    (Mood::Fact, true) => format!("`{port}` has an event"),
                    (Mood::Fact, false) => format!("`{port}` has no event"),
                    (Mood::Demand, true) => format!("`{port}` must have no event, and had one"),
                    (Mood::Demand, false) => format!("`{port}` must have an event, and had none"),
                }
            }
            ExprKind::Binary(op, a, b) => self
                .comparison(*op, [a, b], env, holds, mood)
                .unwrap_or_else(plain),
            ExprKind::Quantified(quantified) => self
                .quantified(quantified, env, holds, mood)
                .unwrap_or_else(plain),
            ExprKind::Call(..) => match self.enter(expr, env).filter(|(body, _)| !is_literal(body))
            {
                Some((body, inner)) => {
                    let within = self.reason(body, &inner, mood);
                    match mood {
                        Mood::Fact => {
                            format!("`{}` is {holds} ({within})", self.written(expr, env))
                        }
                        Mood::Demand => format!("in `{}`, {within}", self.written(expr, env)),
                    }
                }
                None => plain(),
            },
            _ => {
                self.note_indices(expr, env);
                plain()
            }
        }
    }

    /// Joins what is said of each part, for as long as there is room.
    fn each<T>(
        &self,
        mut parts: impl Iterator<Item = T>,
        between: &str,
        say: impl Fn(T) -> String,
    ) -> String {
        let mut said = Vec::from_iter(parts.next().map(&say));
        while self.has_room()
            && let Some(part) = parts.next()
        {
            said.push(say(part));
        }
        said.extend(
            Some(parts.count())
                .filter(|left| *left != 0)
                .map(|left| format!("{left} more")),
        );
        said.join(between)
    }

    /// The body of the function that `call` calls, and what its parameters stand for.
    fn enter(&self, call: &Expr, env: &Env) -> Option<(&Expr, Env)> {
        let ExprKind::Call(id, args) = &call.kind else {
            return None;
        };
        args.iter().for_each(|arg| self.note_indices(arg, env));
        let inner = Env {
            params: args
                .iter()
                .map(|arg| self.value(arg, env))
                .collect::<Option<_>>()?,
            arguments: args.iter().map(|arg| self.argument(arg, env)).collect(),
            bound: Vec::new(),
        };
        Some((self.model().functions[*id].body.as_ref()?, inner))
    }

    fn range(&self, quantified: &Quantified, env: &Env) -> Option<std::ops::Range<u64>> {
        let low = self.value(&quantified.low, env)?.as_int()?;
        let end = self.value(&quantified.high, env)?.as_int()? + i128::from(quantified.inclusive);
        (end - low <= MAX_RANGE.into()).then_some(low as u64..end as u64)
    }

    /// The first instance of a quantifier's body that has this truth value, and how many more do.
    fn instance(
        &self,
        quantified: &Quantified,
        env: &Env,
        truth: Option<bool>,
        mood: Mood,
    ) -> Option<String> {
        let mut inner = env.clone();
        inner.bound.push(0);
        let mut found = self.range(quantified, env)?.filter(|index| {
            inner.bound[env.bound.len()] = *index;
            self.truth(&quantified.body, &inner) == truth
        });
        let (first, more) = (found.next()?, found.count());
        inner.bound[env.bound.len()] = first;
        let more = if more == 0 {
            String::new()
        } else {
            format!(" (and {more} more)")
        };
        Some(format!(
            "at `{}` = {first}{more}, {}",
            quantified.name,
            self.reason(&quantified.body, &inner, mood)
        ))
    }

    fn quantified(
        &self,
        quantified: &Quantified,
        env: &Env,
        holds: bool,
        mood: Mood,
    ) -> Option<String> {
        if holds != quantified.universal {
            return self.instance(quantified, env, Some(holds), mood);
        }
        let (range, name) = (self.range(quantified, env)?, &quantified.name);
        if range.is_empty() {
            return Some(format!("the range of `{name}` is empty"));
        }
        let (range, body) = (
            format!("from {} to {}", range.start, range.end - 1),
            self.body(quantified, env),
        );
        Some(match mood {
            Mood::Fact => format!("`{body}` is {holds} for every `{name}` {range}"),
            Mood::Demand => format!(
                "`{body}` must be {} for some `{name}` {range}, and was for none",
                !holds
            ),
        })
    }

    fn comparison(
        &self,
        op: BinaryOp,
        [a, b]: [&Expr; 2],
        env: &Env,
        holds: bool,
        mood: Mood,
    ) -> Option<String> {
        let (op, a, b) = if is_constant(a) && !is_constant(b) {
            (mirrored(op), b, a)
        } else {
            (op, a, b)
        };
        if a.ty == Type::Bool {
            if let ExprKind::Bool(_) = b.kind {
                return Some(self.reason(a, env, mood));
            }
            if !a.operands().is_empty() || !b.operands().is_empty() {
                let so = if mood == Mood::Demand {
                    ", so "
                } else {
                    " and "
                };
                return Some(format!(
                    "{}{so}{}",
                    self.reason(b, env, Mood::Fact),
                    self.reason(a, env, mood)
                ));
            }
        }
        let side = |expr| {
            self.note_indices(expr, env);
            Some(Side {
                name: (!is_literal(expr)).then(|| self.written(expr, env)),
                value: self.value(expr, env)?,
            })
        };
        let mut sides = [side(a)?, side(b)?];
        let ty = self.first_difference(op, a.ty, &mut sides);
        let text = |side: &Side| self.focus.borrow().text(self.model(), ty, &side.value);
        let full = |side: &Side| match &side.name {
            Some(name) if *name != text(side) => format!("`{name}` ({})", text(side)),
            _ => format!("`{}`", text(side)),
        };
        let [left, right] = &sides;
        let name = left.name.clone().unwrap_or_else(|| text(left));
        let is_nan = |side: &Side| side.value.parts().is_empty() && side.value.ne(&side.value);
        let said = match (mood, relation(op, holds == (mood == Mood::Fact))?) {
            _ if op != BinaryOp::Same && sides.iter().any(is_nan) => {
                format!(
                    "{} cannot be compared with {}, as NaN is neither below, equal to nor above anything",
                    full(left),
                    full(right)
                )
            }
            (Mood::Fact, "") if right.name.is_none() => format!("`{name}` is {}", full(right)),
            (Mood::Fact, "") => format!("`{name}` equals {}", full(right)),
            (Mood::Fact, relation) => format!("{} is {relation}{}", full(left), full(right)),
            (Mood::Demand, relation) => format!(
                "`{name}` must be {relation}{}, and was `{}`",
                full(right),
                text(left)
            ),
        };
        let mut terms = Vec::new();
        [a, b]
            .into_iter()
            .for_each(|side| self.terms(side, env, &mut terms));
        Some(if terms.is_empty() {
            said
        } else {
            format!("{said} (where {})", terms.join(", "))
        })
    }

    /// Narrows two unequal structs or arrays down to the first part in which they differ.
    fn first_difference(&self, op: BinaryOp, mut ty: Type, sides: &mut [Side; 2]) -> Type {
        let differ = |(a, b): (&Value, &Value)| {
            if op == BinaryOp::Same {
                !a.same(b)
            } else {
                a != b
            }
        };
        while let Some(index) = sides[0]
            .value
            .parts()
            .iter()
            .zip(sides[1].value.parts())
            .position(differ)
        {
            let step;
            (step, ty) = match self.model().shape(ty) {
                Some(Shape::Struct(fields)) => {
                    (format!(".{}", fields[index].name), fields[index].ty)
                }
                Some(Shape::Array { element, .. }) => {
                    self.focus.borrow_mut().add(ty, index);
                    (format!("[{index}]"), *element)
                }
                _ => unreachable!("only structs and arrays have parts"),
            };
            for side in sides.iter_mut() {
                side.name.iter_mut().for_each(|name| name.push_str(&step));
                side.value = side.value.parts()[index].clone();
            }
        }
        ty
    }

    /// The values that a computed operand was computed from.
    fn terms(&self, expr: &Expr, env: &Env, terms: &mut Vec<String>) {
        let operands = match &expr.kind {
            ExprKind::Field(..) | ExprKind::Size(_) | ExprKind::Quantified(_) => return,
            ExprKind::Cast(inner) => return self.terms(inner, env, terms),
            ExprKind::Index(_, index) => vec![&**index],
            _ => expr.operands(),
        };
        for operand in operands.into_iter().filter(|operand| !is_literal(operand)) {
            let (name, Some(value)) = (self.written(operand, env), self.value(operand, env)) else {
                continue;
            };
            let value = self.focus.borrow().text(self.model(), operand.ty, &value);
            let term = format!("`{name}` is {value}");
            if name != value && !terms.contains(&term) && self.spend() {
                terms.push(term);
                self.terms(operand, env, terms);
            }
        }
    }

    fn note_indices(&self, expr: &Expr, env: &Env) {
        expr.walk(&mut |part| {
            if let ExprKind::Index(array, index) = &part.kind
                && let Some(Ok(index)) = self
                    .value(index, env)
                    .and_then(|index| index.as_int())
                    .map(usize::try_from)
            {
                self.focus.borrow_mut().add(array.ty, index);
            }
        });
    }

    /// Finds the innermost operation that has no value.
    fn undefined(&self, expr: &Expr, env: &Env) -> String {
        let written = self.written(expr, env);
        let is_undefined = |part: &&Expr| self.value(part, env).is_none();
        let operands = match &expr.kind {
            ExprKind::Quantified(quantified) => vec![&quantified.low, &quantified.high],
            ExprKind::If(condition, a, b) => vec![
                &**condition,
                if self.truth(condition, env) == Some(true) {
                    a
                } else {
                    b
                },
            ],
            _ => expr.operands(),
        };
        if let Some(inner) = operands.iter().copied().find(is_undefined) {
            return self.undefined(inner, env);
        }
        let cause = match &expr.kind {
            ExprKind::Variable(_) => return format!("`{written}` is read, but has no event"),
            ExprKind::Quantified(quantified) => {
                return self
                    .instance(quantified, env, None, Mood::Fact)
                    .unwrap_or_else(|| {
                        format!(
                            "`{}` ranges over more than {MAX_RANGE} values",
                            quantified.name
                        )
                    });
            }
            ExprKind::Call(..) => {
                return match self.enter(expr, env) {
                    Some((body, inner)) => {
                        format!("in `{written}`, {}", self.undefined(body, &inner))
                    }
                    None => format!("it depends on `{written}`, whose body is only in the monitor"),
                };
            }
            ExprKind::Index(array, _) => format!(
                "is outside the array's {} elements",
                self.value(array, env)
                    .map_or(0, |array| array.parts().len())
            ),
            ExprKind::Binary(BinaryOp::Div | BinaryOp::Rem, _, by)
                if self.value(by, env) == Some(Value::Int(0)) =>
            {
                "divides by zero".into()
            }
            ExprKind::Binary(BinaryOp::Shl | BinaryOp::Shr, ..) => {
                "shifts by a distance outside its width".into()
            }
            _ => "overflows".into(),
        };
        let mut terms = Vec::new();
        self.terms(expr, env, &mut terms);
        if terms.is_empty() {
            format!("`{written}` {cause}")
        } else {
            format!("`{written}` {cause} (where {})", terms.join(", "))
        }
    }
}
