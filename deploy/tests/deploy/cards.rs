//! Cards are made and read by dosfstools and mtools, which share no code with us.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::process::Command;

use gumbomon_deploy::board::Firmware;
use gumbomon_deploy::flash::{BootFiles, Card, Note, Plan, update_directory};
use gumbomon_deploy::{Step, uboot};
use tempfile::TempDir;

use crate::{assert_fails, board, noise};

const MIB: usize = 1 << 20;

macro_rules! require {
    ($($tool:literal),*) => {$(
        if !gumbomon_testkit::installed($tool) {
            return;
        }
    )*};
}

fn files(version: u64) -> BootFiles {
    BootFiles::new(&board("odroidc4"), &noise(version, 300_001)).unwrap()
}

fn system(version: u64) -> Vec<u8> {
    uboot::system(&board("odroidc4"), &noise(version, 300_001)).unwrap()
}

struct Bench {
    folder: TempDir,
    card: PathBuf,
}

impl Bench {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let card = folder.path().join("card.img");
        Self { folder, card }
    }

    /// A card with firmware in its first MiB, then a Linux partition, a bootable FAT one, and data.
    fn used(fat_bits: &str, fat_mib: usize) -> Self {
        let bench = Self::new();
        let mut bytes = noise(7, 2 * MIB);
        bytes[444..510].fill(0);
        for (at, boot, kind, first, mib) in [(446, 0, 0x83, 1, 1), (462, 0x80, 0x0c, 2, fat_mib)] {
            (bytes[at], bytes[at + 4]) = (boot, kind);
            bytes[at + 8..at + 16].copy_from_slice(
                &[first * 2048, mib as u32 * 2048]
                    .map(u32::to_le_bytes)
                    .concat(),
            );
        }
        bytes[510..512].copy_from_slice(&[0x55, 0xaa]);
        fs::write(&bench.card, bytes).unwrap();
        bench
            .open()
            .write_all_at(&noise(8, MIB), ((2 + fat_mib) * MIB) as u64)
            .unwrap();
        bench.run(
            "mkfs.vfat",
            &[
                "-F",
                fat_bits,
                "--offset=4096",
                "card.img",
                &(fat_mib * 1024).to_string(),
            ],
        );
        bench
    }

    fn open(&self) -> File {
        File::options()
            .read(true)
            .write(true)
            .open(&self.card)
            .unwrap()
    }

    fn bytes(&self) -> Vec<u8> {
        fs::read(&self.card).unwrap()
    }

    #[track_caller]
    fn run(&self, tool: &str, arguments: &[&str]) -> Vec<u8> {
        let mut command = Command::new(tool);
        let output = command
            .args(arguments)
            .current_dir(&self.folder)
            .env("LC_ALL", "C.UTF-8")
            .output()
            .unwrap();
        let text = [&output.stdout[..], &output.stderr].concat();
        assert!(
            output.status.success(),
            "{tool}: {}",
            String::from_utf8_lossy(&text)
        );
        output.stdout
    }

    fn put(&self, name: &str, contents: &[u8]) {
        fs::write(self.folder.path().join("put"), contents).unwrap();
        self.run(
            "mcopy",
            &["-o", "-i", "card.img@@2M", "put", &format!("::{name}")],
        );
    }

    fn get(&self, mib: usize, name: &str) -> Vec<u8> {
        self.run(
            "mcopy",
            &[
                "-i",
                &format!("card.img@@{mib}M"),
                &format!("::{name}"),
                "-",
            ],
        )
    }

    fn fsck(&self, mib: usize) {
        fs::write(
            self.folder.path().join("partition"),
            &self.bytes()[mib * MIB..],
        )
        .unwrap();
        self.run("fsck.vfat", &["-n", "partition"]);
    }

    fn flash(&self, version: u64, repartition: bool) -> anyhow::Result<Plan> {
        let card = Card::image(&self.card)?;
        let plan = card.plan(&files(version), repartition)?;
        card.write(&plan, &mut |_| ())?;
        card.verify(&plan, &mut |_| ())?;
        card.finish().map(|()| plan)
    }
}

#[test]
fn fsck_and_mkimage_accept_a_new_image() {
    require!("fsck.vfat", "mcopy", "mkimage");
    let bench = Bench::new();
    let plan = bench.flash(1, false).unwrap();
    assert_eq!(
        plan.summary.notes,
        [Note::NoFirmware(Firmware::BeforePartition)]
    );
    bench.fsck(8);
    assert!(bench.get(8, "gumbomon.img") == system(1));
    for (name, expected) in [
        ("gumbomon.img", "AArch64 Linux Kernel Image"),
        ("boot.scr", "Script"),
    ] {
        fs::write(bench.folder.path().join(name), bench.get(8, name)).unwrap();
        let listing = String::from_utf8(bench.run("mkimage", &["-l", name])).unwrap();
        assert!(listing.contains(expected), "{listing}");
    }
}

#[test]
fn an_update_keeps_everything_else_and_the_previous_system() {
    require!("mkfs.vfat", "fsck.vfat", "mcopy");
    for (bits, mib) in [("12", 2), ("16", 16), ("32", 36)] {
        let bench = Bench::used(bits, mib);
        bench.run("mmd", &["-i", "card.img@@2M", "::overlays"]);
        let others = [
            ("u-boot.bin", noise(2, 200_000)),
            ("overlays/Café au lait.dtbo", noise(3, 5000)),
        ];
        others
            .iter()
            .for_each(|(name, contents)| bench.put(name, contents));
        bench.put("BOOT.SCR", b"the vendor's script");
        let before = bench.bytes();

        // Flashing the same system again must not push the previous one out.
        for version in [1, 2, 3, 3] {
            assert_eq!(bench.flash(version, false).unwrap().summary.notes, []);
        }
        let (after, end) = (bench.bytes(), (2 + mib) * MIB);
        assert!(before[..2 * MIB] == after[..2 * MIB] && before[end..] == after[end..]);
        bench.fsck(2);
        assert!(
            others
                .iter()
                .all(|(name, contents)| bench.get(2, name) == *contents)
        );
        assert_eq!(bench.get(2, "boot.scr.orig"), b"the vendor's script");
        assert!(
            bench.get(2, "gumbomon.img") == system(3)
                && bench.get(2, "gumbomon.img.old") == system(2)
        );
        let listing = bench.run("mdir", &["-b", "-i", "card.img@@2M"]);
        assert_eq!(String::from_utf8(listing).unwrap().lines().count(), 6);
    }
}

