//! Each model in `good` and `bad` against the diagnostics and the outline that lie beside it.
//!
//! `GUMBOMON_BLESS=1` rewrites those files.

use std::path::Path;
use std::{env, fs};

use gumbomon_compiler::{Options, read};
use gumbomon_model::Source;

use crate::{checked, outline};

pub fn sources(folder: &str) -> Vec<Source> {
    read(&[Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests")
        .join(folder)])
    .unwrap()
}

fn compare(folder: &str, compiles: bool) {
    for source in sources(folder) {
        let path = format!(
            "{}/tests/{folder}/{}.out",
            env!("CARGO_MANIFEST_DIR"),
            source.path
        );
        let compiled = checked(vec![source], &Options::default());
        let outline = compiled.model.as_ref().map(outline::of).unwrap_or_default();
        let actual = compiled.diagnostics.render(false) + &outline;
        if env::var_os("GUMBOMON_BLESS").is_some() {
            fs::write(&path, &actual).unwrap();
        }
        assert_eq!(compiled.model.is_some(), compiles, "{path}\n{actual}");
        let expected = fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        assert!(actual == expected, "{path} differs from:\n{actual}");
    }
}

#[test]
fn good_models_give_their_outlines() {
    compare("good", true);
}

#[test]
fn bad_models_give_their_errors() {
    compare("bad", false);
}
