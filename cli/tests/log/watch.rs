//! `watch` on each kind of source, and what it says when the source is at fault.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use gumbomon_log::Manifest;
use serialport::{SerialPort, TTYPort};

use crate::{UNTRACED, contents, folder_with, gumbomon, run};

/// A running `watch`, with both of its outputs as one stream of lines.
struct Watch {
    child: Child,
    lines: Receiver<String>,
}

impl Watch {
    fn start(dir: &Path, source: &str) -> Watch {
        let (reader, writer) = std::io::pipe().unwrap();
        let child = gumbomon()
            .current_dir(dir)
            .args(["watch", source, "--record", "run.rec"])
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let (sender, lines) = channel();
        std::thread::spawn(move || {
            BufReader::new(reader)
                .lines()
                .try_for_each(|line| sender.send(line.unwrap()))
        });
        Watch { child, lines }
    }

    #[track_caller]
    fn until(&self, expected: &str) {
        let mut seen = Vec::new();
        while !seen
            .last()
            .is_some_and(|line: &String| line.contains(expected))
        {
            let Ok(line) = self.lines.recv_timeout(Duration::from_secs(90)) else {
                panic!("expected {expected:?} after {seen:#?}")
            };
            seen.push(line);
        }
    }

    fn interrupt(&self) {
        // SAFETY: the process is this test's child, and has not been waited for.
        unsafe { libc::kill(self.child.id() as i32, libc::SIGINT) };
    }

    fn status(mut self) -> Option<i32> {
        self.child.wait().unwrap().code()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

/// A serial adapter, which is `port` in a folder until it is dropped.
struct Adapter {
    board: TTYPort,
    _host: TTYPort,
    link: std::path::PathBuf,
}

impl Adapter {
    fn plug(dir: &Path) -> Adapter {
        use std::os::fd::AsRawFd;
        let ((mut board, host), link) = (TTYPort::pair().unwrap(), dir.join("port"));
        for end in [&board, &host] {
            // SAFETY: the descriptor is open. A child that kept it would keep the adapter plugged in.
            unsafe { libc::fcntl(end.as_raw_fd(), libc::F_SETFD, libc::FD_CLOEXEC) };
        }
        board.set_timeout(Duration::from_secs(60)).unwrap();
        symlink(host.name().unwrap(), &link).unwrap();
        Adapter {
            board,
            _host: host,
            link,
        }
    }
}

impl Drop for Adapter {
    fn drop(&mut self) {
        fs::remove_file(&self.link).unwrap();
    }
}

#[test]
fn a_file_standard_input_and_tcp_read_alike() {
    let (manifest, line) = contents(UNTRACED);
    let dir = folder_with(&manifest);
    fs::write(dir.path().join("log.bin"), &line).unwrap();
    let watch = |source: &str, input: Stdio| {
        run(gumbomon()
            .args(["watch", source, "--project"])
            .arg(dir.path())
            .current_dir(&dir)
            .stdin(input))
    };
    let expected = run(gumbomon().args(["replay", UNTRACED])).out;
    assert_eq!(watch("log.bin", Stdio::null()).exits(0).out, expected);
    assert_eq!(
        watch("-", File::open(dir.path().join("log.bin")).unwrap().into())
            .exits(0)
            .out,
        expected
    );

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        [line.len(), line.len() / 2]
            .map(|length| listener.accept().unwrap().0.write_all(&line[..length]))
    });
    assert_eq!(watch(&address, Stdio::null()).exits(0).out, expected);
    watch(&address, Stdio::null())
        .exits(3)
        .says("the monitor fell silent");
    watch("absent.bin", Stdio::null())
        .exits(2)
        .says("cannot open absent.bin");
    watch("builds", Stdio::null()).exits(2).says("is a folder");
}

#[test]
fn a_wrong_build_is_named() {
    let (manifest, line) = contents(UNTRACED);
    let dir = folder_with(&Manifest {
        build: 7,
        ..manifest.clone()
    });
    fs::write(dir.path().join("log.bin"), line).unwrap();
    let ran = run(gumbomon().current_dir(&dir).args(["watch", "log.bin"]))
        .exits(3)
        .says(&format!(
            "build {:016x}, which this project does not have",
            manifest.build
        ));
    assert!(
        !ran.out.contains("REQ_THERM") && !ran.err.contains("baud"),
        "{ran:?}"
    );
}

