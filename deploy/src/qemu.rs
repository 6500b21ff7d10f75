//! Starting a board's image under QEMU.

use std::ffi::OsString;
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::board::QemuImage;
use crate::{Board, files, toolchain, uboot};

impl Board {
    /// QEMU with this board's machine and nothing to boot: no display, network card or monitor.
    pub fn qemu_machine(&self) -> Result<Command> {
        let name = &self.name;
        let machine = self.qemu.as_ref().with_context(|| {
            format!("QEMU has no model of {name}: put the image on a board with `gumbomon flash --board {name}`")
        })?;
        let version = toolchain::qemu_version()?;
        ensure!(
            version >= machine.min_version,
            "{name} needs QEMU {} or later, and this is QEMU {version}: install a newer one \
             (Debian 12 has it in bookworm-backports)",
            machine.min_version
        );
        let mut command = Command::new(toolchain::QEMU);
        command.args(&machine.arguments);
        command.args(["-display", "none", "-nic", "none", "-monitor", "none"]);
        Ok(command)
    }

    /// [`Self::qemu_machine`], booting Microkit's `image`. The caller adds `-serial`.
    ///
    /// A board that takes a uImage gets one, and a device tree, written beside `image`.
    pub fn qemu_command(&self, image: &Path) -> Result<Command> {
        let mut command = self.qemu_machine()?;
        if self
            .qemu
            .as_ref()
            .is_some_and(|qemu| qemu.image == QemuImage::Uimage)
        {
            let bytes =
                fs::read(image).with_context(|| format!("cannot read {}", image.display()))?;
            for (option, extension, contents) in [
                ("-kernel", "uimage", uboot::system(self, &bytes)?),
                ("-dtb", "dtb", empty_device_tree()),
            ] {
                let path = image.with_added_extension(extension);
                files::write_atomically(&path, &contents)?;
                command.arg(option).arg(path);
            }
        } else {
            let mut device = format!(
                "loader,addr={:#x},cpu-num=0,force-raw=on,file=",
                self.load_address
            )
            .into_bytes();
            for &byte in image.as_os_str().as_bytes() {
                // A comma ends an option's value unless it is doubled.
                device.extend(std::iter::repeat_n(byte, if byte == b',' { 2 } else { 1 }));
            }
            command.arg("-device").arg(OsString::from_vec(device));
        }
        Ok(command)
    }
}

/// A flattened device tree whose root has only the two properties that QEMU insists on.
fn empty_device_tree() -> Vec<u8> {
    const BEGIN_NODE: u32 = 1;
    const END_NODE: u32 = 2;
    const PROPERTY: u32 = 3;
    const END: u32 = 9;
    let strings = b"#address-cells\0#size-cells\0";
    let no_reservations = [0; 4];
    // A property is its value's length, its name's offset in `strings`, and its value.
    let structure = [
        BEGIN_NODE, 0, PROPERTY, 4, 0, 2, PROPERTY, 4, 15, 2, END_NODE, END,
    ];

    let (structure_size, strings_size) = (size_of_val(&structure) as u32, strings.len() as u32);
    let (reservations_at, structure_at) = (40, 56);
    let strings_at = structure_at + structure_size;
    let (magic, version, oldest_version, boot_cpu) = (0xd00d_feed, 17, 16, 0);
    let header = [
        magic,
        strings_at + strings_size,
        structure_at,
        strings_at,
        reservations_at,
        version,
        oldest_version,
        boot_cpu,
        strings_size,
        structure_size,
    ];
    let words = [&header[..], &no_reservations, &structure].concat();
    words
        .into_iter()
        .flat_map(u32::to_be_bytes)
        .chain(*strings)
        .collect()
}
