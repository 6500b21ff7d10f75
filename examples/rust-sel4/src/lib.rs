//! The pages that the room and the thermostat share.
#![no_std]

use core::sync::atomic::{AtomicBool, AtomicI32};

use sel4_microkit::memory_region_symbol;

pub fn temperature() -> &'static AtomicI32 {
    // SAFETY: the description maps the page, and any bits are a valid integer.
    unsafe { memory_region_symbol!(temperature: *mut AtomicI32).as_ref() }
}

pub fn heater() -> &'static AtomicBool {
    // SAFETY: the description maps the page, which starts as zeros and is only written as a `bool`.
    unsafe { memory_region_symbol!(heater: *mut AtomicBool).as_ref() }
}
