//! The sections of a GUMBO block, in either dialect.

use gumbomon_model::Span;

use super::Name;
use super::contract::*;
use super::cursor::{Cursor, Parsed, Reported};
use super::expression::expression;
use super::lexer::{Kind, unquote};
use crate::Diagnostic;
use crate::limits::MAX_NESTING;

/// The keywords that begin a named item.
const ITEMS: &[&str] = &[
    "assume",
    "guarantee",
    "case",
    "inv",
    "def",
    "handle",
    "modifies",
    "infoflow",
];

/// Parses the [`Kind::Gumbo`] token that `outer` is at.
pub fn block(outer: &mut Cursor) -> Block {
    let within = outer.advance().span;
    let mut block = Block {
        span: within,
        damaged: true,
        ..Block::default()
    };
    let Some(p) = &mut Cursor::new(outer.text, within, outer.dialect, outer.found) else {
        return block;
    };
    block.span = p.peek().span;
    block.damaged = false;
    p.eat("library");
    while !p.at_end() {
        let start = p.position;
        if item(p, &mut block).is_err() {
            let section = block.sections.last().map(|&(section, _)| section);
            block.damaged |= matches!(section, None | Some(Section::State | Section::Functions));
            recover(p, start);
        }
    }
    block.damaged |= p.gave_up;
    block
}

/// Warns of another language's block whose name looks like a slip, since it is passed over.
pub fn warn_if_misspelt(p: &mut Cursor, language: &str, span: Span) {
    if strsim::osa_distance(&language.to_ascii_uppercase(), "GUMBO") == 1 {
        let warning = Diagnostic::warning(span, format!("a block of `{language}` is skipped"));
        p.found.push(warning.help("did you mean `GUMBO`?"));
    }
}

/// No word is reserved, so what follows one tells whether it is a keyword.
fn section_at(p: &Cursor) -> Option<Section> {
    let opens = p.is_name(1) || p.ahead(1).kind == Kind::End || p.is(1, "@");
    let found = SECTIONS.iter().find(|(word, _)| opens && p.at(word));
    found.map(|&(_, section)| section)
}

/// Whether a clause or function certainly begins here.
pub fn at_clause(p: &Cursor) -> bool {
    let is_named = p.is(2, ":") || (p.ahead(2).kind == Kind::Text && p.is(3, ":"));
    p.is_name(1) && ((p.at_any(ITEMS) && is_named) || (p.at("def") && p.is(2, "(")))
}

/// Moves past the broken item that began at `start`.
fn recover(p: &mut Cursor, start: usize) {
    let failure = p.position.max(start + 1);
    if !p.gave_up {
        p.position = start;
    }
    let mut braces = 0usize;
    while !p.at_end() {
        let is_past = p.position >= failure;
        let opens_section = section_at(p).is_some() && ITEMS.iter().any(|word| p.is(1, word));
        if is_past && (at_clause(p) || opens_section || (braces == 0 && p.at("}"))) {
            return;
        }
        let token = p.advance();
        match token.text {
            "{" => braces += 1,
            "}" => braces = braces.saturating_sub(1),
            ";" if braces == 0 && p.position >= failure => return,
            _ => {}
        }
    }
}

/// An expression and its `;`. After an error, the item that it is part of is kept.
fn statement(p: &mut Cursor) -> Expr {
    let (position, span) = (p.position, p.peek().span);
    let parsed = expression(p).and_then(|expr| p.expect(";").map(|()| expr));
    parsed.unwrap_or_else(|Reported| {
        if p.position > position || !at_clause(p) {
            recover(p, position);
        }
        Expr {
            kind: ExprKind::Broken,
            span,
            parenthesised: false,
            depth: 1,
        }
    })
}

