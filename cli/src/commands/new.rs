//! `gumbomon new`: makes a project, or adds to one what its model has gained.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use gumbomon_compiler::{Options, read};
use gumbomon_log::printable;
use gumbomon_project::Project;
use gumbomon_scaffold::{Draft, Origin, examples};

use super::{build, generate, load};
use crate::exit::Exit;

/// Make a project from a model or an example, or add skeletons for a project's new threads
#[derive(clap::Args)]
pub struct Args {
    /// The project's folder. No code of yours in it is replaced
    dir: PathBuf,
    /// Copy in this model, a file or a folder, and write a skeleton for each of its threads
    #[arg(long, value_name = "PATH")]
    model: Option<PathBuf>,
    /// The root system, where the model has several
    #[arg(
        long,
        value_name = "NAME",
        requires = "model",
        conflicts_with = "example"
    )]
    system: Option<String>,
    /// Copy this example
    #[arg(long, value_name = "NAME", conflicts_with = "model", value_parser = PossibleValuesParser::new(examples()))]
    example: Option<String>,
}

/// Takes into a project the changes that were made to the model it came from.
fn refresh(dir: &Path, origin: &Origin, system: Option<String>) -> Result<Draft> {
    let project = Project::load(dir)?;
    ensure!(
        system.is_none() || system == project.config.system,
        "{} is a project already: set `system` in its gumbomon.toml",
        dir.display()
    );
    let (mut draft, own) = (Draft::existing(dir), read(&project.model_paths())?);
    if !draft.refresh(&project, &own, origin)? && own != origin.sources() {
        let note = "Keeping the project's model, which has been edited since it was copied";
        writeln!(anstream::stderr(), "{note}")?;
    }
    Ok(draft)
}

pub fn run(args: Args) -> Result<Exit> {
    let (dir, existed) = (&args.dir, Project::is_at(&args.dir));
    let origin = |path: &PathBuf| Origin::new(path, read(std::slice::from_ref(path))?, dir);
    let (draft, model) = match (&args.example, args.model.as_ref().map(origin).transpose()?) {
        (Some(name), _) => (Draft::example(dir, name)?, None),
        (None, Some(origin)) if existed => (refresh(dir, &origin, args.system)?, None),
        (None, Some(origin)) => {
            let root = Options {
                system: args.system,
                thread: None,
            };
            let model = load::sources(origin.sources().to_vec(), &root)?;
            let draft = Draft::from_model(dir, &origin, &model, root.system.as_deref())?;
            (draft, Some(model))
        }
        (None, None) if existed => (Draft::existing(dir), None),
        (None, None) => bail!(
            "say what to make the project from: --model PATH, or --example with one of {}",
            Vec::from_iter(examples()).join(", ")
        ),
    };
    let model = model.map_or_else(|| build::model_of(&Project::load(dir)?, None), Ok)?;
    let finished = draft.finish(&model)?;

    generate::warn_unchecked(&model, &finished.unchecked)?;
    for path in &finished.written {
        writeln!(anstream::stdout(), "{}", printable(&path.to_string_lossy()))?;
    }
    let outcome = match (existed, finished.written.is_empty()) {
        (false, _) => {
            "is ready. In it, `gumbomon run` starts the system and `cargo test` tests each component"
        }
        (true, false) => "is up to date with its model",
        (true, true) => "has a module for every thread",
    };
    writeln!(anstream::stderr(), "{} {outcome}", dir.display())?;
    Ok(Exit::Clean)
}
