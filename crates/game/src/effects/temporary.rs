//! Temporary entities: the effects that a server sends once, such as shots, sparks and beams.

use glam::{Quat, Vec2, Vec3};
use shm_protocol::effects::{Beam, Decal, Effect, Sprite, SpriteMode};
use shm_protocol::feed;

use super::fleeting::Anchor;
use super::material_name;
use super::named::EffectData;
use super::sprays::{CHIPS, DUST, GLINT, SMOKE, SPLASH, Spray};
use crate::entities::{ENTITY_LIMIT, Prop, PropType, Values};
use crate::weapons::{Bullets, WeaponCue};
use crate::{Cue, Game, Scripts};

const WAITING_LIMIT: usize = 512;
/// A beam with no life of its own would last for ever, and nothing can name it to end it.
const ENDLESS_SECONDS: f32 = 30.0;

#[derive(Debug)]
pub(super) struct Waiting {
    due: f64,
    class: String,
    values: Values,
}

struct Fields<'a>(&'a Values);

impl Fields<'_> {
    fn get<T: PropType>(&self, name: &str) -> T {
        self.0.get(Prop::named(name))
    }

    fn number(&self, name: &str) -> f32 {
        self.get(name)
    }

    fn vector(&self, name: &str) -> Vec3 {
        self.get(name)
    }

    fn whole(&self, name: &str) -> u32 {
        self.get(name)
    }

    fn color(&self) -> [f32; 3] {
        ["r", "g", "b"].map(|it| self.number(it))
    }
}

impl Game {
    /// It plays when the entities of its tick are shown.
    pub(crate) fn queue_temporary(&mut self, class: u16, delay: f32, props: &feed::Props) {
        let due = self.time() + f64::from(delay.min(2.0) + self.convars.number("cl_interp"));
        let found = self.entities().and_then(|it| it.values(class, props));
        if let Some((class, values)) = found.map(|(class, values)| (class.name.clone(), values))
            && self.fleeting.waiting.len() < WAITING_LIMIT
        {
            let place = self.fleeting.waiting.partition_point(|it| it.due <= due);
            (self.fleeting.waiting).insert(place, Waiting { due, class, values });
        }
    }

    pub(crate) fn play_temporaries(&mut self, scripts: &mut impl Scripts) {
        let time = self.time();
        // A replay can go back in time.
        self.fleeting.waiting.retain(|it| it.due < time + 4.0);
        while let Some(next) = self.fleeting.waiting.pop_front_if(|it| it.due <= time) {
            let fields = Fields(&next.values);
            self.meet(&next.class);
            match next.class.as_str() {
                "CTEEffectDispatch" => self.dispatch(&fields, scripts),
                "CTEHL2MPFireBullets" => self.watch_shot(&fields, scripts),
                "CTEExplosion" => {
                    let data = EffectData {
                        origin: fields.vector("m_vecOrigin"),
                        flags: fields.whole("m_nFlags"),
                        scale: fields.number("m_fScale"),
                        radius: fields.number("m_nRadius"),
                        magnitude: fields.number("m_nMagnitude"),
                        ..EffectData::default()
                    };
                    self.blast_debris(data.origin, data.radius, data.magnitude * 100.0);
                    scripts.run(Cue::Weapons(WeaponCue::Effect("Explosion", &data)), self);
                }
                class if class.starts_with("CTEBeam") => drop(self.play_beam(class, &fields)),
                class => drop(self.play_temporary(class, &fields)),
            }
        }
    }

    fn dispatch(&mut self, fields: &Fields, scripts: &mut impl Scripts) {
        let data = EffectData {
            origin: fields.vector("m_vOrigin"),
            start: fields.vector("m_vStart"),
            normal: fields.vector("m_vNormal"),
            angles: fields.vector("m_vAngles"),
            entity: self.entity_at(fields.whole("entindex") as usize),
            attachment: fields.whole("m_nAttachmentIndex") as u8,
            flags: fields.whole("m_fFlags"),
            scale: fields.number("m_flScale"),
            magnitude: fields.number("m_flMagnitude"),
            radius: fields.number("m_flRadius"),
            color: fields.whole("m_nColor") as u8,
            damage_type: fields.whole("m_nDamageType"),
            hit_box: fields.whole("m_nHitBox") as u16,
            material: fields.whole("m_nMaterial") as u16,
            surface: i16::from(fields.whole("m_nSurfaceProp") as u8) - 1,
        };
        let name = self.string("EffectDispatch", fields.whole("m_iEffectName") as u16);
        if let Some(name) = name.map(str::to_owned) {
            scripts.run(Cue::Weapons(WeaponCue::Effect(&name, &data)), self);
        }
    }

