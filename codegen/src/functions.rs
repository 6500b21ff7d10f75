//! Functions in their two forms: three-valued, and with HAMR's signature.

use gumbomon_model::{Function, FunctionId, Model, Owner, Span, ThreadId, Type, TypeId};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::names::{Namespace, PATTERNS, ident};
use crate::print::{doc, quoted};
use crate::sharing::{self, UNKNOWN_COST};
use crate::specs::Body;
use crate::translate::{Binding, Translator, same};
use crate::types::{Slot, is_large};
use crate::{Context, Error};

/// A function that makes more calls than this keeps its latest result in the crate's `Memo`.
/// Otherwise functions that share their callees could take exponential time.
const MAX_CALLS: usize = 1000;

/// An inline function is compiled in the caller's crate, whose recursion limit is not ours to raise.
const MAX_INLINE_CALLS: usize = 32;

/// The module that a function is in.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home<'m> {
    Package(&'m str),
    Thread(ThreadId),
    System,
}

impl<'m> Home<'m> {
    pub fn of(model: &'m Model, function: &'m Function) -> Self {
        match &function.owner {
            Owner::Library(package) => Home::Package(package),
            Owner::Invariant(ty) => Home::Package(&model.types[*ty].package),
            Owner::Thread(thread) => Home::Thread(*thread),
            Owner::System => Home::System,
        }
    }

    /// What comes before the name of a three-valued function.
    pub fn kleene(self, model: &Model) -> TokenStream {
        let module = ident(match self {
            Home::Package(package) => package,
            Home::Thread(thread) => &model.threads[thread].name,
            Home::System => "compositions",
        });
        quote!(crate::#module::kleene::)
    }
}

pub type Params = Vec<(Ident, Slot)>;

/// A function's three-valued form.
pub struct Translated {
    pub name: Ident,
    params: Params,
    /// Whether it returns an `Option`.
    pub fallible: bool,
    /// Whether its last parameter is the crate's `Memo`.
    pub tabled: bool,
    memo: Option<Ident>,
    pub cost: usize,
    pub calls: usize,
    body: TokenStream,
}

impl Translated {
    fn returns(&self, model: &Model, ty: Type) -> TokenStream {
        match (self.fallible, ty) {
            (true, Type::Bool) => quote!(crate::Truth),
            (optional, ty) => Slot { ty, optional }.by_value(model),
        }
    }

