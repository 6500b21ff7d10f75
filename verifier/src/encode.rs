//! GUMBO expressions as formulas: a value, and whether it is defined.

use std::collections::{BTreeMap, HashMap};

use gumbomon_model::{
    Clause, Expr, ExprKind, FunctionId, IntType, MAX_RANGE, Model, Quantified, Shape, Thread, Type,
    Variable,
};

use crate::smt::{FALSE, Op, TRUE, Term, Terms, Undecided};
use crate::sym::{self, Scalar, Sym};

/// The most steps spent on unrolling one clause or function, and the most scalars in a dispatch.
pub const MAX_STEPS: usize = 2_000_000;
pub const MAX_SCALARS: usize = 200_000;
/// A quantifier whose bounds vary is unrolled past its longest array, and at least this far.
const MIN_UNROLLED: usize = 32;

const INDEX: Scalar = Scalar::Int(IntType::Index);

/// The values of one dispatch.
pub type Dispatch = BTreeMap<Variable, Sym>;

/// A dispatch in which every value is free.
pub fn any_dispatch(t: &Terms, model: &Model, thread: &Thread) -> Result<Dispatch, Undecided> {
    let sizes = thread
        .variables()
        .map(|variable| sym::size(model, thread.type_of(variable)));
    if sizes.fold(0, usize::saturating_add) > MAX_SCALARS {
        return Err(Undecided::Unsupported(format!(
            "a dispatch of more than {MAX_SCALARS} scalars"
        )));
    }
    let any = |variable| {
        let value = Sym::of(t, model, thread.type_of(variable), &mut |width| {
            t.var(width)
        });
        match thread.is_optional(variable) {
            true => (variable, Sym::Optional(t.var(0), value.into())),
            false => (variable, value),
        }
    };
    Ok(thread.variables().map(any).collect())
}

/// A Kleene truth value: undefined when it neither holds nor fails.
#[derive(Clone, Copy, Debug)]
pub struct Truth {
    pub holds: Term,
    pub fails: Term,
    pub defined: Term,
}

/// A value, which means nothing unless the term is true.
type Partial = (Sym, Term);

#[derive(Clone, Copy)]
struct Scope<'a> {
    dispatch: &'a Dispatch,
    params: &'a [Sym],
    bound: &'a [Sym],
}

pub struct Encoder<'a> {
    t: &'a Terms,
    model: &'a Model,
    calls: HashMap<(FunctionId, Vec<Sym>), Partial>,
    limit: usize,
}

impl<'a> Encoder<'a> {
    pub fn new(t: &'a Terms, model: &'a Model) -> Self {
        Encoder {
            t,
            model,
            calls: HashMap::new(),
            limit: 0,
        }
    }

    pub fn clause(&mut self, clause: &Clause, dispatch: &Dispatch) -> Result<Truth, Undecided> {
        self.implication(clause.when.as_ref(), &clause.body, dispatch)
    }

    pub fn truth(&mut self, expr: &Expr, dispatch: &Dispatch) -> Result<Truth, Undecided> {
        self.implication(None, expr, dispatch)
    }

    pub fn implication(
        &mut self,
        when: Option<&Expr>,
        body: &Expr,
        dispatch: &Dispatch,
    ) -> Result<Truth, Undecided> {
        let (t, scope) = (
            self.t,
            Scope {
                dispatch,
                params: &[],
                bound: &[],
            },
        );
        self.limit = t.work() + MAX_STEPS;
        let (value, defined) = match when {
            Some(when) => self.implies(when, body, scope)?,
            None => self.expr(body, scope)?,
        };
        let [holds, fails] = [value.term(), t.not(value.term())].map(|it| t.and([defined, it]));
        Ok(Truth {
            holds,
            fails,
            defined,
        })
    }

