//! Inheritance: an element with everything that it takes from its bases.

use std::collections::HashMap;
use std::rc::Rc;

use super::{Catalog, Space};
use crate::Diagnostic;
use crate::limits::MAX_NESTING;
use crate::syntax::contract::Block;
use crate::syntax::tree::{Category, Element, Id, Kind, Tree, Value};
use crate::syntax::{Dialect, Name, Path};
use crate::table::declared_twice;

/// An element and its ancestors, each before its own bases.
#[derive(Clone, Default)]
pub struct Lineage {
    pub elements: Vec<Id>,
    /// Why some ancestors are missing. It is an error only if the element turns out to matter.
    pub problem: Option<Diagnostic>,
}

/// A part, port, connection or property: its declarations, from the last redefinition to the first.
pub struct Member(pub Vec<Id>);

/// Properties have names of their own in AADL; in SysML they are attributes like any other.
type MemberKey = (bool, String);

/// A declaration for a part further down, and the rest of the path to that part.
type Contained<'t> = (Id, &'t [Name]);

pub struct View<'t> {
    pub tree: &'t Tree,
    pub dialect: Dialect,
    pub lineage: Lineage,
    /// Inherited members come first.
    pub members: Vec<Member>,
    pub duplicates: Vec<Diagnostic>,
    index: HashMap<MemberKey, usize>,
    contained: HashMap<String, Vec<Contained<'t>>>,
    /// What each AADL prototype is bound to.
    prototypes: HashMap<String, Vec<Id>>,
}

impl Lineage {
    fn extend(&mut self, base: &Lineage) {
        // An ancestor that is shared comes after all that inherit from it.
        self.elements.retain(|id| !base.elements.contains(id));
        self.elements.extend(&base.elements);
        self.problem = self.problem.take().or_else(|| base.problem.clone());
    }

    pub fn category(&self, tree: &Tree) -> Option<Category> {
        let mut categories = self.elements.iter().filter_map(|&id| tree[id].category);
        let first = categories.next()?;
        // AADL's `data T extends Base_Types::Integer_8` says `data`, and is an integer.
        let specific = |category: &Category| *category != Category::Data;
        match first {
            Category::Data => categories.find(specific).or(Some(first)),
            _ => Some(first),
        }
    }
}

impl<'t> Catalog<'t> {
    pub fn lineage(&self, id: Id) -> Rc<Lineage> {
        self.trace(id, &mut Vec::new())
    }

    fn trace(&self, id: Id, heirs: &mut Vec<Id>) -> Rc<Lineage> {
        if let Some(known) = self.lineages.borrow().get(&id) {
            return known.clone();
        }
        let element = &self.tree[id];
        let mut lineage = Lineage {
            elements: vec![id],
            problem: None,
        };
        heirs.push(id);
        for path in &element.bases {
            match self.base(id, path, heirs) {
                Ok(base) if lineage.elements.len() + base.elements.len() <= 2 * MAX_NESTING => {
                    lineage.extend(&base);
                }
                Ok(_) => lineage.problem = Some(too_many_ancestors(path)),
                Err(problem) => lineage.problem = lineage.problem.or(Some(problem)),
            }
        }
        heirs.pop();
        let lineage = Rc::new(lineage);
        self.lineages.borrow_mut().insert(id, lineage.clone());
        lineage
    }

    fn base(&self, heir: Id, path: &Path, heirs: &mut Vec<Id>) -> Result<Rc<Lineage>, Diagnostic> {
        let scope = self.tree[heir].parent.unwrap_or(heir);
        // In `part def Thread :> Thread`, the base is the one further out.
        let mut candidates = self
            .candidates(scope, &path.0, Space::Definition)
            .peekable();
        let itself = candidates.next_if_eq(&heir);
        let base = candidates.find(|&id| id != heir).or(itself);
        let base = base.ok_or_else(|| self.unknown(path))?;
        if heirs.contains(&base) {
            let message = format!("`{}` inherits from itself", path.last().text);
            Err(Diagnostic::error(path.span(), message))
        } else if heirs.len() > 2 * MAX_NESTING {
            Err(too_many_ancestors(path))
        } else {
            Ok(self.trace(base, heirs))
        }
    }

