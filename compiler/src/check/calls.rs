//! What is written like a call: functions, built-in predicates, indexing, and values of a type.

use gumbomon_model::{BinaryOp, Expr, ExprKind, FunctionId, PortKind, Shape, Span, Type, Variable};

use super::names::{classifier, dotted};
use super::{Binding, Checker, INDEX, Place, Typed, boolean, has_event, is_integer, not};
use crate::Diagnostic;
use crate::structure::Space;
use crate::syntax::contract::{self as syntax, ExprKind as Syntax};
use crate::syntax::{Name, Path};

/// The name that HAMR gives a package's library, and that a call may have in its path.
const LIBRARY: &str = "GUMBO__Library";

#[derive(Clone, Copy, PartialEq)]
enum Builtin {
    In,
    HasEvent,
    MustSend,
    MaySend,
    NoSend,
    Size,
    Implies,
}

const BUILTINS: &[(&str, Builtin)] = &[
    ("In", Builtin::In),
    ("HasEvent", Builtin::HasEvent),
    ("MustSend", Builtin::MustSend),
    ("MaySend", Builtin::MaySend),
    ("NoSend", Builtin::NoSend),
    ("size", Builtin::Size),
    ("->:", Builtin::Implies),
    ("-->:", Builtin::Implies),
    ("__>:", Builtin::Implies),
    ("___>:", Builtin::Implies),
    ("~>:", Builtin::Implies),
    ("~~>:", Builtin::Implies),
];

