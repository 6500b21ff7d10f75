//! Passes the operator's alarm range in, and the temperature monitor's status out.

use oracles::Isolette_Data_Model::{Failure_Flag_i, Monitor_Mode, Status, Temp_i, ValueStatus};
use oracles::thermostat_mt_mmi_mmi::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State::default(),
        Outputs {
            monitor_status: Status::Init_Status,
            ..Default::default()
        },
    )
}

pub fn compute(_: &mut State, inputs: &Inputs) -> Outputs {
    let (lower, upper) = (
        inputs.lower_alarm_tempWstatus,
        inputs.upper_alarm_tempWstatus,
    );
    Outputs {
        interface_failure: Failure_Flag_i {
            flag: lower.status == ValueStatus::Invalid || upper.status == ValueStatus::Invalid,
        },
        monitor_status: match inputs.monitor_mode {
            Monitor_Mode::Init_Monitor_Mode => Status::Init_Status,
            Monitor_Mode::Normal_Monitor_Mode => Status::On_Status,
            Monitor_Mode::Failed_Monitor_Mode => Status::Failed_Status,
        },
        lower_alarm_temp: Temp_i {
            degrees: lower.degrees,
        },
        upper_alarm_temp: Temp_i {
            degrees: upper.degrees,
        },
    }
}

#[cfg(test)]
oracles::thermostat_mt_mmi_mmi::contract_tests!();
