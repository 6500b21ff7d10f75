//! Fetching, checking and unpacking the SDK.

use std::env::consts::{ARCH, OS};
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use ring::digest;
use ureq::tls::TlsConfig;

use super::{Sdk, VERSION};
use crate::{Progress, Step};

const RELEASES: &str = "https://github.com/seL4/microkit/releases/download";
const MAX_ARCHIVE_BYTES: u64 = 2 << 30;

/// A `.tar.gz` of the SDK, and the hash that it must have.
#[derive(Clone, Debug)]
pub struct Archive {
    pub source: Source,
    /// In hexadecimal.
    pub sha256: String,
}

#[derive(Clone, Debug)]
pub enum Source {
    Url(String),
    File(PathBuf),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Url(url) => url.fmt(f),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

#[derive(Debug)]
pub enum Installed {
    Now(Sdk),
    Already(Sdk),
}

impl Archive {
    /// The seL4 Foundation's release for this host.
    pub fn release() -> Result<Archive> {
        let (host, sha256) = match (OS, ARCH) {
            ("linux", "x86_64") => (
                "linux-x86-64",
                "e12e507f72c87cbf5c514df9e9b0c66103b42298852f44c045d5729ea3de4f89",
            ),
            ("linux", "aarch64") => (
                "linux-aarch64",
                "98a18bd5d90386c7a72a541083a8e1a3129ae83bf27d71c65759b36344718841",
            ),
            ("macos", "aarch64") => (
                "macos-aarch64",
                "f688ca8cc3545ee95681c509efc00cf212f79b75d919a9639371fff8fa51dc20",
            ),
            _ => bail!(
                "no Microkit SDK is pinned for {OS} on {ARCH}: get version {VERSION} and point MICROKIT_SDK at it"
            ),
        };
        Ok(Archive {
            source: Source::Url(format!(
                "{RELEASES}/{VERSION}/microkit-sdk-{VERSION}-{host}.tar.gz"
            )),
            sha256: sha256.into(),
        })
    }

    /// Unpacks the SDK as the folder `root`, which appears whole or not at all.
    ///
    /// A working SDK in that place is kept, and nothing is fetched, unless `replace` is set.
    pub fn install(
        &self,
        root: &Path,
        replace: bool,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<Installed> {
        let cache = root.parent().context("the SDK needs a folder of its own")?;
        let lock = fs::create_dir_all(cache).and_then(|()| File::create(cache.join(".sdk.lock")));
        let lock = lock.with_context(|| format!("cannot write to {}", cache.display()))?;
        lock.lock()?;
        if !replace && let Ok(sdk) = Sdk::open(root) {
            return Ok(Installed::Already(sdk));
        }

        // The name is fixed so that the next attempt clears what a killed one left.
        let staging = cache.join(".sdk.partial");
        if staging.exists() {
            fs::remove_dir_all(&staging)?;
        }
        let staging = tempfile::Builder::new()
            .prefix(".sdk.partial")
            .rand_bytes(0)
            .tempdir_in(cache)?;

        let mut copy = tempfile::tempfile_in(staging.path())?;
        let length = self.fetch(&mut copy, progress)?;
        copy.rewind()?;
        let copy = Counted {
            inner: copy,
            at: Progress {
                step: Step::Unpack,
                done: 0,
                total: Some(length),
            },
            progress,
        };
        let unpacked = tar::Archive::new(flate2::read::GzDecoder::new(copy)).unpack(staging.path());
        unpacked.with_context(|| format!("cannot unpack {}", self.source))?;
        let top = format!("microkit-sdk-{VERSION}");
        let new = staging.path().join(&top);
        ensure!(new.is_dir(), "{} has no folder {top}", self.source);
        Sdk::open(&new).with_context(|| format!("{} does not hold the SDK", self.source))?;

        if root.symlink_metadata().is_ok() {
            fs::rename(root, staging.path().join(".replaced"))?;
        }
        fs::rename(new, root)?;
        Sdk::open(root).map(Installed::Now)
    }

    /// Copies the archive and checks the copy's hash, so that what is unpacked is what was checked.
    fn fetch(&self, copy: &mut File, progress: &mut dyn FnMut(Progress)) -> Result<u64> {
        let source = &self.source;
        let failed = || match source {
            Source::Url(url) => {
                format!("cannot download {url} (`gumbomon sdk install --from FILE` takes a copy)")
            }
            Source::File(_) => format!("cannot read {source}"),
        };
        let (inner, total) = source.open().with_context(failed)?;
        let too_large = || {
            format!(
                "{source} is larger than {} GiB, so it is not the SDK",
                MAX_ARCHIVE_BYTES >> 30
            )
        };
        ensure!(
            total.is_none_or(|total| total <= MAX_ARCHIVE_BYTES),
            too_large()
        );
        let mut reader = Counted {
            inner,
            at: Progress {
                step: Step::Fetch,
                done: 0,
                total,
            },
            progress,
        };
        let mut hash = digest::Context::new(&digest::SHA256);
        let mut buffer = vec![0; 1 << 16];
        while let length @ 1.. = reader.read(&mut buffer).with_context(failed)? {
            ensure!(reader.at.done <= MAX_ARCHIVE_BYTES, too_large());
            hash.update(&buffer[..length]);
            copy.write_all(&buffer[..length])
                .context("cannot store the archive in the cache folder")?;
        }
        let found: String = hash
            .finish()
            .as_ref()
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        ensure!(
            found.eq_ignore_ascii_case(&self.sha256),
            "{source} is damaged or is another file, so nothing was installed\n  expected SHA-256 {}\n  found    SHA-256 {found}",
            self.sha256
        );
        Ok(reader.at.done)
    }
}

impl Source {
    fn open(&self) -> Result<(Box<dyn Read>, Option<u64>)> {
        match self {
            Self::File(path) => {
                let file = File::open(path)?;
                let length = file.metadata()?.len();
                Ok((Box::new(file), Some(length)))
            }
            Self::Url(url) => {
                #[allow(
                    deprecated,
                    reason = "the pinned hash vouches for the archive, and nothing sent is secret"
                )]
                let crypto = Arc::new(rustls::crypto::ring::default_provider());
                let request = ureq::get(url)
                    .config()
                    .tls_config(
                        TlsConfig::builder()
                            .unversioned_rustls_crypto_provider(crypto)
                            .build(),
                    )
                    .timeout_connect(Some(Duration::from_secs(30)))
                    .timeout_recv_response(Some(Duration::from_secs(60)))
                    .timeout_recv_body(Some(Duration::from_secs(3600)))
                    .build();
                let body = request.call()?.into_body();
                let length = body.content_length();
                Ok((Box::new(body.into_reader()), length))
            }
        }
    }
}

/// A reader that reports how far it has been read.
struct Counted<'a, R> {
    inner: R,
    at: Progress,
    progress: &'a mut dyn FnMut(Progress),
}

impl<R: Read> Read for Counted<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.inner.read(buffer)?;
        self.at.done += length as u64;
        (self.progress)(self.at);
        Ok(length)
    }
}
