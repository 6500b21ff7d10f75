//! The routes that end on a card: `--image`, `--device` and `--dir`.

use std::io::{self, IsTerminal, Write};
use std::path::Path;

use anstream::{eprint, eprintln};
use anyhow::{Result, ensure};
use gumbomon_deploy::flash::{BootFiles, Card, Device, Plan, Summary, update_directory};
use indicatif::DecimalBytes;

use super::progress::Bar;

/// Opens `--device`. Unless the answer is given already, somebody must be there to ask.
pub fn open_device(path: &Path, yes: bool) -> Result<(Device, Card)> {
    // Tests describe their image files as devices in a folder of their own.
    let root = std::env::var_os("GUMBOMON_SYSTEM_ROOT").unwrap_or("/".into());
    let device = Device::inspect(path, Path::new(&root))?;
    ensure!(
        yes || io::stdin().is_terminal(),
        "there is no terminal to ask before writing {}: pass --yes",
        path.display()
    );
    let card = Card::device(&device)?;
    Ok((device, card))
}

/// Shows what is about to happen to which device, and asks unless `yes`.
pub fn confirm(device: &Device, plan: &Plan, yes: bool) -> Result<()> {
    let path = device.path().display();
    eprintln!("{path} is {}, {}", device.model, DecimalBytes(device.size));
    describe(plan.repartitions, &plan.summary);
    if yes || plan.summary.changes.is_empty() {
        return Ok(());
    }
    eprint!("Write to {path}? [y/N] ");
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    ensure!(
        matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"),
        "{path} was left as it was"
    );
    Ok(())
}

pub fn describe(erases: bool, summary: &Summary) {
    if erases {
        eprintln!("  ERASE every partition and file, and make one FAT32 partition");
    }
    for change in &summary.changes {
        eprintln!("  {change}");
    }
}

pub fn write(card: Card, plan: &Plan, path: &Path) -> Result<()> {
    let mut bar = Bar::default();
    card.write(plan, &mut |progress| bar.show(progress))?;
    card.verify(plan, &mut |progress| bar.show(progress))?;
    drop(bar);
    card.finish()?;
    conclude(&plan.summary, path)
}

pub fn write_directory(directory: &Path, files: &BootFiles) -> Result<()> {
    let summary = update_directory(directory, files)?;
    describe(false, &summary);
    conclude(&summary, directory)
}

fn conclude(summary: &Summary, path: &Path) -> Result<()> {
    let state = if summary.changes.is_empty() {
        "already has this system"
    } else {
        "is written and verified"
    };
    writeln!(anstream::stdout(), "{} {state}", path.display())?;
    let style = anstyle::AnsiColor::Yellow.on_default().bold();
    for note in &summary.notes {
        eprintln!("{style}warning{style:#}: {note}");
    }
    Ok(())
}
