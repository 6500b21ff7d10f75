use std::fs;
use std::path::Path;

use gumbomon_deploy::board::Tested;
use gumbomon_deploy::{Board, uboot};

use crate::{assert_fails, board, noise};

const MAAXBOARD: &str = include_str!("../../../board/boards/maaxboard.toml");

fn own(name: &str, text: &str) -> anyhow::Result<Board> {
    let project = tempfile::tempdir()?;
    fs::create_dir(project.path().join("boards"))?;
    fs::write(project.path().join(format!("boards/{name}.toml")), text)?;
    Board::find(name, project.path())
}

#[test]
fn every_board_file_is_built_in_and_in_the_manual() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    assert_eq!(
        Board::built_in().count(),
        fs::read_dir(root.join("board/boards")).unwrap().count()
    );
    let manual = fs::read_to_string(root.join("docs/boards.md")).unwrap();
    for board in Board::built_in() {
        let row = manual
            .lines()
            .find(|line| line.starts_with("| `") && line.contains(&format!("`{}`", board.name)));
        let row = row.unwrap_or_else(|| panic!("{} is not in the manual", board.name));
        let tested = if board.qemu.is_some() {
            (Tested::Emulated, "emulated")
        } else {
            (Tested::Built, "built only")
        };
        assert_eq!(board.tested, tested.0);
        for fact in [
            &format!("{:#010x}", board.load_address),
            &format!("{:#010x}", board.uart.address),
            tested.1,
        ] {
            assert!(row.contains(fact), "{fact} is not in {row}");
        }
    }
}

#[test]
fn a_board_answers_to_its_microkit_name_and_its_path() {
    assert_eq!(board("qemu_virt_aarch64").name, "qemu");
    let by_path = board(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../board/boards/odroidc4.toml"
    ));
    assert_eq!(
        (by_path.name.as_str(), by_path.uart.driver.type_name()),
        ("odroidc4", "Meson")
    );
}

#[test]
fn a_projects_board_comes_first_however_it_was_saved() {
    let text = format!(
        "\u{feff}{}",
        MAAXBOARD.replace("115200", "921600").replace('\n', "\r\n")
    );
    assert_eq!(own("maaxboard", &text).unwrap().uart.baud, 921_600);
}

#[test]
fn a_misspelt_board_gets_a_suggestion() {
    assert_fails(
        Board::find("odroid-c4", Path::new(".")),
        "Did you mean odroidc4?",
    );
    assert_fails(
        Board::find("rpi4", Path::new(".")),
        "Did you mean rpi4b_1gb or rpi4b_2gb",
    );
}

#[test]
fn mistakes_are_reported_at_their_line() {
    for (right, wrong, expected) in [
        (
            "version = 1",
            "version = 2\nnew = 1",
            "mine.toml:1: this gumbomon reads board files of version 1, not 2",
        ),
        (
            "board = \"maaxboard\"",
            "board = \"../x\"",
            "mine.toml:3: `microkit_board`",
        ),
        ("0x5000_0000", "0", "mine.toml:4: `load_address`"),
        (
            "\"imx\"",
            "\"ns16550\"",
            "mine.toml:8: unknown variant `ns16550`, expected one of `pl011`",
        ),
        (
            "0x3086_0000",
            "0x3086_0ff0",
            "mine.toml:9: this driver's `address`",
        ),
        (
            "baud",
            "\"b\\u001b\"",
            "mine.toml:10: unknown field `b\\u{1b}`",
        ),
        ("115200", "0", "mine.toml:10: invalid value"),
        ("baud = 115200", "", "missing field `baud`"),
        ("[uboot]", &"#".repeat(70_000), "at most 65536 bytes"),
    ] {
        assert_fails(own("mine", &MAAXBOARD.replace(right, wrong)), expected);
    }
    assert_fails(own("my board", MAAXBOARD), "named after its file");
}

#[test]
fn a_board_without_a_qemu_model_points_to_flash() {
    assert_fails(
        board("odroidc4").qemu_command(Path::new("image")),
        "gumbomon flash --board odroidc4",
    );
}

/// U-Boot moves an arm64 kernel to `text_offset` past a 2 MiB boundary. Microkit's must not move.
#[test]
fn the_linux_header_keeps_the_system_at_its_load_address() {
    for board in Board::built_in() {
        let image = noise(1, 1000);
        let file = uboot::system(&board, &image).unwrap();
        let load = u64::from(u32::from_be_bytes(file[16..20].try_into().unwrap()));
        let (header, rest) = file[64..].split_at(64);
        let field = |at: usize| u64::from_le_bytes(header[at..at + 8].try_into().unwrap());
        assert_eq!(&header[56..60], b"ARM\x64");
        assert_eq!(field(24) & 8, 8, "any 2 MiB base will do");
        assert_eq!((load - field(8)).next_multiple_of(2 << 20) + field(8), load);
        assert_eq!(
            load + (field(0) & 0x03ff_ffff) * 4,
            board.load_address.into()
        );
        assert_eq!(rest, image);
    }
}
