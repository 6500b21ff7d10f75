use gumbomon_component::injected;
use oracles::p_wide::{Inputs, Outputs, State};

pub fn initialize() -> (State, Outputs) {
    Default::default()
}

pub fn compute(_: &mut State, _: &Inputs, count: &mut u32) -> Outputs {
    *count += 1;
    // The count in binary, seven times over: a different set of clauses fails each time.
    let mut bits =
        core::array::from_fn(|bit| !(injected!("noise") && *count >> (bit % 10) & 1 != 0));
    bits[69] &= !injected!("last-bit");
    Outputs { bits }
}
