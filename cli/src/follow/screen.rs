//! The terminal, or whatever stands in for it: findings on standard output, all else on standard error.

use std::io::{BufWriter, IsTerminal, Result, Write};
use std::rc::Rc;
use std::time::{Duration, Instant};

use gumbomon_log::{Event, Manifest, Printer, Summary, json, text};

/// How often a status line is printed where it cannot be overwritten, unless findings come between.
const STATUS: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Each finding with its clause, its cause, its values and the dispatches before it
    Text,
    /// Each finding on one line
    Compact,
    /// One object a line
    Json,
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Status,
    Text,
}

pub struct Screen {
    format: Format,
    out: BufWriter<std::io::Stdout>,
    /// Findings are many, so their styles are left out rather than stripped.
    styled: bool,
    live: bool,
    manifest: Option<Rc<Manifest>>,
    /// Whether standard error's last line is unfinished: a status line, or a boot loader's text.
    open_line: Option<Line>,
    /// When the last status line was printed, unless a finding has been since.
    status_at: Option<Instant>,
}

impl Screen {
    pub fn new(format: Format, live: bool) -> Self {
        let stdout = std::io::stdout();
        let styled = anstream::AutoStream::choice(&stdout) != anstream::ColorChoice::Never;
        let out = BufWriter::with_capacity(1 << 16, stdout);
        Screen {
            format,
            out,
            styled,
            live,
            manifest: None,
            open_line: None,
            status_at: None,
        }
    }

    fn close_line(&mut self) -> Result<()> {
        match self.open_line.take() {
            Some(Line::Status) => write!(std::io::stderr(), "\r\x1b[K"),
            Some(Line::Text) => writeln!(std::io::stderr()),
            None => Ok(()),
        }
    }

    /// Prints a line on standard error, in its place among the findings.
    pub fn say(&mut self, line: &str) -> Result<()> {
        self.out.flush()?;
        self.close_line()?;
        writeln!(anstream::stderr(), "{line}")
    }

    fn text(&mut self, bytes: &[u8]) -> Result<()> {
        self.out.flush()?;
        if self.open_line != Some(Line::Text) {
            self.close_line()?;
        }
        let mut text = anstream::adapter::strip_bytes(bytes).into_vec();
        text.retain(|byte| matches!(byte, b'\n' | b'\t' | b' '..=b'~'));
        if let Some(last) = text.last() {
            self.open_line = (*last != b'\n').then_some(Line::Text);
        }
        std::io::stderr().write_all(&text)
    }

    fn status(&mut self, status: &str) -> Result<()> {
        let overwrites = std::io::stderr().is_terminal();
        if self
            .status_at
            .is_none_or(|at| !overwrites && at.elapsed() >= STATUS)
        {
            self.status_at = Some(Instant::now());
            self.say(status)?;
        } else if overwrites {
            self.out.flush()?;
            self.close_line()?;
            write!(anstream::stderr(), "{status}")?;
            self.open_line = Some(Line::Status);
        }
        Ok(())
    }

    pub fn show(&mut self, events: impl Iterator<Item = Event>) -> Result<()> {
        let mut events = events.peekable();
        while events.peek().is_some() {
            let manifest = self.manifest.clone();
            let printer = manifest
                .as_deref()
                .map(|manifest| Printer::new(manifest, self.styled));
            for event in events.by_ref() {
                let changes_build = matches!(event, Event::Build(_) | Event::UnknownBuild(_));
                self.show_one(event, printer.as_ref())?;
                if changes_build {
                    break;
                }
            }
        }
        self.out.flush()
    }

    fn show_one(&mut self, event: Event, printer: Option<&Printer>) -> Result<()> {
        match (event, printer) {
            (Event::Text(bytes), _) => self.text(&bytes)?,
            (Event::Build(manifest), _) => self.manifest = Some(manifest),
            (Event::UnknownBuild(id), _) => {
                self.manifest = None;
                self.say(&format!("The log comes from build {id:016x}, which this project does not have. Name the project that built it with --project, or flash this project's build."))?;
            }
            (Event::Garbled, _) => self.say("What arrives is neither text nor frames. The baud rate is probably wrong (see --baud), or the ground is not wired.")?,
            (Event::Reboot, _) => self.say("The system has started again.")?,
            (Event::Missing(frames), _) => self.say(&format!("{} of the log did not arrive whole.", text::counted(frames, "frame", "frames")))?,
            (Event::Heartbeat { time_ms, totals, .. }, _) if self.live => self.status(&text::status(time_ms, &totals))?,
            (Event::Finding(finding), Some(printer)) => {
                self.close_line()?;
                match self.format {
                    Format::Text => {
                        self.status_at = self.status_at.filter(|_| finding.folded);
                        printer.full(&mut self.out, &finding)?;
                    }
                    Format::Compact => printer.compact(&mut self.out, &finding)?,
                    Format::Json => printer.json(&mut self.out, &finding)?,
                }
            }
            (Event::Dispatch { thread, number, history: true, snapshot, .. }, Some(printer)) if self.format == Format::Text => {
                self.close_line()?;
                printer.late_history(&mut self.out, thread, number, &snapshot.values)?;
            }
            _ => {}
        }
        Ok(())
    }

    pub fn summary(&mut self, manifest: Option<&Manifest>, summary: &Summary) -> Result<()> {
        self.close_line()?;
        self.out.flush()?;
        match self.format {
            Format::Text | Format::Compact => {
                text::summary(&mut anstream::stdout(), manifest, summary)
            }
            Format::Json => writeln!(
                std::io::stdout(),
                "{}",
                json::line(&json::summary(manifest, summary))
            ),
        }
    }
}
