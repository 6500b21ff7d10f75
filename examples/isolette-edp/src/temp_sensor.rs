//! Reads the air's temperature, and announces each change.

use oracles::Isolette_Data_Model::Temp;
use oracles::temp_sensor_temp_sensor::{Inputs, Outputs, State};

use crate::air;

pub fn initialize() -> (State, Outputs) {
    (
        State {},
        Outputs {
            current_temp: Temp {
                degrees: air::degrees(),
            },
            temp_changed: None,
        },
    )
}

pub fn compute(_: &mut State, _: &Inputs, last: &mut Option<i32>) -> Outputs {
    let degrees = air::degrees();
    let changed = last.replace(degrees) != Some(degrees);
    Outputs {
        current_temp: Temp { degrees },
        temp_changed: changed.then_some(0),
    }
}

#[cfg(test)]
oracles::temp_sensor_temp_sensor::contract_tests!();
