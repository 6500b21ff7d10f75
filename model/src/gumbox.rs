//! The Boolean functions that GUMBOX has for a thread's contract.

use std::collections::BTreeSet;

use crate::{Clause, Phase, Role, Thread, Variable};

/// A GUMBOX function: the Kleene conjunction of some clauses.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Oracle {
    pub name: String,
    pub kind: OracleKind,
    /// In HAMR's order.
    pub params: Vec<Parameter>,
    /// Indices into [`Thread::clauses`].
    pub clauses: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OracleKind {
    Clause,
    /// An integration clause on a port that may be empty.
    Guard,
    Composite,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Parameter {
    pub name: String,
    pub variable: Variable,
    /// Whether it is an `Option`. `I_Assm_p` and `I_Guar_p` take the payload even of a port that
    /// may be empty.
    pub optional: bool,
}

impl Thread {
    /// The thread's GUMBOX functions, apart from its `def`s and the invariants of its types.
    pub fn oracles(&self) -> Vec<Oracle> {
        let mut list = List {
            thread: self,
            oracles: Vec::new(),
        };
        let in_scope = |phase| Some(self.variables_in(phase).collect());

        let assumed = list.integration("I_Assm", |role| match role {
            Role::IntegrationAssume(port) => Some(Variable::Input(port)),
            _ => None,
        });
        let guaranteed = list.integration("I_Guar", |role| match role {
            Role::IntegrationGuarantee(port) => Some(Variable::Output(port)),
            _ => None,
        });

        let initial = list.clauses(Role::Initialize, None, "initialize", "");
        list.composite("initialize_IEP_Guar", &initial, in_scope(Phase::Initialize));
        let post = [&*guaranteed, &*initial].concat();
        list.composite("initialize_IEP_Post", &post, in_scope(Phase::Initialize));

        let handlers: BTreeSet<_> = self.clauses.iter().filter_map(|c| c.handler).collect();
        let handlers = || handlers.iter().map(|&h| (Some(h), &self.inputs[h].name));

        let general = list.clauses(Role::Assume, None, "compute_spec", "_assume");
        list.composite("compute_CEP_T_Assm", &general, None);
        let mut pre = [assumed, general].concat();
        for (handler, port) in handlers() {
            let prefix = format!("compute_handle_{port}");
            let clauses = list.clauses(Role::Assume, handler, &prefix, "_assume");
            list.composite(&format!("compute_CEP_Handler_{port}_Assm"), &clauses, None);
            pre.extend(clauses);
        }
        list.composite("compute_CEP_Pre", &pre, in_scope(Phase::Assume));

        let general = list.clauses(Role::Guarantee, None, "compute_spec", "_guarantee");
        list.composite("compute_CEP_T_Guar", &general, None);
        let cases = list.clauses(Role::Case, None, "compute_case", "");
        list.composite("compute_CEP_T_Case", &cases, None);
        let mut post = [guaranteed, general, cases].concat();
        for (handler, port) in handlers() {
            let prefix = format!("compute_handle_{port}");
            let mut clauses = list.clauses(Role::Guarantee, handler, &prefix, "_guarantee");
            clauses.extend(list.clauses(Role::Case, handler, &prefix, "_case"));
            list.composite(&format!("compute_CEP_Handler_{port}_Guar"), &clauses, None);
            post.extend(clauses);
        }
        list.composite("compute_CEP_Post", &post, in_scope(Phase::Guarantee));
        list.oracles
    }

    /// The variables that have a value in a phase, in snapshot order.
    pub fn variables_in(&self, phase: Phase) -> impl Iterator<Item = Variable> + use<> {
        self.variables().filter(move |variable| match variable {
            Variable::Pre(_) | Variable::Input(_) => phase != Phase::Initialize,
            _ => phase != Phase::Assume,
        })
    }

    /// Variables as GUMBOX parameters, in HAMR's order.
    pub fn parameters(&self, variables: impl IntoIterator<Item = Variable>) -> Vec<Parameter> {
        let parameter = |variable| Parameter {
            name: self.parameter(variable),
            variable,
            optional: self.is_optional(variable),
        };
        let mut params: Vec<_> = variables.into_iter().map(parameter).collect();
        params.sort_by_cached_key(|param| {
            let group = match param.variable {
                Variable::Pre(_) => 0,
                Variable::Post(_) => 1,
                Variable::Input(_) => 2,
                Variable::Output(_) | Variable::Alias(_) => 3,
            };
            let kind = self.port(param.variable).map(|port| port.kind);
            (group, kind, param.name.clone())
        });
        params
    }
}

struct List<'t> {
    thread: &'t Thread,
    oracles: Vec<Oracle>,
}

impl List<'_> {
    fn push(&mut self, name: String, kind: OracleKind, params: Vec<Parameter>, clauses: &[usize]) {
        self.oracles.push(Oracle {
            name,
            kind,
            params,
            clauses: clauses.to_vec(),
        });
    }

    /// Adds the functions for each constrained port, and returns their clauses.
    fn integration(&mut self, prefix: &str, port: impl Fn(Role) -> Option<Variable>) -> Vec<usize> {
        let thread = self.thread;
        let clauses = thread.clauses.iter().enumerate();
        let mut clauses: Vec<_> = clauses
            .filter_map(|(i, c)| Some((port(c.role)?, i)))
            .collect();
        clauses.sort();
        for group in clauses.chunk_by(|a, b| a.0 == b.0) {
            let variable = group[0].0;
            let group: Vec<_> = group.iter().map(|&(_, index)| index).collect();
            let name = &thread.port(variable).expect("it is a port").name;
            let mut add = |infix, kind, optional| {
                let param = Parameter {
                    name: name.clone(),
                    variable,
                    optional,
                };
                self.push(format!("{prefix}{infix}_{name}"), kind, vec![param], &group);
            };
            add("", OracleKind::Clause, false);
            if thread.is_optional(variable) {
                add("_Guard", OracleKind::Guard, true);
            }
        }
        clauses.into_iter().map(|(_, index)| index).collect()
    }

    /// Adds a function for each clause of one role and handler, and returns those clauses.
    fn clauses(
        &mut self,
        role: Role,
        handler: Option<usize>,
        prefix: &str,
        suffix: &str,
    ) -> Vec<usize> {
        let thread = self.thread;
        let mut found = Vec::new();
        for (index, clause) in thread.clauses.iter().enumerate() {
            if clause.role == role && clause.handler == handler {
                let name = format!("{prefix}_{}{suffix}", clause.name);
                let params = thread.parameters(clause.variables());
                self.push(name, OracleKind::Clause, params, &[index]);
                found.push(index);
            }
        }
        found
    }

    /// Adds a conjunction unless it is empty. With no `scope`, it takes what its clauses mention.
    fn composite(&mut self, name: &str, clauses: &[usize], scope: Option<BTreeSet<Variable>>) {
        if clauses.is_empty() {
            return;
        }
        let thread = self.thread;
        let parts = clauses.iter().map(|&index| &thread.clauses[index]);
        let variables = scope.unwrap_or_else(|| parts.flat_map(Clause::variables).collect());
        let params = thread.parameters(variables);
        self.push(name.into(), OracleKind::Composite, params, clauses);
    }
}