    fn expr(&mut self, expr: &Expr, scope: Scope) -> Result<Partial, Undecided> {
        let (t, model) = (self.t, self.model);
        t.spend(1);
        if t.work() > self.limit {
            return Err(too_long());
        }
        let kind = || Scalar::of(model, expr.ty).expect("expressions are well typed");
        Ok(match &expr.kind {
            &ExprKind::Bool(value) => (kind().constant(t, value.into()), TRUE),
            &ExprKind::Int(value) => (kind().constant(t, value), TRUE),
            &ExprKind::Enum(index) => (kind().constant(t, index as i128), TRUE),
            &ExprKind::Float(bits) => (sym::float(t, f64::from_bits(bits), kind().width()), TRUE),
            ExprKind::Variable(variable) => {
                let (present, payload) = scope.dispatch[variable].payload();
                (payload.clone(), present)
            }
            ExprKind::HasEvent(variable) => (Sym::bool(scope.dispatch[variable].payload().0), TRUE),
            &ExprKind::Param(index) => (scope.params[index].clone(), TRUE),
            &ExprKind::Bound(index) => (scope.bound[index].clone(), TRUE),
            ExprKind::And(parts) | ExprKind::Or(parts) => {
                let parts = parts.iter().map(|part| self.expr(part, scope));
                let parts: Vec<_> = parts.collect::<Result<_, _>>()?;
                connect(t, matches!(expr.kind, ExprKind::And(_)), &parts)
            }
            ExprKind::Implies(a, b) => self.implies(a, b, scope)?,
            ExprKind::If(test, yes, no) => {
                let (test, decided) = self.expr(test, scope)?;
                let (yes, no) = (self.expr(yes, scope)?, self.expr(no, scope)?);
                let defined = t.and([decided, t.ite(test.term(), yes.1, no.1)]);
                (sym::ite(t, test.term(), &yes.0, &no.0), defined)
            }
            ExprKind::Quantified(quantified) => self.quantified(quantified, scope)?,
            _ => {
                let operands = expr
                    .operands()
                    .into_iter()
                    .map(|part| self.expr(part, scope));
                let (values, defined): (Vec<_>, Vec<_>) = operands.collect::<Result<_, _>>()?;
                let (value, exact) = self.strict(expr, values, scope)?;
                (value, t.and(defined.into_iter().chain([exact])))
            }
        })
    }

    /// An operator that is undefined whenever an operand is.
    fn strict(
        &mut self,
        expr: &Expr,
        values: Vec<Sym>,
        scope: Scope,
    ) -> Result<Partial, Undecided> {
        let (t, model) = (self.t, self.model);
        Ok(match (&expr.kind, &values[..]) {
            (ExprKind::Aggregate(_), _) => (Sym::Parts(values.into()), TRUE),
            (&ExprKind::Field(_, field), [whole]) => (whole.parts()[field].clone(), TRUE),
            (ExprKind::Index(..), [array, index]) => {
                let zero = || Sym::of(t, model, expr.ty, &mut |width| t.constant(0, width));
                let element = sym::element(t, array.parts(), index).unwrap_or_else(zero);
                (element, sym::is_below(t, index, array.parts().len()))
            }
            (ExprKind::Size(_), [array]) => (INDEX.constant(t, array.parts().len() as i128), TRUE),
            (ExprKind::Not(_) | ExprKind::Complement(_), [a]) => (sym::complement(t, a), TRUE),
            (ExprKind::Negate(_), [a]) => sym::negate(t, a),
            (&ExprKind::Binary(op, ..), [a, b]) => sym::binary(t, op, a, b),
            (ExprKind::Cast(_), [a]) => {
                let to = Scalar::of(model, expr.ty).expect("a cast gives a number");
                (sym::cast(t, a, to), TRUE)
            }
            (&ExprKind::Call(function, _), _) => self.call(function, values, scope)?,
            _ => unreachable!("the operator is not strict"),
        })
    }

    fn implies(&mut self, a: &Expr, b: &Expr, scope: Scope) -> Result<Partial, Undecided> {
        let (value, defined) = self.expr(a, scope)?;
        let parts = [
            (sym::complement(self.t, &value), defined),
            self.expr(b, scope)?,
        ];
        Ok(connect(self.t, false, &parts))
    }

