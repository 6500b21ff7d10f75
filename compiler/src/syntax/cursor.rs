//! What the three recursive-descent parsers have in common.

use gumbomon_model::Span;

use super::lexer::{self, Kind, Token};
use super::{Dialect, Name, Path, join};
use crate::Diagnostic;
use crate::limits::MAX_NESTING;

/// A syntax error that has been reported.
pub struct Reported;
pub type Parsed<T> = Result<T, Reported>;

pub struct Cursor<'s, 'd> {
    pub text: &'s str,
    pub dialect: Dialect,
    pub found: &'d mut Vec<Diagnostic>,
    /// Whether the rest of the text was abandoned.
    pub gave_up: bool,
    pub position: usize,
    tokens: Vec<Token<'s>>,
    depth: usize,
}

impl<'s, 'd> Cursor<'s, 'd> {
    pub fn new(
        text: &'s str,
        within: Span,
        dialect: Dialect,
        found: &'d mut Vec<Diagnostic>,
    ) -> Option<Self> {
        let tokens = lexer::tokens(text, within, dialect);
        Some(Cursor {
            tokens: tokens.map_err(|error| found.push(error)).ok()?,
            text,
            dialect,
            found,
            gave_up: false,
            position: 0,
            depth: 0,
        })
    }

    pub fn ahead(&self, by: usize) -> Token<'s> {
        self.tokens[(self.position + by).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token<'s> {
        self.ahead(0)
    }

    pub fn at_end(&self) -> bool {
        self.peek().kind == Kind::End
    }

    pub fn advance(&mut self) -> Token<'s> {
        let token = self.peek();
        self.position += usize::from(!self.at_end());
        token
    }

    /// The span of the last token that was consumed.
    pub fn previous(&self) -> Span {
        self.tokens[self.position.saturating_sub(1)].span
    }

    pub fn since(&self, start: Span) -> Span {
        join(start, self.previous())
    }

    /// Whether a token is this keyword or symbol.
    pub fn is(&self, ahead: usize, text: &str) -> bool {
        let token = self.ahead(ahead);
        matches!(token.kind, Kind::Word | Kind::Symbol)
            && match self.dialect {
                Dialect::Sysml => token.text == text,
                Dialect::Aadl => token.text.eq_ignore_ascii_case(text),
            }
    }

    pub fn at(&self, text: &str) -> bool {
        self.is(0, text)
    }

    pub fn at_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.at(text))
    }

    pub fn is_name(&self, ahead: usize) -> bool {
        matches!(self.ahead(ahead).kind, Kind::Word | Kind::Quoted)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.eat_all(&[text])
    }

    pub fn eat_any(&mut self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.eat(text))
    }

    /// Consumes a sequence of tokens, or nothing.
    pub fn eat_all(&mut self, texts: &[&str]) -> bool {
        let matches = texts.iter().enumerate().all(|(i, text)| self.is(i, text));
        self.position += if matches { texts.len() } else { 0 };
        matches
    }

    pub fn expect(&mut self, text: &str) -> Parsed<()> {
        if self.eat(text) {
            return Ok(());
        }
        let mut error = self.unexpected(&format!("`{text}`"));
        // A terminator is missed where it belongs, not on the line that follows.
        if text == ";" && self.peek().span.line > self.previous().line {
            error.span = Some(self.previous());
        }
        Err(self.report(error))
    }

    pub fn unexpected(&self, expected: &str) -> Diagnostic {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "nothing more".to_owned(),
            Kind::Text => "a string".to_owned(),
            Kind::Gumbo => "a GUMBO block".to_owned(),
            Kind::Annex => "an annex".to_owned(),
            _ => format!("`{}`", &token.text[..token.text.floor_char_boundary(60)]),
        };
        Diagnostic::error(token.span, format!("expected {expected}, found {found}"))
    }

    pub fn expected(&mut self, what: &str) -> Reported {
        self.report(self.unexpected(what))
    }

    pub fn report(&mut self, error: Diagnostic) -> Reported {
        let repeats = self
            .found
            .last()
            .is_some_and(|last| last.span == error.span && last.severity == error.severity);
        if !self.gave_up && !repeats {
            self.found.push(error);
        }
        Reported
    }

    pub fn give_up(&mut self) {
        self.gave_up = true;
        self.position = self.tokens.len() - 1;
    }

    pub fn name(&mut self) -> Parsed<Name> {
        let token = self.peek();
        let text = match token.kind {
            Kind::Word => token.text.to_owned(),
            Kind::Quoted => lexer::unquote(token.text),
            _ => return Err(self.expected("a name")),
        };
        let span = self.advance().span;
        Ok(Name { text, span })
    }

    /// Names with one of `separators` between them.
    pub fn path(&mut self, separators: &[&str]) -> Parsed<Path> {
        let mut names = vec![self.name()?];
        while self.is_name(1) && self.eat_any(separators) {
            if names.len() == 2 * MAX_NESTING {
                return Err(self.too_deep("a name", 2 * MAX_NESTING));
            }
            names.push(self.name()?);
        }
        Ok(Path(names))
    }

    /// A qualified name. An AADL implementation's `T.i` is one name.
    pub fn classifier(&mut self) -> Parsed<Path> {
        let mut path = self.path(&["::"])?;
        if self.dialect == Dialect::Aadl && self.is_name(1) && self.eat(".") {
            let suffix = self.name()?;
            if let Some(last) = path.0.last_mut() {
                last.text = format!("{}.{}", last.text, suffix.text);
                last.span = join(last.span, suffix.span);
            }
        }
        Ok(path)
    }

    /// One or more items with commas between them.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items in parentheses.
    pub fn arguments<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = if self.at(")") {
            vec![]
        } else {
            self.list(item)?
        };
        self.expect(")")?;
        Ok(items)
    }

    /// Parses one level further down, unless that is deeper than `limit`.
    pub fn nested<T>(
        &mut self,
        what: &str,
        limit: usize,
        parse: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.depth >= limit {
            return Err(self.too_deep(what, limit));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    pub fn too_deep(&mut self, what: &str, limit: usize) -> Reported {
        let message = format!("{what} may be nested at most {limit} levels deep");
        self.report(Diagnostic::error(self.peek().span, message));
        self.give_up();
        Reported
    }

    /// Skips a token, or a bracket with all that is in it.
    pub fn skip_one(&mut self) {
        let opening = self.peek().span;
        let mut depth = 0usize;
        loop {
            if self.at_any(&["(", "[", "{"]) {
                depth += 1;
            } else if self.at_any(&[")", "]", "}"]) {
                depth = depth.saturating_sub(1);
            } else if self.peek().kind == Kind::Gumbo {
                let message = "this GUMBO block is not on a thread, data type, system or package";
                self.report(Diagnostic::error(self.peek().span, message));
            } else if self.at_end() && depth > 0 {
                self.unclosed(opening);
                return;
            }
            self.advance();
            if depth == 0 {
                return;
            }
        }
    }

    pub fn unclosed(&mut self, opening: Span) -> Reported {
        self.report(Diagnostic::error(opening, "this bracket is never closed"));
        self.give_up();
        Reported
    }

    /// Skips up to one of `stops` outside brackets.
    pub fn skip_to(&mut self, stops: &[&str]) {
        while !self.at_end() && !self.at_any(stops) {
            self.skip_one();
        }
    }
}
