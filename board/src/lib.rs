//! UART drivers for the supported boards.
//!
//! The drivers only transmit. The boot loader has set the baud rate from the board's real
//! clock, so none of them touches a divisor: they make sure that the transmitter is on, and
//! then feed its FIFO. Nothing here blocks or panics.
#![no_std]

mod registers;
mod uart;

pub use uart::{Cadence, Imx, Meson, MiniUart, Pl011};

/// The transmitting half of a UART.
pub trait Uart {
    /// Queues one byte, or returns `false` at once if the FIFO is full.
    fn try_write(&mut self, byte: u8) -> bool;
}
