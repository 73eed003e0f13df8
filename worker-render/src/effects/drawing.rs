//! Turns particles, sprites, beams, ropes and grass into the draws of one shot.

use collision::{Bounds, mask};
use glam::{Vec2, Vec3, Vec4Swizzles};
use particles::{Card, Eye, Quad};
use shm_protocol::effects::{Beam, Effect, Sprite, SpriteMode};
use shm_protocol::scene::Pose;
use wgpu::CompareFunction;

use super::stream::{BLUR, BLURRED_GLOW, CARD, GENERIC, GLOW, SOLID_SPRITE, SPRITE, Stream};
use super::systems::Playing;
use super::{Item, shapes};
use crate::assets::{Kind, MaterialIndex, Shading};
use crate::gpu::programs::{Features, Program, Shader};
use crate::gpu::state::{State, blend};
use crate::scene::figure::Figure;
use crate::scene::{MeshDraw, Scene, Shot};

/// The side, in texels, that a missing sprite's stand-in is taken to have.
const BLUR_SIDE: f32 = 64.0;
/// Of one system.
const MODEL_LIMIT: usize = 256;

/// How a batch of quads is drawn.
#[derive(Clone, Copy)]
pub struct Look {
    pub program: &'static Program,
    /// `None` leaves it to the material.
    pub covers: Option<bool>,
    pub is_solid: bool,
}

const fn blended(program: &'static Program, covers: Option<bool>) -> Look {
    Look {
        program,
        covers,
        is_solid: false,
    }
}

pub struct Painter<'a> {
    pub scene: &'a mut Scene,
    pub shot: &'a Shot,
    pub eye: Eye,
    pub time: f64,
    pub stream: &'a mut Stream,
    /// The batch in progress.
    pub quads: &'a mut Vec<Quad>,
    pub draws: &'a mut Vec<MeshDraw>,
}

