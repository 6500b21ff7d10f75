//! Reads the air's temperature, once it has warmed up.

use gumbomon_component::injected;
use oracles::Isolette_Data_Model::{TempWstatus_i, ValueStatus};
use oracles::temperature_sensor_cpi_thermostat::{Inputs, Outputs, State};

use crate::air;

const WARM_UP_SECONDS: u32 = 4;

fn reading(status: ValueStatus) -> Outputs {
    let degrees = if injected!("wild-reading") {
        451
    } else {
        air::degrees()
    };
    Outputs {
        current_tempWstatus: TempWstatus_i { degrees, status },
    }
}

pub fn initialize() -> (State, Outputs) {
    (State {}, reading(ValueStatus::Invalid))
}

pub fn compute(_: &mut State, _: &Inputs, age: &mut u32) -> Outputs {
    *age = age.saturating_add(1);
    reading(if *age > WARM_UP_SECONDS {
        ValueStatus::Valid
    } else {
        ValueStatus::Invalid
    })
}

#[cfg(test)]
oracles::temperature_sensor_cpi_thermostat::contract_tests!();
