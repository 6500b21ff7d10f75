use gumbomon_component::injected;
use oracles::p_handler::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    Default::default()
}

pub fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    state.total += inputs.order.unwrap_or(0);
    if inputs.reset.is_some() {
        state.total = injected!("ignores-reset").into();
    }
    state.serial += i32::from(injected!("touches-other-state"));
    Outputs {}
}
