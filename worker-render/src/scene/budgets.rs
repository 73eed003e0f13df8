//! What decides, beyond the frustum and the PVS, whether something is worth drawing in a shot: its size
//! on the screen, the frame's budgets, and the walls in front of it.

use collision::Bounds;
use glam::Vec3;
use interest::{Budget, Gauge};

use super::placed::RELIGHT_DISTANCE;
use super::{Scene, Shot, ViewIndex};
use crate::assets::MaterialIndex;
use crate::gpu::programs::Features;
use crate::gpu::state::State;
use crate::settings::Interest;

/// A model's light is looked up again when it has moved this many pixels, or else this many units.
const RELIGHT_PIXELS: f32 = 16.0;
const FURTHEST_RELIGHT: f32 = 192.0;

#[derive(Default)]
pub struct Budgets {
    pub shadows: Budget,
    pub particles: Budget,
    pub ropes: Budget,
    pub relights: Budget,
}

impl Budgets {
    /// After a frame that shows the world.
    fn end_frame(&mut self, limits: &Interest) {
        self.shadows.end_frame(limits.shadow_budget);
        self.particles.end_frame(limits.particle_budget);
        self.ropes.end_frame(limits.rope_budget);
        self.relights.end_frame(limits.relight_budget);
    }

    pub fn relight_reach(&self, units_a_pixel: f32) -> f32 {
        let reach = RELIGHT_PIXELS * units_a_pixel * self.relights.pressure();
        reach.clamp(RELIGHT_DISTANCE, FURTHEST_RELIGHT)
    }
}

impl Scene {
    /// With the player's camera, once a frame. Shadows and mirrors take their levels of detail from it.
    pub fn look_through(&mut self, gauge: Gauge) {
        self.main_gauge = Some(gauge);
        self.budgets.end_frame(&self.interest());
    }

    /// With nothing left out, if culling is off.
    pub fn interest(&self) -> Interest {
        [Interest::NONE, self.settings.interest][usize::from(self.settings.culling)]
    }

    /// What sizes in a view are measured by, and the least that is drawn.
    pub fn gauge(&self, view: ViewIndex) -> (Gauge, f32) {
        (
            self.lists.gauges[view.0 as usize],
            self.viewpoint(view).smallest,
        )
    }

    /// Has the map's latest sight be the shot's again.
    pub fn recall_sight(&mut self, shot: &Shot) {
        if let Some((map, (from, zone))) = self.map.as_mut().zip(shot.sight) {
            (map.visibility).look(&map.bsp, &self.assets.materials, from, zone);
        }
    }

    /// For a shot whose world is in the depth buffer: lets the walls hide things, until the next call.
    pub fn raise_walls(&mut self, shot: &mut Shot) {
        let (viewpoint, most) = (self.viewpoint(shot.view), self.interest().occluders);
        let is_whole = !viewpoint.features.contains(Features::CLIP)
            && self.only_material.is_empty()
            && self.batches.as_ref().is_none_or(|it| !it.ignores_depth);
        let (lens, materials) = (viewpoint.projection, &self.assets.materials);
        let Some(map) = self
            .map
            .as_ref()
            .filter(|_| is_whole && most > 0 && lens.w_axis.w == 0.0)
        else {
            return;
        };
        shot.is_walled = true;
        if self.lists.walled.replace(shot.view) == Some(shot.view) {
            return;
        }
        let near = lens.inverse().project_point3(Vec3::ONE).length();
        let is_opaque = |&index: &MaterialIndex| {
            let material = &materials[index];
            let state = State {
                cull: State::OPAQUE.cull,
                ..material.state
            };
            material.is_solid() && state == State::OPAQUE
        };
        (self.occlusion).choose(&map.walls, (shot.eye, near, &shot.frustum), most, is_opaque);
    }

    #[inline]
    pub fn is_walled_off(&self, shot: &Shot, bounds: &Bounds) -> bool {
        shot.is_walled && self.occlusion.hides(bounds)
    }
}
