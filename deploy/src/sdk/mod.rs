//! Finding and installing the Microkit SDK.

mod install;

use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};

pub use install::{Archive, Installed, Source};

/// The one release of Microkit that the generated systems are written for.
pub const VERSION: &str = "2.3.0";

/// The tool's folder in the user's cache: `$XDG_CACHE_HOME/gumbomon`, else `~/.cache/gumbomon`.
pub fn cache_dir() -> Result<PathBuf> {
    let named = env::var_os("XDG_CACHE_HOME").map(PathBuf::from);
    let cache = named
        .filter(|path| path.is_absolute())
        .or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(cache
        .context("there is no home folder: set XDG_CACHE_HOME")?
        .join("gumbomon"))
}

/// An unpacked Microkit SDK of the right version.
#[derive(Clone, Debug)]
pub struct Sdk {
    root: PathBuf,
}

impl Sdk {
    /// The SDK that `MICROKIT_SDK` names, else the one that `gumbomon sdk install` unpacked.
    pub fn locate() -> Result<Sdk> {
        if let Some(root) = Self::named() {
            return Self::open(&root).map_err(|error| {
                anyhow::anyhow!(
                    "{error:#}. Point MICROKIT_SDK at a Microkit {VERSION} SDK, or unset it and run `gumbomon sdk install`"
                )
            });
        }
        let root = Self::cached()?;
        ensure!(
            root.exists(),
            "the Microkit SDK {VERSION} is not installed: run `gumbomon sdk install`, or point MICROKIT_SDK at one"
        );
        Self::open(&root)
            .map_err(|error| anyhow::anyhow!("{error:#}. Run `gumbomon sdk install` to replace it"))
    }

    /// The folder that `MICROKIT_SDK` names, if it is set.
    pub fn named() -> Option<PathBuf> {
        env::var_os("MICROKIT_SDK")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    }

    /// The folder that `gumbomon sdk install` fills.
    pub fn cached() -> Result<PathBuf> {
        Ok(cache_dir()?.join(format!("microkit-sdk-{VERSION}")))
    }

    /// Checks that `root` holds an SDK of the right version.
    pub fn open(root: &Path) -> Result<Sdk> {
        let shown = root.display();
        let version = fs::read_to_string(root.join("VERSION")).with_context(|| {
            format!("{shown} is not a Microkit SDK: cannot read its VERSION file")
        })?;
        let version = crate::printable(version.trim());
        ensure!(
            version == VERSION,
            "the Microkit SDK in {shown} is version {version}, not {VERSION}"
        );
        // Builds run in other folders than this process.
        let sdk = Sdk {
            root: std::path::absolute(root)?,
        };
        ensure!(
            sdk.tool().is_file(),
            "the Microkit SDK in {shown} has no bin/microkit"
        );
        Ok(sdk)
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The `microkit` program, which packs protection domains into an image.
    pub fn tool(&self) -> PathBuf {
        self.root.join("bin/microkit")
    }

    /// The folder with a board's `include`, `lib` and `elf`, for a `config` such as `release`.
    pub fn board_dir(&self, microkit_board: &str, config: &str) -> Result<PathBuf> {
        let folder = self.root.join("board").join(microkit_board).join(config);
        ensure!(
            folder.is_dir(),
            "the Microkit SDK in {} has no {config} configuration of the board {microkit_board}: \
             check the name against its `board` folder, or point MICROKIT_SDK at an SDK built with it",
            self.root.display()
        );
        Ok(folder)
    }
}
