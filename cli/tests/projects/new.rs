//! `gumbomon new`.

use std::fs;
use std::path::Path;

use crate::{
    TOOL, assert_has, command, edit, exits, gumbomon, plant, repository, run, scratch, text, tree,
    tutorial,
};

const AGAIN: &[&str] = &["new", "plant", "--model", "Tank.sysml"];

fn add_thread(model: &Path, name: &str) {
    let part = "part gauge : Gauge;";
    edit(model, part, &format!("{part} part {name} : Gauge;"));
}

/// Makes the pump's `Fills` depend on a spec function.
fn add_spec_function(model: &Path) {
    let section = "integration\n        assume InRange";
    let function = "functions @spec def wanted(n: Base_Types::Integer_32): Base_Types::Boolean;";
    edit(model, section, &format!("{function}\n{section}"));
    edit(model, "assume level < 90 [i32];", "assume wanted(level);");
}

#[test]
fn a_skeleton_quotes_its_contract() {
    let (_, project) = plant("skeleton");
    let skeleton = text(project.join("src/tank_pump.rs"));
    assert_eq!(skeleton, include_str!("tank_pump.rs.out"));
}

/// One project has all that is awkward, because each takes seconds to compile.
#[test]
fn an_awkward_model_in_an_awkward_folder_runs() {
    let dir = scratch("Zoë's \"projets\" d'été");
    let model = dir.join("mon modèle.sysml");
    fs::write(&model, tutorial::model()).unwrap();
    add_thread(&model, "'Jauge à eau'");
    add_spec_function(&model);
    edit(
        &model,
        "The gauge works.",
        "```\n/// \u{1b}[2J \u{202e} \r compile_error!();",
    );
    gumbomon(
        &dir,
        &["new", "2 cuves à eau", "--model", "mon modèle.sysml"],
        0,
    );
    let project = dir.join("2 cuves à eau");
    assert!(!text(project.join("src/tank_pump.rs")).contains(['\u{1b}', '\u{202e}', '\r']));

    let summary = run(TOOL, &project, "sim", 3);
    assert_eq!(summary["verdict"], "inconclusive", "{summary}");
    assert_eq!(summary["judged"], 12);

    // The stub is ready for its body, and the hints in gumbomon.toml work as they stand.
    let specs = project.join("specs.rs");
    edit(&specs, "// pub fn wanted", "pub fn wanted");
    edit(&specs, "// }", "n > 0 }");
    let config = project.join("gumbomon.toml");
    for line in ["[scenarios", "frames", "faults", "expect"] {
        edit(&config, &format!("# {line}"), line);
    }
    let args = ["run", "--board", "sim", "--scenario", "crash"];
    let printed = gumbomon(&project, &args, 0);
    assert_has(&printed, "crash");
    assert!(!printed.contains("warning"), "{printed}");
}

#[test]
fn running_again_adds_skeletons_and_keeps_the_users_code() {
    let (dir, project) = plant("again");
    let library = "// pub mod tank_spare;\r\npub mod tank_gauge;\r\npub mod tank_pump; // mine";
    fs::write(project.join("src/lib.rs"), library).unwrap();
    fs::write(project.join("src/tank_pump.rs"), "// mine").unwrap();
    let before = tree(&project);
    gumbomon(&dir, AGAIN, 0);
    assert!(tree(&project) == before);

    add_thread(&dir.join("Tank.sysml"), "spare");
    add_spec_function(&dir.join("Tank.sysml"));
    assert_has(
        &gumbomon(&dir, AGAIN, 0),
        "`Fills` of tank_pump is unchecked",
    );
    assert_eq!(text(project.join("src/tank_pump.rs")), "// mine");
    let expected = format!("{library}\r\npub mod tank_spare;\r\n");
    assert_eq!(text(project.join("src/lib.rs")), expected);
    assert_has(&text(project.join("src/tank_spare.rs")), "pub fn compute");
    assert_has(&text(project.join("gumbomon.toml")), "specs = \"specs.rs\"");
    gumbomon(&project, &["gen", ".", "--check"], 0);

    let before = tree(&project);
    gumbomon(&dir, &["new", "plant"], 0);
    assert!(tree(&project) == before);
}

#[test]
fn edits_to_the_projects_model_are_never_lost() {
    let (dir, project) = plant("edited");
    add_thread(&project.join("model/Tank.sysml"), "ours");
    assert_has(&gumbomon(&dir, AGAIN, 0), "Keeping the project's model");
    assert!(project.join("src/tank_ours.rs").exists());

    add_thread(&dir.join("Tank.sysml"), "theirs");
    let before = tree(&dir);
    assert_has(&gumbomon(&dir, AGAIN, 2), "has changes of its own");
    assert!(tree(&dir) == before);
}

