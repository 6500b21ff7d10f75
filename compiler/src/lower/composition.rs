//! A system's compositions: aliases, a schema, and properties that inherit assertions.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use gumbomon_model::{
    Alias, Assertion, Composition, Owner, Point, PortKind, Property, Step, ThreadId, Variable,
};

use super::thread::Interface;
use super::{Functions, Lower};
use crate::Diagnostic;
use crate::check::{Binding, Place, Scope};
use crate::structure::{InstanceId, Instances};
use crate::syntax::contract::{self, Block, Dispatch, Section};
use crate::syntax::tree::{Category, Id};
use crate::syntax::{Name, Path};
use crate::table::{Mangled, Table};

/// What the names in one composition mean.
struct Names<'a, 't> {
    instances: &'a Instances<'t>,
    threads: &'a HashMap<InstanceId, Interface>,
    system: InstanceId,
    components: Table<Option<InstanceId>>,
    labels: Table<Point>,
    /// Each thread's dispatches, by the names that they are given after `@`.
    dispatches: HashMap<ThreadId, Vec<Option<&'t Name>>>,
    /// Whether the schema has an error, so that a thread that is missing from it is no news.
    damaged: bool,
}

impl<'t> Lower<'_, 't> {
    pub(super) fn compositions(
        &mut self,
        instances: &Instances<'t>,
        threads: &HashMap<InstanceId, Interface>,
    ) {
        let mut functions_of = HashMap::<Vec<Id>, Functions>::new();
        let (mut function_names, mut composition_names) = (Mangled::default(), Mangled::default());
        for (system, instance) in instances.all.iter().enumerate() {
            let blocks = instance.view.blocks();
            if instance.is_thread || blocks.is_empty() {
                continue;
            }
            let allowed = [Section::Functions, Section::Composition];
            let is_system = instance.view.category() == Some(Category::System);
            self.accept(
                &blocks,
                if is_system {
                    "a system"
                } else {
                    "a component that is not a thread"
                },
                &allowed,
            );
            // Instances of one system share its functions.
            let owners = blocks.iter().map(|&(owner, _)| owner).collect();
            let functions = functions_of.entry(owners).or_insert_with(|| {
                let functions = self.functions(&blocks, &Owner::System);
                let declared = blocks.iter().flat_map(|(_, block)| &block.functions);
                let mut seen = BTreeSet::new();
                for name in declared
                    .map(|f| &f.name)
                    .filter(|name| seen.insert(&name.text))
                {
                    function_names.claim(name.text.clone(), name.span, self.found);
                }
                functions
            });
            for &(owner, block) in &blocks {
                for written in &block.compositions {
                    let mut names = Names {
                        instances,
                        threads,
                        system,
                        components: Table::new(self.dialect),
                        labels: Table::new(self.dialect),
                        dispatches: HashMap::new(),
                        damaged: false,
                    };
                    let mut composition =
                        self.composition(&mut names, written, (owner, block), functions);
                    if !instance.name.is_empty() {
                        composition
                            .name
                            .insert_str(0, &format!("{}_", instance.name));
                    }
                    composition_names.claim(
                        composition.name.clone(),
                        written.name.span,
                        self.found,
                    );
                    self.model.compositions.push(composition);
                }
            }
        }
    }

    fn composition(
        &mut self,
        names: &mut Names<'_, 't>,
        written: &'t contract::Composition,
        (owner, block): (Id, &Block),
        functions: &Functions,
    ) -> Composition {
        for (alias, path) in &written.components {
            let instance = self.component(names, &path.0, false);
            names.components.declare(alias, instance, self.found);
        }
        let mut aliases = Vec::new();
        let mut values = Table::new(self.dialect);
        let ports = written.ports.iter().map(|alias| (alias, false));
        for ((name, path), is_state) in ports.chain(written.state.iter().map(|alias| (alias, true)))
        {
            let binding = self.alias(names, name, path, is_state, &mut aliases);
            values.declare(name, binding.unwrap_or(Binding::Broken), self.found);
        }
        for (text, point) in [("START", Point::Start), ("END", Point::End)] {
            let (text, span) = (text.to_owned(), written.name.span);
            names
                .labels
                .declare(&Name { text, span }, point, self.found);
        }
        let schema = self.steps(names, &written.schema);
        let scope = Scope::new(owner, block, &values, functions);
        let mut assertions = Vec::new();
        let mut own = Vec::new();
        for property in &written.properties {
            let first = assertions.len();
            for assertion in &property.assertions {
                let point = self.point(names, &assertion.point);
                let body = self.predicate(scope, Place::Assertion, &assertion.body);
                assertions.extend(point.zip(body).map(|(point, body)| Assertion {
                    point,
                    text: assertion.text.clone(),
                    body,
                    span: assertion.span,
                }));
            }
            own.push(first..assertions.len());
        }
        Composition {
            name: written.name.text.clone(),
            aliases,
            schema,
            assertions,
            properties: self.properties(&written.properties, &own),
            span: written.span,
        }
    }

    /// The instance at the end of a path. Where aliases are defined, a part hides an alias.
    fn component(&mut self, names: &Names, path: &[Name], alias_first: bool) -> Option<InstanceId> {
        self.catalog.spend(path.len()).then_some(())?;
        let (first, rest) = path.split_first()?;
        let parts = |id: InstanceId| &names.instances.all[id].parts;
        let alias = names.components.get(&first.text);
        let (mut instance, rest) = match (alias, parts(names.system).get(&first.text)) {
            (Some(&alias), part) if alias_first || part.is_none() => (alias?, rest),
            (None, None) => {
                let error = Diagnostic::error(
                    first.span,
                    format!("there is no component `{}`", first.text),
                );
                let known = names.components.names().chain(parts(names.system).names());
                return self.report(Err(error.suggest(&first.text, known)));
            }
            _ => (names.system, path),
        };
        for name in rest {
            let part = *self.report(parts(instance).find(name, "component"))?;
            instance =
                part.or_else(|| self.error(name.span, format!("`{}` holds no thread", name.text)))?;
        }
        Some(instance)
    }

    fn named_thread<'a>(&mut self, names: &Names<'a, 't>, path: &[Name]) -> Option<&'a Interface> {
        // An alias may have its process's name, so a longer path starts at the part.
        let instance = self.component(names, path, path.len() == 1)?;
        let name = path.last()?;
        let thread = names.threads.get(&instance);
        thread.or_else(|| self.error(name.span, format!("`{}` is not a thread", name.text)))
    }

    fn alias(
        &mut self,
        names: &Names<'_, 't>,
        name: &Name,
        path: &Path,
        is_state: bool,
        aliases: &mut Vec<Alias>,
    ) -> Option<Binding> {
        let what = if is_state { "state variable" } else { "port" };
        let Some((last, component @ [_, ..])) = path.0.split_last() else {
            return self.error(
                path.span(),
                format!("expected a thread, a `.` and its {what}"),
            );
        };
        let thread = self.named_thread(names, component)?;
        let (variable, kind, ty) = match *self.report(thread.values.find(last, what))? {
            Binding::State(index, ty) if is_state => (Variable::Post(index), PortKind::Data, ty),
            Binding::Port(variable, kind, ty) if !is_state => (variable, kind, ty),
            Binding::Broken => return None,
            _ => return self.error(last.span, format!("`{}` is not a {what}", last.text)),
        };
        aliases.push(Alias {
            name: name.text.clone(),
            thread: thread.id,
            variable,
        });
        Some(Binding::Port(Variable::Alias(aliases.len() - 1), kind, ty))
    }

    fn steps(&mut self, names: &mut Names<'_, 't>, steps: &'t [contract::Step]) -> Vec<Step> {
        let mut lowered = Vec::new();
        for step in steps.iter().take_while(|_| self.catalog.spend(1)) {
            lowered.push(match step {
                contract::Step::Label(label) => {
                    names
                        .labels
                        .declare(label, Point::Label(label.text.clone()), self.found);
                    Step::Label(label.text.clone())
                }
                contract::Step::Split(branches) => Step::Split(
                    branches
                        .iter()
                        .map(|branch| self.steps(names, branch))
                        .collect(),
                ),
                contract::Step::Dispatch(dispatch) => {
                    let Some(thread) = self.named_thread(names, &dispatch.component.0) else {
                        names.damaged = true;
                        continue;
                    };
                    let occurrences = names.dispatches.entry(thread.id).or_default();
                    occurrences.push(dispatch.occurrence.as_ref());
                    Step::Dispatch(thread.id)
                }
            });
        }
        lowered
    }

    fn point(&mut self, names: &Names<'_, 't>, point: &contract::Point) -> Option<Point> {
        Some(match point {
            contract::Point::At(label) => self.report(names.labels.find(label, "label"))?.clone(),
            contract::Point::Before(dispatch) => {
                let (thread, occurrence) = self.occurrence(names, dispatch)?;
                Point::Before { thread, occurrence }
            }
            contract::Point::After(dispatch) => {
                let (thread, occurrence) = self.occurrence(names, dispatch)?;
                Point::After { thread, occurrence }
            }
        })
    }

    /// The one dispatch that `a`, `a @ first` or plain `first` means.
    fn occurrence(
        &mut self,
        names: &Names<'_, 't>,
        dispatch: &Dispatch,
    ) -> Option<(ThreadId, usize)> {
        let path = &dispatch.component;
        let dialect = self.dialect;
        let called = |wanted: &Name, name: Option<&Name>| {
            name.is_some_and(|name| dialect.key(&name.text) == dialect.key(&wanted.text))
        };
        let all = names.dispatches.iter().flat_map(|(&thread, occurrences)| {
            occurrences
                .iter()
                .enumerate()
                .map(move |(number, &name)| (thread, number, name))
        });
        let is_bare = path.0.len() == 1 && dispatch.occurrence.is_none();
        let mut matching = Vec::new();
        if is_bare && names.components.get(&path.last().text).is_none() {
            matching.extend(
                all.filter(|found| self.catalog.spend(1) && called(path.last(), found.2))
                    .map(|found| (found.0, found.1)),
            );
        }
        if matching.is_empty() {
            let thread = self.named_thread(names, &path.0)?.id;
            let occurrences = names
                .dispatches
                .get(&thread)
                .into_iter()
                .flatten()
                .enumerate();
            let wanted = dispatch.occurrence.as_ref();
            matching.extend(occurrences.filter_map(|(number, &name)| {
                let fits =
                    self.catalog.spend(1) && wanted.is_none_or(|wanted| called(wanted, name));
                fits.then_some((thread, number))
            }));
        }
        let name = dispatch.occurrence.as_ref().unwrap_or(path.last());
        match matching[..] {
            [only] => Some(only),
            [] if names.damaged => None,
            [] => self.error(name.span, format!("`{}` is not in the schema", name.text)),
            _ => {
                let message = format!("`{}` is in the schema more than once", name.text);
                let help = "name each dispatch there, as in `a @ first`, and use that name here";
                self.report(Err(Diagnostic::error(name.span, message).help(help)))
            }
        }
    }

    /// `own` has the assertions that each property declares itself.
    fn properties(
        &mut self,
        written: &[contract::Property],
        own: &[Range<usize>],
    ) -> Vec<Property> {
        let mut numbers = Table::new(self.dialect);
        for (number, property) in written.iter().enumerate() {
            numbers.declare(&property.name, number, self.found);
        }
        let bases = written.iter().map(|property| {
            let bases = property.bases.iter();
            bases
                .filter_map(|base| self.report(numbers.find(base, "property")).copied())
                .collect()
        });
        let bases: Vec<Vec<usize>> = bases.collect();
        let mut properties = Vec::new();
        let mut inherited = BTreeSet::new();
        for (number, property) in written.iter().enumerate() {
            let mut ancestors = BTreeSet::new();
            let mut pending = bases[number].clone();
            while let Some(base) = pending.pop().filter(|_| self.catalog.spend(1)) {
                if ancestors.insert(base) {
                    pending.extend(&bases[base]);
                }
            }
            let name = &property.name;
            if !ancestors.insert(number) {
                self.error::<()>(name.span, format!("`{}` inherits from itself", name.text));
            }
            if !property.is_abstract {
                let assertions = ancestors.iter().flat_map(|&ancestor| own[ancestor].clone());
                properties.push(Property {
                    name: name.text.clone(),
                    text: property.text.clone(),
                    assertions: assertions.take_while(|_| self.catalog.spend(1)).collect(),
                    span: property.span,
                });
                inherited.extend(ancestors);
            }
        }
        let unused = written
            .iter()
            .enumerate()
            .filter(|(number, _)| !inherited.contains(number));
        for (_, contract::Property { name, .. }) in unused {
            let message = format!(
                "`{}` is not checked: no property inherits from it",
                name.text
            );
            self.found.push(Diagnostic::warning(name.span, message));
        }
        properties
    }
}
