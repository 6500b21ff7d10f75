//! The compiler, from text to typed form.

mod corpus;
mod files;
mod fixtures;
mod fuzz;
mod limits;
mod outline;
mod roots;
mod valid;

use gumbomon_compiler::{Compiled, Options, compile};
use gumbomon_model::Source;

/// Compiles, and checks any model that comes out against the rules of the typed form.
fn checked(sources: Vec<Source>, options: &Options) -> Compiled {
    let compiled = compile(sources, options);
    assert_eq!(
        compiled.model.is_none(),
        compiled.diagnostics.error_count() > 0
    );
    compiled.model.iter().for_each(valid::check);
    compiled
}

fn source(path: &str, text: impl Into<String>) -> Source {
    let (path, text) = (path.to_owned(), text.into());
    Source { path, text }
}

fn compile_text(path: &str, text: impl Into<String>) -> Compiled {
    checked(vec![source(path, text)], &Options::default())
}

#[track_caller]
fn model_of(compiled: Compiled) -> gumbomon_model::Model {
    let errors = compiled.diagnostics.render(false);
    compiled.model.unwrap_or_else(|| panic!("{errors}"))
}
