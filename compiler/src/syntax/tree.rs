//! The structure of a model, in the terms that SysML v2 and AADL share.

use std::collections::HashMap;
use std::ops::{Index, IndexMut};

use gumbomon_model::{PortKind, Span, Type};

use super::contract::Block;
use super::{Dialect, Name, Path};

/// An index into [`Tree::elements`].
pub type Id = usize;

pub struct Tree {
    pub elements: Vec<Element>,
    packages: HashMap<(Id, String), Id>,
}

#[derive(Default)]
pub struct Element {
    pub kind: Kind,
    /// Empty if it has none.
    pub name: Name,
    /// SysML's `<short>` name.
    pub short_name: Option<Name>,
    pub parent: Option<Id>,
    pub children: Vec<Id>,
    /// `None` where it follows from the bases.
    pub category: Option<Category>,
    /// What it specializes, extends, implements, is typed by or stands for.
    pub bases: Vec<Path>,
    /// Whether it has no instance of its own: `abstract`, or a `ref` to a part elsewhere.
    pub is_abstract: bool,
    /// Whether it changes an inherited member instead of adding one.
    pub redefines: bool,
    pub direction: Option<Direction>,
    /// Whether the directions of what it inherits are reversed.
    pub conjugated: bool,
    /// Its `in modes` clause.
    pub modal: Option<Span>,
    /// Its multiplicity or array dimensions.
    pub dimensions: Vec<Value>,
    pub value: Option<Value>,
    /// The parts or ports that a property is for, if not for its owner.
    pub applies_to: Vec<Path>,
    pub link: Option<Link>,
    pub imports: Vec<Import>,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Also an AADL property set.
    #[default]
    Package,
    Definition,
    Alias,
    /// A subcomponent or a field.
    Part,
    /// SysML's attribute: a field, a property or a constant.
    Attribute,
    /// AADL's property association or constant.
    Property,
    Port,
    Connection,
    /// An AADL prototype, or a binding of one.
    Prototype,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    System,
    Thread,
    Device,
    Processor,
    /// A process, thread group or abstract component.
    Container,
    /// A bus, memory or subprogram: nothing that holds threads.
    Passive,
    Data,
    Enum,
    Array,
    String,
    Scalar(Type),
    /// `Integer`, `Natural` or `Float`, and the widest type that stands in for it.
    Unbounded(Type),
    Port(PortKind),
    /// An access, a parameter or an abstract feature.
    Feature,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    In,
    Out,
    Both,
}

pub struct Link {
    pub ends: [Path; 2],
    pub bidirectional: bool,
    /// SysML's `flow` and `bind` may join things other than ports.
    pub only_ports: bool,
}

pub struct Import {
    pub path: Path,
    pub reach: Reach,
    pub is_private: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Itself,
    Members,
    Descendants,
}

#[derive(Clone, Debug)]
pub struct Value {
    pub kind: ValueKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    Number {
        digits: String,
        unit: Option<Name>,
    },
    Text(String),
    /// A constant, an enumeration literal or a classifier.
    Name(Path),
    Range(Box<[Value; 2]>),
    List(Vec<Value>),
    /// Anything else, which matters only if the property does.
    Other,
}

/// The property that marks the root system. SysML's `allocate` is stored as one too.
pub const PROCESSOR_BINDING: &str = "Actual_Processor_Binding";
/// The member of a port that gives its payload.
pub const PAYLOAD: &str = "type";

impl Element {
    pub fn new(kind: Kind, name: Name) -> Self {
        Element {
            kind,
            name,
            ..Element::default()
        }
    }
}

impl Tree {
    pub fn new() -> Self {
        Tree {
            elements: vec![Element::default(), Element::default()],
            packages: HashMap::new(),
        }
    }

    /// Each language has a global namespace of its own.
    pub fn root(dialect: Dialect) -> Id {
        dialect as Id
    }

    pub fn dialect(&self, id: Id) -> Dialect {
        if self.outwards(id).last() == Some(Tree::root(Dialect::Aadl)) {
            Dialect::Aadl
        } else {
            Dialect::Sysml
        }
    }

    pub fn add(&mut self, parent: Id, mut element: Element) -> Id {
        let id = self.elements.len();
        element.parent = Some(parent);
        self.elements.push(element);
        self[parent].children.push(id);
        id
    }

    /// Opens a package, which may have been declared in part elsewhere.
    pub fn package(&mut self, parent: Id, name: Name) -> Id {
        let key = (parent, self.dialect(parent).key(&name.text));
        if let Some(&id) = self.packages.get(&key) {
            return id;
        }
        let id = self.add(parent, Element::new(Kind::Package, name));
        self.packages.insert(key, id);
        id
    }

    /// An element and everything around it.
    pub fn outwards(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| self[id].parent)
    }

    /// The names that lead to an element, from the outermost.
    pub fn names(&self, id: Id) -> Vec<&str> {
        let names = self.outwards(id).map(|id| self[id].name.text.as_str());
        let mut names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        names.reverse();
        names
    }

    pub fn qualified(&self, id: Id) -> String {
        self.names(id).join("::")
    }
}

impl Index<Id> for Tree {
    type Output = Element;

    fn index(&self, id: Id) -> &Element {
        &self.elements[id]
    }
}

impl IndexMut<Id> for Tree {
    fn index_mut(&mut self, id: Id) -> &mut Element {
        &mut self.elements[id]
    }
}
