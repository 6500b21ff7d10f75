//! `gen` and `eval`, as a user runs them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value as Json, json};
use tempfile::TempDir;

use crate::scratch::succeed;

pub const OVEN: &str = include_str!("Oven.sysml");

fn spawn(dir: &Path, args: &[&str]) -> Child {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gumbomon"));
    command.current_dir(dir).args(args);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    command.spawn().unwrap()
}

pub fn gumbomon(dir: &Path, args: &[&str], input: &str) -> Output {
    let mut child = spawn(dir, args);
    child
        .stdin
        .take()
        .unwrap()
        .write_all(input.as_bytes())
        .unwrap();
    child.wait_with_output().unwrap()
}

pub fn answers(output: &Output) -> Vec<Json> {
    let parse = |line: std::io::Result<String>| serde_json::from_str(&line.unwrap()).unwrap();
    output.stdout.lines().map(parse).collect()
}

#[track_caller]
fn expect(output: &Output, status: i32, text: &str) {
    let printed = String::from_utf8([&*output.stdout, &*output.stderr].concat()).unwrap();
    assert!(
        output.status.code() == Some(status) && printed.contains(text),
        "{}: {printed}",
        output.status
    );
}

fn oven(text: &str) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("Oven.sysml"), text).unwrap();
    dir
}

fn generate(dir: &TempDir, more: &[&str]) -> Output {
    gumbomon(
        dir.path(),
        &[&["gen", "Oven.sysml", "--out", "my oracles"], more].concat(),
        "",
    )
}

fn eval(more: &[&str], input: &str) -> Output {
    gumbomon(
        oven(OVEN).path(),
        &[&["eval", "Oven.sysml", "--thread"], more].concat(),
        input,
    )
}

#[test]
fn gen_writes_a_crate_that_builds_by_itself() {
    let dir = oven(OVEN);
    expect(&generate(&dir, &[]), 0, "`Plausible` of Probe is unchecked");
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .current_dir(dir.path().join("my oracles"))
        .env_remove("CARGO_TARGET_DIR");
    succeed(
        cargo
            .args(["check", "--quiet"])
            .env("CARGO_ENCODED_RUSTFLAGS", "-Dwarnings"),
    );
    expect(&generate(&dir, &["--check"]), 0, "");
}

#[test]
fn gen_changes_only_what_is_stale_and_its_own() {
    let dir = oven(OVEN);
    let path = |path: &str| dir.path().join("my oracles").join(path);
    expect(&generate(&dir, &["--check"]), 1, "Cargo.toml");
    assert!(!path("").exists());
    expect(&generate(&dir, &[]), 0, "Updated");
    expect(&generate(&dir, &[]), 0, "up to date");

    fs::write(path("src/notes.rs"), "mine").unwrap();
    fs::write(
        dir.path().join("Oven.sysml"),
        OVEN.replace("Stuck", "Jammed"),
    )
    .unwrap();
    expect(&generate(&dir, &["--check"]), 1, "Stuck.rs");
    fs::write(path("src/threads/Jammed.rs"), "mine").unwrap();
    expect(
        &generate(&dir, &[]),
        2,
        "Jammed.rs: gumbomon did not generate this file",
    );
    assert!(
        fs::read_to_string(path("src/lib.rs"))
            .unwrap()
            .contains("Stuck")
    );

    fs::remove_file(path("src/threads/Jammed.rs")).unwrap();
    expect(&generate(&dir, &[]), 0, "Updated 3 files");
    assert!(!path("src/threads/Stuck.rs").exists() && path("src/notes.rs").exists());
}

#[test]
fn gen_refuses_what_rust_could_not_compile() {
    let dir = oven(OVEN);
    for (specs, error) in [
        (
            "\nfn plausible__developer_gumbox(t: u8) {}",
            "specs.rs:2: `plausible__developer_gumbox`",
        ),
        (
            "pub fn plausible__developer_gumbox() {}",
            "parameters of Oven.sysml:",
        ),
        ("\n\npub fn 1", "specs.rs:3:"),
    ] {
        fs::write(dir.path().join("specs.rs"), specs).unwrap();
        expect(&generate(&dir, &["--specs", "specs.rs"]), 2, error);
    }
    expect(
        &generate(&oven(&OVEN.replace("Stuck", "compositions")), &[]),
        2,
        "Oven.sysml:",
    );
    assert!(!dir.path().join("my oracles").exists());
}

#[test]
fn eval_answers_for_the_parameters_that_are_given() {
    let input = "\u{feff}{\"values\": {\"api_low\": {\"degrees\": 0}, \"api_history\": null}}\r\n\r\n\
                 {\"values\": {\"match\": 18446744073709551615}}";
    let output = eval(&["Control"], input);
    expect(&output, 0, "");
    assert_eq!(
        answers(&output),
        [
            json!({"I_Assm_low": false, "I_Assm_Guard_history": true}),
            json!({})
        ]
    );
}

#[test]
fn eval_tells_unchecked_and_undefined_from_true() {
    let question = |raw| json!({"values": {"api_raw": raw, "api_temp": {"degrees": 20}}});
    let input = [1, 0, 1000]
        .map(|raw| format!("{}\n", question(raw)))
        .concat();
    for (args, status, expected) in [
        (&["Probe"][..], 3, json!(["unchecked", "unchecked", false])),
        (
            &["Probe", "--spec-true"],
            0,
            json!([true, "undefined", false]),
        ),
    ] {
        let output = eval(args, &input);
        expect(&output, status, "");
        let found = answers(&output)
            .into_iter()
            .map(|mut a| a["compute_CEP_Post"].take());
        assert_eq!(found.collect::<Json>(), expected);
    }
}

#[test]
fn eval_names_the_line_and_the_part_that_is_wrong() {
    for (line, error) in [
        (
            r#"{"values": {"api_low": {"degrees": 2147483648}}}"#,
            "`api_low.degrees`: expected an integer",
        ),
        (
            r#"{"values": {"api_low": {}}}"#,
            "`api_low.degrees`: this field is missing",
        ),
        (
            r#"{"values": {"api_low": null}}"#,
            "`api_low`: expected an object, found null",
        ),
        (
            r#"{"values": {"last": "on"}}"#,
            "`last`: expected one of Off, On",
        ),
        (
            r#"{"values": {"api_history": [1]}}"#,
            "`api_history`: expected a list of 41",
        ),
        (
            r#"{"values": {"low": 1}}"#,
            "Control has no parameter \"low\"",
        ),
        (r#"{"values": "#, "EOF"),
    ] {
        let output = eval(&["Control"], &format!("{{\"values\": {{}}}}\n{line}\n"));
        expect(&output, 2, &format!("line 2 of the input: {error}"));
        assert_eq!(answers(&output), [json!({})]);
    }
}

#[test]
fn eval_answers_a_line_before_the_next_arrives() {
    let dir = oven(OVEN);
    let mut child = spawn(dir.path(), &["eval", "Oven.sysml", "--thread", "Control"]);
    writeln!(child.stdin.as_ref().unwrap(), r#"{{"values": {{}}}}"#).unwrap();
    let answer = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(answer.unwrap().unwrap(), "{}");
    assert!(child.wait().unwrap().success());
}
