//! Reads what matters of a Microkit system description, and where things can be added to its text.

use std::collections::BTreeSet;
use std::io::Read;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use gumbomon_codegen::files::MARK;
use gumbomon_log::printable;
use roxmltree::{Document, Node};

/// The comments around each addition, by which a later run finds and replaces it.
pub const BEGIN: &str = " gumbomon: begin ";
pub const END: &str = " gumbomon: end ";

const MOST_BYTES: u64 = 4 << 20;
/// Microkit's 63 protection domains cannot nest deeper than half of this.
const MOST_DEPTH: usize = 140;
const DEFAULT_BUDGET_US: u64 = 1000;
/// The size taken for a region that is as long as a file, which need not exist yet.
const UNKNOWN_BYTES: u64 = 1 << 32;

/// Where children can be added to an element.
#[derive(Clone, Debug)]
pub struct Opening {
    pub at: usize,
    pub indent: String,
}

pub struct Region {
    pub name: String,
    pub place: String,
    pub bytes: u64,
    pub physical: Option<u64>,
}

/// A protection domain, or a virtual machine.
pub struct Program {
    pub name: String,
    pub place: String,
    pub is_machine: bool,
    pub priority: u64,
    pub budget_us: u64,
    pub period_us: u64,
    pub passive: bool,
    pub fpu: bool,
    pub cores: Vec<u64>,
    /// Each region's name and address.
    pub maps: Vec<(String, u64)>,
    pub irq_channels: Vec<u64>,
    pub opening: Opening,
}

#[derive(Clone, Copy)]
pub enum Duration {
    Microseconds(u64),
    Ticks(u64),
}

pub struct Domains {
    pub place: String,
    /// Each with its place, and its number if the description gives one.
    pub declared: Vec<(String, String, Option<u64>)>,
    pub opening: Opening,
    /// The entries of the kernel's schedule that are taken.
    pub entries: u64,
    /// The slots that run, and the place after the last of them.
    pub cycle: Vec<Duration>,
    pub cycle_end: Opening,
}

pub struct Description {
    pub text: String,
    pub regions: Vec<Region>,
    pub programs: Vec<Program>,
    /// Each channel end's protection domain and number.
    pub ends: Vec<(String, u64)>,
    pub domains: Option<Domains>,
    pub opening: Opening,
    /// What an earlier run added.
    pub additions: Vec<Range<usize>>,
    pub is_marked: bool,
}

struct Reader<'a> {
    file: String,
    document: &'a Document<'a>,
    /// The offset of each line's end.
    line_ends: Vec<usize>,
    additions: Vec<Range<usize>>,
}

impl<'a> Reader<'a> {
    fn place(&self, node: Node) -> String {
        let line = self
            .line_ends
            .partition_point(|end| *end < node.range().start);
        format!("{}:{}", self.file, line + 1)
    }

    fn is_added(&self, node: Node) -> bool {
        let start = node.range().start;
        let next = self.additions.partition_point(|range| range.end <= start);
        (self.additions.get(next)).is_some_and(|range| range.contains(&start))
    }

    fn find_additions(&mut self) -> Result<()> {
        let is = |node: Node, text| node.is_comment() && node.text() == Some(text);
        for begin in self.document.descendants().filter(|node| is(*node, BEGIN)) {
            let place = self.place(begin);
            let rest = || begin.next_siblings().skip(1);
            let end = rest().find(|node| is(*node, END) || is(*node, BEGIN));
            let Some(end) = end.filter(|end| is(*end, END)) else {
                bail!("{place}: this comment has lost its partner, <!--{END}-->");
            };
            let text = self.document.input_text();
            for node in rest().take_while(|node| *node != end) {
                let own = &text[node.range()];
                ensure!(
                    own.trim().is_empty() || (own.contains("gumbomon") && !own.contains(BEGIN)),
                    "{}: this is inside the part that `attach` writes, from {place}: move it out",
                    self.place(node)
                );
            }
            let start = text[..begin.range().start].trim_ascii_end().len();
            self.additions.push(start..end.range().end);
        }
        Ok(())
    }

    fn children(&self, parent: Node<'a, 'a>, tag: &str) -> Vec<Node<'a, 'a>> {
        let own = |node: &Node| node.has_tag_name(tag) && !self.is_added(*node);
        parent.children().filter(own).collect()
    }

