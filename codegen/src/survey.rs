//! Reads clauses for hints on how to test them. A wrong or missing hint costs only coverage.
//!
//! A place is a bit offset into the cells of the state and the inputs.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gumbomon_model::{
    BinaryOp, Clause, Expr, ExprKind, FunctionId, Model, Phase, Quantified, Shape, Thread, Type,
    Variable,
};

/// How many expressions of one clause are looked at.
const BUDGET: usize = 20_000;
/// The longest range of a quantifier whose instances are looked at one by one.
const UNROLLED: i128 = 16;

/// Ranges of places.
pub type Places = BTreeSet<(usize, usize)>;

/// A constant, plus the numbers at some places, each with a factor.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    pub terms: BTreeMap<usize, i128>,
    pub constant: i128,
}

/// A condition. Its parts come before it in [`Survey::goals`].
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Goal {
    All(Vec<usize>),
    Any(Vec<usize>),
    Zero(Sum),
    NotNegative(Sum),
}

/// What is known of an expression's value.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Origin {
    places: Places,
    /// For a struct or an array, this says where it starts.
    sum: Option<Sum>,
    /// The parts of a struct or an array that is written out.
    parts: Vec<Origin>,
    /// What makes it false, and what makes it true.
    goals: [Option<usize>; 2],
}

impl Sum {
    fn of(constant: i128) -> Sum {
        let terms = BTreeMap::new();
        Sum { terms, constant }
    }

    /// Adds a multiple of another sum, unless the result could overflow when it is evaluated.
    fn plus(mut self, factor: i128, other: &Sum) -> Option<Sum> {
        let add = |a: i128, b: i128, bits: u32| {
            (a.checked_add(b.checked_mul(factor)?)).filter(|sum| sum.unsigned_abs() >> bits == 0)
        };
        self.constant = add(self.constant, other.constant, 65)?;
        for (&place, &weight) in &other.terms {
            let term = self.terms.entry(place).or_default();
            *term = add(*term, weight, 33)?;
        }
        self.terms.retain(|_, factor| *factor != 0);
        (self.terms.len() <= 8).then_some(self)
    }
}

impl Origin {
    fn number(value: i128) -> Origin {
        let sum = Some(Sum::of(value));
        Origin {
            sum,
            ..Origin::default()
        }
    }

    fn at(start: usize, bits: usize) -> Origin {
        let terms = [(start, 1)].into();
        Origin {
            places: [(start, start + bits)].into(),
            sum: Some(Sum { terms, constant: 0 }),
            ..Origin::default()
        }
    }

    fn constant(&self) -> Option<i128> {
        (self.sum.as_ref().filter(|sum| sum.terms.is_empty())).map(|sum| sum.constant)
    }

    fn part(mut self, index: usize, offset: usize, bits: usize) -> Origin {
        match self.sum.as_ref().and_then(|sum| sum.terms.keys().next()) {
            Some(start) => Origin::at(start + offset, bits),
            None if index < self.parts.len() => self.parts.swap_remove(index),
            None => Origin {
                places: self.places,
                ..Origin::default()
            },
        }
    }
}

pub struct Survey<'m> {
    model: &'m Model,
    thread: &'m Thread,
    /// The first place of each state variable and input.
    starts: BTreeMap<Variable, usize>,
    /// For some places, the integers that they are compared with.
    pub boundaries: BTreeMap<usize, BTreeSet<i128>>,
    pub goals: Vec<Goal>,
    numbers: HashMap<Goal, usize>,
    /// What the current clause reads.
    reads: Places,
    calls: HashMap<(FunctionId, Vec<Origin>), Origin>,
    budget: usize,
}

impl<'m> Survey<'m> {
    pub fn new(model: &'m Model, thread: &'m Thread) -> Self {
        let (mut start, mut starts) = (0, BTreeMap::new());
        for variable in thread.variables_in(Phase::Assume) {
            starts.insert(variable, start);
            // What a state variable is compared with afterwards is worth trying beforehand.
            if let Variable::Pre(index) = variable {
                starts.insert(Variable::Post(index), start);
            }
            start += model.variable_cells(thread, variable) * 32;
        }
        Survey {
            model,
            thread,
            starts,
            boundaries: BTreeMap::new(),
            goals: Vec::new(),
            numbers: HashMap::new(),
            reads: Places::new(),
            calls: HashMap::new(),
            budget: 0,
        }
    }

