//! What a path names: scopes, imports and the prelude.

use std::collections::HashMap;
use std::rc::Rc;

use gumbomon_model::IntType;
use syn::ext::IdentExt;
use syn::{Ident, Item, UseTree};

use super::items::{Reader, is_test_only};
use super::tree::Local;
use super::types::Ty;
use super::{Result, line, unsupported};

pub type ScopeId = usize;

/// The items and imports of the module, or of a block.
#[derive(Default)]
pub struct Scope {
    parent: Option<ScopeId>,
    entries: HashMap<String, Entry>,
    globs: Vec<Name>,
    /// Whether a trait may be in scope, whose methods could take the place of the usual ones.
    has_traits: bool,
}

#[derive(Clone)]
enum Entry {
    Item(Rc<Item>),
    Import(Vec<String>),
    Foreign,
}

#[derive(Clone)]
pub enum Name {
    Local(Local),
    /// A function or constant.
    Item(Rc<Item>, ScopeId),
    Type(Ty),
    Variant(usize, usize),
    Limit(IntType, i128),
    /// `Default::default`, or a type's own.
    DefaultOf(Option<Ty>),
    From(Ty),
    Some,
    None,
    /// Something known by its path alone: a part of `oracles` or of the standard library.
    Known(String),
    Foreign,
}

pub fn text(ident: &Ident) -> String {
    ident.unraw().to_string()
}

pub fn path_text(path: &syn::Path) -> String {
    let segments: Vec<_> = path
        .segments
        .iter()
        .map(|segment| text(&segment.ident))
        .collect();
    segments.join("::")
}

/// Each import of a tree: its path, and its name unless it is a glob.
fn imports(tree: &UseTree, mut path: Vec<String>, found: &mut Vec<(Vec<String>, Option<String>)>) {
    let (ident, rename) = match tree {
        UseTree::Path(step) => {
            path.push(text(&step.ident));
            return imports(&step.tree, path, found);
        }
        UseTree::Group(group) => {
            return group
                .items
                .iter()
                .for_each(|tree| imports(tree, path.clone(), found));
        }
        UseTree::Glob(_) => return found.push((path, None)),
        UseTree::Name(name) => (&name.ident, None),
        UseTree::Rename(rename) => (&rename.ident, Some(text(&rename.rename))),
    };
    path.extend((ident != "self").then(|| text(ident)));
    let name = rename.or(path.last().cloned());
    found.push((path, Some(name.unwrap_or_default())));
}

