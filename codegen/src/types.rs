//! The model's types in Rust, and the module of a package.

use gumbomon_model::{IntType, Model, Shape, Span, Type, TypeId};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

use crate::functions::{self, Home};
use crate::names::{Namespace, ident};
use crate::print::{doc, quoted};
use crate::{Context, Error};

/// A type's Rust name, where `root` is the path of the generated crate.
pub fn rust_type(model: &Model, ty: Type, root: &TokenStream) -> TokenStream {
    match ty {
        Type::Bool => quote!(bool),
        Type::F32 => quote!(f32),
        Type::F64 => quote!(f64),
        Type::Int(int) => {
            let name = format_ident!("{}", int_name(int));
            quote!(#name)
        }
        Type::Named(id) => {
            let def = &model.types[id];
            let (package, name) = (ident(&def.package), ident(&def.name));
            quote!(#root::#package::#name)
        }
    }
}

pub fn int_name(int: IntType) -> String {
    match int {
        IntType::Index => "usize".into(),
        _ => format!("{}{}", if int.is_signed() { 'i' } else { 'u' }, int.bits()),
    }
}

/// The type of a field or parameter.
#[derive(Clone, Copy)]
pub struct Slot {
    pub ty: Type,
    pub optional: bool,
}

impl From<Type> for Slot {
    fn from(ty: Type) -> Self {
        let optional = false;
        Slot { ty, optional }
    }
}

impl Slot {
    fn wrap(self, ty: TokenStream) -> TokenStream {
        if self.optional {
            quote!(Option<#ty>)
        } else {
            ty
        }
    }

    pub fn by_value(self, model: &Model) -> TokenStream {
        self.wrap(rust_type(model, self.ty, &quote!(crate)))
    }

    /// As the three-valued functions take it.
    pub fn borrowed(self, model: &Model) -> TokenStream {
        let ty = rust_type(model, self.ty, &quote!(crate));
        self.wrap(if is_large(model, self.ty) {
            quote!(&#ty)
        } else {
            ty
        })
    }

    /// Passes a variable that is held by value to a three-valued function.
    pub fn lend(self, model: &Model, name: &Ident) -> TokenStream {
        match (is_large(model, self.ty), self.optional) {
            (false, _) => quote!(#name),
            (true, false) => quote!(&#name),
            (true, true) => quote!(#name.as_ref()),
        }
    }
}

/// The size up to which a value is copied freely.
const SMALL_CELLS: usize = 4;

/// Whether a type is passed by reference.
pub fn is_large(model: &Model, ty: Type) -> bool {
    model.cells(ty) > SMALL_CELLS
}

pub fn has_floats(model: &Model, ty: Type) -> bool {
    match model.shape(ty) {
        Some(Shape::Struct(fields)) => fields.iter().any(|field| has_floats(model, field.ty)),
        Some(&Shape::Array { element, .. }) => has_floats(model, element),
        _ => matches!(ty, Type::F32 | Type::F64),
    }
}

pub fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

fn zero(model: &Model, ty: Type) -> TokenStream {
    match model.shape(ty) {
        Some(&Shape::Array { element, length }) => {
            let (element, length) = (zero(model, element), number(length));
            quote!([#element; #length])
        }
        _ => quote!(Default::default()),
    }
}

/// A struct whose fields have the model's names.
pub fn record<'a>(
    model: &Model,
    name: &Ident,
    fields: impl Iterator<Item = (&'a str, Slot, Span)>,
) -> Result<TokenStream, Error> {
    let mut namespace = Namespace::new(model, "");
    let (mut names, mut slots) = (Vec::new(), Vec::new());
    for (name, slot, span) in fields {
        names.push(namespace.declare(name, span)?);
        slots.push(slot);
    }
    let types = slots.iter().map(|slot| slot.by_value(model));
    let eq = (!slots.iter().any(|slot| has_floats(model, slot.ty))).then(|| quote!(Eq));
    let is_array = |slot: &Slot| matches!(model.shape(slot.ty), Some(Shape::Array { .. }));
    let (derived, default) = if slots.iter().any(|slot| !slot.optional && is_array(slot)) {
        let zeros = slots.iter().map(|slot| match slot.optional {
            true => quote!(None),
            false => zero(model, slot.ty),
        });
        let default = quote! {
            impl Default for #name {
                fn default() -> Self {
                    Self { #(#names: #zeros),* }
                }
            }
        };
        (None, Some(default))
    } else {
        (Some(quote!(Default,)), None)
    };
    let count = slots
        .iter()
        .map(|slot| model.cells(slot.ty) + usize::from(slot.optional))
        .sum();
    let read_into = (count > SMALL_CELLS).then(|| {
        quote! {
            #[inline]
            fn read_into(&mut self, cells: &[u32]) -> Option<()> {
                let cells = &mut cells.get(..Self::CELLS)?;
                #(gumbomon_oracle::take_into(&mut self.#names, cells)?;)*
                Some(())
            }
        }
    });
    let cells = cells(
        name,
        count,
        quote! {
            if let Some(cells) = &mut cells.get_mut(..Self::CELLS) {
                #(gumbomon_oracle::put(&self.#names, cells);)*
            }
        },
        quote! {
            let cells = &mut cells.get(..Self::CELLS)?;
            Some(Self { #(#names: gumbomon_oracle::take(cells)?),* })
        },
        read_into,
    );
    Ok(quote! {
        #[derive(Clone, Copy, Debug, #derived PartialEq, #eq)]
        #[repr(C)]
        pub struct #name { #(pub #names: #types),* }
        #default
        #cells
    })
}

fn cells(
    name: &Ident,
    count: usize,
    write: TokenStream,
    read: TokenStream,
    more: Option<TokenStream>,
) -> TokenStream {
    let count = number(count);
    quote! {
        impl crate::Cells for #name {
            const CELLS: usize = #count;
            #[inline]
            fn write(&self, cells: &mut [u32]) { #write }
            #[inline]
            fn read(cells: &[u32]) -> Option<Self> { #read }
            #more
        }
    }
}

fn enumeration(
    model: &Model,
    name: &Ident,
    names: &[String],
    span: Span,
) -> Result<TokenStream, Error> {
    let mut namespace = Namespace::new(model, "");
    let names = names.iter().map(|name| namespace.declare(name, span));
    let names = names.collect::<Result<Vec<_>, _>>()?;
    let numbers = (0..names.len()).map(number);
    let cells = cells(
        name,
        1,
        quote!(crate::Cells::write(&(*self as u32), cells);),
        quote! {
            match cells.first()? {
                #(#numbers => Some(Self::#names),)*
                _ => None,
            }
        },
        None,
    );
    Ok(quote! {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #[repr(C)]
        pub enum #name { #[default] #(#names),* }
        #cells
    })
}

/// The types that a package's own code names.
const PACKAGE_NAMES: &str = "Default Option kleene gumbomon_oracle bool f32 f64 usize \
                             i8 i16 i32 i64 u8 u16 u32 u64";

/// The module of a package: its types, their invariants and its library.
pub fn package(cx: &Context, package: &str, ids: &[TypeId]) -> Result<TokenStream, Error> {
    let model = cx.model;
    let mut namespace = Namespace::new(model, PACKAGE_NAMES);
    let mut functions = functions::Module::new(cx, Home::Package(package))?;
    let mut items = Vec::new();
    for &id in ids {
        let def = &model.types[id];
        let name = namespace.declare(&def.name, def.span)?;
        items.push(doc(model, &def.name, def.span, ""));
        items.push(match &def.shape {
            Shape::Enum(names) => enumeration(model, &name, names, def.span)?,
            Shape::Struct(fields) => record(
                model,
                &name,
                fields.iter().map(|f| (&*f.name, f.ty.into(), f.span)),
            )?,
            &Shape::Array { element, length } => {
                let (element, length) = (Slot::from(element).by_value(model), number(length));
                quote!(pub type #name = [#element; #length];)
            }
        });
        functions.invariants(id)?;
    }
    let heading = format!(" The package {}.", quoted(package));
    let (wrappers, kleene) = functions.finish();
    Ok(quote!(#![doc = #heading] #(#items)* #wrappers #kleene))
}
