//! The new description: the user's text, byte for byte, with lines added.

use gumbomon_codegen::files::MARK;
use gumbomon_protocol::layout::{self, BASE, PAGE};

use crate::c::Symbols;
use crate::description::{BEGIN, END, Opening};
use crate::plan::{Plan, Shared};
use crate::timing::{LOG_BUDGET_US, LOG_PERIOD_US};
use crate::{LOG, MONITOR, PREFIX};

/// Stands for one level of the user's indentation, at the start of a line.
const LEVEL: char = '\t';

fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '&' | '<' | '>' | '"' | '\0'..' ' => format!("&#{};", u32::from(c)),
        _ => c.into(),
    };
    text.chars().map(escape).collect()
}

fn own_map(region: &Shared, perms: &str) -> String {
    let (name, address) = (&region.name, BASE + region.offset);
    format!("{LEVEL}<map mr=\"{name}\" vaddr=\"{address:#x}\" perms=\"{perms}\" />")
}

fn protection_domain(
    plan: &Plan,
    name: &str,
    attributes: String,
    maps: Vec<String>,
) -> Vec<String> {
    let placed = match (&plan.timing.slot, plan.request.core) {
        (Some(_), _) => format!(" domain=\"{PREFIX}\""),
        (None, 0) => String::new(),
        (None, core) => format!(" cpu=\"{core}\""),
    };
    let priority = plan.timing.priority;
    let start = vec![
        format!("<protection_domain name=\"{name}\" priority=\"{priority}\" {attributes}{placed}>"),
        format!("{LEVEL}<program_image path=\"{name}.elf\" />"),
    ];
    [start, maps, vec!["</protection_domain>".into()]].concat()
}

/// The regions, protection domains and channel that join the system.
fn newcomers(plan: &Plan) -> Vec<String> {
    let rings = || plan.watched.iter().map(|watched| &watched.region);
    let mut lines = Vec::from_iter(rings().chain([&plan.queue]).map(|region| {
        let Shared { name, bytes, .. } = region;
        format!("<memory_region name=\"{name}\" size=\"{bytes:#x}\" />")
    }));
    let mut log = Vec::new();
    if let Some(uart) = plan.uart_region() {
        let page = plan.request.board.uart.address & !(PAGE as u64 - 1);
        lines.push(format!(
            "<memory_region name=\"{uart}\" size=\"{PAGE:#x}\" phys_addr=\"{page:#x}\" />"
        ));
        let address = BASE + layout::UART;
        let maps = vec![
            format!(
                "{LEVEL}<map mr=\"{uart}\" vaddr=\"{address:#x}\" perms=\"rw\" cached=\"false\" />"
            ),
            own_map(&plan.queue, "rw"),
        ];
        let attributes = format!("budget=\"{LOG_BUDGET_US}\" period=\"{LOG_PERIOD_US}\"");
        log = protection_domain(plan, LOG, attributes, maps);
    }
    let attributes = format!(
        "budget=\"{}\" period=\"{}\" stack_size=\"{:#x}\"",
        plan.timing.budget_us,
        plan.timing.period_us,
        plan.watching.monitor_stack_bytes()
    );
    let maps = rings().map(|ring| own_map(ring, "r"));
    let maps = maps.chain([own_map(&plan.queue, "rw")]).collect();
    lines.extend(protection_domain(plan, MONITOR, attributes, maps));
    lines.extend(log);

    let (reader, channel) = plan.reader.as_ref().map_or((LOG.into(), 0), |reader| {
        let name = &plan.description.programs[reader.program].name;
        (escaped(name), reader.channel)
    });
    lines.extend([
        "<channel>".into(),
        format!(
            "{LEVEL}<end pd=\"{MONITOR}\" id=\"{}\" />",
            plan.log_channel
        ),
        format!("{LEVEL}<end pd=\"{reader}\" id=\"{channel}\" notify=\"false\" />"),
        "</channel>".into(),
    ]);
    lines
}

fn additions<'p>(plan: &'p Plan, symbols: Symbols) -> Vec<(&'p Opening, Vec<String>)> {
    let description = plan.description;
    let mut maps = vec![Vec::new(); description.programs.len()];
    let mut map = |program: usize, region: &Shared, address: u64| {
        let (name, symbol) = (&region.name, symbols.of(&region.name));
        maps[program].push(format!(
            "<map mr=\"{name}\" vaddr=\"{address:#x}\" perms=\"rw\" setvar_vaddr=\"{symbol}\" />"
        ));
    };
    for watched in &plan.watched {
        map(watched.matched.program, &watched.region, watched.address);
    }
    if let Some(reader) = &plan.reader {
        map(reader.program, &plan.queue, reader.address);
    }
    let openings = description.programs.iter().map(|program| &program.opening);
    let mut additions = Vec::from_iter(openings.zip(maps).filter(|(_, maps)| !maps.is_empty()));
    if let Some((domains, slot)) = description.domains.as_ref().zip(plan.timing.slot.as_ref()) {
        let (id, length) = (slot.domain, slot.length_us);
        let domain = format!("<domain name=\"{PREFIX}\" id=\"{id}\" />");
        let entry = format!("<schedule_entry domain=\"{PREFIX}\" duration=\"{length} us\" />");
        additions.push((&domains.opening, vec![domain]));
        additions.push((&domains.cycle_end, vec![entry]));
    }
    additions.push((&description.opening, newcomers(plan)));
    additions
}

pub fn attached(plan: &Plan, symbols: Symbols) -> String {
    let description = plan.description;
    let text = &description.text;
    let newline = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let level = match &*description.opening.indent {
        "" => "    ",
        level => level,
    };
    let removed = description.additions.iter().cloned();
    let mut edits = Vec::from_iter(removed.map(|range| (range, String::new())));
    for (Opening { at, indent }, lines) in additions(plan, symbols) {
        let comment = |text| vec![format!("<!--{text}-->")];
        let lines = [comment(BEGIN), lines, comment(END)].concat().into_iter();
        let lines = lines.map(|line| format!("{newline}{indent}{}", line.replace(LEVEL, level)));
        edits.push((*at..*at, lines.collect()));
    }
    if !description.is_marked {
        // Nothing may come before the XML declaration.
        let body = text.trim_start_matches('\u{feff}');
        let (at, mark) = match text.find("?>").filter(|_| body.starts_with("<?xml")) {
            Some(end) => (end + 2, format!("{newline}<!-- {MARK} -->")),
            None => (text.len() - body.len(), format!("<!-- {MARK} -->{newline}")),
        };
        edits.push((at..at, mark));
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut out, mut copied) = (String::new(), 0);
    for (range, added) in edits {
        out += &text[copied..range.start];
        out += &added;
        copied = range.end;
    }
    out + &text[copied..]
}
