//! Reads property values, through the constants that they name.

use super::{Catalog, Member, Space, View};
use crate::Diagnostic;
use crate::limits::MAX_NESTING;
use crate::syntax::tree::{Id, Value, ValueKind};
use crate::syntax::{Dialect, Path, integer};

/// A value, and the element whose scope its names are in.
#[derive(Clone, Copy)]
pub struct Scoped<'t> {
    pub scope: Id,
    pub value: &'t Value,
}

/// A kind of quantity: what to call it, and its units' names and sizes.
pub struct Units(&'static str, &'static [(&'static [&'static str], f64)]);

pub const COUNT: Units = Units("a whole number", &[(&[""], 1.0)]);

pub const NANOSECONDS: Units = Units(
    "a time, such as 10 ms",
    &[
        (&["ps", "picosecond"], 1e-3),
        (&["ns", "nanosecond"], 1.0),
        (&["us", "microsecond"], 1e3),
        (&["ms", "millisecond"], 1e6),
        (&["s", "sec", "second"], 1e9),
        (&["min", "minute"], 60e9),
        (&["h", "hr", "hour"], 3600e9),
    ],
);

pub const BYTES: Units = Units(
    "a size, such as 4096 bytes",
    &[
        (&["bit", "bits"], 0.125),
        (&["b", "byte", "bytes"], 1.0),
        (&["kb", "kbyte", "kilobyte"], 1e3),
        (&["kib", "kibyte", "kibibyte"], 1024.0),
        (&["mb", "mbyte", "megabyte"], 1e6),
        (&["mib", "mibyte", "mebibyte"], 1048576.0),
        (&["gb", "gbyte", "gigabyte"], 1e9),
    ],
);

impl<'t> Scoped<'t> {
    /// A list's items. Any other value is a list of one.
    pub fn items(self) -> Vec<Scoped<'t>> {
        match &self.value.kind {
            ValueKind::List(items) => items.iter().map(|value| Scoped { value, ..self }).collect(),
            _ => vec![self],
        }
    }

    pub fn path(self) -> Option<&'t Path> {
        match &self.value.kind {
            ValueKind::Name(path) => Some(path),
            _ => None,
        }
    }

    /// An enumeration literal, in lower case. Empty for any other value.
    pub fn literal(self) -> String {
        let name = self.path().map(|path| path.last().text.to_lowercase());
        name.unwrap_or_default()
    }
}

impl<'t> Catalog<'t> {
    pub fn property(&self, view: &View<'t>, name: &str) -> Option<Scoped<'t>> {
        let declarations = &view.setting(name)?.0;
        let scoped = declarations.iter().find_map(|&id| self.value_of(id))?;
        Some(self.follow(scoped))
    }

    fn value_of(&self, scope: Id) -> Option<Scoped<'t>> {
        let value = self.tree[scope].value.as_ref()?;
        Some(Scoped { scope, value })
    }

    /// Replaces the name of a constant by its value.
    pub fn follow(&self, mut scoped: Scoped<'t>) -> Scoped<'t> {
        for _ in 0..MAX_NESTING {
            let Some(path) = scoped.path() else { break };
            let mut constants = self.candidates(scoped.scope, &path.0, Space::Constant);
            match constants
                .find(|&id| id != scoped.scope)
                .and_then(|id| self.value_of(id))
            {
                Some(next) => scoped = next,
                None => break,
            }
        }
        scoped
    }

    /// A quantity in its smallest unit. Of a range, the upper end.
    pub fn quantity(&self, scoped: Scoped<'t>, units: &Units) -> Result<u64, Diagnostic> {
        let mut scoped = self.follow(scoped);
        if let [only] = scoped.items()[..] {
            scoped = self.follow(only);
        }
        if let ValueKind::Range(ends) = &scoped.value.kind {
            scoped.value = &ends[1];
            scoped = self.follow(scoped);
        }
        let amount = || {
            let ValueKind::Number { digits, unit } = &scoped.value.kind else {
                return None;
            };
            let unit = unit
                .as_ref()
                .map_or(String::new(), |u| u.text.to_lowercase());
            let (_, size) = units.1.iter().find(|(names, _)| names.contains(&&*unit))?;
            let number = integer(digits).map(|whole| whole as f64);
            let amount = number.or_else(|| digits.replace('_', "").parse().ok())? * size;
            let is_exact = !unit.is_empty() || amount.fract() == 0.0;
            (is_exact && amount < u64::MAX as f64).then(|| amount.round() as u64)
        };
        amount().ok_or_else(|| {
            let message = match scoped.path() {
                Some(path) => format!("there is no constant `{}`", path.join("::")),
                None => format!("expected {}", units.0),
            };
            Diagnostic::error(scoped.value.span, message)
        })
    }

    /// The sizes in a multiplicity or in AADL's array brackets. `[1]` in SysML is no array.
    pub fn sizes(&self, view: &View<'t>, member: &Member) -> Vec<Scoped<'t>> {
        let scope = member.0[0];
        let sizes = member.dimensions(self.tree).iter();
        let mut sizes: Vec<_> = sizes.map(|value| Scoped { scope, value }).collect();
        if view.dialect == Dialect::Sysml {
            sizes.retain(|&size| !matches!(self.quantity(size, &COUNT), Ok(1)));
        }
        sizes
    }
}
