//! The regulator's self-test, which passes until the hardware wears out.

use gumbomon_component::injected;
use oracles::Isolette_Data_Model::Failure_Flag_i;
use oracles::thermostat_rt_drf_drf::{Inputs, Outputs, State};

const LIFETIME_SECONDS: u32 = 9_000;

pub fn initialize() -> (State, Outputs) {
    (
        State {},
        Outputs {
            internal_failure: Failure_Flag_i { flag: false },
        },
    )
}

pub fn compute(_: &mut State, _: &Inputs, age: &mut u32) -> Outputs {
    *age = age.saturating_add(1);
    Outputs {
        internal_failure: Failure_Flag_i {
            flag: *age > LIFETIME_SECONDS || injected!("self-test-fails"),
        },
    }
}
