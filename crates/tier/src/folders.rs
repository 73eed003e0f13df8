//! Where the player's configuration, caches, data and logs are kept.

use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

/// In the renderer's cache folder: its own entries. The rest is the driver's.
pub const ASSETS: &str = "assets";
/// In the cache of servers' Lua: the hashes of the files that a realm wants preprocessed.
pub const WANTED_LUA: &str = "wanted";
/// Beside that cache. The game realm can read it, and only the preprocessor writes it.
pub const PREPROCESSED_LUA: &str = "preprocessed";

#[derive(Debug, Clone)]
pub struct Folders {
    /// `config.cfg`, the player's own `.cfg` files and the quarantine list.
    pub config: PathBuf,
    pub cache: PathBuf,
    pub logs: PathBuf,
    pub screenshots: PathBuf,
    /// The control socket and the lock of the running game.
    pub run: PathBuf,
}

impl Folders {
    /// Subfolders of `home` if one is given, else the XDG folders.
    pub fn locate(home: Option<&Path>) -> io::Result<Self> {
        if let Some(home) = home {
            let home = std::path::absolute(home)?;
            return Ok(Self {
                config: home.join("cfg"),
                cache: home.join("cache"),
                logs: home.join("logs"),
                screenshots: home.join("screenshots"),
                run: home.join("run"),
            });
        }
        let state = xdg("XDG_STATE_HOME", ".local/state")?;
        Ok(Self {
            config: xdg("XDG_CONFIG_HOME", ".config")?,
            cache: xdg("XDG_CACHE_HOME", ".cache")?,
            screenshots: xdg("XDG_DATA_HOME", ".local/share")?.join("screenshots"),
            logs: state.join("logs"),
            // Not XDG_RUNTIME_DIR: `ctl` must find the game from shells that lack it.
            run: state.join("run"),
        })
    }

    /// Creates the folders, for their owner alone.
    pub fn create(&self) -> io::Result<()> {
        for folder in self.all() {
            if folder.to_str().is_none() {
                let text = format!(
                    "{} is not UTF-8; name another with --home",
                    folder.display()
                );
                return Err(io::Error::other(text));
            }
            std::fs::DirBuilder::new()
                .recursive(true)
                .mode(0o700)
                .create(folder)
                .map_err(|error| {
                    let text = format!("cannot create {}: {error}", folder.display());
                    io::Error::new(error.kind(), text)
                })?;
        }
        Ok(())
    }

    /// The one folder that the renderer can write in.
    pub fn render_cache(&self) -> PathBuf {
        self.cache.join("render")
    }

    /// The Lua files that servers have sent, which the game realm writes.
    pub fn lua_cache(&self) -> PathBuf {
        self.cache.join("lua")
    }

    pub fn preprocessed_lua(&self) -> PathBuf {
        self.cache.join(PREPROCESSED_LUA)
    }

    /// Workers can read it, and only the indexer writes it.
    pub fn index_cache(&self) -> PathBuf {
        self.cache.join("indexes")
    }

    /// The files of scripts: their `DATA` path.
    pub fn data(&self) -> PathBuf {
        self.screenshots.with_file_name("data")
    }

    /// The scripts' database, presets and spawn lists. The last name is the format's version.
    pub fn settings(&self) -> PathBuf {
        self.screenshots.with_file_name("settings").join("v1")
    }

    /// Holds a folder for each isolated addon and each owner of chips. The last name is the version.
    pub fn guests(&self) -> PathBuf {
        self.screenshots.with_file_name("realms").join("v1")
    }

    /// What servers brought. Workers can read it, and only the broker writes it.
    pub fn store(&self) -> PathBuf {
        self.cache.join("store")
    }

    /// Holds a folder for each server, in which fetch keeps unfinished downloads.
    pub fn staging(&self) -> PathBuf {
        self.cache.join("staging")
    }

    pub fn all(&self) -> [&Path; 5] {
        [
            &self.config,
            &self.cache,
            &self.logs,
            &self.screenshots,
            &self.run,
        ]
    }
}

fn xdg(variable: &str, under_home: &str) -> io::Result<PathBuf> {
    std::env::var_os(variable)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
        .or_else(|| std::env::home_dir().map(|home| home.join(under_home)))
        .map(|base| base.join("gmod-rs"))
        .ok_or_else(|| io::Error::other("there is no home folder; name one with --home"))
}
