//! Stands in for the nurse, who moves the desired range now and then. Only a change is sent.

use gumbomon_component::injected;
use oracles::Isolette_Data_Model::{Set_Points, Temp};
use oracles::operator_interface_operator_interface::{Inputs, Outputs, State};

const RANGES: [(i32, i32); 3] = [(98, 101), (99, 100), (98, 99)];
const SECONDS_PER_RANGE: usize = 60;

#[derive(Default)]
pub struct Nurse {
    seconds: usize,
    sent: Option<(i32, i32)>,
}

pub fn initialize() -> (State, Outputs) {
    (State {}, Outputs { desired_temp: None })
}

pub fn compute(_: &mut State, _: &Inputs, nurse: &mut Nurse) -> Outputs {
    nurse.seconds = nurse.seconds.wrapping_add(1);
    let (lower, upper) = RANGES[nurse.seconds / SECONDS_PER_RANGE % RANGES.len()];
    let (lower, upper) = if injected!("bad-set-points") {
        (upper, lower)
    } else {
        (lower, upper)
    };
    let changed = nurse.sent.replace((lower, upper)) != Some((lower, upper));
    let range = Set_Points {
        lower: Temp { degrees: lower },
        upper: Temp { degrees: upper },
    };
    Outputs {
        desired_temp: changed.then_some(range),
    }
}

#[cfg(test)]
oracles::operator_interface_operator_interface::contract_tests!();
