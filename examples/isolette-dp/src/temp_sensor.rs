//! Reads the air's temperature.

use oracles::Isolette_Data_Model::Temp;
use oracles::temp_sensor_temp_sensor::{Inputs, Outputs, State};

use crate::air;

fn reading() -> Outputs {
    Outputs {
        current_temp: Temp {
            degrees: air::degrees(),
        },
    }
}

pub fn initialize() -> (State, Outputs) {
    (State {}, reading())
}

pub fn compute(_: &mut State, _: &Inputs) -> Outputs {
    reading()
}

#[cfg(test)]
oracles::temp_sensor_temp_sensor::contract_tests!();
