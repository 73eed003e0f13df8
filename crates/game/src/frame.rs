//! One frame: the view of the world, then the HUD.

use std::time::Duration;

use draw_list::Budget;
use glam::Vec2;
use shm_protocol::scene::{Camera, Draw, Font};
use shm_protocol::sound::ToAudio;

use crate::commands::spaced;
use crate::{Cue, Game, Scripts, sounds};

const OVERLAY_LINE_HEIGHT: f32 = 15.0;
const OVERLAY_CORNER: Vec2 = Vec2::new(8.0, 8.0);
/// Sounds that may wait in the outbox. No mixer has more voices.
const SOUND_LIMIT: usize = 256;

impl Game {
    /// Puts a frame for the time of the last [`Self::advance`] in the scene.
    pub fn frame(&mut self, scripts: &mut impl Scripts) {
        self.frame_time = self.now.saturating_sub(self.last_frame);
        self.last_frame = self.now;
        if self.is_in_world() {
            self.move_view();
            self.show_effects();
            self.run_scripts(scripts);
            self.draw_position();
            self.draw_playback();
        }
        self.configure_scene();
        if !self.scene.is_congested() {
            self.record_frame(scripts);
        }
        self.hud.clear();
    }

    pub(crate) fn configure_scene(&mut self) {
        (self.scene).configure(Budget::from_convars(&self.convars), self.screen);
    }

    fn record_frame(&mut self, scripts: &mut impl Scripts) {
        let is_in_world = self.is_in_world();
        let mut cue = |cue, game: &mut Self| {
            if is_in_world {
                scripts.run(cue, game);
            }
        };
        self.scene.begin_frame(self.time());
        if self.camera.is_some() {
            self.scene.begin_view(self.camera);
            cue(Cue::Draw("PreRender"), self);
            let mut stage = 0;
            while let Some(hook) = self.draw_world(&mut stage) {
                cue(Cue::Draw(hook), self);
            }
            self.scene
                .commands()
                .into_iter()
                .for_each(|it| it.push(Draw::Finish));
            cue(Cue::Draw("RenderScreenspaceEffects"), self);
            cue(Cue::Draw("PostDrawEffects"), self);
        }
        self.scene.begin_view(None);
        if self.convars.is_on("cl_drawhud") {
            cue(Cue::PaintHud, self);
        }
        cue(Cue::Draw("PostRender"), self);
        if let Some(commands) = self.scene.commands() {
            commands.append(&mut self.hud);
        }
        self.scene.end_frame();
    }

    /// Adds to the frame in progress, over all that scripts draw.
    pub fn draw(&mut self, command: Draw) {
        self.hud.push(command);
    }

    /// Plays a sound in the player's head.
    pub fn play_sound(&mut self, name: String) {
        if self.outbox.audio.len() < SOUND_LIMIT {
            let sound = sounds::interface(name);
            self.outbox.audio.push(ToAudio::Play(sound));
        }
    }

    fn move_view(&mut self) {
        let Some(level) = &mut self.level else {
            return;
        };
        let delay = f64::from(self.convars.number("cl_interp"));
        (level.entities).show(level.timeline.time() - delay, &mut self.scene);

        let to_go = (level.next_tick).map_or(Duration::ZERO, |next| next.saturating_sub(self.now));
        let part = 1.0 - to_go.div_duration_f32(level.tick_interval()).min(1.0);
        let origin = level.prediction.eyes(part, &level.settings);
        let origin = self.move_camera().unwrap_or(origin);
        let angles = self.controls.angles();
        let fov = self.convars.number("fov_desired");
        self.camera = Some(Camera {
            origin,
            angles,
            fov,
        });
        self.outbox.audio.push(ToAudio::Listener { origin, angles });
    }

    fn run_scripts(&mut self, scripts: &mut impl Scripts) {
        let chat = (self.level.as_mut()).map(|level| std::mem::take(&mut level.chat));
        for line in chat.iter().flatten() {
            scripts.run(Cue::Chat(line), self);
        }
        scripts.run(Cue::Think, self);
    }

    /// The overlay of `cl_showpos`.
    fn draw_position(&mut self) {
        let Some(level) = (self.level.as_ref()).filter(|_| self.convars.is_on("cl_showpos")) else {
            return;
        };
        let player = &level.prediction.player;
        let lines = [
            format!("pos: {}", spaced(player.origin)),
            format!("ang: {}", spaced(self.controls.angles())),
            format!("vel: {:.2}", player.velocity.length()),
        ];
        self.draw_overlay(OVERLAY_CORNER, lines);
    }

    pub(crate) fn draw_overlay(&mut self, corner: Vec2, lines: impl IntoIterator<Item = String>) {
        let Some(font) = self.scene.font(&Font {
            family: "DejaVu Sans Mono".to_owned(),
            size: OVERLAY_LINE_HEIGHT,
            outline: true,
            ..Font::default()
        }) else {
            return;
        };
        let rows = (0_u8..).zip(lines);
        self.hud.extend(rows.map(|(row, text)| Draw::Text {
            font,
            at: corner + Vec2::Y * f32::from(row) * OVERLAY_LINE_HEIGHT,
            color: [u8::MAX; 4],
            text,
        }));
    }
}
