//! Board descriptions: the built-in files of `board/boards`, and the user's own.

use std::fs::{self, File};
use std::io::Read;
use std::num::NonZeroU32;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use toml::Spanned;

use crate::uboot;

const FORMAT_VERSION: u32 = 1;
const MAX_FILE_BYTES: u64 = 64 * 1024;

macro_rules! built_in {
    ($($name:literal),*) => {
        [$(($name, include_str!(concat!("../../board/boards/", $name, ".toml")))),*]
    };
}

const BUILT_IN: [(&str, &str); 10] = built_in![
    "qemu",
    "rpi4b_1gb",
    "rpi4b_2gb",
    "rpi4b_4gb",
    "rpi4b_8gb",
    "odroidc4",
    "zcu102",
    "kria_k26",
    "maaxboard",
    "imx8mm_evk"
];

/// Everything that differs from one board to the next.
#[derive(Clone, Debug)]
pub struct Board {
    /// The file's name without `.toml`: ASCII letters, digits, `_` and `-`.
    pub name: String,
    pub description: String,
    /// The board's name in the Microkit SDK.
    pub microkit_board: String,
    /// Where Microkit's loader is linked to run.
    pub load_address: u32,
    pub tested: Tested,
    pub uart: Uart,
    pub uboot: UBoot,
    pub qemu: Option<Qemu>,
}

/// How far a board's images have been tried.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Tested {
    #[default]
    Untested,
    Built,
    Emulated,
    Hardware,
}

/// The UART that carries the log.
#[derive(Clone, Debug)]
pub struct Uart {
    pub driver: Driver,
    /// The physical address of the registers, which need not start a page.
    pub address: u64,
    /// The rate that the boot loader sets.
    pub baud: u32,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Driver {
    Pl011,
    MiniUart,
    Meson,
    Cadence,
    Imx,
}

impl Driver {
    /// The driver's type in the crate `gumbomon-board`.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Pl011 => "Pl011",
            Self::MiniUart => "MiniUart",
            Self::Meson => "Meson",
            Self::Cadence => "Cadence",
            Self::Imx => "Imx",
        }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UBoot {
    pub location: Firmware,
    /// Commands to run before the system is loaded.
    #[serde(default)]
    pub prepare: Vec<String>,
    /// The address of a device tree. `bootm` insists on one, though seL4 never reads it.
    #[serde(default = "control_fdt")]
    pub fdt: String,
}

fn control_fdt() -> String {
    "${fdtcontroladdr}".into()
}

/// Where the board keeps U-Boot and the firmware before it.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum Firmware {
    /// In flash memory: the card holds only the system.
    OnBoard,
    /// In files on the card's FAT partition.
    BootPartition,
    /// In raw sectors between the card's partition table and its first partition.
    BeforePartition,
}

/// How QEMU emulates the board.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Qemu {
    pub arguments: Vec<String>,
    pub image: QemuImage,
    /// The oldest major version of QEMU that runs the board's images.
    #[serde(default)]
    pub min_version: u32,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub enum QemuImage {
    /// Copied to the load address and started there.
    Loader,
    /// Wrapped as for U-Boot, and started as a Linux kernel.
    Uimage,
}

