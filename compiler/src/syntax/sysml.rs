//! The structure of SysML v2 text.

use super::cursor::{Cursor, Parsed};
use super::lexer::Kind as Token;
use super::tree::{
    Category, Direction, Element, Id, Import, Kind, Link, PROCESSOR_BINDING, Reach, Tree,
};
use super::value::{dimensions, value};
use super::{Dialect, Name, Path, gumbo};
use crate::limits::MAX_NESTING;

/// Prefixes that change nothing for us.
const MODIFIERS: &[&str] = &[
    "public",
    "protected",
    "standard",
    "library",
    "variation",
    "variant",
    "individual",
    "readonly",
    "constant",
    "derived",
    "snapshot",
    "timeslice",
];

/// The keywords that begin members about behaviour, requirements, views and metadata. Any other
/// word is parsed, so that a misspelt `part` is an error and not a lost thread.
const SKIPPED: &[&str] = &[
    "@",
    "accept",
    "action",
    "actor",
    "analysis",
    "assert",
    "assign",
    "assume",
    "calc",
    "case",
    "concern",
    "constraint",
    "decide",
    "dependency",
    "do",
    "else",
    "entry",
    "event",
    "exhibit",
    "exit",
    "expose",
    "filter",
    "first",
    "for",
    "fork",
    "frame",
    "if",
    "include",
    "join",
    "loop",
    "merge",
    "message",
    "metadata",
    "not",
    "objective",
    "occurrence",
    "perform",
    "render",
    "rendering",
    "require",
    "requirement",
    "return",
    "satisfy",
    "send",
    "stakeholder",
    "state",
    "subject",
    "succession",
    "terminate",
    "then",
    "transition",
    "use",
    "verification",
    "verify",
    "view",
    "viewpoint",
    "while",
];

/// What ends a value. The keywords are there so that a missing `;` does not swallow a member.
const AFTER_VALUE: &[&str] = &[
    ";",
    "{",
    "}",
    "part",
    "port",
    "attribute",
    "connection",
    "allocation",
    "language",
];

/// Words that go on with a declaration, and so are not its name.
const RELATIONS: &[&str] = &[
    "specializes",
    "subsets",
    "redefines",
    "references",
    "defined",
    "default",
    "connect",
    "allocate",
    "from",
    "of",
];

pub fn file(p: &mut Cursor, tree: &mut Tree) {
    while !p.at_end() {
        members(p, tree, Tree::root(Dialect::Sysml));
        if p.at("}") {
            p.expected("a declaration");
            p.give_up();
        }
    }
}

fn members(p: &mut Cursor, tree: &mut Tree, owner: Id) {
    while !p.at_end() && !p.at("}") {
        if member(p, tree, owner).is_err() {
            recover(p, tree, owner);
        }
    }
}

/// Moves on to the next member, and still looks for errors in the body of the broken one.
fn recover(p: &mut Cursor, tree: &mut Tree, owner: Id) {
    p.skip_to(AFTER_VALUE);
    if p.at_any(&[";", "{"]) {
        let unnamed = tree.add(owner, Element::new(Kind::Alias, Name::default()));
        let _ = body(p, tree, unnamed);
    }
}

fn skip(p: &mut Cursor) -> Parsed<()> {
    p.skip_to(&[";", "{", "}"]);
    // A constraint's result has no `;` before the closing brace.
    if !p.at("}") {
        p.skip_one();
    }
    Ok(())
}

fn body(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let opening = p.peek().span;
    if !p.eat("{") {
        return p.expect(";");
    }
    p.nested("declarations", MAX_NESTING, |p| {
        members(p, tree, owner);
        Ok(())
    })?;
    p.eat("}").then_some(()).ok_or_else(|| p.unclosed(opening))
}

