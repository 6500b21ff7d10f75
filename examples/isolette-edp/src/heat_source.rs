//! Heats the air from one command to the next.

use oracles::Isolette_Data_Model::On_Off;
use oracles::heat_source_heat_source::{Inputs, Outputs, State};

use crate::air;

pub fn initialize() -> (State, Outputs) {
    air::reset();
    (
        State {
            heater_state: On_Off::Off,
        },
        Outputs {},
    )
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    state.heater_state = inputs.heat_control.unwrap_or(state.heater_state);
    air::step(state.heater_state == On_Off::Onn);
    Outputs {}
}

#[cfg(test)]
oracles::heat_source_heat_source::contract_tests!();
