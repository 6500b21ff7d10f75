//! `sdk install` and `doctor`. Every installation names its source, which is a file or loopback.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::Command;
use std::thread;

use tempfile::TempDir;

use crate::{assert_has, exits, gumbomon, stub};

const TOP: &str = "microkit-sdk-2.3.0";

struct Home(TempDir);

impl Home {
    fn new() -> Self {
        Self(
            tempfile::Builder::new()
                .prefix("a café ")
                .tempdir()
                .unwrap(),
        )
    }

    fn at(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn gumbomon(&self) -> Command {
        let mut command = gumbomon();
        command
            .env_clear()
            .env("XDG_CACHE_HOME", self.at("cache"))
            .env("PATH", self.at("bin"))
            .current_dir(&self.0);
        command
    }

    fn install(&self, from: &str, sha256: &str) -> Command {
        let mut command = self.gumbomon();
        command.args(["sdk", "install", "--from", from, "--sha256", sha256]);
        command
    }

    /// Packs a small SDK as `sdk.tar.gz`, and returns its hash.
    fn pack(&self, version: &str) -> String {
        stub(&self.at(TOP).join("bin/microkit"), "echo packed");
        fs::write(self.at(TOP).join("VERSION"), format!("{version}\n")).unwrap();
        let script = format!(
            "tar czf sdk.tar.gz {TOP} && (sha256sum || shasum -a 256) <sdk.tar.gz 2>/dev/null"
        );
        exits(
            Command::new("sh")
                .args(["-c", &script])
                .current_dir(&self.0),
            0,
        )[..64]
            .into()
    }

    /// What is in the tool's cache folder, apart from its lock.
    fn cached(&self) -> Vec<String> {
        let names = fs::read_dir(self.at("cache/gumbomon")).unwrap();
        let names = names.map(|entry| entry.unwrap().file_name().into_string().unwrap());
        names.filter(|name| name != ".sdk.lock").collect()
    }
}

/// Answers one request on loopback with each response in turn, and returns the URL.
fn serve(responses: Vec<(String, Vec<u8>)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/sdk.tar.gz", listener.local_addr().unwrap());
    thread::spawn(move || {
        for (head, body) in responses {
            let (mut stream, _) = listener.accept().unwrap();
            BufReader::new(&stream)
                .lines()
                .find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 {head}\r\nConnection: close\r\n\r\n").unwrap();
            stream.write_all(&body).unwrap();
        }
    });
    url
}

#[test]
fn the_sdk_is_downloaded_once_and_then_found() {
    let home = Home::new();
    let hash = home.pack("2.3.0");
    let archive = fs::read(home.at("sdk.tar.gz")).unwrap();
    let url = serve(vec![
        (
            "302 Found\r\nLocation: /asset\r\nContent-Length: 0".into(),
            Vec::new(),
        ),
        (
            format!("200 OK\r\nContent-Length: {}", archive.len()),
            archive,
        ),
    ]);
    fs::create_dir_all(home.at("cache/gumbomon/.sdk.partial/left by a killed run")).unwrap();
    assert_has(&exits(&mut home.install(&url, &hash), 0), "2.3.0 is now in");
    assert_eq!(home.cached(), [TOP]);
    let tool = home.at("cache/gumbomon").join(TOP).join("bin/microkit");
    assert_eq!(exits(&mut Command::new(tool), 0), "packed\n");
    assert_has(
        &exits(&mut home.install("absent", &hash), 0),
        "2.3.0 is already in",
    );
    assert_eq!(
        exits(home.gumbomon().args(["doctor", "--quiet", "sdk"]), 0),
        ""
    );
}

#[test]
fn a_failed_download_installs_nothing() {
    let home = Home::new();
    let hash = home.pack("2.3.0");
    for (head, expected) in [
        ("404 Not Found", "404"),
        ("200 OK\r\nContent-Length: 1000", "cannot download"),
        ("200 OK\r\nContent-Length: 99999999999", "larger than 2 GiB"),
        ("200 OK", "expected SHA-256"),
    ] {
        let url = serve(vec![(head.into(), b"<html>".into())]);
        assert_has(&exits(&mut home.install(&url, &hash), 2), expected);
        assert!(home.cached().is_empty());
    }
}

#[test]
fn a_local_archive_must_have_the_pinned_hash_and_version() {
    let home = Home::new();
    let hash = home.pack("2.3.0");
    let unpinned = exits(
        home.gumbomon()
            .args(["sdk", "install", "--from", "sdk.tar.gz"]),
        2,
    );
    assert_has(&unpinned, &format!("found    SHA-256 {hash}"));
    exits(&mut home.install("sdk.tar.gz", &hash), 0);

    let older = home.pack("2.2.0");
    assert_has(
        &exits(home.install("sdk.tar.gz", &older).arg("--force"), 2),
        "is version 2.2.0, not 2.3.0",
    );
    exits(home.gumbomon().args(["doctor", "sdk"]), 0);
    assert_eq!(home.cached(), [TOP]);
}

#[test]
fn a_damaged_installation_is_replaced() {
    let home = Home::new();
    fs::create_dir_all(home.at("cache/gumbomon").join(TOP).join("bin")).unwrap();
    assert_has(
        &exits(home.gumbomon().args(["doctor", "sdk"]), 1),
        "`gumbomon sdk install` to replace it",
    );
    exits(&mut home.install("sdk.tar.gz", &home.pack("2.3.0")), 0);
    exits(home.gumbomon().args(["doctor", "sdk"]), 0);
}

#[test]
fn the_doctor_lists_every_cure() {
    let home = Home::new();
    stub(
        &home.at("bin/rustc"),
        &format!("echo '{}'", home.at("libraries").display()),
    );
    let report = exits(home.gumbomon().arg("doctor"), 1);
    assert_eq!(report.matches("missing").count(), 5, "{report}");
    for cure in [
        "gumbomon sdk install",
        "rustup target add aarch64-unknown-none",
        "install qemu",
        "install z3",
    ] {
        assert_has(&report, cure);
    }

    fs::create_dir(home.at("libraries")).unwrap();
    stub(&home.at("bin/aarch64-linux-gnu-gcc"), "echo gcc 12");
    stub(
        &home.at("bin/qemu-system-aarch64"),
        "echo QEMU emulator version 7.2.1",
    );
    let sel4 = |status| {
        exits(
            home.gumbomon()
                .env("MICROKIT_SDK", TOP)
                .args(["doctor", "sel4"]),
            status,
        )
    };
    home.pack("1.4.1");
    assert_has(&sel4(1), "is version 1.4.1, not 2.3.0. Point MICROKIT_SDK");
    home.pack("2.3.0");
    assert_has(&sel4(0), "QEMU emulator version 7.2.1");
}
