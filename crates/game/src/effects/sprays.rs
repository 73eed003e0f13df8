//! What the built-in effects look like: each is a few sprays of particles.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use shm_protocol::effects::Beam;

use super::motes::Mote;
use crate::Game;

const SPRAY_LIMIT: f32 = 128.0;

/// Lengths and speeds are multiplied by the scale at which it is thrown.
#[derive(Debug, Clone, Copy)]
pub(super) struct Spray<'a> {
    pub material: &'a str,
    pub glows: bool,
    pub count: f32,
    /// The fastest. The slowest has a third of it.
    pub speed: f32,
    /// How far they stray from the direction, one unit along it.
    pub spread: f32,
    /// The longest. The shortest has half of it.
    pub life: f32,
    pub size: [f32; 2],
    pub length: f32,
    pub color: [f32; 3],
    pub alpha: f32,
    pub gravity: f32,
    pub drag: f32,
    /// Above zero for what hits the map.
    pub bounce: f32,
}

#[rustfmt::skip]
mod kinds {
    use super::Spray;

    pub const SMOKE: Spray = Spray {
        material: "particle/particle_smokegrenade", count: 6.0, speed: 40.0, spread: 0.6, life: 2.5, size: [10.0, 36.0],
        length: 0.0, color: [130.0; 3], alpha: 220.0, gravity: -14.0, drag: 120.0, bounce: 0.0, glows: false,
    };
    pub const DUST: Spray = Spray {
        count: 5.0, speed: 130.0, spread: 0.3, life: 1.1, size: [4.0, 18.0], color: [205.0, 198.0, 186.0], gravity: 12.0,
        drag: 450.0, ..SMOKE
    };
    pub const SPARKS: Spray = Spray {
        material: "effects/spark", count: 12.0, speed: 280.0, spread: 0.9, life: 0.7, size: [1.6, 0.8], length: 14.0,
        color: [255.0; 3], alpha: 255.0, gravity: 600.0, drag: 60.0, bounce: 0.35, glows: true,
    };
    pub const CHIPS: Spray = Spray {
        material: "effects/fleck_cement1", count: 7.0, speed: 170.0, life: 1.2, size: [1.3, 1.3], length: 0.0,
        color: [80.0, 76.0, 70.0], glows: false, ..SPARKS
    };
    pub const GLINT: Spray = Spray {
        material: "effects/yellowflare", count: 1.0, speed: 0.0, life: 0.14, size: [20.0, 6.0], length: 0.0, gravity: 0.0,
        bounce: 0.0, ..SPARKS
    };
    pub const FIRE: Spray = Spray {
        material: "effects/fire_cloud1", count: 18.0, speed: 560.0, spread: 2.0, life: 0.8, size: [44.0, 100.0],
        gravity: -120.0, drag: 450.0, ..GLINT
    };
    pub const BLOOD: Spray = Spray {
        material: "effects/blood_core", count: 5.0, speed: 60.0, spread: 0.8, life: 0.55, size: [4.0, 14.0],
        color: [130.0, 6.0, 6.0], alpha: 255.0, gravity: 120.0, ..DUST
    };
    pub const DROPS: Spray = Spray { count: 10.0, speed: 170.0, size: [1.0, 0.7], gravity: 600.0, drag: 0.0, ..BLOOD };
    pub const SPLASH: Spray = Spray {
        material: "effects/splash2", count: 12.0, speed: 190.0, spread: 0.18, life: 0.8, size: [3.0, 10.0],
        color: [225.0, 238.0, 245.0], ..DROPS
    };
}
pub(super) use kinds::*;

impl Game {
    pub(super) fn spray(&mut self, spray: Spray, origin: Vec3, direction: Vec3, scale: f32) {
        let Some(material) = self.scene.material(spray.material) else {
            return;
        };
        let all = &mut self.fleeting;
        for _ in 0..spray.count.clamp(1.0, SPRAY_LIMIT) as u32 {
            let heading = (direction + all.jitter() * spray.spread).normalize_or_zero();
            let mote = Mote {
                velocity: heading * spray.speed * scale * all.between(0.33, 1.0),
                gravity: Vec3::NEG_Z * spray.gravity,
                life: spray.life * all.between(0.5, 1.0),
                size: Vec2::from(spray.size) * scale,
                alpha: Vec2::X * spray.alpha,
                length: Vec2::new(1.0, 0.4) * spray.length * scale,
                color: spray.color.into(),
                roll: Vec2::new(all.between(0.0, TAU), all.between(-1.5, 1.5)),
                glows: spray.glows,
                drag: spray.drag,
                bounce: spray.bounce,
                collides: spray.bounce,
                ..Mote::new(material, origin)
            };
            all.motes.add(mote);
        }
    }

    fn add_mote(&mut self, material: &str, origin: Vec3, shape: impl FnOnce(Mote) -> Mote) {
        if let Some(material) = self.scene.material(material) {
            self.fleeting.motes.add(shape(Mote::new(material, origin)));
        }
    }

    pub(super) fn sparks(&mut self, origin: Vec3, direction: Vec3, count: f32) {
        self.spray(Spray { count, ..SPARKS }, origin, direction, 1.0);
        self.spray(GLINT, origin + direction * 2.0, direction, 1.0);
    }

