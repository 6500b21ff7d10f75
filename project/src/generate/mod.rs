//! Writes a planned system as Rust and as a Microkit system description.

mod domains;
pub mod tables;
mod xml;

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use gumbomon_codegen::files::Files;
use gumbomon_codegen::{Error, Options, Unchecked};

pub use domains::BUILD_SCRIPT;
pub(crate) use domains::SIM;
pub use xml::{DUMP_BASE, dumped, system_xml};

use crate::plan::{Memory, Plan};
use crate::{Project, embedded};

/// The folder of a project that has its generated code.
pub const GENERATED: &str = "generated";

pub fn below(folder: &str, files: Files) -> impl Iterator<Item = (std::path::PathBuf, String)> {
    files
        .into_iter()
        .map(move |(path, text)| (Path::new(folder).join(path), text))
}

/// A string as TOML writes it.
pub fn toml_string(text: &str) -> String {
    toml::Value::from(text).to_string()
}

/// The project's own `Cargo.toml`.
pub(crate) fn cargo_manifest(project: &Project) -> Result<toml::Table> {
    let path = project.dir.join("Cargo.toml");
    let text = std::fs::read_to_string(&path)
        .with_context(|| format!("cannot read {}", path.display()))?;
    text.parse()
        .with_context(|| format!("cannot read {}", path.display()))
}

/// The crates `oracles` and `pds`, and what they could not check.
///
/// `runtime` is the folder of the run-time crates as seen from either, and `components` is the
/// dependency on the crate with the project's modules.
pub(crate) fn crates(
    project: &Project,
    plan: &Plan,
    options: Options,
    runtime: &str,
    components: &str,
) -> Result<(Files, Unchecked)> {
    let model = plan.watching.model;
    let options = Options {
        runtime: format!("{runtime}/oracle-lib"),
        specs: project.specs()?,
        ..options
    };
    let specs = (project.config.specs.as_ref()).map(|path| project.dir.join(path));
    let located = |error: Error| anyhow!(error.located(specs.as_deref()));
    let oracles = gumbomon_codegen::oracles(model, &options).map_err(located)?;
    let unchecked = gumbomon_codegen::unchecked(model, &options).map_err(located)?;
    let pds = domains::files(
        plan,
        &Memory::new(plan, None),
        &unchecked,
        runtime,
        components,
    );
    Ok((
        below("oracles", oracles).chain(below("pds", pds)).collect(),
        unchecked,
    ))
}

/// What a project's `generated` folder holds: the code that its components are tested against, and
/// that a reader can follow. Builds use the same code, from a folder of their own.
pub fn project_files(project: &Project, plan: &Plan) -> Result<(Files, Unchecked)> {
    project.check_scenarios(plan.watching.model)?;
    let manifest = cargo_manifest(project)?;
    let name = manifest
        .get("package")
        .and_then(|package| package.get("name")?.as_str());
    let name = name.with_context(|| {
        format!(
            "{} names no package",
            project.dir.join("Cargo.toml").display()
        )
    })?;
    let components = format!("{{ package = {}, path = \"../..\" }}", toml_string(name));
    let (mut files, unchecked) =
        crates(project, plan, Options::default(), "../runtime", &components)?;
    // Cargo tells crates apart by name, version and path within the project. Projects that share a
    // target folder would otherwise be tested against one another's oracles.
    let oracles = files.iter().filter(|(path, _)| path.starts_with("oracles"));
    let version = format!(
        "version = \"0.1.0+{:016x}\"",
        crate::build::hash(oracles.map(|(_, text)| text))
    );
    if let Some(manifest) = files.get_mut(Path::new("oracles/Cargo.toml")) {
        *manifest = manifest.replacen("version = \"0.1.0\"", &version, 1);
    }
    files.extend(below("runtime", embedded::runtime()));
    let ignored = format!(
        "# {}\n/runtime/\n/pds/Cargo.lock\n/pds/target/\n",
        gumbomon_codegen::files::MARK
    );
    files.insert(".gitignore".into(), ignored);
    Ok((files, unchecked))
}
