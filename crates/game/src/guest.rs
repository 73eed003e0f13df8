//! A game that follows another realm's: it predicts nothing, and draws only what its scripts do.

use std::time::Duration;

use shm_protocol::guest::{Glance, Layer};
use shm_protocol::scene::Draw;

use crate::entities::sane;
use crate::timeline::Timeline;
use crate::{Cue, EntityHandle, Game, Scripts, Viewpoint};

impl Game {
    /// What a guest needs to know of the last frame. `None` outside the world.
    pub fn glance(&self) -> Option<Glance> {
        let level = self.level.as_ref().filter(|_| self.is_in_world())?;
        let player = &level.prediction.player;
        Some(Glance {
            time: self.time(),
            camera: self.camera?,
            inside: self.viewpoint().inside.map(|it| it.0),
            origin: self.own_place().map_or(player.origin, |[feet, _]| feet),
            velocity: player.velocity,
            angles: self.controls.angles(),
            buttons: level.prediction.latest.command.buttons,
            on_ground: player.on_ground,
            ducked: player.ducked,
        })
    }

    /// Has the renderer draw the guests' part of a layer here.
    pub fn draw_guests(&mut self, layer: Layer) {
        (self.scene.commands().into_iter()).for_each(|it| it.push(Draw::Guests(layer)));
    }

    /// In a guest, in place of [`Self::advance`] and [`Self::frame`].
    pub fn follow(&mut self, glance: &Glance, now: Duration, scripts: &mut impl Scripts) {
        self.now = now;
        self.frame_time = now.saturating_sub(std::mem::replace(&mut self.last_frame, now));
        self.configure_scene();
        self.replay_commands(scripts);
        self.adopt(glance);
        let Some(level) = &mut self.level else {
            return;
        };
        if level.next_tick.is_none() {
            if self.map.is_none() || !level.has_viewer(self.replay.is_some()) {
                return;
            }
            level.next_tick = Some(now);
            scripts.run(Cue::Boot, self);
            for words in std::mem::take(&mut self.waiting_commands) {
                self.command(words, scripts);
            }
        }
        self.deliver_events(scripts);
        if let Some(level) = (self.level.as_mut()).filter(|it| it.next_tick <= Some(now)) {
            let next = level.next_tick.map(|due| due + level.tick_interval());
            level.next_tick = next.max(Some(now));
            scripts.run(Cue::Tick, self);
        }
        self.spread_news();
        self.show_entities();
        self.place_own_player();
        self.move_solids();
        self.tell_news(scripts);
        scripts.run(Cue::Think, self);
        self.spread_news();
        self.advance_fleeting();
        self.pay_attention();
        self.mix();
        // The sounds of animations are the game realm's to play.
        let sounds = self.outbox.audio.len();
        self.animate(scripts);
        self.mix();
        self.outbox.audio.truncate(sounds);
        if !self.scene.is_congested() {
            self.record_layers(glance, scripts);
        }
        self.hud.clear();
    }

    fn adopt(&mut self, glance: &Glance) -> Option<()> {
        let level = self.level.as_mut().filter(|_| glance.time.is_finite())?;
        level.timeline = Timeline::default();
        level.animations.is_guests = true;
        level.timeline.observe(glance.time, self.now);
        let mut player = level.prediction.player;
        (player.origin, player.velocity) = (glance.origin.map(sane), glance.velocity.map(sane));
        (player.on_ground, player.ducked) = (glance.on_ground, glance.ducked);
        level.prediction.place(player);
        let latest = &mut level.prediction.latest;
        latest.old_buttons = std::mem::replace(&mut latest.command.buttons, glance.buttons);
        latest.time = glance.time;
        let inside = glance.inside.map(EntityHandle);
        level.eyes.viewpoint = Viewpoint {
            origin: glance.camera.origin,
            angles: glance.camera.angles,
            fov: glance.camera.fov,
            inside,
        };
        (level.entities).put_camera_in(inside.map_or(0, EntityHandle::index));
        self.camera = Some(glance.camera);
        self.controls.look(glance.angles.map(sane));
        Some(())
    }

    fn record_layers(&mut self, glance: &Glance, scripts: &mut impl Scripts) {
        self.scene.begin_frame(glance.time);
        for layer in Layer::ALL {
            let is_flat = matches!(layer, Layer::Hud | Layer::Panels);
            self.scene.begin_view(self.camera.filter(|_| !is_flat));
            scripts.run(Cue::Layer(layer), self);
        }
        self.scene.end_frame();
    }
}
