//! Follows a log as it arrives: shows its events, records it, notices silence, and gives the verdict.

mod input;
pub mod output;
mod recorder;
mod screen;

use std::path::PathBuf;
use std::sync::mpsc::sync_channel;
use std::time::{Duration, Instant};

use gumbomon_log::recording::{Ending, Entry};
use gumbomon_log::{Builds, Session};

use self::input::Input;
pub use self::input::{Port, Source};
pub use self::output::Output;
use self::recorder::Recorder;
use crate::exit::Exit;

/// How long a system that this tool started may take to send its first heartbeat.
const BOOT: Duration = Duration::from_secs(60);
/// How long a board may send no frame before the likely causes are named: a heartbeat, and a margin.
const PATIENCE: Duration = Duration::from_secs(7);
const PAUSE: Duration = Duration::from_millis(50);

/// How to show and keep a live log.
#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    #[command(flatten)]
    pub output: output::Options,
    /// Also write a recording to this new file, for `replay` and `report`
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,
    /// Also write the line's raw bytes to this new file, for `watch` or defmt-print
    #[arg(long, value_name = "FILE")]
    pub capture: Option<PathBuf>,
    /// Let --record and --capture replace a file
    #[arg(long)]
    pub force: bool,
}

impl Options {
    /// Fails if a file cannot be written, so that nothing is built or booted in vain.
    pub fn check(&self) -> anyhow::Result<()> {
        let paths = Vec::from_iter(
            [&self.record, &self.capture, &self.output.junit]
                .into_iter()
                .flatten()
                .flat_map(std::path::absolute),
        );
        for (index, path) in paths.iter().enumerate() {
            anyhow::ensure!(
                !paths[..index].contains(path),
                "{} is named for two different outputs",
                path.display()
            );
        }
        for path in self.record.iter().chain(&self.capture) {
            anyhow::ensure!(
                self.force || !path.is_file(),
                "{} exists; name another file, or replace it with --force",
                path.display()
            );
            output::Draft::beside(path)?;
        }
        self.output
            .junit
            .iter()
            .try_for_each(|path| output::Draft::new(path).map(drop))
    }
}

/// With the project, a recording also names the faults that its scenario injects.
pub fn follow(
    source: Source,
    builds: Builds,
    project: Option<&gumbomon_project::Project>,
    options: &Options,
) -> anyhow::Result<Exit> {
    options.check()?;
    let (ours, live) = (
        matches!(source, Source::Machine(_)),
        !matches!(source, Source::Capture(_)),
    );
    let mut output = Output::new(&options.output, live)?;
    let mut recorder = Recorder::new(options, project)?;
    let (sender, inputs) = sync_channel(16);
    let interrupts = sender.clone();
    ctrlc::set_handler(move || drop(interrupts.send(Input::Interrupted)))?;
    std::thread::spawn(move || source.pump(&sender));

    let (mut session, mut events) = (Session::new(builds, options.output.filter()), Vec::new());
    let mut deadline = live.then(|| Instant::now() + if ours { BOOT } else { PATIENCE });
    let (mut interrupted, mut ended, mut heard, mut silent) = (false, false, false, false);
    while !ended {
        let (heartbeats, mut entries) = (session.stream.summary.heartbeats, Vec::new());
        let input = inputs.recv_timeout(PAUSE);
        let woke = Instant::now();
        match input {
            Ok(Input::Bytes(bytes)) => {
                heard = true;
                entries.push(Entry::Bytes(bytes));
            }
            Ok(Input::End(result)) => {
                result.or_else(|error| {
                    output.say(&format!("The log cannot be read any further: {error}"))
                })?;
                entries.extend(
                    live.then_some(Entry::Silent)
                        .into_iter()
                        .chain([Entry::End(Ending::Closed)]),
                );
            }
            Ok(Input::Notice(notice)) => output.say(&notice)?,
            Ok(Input::Interrupted) => {
                interrupted = true;
                entries.push(Entry::End(Ending::Stopped));
            }
            Err(_) => entries.push(Entry::Pause),
        }
        let mut apply = |entry: Entry, session: &mut Session, output: &mut Output| {
            let matters = entry != Entry::Pause || session.is_holding();
            session
                .feed(&entry, &mut events)
                .map_err(anyhow::Error::msg)?;
            if matters {
                recorder.write(&entry, &events, &session.stream.builds)?;
            }
            ended |= matches!(entry, Entry::End(_));
            anyhow::Ok(output.show(events.drain(..))?)
        };
        entries
            .into_iter()
            .try_for_each(|entry| apply(entry, &mut session, &mut output))?;

        let summary = &session.stream.summary;
        let mut last = (live && summary.complete).then_some(Entry::End(Ending::Stopped));
        if let Some(manifest) = session
            .stream
            .manifest()
            .filter(|_| live && summary.heartbeats != heartbeats)
        {
            deadline = Some(Instant::now() + Duration::from_millis(manifest.heartbeat_ms) * 5 / 2);
            if std::mem::take(&mut silent) {
                output.say("The monitor's heartbeats are back.")?;
            }
        } else if deadline.take_if(|deadline| woke >= *deadline).is_none() {
            // Time spent on a slow terminal is not the monitor's silence.
            deadline = deadline.map(|deadline| deadline + woke.elapsed());
        } else if ours || summary.heartbeats != 0 {
            output.say(
                "The monitor is silent: its heartbeats have stopped, so nothing is being checked.",
            )?;
            apply(Entry::Silent, &mut session, &mut output)?;
            (silent, last) = (true, ours.then_some(Entry::End(Ending::Stopped)));
        } else if !heard {
            output.say("Nothing has come from the board. Check that it has power, that this is its port, and that its TX and ground are wired to the adapter's RX and ground. Still listening.")?;
        } else if !summary.garbled && !summary.unknown_build {
            output.say("The board has sent no heartbeat. It may still be booting, be waiting at its boot loader's prompt, or have booted another image. Still listening.")?;
        }
        last.into_iter()
            .try_for_each(|entry| apply(entry, &mut session, &mut output))?;
    }
    let exit = output.conclude(&session)?;
    Ok(if interrupted { Exit::Interrupted } else { exit })
}
