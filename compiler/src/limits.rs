//! Bounds on a model, far above real use, that keep every recursive consumer of the typed form safe.

pub const MAX_FILE_BYTES: usize = 16 << 20;
/// Levels of brackets, operators, conditionals and quantifiers in one expression.
pub const MAX_EXPRESSION_DEPTH: usize = 48;
/// Levels of an expression together with the bodies of the functions that it calls.
pub const MAX_EVALUATION_DEPTH: usize = 256;
/// Steps to evaluate an expression once, counting each call's body and each quantifier's body once.
pub const MAX_EVALUATION_STEPS: u64 = 1 << 24;
/// Levels of packages, of components, of inheritance, of types and of a schema's splits.
pub const MAX_NESTING: usize = 32;
/// The scalars in one value.
pub const MAX_TYPE_SCALARS: u64 = 1 << 20;
/// The parts of one value that one variable's invariants apply to, counting an array's element once.
pub const MAX_INVARIANT_SITES: usize = 4096;
/// The components below the root system.
pub const MAX_INSTANCES: usize = 10_000;
pub const MAX_CONNECTIONS: usize = 100_000;
/// The expression nodes in the whole typed form.
pub const MAX_NODES: usize = 4_000_000;
/// The diagnostics that are shown.
pub const MAX_DIAGNOSTICS: usize = 100;
