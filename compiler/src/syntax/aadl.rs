//! The structure of AADL text.

use gumbomon_model::PortKind;

use super::cursor::{Cursor, Parsed};
use super::lexer::Kind as Token;
use super::tree::{Category, Direction, Element, Id, Import, Kind, Link, PAYLOAD, Reach, Tree};
use super::value::{dimensions, value};
use super::{Dialect, Name, Path, gumbo};
use crate::limits::MAX_NESTING;
use crate::{Diagnostic, standard};

/// Longer keywords come before their prefixes.
const CATEGORIES: &[(&[&str], Category)] = &[
    (&["system"], Category::System),
    (&["process"], Category::Container),
    (&["abstract"], Category::Container),
    (&["thread", "group"], Category::Container),
    (&["thread"], Category::Thread),
    (&["data"], Category::Data),
    (&["device"], Category::Device),
    (&["processor"], Category::Processor),
    (&["virtual", "processor"], Category::Processor),
    (&["virtual", "bus"], Category::Passive),
    (&["bus"], Category::Passive),
    (&["memory"], Category::Passive),
    (&["subprogram", "group"], Category::Passive),
    (&["subprogram"], Category::Passive),
    (&["feature", "group"], Category::Feature),
];

const PORTS: &[(&[&str], PortKind)] = &[
    (&["data", "port"], PortKind::Data),
    (&["event", "data", "port"], PortKind::EventData),
    (&["event", "port"], PortKind::Event),
];

/// Parses one item of a section, up to its `;`.
type Item = fn(&mut Cursor, &mut Tree, Id) -> Parsed<()>;

const SECTIONS: &[(&[&str], Item)] = &[
    (&["features"], feature),
    (&["subcomponents"], subcomponent),
    (&["connections"], connection),
    (&["properties"], property),
    (&["prototypes"], prototype),
    (&["flows"], skipped),
    (&["calls"], skipped),
    (&["modes"], skipped),
    (&["requires", "modes"], skipped),
    (&["internal", "features"], skipped),
    (&["processor", "features"], skipped),
];

/// What ends an item. The keywords are there so that a missing `;` does not swallow a section.
const AFTER_ITEM: &[&str] = &[
    ";",
    "features",
    "subcomponents",
    "connections",
    "properties",
    "annex",
];

fn keyword<T: Copy>(p: &mut Cursor, table: &[(&[&str], T)]) -> Option<T> {
    let found = table.iter().find(|(words, _)| p.eat_all(words));
    found.map(|&(_, meaning)| meaning)
}

pub fn file(p: &mut Cursor, tree: &mut Tree) {
    while !p.at_end() {
        let parsed = if p.eat("package") {
            package(p, tree)
        } else if p.eat_all(&["property", "set"]) {
            property_set(p, tree)
        } else {
            Err(p.expected("`package` or `property set`"))
        };
        if parsed.is_err() {
            p.give_up();
        }
    }
}

fn open(p: &mut Cursor, tree: &mut Tree) -> Parsed<(Id, Path)> {
    let path = p.path(&["::"])?;
    let root = Tree::root(Dialect::Aadl);
    let names = path.0.iter().cloned();
    let id = names.fold(root, |parent, name| tree.package(parent, name));
    Ok((id, path))
}

fn close(p: &mut Cursor, opened: &Path) -> Parsed<()> {
    let closed = p.classifier()?;
    let (expected, found) = (opened.join("::"), closed.join("::"));
    if expected.to_lowercase() != found.to_lowercase() {
        let message = format!("expected `end {expected}`, found `end {found}`");
        let error = Diagnostic::error(closed.span(), message);
        return Err(p.report(error.related(opened.span(), "this is still open")));
    }
    // What follows can be read with or without it.
    let _ = p.expect(";");
    Ok(())
}