impl Reader<'_> {
    /// Opens a scope that holds these items.
    pub fn open<'i>(
        &mut self,
        parent: Option<ScopeId>,
        items: impl Iterator<Item = &'i Item>,
    ) -> Result<ScopeId> {
        let has_traits = parent.is_some_and(|parent| self.scopes[parent].has_traits);
        let mut scope = Scope {
            parent,
            has_traits,
            ..Scope::default()
        };
        let (mut globs, mut named) = (Vec::new(), Vec::new());
        for item in items.filter(|item| !is_test_only(item)) {
            let own = |ident| vec![(text(ident), Entry::Item(Rc::new(item.clone())))];
            let entries = match item {
                Item::Fn(it) => own(&it.sig.ident),
                Item::Const(it) => own(&it.ident),
                Item::Struct(it) => own(&it.ident),
                Item::Enum(it) => own(&it.ident),
                Item::Type(it) => own(&it.ident),
                Item::Static(syn::ItemStatic { ident, .. })
                | Item::Mod(syn::ItemMod { ident, .. }) => {
                    vec![(text(ident), Entry::Foreign)]
                }
                Item::Trait(it) => {
                    scope.has_traits = true;
                    vec![(text(&it.ident), Entry::Foreign)]
                }
                // No method or operator of a declared type is read, unless it is derived.
                Item::Impl(_) => Vec::new(),
                Item::Use(it) => {
                    let (mut found, mut entries) = (Vec::new(), Vec::new());
                    imports(
                        &it.tree,
                        Vec::from_iter(it.leading_colon.map(|_| "::".into())),
                        &mut found,
                    );
                    for (path, name) in found {
                        match name {
                            Some(name) => {
                                named.push(path.clone());
                                entries.push((name, Entry::Import(path)));
                            }
                            None => globs.push((path, line(it))),
                        }
                    }
                    entries
                }
                Item::Macro(it) => {
                    return unsupported(
                        format!("the macro `{}!` as an item", path_text(&it.mac.path)),
                        line(it),
                    );
                }
                _ => return unsupported("this kind of item", line(item)),
            };
            // Rust keeps types and values apart. A name that is both is neither here.
            for (name, entry) in entries {
                scope
                    .entries
                    .entry(name)
                    .and_modify(|old| *old = Entry::Foreign)
                    .or_insert(entry);
            }
        }
        let id = self.scopes.len();
        self.scopes.push(scope);

        // One glob may bring in the enum that another opens.
        for last_try in [false, true] {
            for (path, line) in std::mem::take(&mut globs) {
                match self.follow(&path, id) {
                    // In a block, a generated function could hide one of the module's.
                    Name::Known(known)
                        if parent.is_none()
                            && known.starts_with("oracles::")
                            && known.split("::").count() == 2 =>
                    {
                        self.scopes[id].globs.push(Name::Known(known));
                    }
                    name @ Name::Type(Ty::Adt(_)) => self.scopes[id].globs.push(name),
                    _ if last_try => {
                        return unsupported(
                            format!("the glob import `{}::*`", path.join("::")),
                            line,
                        );
                    }
                    _ => globs.push((path, line)),
                }
            }
        }
        let has_traits = named
            .iter()
            .any(|path| matches!(self.follow(path, id), Name::Foreign));
        self.scopes[id].has_traits |= has_traits;
        Ok(id)
    }

    pub fn may_have_traits(&self) -> bool {
        self.scopes[self.body.scope].has_traits
    }

    /// What a path names here. Type arguments are the caller's to read or refuse.
    pub fn resolve(&mut self, path: &syn::Path) -> Name {
        let root = path.leading_colon.map(|_| "::".into());
        let segments: Vec<_> = root
            .into_iter()
            .chain(path.segments.iter().map(|it| text(&it.ident)))
            .collect();
        self.follow(&segments, self.body.scope)
    }

    /// What a path names as a value.
    pub fn name(&mut self, path: &syn::Path) -> Name {
        match path.get_ident() {
            Some(ident) => self.value_named(&text(ident)).unwrap_or(Name::Foreign),
            None if path
                .segments
                .iter()
                .all(|segment| segment.arguments.is_none()) =>
            {
                self.resolve(path)
            }
            None => Name::Foreign,
        }
    }

    /// What a lone name means as a value, if anything. An inner block's item hides a local.
    pub fn value_named(&mut self, name: &str) -> Option<Name> {
        let local = self
            .body
            .visible
            .iter()
            .rfind(|local| local.0 == name)
            .map(|local| (local.1, local.2));
        self.find(name, self.body.scope, local.map(|local| local.1))
            .or(local.map(|local| Name::Local(local.0)))
    }

    pub fn follow(&mut self, path: &[String], scope: ScopeId) -> Name {
        let (first, rest) = match path {
            [root, name, rest @ ..] if root == "::" => (prelude(name), rest),
            [name, rest @ ..] => (
                self.nested(0, |this| Ok(this.find(name, scope, None)))
                    .ok()
                    .flatten(),
                rest,
            ),
            [] => (None, path),
        };
        first
            .and_then(|first| {
                rest.iter()
                    .try_fold(first, |name, next| self.member(&name, next))
            })
            .unwrap_or(Name::Foreign)
    }

    /// Looks in a scope and those around it, up to but not in `end`.
    fn find(&mut self, name: &str, scope: ScopeId, end: Option<ScopeId>) -> Option<Name> {
        if Some(scope) == end {
            return None;
        }
        match self.scopes[scope].entries.get(name).cloned() {
            Some(Entry::Import(path)) if path.first().is_some_and(|first| first != name) => {
                return Some(self.follow(&path, scope));
            }
            Some(Entry::Import(_) | Entry::Foreign) => return Some(Name::Foreign),
            Some(Entry::Item(item)) if matches!(*item, Item::Fn(_) | Item::Const(_)) => {
                return Some(Name::Item(item, scope));
            }
            Some(Entry::Item(item)) => {
                return Some(
                    self.declared_type(&item, scope)
                        .map_or(Name::Foreign, Name::Type),
                );
            }
            None => {}
        }
        let imported = (self.scopes[scope]
            .globs
            .iter()
            .filter_map(|glob| self.member(glob, name)))
        .find(|found| matches!(found, Name::Type(_) | Name::Variant(..)));
        imported.or_else(|| match self.scopes[scope].parent {
            Some(parent) => self.find(name, parent, end),
            None => prelude(name),
        })
    }

    fn member(&self, of: &Name, name: &str) -> Option<Name> {
        let known = match of {
            Name::Known(known) => known,
            Name::Type(ty) => return self.associated(ty, name),
            _ => return None,
        };
        let (model, path) = (self.model, format!("{known}::{name}"));
        let Some(module) = known.strip_prefix("oracles::") else {
            return match path.as_str() {
                "Option::Some" => Some(Name::Some),
                "Option::None" => Some(Name::None),
                "Default::default" => Some(Name::DefaultOf(None)),
                "core::cmp" | "core::cmp::min" | "core::cmp::max" => Some(Name::Known(path)),
                _ => matches!(&**known, "oracles" | "gumbomon_component")
                    .then_some(Name::Known(path)),
            };
        };
        let record = ["State", "Inputs", "Outputs"]
            .iter()
            .position(|record| *record == name);
        let id = model
            .types
            .iter()
            .position(|def| def.package == module && def.name == name);
        Some(match (record, id) {
            (Some(record), _) if module == model.threads[self.thread].name => {
                Name::Type(self.records[record].clone())
            }
            (_, Some(id)) => Name::Type(Ty::of(model, gumbomon_model::Type::Named(id))),
            _ => Name::Known(path),
        })
    }

    fn associated(&self, ty: &Ty, name: &str) -> Option<Name> {
        if let Ty::Adt(id) = *ty {
            let adt = &self.types.adts[id];
            let variant = adt.variants.iter().position(|variant| variant == name);
            // A declared type may have an inherent `default`, in any module.
            let default = (name == "default" && adt.derives.is_none())
                .then(|| Name::DefaultOf(Some(ty.clone())));
            return variant
                .map(|variant| Name::Variant(id, variant))
                .or(default);
        }
        match (ty, name) {
            (&Ty::Int(int), "MIN") => Some(Name::Limit(int, *int.range().start())),
            (&Ty::Int(int), "MAX") => Some(Name::Limit(int, *int.range().end())),
            (Ty::Int(_), "from") => Some(Name::From(ty.clone())),
            (_, "default") => Some(Name::DefaultOf(Some(ty.clone()))),
            _ => None,
        }
    }

    /// The name of the macro that a path calls, if it is the prelude's or `injected`.
    pub fn macro_name(&mut self, path: &syn::Path) -> Option<String> {
        if matches!(self.resolve(path), Name::Known(known) if known == "gumbomon_component::injected")
        {
            return Some("injected".into());
        }
        let name = text(path.get_ident()?);
        let mut scopes =
            std::iter::successors(Some(self.body.scope), |&scope| self.scopes[scope].parent);
        let is_hidden = scopes.any(|scope| {
            matches!(
                self.scopes[scope].entries.get(&name),
                Some(Entry::Import(_) | Entry::Foreign)
            )
        });
        (!is_hidden).then_some(name)
    }
}

fn prelude(name: &str) -> Option<Name> {
    match name {
        "Some" => Some(Name::Some),
        "None" => Some(Name::None),
        "std" => Some(Name::Known("core".into())),
        "core" | "oracles" | "gumbomon_component" | "Option" | "Default" => {
            Some(Name::Known(name.into()))
        }
        _ => Ty::primitive(name).map(Name::Type),
    }
}
