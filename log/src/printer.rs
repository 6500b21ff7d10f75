//! Writes findings for people, in full or on one line.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::io::{Result, Write};

use anstyle::Style;
use gumbomon_model::{Evaluator, ThreadId, Values, Variable};
use gumbomon_protocol::record::{self, Blame};

use crate::text::{DIM, RED, YELLOW, time};
use crate::{Account, Finding, Kind, Manifest, Subject, printable};

const BOLD: Style = Style::new().bold();
/// What lines up under a row's label.
const INDENT: &str = "          ";

/// Anyone's text, made printable, in a style if there is one.
struct Styled<'a>(Option<Style>, &'a str);

impl Display for Styled<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Styled(None, text) if crate::is_plain(text) => formatter.write_str(text),
            Styled(None, text) => formatter.write_str(&printable(text)),
            Styled(Some(style), text) => write!(formatter, "{style}{}{style:#}", plain(text)),
        }
    }
}

fn plain(text: &str) -> Styled<'_> {
    Styled(None, text)
}

/// It is dear to make, and should serve many findings.
pub struct Printer<'m> {
    manifest: &'m Manifest,
    evaluator: Evaluator<'m>,
    styled: bool,
}

impl<'m> Printer<'m> {
    pub fn new(manifest: &'m Manifest, styled: bool) -> Self {
        Printer {
            manifest,
            evaluator: Evaluator::new(&manifest.model, false),
            styled,
        }
    }

