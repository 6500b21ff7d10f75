//! Data invariants: a function for each, and a clause for each variable that one applies to.

use gumbomon_model::{
    Clause, Expr, ExprKind, Field, Function, FunctionId, Owner, Quantified, Role, Shape, Thread,
    Type, TypeId,
};

use super::Lower;
use super::thread::value;
use crate::check::{Binding, INDEX, Place, Scope, all_of, boolean, has_event};
use crate::syntax::contract::{Block, Section};
use crate::syntax::tree::{Category, Id};
use crate::table::Table;

impl<'t> Lower<'_, 't> {
    /// Declares the invariants of the type that was added last.
    pub(super) fn declare_invariants(&mut self, blocks: &[(Id, &'t Block)]) {
        self.accept(blocks, "a data type", &[Section::Invariants]);
        let ty: TypeId = self.model.types.len() - 1;
        let mut names = Table::new(self.dialect);
        for &(owner, block) in blocks {
            for clause in &block.invariants {
                names.declare(&clause.name, (), self.found);
                let id = self.model.functions.len();
                let value = Field {
                    name: "value".to_owned(),
                    ty: Type::Named(ty),
                    span: self.model.types[ty].span,
                };
                self.model.functions.push(Function {
                    name: clause.name.text.clone(),
                    owner: Owner::Invariant(ty),
                    text: clause.text.clone(),
                    params: vec![value],
                    returns: Type::Bool,
                    body: None,
                    span: clause.span,
                });
                self.model.types[ty].invariants.push(id);
                self.types.facts[ty].invariants.insert(id);
                self.types.unchecked.push((id, owner, block, clause));
            }
        }
    }

    /// Checks the bodies of all invariants, even those of types that no thread uses.
    pub(super) fn check_invariants(&mut self) {
        let (catalog, tree) = (self.catalog, self.tree);
        for &id in &catalog.definitions {
            let has_invariants = tree[id]
                .blocks
                .iter()
                .any(|block| !block.invariants.is_empty());
            let is_data = matches!(
                catalog.lineage(id).category(tree),
                None | Some(Category::Data | Category::Array | Category::Enum)
            );
            let is_due = !self.translated.contains(&id) && tree.dialect(id) == self.dialect;
            if has_invariants && is_data && is_due {
                self.defined_type(id, tree[id].name.span);
            }
        }
        let functions = Table::new(self.dialect);
        while let Some((id, owner, block, clause)) = self.types.unchecked.pop() {
            let ty = self.model.functions[id].params[0].ty;
            let values = Table::<Binding>::new(self.dialect);
            let scope = Scope::new(owner, block, &values, &functions);
            self.model.functions[id].body =
                self.predicate(scope, Place::Invariant(ty), &clause.body);
        }
    }

    pub(super) fn invariant_clauses(&mut self, thread: &mut Thread) {
        for variable in thread.variables() {
            let Type::Named(ty) = thread.type_of(variable) else {
                continue;
            };
            for &invariant in &self.types.facts[ty].invariants {
                let value = value(thread, variable);
                let when = thread
                    .is_optional(variable)
                    .then(|| has_event(variable, value.span));
                let Some(body) = self.holds(invariant, value, 0, 0) else {
                    return;
                };
                let function = &self.model.functions[invariant];
                thread.clauses.push(Clause {
                    name: function.name.clone(),
                    text: function.text.clone(),
                    role: Role::Invariant(variable),
                    handler: None,
                    when,
                    body,
                    span: function.span,
                });
            }
        }
    }

    /// That an invariant holds of every part of `value` that has its type. `value` is `depth`
    /// selections into a variable, under `bound` quantifiers.
    fn holds(
        &self,
        invariant: FunctionId,
        value: Expr,
        depth: usize,
        bound: usize,
    ) -> Option<Expr> {
        let Type::Named(id) = value.ty else {
            return None;
        };
        self.catalog.spend(depth + 4).then_some(())?;
        let (ty, span) = (&self.model.types[id], self.model.functions[invariant].span);
        if ty.invariants.contains(&invariant) {
            return Some(boolean(ExprKind::Call(invariant, vec![value]), span));
        }
        let index = |kind| Expr {
            kind,
            ty: INDEX,
            span: value.span,
        };
        match &ty.shape {
            Shape::Enum(_) => None,
            Shape::Struct(fields) => {
                self.catalog.spend(fields.len() / 16);
                let fields = fields.iter().enumerate().filter(|(_, field)| {
                    matches!(field.ty, Type::Named(id) if self.types.facts[id].invariants.contains(&invariant))
                });
                let parts = fields.map(|(number, field)| {
                    let part = Expr {
                        kind: ExprKind::Field(value.clone().into(), number),
                        ty: field.ty,
                        span: field.span,
                    };
                    self.holds(invariant, part, depth + 1, bound)
                });
                all_of(parts.collect::<Option<_>>()?, span)
            }
            &Shape::Array { element, length } => {
                let position = index(ExprKind::Bound(bound));
                let part = Expr {
                    kind: ExprKind::Index(value.clone().into(), position.into()),
                    ty: element,
                    span: value.span,
                };
                let quantified = Quantified {
                    universal: true,
                    name: format!("i{bound}"),
                    low: index(ExprKind::Int(0)),
                    high: index(ExprKind::Int(length as i128)),
                    inclusive: false,
                    body: self.holds(invariant, part, depth + 2, bound + 1)?,
                };
                Some(boolean(ExprKind::Quantified(quantified.into()), span))
            }
        }
    }
}
