//! A thread's test harness and strategies.

use std::collections::BTreeSet;

use gumbomon_model::{Phase, ThreadId, Variable};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::names::{ident, local};
use crate::threads::{declaration, slot};
use crate::types::number;
use crate::{Context, boundaries, contract};

pub fn modules(cx: &Context, id: ThreadId) -> TokenStream {
    let (model, thread) = (cx.model, &cx.model.threads[id]);
    let of_thread = (id, 0)..(id + 1, 0);
    // A proof that spares the monitor a clause does not make it idle in tests.
    let subject = if cx.options.elided.range(of_thread.clone()).next().is_some() {
        let contract = contract::implementation(cx, id, &ident("Subject"), &BTreeSet::new());
        quote!(#contract #[allow(unused_imports)] use gumbomon_oracle::logic;)
    } else {
        quote!(
            pub type Subject = super::Thread;
        )
    };
    let names = thread.clauses.iter().map(|clause| &clause.name);
    let unchecked = cx
        .unchecked
        .clauses
        .range(of_thread)
        .map(|&(_, index)| number(index));
    let domain = boundaries::domain(model, thread);

    let params = thread.parameters(thread.variables_in(Phase::Assume));
    let (state, inputs): (Vec<_>, Vec<_>) =
        (params.iter()).partition(|param| matches!(param.variable, Variable::Pre(_)));
    let [(state_params, state), (input_params, inputs)] = [state, inputs].map(|params| {
        let (mut declared, mut fields) = (TokenStream::new(), TokenStream::new());
        for param in params {
            let (name, ty) = (
                local(&param.name),
                slot(thread, param.variable).by_value(model),
            );
            let field = ident(declaration(thread, param.variable).0);
            declared.extend(quote!(#name: #ty,));
            fields.extend(quote!(#field: #name,));
        }
        (declared, fields)
    });
    let module = ident(&thread.name);
    let tests = format_ident!("contract_tests_{id}");
    quote! {
        #[doc = " Runs a component and judges it, with invariants and `modifies` lists too."]
        #[cfg(feature = "testing")]
        pub mod harness {
            use super::{Inputs, Outputs, State};
            use gumbomon_oracle::{Component, harness, strategy};
            pub use harness::HarnessResult;

            #[doc = " The contract, with every clause."]
            #subject

            impl harness::Tested for Subject {
                const CLAUSES: &[&str] = &[#(#names),*];
                const UNCHECKED: &[usize] = &[#(#unchecked),*];
                const DOMAIN: strategy::Domain = #domain;
            }

            #[doc = " Judges what `initialize` returns."]
            pub fn testInitializeCB(initialize: impl Fn() -> (State, Outputs)) -> HarnessResult {
                harness::initialization::<Subject>(initialize)
            }

            #[doc = " Judges one dispatch from the initial state."]
            pub fn testComputeCB<Form>(
                initialize: impl Fn() -> (State, Outputs),
                compute: impl Component<Subject, Form>,
                #input_params
            ) -> HarnessResult {
                let inputs = Inputs { #inputs };
                harness::dispatch(&compute, &mut initialize().0, &inputs, &mut Default::default())
            }

            #[doc = " Judges one dispatch from the given state."]
            pub fn testComputeCBwGSV<Form>(
                compute: impl Component<Subject, Form>,
                #state_params
                #input_params
            ) -> HarnessResult {
                let (mut state, inputs) = (State { #state }, Inputs { #inputs });
                harness::dispatch(&compute, &mut state, &inputs, &mut Default::default())
            }

            #[doc = " Runs the tests of `contract_tests!`. The error names the clauses and the values."]
            pub fn check<Form>(
                initialize: impl Fn() -> (State, Outputs),
                compute: impl Component<Subject, Form>,
            ) -> Result<(), harness::String> {
                harness::check(initialize, &compute)
            }
        }

        #[doc = " Proptest strategies that favour boundary values, and seldom break an assumption."]
        #[cfg(feature = "testing")]
        pub mod strategies {
            use super::{Inputs, State, harness::Subject};
            use gumbomon_oracle::{proptest::strategy::Strategy, strategy::Dispatches};

            #[doc = " The inputs of a dispatch from this state."]
            pub fn inputs(state: State) -> impl Strategy<Value = Inputs> {
                Dispatches::<Subject>::new(Some(state)).prop_map(|(_, inputs)| inputs)
            }

            #[doc = " The pre-state and inputs of any dispatch."]
            pub fn state_and_inputs() -> impl Strategy<Value = (State, Inputs)> {
                Dispatches::<Subject>::new(None)
            }
        }

        #[cfg(feature = "testing")]
        #[doc(hidden)]
        #[macro_export]
        macro_rules! #tests {
            () => { $crate::gumbomon_oracle::contract_tests!($crate::#module::harness::Subject); };
        }

        #[doc = " Defines the tests of the enclosing module's `initialize` and `compute`."]
        #[cfg(feature = "testing")]
        #[doc(inline)]
        pub use #tests as contract_tests;
    }
}
