//! A project: its settings, the system planned from it, and the build.

pub mod build;
pub mod config;
pub mod embedded;
pub mod generate;
pub mod launch;
pub mod plan;
mod project;
pub mod scenario;

pub use project::{CONFIG, Project};
