//! R2U2 and RTLola, on the thermostat's contract and the dispatches that our monitor judged.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use gumbomon_protocol::record::{Kind, Record, bits};

use crate::callgrind::{self, Part, Profile};
use crate::figures::{Figures, X86};
use crate::isolette::{self, FRAMES};
use crate::lab::{Lab, output, repository};

/// In the order of the peers' specifications.
const CLAUSES: [&str; 6] = [
    "ASSM_CT_Range",
    "ASSM_LDT_LE_UDT",
    "lastCmd",
    "REQ_THERM_2",
    "REQ_THERM_3",
    "REQ_THERM_4",
];

/// Writes the thermostat's dispatches to `trace`, and gives `STEP CLAUSE` for each broken clause.
fn ours(lab: &Lab, scenario: &[&str], frames: usize, trace: &Path) -> Result<BTreeSet<String>> {
    let build = lab.build(
        &isolette::simple(lab)?,
        "sim",
        frames,
        &[&["--trace", "--no-fold"], scenario].concat(),
    )?;
    let (log, model) = (Profile::new(lab, &build)?.log, build.manifest()?.model);
    log.whole(&build)?;
    let thermostat = model
        .threads
        .iter()
        .position(|thread| thread.name == "thermostat_thermostat");
    let thermostat = thermostat.context("there is no thermostat")?;
    let (mut steps, mut flagged) = (BTreeMap::new(), BTreeSet::new());
    for sent in &log.sent {
        let (thread, number, broken) = match &sent.record {
            Record::Dispatch { thread, number, .. } => (*thread, *number, &[][..]),
            Record::Finding { key, dispatch }
                if matches!(key.kind, Kind::Assumption | Kind::Guarantee) =>
            {
                (key.thread, *dispatch, &key.mask[..])
            }
            _ => continue,
        };
        // Activation 0 is the initialization, and a snapshot's first cell says which it is.
        if usize::from(thread) == thermostat && number != 0 {
            steps.insert(
                number,
                String::from_iter(
                    sent.cells[1..]
                        .iter()
                        .map(|cell| format!("{} ", *cell as i32)),
                ) + "\n",
            );
            for clause in bits(broken) {
                let name = &model.threads[thermostat].clauses[clause].name;
                let index = CLAUSES
                    .iter()
                    .position(|known| known == name)
                    .context("the peers lack a clause")?;
                flagged.insert(format!("{} {index}", number - 1));
            }
        }
    }
    ensure!(
        steps.len() == frames,
        "the trace has {} of {frames} steps",
        steps.len()
    );
    fs::write(trace, String::from_iter(steps.into_values()))?;
    Ok(flagged)
}

/// Builds the peers' program, and compiles R2U2's specification to `binary`.
fn prepare(lab: &Lab, peers: &Path, binary: &Path) -> Result<PathBuf> {
    let cargo = |arguments: &[&str]| {
        output(
            Command::new("cargo")
                .current_dir(peers)
                .env("CARGO_TARGET_DIR", lab.dir.join("peers"))
                .args(arguments),
        )
    };
    cargo(&["build", "--release"])?;
    let metadata: serde_json::Value =
        serde_json::from_str(&cargo(&["metadata", "--format-version", "1"])?)?;
    let core = metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .find(|package| package["name"] == "r2u2_core");
    let field = |name: &str| {
        core.and_then(|core| core[name].as_str())
            .context("cargo does not know r2u2_core")
    };
    // R2U2's compiler is a Python program in another package, which this unpacks beside the first.
    cargo(&["info", &format!("r2u2_cli@{}", field("version")?)])?;
    let compiler = format!("../r2u2_cli-{}/compiler/c2po.py", field("version")?);
    let mut c2po = Command::new("python3");
    c2po.current_dir(peers)
        .arg("-B")
        .arg(Path::new(field("manifest_path")?).with_file_name(compiler));
    output(
        c2po.args([
            "--booleanizer",
            "--spec",
            "thermostat.c2po",
            "--map",
            "thermostat.map",
            "--output",
        ])
        .arg(binary),
    )?;
    Ok(lab.dir.join("peers/release/peers"))
}

pub fn compare(lab: &Lab, figures: &mut Figures) -> Result<()> {
    let (peers, scratch) = (repository().join("bench/peers"), lab.scratch()?);
    let [binary, clean, faulty] =
        ["spec.bin", "clean", "faulty"].map(|name| scratch.path().join(name));
    let program = prepare(lab, &peers, &binary)?;
    ensure!(
        ours(lab, &[], FRAMES, &clean)?.is_empty(),
        "the clean trace is not"
    );
    let flagged = ours(lab, &["--scenario", "corrupt"], 2000, &faulty)?;
    let broken = BTreeSet::from_iter(flagged.iter().filter_map(|line| line.split(' ').nth(1)));
    ensure!(
        broken.len() == CLAUSES.len(),
        "the faulty trace breaks only clauses {broken:?}"
    );

    for (peer, spec) in [("r2u2", binary), ("rtlola", peers.join("thermostat.lola"))] {
        let theirs = output(Command::new(&program).arg(peer).args([&spec, &faulty]))?;
        let theirs = BTreeSet::from_iter(theirs.lines().map(String::from));
        ensure!(
            theirs == flagged,
            "{peer} differs on {:?}",
            Vec::from_iter(theirs.symmetric_difference(&flagged))
        );

        let mut valgrind = callgrind::command(scratch.path());
        valgrind
            .arg("--toggle-collect=peers::measured*")
            .arg(&program)
            .arg(peer)
            .args([&spec, &clean]);
        let child = valgrind.stdout(Stdio::piped()).spawn()?;
        let (id, ended) = (child.id(), child.wait_with_output()?);
        ensure!(
            ended.status.success() && ended.stdout.is_empty(),
            "{peer} does not pass the clean trace"
        );
        let total: u64 = callgrind::parts(scratch.path(), id)?
            .iter()
            .map(Part::total)
            .sum();
        figures.add(format!("peers.{peer}"), total as f64 / FRAMES as f64, X86);
    }
    let steps = BTreeSet::from_iter(flagged.iter().filter_map(|line| line.split(' ').next()));
    figures.add(
        "peers.steps_flagged_alike",
        steps.len() as f64,
        "steps of 2,000",
    );
    Ok(())
}
