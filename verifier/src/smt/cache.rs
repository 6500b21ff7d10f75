//! The solver's answers on disk: one small file for each query.
//!
//! An entry is sealed with a hash of its key and its content. One that is damaged, misplaced or
//! unreadable is a miss, and one that cannot be written is only a slower next run.

use std::io::Write;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

const FORMAT: &str = "gumbomon proof 1";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Sat(Vec<u128>),
    Unsat,
    /// The solver was stopped after this many milliseconds.
    Timeout(u128),
}

pub struct Cache {
    pub folder: Option<PathBuf>,
    pub solver_version: String,
}

fn hash(parts: &[&str]) -> String {
    let digest = Sha256::digest(parts.join("\0"));
    digest.iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Cache {
    pub fn key(&self, script: &str) -> String {
        hash(&[FORMAT, &self.solver_version, script])
    }

    pub fn read(&self, key: &str) -> Option<Entry> {
        let text = std::fs::read_to_string(self.folder.as_ref()?.join(key)).ok()?;
        let content = text.lines().nth(1)?;
        (text == sealed(key, content)).then(|| serde_json::from_str(content).ok())?
    }

    pub fn write(&self, key: &str, entry: &Entry) {
        let Some(folder) = &self.folder else { return };
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(sealed(key, &serde_json::to_string(entry)?).as_bytes())?;
            file.persist(folder.join(key))?;
            Ok(())
        };
        _ = write();
    }
}

fn sealed(key: &str, content: &str) -> String {
    format!("{FORMAT}\n{content}\n{}\n", hash(&[key, content]))
}
