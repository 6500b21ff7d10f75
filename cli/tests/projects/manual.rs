//! What is derived from the definition of the command line.

use std::fs;

use crate::{TOOL, assert_has, command, exits, gumbomon, repository, scratch, text, tmp};

/// The help of a command, and then of each below it.
fn reference(path: &[&str]) -> String {
    let mut tool = command(TOOL, tmp(), path);
    let help = exits(
        tool.arg("--help")
            .env("COLUMNS", "100")
            .env("NO_COLOR", "1"),
        0,
    );
    let name = [&["gumbomon"], path].concat().join(" ");
    let lines = String::from_iter(help.lines().flat_map(|line| [line.trim_end(), "\n"]));
    let mut page = format!("\n## `{name}`\n\n```text\n{lines}```\n");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    for line in listed.take_while(|line| !line.is_empty()) {
        let name = line[2..].split(' ').next().unwrap();
        if !["", "help"].contains(&name) {
            page += &reference(&[path, &[name]].concat());
        }
    }
    page
}

#[test]
fn the_command_reference_is_current() {
    let cure = "GUMBOMON_BLESS=1 cargo test -p gumbomon --test projects manual";
    let page = format!(
        "# Commands\n\nThis page is what `--help` prints. `{cure}` rewrites it.\n{}",
        reference(&[])
    );
    assert_has(&page, "## `gumbomon sdk install`");
    let path = repository().join("docs/commands.md");
    if std::env::var_os("GUMBOMON_BLESS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    assert!(text(path) == page, "docs/commands.md is stale: run {cure}");
}

#[test]
fn bash_completes_commands_and_examples() {
    let dir = scratch("completions");
    let script = gumbomon(&dir, &["completions", "bash"], 0);
    fs::write(dir.join("script"), script).unwrap();
    let complete = r#". ./script; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _gumbomon gumbomon "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"; echo "${COMPREPLY[@]}""#;
    let offered = |words: &[&str]| {
        let mut bash = command("bash", &dir, &["-c", complete, "bash", "gumbomon"]);
        exits(bash.args(words), 0)
    };
    assert_eq!(offered(&["doc"]), "doctor\n");
    assert_eq!(
        offered(&["new", "--example", "isolette-e"]),
        "isolette-edp\n"
    );
}
