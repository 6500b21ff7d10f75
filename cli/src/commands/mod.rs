//! One module for each subcommand.

pub mod attach;
pub mod build;
pub mod check;
pub mod doctor;
pub mod eval;
pub mod flash;
pub mod generate;
pub mod load;
pub mod manual;
pub mod new;
pub mod replay;
pub mod report;
pub mod run;
pub mod sdk;
pub mod watch;
