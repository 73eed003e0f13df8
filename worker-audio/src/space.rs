//! How loud a sound is in each ear, from where it is and how loud it starts.

use std::f32::consts::FRAC_1_SQRT_2;

use formats::sound::Prefixes;
use glam::{EulerRot, Mat2, Quat, Vec2, Vec3};
use shm_protocol::sound::ChannelSettings;

/// A sound of this level is at full scale at this distance: `snd_refdb` and `snd_refdist`.
const REFERENCE_LEVEL: f32 = 60.0;
const REFERENCE_DISTANCE: f32 = 36.0;
/// The air takes 4 dB in each 100 feet.
const LOSS_PER_UNIT: f32 = 4.0 / 1200.0;
/// Below this gain a sound fades out, and at half of it is gone.
const MIN_GAIN: f32 = 0.01;
/// Nearer than this, a sound drifts to the middle, so that it never jumps between the ears.
const HEAD_RADIUS: f32 = 24.0;
/// Between these distances, a `^` sound turns from its near recording to its far one.
const NEAR: f32 = 240.0;
const FAR: f32 = 1320.0;

#[derive(Debug, Clone, Copy)]
pub struct Listener {
    pub origin: Vec3,
    right: Vec3,
}

impl Listener {
    /// `angles` are pitch, yaw and roll in degrees.
    pub fn new(origin: Vec3, angles: Vec3) -> Self {
        let [pitch, yaw, roll] = angles.to_array().map(f32::to_radians);
        let right = Quat::from_euler(EulerRot::ZYX, yaw, pitch, roll) * Vec3::NEG_Y;
        Self { origin, right }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Placement {
    /// `None` is at the listener.
    pub origin: Option<Vec3>,
    pub volume: f32,
    /// In decibels. At 0, the sound is the same everywhere.
    pub level: f32,
    pub prefixes: Prefixes,
}

impl Placement {
    /// The matrix that takes a clip's left and right channels to the left and right ears.
    pub fn gains(&self, listener: &Listener, stereo: bool) -> Mat2 {
        let offset = match self.origin {
            Some(origin) if self.level > 0.0 => origin - listener.origin,
            _ => Vec3::ZERO,
        };
        let distance = offset.length();
        let gain = self.volume * attenuation(self.level, distance);
        if gain <= 0.0 || !distance.is_finite() {
            return Mat2::ZERO;
        }
        let everywhere = self.origin.is_none()
            || self.level <= 0.0
            || self.prefixes.contains(Prefixes::OMNIDIRECTIONAL);
        let ears = match everywhere {
            true => Vec2::ONE,
            false => pan(listener.right.dot(offset) / distance.max(HEAD_RADIUS)),
        };
        // As in Source, a stereo file keeps its own image unless its name asks otherwise.
        let placed = Prefixes::DIRECTIONAL | Prefixes::DOPPLER;
        let right_share = match self.prefixes {
            _ if !stereo => 0.0,
            prefixes if prefixes.contains(Prefixes::DISTANCE_VARIANT) => {
                ((distance - NEAR) / (FAR - NEAR)).clamp(0.0, 1.0)
            }
            prefixes if prefixes.intersects(placed) => 0.5,
            prefixes if prefixes.contains(Prefixes::SPATIAL_STEREO) && !everywhere => 0.5,
            _ => return Mat2::IDENTITY * gain,
        };
        Mat2::from_cols(ears * (1.0 - right_share), ears * right_share) * gain
    }
}

/// The same for a script's channel: at full volume up to its near distance, then half as loud at
/// each doubling of that, and silent from its far one.
pub fn channel_gains(settings: &ChannelSettings, listener: &Listener) -> Mat2 {
    let gains = match settings.origin {
        None => Mat2::from_diagonal(
            (Vec2::new(-settings.pan, settings.pan) + 1.0)
                .min(Vec2::ONE)
                .max(Vec2::ZERO),
        ),
        Some(origin) => {
            let (offset, [near, far]) = (origin - listener.origin, settings.fade);
            let distance = offset.length();
            let edge = ((far - distance) / (far - near).max(1.0) * 4.0).clamp(0.0, 1.0);
            let gain = (near / distance).clamp(0.0, 1.0) * edge * cone(settings, -offset);
            let ears = pan(listener.right.dot(offset) / distance.max(HEAD_RADIUS));
            Mat2::from_cols(ears, ears) * (gain / 2.0)
        }
    } * settings.volume.clamp(0.0, 10.0);
    if gains.is_finite() { gains } else { Mat2::ZERO }
}

fn cone(settings: &ChannelSettings, to_listener: Vec3) -> f32 {
    let [inner, outer, outside] = settings.cone;
    match (settings.facing.try_normalize(), to_listener.try_normalize()) {
        (Some(facing), Some(way)) => {
            let width = 2.0 * facing.angle_between(way).to_degrees();
            let part = ((width - inner) / (outer - inner).max(1.0)).clamp(0.0, 1.0);
            1.0 - part * (1.0 - outside.clamp(0.0, 1.0))
        }
        _ => 1.0,
    }
}

/// Sound pressure halves with each doubling of the distance.
fn attenuation(level: f32, distance: f32) -> f32 {
    if distance <= 0.0 {
        return 1.0;
    }
    let decibels = level - REFERENCE_LEVEL - LOSS_PER_UNIT * distance;
    let gain = 10_f32.powf(decibels / 20.0) * REFERENCE_DISTANCE / distance;
    gain.min(2.0 * gain - MIN_GAIN).clamp(0.0, 1.0)
}

/// Equal power, from -1 on the left to 1 on the right.
fn pan(side: f32) -> Vec2 {
    Vec2::new(1.0 - side, 1.0 + side)
        .max(Vec2::ZERO)
        .map(f32::sqrt)
        * FRAC_1_SQRT_2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn louder_levels_carry_further() {
        assert!((attenuation(60.0, 36.0) - 0.986).abs() < 0.001);
        assert!((attenuation(60.0, 72.0) - 0.486).abs() < 0.001);
        assert!((attenuation(80.0, 1200.0) - 0.189).abs() < 0.001);
        assert_eq!(attenuation(140.0, 4000.0), 1.0);
        assert_eq!(attenuation(75.0, 8000.0), 0.0);
    }

    #[test]
    fn prefixes_choose_what_becomes_of_a_stereo_file() {
        let ears = |prefixes, distance: f32, channels: Vec2| {
            let origin = Some(Vec3::NEG_Y * distance);
            let placement = Placement {
                origin,
                volume: 1.0,
                level: 140.0,
                prefixes,
            };
            let heard = placement.gains(&Listener::new(Vec3::ZERO, Vec3::ZERO), true) * channels;
            (heard * 100.0).round().to_array()
        };
        assert_eq!(ears(Prefixes::empty(), 100.0, Vec2::X), [100.0, 0.0]);
        assert_eq!(ears(Prefixes::SPATIAL_STEREO, 100.0, Vec2::X), [0.0, 50.0]);
        assert_eq!(ears(Prefixes::DISTANCE_VARIANT, 100.0, Vec2::Y), [0.0, 0.0]);
        assert_eq!(
            ears(Prefixes::DISTANCE_VARIANT, 2000.0, Vec2::Y),
            [0.0, 100.0]
        );
        let both = Prefixes::DISTANCE_VARIANT | Prefixes::OMNIDIRECTIONAL;
        assert_eq!(ears(both, 780.0, Vec2::X), [50.0, 50.0]);
    }
}
