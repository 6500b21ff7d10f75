//! A Cargo workspace of generated crates, kept between runs so that only changes are compiled.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use gumbomon_codegen::files::{self, Files, MARK};
use gumbomon_codegen::{Options, oracles, runtime_files};
use gumbomon_model::Model;

pub struct Scratch {
    dir: PathBuf,
    files: Files,
    crates: Vec<String>,
}

impl Scratch {
    pub fn new(name: &str) -> Scratch {
        let mut scratch = Scratch {
            dir: Path::new(env!("CARGO_TARGET_TMPDIR"))
                .join("contracts")
                .join(name),
            files: Files::new(),
            crates: Vec::new(),
        };
        scratch.extend("runtime", runtime_files());
        scratch
    }

    fn extend(&mut self, folder: &str, files: Files) {
        let files = files.into_iter();
        self.files
            .extend(files.map(|(path, text)| (Path::new(folder).join(path), text)));
    }

    /// Adds a model's oracles as the crate `name`.
    pub fn add(&mut self, name: &str, model: &Model, options: Options) {
        let runtime = "../../runtime".into();
        let mut files = oracles(model, &Options { runtime, ..options }).unwrap();
        let manifest = files.get_mut(Path::new("Cargo.toml")).unwrap();
        *manifest = manifest.replace("\"oracles\"", &format!("{name:?}"));
        self.extend(&format!("crates/{name}"), files);
        self.crates.push(name.into());
    }

    pub fn add_file(&mut self, path: &str, text: &str) {
        self.files.insert(path.into(), format!("// {MARK}\n{text}"));
    }

    /// Writes the workspace, with a program `driver` that depends on every crate.
    pub fn write(&mut self, main: &str, features: &[&str]) {
        let mut manifest = format!(
            "# {MARK}\n[workspace]\n[profile.dev]\ndebug = false\nincremental = false\n\
             [package]\nname = \"driver\"\nedition = \"2024\"\n[dependencies]\n\
             gumbomon-oracle = {{ path = \"runtime\" }}\n"
        );
        for name in &self.crates {
            writeln!(
                manifest,
                "{name} = {{ path = \"crates/{name}\", features = {features:?} }}"
            )
            .unwrap();
        }
        self.files.insert("Cargo.toml".into(), manifest);
        self.add_file("src/main.rs", main);
        files::write(&self.dir, &self.files).unwrap();
    }

    /// A Cargo command in the workspace, with warnings as errors.
    pub fn cargo(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO"));
        command.current_dir(&self.dir).arg("--quiet").args(args);
        command.env("CARGO_TARGET_DIR", self.dir.join("target"));
        command.env("CARGO_ENCODED_RUSTFLAGS", "-Dwarnings");
        command
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.dir.join(path)
    }
}

/// The standard output of a command that must succeed.
pub fn succeed(command: &mut Command) -> String {
    let Output {
        status,
        stdout,
        stderr,
    } = command.output().unwrap();
    let (stdout, stderr) = (
        String::from_utf8(stdout).unwrap(),
        String::from_utf8_lossy(&stderr),
    );
    assert!(status.success(), "{command:?}\n{stdout}\n{stderr}");
    stdout
}
