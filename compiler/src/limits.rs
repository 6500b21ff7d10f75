//! Bounds on a model, far above real use, that keep every recursive consumer of the typed form safe.

pub const MAX_FILE_BYTES: usize = 16 << 20;
/// Levels of brackets, operators, conditionals and quantifiers in one expression.
pub const MAX_EXPRESSION_DEPTH: usize = 64;
/// Quantifiers inside one another. Each is several levels of generated code.
pub const MAX_QUANTIFIER_DEPTH: usize = 16;
/// Levels of an expression together with the bodies of the functions that it calls.
pub const MAX_EVALUATION_DEPTH: usize = 256;
/// Levels of declarations, of components, of inheritance, of types and of a schema.
pub const MAX_NESTING: usize = 32;
/// The scalars in one value.
pub const MAX_TYPE_SCALARS: u64 = 1 << 22;
/// The components below the root system.
pub const MAX_INSTANCES: usize = 10_000;
/// The members, connections and expression nodes that a model expands to, counting every instance.
pub const MAX_EXPANSION: usize = 2_000_000;
/// The errors that are shown, and the warnings.
pub const MAX_DIAGNOSTICS: usize = 100;
