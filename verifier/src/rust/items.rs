//! The module's functions, constants and types.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use gumbomon_model::{Model, Port, PortKind, ThreadId};
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Attribute, Item, Type};

use super::machine::Machine;
use super::names::{Name, Scope, ScopeId, path_text, text};
use super::tree::{Function, Line, Local, Node, Pattern, Program};
use super::types::{Adt, Class, Ty, Types};
use super::{MAX_DEPTH, Result, line, unsupported};
use crate::encode::MAX_SCALARS;
use crate::smt::Terms;

/// Attributes and derives that change nothing about what code does.
const HARMLESS: &str =
    "doc allow expect warn deny forbid inline cold must_use default rustfmt::skip";
const DERIVES: &str = "Clone Copy Debug Default PartialEq Eq PartialOrd Ord Hash";

pub struct Reader<'a> {
    pub model: &'a Model,
    pub thread: ThreadId,
    pub faults: &'a BTreeSet<(ThreadId, String)>,
    /// `State`, `Inputs` and `Outputs`.
    pub records: [Ty; 3],
    pub types: Types,
    pub scopes: Vec<Scope>,
    pub body: Body,
    /// What can be checked only when inference is over.
    pub needs: Vec<(Need, Ty, Line)>,
    functions: Vec<Function>,
    /// By the item's address, which its scope keeps alive. `None` while it is being read.
    signatures: HashMap<*const Item, Option<Signature>>,
    declared: HashMap<*const Item, Result<Ty>>,
    depth: usize,
}

pub enum Need {
    Holds(i128),
    Derives(&'static str),
    /// Never met. It waits so that the import's own use, a plainer cause, is named first.
    NoTrait(String),
}

/// A local's type, and whether it is a `&mut` parameter.
pub type Slot = (Ty, bool);

/// The function that is being read.
#[derive(Default)]
pub struct Body {
    pub scope: ScopeId,
    pub locals: Vec<Slot>,
    /// The names of those that are in scope, innermost last, each with the scope it was bound in.
    pub visible: Vec<(String, Local, ScopeId)>,
    /// `None` where `return` would leave a closure.
    pub returns: Option<Ty>,
    pub in_loop: bool,
    /// How many assignments and mutable loans have been read.
    pub writes: usize,
}

#[derive(Clone)]
pub struct Signature {
    pub function: usize,
    pub params: Vec<Slot>,
    pub returns: Ty,
}

pub fn is_test_only(item: &Item) -> bool {
    let attributes: &[Attribute] = match item {
        Item::Const(it) => &it.attrs,
        Item::Enum(it) => &it.attrs,
        Item::ExternCrate(it) => &it.attrs,
        Item::Fn(it) => &it.attrs,
        Item::Impl(it) => &it.attrs,
        Item::Macro(it) => &it.attrs,
        Item::Mod(it) => &it.attrs,
        Item::Struct(it) => &it.attrs,
        Item::Use(it) => &it.attrs,
        _ => &[],
    };
    attributes.iter().any(|attribute| match &attribute.meta {
        syn::Meta::List(list) => list.path.is_ident("cfg") && list.tokens.to_string() == "test",
        meta => meta.path().is_ident("test"),
    })
}

/// Finds an attribute that might add, remove or rewrite code.
pub struct Attributes(Result<()>);

impl Attributes {
    pub fn check(visit: impl FnOnce(&mut Attributes)) -> Result<()> {
        let mut attributes = Attributes(Ok(()));
        visit(&mut attributes);
        attributes.0
    }
}

impl Visit<'_> for Attributes {
    fn visit_item(&mut self, item: &Item) {
        if !is_test_only(item) {
            syn::visit::visit_item(self, item);
        }
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        let name = path_text(attribute.path());
        let is_in = |list: &str, name: &str| list.split(' ').any(|known| known == name);
        let harmless = match derives(attribute) {
            Some(derives) => derives.iter().all(|derive| is_in(DERIVES, derive)),
            None => is_in(HARMLESS, &name),
        };
        if !harmless && self.0.is_ok() {
            self.0 = unsupported(format!("this `#[{name}]` attribute"), line(attribute));
        }
    }
}