    fn watch_shot(&mut self, fields: &Fields, scripts: &mut impl Scripts) {
        let shooter = self.entity_at(fields.whole("m_iPlayer") as usize);
        if let Some(weapon) = shooter.and_then(|it| self.active_weapon(it)) {
            self.muzzle_flash((weapon, 1), 1.0);
        }
        let across = fields.number("m_flSpread");
        // Its step on the wire is a whole unit, so a usual cone arrives as zero.
        let up = Some(fields.number("SpreadY")).filter(|&it| it > 0.0);
        let tracer = String::from_utf8_lossy(fields.0.text(Prop::named("TracerType")));
        let bullets = Bullets {
            shooter,
            origin: fields.vector("m_vecOrigin"),
            direction: fields.vector("m_vecDir"),
            spread: Vec2::new(across, up.unwrap_or(across)),
            count: fields.whole("m_iShots") as u8,
            seed: Some(fields.whole("m_iSeed")),
            ammo: fields.get("m_iAmmoID"),
            tracer: fields.get::<bool>("m_bDoTracers").then_some(&tracer),
            has_impacts: fields.get("m_bDoImpacts"),
        };
        scripts.run(Cue::Weapons(WeaponCue::Bullets(&bullets)), self);
    }

    fn model_named(&self, fields: &Fields) -> Option<String> {
        let index = fields.whole("m_nModelIndex") as u16;
        Some(self.entities()?.model_name(index)?.to_owned())
    }

    /// An entity's index, with an attachment's number above it.
    fn beam_end(&self, code: u32) -> Option<Anchor> {
        let bits = if self.is_stock() {
            12
        } else {
            ENTITY_LIMIT.ilog2()
        };
        let index = Some(code as usize % (1 << bits)).filter(|&it| it > 0)?;
        Some((self.entity_at(index)?, (code >> bits) as u8 & 0xF))
    }

    fn play_beam(&mut self, class: &str, fields: &Fields) -> Option<()> {
        let anchors = ["m_nStartEntity", "m_nEndEntity"].map(|it| self.beam_end(fields.whole(it)));
        let mut beam = Beam {
            material: material_name(&self.model_named(fields)?),
            ends: ["m_vecStartPoint", "m_vecEndPoint"].map(|it| fields.vector(it)),
            widths: ["m_fWidth", "m_fEndWidth"].map(|it| fields.number(it)),
            colors: [["r", "g", "b", "a"].map(|it| fields.whole(it) as u8); 2],
            noise: fields.number("m_fAmplitude"),
            scroll: fields.number("m_nSpeed") / 10.0,
        };
        let life = Some(fields.number("m_fLife")).filter(|&it| it > 0.0);
        let life = life.unwrap_or(ENDLESS_SECONDS);
        match class {
            "CTEBeamRingPoint" => {
                beam.ends[0] = fields.vector("m_vecCenter");
                let diameters = ["m_flStartRadius", "m_flEndRadius"].map(|it| fields.number(it));
                self.ring(&beam, diameters.into(), life);
            }
            "CTEBeamRing" => {
                let [from, to] = [
                    self.anchor_pose(anchors[0]?)?,
                    self.anchor_pose(anchors[1]?)?,
                ];
                beam.ends[0] = from.origin.midpoint(to.origin);
                self.ring(&beam, Vec2::splat(from.origin.distance(to.origin)), life);
            }
            "CTEBeamEnts" | "CTEBeamLaser" if anchors.contains(&None) => {}
            "CTEBeamFollow" => {}
            _ => self.show_for(life, Effect::Beam(beam), anchors),
        }
        Some(())
    }

