//! Name resolution.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::view::Lineage;
use crate::limits::{MAX_DIAGNOSTICS, MAX_EXPANSION, MAX_NESTING};
use crate::syntax::tree::{Id, Kind, Reach, Tree};
use crate::syntax::{Dialect, Name, Path};
use crate::table::declared_twice;
use crate::{Diagnostic, standard};

/// What a name is expected to be. AADL's thread `Fan` in package `Fan` does not hide the package.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Space {
    Package,
    Definition,
    Constant,
    /// A library function, which resolves to its package.
    Function,
}

/// A namespace that an import opens, wholly or for one name.
#[derive(PartialEq)]
struct Opened {
    namespace: Id,
    only: Option<String>,
    is_private: bool,
}

pub struct Catalog<'t> {
    pub tree: &'t Tree,
    builtins: Id,
    /// The model's own definitions, without the copies of built-in ones.
    pub definitions: Vec<Id>,
    index: HashMap<(Id, Space, String), Id>,
    imports: HashMap<Id, Vec<Opened>>,
    pub(super) lineages: RefCell<HashMap<Id, Rc<Lineage>>>,
    spent: Cell<usize>,
    /// How many names were not found.
    misses: Cell<usize>,
}

impl<'t> Catalog<'t> {
    pub fn new(tree: &'t Tree, builtins: Id, found: &mut Vec<Diagnostic>) -> Self {
        let mut catalog = Catalog {
            tree,
            builtins,
            definitions: Vec::new(),
            index: HashMap::new(),
            imports: HashMap::new(),
            lineages: RefCell::default(),
            spent: Cell::new(0),
            misses: Cell::new(0),
        };
        for id in 0..builtins {
            catalog.enter(id, found);
        }
        // Imports and aliases may lead through one another, in any order of declaration.
        for _ in 0..MAX_NESTING {
            let changed = (0..builtins).filter(|&id| catalog.open(id) | catalog.alias(id));
            if changed.count() == 0 {
                break;
            }
        }
        catalog
    }

    /// Counts work that a small model can multiply. False once there has been too much.
    pub fn spend(&self, amount: usize) -> bool {
        self.spent.set(self.spent.get().saturating_add(amount));
        self.spent.get() <= MAX_EXPANSION
    }

    pub fn is_builtin(&self, id: Id) -> bool {
        id >= self.builtins
    }

    /// The model's own elements.
    pub fn elements(&self) -> std::ops::Range<Id> {
        0..self.builtins
    }

    fn builtin(&self, name: &str, dialect: Dialect) -> Option<Id> {
        let mut all = self.tree[self.builtins].children.iter().copied();
        all.find(|&id| match dialect {
            Dialect::Sysml => self.tree[id].name.text == name,
            Dialect::Aadl => self.tree[id].name.text.eq_ignore_ascii_case(name),
        })
    }

    fn is_standard(&self, id: Id) -> bool {
        let element = &self.tree[id];
        element.kind == Kind::Package && standard::is_package(&element.name.text)
    }

    fn enter(&mut self, id: Id, found: &mut Vec<Diagnostic>) {
        let tree = self.tree;
        let element = &tree[id];
        let dialect = tree.dialect(id);
        if element.kind == Kind::Package {
            for function in element.blocks.iter().flat_map(|block| &block.functions) {
                let key = dialect.key(&function.name.text);
                self.index.insert((id, Space::Function, key), id);
            }
        }
        let Some(parent) = element.parent.filter(|_| !element.name.text.is_empty()) else {
            return;
        };
        let space = match element.kind {
            Kind::Package => Space::Package,
            Kind::Definition => Space::Definition,
            Kind::Part if tree[parent].kind == Kind::Package => Space::Definition,
            Kind::Attribute | Kind::Property if element.value.is_some() && !element.redefines => {
                Space::Constant
            }
            _ => return,
        };
        let is_copy = space == Space::Definition && self.is_standard(parent);
        let original = is_copy.then(|| self.builtin(&element.name.text, dialect));
        let target = original.flatten().unwrap_or(id);
        for name in [&element.name].into_iter().chain(&element.short_name) {
            let key = (parent, space, dialect.key(&name.text));
            let first = *self.index.entry(key).or_insert(target);
            if first != target && space == Space::Definition {
                if !is_copy {
                    found.push(declared_twice(name, tree[first].name.span));
                }
                return;
            }
        }
        if space == Space::Definition && target == id {
            self.definitions.push(id);
        }
    }