fn derives(attribute: &Attribute) -> Option<Vec<String>> {
    let paths =
        attribute.parse_args_with(Punctuated::<syn::Path, syn::Token![,]>::parse_terminated);
    Some(
        paths
            .ok()
            .filter(|_| attribute.path().is_ident("derive"))?
            .iter()
            .map(path_text)
            .collect(),
    )
}

impl<'a> Reader<'a> {
    pub fn new(
        model: &'a Model,
        id: ThreadId,
        faults: &'a BTreeSet<(ThreadId, String)>,
        file: &syn::File,
    ) -> Result<Self> {
        Attributes::check(|visitor| visitor.visit_file(file))?;
        let (thread, mut types) = (&model.threads[id], Types::new(model));
        let port = |port: &Port| match (port.kind, Ty::of(model, port.ty)) {
            (PortKind::Data, ty) => (port.name.clone(), ty),
            (_, ty) => (port.name.clone(), ty.optional()),
        };
        let state = thread
            .state
            .iter()
            .map(|field| (field.name.clone(), Ty::of(model, field.ty)));
        let [inputs, outputs] =
            [&thread.inputs, &thread.outputs].map(|ports| ports.iter().map(port).collect());
        let records = [state.collect(), inputs, outputs].map(|fields| {
            types.declare(Adt {
                fields,
                ..Adt::default()
            })
        });
        let (scopes, body, needs, functions, signatures, declared, depth) = Default::default();
        let mut reader = Reader {
            model,
            thread: id,
            faults,
            records,
            types,
            scopes,
            body,
            needs,
            functions,
            signatures,
            declared,
            depth,
        };
        reader.open(None, file.items.iter())?;
        Ok(reader)
    }

    pub fn initialize(self) -> Result<Program> {
        let [state, _, outputs] = self.records.clone();
        self.entry_point("initialize", &[], &Ty::Tuple(vec![state, outputs]))
    }

    pub fn compute(self) -> Result<Program> {
        let [state, inputs, outputs] = self.records.clone();
        self.entry_point("compute", &[(state, true), (inputs, false)], &outputs)
    }

    fn entry_point(mut self, name: &str, params: &[Slot], returns: &Ty) -> Result<Program> {
        let found = self.follow(&[name.into()], 0);
        let (item, at, count) = match &found {
            Name::Item(item, _) if let Item::Fn(it) = &**item => {
                (item, line(&it.sig), it.sig.inputs.len())
            }
            _ => return unsupported(format!("a module that does not itself define `{name}`"), 1),
        };
        if name == "compute" && count == 3 {
            return unsupported("private memory", at);
        }
        let signature = self.function(item, 0, at)?;
        if signature.params != params || signature.returns != *returns {
            return unsupported(format!("this signature for `{name}`"), at);
        }
        for (need, ty, line) in &self.needs {
            match (need, self.types.settled(ty)) {
                (Need::Holds(value), Ty::Int(int)) if !int.range().contains(value) => {
                    return unsupported("a literal that its type cannot hold", *line);
                }
                (Need::NoTrait(name), _) => {
                    let form =
                        format!("the method `{name}`, which a trait or an import could redefine,");
                    return unsupported(form, *line);
                }
                (Need::Derives(name), _) if !self.types.derives(ty, name) => {
                    return unsupported(format!("a type that does not derive `{name}`"), *line);
                }
                _ => {}
            }
        }
        Ok(Program {
            functions: self.functions,
            types: self.types,
        })
    }

