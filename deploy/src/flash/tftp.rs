//! A TFTP server (RFC 1350, 2347 to 2349) for one file.
//!
//! The file is served from memory, so no request can reach the file system.

use std::io::{self, ErrorKind};
use std::net::{SocketAddr, SocketAddrV4, UdpSocket};
use std::thread::{self, ScopedJoinHandle};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use tftpd::{ErrorCode, OptionType, Packet, TransferOption};

use crate::uboot::SYSTEM_FILE;

/// The port that U-Boot asks.
pub const PORT: u16 = 69;
const DEFAULT_BLOCK: usize = 512;
/// The largest block that fits an Ethernet frame.
const MAX_BLOCK: u64 = 1468;
const MAX_TRANSFERS: usize = 16;
const RETRIES: u32 = 10;
const RETRY_AFTER: Duration = Duration::from_secs(1);

pub struct Server {
    socket: UdpSocket,
    address: SocketAddrV4,
}

#[derive(Debug)]
pub enum Event {
    Sent(SocketAddr),
    Failed(SocketAddr, anyhow::Error),
}

impl Server {
    /// Listens on `address` and on no other.
    pub fn bind(address: SocketAddrV4) -> Result<Server> {
        let ip = address.ip();
        let not_ours = || {
            format!(
                "{ip} is not an address of this machine: name the one that the board can reach (`ip address` lists them)"
            )
        };
        ensure!(
            !ip.is_unspecified() && !ip.is_broadcast() && !ip.is_multicast(),
            not_ours()
        );
        let socket = match UdpSocket::bind(address) {
            Ok(socket) => socket,
            Err(error) if error.kind() == ErrorKind::AddrNotAvailable => bail!(not_ours()),
            Err(error) if error.kind() == ErrorKind::AddrInUse => {
                bail!("{address} is taken: stop the other TFTP server")
            }
            Err(error) if error.kind() == ErrorKind::PermissionDenied => bail!(
                "you may not listen on {address}: run `sudo setcap cap_net_bind_service=+ep {}`",
                std::env::current_exe()?.display()
            ),
            Err(error) => return Err(error).with_context(|| format!("cannot listen on {address}")),
        };
        let address = SocketAddrV4::new(*ip, socket.local_addr()?.port());
        Ok(Server { socket, address })
    }

    pub fn address(&self) -> SocketAddrV4 {
        self.address
    }

    /// Serves `system` as [`SYSTEM_FILE`], and returns only if the socket fails.
    pub fn serve(&self, system: &[u8], report: &(dyn Fn(Event) + Sync)) -> io::Error {
        thread::scope(|scope| {
            let mut transfers: Vec<ScopedJoinHandle<()>> = Vec::new();
            let mut buffer = [0; 2048];
            loop {
                let (length, client) = match self.socket.recv_from(&mut buffer) {
                    Ok(received) => received,
                    Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                    Err(error) => return error,
                };
                transfers.retain(|transfer| !transfer.is_finished());
                let (code, refusal) = match Packet::deserialize(&buffer[..length]) {
                    Ok(Packet::Wrq { .. }) => (
                        ErrorCode::AccessViolation,
                        "this server is read-only".into(),
                    ),
                    Ok(Packet::Rrq { filename, .. })
                        if filename.trim_start_matches('/') != SYSTEM_FILE =>
                    {
                        (
                            ErrorCode::FileNotFound,
                            format!("this server has only {SYSTEM_FILE}"),
                        )
                    }
                    Ok(Packet::Rrq { mode, .. }) if !mode.eq_ignore_ascii_case("octet") => (
                        ErrorCode::IllegalOperation,
                        "the image is binary: use octet mode".into(),
                    ),
                    // A client that finds the server busy asks again.
                    Ok(Packet::Rrq { options, .. }) if transfers.len() < MAX_TRANSFERS => {
                        transfers.push(scope.spawn(move || {
                            match self.transfer(system, client, &options) {
                                Ok(()) => report(Event::Sent(client)),
                                Err(error) => report(Event::Failed(client, error)),
                            }
                        }));
                        continue;
                    }
                    _ => continue,
                };
                if let Ok(packet) = (Packet::Error { code, msg: refusal }).serialize() {
                    // A client that cannot be reached is no reason to stop serving the others.
                    let _ = self.socket.send_to(&packet, client);
                }
            }
        })
    }

    fn transfer(&self, system: &[u8], client: SocketAddr, asked: &[TransferOption]) -> Result<()> {
        let socket = UdpSocket::bind((*self.address.ip(), 0))?;
        socket.connect(client)?;
        socket.set_read_timeout(Some(RETRY_AFTER))?;

        let mut block_size = DEFAULT_BLOCK;
        let mut granted = Vec::new();
        for &TransferOption { option, value } in asked {
            let value = match option {
                OptionType::BlockSize if value >= 8 => {
                    block_size = value.min(MAX_BLOCK) as usize;
                    block_size as u64
                }
                OptionType::TransferSize => system.len() as u64,
                _ => continue,
            };
            granted.push(TransferOption { option, value });
        }
        if !granted.is_empty() {
            deliver(&socket, &Packet::Oack(granted), 0)?;
        }
        // A short block ends the transfer, so a whole number of blocks takes an empty one more.
        let end = system.len().is_multiple_of(block_size).then_some(&[][..]);
        let mut block_num = 0u16;
        for block in system.chunks(block_size).chain(end) {
            block_num = block_num.wrapping_add(1);
            deliver(
                &socket,
                &Packet::Data {
                    block_num,
                    data: block.into(),
                },
                block_num,
            )?;
        }
        Ok(())
    }
}

/// Sends `packet` until `block` is acknowledged. Only silence causes a repeat: answering
/// duplicate acknowledgements would double the traffic for good.
fn deliver(socket: &UdpSocket, packet: &Packet, block: u16) -> Result<()> {
    let bytes = packet.serialize().map_err(anyhow::Error::msg)?;
    let mut buffer = [0; 2048];
    for _ in 0..RETRIES {
        socket.send(&bytes)?;
        let sent = Instant::now();
        while sent.elapsed() < RETRY_AFTER {
            match socket
                .recv(&mut buffer)
                .map(|length| Packet::deserialize(&buffer[..length]))
            {
                Ok(Ok(Packet::Ack(number))) if number == block => return Ok(()),
                Ok(Ok(Packet::Error { msg, .. })) => {
                    bail!("it gave up: {}", crate::printable(&msg))
                }
                Err(error) if !super::is_silence(&error) => return Err(error.into()),
                _ => {}
            }
        }
    }
    bail!("it stopped answering")
}
