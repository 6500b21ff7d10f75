//! SysML v2 and AADL text to typed contracts.
