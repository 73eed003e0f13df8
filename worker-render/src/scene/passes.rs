//! The retained passes: the draws of a shot's sky, world, models and translucency, in order.

use std::ops::Range;

use collision::Bounds;
use glam::Vec3;
use shm_protocol::scene::Pose;

use super::batches::Indirect;
use super::figure::{Figure, Look};
use super::instances::{FIRST_PROP, WORLD_SLOT};
use super::shots::{Paint, Shot};
use super::viewpoint::ViewIndex;
use super::{DebugView, Scene};
use crate::assets::{Kind, MaterialIndex, ModelIndex, Shading};
use crate::frame::Detail;
use crate::gpu::programs::{DEPTH, Features, SKY, Shader};
use crate::gpu::state::{State, blend};
use crate::map::model_light::ModelLight;
use crate::map::visibility::Zone;

/// How many draws one pass may add.
pub(super) const MAX_DRAWS: usize = 1 << 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retained {
    /// The 3D sky and the sky box. They fill only what is still at infinite depth, so drawing them
    /// after the opaque passes saves shading.
    Sky,
    World,
    /// Static props and the realm's instances.
    Opaque,
    Water,
    /// Far to near.
    Translucent,
    /// The depth of the realm's opaque instances.
    ShadowCasters,
    /// The depth of the world alone.
    Roofs,
    /// The depth of everything opaque.
    Depth,
}

impl Retained {
    pub(super) fn is_depth_only(self) -> bool {
        matches!(self, Self::ShadowCasters | Self::Roofs | Self::Depth)
    }

    fn is_sorted_by_distance(self) -> bool {
        matches!(self, Self::Water | Self::Translucent)
    }
}

#[derive(Debug, Clone)]
pub struct MeshDraw {
    pub paint: Paint,
    pub model: ModelIndex,
    pub indices: Range<u32>,
    pub instances: Range<u32>,
    /// In place of those two.
    pub indirect: Option<Indirect>,
    /// From the eye to its centre, in the passes that are sorted by that.
    pub distance: f32,
    /// That centre's, in the same passes.
    pub height: f32,
}

impl MeshDraw {
    pub fn triangles(&self) -> u64 {
        let own = self.indices.len() as u64 / 3 * self.instances.len() as u64;
        self.indirect.as_ref().map_or(own, |it| it.triangles)
    }

    /// Takes in the next draw if it only adds triangles or only adds instances.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let continues = |a: &Range<u32>, b: &Range<u32>| a.end == b.start;
        let joins = (self.model, self.paint) == (next.model, next.paint)
            && self.indirect.is_none()
            && (self.instances == next.instances && continues(&self.indices, &next.indices)
                || self.indices == next.indices && continues(&self.instances, &next.instances));
        if joins {
            (self.indices.end, self.instances.end) = (next.indices.end, next.instances.end);
        }
        joins
    }
}

impl Scene {
    /// The instance that leaves a mesh where it is.
    pub fn world_instance(&self) -> Range<u32> {
        WORLD_SLOT..WORLD_SLOT + 1
    }

    /// Appends the draws of a pass.
    pub fn draws(&mut self, shot: &Shot, pass: Retained, draws: &mut Vec<MeshDraw>) {
        if pass == Retained::Sky {
            return self.sky(shot, draws);
        }
        if pass == Retained::World {
            self.warmer.note(self.viewpoint(shot.view).features);
        }
        let start = draws.len();
        if !matches!(pass, Retained::Opaque | Retained::ShadowCasters) {
            self.add_patches(shot, pass, draws);
        }
        let has_instances = !matches!(pass, Retained::World | Retained::Roofs);
        if has_instances {
            let blended = pass
                .is_sorted_by_distance()
                .then(|| self.gather_blended(shot, pass));
            self.add_instances(shot, blended.flatten().unwrap_or(shot.visible), pass, draws);
        }
        if pass.is_sorted_by_distance() {
            self.add_effects(shot, pass, draws);
        }
        // Ties are broken the same way in every frame, or they would flicker.
        let slots = &self.lists.slots;
        if pass.is_sorted_by_distance() {
            return draws[start..].sort_unstable_by_key(|draw| {
                let slot = slots[draw.instances.start as usize];
                (!draw.distance.to_bits(), slot, draw.indices.start)
            });
        }
        draws[start..].sort_unstable_by_key(
            |MeshDraw {
                 paint,
                 model,
                 indices,
                 instances,
                 ..
             }| {
                let order = (paint.shader.features, paint.material);
                (order, *model, indices.start, instances.start)
            },
        );
        let mut kept = start;
        for next in start + 1..draws.len() {
            let draw = draws[next].clone();
            if !draws[kept].absorb(&draw) {
                kept += 1;
                draws[kept] = draw;
            }
        }
        draws.truncate(kept + 1);
        if has_instances {
            self.add_batches(shot, pass, draws);
        }
        self.add_effects(shot, pass, draws);
        self.join_calls(draws, start);
    }

