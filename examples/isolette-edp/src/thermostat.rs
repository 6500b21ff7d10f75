//! Stores the desired range, and tells the heater whenever its command changes.

use gumbomon_component::injected;
use oracles::Isolette_Data_Model::{On_Off, Set_Points, Temp};
use oracles::thermostat_thermostat::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    let range = Set_Points {
        lower: Temp { degrees: 98 },
        upper: Temp { degrees: 101 },
    };
    (
        State {
            currentSetPoints: range,
            lastCmd: On_Off::Off,
        },
        Outputs { heat_control: None },
    )
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    if let Some(range) = inputs.desired_temp {
        state.currentSetPoints = range;
    } else if inputs.temp_changed.is_none() {
        return Outputs { heat_control: None };
    }
    let (degrees, range) = (inputs.current_temp.degrees, state.currentSetPoints);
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
    let changed = command != state.lastCmd;
    state.lastCmd = command;
    Outputs {
        heat_control: changed.then_some(command),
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
