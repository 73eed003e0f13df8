//! Which script files may run, and who answers for each.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use game::{Game, ServerLua};
use runtime::Suspect;
use shm_protocol::guest::{Guest, ToGuest};
use tier::mounts::{Mount, Provenance};
use vfs::{Bytes, Vfs};

use crate::glua;
use crate::preprocessed::Preprocessed;
use crate::tree::{Origin, Tree, below_root};
use crate::vm::{OwnerId, Owners};

/// The longest script, in bytes.
pub(crate) const SOURCE_LIMIT: u64 = 16 << 20;
/// The first file of the game's own Lua.
const INIT: &str = "includes/init.lua";
/// What all else stands on. A server's copy counts as the game's own, even where it differs.
const LIBRARY_FOLDERS: [&str; 2] = ["lua/includes/", "lua/derma/"];
/// What a guest needs of the game's Lua, where a server sends that.
const GUESTS_FOLDERS: [&str; 6] = [
    "base/",
    "sandbox/",
    "vgui/",
    "skins/",
    "postprocess/",
    "matproxy/",
];
const THE_GAME: &str = "the game";

/// A script that is about to run.
pub(crate) struct Script {
    pub path: String,
    /// Translated from GLua.
    pub lua: Vec<u8>,
    pub owner: OwnerId,
    pub suspect: Option<Suspect>,
}

#[derive(Clone)]
pub(crate) struct ScriptFiles {
    pub vfs: Rc<Vfs>,
    /// Empty until [`Self::gather`].
    pub tree: Tree,
    /// Paths that are not to run, besides the quarantined.
    pub barred: Vec<String>,
    /// A server's scripts count as addons.
    pub with_addons: bool,
    /// No server has a say in what runs over a recording.
    pub is_replay: bool,
    /// What this realm runs, if it is not the game's.
    pub guest: Option<Guest>,
    /// The addons that the game realm leaves to guests, and those of them that have scripts here.
    pub isolated: Vec<String>,
    pub left_out: BTreeSet<String>,
    /// Of the server's files, until the level has begun.
    pub preprocessed: Rc<Preprocessed>,
    /// By path: the owner, and the name in the tree that it last ran under.
    opened: HashMap<String, (OwnerId, String)>,
}

impl ScriptFiles {
    pub fn new(vfs: Rc<Vfs>, with_addons: bool) -> Self {
        Self {
            vfs,
            tree: Tree::default(),
            with_addons,
            is_replay: false,
            barred: Vec::new(),
            guest: None,
            isolated: Vec::new(),
            left_out: BTreeSet::new(),
            preprocessed: Rc::default(),
            opened: HashMap::new(),
        }
    }

    /// Makes the tree for a level. The player's own files are in it only if the server allows
    /// that, but for the game's where the server sends none.
    pub fn gather(&mut self, game: &Game) {
        let server = Some(&game.server_lua).filter(|_| self.with_addons && game.has_server());
        let replicated = game
            .networked()
            .and_then(|it| it.convars.get("sv_allowcslua"));
        let leave = replicated.map_or(game.convars.text("sv_allowcslua"), |it| it);
        let is_allowed = self.is_replay || !game.has_server() || leave.parse() == Ok(1.0);
        let server_has_game = server.is_some_and(|it| it.lists(&format!("lua/{INIT}")));
        let may_run = |mount: &&Mount| match mount.provenance {
            Provenance::Game if self.is_install(mount) => is_allowed || !server_has_game,
            Provenance::Game | Provenance::Addon(_) => is_allowed && self.with_addons,
            _ => false,
        };
        let mounts: Vec<_> = self.vfs.mounts().filter(may_run).cloned().collect();
        let installs = Vec::from_iter(mounts.iter().filter(|it| self.is_install(it)).cloned());
        self.tree = Tree::new(&self.vfs, mounts, server, |name, source| {
            let addon = match source.map(|mount| &mount.provenance) {
                Ok(Provenance::Addon(addon)) => Some(addon.as_str()),
                other => other.err().flatten(),
            };
            match (&self.guest, source) {
                // The game realm has chosen among the server's.
                (Some(_), Err(_)) => true,
                (Some(guest), Ok(mount)) => installs.contains(mount) || runs(guest, name, addon),
                (None, _) => {
                    let is_it = |it: &&String| addon.is_some_and(|addon| is_named(addon, it));
                    let isolated = self.isolated.iter().find(is_it);
                    self.left_out.extend(isolated.cloned());
                    isolated.is_none()
                }
            }
        });
    }