    /// `None` unless the material belongs in the pass.
    pub(super) fn paint_in(
        &mut self,
        pass: Retained,
        view: ViewIndex,
        material: MaterialIndex,
        look: Look,
    ) -> Option<Paint> {
        let (_, bound) = self.assets.materials.bind(material)?;
        let is_opaque = !(look.faded || bound.is_translucent());
        let belongs = match pass {
            _ if bound.kind == Kind::Water => pass == Retained::Water,
            Retained::Water => false,
            Retained::Translucent => !is_opaque,
            _ => {
                is_opaque && (bound.state.depth_write && look.casts_shadow || !pass.is_depth_only())
            }
        };
        belongs.then_some(())?;
        let shading = self.assets.model(look.model).geometry.shading;
        let mut paint = self.paint_with(view, material, shading, look.faded, look.features())?;
        if look.is_additive {
            (paint.state.blend, paint.state.depth_write) = (Some(blend::ADDITIVE), false);
        }
        if pass.is_depth_only() {
            paint.shader = Shader {
                program: &DEPTH,
                features: paint.shader.features & (Features::ALPHA_TEST | Features::CLIP),
            };
        }
        Some(paint)
    }

    fn add_patches(&mut self, shot: &Shot, pass: Retained, draws: &mut Vec<MeshDraw>) {
        let Some(look) = self.map.as_ref().map(|map| Look::plain(map.world)) else {
            return;
        };
        let (mut last, room) = (None, draws.len() + MAX_DRAWS);
        for place in shot.patches[0]..shot.patches[1] {
            let patch = self.lists.patches[place].clone();
            last.take_if(|(material, _)| *material != patch.material);
            let paint = || {
                (
                    patch.material,
                    self.paint_in(pass, shot.view, patch.material, look),
                )
            };
            let Some(paint) = last
                .get_or_insert_with(paint)
                .1
                .filter(|_| draws.len() < room)
            else {
                continue;
            };
            let draw = MeshDraw {
                paint,
                model: look.model,
                indices: patch.indices,
                instances: self.world_instance(),
                indirect: None,
                distance: patch.bounds.center().distance(shot.eye),
                height: patch.bounds.center().z,
            };
            // Joining neighbours here leaves less to sort.
            let is_own = draws.len() + MAX_DRAWS > room && !pass.is_sorted_by_distance();
            if !(is_own && draws.last_mut().is_some_and(|last| last.absorb(&draw))) {
                draws.push(draw);
            }
        }
    }

    fn add_instances(
        &mut self,
        shot: &Shot,
        [start, end]: [usize; 2],
        pass: Retained,
        draws: &mut Vec<MeshDraw>,
    ) {
        let (visible, room) = (
            std::mem::take(&mut self.lists.visible),
            draws.len() + MAX_DRAWS,
        );
        if pass == Retained::ShadowCasters {
            self.budgets.shadows.spend(end - start);
        }
        for alike in visible[start..end].chunk_by(|a, b| a.0 == b.0) {
            let (look, mut listed) = (alike[0].0, None);
            let is_drawn = |&slot: &u32| pass != Retained::ShadowCasters || slot < FIRST_PROP;
            let slots = alike.iter().map(|&(_, slot)| slot).filter(is_drawn);
            for number in 0..self.assets.model(look.model).parts.len() {
                let part = &self.assets.model(look.model).parts[number];
                let (indices, center) = (part.indices.clone(), part.bounds.center());
                let material = look.material_of(part, self.instances.submaterials(&look));
                let paint = material.and_then(|it| self.paint_in(pass, shot.view, it, look));
                let Some(paint) = paint.filter(|_| !self.lists.is_full()) else {
                    continue;
                };
                let instances = listed.get_or_insert_with(|| self.lists.add_slots(slots.clone()));
                let draw = |instances, center: Vec3| MeshDraw {
                    paint,
                    model: look.model,
                    indices: indices.clone(),
                    instances,
                    indirect: None,
                    distance: center.distance(shot.eye),
                    height: center.z,
                };
                let left = room.saturating_sub(draws.len());
                if pass.is_sorted_by_distance() {
                    let at = |slot| self.instances.locate(slot, center);
                    let each = instances.clone().zip(slots.clone()).take(left);
                    draws.extend(each.map(|(place, slot)| draw(place..place + 1, at(slot))));
                } else if left > 0 && instances.start < instances.end {
                    draws.push(draw(instances.clone(), shot.eye));
                }
            }
        }
        self.lists.visible = visible;
    }

