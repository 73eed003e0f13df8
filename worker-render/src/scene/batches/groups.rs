//! Instances that are drawn by the same calls, and how many of them a shot has at each distance.

use std::ops::Range;

use glam::{UVec2, UVec4};
use rustc_hash::FxHashMap;

use super::pool::{Pool, Pooled};
use crate::assets::{Assets, MaterialIndex, Shading};
use crate::gpu::arena::{Arena, Block};
use crate::scene::figure::{Look, SWITCH_PIXELS};
use crate::scene::impostors::Standing;
use crate::scene::instances::{FIRST_PROP, Instances};
use crate::scene::placed::{Extent, Placed};

/// Units a pixel are sorted into bands, two to an octave, by the top bits of the number.
const BANDS: usize = 32;
const BAND_SHIFT: u32 = 22;
const FIRST_BAND: u32 = (1.0f32 / 128.0).to_bits() >> BAND_SHIFT;
/// For the GPU's rounding.
const TOLERANCE: f32 = 1.001;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// With the finest level of detail.
    pub look: Look,
    pub forced_lod: Option<u8>,
    pub is_scripted: bool,
    pub is_posed: bool,
    pub is_static_prop: bool,
    /// Whether it turns translucent at a distance.
    pub fades: bool,
}

impl Key {
    pub fn of(placed: &Placed, slot: u32) -> Self {
        Self {
            look: Look {
                lod: 0,
                ..placed.figure.look
            },
            forced_lod: placed.figure.forced_lod,
            is_scripted: placed.is_scripted,
            is_posed: !placed.kept.pose.bones.is_empty(),
            is_static_prop: slot >= FIRST_PROP,
            fades: placed.fade.start < placed.fade.end,
        }
    }
}

/// A level of detail. *Coarseness* is the units that a pixel covers, over an instance's scale.
pub struct Level {
    pub coarseness: Range<f32>,
    /// In [`Group::parts`].
    pub parts: Range<usize>,
    pub triangles: usize,
}

/// The bands that a batch or an instance spans.
#[derive(Clone, Copy)]
pub struct Span {
    first: usize,
    all: u32,
}

impl Span {
    pub fn new(finest: f32, coarsest: f32) -> Self {
        let band = |it: f32| {
            (it.to_bits() >> BAND_SHIFT)
                .saturating_sub(FIRST_BAND)
                .min(31)
        };
        let (first, last) = (band(finest / TOLERANCE), band(coarsest * TOLERANCE));
        Self {
            first: first as usize,
            all: u32::MAX << first & u32::MAX >> (31 - last),
        }
    }
}

fn band_start(band: usize) -> f32 {
    match band {
        0 => 0.0,
        BANDS.. => f32::MAX,
        _ => f32::from_bits((band as u32 + FIRST_BAND) << BAND_SHIFT),
    }
}

/// The members that one shot may show.
#[derive(Default)]
pub struct Tally {
    bands: u32,
    /// By the nearest band that they may be in.
    counts: [u32; BANDS],
    pub total: u32,
}

impl Tally {
    /// No member has fewer units a pixel.
    pub fn finest(&self) -> f32 {
        band_start(self.bands.trailing_zeros() as usize)
    }

    /// `None` if no member can be in a range of coarseness. Otherwise, how many can be no finer.
    pub fn within(&self, range: &Range<f32>, [least, most]: [f32; 2]) -> Option<u32> {
        let (mut left, mut found) = (self.bands, None);
        while left != 0 {
            let band = left.trailing_zeros() as usize;
            let (finest, coarsest) = (band_start(band) / most, band_start(band + 1) / least);
            if finest >= range.end {
                break;
            }
            if coarsest >= range.start {
                *found.get_or_insert(0) += self.counts[band] * u32::from(finest >= range.start);
            }
            left &= left - 1;
        }
        found
    }
}

pub struct Group {
    pub key: Key,
    /// Each one's slot, and the bit that says whether a shot may show it.
    pub members: Vec<UVec2>,
    /// Those on the GPU.
    pub block: Option<Block>,
    is_stored: bool,
    is_fitted: bool,
    /// The least and the greatest that any member has had.
    pub scales: [f32; 2],
    pub largest: f32,
    pub parts: Vec<(Range<u32>, MaterialIndex)>,
    pub levels: Vec<Level>,
    pub pooled: Option<Pooled>,
    pub impostor: Standing,
    pub tally: Tally,
}

impl Group {
    fn include(&mut self, extent: &Extent) {
        self.scales = [
            self.scales[0].min(extent.scale),
            self.scales[1].max(extent.scale),
        ];
        self.largest = self.largest.max(extent.diameter);
    }

