//! SysML v2 and AADL text to typed contracts.
#![allow(dead_code)]

mod diagnostics;
pub mod limits;
mod read;
mod syntax;

use gumbomon_model::{Model, Source};

pub use diagnostics::{Diagnostic, Diagnostics, Severity};
pub use read::{ReadError, read};

/// Which system to instantiate, where a model has several.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The root system, by its name or its qualified name.
    pub system: Option<String>,
    /// A thread instance that the root system must hold.
    pub thread: Option<String>,
}

#[derive(Debug)]
pub struct Compiled {
    /// `None` if there is any error.
    pub model: Option<Model>,
    pub diagnostics: Diagnostics,
}

pub fn compile(sources: Vec<Source>, _options: &Options) -> Compiled {
    let found = vec![Diagnostic::error(None, "the compiler is not written yet")];
    Compiled { model: None, diagnostics: Diagnostics::new(found, &sources) }
}