    /// Reads something one level further in.
    pub fn nested<T>(
        &mut self,
        line: Line,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return unsupported("code that is nested this deeply", line);
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads something that sees none of the current function's locals.
    fn apart<T>(&mut self, scope: ScopeId, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = std::mem::replace(
            &mut self.body,
            Body {
                scope,
                ..Body::default()
            },
        );
        let result = read(self);
        self.body = outer;
        result
    }

    pub fn local(&mut self, ty: &Ty) -> Local {
        self.body.locals.push((ty.clone(), false));
        self.body.locals.len() - 1
    }

    /// Adds a step that evaluates something once, and returns the local that holds it.
    pub fn hold(&mut self, value: Node, ty: &Ty, steps: &mut Vec<Node>) -> Local {
        let local = self.local(ty);
        steps.push(Node::Test(Pattern::bind(local), value.into()));
        local
    }

    pub fn unify(&mut self, a: &Ty, b: &Ty, line: Line) -> Result<()> {
        match self.types.unify(a, b) {
            true => Ok(()),
            false => unsupported("code whose types do not match", line),
        }
    }

    /// Refuses a type whose values are too large to reason about.
    pub fn bounded(&self, ty: Ty, line: Line) -> Result<Ty> {
        match self.types.exceeds(&ty, 1, &mut (2 * MAX_SCALARS)) {
            true => unsupported("a value this large", line),
            false => Ok(ty),
        }
    }

    /// Reads a function or a constant, once.
    pub fn function(&mut self, item: &Rc<Item>, scope: ScopeId, at: Line) -> Result<Signature> {
        let signature = match self.signatures.insert(Rc::as_ptr(item), None) {
            Some(None) => return unsupported("recursion", at),
            Some(Some(known)) => known,
            None => self.apart(scope, |this| {
                let (params, returns, body) = match &**item {
                    Item::Fn(function) => this.fn_item(function)?,
                    Item::Const(constant) => {
                        let ty = this.ty(&constant.ty)?;
                        (Vec::new(), ty.clone(), this.typed(&constant.expr, &ty)?)
                    }
                    _ => unreachable!("types are not values"),
                };
                this.functions.push(Function {
                    locals: this.body.locals.len(),
                    body,
                });
                Ok(Signature {
                    function: this.functions.len() - 1,
                    params,
                    returns,
                })
            })?,
        };
        self.signatures
            .insert(Rc::as_ptr(item), Some(signature.clone()));
        Ok(signature)
    }

    fn fn_item(&mut self, function: &syn::ItemFn) -> Result<(Vec<Slot>, Ty, Node)> {
        let (sig, at) = (&function.sig, line(&function.sig));
        let generic = sig
            .generics
            .params
            .iter()
            .any(|param| !matches!(param, syn::GenericParam::Lifetime(_)));
        if generic || sig.asyncness.is_some() {
            return unsupported("a generic or async function", at);
        }
        let mut patterns = Vec::new();
        for input in &sig.inputs {
            let syn::FnArg::Typed(input) = input else {
                return unsupported("a method", at);
            };
            let param = match (&*input.ty, &*input.pat) {
                (Type::Reference(to), syn::Pat::Ident(_) | syn::Pat::Wild(_))
                    if to.mutability.is_some() =>
                {
                    (self.ty(&to.elem)?, true)
                }
                (ty, _) => (self.ty(ty)?, false),
            };
            self.body.locals.push(param);
            patterns.push(&*input.pat);
        }
        let (params, mut steps) = (self.body.locals.clone(), Vec::new());
        for (local, (pattern, (ty, is_lent))) in patterns.into_iter().zip(&params).enumerate() {
            match pattern {
                syn::Pat::Ident(name) if *is_lent => {
                    self.body
                        .visible
                        .push((text(&name.ident), local, self.body.scope))
                }
                _ => steps.push(Node::Test(
                    self.pattern(pattern, ty)?,
                    Node::Local(local).into(),
                )),
            }
        }
        let returns = match &sig.output {
            syn::ReturnType::Default => Ty::UNIT,
            syn::ReturnType::Type(_, ty) => self.ty(ty)?,
        };
        self.body.returns = Some(returns.clone());
        let (body, ty) = self.block(&function.block)?;
        self.unify(&ty, &returns, at)?;
        Ok((params, returns, body.after(steps)))
    }

    /// A struct, enum or alias of the module's own.
    pub fn declared_type(&mut self, item: &Rc<Item>, scope: ScopeId) -> Result<Ty> {
        let key = Rc::as_ptr(item);
        if let Some(known) = self.declared.get(&key) {
            return known.clone();
        }
        self.declared
            .insert(key, unsupported("a recursive type", line(&**item)));
        let ty = self.apart(scope, |this| this.type_item(item));
        self.declared.insert(key, ty.clone());
        ty
    }

    fn type_item(&mut self, item: &Item) -> Result<Ty> {
        let (at, mut adt) = (line(item), Adt::default());
        let attributes = match item {
            Item::Type(alias) if alias.generics.params.is_empty() => return self.ty(&alias.ty),
            Item::Struct(it)
                if it.generics.params.is_empty() && matches!(it.fields, syn::Fields::Named(_)) =>
            {
                for field in &it.fields {
                    adt.fields.push((
                        text(field.ident.as_ref().expect("named")),
                        self.ty(&field.ty)?,
                    ));
                }
                &it.attrs
            }
            Item::Enum(it)
                if it
                    .variants
                    .iter()
                    .all(|v| matches!(v.fields, syn::Fields::Unit) && v.discriminant.is_none()) =>
            {
                adt.variants = it
                    .variants
                    .iter()
                    .map(|variant| text(&variant.ident))
                    .collect();
                let is_default = |variant: &syn::Variant| {
                    variant.attrs.iter().any(|it| it.path().is_ident("default"))
                };
                adt.default_variant = it.variants.iter().position(is_default).unwrap_or(0);
                &it.attrs
            }
            _ => return unsupported("this kind of type", at),
        };
        adt.derives = Some(attributes.iter().filter_map(derives).flatten().collect());
        let ty = self.types.declare(adt);
        // Only what is `Copy` is sure to run no `Drop`.
        self.needs.push((Need::Derives("Copy"), ty.clone(), at));
        self.bounded(ty, at)
    }

    pub fn ty(&mut self, ty: &Type) -> Result<Ty> {
        let at = line(ty);
        let ty = self.nested(at, |this| match ty {
            Type::Paren(inner) => this.ty(&inner.elem),
            Type::Reference(to) if to.mutability.is_none() => this.ty(&to.elem),
            Type::Infer(_) => Ok(this.types.fresh(Class::Any)),
            Type::Tuple(tuple) => Ok(Ty::Tuple(
                tuple
                    .elems
                    .iter()
                    .map(|ty| this.ty(ty))
                    .collect::<Result<_>>()?,
            )),
            Type::Array(array) => Ok(Ty::Array(
                this.ty(&array.elem)?.into(),
                this.length(&array.len)?,
            )),
            Type::Path(syn::TypePath {
                qself: None, path, ..
            }) => {
                let arguments = &path
                    .segments
                    .last()
                    .expect("a path has a segment")
                    .arguments;
                match (this.resolve(path), arguments) {
                    (Name::Type(ty), syn::PathArguments::None) => Ok(ty),
                    (Name::Known(name), syn::PathArguments::AngleBracketed(list))
                        if name == "Option"
                            && let Some(syn::GenericArgument::Type(part)) = list.args.first() =>
                    {
                        Ok(this.ty(part)?.optional())
                    }
                    _ => unsupported(format!("the type `{}`", path_text(path)), at),
                }
            }
            _ => unsupported("this kind of type", at),
        })?;
        self.bounded(ty, at)
    }

    /// The value of an array's length.
    pub fn length(&mut self, expr: &syn::Expr) -> Result<usize> {
        let function = self.apart(self.body.scope, |this| {
            let body = this.typed(expr, &Ty::USIZE)?;
            Ok(Function {
                locals: this.body.locals.len(),
                body,
            })
        })?;
        let t = Terms::default();
        let value = Machine::new(&t, &self.functions, &self.types).call(&function, &mut []);
        let length = value
            .ok()
            .and_then(|value| usize::try_from(value.as_integer(&t)?).ok());
        length.map_or_else(|| unsupported("this array length", line(expr)), Ok)
    }
}
