//! Starts to load what a level will show, before the level is there or its scripts have run.

use crate::Game;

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
    /// the models that the first frame shows in the scene. Returns whether it has.
    pub fn expect_models(&mut self) -> bool {
        let is_due = !self.is_in_world() && self.map.is_some();
        let level =
            (self.level.as_ref()).filter(|it| is_due && it.has_viewer(self.replay.is_some()));
        level
            .inspect(|it| it.entities.name_models_in(&mut self.scene))
            .is_some()
    }
}
