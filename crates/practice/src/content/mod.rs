//! The practice map with its materials, models, particles and sounds, generated in Source's file formats.

mod blob;
mod cache;
mod footsteps;
mod map;
mod materials;
mod models;
mod noise;
mod particles;
#[cfg(test)]
mod tests;
mod weapon_sounds;

use std::io;
use std::path::{Path, PathBuf};

pub const MAP_NAME: &str = "practice";
/// The map for crowded scenes, with vis and without. See [`install_town`].
pub const TOWN_NAMES: [&str; 2] = ["practice_town", "practice_town_novis"];
const MAP_PATH: &str = "maps/practice.bsp";

/// An animated figure 72 units tall that faces +X, with its origin between its soles.
pub const BOT_MODEL: &str = "models/practice/bot.mdl";
/// Its arms, to merge with a view model's bones.
pub const HANDS: &str = "models/weapons/c_arms.mdl";

/// They have the paths of Garry's Mod's own, which an install brings in their place.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct WeaponModels {
    pub view: &'static str,
    pub world: &'static str,
}

pub const PISTOL: WeaponModels = WeaponModels {
    view: "models/weapons/c_pistol.mdl",
    world: "models/weapons/w_pistol.mdl",
};
pub const PHYSGUN: WeaponModels = WeaponModels {
    view: "models/weapons/c_superphyscannon.mdl",
    world: "models/weapons/w_physics.mdl",
};
pub const TOOLGUN: WeaponModels = WeaponModels {
    view: "models/weapons/c_toolgun.mdl",
    world: "models/weapons/w_toolgun.mdl",
};

/// A model that can stand on a floor.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct PropModel {
    pub path: &'static str,
    /// How far above a floor its origin is when it stands there.
    pub half_height: f32,
}

pub const CRATE: PropModel = PropModel {
    path: "models/practice/crate.mdl",
    half_height: 16.0,
};
pub const BARREL: PropModel = PropModel {
    path: "models/practice/barrel.mdl",
    half_height: 22.0,
};
pub const BALL: PropModel = PropModel {
    path: "models/practice/ball.mdl",
    half_height: 14.0,
};
/// Vehicles face +Y.
pub const SEAT: PropModel = PropModel {
    path: "models/practice/seat.mdl",
    half_height: 0.0,
};
pub const BUGGY: PropModel = PropModel {
    path: "models/practice/buggy.mdl",
    half_height: 0.0,
};

/// Relative to `sound/`.
pub const FOOTSTEP_SOUNDS: [&str; 4] = [
    "player/footsteps/concrete1.wav",
    "player/footsteps/concrete2.wav",
    "player/footsteps/concrete3.wav",
    "player/footsteps/concrete4.wav",
];

/// A path in the game directory, and what the file holds.
type File = (String, Vec<u8>);

/// Returns the game directory under `cache_dir` that holds the content, generating it unless this
/// build has done so before. Any number of processes may call it at once. It leaves no thread behind.
pub fn install(cache_dir: &Path) -> io::Result<PathBuf> {
    let folder = cache_dir.join("content");
    cache::install(&folder, env!("CONTENT_VERSION"), generate).map_err(|error| {
        let problem = format!("writing the practice map to {}: {error}", folder.display());
        io::Error::new(error.kind(), problem)
    })
}

/// Adds the town and its props to what [`install`] makes. Few want them, so they are made on demand.
pub fn install_town(cache_dir: &Path) -> io::Result<()> {
    let last = format!("maps/{}.bsp", TOWN_NAMES[0]);
    cache::add(&install(cache_dir)?, &last, generate_town)
}

pub(crate) fn town_props() -> impl Iterator<Item = PropModel> {
    models::goods::all()
}

fn generate_town() -> io::Result<Vec<File>> {
    let maps = rayon::ThreadPoolBuilder::new()
        .build_scoped(
            |thread| thread.run(),
            |pool| pool.install(map::compile_town),
        )
        .map_err(io::Error::other)?;
    Ok(models::goods::files().chain(maps).collect())
}

fn generate() -> io::Result<Vec<File>> {
    let work = || rayon::join(map::compile, materials::files);
    let (map, mut files) = rayon::ThreadPoolBuilder::new()
        .build_scoped(|thread| thread.run(), |pool| pool.install(work))
        .map_err(io::Error::other)?;
    files.extend(map);
    files.extend(particles::files());
    files.extend(models::files());
    files.extend(footsteps::files().map_err(io::Error::other)?);
    files.extend(weapon_sounds::files().map_err(io::Error::other)?);
    Ok(files)
}
