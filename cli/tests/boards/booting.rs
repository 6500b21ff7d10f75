//! What `flash` produces, booted under QEMU and watched on a pseudo-terminal.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, UdpSocket};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::{assert_has, buildable, exits, flash, gumbomon, isolette, needed};

const U_BOOT: &str = "/usr/lib/u-boot/qemu_arm64/u-boot.bin";
/// Only so that a failing test ends: it covers a cold build on a busy machine.
const PATIENCE: Duration = Duration::from_secs(600);

/// A child that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

/// QEMU virt with Debian's U-Boot as its firmware.
fn u_boot() -> anyhow::Result<Command> {
    let mut qemu = buildable("qemu")?.qemu_machine()?;
    ensure!(
        Path::new(U_BOOT).exists(),
        "Debian's u-boot-qemu is not installed"
    );
    qemu.args(["-bios", U_BOOT]);
    Ok(qemu)
}

/// Starts `qemu` switched off, with its UART on a pseudo-terminal, whose path is returned.
fn plug_in(qemu: &mut Command) -> (Running, String) {
    // Counting instructions skips the idle time, and keeps a busy host from causing overruns.
    // A slow processor spins through U-Boot's countdown in fewer of them.
    qemu.args([
        "-S",
        "-qmp",
        "stdio",
        "-serial",
        "pty",
        "-icount",
        "shift=6,sleep=off",
    ]);
    let mut qemu = Running(
        qemu.stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap(),
    );
    let mut lines = BufReader::new(qemu.0.stdout.as_mut().unwrap()).lines();
    let port = lines.find_map(|line| {
        Some(
            line.ok()?
                .split(' ')
                .find(|word| word.starts_with("/dev/"))?
                .to_owned(),
        )
    });
    (qemu, port.expect("QEMU names its pseudo-terminal"))
}

/// Runs `watcher`, switches the board on once it is listening, and checks that it shows the demo's
/// violations. Returns what else it printed.
fn watch_demo(mut qemu: Running, port: &str, watcher: &mut Command, board: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (out, err) = (folder.path().join("out"), folder.path().join("err"));
    watcher
        .args(["--format", "json"])
        .stdout(fs::File::create(&out).unwrap())
        .stderr(fs::File::create(&err).unwrap());
    let mut watcher = Running(watcher.spawn().unwrap());
    let (started, mut on) = (Instant::now(), false);
    let status = loop {
        if let Some(status) = watcher.0.try_wait().unwrap() {
            break status;
        }
        if !on && has_open(&watcher, port) {
            // QEMU looks for a reader once a second, and drops the UART's bytes until it sees one.
            thread::sleep(Duration::from_millis(1500));
            let power = r#"{"execute": "qmp_capabilities"} {"execute": "cont"}"#;
            writeln!(qemu.0.stdin.as_mut().unwrap(), "{power}").unwrap();
            on = true;
        }
        assert!(
            started.elapsed() < PATIENCE,
            "{}",
            fs::read_to_string(&err).unwrap()
        );
        thread::sleep(Duration::from_millis(50));
    };
    let (out, err) = (
        fs::read_to_string(out).unwrap(),
        fs::read_to_string(err).unwrap(),
    );
    assert_eq!(status.code(), Some(0), "{err}{out}");

    let mut records: Vec<Value> = out
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    let summary = records.pop().unwrap();
    // Each of four threads is judged on its initialization and in 50 frames.
    assert_eq!(
        json!([summary["board"], summary["judged"], summary["lost"]]),
        json!([board, 204, 0]),
        "{out}"
    );
    let mut found: Vec<Value> = records
        .iter()
        .map(|record| json!([record["clauses"], record["blame"]]))
        .collect();
    found.dedup();
    let expected = [
        json!([["REQ_THERM_2"], "thermostat_thermostat"]),
        json!([["ASSM_LDT_LE_UDT"], "operator_interface_operator_interface"]),
    ];
    assert!(
        expected.iter().all(|finding| found.contains(finding)),
        "{out}"
    );
    assert!(
        found.iter().all(|finding| expected.contains(finding)),
        "{out}"
    );
    err
}

fn has_open(process: &Running, path: &str) -> bool {
    let files = fs::read_dir(format!("/proc/{}/fd", process.0.id()))
        .into_iter()
        .flatten()
        .flatten();
    files
        .filter_map(|file| file.path().read_link().ok())
        .any(|target| target == Path::new(path))
}

fn watch(port: &str) -> Command {
    let mut command = gumbomon();
    command.args(["watch", port, "--project"]).arg(isolette());
    command
}

#[test]
fn the_card_image_boots_through_u_boot() {
    let Some(mut qemu) = needed(u_boot()) else {
        return;
    };
    let folder = tempfile::tempdir().unwrap();
    exits(
        flash("qemu")
            .args(["--image", "card.img"])
            .current_dir(&folder),
        0,
    );
    qemu.args(["-drive", "file=card.img,format=raw,if=virtio"])
        .current_dir(&folder);
    let (qemu, port) = plug_in(&mut qemu);
    assert_has(
        &watch_demo(qemu, &port, &mut watch(&port), "qemu"),
        "boot.scr",
    );
}

#[test]
fn u_boot_fetches_the_system_by_tftp() {
    // Debian's U-Boot asks only port 69, so each run takes a loopback address of its own.
    let [_, a, b, c] = std::process::id().to_be_bytes();
    let address = Ipv4Addr::new(127, a | 0x40, b, c);
    let Some(mut qemu) = needed(u_boot().and_then(|qemu| {
        UdpSocket::bind((address, 69)).context("cannot listen on UDP port 69")?;
        Ok(qemu)
    })) else {
        return;
    };
    qemu.args([
        "-netdev",
        "user,id=net",
        "-device",
        "virtio-net-pci,netdev=net,romfile=",
    ]);
    let (qemu, port) = plug_in(&mut qemu);
    let mut flash = flash("qemu");
    flash.args(["--tftp", &address.to_string(), "--port", &port]);
    assert_has(
        &watch_demo(qemu, &port, &mut flash, "qemu"),
        "Sent gumbomon.img",
    );
}

#[test]
fn the_zcu102_runs_the_bytes_that_its_card_gets() {
    let Some(board) =
        needed(buildable("zcu102").and_then(|board| board.qemu_machine().map(|_| board)))
    else {
        return;
    };
    let folder = tempfile::Builder::new()
        .prefix("a card, mounted")
        .tempdir()
        .unwrap();
    exits(flash("zcu102").arg("--dir").arg(folder.path()), 0);
    let on_card = fs::read(folder.path().join("gumbomon.img")).unwrap();
    let image = folder.path().join("loader.img");
    fs::write(&image, &on_card[128..]).unwrap();
    let mut qemu = board.qemu_command(&image).unwrap();
    let kernel = qemu
        .get_args()
        .skip_while(|argument| *argument != "-kernel")
        .nth(1);
    assert!(fs::read(kernel.unwrap()).unwrap() == on_card);
    let (qemu, port) = plug_in(&mut qemu);
    watch_demo(qemu, &port, &mut watch(&port), "zcu102");
}
