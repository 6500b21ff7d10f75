//! Decides whether the monitor is starting, working or has failed.

use gumbomon_component::injected;
use oracles::Isolette_Data_Model::Monitor_Mode::{
    Failed_Monitor_Mode as Failed, Init_Monitor_Mode as Init, Normal_Monitor_Mode as Normal,
};
use oracles::Isolette_Data_Model::ValueStatus;
use oracles::thermostat_mt_mmm_mmm::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State {
            lastMonitorMode: Init,
        },
        Outputs { monitor_mode: Init },
    )
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    let failure = inputs.interface_failure.flag || inputs.internal_failure.flag;
    let healthy = !failure && inputs.current_tempWstatus.status == ValueStatus::Valid;
    let mode = match (state.lastMonitorMode, healthy) {
        (Init, false) => Init,
        (Init | Normal, true) => Normal,
        (Normal, false) | (Failed, _) => Failed,
    };
    if mode != Failed || !injected!("forgets-failed") {
        state.lastMonitorMode = mode;
    }
    Outputs { monitor_mode: mode }
}

#[cfg(test)]
oracles::thermostat_mt_mmm_mmm::contract_tests!();
