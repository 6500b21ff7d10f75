//! The route over the network: `--tftp`.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddrV4};

use anstream::eprintln;
use anyhow::Result;
use gumbomon_deploy::flash::console::{NetworkBoot, READ_TIMEOUT};
use gumbomon_deploy::flash::tftp::{self, Event, Server};
use gumbomon_deploy::uboot::SYSTEM_FILE;
use serialport::SerialPort;

/// Reads `ADDRESS` or `ADDRESS:PORT`.
pub fn address(text: &str) -> Result<SocketAddrV4, &'static str> {
    let plain = text
        .parse()
        .map(|ip: Ipv4Addr| SocketAddrV4::new(ip, tftp::PORT));
    plain
        .or_else(|_| text.parse())
        .map_err(|_| "expected an IPv4 address of this machine, such as 192.168.1.10")
}

/// Serves `system` until the process ends, or the socket fails.
pub fn serve(server: &Server, system: &[u8]) -> anyhow::Error {
    eprintln!("Serving {SYSTEM_FILE} on {}", server.address());
    let error = server.serve(system, &|event| match event {
        Event::Sent(client) => eprintln!("Sent {SYSTEM_FILE} to {}", client.ip()),
        Event::Failed(client, error) => {
            eprintln!("Could not send {SYSTEM_FILE} to {}: {error:#}", client.ip())
        }
    });
    anyhow::Error::new(error).context("the TFTP server stopped")
}

/// Lists the commands for the user to type.
pub fn dictate(commands: &NetworkBoot) -> Result<()> {
    eprintln!("Type these at U-Boot's prompt. Ctrl-C stops the server.");
    for command in commands.load.iter().chain([&commands.boot]) {
        writeln!(anstream::stdout(), "{command}")?;
    }
    Ok(())
}

/// Types the commands.
pub fn boot(commands: &NetworkBoot, port: &mut dyn SerialPort) -> Result<()> {
    eprintln!(
        "Waiting for U-Boot on {}: reset the board",
        port.name().unwrap_or_default()
    );
    port.set_timeout(READ_TIMEOUT)?;
    let style = anstyle::Style::new().dimmed();
    commands.type_into(port, &mut |line| eprintln!("{style}{line}{style:#}"))
}
