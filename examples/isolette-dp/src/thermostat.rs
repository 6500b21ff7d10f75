//! Keeps the temperature in the desired range by switching the heater.

use gumbomon_component::injected;
use oracles::Isolette_Data_Model::On_Off;
use oracles::thermostat_thermostat::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State {
            lastCmd: On_Off::Off,
        },
        Outputs {
            heat_control: On_Off::Off,
        },
    )
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    let (degrees, range) = (inputs.current_temp.degrees, inputs.desired_temp);
    let command = if degrees < range.lower.degrees {
        if injected!("heater-stuck-off") {
            On_Off::Off
        } else {
            On_Off::Onn
        }
    } else if degrees > range.upper.degrees {
        On_Off::Off
    } else {
        state.lastCmd
    };
    state.lastCmd = command;
    Outputs {
        heat_control: command,
    }
}

#[cfg(test)]
oracles::thermostat_thermostat::contract_tests!();

#[test]
fn the_contract_finds_the_seeded_bug() {
    gumbomon_component::inject(&["heater-stuck-off"]);
    let failure = oracles::thermostat_thermostat::harness::check(initialize, compute).unwrap_err();
    assert!(failure.contains("REQ_THERM_2"), "{failure}");
}