    /// What a clause reads, and the goal that exercises it.
    pub fn clause(&mut self, clause: &Clause) -> (Places, Option<usize>) {
        self.budget = BUDGET;
        self.calls.clear();
        let antecedents: Vec<_> = clause
            .antecedents()
            .map(|e| self.origin(e, &[], &[]))
            .collect();
        self.origin(clause.consequent(), &[], &[]);
        if self.budget == 0 {
            self.reads.insert((0, usize::MAX));
        }
        let [_, target] = self.junction(true, antecedents.iter().map(|origin| origin.goals));
        (std::mem::take(&mut self.reads), target)
    }

    fn goal(&mut self, goal: Goal) -> Option<usize> {
        match &goal {
            Goal::All(parts) | Goal::Any(parts) if parts.len() < 2 => {
                return parts.first().copied();
            }
            Goal::Zero(sum) | Goal::NotNegative(sum) if sum.terms.is_empty() => return None,
            _ => {}
        }
        Some(*self.numbers.entry(goal).or_insert_with_key(|goal| {
            self.goals.push(goal.clone());
            self.goals.len() - 1
        }))
    }

    /// The goals of a conjunction, or else of a disjunction.
    fn junction(
        &mut self,
        all: bool,
        parts: impl Iterator<Item = [Option<usize>; 2]> + Clone,
    ) -> [Option<usize>; 2] {
        [false, true].map(|truth| {
            let parts = parts
                .clone()
                .filter_map(|goals| goals[usize::from(truth)])
                .collect();
            self.goal(if truth == all {
                Goal::All(parts)
            } else {
                Goal::Any(parts)
            })
        })
    }

    /// The goals of `a op b`.
    fn comparison(&mut self, op: BinaryOp, a: &Origin, b: &Origin) -> Option<[Option<usize>; 2]> {
        let difference = a.sum.clone()?.plus(-1, b.sum.as_ref()?)?;
        if let [(&place, factor)] = Vec::from_iter(&difference.terms)[..] {
            self.boundaries
                .entry(place)
                .or_default()
                .insert(-difference.constant / factor);
        }
        let mut above = |sign, margin: i128| {
            self.goal(Goal::NotNegative(Sum::of(-margin).plus(sign, &difference)?))
        };
        let [less, at_most, at_least, greater] =
            [above(-1, 1), above(-1, 0), above(1, 0), above(1, 1)];
        let unequal = self.goal(Goal::Any(less.into_iter().chain(greater).collect()));
        let equal = self.goal(Goal::Zero(difference));
        Some(match op {
            BinaryOp::Lt => [at_least, less],
            BinaryOp::Le => [greater, at_most],
            BinaryOp::Gt => [at_most, greater],
            BinaryOp::Ge => [less, at_least],
            BinaryOp::Ne => [equal, unequal],
            _ => [unequal, equal],
        })
    }

    fn quantified(
        &mut self,
        quantified: &Quantified,
        params: &[Origin],
        bound: &[Origin],
    ) -> Origin {
        let [low, high] =
            [&quantified.low, &quantified.high].map(|e| self.origin(e, params, bound));
        let range = low.constant().zip(high.constant());
        let range = range.map(|(low, high)| low..high + i128::from(quantified.inclusive));
        self.reads.extend(low.places.into_iter().chain(high.places));
        let indices = match range.filter(|range| range.end - range.start <= UNROLLED) {
            Some(range) => range.map(Origin::number).collect(),
            None => vec![Origin::default()],
        };
        let instance = |index| {
            self.origin(&quantified.body, params, &[bound, &[index]].concat())
                .goals
        };
        let instances: Vec<_> = indices.into_iter().map(instance).collect();
        let goals = self.junction(quantified.universal, instances.into_iter());
        Origin {
            goals,
            ..Origin::default()
        }
    }

    fn origin(&mut self, expr: &Expr, params: &[Origin], bound: &[Origin]) -> Origin {
        let Some(budget) = self.budget.checked_sub(1) else {
            return Origin::default();
        };
        self.budget = budget;
        if let ExprKind::Quantified(quantified) = &expr.kind {
            return self.quantified(quantified, params, bound);
        }
        let operands = expr
            .operands()
            .into_iter()
            .map(|e| self.origin(e, params, bound))
            .collect();
        let mut origin = match expr.kind {
            ExprKind::Param(index) => params[index].clone(),
            ExprKind::Bound(index) => bound[index].clone(),
            _ => self.combine(expr, operands),
        };
        if expr.ty == Type::Bool {
            if let Some(goals) = self.comparison(BinaryOp::Eq, &origin, &Origin::number(1)) {
                origin.goals = goals;
            }
            self.reads.append(&mut origin.places);
        }
        origin
    }

