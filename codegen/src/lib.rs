//! Typed contracts to Rust oracles.

mod boundaries;
mod code;
mod compositions;
mod contract;
pub mod files;
mod functions;
mod harness;
mod names;
mod print;
mod sharing;
mod specs;
mod survey;
mod threads;
mod translate;
mod types;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::{Path, PathBuf};

use gumbomon_model::{Calls, Model, Owner, ThreadId};
use proc_macro2::TokenStream;
use quote::quote;

pub use names::ident;
pub use print::{doc_text, rust_file};
pub use types::rust_type;

use files::{Files, MARK};
use names::Namespace;

/// What shapes the generated crate, apart from the model.
#[derive(Clone, Debug)]
pub struct Options {
    /// The path of the crate that [`runtime_files`] makes, as written in `Cargo.toml`.
    pub runtime: String,
    /// The text of the user's Rust file, where `f__developer_gumbox` is spec function `f`'s body.
    pub specs: Option<String>,
    /// Takes a Boolean spec function with no body as true.
    pub spec_true: bool,
    /// Clauses that are proved, and so left out of `impl Contract`.
    pub elided: BTreeSet<(ThreadId, usize)>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            runtime: "runtime".into(),
            specs: None,
            spec_true: false,
            elided: BTreeSet::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// Something in the model has no Rust form.
    Model(String),
    /// A fault in [`Options::specs`].
    Specs { line: usize, message: String },
}

impl Error {
    /// The message, with a fault in the spec functions placed in the file that they came from.
    pub fn located(&self, specs: Option<&Path>) -> String {
        match (self, specs) {
            (Error::Specs { line, message }, Some(path)) => {
                format!("{}:{line}: {message}", path.display())
            }
            _ => self.to_string(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Model(message) => f.write_str(message),
            Error::Specs { line, message } => {
                write!(f, "line {line} of the spec functions: {message}")
            }
        }
    }
}

impl std::error::Error for Error {}

/// What depends on a spec function with no body, and so cannot be judged.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Unchecked {
    /// By thread and clause index.
    pub clauses: BTreeSet<(ThreadId, usize)>,
    /// By composition and assertion index.
    pub assertions: BTreeSet<(usize, usize)>,
}

pub fn unchecked(model: &Model, options: &Options) -> Result<Unchecked, Error> {
    let bodies = specs::bodies(model, options)?;
    Ok(find_unchecked(model, &bodies))
}

fn find_unchecked(model: &Model, bodies: &specs::Bodies) -> Unchecked {
    let unknown =
        model.functions_reaching(|id| matches!(bodies.get(&id), Some(specs::Body::Missing)));
    let reaches = |calls: BTreeSet<usize>| calls.into_iter().any(|id| unknown[id]);
    let mut found = Unchecked::default();
    for (id, thread) in model.threads.iter().enumerate() {
        let indices = (0..thread.clauses.len()).filter(|&i| reaches(thread.clauses[i].calls()));
        found.clauses.extend(indices.map(|index| (id, index)));
    }
    for (id, composition) in model.compositions.iter().enumerate() {
        let assertions = &composition.assertions;
        let indices = (0..assertions.len()).filter(|&i| reaches(assertions[i].body.calls()));
        found.assertions.extend(indices.map(|index| (id, index)));
    }
    found
}

/// What every part of the generator reads.
struct Context<'a> {
    model: &'a Model,
    options: &'a Options,
    unchecked: Unchecked,
    /// One for each of the model's functions.
    functions: Vec<functions::Translated>,
    /// The functions of each module.
    owned: BTreeMap<functions::Home<'a>, Vec<usize>>,
}

