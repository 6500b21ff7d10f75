//! Compiles the model that a command names, and shows its diagnostics.

use std::io::Write;
use std::path::PathBuf;

use anyhow::anyhow;
use gumbomon_compiler::{Options, compile, read};
use gumbomon_model::{Model, Source};

/// Compiles files and folders as one model. Its warnings and errors go to standard error.
pub fn model(paths: &[PathBuf], options: &Options) -> anyhow::Result<Model> {
    sources(read(paths)?, options)
}

/// The same, for files that have been read.
pub fn sources(sources: Vec<Source>, options: &Options) -> anyhow::Result<Model> {
    let compiled = compile(sources, options);
    // The stream strips the colours where they are not wanted.
    write!(anstream::stderr(), "{}", compiled.diagnostics.render(true))?;
    compiled
        .model
        .ok_or_else(|| match compiled.diagnostics.error_count() {
            1 => anyhow!("the model has an error"),
            count => anyhow!("the model has {count} errors"),
        })
}
