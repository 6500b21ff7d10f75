//! Heats the air while it is told to.

use oracles::Isolette_Data_Model::On_Off;
use oracles::heat_source_heat_source::{Inputs, Outputs, State};

use crate::air;

pub fn initialize() -> (State, Outputs) {
    air::reset();
    (State {}, Outputs {})
}

pub fn compute(_: &mut State, inputs: &Inputs) -> Outputs {
    air::step(inputs.heat_control == On_Off::Onn);
    Outputs {}
}