/// The files of the crate `oracles`.
pub fn oracles(model: &Model, options: &Options) -> Result<Files, Error> {
    let bodies = specs::bodies(model, options)?;
    let mut cx = Context {
        model,
        options,
        unchecked: find_unchecked(model, &bodies),
        functions: Vec::new(),
        owned: BTreeMap::new(),
    };
    for (id, function) in model.functions.iter().enumerate() {
        let translated = functions::translate(&cx, id, bodies.get(&id))?;
        cx.functions.push(translated);
        let home = functions::Home::of(model, function);
        cx.owned.entry(home).or_default().push(id);
    }

    let mut packages = BTreeMap::<&str, (Vec<usize>, _)>::new();
    for (id, def) in model.types.iter().enumerate() {
        let package = packages.entry(&def.package).or_insert((vec![], def.span));
        package.0.push(id);
    }
    for function in &model.functions {
        if let Owner::Library(package) = &function.owner {
            packages.entry(package).or_insert((vec![], function.span));
        }
    }

    let mut files = Files::new();
    let mut root = Namespace::new(model, ROOT_NAMES);
    let mut modules = Vec::new();
    let mut add = |folder: &str, name: proc_macro2::Ident, items: TokenStream| {
        let path = format!("{folder}/{}.rs", name.to_string().trim_start_matches("r#"));
        files.insert(PathBuf::from("src").join(&path), rust_file(items));
        modules.push(quote!(#[path = #path] pub mod #name;));
    };
    for (package, (ids, span)) in packages {
        let name = root.declare(package, span)?;
        add("packages", name, types::package(&cx, package, &ids)?);
    }
    for (id, thread) in model.threads.iter().enumerate() {
        let name = root.declare(&thread.name, thread.span)?;
        add("threads", name, threads::module(&cx, id)?);
    }
    files.insert(
        "src/compositions.rs".into(),
        rust_file(compositions::module(&cx)?),
    );
    if let Some(text) = &options.specs {
        files.insert("src/specs.rs".into(), specs::module(text));
        modules.push(quote!(
            mod specs;
        ));
    }
    files.insert("src/lib.rs".into(), rust_file(library(&cx, &modules)));
    files.insert("Cargo.toml".into(), manifest(options));
    Ok(files)
}

/// The names that `lib.rs` has taken.
const ROOT_NAMES: &str = "Cells Component Contract Memo Truth Verdicts compositions \
                          gumbomon_oracle proptest specs";

fn library(cx: &Context, modules: &[TokenStream]) -> TokenStream {
    let memo = functions::memo(cx);
    quote! {
        //! The model's types, and an oracle for each of its contracts.
        #![no_std]
        #![recursion_limit = "65536"]
        #![doc = "~ Names are the model's, and parameters are HAMR's whether or not they are used."]
        #![allow(nonstandard_style, unused_variables, clippy::too_many_arguments)]
        #![allow(confusable_idents, mixed_script_confusables, uncommon_codepoints)]
        #![doc = "~ Expressions keep the shape that the contracts give them."]
        #![allow(unused_comparisons, invalid_nan_comparisons, clippy::style, clippy::complexity)]
        #![allow(
            clippy::absurd_extreme_comparisons,
            clippy::approx_constant,
            clippy::bad_bit_mask,
            clippy::cast_nan_to_int,
            clippy::eq_op,
            clippy::erasing_op,
            clippy::if_same_then_else,
            clippy::ifs_same_cond,
            clippy::impossible_comparisons,
            clippy::ineffective_bit_mask,
            clippy::overly_complex_bool_expr,
            clippy::redundant_comparisons,
            clippy::reversed_empty_ranges
        )]

        pub use gumbomon_oracle::{Cells, Component, Contract, Truth, Verdicts};
        #[cfg(feature = "testing")]
        pub use gumbomon_oracle::proptest;
        #[doc(hidden)]
        pub use gumbomon_oracle;
        #(#modules)*
        pub mod compositions;
        #memo
    }
}

fn manifest(options: &Options) -> String {
    let runtime = options.runtime.replace('\\', r"\\").replace('"', r#"\""#);
    format!(
        r#"# {MARK}
[package]
name = "oracles"
version = "0.1.0"
edition = "2024"
publish = false

[features]
# The contract test harness and its proptest strategies, which need the standard library.
testing = ["gumbomon-oracle/testing"]

[dependencies]
gumbomon-oracle = {{ path = "{runtime}" }}
"#
    )
}

/// The files of the crate `gumbomon-oracle`, which [`oracles`] depends on.
pub fn runtime_files() -> Files {
    macro_rules! embed {
        ($($comment:literal $path:literal),*) => {
            [$(($path, $comment, include_str!(concat!("../../oracle-lib/", $path)))),*]
        };
    }
    let sources = embed!(
        "#" "Cargo.toml",
        "//" "src/cells.rs",
        "//" "src/contract.rs",
        "//" "src/harness.rs",
        "//" "src/lib.rs",
        "//" "src/logic.rs",
        "//" "src/strategy.rs"
    );
    (sources.map(|(path, comment, text)| (path.into(), format!("{comment} {MARK}\n{text}")))).into()
}
