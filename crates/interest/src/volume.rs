//! An impostor: the surface of a model, or of many, as a small grid of coloured voxels. It looks right
//! from every side and has true depth, so it never pops as the camera moves round it.

use collision::Bounds;
use glam::{Affine3A, IVec3, Mat3A, UVec3, Vec3};

/// The words before the voxels: the least corner, the counts as three bytes, the size, and a spare.
const HEADER: usize = 8;
const MOST_VOXELS_A_SIDE: u32 = 64;
const GLOWS: u32 = 1 << 31;

/// A point of a surface.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sample {
    pub position: Vec3,
    pub normal: Vec3,
    /// Linear.
    pub color: Vec3,
    /// Whether it needs no light.
    pub glows: bool,
}

/// An empty voxel is 0. The others have five, six and five bits for the roots of red, green and blue,
/// five for each part of the normal, and one for whether they glow. impostor.wgsl reads the same.
#[derive(Debug, Clone, PartialEq)]
pub struct Volume {
    bounds: Bounds,
    counts: UVec3,
    voxels: Vec<u32>,
}

/// Averages the samples in each voxel.
pub struct VolumeBuilder {
    bounds: Bounds,
    counts: UVec3,
    /// Of colours, normals, samples and those that glow.
    sums: Vec<(Vec3, Vec3, f32, f32)>,
}

impl VolumeBuilder {
    pub fn new(bounds: Bounds, counts: UVec3) -> Self {
        let counts = counts.clamp(UVec3::ONE, UVec3::splat(MOST_VOXELS_A_SIDE));
        Self {
            bounds: Volume::padded(bounds),
            counts,
            sums: vec![Default::default(); counts.element_product() as usize],
        }
    }

    pub fn add(&mut self, sample: Sample) {
        let share = (sample.position - self.bounds.min) / self.bounds.size();
        let at = (share * self.counts.as_vec3())
            .as_uvec3()
            .min(self.counts - 1);
        let sum = &mut self.sums[(at.x + self.counts.x * (at.y + self.counts.y * at.z)) as usize];
        // Where the two sides of something thin share a voxel, they must not cancel out.
        let normal = sample.normal
            * if sample.normal.dot(sum.1) < -0.7 * sum.1.length() {
                -1.0
            } else {
                1.0
            };
        *sum = (
            sum.0 + sample.color,
            sum.1 + normal,
            sum.2 + 1.0,
            sum.3 + f32::from(sample.glows),
        );
    }

    /// Adds a model's samples as they are where it is placed, in its colour.
    pub fn add_placed(&mut self, samples: &[Sample], transform: &Affine3A, tint: Vec3) {
        let turn: Mat3A = transform.matrix3.inverse().transpose();
        for sample in samples {
            self.add(Sample {
                position: transform.transform_point3(sample.position),
                normal: (turn * sample.normal).normalize_or(Vec3::Z),
                color: sample.color * tint,
                glows: sample.glows,
            });
        }
    }

    /// For a heap of models, whose normals include those of the faces that they hide from each other:
    /// turns each voxel towards the open air around it.
    pub fn face_outwards(&mut self) {
        let counts = self.counts.as_ivec3();
        let inside = |at: IVec3| at.cmpge(IVec3::ZERO).all() && at.cmplt(counts).all();
        let number = |at: IVec3| {
            inside(at).then(|| at.dot(IVec3::new(1, counts.x, counts.x * counts.y)) as usize)
        };
        let within = |size: IVec3| {
            (0..size.element_product())
                .map(move |it| IVec3::new(it, it / size.x, it / (size.x * size.y)) % size)
        };
        let sides = || IVec3::AXES.into_iter().flat_map(|it| [it, -it]);
        let mut is_open = vec![false; self.sums.len()];
        let mut front: Vec<_> = within(counts)
            .filter(|at| sides().any(|it| !inside(at + it)))
            .collect();
        while let Some(at) = front.pop() {
            if let Some(own) = number(at).filter(|&it| self.sums[it].2 == 0.0 && !is_open[it]) {
                is_open[own] = true;
                front.extend(sides().map(|it| at + it));
            }
        }
        for (at, sum) in within(counts).zip(&mut self.sums).filter(|it| it.1.2 > 0.0) {
            let around = within(IVec3::splat(3)).map(|it| it - 1);
            let open = around.filter(|it| number(at + it).is_none_or(|it| is_open[it]));
            sum.1 = open.sum::<IVec3>().as_vec3().normalize_or(sum.1);
        }
    }

