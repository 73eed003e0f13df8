//! Placed models, static and moving. Each has a slot among the records, which is written only when
//! the instance is in view and has changed.

use glam::{Affine3A, IVec3, UVec4, Vec3, Vec4};
use interest::{Frustum, Gauge};
use rustc_hash::FxHashMap;
use shm_protocol::scene::{ID_LIMIT, Instance, InstanceId, ModelId, Pose};

use super::figure::{Figure, Look};
use super::impostors::MOST_CONTRAPTIONS;
use super::names::Names;
use super::placed::{Extent, Placed, RELIGHT_DISTANCE, Surroundings, record, store};
use super::records::{Record, Records};
use super::viewpoint::Viewpoint;
use crate::assets::{Assets, MaterialIndex, Models, Shading};
use crate::gpu::Gpu;
use crate::gpu::arena::{Arena, Block};
use crate::map::Map;
use crate::map::model_light::ModelLight;

/// The poses of one frame follow this slot, then contraptions' impostors, the realm's instances and
/// static props.
pub const WORLD_SLOT: u32 = 0;
const MAX_POSES: u32 = draw_list::limit::POSES;
pub const FIRST_CONTRAPTION: u32 = WORLD_SLOT + 1 + MAX_POSES;
pub const FIRST_MOVING: u32 = FIRST_CONTRAPTION + MOST_CONTRAPTIONS;
pub const FIRST_PROP: u32 = FIRST_MOVING + ID_LIMIT;
const PROP_NOT_DRAWN: u32 = 0x4;
/// How many places' light is remembered for what scripts draw.
const REMEMBERED_PLACES: usize = 4096;

/// The slots that have changed, each once, in the order in which they did.
#[derive(Default)]
struct Changes {
    slots: std::collections::VecDeque<u32>,
    is_listed: Vec<bool>,
}

