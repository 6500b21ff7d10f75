//! Reads a thread's Rust module, in the subset that `docs/check.md` describes.
//!
//! The module is trusted to compile, so borrows are not checked. Whatever could change the meaning
//! of code inside the subset, such as an unknown macro or glob import, puts the module outside it.

mod calls;
mod exprs;
mod items;
mod machine;
mod names;
mod operators;
mod patterns;
mod tree;
mod types;

#[cfg(test)]
mod agreement;

use std::collections::BTreeSet;

use gumbomon_model::{Model, ThreadId};
use proc_macro2::{TokenStream, TokenTree};
use syn::spanned::Spanned;

pub use machine::Effects;
pub use tree::Program;

use items::Reader;

const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The deepest nesting of brackets, and of expressions, types and calls together.
const MAX_DEPTH: usize = 256;
/// The most tokens between two commas or semicolons. The parser may recurse on each.
const MAX_RUN: usize = 4096;

/// A form outside the subset.
#[derive(Clone, Debug)]
pub struct Unsupported {
    pub form: String,
    pub line: usize,
}

type Result<T> = std::result::Result<T, Unsupported>;

fn unsupported<T>(form: impl Into<String>, line: usize) -> Result<T> {
    Err(Unsupported {
        form: form.into(),
        line,
    })
}

fn line(syntax: &impl Spanned) -> usize {
    syntax.span().start().line
}

impl From<syn::Error> for Unsupported {
    fn from(error: syn::Error) -> Self {
        Unsupported {
            form: format!("code that does not parse ({error})"),
            line: error.span().start().line,
        }
    }
}

/// A thread's `initialize` and `compute`.
pub fn read(
    model: &Model,
    thread: ThreadId,
    source: &str,
    faults: &BTreeSet<(ThreadId, String)>,
) -> [Result<Program>; 2] {
    let read = || {
        let file = parse(source);
        let reader = || {
            Reader::new(
                model,
                thread,
                faults,
                file.as_ref().map_err(Unsupported::clone)?,
            )
        };
        [
            reader().and_then(Reader::initialize),
            reader().and_then(Reader::compute),
        ]
    };
    // Parsing and lowering both recurse.
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(crate::runner::STACK_BYTES);
        let reader = builder
            .spawn_scoped(scope, read)
            .expect("a thread can be started");
        reader
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

fn parse(source: &str) -> Result<syn::File> {
    if source.len() > MAX_SOURCE_BYTES {
        return unsupported(format!("a module of more than {MAX_SOURCE_BYTES} bytes"), 1);
    }
    let tokens: TokenStream = source.parse().map_err(syn::Error::from)?;
    let mut pending = vec![(tokens.clone(), 0, 0)];
    while let Some((tokens, depth, outer_run)) = pending.pop() {
        let mut run = outer_run;
        for token in tokens {
            run += 1;
            if depth > MAX_DEPTH || run > MAX_RUN {
                return unsupported("code that is nested this deeply", token.span().start().line);
            }
            match token {
                TokenTree::Group(group) => pending.push((group.stream(), depth + 1, run)),
                TokenTree::Punct(mark) if matches!(mark.as_char(), ',' | ';') => run = outer_run,
                TokenTree::Ident(word) if word == "pub" => run = outer_run,
                _ => {}
            }
        }
    }
    Ok(syn::parse2(tokens)?)
}
