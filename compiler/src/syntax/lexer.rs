//! Tokens. The languages share them, and differ in their comments and embedded blocks.

use gumbomon_model::Span;
use logos::Logos;

use super::Dialect;
use crate::Diagnostic;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    #[regex(
        r"[A-Za-z_\u{aa}-\u{1fff}\u{3040}-\u{d7ff}][A-Za-z0-9_\u{aa}-\u{1fff}\u{3040}-\u{d7ff}]*"
    )]
    Word,
    /// SysML's unrestricted name, and a character in AADL's GUMBO.
    #[regex(r"'([^'\\\n]|\\[^\n])+'")]
    Quoted,
    #[regex(r"[0-9][0-9_]*(\.[0-9][0-9_]*)?([eE][+-]?[0-9]+)?")]
    #[regex(r"0[xX][0-9a-fA-F_]+|0[bB][01_]+|[0-9]+#[0-9a-fA-F_]+#")]
    Number,
    #[regex(r#""([^"\\]|\\(.|\n))*""#)]
    Text,
    #[regex(r"[-+*/%&|^!~<>=?:;,.#@$(){}\[\]∀∃]")]
    #[regex(r"::|:>|:>>|::>|:=|=>|\+=>|->|<->|\.\.|\*\*|\?\?|\+\+")]
    #[regex(r"==|!=|<=|>=|===|=!=|!==|<<|>>|>>>|&&|\|\||\|\^")]
    #[regex(r"->:|~>:|~~>:|__>:|___>:")]
    Symbol,
    /// The inside of a GUMBO annex or `language "GUMBO"` comment.
    Gumbo,
    /// The inside of any other annex.
    Annex,
    Unknown,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'s> {
    pub kind: Kind,
    pub text: &'s str,
    pub span: Span,
    /// Whether `/* */` comes before it, which is what ends SysML's `doc` and `comment`.
    pub after_comment: bool,
}

/// What the languages do not agree on.
enum Special {
    Blank(usize),
    Comment(usize),
    /// The range of a block's inside, and the length of the whole.
    Block(Kind, std::ops::Range<usize>, usize),
    Unclosed(&'static str),
}

/// The tokens of `text[within]`. The last is [`Kind::End`].
pub fn tokens<'s>(
    text: &'s str,
    within: Span,
    dialect: Dialect,
) -> Result<Vec<Token<'s>>, Diagnostic> {
    let text = &text[..within.end as usize];
    let last_close = text[within.start as usize..].rfind("*/");
    let last_close = last_close.map(|offset| within.start as usize + offset);
    let (mut counted, mut line) = (within.start as usize, within.line);
    let mut span = |start: usize, end: usize| {
        line += text[counted..start].matches('\n').count() as u32;
        counted = start;
        Span {
            file: within.file,
            start: start as u32,
            end: end as u32,
            line,
        }
    };
    let mut tokens: Vec<Token> = Vec::new();
    let mut at = within.start as usize;
    let mut after_comment = false;
    while at < text.len() {
        let rest = &text[at..];
        let closes = last_close.is_some_and(|close| close > at + 2);
        let (kind, inside, length) = match special(rest, dialect, &tokens, closes) {
            Some(Special::Blank(length)) => {
                at += length;
                continue;
            }
            Some(Special::Comment(length)) => {
                at += length;
                after_comment = true;
                continue;
            }
            Some(Special::Unclosed(closer)) => {
                let message = format!("this is never closed by `{closer}`");
                return Err(Diagnostic::error(span(at, at + 2), message));
            }
            Some(Special::Block(kind, inside, length)) => (kind, inside, length),
            None => {
                let mut lexer = Kind::lexer(rest);
                match lexer.next() {
                    Some(Ok(kind)) => (kind, lexer.span(), lexer.span().end),
                    _ if rest.starts_with('"') => {
                        let message = "this string is never closed";
                        return Err(Diagnostic::error(span(at, at + 1), message));
                    }
                    _ => {
                        let length = rest.ceil_char_boundary(lexer.span().end.max(1));
                        (Kind::Unknown, 0..length, length)
                    }
                }
            }
        };
        tokens.push(Token {
            kind,
            span: span(at + inside.start, at + inside.end),
            text: &rest[inside],
            after_comment: std::mem::take(&mut after_comment),
        });
        at += length;
    }
    // An error at the end points just behind the last token, not at the blank lines after it.
    let end = tokens.last().map_or(within.start, |last| last.span.end) as usize;
    tokens.push(Token {
        kind: Kind::End,
        text: "",
        span: span(end, end),
        after_comment,
    });
    Ok(tokens)
}

