//! The monitor as a `Handler`, in place of the one that `gumbomon attach` builds.
#![no_std]
#![no_main]

use monitor::Watcher;
use sel4_microkit::{Channel, ChannelSet, Handler, Infallible, protection_domain};

struct Monitor(Watcher);

#[protection_domain]
fn init() -> Monitor {
    // SAFETY: the description loads this program into `gumbomon_monitor`, and `init` runs once.
    Monitor(unsafe { Watcher::new() })
}

impl Handler for Monitor {
    type Error = Infallible;

    fn notified(&mut self, _: ChannelSet) -> Result<(), Infallible> {
        if let Some(log) = self.0.poll() {
            Channel::new(log).notify();
        }
        Ok(())
    }
}
