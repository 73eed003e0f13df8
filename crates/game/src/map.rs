//! What the simulation keeps of a map.

use collision::catalog::Catalog;
use collision::movement::{Settings, nearest_free_spot};
use collision::{Bounds, SpawnPoint, World, mask};
use formats::bsp::Bsp;
use glam::Vec3;
use shm_protocol::effects::Effect;
use vfs::Vfs;

use crate::effects::placed;
use crate::entities::Values;
use crate::offline;

/// A spawn point with walls this near on every side is in a cell.
const CELL_RADIUS: f32 = 128.0;

#[derive(Debug, thiserror::Error)]
pub enum MapError {
    #[error(transparent)]
    File(#[from] vfs::Error),
    #[error(transparent)]
    Collision(#[from] formats::Error),
}

#[derive(Debug, Default)]
pub struct Map {
    pub(crate) name: String,
    /// `None` if the map could not be loaded.
    pub(crate) world: Option<World>,
    /// The static props' files that were not there.
    pub(crate) lacking: Vec<String>,
    pub(crate) catalog: Catalog,
    pub(crate) spawn: SpawnPoint,
    /// The entities to show offline, with their models.
    pub(crate) scenery: Vec<(String, Values)>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) surroundings: Option<crate::scene::Surroundings>,
    pub(crate) soundscapes: Vec<crate::sounds::Zone>,
}

impl Map {
    /// Loads a mounted map, or one at an absolute path.
    pub fn load(vfs: &Vfs, name: &str) -> Result<Self, MapError> {
        let bsp = vfs.open_map(name)?;
        let mut lacking = Vec::new();
        let mut world = World::from_map(&bsp, |path| {
            let file = vfs.file(path);
            lacking.extend(file.is_none().then(|| path.to_owned()));
            file?.read().ok()
        })?;
        let catalog = Catalog::new(&bsp, &mut world, |path| vfs.read(path).ok())?;
        let spawns = collision::spawn_points(&bsp, &world);
        let spawn = spawns.first().copied().unwrap_or_default();
        Ok(Self {
            name: name.to_owned(),
            spawn: way_out(&bsp, &world, spawn.origin).unwrap_or(spawn),
            effects: placed::read(bsp.entities(), &world),
            world: Some(world),
            soundscapes: crate::sounds::Zone::read_all(&bsp),
            catalog,
            lacking,
            scenery: offline::scenery(bsp.entities()),
            surroundings: Some(crate::scene::Surroundings::new(bsp)),
        })
    }

    /// Stands in for a server's map that could not be loaded. Only the server moves the player.
    pub fn absent(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }
}

/// Some maps spawn players in a dark cell and teleport them out, which takes a server. This finds
/// where they would arrive.
fn way_out(bsp: &Bsp, world: &World, spawn: Vec3) -> Option<SpawnPoint> {
    let hull = Settings::SANDBOX.standing_hull;
    let waist = spawn + hull.center();
    let is_walled = |side: Vec3| {
        let end = waist + side * CELL_RADIUS;
        world.trace_ray(waist, end, mask::PLAYER_SOLID).hit()
    };
    let sides = [Vec3::X, Vec3::Y, Vec3::NEG_X, Vec3::NEG_Y];
    if !sides.into_iter().all(is_walled) {
        return None;
    }
    let mut teleports = (bsp.entities()).filter(|entity| entity.class() == "trigger_teleport");
    let target = teleports.find_map(|teleport| {
        let model = bsp.models().get(teleport.brush_model()?)?;
        let volume = Bounds::new(model.mins.get(), model.maxs.get());
        let holds_player = volume.contains(waist - teleport.origin());
        teleport.get("target").filter(|_| holds_player)
    })?;
    let exit = (bsp.entities()).find(|entity| entity.get("targetname") == Some(target))?;
    Some(SpawnPoint {
        origin: nearest_free_spot(world, exit.origin(), hull)?,
        angles: exit.angles().with_z(0.0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_player_does_not_start_in_a_teleporting_cell() {
        let Some(path) = corpus::path("bsp/neotokyo/maps/ntre_shooting_tut.bsp") else {
            return;
        };
        let map = Map::load(&Vfs::default(), path.to_str().unwrap()).unwrap();
        // The map's `spawn_location`.
        assert_eq!(map.spawn.origin, Vec3::new(0.0, 0.0, 4.0));
    }
}