fn member(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let mut element = Element::new(Kind::Attribute, Name::default());
    let mut is_private = false;
    loop {
        if p.eat("#") {
            p.path(&["::"])?;
        } else if p.eat("private") {
            is_private = true;
        } else if p.eat_any(&["abstract", "ref"]) {
            element.is_abstract = true;
        } else if p.eat("in") {
            element.direction = Some(Direction::In);
        } else if p.eat("out") {
            element.direction = Some(Direction::Out);
        } else if p.eat("inout") {
            element.direction = Some(Direction::Both);
        } else if !p.eat_any(MODIFIERS) {
            break;
        }
    }
    // These words are reserved, but an enumerator may be spelt like one all the same.
    let is_keyword = p.ahead(1).after_comment || !(p.is(1, ";") || p.is(1, ":"));
    if p.eat(";") {
        Ok(())
    } else if p.eat("package") {
        short_name(p)?;
        let package = tree.package(owner, p.name()?);
        body(p, tree, package)
    } else if p.eat("import") {
        import(p, tree, owner, is_private)
    } else if p.eat("alias") {
        element.kind = Kind::Alias;
        element.short_name = short_name(p)?;
        element.name = p.name()?;
        p.expect("for")?;
        element.bases.push(p.classifier()?);
        tree.add(owner, element);
        skip(p)
    } else if is_keyword && p.at_any(&["doc", "comment", "locale", "rep", "language"]) {
        annotation(p, tree, owner)
    } else if p.at_any(&[
        "connection",
        "interface",
        "connect",
        "flow",
        "bind",
        "binding",
    ]) {
        connection(p, tree, owner)
    } else if p.at_any(&["allocation", "allocate"]) {
        allocation(p, tree, owner)
    } else if p.eat("end") {
        end(p, tree, owner)
    } else if is_keyword && p.at_any(SKIPPED) {
        skip(p)
    } else {
        declaration(p, tree, owner, element)
    }
}

fn short_name(p: &mut Cursor) -> Parsed<Option<Name>> {
    if !p.eat("<") {
        return Ok(None);
    }
    let name = p.name()?;
    p.expect(">")?;
    Ok(Some(name))
}

fn import(p: &mut Cursor, tree: &mut Tree, owner: Id, is_private: bool) -> Parsed<()> {
    p.eat("all");
    let path = p.classifier()?;
    let mut reach = Reach::Itself;
    if p.eat_all(&["::", "*"]) {
        reach = Reach::Members;
    }
    if p.eat_all(&["::", "**"]) {
        reach = Reach::Descendants;
    }
    tree[owner].imports.push(Import {
        path,
        reach,
        is_private,
    });
    dimensions(p)?;
    if p.at("{") { skip(p) } else { p.expect(";") }
}

/// Documentation, or text in another language. Either ends with a comment.
fn annotation(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    loop {
        let token = p.advance();
        let is_gumbo = token.text.eq_ignore_ascii_case("\"gumbo\"");
        if token.kind == Token::Text {
            gumbo::warn_if_misspelt(p, token.text.trim_matches('"'), token.span);
        }
        if p.peek().kind == Token::Gumbo {
            tree[owner].blocks.push(gumbo::block(p));
            return Ok(());
        } else if is_gumbo {
            return Err(p.expected("a GUMBO block in `/*{ }*/`"));
        } else if p.peek().after_comment {
            return Ok(());
        } else if p.at_end() || p.at_any(&[";", "{", "}"]) {
            return Err(p.expected("a comment in `/* */`"));
        }
    }
}

fn declaration(p: &mut Cursor, tree: &mut Tree, owner: Id, mut element: Element) -> Parsed<()> {
    let first = p.peek();
    let has_keyword = p.eat_any(&["part", "item", "attribute", "port", "enum"]);
    element.kind = match first.text {
        _ if has_keyword && p.eat("def") => Kind::Definition,
        "part" | "item" => Kind::Part,
        "port" => Kind::Port,
        _ => Kind::Attribute,
    };
    if element.kind == Kind::Definition {
        element.category = match first.text {
            "enum" => Some(Category::Enum),
            _ => None,
        };
    }
    if !has_keyword && p.is_name(0) && p.is_name(1) && !p.at_any(RELATIONS) {
        let continues = RELATIONS.iter().any(|word| p.is(1, word));
        if !continues {
            let keywords = ["part", "port", "attribute", "enum", "connection", "package"];
            let error = p.unexpected("a declaration");
            let error = error.suggest(first.text, keywords.iter().chain(SKIPPED));
            p.advance();
            return Err(p.report(error));
        }
    }
    element.name.span = first.span;
    header(p, &mut element)?;
    let id = tree.add(owner, element);
    body(p, tree, id)
}

