//! An animation's frames, decoded into lanes a few at a time when they are first played.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Once, OnceLock};

use formats::mdl::{AnimationFlags, Mdl, Track, raw};

use crate::joint::{Joint, cyclic_ramp};
use crate::lanes::{self, Four, LANES};
use crate::source::Source;

/// A stretch holds these frames and the first of the next, so that a pair is never split.
const STRETCH: u32 = 8;
/// Bytes kept for one file. Frames beyond that are decoded each time that they are played.
const DECODED_LIMIT: usize = 96 << 20;
const RULE_LIMIT: usize = 16;
/// Finding a frame takes time in proportion to its number in its section. Compilers stop sooner.
const SECTION_LIMIT: u32 = 8192;

#[derive(Debug)]
pub(crate) struct Clip {
    animation: usize,
    last_frame: u32,
    /// Fours in a frame: the bones, then one target for each rule if any rule has a target.
    pub width: usize,
    pub rules: Vec<raw::IkRule>,
    stretches: Vec<OnceLock<Option<Box<[Four]>>>>,
    complaint: Once,
}

impl Clip {
    pub fn new(source: &Source, animation: usize) -> Self {
        let mdl = source.mdl();
        let mut rules = mdl.ik_rules(animation, &source.ani).unwrap_or_default();
        rules.truncate(RULE_LIMIT);
        let has_targets = rules.iter().any(|rule| rule.track.is_some());
        let targets = if has_targets { rules.len() } else { 0 };
        let last_frame = mdl.animations[animation].frames.saturating_sub(1);
        Self {
            animation,
            last_frame,
            width: mdl.bones.len().div_ceil(LANES) + targets.div_ceil(LANES),
            rules: rules.iter().map(|rule| *rule.raw).collect(),
            stretches: (0..=last_frame / STRETCH)
                .map(|_| OnceLock::new())
                .collect(),
            complaint: Once::new(),
        }
    }

    /// The frames before and after a point of the cycle, one after the other, and how far it is
    /// from the first to the second.
    #[inline]
    pub fn around(&self, source: &Source, cycle: f32) -> (Cow<'_, [Four]>, f32) {
        let exact = cycle * self.last_frame as f32;
        let frame = (exact as u32).min(self.last_frame);
        let kept = self.stretches[(frame / STRETCH) as usize].get_or_init(|| {
            let first = frame - frame % STRETCH;
            let count = STRETCH.min(self.last_frame - first + 1) + 1;
            let bytes = count as usize * self.width * size_of::<Four>();
            (source.decoded.fetch_add(bytes, Relaxed) < DECODED_LIMIT)
                .then(|| self.decode(source, first, count).into())
        });
        let frames = match kept {
            Some(kept) => kept[(frame % STRETCH) as usize * self.width..][..2 * self.width].into(),
            None => self.decode(source, frame, 2).into(),
        };
        (frames, exact - frame as f32)
    }

    #[cold]
    fn decode(&self, source: &Source, first: u32, count: u32) -> Vec<Four> {
        let mdl = source.mdl();
        let is_delta = (mdl.animations[self.animation].flags()).contains(AnimationFlags::DELTA);
        let frame = |frame: u32| {
            let joints = self.joints(source, frame.min(self.last_frame));
            let mut pose = lanes::pack(&joints.unwrap_or_else(|error| {
                (self.complaint).call_once(|| tracing::warn!("{}: {error}", source.name));
                let rest = mdl.bones.iter().filter(|_| !is_delta);
                rest.map(|bone| bone.rest_pose().into()).collect()
            }));
            pose.resize(self.width, Four::IDENTITY);
            pose
        };
        (first..first + count).flat_map(frame).collect()
    }

    fn joints(&self, source: &Source, frame: u32) -> formats::Result<Vec<Joint>> {
        let (mdl, ani) = (source.mdl(), &source.ani);
        let section = mdl.animations[self.animation]
            .raw
            .section_frames
            .unsigned_abs();
        if frame.checked_rem(section).unwrap_or(frame) > SECTION_LIMIT {
            return Err(formats::Error::new("frames", "too many in one section"));
        }
        let poses = mdl.pose(self.animation, frame, ani)?;
        let mut joints: Vec<Joint> = poses.into_iter().map(Joint::from).collect();
        let cycle = frame as f32 / self.last_frame.max(1) as f32;
        for change in mdl
            .reparentings(self.animation, ani)?
            .iter()
            .take(RULE_LIMIT)
        {
            let (ramp, first_frame) = (change.raw.ramp, change.raw.first_frame);
            let local = self.on_track(change.track, ramp, first_frame, frame);
            let parent = usize::try_from(change.raw.new_parent).ok();
            let target = in_model(mdl, &joints, parent.filter(|&it| it < joints.len())) * local;
            let old_parent = in_model(mdl, &joints, mdl.bones[change.bone].parent);
            let joint = &mut joints[change.bone];
            *joint = joint.towards(old_parent.inverse() * target, cyclic_ramp(ramp, cycle));
        }
        joints.resize(joints.len().next_multiple_of(LANES), Joint::IDENTITY);
        let rules = mdl.ik_rules(self.animation, ani)?;
        joints.extend(rules.iter().take(RULE_LIMIT).map(|rule| {
            let (ramp, first_frame) = (rule.raw.ramp, rule.raw.first_frame);
            let target = |track| self.on_track(track, ramp, first_frame, frame);
            rule.track.map_or(Joint::IDENTITY, target)
        }));
        Ok(joints)
    }

    /// A track has frames only while its ramp is on, which may be over the end of the cycle.
    fn on_track(&self, track: Track, ramp: raw::Ramp, first_frame: i32, frame: u32) -> Joint {
        let (first, last) = (first_frame.max(0).unsigned_abs(), self.last_frame);
        let wraps = ramp.end > 1.0 && frame < first;
        let frame = (frame + if wraps { last } else { 0 }).saturating_sub(first);
        let span = ((ramp.end - ramp.start) * last as f32).round() as u32;
        let pose = track.pose(frame.min(span).min(SECTION_LIMIT));
        pose.map_or(Joint::IDENTITY, Joint::from)
    }
}

fn in_model(mdl: &Mdl, joints: &[Joint], bone: Option<usize>) -> Joint {
    std::iter::successors(bone, |&bone| mdl.bones[bone].parent)
        .fold(Joint::IDENTITY, |below, bone| joints[bone] * below)
}
