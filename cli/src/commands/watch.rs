//! `gumbomon watch`: reads a board's log.

use std::fs::File;
use std::net::TcpStream;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use gumbomon_log::Builds;
use gumbomon_project::Project;

use crate::exit::Exit;
use crate::follow::{self, Port, Source};

const USUAL_BAUD: u32 = 115_200;

/// Decode the monitor's log from a serial port, TCP address, file or standard input
#[derive(clap::Args)]
pub struct Args {
    /// A serial port, HOST:PORT, a file, or - for standard input
    source: PathBuf,
    /// The project that built the image, or the folder that `attach` wrote
    #[arg(long, default_value = ".")]
    project: PathBuf,
    /// The serial port's speed [default: that of the project's latest build, else 115200]
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    baud: Option<u32>,
    #[command(flatten)]
    output: follow::Options,
}

fn open(path: &Path, baud: impl FnOnce() -> u32) -> anyhow::Result<Source> {
    let name = path.to_string_lossy();
    Ok(match path.metadata() {
        _ if name == "-" || name == "/dev/stdin" => Source::Capture(Box::new(std::io::stdin())),
        Ok(found) if found.file_type().is_char_device() => {
            Source::Serial(Port::open(path, baud())?)
        }
        Ok(found) if found.is_dir() => bail!(
            "{name} is a folder; name a serial port, HOST:PORT or a file, and the project with --project"
        ),
        Err(_) if path.starts_with("/dev") => Source::Serial(Port::open(path, baud())?),
        Err(_) if name.contains(':') && !name.contains('/') => Source::Board(Box::new(
            TcpStream::connect(&*name).with_context(|| format!("cannot connect to {name}"))?,
        )),
        _ => Source::Capture(Box::new(
            File::open(path).with_context(|| format!("cannot open {name}"))?,
        )),
    })
}

pub fn run(args: Args) -> anyhow::Result<Exit> {
    let shown = args.source.display();
    ensure!(
        !follow::output::is_recording(&args.source),
        "{shown} is a recording; `gumbomon replay` shows those"
    );
    let outputs = [
        &args.output.record,
        &args.output.capture,
        &args.output.output.junit,
    ];
    let is_source = |path: &PathBuf| {
        path.canonicalize().is_ok_and(|path| {
            args.source
                .canonicalize()
                .is_ok_and(|source| source == path)
        })
    };
    ensure!(
        !outputs.into_iter().flatten().any(is_source),
        "{shown} is being read, and cannot also be written"
    );

    let attached = args.project.join("builds");
    let project = (Project::is_at(&args.project) || !attached.is_dir())
        .then(|| Project::load(&args.project))
        .transpose()?;
    let mut builds = Builds::below(project.as_ref().map_or(attached, Project::builds_dir));
    let source = open(&args.source, || {
        args.baud.or_else(|| builds.baud()).unwrap_or(USUAL_BAUD)
    })?;
    follow::follow(source, builds, project.as_ref(), &args.output)
}