    /// The model's own definition that a view is of; failing that, the usage itself.
    pub fn definition(&self, view: &View) -> Id {
        let elements = &view.lineage.elements;
        let is_own = |id: &&Id| self.tree[**id].kind == Kind::Definition && !self.is_builtin(**id);
        *elements.iter().find(is_own).unwrap_or(&elements[0])
    }

    pub fn view(&self, id: Id) -> View<'t> {
        let lineage = Lineage::clone(&self.lineage(id));
        self.gather(lineage, self.tree.dialect(id), &[], HashMap::new())
    }

    /// A member's declarations, and the lineage of the type that the last of them gives it.
    pub fn member_lineage(&self, owner: &View<'t>, member: &Member) -> Lineage {
        let mut lineage = Lineage {
            elements: member.0.clone(),
            problem: None,
        };
        let typed = member.0.iter().find(|&&id| !self.tree[id].bases.is_empty());
        let Some(&typed) = typed else { return lineage };
        let bindings = owner
            .prototype(typed)
            .unwrap_or(std::slice::from_ref(&typed));
        let bound = bindings.iter().find(|&&id| !self.tree[id].bases.is_empty());
        if let Some(&bound) = bound {
            let mut inherited = Lineage::clone(&self.lineage(bound));
            inherited.elements.retain(|id| !member.0.contains(id));
            lineage.extend(&inherited);
        }
        lineage
    }

    pub fn member_view(&self, owner: &View<'t>, member: &Member) -> View<'t> {
        let key = owner.dialect.key(&self.tree[member.0[0]].name.text);
        let contained = owner.contained.get(&key).map_or(&[][..], Vec::as_slice);
        let lineage = self.member_lineage(owner, member);
        self.gather(lineage, owner.dialect, contained, owner.prototypes.clone())
    }

    fn gather(
        &self,
        lineage: Lineage,
        dialect: Dialect,
        from_outside: &[Contained<'t>],
        prototypes: HashMap<String, Vec<Id>>,
    ) -> View<'t> {
        let tree = self.tree;
        let children = lineage.elements.iter().rev();
        let children = children.flat_map(|&id| tree[id].children.iter().copied());
        let mut declarations: Vec<Contained> = Vec::new();
        for id in children.take_while(|_| self.spend(1)) {
            match &tree[id].applies_to[..] {
                [] => declarations.push((id, &[])),
                paths => declarations.extend(paths.iter().map(|path| (id, &path.0[..]))),
            }
        }
        // What is said from further out overrides the rest.
        declarations.extend(from_outside);
        self.spend(declarations.len() / 4 + prototypes.len() + 1);
        let mut view = View {
            tree,
            dialect,
            lineage,
            members: Vec::new(),
            duplicates: Vec::new(),
            index: HashMap::new(),
            contained: HashMap::new(),
            prototypes,
        };
        for (id, path) in declarations {
            match (path.split_first(), tree[id].kind) {
                (Some((next, rest)), _) => {
                    let below = view.contained.entry(dialect.key(&next.text));
                    below.or_default().push((id, rest));
                }
                (None, Kind::Prototype) => view.bind(id),
                (None, Kind::Package | Kind::Definition | Kind::Alias) => {}
                (None, _) => view.declare(id),
            }
        }
        for member in &mut view.members {
            member.0.reverse();
        }
        view
    }
}

fn too_many_ancestors(path: &Path) -> Diagnostic {
    let limit = 2 * MAX_NESTING;
    let message = format!("a definition may have at most {limit} ancestors");
    Diagnostic::error(path.span(), message)
}