    fn text(&self, node: Node<'a, 'a>, attribute: &str) -> Result<&'a str> {
        node.attribute(attribute).with_context(|| {
            let tag = node.tag_name().name();
            format!("{}: this <{tag}> has no `{attribute}`", self.place(node))
        })
    }

    fn name(&self, node: Node<'a, 'a>, attribute: &str) -> Result<String> {
        Ok(self.text(node, attribute)?.into())
    }

    fn parse(&self, node: Node, text: &str) -> Result<u64> {
        let digits = text.replace('_', "");
        let parsed = match digits.strip_prefix("0x") {
            Some(hex) => u64::from_str_radix(hex, 16),
            None => digits.parse(),
        };
        parsed.map_err(|_| anyhow!("{}: {text:?} is not a number", self.place(node)))
    }

    fn number(&self, node: Node, attribute: &str) -> Result<Option<u64>> {
        let text = node.attribute(attribute);
        text.map(|text| self.parse(node, text)).transpose()
    }

    fn required(&self, node: Node<'a, 'a>, attribute: &str) -> Result<u64> {
        self.parse(node, self.text(node, attribute)?)
    }

    /// The place after `node`, indented as `like` is.
    fn after(&self, node: Node, like: Node) -> Opening {
        let before = &self.document.input_text()[..like.range().start];
        Opening {
            at: node.range().end,
            indent: before[before.trim_end_matches([' ', '\t']).len()..].into(),
        }
    }

    /// The place after the last element of a kind, and after any comment on the same line.
    fn after_last(&self, last: Node) -> Opening {
        let on_line = last.next_siblings().skip(1).take_while(|node| {
            node.is_comment() && !self.is_added(*node)
                || node.is_text() && !node.text().unwrap_or_default().contains('\n')
        });
        self.after(
            on_line.filter(Node::is_comment).last().unwrap_or(last),
            last,
        )
    }

    fn opening(&self, parent: Node) -> Result<Opening> {
        let own = |node: &Node| node.is_element() && !self.is_added(*node);
        let last = parent.children().rfind(own).with_context(|| {
            let tag = parent.tag_name().name();
            format!("{}: this <{tag}> is empty", self.place(parent))
        })?;
        Ok(self.after_last(last))
    }

    fn region(&self, node: Node<'a, 'a>) -> Result<Region> {
        Ok(Region {
            name: self.name(node, "name")?,
            place: self.place(node),
            bytes: self.number(node, "size")?.unwrap_or(UNKNOWN_BYTES),
            physical: self.number(node, "phys_addr")?,
        })
    }

    /// Adds the protection domains and virtual machines below `parent`, which runs on `core`.
    fn programs(&self, parent: Node<'a, 'a>, core: u64, found: &mut Vec<Program>) -> Result<()> {
        for tag in ["protection_domain", "virtual_machine"] {
            for node in self.children(parent, tag) {
                let is_machine = tag == "virtual_machine";
                let own_core = self.number(node, "cpu")?.unwrap_or(0);
                let vcpus = self.children(node, "vcpu").into_iter();
                let vcpus = vcpus.map(|vcpu| Ok(self.number(vcpu, "cpu")?.unwrap_or(core)));
                let own = (!is_machine).then_some(Ok(own_core));
                let budget_us = self.number(node, "budget")?.unwrap_or(DEFAULT_BUDGET_US);
                let map = |map| Ok((self.name(map, "mr")?, self.required(map, "vaddr")?));
                let (maps, irqs) = (self.children(node, "map"), self.children(node, "irq"));
                let irqs = irqs.into_iter().map(|irq| self.required(irq, "id"));
                found.push(Program {
                    name: self.name(node, "name")?,
                    place: self.place(node),
                    is_machine,
                    priority: self.number(node, "priority")?.unwrap_or(0),
                    budget_us,
                    period_us: self.number(node, "period")?.unwrap_or(budget_us),
                    passive: node.attribute("passive") == Some("true"),
                    fpu: node.attribute("fpu") != Some("false"),
                    cores: vcpus.chain(own).collect::<Result<_>>()?,
                    maps: maps.into_iter().map(map).collect::<Result<_>>()?,
                    irq_channels: irqs.collect::<Result<_>>()?,
                    opening: self.opening(node)?,
                });
                self.programs(node, own_core, found)?;
            }
        }
        Ok(())
    }

    fn duration(&self, entry: Node<'a, 'a>) -> Result<Duration> {
        match self.text(entry, "duration")?.split_once(' ') {
            Some((time, "us")) => self.parse(entry, time).map(Duration::Microseconds),
            Some((time, "ticks")) => self.parse(entry, time).map(Duration::Ticks),
            _ => bail!(
                "{}: a duration is a number, a space, and `us` or `ticks`",
                self.place(entry)
            ),
        }
    }

    fn domains(&self, node: Node<'a, 'a>) -> Result<Domains> {
        let (place, declared) = (self.place(node), self.children(node, "domain"));
        let (Some(last), &[schedule]) = (
            declared.last(),
            self.children(node, "domain_schedule").as_slice(),
        ) else {
            bail!("{place}: <domains> needs a <domain> and one <domain_schedule>");
        };
        let own = |node: &Node| node.is_element() && !self.is_added(*node);
        let entries = Vec::from_iter(schedule.children().filter(own));
        let start = self.number(schedule, "start_index")?.unwrap_or(0);
        let cycle = entries.iter().skip(start as usize);
        let cycle = Vec::from_iter(cycle.take_while(|entry| entry.has_tag_name("schedule_entry")));
        let end = cycle
            .last()
            .with_context(|| format!("{}: this schedule runs nothing", self.place(schedule)))?;
        let declare = |domain: &Node<'a, 'a>| {
            let id = self.number(*domain, "id")?;
            Ok((self.name(*domain, "name")?, self.place(*domain), id))
        };
        let shift = self.number(schedule, "index_shift")?.unwrap_or(0);
        Ok(Domains {
            place,
            declared: declared.iter().map(declare).collect::<Result<_>>()?,
            opening: self.after_last(*last),
            entries: shift.saturating_add(entries.len() as u64),
            cycle_end: self.after_last(**end),
            cycle: (cycle.iter().map(|entry| self.duration(**entry))).collect::<Result<_>>()?,
        })
    }
}

