//! The public models in `GUMBOMON_CORPUS`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use gumbomon_compiler::{Options, Severity, read};
use gumbomon_model::{Model, Source};

use crate::{checked, model_of, outline};

/// It compares a struct with a float.
const ILL_TYPED: &str = "temp-control-sporadic";

pub fn folder() -> Option<PathBuf> {
    std::env::var_os("GUMBOMON_CORPUS").map(PathBuf::from)
}

fn sources(corpus: &Path, name: &str) -> Vec<Source> {
    read(&[corpus.join(name).join("model")]).unwrap()
}

pub fn models(corpus: &Path) -> Vec<(String, Vec<Source>)> {
    let entries = fs::read_dir(corpus).unwrap().map(|entry| entry.unwrap());
    let names = entries.filter(|entry| entry.path().join("model").is_dir());
    let names: BTreeSet<_> = names
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    names
        .into_iter()
        .map(|name| (name.clone(), sources(corpus, &name)))
        .collect()
}

fn compile(sources: Vec<Source>) -> Model {
    model_of(checked(sources, &Options::default()))
}

#[test]
fn models_compile_with_or_without_a_copy_of_the_libraries() {
    let Some(corpus) = gumbomon_testkit::corpus() else {
        return;
    };
    let library = read(&[corpus.join("_lib")]).unwrap();
    let models = models(&corpus);
    assert!(models.len() >= 17);
    for (name, sources) in models.into_iter().filter(|(name, _)| name != ILL_TYPED) {
        let compiled = checked(sources.clone(), &Options::default());
        assert!(compiled.diagnostics.iter().count() <= 2, "{name} is noisy");
        let model = model_of(compiled);
        let with_library = compile([library.clone(), sources].concat());
        assert_eq!(outline::of(&model), outline::of(&with_library), "{name}");
        for entry in fs::read_dir(corpus.join(&name).join("expected"))
            .into_iter()
            .flatten()
        {
            let file = entry.unwrap().file_name().into_string().unwrap();
            if let Some(thread) = file.strip_suffix(".signatures.json") {
                assert!(
                    model.thread_named(thread).is_some(),
                    "{name} lacks {thread}"
                );
            }
        }
    }
}

#[test]
fn the_ill_typed_model_fails_at_its_line_and_compiles_once_corrected() {
    let Some(corpus) = gumbomon_testkit::corpus() else {
        return;
    };
    let mut sources = sources(&corpus, ILL_TYPED);
    let diagnostics = checked(sources.clone(), &Options::default()).diagnostics;
    let errors = Vec::from_iter(diagnostics.iter().filter(|d| d.severity == Severity::Error));
    let [error] = errors[..] else {
        panic!("{errors:?}")
    };
    let file = sources
        .iter_mut()
        .find(|s| Some(&*s.path) == diagnostics.path(error))
        .unwrap();
    let line = file
        .text
        .lines()
        .nth(error.line().unwrap() as usize - 1)
        .unwrap();
    assert!(line.contains("latestTemp == f32"), "{line}");
    file.text = file
        .text
        .replace("latestTemp == f32", "latestTemp.degrees == f32");
    let model = compile(sources);
    let control = &model.threads[model.thread_named("tcproc_tempControl").unwrap()];
    assert_eq!(
        control
            .clauses
            .iter()
            .filter(|c| c.handler.is_some())
            .count(),
        7
    );
}

#[test]
fn the_two_isolettes_agree() {
    let Some(corpus) = gumbomon_testkit::corpus() else {
        return;
    };
    let [sysml, aadl] = ["isolette-sysml", "isolette-aadl"].map(|name| {
        let model = compile(sources(&corpus, name));
        let mut facts = BTreeSet::from_iter(outline::connections(&model));
        for t in &model.threads {
            let variables = BTreeSet::from_iter(t.variables().map(|v| t.parameter(v)));
            let clauses = BTreeSet::from_iter(t.clauses.iter().map(|c| &c.name));
            let timing = (t.protocol, t.period_ns, t.domain, t.clauses.len());
            facts.insert(format!("{} {timing:?} {variables:?} {clauses:?}", t.name));
        }
        facts.extend(
            model
                .types
                .iter()
                .map(|ty| format!("{}::{}", ty.package, ty.name)),
        );
        facts.extend(model.compositions.iter().map(|c| format!("{:?}", c.schema)));
        facts
    });
    assert!(sysml.len() > 40);
    assert_eq!(
        Vec::from_iter(sysml.symmetric_difference(&aadl)),
        Vec::<&String>::new()
    );
}
