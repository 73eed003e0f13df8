//! The one `lua/` tree that the game, addons, gamemodes and the server's files merge into.

use std::collections::BTreeMap;

use game::ServerLua;
use tier::mounts::Mount;
use vfs::{Listing, Vfs};

/// Where a file of the tree comes from.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Origin {
    /// The server lists it under this path, perhaps in an addon.
    Server {
        path: String,
        addon: Option<String>,
    },
    Local {
        path: String,
        mount: usize,
    },
}

/// Paths are in lower case and start below `lua/`. A gamemode lies at its name.
#[derive(Debug, Clone, Default)]
pub(crate) struct Tree {
    pub mounts: Vec<Mount>,
    files: BTreeMap<String, Origin>,
}

impl Tree {
    /// The server's files win, and then the first mount's. `keeps` gets a file's name in the tree,
    /// and its mount or else the server's addon.
    pub fn new(
        vfs: &Vfs,
        mounts: Vec<Mount>,
        server: Option<&ServerLua>,
        mut keeps: impl FnMut(&str, Result<&Mount, Option<&str>>) -> bool,
    ) -> Self {
        let mut tree = Self::default();
        for (mount, search) in mounts.iter().map(|it| vfs.only(it)).enumerate() {
            let mut paths = search.walk("lua");
            for gamemode in search.find("gamemodes/*").folders {
                let folder = format!("gamemodes/{gamemode}");
                let inside = search.find(&format!("{folder}/*"));
                paths.extend(inside.files.iter().map(|name| format!("{folder}/{name}")));
                for name in inside.folders.iter().filter(|name| *name != "content") {
                    paths.extend(search.walk(&format!("{folder}/{name}")));
                }
            }
            for path in paths {
                let name = below_root(&path).to_owned();
                if keeps(&name, Ok(&mounts[mount])) {
                    (tree.files.entry(name)).or_insert(Origin::Local { path, mount });
                }
            }
        }
        for (path, addon) in server.into_iter().flat_map(ServerLua::files) {
            if keeps(below_root(path), Err(addon)) {
                tree.add_from_server(path, addon);
            }
        }
        Self { mounts, ..tree }
    }

    pub fn add_from_server(&mut self, path: &str, addon: Option<&str>) {
        let (path, addon) = (path.to_owned(), addon.map(String::from));
        (self.files).insert(below_root(&path).into(), Origin::Server { path, addon });
    }

    /// Makes a gamemode's weapons, entities and effects appear at the root, where none is yet.
    pub fn merge_gamemode(&mut self, name: &str) {
        let folder = format!("{name}/entities/");
        let files = self.below(&folder);
        let files: Vec<_> = files
            .map(|(name, it)| (name.to_owned(), it.clone()))
            .collect();
        for (name, origin) in files {
            self.files.entry(name).or_insert(origin);
        }
    }

    pub fn get(&self, name: &str) -> Option<&Origin> {
        self.files.get(name)
    }

    /// Everything whose path has this start, by the rest of it, in order.
    pub fn below<'a>(&'a self, start: &'a str) -> impl Iterator<Item = (&'a str, &'a Origin)> {
        let files = self.files.range(start.to_owned()..);
        files.map_while(move |(name, origin)| Some((name.strip_prefix(start)?, origin)))
    }

    /// As `file.Find` does, with a pattern such as `autorun/*.lua`.
    pub fn find(&self, pattern: &str) -> Listing {
        let mut listing = Listing::default();
        let Some(pattern) = vfs::normalize(pattern) else {
            return listing;
        };
        let (folder, pattern) = pattern.split_at(pattern.rfind('/').map_or(0, |at| at + 1));
        let mut next = folder.to_owned();
        while let Some((path, _)) = self.files.range(next..).next()
            && let Some(rest) = path.strip_prefix(folder)
        {
            // A folder's content is skipped in one step: `0` is the character after `/`.
            let (name, list, after) = match rest.split_once('/') {
                Some((name, _)) => (name, &mut listing.folders, '0'),
                None => (rest, &mut listing.files, '\0'),
            };
            if vfs::matches(pattern, name) {
                list.push(name.to_owned());
            }
            next = format!("{folder}{name}{after}");
        }
        listing.folders.sort_unstable();
        listing
    }
}

/// Without the leading `lua/` or `gamemodes/`.
pub(crate) fn below_root(path: &str) -> &str {
    path.split_once('/').map_or(path, |(_, rest)| rest)
}
