//! Statements and expressions, but for operators and calls.

use syn::{Expr, Lit, Stmt};

use super::items::{Need, Reader};
use super::names::{Name, path_text, text};
use super::tree::{Line, Node};
use super::types::{Class, Ty};
use super::{Result, line, unsupported};
use crate::sym::Scalar;

pub type Typed = (Node, Ty);

pub fn unwrapped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Paren(inner) => unwrapped(&inner.expr),
        _ => expr,
    }
}

impl Reader<'_> {
    /// Reads something whose bindings end with it.
    pub fn scoped<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (visible, scope) = (self.body.visible.len(), self.body.scope);
        let result = read(self);
        self.body.visible.truncate(visible);
        self.body.scope = scope;
        result
    }

    /// Something that never ends, and so has whatever type is wanted.
    pub fn diverging(&mut self, node: Node) -> Typed {
        let ty = self.types.fresh(Class::Any);
        (Node::Default(ty.clone()).after(vec![node]), ty)
    }

    pub fn block(&mut self, block: &syn::Block) -> Result<Typed> {
        self.scoped(|this| {
            let items = block.stmts.iter().filter_map(|stmt| {
                if let Stmt::Item(item) = stmt {
                    Some(item)
                } else {
                    None
                }
            });
            if items.clone().next().is_some() {
                this.body.scope = this.open(Some(this.body.scope), items)?;
            }
            let (mut steps, mut tail) = (Vec::new(), None);
            for stmt in &block.stmts {
                let ((node, ty), semicolon) = match stmt {
                    Stmt::Item(_) => continue,
                    Stmt::Local(local) => ((this.binding(local)?, Ty::UNIT), true),
                    Stmt::Expr(expr, semicolon) => (this.expr(expr)?, semicolon.is_some()),
                    Stmt::Macro(it) => (this.macro_call(&it.mac)?, it.semi_token.is_some()),
                };
                steps.push(node);
                tail = (!semicolon).then_some(ty);
            }
            // With no tail, a block is `()` or else never ends.
            Ok(match tail {
                Some(ty) => (Node::Block(steps), ty),
                None => this.diverging(Node::Block(steps)),
            })
        })
    }

    fn binding(&mut self, local: &syn::Local) -> Result<Node> {
        let (pattern, ty) = match &local.pat {
            syn::Pat::Type(typed) => (&*typed.pat, self.ty(&typed.ty)?),
            pattern => (pattern, self.types.fresh(Class::Any)),
        };
        let value = match &local.init {
            Some(init) => self.typed(&init.expr, &ty)?,
            None => Node::Default(ty.clone()),
        };
        let otherwise = local.init.as_ref().and_then(|init| init.diverge.as_ref());
        let otherwise = otherwise
            .map(|(_, expr)| self.typed(expr, &Ty::UNIT))
            .transpose()?;
        let test = Node::Test(self.pattern(pattern, &ty)?, value.into());
        Ok(match otherwise {
            Some(otherwise) => Node::choice(test, Node::UNIT, otherwise),
            None => test,
        })
    }

    pub fn typed(&mut self, expr: &Expr, wanted: &Ty) -> Result<Node> {
        let (node, ty) = self.expr(expr)?;
        self.unify(&ty, wanted, line_of(expr)).map(|()| node)
    }

    /// The value of an `else` or a `return`, which may be left out for `()`.
    fn typed_or_unit(&mut self, expr: Option<&Expr>, wanted: &Ty, at: Line) -> Result<Node> {
        match expr {
            Some(expr) => self.typed(expr, wanted),
            None => self.unify(wanted, &Ty::UNIT, at).map(|()| Node::UNIT),
        }
    }

    /// An expression, with as much of its type as is known so far.
    pub fn expr(&mut self, expr: &Expr) -> Result<Typed> {
        let at = line_of(expr);
        let (node, ty) = self.nested(at, |this| this.form(expr, at))?;
        Ok((node, self.types.known(&ty)))
    }

    fn form(&mut self, expr: &Expr, at: Line) -> Result<Typed> {
        Ok(match expr {
            Expr::Paren(inner) => self.expr(&inner.expr)?,
            Expr::Lit(literal) => self.literal(&literal.lit, false)?,
            Expr::Path(path) if path.qself.is_none() => self.path(&path.path)?,
            Expr::Block(block) if block.label.is_none() => self.block(&block.block)?,
            Expr::Reference(to) if to.mutability.is_none() => self.base(&to.expr)?,
            Expr::Unary(unary) => self.unary(unary, at)?,
            Expr::Binary(binary) => self.binary(binary, at)?,
            Expr::Cast(cast) => self.cast(cast, at)?,
            Expr::Assign(assign) => {
                let (place, ty) = self.place(&assign.left)?;
                (
                    Node::Assign(None, [place, self.typed(&assign.right, &ty)?].into()),
                    Ty::UNIT,
                )
            }
            Expr::Field(field) => {
                let (whole, ty) = self.base(&field.base)?;
                let (index, ty) = self.field(&ty, &field.member)?;
                (Node::Field(whole.into(), index), ty)
            }
            Expr::Index(index) => match self.base(&index.expr)? {
                (array, Ty::Array(element, 1..)) => (
                    Node::Index([array, self.typed(&index.index, &Ty::USIZE)?].into(), at),
                    *element,
                ),
                _ => return unsupported("indexing anything but an array", at),
            },
            Expr::Tuple(tuple) => {
                let (parts, types) = tuple
                    .elems
                    .iter()
                    .map(|part| self.expr(part))
                    .collect::<Result<_>>()?;
                (Node::Parts(parts), self.bounded(Ty::Tuple(types), at)?)
            }
            Expr::Array(array) => {
                let element = self.types.fresh(Class::Any);
                let parts = array
                    .elems
                    .iter()
                    .map(|part| self.typed(part, &element))
                    .collect::<Result<_>>()?;
                (
                    Node::Parts(parts),
                    self.bounded(Ty::Array(element.into(), array.elems.len()), at)?,
                )
            }
            Expr::Repeat(repeat) => {
                let ((element, ty), length) = (self.expr(&repeat.expr)?, self.length(&repeat.len)?);
                (
                    Node::Repeat(element.into(), length),
                    self.bounded(Ty::Array(ty.into(), length), at)?,
                )
            }
            Expr::Struct(literal) if literal.qself.is_none() => self.struct_literal(literal, at)?,
            Expr::If(choice) => {
                let (test, (yes, ty)) = self.scoped(|this| {
                    Ok((
                        this.typed(&choice.cond, &Ty::Bool)?,
                        this.block(&choice.then_branch)?,
                    ))
                })?;
                let no =
                    self.typed_or_unit(choice.else_branch.as_ref().map(|it| &*it.1), &ty, at)?;
                (Node::choice(test, yes, no), ty)
            }
            Expr::Let(test) => {
                let (value, ty) = self.expr(&test.expr)?;
                (
                    Node::Test(self.pattern(&test.pat, &ty)?, value.into()),
                    Ty::Bool,
                )
            }
            Expr::Match(choice) => self.match_expr(choice)?,
            Expr::ForLoop(repeat) if repeat.label.is_none() => self.for_loop(repeat, at)?,
            Expr::Break(it) if self.body.in_loop && it.label.is_none() && it.expr.is_none() => {
                self.diverging(Node::Break)
            }
            Expr::Continue(it) if self.body.in_loop && it.label.is_none() => {
                self.diverging(Node::Continue)
            }
            Expr::Return(it) if let Some(ty) = self.body.returns.clone() => {
                let value = self.typed_or_unit(it.expr.as_deref(), &ty, at)?;
                self.diverging(Node::Return(value.into()))
            }
            Expr::Call(call) => self.call(call, at)?,
            Expr::MethodCall(call) => self.method(call, at)?,
            Expr::Macro(it) => self.macro_call(&it.mac)?,
            Expr::While(_) | Expr::Loop(_) => return unsupported("a `while` or `loop`", at),
            Expr::Reference(_) => return unsupported("`&mut` anywhere but in an argument", at),
            Expr::Closure(_) => return unsupported("a closure", at),
            Expr::Range(_) => return unsupported("a range or slice", at),
            Expr::Unsafe(_) => return unsupported("`unsafe`", at),
            Expr::Try(_) => return unsupported("`?`", at),
            _ => return unsupported("this kind of expression", at),
        })
    }

    pub fn literal(&mut self, literal: &Lit, negated: bool) -> Result<Typed> {
        let at = line(literal);
        let mut suffixed = |suffix: &str, class| match (suffix, Ty::primitive(suffix)) {
            ("", _) => Ok(self.types.fresh(class)),
            (_, Some(ty)) if ty.is_float() || ty.is_int() && class == Class::Int => Ok(ty),
            _ => unsupported(format!("the type `{suffix}`"), at),
        };
        let (digits, ty) = match literal {
            Lit::Bool(it) if !negated => return Ok((Node::bool(it.value), Ty::Bool)),
            Lit::Byte(it) => (it.value().to_string(), suffixed("u8", Class::Int)?),
            Lit::Int(it) => (
                it.base10_digits().to_owned(),
                suffixed(it.suffix(), Class::Int)?,
            ),
            Lit::Float(it) => (
                it.base10_digits().to_owned(),
                suffixed(it.suffix(), Class::Float)?,
            ),
            _ => return unsupported("this kind of literal", at),
        };
        let digits = if negated {
            format!("-{digits}")
        } else {
            digits
        };
        match digits.parse() {
            _ if ty.is_float() && digits.parse::<f64>().is_ok() => {
                Ok((Node::Float(digits, ty.clone()), ty))
            }
            Ok(value) => {
                self.needs.push((Need::Holds(value), ty.clone(), at));
                Ok((Node::Int(value, ty.clone()), ty))
            }
            Err(_) => unsupported("a literal that its type cannot hold", at),
        }
    }

    pub fn path(&mut self, path: &syn::Path) -> Result<Typed> {
        Ok(match self.name(path) {
            Name::Local(local) => match self.body.locals[local].clone() {
                (ty, false) => (Node::Local(local), ty),
                // A copy of the reference could write where a copy of the value would not.
                _ => return unsupported("moving or matching on a `&mut` reference", line(path)),
            },
            Name::Item(item, scope) if matches!(*item, syn::Item::Const(_)) => {
                let constant = self.function(&item, scope, line(path))?;
                (Node::Call(constant.function, Vec::new()), constant.returns)
            }
            Name::Variant(id, index) => (
                Node::Constant(
                    Scalar::Enum(self.types.adts[id].variants.len()),
                    index as i128,
                ),
                Ty::Adt(id),
            ),
            Name::Limit(int, value) => (Node::Int(value, Ty::Int(int)), Ty::Int(int)),
            Name::None => {
                let ty = self.types.fresh(Class::Any).optional();
                (Node::Default(ty.clone()), ty)
            }
            _ => return unsupported(format!("the use of `{}`", path_text(path)), line(path)),
        })
    }

    /// An expression that Rust dereferences, so that it may be a `&mut` parameter.
    pub fn base(&mut self, expr: &Expr) -> Result<Typed> {
        match unwrapped(expr) {
            Expr::Path(path)
                if path.qself.is_none()
                    && let Name::Local(local) = self.name(&path.path) =>
            {
                Ok((
                    Node::Local(local),
                    self.types.known(&self.body.locals[local].0),
                ))
            }
            _ => self.expr(expr),
        }
    }

    /// Something that can be written to.
    pub fn place(&mut self, expr: &Expr) -> Result<Typed> {
        let (node, ty) = self.expr(expr)?;
        self.body.writes += 1;
        let mut root = &node;
        loop {
            root = match root {
                Node::Local(_) => return Ok((node, ty)),
                Node::Field(whole, _) => whole,
                Node::Index(parts, _) => &parts[0],
                _ => {
                    return unsupported(
                        "writing to anything but a variable or its parts",
                        line(expr),
                    );
                }
            }
        }
    }

    pub fn field(&self, of: &Ty, member: &syn::Member) -> Result<(usize, Ty)> {
        let found = match (self.types.known(of), member) {
            (Ty::Adt(id), syn::Member::Named(name)) => {
                let mut fields = self.types.adts[id].fields.iter().enumerate();
                fields
                    .find(|(_, field)| field.0 == text(name))
                    .map(|(index, field)| (index, field.1.clone()))
            }
            (Ty::Tuple(parts), syn::Member::Unnamed(at)) => {
                parts.into_iter().enumerate().nth(at.index as usize)
            }
            _ => None,
        };
        found.map_or_else(
            || unsupported("a field that its type does not have", line(member)),
            Ok,
        )
    }

    fn struct_literal(&mut self, literal: &syn::ExprStruct, at: Line) -> Result<Typed> {
        let Name::Type(ty @ Ty::Adt(id)) = self.resolve(&literal.path) else {
            return unsupported(format!("the type `{}`", path_text(&literal.path)), at);
        };
        // Fields are evaluated in the order written, and the base after them.
        let (mut steps, mut given) = (Vec::new(), vec![None; self.types.adts[id].fields.len()]);
        for field in &literal.fields {
            let (index, ty) = self.field(&ty, &field.member)?;
            given[index] = self.evaluated(&[&field.expr], &ty, &mut steps)?.pop();
        }
        let base = self
            .evaluated(&Vec::from_iter(literal.rest.as_deref()), &ty, &mut steps)?
            .pop();
        let part = |(index, local): (usize, Option<_>)| {
            local
                .map(Node::Local)
                .or(base.map(|base| Node::Field(Node::Local(base).into(), index)))
        };
        match given.into_iter().enumerate().map(part).collect() {
            Some(parts) if self.types.scalar(&ty).is_none() => {
                Ok((Node::Parts(parts).after(steps), ty))
            }
            _ => unsupported("a struct with a field left out", at),
        }
    }

    /// Adds steps that evaluate expressions of one type, and returns the locals that hold them.
    pub fn evaluated(
        &mut self,
        exprs: &[&Expr],
        ty: &Ty,
        steps: &mut Vec<Node>,
    ) -> Result<Vec<usize>> {
        exprs
            .iter()
            .map(|expr| {
                self.typed(expr, ty)
                    .map(|value| self.hold(value, ty, steps))
            })
            .collect()
    }

    fn for_loop(&mut self, repeat: &syn::ExprForLoop, at: Line) -> Result<Typed> {
        let (over, element) = match unwrapped(&repeat.expr) {
            Expr::Range(syn::ExprRange {
                start: Some(start),
                end: Some(end),
                limits,
                ..
            }) => {
                let ty = self.types.fresh(Class::Int);
                let bounds = [self.typed(start, &ty)?, self.typed(end, &ty)?];
                (
                    Node::Range(bounds.into(), matches!(limits, syn::RangeLimits::Closed(_))),
                    ty,
                )
            }
            over => {
                let array = match over {
                    Expr::MethodCall(call) if call.method == "iter" && !self.may_have_traits() => {
                        &call.receiver
                    }
                    _ => over,
                };
                match self.expr(array)? {
                    (array, Ty::Array(element, _)) => (array, *element),
                    _ => return unsupported("a loop over anything but a range or an array", at),
                }
            }
        };
        let outer = std::mem::replace(&mut self.body.in_loop, true);
        let (pattern, (body, _)) = self.scoped(|this| {
            Ok((
                this.pattern(&repeat.pat, &element)?,
                this.block(&repeat.body)?,
            ))
        })?;
        self.body.in_loop = outer;
        Ok((Node::For(pattern, [over, body].into()), Ty::UNIT))
    }
}

/// An expression's line, without the cost of visiting all of a large one.
fn line_of(expr: &Expr) -> Line {
    match expr {
        Expr::Binary(it) => line(&it.op),
        Expr::If(it) => line(&it.if_token),
        Expr::Match(it) => line(&it.match_token),
        Expr::MethodCall(it) => line(&it.method),
        Expr::Block(it) => it.block.brace_token.span.open().start().line,
        Expr::Paren(it) => it.paren_token.span.open().start().line,
        _ => line(expr),
    }
}
