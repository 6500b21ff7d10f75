//! Builds the typed form of one system.

mod arrays;
mod clauses;
mod composition;
mod connections;
mod frame;
mod functions;
mod invariants;
mod order;
mod thread;
mod types;

use std::collections::{HashMap, HashSet};

use gumbomon_model::{FunctionId, Model, Span, Type, TypeId};

use crate::limits::MAX_EXPANSION;
use crate::structure::{self, Catalog, InstanceId, Instances, NANOSECONDS, Scoped, Units};
use crate::syntax::Dialect;
use crate::syntax::contract::{Block, SECTIONS, Section};
use crate::syntax::tree::{Category, Id, Kind, Tree};
use crate::table::{Mangled, Table};
use crate::{Diagnostic, Options, Severity};

/// Functions by name. `None` is one whose signature has an error.
pub type Functions = Table<Option<FunctionId>>;

/// A method that gives `None` has reported why, or found that it was reported before.
pub struct Lower<'c, 't> {
    pub catalog: &'c Catalog<'t>,
    pub tree: &'t Tree,
    pub dialect: Dialect,
    pub found: &'c mut Vec<Diagnostic>,
    pub model: Model,
    /// The functions of each package.
    pub libraries: HashMap<Id, Functions>,
    /// The fields or enumerators of each of the model's types.
    pub members: Vec<Table<usize>>,
    types: types::Types<'t>,
    /// The elements whose GUMBO blocks were translated.
    translated: HashSet<Id>,
}

pub fn model(catalog: &Catalog, options: &Options, found: &mut Vec<Diagnostic>) -> Option<Model> {
    check_sections(catalog, found);
    let choice = structure::choose(catalog, options);
    let choice = choice.map_err(|error| found.push(error)).ok()?;
    let mut instances = choice.instances;
    found.append(&mut instances.found);
    let tree = catalog.tree;
    let first = instances.all.first().map(|instance| instance.view.dialect);
    let first = first.or_else(|| Some(tree.dialect(catalog.elements().last()?)));
    let mut lower = Lower {
        catalog,
        tree,
        dialect: first.unwrap_or(Dialect::Sysml),
        found,
        model: Model::default(),
        libraries: HashMap::new(),
        members: Vec::new(),
        types: types::Types::default(),
        translated: HashSet::new(),
    };
    let before = lower.found.len();
    lower.system(&instances);
    if !catalog.spend(0) {
        // Whatever else was found since may be an effect of stopping half-way.
        lower.found.truncate(before);
        let message = format!("the model expands to more than {MAX_EXPANSION} elements");
        lower.found.push(Diagnostic::error(None, message));
    }
    // An empty export must not look like a model with nothing wrong in it.
    if lower.model.threads.is_empty() && lower.model.functions.is_empty() && !lower.has_errors() {
        let error = Diagnostic::error(None, "the model has no thread and no GUMBO library");
        lower.found.push(error);
    }
    if !choice.is_picked && !lower.has_errors() {
        lower.warn_of_unused_contracts();
    }
    Some(lower.model)
}

/// Refuses sections on a component that cannot have them, wherever it is in the model.
fn check_sections(catalog: &Catalog, found: &mut Vec<Diagnostic>) {
    use Section::*;
    let tree = catalog.tree;
    for id in catalog.elements().filter(|&id| !tree[id].blocks.is_empty()) {
        let lineage = catalog.lineage(id);
        let thread = &[State, Functions, Integration, Initialize, Compute][..];
        let (what, allowed) = match (tree[id].kind, lineage.category(tree)) {
            (Kind::Package, _) => ("a library", &[Functions][..]),
            (Kind::Port | Kind::Connection, _) => ("a port or connection", &[][..]),
            (_, Some(Category::Thread | Category::Device)) => ("a thread", thread),
            (_, Some(Category::System)) => ("a system", &[Functions, Composition][..]),
            (_, Some(Category::Data | Category::Array | Category::Enum)) => {
                ("a data type", &[Invariants][..])
            }
            // It may yet be refined to a thread. If not, its contract is reported as unused.
            (_, None | Some(Category::Container)) => {
                found.extend(lineage.problem.clone());
                continue;
            }
            (_, Some(Category::Scalar(_) | Category::Unbounded(_) | Category::String)) => {
                ("a type without fields", &[][..])
            }
            _ => ("this kind of component", &[][..]),
        };
        let sections = tree[id].blocks.iter().flat_map(|block| &block.sections);
        found.extend(
            sections.filter_map(|&(section, span)| misplaced(section, span, what, allowed)),
        );
    }
}