    fn styled<'a>(&self, style: Style, text: &'a str) -> Styled<'a> {
        Styled(self.styled.then_some(style), text)
    }

    /// Writes a sentence with its expressions in bold, in place of their backticks. If it `wraps`,
    /// each step of the reasoning has a line.
    fn sentence(&self, out: &mut impl Write, sentence: &str, wraps: bool) -> Result<()> {
        for (index, part) in sentence.split('`').enumerate() {
            let steps = [", so ", "; and ", "; or else "].iter().filter(|_| wraps);
            match part
                .find([',', ';'])
                .and_then(|_| steps.filter_map(|step| part.find(step)).min())
            {
                _ if index % 2 == 1 => write!(out, "{}", self.styled(BOLD, part))?,
                Some(at) => write!(
                    out,
                    "{}\n{INDENT}{}",
                    plain(&part[..=at]),
                    plain(&part[at + 2..])
                )?,
                None => write!(out, "{}", plain(part))?,
            }
        }
        Ok(())
    }

    /// Starts a row's line. Only its first has the label.
    fn row(&self, out: &mut impl Write, label: &str, line: usize) -> Result<()> {
        match line {
            0 => write!(
                out,
                "  {}{}",
                self.styled(DIM, label),
                &INDENT[label.len() + 2..]
            ),
            _ => out.write_all(INDENT.as_bytes()),
        }
    }

    /// Writes what every form of a finding starts with, and gives what it ends with.
    fn heading(
        &self,
        out: &mut impl Write,
        finding: &Finding,
        account: &Account,
    ) -> Result<&'static str> {
        let (style, kind) = (
            if finding.kind == Kind::Reaction {
                YELLOW
            } else {
                RED
            },
            finding.kind.to_string(),
        );
        let (kind, thread) = (
            self.styled(style, &kind),
            self.styled(BOLD, account.thread()),
        );
        write!(
            out,
            "{} {kind} {thread}, {}",
            time(finding.time_ms),
            account.when(finding.last_dispatch)
        )?;
        Ok(if self.manifest.injects(finding) {
            " (injected)"
        } else {
            ""
        })
    }

    pub fn json(&self, out: &mut impl Write, finding: &Finding) -> Result<()> {
        writeln!(
            out,
            "{}",
            crate::json::line(&crate::json::explained(
                self.manifest,
                &self.evaluator,
                finding
            ))
        )
    }

    pub fn compact(&self, out: &mut impl Write, finding: &Finding) -> Result<()> {
        let account = Account::with(&self.evaluator, finding);
        let (injected, gist) = (self.heading(out, finding, &account)?, account.gist());
        write!(out, ": ")?;
        self.sentence(out, &gist, false)?;
        if finding.folded {
            write!(
                out,
                "{}{} more",
                if gist.is_empty() { "" } else { ", " },
                finding.count
            )?;
        }
        if finding
            .blame
            .thread()
            .is_none_or(|blamed| finding.subject != Subject::Thread(blamed))
        {
            match &Vec::from_iter(
                finding
                    .suspects()
                    .map(|thread| self.manifest.model.threads[thread].name.as_str()),
            )[..]
            {
                [] => {}
                [name] => write!(out, ", blame {}", plain(name))?,
                names => write!(out, ", from {}", plain(&names.join(" and ")))?,
            }
        }
        writeln!(out, "{injected}")
    }

    pub fn full(&self, out: &mut impl Write, finding: &Finding) -> Result<()> {
        if finding.folded {
            return self.compact(out, finding);
        }
        let (model, account) = (
            &self.manifest.model,
            Account::with(&self.evaluator, finding),
        );
        let injected = self.heading(out, finding, &account)?;
        writeln!(out, "{injected}")?;
        for clause in &account.clauses {
            writeln!(
                out,
                "  {}  {}",
                self.styled(BOLD, &clause.name),
                self.styled(DIM, &model.place(clause.span))
            )?;
            clause
                .text
                .lines()
                .try_for_each(|line| writeln!(out, "    {}", plain(line.trim())))?;
            clause.source(model).iter().try_for_each(|line| {
                writeln!(out, "    {} {}", self.styled(DIM, "|"), plain(line))
            })?;
            self.row(out, "why", 0)?;
            self.sentence(out, &clause.why, true)?;
            writeln!(out)?;
        }
        if let Some(detail) = &finding.detail {
            self.row(out, "what", 0)?;
            writeln!(out, "{}", plain(detail))?;
        }
        for (label, values) in [
            ("values", &finding.values),
            (
                if finding.kind == Kind::State {
                    "left as"
                } else {
                    "sent"
                },
                &finding.expected,
            ),
        ] {
            for (line, (name, value)) in account.values(values).iter().enumerate() {
                self.row(out, label, line)?;
                writeln!(out, "{} = {}", plain(name), plain(value))?;
            }
        }
        let (concerned, mut shown) = (std::cell::LazyCell::new(|| account.concerned()), Vec::new());
        for (line, past) in finding.history.iter().enumerate() {
            self.row(out, "before", line)?;
            shown = self.earlier(
                out,
                &account,
                &concerned,
                (past.number, &past.values),
                &shown,
            )?;
        }
        if let Some(blame) = account.blame() {
            self.row(out, "blame", 0)?;
            writeln!(out, "{}", plain(&blame))?;
        }
        Ok(())
    }

    /// Writes the fields of an earlier dispatch that differ from those `shown` of the one before it,
    /// and gives them all.
    fn earlier(
        &self,
        out: &mut impl Write,
        account: &Account,
        variables: &BTreeSet<Variable>,
        (number, values): (u64, &Values),
        shown: &[(String, String)],
    ) -> Result<Vec<(String, String)>> {
        let fields = Vec::from_iter(
            variables
                .iter()
                .flat_map(|variable| account.fields(values, *variable)),
        );
        let mut between = " ";
        write!(out, "{number}:")?;
        for (index, field @ (name, value)) in fields.iter().enumerate() {
            if !value.is_empty() && shown.get(index) != Some(field) {
                write!(
                    out,
                    "{}{} = {}",
                    std::mem::replace(&mut between, ", "),
                    plain(name),
                    plain(value)
                )?;
            }
        }
        writeln!(out, "{}", if fields == shown { " the same" } else { "" })?;
        Ok(fields)
    }

    /// A dispatch from before a finding, which a slow link delivered after the finding was shown.
    pub fn late_history(
        &self,
        out: &mut impl Write,
        thread: ThreadId,
        number: u64,
        values: &Values,
    ) -> Result<()> {
        let about = Finding::new(
            record::Kind::Lost,
            Subject::Thread(thread),
            Blame::Nobody,
            0,
            number,
        );
        let account = Account::with(&self.evaluator, &about);
        self.row(out, "before", 0)?;
        write!(out, "{} ", plain(account.thread()))?;
        self.earlier(out, &account, &account.concerned(), (number, values), &[])
            .map(drop)
    }
}
