//! Finds and reads the files of a model.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use gumbomon_model::Source;
use walkdir::WalkDir;

use crate::limits::MAX_FILE_BYTES;
use crate::syntax::Dialect;

/// Why a model's files could not be read.
#[derive(Debug)]
pub enum ReadError {
    Io {
        path: PathBuf,
        error: io::Error,
    },
    /// A folder without model files, or a file with another extension.
    NoModel(PathBuf),
    TooLarge(PathBuf),
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            ReadError::Io { path, error } => write!(f, "cannot read {}: {error}", path.display()),
            ReadError::NoModel(path) => write!(
                f,
                "{} is neither a .sysml or .aadl file nor a folder that holds one",
                path.display()
            ),
            ReadError::TooLarge(path) => write!(
                f,
                "{} is larger than {} MiB, the limit for a model file",
                path.display(),
                MAX_FILE_BYTES >> 20
            ),
        }
    }
}

impl std::error::Error for ReadError {}

/// Reads the `.sysml` and `.aadl` files that `paths` are or hold, each once, sorted by name.
///
/// Hidden files and folders are passed over: editors and OSATE keep stale copies there.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Source>, ReadError> {
    let mut seen = HashSet::new();
    let mut sources = Vec::new();
    for root in paths {
        let files = model_files(root)?;
        if files.is_empty() {
            return Err(ReadError::NoModel(root.clone()));
        }
        for file in files {
            if seen.insert(fs::canonicalize(&file).map_err(failed(&file))?) {
                sources.push(Source {
                    path: name_below(root, &file),
                    text: text_of(&file)?,
                });
            }
        }
    }
    sources.sort_by(|a, b| (&a.path, &a.text).cmp(&(&b.path, &b.text)));
    Ok(sources)
}

fn model_files(root: &Path) -> Result<Vec<PathBuf>, ReadError> {
    let is_model = |path: &Path| Dialect::of(&path.to_string_lossy()).is_some();
    let is_hidden = |path: &Path| {
        path != root
            && path
                .file_name()
                .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    };
    let walk = WalkDir::new(root).follow_links(true).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(|e| !is_hidden(e.path())) {
        match entry {
            Ok(entry) if entry.file_type().is_file() && is_model(entry.path()) => {
                files.push(entry.into_path());
            }
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(root).to_owned();
                // A link that loops, or that dangles and names no model, hides nothing.
                let Some(error) = error.into_io_error() else {
                    continue;
                };
                let dangles = error.kind() == io::ErrorKind::NotFound && path != root;
                if !dangles || (is_model(&path) && !is_hidden(&path)) {
                    return Err(ReadError::Io { path, error });
                }
            }
        }
    }
    Ok(files)
}

fn name_below(root: &Path, file: &Path) -> String {
    let below = match file.strip_prefix(root) {
        Ok(below) if file != root => below,
        _ => Path::new(file.file_name().unwrap_or_default()),
    };
    let parts: Vec<_> = below.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

fn text_of(file: &Path) -> Result<String, ReadError> {
    let mut bytes = Vec::new();
    fs::File::open(file)
        .and_then(|opened| {
            opened
                .take(MAX_FILE_BYTES as u64 + 1)
                .read_to_end(&mut bytes)
        })
        .map_err(failed(file))?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err(ReadError::TooLarge(file.to_owned()));
    }
    // Old AADL files have Latin-1 in their comments. Anywhere else the parser refuses the result.
    let text = String::from_utf8_lossy(&bytes);
    // Generated code quotes the model, and must not depend on how Git checked it out.
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
}

fn failed(path: &Path) -> impl FnOnce(io::Error) -> ReadError {
    move |error| ReadError::Io {
        path: path.to_owned(),
        error,
    }
}