/// Only constants matter: a period or a dimension may name one.
fn property_set(p: &mut Cursor, tree: &mut Tree) -> Parsed<()> {
    let (set, path) = open(p, tree)?;
    p.expect("is")?;
    while !p.eat("end") {
        if p.is(1, ":") && p.is(2, "constant") {
            let mut constant = Element::new(Kind::Property, p.name()?);
            p.skip_to(&["=>", ";"]);
            p.expect("=>")?;
            constant.value = Some(value(p, &[";"]));
            tree.add(set, constant);
        }
        p.skip_to(&[";"]);
        p.expect(";")?;
    }
    close(p, &path)
}

fn package(p: &mut Cursor, tree: &mut Tree) -> Parsed<()> {
    let (package, path) = open(p, tree)?;
    while !p.eat("end") {
        if p.eat_any(&["public", "private", ";"]) {
            continue;
        } else if p.eat("with") {
            p.list(|p| p.path(&["::"]))?;
            let _ = p.expect(";");
        } else if p.eat("annex") {
            annex(p, tree, package)?;
        } else if p.at("renames") || p.is(1, "renames") {
            renames(p, tree, package)?;
        } else if p.eat("properties") {
            section(p, tree, package, skipped);
        } else if let Some(category) = keyword(p, CATEGORIES) {
            classifier(p, tree, package, category)?;
        } else {
            let words = CATEGORIES.iter().map(|(words, _)| words[0]);
            let error = p.unexpected("a declaration or `end`");
            return Err(p.report(error.suggest(p.peek().text, words)));
        }
    }
    close(p, &path)
}

fn renames(p: &mut Cursor, tree: &mut Tree, package: Id) -> Parsed<()> {
    let name = if p.at("renames") {
        None
    } else {
        Some(p.name()?)
    };
    p.expect("renames")?;
    let is_all = !p.eat("package") && keyword(p, CATEGORIES).is_none();
    let mut path = p.classifier()?;
    if is_all && path.0.len() > 1 && path.last().text.eq_ignore_ascii_case("all") {
        path.0.pop();
        tree[package].imports.push(Import {
            path,
            reach: Reach::Members,
            is_private: true,
        });
    } else {
        let mut alias = Element::new(Kind::Alias, name.unwrap_or_else(|| path.last().clone()));
        alias.bases.push(path);
        tree.add(package, alias);
    }
    p.expect(";")
}

fn annex(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let language = p.name()?;
    gumbo::warn_if_misspelt(p, &language.text, language.span);
    let is_gumbo = p.peek().kind == Token::Gumbo;
    if is_gumbo {
        tree[owner].blocks.push(gumbo::block(p));
    } else if p.peek().kind == Token::Annex || p.at("none") {
        p.advance();
    } else {
        return Err(p.expected("`{**`"));
    }
    if let Some(span) = in_modes(p).filter(|_| is_gumbo) {
        let message = "a contract that holds only in some modes cannot be checked";
        p.report(Diagnostic::error(span, message));
    }
    let _ = p.expect(";");
    Ok(())
}

fn in_modes(p: &mut Cursor) -> Option<gumbomon_model::Span> {
    let start = p.peek().span;
    p.eat_all(&["in", "modes"]).then(|| {
        p.skip_one();
        p.since(start)
    })
}

