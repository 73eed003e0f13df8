//! Props: scattered over the floor around the spawn points, a few in motion, some tied by ropes.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use anyhow::Result;
use collision::{Bounds, SpawnPoint, World, mask};
use fastrand::Rng;
use glam::{Vec2, Vec3};
use physics::{Link, Pose};

use super::TICK_SECONDS;
use super::cast::Model;
use super::level::Level;
use super::sandbox::{Aim, Kind, Look};

/// Props stand on a grid of this size, so that none overlap.
const CELL: f32 = 64.0;
const SPAWN_CLEARANCE: f32 = 128.0;
/// How far down floor is looked for. Some spawn points hang high in the air.
const DROP: f32 = 2048.0;
const TRIES: usize = 32;
const HIGHEST_LIFT: f32 = 128.0;
const ROPE_SLACK: f32 = 1.15;
/// The time in which a mover is to catch up with its path.
const LAG: f32 = TICK_SECONDS * 4.0;

pub(super) struct Prop {
    pub path: &'static str,
    pub model: u16,
    pub origin: Vec3,
    pub yaw: f32,
    /// From its origin to the middle of its top.
    pub top: Vec3,
    pub moves: bool,
}

fn cell(spot: Vec3) -> [i32; 3] {
    (spot / CELL).round().as_ivec3().to_array()
}

/// Finds free floor by walking outwards from the spawn points, and through walls only when cramped.
pub(super) struct Floor<'a> {
    world: &'a World,
    spawns: &'a [SpawnPoint],
    reached: Vec<Vec3>,
    /// For each cell and storey in use, the height of what stands there.
    heights: BTreeMap<[i32; 3], f32>,
}

impl<'a> Floor<'a> {
    /// It starts from so many of the spawn points.
    pub fn new(world: &'a World, spawns: &'a [SpawnPoint], starts: usize) -> Self {
        Self {
            world,
            spawns,
            reached: spawns
                .iter()
                .take(starts)
                .map(|spawn| spawn.origin)
                .collect(),
            heights: BTreeMap::new(),
        }
    }

    /// Keeps others from where something stands already.
    pub fn occupy(&mut self, foot: Vec3, height: f32) {
        *self.heights.entry(cell(foot)).or_default() += height;
        self.reached.push(foot);
    }

    /// A free place for `hull`. When the floor is full, things are stacked.
    pub fn place(&mut self, hull: Bounds, random: &mut Rng) -> Vec3 {
        let mut spot = self.reached[random.usize(..self.reached.len())];
        for tries in 0..TRIES {
            let through_walls = tries >= TRIES / 2;
            if let Some(found) = self.explore(hull, through_walls, random) {
                spot = found;
                if !self.heights.contains_key(&cell(spot)) {
                    self.reached.push(spot);
                    break;
                }
            }
        }
        let height = self.heights.entry(cell(spot)).or_default();
        let bottom = spot + Vec3::Z * std::mem::replace(height, *height + hull.size().z);
        bottom - Vec3::Z * hull.min.z
    }

    /// The floor at the middle of some cell near one already reached.
    fn explore(&self, hull: Bounds, through_walls: bool, random: &mut Rng) -> Option<Vec3> {
        let hull = Bounds::new(hull.min.with_z(0.0), hull.max.with_z(hull.size().z));
        let from = self.reached[random.usize(..self.reached.len())] + Vec3::Z * 20.0;
        let step = Vec2::from_angle(random.f32() * TAU) * CELL * (1.0 + random.f32() * 6.0);
        let to = (((from.truncate() + step) / CELL).round() * CELL).extend(from.z);
        let is_blocked = self
            .world
            .trace_hull(from, to, hull, mask::PLAYER_SOLID)
            .hit();
        // Inside a map there is always a ceiling or a sky overhead.
        let is_inside = || {
            self.world
                .trace_ray(to, to + Vec3::Z * 32_768.0, mask::SOLID)
                .hit()
        };
        if is_blocked && !(through_walls && is_inside()) {
            return None;
        }
        let ground = self
            .world
            .trace_hull(to, to - Vec3::Z * DROP, hull, mask::PLAYER_SOLID);
        let in_the_way = |spawn: &SpawnPoint| spawn.origin.distance(ground.end) < SPAWN_CLEARANCE;
        let is_good = ground.normal.z > 0.95
            && !ground.start_solid
            && !self
                .world
                .point_contents(ground.end)
                .intersects(mask::WATER)
            && !self.spawns.iter().take(4).any(in_the_way);
        is_good.then_some(ground.end)
    }
}

