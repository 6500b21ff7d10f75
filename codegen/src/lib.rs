//! Typed contracts to Rust oracles.
