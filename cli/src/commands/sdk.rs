//! `gumbomon sdk`: getting the Microkit SDK.

use std::io::Write;

use anyhow::Result;
use gumbomon_deploy::Sdk;
use gumbomon_deploy::sdk::{Archive, Installed, Source, VERSION};

use super::flash::progress::Bar;
use crate::exit::Exit;

/// Manage the Microkit SDK, which building for seL4 needs
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Download the SDK, check its hash, and unpack it in the user's cache folder
    Install {
        /// Take the archive from this file or mirror
        #[arg(long, value_name = "FILE|URL", value_parser = source)]
        from: Option<Source>,
        /// Expect this hash in place of the release's, for an SDK that you built
        #[arg(long, value_name = "HEX", requires = "from", value_parser = sha256)]
        sha256: Option<String>,
        /// Replace an SDK that is already installed
        #[arg(long)]
        force: bool,
    },
}

fn source(text: &str) -> Result<Source, std::convert::Infallible> {
    let remote = text.starts_with("https://") || text.starts_with("http://");
    Ok(if remote {
        Source::Url(text.into())
    } else {
        Source::File(text.into())
    })
}

fn sha256(text: &str) -> Result<String, &'static str> {
    let valid = text.len() == 64 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    valid
        .then(|| text.into())
        .ok_or("a SHA-256 has 64 hexadecimal digits")
}

pub fn run(args: Args) -> Result<Exit> {
    let Command::Install {
        from,
        sha256,
        force,
    } = args.command;
    let archive = match (from, sha256) {
        (Some(source), Some(sha256)) => Archive { source, sha256 },
        (Some(source), None) => Archive {
            source,
            ..Archive::release()?
        },
        (None, _) => Archive::release()?,
    };
    let mut bar = Bar::default();
    let installed = archive.install(&Sdk::cached()?, force, &mut |progress| bar.show(progress))?;
    drop(bar);
    let (state, sdk) = match &installed {
        Installed::Now(sdk) => ("is now", sdk),
        Installed::Already(sdk) => ("is already", sdk),
    };
    writeln!(
        anstream::stdout(),
        "The Microkit SDK {VERSION} {state} in {}",
        sdk.root().display()
    )?;
    if let Some(named) = Sdk::named().filter(|named| named != sdk.root()) {
        anstream::eprintln!(
            "MICROKIT_SDK names {}: unset it to use this SDK",
            named.display()
        );
    }
    Ok(Exit::Clean)
}
