//! The refusals of `--device`, against a made-up `/sys` and `/proc`.

use std::fs;
use std::os::unix::fs::symlink;

use gumbomon_deploy::flash::Device;

use crate::assert_fails;

const MOUNTS: &str = "../../../proc/self/mountinfo";

/// Inspects `node` on a machine with an idle card reader, `sdx`, after `changes` to its folder.
fn inspect(node: &str, changes: &[(&str, &str)]) -> anyhow::Result<Device> {
    let folder = tempfile::tempdir()?;
    let root = folder.path();
    let disk = root.join("sys/devices/sdx");
    let reader = [
        ("dev", "8:16"),
        ("removable", "1"),
        ("ro", "0"),
        ("size", "62333952"),
        ("queue/logical_block_size", "512"),
        ("device/vendor", "Generic "),
        ("device/model", "SD\x1b[2J Reader  "),
        ("sdx1/partition", "1"),
        ("sdx1/dev", "8:17"),
        (
            MOUNTS,
            "25 1 8:1 / / rw - ext4 /dev/sda1 rw\n26 1 8:170 / /srv rw - ext4 /dev/sdk10 rw",
        ),
    ];
    for (name, value) in reader.iter().chain(changes) {
        fs::create_dir_all(disk.join(name).parent().unwrap())?;
        fs::write(disk.join(name), format!("{value}\n"))?;
    }
    fs::create_dir_all(root.join("sys/class/block"))?;
    symlink(&disk, root.join("sys/class/block/sdx"))?;
    symlink(disk.join("sdx1"), root.join("sys/class/block/sdx1"))?;
    for node in ["sdx", "sdx1", "notes.txt"] {
        fs::write(root.join(node), "")?;
    }
    symlink("sdx", root.join("by-id"))?;
    Device::inspect(&root.join(node), root)
}

#[test]
fn a_card_is_described() {
    let device = inspect("by-id", &[]).unwrap();
    assert_eq!(
        (device.model.as_str(), device.size),
        ("Generic SD\\u{1b}[2J Reader", 31_914_983_424)
    );
    assert!(inspect("sdx", &[("removable", "0"), ("device/type", "SD")]).is_ok());
}

#[test]
fn anything_but_an_idle_card_is_refused() {
    for (changes, expected) in [
        (&[("removable", "0")][..], "is not removable"),
        (
            &[("removable", "0"), ("device/type", "MMC")],
            "is not removable",
        ),
        (&[("size", "0")], "there is no card"),
        (&[("ro", "1")], "lock switch"),
        (
            &[("queue/logical_block_size", "4096")],
            "sectors of 4096 bytes",
        ),
        (
            &[(
                MOUNTS,
                "9 1 8:17 / /media/my\\040card rw - vfat /dev/root rw",
            )],
            "/dev/sdx1 is mounted on /media/my card",
        ),
        (
            &[(MOUNTS, "9 1 0:44 / /data rw shared:1 - btrfs /dev/sdx rw")],
            "/dev/sdx is mounted on /data",
        ),
        (&[("sdx1/holders/dm-0", "")], "/dev/sdx1 is part of dm-0"),
    ] {
        assert_fails(inspect("sdx", changes), expected);
    }
    assert_fails(inspect("sdx1", &[]), "name the whole card, /dev/sdx");
    assert_fails(inspect("notes.txt", &[]), "is not a disk");
    assert_fails(inspect("sdz", &[]), "cannot find");
}
