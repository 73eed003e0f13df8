//! The effects that servers and scripts ask for by name, such as `Impact` and `Explosion`.

use collision::{Bounds, mask};
use glam::Vec3;
use shm_protocol::effects::{Beam, Effect};

use super::fleeting::Anchor;
use super::sprays::{BLOOD, CHIPS, DUST, GLINT, SMOKE, SPARKS, SPLASH, Spray};
use crate::{EntityHandle, Game};

const TRACER_SPEED: f32 = 5000.0;
const TRACER_USES_ATTACHMENT: u32 = 2;
const IMPACT_HAS_NO_DECAL: u32 = 1;
const BULLET_IMPULSE: f32 = 1600.0;
const ELECTRIC: [f32; 3] = [140.0, 200.0, 255.0];

/// Each effect has its own use for these.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct EffectData {
    pub origin: Vec3,
    pub start: Vec3,
    pub normal: Vec3,
    pub angles: Vec3,
    pub entity: Option<EntityHandle>,
    pub attachment: u8,
    pub flags: u32,
    pub scale: f32,
    pub magnitude: f32,
    pub radius: f32,
    pub color: u8,
    pub damage_type: u32,
    pub hit_box: u16,
    pub material: u16,
    pub surface: i16,
}

impl EffectData {
    pub(super) fn anchor(&self) -> Option<Anchor> {
        Some((self.entity?, self.attachment))
    }
}

/// For Source's `BLOOD_COLOR_*`. `None` for a machine.
fn blood(color: u8) -> Option<[f32; 3]> {
    match color {
        0 => Some(BLOOD.color),
        2 => Some([70.0, 110.0, 20.0]),
        3 => None,
        _ => Some([165.0, 150.0, 30.0]),
    }
}

impl Game {
    /// Lists an effect that neither scripts nor the engine have among what is missing.
    pub fn miss_effect(&mut self, name: &str) {
        self.meet(&format!("effect {}", name.to_ascii_lowercase()));
    }

    /// False if no built-in effect has the name.
    pub fn play_effect(&mut self, name: &str, data: &EffectData) -> bool {
        let (origin, normal) = (data.origin, data.normal.normalize_or(Vec3::Z));
        let scale = if data.scale > 0.0 {
            data.scale.min(1024.0)
        } else {
            1.0
        };
        let forward = collision::rotation(data.angles) * Vec3::X;
        match name.to_ascii_lowercase().as_str() {
            "impact" | "impactjeep" | "impactgauss" | "impactgunship" | "airboatgunimpact"
            | "helicopterimpact" => self.impact(data),
            "ragdollimpact" => self.push_debris(data.start, origin, BULLET_IMPULSE),
            "explosion" => self.explode(origin, 1.0, data.flags),
            "helicoptermegabomb" | "rpgshotdown" => self.explode(origin, 0.7, 4),
            "watersurfaceexplosion" => {
                self.explode(origin, 0.8, 0x88);
                self.splash(origin, 4.0);
            }
            "sparks" | "electricspark" => {
                self.sparks(origin, normal, 8.0 * data.magnitude.max(1.0))
            }
            "manhacksparks" | "metalspark" | "boltimpact" | "sparkle" | "crossbowload" => {
                self.sparks(origin, normal, 10.0);
            }
            "stunstickimpact" | "ar2impact" | "gunshipimpact" | "physcannonimpact"
            | "cball_bounce" | "vortdispel" | "cball_explode" => {
                let size = if name.eq_ignore_ascii_case("cball_explode") {
                    2.5
                } else {
                    1.0
                };
                let material = "sprites/light_glow02_add";
                self.spray(
                    Spray {
                        color: ELECTRIC,
                        count: 14.0 * size,
                        spread: size,
                        ..SPARKS
                    },
                    origin,
                    normal,
                    1.0,
                );
                self.spray(
                    Spray {
                        color: ELECTRIC,
                        material,
                        life: 0.3,
                        ..GLINT
                    },
                    origin + normal,
                    normal,
                    size * 2.0,
                );
            }
            "glassimpact" => self.spray(
                Spray {
                    color: SPLASH.color,
                    count: 16.0,
                    ..CHIPS
                },
                origin,
                normal,
                1.0,
            ),
            "bloodimpact" | "bloodspray" => match blood(data.color) {
                Some(color) => self.bleed(origin, normal, color),
                None => self.sparks(origin, normal, 8.0),
            },
            "antliongib" | "striderblood" | "hunterdamage" => {
                self.bleed(origin, normal, blood(1).unwrap_or_default());
            }
            "watersplash" | "gunshotsplash" => self.splash(origin, (scale / 6.0).clamp(0.5, 6.0)),
            "waterripple" => self.ripple(origin, 4.0 * scale),
            "smoke" | "wheeldust" => self.spray(SMOKE, origin, normal, scale.min(4.0) / 2.0),
            "thumperdust" | "ar2explosion" => self.dust_cloud(origin, scale.max(data.radius)),
            "tracer" | "airboatguntracer" | "gausstracer" => self.trace_shot(data, [255.0; 3], 1.5),
            "ar2tracer" | "helicoptertracer" | "huntertracer" => {
                self.trace_shot(data, ELECTRIC, 2.2)
            }
            "gunshiptracer" | "stridertracer" | "airboatgunheavytracer" => {
                self.trace_shot(data, ELECTRIC, 3.5);
            }
            "tooltracer" => {
                let ends = [self.shot_start(data), origin];
                self.bolt("effects/tool_tracer", ends, 6.0, 0.0, 0.25);
            }
            "teslazap" => {
                let from = data.anchor().and_then(|it| self.anchor_pose(it));
                let ends = [from.map_or(data.start, |it| it.origin), origin];
                self.bolt("sprites/lgtning", ends, scale.min(16.0), 10.0, 0.3);
            }
            "teslahitboxes" => self.crackle(data),
            "muzzleeffect" => self.flame_at(origin, forward, scale.min(16.0)),
            "muzzleflash" | "cs_muzzleflash" | "cs_muzzleflash_x" | "airboatmuzzleflash"
            | "choppermuzzleflash" | "gunshipmuzzleflash" | "stridermuzzleflash"
            | "huntermuzzleflash" => match data.anchor() {
                Some(anchor) => self.muzzle_flash(anchor, scale.min(16.0)),
                None => self.flame_at(origin, forward, scale.min(16.0)),
            },
            "shelleject" | "rifleshelleject" | "shotgunshelleject" => self.eject(origin, forward),
            name if name.starts_with("ejectbrass_") => self.eject(origin, forward),
            "particleeffect" | "particletracer" | "particleeffectstop" => {
                self.dispatch_system(&name.to_ascii_lowercase(), data);
            }
            _ => return false,
        }
        true
    }

