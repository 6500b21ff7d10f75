//! The Microkit system description. Every name in it is plain ASCII, so none needs escaping.

use std::fmt::{Result, Write};

use gumbomon_codegen::files::MARK;
use gumbomon_protocol::layout::{self, BASE};

use crate::plan::{Domain, Memory, Plan, Region, Role};

/// Where in QEMU's memory a run with witnesses keeps the regions that the host reads afterwards.
/// Each is at its offset from here.
pub const DUMP_BASE: u64 = 0x9000_0000;

/// The regions that a run with witnesses hands to the host: those, and the project's own.
pub fn dumped(memory: &Memory) -> impl Iterator<Item = &Region> {
    memory
        .own
        .iter()
        .map(|index| &memory.regions[*index])
        .filter(|region| region.device.is_none())
        .chain(&memory.witnesses)
}

fn domain(out: &mut String, memory: &Memory, regions: &[&Region], this: &Domain) -> Result {
    let Domain {
        role,
        name,
        priority,
        budget_us,
        period_us,
        stack_bytes,
        core,
    } = this;
    let (pad, id) = if let Role::Thread(thread) = role {
        ("        ", format!(" id=\"{thread}\""))
    } else {
        ("    ", String::new())
    };
    let cpu = if *core == 0 {
        String::new()
    } else {
        format!(" cpu=\"{core}\"")
    };
    writeln!(
        out,
        "\n{pad}<protection_domain name=\"{name}\"{id} priority=\"{priority}\" budget=\"{budget_us}\" period=\"{period_us}\" stack_size=\"{stack_bytes:#x}\"{cpu}>"
    )?;
    writeln!(out, "{pad}    <program_image path=\"{name}.elf\" />")?;
    for region in regions {
        for (_, writable) in region.maps.iter().filter(|(who, _)| who == role) {
            let (perms, cached) = (
                if *writable { "rw" } else { "r" },
                if region.device.is_some() {
                    " cached=\"false\""
                } else {
                    ""
                },
            );
            writeln!(
                out,
                "{pad}    <map mr=\"{}\" vaddr=\"{:#x}\" perms=\"{perms}\"{cached} />",
                region.name,
                BASE + region.offset
            )?;
        }
    }
    for child in memory
        .domains
        .iter()
        .filter(|child| *role == Role::Dispatcher && matches!(child.role, Role::Thread(_)))
    {
        domain(out, memory, regions, child)?;
    }
    writeln!(out, "{pad}</protection_domain>")
}

fn write(out: &mut String, plan: &Plan, memory: &Memory, witness: bool) -> Result {
    writeln!(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- {MARK} -->\n<system>"
    )?;
    let regions = Vec::from_iter(
        memory
            .regions
            .iter()
            .chain(memory.witnesses.iter().filter(|_| witness)),
    );
    for region in &regions {
        write!(
            out,
            "    <memory_region name=\"{}\" size=\"{:#x}\"",
            region.name, region.bytes
        )?;
        let is_dumped = witness && dumped(memory).any(|other| other.offset == region.offset);
        if let Some(address) = region
            .device
            .or(is_dumped.then_some(DUMP_BASE + region.offset as u64))
        {
            write!(out, " phys_addr=\"{address:#x}\"")?;
        }
        writeln!(
            out,
            "{} />",
            if region.offset == layout::SETTINGS {
                " prefill_path=\"settings.bin\""
            } else {
                ""
            }
        )?;
    }
    for top in memory
        .domains
        .iter()
        .filter(|top| !matches!(top.role, Role::Thread(_)))
    {
        domain(out, memory, &regions, top)?;
    }

    writeln!(
        out,
        "\n    <!-- Each channel carries notifications one way, so no thread can wake anything. -->"
    )?;
    let mut channels = vec![
        (Role::Clock, Role::Dispatcher),
        (Role::Dispatcher, Role::Monitor),
        (Role::Monitor, Role::Log),
    ];
    channels.extend((0..plan.threads.len()).map(|thread| (Role::Dispatcher, Role::Thread(thread))));
    channels.extend(
        plan.watching
            .reactions
            .signalled()
            .into_iter()
            .map(|thread| (Role::Monitor, Role::Thread(thread))),
    );
    let name = |role| {
        memory
            .domains
            .iter()
            .find(|domain| domain.role == role)
            .map_or("", |domain| &domain.name)
    };
    for (from, to) in channels {
        writeln!(
            out,
            "    <channel>\n        <end pd=\"{}\" id=\"{}\" />",
            name(from),
            to.channel()
        )?;
        writeln!(
            out,
            "        <end pd=\"{}\" id=\"{}\" notify=\"false\" />\n    </channel>",
            name(to),
            from.channel()
        )?;
    }
    writeln!(out, "</system>")
}

pub fn system_xml(plan: &Plan, memory: &Memory, witness: bool) -> String {
    let mut out = String::new();
    write(&mut out, plan, memory, witness).expect("writing to a string cannot fail");
    out
}
