//! Starts to load what a level will show, before the level is there or its scripts have run.

use shm_protocol::scene::Camera;

use crate::Game;
use crate::level::Level;

impl Game {
    /// Between levels, has the other workers load a map. If so, it is to be given to
    /// [`Self::set_map`] too.
    pub fn expect_map(&mut self, name: &str) -> bool {
        let is_new = self.level.is_none() && self.map.as_ref().is_none_or(|it| it.name != name);
        if is_new {
            (self.map, self.camera) = (None, None);
            self.show_map(name.to_owned());
        }
        is_new
    }

    /// If the next [`Self::advance`] enters the world, whose scripts can take seconds to start, puts
    /// what the first frame shows in the scene, with its likely camera. Returns whether it has.
    pub fn expect_models(&mut self) -> bool {
        let is_due = !self.is_in_world() && self.map.is_some();
        let has_viewer = |it: &&mut Level| is_due && it.has_viewer(self.replay.is_some());
        let Some(level) = self.level.as_mut().filter(has_viewer) else {
            return false;
        };
        level.entities.present(&mut self.scene);
        self.show_effects();
        if let Some(own) = self.entities().and_then(|it| it.own()) {
            self.scene.expect_view(Camera {
                origin: self.eyes_of(own),
                angles: self.controls.angles(),
                fov: self.convars.number("fov_desired"),
            });
        }
        true
    }
}
