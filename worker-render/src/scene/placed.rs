//! One placed model: where it is, its pose, and the light around it.

use std::ops::Range;

use collision::Bounds;
use glam::{Affine3A, UVec4, Vec3};
use shm_protocol::scene::{Instance, Pose};

use super::figure::Figure;
use super::records::Record;
use crate::assets::rig::{self, Starts};
use crate::assets::{Assets, Model, Models, Shading};
use crate::gpu::arena::{Arena, Block};
use crate::map::Map;
use crate::map::model_light::ModelLight;
use crate::map::visibility::Footprint;

/// How far an instance moves before its light is looked up again, at the least.
pub const RELIGHT_DISTANCE: f32 = 12.0;
/// Nothing is drawn beyond this distance from the map's origin.
const WORLD_LIMIT: f32 = 1e7;

/// The light and the cubemap at a place.
#[derive(Clone, Copy)]
pub struct Surroundings {
    place: Vec3,
    pub light: ModelLight,
    cubemap: u32,
}

impl Surroundings {
    pub fn at(place: Vec3, bounds: &Bounds, shading: Shading, map: Option<&Map>) -> Self {
        let top = bounds.center().with_z(bounds.max.z);
        let lit = map.filter(|_| shading == Shading::Normals);
        Self {
            place,
            light: lit.map_or_else(ModelLight::neutral, |it| {
                it.lights.at(&it.bsp, [place, top])
            }),
            cubemap: map.map_or(0, |map| map.cubemaps.nearest(place)),
        }
    }
}

/// The room that a posed and placed model takes.
#[derive(Clone, Copy, PartialEq)]
pub struct Extent {
    pub bounds: Bounds,
    /// Of a sphere with the same centre that holds it, however it is turned.
    pub diameter: f32,
    pub scale: f32,
}

impl Extent {
    /// `None` if the model has no parts, or this is not a place.
    pub fn of(model: &Model, pose: &Pose, transform: &Affine3A) -> Option<Self> {
        let own = model.bounds_in(pose);
        let bounds = rig::transformed(own, transform);
        let is_near = |corner: Vec3| corner.abs().cmplt(Vec3::splat(WORLD_LIMIT)).all();
        let (axes, size) = (transform.matrix3, own.size());
        let (x, y, z) = (axes.x_axis, axes.y_axis, axes.z_axis);
        let (a, b, c) = (x * size.x, y * size.y, z * size.z);
        // A sheared box has diagonals of four lengths.
        let diagonals = [a + b + c, a + b - c, a - b + c, b + c - a];
        let longest = |all: &[glam::Vec3A]| {
            all.iter()
                .map(|it| it.length_squared())
                .fold(0.0, f32::max)
                .sqrt()
        };
        (is_near(bounds.min) && is_near(bounds.max)).then(|| Self {
            bounds,
            diameter: longest(&diagonals),
            scale: longest(&[x, y, z]),
        })
    }
}

pub fn record(figure: &Figure, near: &Surroundings, pose: Starts) -> Record {
    let mut record = Record::new(figure.transform, figure.color, near.light);
    (record.cubemap, record.pose) = (near.cubemap, pose);
    figure.player_color.inspect(|&color| record.wear(color));
    record
}

/// Sends a pose to the GPU. Without one that fits, the model has its first.
pub fn store(
    pose: &Pose,
    model: &Model,
    arena: &mut Arena,
    rows: &mut Vec<UVec4>,
) -> (Starts, Option<Block>) {
    let starts = model.rig.takes(pose).then(|| model.rig.lay_out(pose, rows));
    match starts.and_then(|starts| Some((starts, arena.store(rows)?))) {
        Some((starts, block)) => (rig::counted_from(block.start, starts), Some(block)),
        None => (model.first_pose, None),
    }
}

/// What an instance keeps when it is placed anew.
#[derive(Default)]
pub struct Kept {
    pub surroundings: Option<Surroundings>,
    pub pose: Pose,
    /// Where that is on the GPU, unless it has changed.
    stored: Option<Starts>,
    pub block: Option<Block>,
}

pub struct Placed {
    pub figure: Figure,
    pub is_seen: bool,
    pub is_scripted: bool,
    /// The outer `None` until it is worked out.
    pub extent: Option<Option<Extent>>,
    /// The distances between which it fades away.
    pub fade: Range<f32>,
    pub baked_start: u32,
    pub footprint: Option<Footprint>,
    /// Boxed, to keep what culling reads close together.
    pub kept: Box<Kept>,
    pub uploaded: bool,
}

impl Placed {
    pub fn new(instance: &Instance, figure: Figure, kept: Box<Kept>) -> Self {
        Self {
            figure,
            is_seen: instance.scale > 0.0 && instance.color[3] > 0,
            is_scripted: instance.is_scripted,
            extent: None,
            fade: f32::MAX..f32::MAX,
            baked_start: 0,
            footprint: None,
            kept,
            uploaded: false,
        }
    }

    pub fn measure(&mut self, models: &Models) -> Option<Extent> {
        let (figure, kept) = (&self.figure, &self.kept);
        let measure = || Extent::of(models.get(figure.look.model), &kept.pose, &figure.transform);
        *self.extent.get_or_insert_with(measure)
    }

    pub fn locate(&mut self, map: &Map, bounds: Bounds) -> &Footprint {
        (self.footprint).get_or_insert_with(|| map.visibility.footprint(&map.bsp, bounds))
    }

    /// Whether its light was not taken within `reach` of where it is.
    pub fn lacks_light(&self, extent: &Extent, reach: f32) -> bool {
        let place = self
            .figure
            .lighting_origin
            .unwrap_or(extent.bounds.center());
        (self.kept.surroundings.as_ref()).is_none_or(|near| near.place.distance(place) >= reach)
    }

    pub fn upload(
        &mut self,
        (extent, relights): (&Extent, bool),
        map: Option<&Map>,
        assets: &mut Assets,
        rows: &mut Vec<UVec4>,
    ) -> Record {
        let (kept, model) = (&mut *self.kept, assets.models.get(self.figure.look.model));
        let place = self
            .figure
            .lighting_origin
            .unwrap_or(extent.bounds.center());
        kept.surroundings.take_if(|_| relights);
        let look_around = || Surroundings::at(place, &extent.bounds, model.geometry.shading, map);
        let near = kept.surroundings.get_or_insert_with(look_around);
        let pose = *kept.stored.get_or_insert_with(|| {
            (kept.block.take().into_iter()).for_each(|old| assets.poses.free(old));
            let (starts, block) = store(&kept.pose, model, &mut assets.poses, rows);
            kept.block = block;
            starts
        });
        let mut record = record(&self.figure, near, pose);
        record.baked = self.baked_start;
        record.fade_between(&self.fade);
        record.measure(extent);
        self.uploaded = true;
        record
    }

    /// After its pose or its model has changed.
    pub fn reshape(&mut self) {
        (self.kept.stored, self.footprint, self.uploaded) = (None, None, false);
        self.extent = None;
    }
}