    fn combine(&mut self, expr: &Expr, mut operands: Vec<Origin>) -> Origin {
        let model = self.model;
        let bits = |ty| model.cells(ty) * 32;
        let mut origin = Origin::default();
        origin
            .places
            .extend(operands.iter().flat_map(|operand| &operand.places));
        let goals = operands.iter().map(|operand| operand.goals);
        let negated = |[no, yes]: [Option<usize>; 2]| [yes, no];
        match &expr.kind {
            &ExprKind::Bool(value) => return Origin::number(value.into()),
            &ExprKind::Int(value) => return Origin::number(value),
            &ExprKind::Enum(index) => return Origin::number(index as i128),
            ExprKind::Aggregate(_) => origin.parts = operands,
            &(ExprKind::Variable(variable) | ExprKind::HasEvent(variable)) => {
                let is_payload =
                    self.thread.is_optional(variable) && matches!(expr.kind, ExprKind::Variable(_));
                if let Some(&start) = self.starts.get(&variable) {
                    self.reads.extend(is_payload.then_some((start, start + 32)));
                    return Origin::at(start + 32 * usize::from(is_payload), bits(expr.ty));
                }
            }
            &ExprKind::Field(ref whole, index) => {
                if let Some(Shape::Struct(fields)) = model.shape(whole.ty) {
                    let offset = fields[..index].iter().map(|field| bits(field.ty)).sum();
                    return operands.remove(0).part(index, offset, bits(expr.ty));
                }
            }
            ExprKind::Index(array, _) | ExprKind::Size(array) => {
                let Some(&Shape::Array { length, .. }) = model.shape(array.ty) else {
                    return origin;
                };
                let Some(index) = operands.get(1) else {
                    return Origin::number(length as i128);
                };
                if let Some(index) = index.constant().filter(|i| (0..length as i128).contains(i)) {
                    let width = match expr.ty {
                        Type::Int(int) => int.bits() as usize,
                        element => bits(element),
                    };
                    return operands
                        .remove(0)
                        .part(index as usize, index as usize * width, width);
                }
            }
            &ExprKind::Call(id, _) => {
                if let Some(body) = &model.functions[id].body {
                    let call = (id, operands);
                    let known = self.calls.get(&call).cloned();
                    origin = known.unwrap_or_else(|| self.origin(body, &call.1, &[]));
                    self.calls.insert(call, origin.clone());
                }
            }
            ExprKind::Cast(from) if !is_float(from.ty) && !is_float(expr.ty) => {
                origin.sum = operands.remove(0).sum
            }
            ExprKind::Not(_) => origin.goals = negated(operands[0].goals),
            ExprKind::And(_) => origin.goals = self.junction(true, goals),
            ExprKind::Or(_) => origin.goals = self.junction(false, goals),
            ExprKind::Implies(..) => {
                let parts = [negated(operands[0].goals), operands[1].goals];
                origin.goals = self.junction(false, parts.into_iter());
            }
            &ExprKind::Binary(op, ref left, _) => {
                let is_whole = matches!(
                    model.shape(left.ty),
                    Some(Shape::Struct(_) | Shape::Array { .. })
                );
                let (a, b) = (&operands[0], &operands[1]);
                match expr.ty {
                    _ if is_whole || is_float(left.ty) => {}
                    Type::Bool => origin.goals = self.comparison(op, a, b).unwrap_or_default(),
                    _ => origin.sum = arithmetic(op, a, b),
                }
            }
            _ => {}
        }
        origin
    }
}

fn is_float(ty: Type) -> bool {
    matches!(ty, Type::F32 | Type::F64)
}

fn arithmetic(op: BinaryOp, a: &Origin, b: &Origin) -> Option<Sum> {
    let (left, right) = (a.sum.as_ref()?, b.sum.as_ref()?);
    match (op, a.constant(), b.constant()) {
        // `|` mostly joins bytes that do not overlap.
        (BinaryOp::Add | BinaryOp::BitOr, ..) => left.clone().plus(1, right),
        (BinaryOp::Sub, ..) => left.clone().plus(-1, right),
        (BinaryOp::Mul, Some(factor), _) => Sum::default().plus(factor, right),
        (BinaryOp::Mul, _, Some(factor)) => Sum::default().plus(factor, left),
        (BinaryOp::Shl, _, Some(distance @ 0..64)) => Sum::default().plus(1 << distance, left),
        _ => None,
    }
}
