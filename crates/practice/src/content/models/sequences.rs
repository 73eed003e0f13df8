//! Writes a rig's animations and sequences into an `.mdl`.

use std::f32::consts::{PI, TAU};

use collision::Bounds;
use formats::mdl::AnimationFlags;
use formats::mdl::raw::{self, Table};
use glam::{Affine3A, EulerRot, Quat, Vec3};

use super::rig::{Animation, Rig, Sequence};
use crate::content::blob::{Blob, Place};

/// What one step of a stored value is, in radians and in units.
pub const ANGLE_STEP: f32 = PI / 32000.0;
pub const POSITION_STEP: f32 = 1.0 / 256.0;
/// The flags of a track with channels for its angles and its position, and of a delta's.
const CHANNELS: u8 = 0x0c;
const DELTA: u8 = 0x10;
/// `STUDIO_LX` and `STUDIO_LY`.
const MOVES_ON_THE_LEVEL: u32 = 0xc0;
const FADE_SECONDS: f32 = 0.2;

/// Radians about x, then y, then z.
pub fn angles(transform: &Affine3A) -> Vec3 {
    let (z, y, x) = Quat::from_affine3a(transform)
        .normalize()
        .to_euler(EulerRot::ZYX);
    Vec3::new(x, y, z)
}

pub fn write(file: &mut Blob, at: Place, rig: &Rig, bounds: Bounds, header: &mut raw::Header) {
    header.animations = file.table(at, &rig.animations, |file, at, it, record| {
        animation(file, at, rig, it, record)
    });
    let weights = file.push(&vec![1f32; rig.bones.len()][..]);
    header.sequences = file.table(at, &rig.sequences, |file, at, it, record| {
        sequence(file, at, rig, it, record);
        (record.mins, record.maxs) = (bounds.min.into(), bounds.max.into());
        record.bone_weights_offset = at.to(weights);
    });
    header.pose_parameters = file.table(at, &rig.parameters, |file, at, (name, range), record| {
        *record = raw::PoseParameter {
            name_offset: at.to(file.text(name)),
            start: *range.start(),
            end: *range.end(),
            ..*record
        }
    });
}

fn animation(file: &mut Blob, at: Place, rig: &Rig, it: &Animation, record: &mut raw::Animation) {
    let last = it.frames.len() as i32 - 1;
    record.header_offset = -at.0;
    record.name_offset = at.to(file.text(&format!("@{}", at.0)));
    record.fps = if last > 0 {
        last as f32 / it.seconds
    } else {
        30.0
    };
    record.frames = last + 1;
    record.flags = AnimationFlags::DELTA.bits() * u32::from(it.is_delta);
    record.movements = file.table(at, it.travel.try_normalize(), |_, _, direction, record| {
        *record = raw::Movement {
            end_frame: last,
            flags: MOVES_ON_THE_LEVEL,
            start_speed: it.travel.length(),
            end_speed: it.travel.length(),
            yaw: 0.0,
            direction: direction.into(),
            position: it.travel.into(),
        }
    });
    let tracks = (0..rig.bones.len()).flat_map(|bone| track(rig, it, bone));
    record.data.offset = at.to(file.push(&tracks.collect::<Vec<_>>()[..]));
}

/// A header, the offsets of six channels, and one run for each channel that is not all zeros.
fn track(rig: &Rig, animation: &Animation, bone: usize) -> Vec<i16> {
    let rest = [rig.local(bone), Affine3A::IDENTITY][usize::from(animation.is_delta)];
    let steps = |frame: &Vec<Affine3A>| {
        let turn = (angles(&frame[bone]) - angles(&rest) + PI).rem_euclid(Vec3::splat(TAU)) - PI;
        let shift = Vec3::from(frame[bone].translation - rest.translation);
        [turn / ANGLE_STEP, shift / POSITION_STEP].map(|it| it.round().as_i16vec3())
    };
    let frames: Vec<_> = animation.frames.iter().map(steps).collect();
    let flags = CHANNELS | (DELTA * u8::from(animation.is_delta));
    let mut words = vec![i16::from_le_bytes([bone as u8, flags]), 0, 0, 0, 0, 0, 0, 0];
    for (group, axis) in (0..6).map(|channel| (channel / 3, channel % 3)) {
        let mut values: Vec<i16> = frames.iter().map(|it| it[group][axis]).collect();
        // The last value repeats for the rest of the run.
        while matches!(values[..], [.., a, b] if a == b) {
            values.pop();
        }
        if values != [0] {
            let offsets = 2 + 3 * group;
            words[offsets + axis] = 2 * (words.len() - offsets) as i16;
            words.push(i16::from_le_bytes([values.len() as u8, frames.len() as u8]));
            words.extend(values);
        }
    }
    words[1] = 2 * words.len() as i16 * i16::from(bone + 1 < rig.bones.len());
    words
}

fn sequence(file: &mut Blob, at: Place, rig: &Rig, it: &Sequence, record: &mut raw::Sequence) {
    record.header_offset = -at.0;
    record.name_offset = at.to(file.text(&it.name));
    record.activity_offset = at.to(file.text(&it.activity));
    (record.flags, record.activity_weight) = (it.flags.bits(), 1);
    (record.fade_in, record.fade_out) = (FADE_SECONDS, FADE_SECONDS);
    let cells: Vec<i16> = it.animations.iter().map(|&it| it as i16).collect();
    record.blends = Table::new(cells.len() as i32, at.to(file.push(&cells[..])));
    (record.grid, record.pose_parameters) = ([cells.len().isqrt() as i32; 2], [-1; 2]);
    if let Some(parameters) = it.parameters {
        let ranges = parameters.map(|it| &rig.parameters[it].1);
        record.pose_parameters = parameters.map(|it| it as i32);
        record.pose_starts = ranges.map(|it| *it.start());
        record.pose_ends = ranges.map(|it| *it.end());
    }
    record.layers = file.table(at, &it.layers, |_, _, &layer, record: &mut raw::Layer| {
        record.sequence = layer as i16;
    });
}