fn item(p: &mut Cursor, block: &mut Block) -> Parsed<()> {
    if let Some(section) = section_at(p) {
        let span = p.advance().span;
        block.sections.push((section, span));
        if section == Section::Composition {
            // Its braces make recovery guesswork, and only compositions may follow it.
            let composition = composition(p, span).inspect_err(|_| p.give_up())?;
            block.compositions.push(composition);
        }
        return Ok(());
    }
    let (section, opened) = block.sections.last().copied().unzip();
    match section {
        Some(Section::State) if p.is(1, ":") => {
            block.state.push(declaration(p)?);
            p.expect(";")?;
        }
        Some(Section::Functions) if p.at_any(&["def", "@"]) => block.functions.push(function(p)?),
        Some(Section::Invariants) if p.at("inv") => block.invariants.push(clause(p)?),
        Some(Section::Integration) if p.at_any(&["assume", "guarantee"]) => {
            block.integration.push(clause(p)?);
        }
        Some(Section::Initialize) if p.at_any(&["modifies", "guarantee", "infoflow"]) => {
            entry_item(p, &mut block.initialize)?;
        }
        Some(Section::Compute) if p.eat_any(&["compute_cases", "cases"]) => {}
        Some(Section::Compute) if p.eat("handle") => {
            block.handlers.push((p.name()?, Entry::default()));
            p.expect(":")?;
        }
        Some(Section::Compute) if p.at_any(ITEMS) && !p.at_any(&["inv", "def"]) => {
            let since = opened.unwrap_or_default().start;
            let handler = block.handlers.last_mut();
            let handler = handler.filter(|(port, _)| port.span.start > since);
            entry_item(p, handler.map_or(&mut block.compute, |(_, entry)| entry))?;
        }
        _ => {
            let error = p.unexpected(match section {
                Some(Section::State) => "`name: Type;` or a section",
                Some(Section::Functions) => "`def` or a section",
                Some(Section::Invariants) => "`inv` or a section",
                Some(Section::Integration) => "`assume`, `guarantee` or a section",
                Some(Section::Initialize) => "`guarantee`, `modifies`, `infoflow` or a section",
                Some(Section::Compute) => "a clause, `compute_cases`, `handle` or a section",
                Some(Section::Composition) | None => "a section, such as `state` or `compute`",
            });
            let words = SECTIONS.iter().map(|(word, _)| word).chain(ITEMS);
            let written = p.peek().text;
            let words = words
                .chain(&["compute_cases"])
                .filter(|word| **word != written);
            let reported = p.report(error.suggest(written, words));
            // After a misspelt heading, every item of the section would be out of place.
            p.advance();
            while !p.at_end() && section_at(p).is_none() && section != Some(Section::Compute) {
                p.advance();
            }
            block.damaged |= section != Some(Section::Compute);
            return if section_at(p).is_some() {
                Ok(())
            } else {
                Err(reported)
            };
        }
    }
    Ok(())
}

fn declaration(p: &mut Cursor) -> Parsed<Declaration> {
    let name = p.name()?;
    p.expect(":")?;
    let ty = p.classifier()?;
    Ok(Declaration { name, ty })
}

fn function(p: &mut Cursor) -> Parsed<Function> {
    let start = p.peek().span;
    while p.eat("@") {
        if !p.eat_any(&["spec", "pure", "strictpure"]) {
            return Err(p.expected("`spec`, `pure` or `strictpure`"));
        }
    }
    p.expect("def")?;
    let name = p.name()?;
    let params = p.arguments(declaration)?;
    p.expect(":")?;
    let returns = p.classifier()?;
    let mut contract = Vec::new();
    let body = if p.eat(":=") {
        function_contract(p, &mut contract)?;
        Some(statement(p))
    } else if p.eat(";") {
        None
    } else {
        return Err(p.expected("`:=` or `;`"));
    };
    Ok(Function {
        name,
        params,
        returns,
        contract,
        body,
        span: p.since(start),
    })
}

fn function_contract(p: &mut Cursor, contract: &mut Vec<Clause>) -> Parsed<()> {
    loop {
        let start = p.peek().span;
        if p.is_name(1) && p.eat_any(&["reads", "modifies"]) {
            p.list(expression)?;
            p.expect(";")?;
        } else if !p.at_any(&["assume", "guarantee"]) {
            return Ok(());
        } else if at_clause(p) {
            contract.push(clause(p)?);
        } else {
            let keyword = keyword(p);
            for body in p.list(expression)? {
                contract.push(Clause {
                    keyword,
                    name: Name::default(),
                    text: String::new(),
                    condition: None,
                    body,
                    span: p.since(start),
                });
            }
            p.expect(";")?;
        }
    }
}

fn entry_item(p: &mut Cursor, entry: &mut Entry) -> Parsed<()> {
    let start = p.peek().span;
    if p.eat("modifies") {
        let names = if p.at("(") {
            p.arguments(modified)?
        } else if p.at(";") {
            vec![]
        } else {
            p.list(modified)?
        };
        p.expect(";")?;
        let span = p.since(start);
        let list = entry.modifies.get_or_insert(Modifies {
            names: vec![],
            span,
        });
        list.names.extend(names);
    } else if p.eat("infoflow") {
        let name = p.name()?;
        description(p);
        p.expect(":")?;
        p.expect("from")?;
        let mut mentions = p.arguments(Cursor::name)?;
        p.eat(",");
        p.expect("to")?;
        mentions.extend(p.arguments(Cursor::name)?);
        p.expect(";")?;
        let span = p.since(start);
        entry.infoflows.push(Infoflow {
            name,
            mentions,
            span,
        });
    } else {
        entry.clauses.push(clause(p)?);
    }
    Ok(())
}

fn modified(p: &mut Cursor) -> Parsed<Name> {
    let name = p.name()?;
    if p.at(".") {
        let message = "`modifies` lists whole state variables and ports, not their fields";
        return Err(p.report(Diagnostic::error(p.peek().span, message)));
    }
    Ok(name)
}

