//! What U-Boot boots: the system as a legacy uImage, and the script that starts it.
//!
//! The system poses as an arm64 Linux kernel because `bootm` then turns the caches off and stays
//! in EL2, as Microkit's loader needs. `go` does neither on every board.

use anyhow::{Context, Result};

use crate::Board;

/// The system's name on a card and on the TFTP server.
pub const SYSTEM_FILE: &str = "gumbomon.img";
/// The name under which U-Boot looks for a script.
pub const SCRIPT_FILE: &str = "boot.scr";

const UIMAGE_HEADER: u32 = 64;
const LINUX_HEADER: u32 = 64;
/// The bytes of a uImage that come before Microkit's image.
pub(crate) const HEADERS: u32 = UIMAGE_HEADER + LINUX_HEADER;

const MAGIC: u32 = 0x2705_1956;
const NAME: &[u8] = b"gumbomon\0";
const OS_LINUX: u8 = 5;
const ARCH_ARM64: u8 = 22;
const TYPE_KERNEL: u8 = 2;
const TYPE_SCRIPT: u8 = 6;
const UNCOMPRESSED: u8 = 0;
const CRC32: crc::Crc<u32, crc::Table<16>> =
    crc::Crc::<u32, crc::Table<16>>::new(&crc::CRC_32_ISO_HDLC);

/// Wraps Microkit's `image` as a uImage. It has no timestamp, so a build gives the same bytes twice.
pub fn system(board: &Board, image: &[u8]) -> Result<Vec<u8>> {
    let start = board.load_address - LINUX_HEADER;
    uimage(
        TYPE_KERNEL,
        start,
        &[&linux_header(start, image.len()), image].concat(),
    )
}

/// The header of an arm64 `Image` (Linux's `Documentation/arch/arm64/booting.rst`). Recent versions
/// of U-Boot refuse a kernel without one, and move the kernel to where its header asks.
fn linux_header(start: u32, image_length: usize) -> Vec<u8> {
    const BRANCH: u64 = 0x1400_0000;
    const ANY_2_MIB_BASE: u64 = 1 << 3;
    let code = BRANCH | u64::from(LINUX_HEADER / 4);
    let text_offset = u64::from(start) % (2 << 20);
    let size = u64::from(LINUX_HEADER) + image_length as u64;
    let magic = u32::from_le_bytes(*b"ARM\x64").into();
    [code, text_offset, size, ANY_2_MIB_BASE, 0, 0, 0, magic]
        .map(u64::to_le_bytes)
        .concat()
}

/// Where to load the uImage so that the system lands on its load address and is never moved.
pub(crate) fn address(board: &Board) -> String {
    format!("{:#x}", board.load_address - HEADERS)
}

/// The command that starts a loaded system. It checks the uImage's CRC first.
pub(crate) fn boot_command(board: &Board) -> String {
    format!("bootm {} - {}", address(board), board.uboot.fdt)
}

/// `boot.scr`, which loads the system from the partition where U-Boot found the script.
pub fn script(board: &Board) -> Result<Vec<u8>> {
    let mut lines = board.uboot.prepare.clone();
    lines.push(format!(
        "load ${{devtype}} ${{devnum}}:${{distro_bootpart}} {} /{SYSTEM_FILE} && {}\n",
        address(board),
        boot_command(board)
    ));
    let text = lines.join("\n");
    // A script is a list of parts: their lengths, a zero, and then their bytes.
    let lengths = [u32::try_from(text.len())?, 0]
        .map(u32::to_be_bytes)
        .concat();
    uimage(TYPE_SCRIPT, 0, &[&lengths, text.as_bytes()].concat())
}

/// Whether this module wrote `file`.
pub(crate) fn is_ours(file: &[u8]) -> bool {
    file.starts_with(&MAGIC.to_be_bytes())
        && file.get(32..).is_some_and(|name| name.starts_with(NAME))
}

fn uimage(kind: u8, address: u32, data: &[u8]) -> Result<Vec<u8>> {
    let length = u32::try_from(data.len()).context("the image is too large for U-Boot")?;
    let (header_crc, time) = (0, 0);
    let words = [
        MAGIC,
        header_crc,
        time,
        length,
        address,
        address,
        CRC32.checksum(data),
    ];
    let mut bytes = words.map(u32::to_be_bytes).concat();
    bytes.extend([OS_LINUX, ARCH_ARM64, kind, UNCOMPRESSED]);
    bytes.extend(NAME);
    bytes.resize(UIMAGE_HEADER as usize, 0);
    let header_crc = CRC32.checksum(&bytes);
    bytes[4..8].copy_from_slice(&header_crc.to_be_bytes());
    bytes.extend(data);
    Ok(bytes)
}
