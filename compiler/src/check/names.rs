//! Names, and what may follow one after a dot.

use gumbomon_model::{Expr, ExprKind, PortKind, Shape, Span, Type, Variable};

use super::{Binding, Checker, INDEX, Place, Typed, is_number, literals};
use crate::Diagnostic;
use crate::structure::Space;
use crate::syntax::contract::{self as syntax, ExprKind as Syntax};
use crate::syntax::{Name, Path, join};

/// The parts of `A::b.c.d`, if that is all that an expression is.
pub fn dotted(expr: &syntax::Expr) -> Option<(&Path, Vec<&Name>)> {
    match &expr.kind {
        Syntax::Name(path) => Some((path, vec![])),
        Syntax::Field(base, name) => {
            let (path, mut names) = dotted(base)?;
            names.push(name);
            Some((path, names))
        }
        _ => None,
    }
}

/// A classifier's name, where `.i` may have been parsed as a field.
pub fn classifier(path: &Path, suffixes: &[&Name]) -> Path {
    let mut path = path.clone();
    if let Some((last, suffix)) = path.0.last_mut().zip(suffixes.last()) {
        let rest: Vec<_> = suffixes.iter().map(|name| name.text.as_str()).collect();
        last.text = format!("{}.{}", last.text, rest.join("."));
        last.span = join(last.span, suffix.span);
    }
    path
}

