//! Chooses the system to instantiate.

use std::collections::HashSet;

use super::instance::is_thread;
use super::{Catalog, Instances};
use crate::syntax::tree::{Category, Id, Kind, PROCESSOR_BINDING};
use crate::{Diagnostic, Options};

pub struct Choice<'t> {
    pub instances: Instances<'t>,
    /// Whether the user picked it, and so expects the rest of the model to be left out.
    pub is_picked: bool,
}

pub fn choose<'t>(catalog: &Catalog<'t>, options: &Options) -> Result<Choice<'t>, Diagnostic> {
    let definitions = catalog.definitions.iter().copied();
    let systems: Vec<Id> = definitions.filter(|&id| is_system(catalog, id)).collect();
    let holds_thread = |instances: &Instances| {
        let wanted = options.thread.as_ref();
        wanted.is_none_or(|name| instances.threads().any(|thread| thread.name == *name))
    };
    let mut is_picked = options.system.is_some();
    let mut roots = match &options.system {
        Some(name) => named(catalog, &systems, name)?,
        None => {
            let bound = systems.iter().copied().filter(|&id| is_bound(catalog, id));
            let mut roots = outermost(catalog, bound);
            if !roots.iter().any(holds_thread) {
                let others = outermost(catalog, systems.iter().copied());
                if roots.is_empty() || others.iter().any(holds_thread) {
                    is_picked = !roots.is_empty();
                    roots = others;
                }
            }
            roots
        }
    };
    is_picked |= roots.len() > 1;
    if let Some(name) = options
        .thread
        .as_ref()
        .filter(|_| roots.iter().any(holds_thread))
    {
        roots.retain(holds_thread);
        let definition = |instances: &Instances| {
            let thread = instances.threads().find(|thread| thread.name == *name);
            thread.map(|thread| catalog.definition(&thread.view))
        };
        // Systems that agree on what the thread is need not be told apart.
        if roots
            .iter()
            .all(|root| definition(root) == definition(&roots[0]))
        {
            roots.truncate(1);
        }
    }
    if roots.len() > 1 {
        let ids = roots.iter().filter_map(|root| root.root);
        let error = Diagnostic::error(None, "the model has several systems");
        return Err(error.help(format!("choose one with --system: {}", list(catalog, ids))));
    }
    let instances = roots.pop().unwrap_or_else(|| lone_threads(catalog));
    Ok(Choice {
        instances,
        is_picked,
    })
}

fn is_system(catalog: &Catalog, id: Id) -> bool {
    let tree = catalog.tree;
    let lineage = catalog.lineage(id);
    let has_parts = |id: Id| {
        tree[id]
            .children
            .iter()
            .any(|&c| tree[c].kind == Kind::Part)
    };
    let is_concrete = match tree[id].kind {
        Kind::Definition => lineage.elements.iter().any(|&id| has_parts(id)),
        _ => has_parts(id),
    };
    let could_be = match lineage.category(tree) {
        Some(category) => category == Category::System,
        // A misspelt `:> System` is to be reported, not to make the system vanish.
        None => {
            lineage.problem.is_some()
                && lineage
                    .elements
                    .iter()
                    .any(|&id| has_component(catalog, id))
        }
    };
    could_be && is_concrete && !tree[id].is_abstract
}

fn is_bound(catalog: &Catalog, id: Id) -> bool {
    let tree = catalog.tree;
    let is_binding = |id: &Id| tree[*id].name.text.eq_ignore_ascii_case(PROCESSOR_BINDING);
    let lineage = catalog.lineage(id);
    let mut members = lineage.elements.iter().flat_map(|&id| &tree[id].children);
    members.any(|member| is_binding(member) || tree[*member].children.iter().any(is_binding))
}

/// The instances of those systems that hold threads, or might but for an error, and are in no other.
fn outermost<'t>(catalog: &Catalog<'t>, systems: impl Iterator<Item = Id>) -> Vec<Instances<'t>> {
    let mut roots = Vec::new();
    let mut inner = HashSet::<Id>::new();
    for system in systems {
        if inner.contains(&system) {
            continue;
        }
        let instances = Instances::below(catalog, system);
        let below = instances.all[1..].iter();
        let ancestors = below.flat_map(|instance| &instance.view.lineage.elements);
        inner.extend(ancestors.filter(|&&id| id != system));
        if instances.threads().next().is_some() || !instances.found.is_empty() {
            roots.push(instances);
        }
    }
    roots.retain(|instances| !instances.root.is_some_and(|id| inner.contains(&id)));
    // Until its errors are mended, there is no telling whether a system without threads is a rival.
    if let Some(broken) = roots
        .iter()
        .position(|root| root.threads().next().is_none())
    {
        return vec![roots.swap_remove(broken)];
    }
    roots
}

fn named<'t>(
    catalog: &Catalog<'t>,
    systems: &[Id],
    wanted: &str,
) -> Result<Vec<Instances<'t>>, Diagnostic> {
    let tree = catalog.tree;
    let spellings = |id: Id| {
        let names = [tree.qualified(id), tree[id].name.text.clone()];
        names.into_iter().flat_map(|name| {
            let without_implementation = name.split('.').next().map(str::to_owned);
            [name.replace('.', "_"), name]
                .into_iter()
                .chain(without_implementation)
        })
    };
    let matching = systems.iter().filter(|&&id| {
        let dialect = tree.dialect(id);
        spellings(id).any(|name| dialect.key(&name) == dialect.key(wanted))
    });
    let roots: Vec<_> = matching.map(|&id| Instances::below(catalog, id)).collect();
    if !roots.is_empty() {
        return Ok(roots);
    }
    let error = Diagnostic::error(None, format!("the model has no system `{wanted}`"));
    if systems.is_empty() {
        return Err(error);
    }
    let all = format!("it has {}", list(catalog, systems.iter().copied()));
    Err(error
        .help(all)
        .suggest(wanted, systems.iter().flat_map(|&id| spellings(id))))
}

fn list(catalog: &Catalog, systems: impl Iterator<Item = Id>) -> String {
    let names = systems.map(|id| format!("`{}`", catalog.tree.qualified(id)));
    names.collect::<Vec<_>>().join(", ")
}

/// One instance of each thread definition, but for those that are only there to be inherited from.
fn lone_threads<'t>(catalog: &Catalog<'t>) -> Instances<'t> {
    let tree = catalog.tree;
    let mut bases = HashSet::new();
    for &id in &catalog.definitions {
        bases.extend(catalog.lineage(id).elements[1..].iter().copied());
    }
    let names = catalog.definitions.iter().map(|&id| &tree[id].name.text);
    let implemented: HashSet<_> = names
        .filter_map(|name| Some(name.split_once('.')?.0))
        .collect();
    let mut instances = Instances::default();
    for &id in &catalog.definitions {
        let element = &tree[id];
        let is_only_base = bases.contains(&id)
            && (element.blocks.is_empty() || implemented.contains(&*element.name.text));
        let category = catalog.lineage(id).category(tree);
        let may_run = matches!(category, Some(Category::Thread | Category::Device));
        if may_run && !element.is_abstract && !is_only_base {
            let view = catalog.view(id);
            if is_thread(&view) {
                instances.add(catalog, element.name.text.replace('.', "_"), None, view);
            }
        }
    }
    instances
}

fn has_component(catalog: &Catalog, id: Id) -> bool {
    use Category::*;
    catalog.tree[id].children.iter().any(|&child| {
        let category = catalog.lineage(child).category(catalog.tree);
        catalog.tree[child].kind == Kind::Part
            && matches!(category, Some(System | Container | Thread))
    })
}
