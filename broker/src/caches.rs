//! Keeps the disk caches within their limits, and has servers' Lua preprocessed.
//!
//! Each writer keeps to its limit too, but a worker cannot be trusted to.

use std::thread::JoinHandle;

use tier::folders::{ASSETS, WANTED_LUA};

use crate::indexer;
use crate::main_loop::Broker;

#[derive(Default)]
pub struct Caches {
    preprocessor: Option<JoinHandle<()>>,
}

impl Broker {
    /// Once the player is in a level, if the realm has left a list of that level's files.
    pub fn preprocess_lua(&mut self) {
        let folder = self.launch.folders.lua_cache();
        let wanted = folder.join(WANTED_LUA);
        let is_running = (self.caches.preprocessor.as_ref()).is_some_and(|it| !it.is_finished());
        if is_running || wanted.symlink_metadata().is_err() {
            return;
        }
        let (program, confined) = (self.launch.program.clone(), self.launch.sandbox);
        let limit = self.megabytes("cache_lua_mb");
        let work = move || {
            if let Err(error) = indexer::preprocess(&program, &folder, limit, confined) {
                tracing::warn!("the server's Lua was not preprocessed: {error:#}");
            }
            let _ = std::fs::remove_file(&wanted).or_else(|_| std::fs::remove_dir_all(&wanted));
        };
        self.caches.preprocessor = std::thread::Builder::new().spawn(work).ok();
    }

    /// After the workers have gone.
    pub fn trim_caches(&mut self) {
        let _ = self.caches.preprocessor.take().map(JoinHandle::join);
        let (folders, render) = (&self.launch.folders, self.launch.folders.render_cache());
        cache::trim(&render.join(ASSETS), self.megabytes("cache_assets_mb"));
        let others = [
            (folders.lua_cache(), "cache_lua_mb"),
            (folders.preprocessed_lua(), "cache_lua_mb"),
            (folders.index_cache(), "cache_indexes_mb"),
        ];
        for (folder, convar) in others {
            cache::trim(&folder, self.megabytes(convar));
        }
        cache::trim_beside(&render, ASSETS, self.megabytes("cache_shaders_mb"));
    }
}