    pub(super) fn bleed(&mut self, origin: Vec3, direction: Vec3, color: [f32; 3]) {
        for spray in [BLOOD, DROPS] {
            self.spray(Spray { color, ..spray }, origin, direction, 1.0);
        }
    }

    /// `flags` are the game's, which each leave something out.
    pub(super) fn explode(&mut self, origin: Vec3, scale: f32, flags: u32) {
        let [light, sound, debris, fire, smoke] = [2, 4, 8, 0x40, 0x80].map(|it| flags & it == 0);
        let (count, speed, spread) = (30.0, 620.0, 2.5);
        let sooty = Spray {
            count: 14.0,
            speed: 300.0,
            spread,
            color: [52.0; 3],
            drag: 260.0,
            size: [40.0, 110.0],
            ..SMOKE
        };
        let sprays = [
            (smoke && fire, sooty),
            (fire, FIRE),
            (
                fire,
                Spray {
                    size: [170.0, 60.0],
                    ..GLINT
                },
            ),
            (
                debris,
                Spray {
                    count,
                    speed,
                    spread,
                    life: 1.4,
                    length: 40.0,
                    size: [3.0, 1.2],
                    ..SPARKS
                },
            ),
            (
                debris,
                Spray {
                    count,
                    speed,
                    spread,
                    size: [3.0; 2],
                    color: [40.0; 3],
                    ..CHIPS
                },
            ),
        ];
        for (_, spray) in sprays.into_iter().filter(|it| it.0) {
            self.spray(spray, origin, Vec3::Z, scale);
        }
        if light {
            self.flash_light(
                origin + Vec3::Z * 24.0,
                Vec3::new(60.0, 30.0, 8.0),
                400.0 * scale,
                0.4,
            );
        }
        if sound {
            self.emit_sound("BaseExplosionEffect.Sound", None, origin);
        }
    }

    /// A ring that spreads flat on water.
    pub(super) fn ripple(&mut self, origin: Vec3, radius: f32) {
        self.add_mote("effects/splashwake1", origin + Vec3::Z * 0.5, |mote| Mote {
            life: 1.2,
            size: Vec2::new(0.1, 1.0) * radius,
            is_flat: true,
            angles: Vec3::X * 90.0,
            ..mote
        });
    }

    pub(super) fn splash(&mut self, origin: Vec3, scale: f32) {
        self.spray(SPLASH, origin, Vec3::Z, scale);
        self.ripple(origin, 24.0 * scale);
        self.emit_sound("Physics.WaterSplash", None, origin);
    }

    /// A streak that flies from one point to the other.
    pub(super) fn tracer(&mut self, from: Vec3, to: Vec3, speed: f32, color: [f32; 3], width: f32) {
        let (direction, distance) = (to - from).normalize_and_length();
        let length = self.fleeting.between(64.0, 128.0).min(distance / 2.0);
        self.add_mote("effects/spark", from + direction * length, |mote| Mote {
            velocity: direction * speed,
            life: ((distance - length) / speed).min(2.0),
            size: Vec2::splat(width),
            alpha: Vec2::splat(255.0),
            length: Vec2::splat(length),
            glows: true,
            color: color.into(),
            ..mote
        });
    }

    /// They start between two corners, or on the line between them, and rise to the height `top`.
    pub fn bubbles(&mut self, [from, to]: [Vec3; 2], is_trail: bool, count: u32, top: f32) {
        for _ in 0..count.min(SPRAY_LIMIT as u32) {
            let part = self.fleeting.jitter() / 2.0 + 0.5;
            let origin = from + (to - from) * if is_trail { Vec3::splat(part.x) } else { part };
            let speed = self.fleeting.between(80.0, 140.0);
            let drift = self.fleeting.jitter() * 8.0;
            self.add_mote("effects/bubble", origin, |mote| Mote {
                velocity: drift.with_z(speed),
                life: ((top - origin.z) / speed).min(10.0),
                size: Vec2::splat(speed / 70.0),
                alpha: Vec2::splat(200.0),
                ..mote
            });
        }
    }

    /// A level ring around the beam's first end, which grows from one diameter to the other.
    pub fn ring(&mut self, beam: &Beam, diameters: Vec2, life: f32) {
        const SIDES: u8 = 32;
        let [red, green, blue, alpha] = beam.colors[0].map(f32::from);
        let radii = diameters / 2.0;
        for side in 0..SIDES {
            let out = Vec2::from_angle(TAU * f32::from(side) / f32::from(SIDES)).extend(0.0);
            let crackle = self.fleeting.jitter() * beam.noise;
            self.add_mote(
                &beam.material,
                beam.ends[0] + out * radii.x + crackle,
                |mote| Mote {
                    velocity: out * (radii.y - radii.x) / life.max(0.01),
                    life,
                    size: Vec2::splat(beam.widths[0] / 2.0),
                    alpha: Vec2::X * alpha,
                    length: radii * TAU / f32::from(SIDES),
                    axis: Vec3::Z.cross(out),
                    color: Vec3::new(red, green, blue),
                    ..mote
                },
            );
        }
    }
}
