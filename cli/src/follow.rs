//! Follows a log as it arrives: shows its events, notices silence, and gives the verdict.

use std::fs::File;
use std::io::{BufWriter, IsTerminal, Read, Write};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use anyhow::Context;
use gumbomon_log::{Builds, Event, Manifest, Stream, Verdict, json, text};

use crate::exit::Exit;

/// How long a system may take from power-on to its first heartbeat.
const BOOT: Duration = Duration::from_secs(60);
const PAUSE: Duration = Duration::from_millis(50);
/// How often a status line is printed where it cannot be overwritten, unless findings come between.
const STATUS: Duration = Duration::from_secs(4);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Text,
    /// One object a line
    Json,
}

/// How to show a log.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[arg(long, value_enum, default_value = "text")]
    pub format: Format,
    /// Also write the line's raw bytes to this new file, for `watch` or defmt-print
    #[arg(long, value_name = "FILE")]
    pub capture: Option<PathBuf>,
}

pub enum Source {
    /// A system that this tool started. Its silence ends the run.
    Machine(Box<dyn Read + Send>),
    /// A live line. Its silence is reported, and watching goes on.
    Board(Box<dyn Read + Send>),
    /// Bytes that arrive at any pace.
    Capture(Box<dyn Read + Send>),
}

enum Input {
    Bytes(Vec<u8>),
    End(std::io::Result<()>),
    Interrupted,
}

/// The terminal, or whatever stands in for it.
struct Screen {
    format: Format,
    out: BufWriter<anstream::Stdout>,
    manifest: Option<Rc<Manifest>>,
    /// Whether standard error's last line is unfinished: a status line, or a boot loader's text.
    open_line: Option<Line>,
    /// When the last status line was printed, unless a finding has been since.
    status_at: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq)]
enum Line {
    Status,
    Text,
}

impl Screen {
    fn close_line(&mut self) -> std::io::Result<()> {
        match self.open_line.take() {
            Some(Line::Status) => write!(std::io::stderr(), "\r\x1b[K"),
            Some(Line::Text) => writeln!(std::io::stderr()),
            None => Ok(()),
        }
    }

    /// Prints a line on standard error, in its place among the findings.
    fn say(&mut self, line: &str) -> std::io::Result<()> {
        self.out.flush()?;
        self.close_line()?;
        writeln!(anstream::stderr(), "{line}")
    }

    fn show(&mut self, event: Event) -> std::io::Result<()> {
        match event {
            Event::Text(bytes) => {
                self.out.flush()?;
                if self.open_line != Some(Line::Text) {
                    self.close_line()?;
                }
                let mut text = anstream::adapter::strip_bytes(&bytes).into_vec();
                text.retain(|byte| matches!(byte, b'\n' | b'\t' | b' '..=b'~'));
                if let Some(last) = text.last() {
                    self.open_line = (*last != b'\n').then_some(Line::Text);
                }
                std::io::stderr().write_all(&text)?;
            }
            Event::Build(manifest) => self.manifest = Some(manifest),
            Event::UnknownBuild(id) => {
                self.manifest = None;
                self.say(&format!("The log comes from build {id:016x}, which this project does not have. Watch it from the project that built it."))?;
            }
            Event::Reboot => self.say("The system has started again.")?,
            Event::Missing(frames) => self.say(&format!(
                "{frames} frame(s) of the log did not arrive whole."
            ))?,
            Event::Heartbeat {
                time_ms, totals, ..
            } => {
                if self.status_at.is_none_or(|at| at.elapsed() >= STATUS)
                    && (self.status_at.is_none() || !std::io::stderr().is_terminal())
                {
                    self.say(&text::status(time_ms, &totals))?;
                    self.status_at = Some(Instant::now());
                } else if std::io::stderr().is_terminal() {
                    self.close_line()?;
                    write!(anstream::stderr(), "{}", text::status(time_ms, &totals))?;
                    self.open_line = Some(Line::Status);
                }
            }
            Event::Finding(finding) => {
                self.close_line()?;
                let Some(manifest) = &self.manifest else {
                    return Ok(());
                };
                match self.format {
                    Format::Text => {
                        self.status_at = self.status_at.filter(|_| finding.folded);
                        text::finding(&mut self.out, manifest, &finding)?;
                    }
                    Format::Json => writeln!(self.out, "{}", json::finding(manifest, &finding))?,
                }
            }
            Event::Dispatch { .. } => {}
        }
        Ok(())
    }
}