/// A declaration's names, relations and value.
fn header(p: &mut Cursor, element: &mut Element) -> Parsed<()> {
    element.short_name = short_name(p)?;
    if p.is_name(0) && !p.at_any(RELATIONS) {
        element.name = p.name()?;
    } else if let Some(short) = element.short_name.take() {
        element.name = short;
    }
    loop {
        let is_usage = element.kind != Kind::Definition;
        let is_unnamed = is_usage && element.name.text.is_empty();
        if p.eat_any(&[":>>", "redefines"]) || (is_unnamed && p.eat_any(&[":>", "subsets"])) {
            let redefined = p.list(redefined)?;
            redefine(element, redefined.into_iter().next());
        } else if p.eat_any(&[":", ":>", "specializes", "subsets"]) || p.eat_all(&["defined", "by"])
        {
            element.conjugated |= p.eat("~");
            let bases = p.list(|p| p.path(&["::", "."]))?;
            element.bases.extend(bases);
        } else if p.eat_any(&["::>", "references"]) {
            p.path(&["::", "."])?;
        } else if p.at("[") {
            element.dimensions = dimensions(p)?;
        } else if p.eat_any(&["=", ":=", "default"]) {
            p.eat_any(&["=", ":="]);
            element.value = Some(value(p, AFTER_VALUE));
        } else if !p.eat_any(&["ordered", "nonunique"]) {
            return Ok(());
        }
    }
}

/// The chain of features after `:>>`, without the qualifier of the first.
fn redefined(p: &mut Cursor) -> Parsed<Vec<Name>> {
    let mut names = vec![p.classifier()?.last().clone()];
    if p.eat(".") {
        names.extend(p.path(&["."])?.0);
    }
    Ok(names)
}

fn redefine(element: &mut Element, chain: Option<Vec<Name>>) {
    let mut chain = chain.unwrap_or_default();
    let Some(redefined) = chain.pop() else { return };
    element.redefines = true;
    if element.name.text.is_empty() {
        element.name = redefined;
    } else {
        // A member that is renamed is still found by the name it redefines.
        element.short_name = Some(redefined);
    }
    if !chain.is_empty() {
        element.applies_to.push(Path(chain));
    }
}

fn connection(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let keyword = p.advance();
    if p.at("def") {
        return skip(p);
    }
    let mut element = Element::new(Kind::Connection, Name::default());
    element.name.span = keyword.span;
    let is_short = p.is_name(0) && (p.is(1, ".") || p.is(1, "to"));
    let mut has_ends = is_short || matches!(keyword.text, "connect" | "bind");
    if !has_ends {
        header(p, &mut element)?;
        if p.at("of") {
            p.skip_to(&["from", ";", "{", "}"]);
        }
        has_ends = p.eat_any(&["connect", "from", "bind"]);
    }
    let only_ports = matches!(keyword.text, "connection" | "interface" | "connect");
    let mut ends = Vec::new();
    if has_ends && p.at("(") {
        ends = p.arguments(connector_end)?;
    } else if has_ends {
        ends.push(connector_end(p)?);
        if !p.eat("=") {
            p.expect("to")?;
        }
        ends.push(connector_end(p)?);
    }
    element.bases.clear();
    let id = tree.add(owner, element);
    body(p, tree, id)?;
    // Ends that are declared in the body were left there as its bases.
    ends.append(&mut tree[id].bases);
    match <[Path; 2]>::try_from(ends) {
        Ok(ends) => {
            tree[id].link = Some(Link {
                ends,
                bidirectional: false,
                only_ports,
            });
        }
        Err(ends) if ends.is_empty() => {}
        Err(ends) => {
            let message = "a connection must have two ends";
            p.report(crate::Diagnostic::error(ends[0].span(), message));
        }
    }
    Ok(())
}

fn connector_end(p: &mut Cursor) -> Parsed<Path> {
    dimensions(p)?;
    if p.is(1, "::>") || p.is(1, "references") {
        p.name()?;
        p.advance();
    }
    let path = p.path(&[".", "::"])?;
    dimensions(p)?;
    Ok(path)
}

fn end(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    p.skip_to(&["::>", "references", "=", ";", "{", "}"]);
    if tree[owner].kind == Kind::Connection && p.eat_any(&["::>", "references", "="]) {
        let path = p.path(&[".", "::"])?;
        tree[owner].bases.push(path);
    }
    skip(p)
}

fn allocation(p: &mut Cursor, tree: &mut Tree, owner: Id) -> Parsed<()> {
    let mut element = Element::new(Kind::Property, Name::default());
    let span = p.peek().span;
    if p.eat("allocation") && !p.at("def") {
        header(p, &mut element)?;
    }
    let is_binding = |base: &Path| base.last().text == PROCESSOR_BINDING;
    if p.at("allocate") && element.bases.iter().all(is_binding) {
        let text = PROCESSOR_BINDING.to_owned();
        tree.add(owner, Element::new(Kind::Property, Name { text, span }));
    }
    skip(p)
}
