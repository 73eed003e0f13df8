//! What the scenario runner and the recorder need of the game.

use glam::Vec3;
use shm_protocol::observation::Audit;

use crate::Game;

impl Game {
    /// Points the view. With `hold`, neither keys nor the server turn it until the next call.
    pub fn aim(&mut self, angles: Vec3, hold: bool) {
        self.controls.is_pinned = false;
        self.controls.look(angles);
        self.controls.is_pinned = hold;
    }

    pub fn commands_made(&self) -> u32 {
        self.commands_made
    }

    pub fn audit(&mut self) -> Audit {
        let mut audit = Audit {
            in_world: self.is_in_world(),
            commands_made: self.commands_made,
            angles: self.controls.angles(),
            console_buttons: self.controls.take_console_buttons(),
            altered_buttons: std::mem::take(&mut self.controls.altered_buttons),
            withheld_keys: self.controls.withheld.drain(..).collect(),
            ..Audit::default()
        };
        if let Some(level) = &mut self.level {
            audit.snapshot_tick = level.snapshot_tick;
            audit.position = level.prediction.player.origin;
            audit.culled = level.entities.culled().collect();
            audit.corrections = level.prediction.corrections.drain(..).collect();
        }
        audit
    }
}
