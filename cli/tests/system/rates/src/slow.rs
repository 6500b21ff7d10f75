use gumbomon_component::injected;
use oracles::p_slow::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    (
        State {},
        Outputs {
            tick: None,
            order: None,
            limit: 20,
        },
    )
}

pub fn compute(_: &mut State, _: &Inputs) -> Outputs {
    Outputs {
        tick: Some(1000),
        order: Some(3),
        limit: if injected!("low-limit") { 1 } else { 20 },
    }
}