/// What a UART makes of bytes sent at `ratio` times its own speed, with eight data bits and a stop bit.
fn misheard(bytes: &[u8], ratio: f64) -> Vec<u8> {
    let levels = Vec::from_iter(
        bytes
            .iter()
            .flat_map(|byte| (0..10).map(move |bit| (0x200 | u16::from(*byte) << 1) >> bit & 1)),
    );
    let (mut heard, mut time) = (Vec::new(), 0.0);
    while let Some(level) = levels.get(time as usize) {
        if *level == 0 {
            let sample = |bit: usize| {
                levels
                    .get((time + (bit as f64 + 1.5) * ratio) as usize)
                    .map_or(1, |level| *level as u8)
            };
            heard.push((0..8).fold(0, |byte, bit| byte | sample(bit) << bit));
            time += 9.5 * ratio;
        }
        time += 1.0 / 16.0;
    }
    heard
}

#[test]
fn a_wrong_baud_rate_is_named() {
    let (manifest, line) = contents(UNTRACED);
    let dir = folder_with(&manifest);
    for ratio in [12.0, 2.0, 0.5, 0.125] {
        fs::write(dir.path().join("log.bin"), misheard(&line, ratio)).unwrap();
        run(gumbomon().current_dir(&dir).args(["watch", "log.bin"]))
            .exits(3)
            .says("baud rate is probably wrong");
    }
    let mut adapter = Adapter::plug(dir.path());
    let watch = Watch::start(dir.path(), "port");
    adapter.board.write_all(&misheard(&line, 2.0)).unwrap();
    watch.until("baud rate is probably wrong");
}

#[test]
fn a_port_without_permission_is_named() {
    let dir = folder_with(&contents(UNTRACED).0);
    let adapter = Adapter::plug(dir.path());
    fs::set_permissions(&adapter.link, fs::Permissions::from_mode(0o000)).unwrap();
    let mut command = gumbomon();
    // SAFETY: `geteuid` has no preconditions.
    if unsafe { libc::geteuid() } == 0 {
        // Root may open anything, so a copy of the tool runs as `nobody`.
        fs::set_permissions(&dir, fs::Permissions::from_mode(0o755)).unwrap();
        run(Command::new("cp")
            .arg(env!("CARGO_BIN_EXE_gumbomon"))
            .arg(dir.path()))
        .exits(0);
        command = Command::new(dir.path().join("gumbomon"));
        command.uid(65534).gid(65534);
    }
    run(command.current_dir(&dir).args(["watch", "port"]))
        .exits(2)
        .says("no permission")
        .says("dialout");
}

#[test]
fn a_silent_board_is_named_and_may_still_boot_to_a_clean_run() {
    let (manifest, line) = contents(UNTRACED);
    let dir = folder_with(&manifest);
    let mut adapter = Adapter::plug(dir.path());
    let watch = Watch::start(dir.path(), "port");
    watch.until("Nothing has come from the board");
    adapter.board.write_all(&line).unwrap();
    watch.until("as injected");
    assert_eq!(watch.status(), Some(0));
}

#[test]
fn heartbeats_that_stop_are_reported_and_ctrl_c_leaves_a_whole_recording() {
    let (manifest, line) = contents(UNTRACED);
    let dir = folder_with(&Manifest {
        heartbeat_ms: 100,
        ..manifest
    });
    let mut adapter = Adapter::plug(dir.path());
    let watch = Watch::start(dir.path(), "port");
    adapter.board.write_all(&line[..line.len() / 2]).unwrap();
    watch.until("The monitor is silent");
    watch.interrupt();
    watch.until("inconclusive");
    assert_eq!(watch.status(), Some(130));
    let replayed = run(gumbomon().current_dir(&dir).args(["replay", "run.rec"]))
        .exits(3)
        .says("the monitor fell silent")
        .says("REQ_THERM_2");
    assert!(!replayed.out.contains("cut off"));
}

#[test]
fn an_unplugged_adapter_is_waited_for_and_the_loss_is_counted() {
    let (manifest, line) = contents(UNTRACED);
    let dir = folder_with(&manifest);
    let mut adapter = Adapter::plug(dir.path());
    let watch = Watch::start(dir.path(), "port");
    adapter.board.write_all(&line[..line.len() / 2]).unwrap();
    watch.until("REQ_THERM_2");
    drop(adapter);
    watch.until("unplugged");
    let mut adapter = Adapter::plug(dir.path());
    watch.until("port is back");
    adapter
        .board
        .write_all(&line[line.len() / 2 + 70..])
        .unwrap();
    watch.until("did not arrive whole");
    watch.until("ASSM_LDT_LE_UDT");
    assert_eq!(watch.status(), Some(3));
}