impl Checker<'_, '_, '_> {
    /// The inner `None` is a function whose signature has an error.
    fn function(&self, path: &Path) -> Option<Option<FunctionId>> {
        let name = &path.last().text;
        if let Some(&local) = self.scope.functions.get(name).filter(|_| path.0.len() == 1) {
            return Some(local);
        }
        let names = without_library(path);
        let package = self
            .lower
            .catalog
            .resolve(self.scope.owner, &names, Space::Function)?;
        self.lower.libraries.get(&package)?.get(name).copied()
    }

    pub(super) fn is_function(&self, path: &Path) -> bool {
        self.function(path).is_some()
    }

    fn builtin(&self, path: &Path) -> Option<Builtin> {
        let key = |name: &str| self.lower.dialect.key(name);
        let name = key(&path.last().text);
        let &(_, builtin) = BUILTINS.iter().find(|(known, _)| key(known) == name)?;
        let is_standard = |qualifier: &Name| qualifier.text.ends_with("Functions");
        path.0[..path.0.len() - 1]
            .iter()
            .all(is_standard)
            .then_some(builtin)
    }

    fn is_array(&self, expr: &syntax::Expr) -> bool {
        match self.binding(expr) {
            Some(Binding::Param(_, ty) | Binding::State(_, ty) | Binding::Port(_, _, ty)) => {
                matches!(self.shape(ty), Some(Shape::Array { .. }))
            }
            _ => false,
        }
    }

    pub(super) fn call(
        &mut self,
        callee: &syntax::Expr,
        arguments: &[syntax::Expr],
        span: Span,
    ) -> Option<Typed> {
        if let Some((written, suffixes)) = dotted(callee) {
            let mut path = classifier(written, &suffixes);
            if let ([function], LIBRARY) = (&suffixes[..], written.last().text.as_str()) {
                path = Path([&written.0[..], &[(*function).clone()]].concat());
            }
            let is_indexing = arguments.len() == 1
                && self.is_array(callee)
                && !self.scope.functions.has_exactly(&path.last().text);
            if let Some(function) = self.function(&path).filter(|_| !is_indexing) {
                let Some(function) = function else {
                    return self.check_all(arguments);
                };
                let callee = &self.lower.model.functions[function];
                let (params, returns) =
                    (callee.params.iter().map(|p| p.ty).collect(), callee.returns);
                let arguments = self.arguments(path.last(), arguments, params, span)?;
                return Some((ExprKind::Call(function, arguments), returns));
            }
            if let Some(builtin) = self.builtin(&path).filter(|_| !is_indexing) {
                return self.apply(builtin, path.last(), arguments, span);
            }
            let is_member = self.is_value(written) || self.in_group(callee);
            if !is_member {
                if self.is_definition(&path) {
                    return self.construct(&path, arguments, span);
                } else if suffixes.is_empty() || written.0.len() > 1 {
                    self.unknown_function(&path);
                    return self.check_all(arguments);
                }
            }
        }
        let [index] = arguments else {
            let callee = self.check(callee, None)?;
            return self.wrong_type(&callee, "a function");
        };
        self.index(callee, index)
    }

    /// Whether an expression starts with a port of a feature group.
    fn in_group(&self, expr: &syntax::Expr) -> bool {
        self.binding(expr).is_some()
            || matches!(&expr.kind, Syntax::Field(base, _) if self.in_group(base))
    }

    /// Looks for errors in the arguments of a call that has one itself.
    fn check_all<T>(&mut self, arguments: &[syntax::Expr]) -> Option<T> {
        // A lone name could be meant for a misspelt `HasEvent`, and then need have no value.
        for argument in arguments
            .iter()
            .filter(|a| !matches!(a.kind, Syntax::Name(_)))
        {
            self.check(argument, None);
        }
        None
    }

    fn unknown_function(&mut self, path: &Path) {
        let lower = &*self.lower;
        let names = without_library(path);
        let qualifiers = &names[..names.len() - 1];
        let package = lower
            .catalog
            .resolve(self.scope.owner, qualifiers, Space::Package);
        let packages: Vec<_> = lower
            .tree
            .outwards(package.unwrap_or(self.scope.owner))
            .collect();
        let mut blocks = packages.iter().flat_map(|&id| &lower.tree[id].blocks);
        if self.scope.damaged || blocks.any(|block| block.damaged) {
            return;
        }
        let message = format!("there is no function `{}`", path.join("::"));
        let written = &path.last().text;
        let libraries = packages.iter().filter_map(|id| lower.libraries.get(id));
        let known = libraries
            .chain([self.scope.functions])
            .flat_map(|table| table.names());
        let known = known.chain(BUILTINS.iter().map(|(name, _)| *name));
        let mut error = Diagnostic::error(path.span(), message).suggest(written, known);
        let elsewhere = lower
            .libraries
            .iter()
            .filter(|(_, table)| table.has_exactly(written));
        if let Some(&package) = elsewhere.map(|(package, _)| package).min() {
            error = error.help(format!(
                "did you mean `{}::{written}`?",
                lower.tree.qualified(package)
            ));
        }
        self.lower.found.push(error);
    }

    fn arguments(
        &mut self,
        callee: &Name,
        arguments: &[syntax::Expr],
        types: Vec<Type>,
        span: Span,
    ) -> Option<Vec<Expr>> {
        if arguments.len() != types.len() {
            self.arity::<()>(callee, &types.len().to_string(), arguments.len(), span);
            return self.check_all(arguments);
        }
        let checked = arguments
            .iter()
            .zip(types)
            .map(|(argument, ty)| self.expect(argument, ty));
        checked.collect::<Vec<_>>().into_iter().collect()
    }

    fn arity<T>(&mut self, callee: &Name, wanted: &str, given: usize, span: Span) -> Option<T> {
        let noun = if wanted == "1" {
            "argument"
        } else {
            "arguments"
        };
        self.lower.error(
            span,
            format!("`{}` takes {wanted} {noun}, not {given}", callee.text),
        )
    }

    fn construct(&mut self, path: &Path, arguments: &[syntax::Expr], span: Span) -> Option<Typed> {
        let ty = self.lower.named_type(self.scope.owner, path)?;
        let types = match self.shape(ty) {
            Some(&Shape::Array { length, .. }) if length != arguments.len() => {
                return self.arity(path.last(), &length.to_string(), arguments.len(), span);
            }
            Some(&Shape::Array { element, length }) => vec![element; length],
            Some(Shape::Struct(fields)) => fields.iter().map(|field| field.ty).collect(),
            _ => {
                let message = format!(
                    "{} is neither an array nor a struct",
                    self.lower.describe(ty)
                );
                return self.lower.error(path.span(), message);
            }
        };
        let parts = self.arguments(path.last(), arguments, types, span)?;
        Some((ExprKind::Aggregate(parts), ty))
    }

    pub(super) fn record(
        &mut self,
        name: &syntax::Expr,
        given: &[(Name, syntax::Expr)],
        span: Span,
    ) -> Option<Typed> {
        let path = dotted(name).map(|(path, suffixes)| classifier(path, &suffixes));
        let path = path.or_else(|| self.lower.error(name.span, "expected the name of a struct"))?;
        let ty = self.lower.named_type(self.scope.owner, &path)?;
        let (Type::Named(id), Some(Shape::Struct(fields))) = (ty, self.shape(ty)) else {
            return self.lower.error(name.span, "expected the name of a struct");
        };
        self.lower.catalog.spend(fields.len()).then_some(())?;
        let mut parts: Vec<_> = fields.iter().map(|field| (field.ty, None)).collect();
        for (field, value) in given {
            let number = self.lower.members[id].find(field, "field").copied();
            let (ty, part) = &mut parts[self.lower.report(number)?];
            if part.replace(self.expect(value, *ty)).is_some() {
                return self
                    .lower
                    .error(field.span, format!("`{}` is given twice", field.text));
            }
        }
        let parts = parts
            .into_iter()
            .map(|(_, part)| part)
            .collect::<Option<Vec<_>>>();
        let parts = parts.or_else(|| self.lower.error(span, "every field needs a value"))?;
        Some((
            ExprKind::Aggregate(parts.into_iter().collect::<Option<_>>()?),
            ty,
        ))
    }

    /// An array, and the type of its elements.
    fn array(&mut self, expr: &syntax::Expr) -> Option<(Expr, Type)> {
        let array = self.check(expr, None)?;
        match self.shape(array.ty) {
            Some(&Shape::Array { element, .. }) => Some((array, element)),
            _ => self.wrong_type(&array, "an array"),
        }
    }

    pub(super) fn index(&mut self, array: &syntax::Expr, index: &syntax::Expr) -> Option<Typed> {
        let array = self.array(array);
        let index = self.check(index, Some(INDEX))?;
        let index = self.operand(index, is_integer, "an integer")?;
        let (array, element) = array?;
        Some((ExprKind::Index(array.into(), index.into()), element))
    }

    fn apply(
        &mut self,
        builtin: Builtin,
        name: &Name,
        arguments: &[syntax::Expr],
        span: Span,
    ) -> Option<Typed> {
        use Builtin::*;
        let (port, payload) = match (builtin, arguments) {
            (Implies, _) => {
                let mut sides = self.arguments(name, arguments, vec![Type::Bool; 2], span)?;
                let (right, left) = (sides.pop()?, sides.pop()?);
                return Some((ExprKind::Implies(left.into(), right.into()), Type::Bool));
            }
            (Size, [array]) => return Some((ExprKind::Size(self.array(array)?.0.into()), INDEX)),
            (In, [state]) => {
                let Binding::State(index, ty) = self.declared(state, "a state variable")? else {
                    return self
                        .lower
                        .error(state.span, "`In` is for a thread's state variables");
                };
                self.admit(Variable::Pre(index), span)?;
                return Some((ExprKind::Variable(Variable::Pre(index)), ty));
            }
            (_, [port]) => (port, None),
            (MustSend | MaySend, [port, payload]) => (port, Some(payload)),
            (MustSend | MaySend, _) => return self.arity(name, "1 or 2", arguments.len(), span),
            _ => return self.arity(name, "1", arguments.len(), span),
        };
        let (variable, kind, ty) = self.event_port(builtin, name, port)?;
        let event = has_event(variable, port.span);
        let payload = match payload {
            Some(payload) if kind == PortKind::Event => {
                return self
                    .lower
                    .error(payload.span, "an event port has no payload");
            }
            Some(payload) => {
                let (kind, wanted) = (ExprKind::Variable(variable), self.expect(payload, ty)?);
                let sent = Expr {
                    kind,
                    ty,
                    span: port.span,
                };
                Some(boolean(
                    ExprKind::Binary(BinaryOp::Eq, sent.into(), wanted.into()),
                    span,
                ))
            }
            None => None,
        };
        let kind = match (builtin, payload) {
            (NoSend, _) => not(event).kind,
            (MaySend, None) => ExprKind::Or(vec![event.clone(), not(event)]),
            (MaySend, Some(payload)) => ExprKind::Implies(event.into(), payload.into()),
            (_, Some(payload)) => ExprKind::And(vec![event, payload]),
            (_, None) => event.kind,
        };
        Some((kind, Type::Bool))
    }

    /// What the argument of a built-in names. It is a name, not a value.
    fn declared(&mut self, expr: &syntax::Expr, what: &str) -> Option<Binding> {
        match (self.binding(expr), &expr.kind) {
            (Some(Binding::Broken), _) => None,
            (Some(binding), _) => Some(binding),
            (None, Syntax::Name(path)) if path.0.len() == 1 && !self.is_value(path) => {
                self.unknown(path.last(), "there is no variable or port")
            }
            _ => self
                .lower
                .error(expr.span, format!("expected the name of {what}")),
        }
    }

    fn event_port(
        &mut self,
        builtin: Builtin,
        name: &Name,
        port: &syntax::Expr,
    ) -> Option<(Variable, PortKind, Type)> {
        let name = &name.text;
        let message = match self.declared(port, "a port")? {
            _ if self.place == Place::Integration => {
                format!("an integration clause is about a payload, and cannot use `{name}`")
            }
            Binding::Port(Variable::Input(_), ..) if builtin != Builtin::HasEvent => {
                format!("`{name}` is for output ports")
            }
            Binding::Port(variable, kind, ty) if kind != PortKind::Data => {
                return self
                    .admit(variable, port.span)
                    .map(|()| (variable, kind, ty));
            }
            _ => format!("`{name}` is for event and event data ports"),
        };
        self.lower.error(port.span, message)
    }
}

fn without_library(path: &Path) -> Vec<Name> {
    let qualifiers = path.0[..path.0.len() - 1]
        .iter()
        .filter(|name| name.text != LIBRARY);
    qualifiers.chain([path.last()]).cloned().collect()
}
