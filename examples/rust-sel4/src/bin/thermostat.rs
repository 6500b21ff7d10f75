//! The thermostat, with a probe around its dispatch.
#![no_std]
#![no_main]

use core::sync::atomic::Ordering::Relaxed;

use oracles::Heating::Heater;
use probes::thermostat::{Inputs, Outputs, Probe, State};
use rust_sel4_example::{heater, temperature};
use sel4_microkit::{ChannelSet, Handler, Infallible, protection_domain};

struct Thermostat {
    state: State,
    probe: Probe,
}

#[protection_domain]
fn init() -> Thermostat {
    let mut probe = probes::thermostat::probe();
    let (last, heater) = (Heater::Off, Heater::Off);
    let state = State { last };
    probe.initialized(&state, &Outputs { heater });
    Thermostat { state, probe }
}

fn compute(state: &mut State, inputs: &Inputs) -> Outputs {
    // The planted bug: at 22 degrees the heater should stay as it was.
    if inputs.degrees < 18 {
        state.last = Heater::On;
    } else if inputs.degrees >= 22 {
        state.last = Heater::Off;
    }
    Outputs { heater: state.last }
}

impl Handler for Thermostat {
    type Error = Infallible;

    fn notified(&mut self, _: ChannelSet) -> Result<(), Infallible> {
        let degrees = temperature().load(Relaxed);
        let inputs = Inputs { degrees };
        let outputs = self.probe.dispatch(&mut self.state, &inputs, compute);
        heater().store(outputs.heater == Heater::On, Relaxed);
        Ok(())
    }
}
