//! What generated oracles are built on.
#![no_std]

mod cells;
mod contract;

pub use cells::Cells;
pub use contract::{Component, Contract, Truth, Verdicts};