    /// Resolves an element's imports, and says whether more of them resolve than before.
    fn open(&mut self, id: Id) -> bool {
        let mut opened = Vec::new();
        for import in &self.tree[id].imports {
            let (names, only) = match (import.reach, import.path.0.split_last()) {
                (Reach::Itself, Some((last, names))) => (names, Some(last.text.clone())),
                _ => (&import.path.0[..], None),
            };
            let resolve = |space| self.resolve(id, names, space);
            let first = resolve(Space::Package).or_else(|| resolve(Space::Definition));
            let mut namespaces = Vec::from_iter(first);
            while let Some(namespace) = namespaces.pop().filter(|_| self.spend(1)) {
                if import.reach == Reach::Descendants {
                    let inner = self.tree[namespace].children.iter();
                    namespaces.extend(inner.filter(|&&id| self.tree[id].kind == Kind::Package));
                }
                opened.push(Opened {
                    namespace,
                    only: only.clone(),
                    is_private: import.is_private,
                });
            }
        }
        // A copy of the libraries must not hide a name that the model imports from elsewhere.
        opened.sort_by_key(|opened| self.is_standard(opened.namespace));
        let grew = opened.len() > self.imports.get(&id).map_or(0, Vec::len);
        if grew {
            self.imports.insert(id, opened);
        }
        grew
    }

    /// Enters an alias under its target's space, and says whether that is new.
    fn alias(&mut self, id: Id) -> bool {
        let element = &self.tree[id];
        let (Kind::Alias, Some(parent), [path]) = (element.kind, element.parent, &*element.bases)
        else {
            return false;
        };
        let key = self.tree.dialect(id).key(&element.name.text);
        let before = self.index.len();
        for space in [Space::Package, Space::Definition, Space::Constant] {
            if let Some(target) = self.resolve(parent, &path.0, space) {
                let entry = self.index.entry((parent, space, key.clone()));
                entry.or_insert(target);
            }
        }
        self.index.len() > before
    }

    /// A member of a namespace, or something that it imports.
    fn member(&self, namespace: Id, space: Space, key: &str, from_inside: bool) -> Option<Id> {
        let mut probe = (namespace, space, key.to_owned());
        let mut pending = vec![namespace];
        let mut seen = HashSet::new();
        while let Some(next) = pending.pop() {
            probe.0 = next;
            if let Some(&id) = self.index.get(&probe) {
                return Some(id);
            }
            let sees_private = from_inside && next == namespace;
            for opened in self.imports.get(&next).into_iter().flatten().rev() {
                let admits = opened.only.as_ref().is_none_or(|only| only == key);
                if admits && (sees_private || !opened.is_private) && seen.insert(opened.namespace) {
                    pending.push(opened.namespace);
                }
            }
        }
        None
    }

    /// What a qualified name means inside `scope`.
    pub fn resolve(&self, scope: Id, names: &[Name], space: Space) -> Option<Id> {
        self.candidates(scope, names, space).next()
    }

    /// Every meaning of a name, from the innermost scope to the built-in definitions.
    pub(super) fn candidates(
        &self,
        scope: Id,
        names: &[Name],
        space: Space,
    ) -> impl Iterator<Item = Id> {
        let dialect = self.tree.dialect(scope);
        let declared = self.tree.outwards(scope).filter_map(move |start| {
            let (last, qualifiers) = names.split_last()?;
            let member = |within, space, name: &Name| {
                self.member(within, space, &dialect.key(&name.text), within == start)
            };
            let namespace = qualifiers.iter().try_fold(start, |within, name| {
                member(within, Space::Package, name).or_else(|| {
                    member(within, Space::Definition, name).filter(|_| dialect == Dialect::Sysml)
                })
            })?;
            member(namespace, space, last)
        });
        let builtin = std::iter::once_with(move || {
            let (last, qualifiers) = names.split_last()?;
            let is_standard = qualifiers.iter().all(|q| standard::is_package(&q.text));
            self.builtin(&last.text, dialect)
                .filter(|_| is_standard && space == Space::Definition)
        });
        declared.chain(builtin.flatten())
    }

    /// The error for a name that is no definition.
    pub fn unknown(&self, path: &Path) -> Diagnostic {
        let written = &path.last().text;
        let message = format!("there is no definition `{}`", path.join("::"));
        let error = Diagnostic::error(path.span(), message);
        // Many errors in a large model must not take quadratic time.
        if self.misses.replace(self.misses.get() + 1) > 10 * MAX_DIAGNOSTICS {
            return error;
        }
        let name = |id: &Id| &self.tree[*id].name.text;
        let builtins = &self.tree[self.builtins].children;
        let all = builtins.iter().chain(&self.definitions);
        match all.clone().find(|id| name(id) == written) {
            Some(&id) if self.is_builtin(id) => error.help(format!("did you mean `{written}`?")),
            Some(&id) => error.help(format!("did you mean `{}`?", self.tree.qualified(id))),
            None => error.suggest(written, all.map(name)),
        }
    }
}
