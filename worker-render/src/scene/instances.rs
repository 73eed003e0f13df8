//! Placed models, static and moving. Each has a slot among the records, which is written only when
//! the instance is in view and has changed.

use std::ops::Range;

use collision::Bounds;
use glam::{Affine3A, IVec3, UVec4, Vec3, Vec4};
use rustc_hash::FxHashMap;
use shm_protocol::scene::{ID_LIMIT, Instance, InstanceId, ModelId, Pose};

use super::figure::{Figure, Look};
use super::names::Names;
use super::records::{Record, Records};
use super::viewpoint::{Frustum, Viewpoint};
use crate::assets::rig::{self, Starts};
use crate::assets::{Assets, MaterialIndex, Model, Models, Shading};
use crate::gpu::Gpu;
use crate::gpu::arena::{Arena, Block};
use crate::map::Map;
use crate::map::model_light::ModelLight;
use crate::map::visibility::Footprint;

/// The poses of one frame follow this slot, then the realm's instances, then static props.
pub const WORLD_SLOT: u32 = 0;
const MAX_POSES: u32 = draw_list::limit::POSES;
const FIRST_MOVING: u32 = WORLD_SLOT + 1 + MAX_POSES;
pub const FIRST_PROP: u32 = FIRST_MOVING + ID_LIMIT;
/// How far an instance moves before its light is looked up again.
const RELIGHT_DISTANCE: f32 = 12.0;
/// Nothing is drawn beyond this distance from the map's origin.
const WORLD_LIMIT: f32 = 1e7;
const PROP_NOT_DRAWN: u32 = 0x4;
/// How many places' light is remembered for what scripts draw.
const REMEMBERED_PLACES: usize = 4096;

/// The light and the cubemap at a place.
#[derive(Clone, Copy)]
struct Surroundings {
    place: Vec3,
    light: ModelLight,
    cubemap: u32,
}

