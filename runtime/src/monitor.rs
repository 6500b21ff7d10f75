//! The monitor's protection domain.

use gumbomon_component::{FAULTS, injected};
use gumbomon_monitor::{Monitor, Regions, System};
use gumbomon_protocol::channel;
use gumbomon_protocol::record::bits;
use gumbomon_protocol::settings::Settings;

use crate::{Deployment, address, orders, sabotage, seam, settings};

/// # Safety
/// This is the monitor's protection domain.
pub unsafe fn run<D: Deployment + System>() -> ! {
    // SAFETY: the caller's promise, and `Deployment`'s about the mappings.
    let mut monitor = unsafe {
        let regions = Regions {
            rings: address(0),
            log: address(D::LOG),
            orders: Some(orders()),
        };
        Monitor::<D>::new(regions, settings::<D, _>())
    };
    let faults = FAULTS.then(settings::<D, Settings>);
    let mut signals = 0;
    loop {
        for channel in bits(&[signals | u64::from(monitor.has_log()) << channel::LOG]) {
            seam::notify(channel);
        }
        seam::wait();
        if let Some(settings) = &faults {
            gumbomon_component::shell::set_faults(
                settings.faults(channel::MONITOR, monitor.dispatcher_frame()),
            );
            sabotage::strike();
        }
        signals = if injected!("stall") {
            0
        } else {
            monitor.wake()
        };
    }
}
