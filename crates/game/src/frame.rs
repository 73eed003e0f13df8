//! One frame: what moves, then the view of the world, then the HUD.

use draw_list::Budget;
use glam::Vec2;
use shm_protocol::scene::{Camera, Draw, Font, Pass};

use crate::commands::spaced;
use crate::{Cue, Game, Scripts};

pub const PASSES: [Pass; 4] = [Pass::Sky, Pass::World, Pass::Opaque, Pass::Translucent];
const OVERLAY_LINE_HEIGHT: f32 = 15.0;
const OVERLAY_CORNER: Vec2 = Vec2::new(8.0, 8.0);

/// The parts of a frame in which scripts draw.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Before the camera is placed.
    Start,
    /// The view of the world, which scripts are to end with [`Game::finish_world`].
    World,
    Hud,
}

impl Game {
    /// Puts a frame for the time of the last [`Self::advance`] in the scene.
    pub fn frame(&mut self, scripts: &mut impl Scripts) {
        self.frame_time = self.now.saturating_sub(self.last_frame);
        self.last_frame = self.now;
        self.configure_scene();
        if self.is_in_world() {
            self.think(scripts);
        }
        let is_drawn = !self.scene.is_congested();
        if is_drawn {
            self.scene.begin_frame(self.time());
            self.scene.begin_view(self.camera);
            self.cue(Stage::Start, scripts);
        }
        if self.is_in_world() {
            self.arrange(scripts);
            self.mix();
        }
        if is_drawn {
            self.record_frame(scripts);
        }
        self.hud.clear();
    }

    /// What does not depend on the camera.
    fn think(&mut self, scripts: &mut impl Scripts) {
        self.spread_news();
        self.show_entities();
        self.simulate_physics();
        self.place_own_player();
        self.move_solids();
        self.tell_news(scripts);
        self.hear_others(scripts);

        scripts.run(Cue::Think, self);
        self.spread_news();
    }

    /// The camera, and what depends on it.
    fn arrange(&mut self, scripts: &mut impl Scripts) {
        self.place_camera(scripts);
        self.pay_attention();
        self.arrange_weapons(scripts);

        self.animate(scripts);

        self.show_weapon_effects(scripts);
        self.show_effects();

        self.present_entities();

        self.draw_position();
        self.draw_playback();
    }

    pub(crate) fn configure_scene(&mut self) {
        (self.scene).configure(Budget::from_convars(&self.convars), self.screen);
    }

    fn cue(&mut self, stage: Stage, scripts: &mut impl Scripts) {
        if self.is_in_world() {
            scripts.run(Cue::Draw(stage), self);
        }
    }

    fn record_frame(&mut self, scripts: &mut impl Scripts) {
        self.scene.aim_view(self.camera);
        if self.camera.is_some() {
            self.cue(Stage::World, scripts);
            if !self.scene.is_world_finished() {
                PASSES.into_iter().for_each(|pass| self.draw_pass(pass));
                self.finish_world();
            }
        }
        self.scene.begin_view(None);
        self.cue(Stage::Hud, scripts);
        self.end_frame();
    }

    /// Makes a frame of one view and the overlays, without a level or scripts.
    pub(crate) fn show_alone(&mut self, camera: Option<Camera>, commands: Vec<Draw>) {
        self.configure_scene();
        self.scene.begin_frame(self.now.as_secs_f64());
        self.scene.begin_view(camera);
        self.scene
            .commands()
            .into_iter()
            .for_each(|it| it.extend_from_slice(&commands));
        self.scene.begin_view(None);
        self.end_frame();
    }

    fn end_frame(&mut self) {
        if let Some(commands) = self.scene.commands() {
            commands.append(&mut self.hud);
        }
        self.scene.end_frame();
    }

    /// That of the last frame in the world.
    pub fn camera(&self) -> Option<Camera> {
        self.camera
    }

    /// Draws a retained pass through the present camera.
    pub fn draw_pass(&mut self, pass: Pass) {
        self.animate_for(self.lens(), None);
        let Some(commands) = self.scene.commands() else {
            return;
        };
        commands.push(Draw::Pass(pass));
        let is_bare = self.map.as_ref().is_some_and(|map| map.world.is_none());
        if let (Some(replay), Some(level)) = (&self.replay, &self.level)
            && is_bare
            && pass == Pass::Opaque
        {
            replay.draw_stage(&level.entities, commands);
        }
        if pass == Pass::Translucent {
            self.draw_trails();
        }
    }

    /// Applies exposure, tone mapping and anti-aliasing to what has been drawn.
    pub fn finish_world(&mut self) {
        self.scene.finish_world();
    }

    /// Adds to the frame in progress, over all that scripts draw.
    pub fn draw(&mut self, command: Draw) {
        self.hud.push(command);
    }

    pub(crate) fn show_entities(&mut self) {
        if let Some(level) = &mut self.level {
            let delay = f64::from(self.convars.number("cl_interp"));
            (level.entities).advance_with(level.timeline.time() - delay, Some(&level.attention));
            let is_live = level.online && self.replay.is_none();
            self.outbox
                .net
                .extend(level.entities.take_paces().filter(|_| is_live));
        }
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