impl Surroundings {
    fn at(place: Vec3, bounds: &Bounds, shading: Shading, map: Option<&Map>) -> Self {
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

/// `None` if the model has no parts, or this is not a place.
fn bounds_of(model: &Model, pose: &Pose, transform: &Affine3A) -> Option<Bounds> {
    let bounds = rig::transformed(model.bounds_in(pose), transform);
    let is_near = |corner: Vec3| corner.abs().cmplt(Vec3::splat(WORLD_LIMIT)).all();
    (is_near(bounds.min) && is_near(bounds.max)).then_some(bounds)
}

fn record(figure: &Figure, near: &Surroundings, pose: Starts) -> Record {
    let mut record = Record::new(figure.transform, figure.color, near.light);
    (record.cubemap, record.pose) = (near.cubemap, pose);
    figure.player_color.inspect(|&color| record.wear(color));
    record
}

/// Sends a pose to the GPU. Without one that fits, the model has its first.
fn store(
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
struct Kept {
    surroundings: Option<Surroundings>,
    pose: Pose,
    /// Where that is on the GPU, unless it has changed.
    stored: Option<Starts>,
    block: Option<Block>,
}

struct Placed {
    figure: Figure,
    is_seen: bool,
    is_scripted: bool,
    /// The outer `None` until they are worked out.
    bounds: Option<Option<Bounds>>,
    /// The distances between which it fades away.
    fade: Range<f32>,
    baked_start: u32,
    footprint: Option<Footprint>,
    /// Boxed, to keep what culling reads close together.
    kept: Box<Kept>,
    uploaded: bool,
}

impl Placed {
    fn new(instance: &Instance, figure: Figure, kept: Box<Kept>) -> Self {
        Self {
            figure,
            is_seen: instance.scale > 0.0 && instance.color[3] > 0,
            is_scripted: instance.is_scripted,
            bounds: None,
            fade: f32::MAX..f32::MAX,
            baked_start: 0,
            footprint: None,
            kept,
            uploaded: false,
        }
    }

    fn upload(
        &mut self,
        bounds: &Bounds,
        map: Option<&Map>,
        assets: &mut Assets,
        rows: &mut Vec<UVec4>,
    ) -> Record {
        let (kept, model) = (&mut *self.kept, assets.models.get(self.figure.look.model));
        let place = self.figure.lighting_origin.unwrap_or(bounds.center());
        (kept.surroundings).take_if(|near| near.place.distance(place) >= RELIGHT_DISTANCE);
        let look_around = || Surroundings::at(place, bounds, model.geometry.shading, map);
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
        record
    }

    /// After its pose or its model has changed.
    fn reshape(&mut self) {
        (self.kept.stored, self.footprint, self.uploaded) = (None, None, false);
        self.bounds = None;
    }
}

pub struct Instances {
    pub records: Records,
    moving: Vec<Option<Placed>>,
    props: Vec<Option<Placed>>,
    /// How many models and meshes scripts have drawn in this frame, and the blocks that those have.
    poses: u32,
    blocks: Vec<Block>,
    /// By cell, and by whether the light is wanted.
    places: FxHashMap<(IVec3, bool), Surroundings>,
    rows: Vec<UVec4>,
    models_revision: u64,
}

impl Instances {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            records: records(gpu, 0),
            moving: Vec::new(),
            props: Vec::new(),
            poses: 0,
            blocks: Vec::new(),
            places: FxHashMap::default(),
            rows: Vec::new(),
            models_revision: 0,
        }
    }

    /// Places its static props, and has the rest lit by it.
    pub fn enter_map(&mut self, gpu: &Gpu, map: Option<&Map>) {
        self.props = map.map(static_props).unwrap_or_default();
        self.records = records(gpu, self.props.len());
        self.places.clear();
        for placed in self.moving.iter_mut().flatten() {
            (placed.footprint, placed.kept.surroundings, placed.uploaded) = (None, None, false);
        }
    }

    pub fn set(&mut self, id: InstanceId, instance: &Instance, mut figure: Figure) {
        if id.0 >= ID_LIMIT {
            return;
        }
        let place = id.0 as usize;
        if place >= self.moving.len() {
            self.moving.resize_with(place + 1, || None);
        }
        figure.look.dressed = (!figure.submaterials.is_empty()).then_some(FIRST_MOVING + id.0);
        let kept = self.moving[place].take().map(|mut old| {
            match old.figure.look.model == figure.look.model {
                true => figure.look.lod = old.figure.look.lod,
                false => old.reshape(),
            }
            old.kept
        });
        self.moving[place] = Some(Placed::new(instance, figure, kept.unwrap_or_default()));
    }

    pub fn set_pose(&mut self, id: InstanceId, pose: Pose) {
        if let Some(Some(placed)) = self.moving.get_mut(id.0 as usize) {
            placed.kept.pose = pose;
            placed.reshape();
        }
    }

    pub fn remove(&mut self, id: InstanceId, arena: &mut Arena) {
        let old = self.moving.get_mut(id.0 as usize).and_then(Option::take);
        (old.and_then(|it| it.kept.block).into_iter()).for_each(|block| arena.free(block));
    }

    /// Leaves the static props.
    pub fn remove_all(&mut self, arena: &mut Arena) {
        let retained = self.moving.drain(..).filter_map(|it| it?.kept.block);
        (retained.chain(self.blocks.drain(..))).for_each(|block| arena.free(block));
    }

    /// Forgets the last frame's poses, and fits the instances to the models that have arrived.
    pub fn begin_frame(&mut self, models: &Models, arena: &mut Arena) {
        self.poses = 0;
        self.blocks.drain(..).for_each(|block| arena.free(block));
        if std::mem::replace(&mut self.models_revision, models.revision) == models.revision {
            return;
        }
        for placed in self.moving.iter_mut().chain(&mut self.props).flatten() {
            let model = models.get(placed.figure.look.model);
            let bounds = bounds_of(model, &placed.kept.pose, &placed.figure.transform);
            if placed.bounds != Some(bounds) {
                placed.reshape();
            }
        }
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        (self.moving.iter().chain(&self.props).flatten()).map(|it| &it.figure)
    }

    /// The looks of the static props that have baked light.
    pub fn baked_looks(&self) -> impl Iterator<Item = Look> {
        let looks = self.props.iter().flatten().map(|it| it.figure.look);
        looks.filter(|look| look.baked)
    }

    /// Lists the instances in a frustum and in the map's latest sight, and readies them for drawing.
    pub fn gather(
        &mut self,
        (viewpoint, frustum): (&Viewpoint, &Frustum),
        map: Option<&Map>,
        assets: &mut Assets,
        found: &mut Vec<(Look, u32)>,
    ) {
        let sight = map.and_then(|map| Some((map, map.visibility.sight()?)));
        let (eye, moving) = (viewpoint.eye(), (FIRST_MOVING..).zip(&mut self.moving));
        for (slot, placed) in moving.chain((FIRST_PROP..).zip(&mut self.props)) {
            let is_shown =
                |it: &&mut Placed| it.is_seen && (viewpoint.is_indirect || !it.is_scripted);
            let Some(placed) = placed.as_mut().filter(is_shown) else {
                continue;
            };
            let (figure, pose) = (&placed.figure, &placed.kept);
            let measure = || {
                bounds_of(
                    assets.model(figure.look.model),
                    &pose.pose,
                    &figure.transform,
                )
            };
            let bounds = placed.bounds.get_or_insert_with(measure);
            let Some(bounds) = bounds.filter(|bounds| frustum.sees(bounds)) else {
                continue;
            };
            let distance = bounds.center().distance(eye) * f32::from(frustum.culls());
            let is_hidden = sight.is_some_and(|(map, sight)| {
                let locate = || map.visibility.footprint(&map.bsp, bounds);
                !sight.includes(placed.footprint.get_or_insert_with(locate))
            });
            if is_hidden || distance > placed.fade.end {
                continue;
            }
            if !std::mem::replace(&mut placed.uploaded, true) {
                let record = placed.upload(&bounds, map, assets, &mut self.rows);
                self.records.write(slot, record);
            }
            let figure = &mut placed.figure;
            // A shadow of another level would darken the model itself.
            if !viewpoint.is_indirect {
                let model = assets.model(figure.look.model);
                figure.choose_lod(model, viewpoint.units_a_pixel(distance));
            }
            let mut look = figure.look;
            look.faded |= distance > placed.fade.start;
            found.push((look, slot));
        }
    }

    pub fn can_pose(&self) -> bool {
        self.poses < MAX_POSES
    }

    /// A slot for this frame alone. `light` takes the place of the map's.
    pub fn pose(
        &mut self,
        (figure, pose): (&Figure, &Pose),
        light: Option<ModelLight>,
        map: Option<&Map>,
        assets: &mut Assets,
    ) -> Option<u32> {
        let model = assets.models.get(figure.look.model);
        let bounds = bounds_of(model, pose, &figure.transform).filter(|_| self.can_pose())?;
        let shading = light.map_or(model.geometry.shading, |_| Shading::Canvas);
        let place = figure.lighting_origin.unwrap_or(bounds.center());
        if self.places.len() == REMEMBERED_PLACES {
            self.places.clear();
        }
        let cell = (place / RELIGHT_DISTANCE).floor().as_ivec3();
        let known = self.places.entry((cell, shading == Shading::Normals));
        let mut near = *known.or_insert_with(|| Surroundings::at(place, &bounds, shading, map));
        near.light = light.unwrap_or(near.light);
        let (starts, block) = store(pose, model, &mut assets.poses, &mut self.rows);
        self.blocks.extend(block);
        self.poses += 1;
        (self.records).write(WORLD_SLOT + self.poses, record(figure, &near, starts));
        Some(WORLD_SLOT + self.poses)
    }

    fn at(&self, slot: u32) -> Option<&Placed> {
        let placed = match slot.checked_sub(FIRST_PROP) {
            Some(place) => self.props.get(place as usize),
            None => self.moving.get(slot.wrapping_sub(FIRST_MOVING) as usize),
        };
        placed?.as_ref()
    }

    /// Where a point of a gathered instance's model is in the world. A posed one is all at its centre.
    pub fn locate(&self, slot: u32, point: Vec3) -> Vec3 {
        self.at(slot).map_or(point, |placed| match placed.bounds {
            Some(Some(bounds)) if placed.kept.block.is_some() => bounds.center(),
            _ => placed.figure.transform.transform_point3(point),
        })
    }

    pub fn submaterials(&self, look: &Look) -> &[(u8, MaterialIndex)] {
        let placed = look.dressed.and_then(|slot| self.at(slot));
        placed.map_or(&[], |placed| &placed.figure.submaterials)
    }
}

fn records(gpu: &Gpu, props: usize) -> Records {
    let mut records = Records::new(gpu, FIRST_PROP as usize + props);
    let world = Record::new(Affine3A::IDENTITY, Vec4::ONE, ModelLight::neutral());
    records.write(WORLD_SLOT, world);
    records
}

fn static_props(map: &Map) -> Vec<Option<Placed>> {
    let props = map.bsp.static_props().props.iter();
    let placed = props.zip(&map.props.baked_starts).map(|(prop, baked)| {
        let instance = Instance {
            origin: prop.origin,
            rotation: collision::rotation(prop.angles),
            scale: prop.scale,
            color: prop.color,
            skin: prop.skin.try_into().unwrap_or(0),
            lighting_origin: prop.lighting_origin,
            ..Instance::new(ModelId(0))
        };
        let figure = Figure::new(&instance, map.prop_models[prop.model], &Names::default());
        let mut placed = Placed::new(&instance, figure, Box::default());
        (placed.figure.look.baked, placed.baked_start) = (baked.is_some(), baked.unwrap_or(0));
        if prop.fade.end > 0.0 {
            let is_gradual = (0.0..prop.fade.end).contains(&prop.fade.start);
            placed.fade = [prop.fade.end, prop.fade.start][usize::from(is_gradual)]..prop.fade.end;
        }
        (prop.flags & PROP_NOT_DRAWN == 0).then_some(placed)
    });
    placed.collect()
}
