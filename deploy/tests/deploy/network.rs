//! The TFTP server on loopback, and the console against a stand-in for U-Boot.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, UdpSocket};
use std::thread;
use std::time::Duration;

use gumbomon_deploy::flash::console::NetworkBoot;
use gumbomon_deploy::flash::tftp::Server;

use crate::{assert_fails, board, noise};

struct Client {
    socket: UdpSocket,
    server: SocketAddrV4,
}

impl Client {
    fn of(system: &[u8]) -> Self {
        let server = Server::bind(SocketAddrV4::new(Ipv4Addr::LOCALHOST, 0)).unwrap();
        let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        socket
            .set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        let (client, system) = (
            Self {
                socket,
                server: server.address(),
            },
            system.to_vec(),
        );
        thread::spawn(move || server.serve(&system, &|_| ()));
        client
    }

    fn exchange(&self, packet: &[u8], to: impl Into<SocketAddr>) -> (Vec<u8>, SocketAddr) {
        self.socket.send_to(packet, to.into()).unwrap();
        self.receive()
    }

    fn receive(&self) -> (Vec<u8>, SocketAddr) {
        let mut buffer = [0; 2048];
        let (length, from) = self.socket.recv_from(&mut buffer).unwrap();
        (buffer[..length].into(), from)
    }

    /// Reads the file, from its first block on.
    fn download(&self, (mut packet, peer): (Vec<u8>, SocketAddr), block_size: usize) -> Vec<u8> {
        let (mut file, mut block) = (Vec::new(), 1u16);
        loop {
            assert_eq!(packet[..2], [0, 3]);
            if packet[2..4] == block.to_be_bytes() {
                file.extend(&packet[4..]);
                block = block.wrapping_add(1);
            }
            self.socket
                .send_to(&[0, 4, packet[2], packet[3]], peer)
                .unwrap();
            if packet.len() < 4 + block_size {
                return file;
            }
            packet = self.receive().0;
        }
    }
}

#[test]
fn the_system_arrives_whole_and_a_lost_block_is_sent_again() {
    for length in [1024, 1300] {
        let system = noise(1, length);
        let client = Client::of(&system);
        let first = client.exchange(b"\0\x01/gumbomon.img\0OCTET\0", client.server);
        assert_eq!(client.receive(), first);
        assert_eq!(client.download(first, 512), system);
    }
}

#[test]
fn options_are_negotiated_and_block_numbers_wrap() {
    let system = noise(2, 8 * 66_000 + 3);
    let client = Client::of(&system);
    let request =
        b"\0\x01gumbomon.img\0octet\0timeout\x005\0tsize\x000\0blksize\x008\0windowsize\x004\0";
    let (granted, peer) = client.exchange(request, client.server);
    assert_eq!(granted, b"\0\x06tsize\x00528003\0blksize\x008\0");
    assert!(client.download(client.exchange(&[0, 4, 0, 0], peer), 8) == system);
}

#[test]
fn writes_and_other_files_are_refused_and_bad_packets_ignored() {
    let client = Client::of(b"system");
    for bad in [
        &b""[..],
        b"\0",
        b"\0\x01",
        b"\0\x01gumbomon.img\0",
        b"\0\x03\0",
        b"\0\x05\0\0",
        b"\0\x09",
    ] {
        client.socket.send_to(bad, client.server).unwrap();
    }
    for (request, code) in [
        (&b"\0\x02gumbomon.img\0octet\0"[..], 2),
        (b"\0\x01Cargo.toml\0octet\0", 1),
        (b"\0\x01../gumbomon.img\0octet\0", 1),
        (b"\0\x01gumbomon.img\0netascii\0", 4),
    ] {
        assert_eq!(
            client.exchange(request, client.server).0[..4],
            [0, 5, 0, code]
        );
    }
    assert_fails(Server::bind(client.server), "is taken");
}

/// Answers as U-Boot's prompt does, once its countdown has eaten a key.
#[derive(Default)]
struct Prompt {
    awake: bool,
    failing: &'static str,
    typed: String,
    lines: Vec<String>,
    output: VecDeque<u8>,
}

impl Write for Prompt {
    fn write(&mut self, keys: &[u8]) -> io::Result<usize> {
        match keys[0] {
            _ if !self.awake => self.awake = true,
            3 => self.output.extend(b"<INTERRUPT>\r\nboard> "),
            b'\r' => {
                let line = std::mem::take(&mut self.typed);
                let fails = !self.failing.is_empty() && line.contains(self.failing);
                let answer = line
                    .split("echo ")
                    .nth(1 + usize::from(fails))
                    .and_then(|rest| rest.split(';').next());
                self.output.extend(
                    format!(
                        "{line}\r\n\x1b[0m{}\r\nboard> ",
                        answer.unwrap_or("Starting")
                    )
                    .bytes(),
                );
                self.lines.push(line);
            }
            key => self.typed.push(key.into()),
        }
        Ok(1)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for Prompt {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.output.is_empty() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.output.read(&mut buffer[..7])
    }
}

#[test]
fn the_commands_are_typed_and_the_systems_output_is_left_unread() {
    let server = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 6969);
    let commands = NetworkBoot::new(&board("zcu102"), server, Some(Ipv4Addr::new(127, 0, 0, 2)));
    assert_eq!(
        commands.load,
        [
            "setenv ipaddr 127.0.0.2",
            "setenv tftpdstp 6969",
            "tftpboot 0x3fffff80 127.0.0.1:gumbomon.img"
        ]
    );
    let mut prompt = Prompt::default();
    commands.type_into(&mut prompt, &mut |_| ()).unwrap();
    assert_eq!(prompt.lines.len(), 4);
    assert!(
        prompt
            .output
            .make_contiguous()
            .starts_with(b"bootm 0x3fffff80 - ${fdtcontroladdr}\r\n")
    );
}

#[test]
fn nothing_boots_after_a_failed_command() {
    let commands = NetworkBoot::new(
        &board("zcu102"),
        SocketAddrV4::new(Ipv4Addr::LOCALHOST, 69),
        None,
    );
    let mut prompt = Prompt {
        failing: "dhcp",
        ..Prompt::default()
    };
    assert_fails(
        commands.type_into(&mut prompt, &mut |_| ()),
        "`dhcp` failed: check the cable",
    );
    assert!(prompt.lines.last().unwrap().contains("dhcp"));
}
