//! Which entities are drawn, and what they look like.

use shm_protocol::observation::Cull;
use shm_protocol::scene::Instance;

use super::{Entities, Entity, EntityHandle, Kind, Look, Prop, props};
use crate::Scene;
use crate::effects::plain_material;

const WEAPON_OWNER: Prop<EntityHandle> = Prop::named("m_hOwner");
const CORPSE_OF: Prop<EntityHandle> = Prop::named("m_hPlayer");
const LIGHTING_ORIGIN: Prop<EntityHandle> = Prop::named("m_hLightingOrigin");
const ADDITIVE: [u8; 3] = [5, 7, 8];
const RENDER_NORMAL: u8 = 0;
const RENDER_ENVIRONMENTAL: u8 = 6;
const RENDER_NONE: u8 = 10;

impl Look {
    /// How opaque its render effect makes it at `time`. `None` if it has none that does.
    fn flicker(&self, index: usize, time: f64) -> Option<f32> {
        // Neighbours are out of step.
        let wave = |speed: f64| (time * speed + index as f64 * 363.0).sin() as f32;
        let alpha = f32::from(self.color[3]);
        let when = |phase: f32| if phase < 0.0 { 0.0 } else { alpha };
        Some(match self.render_fx {
            1 => alpha + 16.0 * wave(2.0),
            2 => alpha + 16.0 * wave(8.0),
            3 => alpha + 64.0 * wave(2.0),
            4 => alpha + 64.0 * wave(8.0),
            9 => when(wave(4.0)),
            10 => when(wave(16.0)),
            11 => when(wave(36.0)),
            12 => when((time * 2.0).sin() as f32 + wave(17.0)),
            13 => when((time * 16.0).sin() as f32 + wave(23.0)),
            // Distortion and holograms shimmer.
            15 | 16 => 180.0 + 32.0 * wave(977.0),
            24 => 255.0 * wave(12.0).abs(),
            _ => return None,
        })
    }

    fn alpha(&self, index: usize, time: f64) -> u8 {
        match (self.flicker(index, time), self.render_fx) {
            (Some(alpha), _) => alpha as u8,
            // What fades out or turns solid is shown as it ends up.
            (_, 5 | 6) => 0,
            (_, 7 | 8) => u8::MAX,
            _ if self.render_mode == RENDER_NORMAL => u8::MAX,
            _ => self.color[3],
        }
    }
}

impl Entities {
    /// Whether this client's player is drawn, as for a camera that has left them.
    pub fn show_own(&mut self, is_shown: bool) {
        self.put_camera_in(if is_shown { 0 } else { self.own_index });
    }

    /// The entity at this index is not drawn, nor what it wears and holds.
    pub fn put_camera_in(&mut self, index: usize) {
        let before = std::mem::replace(&mut self.camera_index, index);
        if before != index {
            self.wake_with_children(before);
            self.wake_with_children(index);
        }
    }

    pub fn holds_camera(&self, entity: &Entity) -> bool {
        entity.handle.index() == self.camera_index
    }

    /// Has an entity's instance made again.
    pub fn wake(&mut self, handle: EntityHandle) {
        self.awake.insert(handle.index());
    }

    pub(super) fn wake_with_children(&mut self, index: usize) {
        if index < super::SLOT_LIMIT {
            self.awake.insert(index);
            (self.family.children(index)).for_each(|child| self.awake.insert(child));
        }
    }

    /// Leaves an entity to a script to draw, but for its shadow and its reflection.
    pub fn set_scripted(&mut self, handle: EntityHandle, is_scripted: bool) {
        if let Some(entity) = self.get_mut(handle) {
            entity.is_scripted = is_scripted;
            match is_scripted {
                true => self.scripted.insert(handle.index()),
                false => self.scripted.remove(&handle.index()),
            };
            self.wake(handle);
        }
    }

    pub fn set_lod(&mut self, handle: EntityHandle, lod: Option<u8>) {
        if let Some(entity) = self.get_mut(handle) {
            entity.lod = lod;
            self.wake(handle);
        }
    }

    /// Those that scripts are to draw.
    pub fn scripted(&self) -> impl Iterator<Item = &Entity> {
        let all = self.scripted.iter().filter_map(|&index| self.at(index));
        all.filter(|it| self.hidden(it).is_none())
    }

