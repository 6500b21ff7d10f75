//! The module of a thread.

use std::collections::{BTreeMap, BTreeSet};

use gumbomon_model::{
    Calls, Expr, Oracle, OracleKind, Owner, Parameter, Port, PortKind, Role, Span, Thread,
    ThreadId, Variable,
};
use proc_macro2::{Ident, TokenStream};
use quote::quote;

use crate::code::Code;
use crate::functions::{Home, Module, Params, invariant_names};
use crate::names::{Namespace, ident, local};
use crate::print::{doc, quoted};
use crate::translate::{Binding, Translator};
use crate::types::{Slot, record};
use crate::{Context, Error, contract, harness};

/// A variable's name in the model, and its place there.
pub fn declaration(thread: &Thread, variable: Variable) -> (&str, Span) {
    match (variable, thread.port(variable)) {
        (Variable::Pre(index) | Variable::Post(index), _) => {
            (&thread.state[index].name, thread.state[index].span)
        }
        (_, Some(port)) => (&port.name, port.span),
        _ => unreachable!("aliases belong to compositions"),
    }
}

pub fn slot(thread: &Thread, variable: Variable) -> Slot {
    Slot {
        ty: thread.type_of(variable),
        optional: thread.is_optional(variable),
    }
}

pub fn params(thread: &Thread, params: &[Parameter]) -> Params {
    let param = |param: &Parameter| {
        let (ty, optional) = (thread.type_of(param.variable), param.optional);
        (local(&param.name), Slot { ty, optional })
    };
    params.iter().map(param).collect()
}

