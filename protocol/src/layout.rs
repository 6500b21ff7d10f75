//! The addresses that do not depend on the system. A region has one address in every protection
//! domain that maps it, and the tables give it as an offset from [`BASE`].

/// Clear of Microkit's programs and stacks, of a Linux process's, and of valgrind's.
pub const BASE: usize = 0x8_0000_0000;
pub const PAGE: usize = 0x1000;

pub const SETTINGS: usize = 0;
pub const ORDERS: usize = PAGE;
pub const UART: usize = 2 * PAGE;
/// The first offset that the generator may use.
pub const FREE: usize = 3 * PAGE;

/// The bytes of a thread's ports region before its cells, which are laid out as its snapshot.
pub const PORTS_HEADER: usize = 256;

/// How many of a thread's latest activations a witness keeps.
pub const WITNESS_DEPTH: usize = 1 << 14;
