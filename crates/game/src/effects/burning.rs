//! Entities that give off flames or smoke: what has been set alight, fires, and rockets' trails.

use std::f32::consts::TAU;

use collision::Bounds;
use glam::{Vec2, Vec3};

use super::motes::Mote;
use super::networked::Kind;
use super::sprays::{FIRE, SMOKE};
use crate::Game;
use crate::entities::{Entity, EntityHandle, Prop, props};

const ALIGHT: Prop<EntityHandle> = Prop::named("m_hEntAttached");
/// A fire's height.
const HEIGHT: Prop<f32> = Prop::named("m_flScale");
const FIRE_FLAGS: Prop<u32> = Prop::named("m_nFlags");
const HAS_SMOKE: u32 = 1 << 1;
const IS_EMITTING: Prop<bool> = Prop::named("m_bEmit");

/// The nearest emit.
const SOURCE_LIMIT: usize = 64;
/// Puffs in a second from one source, and the seconds that one may last.
const RATE_LIMIT: f32 = 40.0;
const LIFE_LIMIT: f32 = 3.0;

/// A stream of puffs.
struct Plume {
    material: &'static str,
    /// Where they are born.
    bounds: Bounds,
    is_hollow: bool,
    rate: f32,
    life: f32,
    /// Half the width, at birth and at death.
    size: Vec2,
    color: Vec3,
    alpha: f32,
    rise: f32,
    scatter: f32,
}

/// Flames that reach about so high above a box, and perhaps their smoke.
fn fire(bounds: Bounds, height: f32, [is_hollow, has_smoke]: [bool; 2]) -> Vec<Plume> {
    let height = height.clamp(8.0, 512.0);
    let flames = Plume {
        material: FIRE.material,
        bounds,
        is_hollow,
        rate: RATE_LIMIT,
        life: 0.8,
        size: Vec2::new(0.3, 0.1) * height,
        color: Vec3::splat(255.0),
        alpha: 255.0,
        rise: height * 1.4,
        scatter: height * 0.1,
    };
    let above = Vec3::Z * height * 0.7;
    let smoke = has_smoke.then_some(Plume {
        material: SMOKE.material,
        bounds: Bounds::new(bounds.min + above, bounds.max + above),
        rate: 6.0,
        life: LIFE_LIMIT,
        size: Vec2::new(0.25, 0.7) * height,
        color: Vec3::splat(50.0),
        alpha: 130.0,
        rise: height * 0.7,
        ..flames
    });
    [flames].into_iter().chain(smoke).collect()
}

fn smoke(entity: &Entity) -> Plume {
    let number = |name| entity.get(Prop::<f32>::named(name));
    let colors = ["m_StartColor", "m_Color"].map(|it| entity.get(Prop::<Vec3>::named(it)));
    let (origin, reach) = (entity.pose().origin, number("m_SpawnRadius").abs());
    Plume {
        material: SMOKE.material,
        bounds: Bounds::new(origin - reach, origin + reach),
        is_hollow: false,
        rate: number("m_SpawnRate"),
        life: number("m_ParticleLifetime"),
        size: Vec2::new(number("m_StartSize"), number("m_EndSize")),
        color: colors[0].max(colors[1]) * 255.0,
        alpha: number("m_Opacity") * 255.0,
        rise: 0.0,
        scatter: number("m_MaxSpeed"),
    }
}

impl Game {
    fn plumes(&self, entity: &Entity, kind: Kind) -> Option<Vec<Plume>> {
        let origin = entity.pose().origin;
        Some(match kind {
            Kind::Flame => {
                let alight = self.entities()?.thing(entity.get(ALIGHT))?;
                let bounds = self.world_bounds_of(alight);
                fire(
                    bounds,
                    (bounds.size().length() * 0.9).clamp(24.0, 128.0),
                    [true; 2],
                )
            }
            Kind::Fire => {
                let height = entity.get(HEIGHT).max(16.0);
                let reach = Vec3::new(0.2, 0.2, 0.0) * height;
                let base = origin + Vec3::Z * height * 0.15;
                let has_smoke = entity.get(FIRE_FLAGS) & HAS_SMOKE != 0;
                fire(
                    Bounds::new(base - reach, base + reach),
                    height,
                    [false, has_smoke],
                )
            }
            _ => entity.get(IS_EMITTING).then(|| vec![smoke(entity)])?,
        })
    }

    /// Once a frame.
    pub(super) fn burn(&mut self, seconds: f32) -> Option<()> {
        let sources = self
            .entities()?
            .effects_but_ropes()
            .filter(|(entity, kind)| {
                let is_shown = !entity.dormant && !entity.has_effect(props::NO_DRAW);
                is_shown && matches!(kind, Kind::Flame | Kind::Fire | Kind::Smoke)
            });
        let (mut sources, eye): (Vec<_>, _) = (sources.collect(), self.camera?.origin);
        sources.sort_by_key(|it| it.0.pose().origin.distance_squared(eye).to_bits());
        let nearest = sources.into_iter().take(SOURCE_LIMIT);
        let plumes = nearest.filter_map(|(entity, kind)| self.plumes(entity, kind));
        for plume in plumes.flatten().collect::<Vec<_>>() {
            let (material, all) = (self.scene.material(plume.material)?, &mut self.fleeting);
            let count = plume.rate.min(RATE_LIMIT) * seconds + all.between(0.0, 1.0);
            for _ in 0..count as u32 {
                // Inside what burns they would be hidden.
                let spot = all.jitter();
                let spot = spot / spot.abs().max_element().max(1e-3);
                let spot = spot
                    * if plume.is_hollow {
                        1.0
                    } else {
                        all.between(0.0, 1.0)
                    };
                let place = plume.bounds.center() + spot * plume.bounds.size() / 2.0;
                let mote = Mote {
                    velocity: Vec3::Z * plume.rise * all.between(0.6, 1.0)
                        + all.jitter() * plume.scatter,
                    life: plume.life.min(LIFE_LIMIT) * all.between(0.7, 1.0),
                    size: plume.size,
                    alpha: Vec2::X * plume.alpha,
                    color: plume.color,
                    roll: Vec2::new(all.between(0.0, TAU), all.between(-1.0, 1.0)),
                    ..Mote::new(material, place)
                };
                all.motes.add(mote);
            }
        }
        Some(())
    }
}