    fn call(
        &mut self,
        function: FunctionId,
        args: Vec<Sym>,
        scope: Scope,
    ) -> Result<Partial, Undecided> {
        let (t, model, key) = (self.t, self.model, (function, args));
        if let Some(known) = self.calls.get(&key) {
            return Ok(known.clone());
        }
        let result = match &model.functions[function].body {
            Some(body) => self.expr(
                body,
                Scope {
                    params: &key.1,
                    bound: &[],
                    ..scope
                },
            )?,
            None if sym::size(model, model.functions[function].returns) > MAX_SCALARS => {
                return Err(too_long());
            }
            None => {
                let (mut args, mut leaves) = (Vec::new(), 0..);
                key.1.iter().for_each(|arg| arg.leaves(&mut args));
                let mut leaf = |width| {
                    let leaf = leaves.next().expect("endless");
                    t.apply(Op::Spec { function, leaf }, &args, width)
                };
                (
                    Sym::of(t, model, model.functions[function].returns, &mut leaf),
                    TRUE,
                )
            }
        };
        self.calls.insert(key, result.clone());
        Ok(result)
    }

    fn quantified(&mut self, quantified: &Quantified, scope: Scope) -> Result<Partial, Undecided> {
        let (t, all) = (self.t, quantified.universal);
        let (low, low_defined) = self.expr(&quantified.low, scope)?;
        let (high, high_defined) = self.expr(&quantified.high, scope)?;
        let under = |index: &Sym, high: &Sym| match quantified.inclusive {
            true => sym::at_most(t, index, high),
            false => sym::less(t, index, high),
        };
        let occupied = under(&low, &high);
        let span = t.compute(Op::Sub, high.term(), low.term());
        let most = MAX_RANGE + u64::from(!quantified.inclusive);
        let short = t.implies(
            occupied,
            t.test(Op::Lt(false), span, t.like(span, most.into())),
        );
        let first = low.as_integer(t).unwrap_or(0);
        let end = match high
            .as_integer(t)
            .map(|high| high + i128::from(quantified.inclusive))
        {
            _ if short == FALSE => first,
            Some(end) if low.as_integer(t).is_some() || end <= MAX_RANGE.into() => end,
            _ => (self.longest_array(&quantified.body) + 2).max(MIN_UNROLLED) as i128,
        };

        let (mut parts, mut bound) = (Vec::new(), scope.bound.to_vec());
        let mut within = |inside: Term, (value, defined): Partial| {
            let neutral = if all { TRUE } else { FALSE };
            parts.push((
                Sym::bool(t.ite(inside, value.term(), neutral)),
                t.implies(inside, defined),
            ));
        };
        for index in (first..end).map(|index| INDEX.constant(t, index)) {
            let inside = t.and([sym::at_most(t, &low, &index), under(&index, &high)]);
            bound.push(index);
            within(
                inside,
                self.expr(
                    &quantified.body,
                    Scope {
                        bound: &bound,
                        ..scope
                    },
                )?,
            );
            bound.pop();
        }
        if let Ok(end) = u64::try_from(end) {
            let reached = t.and([
                short,
                occupied,
                under(&INDEX.constant(t, end.into()), &high),
            ]);
            if reached != FALSE {
                within(reached, (Sym::bool(t.tail(reached)), t.tail(reached)));
            }
        }
        let (value, defined) = connect(t, all, &parts);
        Ok((value, t.and([low_defined, high_defined, short, defined])))
    }

    fn longest_array(&self, body: &Expr) -> usize {
        fn longest(model: &Model, ty: Type) -> usize {
            match model.shape(ty) {
                Some(&Shape::Array { element, length }) => length.max(longest(model, element)),
                Some(Shape::Struct(fields)) => {
                    (fields.iter().map(|f| longest(model, f.ty))).fold(0, usize::max)
                }
                _ => 0,
            }
        }
        let mut found = 0;
        body.walk(&mut |part| found = found.max(longest(self.model, part.ty)));
        found
    }
}

pub fn too_long() -> Undecided {
    Undecided::Unsupported(format!(
        "a formula that takes more than {MAX_STEPS} steps to unroll"
    ))
}

/// Kleene conjunction of `all` the parts, or else their disjunction.
fn connect(t: &Terms, all: bool, parts: &[Partial]) -> Partial {
    let flip = |term| if all { t.not(term) } else { term };
    // The elements of one port are all defined together, and stay side by side.
    let groups = || parts.chunk_by(|a, b| a.1 == b.1);
    let decides = |group: &[Partial]| {
        t.and([
            group[0].1,
            t.or(group.iter().map(|part| flip(part.0.term()))),
        ])
    };
    let decisive = t.or(groups().map(decides));
    let defined = t.or([t.and(groups().map(|group| group[0].1)), decisive]);
    (Sym::bool(flip(decisive)), defined)
}
