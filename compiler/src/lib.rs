//! SysML v2 and AADL text to typed contracts.
//!
//! `syntax` parses both languages to one tree. `structure` resolves its names, inheritance and
//! instances. `lower` builds the typed form from those, and has `check` type each expression.

mod check;
mod diagnostics;
pub mod limits;
mod lower;
mod read;
mod standard;
mod structure;
mod syntax;
mod table;

use gumbomon_model::{Model, Source};

pub use diagnostics::{Diagnostic, Diagnostics, Severity};
pub use read::{ReadError, read};

/// Which system to instantiate, where a model has several.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The root system, by its name or its qualified name.
    pub system: Option<String>,
    /// A thread instance: of several systems, one that holds it is chosen.
    pub thread: Option<String>,
}

#[derive(Debug)]
pub struct Compiled {
    /// `None` if there is any error.
    pub model: Option<Model>,
    pub diagnostics: Diagnostics,
}

/// Compiles the sources as one model. Each one's extension gives its language.
pub fn compile(sources: Vec<Source>, options: &Options) -> Compiled {
    let mut found = Vec::new();
    let model = syntax::parse(&sources, &mut found).and_then(|mut tree| {
        let builtins = standard::install(&mut tree);
        let catalog = structure::Catalog::new(&tree, builtins, &mut found);
        lower::model(&catalog, options, &mut found)
    });
    let diagnostics = Diagnostics::new(found, &sources);
    Compiled {
        model: model
            .filter(|_| diagnostics.error_count() == 0)
            .map(|model| Model { sources, ..model }),
        diagnostics,
    }
}
