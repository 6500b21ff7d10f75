//! Switches the heater, to keep the temperature in the desired range.

use gumbomon_component::injected;
use oracles::Isolette_Data_Model::On_Off::{Off, Onn};
use oracles::Isolette_Data_Model::Regulator_Mode;
use oracles::thermostat_rt_mhs_mhs::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State { lastCmd: Off },
        Outputs {
            heat_control: if injected!("starts-heating") {
                Onn
            } else {
                Off
            },
        },
    )
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    let degrees = inputs.current_tempWstatus.degrees;
    state.lastCmd = if inputs.regulator_mode != Regulator_Mode::Normal_Regulator_Mode {
        Off
    } else if degrees < inputs.lower_desired_temp.degrees {
        if injected!("heater-stuck-off") {
            Off
        } else {
            Onn
        }
    } else if degrees > inputs.upper_desired_temp.degrees {
        if injected!("heater-stuck-on") {
            Onn
        } else {
            Off
        }
    } else {
        state.lastCmd
    };
    Outputs {
        heat_control: state.lastCmd,
    }
}

#[cfg(test)]
oracles::thermostat_rt_mhs_mhs::contract_tests!();
