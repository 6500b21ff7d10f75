//! What really happened in a run: each thread's own account, which never passes through the monitor.

use std::path::Path;

use gumbomon_model::{Model, Value, Values, Variable};
use gumbomon_probe::{Geometry, ReadOnly, Reader};
use gumbomon_protocol::layout::WITNESS_DEPTH;
use tempfile::TempDir;

use crate::runs::{Run, model, run};

pub struct Witnessed {
    pub run: Run,
    pub model: Model,
    /// By thread and dispatch number.
    pub dispatches: Vec<Vec<Values>>,
    dir: TempDir,
}

#[track_caller]
pub fn witness(project: &Path, board: &str, arguments: &[&str], status: i32) -> Witnessed {
    let (dir, model) = (tempfile::tempdir().unwrap(), model(project));
    let run = run(
        project,
        board,
        &[arguments, &["--witness", dir.path().to_str().unwrap()]].concat(),
        status,
    );
    let dispatches = model.threads.iter().map(|thread| {
        let bytes = std::fs::read(dir.path().join(format!("witness_{}", thread.name))).unwrap();
        let words = Vec::from_iter(
            bytes
                .as_chunks()
                .0
                .iter()
                .map(|word| u64::from_le_bytes(*word)),
        );
        let geometry = Geometry::new(
            WITNESS_DEPTH,
            1 + thread
                .variables()
                .map(|variable| model.variable_cells(thread, variable))
                .sum::<usize>(),
        );
        assert!(bytes.len() >= geometry.bytes());
        // SAFETY: `words` is large enough, as was just checked, and outlives the reader.
        let ring = unsafe { Reader::new(ReadOnly(words.as_ptr().cast()), geometry) };
        let values = |number| {
            let cells = ring
                .read(number, |slot| {
                    Vec::from_iter((1..geometry.cells()).map(|cell| slot.cell(cell)))
                })
                .unwrap();
            let mut rest = cells.as_slice();
            Values::from_iter(thread.variables().map(|variable| {
                let cells = rest
                    .split_off(..model.variable_cells(thread, variable))
                    .unwrap();
                (
                    variable,
                    model.variable_from_cells(thread, variable, cells).unwrap(),
                )
            }))
        };
        (0..ring.head()).map(values).collect()
    });
    Witnessed {
        dispatches: dispatches.collect(),
        run,
        model,
        dir,
    }
}

impl Witnessed {
    /// One GUMBOX parameter of a thread, as text, for each dispatch.
    pub fn series(&self, thread: &str, parameter: &str) -> Vec<String> {
        let id = self.model.thread_named(thread).unwrap();
        let thread = &self.model.threads[id];
        let variable: Variable = thread
            .variables()
            .find(|variable| thread.parameter(*variable) == parameter)
            .unwrap();
        let text = |value: &Value| value.text(&self.model, thread.type_of(variable));
        self.dispatches[id]
            .iter()
            .map(|values| values[&variable].as_ref().map_or(String::new(), text))
            .collect()
    }

    /// A cell of one of the project's regions, when the run ended.
    pub fn cell(&self, region: &str, cell: usize) -> u32 {
        u32::from_le_bytes(
            std::fs::read(self.dir.path().join(format!("region_{region}")))
                .unwrap()
                .as_chunks()
                .0[cell],
        )
    }
}
