//! `gen` and `eval`: the evaluator and the compiled oracles, against HAMR and against each other.

mod compiled;
mod driver;
mod scratch;
