//! Measures the programs that `gumbomon build` makes. `docs/performance.md` gives the methods.

mod callgrind;
mod commands;
mod figures;
mod isolette;
mod lab;
mod limits;
mod peers;
mod scaling;
mod sel4;
mod synthetic;
mod uart;

use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Parser;

use crate::figures::Figures;
use crate::lab::Lab;

type Benchmark = fn(&Lab, &mut Figures) -> Result<()>;

/// The keys that have a target of their own, which run by default.
const HEADLINE: &[(&str, Benchmark)] = &[
    ("probe", isolette::probe),
    ("judge", isolette::judge),
    ("frame_host", isolette::frame_host),
    ("frame_sel4", isolette::frame_sel4),
    ("violation_bytes", isolette::violation_bytes),
    ("violation", isolette::violation),
    ("monitor_bytes", isolette::monitor_bytes),
];

const WIDE: &[(&str, Benchmark)] = &[
    ("peers", peers::compare),
    ("properties", isolette::properties),
    ("packets", scaling::packets),
    ("calls", scaling::calls),
    ("clauses", scaling::clauses),
    ("threads", scaling::threads),
    ("worst", limits::worst),
    ("reaction", limits::reaction),
    ("rate", limits::rate),
    ("models", commands::models),
    ("logs", commands::logs),
];

/// Measure gumbomon
#[derive(Parser)]
#[command(bin_name = "scripts/bench")]
struct Args {
    /// What to measure, or `all` [default: the first seven]
    #[arg(value_parser = Vec::from_iter(HEADLINE.iter().chain(WIDE).map(|(key, _)| *key).chain(["all"])))]
    keys: Vec<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Say on standard error which functions the host's instructions went to
    #[arg(long)]
    profile: bool,
    #[arg(long, hide = true)]
    tool: PathBuf,
    #[arg(long, hide = true)]
    dir: PathBuf,
}

fn main() -> Result<ExitCode> {
    let args = Args::parse();
    let lab = Lab::open(&args.tool, &args.dir, args.profile)?;
    let asked = |key: &str| args.keys.iter().any(|asked| asked == key || asked == "all");
    let headline = HEADLINE
        .iter()
        .filter(|(key, _)| args.keys.is_empty() || asked(key));
    let (mut all, mut status) = (serde_json::Map::new(), ExitCode::SUCCESS);
    for (key, benchmark) in headline.chain(WIDE.iter().filter(|(key, _)| asked(key))) {
        eprintln!("Measuring {key}");
        let mut figures = Figures::default();
        if let Err(error) =
            benchmark(&lab, &mut figures).with_context(|| format!("cannot measure {key}"))
        {
            eprintln!("error: {error:#}");
            status = ExitCode::FAILURE;
        } else if args.json {
            all.extend(figures.json());
        } else {
            write!(std::io::stdout(), "{figures}")?;
        }
    }
    if args.json {
        writeln!(std::io::stdout(), "{}", serde_json::Value::Object(all))?;
    }
    Ok(status)
}
