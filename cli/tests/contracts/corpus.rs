//! Conformance with the oracles that HAMR generates for public models.

use std::fmt::Write as _;
use std::fs;
use std::path::Path;

use gumbomon_codegen::ident;
use gumbomon_compiler::{compile, read};
use gumbomon_model::{Evaluator, Model, OracleKind, Role, Source, Thread, Value, Variable};
use serde_json::{Value as Json, json};

use crate::commands::{answers, gumbomon};
use crate::compiled::{Subject, cells, compare};
use crate::driver::verdict;
use gumbomon_testkit::corpus;

pub fn compiled(sources: Vec<Source>) -> Model {
    let compiled = compile(sources, &Default::default());
    (compiled.model).unwrap_or_else(|| panic!("{}", compiled.diagnostics.render(false)))
}

/// A thread as HAMR reads it. Its mode managers name a state variable in the `assume` of their
/// cases, which HAMR takes for the post-state and we take for the pre-state.
fn as_hamr_reads(thread: &Thread) -> Thread {
    let mut thread = thread.clone();
    if thread.name.ends_with("_mrm") || thread.name.ends_with("_mmm") {
        let cases = thread
            .clauses
            .iter_mut()
            .filter(|clause| clause.role == Role::Case);
        for when in cases.filter_map(|clause| clause.when.as_mut()) {
            assert!(
                !when
                    .variables()
                    .iter()
                    .any(|v| matches!(v, Variable::Post(_)))
            );
            let text = serde_json::to_string(when).unwrap();
            *when = serde_json::from_str(&text.replace(r#""Pre""#, r#""Post""#)).unwrap();
        }
    }
    thread
}

/// Compares names and parameters, and returns Rust that compiles only if the types match too.
fn check_signatures(name: &str, thread: &Thread, signatures: &Json) -> String {
    let list = |json: &Json| json.as_array().unwrap().clone();
    let text = |json: &Json| json.as_str().unwrap().to_owned();
    let hamr = as_hamr_reads(thread).oracles();
    let mut found: Vec<_> = (hamr.iter().map(|oracle| {
        let kind = match oracle.kind {
            OracleKind::Clause => "clause",
            OracleKind::Guard => "guard",
            OracleKind::Composite => "composite",
        };
        let params: Vec<_> = oracle
            .params
            .iter()
            .map(|param| param.name.clone())
            .collect();
        (oracle.name.clone(), kind.to_owned(), params)
    }))
    .collect();
    let mut expected: Vec<_> = (list(&signatures["functions"]).iter())
        .filter(|function| function["kind"] != "function")
        .map(|f| {
            let params = list(&f["params"])
                .iter()
                .map(|param| text(&param["name"]))
                .collect();
            (text(&f["name"]), text(&f["kind"]), params)
        })
        .collect();
    found.sort();
    expected.sort();
    assert_eq!(found, expected, "{name}::{}", thread.name);

    let ours = thread.oracles();
    let differs = |name: &str| {
        ours.iter()
            .zip(&hamr)
            .any(|(a, b)| a.name == name && a != b)
    };
    let mut modules = vec![(
        format!("{}::GUMBOX", ident(&thread.name)),
        &signatures["functions"],
    )];
    modules.extend(
        signatures["libraries"]
            .as_object()
            .unwrap()
            .iter()
            .map(|(k, v)| (k.clone(), v)),
    );
    let mut rust = format!("const _: () = {{ use {name}::*;\n");
    for (module, functions) in modules {
        for function in list(functions)
            .iter()
            .filter(|f| !differs(&text(&f["name"])))
        {
            let params: Vec<_> = list(&function["params"])
                .iter()
                .map(|p| text(&p["type"]))
                .collect();
            let (name, returns) = (text(&function["name"]), text(&function["returns"]));
            writeln!(
                rust,
                "let _: fn({}) -> {returns} = {module}::{name};",
                params.join(", ")
            )
            .unwrap();
        }
    }
    rust + "};\n"
}

/// Compares the evaluator with HAMR on each vector, and returns the vectors as cells.
fn check_vectors(model: &Model, thread: &Thread, path: &Path) -> Vec<Vec<u32>> {
    let (evaluator, hamr) = (Evaluator::new(model, true), as_hamr_reads(thread));
    let oracles = hamr.oracles();
    let check = |(index, line): (usize, &str)| {
        let vector: Json = serde_json::from_str(line).unwrap();
        let mut values = model.values_from_json(thread, &vector["values"]).unwrap();
        assert_eq!(model.values_to_json(thread, &values), vector["values"]);
        for variable in thread.variables() {
            let zero = || Some(Value::zero(model, thread.type_of(variable)));
            values.entry(variable).or_insert_with(zero);
        }
        for oracle in &oracles {
            let (expected, name) = (vector["expect"].get(&oracle.name), &oracle.name);
            if expected.is_none_or(|expected| expected != "panic") {
                let found = verdict(&evaluator, &hamr, oracle, &values);
                let place = format!("{}:{}", path.display(), index + 1);
                assert_eq!(found, expected.map(Json::as_bool), "{name} at {place}");
            }
        }
        cells(model, thread, &values)
    };
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .enumerate()
        .map(check)
        .collect()
}

#[test]
fn evaluator_and_compiled_rust_give_hamrs_verdicts() {
    let Some(corpus) = corpus() else {
        return;
    };
    let mut folders: Vec<_> = fs::read_dir(corpus)
        .unwrap()
        .map(|e| e.unwrap().path())
        .collect();
    folders.retain(|folder| folder.join("model").is_dir());
    folders.sort();
    let (mut subjects, mut signatures, mut vectors) = (Vec::new(), String::new(), 0);
    for folder in folders {
        let name = folder
            .file_name()
            .unwrap()
            .to_str()
            .unwrap()
            .replace('-', "_");
        let mut sources = read(&[folder.join("model")]).unwrap();
        if name == "temp_control_sporadic" {
            for source in &mut sources {
                source.text = source
                    .text
                    .replace("latestTemp == f32", "latestTemp.degrees == f32");
            }
        }
        let mut subject = Subject::random(&name, compiled(sources), 16);
        for file in fs::read_dir(folder.join("expected")).into_iter().flatten() {
            let path = file.unwrap().path();
            let file = path.file_name().unwrap().to_str().unwrap();
            let (thread, kind) = file.split_once('.').unwrap();
            let id = (subject.model.thread_named(thread))
                .unwrap_or_else(|| panic!("no {thread} in {name}"));
            let thread = &subject.model.threads[id];
            if kind == "signatures.json" {
                let json = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
                signatures += &check_signatures(&name, thread, &json);
            } else {
                let cells = check_vectors(&subject.model, thread, &path);
                vectors += cells.len();
                subject.dispatches[id].extend(cells);
            }
        }
        subjects.push(subject);
    }
    assert!(vectors > 0);
    compare("corpus", &subjects, &signatures);
}

fn vectors(corpus: &Path, model: &str, thread: &str) -> Vec<Json> {
    let path = corpus.join(format!("{model}/expected/{thread}.vectors.jsonl"));
    let parse = |line| serde_json::from_str(line).unwrap();
    fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(parse)
        .collect()
}

fn ask(corpus: &Path, model: &str, thread: &str, question: &Json) -> Json {
    let args = ["eval", &format!("{model}/model"), "--thread", thread];
    answers(&gumbomon(corpus, &args, &question.to_string())).remove(0)
}

#[test]
fn a_regulator_may_not_leave_its_failed_mode() {
    let Some(corpus) = corpus() else {
        return;
    };
    let (model, thread) = ("isolette-sysml", "thermostat_rt_mrm_mrm");
    let vector = &vectors(&corpus, model, thread)[5];
    let answer = ask(&corpus, model, thread, vector);
    assert_eq!(
        vector["expect"]["compute_case_REQ_MRM_MaintainFailed"],
        true
    );
    assert_eq!(answer["compute_case_REQ_MRM_MaintainFailed"], false);
    assert_eq!(answer["compute_CEP_Post"], false);
}

#[test]
fn a_firewall_may_not_send_a_frame_that_it_did_not_receive() {
    let Some(corpus) = corpus() else {
        return;
    };
    let (model, thread) = ("open-platform", "seL4_TxFirewall_TxFirewall");
    let mut vectors = vectors(&corpus, model, thread)
        .into_iter()
        .map(|mut v| v["values"].take());
    let mut values = vectors
        .find(|values| !values["api_EthernetFramesTxOut0"].is_null())
        .unwrap();
    for (port, value) in values.as_object_mut().unwrap() {
        if port != "api_EthernetFramesTxOut0" {
            value.take();
        }
    }
    let post = |values: &Json| {
        ask(&corpus, model, thread, &json!({ "values": values }))["compute_CEP_Post"].take()
    };
    assert_eq!(post(&values), false);
    values["api_EthernetFramesTxOut0"].take();
    assert_eq!(post(&values), true);
}
