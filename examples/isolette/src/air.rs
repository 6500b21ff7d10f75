//! The air in the incubator, which stands in for the hardware. The heater warms it and the room
//! cools it, each towards a temperature inside the sensor's range.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

/// In hundredths of a degree, as are the other two.
const ROOM: u32 = 9_600;
const HEATER: u32 = 10_300;
const AT_FIRST: u32 = 9_900;

/// How far above the room's temperature the air is.
fn warmth() -> &'static AtomicU32 {
    &gumbomon_component::region("air")[0]
}

pub fn reset() {
    warmth().store(AT_FIRST - ROOM, Relaxed);
}

/// A second passes.
pub fn step(heating: bool) {
    let target = if heating { HEATER - ROOM } else { 0 };
    warmth().store((warmth().load(Relaxed) * 3 + target) / 4, Relaxed);
}

/// The temperature, to the nearest degree.
pub fn degrees() -> i32 {
    ((ROOM + warmth().load(Relaxed) + 50) / 100) as i32
}
