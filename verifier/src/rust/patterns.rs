//! Patterns, and `match`.

use gumbomon_model::BinaryOp;
use syn::punctuated::Punctuated;
use syn::{Expr, Pat};

use super::exprs::Typed;
use super::items::Reader;
use super::names::{Name, path_text, text};
use super::tree::{Local, Node, Pattern};
use super::types::{Class, Ty};
use super::{Result, line, unsupported};

/// The names that one pattern binds.
#[derive(Default)]
struct Bindings {
    names: Vec<(String, Local)>,
    /// Whether alternatives bind one name to different parts.
    vary: bool,
}

impl Reader<'_> {
    /// Reads a pattern, and brings what it binds into scope.
    pub fn pattern(&mut self, pattern: &Pat, ty: &Ty) -> Result<Pattern> {
        Ok(self.bind(pattern, ty)?.0)
    }

    fn bind(&mut self, pattern: &Pat, ty: &Ty) -> Result<(Pattern, bool)> {
        let mut bindings = Bindings::default();
        let pattern = self.part(pattern, ty, &mut bindings)?;
        let scope = self.body.scope;
        self.body.visible.extend(
            bindings
                .names
                .into_iter()
                .map(|(name, local)| (name, local, scope)),
        );
        Ok((pattern, bindings.vary))
    }

    /// Whether a value matches a pattern and its guard.
    pub fn guarded(
        &mut self,
        value: Node,
        ty: &Ty,
        pattern: &Pat,
        guard: Option<&Expr>,
    ) -> Result<Node> {
        let (read, varies) = self.bind(pattern, ty)?;
        let test = Node::Test(read, value.into());
        let Some(guard) = guard else { return Ok(test) };
        let writes = self.body.writes;
        let guard = self.typed(guard, &Ty::Bool)?;
        // Rust tries a guard again for each alternative that matches, and may bind after it.
        match (varies, self.body.writes > writes) {
            (true, _) => unsupported("a guard on alternatives that bind names", line(pattern)),
            (_, true) => unsupported("a guard that writes to a variable", line(pattern)),
            _ => Ok(test.and(guard)),
        }
    }

    pub fn match_expr(&mut self, choice: &syn::ExprMatch) -> Result<Typed> {
        let ((value, ty), mut steps) = (self.expr(&choice.expr)?, Vec::new());
        let value = self.hold(value, &ty, &mut steps);
        let (result, mut arms) = (self.types.fresh(Class::Any), Vec::new());
        for arm in &choice.arms {
            let (pattern, guard) = match &arm.pat {
                Pat::Guard(it) => (&*it.pat, Some(&*it.guard)),
                pattern => (pattern, None),
            };
            arms.push(self.scoped(|this| {
                Ok((
                    this.guarded(Node::Local(value), &ty, pattern, guard)?,
                    this.typed(&arm.body, &result)?,
                ))
            })?);
        }
        let unmatched = Node::Panic("no arm matches".into(), line(&choice.match_token));
        let last = Node::Default(result.clone()).after(vec![unmatched]);
        let chain = arms
            .into_iter()
            .rfold(last, |rest, (test, body)| Node::choice(test, body, rest));
        Ok((chain.after(steps), result))
    }

    fn part(&mut self, pattern: &Pat, ty: &Ty, bindings: &mut Bindings) -> Result<Pattern> {
        let at = line(pattern);
        let compare = |this: &mut Self, op, (node, found): Typed| {
            this.unify(&found, ty, at)?;
            match op == BinaryOp::Eq || this.types.known(ty).is_number() {
                true => Ok(Pattern::Compare(op, node.into())),
                false => unsupported("a range of anything but numbers", at),
            }
        };
        Ok(match pattern {
            Pat::Wild(_) => Pattern::Any,
            Pat::Paren(inner) => self.part(&inner.pat, ty, bindings)?,
            Pat::Reference(to) if to.mutability.is_none() => self.part(&to.pat, ty, bindings)?,
            Pat::Type(typed) => {
                let written = self.ty(&typed.ty)?;
                self.unify(&written, ty, at)?;
                self.part(&typed.pat, ty, bindings)?
            }
            Pat::Ident(it) if it.by_ref.is_none() || it.mutability.is_none() => {
                let name = text(&it.ident);
                let is_constant = match self.value_named(&name) {
                    // A glob of generated code may have brought in a constant with such a name.
                    None | Some(Name::Local(_) | Name::Known(_) | Name::Type(_)) => {
                        name.starts_with(char::is_uppercase)
                    }
                    Some(Name::Item(item, _)) => matches!(*item, syn::Item::Const(_)),
                    Some(_) => true,
                };
                if is_constant {
                    return match self.path(&it.ident.clone().into())? {
                        (Node::Local(_), _) => unsupported("this kind of pattern", at),
                        constant => compare(self, BinaryOp::Eq, constant),
                    };
                }
                let known = bindings
                    .names
                    .iter()
                    .find(|bound| bound.0 == name)
                    .map(|bound| bound.1);
                bindings.vary |= known.is_some();
                let local = known.unwrap_or_else(|| self.local(ty));
                self.unify(&self.body.locals[local].0.clone(), ty, at)?;
                bindings.names.push((name, local));
                match &it.subpat {
                    Some((_, inner)) => {
                        Pattern::Bind(local, self.part(inner, ty, bindings)?.into())
                    }
                    None => Pattern::bind(local),
                }
            }
            Pat::Lit(it) => self
                .literal(&it.lit, false)
                .and_then(|it| compare(self, BinaryOp::Eq, it))?,
            Pat::Path(it) if it.qself.is_none() => self
                .path(&it.path)
                .and_then(|it| compare(self, BinaryOp::Eq, it))?,
            Pat::Range(range) => {
                let closed = matches!(range.limits, syn::RangeLimits::Closed(_));
                let ends = [
                    (&range.start, BinaryOp::Ge),
                    (&range.end, if closed { BinaryOp::Le } else { BinaryOp::Lt }),
                ];
                let ends = ends
                    .into_iter()
                    .filter_map(|(end, op)| Some((end.as_ref()?, op)));
                Pattern::All(
                    ends.map(|(end, op)| self.expr(end).and_then(|it| compare(self, op, it)))
                        .collect::<Result<_>>()?,
                )
            }
            Pat::Or(it) => Pattern::Or(
                it.cases
                    .iter()
                    .map(|case| self.part(case, ty, bindings))
                    .collect::<Result<_>>()?,
            ),
            Pat::Tuple(it) => match self.types.known(ty) {
                Ty::Tuple(types) => self.sequence(&it.elems, &types, bindings)?,
                _ => {
                    let types: Vec<_> = it
                        .elems
                        .iter()
                        .map(|_| self.types.fresh(Class::Any))
                        .collect();
                    self.unify(&Ty::Tuple(types.clone()), ty, at)?;
                    self.sequence(&it.elems, &types, bindings)?
                }
            },
            Pat::Slice(it) if let Ty::Array(element, length) = self.types.known(ty) => {
                self.sequence(&it.elems, &vec![*element; length], bindings)?
            }
            Pat::TupleStruct(it)
                if it.elems.len() == 1 && matches!(self.name(&it.path), Name::Some) =>
            {
                let payload = self.types.fresh(Class::Any);
                self.unify(&payload.optional(), ty, at)?;
                Pattern::Some(self.part(&it.elems[0], &payload, bindings)?.into())
            }
            Pat::Struct(it) => {
                let Name::Type(written) = self.resolve(&it.path) else {
                    return unsupported(format!("the type `{}`", path_text(&it.path)), at);
                };
                self.unify(&written, ty, at)?;
                let field = |field: &syn::FieldPat| {
                    let (index, ty) = self.field(ty, &field.member)?;
                    Ok((index, self.part(&field.pat, &ty, bindings)?))
                };
                Pattern::Parts(it.fields.iter().map(field).collect::<Result<_>>()?)
            }
            _ => return unsupported("this kind of pattern", at),
        })
    }

    /// The parts of a tuple or an array, among which `..` stands for any number.
    fn sequence(
        &mut self,
        patterns: &Punctuated<Pat, syn::Token![,]>,
        types: &[Ty],
        bindings: &mut Bindings,
    ) -> Result<Pattern> {
        let (mut index, mut parts) = (0, Vec::new());
        for (position, pattern) in patterns.iter().enumerate() {
            match (pattern, types.get(index)) {
                (Pat::Rest(_), _) => {
                    index = types.len().saturating_sub(patterns.len() - position - 1)
                }
                (_, Some(ty)) => {
                    parts.push((index, self.part(pattern, ty, bindings)?));
                    index += 1;
                }
                (_, None) => return unsupported("code whose types do not match", line(pattern)),
            }
        }
        Ok(Pattern::Parts(parts))
    }
}
