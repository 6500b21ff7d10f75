//! The SDK's own examples and its own tool.

use std::fs;

use super::*;

/// Between two quotes, after each `attribute=`.
fn values<'a>(text: &'a str, attribute: &str) -> Vec<&'a str> {
    let opening = format!("{attribute}=\"");
    let starts = text.split(&opening).skip(1);
    Vec::from_iter(starts.map(|rest| rest.split('"').next().unwrap()))
}

#[test]
fn microkit_accepts_each_of_its_examples_attached() {
    let Some(sdk) = needed(c_tools()) else { return };
    let examples = Vec::from_iter(sdk.root().join("example").read_dir().unwrap().flatten());
    let mut accepted = Vec::new();
    for example in examples {
        let name = example.file_name().into_string().unwrap();
        let system = format!("{name}.system");
        let Ok(original) = fs::read_to_string(example.path().join(&system)) else {
            continue;
        };
        let board = if name == "timer" {
            "odroidc4"
        } else {
            "qemu_virt_aarch64"
        };
        let dir = scratch(Some(example.path()));
        let dir = dir.path();
        let pack = |system: &str| {
            let text = fs::read_to_string(dir.join(system)).unwrap();
            let attributes = ["setvar_vaddr", "setvar_size", "setvar_id", "symbol"];
            let symbols = attributes
                .into_iter()
                .flat_map(|attribute| values(&text, attribute));
            let symbols = std::collections::BTreeSet::from_iter(symbols).into_iter();
            let stand_in = String::from_iter(symbols.map(|symbol| format!("long {symbol};\n")))
                + "void init(void) {}\nvoid notified(int channel) {}\nvoid protected(void) {}\nvoid fault(void) {}\n";
            fs::write(dir.join("stand_in.c"), stand_in).unwrap();
            compile(&sdk, dir, board, "stand_in", "stand_in.c");
            for program in values(&text, "<program_image path") {
                fs::copy(dir.join("stand_in.elf"), dir.join(program)).unwrap();
            }
            microkit(&sdk, dir, board, system)
        };

        let programs = values(&original, "<protection_domain name");
        let threads = Vec::from_iter((0..programs.len()).map(|index| format!("t{index}")));
        let periods = Vec::from_iter(threads.iter().map(|thread| (thread.as_str(), "10 ms")));
        fs::write(dir.join("small.aadl"), model(&periods)).unwrap();
        let mut attach = command(
            TOOL,
            dir,
            &format!("attach {system} small.aadl --board {board} --no-build"),
        );
        for (thread, program) in threads.iter().zip(programs) {
            attach.arg(format!("--watch={thread}={program}"));
        }
        exits(&mut attach, 0);
        let packed = pack(&format!("gumbomon/{system}")).output().unwrap();
        if packed.status.success() {
            accepted.push(name);
        } else {
            // A full SDK also has examples for other architectures.
            let is_foreign = !pack(&system).output().unwrap().status.success();
            assert!(is_foreign, "{name}: {packed:?}");
        }
    }
    for name in [
        "domains",
        "ethernet",
        "hello",
        "hierarchy",
        "passive_server",
        "timer",
    ] {
        assert!(
            accepted.iter().any(|own| own == name),
            "{name} is not among {accepted:?}"
        );
    }
}

#[test]
fn the_slot_joins_the_schedule_that_runs_and_a_full_schedule_is_refused() {
    if needed(Sdk::locate()).is_none() {
        return;
    }
    let dir = scratch(None);
    fs::write(dir.path().join("small.aadl"), model(&[("pump", "100 ms")])).unwrap();
    let attach = |domains: &str, schedule: &str, status| {
        let system = format!(
            "<system><domains><domain name='a' id='15'/>{domains}<domain_schedule {schedule}</domain_schedule></domains>\
             <protection_domain name='pump' domain='a'><program_image path='p'/></protection_domain></system>"
        );
        fs::write(dir.path().join("my.system"), system).unwrap();
        let arguments = "attach my.system small.aadl --board qemu --no-build";
        exits(&mut command(TOOL, dir.path(), arguments), status)
    };
    let entry = |time: &str| format!("<schedule_entry domain='a' duration='{time}'/>");
    let (marker, runs) = ("<schedule_end_marker/>", entry("625_000 ticks"));
    let schedule = format!(
        "start_index='2'>{0}{marker}{runs}{marker}{0}",
        entry("1 us")
    );
    assert_has(&attach("", &schedule, 0), &["from 10000 to"]);
    let written = fs::read_to_string(dir.path().join("gumbomon/my.system")).unwrap();
    let follows = format!("{runs}\n<!-- gumbomon: begin -->\n<schedule_entry domain=\"gumbomon\"");
    assert_has(
        &written,
        &[&follows, "<domain name=\"gumbomon\" id=\"14\" />"],
    );

    let many = String::from_iter((0..15).map(|index| format!("<domain name='d{index}'/>")));
    let one = format!(">{runs}");
    assert_has(&attach(&many, &one, 2), &["16 domains", "KernelNumDomains"]);
    assert_has(&attach("<domain name='gumbomon'/>", &one, 2), &["clashes"]);
    let full = format!(">{}", runs.repeat(99));
    assert_has(
        &attach("", &full, 2),
        &["99 entries", "KernelNumDomainSchedules"],
    );
}