/// The parser recurses, so nesting is bounded before it runs.
fn is_too_deep(text: &str) -> bool {
    let mut depth = 0usize;
    text.split('<').skip(1).any(|rest| {
        let tag = rest.split('>').next().unwrap_or_default();
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with(['!', '?']) && !tag.ends_with('/') {
            depth += 1;
        }
        depth > MOST_DEPTH
    })
}

impl Description {
    pub fn read(path: &Path) -> Result<Self> {
        let file = printable(&path.to_string_lossy());
        let mut text = String::new();
        std::fs::File::open(path)
            .and_then(|found| found.take(MOST_BYTES + 1).read_to_string(&mut text))
            .with_context(|| format!("cannot read {file}"))?;
        ensure!(
            text.len() as u64 <= MOST_BYTES,
            "{file} is over {} MiB, which is the limit for a system description",
            MOST_BYTES >> 20
        );
        ensure!(
            !is_too_deep(&text),
            "{file} nests elements over {MOST_DEPTH} deep"
        );
        let document = Document::parse(&text).map_err(|error| {
            let (line, error) = (error.pos().row, printable(&error.to_string()));
            anyhow!("{file}:{line}: this is not well-formed XML: {error}")
        })?;
        let mut reader = Reader {
            file,
            document: &document,
            line_ends: text.match_indices('\n').map(|(at, _)| at).collect(),
            additions: Vec::new(),
        };
        reader.find_additions()?;
        let root = document.root_element();
        ensure!(
            root.has_tag_name("system"),
            "{}: the outermost element of a Microkit system description is <system>",
            reader.place(root)
        );

        let mut programs = Vec::new();
        reader.programs(root, 0, &mut programs)?;
        let regions = reader.children(root, "memory_region").into_iter();
        let channels = reader.children(root, "channel").into_iter();
        let ends = channels
            .flat_map(|channel| reader.children(channel, "end"))
            .map(|end| Ok((reader.name(end, "pd")?, reader.required(end, "id")?)));
        let domains = reader.children(root, "domains").pop();
        Ok(Description {
            regions: (regions.map(|node| reader.region(node))).collect::<Result<_>>()?,
            programs,
            ends: ends.collect::<Result<_>>()?,
            domains: domains.map(|node| reader.domains(node)).transpose()?,
            opening: reader.opening(root)?,
            is_marked: text.lines().take(2).any(|line| line.contains(MARK)),
            additions: reader.additions.clone(),
            text: text.clone(),
        })
    }

    /// The protection domains, by their indices among the programs.
    pub fn protection_domains(&self) -> impl Iterator<Item = (usize, &Program)> {
        let programs = self.programs.iter().enumerate();
        programs.filter(|(_, program)| !program.is_machine)
    }

    /// The channel numbers that a protection domain has in use.
    pub fn channels_of(&self, name: &str) -> BTreeSet<u64> {
        let ends = self.ends.iter().filter(|(owner, _)| owner == name);
        let programs = self.programs.iter().filter(|program| program.name == name);
        let irqs = programs.flat_map(|program| &program.irq_channels);
        ends.map(|(_, id)| id).chain(irqs).copied().collect()
    }
}
