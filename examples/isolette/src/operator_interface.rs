//! The panel, and the nurse at its dials.

use core::sync::atomic::Ordering::Relaxed;

use gumbomon_component::{injected, region, signalled};
use oracles::Isolette_Data_Model::{On_Off, TempWstatus_i, ValueStatus};
use oracles::operator_interface_oip_oit::{Inputs, Outputs, State};

const RANGES: [(i32, i32); 5] = [(98, 101), (99, 100), (96, 96), (98, 99), (103, 103)];
const SECONDS_PER_RANGE: u32 = 60;
const ALARM_RANGE: (i32, i32) = (97, 102);
const SECONDS_TO_SET_THE_DIALS: u32 = 2;

/// The panel's registers: whether the buzzer sounds, and the second at which it first did.
const BUZZER: usize = 0;
const FIRST_BUZZ: usize = 1;

#[derive(Default)]
pub struct Panel {
    seconds: u32,
    /// gumbomon has reported a violation. Only switching off silences that.
    distrusted: bool,
}

fn dials(desired: (i32, i32), status: ValueStatus) -> Outputs {
    let dial = |degrees| TempWstatus_i { degrees, status };
    Outputs {
        lower_desired_tempWstatus: dial(desired.0),
        upper_desired_tempWstatus: dial(desired.1),
        lower_alarm_tempWstatus: dial(ALARM_RANGE.0),
        upper_alarm_tempWstatus: dial(ALARM_RANGE.1),
    }
}

pub fn initialize() -> (State, Outputs) {
    (State {}, dials(RANGES[0], ValueStatus::Invalid))
}

pub fn compute(_: &mut State, inputs: &Inputs, panel: &mut Panel) -> Outputs {
    panel.seconds = panel.seconds.saturating_add(1);
    panel.distrusted |= signalled();
    let (registers, buzzing) = (
        region("panel"),
        panel.distrusted || inputs.alarm_control == On_Off::Onn,
    );
    registers[BUZZER].store(buzzing.into(), Relaxed);
    if buzzing && registers[FIRST_BUZZ].load(Relaxed) == 0 {
        registers[FIRST_BUZZ].store(panel.seconds, Relaxed);
    }

    let (lower, upper) = RANGES[(panel.seconds / SECONDS_PER_RANGE) as usize % RANGES.len()];
    let desired = if injected!("bad-set-points") {
        (upper, lower)
    } else if injected!("scalding-set-points") {
        (110, 112)
    } else {
        (lower, upper)
    };
    dials(
        desired,
        if panel.seconds > SECONDS_TO_SET_THE_DIALS {
            ValueStatus::Valid
        } else {
            ValueStatus::Invalid
        },
    )
}

#[cfg(test)]
oracles::operator_interface_oip_oit::contract_tests!();
