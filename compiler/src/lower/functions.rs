//! The `def`s of libraries, threads and systems.

use gumbomon_model::{Field, Function, FunctionId, Owner};

use super::{Functions, Lower};
use crate::Diagnostic;
use crate::check::{Binding, Place, Scope};
use crate::syntax::Name;
use crate::syntax::contract::{self, Block};
use crate::syntax::tree::{Id, Kind};
use crate::table::{Mangled, Table};

/// A function whose signature is known, and whose body is still to be checked.
type Declared<'t> = (FunctionId, Id, &'t Block, &'t contract::Function);

impl<'t> Lower<'_, 't> {
    pub(super) fn declare_libraries(&mut self) {
        let tree = self.tree;
        let mut modules = Mangled::default();
        let mut declared = Vec::new();
        for id in self.catalog.elements() {
            let package = &tree[id];
            if package.kind != Kind::Package || package.blocks.is_empty() {
                continue;
            }
            // A folder may hold a model in each language, with the same names.
            self.translated.insert(id);
            if tree.dialect(id) == self.dialect {
                modules.claim(self.module(id), package.blocks[0].span, self.found);
                let blocks: Vec<_> = package.blocks.iter().map(|block| (id, block)).collect();
                let owner = Owner::Library(self.module(id));
                let functions = self.signatures(&blocks, &owner, &mut declared);
                self.libraries.insert(id, functions);
            }
        }
        self.bodies(declared, &Table::new(self.dialect));
    }

    /// The functions of a thread or system.
    pub(super) fn functions(&mut self, blocks: &[(Id, &'t Block)], owner: &Owner) -> Functions {
        let mut declared = Vec::new();
        let functions = self.signatures(blocks, owner, &mut declared);
        self.bodies(declared, &functions);
        functions
    }

    fn signatures(
        &mut self,
        blocks: &[(Id, &'t Block)],
        owner: &Owner,
        declared: &mut Vec<Declared<'t>>,
    ) -> Functions {
        let mut functions = Table::new(self.dialect);
        for &(scope, block) in blocks {
            for function in &block.functions {
                let id = self.signature(scope, function, owner);
                functions.declare(&function.name, id, self.found);
                declared.extend(id.map(|id| (id, scope, block, function)));
            }
        }
        functions
    }

    fn signature(
        &mut self,
        scope: Id,
        function: &contract::Function,
        owner: &Owner,
    ) -> Option<FunctionId> {
        self.catalog
            .spend(function.params.len() + 1)
            .then_some(())?;
        let params = function.params.iter().map(|param| self.field(scope, param));
        let params: Vec<_> = params.collect();
        let returns = self.named_type(scope, &function.returns)?;
        self.model.functions.push(Function {
            name: function.name.text.clone(),
            owner: owner.clone(),
            text: String::new(),
            params: params.into_iter().collect::<Option<_>>()?,
            returns,
            body: None,
            span: function.span,
        });
        Some(self.model.functions.len() - 1)
    }

    pub(super) fn field(&mut self, scope: Id, declared: &contract::Declaration) -> Option<Field> {
        Some(Field {
            name: declared.name.text.clone(),
            ty: self.named_type(scope, &declared.ty)?,
            span: declared.name.span,
        })
    }

    fn bodies(&mut self, declared: Vec<Declared<'t>>, functions: &Functions) {
        for (id, owner, block, function) in declared {
            let Function {
                params, returns, ..
            } = &self.model.functions[id];
            let returns = *returns;
            let mut values = Table::new(self.dialect);
            for (index, (param, written)) in params.iter().zip(&function.params).enumerate() {
                values.declare(&written.name, Binding::Param(index, param.ty), self.found);
            }
            let scope = Scope::new(owner, block, &values, functions);
            let body = function.body.as_ref();
            self.model.functions[id].body =
                body.and_then(|body| self.expression(scope, Place::Function, body, returns).0);
            let Some(first) = function.contract.first() else {
                continue;
            };
            // It is for a prover: judging it would change what the function gives.
            let name = &function.name.text;
            let message = format!("the assumes and guarantees of `{name}` are not checked");
            self.found.push(Diagnostic::warning(first.span, message));
            let result = Name {
                text: "res".to_owned(),
                span: function.name.span,
            };
            let binding = Binding::Param(function.params.len(), returns);
            values.declare(&result, binding, self.found);
            for clause in &function.contract {
                let scope = Scope::new(owner, block, &values, functions);
                self.predicate(scope, Place::Function, &clause.body);
            }
        }
    }
}
