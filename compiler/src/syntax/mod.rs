//! Text to syntax trees. Both languages give one kind of [`Tree`], with GUMBO blocks in it.

mod aadl;
pub mod contract;
mod cursor;
mod expression;
mod gumbo;
mod lexer;
mod sysml;
pub mod tree;
mod value;

use gumbomon_model::{Source, Span};

use crate::Diagnostic;
use crate::limits::MAX_FILE_BYTES;
use cursor::Cursor;
pub use lexer::integer;
use tree::Tree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sysml,
    Aadl,
}

impl Dialect {
    /// The language that a file's extension stands for.
    pub fn of(path: &str) -> Option<Dialect> {
        match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "sysml" => Some(Dialect::Sysml),
            "aadl" => Some(Dialect::Aadl),
            _ => None,
        }
    }

    /// What is equal for two spellings of one name.
    pub fn key(self, name: &str) -> String {
        match self {
            Dialect::Sysml => name.to_owned(),
            Dialect::Aadl => name.to_lowercase(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// Names joined by `::`, or by `.` where they lead through instances. Never empty.
#[derive(Clone, Debug)]
pub struct Path(pub Vec<Name>);

impl Path {
    pub fn last(&self) -> &Name {
        &self.0[self.0.len() - 1]
    }

    pub fn span(&self) -> Span {
        join(self.0[0].span, self.last().span)
    }

    pub fn join(&self, separator: &str) -> String {
        let parts: Vec<_> = self.0.iter().map(|name| name.text.as_str()).collect();
        parts.join(separator)
    }
}

/// From the start of one span to the end of a later one.
pub fn join(first: Span, last: Span) -> Span {
    Span {
        end: last.end.max(first.end),
        ..first
    }
}

/// Parses every file. There is no tree if one is so damaged that parts of it were not read, since
/// everything that refers to those parts would be reported as well.
pub fn parse(sources: &[Source], found: &mut Vec<Diagnostic>) -> Option<Tree> {
    let mut tree = Tree::new();
    let mut whole = true;
    for (file, source) in sources.iter().enumerate() {
        let dialect = Dialect::of(&source.path).filter(|_| source.text.len() <= MAX_FILE_BYTES);
        let Some(dialect) = dialect else {
            let (path, limit) = (&source.path, MAX_FILE_BYTES >> 20);
            let message = format!("{path} is not a .sysml or .aadl file of at most {limit} MiB");
            found.push(Diagnostic::error(None, message));
            whole = false;
            continue;
        };
        let span = Span {
            file: file as u32,
            start: 0,
            end: source.text.len() as u32,
            line: 1,
        };
        let Some(mut cursor) = Cursor::new(&source.text, span, dialect, found) else {
            whole = false;
            continue;
        };
        match dialect {
            Dialect::Sysml => sysml::file(&mut cursor, &mut tree),
            Dialect::Aadl => aadl::file(&mut cursor, &mut tree),
        }
        whole &= !cursor.gave_up;
    }
    whole.then_some(tree)
}
