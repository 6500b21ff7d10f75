//! A project folder, and errors that point into its `gumbomon.toml`.

use std::fmt::Display;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use gumbomon_log::printable;
use gumbomon_model::{Model, ThreadId};
use serde::Deserialize;
use toml::Spanned;

use crate::config::{self, Config, Name};
use crate::scenario::MONITOR;

pub const CONFIG: &str = "gumbomon.toml";

pub struct Project {
    /// Absolute.
    pub dir: PathBuf,
    pub config: Config,
    /// The file's path as the user gave it, and its text.
    shown: PathBuf,
    text: String,
    places: Places,
}

#[derive(Deserialize)]
struct Versioned {
    version: Spanned<i64>,
}

/// Where the file has the keys that [`Config`] gives as plain values.
#[derive(Deserialize)]
struct Places {
    model: Option<Spanned<Vec<Spanned<PathBuf>>>>,
    specs: Option<Spanned<PathBuf>>,
    system: Option<Name>,
}

/// Cargo has its own use for files of these names.
const NOT_MODULES: [&str; 2] = ["lib", "main"];

fn located(path: &Path, text: &str, span: Range<usize>, message: impl Display) -> anyhow::Error {
    let before = text.get(..span.start).unwrap_or(text);
    let number = 1 + before.matches('\n').count();
    let line = printable(text.lines().nth(number - 1).unwrap_or("").trim());
    anyhow!(
        "{}:{number}: {}\n  {line}",
        path.display(),
        printable(message.to_string().trim_end())
    )
}

/// ", did you mean …?" for the likeliest of `known`, or else a list of them.
pub(crate) fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known = Vec::from_iter(known);
    let likeness = |known: &str| strsim::jaro_winkler(name, known);
    match known
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
    {
        Some(best) if likeness(best) > 0.85 => format!("; did you mean `{best}`?"),
        Some(_) => format!("; there are: {}", known.join(", ")),
        None => String::new(),
    }
}

impl Project {
    pub fn is_at(dir: &Path) -> bool {
        dir.join(CONFIG).is_file()
    }

    pub fn load(dir: &Path) -> Result<Project> {
        let shown = dir.join(CONFIG);
        if !Self::is_at(dir) {
            bail!(
                "{} is not a project: it has no {CONFIG}. `gumbomon new` makes one",
                dir.display()
            );
        }
        let text = fs::read_to_string(&shown)
            .with_context(|| format!("cannot read {}", shown.display()))?;
        let syntax = |error: toml::de::Error| {
            located(&shown, &text, error.span().unwrap_or(0..0), error.message())
        };
        // The version comes first: a newer file's unknown keys are not the user's mistake.
        let Versioned { version } = toml::from_str(&text).map_err(syntax)?;
        if *version.get_ref() != config::VERSION {
            let message = format!(
                "this gumbomon reads projects of version {}, not {version}",
                config::VERSION
            );
            return Err(located(&shown, &text, version.span(), message));
        }
        let config = toml::from_str(&text).map_err(syntax)?;
        let places = toml::from_str(&text).map_err(syntax)?;
        let project = Project {
            dir: fs::canonicalize(dir)?,
            config,
            shown,
            text,
            places,
        };
        project.check_names()?;
        Ok(project)
    }

    /// Checks what can be checked without the model.
    fn check_names(&self) -> Result<()> {
        if let Some(paths) = &self.places.model {
            if paths.get_ref().is_empty() {
                return Err(self.error(paths, "`model` names no file or folder"));
            }
            for path in paths.get_ref() {
                fs::metadata(self.dir.join(path.get_ref()))
                    .map_err(|error| self.unreadable(path, error))?;
            }
        }
        let threads = self.config.threads.values();
        for module in threads.filter_map(|thread| thread.module.as_ref()) {
            let name = module.get_ref().as_str();
            let in_rust = gumbomon_codegen::ident(name).to_string();
            if in_rust.trim_start_matches("r#") != name || NOT_MODULES.contains(&name) {
                let message =
                    format!("`{name}` is not a module's name, as `pump` is for src/pump.rs");
                return Err(self.error(module, message));
            }
        }
        Ok(())
    }

