//! Calls of functions, and the methods and macros of the standard library that are understood.

use gumbomon_model::BinaryOp::{self, *};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::visit::Visit;
use syn::{Expr, Token};

use super::exprs::{Typed, unwrapped};
use super::items::{Attributes, Need, Reader};
use super::names::{Name, path_text, text};
use super::tree::{Line, Node, Overflow, Pattern};
use super::types::{Class, Ty};
use super::{Result, line, unsupported};

impl Reader<'_> {
    pub fn call(&mut self, call: &syn::ExprCall, at: Line) -> Result<Typed> {
        let Expr::Path(syn::ExprPath {
            qself: None, path, ..
        }) = unwrapped(&call.func)
        else {
            return unsupported("this kind of call", at);
        };
        let args: Vec<_> = call.args.iter().collect();
        let refuse = || unsupported(format!("a call of `{}`", path_text(path)), at);
        Ok(match (self.name(path), &args[..]) {
            (Name::Some, [payload]) => {
                let (node, ty) = self.expr(payload)?;
                (Node::Some(node.into()), ty.optional())
            }
            (Name::DefaultOf(ty), []) => {
                let ty = ty.unwrap_or_else(|| self.types.fresh(Class::Any));
                (self.default_of(&ty, at), ty)
            }
            (Name::From(to), [value]) => match self.expr(value)? {
                (node, Ty::Int(_) | Ty::Bool) => (Node::Cast(node.into(), to.clone()), to),
                _ => return refuse(),
            },
            (Name::Known(ref known), [a, b])
                if let Some(name) = known.strip_prefix("core::cmp::") =>
            {
                let ty = self.types.fresh(Class::Int);
                let a = self.typed(a, &ty)?;
                return self
                    .integer_method(name, (a, ty), &[b], at)?
                    .map_or_else(refuse, Ok);
            }
            (Name::Item(item, scope), _) if matches!(*item, syn::Item::Fn(_)) => {
                let signature = self.function(&item, scope, at)?;
                if signature.params.len() != args.len() {
                    return refuse();
                }
                let mut passed = Vec::new();
                for (arg, (wanted, is_lent)) in args.into_iter().zip(&signature.params) {
                    let (node, ty) = if *is_lent {
                        self.loan(arg)?
                    } else {
                        self.base(arg)?
                    };
                    self.unify(&ty, wanted, at)?;
                    passed.push((node, *is_lent));
                }
                (Node::Call(signature.function, passed), signature.returns)
            }
            _ => return refuse(),
        })
    }

    /// The place that a `&mut` argument lends.
    fn loan(&mut self, arg: &Expr) -> Result<Typed> {
        self.body.writes += 1;
        match unwrapped(arg) {
            Expr::Reference(to) if to.mutability.is_some() => self.place(&to.expr),
            _ => match self.base(arg)? {
                lent @ (Node::Local(local), _) if self.body.locals[local].1 => Ok(lent),
                _ => unsupported("this `&mut` argument", line(arg)),
            },
        }
    }

    fn default_of(&mut self, ty: &Ty, at: Line) -> Node {
        self.needs.push((Need::Derives("Default"), ty.clone(), at));
        Node::Default(ty.clone())
    }

    pub fn method(&mut self, call: &syn::ExprMethodCall, at: Line) -> Result<Typed> {
        let (name, args) = (text(&call.method), Vec::from_iter(&call.args));
        let found = match (unwrapped(&call.receiver), &*name, &args[..]) {
            _ if call.turbofish.is_some() => None,
            (Expr::Range(range), "contains", [value]) => {
                Some(self.range_contains(range, value, at)?)
            }
            (receiver, ..) => match (self.expr(receiver)?, &*name, &args[..]) {
                ((node, ty), ..) if ty.is_int() => {
                    self.integer_method(&name, (node, ty), &args, at)?
                }
                ((node, Ty::Option(payload)), ..) => {
                    self.option_method(&name, node, &payload, &args, at)?
                }
                ((node, Ty::Array(_, length)), "len", []) => Some((
                    Node::Int(length as i128, Ty::USIZE).after(vec![node]),
                    Ty::USIZE,
                )),
                ((test, Ty::Bool), "then_some" | "then", [value]) => {
                    let (mut steps, ty) = (Vec::new(), self.types.fresh(Class::Any));
                    let test = self.hold(test, &Ty::Bool, &mut steps);
                    let value = match &*name {
                        "then" => self.closure(value, None, &ty)?.1,
                        _ => Node::Local(self.evaluated(&args, &ty, &mut steps)?[0]),
                    };
                    let choice = Node::choice(
                        Node::Local(test),
                        Node::Some(value.into()),
                        Node::Default(ty.optional()),
                    );
                    Some((choice.after(steps), ty.optional()))
                }
                _ => None,
            },
        };
        if self.may_have_traits() {
            self.needs.push((Need::NoTrait(name.clone()), Ty::UNIT, at));
        }
        found.map_or_else(|| unsupported(format!("the method `{name}`"), at), Ok)
    }

    fn range_contains(&mut self, range: &syn::ExprRange, value: &Expr, at: Line) -> Result<Typed> {
        let (Some(start), Some(end)) = (&range.start, &range.end) else {
            return unsupported("an open range", at);
        };
        let (ty, mut steps) = (self.types.fresh(Class::Any), Vec::new());
        let held = self.evaluated(&[start, end, value], &ty, &mut steps)?;
        if !self.types.known(&ty).is_number() {
            return unsupported("a range of anything but numbers", at);
        }
        let below = if matches!(range.limits, syn::RangeLimits::Closed(_)) {
            Le
        } else {
            Lt
        };
        Ok((
            compare(Le, held[0], held[2])
                .and(compare(below, held[2], held[1]))
                .after(steps),
            Ty::Bool,
        ))
    }

    fn integer_method(
        &mut self,
        name: &str,
        (receiver, ty): Typed,
        args: &[&Expr],
        at: Line,
    ) -> Result<Option<Typed>> {
        let (mode, operation) = name.split_once('_').unwrap_or((name, ""));
        let overflow = match mode {
            "wrapping" => Overflow::Wraps,
            "saturating" => Overflow::Saturates,
            "checked" => Overflow::GivesNone,
            _ => Overflow::Panics(at),
        };
        let op = match (operation, overflow) {
            _ if ["min", "max", "clamp", "abs"].contains(&name) => None,
            (_, Overflow::Panics(_)) => return Ok(None),
            ("add", _) => Some(Add),
            ("sub", _) => Some(Sub),
            ("mul", _) => Some(Mul),
            ("div", Overflow::GivesNone) => Some(Div),
            ("rem", Overflow::GivesNone) => Some(Rem),
            _ => return Ok(None),
        };
        let mut steps = Vec::new();
        let x = self.hold(receiver, &ty, &mut steps);
        let pick = |test, yes, no| Node::choice(test, Node::Local(yes), no);
        let result = match (name, op, &self.evaluated(args, &ty, &mut steps)?[..]) {
            (_, Some(op), &[y]) => Node::Binary(op, overflow, [x, y].map(Node::Local).into()),
            ("min", _, &[y]) => pick(compare(Lt, y, x), y, Node::Local(x)),
            ("max", _, &[y]) => pick(compare(Gt, y, x), y, Node::Local(x)),
            ("clamp", _, &[low, high]) => {
                steps.push(
                    compare(Le, low, high)
                        .or_panic("`clamp` has its bounds in the wrong order", at),
                );
                pick(
                    compare(Lt, x, low),
                    low,
                    pick(compare(Gt, x, high), high, Node::Local(x)),
                )
            }
            ("abs", _, []) => {
                let positive = Node::compare(Ge, Node::Local(x), Node::Int(0, ty.clone()));
                pick(positive, x, Node::Negate(Node::Local(x).into(), at))
            }
            _ => return Ok(None),
        };
        Ok(Some((
            result.after(steps),
            if mode == "checked" { ty.optional() } else { ty },
        )))
    }

    fn option_method(
        &mut self,
        name: &str,
        receiver: Node,
        payload: &Ty,
        args: &[&Expr],
        at: Line,
    ) -> Result<Option<Typed>> {
        let (whole, mut steps, mut pattern) = (payload.optional(), Vec::new(), Pattern::Any);
        let (option, inner) = (self.hold(receiver, &whole, &mut steps), self.local(payload));
        let (held, itself) = (Node::Local(inner), Node::Local(option));
        // Each method is a choice between what it gives with a payload, and without.
        let (some, none, ty) = match (name, args) {
            ("is_some" | "is_none", []) => (
                Node::bool(name == "is_some"),
                Node::bool(name == "is_none"),
                Ty::Bool,
            ),
            ("as_ref" | "copied", []) => return Ok(Some((itself.after(steps), whole))),
            ("unwrap", []) | ("expect", [Expr::Lit(_)]) => {
                let panic = Node::Panic(format!("`{name}` on `None`"), at);
                (
                    held,
                    Node::Default(payload.clone()).after(vec![panic]),
                    payload.clone(),
                )
            }
            ("unwrap_or_default", []) => (held, self.default_of(payload, at), payload.clone()),
            ("unwrap_or", [_]) => (
                held,
                Node::Local(self.evaluated(args, payload, &mut steps)?[0]),
                payload.clone(),
            ),
            ("or", [_]) => (
                itself,
                Node::Local(self.evaluated(args, &whole, &mut steps)?[0]),
                whole,
            ),
            ("map" | "and_then" | "filter" | "is_some_and" | "is_none_or", [closure])
            | ("map_or", [_, closure]) => {
                let result = match name {
                    "map" | "map_or" => self.types.fresh(Class::Any),
                    "and_then" => self.types.fresh(Class::Any).optional(),
                    _ => Ty::Bool,
                };
                let fallback = self.evaluated(&args[..args.len() - 1], &result, &mut steps)?;
                let body;
                (pattern, body) = self.closure(closure, Some(payload), &result)?;
                match name {
                    "map" => (
                        Node::Some(body.into()),
                        Node::Default(result.optional()),
                        result.optional(),
                    ),
                    "map_or" => (body, Node::Local(fallback[0]), result),
                    "and_then" => (body, Node::Default(result.clone()), result),
                    "filter" => (
                        Node::choice(body, itself, Node::Default(whole.clone())),
                        Node::Default(whole.clone()),
                        whole,
                    ),
                    _ => (body, Node::bool(name == "is_none_or"), result),
                }
            }
            _ => return Ok(None),
        };
        let test = Node::Test(
            Pattern::Some(Pattern::Bind(inner, pattern.into()).into()),
            Node::Local(option).into(),
        );
        Ok(Some((Node::choice(test, some, none).after(steps), ty)))
    }

    /// A closure that is called on the spot: the pattern of its parameter, and its body.
    fn closure(
        &mut self,
        expr: &Expr,
        param: Option<&Ty>,
        returns: &Ty,
    ) -> Result<(Pattern, Node)> {
        let closure = match unwrapped(expr) {
            // A `move` closure would write to copies.
            Expr::Closure(it)
                if it.capture.is_none()
                    && it.asyncness.is_none()
                    && it.inputs.len() == param.iter().len() =>
            {
                it
            }
            _ => return unsupported("this kind of function argument", line(expr)),
        };
        if let syn::ReturnType::Type(_, written) = &closure.output {
            let written = self.ty(written)?;
            self.unify(&written, returns, line(expr))?;
        }
        let outer = (
            self.body.returns.take(),
            std::mem::take(&mut self.body.in_loop),
        );
        let read = self.scoped(|this| {
            let pattern =
                param.map_or(Ok(Pattern::Any), |ty| this.pattern(&closure.inputs[0], ty))?;
            Ok((pattern, this.typed(&closure.body, returns)?))
        });
        (self.body.returns, self.body.in_loop) = outer;
        read
    }

    pub fn macro_call(&mut self, call: &syn::Macro) -> Result<Typed> {
        let at = line(&call.path);
        let Some(name) = self.macro_name(&call.path) else {
            return unsupported(
                format!("the imported macro `{}!`", path_text(&call.path)),
                at,
            );
        };
        let args = || -> Result<Vec<Expr>> {
            let args = call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?;
            Attributes::check(|visitor| args.iter().for_each(|arg| visitor.visit_expr(arg)))?;
            Ok(args.into_iter().collect())
        };
        let cause = format!("`{name}!`");
        Ok(match &*name {
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                self.diverging(Node::Panic(format!("it reaches {cause}"), at))
            }
            "assert" if let [test, ..] = &args()?[..] => (
                self.typed(test, &Ty::Bool)?
                    .or_panic(&format!("{cause} fails"), at),
                Ty::UNIT,
            ),
            "assert_eq" | "assert_ne" if let [a, b, ..] = &args()?[..] => {
                let (a, ty) = self.expr(a)?;
                let test = Node::compare(
                    if name == "assert_eq" { Eq } else { Ne },
                    a,
                    self.typed(b, &ty)?,
                );
                self.needs.push((Need::Derives("PartialEq"), ty, at));
                (test.or_panic(&format!("{cause} fails"), at), Ty::UNIT)
            }
            "matches" => {
                let (value, pattern, guard) = call.parse_body_with(matches_arguments)?;
                Attributes::check(|visitor| {
                    visitor.visit_pat(&pattern);
                    guard
                        .iter()
                        .chain([&value])
                        .for_each(|expr| visitor.visit_expr(expr));
                })?;
                let (value, ty) = self.expr(&value)?;
                (
                    self.scoped(|this| this.guarded(value, &ty, &pattern, guard.as_ref()))?,
                    Ty::Bool,
                )
            }
            "injected" => {
                let fault = call.parse_body::<syn::LitStr>()?.value();
                (
                    if self.faults.contains(&(self.thread, fault.clone())) {
                        Node::Injected(fault)
                    } else {
                        Node::bool(false)
                    },
                    Ty::Bool,
                )
            }
            _ => return unsupported(format!("the macro {cause}"), at),
        })
    }
}

fn compare(op: BinaryOp, a: usize, b: usize) -> Node {
    Node::compare(op, Node::Local(a), Node::Local(b))
}

fn matches_arguments(input: ParseStream) -> syn::Result<(Expr, syn::Pat, Option<Expr>)> {
    let value = input.parse()?;
    input.parse::<Token![,]>()?;
    let pattern = syn::Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|_| input.parse())
        .transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok((value, pattern, guard))
}