fn classifier(p: &mut Cursor, tree: &mut Tree, package: Id, category: Category) -> Parsed<()> {
    p.eat("implementation");
    let path = p.classifier()?;
    let name = path.last();
    let id = tree.add(package, Element::new(Kind::Definition, name.clone()));
    tree[id].category = Some(category);
    if p.eat("extends") {
        let base = p.classifier()?;
        tree[id].bases.push(base);
    }
    if let Some((implemented, _)) = name.text.split_once('.') {
        tree[id].bases.push(Path(vec![Name {
            text: implemented.to_owned(),
            span: name.span,
        }]));
    }
    bindings(p, tree, id)?;
    while !p.eat("end") {
        if p.eat("annex") {
            annex(p, tree, id)?;
        } else if let Some(item) = keyword(p, SECTIONS) {
            section(p, tree, id, item);
        } else if p.eat_all(&["inverse", "of"]) {
            let inverse = p.classifier()?;
            // One that lists features has spelt out the reversed directions itself.
            let children = &tree[id].children;
            if !children.iter().any(|&child| tree[child].kind == Kind::Port) {
                tree[id].bases = vec![inverse];
                tree[id].conjugated = true;
            }
        } else if !p.eat(";") {
            let words = SECTIONS.iter().map(|(words, _)| words[0]);
            let error = p.unexpected("a section or `end`");
            return Err(p.report(error.suggest(p.peek().text, words)));
        }
    }
    close(p, &path)
}

fn section(p: &mut Cursor, tree: &mut Tree, owner: Id, item: Item) {
    let is_over = |p: &Cursor| {
        p.at_end()
            || p.at_any(&["end", "annex", "inverse"])
            || SECTIONS
                .iter()
                .any(|(words, _)| p.at(words[0]) && !p.is(1, ":"))
    };
    while !is_over(p) {
        if p.eat(";") || p.eat_all(&["none", ";"]) {
            continue;
        }
        // A skipped item that is named like a section would stop at its own name.
        if p.at_any(AFTER_ITEM) {
            p.expected("a name that is not reserved");
            return p.give_up();
        }
        let is_lost = item(p, tree, owner).is_err()
            || (p.expect(";").is_err() && !is_over(p) && !p.is(1, ":"));
        if is_lost {
            p.skip_to(AFTER_ITEM);
        }
    }
}

fn skipped(p: &mut Cursor, _: &mut Tree, _: Id) -> Parsed<()> {
    p.skip_to(AFTER_ITEM);
    Ok(())
}

/// `name : [refined to]`.
fn declare(p: &mut Cursor, tree: &mut Tree, owner: Id, kind: Kind) -> Parsed<Id> {
    let mut element = Element::new(kind, p.name()?);
    p.expect(":")?;
    element.redefines = p.eat_all(&["refined", "to"]);
    Ok(tree.add(owner, element))
}

fn optional_classifier(p: &mut Cursor) -> Parsed<Option<Path>> {
    let is_there = p.is_name(0) && !p.at_any(&["in", "end"]) && !p.at_any(AFTER_ITEM);
    is_there.then(|| p.classifier()).transpose()
}

/// The dimensions, properties and modes that may end a declaration.
fn trailer(p: &mut Cursor, tree: &mut Tree, id: Id) -> Parsed<()> {
    tree[id].dimensions = dimensions(p)?;
    if p.at("(") {
        p.skip_one();
    }
    if p.eat("{") {
        while !p.eat("}") {
            property(p, tree, id)?;
            p.expect(";")?;
        }
    }
    tree[id].modal = in_modes(p);
    Ok(())
}

fn feature(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let id = declare(p, tree, owner, Kind::Port)?;
    tree[id].category = Some(Category::Feature);
    tree[id].direction = match (p.eat("in"), p.eat("out")) {
        (true, true) => Some(Direction::Both),
        (true, false) => Some(Direction::In),
        (false, true) => Some(Direction::Out),
        (false, false) => None,
    };
    if let Some(kind) = keyword(p, PORTS) {
        tree[id].category = Some(Category::Port(kind));
        if let Some(path) = optional_classifier(p)? {
            let name = Name {
                text: PAYLOAD.to_owned(),
                span: path.span(),
            };
            let payload = tree.add(id, Element::new(Kind::Part, name));
            tree[payload].bases.push(path);
        }
    } else if p.eat_all(&["feature", "group"]) {
        tree[id].conjugated = p.eat_all(&["inverse", "of"]);
        tree[id].bases.extend(optional_classifier(p)?);
    } else if p.eat_any(&["requires", "provides", "parameter", "feature", "prototype"]) {
        return skipped(p, tree, owner);
    } else {
        return Err(p.expected("`data port`, `event data port`, `event port` or another feature"));
    }
    trailer(p, tree, id)
}

