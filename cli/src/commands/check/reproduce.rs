//! Counterexamples as Rust tests, to add to a thread's module. Each fails until the fault is fixed.

use std::collections::HashMap;
use std::io::{self, Write};

use gumbomon_codegen::{ident, rust_type};
use gumbomon_log::printable;
use gumbomon_model::{Model, Phase, Shape, ThreadId, Type, Value, Values, Variable};
use gumbomon_verifier::{Counterexample, Obligation, Status};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use super::{Report, topic};

pub(super) fn write(out: &mut impl Write, report: &Report) -> io::Result<()> {
    let (mut uses, mut left_out) = (HashMap::new(), 0);
    for outcome in report
        .outcomes
        .iter()
        .filter(|outcome| outcome.status == Status::Refuted)
    {
        // No code can serve the input that shows a contract to be unrealizable.
        let runs = matches!(
            outcome.obligation,
            Obligation::Implementation | Obligation::Realizable
        );
        let Some(counterexample) = outcome.counterexample.as_ref().filter(|_| runs) else {
            left_out += usize::from(report.weight(outcome) == crate::exit::Exit::Findings);
            continue;
        };
        let subject = outcome.subject.as_deref().unwrap_or_default();
        let name = format!(
            "{subject}_{}",
            outcome
                .clauses
                .first()
                .map_or("does_not_panic".into(), |name| format!("meets_{name}"))
        );
        let name = ident(&name).to_string().to_lowercase();
        let count = *uses
            .entry((outcome.thread_id, name.clone()))
            .and_modify(|count| *count += 1)
            .or_insert(1);
        let name = if count == 1 {
            name
        } else {
            format!("{name}_{count}")
        };
        let (model, thread) = (&report.model, outcome.thread_id);
        let values = model
            .values_from_json(&model.threads[thread], &counterexample.values)
            .expect("the verifier wrote it");
        let Counterexample { phase, faults, .. } = counterexample;
        let file = syn::parse2(test(model, thread, *phase, &values, faults, &name))
            .expect("the test is Rust");
        writeln!(
            out,
            "\n// {}",
            printable(&format!("{}: {}.", topic(outcome), outcome.message))
        )?;
        write!(out, "{}", prettyplease::unparse(&file))?;
    }
    if left_out > 0 {
        writeln!(
            anstream::stderr(),
            "Refuted obligations with no test, as they are faults of the contract alone: {left_out}."
        )?;
    }
    Ok(())
}

/// A test that runs a thread's component on this pre-state and these inputs, with these faults on.
pub fn test(
    model: &Model,
    thread: ThreadId,
    phase: Phase,
    values: &Values,
    faults: &[String],
    name: &str,
) -> TokenStream {
    let thread = &model.threads[thread];
    let (name, module) = (ident(name), ident(&thread.name));
    let field = |variable, name: &str| {
        let value = values[&variable]
            .as_ref()
            .map(|value| literal(model, thread.type_of(variable), value));
        let name = ident(name);
        match value {
            Some(value) if thread.is_optional(variable) => quote!(#name: Some(#value)),
            Some(value) => quote!(#name: #value),
            None => quote!(#name: None),
        }
    };
    let run = if phase == Phase::Initialize {
        quote!(let result = harness::initialization::<Subject>(initialize);)
    } else {
        let state = thread
            .state
            .iter()
            .enumerate()
            .map(|(index, it)| field(Variable::Pre(index), &it.name));
        let inputs = thread
            .inputs
            .iter()
            .enumerate()
            .map(|(index, it)| field(Variable::Input(index), &it.name));
        quote! {
            let mut state = oracles::#module::State { #(#state),* };
            let inputs = oracles::#module::Inputs { #(#inputs),* };
            let dispatch = harness::dispatch::<Subject, _, _>;
            let result = dispatch(&compute, &mut state, &inputs, &mut Default::default());
        }
    };
    let inject = (!faults.is_empty()).then(|| quote!(gumbomon_component::inject(&[#(#faults),*]);));
    quote! {
        #[test]
        fn #name() {
            use oracles::gumbomon_oracle::harness::{self, HarnessResult};
            use oracles::#module::harness::Subject;
            #inject
            #run
            if let HarnessResult::FailedPostcondition(reason) = result {
                panic!("{reason}");
            }
        }
    }
}

fn literal(model: &Model, ty: Type, value: &Value) -> TokenStream {
    let path = rust_type(model, ty, &quote!(oracles));
    let float = |value: f64, literal: fn(f64) -> Literal| match value {
        _ if value.is_finite() => quote::ToTokens::into_token_stream(literal(value)),
        _ => {
            let name = format_ident!(
                "{}",
                if value.is_nan() {
                    "NAN"
                } else if value > 0.0 {
                    "INFINITY"
                } else {
                    "NEG_INFINITY"
                }
            );
            quote!(#path::#name)
        }
    };
    match (value, model.shape(ty)) {
        (Value::Bool(value), _) => quote!(#value),
        (&Value::Int(value), _) => {
            quote::ToTokens::into_token_stream(Literal::i128_unsuffixed(value))
        }
        (&Value::F32(value), _) => float(value.into(), |value| Literal::f32_suffixed(value as f32)),
        (&Value::F64(value), _) => float(value, Literal::f64_suffixed),
        (&Value::Enum(index), Some(Shape::Enum(names))) => {
            let name = ident(&names[index]);
            quote!(#path::#name)
        }
        (Value::Aggregate(parts), Some(Shape::Struct(fields))) => {
            let names = fields.iter().map(|field| ident(&field.name));
            let parts = fields
                .iter()
                .zip(parts.iter())
                .map(|(field, part)| literal(model, field.ty, part));
            quote!(#path { #(#names: #parts),* })
        }
        (Value::Aggregate(parts), Some(&Shape::Array { element, .. })) => {
            let parts = parts.iter().map(|part| literal(model, element, part));
            quote!([#(#parts),*])
        }
        _ => unreachable!("a value has its type"),
    }
}