fn keyword(p: &mut Cursor) -> Keyword {
    match p.advance().text.to_ascii_lowercase().as_str() {
        "assume" => Keyword::Assume,
        "case" => Keyword::Case,
        "inv" => Keyword::Inv,
        _ => Keyword::Guarantee,
    }
}

fn clause(p: &mut Cursor) -> Parsed<Clause> {
    let start = p.peek().span;
    let keyword = keyword(p);
    let name = p.name()?;
    let text = description(p);
    p.expect(":")?;
    let mut condition = None;
    if keyword == Keyword::Case {
        condition = p.eat("assume").then(|| statement(p));
        p.expect("guarantee")?;
    }
    Ok(Clause {
        keyword,
        name,
        text,
        condition,
        body: statement(p),
        span: p.since(start),
    })
}

/// The string that may follow a name, without its continuation marks.
fn description(p: &mut Cursor) -> String {
    if p.peek().kind != Kind::Text {
        return String::new();
    }
    let text = unquote(p.advance().text);
    let lines = text.lines().enumerate().map(|(number, line)| {
        let line = line.trim();
        line.strip_prefix('|')
            .filter(|_| number > 0)
            .unwrap_or(line)
    });
    lines.collect::<Vec<_>>().join("\n").trim().to_owned()
}

fn composition(p: &mut Cursor, start: Span) -> Parsed<Composition> {
    let mut composition = Composition {
        name: p.name()?,
        ..Composition::default()
    };
    description(p);
    p.expect("{")?;
    while !p.eat("}") {
        if p.eat("components") {
            aliases(p, &mut composition.components)?;
        } else if p.eat("ports") {
            aliases(p, &mut composition.ports)?;
        } else if p.eat("state") {
            aliases(p, &mut composition.state)?;
        } else if composition.schema.is_empty() && p.eat("schema") {
            composition.schema = sequence(p)?;
        } else if p.at_any(&["abstract", "property"]) {
            composition.properties.push(property(p)?);
        } else if !p.eat(";") {
            return Err(p.expected("`components`, `ports`, `state`, `schema` or `property`"));
        }
    }
    p.eat(";");
    composition.span = p.since(start);
    Ok(composition)
}

fn aliases(p: &mut Cursor, list: &mut Vec<(Name, super::Path)>) -> Parsed<()> {
    while p.is(1, "=") {
        let name = p.name()?;
        p.advance();
        list.push((name, p.path(&["."])?));
        p.expect(";")?;
    }
    Ok(())
}

fn sequence(p: &mut Cursor) -> Parsed<Vec<Step>> {
    p.expect("{")?;
    let mut steps = Vec::new();
    while !p.eat("}") {
        let is_braced = p.is(1, "{");
        steps.extend(step(p)?);
        if !p.eat(";") && !p.at("}") && !is_braced {
            p.expect(";")?;
        }
    }
    Ok(steps)
}

fn step(p: &mut Cursor) -> Parsed<Vec<Step>> {
    p.nested("a schema", MAX_NESTING, |p| {
        Ok(vec![if p.is(1, "{") && p.eat("sequence") {
            return sequence(p);
        } else if p.eat_all(&["split", "{"]) {
            let branches = p.list(step)?;
            p.expect("}")?;
            Step::Split(branches)
        } else if p.is_name(1) && p.eat("label") {
            Step::Label(p.name()?)
        } else {
            Step::Dispatch(dispatch(p)?)
        }])
    })
}

fn dispatch(p: &mut Cursor) -> Parsed<Dispatch> {
    Ok(Dispatch {
        component: p.path(&["."])?,
        occurrence: p.eat("@").then(|| p.name()).transpose()?,
    })
}

fn property(p: &mut Cursor) -> Parsed<Property> {
    let start = p.peek().span;
    let is_abstract = p.eat("abstract");
    p.expect("property")?;
    let name = p.name()?;
    let mut bases = Vec::new();
    if p.eat_any(&[":>", "specializes"]) {
        bases = p.list(Cursor::name)?;
    }
    let text = description(p);
    p.expect("{")?;
    let mut assertions = Vec::new();
    while !p.eat("}") {
        let start = p.peek().span;
        let point = if p.eat("at") {
            Point::At(p.name()?)
        } else if p.eat("before") {
            Point::Before(dispatch(p)?)
        } else if p.eat("after") {
            Point::After(dispatch(p)?)
        } else {
            return Err(p.expected("`at`, `before` or `after`"));
        };
        let text = description(p);
        p.expect(":")?;
        assertions.push(Assertion {
            point,
            text,
            body: statement(p),
            span: p.since(start),
        });
    }
    Ok(Property {
        name,
        is_abstract,
        bases,
        text,
        assertions,
        span: p.since(start),
    })
}
