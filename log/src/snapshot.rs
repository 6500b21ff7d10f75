//! Turns the cells that follow a record back into the model's values.

use gumbomon_model::{Model, Thread, Value, Values, Variable};

/// One activation of a thread.
#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    /// An initialization has only outputs and a post-state.
    pub initialize: bool,
    pub values: Values,
    /// What was not a valid value: a variable or the entry point, and its first cells.
    pub invalid: Vec<(Option<Variable>, Vec<u32>)>,
}

/// The cells of a frame, which are postcard varints.
pub(crate) struct Cells<'a>(pub &'a [u8]);

impl Iterator for Cells<'_> {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        let (cell, rest) = postcard::take_from_bytes(self.0).ok()?;
        self.0 = rest;
        Some(cell)
    }
}

impl Cells<'_> {
    /// `None` if the cells run out; otherwise the value, or the cells if they are not one.
    pub fn variable(
        &mut self,
        model: &Model,
        thread: &Thread,
        variable: Variable,
    ) -> Option<Result<Option<Value>, Vec<u32>>> {
        let (count, mut cells) = (model.variable_cells(thread, variable), Vec::new());
        if thread.is_optional(variable) {
            match self.next()? {
                0 => return Some(Ok(None)),
                flag => cells.push(flag),
            }
        }
        cells.extend(self.take(count - cells.len()));
        (cells.len() == count).then(|| {
            model
                .variable_from_cells(thread, variable, &cells)
                .ok_or(cells)
        })
    }

    pub fn snapshot(&mut self, model: &Model, thread: &Thread) -> Option<Snapshot> {
        let entry = self.next()?;
        let mut snapshot = Snapshot {
            initialize: entry == 1,
            values: Values::new(),
            invalid: Vec::new(),
        };
        snapshot
            .invalid
            .extend((entry > 1).then(|| (None, vec![entry])));
        for variable in thread.variables() {
            match self.variable(model, thread, variable)? {
                Ok(_)
                    if snapshot.initialize
                        && matches!(variable, Variable::Pre(_) | Variable::Input(_)) => {}
                Ok(value) => drop(snapshot.values.insert(variable, value)),
                Err(cells) => snapshot.invalid.push((Some(variable), cells)),
            }
        }
        Some(snapshot)
    }
}