    /// Those of the server's files that a guest is to have.
    pub fn for_guest(&self, guest: &Guest, server: &ServerLua) -> Vec<ToGuest> {
        let script = |(path, addon): (&str, Option<&str>)| {
            let (name, source) = (below_root(path), server.source(path)?);
            let is_library = LIBRARY_FOLDERS.iter().any(|it| path.starts_with(it));
            let is_games = addon.is_none() && GUESTS_FOLDERS.iter().any(|it| name.starts_with(it));
            (is_library || is_games || runs(guest, name, addon)).then(|| ToGuest::Script {
                path: path.to_owned(),
                addon: addon.map(String::from),
                source: source.to_vec(),
            })
        };
        server.files().filter_map(script).collect()
    }

    fn is_install(&self, mount: &Mount) -> bool {
        let init = || self.vfs.only(mount).file(&format!("lua/{INIT}"));
        mount.provenance == Provenance::Game && init().is_some()
    }

    pub fn has_games_lua(&self) -> bool {
        self.tree.get(INIT).is_some()
    }

    /// The content of a file of the tree.
    pub fn read(&self, name: &str, server: &ServerLua) -> Result<Bytes, String> {
        match vfs::normalize(name).and_then(|name| self.tree.get(&name)) {
            None => Err("there is no such script".to_owned()),
            Some(Origin::Server { path, .. }) => {
                let source = server.source(path).ok_or("the server has not sent it")?;
                Ok(Bytes::copy_from_slice(source))
            }
            Some(Origin::Local { path, mount }) => {
                let file = self.vfs.only(&self.tree.mounts[*mount]).file(path);
                let file = file.ok_or("it is gone")?;
                if file.size() > SOURCE_LIMIT {
                    return Err("it is too large".to_owned());
                }
                file.read().map_err(|error| error.to_string())
            }
        }
    }

    /// The name in the tree of what `include(name)` means: beside the running script, at the root,
    /// or beside the file whose function asks.
    pub fn resolve(&self, name: &str, running: &str, asking: &str) -> Option<String> {
        let folder = |path: &str| Some(self.opened.get(path)?.1.rsplit_once('/')?.0);
        let beside = |path| folder(path).map(|folder| format!("{folder}/{name}"));
        let in_gamemode = name.strip_prefix("gamemodes/").map(String::from);
        let guesses = [
            beside(running),
            Some(name.into()),
            beside(asking),
            in_gamemode,
        ];
        (guesses.into_iter().flatten())
            .filter_map(|guess| vfs::normalize(&guess).map(String::from))
            .find(|name| name.ends_with(".lua") && self.tree.get(name).is_some())
    }

