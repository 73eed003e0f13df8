//! Single particles that the realm moves itself: those of built-in effects and of scripts' emitters.

use std::collections::BTreeSet;

use collision::{World, mask};
use glam::{Quat, Vec2, Vec3};
use shm_protocol::scene::{Camera, MaterialId, Mesh, Vertex};

const MOTE_LIMIT: usize = 8192;
const FIRST_STEP: f32 = 1.0e-4;

/// Pairs hold a value at birth and at death.
#[derive(Debug, Clone, PartialEq)]
pub struct Mote {
    pub material: MaterialId,
    /// A script's emitter, or 0.
    pub emitter: u32,
    /// It is drawn over those that do not, as fire is over its smoke.
    pub glows: bool,
    pub position: Vec3,
    pub velocity: Vec3,
    pub gravity: Vec3,
    pub age: f32,
    pub life: f32,
    /// Half its width.
    pub size: Vec2,
    pub alpha: Vec2,
    /// With a length it is a streak: behind it as it flies, or else along `axis`.
    pub length: Vec2,
    pub axis: Vec3,
    /// Above zero if its length is in seconds of its flight.
    pub stretches: f32,
    pub color: Vec3,
    pub light: Vec3,
    /// In radians, and in radians a second.
    pub roll: Vec2,
    /// Whether it faces the way of its `angles`, and not the camera.
    pub is_flat: bool,
    pub angles: Vec3,
    pub spin: Vec3,
    /// It loses this many hundredths of its speed in a second.
    pub drag: f32,
    pub bounce: f32,
    /// Above zero if it hits the map.
    pub collides: f32,
    /// It is invisible nearer to the camera than the first, and whole beyond the second.
    pub near_fade: Vec2,
}

impl Mote {
    pub fn new(material: MaterialId, position: Vec3) -> Self {
        Self {
            material,
            emitter: 0,
            glows: false,
            position,
            velocity: Vec3::ZERO,
            gravity: Vec3::ZERO,
            age: 0.0,
            life: 0.0,
            size: Vec2::ZERO,
            alpha: Vec2::new(255.0, 0.0),
            length: Vec2::ZERO,
            axis: Vec3::ZERO,
            stretches: 0.0,
            color: Vec3::splat(255.0),
            light: Vec3::ONE,
            roll: Vec2::ZERO,
            is_flat: false,
            angles: Vec3::ZERO,
            spin: Vec3::ZERO,
            drag: 0.0,
            bounce: 0.0,
            collides: 0.0,
            near_fade: Vec2::ZERO,
        }
    }

    /// The numbers behind a name that scripts know.
    pub fn field(&mut self, name: &[u8]) -> Option<&mut [f32]> {
        use std::slice::from_mut as one;
        Some(match name {
            b"Pos" => self.position.as_mut(),
            b"Velocity" => self.velocity.as_mut(),
            b"Gravity" => self.gravity.as_mut(),
            b"Angles" => self.angles.as_mut(),
            b"AngleVelocity" => self.spin.as_mut(),
            b"Color" => self.color.as_mut(),
            b"Light" => self.light.as_mut(),
            b"NearClip" => self.near_fade.as_mut(),
            b"LifeTime" => one(&mut self.age),
            b"DieTime" => one(&mut self.life),
            b"StartSize" => one(&mut self.size.x),
            b"EndSize" => one(&mut self.size.y),
            b"StartAlpha" => one(&mut self.alpha.x),
            b"EndAlpha" => one(&mut self.alpha.y),
            b"StartLength" => one(&mut self.length.x),
            b"EndLength" => one(&mut self.length.y),
            b"Roll" => one(&mut self.roll.x),
            b"RollDelta" => one(&mut self.roll.y),
            b"AirResistance" => one(&mut self.drag),
            b"Bounce" => one(&mut self.bounce),
            b"VelocityScale" => one(&mut self.stretches),
            b"Collide" => one(&mut self.collides),
            _ => return None,
        })
    }

    /// Returns the normal of what it hit.
    fn fly(&mut self, seconds: f32, world: Option<&World>) -> Option<Vec3> {
        const SPEED_LIMIT: f32 = 1.0e5;
        self.age += seconds;
        self.roll.x += self.roll.y * seconds;
        self.angles += self.spin * seconds;
        let kept = (1.0 - self.drag * 0.01 * seconds).clamp(0.0, 2.0);
        self.velocity =
            (self.velocity * kept + self.gravity * seconds).clamp_length_max(SPEED_LIMIT);
        let from = self.position;
        self.position += self.velocity * seconds;
        let world = world.filter(|_| self.collides > 0.0 && from != self.position)?;
        let hit = Some(world.trace_ray(from, self.position, mask::SOLID)).filter(|it| it.hit())?;
        self.position = hit.end;
        self.velocity = self.velocity.reflect(hit.normal) * self.bounce;
        Some(hit.normal)
    }

