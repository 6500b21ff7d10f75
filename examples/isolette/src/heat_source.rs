//! Heats the air while it is told to.

use oracles::Isolette_Data_Model::On_Off;
use oracles::heat_source_cpi_heat_controller::{Inputs, Outputs, State};

use crate::air;

pub fn initialize() -> (State, Outputs) {
    air::reset();
    Default::default()
}

pub fn compute(_: &mut State, inputs: &Inputs) -> Outputs {
    air::step(inputs.heat_control == On_Off::Onn);
    Outputs::default()
}