    fn fit(&mut self, instances: &Instances, assets: &Assets, pool: &mut Pool) {
        let (look, model) = (self.key.look, assets.model(self.key.look.model));
        let mut starts: Vec<_> = model.switches.iter().map(|it| it / SWITCH_PIXELS).collect();
        starts.sort_unstable_by(f32::total_cmp);
        let coarsest = starts.len() as u8;
        // Baked light is only for the vertices of the finest.
        let only = look
            .baked
            .then_some(0)
            .or(self.key.forced_lod)
            .map(|it| it.min(coarsest));
        self.parts.clear();
        self.levels.clear();
        for lod in only.map_or(0..=coarsest, |it| it..=it) {
            let (first, swaps) = (self.parts.len(), instances.submaterials(&look));
            self.parts.extend(model.parts.iter().filter_map(|part| {
                Some((
                    part.indices.clone(),
                    Look { lod, ..look }.material_of(part, swaps)?,
                ))
            }));
            let start = |at: usize| starts.get(at).copied().filter(|_| only.is_none());
            let at = usize::from(lod);
            self.levels.push(Level {
                coarseness: start(at.wrapping_sub(1)).unwrap_or(0.0)..start(at).unwrap_or(f32::MAX),
                parts: first..self.parts.len(),
                triangles: self.parts[first..].iter().map(|it| it.0.len() / 3).sum(),
            });
        }
        let is_studio = model.geometry.shading == Shading::Normals;
        self.pooled = is_studio.then(|| pool.place(&model.geometry)).flatten();
        self.impostor = Standing::Unknown;
    }

    fn store(&mut self, arena: &mut Arena, rows: &mut Vec<UVec4>) {
        self.block
            .take()
            .into_iter()
            .for_each(|old| arena.free(old));
        rows.clear();
        let pairs = self.members.chunks(2);
        rows.extend(pairs.map(|pair| UVec4::from((pair[0], pair[pair.len() - 1]))));
        self.block = arena.store(rows);
    }
}

#[derive(Default)]
pub struct Groups {
    /// One without members is free.
    pub list: Vec<Group>,
    by_key: FxHashMap<Key, u32>,
    free: Vec<u32>,
    /// Those whose tallies are not empty.
    pub counted: Vec<u32>,
    models_revision: u64,
    rows: Vec<UVec4>,
    /// Those whose submaterials may have changed.
    redressed: Vec<u32>,
}

impl Groups {
    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Group> {
        self.list.iter_mut().filter(|it| !it.members.is_empty())
    }

    /// Returns the group, and the place in it.
    pub fn join(&mut self, key: Key, slot: u32, extent: &Extent) -> (u32, u32) {
        let number = *self.by_key.entry(key).or_insert_with(|| {
            let mut group = Group {
                key,
                members: Vec::new(),
                block: None,
                is_stored: false,
                is_fitted: false,
                scales: [extent.scale; 2],
                largest: 0.0,
                parts: Vec::new(),
                levels: Vec::new(),
                pooled: None,
                impostor: Standing::Unknown,
                tally: Tally::default(),
            };
            let Some(number) = self.free.pop() else {
                self.list.push(group);
                return self.list.len() as u32 - 1;
            };
            group.block = self.list[number as usize].block.take();
            self.list[number as usize] = group;
            number
        });
        let group = &mut self.list[number as usize];
        group.include(extent);
        group.members.push(UVec2::new(slot, 0));
        (number, group.members.len() as u32 - 1)
    }

    /// Whether a member that has changed still belongs.
    pub fn keeps(&mut self, number: u32, key: &Key, extent: &Extent) -> bool {
        let group = &mut self.list[number as usize];
        if group.key == *key {
            group.include(extent);
            self.redressed.extend(key.look.dressed.map(|_| number));
        }
        group.key == *key
    }

    pub fn set_bit(&mut self, number: u32, place: u32, bit: u32) {
        let group = &mut self.list[number as usize];
        (group.members[place as usize].y, group.is_stored) = (bit, false);
    }

    /// Returns the slot of the member that takes its place.
    pub fn leave(&mut self, number: u32, place: u32) -> Option<u32> {
        let group = &mut self.list[number as usize];
        group.members.swap_remove(place as usize);
        group.is_stored = false;
        if group.members.is_empty() {
            self.by_key.remove(&group.key);
            self.free.push(number);
        }
        group.members.get(place as usize).map(|it| it.x)
    }

    /// Brings every group's parts, and its list on the GPU, up to date.
    pub fn refresh(&mut self, instances: &Instances, assets: &mut Assets, pool: &mut Pool) {
        let revision = assets.models.revision;
        let has_new_models = std::mem::replace(&mut self.models_revision, revision) != revision;
        for number in self.redressed.drain(..) {
            let group = &mut self.list[number as usize];
            let (look, mut parts) = (group.key.look, group.parts.iter());
            let mut own = assets.model(look.model).parts.iter().filter_map(|part| {
                Look {
                    lod: part.lod,
                    ..look
                }
                .material_of(part, instances.submaterials(&look))
                .map(|it| (part, it))
            });
            // Parts of levels that the group lacks are passed over.
            let is_same = parts.all(|old| own.any(|it| it.0.indices == old.0 && it.1 == old.1));
            group.is_fitted &= is_same;
        }
        for group in self.list.iter_mut().filter(|it| !it.members.is_empty()) {
            if !std::mem::replace(&mut group.is_fitted, true) || has_new_models {
                group.fit(instances, assets, pool);
            }
            if !std::mem::replace(&mut group.is_stored, true) || group.block.is_none() {
                group.store(&mut assets.poses, &mut self.rows);
            }
        }
    }

    #[inline]
    pub fn count(&mut self, number: u32, members: u32, span: Span) {
        let tally = &mut self.list[number as usize].tally;
        if tally.total == 0 {
            self.counted.push(number);
        }
        tally.bands |= span.all;
        tally.counts[span.first] += members;
        tally.total += members;
    }

    pub fn release(self, arena: &mut Arena) {
        (self.list.into_iter().filter_map(|it| it.block)).for_each(|block| arena.free(block));
    }
}
