//! Text to syntax trees.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Sysml,
    Aadl,
}

impl Dialect {
    /// The language that a file's extension stands for.
    pub fn of(path: &str) -> Option<Dialect> {
        match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "sysml" => Some(Dialect::Sysml),
            "aadl" => Some(Dialect::Aadl),
            _ => None,
        }
    }
}
