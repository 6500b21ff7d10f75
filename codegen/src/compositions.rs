//! The assertions of compositions.

use gumbomon_model::{Composition, Variable};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::functions::{Home, Module};
use crate::names::Namespace;
use crate::print::doc;
use crate::threads::slot;
use crate::translate::{Binding, Translator};
use crate::{Context, Error};

pub fn module(cx: &Context) -> Result<TokenStream, Error> {
    let (wrappers, kleene) = Module::new(cx, Home::System)?.finish();
    let mut namespace = Namespace::new(cx.model, "kleene");
    let mut modules = Vec::new();
    for composition in &cx.model.compositions {
        let name = namespace.declare(&composition.name, composition.span)?;
        let doc = doc(cx.model, &composition.name, composition.span, "");
        let assertions = assertions(cx, composition)?;
        modules.push(quote! {
            #doc
            pub mod #name {
                #[allow(unused_imports)]
                use gumbomon_oracle::logic;
                #assertions
            }
        });
    }
    Ok(quote! {
        #![doc = " What the system's compositions assert, and the functions that they call."]
        #(#modules)*
        #wrappers
        #kleene
    })
}

fn assertions(cx: &Context, composition: &Composition) -> Result<TokenStream, Error> {
    let model = cx.model;
    let mut namespace = Namespace::new(model, "");
    let mut aliases = Vec::new();
    for alias in &composition.aliases {
        let name = namespace.declare_local(&alias.name, composition.span)?;
        aliases.push((name, slot(&model.threads[alias.thread], alias.variable)));
    }
    let functions = composition
        .assertions
        .iter()
        .enumerate()
        .map(|(index, assertion)| {
            let variables = assertion.body.variables().into_iter();
            let used: Vec<_> = (variables.map(|variable| match variable {
                Variable::Alias(index) => (variable, &aliases[index].0, aliases[index].1),
                _ => unreachable!("an assertion mentions only aliases"),
            }))
            .collect();
            let mut translator = Translator::new(cx, None, used.iter().map(|used| used.1.clone()));
            let mut params = Vec::new();
            for (variable, name, slot) in used {
                let ty = slot.by_value(model);
                params.push(quote!(#name: &#ty));
                translator
                    .variables
                    .insert(variable, Binding::place(quote!(#name), slot, true));
            }
            let body = &assertion.body;
            let body = translator.body(&[body], |translator| translator.expr(body).returned());
            let name = format_ident!("assertion_{index}");
            let doc = doc(model, &composition.name, assertion.span, &assertion.text);
            quote!(#doc #[inline] pub fn #name(#(#params),*) -> crate::Truth { #body })
        });
    Ok(functions.collect())
}
