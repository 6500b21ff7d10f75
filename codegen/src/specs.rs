//! The bodies of spec functions, which the user writes in Rust.

use std::collections::BTreeMap;

use gumbomon_model::{FunctionId, Model, Owner, Type};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Item, ItemFn, Visibility};

use crate::files::MARK;
use crate::{Error, Options, ident};

pub enum Body {
    /// The path of the user's function.
    Supplied(TokenStream),
    True,
    Missing,
}

pub type Bodies = BTreeMap<FunctionId, Body>;

/// Finds a body for each spec function. One in a module named after the function's thread or
/// library comes before one at the top of the file.
pub fn bodies(model: &Model, options: &Options) -> Result<Bodies, Error> {
    let fault = |span: proc_macro2::Span, message| Error::Specs {
        line: span.start().line,
        message,
    };
    let file = syn::parse_file(options.specs.as_deref().unwrap_or(""));
    let items = file
        .map_err(|error| fault(error.span(), error.to_string()))?
        .items;
    let mut bodies = Bodies::new();
    for (id, function) in model.functions.iter().enumerate() {
        if function.body.is_some() {
            continue;
        }
        let name = ident(&format!("{}__developer_gumbox", function.name));
        let owner = ident(match &function.owner {
            Owner::Library(package) => package,
            Owner::Thread(thread) => &model.threads[*thread].name,
            Owner::System | Owner::Invariant(_) => "compositions",
        });
        let nested = items.iter().find_map(|item| match item {
            Item::Mod(module) if module.ident == owner => {
                let found = find(&module.content.as_ref()?.1, &name)?;
                Some((found, &module.vis, quote!(#owner::#name)))
            }
            _ => None,
        });
        let top = || find(&items, &name).map(|found| (found, &found.vis, quote!(#name)));
        let body = match nested.or_else(top) {
            Some((found, outer, path)) => {
                let (span, count) = (found.sig.ident.span(), function.params.len());
                if [outer, &found.vis]
                    .iter()
                    .any(|vis| matches!(vis, Visibility::Inherited))
                {
                    return Err(fault(
                        span,
                        format!("`{name}` and its module must be `pub`"),
                    ));
                }
                if found.sig.inputs.len() != count {
                    let place = model.place(function.span);
                    let message = format!("`{name}` must have the {count} parameters of {place}");
                    return Err(fault(span, message));
                }
                Body::Supplied(quote!(crate::specs::#path))
            }
            None if options.spec_true && function.returns == Type::Bool => Body::True,
            None => Body::Missing,
        };
        bodies.insert(id, body);
    }
    Ok(bodies)
}

fn find<'a>(items: &'a [Item], name: &syn::Ident) -> Option<&'a ItemFn> {
    items.iter().find_map(|item| match item {
        Item::Fn(function) if function.sig.ident == *name => Some(function),
        _ => None,
    })
}

/// The user's file as a module that sees the model's packages, also under HAMR's name `data`.
pub fn module(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let imports = "#[allow(unused_imports)]\nuse {crate as data, crate as oracles, crate::*};";
    format!("// {MARK}\n{text}\n{imports}\n")
}
