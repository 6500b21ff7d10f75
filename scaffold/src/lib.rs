//! Makes a new project, from a model or an example, and adds to it as its model grows.

mod changes;
mod origin;
mod skeleton;

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use gumbomon_codegen::{Unchecked, files};
use gumbomon_model::{Model, Source};
use gumbomon_project::generate::{GENERATED, project_files, toml_string};
use gumbomon_project::plan::Plan;
use gumbomon_project::{CONFIG, Project, config};

use changes::Changes;
use origin::MODEL;
pub use origin::Origin;

type Example = (&'static str, &'static [(&'static str, &'static [u8])]);
const EXAMPLES: &[Example] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

const SPECS: &str = "specs.rs";
const LIBRARY: &str =
    "//! A module for each thread of the model.\n#![cfg_attr(not(test), no_std)]\n\n";

/// The names that [`Draft::example`] takes.
pub fn examples() -> impl Iterator<Item = &'static str> {
    EXAMPLES.iter().map(|(name, _)| *name)
}

/// A project that is being made or added to. Dropping it unfinished undoes every change.
pub struct Draft {
    dir: PathBuf,
    changes: Changes,
}

pub struct Finished {
    /// The user's files that were made or added to.
    pub written: Vec<PathBuf>,
    pub unchecked: Unchecked,
}

/// A package name from the folder's. The suffix keeps it clear of keywords and of its dependencies.
fn package_name(dir: &Path) -> Result<String> {
    let dir = fs::canonicalize(dir)?;
    let name = dir.file_name().unwrap_or_default().to_string_lossy();
    let name = name.trim_start_matches(|c: char| !c.is_ascii_alphabetic());
    let words = name.split(|c: char| !c.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).chain(["components"]);
    Ok(Vec::from_iter(words).join("-").to_ascii_lowercase())
}

/// The text of a file that may not exist.
fn read(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => (text.map(Some)).with_context(|| format!("cannot read {}", path.display())),
    }
}

/// Whether Rust source has a line `mod NAME;` or `mod NAME {`, outside a line comment.
fn declares(source: &str, module: &str) -> bool {
    let code = source.lines().filter_map(|line| line.split("//").next());
    let words = code.flat_map(|code| code.split([' ', '\t', ';', '{']));
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    words.windows(2).any(|pair| pair == ["mod", module])
}

impl Draft {
    /// Starts from the project that is in `dir`.
    pub fn existing(dir: &Path) -> Draft {
        let (dir, changes) = (dir.into(), Changes::default());
        Draft { dir, changes }
    }

    fn empty(dir: &Path) -> Result<Draft> {
        let mut draft = Draft::existing(dir);
        draft.changes.folder(dir)?;
        if dir.join(".gitignore").symlink_metadata().is_err() {
            draft.create(".gitignore", "/target/\n")?;
        }
        Ok(draft)
    }

    pub fn example(dir: &Path, name: &str) -> Result<Draft> {
        let example = EXAMPLES.iter().find(|(known, _)| *known == name);
        let (_, files) = example.with_context(|| format!("there is no example `{name}`"))?;
        ensure!(
            !Project::is_at(dir),
            "{} is a project already; copy the example to another folder",
            dir.display()
        );
        let mut draft = Draft::empty(dir)?;
        for (path, bytes) in *files {
            draft.create(path, bytes)?;
        }
        Ok(draft)
    }

