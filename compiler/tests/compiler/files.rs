//! Reading files as people keep them.

use std::fs;

use gumbomon_compiler::{Options, ReadError, read};

use crate::{checked, fixtures, model_of};

#[test]
fn folders_give_their_models_once_and_in_order() {
    let folder = tempfile::tempdir().unwrap();
    for path in [
        "b.sysml",
        "my parts/é.AADL",
        ".cache/old.aadl",
        "notes.txt",
        "a.sysml",
    ] {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    let sources = read(&[folder.path().join("b.sysml"), folder.path().into()]).unwrap();
    let paths = Vec::from_iter(sources.iter().map(|source| &source.path));
    assert_eq!(paths, ["a.sysml", "b.sysml", "my parts/é.AADL"]);
    let read = |name| read(&[folder.path().join(name)]).unwrap_err();
    assert!(matches!(read("notes.txt"), ReadError::NoModel(_)));
    assert!(matches!(read("missing"), ReadError::Io { .. }));
}

#[test]
fn a_byte_order_mark_and_windows_line_ends_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    for source in fixtures::sources("good") {
        let path = folder.path().join(&source.path);
        fs::write(
            &path,
            format!("\u{feff}{}", source.text.replace('\n', "\r\n")),
        )
        .unwrap();
        let [clean, saved] = [vec![source], read(&[path]).unwrap()]
            .map(|sources| model_of(checked(sources, &Options::default())));
        assert!(clean == saved);
    }
}