fn note(changes: &mut Option<Changes>, slot: u32) {
    if let Some(Changes { slots, is_listed }) = changes {
        is_listed.resize(is_listed.len().max(slot as usize + 1), false);
        if !std::mem::replace(&mut is_listed[slot as usize], true) {
            slots.push_back(slot);
        }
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
    changes: Option<Changes>,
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
            changes: None,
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
        note(&mut self.changes, FIRST_MOVING + id.0);
    }

    pub fn set_pose(&mut self, id: InstanceId, pose: Pose) {
        if let Some(Some(placed)) = self.moving.get_mut(id.0 as usize) {
            std::mem::replace(&mut placed.kept.pose, pose).recycle();
            placed.reshape();
            note(&mut self.changes, FIRST_MOVING + id.0);
        }
    }

    pub fn remove(&mut self, id: InstanceId, arena: &mut Arena) {
        let old = self.moving.get_mut(id.0 as usize).and_then(Option::take);
        if old.is_some() {
            note(&mut self.changes, FIRST_MOVING + id.0);
        }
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
        let moving = (FIRST_MOVING..).zip(&mut self.moving);
        for (slot, placed) in moving.chain((FIRST_PROP..).zip(&mut self.props)) {
            let Some(placed) = placed else {
                continue;
            };
            let model = models.get(placed.figure.look.model);
            let extent = Extent::of(model, &placed.kept.pose, &placed.figure.transform);
            if placed.extent != Some(extent) {
                placed.reshape();
                note(&mut self.changes, slot);
            }
        }
    }

    pub fn figures(&self) -> impl Iterator<Item = &Figure> {
        (self.moving.iter().chain(&self.props).flatten()).map(|it| &it.figure)
    }

    /// All that are, or may be, in use.
    pub fn slots(&self) -> impl Iterator<Item = u32> + use<> {
        let [moving, props] = [&self.moving, &self.props].map(|it| it.len() as u32);
        (FIRST_MOVING..FIRST_MOVING + moving).chain(FIRST_PROP..FIRST_PROP + props)
    }

    /// To begin with, every instance counts as changed.
    pub fn track_changes(&mut self, is_tracked: bool) {
        self.changes = is_tracked.then(Changes::default);
        self.slots().for_each(|slot| note(&mut self.changes, slot));
    }

    pub fn next_change(&mut self) -> Option<u32> {
        let changes = self.changes.as_mut()?;
        let slot = changes.slots.pop_front()?;
        changes.is_listed[slot as usize] = false;
        Some(slot)
    }

    /// The looks of the static props that have baked light.
    pub fn baked_looks(&self) -> impl Iterator<Item = Look> {
        let looks = self.props.iter().flatten().map(|it| it.figure.look);
        looks.filter(|look| look.baked)
    }

    /// Has an instance's record sent if it has changed. Returns whether its light was looked up, which
    /// it is unless that was done within `reach`.
    pub fn ready(&mut self, slot: u32, reach: f32, map: Option<&Map>, assets: &mut Assets) -> bool {
        let placed = find(&mut self.moving, &mut self.props, slot).filter(|it| !it.uploaded);
        let Some((extent, placed)) = placed.and_then(|it| Some((it.measure(&assets.models)?, it)))
        else {
            return false;
        };
        let relights = placed.lacks_light(&extent, reach);
        let record = placed.upload((&extent, relights), map, assets, &mut self.rows);
        self.records.write(slot, record);
        relights
    }

    /// Lists those of some instances that are in a frustum and in the map's latest sight, and have
    /// enough pixels, and readies them for drawing.
    pub fn gather(
        &mut self,
        slots: impl Iterator<Item = u32>,
        (viewpoint, frustum, (gauge, smallest)): (&Viewpoint, &Frustum, (Gauge, f32)),
        map: Option<&Map>,
        assets: &mut Assets,
        found: &mut Vec<(Look, u32)>,
    ) {
        let sight = map.and_then(|map| Some((map, map.visibility.sight()?)));
        let eye = viewpoint.eye();
        for slot in slots {
            let is_shown =
                |it: &&mut Placed| it.is_seen && (viewpoint.is_indirect || !it.is_scripted);
            let Some(placed) = self.at_mut(slot).filter(is_shown) else {
                continue;
            };
            let extent = placed.measure(&assets.models);
            let Some(Extent {
                bounds, diameter, ..
            }) = extent.filter(|it| frustum.sees(&it.bounds))
            else {
                continue;
            };
            let distance = bounds.center().distance(eye) * f32::from(frustum.culls());
            let is_hidden = smallest > 0.0 && diameter < smallest * gauge.at(bounds.center())
                || sight.is_some_and(|(map, sight)| !sight.includes(placed.locate(map, bounds)));
            if is_hidden || distance > placed.fade.end {
                continue;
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
            if !placed.uploaded {
                self.ready(slot, RELIGHT_DISTANCE, map, assets);
            }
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
        let extent = Extent::of(model, pose, &figure.transform);
        let bounds = extent.filter(|_| self.can_pose())?.bounds;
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

    pub fn at_mut(&mut self, slot: u32) -> Option<&mut Placed> {
        find(&mut self.moving, &mut self.props, slot)
    }

    pub fn at(&self, slot: u32) -> Option<&Placed> {
        let placed = match slot.checked_sub(FIRST_PROP) {
            Some(place) => self.props.get(place as usize),
            None => self.moving.get(slot.wrapping_sub(FIRST_MOVING) as usize),
        };
        placed?.as_ref()
    }

    /// Where a point of a gathered instance's model is in the world. A posed one is all at its centre.
    pub fn locate(&self, slot: u32, point: Vec3) -> Vec3 {
        self.at(slot).map_or(point, |placed| match placed.extent {
            Some(Some(extent)) if placed.kept.block.is_some() => extent.bounds.center(),
            _ => placed.figure.transform.transform_point3(point),
        })
    }

    pub fn submaterials(&self, look: &Look) -> &[(u8, MaterialIndex)] {
        let placed = look.dressed.and_then(|slot| self.at(slot));
        placed.map_or(&[], |placed| &placed.figure.submaterials)
    }
}

fn find<'a>(
    moving: &'a mut [Option<Placed>],
    props: &'a mut [Option<Placed>],
    slot: u32,
) -> Option<&'a mut Placed> {
    let placed = match slot.checked_sub(FIRST_PROP) {
        Some(place) => props.get_mut(place as usize),
        None => moving.get_mut(slot.wrapping_sub(FIRST_MOVING) as usize),
    };
    placed?.as_mut()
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