fn misplaced(section: Section, span: Span, what: &str, allowed: &[Section]) -> Option<Diagnostic> {
    let (keyword, _) = SECTIONS.iter().find(|(_, known)| *known == section)?;
    let message = format!("{what} cannot have the section `{keyword}`");
    (!allowed.contains(&section)).then(|| Diagnostic::error(span, message))
}

impl<'t> Lower<'_, 't> {
    fn system(&mut self, instances: &Instances<'t>) {
        self.declare_libraries();
        let features = instances.all.iter();
        let features = features.map(|instance| self.catalog.features(&instance.view, self.found));
        let features: Vec<_> = features.collect();
        let mut names = Mangled::default();
        let mut threads = HashMap::new();
        for (id, instance) in instances.all.iter().enumerate() {
            if instance.is_thread && self.catalog.spend(1) {
                names.claim(instance.name.clone(), instance.view.name().span, self.found);
                threads.insert(id, self.thread(instances, id, &features[id]));
            }
        }
        self.connect(instances, &features, &threads);
        self.compositions(instances, &threads);
        self.check_invariants();
        self.model.root = instances.root.map(|root| self.tree.qualified(root));
        let mut views = instances.all.iter().map(|instance| &instance.view);
        let frame = views.find_map(|view| self.catalog.property(view, "Frame_Period"));
        self.model.frame_period_ns = self.optional_quantity(frame, &NANOSECONDS);
        order::functions(&mut self.model, self.found);
    }

    /// Notes that these blocks are translated, as far as they are of the `allowed` sections.
    fn accept(&mut self, blocks: &[(Id, &Block)], what: &str, allowed: &[Section]) {
        for &(owner, block) in blocks {
            self.translated.insert(owner);
            let sections = block.sections.iter();
            let errors =
                sections.filter_map(|&(section, span)| misplaced(section, span, what, allowed));
            self.found.extend(errors);
        }
    }

    fn warn_of_unused_contracts(&mut self) {
        let tree = self.tree;
        for id in self
            .catalog
            .elements()
            .filter(|id| !self.translated.contains(id))
        {
            let mut sections = tree[id].blocks.iter().flat_map(|block| &block.sections);
            let Some(&(_, span)) = sections.next() else {
                continue;
            };
            let name = &tree[id].name.text;
            let reason = match &self.model.root {
                Some(root) => format!("`{root}` has no instance of it"),
                None => "no thread is made from it".to_owned(),
            };
            let message = format!("the contract of `{name}` is not checked: {reason}");
            self.found.push(Diagnostic::warning(span, message));
        }
    }

    pub fn has_errors(&self) -> bool {
        self.found
            .iter()
            .rev()
            .any(|found| found.severity == Severity::Error)
    }

    pub fn error<T>(&mut self, span: Span, message: impl Into<String>) -> Option<T> {
        self.report(Err(Diagnostic::error(span, message)))
    }

    pub fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        result.map_err(|error| self.found.push(error)).ok()
    }

    /// A property of an instance, or else of the nearest one around it that has it.
    fn inherited(
        &self,
        instances: &Instances<'t>,
        id: InstanceId,
        name: &str,
    ) -> Option<Scoped<'t>> {
        let mut around = instances.outwards(id);
        around.find_map(|instance| self.catalog.property(&instance.view, name))
    }

    /// A quantity that no contract depends on, so that the model can do without it.
    fn optional_quantity(&mut self, value: Option<Scoped<'t>>, units: &Units) -> Option<u64> {
        let quantity = self.catalog.quantity(value?, units);
        self.report(quantity.map_err(|error| {
            Diagnostic::warning(error.span, error.message).help("the property is ignored")
        }))
    }

    /// A type as a contract's author would write it.
    pub fn describe(&self, ty: Type) -> String {
        use gumbomon_model::IntType::Index;
        match ty {
            Type::Bool => "`Boolean`".to_owned(),
            Type::Int(Index) => "an index".to_owned(),
            Type::Int(int) if int.is_signed() => format!("`Integer_{}`", int.bits()),
            Type::Int(int) => format!("`Unsigned_{}`", int.bits()),
            Type::F32 => "`Float_32`".to_owned(),
            Type::F64 => "`Float_64`".to_owned(),
            Type::Named(id) => format!("`{}`", self.written_name(id)),
        }
    }

    fn written_name(&self, id: TypeId) -> &str {
        &self.types.facts[id].written
    }

    /// HAMR's Rust module for the package around an element.
    fn module(&self, id: Id) -> String {
        let tree = self.tree;
        let package = tree.outwards(id).find(|&id| tree[id].kind == Kind::Package);
        let module = tree.names(package.unwrap_or(id)).join("_");
        if module.is_empty() {
            "model".to_owned()
        } else {
            module
        }
    }
}