    fn unreadable(&self, path: &Spanned<PathBuf>, error: std::io::Error) -> anyhow::Error {
        let name = path.get_ref().display();
        self.error(path, format!("cannot read {name}: {error}"))
    }

    /// An error for a root system that the compiler could not settle on, if this file names one.
    pub fn system_error(&self) -> Option<anyhow::Error> {
        let name = self.places.system.as_ref()?;
        Some(self.error(name, "`system` does not pick one system of the model"))
    }

    /// An error at a place in `gumbomon.toml`.
    pub fn error<T>(&self, at: &Spanned<T>, message: impl Display) -> anyhow::Error {
        located(&self.shown, &self.text, at.span(), message)
    }

    pub fn model_paths(&self) -> Vec<PathBuf> {
        let dir = self.shown.parent().unwrap_or(&self.dir);
        self.config
            .model
            .iter()
            .map(|path| dir.join(path))
            .collect()
    }

    /// The text of the file with the spec functions' bodies.
    pub fn specs(&self) -> Result<Option<String>> {
        let read = |path: &Spanned<PathBuf>| {
            fs::read_to_string(self.dir.join(path.get_ref()))
                .map_err(|error| self.unreadable(path, error))
        };
        self.places.specs.as_ref().map(read).transpose()
    }

    pub fn thread(&self, model: &Model, name: &Name) -> Result<ThreadId> {
        self.thread_called(model, name, name.get_ref())
    }

    /// The thread called `name`, which is part of what is written `at`.
    pub(crate) fn thread_called(&self, model: &Model, at: &Name, name: &str) -> Result<ThreadId> {
        model.thread_named(name).ok_or_else(|| {
            let known = model.threads.iter().map(|thread| thread.name.as_str());
            self.error(
                at,
                format!(
                    "the model has no thread `{name}`{}",
                    suggestion(name, known)
                ),
            )
        })
    }

    /// Checks the threads that the scenarios name, so that a misspelling does not wait for its scenario's run.
    pub(crate) fn check_scenarios(&self, model: &Model) -> Result<()> {
        for scenario in self.config.scenarios.values() {
            let targets = scenario.faults.iter().map(|fault| &fault.thread);
            let targets = targets.chain(scenario.cores.keys());
            let expected = scenario.expect.iter().map(|it| [&it.thread, &it.blame]);
            let reacting = scenario.reactions.iter().map(|it| [&it.thread, &it.to]);
            targets
                .filter(|name| name.get_ref() != MONITOR)
                .chain(expected.chain(reacting).flatten().flatten())
                .try_for_each(|name| self.thread(model, name).map(drop))?;
        }
        Ok(())
    }

    pub fn thread_config(&self, thread: &str) -> Option<&config::Thread> {
        self.config.threads.get(thread)
    }

    /// The name of the module that implements a thread.
    pub fn module(&self, thread: &str) -> String {
        let named = self
            .thread_config(thread)
            .and_then(|config| config.module.as_ref());
        match named.map(|module| module.get_ref()) {
            None if NOT_MODULES.contains(&thread) => format!("{thread}_thread"),
            named => gumbomon_codegen::ident(named.map_or(thread, |name| name)).to_string(),
        }
    }

    /// The file of that module, whether or not it exists.
    pub fn source(&self, thread: &str) -> PathBuf {
        let module = self
            .dir
            .join("src")
            .join(self.module(thread).trim_start_matches("r#"));
        let nested = module.join("mod.rs");
        if nested.exists() {
            nested
        } else {
            module.with_extension("rs")
        }
    }

    /// Where the tool keeps what it builds for this project.
    pub fn out_dir(&self) -> PathBuf {
        self.dir.join("target").join("gumbomon")
    }

    /// The folder with a subfolder for each build, named by its ID.
    pub fn builds_dir(&self) -> PathBuf {
        self.out_dir().join("builds")
    }
}