    /// A bullet from `start` has hit at `origin`. What it hit is found again here.
    fn impact(&mut self, data: &EffectData) {
        let reach = (data.origin - data.start).normalize_or(Vec3::NEG_Z) * 4.0;
        let (from, to) = (data.origin - reach, data.origin + reach * 2.0);
        self.push_debris(data.start, to, BULLET_IMPULSE);
        let hit = self.trace(from, to, Bounds::POINT, mask::SHOT, self.local_player());
        let surface = self.surface_property(&hit);
        let letter = surface.map_or(b'C', |it| it.game_material);
        let sound = surface.map(|it| it.sounds.bullet_impact.clone());
        let is_on_map = hit.fraction < 1.0 && hit.entity.is_none_or(|it| it.index() == 0);
        let (origin, normal) = match hit.fraction < 1.0 && !hit.start_solid {
            true => (hit.end, hit.normal),
            false => (data.origin, -reach / 4.0),
        };
        let tinted = |color, spray| Spray { color, ..spray };
        let sprays = match letter {
            b'M' | b'V' | b'G' | b'P' => [SPARKS, GLINT],
            b'W' => [DUST, CHIPS].map(|it| tinted([150.0, 112.0, 66.0], it)),
            b'D' | b'N' | b'O' => [DUST, CHIPS].map(|it| tinted([112.0, 94.0, 66.0], it)),
            b'Y' => [DUST, CHIPS].map(|it| tinted(SPLASH.color, it)),
            b'F' | b'B' => [
                BLOOD,
                Spray {
                    count: 1.0,
                    ..BLOOD
                },
            ],
            _ => [DUST, CHIPS],
        };
        for spray in sprays {
            self.spray(spray, origin + normal, normal, 1.0);
        }
        if is_on_map && data.flags & IMPACT_HAS_NO_DECAL == 0 {
            self.paint_impact(letter, origin);
        }
        let sound = sound.as_deref().filter(|it| !it.is_empty());
        self.emit_sound(sound.unwrap_or("Concrete.BulletImpact"), None, origin);
    }

    pub(super) fn shot_start(&mut self, data: &EffectData) -> Vec3 {
        let anchor = data.anchor().filter(|it| it.1 > 0);
        (anchor.and_then(|(entity, number)| self.muzzle(entity, number))).unwrap_or(data.start)
    }

    fn trace_shot(&mut self, data: &EffectData, color: [f32; 3], width: f32) {
        let is_attached = data.flags & TRACER_USES_ATTACHMENT != 0;
        let from = if is_attached {
            self.shot_start(data)
        } else {
            data.start
        };
        let speed = if data.scale >= 100.0 {
            data.scale
        } else {
            TRACER_SPEED
        };
        self.tracer(from, data.origin, speed, color, width);
    }

    pub(super) fn flame_at(&mut self, origin: Vec3, direction: Vec3, scale: f32) {
        for mote in self.flame(origin, direction, scale) {
            self.fleeting.motes.add(mote);
        }
    }

    pub(super) fn dust_cloud(&mut self, origin: Vec3, radius: f32) {
        let cloud = Spray {
            count: 16.0,
            spread: 6.0,
            speed: 130.0,
            color: DUST.color,
            ..SMOKE
        };
        self.spray(cloud, origin, Vec3::Z, (radius / 128.0).clamp(0.25, 4.0));
    }

    /// A spent case.
    pub(crate) fn eject(&mut self, origin: Vec3, direction: Vec3) {
        let case = Spray {
            count: 1.0,
            spread: 0.2,
            size: [0.5; 2],
            life: 2.0,
            color: [215.0, 170.0, 70.0],
            ..CHIPS
        };
        self.spray(case, origin, direction, 1.0);
    }

    pub(super) fn bolt(
        &mut self,
        material: &str,
        ends: [Vec3; 2],
        width: f32,
        noise: f32,
        life: f32,
    ) {
        let beam = Beam {
            material: material.into(),
            ends,
            widths: [width; 2],
            colors: [[u8::MAX; 4]; 2],
            noise,
            scroll: 4.0,
        };
        self.show_for(life, Effect::Beam(beam), [None; 2]);
    }

    /// Arcs of electricity about an entity.
    fn crackle(&mut self, data: &EffectData) {
        let Some(pose) = data.entity.and_then(|it| self.anchor_pose((it, 0))) else {
            return;
        };
        for _ in 0..data.magnitude.clamp(1.0, 16.0) as u32 {
            let ends = [12.0, 40.0].map(|reach| pose.origin + self.fleeting.jitter() * reach);
            self.bolt("sprites/lgtning", ends, 3.0, 16.0, 0.2);
        }
    }
}