#[derive(Deserialize)]
struct Versioned {
    version: Spanned<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct BoardFile {
    #[serde(rename = "version")]
    _version: u32,
    description: String,
    microkit_board: Spanned<String>,
    load_address: Spanned<u32>,
    #[serde(default)]
    tested: Tested,
    uart: UartTable,
    uboot: UBoot,
    qemu: Option<Qemu>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct UartTable {
    driver: Driver,
    address: Spanned<u64>,
    baud: NonZeroU32,
}

impl Board {
    /// The boards that come with the tool.
    pub fn built_in() -> impl Iterator<Item = Board> {
        BUILT_IN
            .iter()
            .map(|(name, text)| parse(name, name, text).expect("the built-in boards are tested"))
    }

    /// Finds a board: the file `name` if that is a path, else `boards/<name>.toml` in the
    /// project, else a built-in one, which also answers to its Microkit name.
    pub fn find(name: &str, project_dir: &Path) -> Result<Board> {
        if name.ends_with(".toml") || name.contains('/') {
            return read(Path::new(name));
        }
        let folder = project_dir.join("boards");
        let own = folder.join(format!("{name}.toml"));
        if own.exists() {
            return read(&own);
        }
        Self::built_in()
            .find(|board| board.name == name || board.microkit_board == name)
            .ok_or_else(|| unknown(name, &folder))
    }
}

fn unknown(name: &str, folder: &Path) -> anyhow::Error {
    let own = fs::read_dir(folder).into_iter().flatten().flatten();
    let own =
        own.filter_map(|entry| Some(entry.file_name().to_str()?.strip_suffix(".toml")?.into()));
    let mut known: Vec<String> = BUILT_IN.iter().map(|(name, _)| name.to_string()).collect();
    known.extend(own.filter(|name: &String| is_name(name)));
    let likeness = |known: &String| strsim::jaro_winkler(&name.to_lowercase(), known);
    let best = known.iter().map(likeness).fold(0.8, f64::max);
    let close: Vec<&str> = known
        .iter()
        .filter(|known| likeness(known) >= best)
        .map(String::as_str)
        .collect();
    let hint = match close.as_slice() {
        [] => String::new(),
        close => format!(" Did you mean {}?", close.join(" or ")),
    };
    anyhow!(
        "there is no board {name:?}.{hint}\nThe boards are {}. To add one, describe it in {}",
        known.join(", "),
        folder.join("NAME.toml").display()
    )
}

/// Names go into paths, XML and generated code, so they stay plain.
fn is_name(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

fn read(path: &Path) -> Result<Board> {
    let origin = path.display().to_string();
    let mut text = String::new();
    let file = File::open(path).with_context(|| format!("cannot open the board file {origin}"))?;
    let length = file.take(MAX_FILE_BYTES + 1).read_to_string(&mut text);
    let length = length.with_context(|| format!("cannot read the board file {origin}"))?;
    ensure!(
        length as u64 <= MAX_FILE_BYTES,
        "{origin}: a board file has at most {MAX_FILE_BYTES} bytes"
    );
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    if !is_name(&name) {
        bail!(
            "{origin}: a board is named after its file, so use only ASCII letters, digits, `_` and `-` there"
        );
    }
    parse(&name, &origin, &text)
}

fn parse(name: &str, origin: &str, text: &str) -> Result<Board> {
    let at = |span: Range<usize>, message: &str| {
        let line = 1 + text
            .bytes()
            .take(span.start)
            .filter(|&byte| byte == b'\n')
            .count();
        anyhow!("{origin}:{line}: {}", crate::printable(message))
    };
    let syntax = |error: toml::de::Error| at(error.span().unwrap_or(0..0), error.message());

    // The version comes first: a newer file's unknown keys are not the user's mistake.
    let Versioned { version } = toml::from_str(text).map_err(syntax)?;
    if *version.get_ref() != FORMAT_VERSION {
        let message =
            format!("this gumbomon reads board files of version {FORMAT_VERSION}, not {version}");
        return Err(at(version.span(), &message));
    }
    let file: BoardFile = toml::from_str(text).map_err(syntax)?;
    if !is_name(file.microkit_board.get_ref()) {
        let message = "`microkit_board` is the name of a folder in the SDK's `board` folder";
        return Err(at(file.microkit_board.span(), message));
    }
    let load_address = *file.load_address.get_ref();
    if load_address < uboot::HEADERS || !load_address.is_multiple_of(0x1000) {
        let message = "`load_address` must be a multiple of 0x1000, and not 0";
        return Err(at(file.load_address.span(), message));
    }
    // One page is mapped for the UART, and the driver's registers must lie within it.
    let address = *file.uart.address.get_ref();
    let alignment = match file.uart.driver {
        Driver::Pl011 => 0x1000,
        Driver::Imx => 0x100,
        Driver::MiniUart | Driver::Meson | Driver::Cadence => 0x40,
    };
    if !address.is_multiple_of(alignment) {
        let message = format!("this driver's `address` must be a multiple of {alignment:#x}");
        return Err(at(file.uart.address.span(), &message));
    }
    Ok(Board {
        name: name.into(),
        description: crate::printable(&file.description),
        microkit_board: file.microkit_board.into_inner(),
        load_address,
        tested: file.tested,
        uart: Uart {
            driver: file.uart.driver,
            address,
            baud: file.uart.baud.get(),
        },
        uboot: file.uboot,
        qemu: file.qemu,
    })
}