    /// Why nothing of it is to be seen, whatever its model.
    pub fn hidden(&self, entity: &Entity) -> Option<Cull> {
        let parent = self.parent(entity);
        let is_worn = entity.has_effect(props::BONE_MERGE);
        let is_holstered = || {
            let owner = self.thing(entity.get(WEAPON_OWNER));
            let is_away =
                |it: &Entity| it.props.player.dead || crate::spectating::Mode::of(it).is_some();
            owner.is_some_and(|it| it.get(props::ACTIVE_WEAPON) != entity.handle || is_away(it))
        };
        let is_in_view_model = |it: &Entity| it.kind == Kind::ViewModel;
        Some(if entity.handle.index() == 0 {
            Cull::World
        } else if self.holds_camera(entity)
            || is_worn && parent.is_some_and(|it| self.holds_camera(it))
        {
            Cull::OwnPlayer
        } else if entity.dormant || is_worn && parent.is_some_and(|it| it.dormant) {
            Cull::Dormant
        } else if entity.has_effect(props::NO_DRAW)
            || [RENDER_NONE, RENDER_ENVIRONMENTAL].contains(&entity.props.look.render_mode)
            || entity.kind == Kind::Weapon && is_holstered()
            || entity.kind == Kind::Player && entity.props.player.dead
            || is_in_view_model(entity)
            || parent.is_some_and(is_in_view_model)
        {
            Cull::Hidden
        } else if parent.is_none() && entity.props.parent.names_a_thing() {
            Cull::Parented
        } else {
            return None;
        })
    }

    /// Why it is not in the retained scene, if it is not meant to be.
    fn cull(&self, entity: &Entity) -> Option<Cull> {
        let is_mesh = |name: &str| {
            let extension = name.rsplit('.').next().unwrap_or_default();
            extension.eq_ignore_ascii_case("mdl") || name.starts_with('*')
        };
        let reasons = [
            (entity.props.look.model == 0, Cull::NoModel),
            (!self.model_of(entity).is_none_or(is_mesh), Cull::NotAMesh),
        ];
        let by_model = (reasons.into_iter()).find_map(|(applies, why)| applies.then_some(why));
        self.hidden(entity).or(by_model)
    }

    pub fn culled(&self) -> impl Iterator<Item = (u16, Cull)> {
        (self.networked()).filter_map(|it| Some((it.handle.index() as u16, self.cull(it)?)))
    }

    /// The colour of an entity's instance, and whether that is additive.
    pub fn tint(&self, handle: EntityHandle) -> Option<([u8; 4], bool)> {
        let entity = self.get(handle).filter(|it| self.model_of(it).is_some())?;
        let (look, [red, green, blue, _]) = (&entity.props.look, entity.props.look.color);
        let color = [red, green, blue, look.alpha(handle.index(), self.time)];
        Some((color, ADDITIVE.contains(&look.render_mode)))
    }

    /// What an entity looks like, whether or not it is hidden.
    pub fn instance(&self, handle: EntityHandle, scene: &mut Scene) -> Option<Instance> {
        let entity = self.get(handle)?;
        let (look, pose) = (&entity.props.look, entity.drawn_pose());
        let (color, is_additive) = self.tint(handle)?;
        let model = scene.model(self.model_of(entity)?)?;
        let mut material = |name| scene.material(&plain_material(name));
        // What a player wears, holds or leaves behind has their colour.
        let kin = [
            entity.props.parent,
            entity.get(props::OWNER),
            entity.get(CORPSE_OF),
        ];
        let mut kin =
            std::iter::once(entity).chain(kin.into_iter().filter_map(|it| self.thing(it)));
        Some(Instance {
            material: self.material_override(entity).and_then(&mut material),
            submaterials: (self.submaterials(entity))
                .filter_map(|(at, name)| Some((at as u8, material(name)?)))
                .collect(),
            is_additive,
            matrix: entity.matrix.clone(),
            lod: entity.lod,
            player_color: kin.find_map(|it| it.props.player.color),
            lighting_origin: (self.thing(entity.get(LIGHTING_ORIGIN))).map(|it| it.pose.origin),
            casts_shadow: !entity.has_effect(props::NO_SHADOW),
            is_scripted: entity.is_scripted,
            origin: pose.origin,
            rotation: pose.rotation,
            scale: entity.scale(),
            color,
            skin: look.skin,
            body: look.body,
            ..Instance::new(model)
        })
    }

    /// Brings the scene up to date with the entities that have changed.
    pub fn present(&mut self, scene: &mut Scene) {
        while let Some(index) = self.displaced.pop() {
            let pose = self
                .at(index)
                .filter(|_| !self.awake.contains(index))
                .map(Entity::drawn_pose);
            if !pose.is_some_and(|it| scene.shift(index, it)) {
                self.awake.insert(index);
            }
        }
        let mut awake = std::mem::take(&mut self.awake);
        awake.retain(|index| {
            let drawn = self.at(index).filter(|it| self.cull(it).is_none());
            let instance = drawn.and_then(|it| self.instance(it.handle, scene));
            scene.place(index, instance);
            drawn.is_some_and(|it| it.props.look.flicker(index, self.time).is_some())
        });
        self.awake = awake;
    }

    /// Brings the scene to how things stood at `time`.
    pub fn show(&mut self, time: f64, scene: &mut Scene) {
        self.advance(time);
        self.present(scene);
    }

    #[cfg(test)]
    pub fn awake(&self) -> usize {
        self.awake.len() + self.displaced.len() + self.gliding.len()
    }
}
