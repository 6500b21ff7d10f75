//! `gumbomon watch`: reads a board's log.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use gumbomon_log::Builds;
use gumbomon_project::Project;

use crate::exit::Exit;
use crate::follow::{self, Source};

/// Decode the monitor's log from a serial port, TCP address, file or standard input
#[derive(clap::Args)]
pub struct Args {
    /// A serial port, HOST:PORT, a file, or - for standard input
    source: PathBuf,
    /// The project that built the image
    #[arg(long, default_value = ".")]
    project: PathBuf,
    /// The serial port's speed
    #[arg(long, default_value_t = 115_200)]
    baud: u32,
    #[command(flatten)]
    output: follow::Options,
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    use std::os::unix::fs::FileTypeExt;

    let builds = Builds::below(Project::load(&args.project)?.builds_dir());
    let (name, cannot) = (args.source.to_string_lossy(), || {
        format!("cannot open {}", args.source.display())
    });
    let source = match args.source.metadata() {
        _ if name == "-" => Source::Capture(Box::new(std::io::stdin())),
        Ok(found) if found.file_type().is_char_device() => {
            let port = serialport::new(&*name, args.baud)
                .timeout(Duration::from_secs(3600))
                .open()
                .with_context(cannot)?;
            Source::Board(Box::new(port))
        }
        Err(_) if name.contains(':') => Source::Board(Box::new(
            std::net::TcpStream::connect(&*name).with_context(cannot)?,
        )),
        _ => Source::Capture(Box::new(
            std::fs::File::open(&args.source).with_context(cannot)?,
        )),
    };
    follow::follow(source, builds, &args.output)
}