fn special(rest: &str, dialect: Dialect, before: &[Token], closes: bool) -> Option<Special> {
    let blank = |c: char| c.is_whitespace() || c == '\u{feff}';
    let line = || Special::Blank(rest.find(['\n', '\r']).unwrap_or(rest.len()));
    let follows = |keyword: &str, name: &str| match before {
        [.., a, b] => a.text.eq_ignore_ascii_case(keyword) && b.text.eq_ignore_ascii_case(name),
        _ => false,
    };
    if rest.starts_with(blank) {
        let length = rest.len() - rest.trim_start_matches(blank).len();
        return Some(Special::Blank(length));
    }
    if let Some(inside) = rest.strip_prefix(r#"""""#) {
        let end = inside.find(r#"""""#);
        return Some(end.map_or(Special::Unclosed(r#"""""#), |end| {
            Special::Block(Kind::Text, 2..end + 4, end + 6)
        }));
    }
    Some(match (dialect, rest.as_bytes()) {
        (Dialect::Aadl, [b'-', b'-', ..]) => line(),
        (Dialect::Aadl, [b'{', b'*', b'*', ..]) => match rest[3..].find("**}") {
            Some(end) if follows("annex", "gumbo") => {
                Special::Block(Kind::Gumbo, 3..end + 3, end + 6)
            }
            Some(end) => Special::Block(Kind::Annex, 3..end + 3, end + 6),
            None => Special::Unclosed("**}"),
        },
        // `//*` opens a note that runs to `*/`, but a row of stars is a banner.
        (Dialect::Sysml, [b'/', b'/', b'*', next, ..]) if closes && *next != b'*' => {
            Special::Blank(rest[3..].find("*/")? + 5)
        }
        (Dialect::Sysml, [b'/', b'/', ..]) => line(),
        (Dialect::Sysml, [b'/', b'*', ..]) if follows("language", "\"gumbo\"") => gumbo(rest),
        (Dialect::Sysml, [b'/', b'*', ..]) => rest[2..]
            .find("*/")
            .map_or(Special::Unclosed("*/"), |end| Special::Comment(end + 4)),
        _ => return None,
    })
}

/// The comment after `language "GUMBO"`, without its braces.
fn gumbo(rest: &str) -> Special {
    let Some(inside) = rest[2..].trim_start().strip_prefix('{') else {
        let end = rest[2..].find("*/");
        return end.map_or(Special::Unclosed("*/"), |end| {
            Special::Block(Kind::Gumbo, 2..end + 2, end + 4)
        });
    };
    let start = rest.len() - inside.len();
    let block = inside.match_indices("*/").find_map(|(end, _)| {
        let length = inside[..end].trim_end().strip_suffix('}')?.len();
        let inside = start..start + length;
        Some(Special::Block(Kind::Gumbo, inside, start + end + 2))
    });
    block.unwrap_or(Special::Unclosed("}*/"))
}

/// The contents of a string or a quoted name.
pub fn unquote(quoted: &str) -> String {
    let mut text = String::new();
    let mut chars = quoted[1..quoted.len() - 1].chars();
    while let Some(c) = chars.next() {
        if c != '\\' {
            text.push(c);
            continue;
        }
        match chars.next() {
            Some('n') => text.push('\n'),
            Some('r') => text.push('\r'),
            Some('t') => text.push('\t'),
            Some(c @ ('"' | '\'' | '\\')) => text.push(c),
            other => text.extend(['\\'].into_iter().chain(other)),
        }
    }
    text
}

/// The value of an integer literal in any of the notations of SysML, AADL and GUMBO.
pub fn integer(literal: &str) -> Option<i128> {
    let literal = literal.replace('_', "").to_ascii_lowercase();
    let (sign, digits) = match literal.strip_prefix('-') {
        Some(digits) => (-1, digits),
        None => (1, literal.strip_prefix('+').unwrap_or(&literal)),
    };
    let (radix, digits) = if let Some(digits) = digits.strip_prefix("0x") {
        (16, digits)
    } else if let Some(digits) = digits.strip_prefix("0b") {
        (2, digits)
    } else if let Some((radix, digits)) = digits.split_once('#') {
        let radix = radix.parse().ok().filter(|radix| (2..=16).contains(radix));
        (radix?, digits.strip_suffix('#')?)
    } else {
        (10, digits)
    };
    let digits = Some(digits).filter(|digits| !digits.starts_with(['+', '-']))?;
    Some(sign * i128::from_str_radix(digits, radix).ok()?)
}
