//! The zoom and roll of `gmod_camera`, which its script keeps in DT variables and predicts.

use protocol::entity::Value;
use protocol::user_command::UserCommand;
use weapons::{ATTACK2, RELOAD};

use crate::server::level::Level;

/// Degrees for a mouse count in a second.
const ZOOM_RATE: f32 = 6.6;
const ROLL_RATE: f32 = 1.65;
const USUAL_ZOOM: f32 = 75.0;

#[derive(Clone, Copy, Default)]
pub(super) struct Lens {
    /// `None` is the player's own field of view.
    zoom: Option<f32>,
    roll: f32,
}

impl Level {
    /// Runs a command, if there is one, for the camera with this entity index.
    pub(super) fn focus(
        &mut self,
        slot: usize,
        camera: usize,
        command: Option<&UserCommand>,
    ) -> Option<()> {
        let usual = self.userinfo(slot, "fov_desired");
        let usual = usual
            .and_then(tier::convars::parse_number)
            .unwrap_or(USUAL_ZOOM);
        let (buttons, mouse) = command.map_or((0, [0; 2]), |it| (it.buttons, it.mouse));
        let [across, down] = mouse.map(|it| f32::from(it) * self.info.tick_interval);
        let lens = &mut self.armoury.by_slot.get_mut(&slot)?.lens;
        if buttons & ATTACK2 != 0 {
            lens.zoom = Some((lens.zoom.unwrap_or(usual) + down * ZOOM_RATE).clamp(0.1, 175.0));
            lens.roll += across * ROLL_RATE;
        }
        if buttons & RELOAD != 0 {
            (lens.zoom, lens.roll) = (lens.zoom.filter(|_| buttons & ATTACK2 != 0), 0.0);
        }
        let values = [
            ("m_GMOD_float.000", Value::Float(lens.zoom.unwrap_or(usual))),
            ("m_GMOD_float.001", Value::Float(lens.roll)),
        ];
        self.set_props(camera, &values);
        Some(())
    }
}