    #[rustfmt::skip]
    fn play_temporary(&mut self, class: &str, fields: &Fields) -> Option<()> {
        let origin = fields.vector("m_vecOrigin") + fields.vector("m_vecPos");
        let direction = (fields.vector("m_vecDir") + fields.vector("m_vecDirection") + fields.vector("m_vecNormal")).normalize_or(Vec3::Z);
        let scale = fields.number("m_fScale");
        match class {
            "CTEPlayerAnimEvent" => self.player_animation_event(fields.get("m_hPlayer"), fields.whole("m_iEvent"), fields.get("m_nData")),
            "CTESparks" => self.sparks(origin, direction, 8.0 * fields.number("m_nMagnitude").max(1.0)),
            "CTEMetalSparks" | "CTEEnergySplash" | "CTEGaussExplosion" => self.sparks(origin, direction, 12.0),
            "CTEArmorRicochet" => {
                self.sparks(origin, direction, 6.0);
                self.emit_sound("FX_RicochetSound.Ricochet", None, origin);
            }
            "CTEBloodSprite" | "CTEBloodStream" => self.bleed(origin, direction, fields.color()),
            "CTESmoke" => self.spray(SMOKE, origin, Vec3::Z, (scale / 2.0).clamp(0.5, 8.0)),
            "CTEDust" => self.spray(DUST, origin, direction, (fields.number("m_flSize") / 12.0).clamp(0.5, 16.0)),
            "CTEAntlionDust" => self.dust_cloud(origin, 96.0),
            "CTEConcussiveExplosion" => self.dust_cloud(origin, fields.number("m_nRadius")),
            "CTEMuzzleFlash" => {
                let forward = collision::rotation(fields.vector("m_vecAngles")) * Vec3::X;
                self.flame_at(origin, forward, fields.number("m_flScale").clamp(0.5, 16.0));
            }
            "CTEDynamicLight" => {
                let color = Vec3::from(fields.color()) / 255.0 * fields.number("exponent").min(16.0).exp2();
                self.flash_light(origin, color, fields.number("m_fRadius"), fields.number("m_fTime"));
            }
            "CTESprite" | "CTEGlowSprite" => {
                let is_glow = class == "CTEGlowSprite";
                let sprite = Sprite {
                    material: material_name(&self.model_named(fields)?),
                    origin,
                    rotation: Quat::IDENTITY,
                    scale,
                    is_sized_in_units: false,
                    color: [255, 255, 255, fields.whole("m_nBrightness") as u8],
                    brightness: 1.0,
                    mode: if is_glow { SpriteMode::WorldGlow } else { SpriteMode::Additive },
                    frame_rate: 10.0,
                    source_radius: 2.0,
                    dissipates: false,
                };
                self.show_for(if is_glow { fields.number("m_fLife") } else { 0.5 }, Effect::Sprite(sprite), [None; 2]);
            }
            "CTESpriteSpray" => {
                let material = &*material_name(&self.model_named(fields)?);
                let [count, speed, spread] = ["m_nCount", "m_nSpeed", "m_fNoise"].map(|it| fields.number(it));
                self.spray(Spray { material, count, speed, spread, life: 0.7, size: [6.0; 2], gravity: 400.0, ..GLINT }, origin, direction, 1.0);
            }
            "CTEBubbles" | "CTEBubbleTrail" => {
                let ends = ["m_vecMins", "m_vecMaxs"].map(|it| fields.vector(it));
                let is_trail = class == "CTEBubbleTrail";
                let top = if is_trail { fields.number("m_flWaterZ") } else { ends[0].z + fields.number("m_fHeight") };
                self.bubbles(ends, is_trail, fields.whole("m_nCount"), top);
            }
            "CTEShowLine" => self.bolt("sprites/physbeama", [origin, fields.vector("m_vecEnd")], 2.0, 0.0, ENDLESS_SECONDS),
            "CTEShatterSurface" => {
                let push = fields.vector("m_vecForce").normalize_or_zero();
                let shards = Spray { count: 48.0, spread: 1.5, life: 2.5, size: [2.5; 2], color: SPLASH.color, alpha: 160.0, ..CHIPS };
                self.spray(shards, origin, push, 1.0);
            }
            "CTEDecal" | "CTEBSPDecal" | "CTEWorldDecal" | "CTEProjectedDecal" | "CTEFootprintDecal" if fields.whole("m_nEntity") == 0 => {
                let material = material_name(self.string("decalprecache", fields.whole("m_nIndex") as u16)?);
                let reach = collision::rotation(fields.vector("m_angRotation")) * Vec3::X * fields.number("m_flDistance");
                let world = self.map.as_ref()?.world.as_ref()?;
                let origin = world.trace_ray(origin, origin + reach, collision::mask::SOLID).end;
                self.scene.effects.add_decal(Decal { material, origin, scale: 1.0 });
            }
            "CTEBreakModel" | "CTEPhysicsProp" | "CTEClientProjectile" => {
                let model = &self.model_named(fields)?;
                let (size, scatter) = (fields.vector("m_vecSize"), fields.number("m_nRandomization"));
                let seconds = Some(fields.number("m_fTime") + fields.number("m_nLifeTime")).filter(|&it| it > 0.0);
                for _ in 0..fields.whole("m_nCount").clamp(1, 32) {
                    let [place, velocity, spin] = [size / 2.0, Vec3::splat(scatter), Vec3::splat(scatter * 4.0)].map(|it| it * self.fleeting.jitter());
                    self.gib(crate::Gib {
                        model,
                        origin: origin + place,
                        angles: fields.vector("m_angRotation"),
                        velocity: fields.vector("m_vecVelocity") + velocity,
                        spin,
                        seconds: seconds.unwrap_or(10.0),
                        skin: fields.whole("m_nSkin") as u8,
                    });
                }
            }
            _ => {}
        }
        Some(())
    }
}
