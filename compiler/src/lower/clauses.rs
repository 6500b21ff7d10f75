//! The clauses that a thread's contract spells out.

use std::collections::BTreeSet;

use gumbomon_model::{
    Clause, Expr, ExprKind, Infoflow, OracleKind, PortKind, Role, Span, Thread, Type, Variable,
};

use super::{Functions, Lower};
use crate::Diagnostic;
use crate::check::{Binding, Place, Scope, all_of, has_event};
use crate::syntax::Name;
use crate::syntax::contract::{self, Block, Entry, Keyword};
use crate::syntax::tree::Id;
use crate::table::{Mangled, Table};

/// Which entry point a clause is for.
#[derive(Clone, Copy)]
enum Part<'a> {
    Initialize,
    Compute,
    /// `None` if its port has an error.
    Handler(&'a Name, Option<usize>),
}

impl<'t> Lower<'_, 't> {
    pub(super) fn written_clauses(
        &mut self,
        thread: &mut Thread,
        blocks: &[(Id, &'t Block)],
        values: &Table<Binding>,
        functions: &Functions,
    ) {
        let mut integration_names = Table::new(self.dialect);
        let mut bare_state = None;
        for &(owner, block) in blocks {
            let scope = Scope::new(owner, block, values, functions);
            let first = thread.clauses.len();
            for clause in &block.integration {
                integration_names.declare(&clause.name, (), self.found);
                let clause = self.integration(thread, scope, clause);
                thread.clauses.extend(clause);
            }
            let mut parts = vec![
                (Part::Initialize, &block.initialize),
                (Part::Compute, &block.compute),
            ];
            for (port, entry) in &block.handlers {
                parts.push((Part::Handler(port, self.handled_port(port, scope)), entry));
            }
            for (part, entry) in parts {
                self.lists(thread, scope, entry);
                for clause in &entry.clauses {
                    let clause = self.clause(scope, part, clause, &mut bare_state);
                    thread.clauses.extend(clause);
                }
            }
            thread.clauses[first..].sort_by_key(|clause| clause.span.start);
        }
        if let Some(span) = bare_state {
            let message =
                "in a case's `assume`, a state variable means its value before the dispatch";
            let help = "HAMR's Rust oracles take its value after; `In(...)` means the same to both";
            self.found
                .push(Diagnostic::warning(span, message).help(help));
        }
        self.check_generated_names(thread, blocks);
    }

    fn integration(
        &mut self,
        thread: &Thread,
        scope: Scope,
        clause: &contract::Clause,
    ) -> Option<Clause> {
        let body = self.predicate(scope, Place::Integration, &clause.body)?;
        let variables = Vec::from_iter(body.variables());
        let role = match (&variables[..], clause.keyword) {
            (&[Variable::Input(port)], Keyword::Assume) => Role::IntegrationAssume(port),
            (&[Variable::Output(port)], Keyword::Guarantee) => Role::IntegrationGuarantee(port),
            ([_], Keyword::Assume) => {
                return self.error(body.span, "an integration `assume` is about an input port");
            }
            ([_], _) => {
                return self.error(
                    body.span,
                    "an integration `guarantee` is about an output port",
                );
            }
            _ => return self.error(body.span, "an integration clause mentions exactly one port"),
        };
        let is_optional = thread.is_optional(variables[0]);
        let when = is_optional.then(|| has_event(variables[0], mention(&body)));
        Some(written(clause, role, None, when, body))
    }

    fn handled_port(&mut self, port: &Name, scope: Scope) -> Option<usize> {
        match self.report(scope.values.find(port, "port"))? {
            Binding::Port(Variable::Input(index), PortKind::Event | PortKind::EventData, _) => {
                Some(*index)
            }
            Binding::Broken => None,
            _ => self.error(
                port.span,
                "a handler is for an input event or event data port",
            ),
        }
    }

    /// Checks the names in `modifies` and `infoflow`.
    fn lists(&mut self, thread: &mut Thread, scope: Scope, entry: &Entry) {
        let find = |lower: &mut Self, name| match scope.values.find(name, "port or state variable")
        {
            Err(_) if scope.damaged => None,
            result => lower.catalog.spend(1).then(|| lower.report(result))?,
        };
        for name in entry.modifies.iter().flat_map(|list| &list.names) {
            if let Some(Binding::Port(Variable::Input(_), ..)) = find(self, name) {
                self.error::<()>(name.span, "a thread cannot modify an input port");
            }
        }
        for infoflow in &entry.infoflows {
            for name in &infoflow.mentions {
                find(self, name);
            }
            let name = infoflow.name.text.clone();
            let message = format!("the infoflow clause `{name}` is not checked");
            let help = "it relates several runs, and a monitor sees one";
            self.found
                .push(Diagnostic::warning(infoflow.name.span, message).help(help));
            let span = infoflow.span;
            thread.infoflows.push(Infoflow { name, span });
        }
    }

    fn clause(
        &mut self,
        scope: Scope,
        part: Part,
        clause: &contract::Clause,
        bare_state: &mut Option<Span>,
    ) -> Option<Clause> {
        let (role, place) = match (part, clause.keyword) {
            (Part::Initialize, _) => (Role::Initialize, Place::Initialize),
            (_, Keyword::Assume) => (Role::Assume, Place::Assume),
            (_, Keyword::Case) => (Role::Case, Place::Guarantee),
            _ => (Role::Guarantee, Place::Guarantee),
        };
        let condition = clause.condition.as_ref().map(|condition| {
            let (condition, bare) =
                self.expression(scope, Place::CaseAssume, condition, Type::Bool);
            *bare_state = bare_state.or(bare);
            condition
        });
        let body = self.predicate(scope, place, &clause.body)?;
        let mut when = Vec::new();
        let mut handler = None;
        if let Part::Handler(name, port) = part {
            when.push(has_event(Variable::Input(port?), name.span));
            handler = port;
        }
        if let Some(condition) = condition {
            when.push(condition?);
        }
        let span = when.last().map(|last| last.span);
        let when = span.and_then(|span| all_of(when, span));
        Some(written(clause, role, handler, when, body))
    }

    /// Clauses and `def`s share one module of GUMBOX functions.
    fn check_generated_names(&mut self, thread: &Thread, blocks: &[(Id, &'t Block)]) {
        let mut names = Mangled::default();
        let mut oracles = thread.oracles();
        // A composite's name is fixed, so the error goes to whatever took it.
        oracles.sort_by_key(|oracle| oracle.kind != OracleKind::Composite);
        for oracle in oracles {
            let span = match oracle.kind {
                OracleKind::Composite => thread.span,
                _ => thread.clauses[oracle.clauses[0]].span,
            };
            names.claim(oracle.name, span, self.found);
        }
        let mut seen = BTreeSet::new();
        let functions = blocks.iter().flat_map(|(_, block)| &block.functions);
        for function in functions.filter(|function| seen.insert(&function.name.text)) {
            names.claim(function.name.text.clone(), function.name.span, self.found);
        }
    }
}

/// Where an expression first mentions a variable.
fn mention(expr: &Expr) -> Span {
    let mut first = None;
    expr.walk(&mut |part| {
        if let ExprKind::Variable(_) = part.kind {
            first.get_or_insert(part.span);
        }
    });
    first.unwrap_or(expr.span)
}

fn written(
    clause: &contract::Clause,
    role: Role,
    handler: Option<usize>,
    when: Option<Expr>,
    body: Expr,
) -> Clause {
    Clause {
        name: clause.name.text.clone(),
        text: clause.text.clone(),
        role,
        handler,
        when,
        body,
        span: clause.span,
    }
}
