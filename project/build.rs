//! Lists the run-time crates' files, so that the tool can carry them wherever it is installed.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const CRATES: [&str; 7] = [
    "board",
    "component",
    "monitor-pd",
    "oracle-lib",
    "probe",
    "protocol",
    "runtime",
];

fn list(path: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| list(&entry?.path(), files))
    } else {
        files.push(path.into());
        Ok(())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("..");
    let mut files = Vec::new();
    for part in CRATES
        .iter()
        .flat_map(|name| ["Cargo.toml", "src"].map(|part| root.join(name).join(part)))
    {
        println!("cargo::rerun-if-changed={}", part.display());
        list(&part, &mut files)?;
    }
    files.sort();
    let mut table = String::from("&[\n");
    for file in &files {
        writeln!(
            table,
            "({:?}, include_str!({file:?})),",
            file.strip_prefix(&root)?
        )?;
    }
    Ok(fs::write(
        Path::new(&env::var("OUT_DIR")?).join("runtime.rs"),
        table + "]",
    )?)
}
