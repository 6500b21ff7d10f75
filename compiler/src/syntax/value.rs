//! Property values. Most belong to other tools, so a form that is not understood is no error here.

use super::Dialect;
use super::cursor::{Cursor, Parsed};
use super::lexer::{self, Kind};
use super::tree::{Value, ValueKind};
use crate::limits::MAX_NESTING;

/// A value that runs up to one of `stops`.
pub fn value(p: &mut Cursor, stops: &[&str]) -> Value {
    let (position, start) = (p.position, p.peek().span);
    if let Some(value) = range(p, 0).filter(|_| p.at_any(stops)) {
        return value;
    }
    if !p.gave_up {
        p.position = position;
    }
    p.skip_to(stops);
    Value {
        kind: ValueKind::Other,
        span: p.since(start),
    }
}

/// Any number of `[size]`.
pub fn dimensions(p: &mut Cursor) -> Parsed<Vec<Value>> {
    let mut sizes = Vec::new();
    while p.eat("[") {
        sizes.push(value(p, &["]", ";"]));
        p.expect("]")?;
    }
    Ok(sizes)
}

fn range(p: &mut Cursor, depth: usize) -> Option<Value> {
    let start = p.peek().span;
    let low = term(p, depth)?;
    if !p.eat("..") {
        return Some(low);
    }
    let high = term(p, depth)?;
    if p.eat("delta") {
        term(p, depth)?;
    }
    Some(Value {
        kind: ValueKind::Range(Box::new([low, high])),
        span: p.since(start),
    })
}

fn term(p: &mut Cursor, depth: usize) -> Option<Value> {
    let start = p.peek().span;
    let kind = if p.peek().kind == Kind::Number {
        let digits = p.advance().text.to_owned();
        let unit = match p.dialect {
            Dialect::Sysml if p.is_name(1) && p.at("[") => {
                p.advance();
                let unit = p.path(&["::"]).ok()?.last().clone();
                p.eat("]").then_some(Some(unit))?
            }
            Dialect::Aadl if p.is_name(0) && !p.at_any(&["applies", "in", "delta", "end"]) => {
                p.name().ok()
            }
            _ => None,
        };
        ValueKind::Number { digits, unit }
    } else if p.peek().kind == Kind::Text {
        ValueKind::Text(lexer::unquote(p.advance().text))
    } else if p.is_name(2) && p.eat_all(&["classifier", "("]) {
        let path = p.classifier().ok()?;
        p.eat(")").then_some(ValueKind::Name(path))?
    } else if p.is_name(0) {
        ValueKind::Name(p.path(&["::", "."]).ok()?)
    } else if depth < MAX_NESTING && p.eat("(") {
        let mut items = vec![range(p, depth + 1)?];
        while p.eat(",") {
            items.push(range(p, depth + 1)?);
        }
        p.eat(")").then_some(ValueKind::List(items))?
    } else {
        return None;
    };
    let span = p.since(start);
    if p.is_name(1) && p.eat("as") {
        p.path(&["::"]).ok()?;
    }
    Some(Value { kind, span })
}