impl<'t> View<'t> {
    fn declare(&mut self, id: Id) {
        let element = &self.tree[id];
        let key = |name: &Name| (element.kind == Kind::Property, self.dialect.key(&name.text));
        let renamed = element.short_name.as_ref().filter(|_| element.redefines);
        let own_key = key(&element.name);
        let mut slot = self
            .index
            .get(&renamed.map_or(own_key.clone(), key))
            .copied();
        if let Some(&earlier) = slot.and_then(|slot| self.members[slot].0.last()) {
            let is_sibling = self.tree[earlier].parent == element.parent;
            let is_twin = is_sibling && !element.redefines && element.kind != Kind::Property;
            if is_twin && matches!(element.kind, Kind::Part | Kind::Port) {
                let first = self.tree[earlier].name.span;
                self.duplicates.push(declared_twice(&element.name, first));
                return;
            }
            // Two connections are two, even if their author gave them one name.
            let is_link = element.kind == Kind::Connection;
            if is_link != (self.tree[earlier].kind == Kind::Connection) || (is_link && is_twin) {
                slot = None;
            }
        }
        let slot = slot.unwrap_or_else(|| {
            self.members.push(Member(Vec::new()));
            self.members.len() - 1
        });
        self.members[slot].0.push(id);
        // What it redefines may be built in, and so not yet known by that name.
        self.index.extend(renamed.map(|name| (key(name), slot)));
        if !element.name.text.is_empty() {
            self.index.insert(own_key, slot);
        }
    }

    /// Records a prototype or a binding, ahead of those that it overrides.
    fn bind(&mut self, id: Id) {
        let key = self.dialect.key(&self.tree[id].name.text);
        let passed_on = self.prototype(id).map(<[Id]>::to_vec);
        let bindings = self.prototypes.entry(key).or_default();
        bindings.splice(0..0, passed_on.unwrap_or(vec![id]));
        bindings.truncate(MAX_NESTING);
    }

    /// The bindings of the prototype that a declaration names as its classifier.
    fn prototype(&self, id: Id) -> Option<&[Id]> {
        let [Path(names)] = &self.tree[id].bases[..] else {
            return None;
        };
        let [name] = &names[..] else { return None };
        Some(self.prototypes.get(&self.dialect.key(&name.text))?)
    }

    pub fn category(&self) -> Option<Category> {
        self.lineage.category(self.tree)
    }

    pub fn name(&self) -> &'t Name {
        &self.tree[self.lineage.elements[0]].name
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        let slot = self.index.get(&(false, self.dialect.key(name)))?;
        Some(&self.members[*slot])
    }

    /// An AADL property association, or a SysML attribute.
    pub fn setting(&self, name: &str) -> Option<&Member> {
        let slot = self.index.get(&(true, self.dialect.key(name)));
        let attribute = || self.member(name).filter(|_| self.dialect == Dialect::Sysml);
        slot.map(|&slot| &self.members[slot]).or_else(attribute)
    }

    /// The GUMBO blocks that it has or inherits, the inherited first, with the element each is on.
    pub fn blocks(&self) -> Vec<(Id, &'t Block)> {
        let tree = self.tree;
        let owners = self.lineage.elements.iter().rev();
        owners
            .flat_map(|&id| tree[id].blocks.iter().map(move |block| (id, block)))
            .collect()
    }

    /// What is wrong with its bases and members.
    pub fn problems(&self) -> impl Iterator<Item = Diagnostic> {
        self.lineage.problem.iter().chain(&self.duplicates).cloned()
    }
}

impl Member {
    pub fn has_kind(&self, tree: &Tree, kind: Kind) -> bool {
        self.0.iter().any(|&id| tree[id].kind == kind)
    }

    /// The first of its declarations' answers.
    pub fn first<'t, T>(
        &self,
        tree: &'t Tree,
        get: impl Fn(&'t Element) -> Option<T>,
    ) -> Option<T> {
        self.0.iter().find_map(|&id| get(&tree[id]))
    }

    pub fn name<'t>(&self, tree: &'t Tree) -> &'t Name {
        &tree[self.0[0]].name
    }

    pub fn dimensions<'t>(&self, tree: &'t Tree) -> &'t [Value] {
        let declared = self.first(tree, |e| Some(&e.dimensions[..]).filter(|d| !d.is_empty()));
        declared.unwrap_or_default()
    }
}