pub fn follow(source: Source, builds: Builds, options: &Options) -> anyhow::Result<Exit> {
    let create = |path: &PathBuf| {
        File::create_new(path).with_context(|| format!("cannot create {}", path.display()))
    };
    let mut capture = options.capture.as_ref().map(create).transpose()?;
    let (ours, live) = (
        matches!(source, Source::Machine(_)),
        !matches!(source, Source::Capture(_)),
    );
    let (Source::Machine(mut reader) | Source::Board(mut reader) | Source::Capture(mut reader)) =
        source;
    let (sender, inputs) = sync_channel(16);
    let interrupts = sender.clone();
    ctrlc::set_handler(move || drop(interrupts.send(Input::Interrupted)))?;
    std::thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let input = match reader.read(&mut buffer) {
                Ok(0) => Input::End(Ok(())),
                Ok(count) => Input::Bytes(buffer[..count].into()),
                Err(error)
                    if matches!(
                        error.kind(),
                        std::io::ErrorKind::Interrupted | std::io::ErrorKind::TimedOut
                    ) =>
                {
                    continue;
                }
                Err(error) => Input::End(Err(error)),
            };
            let last = matches!(input, Input::End(_));
            if sender.send(input).is_err() || last {
                return;
            }
        }
    });

    let mut screen = Screen {
        format: options.format,
        out: BufWriter::new(anstream::stdout()),
        manifest: None,
        open_line: None,
        status_at: None,
    };
    let (mut stream, mut events) = (Stream::new(builds), Vec::new());
    let (mut deadline, mut interrupted, mut ended) = (Some(Instant::now() + BOOT), false, false);
    while !(ended || interrupted || live && stream.summary.complete) {
        let (heartbeats, waited) = (stream.summary.heartbeats, Instant::now());
        let input = inputs.recv_timeout(PAUSE);
        let overdue = deadline.is_some_and(|deadline| waited >= deadline);
        match input {
            Ok(Input::Bytes(bytes)) => {
                capture
                    .iter_mut()
                    .try_for_each(|file| file.write_all(&bytes))?;
                stream.push(&bytes, &mut events);
            }
            Ok(Input::End(result)) => {
                result.or_else(|error| {
                    screen.say(&format!("The log cannot be read any further: {error}"))
                })?;
                stream.finish(&mut events);
                stream.summary.silent |= live && !stream.summary.complete;
                ended = true;
            }
            Ok(Input::Interrupted) => interrupted = true,
            Err(RecvTimeoutError::Timeout | RecvTimeoutError::Disconnected) => {
                stream.pause(&mut events)
            }
        }
        events.drain(..).try_for_each(|event| screen.show(event))?;
        screen.out.flush()?;
        if let Some(manifest) = stream
            .manifest()
            .filter(|_| stream.summary.heartbeats != heartbeats)
        {
            deadline = Some(Instant::now() + Duration::from_millis(manifest.heartbeat_ms) * 5 / 2);
        } else if live && overdue {
            screen.say(
                "The monitor is silent: its heartbeats have stopped, so nothing is being checked.",
            )?;
            (stream.summary.silent, deadline, ended) = (true, None, ended || ours);
        }
    }

    screen.close_line()?;
    let manifest = stream.manifest().map(|manifest| &**manifest);
    match options.format {
        Format::Text => text::summary(&mut screen.out, manifest, &stream.summary)?,
        Format::Json => writeln!(screen.out, "{}", json::summary(manifest, &stream.summary))?,
    }
    screen.out.flush()?;
    Ok(match stream.summary.verdict(manifest) {
        _ if interrupted => Exit::Interrupted,
        Verdict::Clean => Exit::Clean,
        Verdict::Findings => Exit::Findings,
        Verdict::Inconclusive => Exit::Inconclusive,
    })
}
