use gumbomon_component::injected;
use oracles::p_fast::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State {},
        Outputs {
            tick: None,
            level: 5,
        },
    )
}

pub fn compute(_: &mut State, _: &Inputs, count: &mut i32) -> Outputs {
    *count += 1;
    let level = if injected!("zero-level") {
        0
    } else if injected!("high-level") {
        50
    } else {
        5
    };
    // Bursts that overflow the receiver's queue, and pauses in which it empties.
    let tick = (*count % 20 < 10).then_some(if injected!("negative-tick") {
        -*count
    } else {
        *count
    });
    Outputs { tick, level }
}
