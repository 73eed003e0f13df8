//! One impostor for all the sleeping props in a batch, put together from theirs. It keeps a build in
//! sight long after each of its parts would have been too small to draw.

use std::sync::Arc;

use glam::{Affine3A, UVec4, Vec3};
use interest::{Region, Volume, VolumeBuilder};

use super::{Delivery, Impostors, SIDE, Standing, rows_of};
use crate::assets::{Loaded, ModelIndex, Shading, linear_tint};
use crate::gpu::arena::{Arena, Block};
use crate::scene::Scene;
use crate::scene::batches::Group;
use crate::scene::figure::Figure;
use crate::scene::instances::FIRST_CONTRAPTION;
use crate::scene::placed::{Extent, Surroundings, record};

pub const MOST_CONTRAPTIONS: u32 = 512;
const FEWEST_PARTS: u32 = 6;
/// Voxels on its longest side, so that the largest fits a block of 128 KiB.
const LONGEST: f32 = 31.0;
/// How many frames a batch must have been left alone.
const CALM_FRAMES: u64 = 32;

pub enum Contraption {
    /// With the frame in which its batch last changed.
    Absent(u64),
    /// Each has a slot among the records.
    Awaited(u32, Delivery),
    Ready(u32, Option<Block>),
}

impl Default for Contraption {
    fn default() -> Self {
        Self::Absent(0)
    }
}

#[derive(Default)]
pub struct Places {
    used: u32,
    free: Vec<u32>,
    has_begun_one: bool,
}

impl Places {
    pub fn begin_frame(&mut self) {
        self.has_begun_one = false;
    }

    fn take(&mut self) -> Option<u32> {
        self.has_begun_one = true;
        self.free.pop().or_else(|| {
            (self.used < MOST_CONTRAPTIONS).then_some(())?;
            self.used += 1;
            Some(FIRST_CONTRAPTION + self.used - 1)
        })
    }
}

/// No smaller than those of its largest part, or there would be holes between them.
fn voxel_side(region: &Region) -> f32 {
    (region.bounds.size().max_element() / LONGEST).max(region.largest / SIDE as f32)
}

/// A batch's impostor takes over once `r_impostor_size` pixels cover this many units.
#[inline]
pub fn takeover(region: &Region) -> f32 {
    (voxel_side(region) * SIDE as f32).max(f32::MIN_POSITIVE)
}

fn assemble(region: &Region, mut parts: Vec<(Arc<Volume>, Affine3A, Vec3)>) -> Volume {
    let counts = (region.bounds.size() / voxel_side(region))
        .round()
        .as_uvec3();
    let mut builder = VolumeBuilder::new(region.bounds, counts);
    parts.sort_by_key(|it| Arc::as_ptr(&it.0));
    for alike in parts.chunk_by(|a, b| Arc::ptr_eq(&a.0, &b.0)) {
        let samples: Vec<_> = alike[0].0.samples().collect();
        for (_, transform, tint) in alike {
            builder.add_placed(&samples, transform, *tint);
        }
    }
    builder.face_outwards();
    builder.finish()
}

impl Impostors {
    pub fn release(&mut self, contraption: Contraption, arena: &mut Arena) {
        if let Contraption::Awaited(slot, _) | Contraption::Ready(slot, _) = contraption {
            self.places.free.push(slot);
        }
        if let Contraption::Ready(_, Some(block)) = contraption {
            arena.free(block);
        }
    }
}

impl Scene {
    /// The first row of a batch's impostor, if it is there to be drawn. If not, it is brought nearer to that.
    /// The batch has so many members of each of some groups, and `parts` are their slots and groups.
    pub(in crate::scene) fn contraption(
        &mut self,
        contraption: &mut Contraption,
        (region, kinds, parts): (&Region, &[(u32, u32)], impl Iterator<Item = (u32, u32)>),
        groups: &mut [Group],
        frame: u64,
    ) -> Option<u32> {
        (kinds.iter().map(|it| it.1).sum::<u32>() >= FEWEST_PARTS).then_some(())?;
        let mut is_ready = true;
        for &(number, _) in kinds {
            let group = &mut groups[number as usize];
            (group.impostor != Standing::Unfit && !group.key.is_static_prop).then_some(())?;
            if group.impostor == Standing::Unknown {
                self.impostors.ask_for(group, &mut self.assets);
            }
            is_ready &= matches!(group.impostor, Standing::Ready { .. });
        }
        is_ready.then_some(())?;
        let impostors = &mut self.impostors;
        match contraption {
            Contraption::Absent(changed) => {
                let is_due = frame - *changed > CALM_FRAMES && !impostors.places.has_begun_one;
                let slot = (is_due || impostors.is_thorough).then(|| impostors.places.take())??;
                let parts = parts.filter_map(|(slot, group)| {
                    let Standing::Ready { number, .. } = groups[group as usize].impostor else {
                        return None;
                    };
                    let (volume, figure) = (
                        impostors.list[number].volume.get()?,
                        &self.instances.at(slot)?.figure,
                    );
                    Some((
                        volume.clone()?,
                        figure.transform,
                        linear_tint(figure.color.truncate()),
                    ))
                });
                let (region, parts, delivery) = (*region, parts.collect(), Delivery::default());
                *contraption = Contraption::Awaited(slot, Arc::clone(&delivery));
                impostors.is_behind = true;
                self.assets.loader.run(move |_| {
                    delivery.get_or_init(|| Some(Arc::new(assemble(&region, parts))));
                    Loaded::Nothing
                });
                None
            }
            Contraption::Awaited(slot, delivery) => {
                impostors.is_behind |= delivery.get().is_none();
                let (slot, volume) = (*slot, delivery.get()?.clone()?);
                let rows = [vec![UVec4::new(slot, 0, slot, 0)], rows_of(&volume)].concat();
                let block = self.assets.poses.store(&rows);
                let row = block.as_ref().map(|it| it.start);
                *contraption = Contraption::Ready(slot, block);
                self.light_contraption(slot, region);
                row
            }
            Contraption::Ready(_, block) => block.as_ref().map(|it| it.start),
        }
    }

    fn light_contraption(&mut self, slot: u32, &Region { bounds, .. }: &Region) {
        let near = Surroundings::at(
            bounds.center(),
            &bounds,
            Shading::Normals,
            self.map.as_ref(),
        );
        let mut record = record(
            &Figure::plain(ModelIndex::ERROR, Affine3A::IDENTITY),
            &near,
            [0; 3],
        );
        record.fade_between(&(f32::MAX..f32::MAX));
        record.measure(&Extent {
            bounds,
            diameter: bounds.size().length(),
            scale: 1.0,
        });
        self.instances.records.write(slot, record);
    }
}
