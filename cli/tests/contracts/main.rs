//! `gen` and `eval`: the evaluator and the compiled oracles, against HAMR and against each other.

mod commands;
mod compiled;
mod corpus;
mod deep;
mod driver;
mod harness;
mod scratch;
