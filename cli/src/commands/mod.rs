//! One module for each subcommand.

pub mod check;
pub mod doctor;
pub mod eval;
pub mod flash;
pub mod generate;
pub mod load;
pub mod sdk;
