//! What a contract says about the values worth testing: the `Domain` of its strategies.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use gumbomon_model::{
    BinaryOp, Calls, Expr, ExprKind, FunctionId, IntType, Model, Phase, Shape, Thread, Type,
    Variable,
};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::translate::float;
use crate::types::number;

/// How many expressions of one clause are looked at. These are only hints, so stopping does no harm.
const BUDGET: usize = 20_000;
/// How deep calls are followed.
const DEPTH: usize = 32;

/// What an expression's value is made from.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Origin {
    /// Ranges of bits in the cells of the state and inputs.
    places: BTreeSet<(usize, usize)>,
    constants: BTreeSet<i128>,
}

struct Survey<'m> {
    model: &'m Model,
    /// The first bit of each state variable and input.
    starts: BTreeMap<Variable, usize>,
    boundaries: BTreeMap<usize, BTreeSet<i128>>,
    /// The places that the current clause reads.
    reads: BTreeSet<(usize, usize)>,
    calls: HashMap<(FunctionId, Vec<Origin>), Origin>,
    budget: usize,
    optional: BTreeSet<Variable>,
}

/// The expression of a thread's `strategy::Domain`.
pub fn domain(model: &Model, thread: &Thread) -> TokenStream {
    let mut survey = Survey {
        model,
        starts: BTreeMap::new(),
        boundaries: BTreeMap::new(),
        reads: BTreeSet::new(),
        calls: HashMap::new(),
        budget: 0,
        optional: thread
            .variables()
            .filter(|&v| thread.is_optional(v))
            .collect(),
    };
    let (mut start, mut variables) = (0, Vec::new());
    for variable in thread.variables_in(Phase::Assume) {
        survey.starts.insert(variable, start);
        // What a state variable is compared with afterwards is worth trying beforehand.
        if let Variable::Pre(index) = variable {
            survey.starts.insert(Variable::Post(index), start);
        }
        start += model.variable_cells(thread, variable) * 32;
        let layout = layout(model, thread.type_of(variable));
        variables.push(if thread.is_optional(variable) {
            quote!(Optional(&#layout))
        } else {
            layout
        });
    }

    let mut reads = Vec::new();
    for (index, clause) in thread.clauses.iter().enumerate() {
        survey.budget = BUDGET;
        survey.calls.clear();
        survey.reads.clear();
        for expr in clause.when.iter().chain([&clause.body]) {
            let origin = survey.origin(expr, &[], 0);
            survey.reads.extend(origin.places);
        }
        if clause.role.is_judged_in(Phase::Assume) {
            if survey.budget == 0 {
                survey.reads.insert((0, start));
            }
            let (starts, ends): (Vec<_>, Vec<_>) = survey
                .reads
                .iter()
                .map(|&(start, end)| (number(start), number(end)))
                .unzip();
            let index = number(index);
            reads.push(quote!((#index, &[#(#starts..#ends),*])));
        }
    }

    let (mut integers, mut floats) = (BTreeSet::new(), BTreeSet::new());
    let called = model.functions_below(thread.clauses.iter().flat_map(Calls::calls));
    let bodies = called.iter().flat_map(|&id| &model.functions[id].body);
    let clauses = thread
        .clauses
        .iter()
        .flat_map(|c| c.when.iter().chain([&c.body]));
    for expr in clauses.chain(bodies) {
        expr.walk(&mut |expr| match expr.kind {
            ExprKind::Int(value) if expr.ty != Type::Int(IntType::Index) => {
                _ = integers.insert(value)
            }
            ExprKind::Float(bits) => _ = floats.insert(bits),
            _ => {}
        });
    }
    let integers = integers.into_iter().map(Literal::i128_unsuffixed);
    let floats = floats
        .into_iter()
        .map(|bits| float(f64::from_bits(bits), Type::F64));
    let boundaries = survey.boundaries.into_iter().map(|(place, values)| {
        let (place, values) = (
            number(place),
            values.into_iter().map(Literal::i128_unsuffixed),
        );
        quote!((#place, &[#(#values),*]))
    });
    let import = (!variables.is_empty()).then(|| {
        quote!(
            use strategy::Layout::*;
        )
    });
    quote!({
        #import
        #[allow(clippy::single_range_in_vec_init)]
        strategy::Domain {
            variables: &[#(#variables),*],
            integers: &[#(#integers),*],
            floats: &[#(#floats),*],
            boundaries: &[#(#boundaries),*],
            reads: &[#(#reads),*],
        }
    })
}

fn layout(model: &Model, ty: Type) -> TokenStream {
    match ty {
        Type::Bool => quote!(Choice(2)),
        Type::F32 => quote!(F32),
        Type::F64 => quote!(F64),
        Type::Int(int) => {
            let bits = number(int.bits() as usize);
            if int.is_signed() {
                quote!(Signed(#bits))
            } else {
                quote!(Unsigned(#bits))
            }
        }
        Type::Named(id) => match &model.types[id].shape {
            Shape::Enum(names) => {
                let count = number(names.len());
                quote!(Choice(#count))
            }
            Shape::Struct(fields) => {
                let fields = fields.iter().map(|field| layout(model, field.ty));
                quote!(Struct(&[#(#fields),*]))
            }
            &Shape::Array { element, length } => {
                let (element, length) = (layout(model, element), number(length));
                quote!(Array(&#element, #length))
            }
        },
    }
}

impl Origin {
    fn bits(start: usize, count: usize) -> Origin {
        Origin {
            places: [(start, start + count)].into(),
            constants: BTreeSet::new(),
        }
    }

    /// The part at `offset` of each place that is a whole of `size` bits.
    fn part(mut self, size: usize, offset: usize, count: usize) -> Origin {
        let part = |(start, end)| match end - start == size {
            true => (start + offset, start + offset + count),
            false => (start, end),
        };
        self.places = self.places.into_iter().map(part).collect();
        self
    }

    fn constant(&self) -> Option<i128> {
        let only = self.places.is_empty() && self.constants.len() == 1;
        self.constants.first().copied().filter(|_| only)
    }
}

impl Survey<'_> {
    fn origin(&mut self, expr: &Expr, params: &[Origin], depth: usize) -> Origin {
        if depth > DEPTH {
            self.budget = 0;
        }
        let Some(budget) = self.budget.checked_sub(1) else {
            return Origin::default();
        };
        self.budget = budget;
        let model = self.model;
        let bits = |ty| model.cells(ty) * 32;
        let operands = expr.operands().into_iter();
        let mut operands: Vec<_> = operands.map(|e| self.origin(e, params, depth)).collect();
        let mut all = Origin::default();
        match &expr.kind {
            &ExprKind::Int(value) => _ = all.constants.insert(value),
            &ExprKind::Param(index) => return params[index].clone(),
            ExprKind::Variable(variable) | ExprKind::HasEvent(variable) => {
                let Some(&start) = self.starts.get(variable) else {
                    return all;
                };
                if !self.optional.contains(variable) {
                    return Origin::bits(start, bits(expr.ty));
                }
                self.reads.insert((start, start + 32));
                if let ExprKind::Variable(_) = expr.kind {
                    return Origin::bits(start + 32, bits(expr.ty));
                }
            }
            ExprKind::Field(whole, index) => {
                if let Some(Shape::Struct(fields)) = model.shape(whole.ty) {
                    let offset = fields[..*index].iter().map(|field| bits(field.ty)).sum();
                    return operands
                        .remove(0)
                        .part(bits(whole.ty), offset, bits(expr.ty));
                }
            }
            ExprKind::Index(whole, _) => {
                let (index, array) = (operands.remove(1), operands.remove(0));
                let width = match expr.ty {
                    Type::Int(int) => int.bits() as usize,
                    element => bits(element),
                };
                let offset = index
                    .constant()
                    .and_then(|i| usize::try_from(i * width as i128).ok());
                self.reads.extend(index.places);
                return match offset.filter(|&offset| offset < bits(whole.ty)) {
                    Some(offset) => array.part(bits(whole.ty), offset, width),
                    None => array,
                };
            }
            &ExprKind::Call(id, _) => {
                let Some(body) = &model.functions[id].body else {
                    self.reads
                        .extend(operands.into_iter().flat_map(|arg| arg.places));
                    return all;
                };
                let call = (id, operands);
                if let Some(known) = self.calls.get(&call) {
                    return known.clone();
                }
                let origin = self.origin(body, &call.1, depth + 1);
                self.calls.insert(call, origin.clone());
                return origin;
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), ..) => {
                if let (Some(a), Some(b)) = (operands[0].constant(), operands[1].constant()) {
                    let sum = if *op == BinaryOp::Add { a + b } else { a - b };
                    all.constants
                        .insert(sum.clamp(i64::MIN.into(), u64::MAX.into()));
                    return all;
                }
            }
            // A factor is no boundary.
            ExprKind::Binary(BinaryOp::Mul | BinaryOp::Shl, ..)
                if operands[1].constant().is_some() =>
            {
                operands.pop();
            }
            _ => {}
        }
        let is_comparison = expr.ty == Type::Bool && matches!(expr.kind, ExprKind::Binary(..));
        for operand in operands {
            all.places.extend(operand.places);
            all.constants.extend(operand.constants);
        }
        if is_comparison && !all.constants.is_empty() {
            self.compared(&all);
        }
        if expr.ty == Type::Bool {
            self.reads.extend(std::mem::take(&mut all).places);
        }
        all
    }

    fn compared(&mut self, origin: &Origin) {
        // Two bytes of a frame are often joined, and compared with a port number or a length.
        let is_bytes =
            origin.places.len() > 1 && origin.places.iter().all(|(start, end)| end - start == 8);
        for &(start, end) in &origin.places {
            if end - start > 64 {
                continue;
            }
            let boundaries = self.boundaries.entry(start).or_default();
            for &constant in &origin.constants {
                if is_bytes && constant > 0xFF {
                    boundaries.extend([constant & 0xFF, constant >> 8 & 0xFF]);
                } else {
                    boundaries.insert(constant);
                }
            }
        }
    }
}
