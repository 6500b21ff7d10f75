//! Deciding whether a block device is a card that may be written.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::overlay::SECTOR;

/// A whole, removable, writable disk with nothing mounted from it.
#[derive(Debug)]
pub struct Device {
    path: PathBuf,
    pub model: String,
    /// In bytes.
    pub size: u64,
}

impl Device {
    /// Asks Linux about `path`, through the `sys` and `proc` folders in `root`, which is `/`.
    pub fn inspect(path: &Path, root: &Path) -> Result<Device> {
        let shown = path.display();
        let path = path
            .canonicalize()
            .with_context(|| format!("cannot find {shown}"))?;
        let disks = root.join("sys/class/block");
        ensure!(
            disks.is_dir(),
            "--device needs Linux: mount the card and use --dir, or write a file with --image"
        );
        let disk = disks
            .join(path.file_name().unwrap_or_default())
            .canonicalize()
            .ok();
        let disk = disk.with_context(|| {
            format!("{shown} is not a disk: `lsblk` lists them. A file takes --image")
        })?;
        let get = |name: &str| attribute(&disk, name);

        if get("partition").is_some() {
            let whole = disk.parent().and_then(Path::file_name).unwrap_or_default();
            bail!(
                "{shown} is a partition: name the whole card, /dev/{}",
                whole.display()
            );
        }
        let names = ["device/vendor", "device/model", "device/name"].map(get);
        let names: Vec<String> = names.into_iter().flatten().collect();
        let model = if names.is_empty() {
            "unknown model".into()
        } else {
            names.join(" ")
        };

        // A built-in SD slot calls its card fixed, but tells it from soldered eMMC by its type.
        let removable = get("removable").is_some_and(|flag| flag == "1")
            || get("device/type").is_some_and(|kind| kind == "SD");
        ensure!(
            removable,
            "{shown} ({model}) is not removable, so it is not a card: `lsblk` lists the disks"
        );
        let sectors: u64 = get("size").and_then(|size| size.parse().ok()).unwrap_or(0);
        ensure!(sectors > 0, "there is no card in {shown} ({model})");
        ensure!(
            get("ro").is_none_or(|flag| flag == "0"),
            "{shown} is read-only: check the card's lock switch"
        );
        if let Some(size) =
            get("queue/logical_block_size").filter(|size| size.parse() != Ok(SECTOR))
        {
            bail!("{shown} has sectors of {size} bytes, not {SECTOR}: mount it and use --dir");
        }
        ensure_unused(&disk, root).with_context(|| format!("{shown} is in use"))?;
        Ok(Device {
            path,
            model,
            size: sectors.saturating_mul(SECTOR),
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn attribute(folder: &Path, name: &str) -> Option<String> {
    let text = fs::read_to_string(folder.join(name)).ok()?;
    Some(crate::printable(text.trim())).filter(|text| !text.is_empty())
}

fn ensure_unused(disk: &Path, root: &Path) -> Result<()> {
    let mounts = fs::read(root.join("proc/self/mountinfo"))
        .context("or may be, as the mounts cannot be listed")?;
    let mounts = String::from_utf8_lossy(&mounts);
    let children = fs::read_dir(disk)?.flatten().map(|entry| entry.path());
    let partitions = children.filter(|child| attribute(child, "partition").is_some());
    for part in partitions.chain([disk.into()]) {
        let node = format!("/dev/{}", part.file_name().unwrap_or_default().display());
        let number = attribute(&part, "dev");
        for line in mounts.lines() {
            // Btrfs and FUSE show a made-up device number, but still name the device.
            if let [_, _, mounted, _, place, rest @ ..] =
                line.split(' ').collect::<Vec<_>>().as_slice()
                && (number.as_deref() == Some(mounted) || rest.contains(&node.as_str()))
            {
                let place = crate::printable(&place.replace("\\040", " "));
                bail!(
                    "{node} is mounted on {place}. Run `umount {node}`, or update a mounted boot partition with --dir"
                );
            }
        }
        if let Some(holder) = fs::read_dir(part.join("holders"))
            .into_iter()
            .flatten()
            .flatten()
            .next()
        {
            bail!("{node} is part of {}", holder.file_name().display());
        }
    }
    Ok(())
}
