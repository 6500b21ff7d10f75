//! A thread's ports, state and timing.

use gumbomon_model::{
    Expr, ExprKind, IntType, Owner, Port, PortKind, Protocol, Span, Thread, ThreadId, Type,
    Variable,
};

use super::Lower;
use crate::Diagnostic;
use crate::check::Binding;
use crate::structure::{BYTES, COUNT, Feature, InstanceId, Instances, NANOSECONDS, Scoped};
use crate::syntax::contract::Section;
use crate::syntax::tree::{Direction, PAYLOAD};
use crate::table::{Mangled, Table};

/// What connections and compositions need of a thread.
pub struct Interface {
    pub id: ThreadId,
    /// Its ports and state variables.
    pub values: Table<Binding>,
    /// The port that each of its features is, if any.
    pub ports: Vec<Option<Variable>>,
}

impl<'t> Lower<'_, 't> {
    pub(super) fn thread(
        &mut self,
        instances: &Instances<'t>,
        instance: InstanceId,
        features: &[Feature<'t>],
    ) -> Interface {
        use Section::*;
        let view = &instances.all[instance].view;
        let blocks = view.blocks();
        self.accept(
            &blocks,
            "a thread",
            &[State, Functions, Integration, Initialize, Compute],
        );
        let definition = self.catalog.definition(view);
        let has_handlers = blocks.iter().any(|(_, block)| !block.handlers.is_empty());
        let inherited = |name| self.inherited(instances, instance, name);
        let [protocol, period, stack, domain] =
            ["Dispatch_Protocol", "Period", "Stack_Size", "Domain"].map(inherited);
        let execution_time = self.catalog.property(view, "Compute_Execution_Time");
        let mut thread = Thread {
            name: instances.all[instance].name.clone(),
            classifier: self.tree.qualified(definition),
            protocol: self.protocol(protocol, has_handlers),
            period_ns: self.optional_quantity(period, &NANOSECONDS),
            execution_time_ns: self.optional_quantity(execution_time, &NANOSECONDS),
            stack_bytes: self.optional_quantity(stack, &BYTES),
            domain: self.optional_quantity(domain, &COUNT),
            state: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            clauses: Vec::new(),
            infoflows: Vec::new(),
            span: self.tree[definition].name.span,
        };
        let mut values = Table::new(self.dialect);
        let ports = features
            .iter()
            .map(|feature| self.port(feature, &mut thread, &mut values));
        let ports = ports.collect();
        for &(owner, block) in &blocks {
            for declared in block.state.iter().take_while(|_| self.catalog.spend(1)) {
                let field = self.field(owner, declared);
                let binding = field
                    .as_ref()
                    .map(|field| Binding::State(thread.state.len(), field.ty));
                if values.declare(
                    &declared.name,
                    binding.unwrap_or(Binding::Broken),
                    self.found,
                ) {
                    thread.state.extend(field);
                }
            }
        }
        let mut parameters = Mangled::default();
        for variable in thread.variables() {
            let span = declared_at(&thread, variable);
            parameters.claim(thread.parameter(variable), span, self.found);
        }
        let id = self.model.threads.len();
        let functions = self.functions(&blocks, &Owner::Thread(id));
        self.written_clauses(&mut thread, &blocks, &values, &functions);
        self.invariant_clauses(&mut thread);
        self.frame_clauses(&mut thread, &blocks, &values);
        self.model.threads.push(thread);
        Interface { id, values, ports }
    }

    fn protocol(&mut self, declared: Option<Scoped>, has_handlers: bool) -> Protocol {
        let (otherwise, name) = match has_handlers {
            true => (Protocol::Sporadic, "Sporadic"),
            false => (Protocol::Periodic, "Periodic"),
        };
        let Some(declared) = declared else {
            return otherwise;
        };
        match declared.literal().as_str() {
            "periodic" => Protocol::Periodic,
            "sporadic" | "aperiodic" => Protocol::Sporadic,
            known @ ("timed" | "hybrid" | "background") => {
                let message = format!("a {known} thread is taken to be `{name}`");
                self.found
                    .push(Diagnostic::warning(declared.value.span, message));
                otherwise
            }
            unknown => {
                let error = Diagnostic::error(declared.value.span, "expected a dispatch protocol");
                self.found
                    .push(error.suggest(unknown, ["Periodic", "Sporadic"]));
                otherwise
            }
        }
    }

    /// Adds a feature to the thread, if it is a port.
    fn port(
        &mut self,
        feature: &Feature<'t>,
        thread: &mut Thread,
        values: &mut Table<Binding>,
    ) -> Option<Variable> {
        let name = feature.name();
        self.found.extend(feature.view.problems());
        if feature.kind.is_none() && feature.view.lineage.problem.is_none() {
            if feature.view.category().is_none() {
                let message = format!("`{}` is ignored: it is not an AADL port", name.text);
                let help = "type it by `DataPort`, `EventDataPort` or `EventPort`";
                self.found
                    .push(Diagnostic::warning(name.span, message).help(help));
            }
            return None;
        }
        let Some((port, is_input)) = feature.kind.and_then(|kind| self.translate(feature, kind))
        else {
            values.declare(&name, Binding::Broken, self.found);
            return None;
        };
        let (variable, ports) = match is_input {
            true => (Variable::Input(thread.inputs.len()), &mut thread.inputs),
            false => (Variable::Output(thread.outputs.len()), &mut thread.outputs),
        };
        let binding = Binding::Port(variable, port.kind, port.ty);
        values.declare(&name, binding, self.found).then(|| {
            ports.push(port);
            variable
        })
    }

    /// A port, and whether it is an input.
    fn translate(&mut self, feature: &Feature<'t>, kind: PortKind) -> Option<(Port, bool)> {
        let (name, view) = (feature.name(), &feature.view);
        let is_input = match feature.direction {
            _ if name.text.is_empty() => return self.error(name.span, "a port needs a name"),
            _ if feature.is_array => {
                return self.error(name.span, "an array of ports cannot be translated");
            }
            Some(Direction::In) => true,
            Some(Direction::Out) => false,
            _ => return self.error(name.span, "a thread's port must be either `in` or `out`"),
        };
        let ty = match (kind, view.member(PAYLOAD)) {
            (PortKind::Event, _) => Type::Int(IntType::U8),
            (_, Some(payload)) => self.member_type(view, payload)?,
            (_, None) => self.opaque(name.span)?,
        };
        let queue_size = match self.catalog.property(view, "Queue_Size") {
            Some(size) => self.report(self.catalog.quantity(size, &COUNT))?,
            None => 1,
        };
        let port = Port {
            name: name.text,
            kind,
            ty,
            // AADL's queue of no length still delivers the event that causes a dispatch.
            queue_size: usize::try_from(queue_size.max(1)).unwrap_or(usize::MAX),
            span: name.span,
        };
        Some((port, is_input))
    }
}

pub fn declared_at(thread: &Thread, variable: Variable) -> Span {
    match variable {
        Variable::Pre(index) | Variable::Post(index) => thread.state[index].span,
        _ => thread.port(variable).map_or(thread.span, |port| port.span),
    }
}

/// A variable, at its declaration.
pub fn value(thread: &Thread, variable: Variable) -> Expr {
    Expr {
        kind: ExprKind::Variable(variable),
        ty: thread.type_of(variable),
        span: declared_at(thread, variable),
    }
}
