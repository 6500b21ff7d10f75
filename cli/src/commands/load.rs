//! Compiles the model that a command names, and shows its diagnostics.
