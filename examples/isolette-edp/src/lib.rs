//! The Simple Isolette's components: a module for each thread, and the air that they share.
#![cfg_attr(not(test), no_std)]

mod air;
pub mod heat_source;
pub mod operator_interface;
pub mod temp_sensor;
pub mod thermostat;