impl Checker<'_, '_, '_> {
    fn bound_variable(&self, name: &str) -> Option<usize> {
        self.bound.iter().rposition(|bound| bound == name)
    }

    /// The number and type of a struct's field.
    fn field_of(&self, ty: Type, name: &str) -> Option<(usize, Type)> {
        let (Type::Named(id), Shape::Struct(fields)) = (ty, self.shape(ty)?) else {
            return None;
        };
        let &number = self.lower.members[id].get(name)?;
        Some((number, fields[number].ty))
    }

    /// A field of the value that an invariant is about, and that value's type.
    fn own_field(&self, name: &str) -> Option<(Type, (usize, Type))> {
        let Place::Invariant(ty) = self.place else {
            return None;
        };
        Some((ty, self.field_of(ty, name)?))
    }

    /// Whether a name is a variable, parameter, field or port here.
    pub(super) fn is_value(&self, path: &Path) -> bool {
        let name = &path.last().text;
        path.0.len() == 1
            && (self.bound_variable(name).is_some()
                || self.own_field(name).is_some()
                || self.scope.values.get(name).is_some())
    }

    /// The port or state variable that an expression names. `group.port` is `group_port`.
    pub(super) fn binding(&self, expr: &syntax::Expr) -> Option<Binding> {
        let (path, names) = dotted(expr)?;
        let is_hidden = match names[..] {
            [] => self.bound_variable(&path.last().text).is_some(),
            _ => self.is_value(path) || self.place == Place::Function,
        };
        let names: Vec<_> = path
            .0
            .iter()
            .chain(names)
            .map(|name| name.text.as_str())
            .collect();
        let binding = self.scope.values.get(&names.join("_")).copied();
        let is_port = matches!(binding, Some(Binding::Port(..) | Binding::Broken));
        binding.filter(|_| path.0.len() == 1 && !is_hidden && (is_port || names.len() == 1))
    }

    pub(super) fn name(&mut self, path: &Path) -> Option<Typed> {
        let (name, qualifiers) = path.0.split_last()?;
        if !qualifiers.is_empty() {
            return match self.is_function(path) {
                true => self.uncalled(name),
                false => self.enumerator(&Path(qualifiers.to_vec()), name),
            };
        }
        if let Some(level) = self.bound_variable(&name.text) {
            return Some((ExprKind::Bound(level), INDEX));
        }
        if let Some((ty, (number, field))) = self.own_field(&name.text) {
            let (kind, span) = (ExprKind::Param(0), name.span);
            return Some((
                ExprKind::Field(Expr { kind, ty, span }.into(), number),
                field,
            ));
        }
        let literal = match (
            name.text.as_str(),
            self.lower.dialect.key(&name.text).as_str(),
        ) {
            ("T", _) | (_, "true") => Some(true),
            ("F", _) | (_, "false") => Some(false),
            _ => None,
        };
        // In AADL a port `t` answers to any case, but `T` is still true.
        match (literal, self.scope.values.get(&name.text)) {
            (Some(value), _) if !self.scope.values.has_exactly(&name.text) => {
                Some((ExprKind::Bool(value), Type::Bool))
            }
            (_, Some(&binding)) => self.variable(binding, name.span),
            _ if self.is_function(path) => self.uncalled(name),
            _ => self.unknown(name, "there is no variable or port"),
        }
    }

    fn uncalled(&mut self, name: &Name) -> Option<Typed> {
        let error = Diagnostic::error(name.span, format!("`{}` is a function", name.text));
        self.lower
            .report(Err(error.help(format!("call it: `{}(...)`", name.text))))
    }

    pub(super) fn unknown<T>(&mut self, name: &Name, message: &str) -> Option<T> {
        if self.scope.damaged {
            return None;
        }
        let mut error = Diagnostic::error(name.span, format!("{message} `{}`", name.text));
        let mut fields = None;
        match self.place {
            Place::Invariant(Type::Named(id)) => fields = Some(self.lower.members[id].names()),
            Place::Function => error = error.help("a function sees only its parameters"),
            _ => {}
        }
        let known = self
            .bound
            .iter()
            .map(String::as_str)
            .chain(self.scope.values.names());
        let known = known
            .chain(fields.into_iter().flatten())
            .chain(["true", "false"]);
        let error = error.suggest(&name.text, known);
        self.lower.report(Err(error))
    }

    fn variable(&mut self, binding: Binding, span: Span) -> Option<Typed> {
        let (variable, ty) = match binding {
            Binding::Broken => return None,
            Binding::Param(number, ty) => return Some((ExprKind::Param(number), ty)),
            Binding::State(index, ty) => {
                self.bare_state.get_or_insert(span);
                match self.place {
                    Place::Assume | Place::CaseAssume => (Variable::Pre(index), ty),
                    _ => (Variable::Post(index), ty),
                }
            }
            Binding::Port(_, PortKind::Event, _) => {
                let error = Diagnostic::error(span, "an event port has no value");
                return self
                    .lower
                    .report(Err(error.help("`HasEvent(p)` says whether it has an event")));
            }
            Binding::Port(variable, _, ty) => (variable, ty),
        };
        self.admit(variable, span)?;
        Some((ExprKind::Variable(variable), ty))
    }

    /// Refuses a variable that has no value at the time when the clause is judged.
    pub(super) fn admit(&mut self, variable: Variable, span: Span) -> Option<()> {
        let message = match (self.place, variable) {
            (Place::Integration, Variable::Pre(_) | Variable::Post(_)) => {
                "an integration clause cannot mention state"
            }
            (Place::Initialize, Variable::Pre(_)) => "there is no state before initialization",
            (Place::Initialize, Variable::Input(_)) => "`initialize` cannot mention an input port",
            (Place::Assume, Variable::Output(_)) => "an `assume` cannot mention an output port",
            _ => return Some(()),
        };
        self.lower.error(span, message)
    }

    fn enumerator(&mut self, path: &Path, name: &Name) -> Option<Typed> {
        let ty = self.lower.named_type(self.scope.owner, path)?;
        let (Type::Named(id), Some(Shape::Enum(_))) = (ty, self.shape(ty)) else {
            let message = format!("{} is not an enumeration", self.lower.describe(ty));
            return self.lower.error(path.span(), message);
        };
        let values = &self.lower.members[id];
        let value = values.get(&name.text).copied().ok_or_else(|| {
            let message = format!("{} has no value `{}`", self.lower.describe(ty), name.text);
            Diagnostic::error(name.span, message).suggest(&name.text, values.names())
        });
        Some((ExprKind::Enum(self.lower.report(value)?), ty))
    }

    pub(super) fn is_definition(&self, path: &Path) -> bool {
        let found = self
            .lower
            .catalog
            .resolve(self.scope.owner, &path.0, Space::Definition);
        found.is_some()
    }

    fn is_enumeration(&self, path: &Path) -> bool {
        let found = self
            .lower
            .catalog
            .resolve(self.scope.owner, &path.0, Space::Definition);
        found.is_some_and(|id| self.lower.is_enumeration(id))
    }

    /// Whether `value.name` could be a field, a size or a cast.
    fn may_select(&self, value: &Path, name: &Name) -> bool {
        let value = &value.last().text;
        let ty = match self.scope.values.get(value) {
            Some(&(Binding::Param(_, ty) | Binding::State(_, ty) | Binding::Port(_, _, ty))) => {
                Some(ty)
            }
            _ => self.own_field(value).map(|(_, (_, ty))| ty),
        };
        match ty.and_then(|ty| self.shape(ty)) {
            Some(Shape::Enum(_)) => false,
            Some(Shape::Struct(_)) => ty.and_then(|ty| self.field_of(ty, &name.text)).is_some(),
            Some(Shape::Array { .. }) => name.text == "size",
            None => name
                .text
                .strip_prefix("to")
                .and_then(literals::scalar)
                .is_some(),
        }
    }

    pub(super) fn field(
        &mut self,
        whole: &syntax::Expr,
        base: &syntax::Expr,
        name: &Name,
    ) -> Option<Typed> {
        if let Some(binding) = self.binding(whole) {
            return self.variable(binding, whole.span);
        }
        if let Some((path, suffixes)) = dotted(base) {
            let ty = classifier(path, &suffixes);
            if self.is_value(path) {
                // AADL ignores case, and a port `mode` must not hide the type in `Mode.Off`.
                if self.is_enumeration(&ty) && !self.may_select(path, name) {
                    return self.enumerator(&ty, name);
                }
            } else if self.is_definition(&ty) || (path.0.len() > 1 && suffixes.is_empty()) {
                return self.enumerator(&ty, name);
            } else if let Some(limit) = literals::limit(&ty.join("::"), &name.text) {
                return Some(limit);
            }
        }
        let base = self.check(base, None)?;
        if let Some((number, ty)) = self.field_of(base.ty, &name.text) {
            return Some((ExprKind::Field(base.into(), number), ty));
        }
        let cast = name.text.strip_prefix("to").and_then(literals::scalar);
        if let Some(ty) = cast.filter(|_| is_number(base.ty) || base.ty == Type::Bool) {
            return Some((ExprKind::Cast(base.into()), ty));
        }
        let known = match (base.ty, self.shape(base.ty)) {
            (_, Some(Shape::Array { .. })) if name.text == "size" => {
                return Some((ExprKind::Size(base.into()), INDEX));
            }
            (_, Some(Shape::Array { .. })) => vec!["size".to_owned()],
            (Type::Named(id), Some(Shape::Struct(_))) => self.lower.members[id]
                .names()
                .take(500)
                .map(str::to_owned)
                .collect(),
            (Type::Named(_), _) => vec![],
            _ => literals::SCALARS
                .iter()
                .map(|(name, _)| format!("to{name}"))
                .collect(),
        };
        let message = format!(
            "{} has no field `{}`",
            self.lower.describe(base.ty),
            name.text
        );
        self.lower.report(Err(
            Diagnostic::error(name.span, message).suggest(&name.text, known)
        ))
    }
}
