//! Lists the examples' files, so that the tool can carry them wherever it is installed.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use walkdir::{DirEntry, WalkDir};

const EXAMPLES: &[&str] = &["isolette-dp", "isolette-edp", "isolette"];

fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_built = entry.depth() == 1 && ["Cargo.lock", "generated", "target"].contains(&&*name);
    !is_built && !name.starts_with('.')
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let examples = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../examples");
    let mut table = String::from("&[\n");
    for name in EXAMPLES {
        let root = examples.join(name);
        writeln!(table, "({name:?}, &[")?;
        let walk = WalkDir::new(&root).min_depth(1).sort_by_file_name();
        for entry in walk.into_iter().filter_entry(is_source) {
            let path = entry?.into_path();
            // Not the example's own folder, which changes whenever the example is built.
            println!("cargo::rerun-if-changed={}", path.display());
            if path.is_file() {
                let below = path.strip_prefix(&root)?;
                writeln!(table, "({below:?}, include_bytes!({path:?})),")?;
            }
        }
        writeln!(table, "]),")?;
    }
    let out = Path::new(&env::var("OUT_DIR")?).join("examples.rs");
    Ok(fs::write(out, table + "]")?)
}
