//! `gumbomon flash` onto image files and folders.

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::{FromRawFd, IntoRawFd};
use std::path::Path;
use std::process::{Command, Stdio};

use gumbomon_deploy::Board;
use serialport::TTYPort;

use crate::{assert_has, buildable, exits, flash, needed};

#[test]
fn every_board_builds() {
    for board in Board::built_in() {
        if needed(buildable(&board.name)).is_none() {
            continue;
        }
        let partition = tempfile::tempdir().unwrap();
        exits(flash(&board.name).arg("--dir").arg(partition.path()), 0);
        let system = fs::read(partition.path().join("gumbomon.img")).unwrap();
        assert!(system.len() > 1 << 20, "{} has a kernel", board.name);
        assert_eq!(system[16..20], (board.load_address - 64).to_be_bytes());
        let script = fs::read(partition.path().join("boot.scr")).unwrap();
        assert_has(
            &String::from_utf8_lossy(&script),
            &format!("bootm {:#x}", board.load_address - 128),
        );
    }
}

#[test]
fn bad_usage_is_refused_before_the_build() {
    for (board, route, expected) in [
        ("qemu", &[][..], "required arguments"),
        ("sim", &["--dir", "."], "nothing to flash"),
        ("zcu120", &["--dir", "."], "Did you mean zcu102?"),
        (
            "qemu",
            &["--dir", ".", "--port", "p"],
            "cannot be used with",
        ),
        (
            "qemu",
            &["--dir", ".", "--repartition"],
            "cannot be used with",
        ),
        ("qemu", &["--tftp", "my laptop"], "expected an IPv4 address"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let output = exits(flash(board).args(route).current_dir(&folder), 2);
        assert!(
            output.contains(expected) && !output.contains("Building"),
            "{output}"
        );
    }
}

/// `flash --device` for the file `sdx` in `root`, which a made-up `/sys` there calls a card.
fn flash_device(root: &Path, removable: &str) -> Command {
    for (name, value) in [
        ("sys/class/block/sdx/removable", removable),
        ("sys/class/block/sdx/size", "131072"),
        ("sys/class/block/sdx/device/model", "Pocket Reader"),
        ("proc/self/mountinfo", ""),
    ] {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        fs::write(root.join(name), value).unwrap();
    }
    let mut command = flash("qemu");
    command
        .env("GUMBOMON_SYSTEM_ROOT", root)
        .arg("--device")
        .arg(root.join("sdx"));
    command
}

/// Runs `command` on a terminal where somebody types `answer`.
fn answering(command: &mut Command, answer: &str, status: i32) -> String {
    let (mut keyboard, terminal) = TTYPort::pair().unwrap();
    writeln!(keyboard, "{answer}").unwrap();
    // SAFETY: the port has just given up its descriptor.
    exits(
        command.stdin(unsafe { Stdio::from_raw_fd(terminal.into_raw_fd()) }),
        status,
    )
}

#[test]
fn a_device_is_written_only_with_consent() {
    let folder = tempfile::tempdir().unwrap();
    let (root, card) = (folder.path(), folder.path().join("sdx"));
    File::create(&card).unwrap().set_len(64 << 20).unwrap();
    assert_has(
        &exits(flash_device(root, "0").args(["--yes", "--repartition"]), 2),
        "is not removable",
    );
    assert_has(
        &exits(flash_device(root, "1").arg("--repartition"), 2),
        "pass --yes",
    );

    let Some(_) = needed(buildable("qemu")) else {
        return;
    };
    assert_has(
        &exits(flash_device(root, "1").arg("--yes"), 2),
        "--repartition",
    );
    let declined = answering(flash_device(root, "1").arg("--repartition"), "", 2);
    for expected in [
        "Pocket Reader, 67.11 MB",
        "ERASE",
        "[y/N]",
        "left as it was",
    ] {
        assert_has(&declined, expected);
    }
    assert!(fs::read(&card).unwrap() == vec![0; 64 << 20]);

    assert_has(
        &answering(flash_device(root, "1").arg("--repartition"), "y", 0),
        "written and verified",
    );
    assert_has(
        &exits(flash_device(root, "1").arg("--yes"), 0),
        "already has this system",
    );
}
