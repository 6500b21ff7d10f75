//! The tree of components below a root.

use gumbomon_model::{PortKind, Span};

use super::{Catalog, Member, View};
use crate::Diagnostic;
use crate::limits::{MAX_INSTANCES, MAX_NESTING};
use crate::syntax::Name;
use crate::syntax::tree::{Category, Direction, Id, Kind, PAYLOAD};
use crate::table::Table;

/// An index into [`Instances::all`].
pub type InstanceId = usize;

pub struct Instance<'t> {
    /// HAMR's name: the path below the root, joined with `_`.
    pub name: String,
    pub parent: Option<InstanceId>,
    pub view: View<'t>,
    pub is_thread: bool,
    /// `None` for a part that holds no thread or processor, such as a bus.
    pub parts: Table<Option<InstanceId>>,
}

/// Each instance comes before those inside it.
#[derive(Default)]
pub struct Instances<'t> {
    pub all: Vec<Instance<'t>>,
    pub found: Vec<Diagnostic>,
    /// The root system. Without one, each thread stands alone.
    pub root: Option<Id>,
}

/// A port or another feature. A feature group is replaced by its members.
pub struct Feature<'t> {
    /// Its name, after the names of the groups that it is in.
    pub path: Vec<&'t Name>,
    pub kind: Option<PortKind>,
    pub direction: Option<Direction>,
    pub is_array: bool,
    pub view: View<'t>,
}

impl<'t> Instances<'t> {
    pub fn below(catalog: &Catalog<'t>, root: Id) -> Self {
        let mut instances = Instances {
            root: Some(root),
            ..Instances::default()
        };
        instances.add(catalog, String::new(), None, catalog.view(root));
        instances
    }

    pub fn threads(&self) -> impl Iterator<Item = &Instance<'t>> {
        self.all.iter().filter(|instance| instance.is_thread)
    }

    /// An instance and those around it.
    pub fn outwards(&self, id: InstanceId) -> impl Iterator<Item = &Instance<'t>> {
        let ids = std::iter::successors(Some(id), |&id| self.all[id].parent);
        ids.map(|id| &self.all[id])
    }

    pub fn add(
        &mut self,
        catalog: &Catalog<'t>,
        name: String,
        parent: Option<InstanceId>,
        view: View<'t>,
    ) -> InstanceId {
        let id = self.all.len();
        let is_processor = view.category() == Some(Category::Processor);
        if !is_processor {
            self.found.extend(view.problems());
        }
        let is_thread = is_thread(&view);
        let members = if is_thread || is_processor {
            0
        } else {
            view.members.len()
        };
        self.all.push(Instance {
            name,
            parent,
            is_thread,
            parts: Table::new(view.dialect),
            view,
        });
        for index in 0..members {
            let member = &self.all[id].view.members[index];
            let is_part = |kind| matches!(kind, Kind::Part | Kind::Attribute);
            if is_part(catalog.tree[member.0[0]].kind) && !member.has_kind(catalog.tree, Kind::Port)
            {
                let name = member.name(catalog.tree);
                let part = self.part(catalog, id, index);
                if let Some(part) = part.filter(|_| !name.text.is_empty()) {
                    self.all[id].parts.declare(name, part, &mut self.found);
                }
            }
        }
        id
    }

    /// Instantiates a member. The outer `None` is for one that is no part at all.
    fn part(
        &mut self,
        catalog: &Catalog<'t>,
        owner: InstanceId,
        index: usize,
    ) -> Option<Option<InstanceId>> {
        let tree = catalog.tree;
        let outer = &self.all[owner].view;
        let member = &outer.members[index];
        let category = catalog.member_lineage(outer, member).category(tree);
        let holds_threads = match category {
            Some(Category::System | Category::Container | Category::Thread) => true,
            Some(Category::Device | Category::Processor) => false,
            None if member.has_kind(tree, Kind::Part) => true,
            _ => return member.has_kind(tree, Kind::Part).then_some(None),
        };
        let view = catalog.member_view(outer, member);
        let matters = holds_threads || is_thread(&view) || category == Some(Category::Processor);
        if !matters || tree[member.0[0]].is_abstract || !catalog.spend(1) {
            return Some(None);
        }
        if let Some(error) = self.excess(catalog, owner, &view) {
            self.found.push(error);
            return Some(None);
        }
        let size = catalog
            .sizes(outer, member)
            .first()
            .map(|size| size.value.span);
        let modal = member.first(tree, |element| element.modal);
        let name = match (self.all[owner].name.as_str(), &view.name().text) {
            ("", name) => name.clone(),
            (outer, name) => format!("{outer}_{name}"),
        };
        catalog.spend(name.len() / 16);
        let span = view.name().span;
        let is_unnamed = view.name().text.is_empty();
        let id = self.add(catalog, name, Some(owner), view);
        if self.all[id..].iter().any(|instance| instance.is_thread) {
            let message = "an array of components cannot be translated";
            let error = |size| Diagnostic::error(size, message).help("declare each one by name");
            self.found.extend(size.map(error));
            self.found.extend(modal.map(modes_ignored));
            if is_unnamed {
                let message = "a part that is or holds a thread needs a name";
                self.found.push(Diagnostic::error(span, message));
            }
        }
        Some(Some(id))
    }

    /// Why there can be no further instance, of `view`, in `owner`.
    fn excess(&self, catalog: &Catalog, owner: InstanceId, view: &View) -> Option<Diagnostic> {
        let definition = catalog.definition(view);
        let mut around = self.outwards(owner);
        let message = if around.any(|outer| catalog.definition(&outer.view) == definition) {
            format!("`{}` contains itself", catalog.tree[definition].name.text)
        } else if self.outwards(owner).count() > MAX_NESTING {
            format!("components may be nested at most {MAX_NESTING} levels deep")
        } else if self.all.len() > MAX_INSTANCES {
            let message = format!("a system may have at most {MAX_INSTANCES} components");
            return Some(Diagnostic::error(self.all[0].view.name().span, message));
        } else {
            return None;
        };
        Some(Diagnostic::error(view.name().span, message))
    }
}

