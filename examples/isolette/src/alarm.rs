//! Switches the alarm: on outside the alarm range, and on for good once the monitor has failed.

use oracles::Isolette_Data_Model::Monitor_Mode;
use oracles::Isolette_Data_Model::On_Off::{Off, Onn};
use oracles::thermostat_mt_ma_ma::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (State { lastCmd: Off }, Outputs { alarm_control: Off })
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    let degrees = inputs.current_tempWstatus.degrees;
    let (lower, upper) = (
        inputs.lower_alarm_temp.degrees,
        inputs.upper_alarm_temp.degrees,
    );
    state.lastCmd = match inputs.monitor_mode {
        Monitor_Mode::Init_Monitor_Mode => Off,
        Monitor_Mode::Failed_Monitor_Mode => Onn,
        Monitor_Mode::Normal_Monitor_Mode if degrees < lower || degrees > upper => Onn,
        Monitor_Mode::Normal_Monitor_Mode if degrees == lower || degrees == upper => state.lastCmd,
        Monitor_Mode::Normal_Monitor_Mode => Off,
    };
    Outputs {
        alarm_control: state.lastCmd,
    }
}

#[cfg(test)]
oracles::thermostat_mt_ma_ma::contract_tests!();
