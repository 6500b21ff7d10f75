use oracles::p_mid::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    Default::default()
}

pub fn compute(state: &mut State, inputs: &Inputs, count: &mut u32) -> Outputs {
    *count += 1;
    state.stored = inputs.tick.unwrap_or(state.stored);
    Outputs {
        ratio: inputs.limit.checked_div(inputs.level).unwrap_or(0),
        reset: (*count % 5 == 1).then_some(0),
    }
}