    /// Takes what [`Self::resolve`] gives. `None` if the script is barred.
    pub fn open(
        &mut self,
        name: String,
        server: &ServerLua,
        owners: &Owners,
    ) -> Result<Option<Script>, String> {
        let origin = self.tree.get(&name).ok_or("there is no such script")?;
        let (Origin::Local { path, .. } | Origin::Server { path, .. }) = origin;
        let path = path.clone();
        if self.barred.contains(&path) {
            return Ok(None);
        }
        let source = self.read(&name, server)?;
        // What runs chips is never blamed for them.
        let runs_chips = matches!(self.guest, Some(Guest::Chips { .. }));
        let stranger = self.stranger(origin, &source).filter(|_| !runs_chips);
        let suspect = match &stranger {
            Some((_, shown)) => Suspect::admit(shown, &source),
            None => None,
        };
        if stranger.is_some() && suspect.is_none() {
            self.barred.push(path);
            return Ok(None);
        }
        let hash = server
            .hash(&path)
            .filter(|_| matches!(origin, Origin::Server { .. }));
        let lua = hash.and_then(|hash| self.preprocessed.translation(hash));
        let lua = lua.map_or_else(|| glua::translate(&source), Vec::from);
        let addon = stranger.as_ref().map_or(THE_GAME, |(addon, _)| addon);
        let owner = self.opened.get(&path).map(|&(owner, _)| owner);
        let owner = owner.or_else(|| owners.add_file(&path, addon, suspect));
        let owner = owner.ok_or("there are too many scripts")?;
        self.opened.insert(path.clone(), (owner, name));
        Ok(Some(Script {
            path,
            lua,
            owner,
            suspect,
        }))
    }

    /// A file's addon, and the file as the player should read it. `None` for the game's own.
    fn stranger(&self, origin: &Origin, source: &[u8]) -> Option<(String, String)> {
        match origin {
            Origin::Local { path, mount } => match &self.tree.mounts[*mount] {
                mount if self.is_install(mount) => None,
                Mount {
                    provenance: Provenance::Addon(addon),
                    ..
                } => Some((addon.clone(), format!("{path} (addon \"{addon}\")"))),
                mount => Some((mount.path.display().to_string(), path.clone())),
            },
            Origin::Server { path, addon } => {
                let is_library = LIBRARY_FOLDERS.iter().any(|it| path.starts_with(it));
                if is_library && addon.is_none() || self.is_installed(path, source) {
                    return None;
                }
                // Files from the Workshop name no addon, and go by their folder.
                let folder = || path.split('/').take(2).collect::<Vec<_>>().join("/");
                let addon = addon.clone().unwrap_or_else(folder);
                Some((addon, format!("{path} (from the server)")))
            }
        }
    }

    fn is_installed(&self, path: &str, source: &[u8]) -> bool {
        let paths = [path.to_owned(), path.replacen("lua", "gamemodes", 1)];
        let mut installs = self.vfs.mounts().filter(|mount| self.is_install(mount));
        installs.any(|mount| {
            let mut copies = paths.iter().flat_map(|it| self.vfs.only(mount).read(it));
            copies.any(|copy| copy == source)
        })
    }

    /// The name in the tree under which a file has run, if it has.
    pub fn has_run(&self, path: &str) -> Option<String> {
        Some(self.opened.get(path)?.1.clone())
    }
}

/// `wanted` is in lower case.
fn is_named(addon: &str, wanted: &str) -> bool {
    addon.eq_ignore_ascii_case(wanted) || !addon.is_ascii() && addon.to_lowercase() == wanted
}

/// Whether a file, by its name in the tree and its addon, is what a guest is there for.
fn runs(guest: &Guest, name: &str, addon: Option<&str>) -> bool {
    match guest {
        Guest::Addon(wanted) => addon.is_some_and(|addon| is_named(addon, wanted)),
        Guest::Chips { hosts, .. } => hosts.iter().any(|start| name.starts_with(start)),
    }
}

/// The scripts of an offline level: each one's name in the tree, and the mount that it comes from.
pub fn list_scripts(vfs: Vfs) -> Vec<(String, Mount)> {
    let mut files = ScriptFiles::new(Rc::new(vfs), true);
    files.gather(&Game::new(Default::default(), [1, 1]));
    let scripts = files
        .tree
        .below("")
        .filter_map(|(name, origin)| match origin {
            Origin::Local { mount, .. } if name.ends_with(".lua") => {
                Some((name.to_owned(), files.tree.mounts[*mount].clone()))
            }
            _ => None,
        });
    scripts.collect()
}
