//! What generated oracles are built on.
#![no_std]

#[cfg(feature = "testing")]
extern crate std;

mod cells;
mod contract;
#[cfg(feature = "testing")]
pub mod harness;
pub mod logic;
#[cfg(feature = "testing")]
pub mod strategy;

pub use cells::{Cells, put, take, take_into};
pub use contract::{Component, Contract, Truth, Verdicts};
#[cfg(feature = "testing")]
pub use proptest;