    pub fn finish(self) -> Volume {
        let pack = |(color, normal, count, glowing): (Vec3, Vec3, f32, f32)| {
            let root = (color / count).clamp(Vec3::ZERO, Vec3::ONE).map(f32::sqrt);
            let color = (root * Vec3::new(31.0, 63.0, 31.0)).round().as_uvec3();
            let normal = (normal.normalize_or(Vec3::Z) * 15.0 + 16.0)
                .round()
                .as_uvec3();
            let parts = [
                color.x,
                color.y << 5,
                color.z << 11,
                normal.x << 16,
                normal.y << 21,
                normal.z << 26,
            ];
            parts.iter().sum::<u32>() + GLOWS * u32::from(2.0 * glowing > count)
        };
        let voxels = self
            .sums
            .into_iter()
            .map(|it| if it.2 > 0.0 { pack(it) } else { 0 });
        Volume {
            bounds: self.bounds,
            counts: self.counts,
            voxels: voxels.collect(),
        }
    }
}

impl Volume {
    /// A box that is thick enough to divide.
    pub fn padded(bounds: Bounds) -> Bounds {
        let reach = bounds
            .size()
            .max(Vec3::splat(bounds.size().max_element() / 256.0 + 0.01))
            / 2.0;
        Bounds::new(bounds.center() - reach, bounds.center() + reach)
    }

    pub fn bounds(&self) -> Bounds {
        self.bounds
    }

    /// Drawn in by part of a voxel all round, since voxels stand out from a curved surface.
    pub fn slimmed(mut self) -> Self {
        let inset = self.bounds.size() / self.counts.as_vec3() * 0.4;
        self.bounds = Bounds::new(self.bounds.min + inset, self.bounds.max - inset);
        self
    }

    /// One for each voxel that is filled.
    pub fn samples(&self) -> impl Iterator<Item = Sample> {
        let filled = (0u32..).zip(&self.voxels).filter(|it| *it.1 != 0);
        filled.map(|(number, &voxel)| {
            let at = UVec3::new(
                number,
                number / self.counts.x,
                number / (self.counts.x * self.counts.y),
            );
            let share = ((at % self.counts).as_vec3() + 0.5) / self.counts.as_vec3();
            let color = UVec3::new(voxel & 31, voxel >> 5 & 63, voxel >> 11 & 31).as_vec3();
            let normal = (UVec3::new(voxel >> 16, voxel >> 21, voxel >> 26) & 31).as_vec3();
            Sample {
                position: self.bounds.min + self.bounds.size() * share,
                normal: (normal - 16.0).normalize_or(Vec3::Z),
                color: (color / Vec3::new(31.0, 63.0, 31.0)).powf(2.0),
                glows: voxel & GLOWS != 0,
            }
        })
    }

    /// As the GPU and the disk hold it: a multiple of four words.
    pub fn words(&self) -> Vec<u32> {
        let bits = |it: Vec3| it.to_array().map(f32::to_bits);
        let counts = self.counts.x | self.counts.y << 8 | self.counts.z << 16;
        let (min, size) = (bits(self.bounds.min), bits(self.bounds.size()));
        let mut words = [&min[..], &[counts], &size, &[0], &self.voxels].concat();
        words.resize(words.len().next_multiple_of(4), 0);
        words
    }

    /// `None` unless they make sense.
    pub fn from_words(words: &[u32]) -> Option<Self> {
        let (header, voxels) = words.split_first_chunk::<HEADER>()?;
        let [min, size] =
            [0, 4].map(|at| Vec3::from([0, 1, 2].map(|it| f32::from_bits(header[at + it]))));
        let counts = UVec3::new(header[3], header[3] >> 8, header[3] >> 16) & 255;
        let is_sound = (min + size).is_finite()
            && size.min_element() > 0.0
            && counts.min_element() > 0
            && counts.max_element() <= MOST_VOXELS_A_SIDE;
        let voxels = voxels.get(..counts.element_product() as usize)?;
        is_sound.then(|| Self {
            bounds: Bounds::new(min, min + size),
            counts,
            voxels: voxels.to_vec(),
        })
    }
}
