//! The Lua files of the server in play, as a tree that scripts can include from.

use std::collections::BTreeMap;
use std::rc::Rc;

use protocol::gmod::{LuaHash, lua_hash};
use rustc_hash::FxHashSet;
use shm_protocol::feed::{LuaList, ToNet};

use crate::{Game, Scripts};

/// The folders of a game or an addon whose content is the top of the tree.
const USUAL_ROOTS: [&str; 2] = ["lua/", "gamemodes/"];
const ROOT_LIMIT: usize = 2048;

#[derive(Debug, Default)]
pub struct ServerLua {
    /// Each with a final slash.
    roots: Vec<String>,
    /// By path in the tree, such as `lua/autorun/hello.lua` or `lua/sandbox/gamemode/cl_init.lua`.
    hashes: BTreeMap<String, LuaHash>,
    /// The server's folder in `addons/`, for the paths that lie in one.
    addons: BTreeMap<String, String>,
    /// Only ever by the hash that was computed here, so no file can pass for another.
    sources: BTreeMap<LuaHash, Rc<[u8]>>,
}

impl ServerLua {
    pub fn lists(&self, path: &str) -> bool {
        self.hashes.contains_key(path)
    }

    pub fn hash(&self, path: &str) -> Option<&LuaHash> {
        self.hashes.get(path)
    }

    /// `None` also if it is listed and never arrived.
    pub fn source(&self, path: &str) -> Option<&[u8]> {
        Some(self.sources.get(self.hashes.get(path)?)?)
    }

    /// Each path in the tree, with its addon if the server names one.
    pub fn files(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let addon = |path| self.addons.get(path).map(String::as_str);
        (self.hashes.keys()).map(move |path| (path.as_str(), addon(path)))
    }

    /// The names of the files directly in a folder of the tree, in order.
    pub fn files_in<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a str> {
        let paths = self.hashes.range(format!("{folder}/")..);
        let below = paths.map_while(move |(path, _)| path.strip_prefix(folder)?.strip_prefix('/'));
        below.filter(|name| !name.contains('/'))
    }

    /// Where a listed path lies in the tree, and its root's rank among those that could hold that.
    fn place(&self, listed: &str) -> Option<(usize, String)> {
        let path = vfs::normalize(listed).filter(|path| path.ends_with(".lua"))?;
        let mut roots = self.roots.iter().enumerate();
        let named = roots.find_map(|(rank, root)| Some((rank, path.strip_prefix(root)?)));
        let (rank, name) = named.unwrap_or_else(|| {
            let path = outside_addon(&path);
            let name = USUAL_ROOTS
                .into_iter()
                .find_map(|root| path.strip_prefix(root));
            (usize::MAX, name.unwrap_or(path))
        });
        Some((rank, format!("lua/{name}")))
    }

    /// For a guest, which is given its files by their paths in the tree.
    pub fn insert(&mut self, path: String, addon: Option<String>, source: &[u8]) {
        let hash = lua_hash(source);
        self.sources.insert(hash, source.into());
        self.addons.extend(addon.map(|addon| (path.clone(), addon)));
        self.hashes.insert(path, hash);
    }

    /// Replaces a file that was edited on the server, and returns its path in the tree.
    pub(crate) fn refresh(&mut self, listed: &str, source: &[u8]) -> Option<String> {
        let ((_, path), hash) = (self.place(listed)?, lua_hash(source));
        self.hashes.insert(path.clone(), hash);
        self.sources.insert(hash, source.into());
        Some(path)
    }
}

/// A server names an addon's file with the addon's folder, which the player's mounts do not.
fn outside_addon(path: &str) -> &str {
    let inside = path
        .strip_prefix("addons/")
        .and_then(|rest| rest.split_once('/'));
    inside.map_or(path, |(_, rest)| rest)
}

impl Game {
    /// Whether the level is a server's, or a recording of one.
    pub fn has_server(&self) -> bool {
        self.level.as_ref().is_some_and(|level| level.online)
    }

    /// Finds what it can of the list, and tells net what is left to request.
    pub(crate) fn take_lua_list(&mut self, list: LuaList, scripts: &mut impl Scripts) {
        let lua = &mut self.server_lua;
        let roots = list.roots.iter().take(ROOT_LIMIT);
        let roots = roots.filter_map(|root| vfs::normalize(root).filter(|root| !root.is_empty()));
        lua.roots = roots.map(|root| format!("{root}/")).collect();
        let files = list.files.iter();
        let mut files: Vec<_> = files
            .filter_map(|it| Some((lua.place(&it.path)?, it)))
            .collect();
        files.sort_by_key(|((rank, _), _)| *rank);

        let mut hashes = Vec::from_iter(files.iter().map(|(_, file)| file.hash));
        if !hashes.iter().all(|hash| lua.sources.contains_key(hash)) {
            hashes.sort_unstable();
            hashes.dedup();
            scripts.expect_scripts(&hashes);
        }

        lua.hashes.clear();
        lua.addons.clear();
        let mut indices = Vec::new();
        for ((_, path), file) in files {
            if lua.lists(&path) {
                continue;
            }
            if !lua.sources.contains_key(&file.hash) {
                let found = scripts.find_script(&[outside_addon(&file.path), &path], &file.hash);
                match found {
                    Some(source) => drop(lua.sources.insert(lua_hash(&source), source.into())),
                    None => indices.push(file.index),
                }
            }
            let inside = file.path.strip_prefix("addons/");
            if let Some((addon, _)) = inside.and_then(|rest| rest.split_once('/')) {
                lua.addons.insert(path.clone(), addon.to_owned());
            }
            lua.hashes.insert(path, file.hash);
        }
        let listed: FxHashSet<_> = lua.hashes.values().collect();
        lua.sources.retain(|hash, _| listed.contains(hash));
        let list = list.id;
        self.outbox.net.push(ToNet::LacksLua { list, indices });
    }

    pub(crate) fn take_lua_file(&mut self, source: Vec<u8>, scripts: &mut impl Scripts) {
        let hash = lua_hash(&source);
        self.server_lua.sources.entry(hash).or_insert_with(|| {
            scripts.store_script(&source, &hash);
            source.into()
        });
    }
}