pub fn module(cx: &Context, id: ThreadId) -> Result<TokenStream, Error> {
    let (model, thread) = (cx.model, &cx.model.threads[id]);
    let mut namespace = Namespace::new(model, "");
    for variable in thread.variables() {
        namespace.declare_local(&thread.parameter(variable), declaration(thread, variable).1)?;
    }

    let state = thread.state.iter().map(|f| (&*f.name, f.ty.into(), f.span));
    let state = record(model, &ident("State"), state)?;
    let ports = |name, ports: &[Port]| {
        let fields = ports.iter().map(|port| {
            let (ty, optional) = (port.ty, port.kind != PortKind::Data);
            (&*port.name, Slot { ty, optional }, port.span)
        });
        record(model, &ident(name), fields)
    };
    let (inputs, outputs) = (
        ports("Inputs", &thread.inputs)?,
        ports("Outputs", &thread.outputs)?,
    );
    let contract = contract::implementation(cx, id, &ident("Thread"), &cx.options.elided);
    let (wrappers, kleene) = gumbox(cx, id)?.finish();
    let invariants = invariants(cx, thread);
    let harness = harness::modules(cx, id);
    let heading = format!(
        " The thread {}, a {}.",
        quoted(&thread.name),
        quoted(&thread.classifier)
    );
    Ok(quote! {
        #![doc = #heading]
        #[allow(unused_imports)]
        use gumbomon_oracle::logic;
        #[doc = " The state variables."]
        #state
        #[doc = " The input ports, as they were frozen for one dispatch."]
        #inputs
        #[doc = " The output ports, after one dispatch."]
        #outputs
        #[doc = " The contract, as the monitor judges it."]
        #contract
        #[doc = " The contract under HAMR's names. A Boolean function that is undefined gives false."]
        pub mod GUMBOX { #invariants #wrappers }
        #kleene
        #harness
    })
}

/// Imports `D_Inv_<Type>` for the types of the thread's variables.
fn invariants(cx: &Context, thread: &Thread) -> TokenStream {
    let clauses = thread.clauses.iter();
    let clauses = clauses.filter(|clause| matches!(clause.role, Role::Invariant(_)));
    let mut packages = BTreeMap::<_, BTreeSet<_>>::new();
    for id in clauses.flat_map(Calls::calls) {
        if let Owner::Invariant(ty) = cx.model.functions[id].owner {
            let def = &cx.model.types[ty];
            packages.entry(&def.name).or_default().insert(&def.package);
        }
    }
    // Types of one name in several packages keep their functions there.
    packages.retain(|_, packages| packages.len() == 1);
    let imports = packages.into_iter().map(|(name, packages)| {
        let package = packages.into_iter().map(|package| ident(package));
        let names = invariant_names(name).map(|name| ident(&name));
        quote!(pub use crate::#(#package)*::{#(#names),*};)
    });
    imports.collect()
}

fn gumbox<'a>(cx: &'a Context, id: ThreadId) -> Result<Module<'a>, Error> {
    let (model, thread) = (cx.model, &cx.model.threads[id]);
    let mut module = Module::new(cx, Home::Thread(id))?;
    let oracles = thread.oracles();
    // For each clause, the function through which a composite reaches it.
    let mut entries = BTreeMap::<usize, &Oracle>::new();
    for oracle in &oracles {
        let params = params(thread, &oracle.params);
        let clauses = || oracle.clauses.iter().map(|&index| &thread.clauses[index]);
        let mut parts: Vec<_> = oracle
            .clauses
            .iter()
            .filter_map(|c| entries.get(c))
            .collect();
        parts.dedup_by_key(|part| &part.name);
        let path = |part: &Oracle| {
            let name = ident(&part.name);
            let hidden = params
                .iter()
                .any(|param| param.0 == name)
                .then(|| quote!(self::));
            quote!(#hidden #name)
        };
        let (doc, body) = match oracle.kind {
            OracleKind::Clause => {
                let docs = clauses().map(|c| doc(model, &c.name, c.span, &c.text));
                (docs.collect(), clause(cx, id, oracle, &params))
            }
            OracleKind::Guard => {
                let text = format!(" {}, if the port has an event.", quoted(&parts[0].name));
                let (port, part) = (&params[0].0, path(parts[0]));
                (
                    quote!(#[doc = #text]),
                    quote!(#port.map_or(Some(true), #part)),
                )
            }
            OracleKind::Composite => {
                let calls = parts.iter().map(|part| {
                    let args = part
                        .params
                        .iter()
                        .map(|p| local(&thread.parameter(p.variable)));
                    let path = path(part);
                    quote!(#path(#(#args),*))
                });
                let names = parts
                    .iter()
                    .map(|part| format!(" - {}", quoted(&part.name)));
                let doc = quote!(#[doc = " The conjunction of:"] #(#[doc = #names])*);
                (doc, quote!(logic::all(&[#(#calls),*])))
            }
        };
        let span = clauses().next().map_or(thread.span, |clause| clause.span);
        module.predicate(&doc, &oracle.name, params, body, span)?;
        if oracle.kind != OracleKind::Composite {
            entries.extend(oracle.clauses.iter().map(|&index| (index, oracle)));
        }
    }
    Ok(module)
}

fn clause(cx: &Context, id: ThreadId, oracle: &Oracle, params: &[(Ident, Slot)]) -> TokenStream {
    let locals = params.iter().map(|(name, _)| name.clone());
    let mut translator = Translator::new(cx, Some(Home::Thread(id)), locals);
    for (param, (name, slot)) in oracle.params.iter().zip(params) {
        let binding = Binding::borrowed(cx.model, name, *slot);
        translator.variables.insert(param.variable, binding);
    }
    let clauses = oracle
        .clauses
        .iter()
        .map(|&index| &cx.model.threads[id].clauses[index]);
    let exprs: Vec<&Expr> = clauses
        .clone()
        .flat_map(|c| c.when.iter().chain([&c.body]))
        .collect();
    translator.body(&exprs, |translator| {
        let parts = clauses.map(|clause| match clause.role {
            // The function is given a payload, so there was an event.
            Role::IntegrationAssume(_) | Role::IntegrationGuarantee(_) => {
                translator.expr(&clause.body)
            }
            _ => translator.clause(clause),
        });
        Code::junction(true, &parts.collect::<Vec<_>>()).returned()
    })
}
