//! The host's half of `gumbomon_oracle::Cells`, whose table defines the layout.

use crate::{IntType, Model, Shape, Thread, Type, Value, Variable};

/// The element type of an array whose elements share cells.
fn packed(element: Type) -> Option<IntType> {
    match element {
        Type::Int(int) if int.bits() < 32 => Some(int),
        _ => None,
    }
}

impl Model {
    /// How many 32-bit cells a value of this type takes.
    pub fn cells(&self, ty: Type) -> usize {
        match ty {
            Type::Bool | Type::F32 => 1,
            Type::F64 => 2,
            Type::Int(int) => int.bits().div_ceil(32) as usize,
            Type::Named(id) => match &self.types[id].shape {
                Shape::Enum(_) => 1,
                Shape::Struct(fields) => {
                    (fields.iter()).fold(0, |sum, field| sum.saturating_add(self.cells(field.ty)))
                }
                &Shape::Array { element, length } => match packed(element) {
                    Some(int) => (length * int.bits() as usize).div_ceil(32),
                    None => length.saturating_mul(self.cells(element)),
                },
            },
        }
    }

    /// The cells of a variable, with the one that says whether an optional port is empty.
    pub fn variable_cells(&self, thread: &Thread, variable: Variable) -> usize {
        (self.cells(thread.type_of(variable))).saturating_add(thread.is_optional(variable).into())
    }

    /// Reads a variable from the start of `cells`: `None` if they are malformed, and `Some(None)`
    /// for an empty port.
    pub fn variable_from_cells(
        &self,
        thread: &Thread,
        variable: Variable,
        cells: &[u32],
    ) -> Option<Option<Value>> {
        let cells = cells.get(..self.variable_cells(thread, variable))?;
        let payload = match (thread.is_optional(variable), cells) {
            (false, payload) | (true, [1, payload @ ..]) => payload,
            (true, [0, ..]) => return Some(None),
            _ => return None,
        };
        Value::from_cells(self, thread.type_of(variable), payload).map(Some)
    }

    /// Appends a variable's cells. The payload of an empty port is zeros.
    pub fn write_variable_cells(
        &self,
        thread: &Thread,
        variable: Variable,
        value: Option<&Value>,
        cells: &mut Vec<u32>,
    ) {
        let ty = thread.type_of(variable);
        if thread.is_optional(variable) {
            cells.push(value.is_some().into());
        }
        match value {
            Some(value) => value.write_cells(self, ty, cells),
            None => cells.resize(cells.len() + self.cells(ty), 0),
        }
    }
}

impl Value {
    /// Reads a value from the start of `cells`. `None` if there are too few, or if they are not
    /// what [`Value::write_cells`] gives for any value.
    pub fn from_cells(model: &Model, ty: Type, mut cells: &[u32]) -> Option<Value> {
        take(model, ty, &mut cells)
    }

    /// Appends the value's cells.
    pub fn write_cells(&self, model: &Model, ty: Type, cells: &mut Vec<u32>) {
        let halves = |bits: u64| [bits as u32, (bits >> 32) as u32];
        match (self, model.shape(ty)) {
            (&Value::Bool(value), _) => cells.push(value.into()),
            (&Value::Int(value), _) => cells.extend(&halves(value as u64)[..model.cells(ty)]),
            (Value::F32(value), _) => cells.push(value.to_bits()),
            (Value::F64(value), _) => cells.extend(halves(value.to_bits())),
            (&Value::Enum(index), _) => cells.push(index as u32),
            (Value::Aggregate(parts), Some(Shape::Struct(fields))) => {
                for (field, part) in fields.iter().zip(parts.iter()) {
                    part.write_cells(model, field.ty, cells);
                }
            }
            (Value::Aggregate(parts), Some(&Shape::Array { element, .. })) => {
                let Some(bits) = packed(element).map(IntType::bits) else {
                    return (parts.iter()).for_each(|part| part.write_cells(model, element, cells));
                };
                cells.extend(parts.chunks(32 / bits as usize).map(|chunk| {
                    let ints = chunk.iter().rev().filter_map(Value::as_int);
                    ints.fold(0, |cell, int| cell << bits | int as u32 & ((1 << bits) - 1))
                }));
            }
            _ => unreachable!("a value has its type"),
        }
    }
}

fn next(cells: &mut &[u32]) -> Option<u32> {
    cells.split_off_first().copied()
}

fn next_two(cells: &mut &[u32]) -> Option<u64> {
    Some(u64::from(next(cells)?) | u64::from(next(cells)?) << 32)
}

fn take(model: &Model, ty: Type, cells: &mut &[u32]) -> Option<Value> {
    Some(match ty {
        Type::Bool => Value::Bool(next(cells).filter(|&cell| cell <= 1)? == 1),
        Type::Int(int) if int.bits() == 64 => Value::Int(int.wrap(next_two(cells)?.into())),
        Type::Int(int) => {
            let cell = next(cells)?;
            Value::Int(Some(int.wrap(cell.into())).filter(|&value| value as u32 == cell)?)
        }
        Type::F32 => Value::F32(f32::from_bits(next(cells)?)),
        Type::F64 => Value::F64(f64::from_bits(next_two(cells)?)),
        Type::Named(id) => match &model.types[id].shape {
            Shape::Enum(names) => {
                Value::Enum(Some(next(cells)? as usize).filter(|&index| index < names.len())?)
            }
            Shape::Struct(fields) => {
                let parts = fields.iter().map(|field| take(model, field.ty, cells));
                Value::Aggregate(parts.collect::<Option<_>>()?)
            }
            &Shape::Array { element, length } => Value::Aggregate(match packed(element) {
                None => {
                    ((0..length).map(|_| take(model, element, cells))).collect::<Option<_>>()?
                }
                Some(int) => {
                    let shifts = (0..32).step_by(int.bits() as usize);
                    let mut parts = (cells.split_off(..model.cells(ty))?.iter())
                        .flat_map(|cell| shifts.clone().map(move |shift| cell >> shift))
                        .map(|bits| int.wrap(bits.into()));
                    let elements = parts.by_ref().take(length).map(Value::Int).collect();
                    parts.all(|unused| unused == 0).then_some(elements)?
                }
            }),
        },
    })
}
