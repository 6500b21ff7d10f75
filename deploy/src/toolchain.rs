//! The programs that building and booting an seL4 image take. Each error names its cure.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The Rust target of protection domains.
pub const RUST_TARGET: &str = "aarch64-unknown-none";
pub(crate) const QEMU: &str = "qemu-system-aarch64";

const GCC: [&str; 3] = [
    "aarch64-none-elf-gcc",
    "aarch64-elf-gcc",
    "aarch64-linux-gnu-gcc",
];

/// What `command` prints, if it runs and succeeds.
fn output(command: &mut Command) -> Option<String> {
    let output = command.stdin(Stdio::null()).output().ok()?;
    output
        .status
        .success()
        .then(|| String::from_utf8_lossy(&output.stdout).trim().into())
}

/// The first line of `program --version`, if the program runs.
pub fn version(program: impl AsRef<std::ffi::OsStr>) -> Option<String> {
    let text = output(Command::new(program).arg("--version"))?;
    Some(crate::printable(text.lines().next().unwrap_or_default()))
}

/// The command that installs a package on this host.
fn install(apt: &str, brew: &str) -> String {
    if cfg!(target_os = "macos") {
        format!("`brew install {brew}`")
    } else {
        format!("`sudo apt install {apt}`")
    }
}

/// A C compiler, set up for freestanding AArch64 code. The caller adds `-c` and the files.
pub fn c_compiler() -> Result<Command> {
    let mut command = if version("clang").is_some() {
        let mut clang = Command::new("clang");
        clang.arg("--target=aarch64-none-elf");
        clang
    } else {
        let gcc = GCC.into_iter().find(|gcc| version(gcc).is_some());
        Command::new(gcc.with_context(|| {
            format!(
                "there is no C compiler for AArch64: install one with {}",
                install("clang", "aarch64-elf-gcc")
            )
        })?)
    };
    command.args([
        "-ffreestanding",
        "-fno-pic",
        "-fno-stack-protector",
        "-mstrict-align",
    ]);
    Ok(command)
}

/// Checks that `rustc` has the core library for [`RUST_TARGET`].
pub fn rust_target() -> Result<()> {
    let rustc = env::var_os("RUSTC").unwrap_or("rustc".into());
    let libraries =
        output(Command::new(rustc).args(["--print", "target-libdir", "--target", RUST_TARGET]))
            .context("rustc does not run: install Rust from https://rustup.rs")?;
    ensure!(
        Path::new(&libraries).is_dir(),
        "the Rust target {RUST_TARGET} is not installed: run `rustup target add {RUST_TARGET}`"
    );
    Ok(())
}

/// QEMU for AArch64, with no arguments yet.
pub fn qemu() -> Result<Command> {
    qemu_version().map(|_| Command::new(QEMU))
}

/// The major version of QEMU.
pub fn qemu_version() -> Result<u32> {
    let line = version(QEMU).with_context(|| {
        format!(
            "{QEMU} is not installed: run {}",
            install("qemu-system-arm", "qemu")
        )
    })?;
    let major = line
        .split_once("version ")
        .and_then(|(_, number)| number.split('.').next()?.parse().ok());
    major
        .with_context(|| format!("{QEMU} gives no version number, only {line:?}: install it again"))
}

/// The Z3 solver, with no arguments yet.
pub fn z3() -> Result<Command> {
    version("z3").with_context(|| format!("z3 is not installed: run {}", install("z3", "z3")))?;
    Ok(Command::new("z3"))
}