#[test]
fn an_error_leaves_everything_as_it_was() {
    let (dir, project) = plant("errors");
    let fails = |args: &[&str], message: &str| {
        let before = tree(&dir);
        assert_has(&gumbomon(&dir, args, 2), message);
        assert!(tree(&dir) == before, "{args:?} left changes");
    };
    let fresh = ["new", "a/b/c", "--model", "Tank.sysml"];
    fails(&["new", "a"], "--example with one of");
    fails(&["new", "a", "--model", "gone"], "cannot read gone");
    fails(&["new", "a", "--example", "isolete-dp"], "isolette-dp");
    fails(
        &["new", "plant", "--example", "isolette-dp"],
        "is a project already",
    );
    fails(
        &["new", "Tank.sysml/a", "--example", "isolette-dp"],
        "cannot make the folder",
    );

    fs::create_dir_all(dir.join("crate/src")).unwrap();
    fs::write(dir.join("crate/src/lib.rs"), "// mine").unwrap();
    fails(
        &["new", "crate", "--model", "Tank.sysml"],
        "src/lib.rs exists",
    );
    fails(
        &["new", "crate", "--example", "isolette-dp"],
        "src/lib.rs exists",
    );

    // This one is found last, when the model has been replaced and the skeleton written.
    let model = dir.join("Tank.sysml");
    add_thread(&model, "spare");
    fs::write(
        project.join("generated/pds/src/domains/tank_spare.rs"),
        "// mine",
    )
    .unwrap();
    fails(AGAIN, "will not replace it");

    edit(&model, "100 [ms]", "100 [us]");
    fails(&fresh, "the frame");
    edit(&model, "not running", "not runing");
    fails(&fresh, "Tank.sysml:38");
    fails(AGAIN, "Tank.sysml:38");
}

#[test]
fn a_model_and_its_project_can_be_inside_each_other() {
    let dir = scratch("inside");
    fs::create_dir(dir.join("sysml")).unwrap();
    fs::write(dir.join("sysml/Tank.sysml"), tutorial::model()).unwrap();
    fs::write(dir.join(".gitignore"), "mine\n").unwrap();
    gumbomon(&dir, &["new", ".", "--model", "sysml"], 0);
    assert_has(&text(dir.join("gumbomon.toml")), "model = [\"sysml\"]");
    assert_eq!(text(dir.join(".gitignore")), "mine\n");
    assert!(!dir.join("model").exists());

    let args = ["new", "plant", "--model", "."];
    gumbomon(&dir.join("sysml"), &args, 0);
    assert_has(
        &gumbomon(&dir.join("sysml"), &args, 0),
        "has a module for every thread",
    );
}

#[test]
fn the_root_system_is_remembered() {
    let dir = scratch("systems");
    let model = dir.join("Tank.sysml");
    fs::write(&model, tutorial::model()).unwrap();
    let other = "part def Rig :> System { part bench : Software; }";
    edit(&model, "part def Plant", &format!("{other} part def Plant"));
    assert_has(&gumbomon(&dir, AGAIN, 2), "--system");
    assert_has(
        &gumbomon(&dir, &[AGAIN, &["--system", "Rig"]].concat(), 0),
        "bench_pump.rs",
    );
    gumbomon(&dir, &["gen", "plant", "--check"], 0);
}

#[test]
fn an_example_is_a_copy_of_its_sources() {
    for name in gumbomon_scaffold::examples() {
        let dir = scratch(&format!("examples/{name}"));
        gumbomon(&dir, &["new", ".", "--example", name], 0);
        let (copy, original) = (tree(&dir), repository().join("examples").join(name));
        let mut compared = 0;
        for folder in ["", "model", "src"] {
            for entry in fs::read_dir(original.join(folder)).unwrap() {
                let path = entry.unwrap().path();
                if path.is_file() && !path.ends_with("Cargo.lock") {
                    let copied = copy.get(path.strip_prefix(&original).unwrap());
                    assert!(copied == Some(&fs::read(&path).unwrap()), "{path:?}");
                    compared += 1;
                }
            }
        }
        assert!(compared > 5 && !dir.join("target").exists());
        exits(&mut command(TOOL, &dir, &["gen", ".", "--check"]), 0);
    }
}
