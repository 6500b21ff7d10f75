#![no_std]

pub mod fast;
pub mod handler;
pub mod mid;
pub mod slow;
pub mod wide;