#[test]
fn a_gpt_card_is_updated_and_repartitioned() {
    require!("mkfs.vfat", "mcopy");
    let bench = Bench::new();
    File::create(&bench.card)
        .unwrap()
        .set_len(50 * MIB as u64)
        .unwrap();
    let mut gpt = gptman::GPT::new_from(&mut bench.open(), 512, [1; 16]).unwrap();
    gpt[3] = gptman::GPTPartitionEntry {
        partition_type_guid: [2; 16],
        unique_partition_guid: [3; 16],
        starting_lba: 4096,
        ending_lba: 8191,
        ..gptman::GPTPartitionEntry::empty()
    };
    gpt.write_into(&mut bench.open()).unwrap();
    gptman::GPT::write_protective_mbr_into(&mut bench.open(), 512).unwrap();
    bench.run("mkfs.vfat", &["--offset=4096", "-F12", "card.img", "2048"]);

    let plan = bench.flash(1, false).unwrap();
    assert_eq!(plan.summary.notes, [Note::NotScanned { partition: 3 }]);
    assert!(bench.get(2, "gumbomon.img") == system(1));
    bench.flash(2, true).unwrap();
    assert!(bench.get(8, "gumbomon.img") == system(2));
    assert!(gptman::GPT::read_from(&mut bench.open(), 512).is_err());
}

#[test]
fn repartitioning_is_explicit_and_spares_raw_firmware() {
    require!("fsck.vfat", "mcopy");
    let bench = Bench::new();
    let firmware = noise(4, 4 * MIB);
    fs::write(&bench.card, &firmware).unwrap();
    assert_fails(bench.flash(1, false), "--repartition");
    assert_fails(
        bench.flash(1, true),
        "too small: it has 4 MiB, and a boot partition needs 48 MiB",
    );
    assert!(bench.bytes() == firmware);

    bench.open().set_len(48 * MIB as u64).unwrap();
    assert_eq!(bench.flash(1, true).unwrap().summary.notes, []);
    let after = bench.bytes();
    assert!(after[..440] == firmware[..440] && after[512..4 * MIB] == firmware[512..]);
    bench.fsck(8);
    assert!(bench.get(8, "gumbomon.img") == system(1));
}

#[test]
fn a_full_or_truncated_card_is_refused_untouched() {
    require!("mkfs.vfat", "mcopy");
    let bench = Bench::used("12", 2);
    bench.put("filler", &noise(5, 1_900_000));
    let before = bench.bytes();
    assert_fails(
        bench.flash(1, false),
        "cannot add gumbomon.img (294 KiB): No space",
    );
    assert!(bench.bytes() == before);
    bench.open().set_len(3 * MIB as u64).unwrap();
    assert_fails(bench.flash(1, false), "too small for its own partition 2");
}

#[test]
fn verifying_finds_a_bad_sector_and_no_image_is_left_behind() {
    let bench = Bench::new();
    let card = Card::image(&bench.card).unwrap();
    let plan = card.plan(&files(1), false).unwrap();
    let mut last = None;
    card.write(&plan, &mut |progress| last = Some(progress))
        .unwrap();
    assert!(last.is_some_and(|last| last.step == Step::Write && Some(last.done) == last.total));

    let draft = fs::read_dir(&bench.folder)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    File::options()
        .write(true)
        .open(draft)
        .unwrap()
        .write_all_at(b"rot", 8 * MIB as u64 + 100)
        .unwrap();
    assert_fails(card.verify(&plan, &mut |_| ()), "sector 16384 of");
    drop(card);
    assert_eq!(fs::read_dir(&bench.folder).unwrap().count(), 0);
}

#[test]
fn an_image_must_be_a_file() {
    assert_fails(Card::image(Bench::new().folder.path()), "is not a file");
}

#[test]
fn a_mounted_partition_keeps_every_foreign_script() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::create_dir(at("extlinux")).unwrap();
    fs::write(at("extlinux/extlinux.conf"), "linux").unwrap();
    for (version, script) in [(1, "first"), (2, "second"), (3, "third")] {
        fs::write(at("boot.scr"), script).unwrap();
        let summary = update_directory(folder.path(), &files(version)).unwrap();
        assert_eq!(summary.notes, [Note::Shadowed("extlinux/extlinux.conf")]);
    }
    let kept = ["boot.scr.orig", "boot.scr.orig2", "boot.scr.orig3"]
        .map(|name| fs::read_to_string(at(name)).unwrap());
    assert_eq!(kept, ["first", "second", "third"]);
    assert!(
        fs::read(at("gumbomon.img")).unwrap() == system(3)
            && fs::read(at("gumbomon.img.old")).unwrap() == system(2)
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 7);
    assert_fails(
        update_directory(&at("absent"), &files(1)),
        "is not a folder",
    );
}

#[test]
fn a_failed_update_of_a_folder_leaves_it_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("boot.scr")).unwrap();
    assert_fails(
        update_directory(folder.path(), &files(1)),
        "cannot read boot.scr",
    );
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}