    /// Adds two triangles.
    pub(super) fn draw(&self, eye: Vec3, facing: Quat, vertices: &mut Vec<Vertex>) {
        let part = (self.age / self.life).clamp(0.0, 1.0);
        let now = |pair: Vec2| pair.x + (pair.y - pair.x) * if part.is_nan() { 0.0 } else { part };
        let (size, length, sight) = (now(self.size), now(self.length), self.position - eye);
        let length = if self.stretches > 0.0 {
            length * self.velocity.length()
        } else {
            length
        };
        let (middle, right, up) = if length > 0.0 {
            let up = self.axis.normalize_or(self.velocity.normalize_or(Vec3::Z)) * length / 2.0;
            let behind = if self.axis == Vec3::ZERO {
                up
            } else {
                Vec3::ZERO
            };
            (
                self.position - behind,
                sight.cross(up).normalize_or_zero() * size,
                up,
            )
        } else {
            let turn = match self.is_flat {
                true => collision::rotation(self.angles),
                false => facing * Quat::from_rotation_x(self.roll.x),
            };
            (
                self.position,
                turn * Vec3::NEG_Y * size,
                turn * Vec3::Z * size,
            )
        };
        let [gone, whole] = self.near_fade.to_array();
        let nearness = ((sight.length() - gone) / (whole - gone).max(1e-3)).clamp(0.0, 1.0);
        let color = (self.color * self.light).extend(now(self.alpha) * nearness);
        let corners = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]].map(|[u, v]| Vertex {
            position: middle + right * (2.0 * u - 1.0) + up * (1.0 - 2.0 * v),
            uv: Vec2::new(u, v),
            color: color.as_u8vec4().into(),
            ..Vertex::default()
        });
        let is_turned_away = right.cross(up).dot(sight) > 0.0;
        let order = if is_turned_away {
            [0, 2, 1, 0, 3, 2]
        } else {
            [0, 1, 2, 0, 2, 3]
        };
        vertices.extend(order.map(|corner| corners[corner]));
    }
}

/// Names one mote, and never a later one in its place.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct MoteId(pub u64);

#[derive(Debug, Default)]
pub struct Motes {
    /// In the order of their ids.
    living: Vec<(MoteId, Mote)>,
    born: u64,
    /// Those of scripts that hit the map in the last step, with its normal.
    pub collisions: Vec<(MoteId, Vec3)>,
    /// The emitters that scripts draw themselves.
    pub hidden: BTreeSet<u32>,
    order: Vec<((bool, u32), f32, usize)>,
}

impl Motes {
    pub fn add(&mut self, mote: Mote) -> Option<MoteId> {
        (self.living.len() < MOTE_LIMIT).then(|| {
            self.born += 1;
            self.living.push((MoteId(self.born), mote));
            MoteId(self.born)
        })
    }

    pub fn get(&mut self, id: MoteId) -> Option<&mut Mote> {
        let place = self.living.binary_search_by_key(&id, |it| it.0).ok()?;
        Some(&mut self.living[place].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Mote> {
        self.living.iter().map(|it| &it.1)
    }

    pub(super) fn advance(&mut self, seconds: f32, world: Option<&World>) {
        self.collisions.clear();
        self.living.retain_mut(|(id, mote)| {
            // However slow the frames are, each is seen once, where it was born.
            let step = if mote.age == 0.0 {
                FIRST_STEP.min(seconds).min(mote.life / 2.0)
            } else {
                seconds
            };
            let hit = mote.fly(step.max(0.0), world).filter(|_| mote.emitter != 0);
            self.collisions.extend(hit.map(|normal| (*id, normal)));
            mote.age < mote.life
        });
    }

    /// A mesh for each material, far to near: of one emitter, or else of all that are not hidden.
    pub(super) fn draw(
        &mut self,
        camera: Camera,
        emitter: Option<u32>,
        mut record: impl FnMut(MaterialId, Mesh),
    ) {
        let is_shown = |it: u32| emitter.map_or(!self.hidden.contains(&it), |wanted| it == wanted);
        let shown = (self.living.iter().enumerate()).filter(|(_, it)| is_shown(it.1.emitter));
        self.order.clear();
        self.order.extend(shown.map(|(place, (_, mote))| {
            (
                (mote.glows, mote.material.0),
                mote.position.distance_squared(camera.origin),
                place,
            )
        }));
        (self.order).sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        let facing = collision::rotation(camera.angles);
        for alike in self.order.chunk_by(|a, b| a.0 == b.0) {
            let mut mesh = Mesh::default();
            mesh.vertices.reserve(alike.len() * 6);
            for &(.., place) in alike {
                (self.living[place].1).draw(camera.origin, facing, &mut mesh.vertices);
            }
            record(MaterialId(alike[0].0.1), mesh);
        }
    }
}
