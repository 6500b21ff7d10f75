//! `gumbomon flash`: from a project to a board.

mod card;
mod network;
pub(super) mod progress;

use std::net::{Ipv4Addr, SocketAddrV4};
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use gumbomon_deploy::flash::console::NetworkBoot;
use gumbomon_deploy::flash::tftp::Server;
use gumbomon_deploy::flash::{BootFiles, Card};
use gumbomon_deploy::{Board, uboot};
use gumbomon_log::Builds;
use gumbomon_project::Project;
use gumbomon_project::build::{IMAGE, Target};

use super::build;
use crate::exit::Exit;
use crate::follow::{self, Port, Source};

const CARD_ROUTES: [&str; 3] = ["image", "device", "dir"];

/// Build a project for a board, and put it on a card or serve it to U-Boot
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("route").required(true))]
#[command(mut_arg("board", |board| board.required(true).help("A board's name, or a board file")))]
#[command(mut_arg("capture", |capture| capture.conflicts_with_all(CARD_ROUTES).requires("port")))]
pub struct Args {
    #[command(flatten)]
    build: build::Options,
    /// Write a card image, or update the boot partition of an existing one
    #[arg(long, value_name = "FILE", group = "route")]
    image: Option<PathBuf>,
    /// Update the boot partition of a card, such as /dev/sdb, and read it back
    #[arg(long, value_name = "DEV", group = "route")]
    device: Option<PathBuf>,
    /// Update a boot partition that is mounted here
    #[arg(long, value_name = "DIR", group = "route")]
    dir: Option<PathBuf>,
    /// Serve the system, read-only, on this address of this machine
    #[arg(long, value_name = "ADDRESS[:PORT]", group = "route", value_parser = network::address)]
    tftp: Option<SocketAddrV4>,
    /// Erase every partition of the card or image, and make a new boot partition
    #[arg(long, conflicts_with_all = ["dir", "tftp"])]
    repartition: bool,
    /// Write the device without asking
    #[arg(short, long)]
    yes: bool,
    /// With --tftp: type U-Boot's commands on this serial port, then watch it
    #[arg(long, value_name = "PORT", conflicts_with_all = CARD_ROUTES)]
    port: Option<String>,
    /// With --tftp: give the board this address, in place of DHCP
    #[arg(long, value_name = "ADDRESS", conflicts_with_all = CARD_ROUTES)]
    board_ip: Option<Ipv4Addr>,
    #[command(flatten, next_help_heading = "Watching, with --port")]
    output: follow::Options,
}

/// A project, built for a board.
struct System {
    board: Box<Board>,
    image: Vec<u8>,
    builds: Builds,
}

impl System {
    fn build(options: &build::Options) -> Result<Self> {
        const NO_BOARD: &str =
            "the simulator has nothing to flash: start it with `gumbomon run --board sim`";
        ensure!(options.board.as_deref() != Some("sim"), NO_BOARD);
        let build = options.build(false)?;
        let Target::Board { board, .. } = build.target else {
            bail!(NO_BOARD)
        };
        let image = build.dir.join(IMAGE);
        let image =
            std::fs::read(&image).with_context(|| format!("cannot read {}", image.display()))?;
        Ok(Self {
            board,
            image,
            builds: Builds::only(build.manifest).in_folder(&build.dir),
        })
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let files = || {
        System::build(&args.build).and_then(|system| BootFiles::new(&system.board, &system.image))
    };
    if let Some(path) = &args.image {
        // The build comes first, so that interrupting it leaves no draft of an image behind.
        let files = files()?;
        let card = Card::image(path)?;
        let plan = card.plan(&files, args.repartition)?;
        card::describe(args.repartition, &plan.summary);
        card::write(card, &plan, path)?;
    } else if let Some(path) = &args.device {
        // The wrong device is refused at once, and the right one cannot be mounted during the build.
        let (device, card) = card::open_device(path, args.yes)?;
        let plan = card.plan(&files()?, args.repartition)?;
        card::confirm(&device, &plan, args.yes)?;
        card::write(card, &plan, path)?;
    } else if let Some(directory) = &args.dir {
        card::write_directory(directory, &files()?)?;
    } else if let Some(address) = args.tftp {
        return boot_over_network(&args, address);
    }
    Ok(Exit::Clean)
}

fn boot_over_network(args: &Args, address: SocketAddrV4) -> Result<Exit> {
    args.output.check()?;
    let server = Server::bind(address)?;
    let System {
        board,
        image,
        builds,
    } = System::build(&args.build)?;
    let commands = NetworkBoot::new(&board, server.address(), args.board_ip);
    let system = uboot::system(&board, &image)?;
    let Some(port) = &args.port else {
        network::dictate(&commands)?;
        return Err(network::serve(&server, &system));
    };
    let mut port = Port::open(port.as_ref(), board.uart.baud)?;
    std::thread::spawn(move || anstream::eprintln!("{:#}", network::serve(&server, &system)));
    network::boot(&commands, port.line())?;
    // The port stays open: closing it would lose the system's first words.
    let project = Project::load(&args.build.project)?;
    follow::follow(Source::Serial(port), builds, Some(&project), &args.output)
}