    /// A call from outside any other function.
    fn call(&self, args: impl Iterator<Item = TokenStream>) -> TokenStream {
        let (name, memo) = (
            &self.name,
            self.tabled.then(|| quote!(&crate::Memo::default())),
        );
        quote!(#name(#(#args,)* #memo))
    }
}

/// Translates a function, after all that it calls.
pub fn translate(cx: &Context, id: FunctionId, spec: Option<&Body>) -> Result<Translated, Error> {
    let (model, function) = (cx.model, &cx.model.functions[id]);
    let mut namespace = Namespace::new(model, "");
    let mut params = Params::new();
    for param in &function.params {
        params.push((
            namespace.declare_local(&param.name, param.span)?,
            param.ty.into(),
        ));
    }
    let values = params
        .iter()
        .map(|(name, slot)| match is_large(model, slot.ty) {
            true => quote!(*#name),
            false => quote!(#name),
        });
    let mut translated = Translated {
        name: match function.owner {
            Owner::Invariant(ty) => {
                ident(&format!("D_Inv_{}_{}", model.types[ty].name, function.name))
            }
            _ => ident(&function.name),
        },
        params: params.clone(),
        fallible: false,
        tabled: false,
        memo: None,
        cost: 1,
        calls: 0,
        body: quote!(true),
    };
    let Some(body) = &function.body else {
        match spec {
            Some(Body::Supplied(path)) => {
                (translated.body, translated.cost) = (quote!(#path(#(#values),*)), UNKNOWN_COST);
            }
            Some(Body::True) => {}
            _ => (translated.body, translated.fallible) = (quote!(None), true),
        }
        return Ok(translated);
    };

    let locals = params.iter().map(|(name, _)| name.clone());
    let mut translator = Translator::new(cx, Some(Home::of(model, function)), locals);
    let bindings = params
        .iter()
        .map(|(name, slot)| Binding::borrowed(model, name, *slot));
    translator.params = bindings.collect();
    let (statements, code) = translator.scope(&[body], |translator| translator.expr(body));
    let result = code.result();
    translated.body = quote!(#statements #result);
    translated.fallible = code.tries;
    translated.cost = sharing::cost(cx, body);
    translated.calls = translator.calls;
    if translated.calls > MAX_CALLS {
        let (memo, field, body) = (translator.memo(), format_ident!("f{id}"), &translated.body);
        let same = params.iter().enumerate().map(|(index, (_, slot))| {
            let index = syn::Index::from(index);
            same(model, slot.ty, &quote!(a.#index), &quote!(b.#index))
        });
        translated.body = quote! {
            logic::recall(&#memo.#field, (#(#values,)*), |a, b| #(#same &&)* true, || { #body })
        };
        (translated.tabled, translated.memo) = (true, Some(memo));
    }
    Ok(translated)
}

/// The struct that keeps the latest result of each function that needs it.
pub fn memo(cx: &Context) -> Option<TokenStream> {
    let model = cx.model;
    let tabled = cx.functions.iter().enumerate().filter(|(_, f)| f.tabled);
    let field = |(id, function): (usize, &Translated)| {
        let args = function.params.iter().map(|(_, slot)| slot.by_value(model));
        let (name, result) = (
            format_ident!("f{id}"),
            function.returns(model, model.functions[id].returns),
        );
        quote!(#name: gumbomon_oracle::logic::Latest<(#(#args,)*), #result>)
    };
    let fields: Vec<_> = tabled.map(field).collect();
    (!fields.is_empty()).then(|| {
        quote! {
            #[doc = " The latest results of the functions that make very many calls."]
            #[derive(Default)]
            pub struct Memo { #(#fields),* }
        }
    })
}

/// Collects the functions of one module.
pub struct Module<'a> {
    cx: &'a Context<'a>,
    /// The path from the wrappers to the three-valued functions.
    path: TokenStream,
    namespace: Namespace<'a>,
    wrappers: TokenStream,
    kleene: TokenStream,
}

impl<'a> Module<'a> {
    /// Starts with the model's functions that belong there.
    pub fn new(cx: &'a Context, home: Home<'a>) -> Result<Self, Error> {
        let model = cx.model;
        let mut module = Module {
            cx,
            path: match home {
                Home::Thread(_) => quote!(super::kleene),
                _ => quote!(kleene),
            },
            namespace: Namespace::new(model, PATTERNS),
            wrappers: TokenStream::new(),
            kleene: TokenStream::new(),
        };
        for &id in cx.owned.get(&home).into_iter().flatten() {
            let function = &model.functions[id];
            let doc = doc(model, &function.name, function.span, &function.text);
            module.add(&doc, &cx.functions[id], function.returns, function.span)?;
        }
        Ok(module)
    }

    fn add(
        &mut self,
        doc: &TokenStream,
        function: &Translated,
        ty: Type,
        span: Span,
    ) -> Result<(), Error> {
        let model = self.cx.model;
        let Translated {
            name, params, body, ..
        } = function;
        self.namespace.claim(name.clone(), span)?;
        let names: Vec<_> = params.iter().map(|(name, _)| name).collect();

        let types = params.iter().map(|(_, slot)| slot.borrowed(model));
        let (memo, returns) = (function.memo.iter(), function.returns(model, ty));
        let inline = (function.calls <= MAX_INLINE_CALLS).then(|| quote!(#[inline]));
        self.kleene.extend(quote! {
            #doc
            #inline
            pub fn #name(#(#names: #types,)* #(#memo: &crate::Memo)*) -> #returns { #body }
        });

        let types = params.iter().map(|(_, slot)| slot.by_value(model));
        let call = function.call(params.iter().map(|(name, slot)| slot.lend(model, name)));
        let (path, returns) = (&self.path, Slot::from(ty).by_value(model));
        let unwrap = function.fallible.then(|| match ty {
            Type::Bool => quote!(== Some(true)),
            _ => quote!(.expect("the function is undefined on these arguments")),
        });
        self.wrappers.extend(quote! {
            #doc
            #[inline]
            pub fn #name(#(#names: #types),*) -> #returns { #path::#call #unwrap }
        });
        Ok(())
    }

    /// Adds a function whose three-valued form has this body and returns a `Truth`.
    pub fn predicate(
        &mut self,
        doc: &TokenStream,
        name: &str,
        params: Params,
        body: TokenStream,
        span: Span,
    ) -> Result<(), Error> {
        let function = Translated {
            name: ident(name),
            params,
            fallible: true,
            tabled: false,
            memo: None,
            cost: 0,
            calls: 0,
            body,
        };
        self.add(doc, &function, Type::Bool, span)
    }

    /// Adds `D_Inv_<Type>` and `D_Inv_Guard_<Type>`, if the type has invariants.
    pub fn invariants(&mut self, id: TypeId) -> Result<(), Error> {
        let def = &self.cx.model.types[id];
        if def.invariants.is_empty() {
            return Ok(());
        }
        let parts = def.invariants.iter().map(|&id| {
            let function = &self.cx.functions[id];
            let call = function.call([quote!(value)].into_iter());
            if function.fallible {
                call
            } else {
                quote!(Some(#call))
            }
        });
        let body = quote!(logic::all(&[#(#parts),*]));
        let params = |optional| {
            vec![(
                ident("value"),
                Slot {
                    ty: Type::Named(id),
                    optional,
                },
            )]
        };
        let [name, guard] = invariant_names(&def.name);
        let text = format!(" Every invariant of {}.", quoted(&def.name));
        self.predicate(
            &quote!(#[doc = #text]),
            &name,
            params(false),
            body,
            def.span,
        )?;
        let (text, name) = (
            format!(" {}, if there is a value.", quoted(&name)),
            ident(&name),
        );
        let body = quote!(value.map_or(Some(true), #name));
        self.predicate(
            &quote!(#[doc = #text]),
            &guard,
            params(true),
            body,
            def.span,
        )
    }

    /// The functions with HAMR's signatures, and the module of the three-valued ones.
    pub fn finish(self) -> (TokenStream, TokenStream) {
        let functions = self.kleene;
        if functions.is_empty() {
            return Default::default();
        }
        let kleene = quote! {
            #[doc = " The same functions in three-valued logic, where `None` is undefined."]
            pub mod kleene {
                #[allow(unused_imports)]
                use gumbomon_oracle::logic;
                #functions
            }
        };
        (self.wrappers, kleene)
    }
}

pub fn invariant_names(ty: &str) -> [String; 2] {
    [format!("D_Inv_{ty}"), format!("D_Inv_Guard_{ty}")]
}
