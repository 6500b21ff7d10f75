//! UART drivers for the supported boards.
#![no_std]
