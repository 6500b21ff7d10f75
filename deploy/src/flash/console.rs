//! Booting over the network by typing at U-Boot's prompt.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};

use super::tftp;
use crate::{Board, uboot};

/// How long a read of the port must wait before it gives up. This much quiet means that U-Boot is
/// listening, and it is short enough to catch a one-second countdown.
pub const READ_TIMEOUT: Duration = Duration::from_millis(100);
const COMMAND_TIMEOUT: Duration = Duration::from_secs(120);
/// U-Boot polls its UART, whose FIFO may hold as little as one byte.
const KEY_DELAY: Duration = Duration::from_millis(2);
const CTRL_C: u8 = 3;
const MAX_LINE: usize = 1024;
const SUCCEEDED: &str = "gumbomon-ok";
const FAILED: &str = "gumbomon-failed";

/// The U-Boot commands that fetch the system from our server and start it.
pub struct NetworkBoot {
    pub load: Vec<String>,
    pub boot: String,
}

impl NetworkBoot {
    /// The board takes `board_ip` as its address, or else asks DHCP. Nothing is saved on it.
    pub fn new(board: &Board, server: SocketAddrV4, board_ip: Option<Ipv4Addr>) -> Self {
        let mut load = board.uboot.prepare.clone();
        match board_ip {
            Some(ip) => load.push(format!("setenv ipaddr {ip}")),
            None => load.extend(["setenv autoload no".into(), "dhcp".into()]),
        }
        if server.port() != tftp::PORT {
            load.push(format!("setenv tftpdstp {}", server.port()));
        }
        load.push(format!(
            "tftpboot {} {}:{}",
            uboot::address(board),
            server.ip(),
            uboot::SYSTEM_FILE
        ));
        Self {
            load,
            boot: uboot::boot_command(board),
        }
    }

    /// Waits for U-Boot on `port`, stops its own boot, and types the commands.
    ///
    /// `show` gets each line that the board prints meanwhile. Nothing is read once the last command
    /// is typed, so the caller sees all that the system sends.
    pub fn type_into(&self, port: impl Read + Write, show: &mut dyn FnMut(&str)) -> Result<()> {
        let mut console = Console {
            port,
            line: Vec::new(),
            show,
        };
        console.interrupt()?;
        for command in &self.load {
            console.run(command)?;
        }
        console.type_line(&self.boot)
    }
}

struct Console<'a, P> {
    port: P,
    line: Vec<u8>,
    show: &'a mut dyn FnMut(&str),
}

impl<P: Read + Write> Console<'_, P> {
    /// Ctrl-C ends the countdown and any running command, and at the prompt gets an answer that
    /// is the same on every board, which the prompt itself is not.
    fn interrupt(&mut self) -> Result<()> {
        loop {
            self.press(CTRL_C)?;
            let pressed = Instant::now();
            while pressed.elapsed() < READ_TIMEOUT {
                if self
                    .read_lines()?
                    .into_iter()
                    .flatten()
                    .any(|line| line.ends_with("<INTERRUPT>"))
                {
                    return Ok(());
                }
            }
        }
    }

    fn run(&mut self, command: &str) -> Result<()> {
        self.type_line(&format!(
            "if {command}; then echo {SUCCEEDED}; else echo {FAILED}; fi"
        ))?;
        let typed = Instant::now();
        while typed.elapsed() < COMMAND_TIMEOUT {
            for line in self.read_lines()?.into_iter().flatten() {
                // The echo of what was typed ends in `fi`.
                if line.ends_with(SUCCEEDED) {
                    return Ok(());
                } else if line.ends_with(FAILED) {
                    bail!("U-Boot's `{command}` failed{}", advice(command));
                }
            }
        }
        self.press(CTRL_C)?;
        bail!(
            "U-Boot's `{command}` did not finish in {} s{}",
            COMMAND_TIMEOUT.as_secs(),
            advice(command)
        )
    }

    fn type_line(&mut self, line: &str) -> Result<()> {
        // Keys that arrive before the prompt are eaten by U-Boot's checks for Ctrl-C.
        let started = Instant::now();
        while self.read_lines()?.is_some() && started.elapsed() < COMMAND_TIMEOUT {}
        line.bytes()
            .chain([b'\r'])
            .try_for_each(|key| self.press(key))
    }

    fn press(&mut self, key: u8) -> Result<()> {
        thread::sleep(KEY_DELAY);
        self.port
            .write_all(&[key])
            .map_err(|error| anyhow!("cannot write to the serial port: {error}"))
    }

    /// The lines that one read completes, or `None` if the board was quiet.
    fn read_lines(&mut self) -> Result<Option<Vec<String>>> {
        let mut buffer = [0; 1024];
        let length = match self.port.read(&mut buffer) {
            Ok(0) => bail!("the serial port closed"),
            Ok(length) => length,
            Err(error) if super::is_silence(&error) => return Ok(None),
            // Without the error's kind: a port's broken pipe must not pass for that of stdout.
            Err(error) => bail!("cannot read the serial port: {error}"),
        };
        let mut lines = Vec::new();
        for &byte in &buffer[..length] {
            if byte == b'\n' {
                let line = String::from_utf8_lossy(&self.line).trim().to_owned();
                self.line.clear();
                if !line.is_empty() && !line.contains(SUCCEEDED) && !line.contains(FAILED) {
                    (self.show)(&line);
                }
                lines.push(line);
            } else if (byte == b' ' || byte.is_ascii_graphic()) && self.line.len() < MAX_LINE {
                self.line.push(byte);
            }
        }
        Ok(Some(lines))
    }
}

fn advice(command: &str) -> &'static str {
    match command.split(' ').next() {
        Some("dhcp") => ": check the cable, or give the board an address with --board-ip",
        Some("tftpboot") => {
            ": check that the board can reach this address, and that no firewall drops UDP"
        }
        _ => "",
    }
}
