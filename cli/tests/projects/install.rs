//! Installs the tool both ways from a copy of the repository, deletes the copy, and uses the tool.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::{
    TOOL, assert_has, can_boot, command, exits, repository, run, scratch, skip, text, tmp, tutorial,
};

/// Cargo names its clone after the repository's folder.
const CHECKOUT: &str = "gumbomon-install-test";

/// Commits the work tree's files to a new repository at `$1`. They keep their times, so that
/// `scripts/package` reuses what `cargo install` has just compiled from them.
const COMMIT: &str = r#"
    { git ls-files -z --cached --others --exclude-standard; printf 'Cargo.lock\0'; } |
        while IFS= read -rd '' file; do if [ -e "$file" ]; then printf '%s\0' "$file"; fi; done |
        tar -cf - --null -T - | tar -xf - -C "$1"
    cd "$1"
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org}
    git init --quiet
    git add --all --force
    git commit --quiet --message 'The work tree'"#;

/// Copies the third-party libraries that are compiled in `$1` to `$2`. None of ours is among them.
const SEED: &str = r#"
    cd "$1"
    mkdir -p "$2"
    find .fingerprint build deps/lib* deps/*.d -maxdepth 1 ! -name '*gumbomon*' -path '*/*' -print0 |
        tar -cf - --format pax --null -T - | tar -xf - -C "$2""#;

fn bash(script: &str, args: &[&Path]) {
    let mut bash = command(
        "bash",
        repository(),
        &["-euo", "pipefail", "-c", script, "bash"],
    );
    exits(bash.args(args), 0);
}

/// Removes the clones that `cargo install` keeps.
fn forget_clones() {
    let home = std::env::var_os("CARGO_HOME").map(Into::into);
    let home = home.unwrap_or_else(|| std::env::home_dir().unwrap().join(".cargo"));
    for folder in ["git/checkouts", "git/db"] {
        let entries = fs::read_dir(home.join(folder)).unwrap().map(Result::unwrap);
        let is_ours =
            |entry: &fs::DirEntry| entry.file_name().to_string_lossy().starts_with(CHECKOUT);
        let ours = Vec::from_iter(entries.filter(is_ours));
        assert!(!ours.is_empty(), "Cargo keeps its clones elsewhere");
        ours.iter()
            .for_each(|entry| fs::remove_dir_all(entry.path()).unwrap());
    }
}

#[test]
fn both_installations_work_with_the_checkout_deleted() {
    if !repository().join(".git").exists() {
        return skip("this is not a Git work tree");
    }
    let dir = scratch("install");
    let (checkout, target) = (dir.join(CHECKOUT), tmp().join("install"));
    fs::create_dir(&checkout).unwrap();
    bash(COMMIT, &[&checkout]);
    if !target.exists() {
        bash(
            SEED,
            &[Path::new(TOOL).parent().unwrap(), &target.join("debug")],
        );
    }
    // Cargo takes a file in its own clones for unchanged, and so would install an earlier run's code.
    bash(
        r#"rm -rf "$1"/debug/{.fingerprint,build,deps}/*gumbomon*"#,
        &[&target],
    );
    let build = |command: &mut Command| {
        exits(
            command
                .env("CARGO_TARGET_DIR", &target)
                .env("CARGO_INCREMENTAL", "0"),
            0,
        )
    };

    let url = format!("file://{}", checkout.display());
    let args = [
        "install", "--debug", "--locked", "--root", "from-git", "--git", &url, "gumbomon",
    ];
    build(&mut command(env!("CARGO"), &dir, &args));
    forget_clones();

    let printed = build(&mut command(
        checkout.join("scripts/package"),
        &dir,
        &["--debug"],
    ));
    let prefix = dir.join("from-archive");
    fs::create_dir(&prefix).unwrap();
    let args = [
        "-xzf",
        printed.lines().last().unwrap(),
        "--strip-components=1",
    ];
    exits(&mut command("tar", &prefix, &args), 0);
    fs::remove_dir_all(&checkout).unwrap();

    for (file, expected) in [
        ("man/man1/gumbomon.1", ".TH gumbomon 1"),
        ("man/man1/gumbomon-new.1", r"\-\-example"),
        ("bash-completion/completions/gumbomon", "complete -F"),
        ("zsh/site-functions/_gumbomon", "#compdef gumbomon"),
        (
            "fish/vendor_completions.d/gumbomon.fish",
            "complete -c gumbomon",
        ),
        ("doc/gumbomon/LICENSE", "Redistribution"),
    ] {
        assert_has(&text(prefix.join("share").join(file)), expected);
    }

    let tool = dir.join("from-git/bin/gumbomon");
    fs::write(dir.join("Tank.sysml"), tutorial::model()).unwrap();
    exits(
        &mut command(&tool, &dir, &["new", "own", "--model", "Tank.sysml"]),
        0,
    );
    let summary = run(&tool, &dir.join("own"), "sim", 5);
    assert_eq!(summary["kinds"]["guarantee"], 5, "{summary}");

    let tool = prefix.join("bin/gumbomon");
    exits(
        &mut command(&tool, &dir, &["new", "example", "--example", "isolette-dp"]),
        0,
    );
    let boots = can_boot();
    let summary = run(
        &tool,
        &dir.join("example"),
        if boots { "qemu" } else { "sim" },
        5,
    );
    assert_eq!(summary["verdict"], "clean", "{summary}");
}
