//! Passes the operator's desired range in, and the regulator's status and reading out.

use oracles::Isolette_Data_Model::{Failure_Flag_i, Regulator_Mode, Status, Temp_i, ValueStatus};
use oracles::thermostat_rt_mri_mri::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State {},
        Outputs {
            regulator_status: Status::Init_Status,
            ..Default::default()
        },
    )
}

pub fn compute(_: &mut State, inputs: &Inputs) -> Outputs {
    let (lower, upper) = (
        inputs.lower_desired_tempWstatus,
        inputs.upper_desired_tempWstatus,
    );
    let valid = lower.status == ValueStatus::Valid && upper.status == ValueStatus::Valid;
    Outputs {
        lower_desired_temp: Temp_i {
            degrees: if valid { lower.degrees } else { 0 },
        },
        upper_desired_temp: Temp_i {
            degrees: if valid { upper.degrees } else { 0 },
        },
        displayed_temp: Temp_i {
            degrees: inputs.current_tempWstatus.degrees,
        },
        regulator_status: match inputs.regulator_mode {
            Regulator_Mode::Init_Regulator_Mode => Status::Init_Status,
            Regulator_Mode::Normal_Regulator_Mode => Status::On_Status,
            Regulator_Mode::Failed_Regulator_Mode => Status::Failed_Status,
        },
        interface_failure: Failure_Flag_i { flag: !valid },
    }
}

#[cfg(test)]
oracles::thermostat_rt_mri_mri::contract_tests!();
