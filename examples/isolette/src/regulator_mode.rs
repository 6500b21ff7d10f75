//! Decides whether the regulator is starting, working or has failed.

use oracles::Isolette_Data_Model::Regulator_Mode::{
    Failed_Regulator_Mode as Failed, Init_Regulator_Mode as Init, Normal_Regulator_Mode as Normal,
};
use oracles::Isolette_Data_Model::ValueStatus;
use oracles::thermostat_rt_mrm_mrm::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State {
            lastRegulatorMode: Init,
        },
        Outputs {
            regulator_mode: Init,
        },
    )
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    let failure = inputs.interface_failure.flag || inputs.internal_failure.flag;
    let healthy = !failure && inputs.current_tempWstatus.status == ValueStatus::Valid;
    let mode = match (state.lastRegulatorMode, healthy) {
        (Init, false) => Init,
        (Init | Normal, true) => Normal,
        (Normal, false) | (Failed, _) => Failed,
    };
    state.lastRegulatorMode = mode;
    Outputs {
        regulator_mode: mode,
    }
}

#[cfg(test)]
oracles::thermostat_rt_mrm_mrm::contract_tests!();
