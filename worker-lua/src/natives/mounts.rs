//! What is mounted, for `engine.GetGames` and `engine.GetAddons`.

use tier::mounts::{Mount, MountKind, Provenance};

use super::Library;
use super::tree::{Item, Tree};
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[("engine.list_games", games), ("engine.list_addons", addons)];

/// The games that can be mounted: Steam's number, the folder and the title.
const GAMES: [(u32, &str, &str); 12] = [
    (220, "hl2", "Half-Life 2"),
    (240, "cstrike", "Counter-Strike"),
    (280, "hl1", "Half-Life: Source"),
    (300, "dod", "Day of Defeat"),
    (320, "hl2mp", "Half-Life 2: Deathmatch"),
    (360, "hl1mp", "Half-Life Deathmatch: Source"),
    (400, "portal", "Portal"),
    (440, "tf", "Team Fortress 2"),
    (500, "left4dead", "Left 4 Dead"),
    (550, "left4dead2", "Left 4 Dead 2"),
    (620, "portal2", "Portal 2"),
    (730, "csgo", "Counter-Strike: Global Offensive"),
];

fn games(call: &mut Call<'_>) -> Outcome {
    let mut list = Tree::default();
    for (depot, folder, title) in GAMES {
        let mut ids = call.host.files.vfs.mounts().flat_map(|it| &it.path_ids);
        let is_mounted = ids.any(|id| id.eq_ignore_ascii_case(folder));
        list.open_next();
        list.set("depot", Item::Number(depot.into()));
        list.set("folder", folder);
        list.set("title", title);
        for key in ["mounted", "installed", "owned"] {
            list.set(key, Item::Bool(is_mounted));
        }
        list.close();
    }
    call.host.tree = list;
    Ok(())
}

/// Steam names an item's folder after its number.
fn workshop_id(mount: &Mount) -> &str {
    let names = mount.path.iter().rev().take(2);
    let mut names = names.filter_map(|name| name.to_str()?.split('.').next());
    let id = names.find(|name| name.len() > 5 && name.parse::<u64>().is_ok());
    id.unwrap_or("0")
}

/// The packed addons. Their places on disk are the player's business, and are not told.
fn addons(call: &mut Call<'_>) -> Outcome {
    let (vfs, mut list) = (&call.host.files.vfs, Tree::default());
    let late = vfs.late_mounts();
    for mount in vfs.mounts().chain(&late) {
        let (MountKind::Gma, Provenance::Addon(title)) = (mount.kind, &mount.provenance) else {
            continue;
        };
        let models = vfs.only(mount).walk("models").into_iter();
        let models = models.filter(|path| path.ends_with(".mdl")).count();
        let size = mount.path.metadata().map_or(0, |about| about.len());
        let name = mount.path.file_name().unwrap_or_default().to_string_lossy();
        list.open_next();
        list.set("title", title.as_str());
        list.set("wsid", workshop_id(mount));
        list.set("file", format!("addons/{name}").as_str());
        list.set("tags", "");
        list.set("models", Item::Number(models as f64));
        list.set("size", Item::Number(size as f64));
        for key in ["updated", "timeadded"] {
            list.set(key, Item::Number(0.0));
        }
        for key in ["mounted", "downloaded"] {
            list.set(key, Item::Bool(true));
        }
        list.close();
    }
    call.host.tree = list;
    Ok(())
}
