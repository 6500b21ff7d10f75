//! The full Isolette's components: a module for each thread, and the air that they share.
//!
//! A run tells one story. The dials and the sensor take a few seconds to become valid; the nurse
//! then tries one range after another, two of which set off the alarm; and after two and a half
//! hours each half of the thermostat fails its self-test, for good. So 10,000 frames visit every mode.
#![cfg_attr(not(test), no_std)]

mod air;
pub mod alarm;
pub mod heat_control;
pub mod heat_source;
pub mod monitor_interface;
pub mod monitor_mode;
pub mod monitor_self_test;
pub mod operator_interface;
pub mod regulator_interface;
pub mod regulator_mode;
pub mod regulator_self_test;
pub mod temp_sensor;
