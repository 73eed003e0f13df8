//! Impostors: grids of voxels that stand in for distant props, and for whole batches of sleeping ones.
//! Each is made when it is first wanted, and until then the models are drawn.

mod baking;
mod caching;
mod contraptions;

use std::sync::{Arc, OnceLock};

use glam::UVec4;
use interest::Volume;
use rustc_hash::FxHashMap;
use wgpu::{VertexBufferLayout, VertexStepMode, vertex_attr_array};

use super::batches::Group;
use super::figure::Look;
use super::{Paint, Scene, ViewIndex};
use crate::assets::{Assets, MaterialIndex, Shading};
use crate::gpu::programs::{Features, Program, Shader};
use crate::gpu::state::State;
pub use contraptions::{Contraption, MOST_CONTRAPTIONS, takeover};

/// A model's voxels on each side. It takes over at as many pixels, by default.
const SIDE: u32 = 16;
const MOST_LOOKS: usize = 1024;

static IMPOSTOR: Program = Program {
    name: "impostor",
    sources: &[
        include_str!("../../shaders/shadows.wgsl"),
        include_str!("../../shaders/lights.wgsl"),
        include_str!("../../shaders/model_light.wgsl"),
        include_str!("../../shaders/impostor.wgsl"),
    ],
    vertex: "impostor_vertex",
    fragment: "impostor_fragment",
    buffers: &[
        None,
        Some(VertexBufferLayout {
            array_stride: size_of::<u32>() as u64,
            step_mode: VertexStepMode::Instance,
            attributes: &vertex_attr_array![6 => Uint32],
        }),
    ],
};

/// How far a group is from having one, in this frame.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Nothing has asked.
    Unknown,
    Unfit,
    /// Its number among the impostors. It is being made, or a material has been changed.
    Awaited(usize),
    /// And the row of the arena at which its volume starts.
    Ready {
        number: usize,
        row: u32,
    },
}

/// Filled by another thread. `None` if it could not be made.
type Delivery = Arc<OnceLock<Option<Arc<Volume>>>>;

struct Impostor {
    look: Look,
    volume: Delivery,
    miss: caching::Miss,
    /// The outer `None` until the volume has been taken in.
    row: Option<Option<u32>>,
}

#[derive(Default)]
pub struct Impostors {
    list: Vec<Impostor>,
    /// With the vertices, since a missing model may be replaced.
    numbers: FxHashMap<(Look, wgpu::Buffer), usize>,
    /// Those that have yet to be baked, and those that are on their way.
    wanted: Vec<usize>,
    awaited: Vec<usize>,
    oven: Option<baking::Oven>,
    places: contraptions::Places,
    /// Whether this frame is to make all that it can, and whether a later one would have more.
    is_thorough: bool,
    pub is_behind: bool,
}

fn rows_of(volume: &Volume) -> Vec<UVec4> {
    bytemuck::pod_collect_to_vec(&volume.words())
}

impl Impostors {
    pub fn begin_frame(&mut self, assets: &mut Assets) {
        self.awaited.retain(|&number| {
            let impostor = &mut self.list[number];
            let keep = |it: &Option<Arc<Volume>>| assets.poses.keep(&rows_of(it.as_ref()?));
            impostor.row = impostor.volume.get().map(keep);
            if let (Some(Some(volume)), Some(Some(key))) =
                (impostor.volume.get(), impostor.miss.get())
                && impostor.row.is_some()
            {
                caching::store(*key, Arc::clone(volume), assets);
            }
            impostor.row.is_none()
        });
        self.wanted
            .retain(|&number| self.list[number].row.is_none());
        self.is_behind = !self.awaited.is_empty();
        self.places.begin_frame();
    }

    pub fn set_thorough(&mut self, is_thorough: bool) {
        self.is_thorough = is_thorough;
    }

    pub fn of(&self, group: &Group, assets: &Assets) -> Standing {
        let (Standing::Awaited(number) | Standing::Ready { number, .. }) = group.impostor else {
            return group.impostor;
        };
        let mut parts = group.parts.iter();
        match self.list[number].row {
            Some(None) => Standing::Unfit,
            Some(Some(row)) if parts.all(|it| assets.materials[it.1].is_steady()) => {
                Standing::Ready { number, row }
            }
            _ => Standing::Awaited(number),
        }
    }

    pub fn ask_for(&mut self, group: &mut Group, assets: &mut Assets) {
        let mut materials = group.parts.iter().map(|it| it.1);
        if group.impostor != Standing::Unknown
            || materials.clone().any(|it| assets.materials.is_pending(it))
        {
            return;
        }
        let (key, geometry) = (&group.key, &assets.model(group.key.look.model).geometry);
        let look = Look {
            casts_shadow: true,
            ..key.look
        };
        let is_steered = key.is_posed || key.is_scripted || key.forced_lod.is_some();
        let has_own_look = look.faded || look.baked || look.dressed.is_some();
        let is_fit = !is_steered
            && !has_own_look
            && geometry.shading == Shading::Normals
            && materials.all(|it| baking::can_show(&assets.materials[it]));
        let name = (look, geometry.vertices.clone());
        if is_fit && self.list.len() < MOST_LOOKS && !self.numbers.contains_key(&name) {
            self.numbers.insert(name.clone(), self.list.len());
            self.wanted.push(self.list.len());
            self.awaited.push(self.list.len());
            self.is_behind = true;
            let volume = Delivery::default();
            self.list.push(Impostor {
                look,
                miss: caching::look_up(group, &volume, assets),
                volume,
                row: None,
            });
        }
        let number = self.numbers.get(&name).filter(|_| is_fit);
        group.impostor = number.map_or(Standing::Unfit, |&it| Standing::Awaited(it));
        group.impostor = self.of(group, assets);
    }
}

impl Scene {
    pub(super) fn impostor_paint(&mut self, view: ViewIndex) -> Option<Paint> {
        let material = MaterialIndex::WHITE;
        let features = Features::FOG | Features::CLIP | Features::SHADOWS | Features::LIGHTS;
        Some(Paint {
            view,
            shader: Shader {
                program: &IMPOSTOR,
                features: self.viewpoint(view).features & features,
            },
            state: State::OPAQUE,
            material,
            binding: self.assets.materials.bind(material)?.0,
        })
    }
}
