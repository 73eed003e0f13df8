//! The entities of a level: what the server said of them, and where they are shown.

mod history;
mod props;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use glam::Vec3;
use rustc_hash::FxHashMap;
use shm_protocol::feed::{self, EntityChange};
use shm_protocol::observation::Cull;
use shm_protocol::scene::Instance;

use crate::Scene;
use crate::effects::{material_name, networked};
pub(crate) use history::{History, Pose, Span};
use props::{Audience, Class};
pub(crate) use props::{Kind, Look, Props, bits, number, sane, vector};

const INDEX_BITS: u32 = 13;
const SERIAL_BITS: u32 = 10;
pub(crate) const ENTITY_LIMIT: usize = 1 << INDEX_BITS;

pub(crate) const EFFECT_NO_DRAW: u32 = 1 << 5;
const RENDER_NORMAL: u8 = 0;
const RENDER_NONE: u8 = 10;

/// Names one entity and never a later one at its index: the index, with a serial number above it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct EntityHandle(pub u32);

impl EntityHandle {
    pub fn new(index: u16, serial: u16) -> Self {
        Self(u32::from(index) | (u32::from(serial) % (1 << SERIAL_BITS)) << INDEX_BITS)
    }

    pub fn index(self) -> usize {
        self.0 as usize % ENTITY_LIMIT
    }