impl Painter<'_> {
    fn sees(&self, bounds: Bounds) -> bool {
        let is_in_sight = |map: &crate::map::Map| {
            map.visibility
                .sight()
                .is_some_and(|it| it.includes(&map.visibility.footprint(&map.bsp, bounds)))
        };
        self.stream.room() > 0
            && self.shot.frustum.sees(&bounds)
            && self.scene.map.as_ref().is_none_or(is_in_sight)
    }

    /// Draws the batch if any of it may be seen.
    fn flush_if_seen(&mut self, material: MaterialIndex, look: Look) {
        let bounds = Bounds::around(self.quads.as_flattened().iter().map(|it| it.position));
        if !self.sees(bounds) {
            self.quads.clear();
        }
        self.flush(material, look, bounds.center());
    }

    /// Draws the batch, to be sorted as if it were all at `center`.
    pub fn flush(&mut self, material: MaterialIndex, look: Look, center: Vec3) {
        let paint = (!self.quads.is_empty()).then(|| {
            self.scene
                .paint(self.shot.view, material, Shading::Canvas, false)
        });
        let Some(mut paint) = paint.flatten() else {
            return self.quads.clear();
        };
        let covers = look
            .covers
            .unwrap_or(paint.state.blend != Some(blend::ADDITIVE));
        if look.program != &GENERIC {
            let is_dual = look.program == &CARD
                && self.scene.assets.materials[material]
                    .number("$dualsequence")
                    .is_some_and(|it| it != 0.0);
            paint.shader.features &=
                Features::FOG | Features::CLIP | Features::ENCODED_BASE | Features::ALPHA_TEST;
            paint.shader.features.set(Features::TWO_TEXTURE, is_dual);
            let is_glow = look.program.vertex == GLOW.vertex;
            paint.state = State {
                depth_compare: if is_glow {
                    CompareFunction::Always
                } else {
                    paint.state.depth_compare
                },
                depth_write: look.is_solid,
                blend: (!look.is_solid).then_some(blend::PREMULTIPLIED),
                ..State::OPAQUE
            };
        }
        paint.shader = Shader {
            program: look.program,
            ..paint.shader
        };
        paint.state.cull = None;
        let (model, indices) = self.stream.add(self.quads, covers, &mut self.scene.assets);
        self.quads.clear();
        let (instances, distance) = (
            self.scene.world_instance(),
            center.distance(self.eye.origin),
        );
        let draw = MeshDraw {
            height: center.z,
            paint,
            model,
            indices,
            instances,
            indirect: None,
            distance,
        };
        if !(look.is_solid && self.draws.last_mut().is_some_and(|last| last.absorb(&draw))) {
            self.draws.push(draw);
        }
    }

    /// How a material draws quads that have no render mode. `None` for one that only refracts.
    fn own_look(&self, material: MaterialIndex) -> Option<Look> {
        let material = &self.scene.assets.materials[material];
        match material.kind {
            _ if material.is_missing() => Some(blended(&BLUR, Some(true))),
            Kind::SpriteCard => Some(blended(&CARD, None)),
            Kind::Sprite => {
                let mode = material
                    .number("$spriterendermode")
                    .and_then(|it| SpriteMode::from_render_mode(it as u8));
                let adds = matches!(
                    mode,
                    Some(SpriteMode::Additive | SpriteMode::Glow | SpriteMode::WorldGlow)
                );
                Some(blended(&SPRITE, adds.then_some(false)))
            }
            Kind::Refract | Kind::Water => None,
            _ => Some(blended(&GENERIC, None)),
        }
    }

    pub fn particles(&mut self, playing: &mut Playing) {
        let (bounds, (gauge, smallest)) = (playing.bounds, self.scene.gauge(self.shot.view));
        let least = self.scene.budgets.particles.raise(smallest) * gauge.finest(&bounds);
        let presence = interest::presence(bounds.size().length(), least);
        if playing.system.count() == 0 || presence == 0.0 || !self.sees(bounds) {
            return;
        }
        playing.is_seen = true;
        self.scene.budgets.particles.spend(playing.system.count());
        let center = playing.bounds.center();
        for (layer, &(material, model)) in playing.system.layers().zip(&playing.looks) {
            if let Some((index, look)) = material.and_then(|it| Some((it, self.own_look(it)?))) {
                let material = &self.scene.assets.materials[index];
                let card = Card::new(material.sheet(), material.size()[1] as f32, |name| {
                    material.number(name)
                });
                layer.quads(&self.eye, &card, self.stream.room(), self.quads);
                if presence < 1.0 {
                    (self.quads.as_flattened_mut().iter_mut())
                        .for_each(|it| it.color.w *= presence);
                }
                if look.program == &SPRITE || look.program == &BLUR {
                    self.quads
                        .as_flattened_mut()
                        .iter_mut()
                        .for_each(|it| it.blend = 0.0);
                }
                self.flush(index, look, center);
            }
            for (model, (transform, color)) in model
                .iter()
                .flat_map(|&it| std::iter::repeat(it).zip(layer.poses()))
                .take(MODEL_LIMIT)
            {
                let first = self.draws.len();
                let posed = (
                    &Figure::plain(model, transform).tinted(color),
                    &Pose::default(),
                );
                (self.scene).model_draws(self.shot.view, posed, None, self.draws);
                let distance = self.eye.origin.distance(transform.translation.into());
                self.draws[first..]
                    .iter_mut()
                    .for_each(|it| it.distance = distance);
            }
        }
    }

    pub fn item(&mut self, item: &Item) {
        match &item.effect {
            Effect::Sprite(sprite) => self.sprite(sprite, item.material),
            Effect::Beam(beam) => self.beam(beam, item.material),
            _ => {}
        }
    }

    fn sprite(&mut self, sprite: &Sprite, index: MaterialIndex) {
        let material = &self.scene.assets.materials[index];
        let is_glow = matches!(sprite.mode, SpriteMode::Glow | SpriteMode::WorldGlow);
        let look = match sprite.mode {
            _ if material.is_missing() => {
                blended(if is_glow { &BLURRED_GLOW } else { &BLUR }, Some(false))
            }
            _ if is_glow => blended(&GLOW, Some(false)),
            _ if material.kind != Kind::Sprite => blended(&GENERIC, None),
            SpriteMode::Solid => Look {
                is_solid: true,
                ..blended(&SOLID_SPRITE, Some(true))
            },
            mode => blended(&SPRITE, Some(mode == SpriteMode::Translucent)),
        };
        let (size, orientation) = match material.is_missing() {
            true => (Vec2::splat(BLUR_SIDE), "vp_parallel"),
            false => (
                material.size().map(|it| it as f32).into(),
                material.text("$spriteorientation").unwrap_or_default(),
            ),
        };
        let pivot = material
            .vector("$spriteorigin")
            .map_or(Vec2::splat(0.5), |it| it.xy());
        let frames = material
            .base()
            .filter(|_| !material.is_missing())
            .map_or(1, |it| it.frames());
        let mut quad = shapes::sprite(sprite, size, pivot, orientation, &self.eye);
        let (origin, radius) = (sprite.origin, sprite.source_radius.clamp(1.0, 64.0));
        for vertex in &mut quad {
            vertex.blend = (self.time * f64::from(sprite.frame_rate))
                .rem_euclid(frames.into())
                .floor() as f32;
            vertex.uvs = [
                vertex.uvs[0],
                origin.truncate(),
                Vec2::new(origin.z, radius),
            ];
        }
        // The shader finds what else hides a glow, in the views that have a copy of their depth.
        let is_walled_off = || {
            let front = origin.move_towards(self.eye.origin, radius);
            let world = self
                .scene
                .map
                .as_ref()
                .and_then(|map| map.lights.obstacles.as_ref());
            let trace = world.map(|it| it.trace_ray(front, self.eye.origin, mask::OPAQUE));
            trace.is_some_and(|it| it.hit())
        };
        if !is_glow
            || self
                .shot
                .frustum
                .sees(&Bounds::new(origin - radius, origin + radius))
                && !is_walled_off()
        {
            self.quads.push(quad);
            self.flush_if_seen(index, look);
        }
    }

    fn beam(&mut self, beam: &Beam, index: MaterialIndex) {
        let look = match &self.scene.assets.materials[index] {
            material if material.is_missing() => blended(&BLUR, Some(false)),
            material if material.kind == Kind::Sprite => blended(&SPRITE, Some(false)),
            _ => blended(&GENERIC, None),
        };
        let blend = f32::from(look.program == &BLUR);
        shapes::beam(beam, self.time, &self.eye, |quad| {
            self.quads
                .push(quad.map(|it| particles::Vertex { blend, ..it }))
        });
        self.flush_if_seen(index, look);
    }

    pub fn details(&mut self, material: MaterialIndex) {
        let is_shown = !self.scene.assets.materials[material].is_missing();
        let count = self
            .scene
            .map
            .as_ref()
            .filter(|_| is_shown)
            .map_or(0, |map| map.scenery.details.clumps.len());
        for number in 0..count {
            let Some(details) = self.scene.map.as_ref().map(|map| &map.scenery.details) else {
                return;
            };
            let (clump, eye) = (&details.clumps[number], self.eye.origin);
            if details.reaches(clump, eye) && self.sees(clump.bounds) {
                details.quads(clump, self.time, &self.eye, |quad| self.quads.push(quad));
                self.quads
                    .sort_unstable_by_key(|quad| !quad[3].position.distance_squared(eye).to_bits());
                self.flush(material, blended(&SPRITE, None), clump.bounds.center());
            }
        }
    }
}
