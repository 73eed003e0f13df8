//! Which things are worth posing, how often, and on how many threads.

use glam::Vec3;
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Animator, Ground};

const REDUCED_HERTZ: f64 = 20.0;
/// Sizes as parts of half the view's width: from the first, a thing is posed in every frame, and
/// below the second it is too small to be seen moving.
const LARGE: f32 = 0.04;
const TINY: f32 = 0.002;
/// This near, a thing's shadow may be in view while it is not.
const SHADOW_REACH: f32 = 256.0;
/// The poses for which waking another thread pays.
const BATCH: usize = 24;
const THREAD_LIMIT: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rate {
    Never,
    /// Twenty times a second.
    Reduced,
    Full,
}

/// A camera, as far as importance goes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Viewer {
    origin: Vec3,
    forward: Vec3,
    /// Half the view's width, at a distance of one.
    half_width: f32,
    /// Of the angle from the middle of the view to a corner.
    sine_and_cosine: (f32, f32),
}

impl Viewer {
    /// `fov` is the horizontal field of view in degrees, and `aspect` the width over the height.
    pub fn new(origin: Vec3, forward: Vec3, fov: f32, aspect: f32) -> Self {
        let half_width = (fov.clamp(0.1, 179.0).to_radians() / 2.0).tan();
        let sine_and_cosine = half_width.hypot(half_width / aspect).atan().sin_cos();
        Self {
            origin,
            forward,
            half_width,
            sine_and_cosine,
        }
    }

    /// How often to pose what lies within a sphere.
    pub fn rate(&self, center: Vec3, radius: f32) -> Rate {
        let (way, (sine, cosine)) = (center - self.origin, self.sine_and_cosine);
        let (distance, ahead) = (way.length(), way.dot(self.forward));
        let aside = (distance * distance - ahead * ahead).max(0.0).sqrt();
        let is_in_view = aside * cosine - ahead * sine < radius;
        match radius / (distance * self.half_width) {
            LARGE.. if is_in_view => Rate::Full,
            TINY.. if is_in_view || distance < SHADOW_REACH + radius => Rate::Reduced,
            _ => Rate::Never,
        }
    }
}

impl Animator {
    /// A sphere in the world that holds any usual pose, found without posing.
    pub fn sphere(&self) -> (Vec3, f32) {
        let (mut mins, mut maxs) = self.model.view_bounds;
        if self.is_ragdoll() || !self.manipulations.is_empty() {
            (mins, maxs) = self.bounds();
        } else if let Some(sequence) = self.model.sequences.get(self.base.sequence) {
            (mins, maxs) = (mins.min(sequence.bounds.0), maxs.max(sequence.bounds.1));
        }
        let radius = mins.distance(maxs) / 2.0 * self.transform.x_axis.length();
        (self.transform.transform_point3(mins.midpoint(maxs)), radius)
    }

    /// Whether a new pose is wanted at `time`. Things with other `serial`s take other turns, so
    /// that each frame has its share.
    pub fn is_due(&self, rate: Rate, time: f64, serial: usize) -> bool {
        let turn = |time: f64| (time * REDUCED_HERTZ + (serial % 16) as f64 / 16.0) as i64;
        self.posed_at.is_none_or(|last| match rate {
            Rate::Never => false,
            Rate::Reduced => turn(last) != turn(time),
            Rate::Full => true,
        })
    }
}

thread_local! {
    /// The calling thread is one of the pool's, which lets it hand out work without allocating.
    static POOL: Option<ThreadPool> = {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        let pool = ThreadPoolBuilder::new().num_threads(threads.min(THREAD_LIMIT));
        pool.thread_name(|index| format!("pose {index}")).use_current_thread().build().ok()
    };
}

/// Poses the animator that `wanted` gives for each item, on several threads if there are many.
/// No pose depends on another, so the result is the same with any number.
pub fn pose_all<T: Send>(
    items: &mut [T],
    wanted: fn(&mut T) -> Option<&mut Animator>,
    ground: Option<&dyn Ground>,
    time: f64,
) {
    let pose = |item: &mut T| {
        if let Some(animator) = wanted(item) {
            animator.pose_among(None, ground, time);
        }
    };
    if items.iter_mut().filter_map(wanted).count() < 2 * BATCH {
        return items.iter_mut().for_each(pose);
    }
    POOL.with(|pool| match pool {
        Some(pool) => pool.install(|| items.par_iter_mut().with_min_len(BATCH).for_each(pose)),
        None => items.iter_mut().for_each(pose),
    });
}
