//! The projects under measurement, and the tool that builds them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use anyhow::{Context, Result, ensure};

/// Each frame of a run but these first ones is measured.
pub const WARM_UP: usize = 10;

pub struct Lab {
    tool: PathBuf,
    pub dir: PathBuf,
    pub profile: bool,
}

/// A project's files, by their paths inside it.
#[derive(Default)]
pub struct Sources(pub BTreeMap<String, String>);

pub struct Build {
    pub project: PathBuf,
    pub dir: PathBuf,
    /// The frames that are measured end before this one, which also ends the log.
    pub frames: usize,
    pub monitored: bool,
}

/// A process that ends with this value.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/.."))
}

/// Runs a command that must succeed, and gives what it printed.
pub fn output(command: &mut Command) -> Result<String> {
    let output = command
        .output()
        .with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

/// Fails if the text has moved on, so that no edit is silently skipped.
pub fn replace(text: &mut String, from: &str, to: &str) -> Result<()> {
    let start = text
        .find(from)
        .with_context(|| format!("there is no `{from}` to replace"))?;
    text.replace_range(start..start + from.len(), to);
    Ok(())
}

impl Sources {
    /// An example, with its heartbeats too far apart to fall in a run.
    pub fn example(name: &str) -> Result<Self> {
        let (root, mut files) = (repository().join("examples").join(name), BTreeMap::new());
        let mut paths = vec![root.join("Cargo.toml"), root.join("gumbomon.toml")];
        for folder in ["model", "src"] {
            for entry in fs::read_dir(root.join(folder))? {
                paths.push(entry?.path());
            }
        }
        for path in paths {
            files.insert(
                path.strip_prefix(&root)?.to_string_lossy().into_owned(),
                fs::read_to_string(&path)?,
            );
        }
        let mut sources = Sources(files);
        let config = sources.file("gumbomon.toml");
        config.truncate(config.find("[scenarios.").unwrap_or(config.len()));
        config.insert_str(0, NO_PROOFS);
        config.push_str(NO_HEARTBEATS);
        Ok(sources)
    }

    pub fn file(&mut self, path: &str) -> &mut String {
        self.0.entry(path.into()).or_default()
    }

    /// Files that have not changed are left alone, and so are not compiled again.
    pub fn write(&self, project: &Path) -> Result<()> {
        for (path, text) in &self.0 {
            let path = project.join(path);
            if !fs::read_to_string(&path).is_ok_and(|old| old == *text) {
                fs::create_dir_all(path.parent().context("a file is in a folder")?)?;
                fs::write(path, text)?;
            }
        }
        Ok(())
    }

    /// Adds to `gumbomon.toml`.
    pub fn configure(mut self, text: &str) -> Self {
        self.file("gumbomon.toml").push_str(text);
        self
    }
}

pub const NO_PROOFS: &str = "elide = \"nothing\"\n";
pub const NO_HEARTBEATS: &str = "[monitor]\nheartbeat_ms = 4000000000\n";

impl Lab {
    pub fn open(tool: &Path, dir: &Path, profile: bool) -> Result<Self> {
        fs::create_dir_all(dir)?;
        Ok(Lab {
            tool: tool.canonicalize()?,
            dir: dir.canonicalize()?,
            profile,
        })
    }

    pub fn tool(&self) -> Command {
        let mut tool = Command::new(&self.tool);
        tool.env("CARGO_TARGET_DIR", &self.dir);
        tool
    }

    pub fn scratch(&self) -> Result<tempfile::TempDir> {
        Ok(tempfile::tempdir_in(&self.dir)?)
    }

    pub fn project(&self, name: &str, sources: &Sources) -> Result<PathBuf> {
        let project = self.dir.join("projects").join(name);
        sources.write(&project)?;
        Ok(project)
    }

    pub fn build(
        &self,
        project: &Path,
        board: &str,
        frames: usize,
        options: &[&str],
    ) -> Result<Build> {
        let mut tool = self.tool();
        tool.arg("build")
            .arg(project)
            .args(["--board", board, "--frames", &frames.to_string()])
            .args(options);
        let mut dir = PathBuf::from(output(&mut tool)?.trim());
        if dir.is_file() {
            dir.pop();
        }
        Ok(Build {
            project: project.into(),
            dir,
            frames,
            monitored: !options.contains(&"--unmonitored"),
        })
    }
}

impl Build {
    pub fn measured(&self) -> std::ops::Range<usize> {
        WARM_UP..self.frames
    }

    pub fn manifest(&self) -> Result<gumbomon_log::Manifest> {
        Ok(serde_json::from_slice(&fs::read(
            self.dir.join(gumbomon_log::MANIFEST),
        )?)?)
    }
}
