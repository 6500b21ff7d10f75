//! `impl Contract`: every clause of a phase in one function, which is the monitor's hot path.

use std::collections::BTreeSet;

use gumbomon_model::{Clause, Expr, Phase, ThreadId, Variable};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::Context;
use crate::names::ident;
use crate::print::comment;
use crate::threads::{declaration, slot};
use crate::translate::{Binding, Translator};
use crate::types::number;

/// A unit struct that judges a thread's clauses, but for the elided and the unchecked.
pub fn implementation(
    cx: &Context,
    id: ThreadId,
    name: &Ident,
    elided: &BTreeSet<(ThreadId, usize)>,
) -> TokenStream {
    let phases = [Phase::Initialize, Phase::Assume, Phase::Guarantee];
    let [initialize, assume, guarantee] = phases.map(|phase| body(cx, id, phase, elided));
    quote! {
        #[derive(Clone, Copy, Debug, Default)]
        pub struct #name;

        impl crate::Contract for #name {
            type State = State;
            type Inputs = Inputs;
            type Outputs = Outputs;

            #[inline]
            fn initialize(post: &State, outputs: &Outputs, verdicts: &mut impl crate::Verdicts) {
                #initialize
            }

            #[inline]
            fn assume(pre: &State, inputs: &Inputs, verdicts: &mut impl crate::Verdicts) {
                #assume
            }

            #[inline]
            fn guarantee(
                pre: &State,
                inputs: &Inputs,
                outputs: &Outputs,
                post: &State,
                verdicts: &mut impl crate::Verdicts,
            ) {
                #guarantee
            }
        }
    }
}

fn body(
    cx: &Context,
    id: ThreadId,
    phase: Phase,
    elided: &BTreeSet<(ThreadId, usize)>,
) -> TokenStream {
    let thread = &cx.model.threads[id];
    let locals = ["pre", "inputs", "outputs", "post", "verdicts"].map(ident);
    let mut translator = Translator::new(cx, None, locals);
    for variable in thread.variables_in(phase) {
        let whole = match variable {
            Variable::Pre(_) => quote!(pre),
            Variable::Input(_) => quote!(inputs),
            Variable::Output(_) => quote!(outputs),
            _ => quote!(post),
        };
        let name = ident(declaration(thread, variable).0);
        let binding = Binding::place(quote!(#whole.#name), slot(thread, variable), false);
        translator.variables.insert(variable, binding);
    }
    let clauses = thread
        .clauses
        .iter()
        .enumerate()
        .filter(|&(index, clause)| {
            let left_out =
                elided.contains(&(id, index)) || cx.unchecked.clauses.contains(&(id, index));
            clause.role.is_judged_in(phase) && !left_out
        });
    let exprs = clauses
        .clone()
        .flat_map(|(_, c)| c.when.iter().chain([&c.body]));
    translator.body(&exprs.collect::<Vec<_>>(), |translator| {
        (clauses.map(|(index, clause)| judge(translator, index, clause))).collect()
    })
}

fn judge(translator: &mut Translator, index: usize, clause: &Clause) -> TokenStream {
    let antecedents: Vec<&Expr> = clause.antecedents().collect();
    let when = translator.conjunction(antecedents.iter().copied());
    let then = translator.given(&antecedents, |translator| {
        translator.expr(clause.consequent())
    });
    let (comment, index) = (comment(&clause.name), number(index));
    if when.tries || then.tries {
        let (when, then) = (when.caught(), then.returned());
        return quote!(#comment logic::judge(verdicts, #index, #when, || #then););
    }
    let check = quote! {
        verdicts.exercised(#index);
        if !#then {
            verdicts.failed(#index);
        }
    };
    if antecedents.is_empty() {
        quote!(#comment #check)
    } else {
        quote!(#comment if #when { #check })
    }
}
