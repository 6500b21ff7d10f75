//! Boards, cards and the TFTP server, on files and sockets of the tests' own.

mod boards;
mod cards;
mod devices;
mod network;

use std::path::Path;

use gumbomon_deploy::Board;

fn board(name: &str) -> Board {
    Board::find(name, Path::new("no project")).unwrap()
}

/// Bytes that stand in for a Microkit image or for firmware.
fn noise(seed: u64, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[track_caller]
fn assert_fails<T>(result: anyhow::Result<T>, expected: &str) {
    let Err(error) = result else {
        panic!("expected an error with {expected:?}")
    };
    let message = format!("{error:#}");
    assert!(
        message.contains(expected),
        "expected {expected:?} in: {message}"
    );
}