    /// Whether it is neither the world's nor the handle of nothing, which is all ones.
    pub(crate) fn names_a_thing(self) -> bool {
        (1..ENTITY_LIMIT - 1).contains(&self.index())
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Entity {
    pub handle: EntityHandle,
    pub kind: Kind,
    pub props: Props,
    /// Out of the server's view, and no longer updated.
    pub dormant: bool,
    class: u16,
    history: History,
}

impl Entity {
    pub fn new(handle: EntityHandle, kind: Kind, props: Props) -> Self {
        Self {
            history: History::at_rest(networked_pose(kind, &props)),
            handle,
            kind,
            props,
            dormant: false,
            class: 0,
        }
    }

    /// Where it is shown.
    pub fn pose(&self) -> Pose {
        self.history.pose
    }

    /// Why it is not drawn, if it is not meant to be.
    fn cull(&self, models: &FxHashMap<u16, String>, own_index: usize) -> Option<Cull> {
        let look = &self.props.look;
        let is_mesh = |name: &String| {
            let extension = name.rsplit('.').next().unwrap_or_default();
            extension.eq_ignore_ascii_case("mdl") || name.starts_with('*')
        };
        let is_hidden = look.effects & EFFECT_NO_DRAW != 0 || look.render_mode == RENDER_NONE;
        let reasons = [
            (self.handle.index() == 0, Cull::World),
            (self.handle.index() == own_index, Cull::OwnPlayer),
            (self.dormant, Cull::Dormant),
            (is_hidden, Cull::Hidden),
            (self.props.parent.names_a_thing(), Cull::Parented),
            (look.model == 0, Cull::NoModel),
            (!models.get(&look.model).is_none_or(is_mesh), Cull::NotAMesh),
        ];
        (reasons.into_iter()).find_map(|(applies, reason)| applies.then_some(reason))
    }

    fn instance(&self, models: &FxHashMap<u16, String>, scene: &mut Scene) -> Option<Instance> {
        let (look, pose) = (&self.props.look, self.pose());
        let name = models.get(&look.model)?;
        let mut color = look.color;
        if look.render_mode == RENDER_NORMAL {
            color[3] = u8::MAX;
        }
        Some(Instance {
            origin: pose.origin,
            rotation: pose.rotation,
            // Brush entities have no scale.
            scale: if look.scale > 0.0 { look.scale } else { 1.0 },
            color,
            skin: look.skin,
            body: look.body,
            player_color: self.props.player.color,
            ..Instance::new(scene.model(name)?)
        })
    }
}

fn networked_pose(kind: Kind, props: &Props) -> Pose {
    let angles = match kind {
        Kind::Player => Vec3::Y * props.player.eye_angles.y,
        Kind::Thing | Kind::Effect(_) => props.angles,
    };
    Pose::new(props.origin, angles)
}

#[derive(Debug)]
pub(crate) struct Entities {
    slots: Vec<Option<Entity>>,
    classes: Vec<Class>,
    /// `modelprecache`.
    models: FxHashMap<u16, String>,
    /// The same as materials, which sprites, beams and ropes have for models.
    materials: FxHashMap<u16, Arc<str>>,
    own_index: usize,
    /// The entity that the camera is inside; the world's index if there is none.
    camera_index: usize,
    /// Those whose instance may be out of date. No other is visited in a frame.
    awake: BTreeSet<usize>,
    effects: BTreeMap<usize, networked::Kind>,
}

impl Entities {
    pub fn new(own_index: usize) -> Self {
        Self {
            slots: Vec::new(),
            classes: Vec::new(),
            models: FxHashMap::default(),
            materials: FxHashMap::default(),
            own_index,
            camera_index: own_index,
            awake: BTreeSet::new(),
            effects: BTreeMap::new(),
        }
    }

    /// Forgets all that the server has said.
    pub fn clear(&mut self) {
        let awake = (0..self.slots.len()).chain(self.awake.iter().copied());
        *self = Self {
            awake: awake.collect(),
            ..Self::new(self.own_index)
        };
    }

    pub fn set_classes(&mut self, classes: &[feed::Class], is_stock: bool) {
        let resolve = |class| Class::resolve(class, is_stock);
        self.classes = classes.iter().map(resolve).collect();
    }

    /// Whether this client's player is drawn, as for a camera that has left them.
    pub fn show_own(&mut self, is_shown: bool) {
        let index = if is_shown { 0 } else { self.own_index };
        if std::mem::replace(&mut self.camera_index, index) != index {
            self.awake.insert(self.own_index);
        }
    }

    pub fn holds_camera(&self, entity: &Entity) -> bool {
        entity.handle.index() == self.camera_index
    }

    pub fn name_models(&mut self, names: impl Iterator<Item = (u16, String)>) {
        for (index, name) in names {
            self.materials.insert(index, material_name(&name));
            self.models.insert(index, name);
        }
        self.awake.extend(0..self.slots.len());
    }

    pub fn at(&self, index: usize) -> Option<&Entity> {
        self.slots.get(index)?.as_ref()
    }

    pub fn get(&self, handle: EntityHandle) -> Option<&Entity> {
        self.at(handle.index()).filter(|at| at.handle == handle)
    }

    /// This client's player.
    pub fn own(&self) -> Option<&Entity> {
        self.at(self.own_index)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Entity> {
        self.slots.iter().flatten()
    }

    pub fn culled(&self) -> impl Iterator<Item = (u16, Cull)> {
        self.iter().filter_map(|entity| {
            let reason = entity.cull(&self.models, self.camera_index)?;
            Some((entity.handle.index() as u16, reason))
        })
    }

    pub fn effects(&self) -> impl Iterator<Item = (&Entity, networked::Kind)> {
        (self.effects.iter()).filter_map(|(&index, &kind)| Some((self.at(index)?, kind)))
    }

    pub fn material(&self, index: u16) -> Option<Arc<str>> {
        self.materials.get(&index).cloned()
    }

    /// Replaces whatever is at an index.
    pub fn set(&mut self, index: usize, entity: Option<Entity>) {
        if index >= ENTITY_LIMIT {
            return;
        }
        if self.slots.len() <= index {
            self.slots.resize(index + 1, None);
        }
        match entity.as_ref().map(|it| it.kind) {
            Some(Kind::Effect(kind)) => self.effects.insert(index, kind),
            _ => self.effects.remove(&index),
        };
        self.slots[index] = entity;
        self.awake.insert(index);
    }

    /// A change to an entity or of a class that does not exist is passed over.
    pub fn apply(&mut self, change: &EntityChange, span: Span) {
        match *change {
            EntityChange::Enter {
                index,
                class,
                serial,
                ref props,
            } => {
                let entity = self.classes.get(usize::from(class)).map(|resolved| {
                    let mut state = Props::default();
                    resolved.apply(props, self.audience(index), &mut state);
                    let handle = EntityHandle::new(index, serial);
                    Entity {
                        class,
                        ..Entity::new(handle, resolved.kind, state)
                    }
                });
                self.set(index.into(), entity);
            }
            EntityChange::Update { index, ref props } => self.update(index, props, span),
            EntityChange::Leave { index } => {
                if let Some(Some(entity)) = self.slots.get_mut(usize::from(index)) {
                    entity.dormant = true;
                    self.awake.insert(index.into());
                }
            }
            EntityChange::Delete { index } => self.set(index.into(), None),
        }
    }

    fn update(&mut self, index: u16, changes: &feed::Props, span: Span) {
        let audience = self.audience(index);
        if let Some(Some(entity)) = self.slots.get_mut(usize::from(index))
            && let Some(class) = self.classes.get(usize::from(entity.class))
        {
            let teleports = entity.props.teleports;
            class.apply(changes, audience, &mut entity.props);
            let pose = networked_pose(entity.kind, &entity.props);
            let teleported = teleports != entity.props.teleports;
            entity.history.record(span, pose, teleported);
            self.awake.insert(index.into());
        }
    }

    fn audience(&self, index: u16) -> Audience {
        if usize::from(index) == self.own_index {
            Audience::Owner
        } else {
            Audience::Others
        }
    }

    /// Brings the scene to how things stood at `time`.
    pub fn show(&mut self, time: f64, scene: &mut Scene) {
        self.awake.retain(|&index| {
            let Some(Some(entity)) = self.slots.get_mut(index) else {
                scene.place(index, None);
                return false;
            };
            let moving = entity.history.advance(time);
            let instance = match entity.cull(&self.models, self.camera_index) {
                None => entity.instance(&self.models, scene),
                Some(_) => None,
            };
            scene.place(index, instance);
            moving
        });
    }

    #[cfg(test)]
    pub fn awake(&self) -> usize {
        self.awake.len()
    }
}
