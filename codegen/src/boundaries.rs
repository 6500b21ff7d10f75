//! What a contract says about the values worth testing: the `Domain` of its strategies.

use std::collections::BTreeSet;

use gumbomon_model::{Calls, ExprKind, IntType, Model, Phase, Shape, Thread, Type};
use proc_macro2::{Literal, TokenStream};
use quote::quote;

use crate::survey::{Goal, Sum, Survey};
use crate::translate::float;
use crate::types::number;

/// The expression of a thread's `strategy::Domain`.
pub fn domain(model: &Model, thread: &Thread) -> TokenStream {
    let variables = thread.variables_in(Phase::Assume).map(|variable| {
        let layout = layout(model, thread.type_of(variable));
        if thread.is_optional(variable) {
            quote!(Optional(&#layout))
        } else {
            layout
        }
    });
    let mut survey = Survey::new(model, thread);
    let (mut reads, mut targets) = (Vec::new(), BTreeSet::new());
    for (index, clause) in thread.clauses.iter().enumerate() {
        let (places, target) = survey.clause(clause);
        if clause.role.is_judged_in(Phase::Assume) {
            let places = places.into_iter().map(|(start, end)| {
                let (start, end) = (number(start), number(end));
                quote!(#start..#end)
            });
            let index = number(index);
            reads.push(quote!((#index, &[#(#places),*])));
        } else if clause.role.is_judged_in(Phase::Guarantee) {
            targets.extend(target);
        }
    }
    let (goals, targets) = goals(&survey.goals, &targets);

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
    quote!({
        #[allow(unused_imports)]
        use strategy::{Goal::*, Layout::*};
        #[allow(clippy::single_range_in_vec_init)]
        strategy::Domain {
            variables: &[#(#variables),*],
            integers: &[#(#integers),*],
            floats: &[#(#floats),*],
            boundaries: &[#(#boundaries),*],
            reads: &[#(#reads),*],
            goals: &[#(#goals),*],
            targets: &[#(#targets),*],
        }
    })
}

/// The goals that the targets need, and the targets' new numbers.
fn goals(goals: &[Goal], targets: &BTreeSet<usize>) -> (Vec<TokenStream>, Vec<Literal>) {
    let mut needed = targets.clone();
    for (index, goal) in goals.iter().enumerate().rev() {
        if let (true, Goal::All(parts) | Goal::Any(parts)) = (needed.contains(&index), goal) {
            needed.extend(parts);
        }
    }
    let needed = Vec::from_iter(needed);
    let renumber = |index: &usize| number(needed.partition_point(|other| other < index));
    let list = |parts: &[usize]| {
        let parts = parts.iter().map(renumber);
        quote!(&[#(#parts),*])
    };
    let comparison = |sum: &Sum| {
        let places = sum.terms.keys().map(|&place| number(place));
        let factors = sum
            .terms
            .values()
            .map(|&factor| Literal::i128_unsuffixed(factor));
        let bound = Literal::i128_unsuffixed(-sum.constant);
        quote!(&[#((#places, #factors)),*], #bound)
    };
    let goals = needed.iter().map(|&index| {
        let (name, arguments) = match &goals[index] {
            Goal::All(parts) => (quote!(All), list(parts)),
            Goal::Any(parts) => (quote!(Any), list(parts)),
            Goal::Zero(sum) => (quote!(Equal), comparison(sum)),
            Goal::NotNegative(sum) => (quote!(AtLeast), comparison(sum)),
        };
        quote!(#name(#arguments))
    });
    (goals.collect(), targets.iter().map(renumber).collect())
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
