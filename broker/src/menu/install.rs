//! Mounts the install that the player names in the menu.
//!
//! What is mounted, every worker can read, and an install's `gameinfo.txt` can mount anything. The
//! window is not trusted, so the folder must be one that no worker, server or addon could have made.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;

use shm_protocol::menu::{Folder, News, Page};
use shm_protocol::setup::Role;
use tier::folders::Folders;
use tier::mounts::MountTable;
use tier::privilege::Origin;

use crate::Target;
use crate::downloads::open_store;
use crate::main_loop::Broker;

const GAME_FOLDER: &str = "garrysmod";
const GAME_FILE: &str = "gameinfo.txt";
/// A longer path would not survive the configuration.
const PATH_BYTES: usize = 1024;

/// Plans the mounts anew, around this install.
pub type Planner = Arc<dyn Fn(&str) -> anyhow::Result<MountTable> + Send + Sync>;
pub type Mounting = JoinHandle<Option<(String, MountTable)>>;

impl Broker {
    pub(super) fn choose_install(&mut self, written: String) {
        let Some(plan) = self.menu.planner.clone() else {
            return self.tell_menu(News::Folder(Folder::Refused));
        };
        if self.menu.mounting.is_some() {
            return;
        }
        let folders = self.launch.folders.clone();
        // A disk can be slow, and the workers must be watched meanwhile.
        let mounting = std::thread::Builder::new().spawn(move || {
            let install = admit(&written, std::env::home_dir().as_deref(), &folders)?;
            let table = plan(&install).inspect_err(|error| tracing::warn!("{error:#}"));
            Some((install, table.ok()?))
        });
        self.menu.mounting = mounting.ok();
        let news = self
            .menu
            .mounting
            .as_ref()
            .map_or(Folder::Refused, |_| Folder::Mounting);
        self.tell_menu(News::Folder(news));
    }

    pub(super) fn finish_mounting(&mut self) {
        let Some(mounting) = self.menu.mounting.take_if(|it| it.is_finished()) else {
            return;
        };
        let Ok(Some((install, mut table))) = mounting.join() else {
            tracing::info!("the folder that was chosen is not an install that may be mounted");
            return self.tell_menu(News::Folder(Folder::Refused));
        };
        tracing::info!("the install is now {install}");
        let _ = (self.console.variables).set("game_path", &install, Origin::Player);
        self.console.changed = true;
        // Landlock cannot widen, so every worker starts again.
        let _ = self.play(Target::Nothing);
        table.roots.extend(open_store(&self.launch.folders));
        self.launch.mounts = table;
        self.workers.replace(Role::Render);
        self.forget(Role::Render);
        self.tell_menu(News::Open(Page::Setup));
    }
}

/// The game directory that `written` names or holds, with links resolved.
fn admit(written: &str, home: Option<&Path>, own: &Folders) -> Option<String> {
    let written = written.trim().trim_matches(['"', '\'']);
    let path = match written.strip_prefix("~/") {
        Some(rest) => home?.join(rest),
        None => Some(PathBuf::from(written)).filter(|path| path.is_absolute())?,
    };
    let is_game =
        |folder: &Path| (folder.join(GAME_FILE).symlink_metadata()).is_ok_and(|it| it.is_file());
    let is_named = |path: &Path, name| {
        path.file_name()
            .is_some_and(|it| it.eq_ignore_ascii_case(name))
    };
    let candidates = [path.join(GAME_FOLDER), path].into_iter();
    let game = (candidates.flat_map(std::fs::canonicalize))
        .find(|folder| is_named(folder, GAME_FOLDER) && is_game(folder))?;

    let written_by_workers = [own.cache.clone(), own.data(), own.settings(), own.guests()];
    let is_ours =
        (written_by_workers.iter().flat_map(std::fs::canonicalize)).any(|it| game.starts_with(it));
    // Such as a game's `download`, `data` or `addons`.
    let is_a_strangers =
        (game.ancestors().skip(1)).any(|it| is_game(it) || is_named(it, "workshop"));
    let text = game
        .to_str()
        .filter(|it| it.len() <= PATH_BYTES && !it.contains(char::is_control))?;
    (!is_ours && !is_a_strangers).then(|| text.to_owned())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn only_an_install_that_no_stranger_could_have_made_is_admitted() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let own = Folders::locate(Some(&root.join("home"))).unwrap();
        let install = |path: &str| {
            let game = root.join(path).join(GAME_FOLDER);
            std::fs::create_dir_all(&game).unwrap();
            std::fs::write(game.join(GAME_FILE), "").unwrap();
            game
        };
        let admitted = |path: &str| admit(path, Some(&root), &own).map(PathBuf::from);

        let real = install("Мои игры/Garry's Mod");
        for written in [
            "~/Мои игры/Garry's Mod/",
            &format!(" \"{}\"\n", real.display()),
        ] {
            assert_eq!(admitted(written).as_ref(), Some(&real), "{written}");
        }
        let planted = [
            "home/data",
            "home/cache/render",
            "home/cache/store/server",
            "home/realms/v1/owner",
            "home/settings/v1",
            "Мои игры/Garry's Mod/garrysmod/download",
            "steamapps/workshop/content/4000/1",
            "two\nlines",
        ];
        for (number, path) in planted.into_iter().enumerate() {
            symlink(install(path), root.join(number.to_string())).unwrap();
            assert_eq!(admitted(&format!("~/{path}")), None, "{path}");
            assert_eq!(admitted(&format!("~/{number}")), None, "a link to {path}");
        }
        std::fs::create_dir_all(root.join("linked/garrysmod")).unwrap();
        symlink(
            root.join("home/data/garrysmod").join(GAME_FILE),
            root.join("linked/garrysmod").join(GAME_FILE),
        )
        .unwrap();
        for other in [
            "",
            "~/",
            "~/missing",
            "~/linked",
            "Мои игры/Garry's Mod",
            "~/\0",
        ] {
            assert_eq!(admitted(other), None, "{other}");
        }
    }
}