pub(super) fn scatter(
    count: u32,
    models: &[Model],
    floor: &mut Floor,
    random: &mut Rng,
) -> Vec<Prop> {
    let place = |model: &Model| Prop {
        path: model.path,
        model: model.index,
        origin: floor.place(model.hull, random),
        yaw: random.f32() * 360.0,
        top: Vec3::Z * model.hull.max.z,
        moves: false,
    };
    models
        .iter()
        .cycle()
        .take(count as usize)
        .map(place)
        .collect()
}

/// A prop that is lifted, turned and put down again, as if by a physics gun, until a player takes it.
#[derive(Clone, Copy)]
pub(super) struct Mover {
    index: usize,
    rest: Vec3,
    yaw: f32,
    lift: f32,
    seconds: f32,
    phase: f32,
    /// The share of each period that is spent in the air.
    aloft: f32,
}

impl Mover {
    /// `first` is the entity index of the first prop.
    pub fn choose(
        props: &[Prop],
        first: usize,
        aloft: f32,
        world: &World,
        random: &mut Rng,
    ) -> Vec<Self> {
        let mover = |(prop, index): (&Prop, usize)| {
            let (top, lift) = (
                prop.origin + prop.top,
                HIGHEST_LIFT * (0.25 + random.f32() * 0.75),
            );
            Self {
                index,
                rest: prop.origin,
                yaw: prop.yaw,
                lift: lift
                    * world
                        .trace_ray(top, top + Vec3::Z * lift, mask::SOLID)
                        .fraction,
                seconds: 4.0 + random.f32() * 5.0,
                phase: random.f32(),
                aloft,
            }
        };
        props
            .iter()
            .zip(first..)
            .filter(|it| it.0.moves)
            .map(mover)
            .collect()
    }

    pub fn play(self, level: &mut Level) -> Option<()> {
        let periods = f64::from(level.age) * f64::from(TICK_SECONDS / self.seconds);
        let progress = (periods + f64::from(self.phase)).fract() as f32 / self.aloft;
        let body = level
            .untouched_body(self.index)
            .filter(|_| progress < 1.0)?;
        let height = 0.5 - 0.5 * (progress * TAU).cos();
        let turn = 360.0 * progress * progress * (3.0 - 2.0 * progress);
        let tilt = 20.0 * height * (progress * 2.0 * TAU).sin();
        let angles = Vec3::new(tilt, self.yaw + turn, 0.0);
        let goal = Pose::with_angles(self.rest + Vec3::Z * self.lift * height, angles);
        // It starts from the floor, wherever in its period it is.
        let lag = LAG.max(1.0 - level.age as f32 * TICK_SECONDS);
        level.physics().map(|world| world.steer(body, goal, lag))
    }
}

/// Ties each prop in turn to the nearest that comes after it; in later rounds, to the next nearest.
pub(super) fn tie(count: u32, props: &[Prop], first: usize, level: &mut Level) -> Result<()> {
    let rounds =
        (0..props.len()).flat_map(|rank| (0..props.len() - rank - 1).map(move |from| (from, rank)));
    for (from, rank) in rounds.take(count as usize) {
        let distance = |other: usize| props[from].origin.distance(props[other].origin);
        let mut others: Vec<usize> = (from + 1..props.len()).collect();
        let to = *others
            .select_nth_unstable_by(rank, |&a, &b| distance(a).total_cmp(&distance(b)))
            .1;
        let aims = [from, to].map(|prop| Aim {
            entity: first + prop,
            limb: 0,
            position: props[prop].origin + props[prop].top,
            normal: Vec3::Z,
            fraction: 0.0,
        });
        let ends = aims.map(|aim| aim.position);
        let way = (ends[0] - ends[1]).abs();
        // A mover's rope is long enough not to drag the other prop along.
        let is_lifted = props[from].moves || props[to].moves;
        let lift = Vec3::Z * HIGHEST_LIFT * f32::from(is_lifted);
        let (shortest, longest) = (0.0, (way + lift).length() * ROPE_SLACK);
        let look = Look {
            material: 0,
            width: 1.5,
            color: [u8::MAX; 4],
        };
        level.constrain(
            Kind::Rope,
            aims,
            Link::Rope {
                ends,
                shortest,
                longest,
            },
            Some(look),
        )?;
    }
    Ok(())
}
