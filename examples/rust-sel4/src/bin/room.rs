//! A room that warms or cools by a degree a tick. It is also the system's clock.
#![no_std]
#![no_main]

use core::sync::atomic::Ordering::Relaxed;

use rust_sel4_example::{heater, temperature};
use sel4_microkit::{Channel, NullHandler, protection_domain};

const THERMOSTAT: Channel = Channel::new(0);
const MONITOR: Channel = Channel::new(1);

#[protection_domain]
fn init() -> NullHandler {
    let mut degrees = 20;
    loop {
        // With a budget below its period, this sleeps until the next period.
        sel4::r#yield();
        degrees += if heater().load(Relaxed) { 1 } else { -1 };
        temperature().store(degrees, Relaxed);
        THERMOSTAT.notify();
        MONITOR.notify();
    }
}
