# shellcheck shell=bash
# What the scripts share. Source it. It keeps to the bash 3.2 of macOS.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
target_dir=${CARGO_TARGET_DIR:-$root/target}
rust_target=aarch64-unknown-none

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 2; }
have() { command -v "$1" >/dev/null; }

# Whether the user has an SDK. Whether it is usable is for the tool to say.
have_sdk() {
    [ -n "${MICROKIT_SDK:-}" ] || [ -d "${XDG_CACHE_HOME:-$HOME/.cache}/gumbomon/microkit-sdk-2.3.0" ]
}

# build_tool dev|release: builds the tool and sets $gumbomon to its path.
build_tool() {
    have cargo || die "cargo is not installed: get Rust from https://rustup.rs"
    cargo build --manifest-path "$root/Cargo.toml" --target-dir "$target_dir" --profile "$1" -p gumbomon
    gumbomon=$target_dir/${1/dev/debug}/gumbomon
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_get() { as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@" >&2; }

# install_package APT_NAME [BREW_NAME]
install_package() {
    say "Installing $1"
    if have apt-get; then
        # One unreachable source fails the update, but need not fail the installation.
        [ -n "${apt_updated:-}" ] || apt_get update || true
        apt_updated=yes
        # Debian 12's own QEMU is too old for the ZCU102.
        if [ "$1" = qemu-system-arm ] && [[ $(apt-cache policy "$1") == *bookworm-backports* ]]; then
            apt_get install -y --no-install-recommends -t bookworm-backports "$1" && return
        fi
        apt_get install -y --no-install-recommends "$1"
    elif have brew && [ -n "${2:-}" ]; then
        brew install "$2" >&2
    else
        say "Cannot install $1 here: use this system's package manager"
        return 1
    fi
}

# provide TOOL...: installs those of `gumbomon doctor`'s tools that are missing.
# If one is still missing then, fails with the doctor's advice.
provide() {
    local tool
    for tool; do
        "$gumbomon" doctor --quiet "$tool" && continue
        case $tool in
        rust-target) rustup target add "$rust_target" ;;
        c-compiler) install_package clang aarch64-elf-gcc ;;
        qemu) install_package qemu-system-arm qemu ;;
        z3) install_package z3 z3 ;;
        # An SDK that the user named is theirs to put right.
        sdk) [ -n "${MICROKIT_SDK:-}" ] || "$gumbomon" sdk install >&2 ;;
        esac || true
        "$gumbomon" doctor "$tool" >&2 || return 2
    done
}

# Prints `-p NAME` for each crate that runs in a protection domain.
target_crates() {
    local lib
    for lib in "$root"/*/src/lib.rs; do
        if grep -q '^#!\[.*no_std' "$lib"; then
            sed -n '1,/^name = /s/^name = "\(.*\)"/-p \1/p' "${lib%/src/lib.rs}/Cargo.toml"
        fi
    done
}
