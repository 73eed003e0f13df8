//! What the player can see, as the realm judges it: how often things are worth placing and posing.

use std::fmt;

use collision::{Bounds, Contents};
use formats::bsp::{Bsp, SurfaceFlags};
use glam::Vec3;
use interest::{Frustum, Occlusion, Wall};
use studio::{Rate, Viewer};

use crate::Game;

/// What is this near to the camera or the player is never put off: it may be touched, or turned to.
const NEAR: f32 = 384.0;
/// How far from a thing its shadow may be seen.
const SHADOW_REACH: f32 = 64.0;
/// How far the corners of the renderer's near plane are from the eye, at most.
const NEAR_PLANE: f32 = 16.0;

/// The world's faces that have solid space behind them. Vis trusts the same ones to hide things.
pub(crate) fn walls(bsp: &Bsp) -> Vec<Wall<()>> {
    let unseen = SurfaceFlags::SKY
        | SurfaceFlags::SKY_2D
        | SurfaceFlags::NO_DRAW
        | SurfaceFlags::TRANSLUCENT;
    let world = bsp
        .models()
        .first()
        .map_or(0, |it| it.face_count.get() as usize);
    let faces = bsp.faces().iter().take(world).filter_map(|face| {
        let flags = SurfaceFlags::from_bits_retain(bsp.face_texinfo(face).flags.get());
        (face.displacement().is_none() && !flags.intersects(unseen)).then_some(())?;
        let corners = Vec::from_iter(bsp.face_vertices(face));
        // The side that is drawn is the one from which the corners go clockwise.
        let fan = corners
            .windows(2)
            .map(|it| (it[1] - corners[0]).cross(it[0] - corners[0]));
        let normal = bsp
            .planes()
            .get(usize::from(face.plane.get()))?
            .normal
            .get();
        let front = normal * normal.dot(fan.sum()).signum();
        let behind = corners.iter().sum::<Vec3>() / corners.len() as f32 - front;
        let contents = Contents::from_bits_retain(bsp.leaves()[bsp.leaf_at(behind)].contents.get());
        (contents.contains(Contents::SOLID) && front.z < 0.9).then_some(((), front, corners))
    });
    Wall::of_faces(faces)
}

/// As of the last time that the camera was placed.
#[derive(Default)]
pub(crate) struct Attention {
    /// `None` while everything is to be treated as seen.
    frustum: Option<Frustum>,
    occlusion: Occlusion,
    /// The camera, and the player, who may be elsewhere.
    eye: Vec3,
    feet: Vec3,
    /// Pixels in a unit, at a distance of one.
    pixels: f32,
    /// Cameras that scripts have drawn from, and that of the 3D sky.
    others: Vec<Viewer>,
    pub motion_budget: usize,
    motion_error: f32,
}

impl fmt::Debug for Attention {
    fn fmt(&self, to: &mut fmt::Formatter) -> fmt::Result {
        to.write_str("Attention")
    }
}

impl Attention {
    pub fn is_on(&self) -> bool {
        self.frustum.is_some()
    }

    /// Whether something is of interest wherever the camera points.
    pub fn insists_on(&self, center: Vec3, radius: f32) -> bool {
        let reach = (NEAR + radius).powi(2);
        center
            .distance_squared(self.eye)
            .min(center.distance_squared(self.feet))
            < reach
            || self
                .others
                .iter()
                .any(|it| it.rate(center, radius) > Rate::Never)
    }

    fn with_shadow(center: Vec3, radius: f32) -> Bounds {
        Bounds::new(
            center - radius - SHADOW_REACH,
            center + radius + SHADOW_REACH,
        )
    }

    pub fn faces(&self, center: Vec3, radius: f32) -> bool {
        (self.frustum.as_ref()).is_none_or(|it| it.sees(&Self::with_shadow(center, radius)))
    }

    pub fn is_walled_off(&self, center: Vec3, radius: f32) -> bool {
        self.hides(&Self::with_shadow(center, radius))
    }

    /// From the player's camera.
    pub fn hides(&self, bounds: &Bounds) -> bool {
        self.occlusion.hides(bounds)
    }

    /// How far something may be from where it should be, unnoticed.
    pub fn tolerance(&self, center: Vec3, radius: f32) -> f32 {
        self.motion_error * (center.distance(self.eye) - radius) / self.pixels
    }
}

impl Game {
    /// Once a frame, when the camera is placed.
    pub(crate) fn pay_attention(&mut self) -> Option<()> {
        let (lens, is_on) = (
            self.main_lens(),
            self.convars.is_on("r_interest") && self.camera.is_some(),
        );
        let in_sky = self.sky_viewer();
        let level = self.level.as_mut()?;
        let attention = &mut level.attention;
        attention.frustum = is_on.then(|| lens.frustum());
        (attention.eye, attention.feet) = (lens.camera.origin, level.prediction.player.origin);
        attention.pixels = lens.pixels_in_a_unit();
        attention.motion_budget = self.convars.number("r_motion_budget") as usize;
        attention.motion_error = self.convars.number("r_motion_error");
        attention.others.clear();
        attention
            .others
            .extend(level.animations.other_viewers().chain(in_sky));
        attention.occlusion.clear();
        let walls = self.map.as_ref()?.surroundings.as_ref()?.walls();
        let view = (attention.eye, NEAR_PLANE, attention.frustum.as_ref()?);
        let most = self.convars.number("r_occluders") as usize;
        attention.occlusion.choose(walls, view, most, |()| true);
        Some(())
    }
}