    /// `model` is what `origin` compiles to, with `system` as its root if one was named.
    pub fn from_model(
        dir: &Path,
        origin: &Origin,
        model: &Model,
        system: Option<&str>,
    ) -> Result<Draft> {
        let mut draft = Draft::empty(dir)?;
        let below = origin.below(dir);
        if below.is_none() {
            let folder = dir.join(MODEL);
            // Whatever else is there would become part of the model.
            ensure!(
                !folder
                    .read_dir()
                    .is_ok_and(|mut entries| entries.next().is_some()),
                "{} is in the way of the model's copy",
                folder.display()
            );
            origin.copy(&folder, &mut draft.changes)?;
        }
        let path = below.unwrap_or(MODEL.into());
        let system = system.map(|name| format!("system = {}\n", toml_string(name)));
        let thread = model.threads.first().map_or("", |thread| &thread.name);
        let hints = include_str!("../templates/gumbomon.toml.in");
        let config = format!(
            "version = {}\nmodel = [{}]\n{}{}",
            config::VERSION,
            toml_string(&path.to_string_lossy()),
            system.unwrap_or_default(),
            hints.replace("{thread}", &toml_string(&gumbomon_log::printable(thread))),
        );
        draft.create(CONFIG, config)?;
        let manifest = include_str!("../templates/Cargo.toml.in");
        draft.create(
            "Cargo.toml",
            manifest.replace("{name}", &package_name(dir)?),
        )?;
        draft.create("src/lib.rs", LIBRARY)?;
        Ok(draft)
    }

    /// Copies `origin` over the project's `own` model if it is newer, and says whether it was.
    pub fn refresh(&mut self, project: &Project, own: &[Source], origin: &Origin) -> Result<bool> {
        let paths = project.model_paths();
        let newer = origin.is_newer(own, &paths)?;
        if newer {
            origin.replace(own, &paths[0], &mut self.changes)?;
        }
        Ok(newer)
    }

    fn create(&mut self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
        self.changes.create(&self.dir.join(path), contents)
    }

    /// Gives each thread with no module a skeleton.
    fn add_components(&mut self, project: &Project, model: &Model) -> Result<()> {
        let path = self.dir.join("src/lib.rs");
        let library = read(&path)?.with_context(|| format!("{} is missing", path.display()))?;
        let mut undeclared = BTreeSet::new();
        for (id, thread) in model.threads.iter().enumerate() {
            let (source, module) = (project.source(&thread.name), project.module(&thread.name));
            if !source.exists() {
                self.create(
                    source.strip_prefix(&project.dir)?,
                    skeleton::component(model, id),
                )?;
            }
            if !declares(&library, &module) {
                undeclared.insert(module);
            }
        }
        let added = String::from_iter(undeclared.iter().map(|name| skeleton::declaration(name)));
        if !added.is_empty() {
            self.changes
                .insert(&path, &library, library.len(), &added)?;
        }
        Ok(())
    }

    /// Gives each spec function a place for its body.
    fn add_specs(&mut self, project: &Project, model: &Model) -> Result<()> {
        if model
            .functions
            .iter()
            .all(|function| function.body.is_some())
        {
            return Ok(());
        }
        let config = &project.config;
        if config.specs.is_none() {
            let path = self.dir.join(CONFIG);
            let (text, key) = (fs::read_to_string(&path)?, format!("specs = \"{SPECS}\"\n"));
            self.changes
                .insert(&path, &text, config.version.span().start, &key)?;
        }
        let path = self
            .dir
            .join(config.specs.as_deref().unwrap_or(SPECS.as_ref()));
        let existing = read(&path)?;
        let stubs = skeleton::specs(model, existing.as_deref().unwrap_or(""));
        match existing {
            None => self
                .changes
                .create(&path, [skeleton::SPECS_HEADING, &stubs].concat()),
            Some(_) if stubs.is_empty() => Ok(()),
            Some(text) => self.changes.insert(&path, &text, text.len(), &stubs),
        }
    }

    /// Adds what `model`, the project's, needs and the project lacks, and generates its code.
    pub fn finish(mut self, model: &Model) -> Result<Finished> {
        let project = Project::load(&self.dir)?;
        let plan = Plan::new(&project, model, &Default::default())?;
        self.add_components(&project, model)?;
        self.add_specs(&project, model)?;
        let (generated, unchecked) = project_files(&Project::load(&self.dir)?, &plan)?;
        // This is all or nothing by itself, so it comes last.
        files::write(&self.dir.join(GENERATED), &generated)?;
        let written = self.changes.keep();
        Ok(Finished { written, unchecked })
    }
}