    fn sky(&mut self, shot: &Shot, draws: &mut Vec<MeshDraw>) {
        let Some(map) = self.map.as_ref().filter(|_| !self.is_loading) else {
            return;
        };
        let sides = map.sky_box.sides(&self.assets.materials);
        let is_shown = shot.shows_backdrop && self.assets.detail == Detail::Full;
        let backdrop = (map.backdrop.filter(|_| is_shown))
            .and_then(|mut backdrop| {
                backdrop.fog = self.environment.sky_fog.unwrap_or(backdrop.fog);
                self.viewpoint(shot.view).in_backdrop(&backdrop)
            })
            .and_then(|viewpoint| self.shot_of(&viewpoint, Some(Zone::Backdrop)));
        if let Some(backdrop) = &backdrop {
            self.draws(backdrop, Retained::World, draws);
            self.draws(backdrop, Retained::Opaque, draws);
        }
        let is_drawn = self.settings.debug_view != DebugView::Overdraw;
        for (first, side) in (0..).step_by(6).zip(sides).filter(|_| is_drawn) {
            let Some(mut paint) = self.paint(shot.view, side, Shading::Lightmap, false) else {
                continue;
            };
            // Many skies are UnlitGeneric, and ask to ignore depth.
            paint.shader = match self.assets.materials[side].kind {
                Kind::PaintedSky => Shader {
                    features: paint.shader.features & Features::DETAIL,
                    ..paint.shader
                },
                _ => Shader::plain(&SKY),
            };
            paint.state = State {
                depth_write: false,
                cull: None,
                ..State::OPAQUE
            };
            draws.push(MeshDraw {
                paint,
                model: ModelIndex::SKY_BOX,
                indices: first..first + 6,
                instances: self.world_instance(),
                indirect: None,
                distance: 0.0,
                height: 0.0,
            });
        }
        if let Some(backdrop) = &backdrop {
            self.draws(backdrop, Retained::Water, draws);
            self.draws(backdrop, Retained::Translucent, draws);
        }
    }

    /// Appends the draws of one model: its opaque parts, then the rest.
    pub fn model_draws(
        &mut self,
        view: ViewIndex,
        (figure, pose): (&Figure, &Pose),
        light: Option<ModelLight>,
        draws: &mut Vec<MeshDraw>,
    ) {
        let map = self.map.as_ref();
        let slot = (self.instances).pose((figure, pose), light, map, &mut self.assets);
        let (instances, look) = (self.lists.add_slots(slot), figure.look);
        let model = look.model;
        let parts = slot.map_or(0, |_| self.assets.model(model).parts.len());
        for pass in [Retained::Opaque, Retained::Water, Retained::Translucent] {
            for number in 0..parts {
                let part = &self.assets.model(model).parts[number];
                let indices = part.indices.clone();
                let material = look.material_of(part, &figure.submaterials);
                material.inspect(|&it| self.assets.streaming.note_unmeasured(it));
                let paint = material.and_then(|it| self.paint_in(pass, view, it, look));
                draws.extend(paint.map(|paint| MeshDraw {
                    paint,
                    model,
                    indices,
                    instances: instances.clone(),
                    indirect: None,
                    distance: 0.0,
                    height: 0.0,
                }));
            }
        }
    }

    /// The map's water surfaces in a shot.
    pub fn water_in(&self, shot: &Shot) -> impl Iterator<Item = (MaterialIndex, Bounds)> + Clone {
        let patches = self.lists.patches[shot.patches[0]..shot.patches[1]].iter();
        let water = patches.filter(|it| self.assets.materials[it.material].kind == Kind::Water);
        water.map(|patch| (patch.material, patch.bounds))
    }
}
