//! Adds the monitor to an existing Microkit system.
