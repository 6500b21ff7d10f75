//! Where a log's bytes come from.

use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc::SyncSender;
use std::time::Duration;

use anyhow::anyhow;
use gumbomon_log::recording::MOST_BYTES;

/// How often an unplugged adapter is looked for.
const RETRY: Duration = Duration::from_millis(100);

pub enum Source {
    /// A system that this tool started. Its silence ends the run.
    Machine(Box<dyn Read + Send>),
    /// A live line. Its silence is reported, and watching goes on.
    Board(Box<dyn Read + Send>),
    /// As `Board`, and opened again if it goes away.
    Serial(Port),
    /// Bytes that arrive at any pace.
    Capture(Box<dyn Read + Send>),
}

pub(super) enum Input {
    Bytes(Vec<u8>),
    Notice(String),
    End(std::io::Result<()>),
    Interrupted,
}

pub struct Port {
    path: PathBuf,
    baud: u32,
    line: Box<dyn serialport::SerialPort>,
}

impl Port {
    pub fn open(path: &Path, baud: u32) -> anyhow::Result<Port> {
        let line = serialport::new(path.to_string_lossy(), baud).timeout(Duration::from_secs(3600)).open().map_err(|error| {
            let cause = match error.kind() {
                serialport::ErrorKind::Io(ErrorKind::PermissionDenied) => {
                    "you have no permission to use it. Join the group that owns it, which is usually `dialout` or `uucp`, and log in again".into()
                }
                serialport::ErrorKind::Io(ErrorKind::NotFound) => "there is no such port. Check that the adapter is plugged in; /dev/serial/by-id lists adapters".into(),
                serialport::ErrorKind::NoDevice => "another program has it open, such as a terminal or a modem manager".into(),
                _ => format!("it does not work as a serial port at {baud} baud: {error}"),
            };
            anyhow!("cannot open {}: {cause}", path.display())
        })?;
        Ok(Port {
            path: path.into(),
            baud,
            line,
        })
    }

    pub fn line(&mut self) -> &mut dyn serialport::SerialPort {
        &mut *self.line
    }

    /// A pseudo-terminal never comes back: its name goes to some other terminal.
    fn can_return(&self) -> bool {
        !self.path.starts_with("/dev/pts") && !self.path.to_string_lossy().starts_with("/dev/ttys")
    }

    /// `None` once no one listens.
    fn pump(mut self, inputs: &SyncSender<Input>) -> Option<std::io::Result<()>> {
        loop {
            let result = pump(&mut self.line, inputs)?;
            if !self.can_return() {
                return Some(result);
            }
            // While the old port is open, the adapter would come back under another name.
            let Port { path, baud, line } = self;
            drop(line);
            inputs
                .send(Input::Notice(format!(
                    "{} has gone, as when its adapter is unplugged. Waiting for it.",
                    path.display()
                )))
                .ok()?;
            self = loop {
                std::thread::sleep(RETRY);
                if let Ok(port) = Port::open(&path, baud) {
                    break port;
                }
            };
            inputs
                .send(Input::Notice(format!("{} is back.", path.display())))
                .ok()?;
        }
    }
}

/// Sends bytes on until they end. `None` once no one listens.
fn pump(reader: &mut impl Read, inputs: &SyncSender<Input>) -> Option<std::io::Result<()>> {
    let mut buffer = vec![0; MOST_BYTES as usize];
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return Some(Ok(())),
            Ok(count) => inputs.send(Input::Bytes(buffer[..count].into())).ok()?,
            Err(error) if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::TimedOut) => {}
            Err(error) => return Some(Err(error)),
        }
    }
}

impl Source {
    pub(super) fn pump(self, inputs: &SyncSender<Input>) -> Option<()> {
        let result = match self {
            Source::Serial(port) => port.pump(inputs),
            Source::Machine(mut reader)
            | Source::Board(mut reader)
            | Source::Capture(mut reader) => pump(&mut reader, inputs),
        };
        inputs.send(Input::End(result?)).ok()
    }
}
