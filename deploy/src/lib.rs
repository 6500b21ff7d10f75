//! Boards, the Microkit SDK, and the ways to get an image onto a board.