fn subcomponent(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let id = declare(p, tree, owner, Kind::Part)?;
    let category = keyword(p, CATEGORIES).ok_or_else(|| p.expected("a component category"))?;
    tree[id].category = Some(category);
    tree[id].bases.extend(optional_classifier(p)?);
    bindings(p, tree, id)?;
    trailer(p, tree, id)
}

fn prototype(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let id = declare(p, tree, owner, Kind::Prototype)?;
    if keyword(p, CATEGORIES).is_some() {
        tree[id].bases.extend(optional_classifier(p)?);
    }
    skipped(p, tree, owner)
}

/// `(prototype => category classifier, ...)`, if it is there.
fn bindings(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    if !p.at("(") {
        return Ok(());
    }
    let binding = |p: &mut Cursor| {
        let id = tree.add(owner, Element::new(Kind::Prototype, p.name()?));
        p.expect("=>")?;
        if keyword(p, CATEGORIES).is_some() {
            tree[id].bases.extend(optional_classifier(p)?);
            bindings(p, tree, id)?;
        }
        p.skip_to(&[",", ")", ";"]);
        Ok(())
    };
    p.nested("prototype bindings", MAX_NESTING, |p| p.arguments(binding))?;
    Ok(())
}

fn connection(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let id = if p.is(1, ":") {
        declare(p, tree, owner, Kind::Connection)?
    } else {
        tree.add(owner, Element::new(Kind::Connection, Name::default()))
    };
    let joins_ports = keyword(p, PORTS).is_some()
        || p.eat_all(&["feature", "group"])
        || p.eat_any(&["port", "feature"]);
    if !joins_ports {
        if keyword(p, CATEGORIES).is_some() || p.at_any(&["access", "parameter"]) {
            return skipped(p, tree, owner);
        }
        return Err(p.expected("`port` or another kind of connection"));
    }
    if !tree[id].redefines {
        let source = p.path(&["."])?;
        let bidirectional = p.eat("<->");
        if !bidirectional {
            p.expect("->")?;
        }
        let ends = [source, p.path(&["."])?];
        // Internal events and a processor's port proxies belong to no thread.
        let is_local = |end: &Path| matches!(&*end.0[0].text.to_lowercase(), "self" | "processor");
        tree[id].link = (!ends.iter().any(is_local)).then_some(Link {
            ends,
            bidirectional,
            only_ports: true,
        });
    }
    trailer(p, tree, id)
}

fn property(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let path = p.path(&["::"])?;
    if !p.eat("+=>") {
        p.expect("=>")?;
    }
    p.eat("constant");
    let mut element = Element::new(Kind::Property, path.last().clone());
    let stops = [AFTER_ITEM, &["applies", "in", "=>", "end"]].concat();
    element.value = Some(value(p, &stops));
    element.modal = in_modes(p);
    while p.eat(",") {
        value(p, &stops);
        in_modes(p);
    }
    if p.eat_all(&["applies", "to"]) {
        element.applies_to = p.list(|p| {
            // A path may lead into an annex, in that annex's own notation.
            let inside = Path(vec![Name::default()]);
            let path = if p.is_name(0) {
                p.path(&["."])?
            } else {
                inside.clone()
            };
            let is_plain = p.at_any(&[",", ";", "in"]);
            p.skip_to(&[",", ";", "in", "=>", "end"]);
            Ok(if is_plain { path } else { inside })
        })?;
    }
    if p.eat_all(&["in", "binding"]) {
        p.skip_one();
    }
    // Another tool's `Period` is not ours.
    if path.0.len() == 1 || standard::is_package(&path.0[0].text) {
        tree.add(owner, element);
    }
    Ok(())
}
