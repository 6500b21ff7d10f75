//! The committed `system.xml`: that it is current, and what it lets each protection domain do.

use std::collections::BTreeSet;
use std::fs;

use gumbomon_deploy::Board;
use gumbomon_project::Project;
use gumbomon_project::generate::system_xml;
use gumbomon_project::plan::{Memory, Plan};

use crate::runs::{example, gumbomon, model, outputs, repository};

fn generated(name: &str) -> String {
    let (project, model) = (
        Project::load(&example(name)).unwrap(),
        model(&example(name)),
    );
    let plan = Plan::new(&project, &model, &Default::default()).unwrap();
    let uart = Board::find("qemu", &project.dir).unwrap().uart.address;
    system_xml(&plan, &Memory::new(&plan, Some(uart)), false)
}

#[test]
fn the_committed_generated_files_are_current() {
    let path = repository().join("system.xml");
    if std::env::var_os("GUMBOMON_BLESS").is_some() {
        fs::write(&path, generated("isolette-dp")).unwrap();
        outputs(gumbomon().arg("gen").arg(example("isolette-dp")), 0);
    }
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        generated("isolette-dp"),
        "run this test with GUMBOMON_BLESS=1"
    );

    // Other tests' builds refresh the folder itself, so what counts is what version control has.
    let dir = tempfile::tempdir().unwrap();
    let mut git = std::process::Command::new("git");
    git.current_dir(repository())
        .args(["ls-files", "examples/isolette-dp"]);
    let Some(files) = git.output().ok().filter(|output| output.status.success()) else {
        return crate::runs::skip("the generated code can be checked only in a git checkout");
    };
    for file in String::from_utf8(files.stdout).unwrap().lines() {
        fs::create_dir_all(dir.path().join(file).parent().unwrap()).unwrap();
        let text = match file.contains("/generated/") {
            true => {
                outputs(
                    std::process::Command::new("git")
                        .current_dir(repository())
                        .args(["show", &format!(":{file}")]),
                    0,
                )
                .0
            }
            false => fs::read_to_string(repository().join(file)).unwrap(),
        };
        fs::write(dir.path().join(file), text).unwrap();
    }
    outputs(
        gumbomon()
            .arg("gen")
            .arg(dir.path().join("examples/isolette-dp"))
            .arg("--check"),
        0,
    );
}

#[test]
fn no_thread_maps_anothers_memory_and_the_monitor_writes_none_of_it() {
    for (text, thread_count) in [
        (
            fs::read_to_string(repository().join("system.xml")).unwrap(),
            4,
        ),
        (generated("isolette"), 11),
    ] {
        let document = roxmltree::Document::parse(&text).unwrap();
        let domains = Vec::from_iter(
            document
                .descendants()
                .filter(|node| node.has_tag_name("protection_domain")),
        );
        let maps = |name: &str, perms: &str| {
            let domain = domains
                .iter()
                .find(|domain| domain.attribute("name") == Some(name))
                .unwrap();
            let maps = domain.children().filter(|node| {
                node.has_tag_name("map") && node.attribute("perms").unwrap().contains(perms)
            });
            BTreeSet::from_iter(maps.map(|map| map.attribute("mr").unwrap().to_owned()))
        };
        let threads = Vec::from_iter(
            domains
                .iter()
                .filter(|domain| domain.has_attribute("id"))
                .map(|domain| domain.attribute("name").unwrap()),
        );
        assert_eq!(threads.len(), thread_count);
        assert_eq!(
            maps("gumbomon_monitor", "w"),
            ["log".into(), "orders".into()].into()
        );
        for thread in &threads {
            let mut own = maps(thread, "w");
            // The project shares these on purpose, to stand in for the hardware.
            own.retain(|region| !region.starts_with("region_"));
            assert_eq!(
                own,
                [format!("ports_{thread}"), format!("ring_{thread}")].into()
            );
            assert_eq!(
                Vec::from_iter(maps(thread, "r").difference(&maps(thread, "w"))),
                ["settings"]
            );
            assert!(maps("gumbomon_monitor", "r").contains(&format!("ring_{thread}")));
            assert!(maps(thread, "x").is_empty());
        }
        for end in document.descendants().filter(|node| {
            node.has_tag_name("end") && threads.contains(&node.attribute("pd").unwrap())
        }) {
            assert_eq!(
                (end.attribute("notify"), end.attribute("pp")),
                (Some("false"), None)
            );
        }
    }
}
