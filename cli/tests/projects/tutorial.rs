//! Follows `docs/tutorial.md`.
//!
//! A block marked `file=PATH` is saved there. In a `console` block, each `$` line is run, and the lines
//! under it must be among its output, in order. A command that fails must be followed by `echo $?`.

use std::fs;
use std::path::Path;

use crate::{TOOL, can_boot, command, repository, scratch, text, tmp};

/// Each fenced block's info string and text.
fn blocks() -> Vec<(String, String)> {
    let page = text(repository().join("docs/tutorial.md"));
    let fenced = page.split("```").skip(1).step_by(2);
    let parts = fenced.map(|block| block.split_once('\n').unwrap());
    Vec::from_iter(parts.map(|(info, body)| (info.into(), body.into())))
}

pub fn model() -> String {
    blocks().remove(0).1
}

#[test]
fn the_commands_do_what_the_page_says() {
    let mut dir = scratch("tutorial");
    let bin = Path::new(TOOL).parent().unwrap().display();
    let path = format!("{bin}:{}", std::env::var("PATH").unwrap());
    let mut commands = 0;
    for (info, body) in blocks() {
        if let Some((_, file)) = info.split_once(" file=") {
            fs::write(dir.join(file), body).unwrap();
            continue;
        }
        assert!(info.starts_with("console"), "a `{info}` block is untested");
        if info.ends_with("needs=sel4") && !can_boot() {
            continue;
        }
        let body = format!("\n{body}");
        let steps = body.split("\n$ ").skip(1).map(str::lines);
        let mut steps = steps
            .map(|mut lines| (lines.next().unwrap(), lines))
            .peekable();
        while let Some((line, expected)) = steps.next() {
            if let Some(folder) = line.strip_prefix("cd ") {
                dir.push(folder);
                continue;
            }
            let mut shell = command("sh", &dir, &["-c", &format!("{line} 2>&1")]);
            if line.starts_with("cargo") {
                // In a shared folder, Cargo would take another project's `generated/oracles` for this one's.
                shell.env("CARGO_TARGET_DIR", tmp().join("tutorial"));
            }
            let output = shell.env("PATH", &path).output().unwrap();
            let printed = String::from_utf8_lossy(&output.stdout);
            let status = steps.next_if(|(next, _)| *next == "echo $?");
            let status = status.map_or(0, |(_, mut lines)| lines.next().unwrap().parse().unwrap());
            assert_eq!(output.status.code(), Some(status), "{line}\n{printed}");
            let mut lines = printed.lines();
            for wanted in expected {
                let found = lines.any(|line| line.contains(wanted.trim()));
                assert!(found, "`{line}` does not print {wanted:?}:\n{printed}");
            }
            commands += 1;
        }
    }
    assert!(commands >= 6);
}