pub fn modes_ignored(span: Span) -> Diagnostic {
    Diagnostic::warning(
        span,
        "modes are ignored: this is taken to be active in all of them",
    )
}

/// HAMR can run a device as a thread, and one with a contract is meant to be.
pub fn is_thread(view: &View) -> bool {
    match view.category() {
        Some(Category::Thread) => true,
        Some(Category::Device) => !view.blocks().is_empty(),
        _ => false,
    }
}

impl<'t> Catalog<'t> {
    /// A component's features, in the order declared.
    pub fn features(&self, view: &View<'t>, found: &mut Vec<Diagnostic>) -> Vec<Feature<'t>> {
        let mut features = Vec::new();
        self.flatten(view, &[], false, &mut features, found);
        features
    }

    fn is_feature(&self, owner: &View<'t>, member: &Member) -> bool {
        // SysML lets a usage go without its keyword.
        let by_type = || {
            let category = self.member_lineage(owner, member).category(self.tree);
            matches!(category, Some(Category::Port(_)))
        };
        member.has_kind(self.tree, Kind::Port)
            || (self.tree[member.0[0]].kind == Kind::Attribute && by_type())
    }

    fn flatten(
        &self,
        owner: &View<'t>,
        groups: &[&'t Name],
        reversed: bool,
        features: &mut Vec<Feature<'t>>,
        found: &mut Vec<Diagnostic>,
    ) {
        let tree = self.tree;
        for member in owner.members.iter().filter(|m| self.is_feature(owner, m)) {
            let view = self.member_view(owner, member);
            let path = [groups, &[view.name()]].concat();
            let is_array = !self.sizes(owner, member).is_empty();
            // A redefinition that gives a new type says afresh whether it is conjugated.
            let typed = member.first(tree, |e| (!e.bases.is_empty()).then_some(e.conjugated));
            let inherited = view.lineage.elements[member.0.len()..].iter();
            let reversed = inherited.fold(reversed ^ typed.unwrap_or(false), |reversed, &id| {
                reversed ^ tree[id].conjugated
            });
            let kind = match view.category() {
                Some(Category::Port(kind)) => Some(kind),
                _ => None,
            };
            let is_group = kind.is_none() && view.members.iter().any(|m| self.is_feature(&view, m));
            if is_group && !is_array {
                found.extend(view.problems());
                if path.len() == MAX_NESTING {
                    let message = format!("ports may be nested at most {MAX_NESTING} levels deep");
                    found.push(Diagnostic::error(view.name().span, message));
                } else {
                    self.flatten(&view, &path, reversed, features, found);
                }
                continue;
            }
            let payload = view.member(PAYLOAD);
            let own = member.first(tree, |element| element.direction);
            let of_payload = payload.and_then(|p| p.first(tree, |element| element.direction));
            let direction = own.filter(|_| of_payload == Some(Direction::Both));
            let direction = match (direction.or(of_payload).or(own), reversed) {
                (Some(Direction::In), true) => Some(Direction::Out),
                (Some(Direction::Out), true) => Some(Direction::In),
                (direction, _) => direction,
            };
            features.push(Feature {
                path,
                kind: kind.or(is_group.then_some(PortKind::Data)),
                direction,
                is_array,
                view,
            });
        }
    }
}

impl Feature<'_> {
    /// HAMR joins a group's name to its members' with `_`.
    pub fn name(&self) -> Name {
        let parts: Vec<_> = self.path.iter().map(|name| name.text.as_str()).collect();
        Name {
            text: parts.join("_"),
            span: self.view.name().span,
        }
    }
}
