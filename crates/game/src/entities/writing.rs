//! What the client does to entities: its own ones, and its changes to the server's.
//!
//! A change to a prop lasts until the server sends another value for it. One that prediction makes
//! is undone before the next snapshot.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use shm_protocol::feed::Scalar;

use super::props::{self, ANGLES, ORIGIN, PARENT, PARENT_ATTACHMENT};
use super::{
    Class, ENTITY_LIMIT, Entities, Entity, EntityHandle, Key, Kind, Pose, Prop, PropType, Text,
    Values,
};

/// The longest string that a prop can hold on the wire.
const TEXT_LIMIT: usize = 511;
/// An index is not used again while fewer than this are free, so that old handles stay dead.
const FREE_RESERVE: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Writes {
    is_predicting: bool,
    /// The server's values of what has been predicted.
    journal: BTreeMap<(EntityHandle, Key), Option<Scalar>>,
    /// Client indices that are free again, oldest first, each with its next serial number.
    free: VecDeque<(u16, u16)>,
    serials: Vec<u16>,
}

impl Entities {
    pub fn set<T: PropType>(&mut self, handle: EntityHandle, prop: Prop<T>, value: T) {
        self.write(handle, prop.key, value.into_scalar());
    }

    pub fn set_text(&mut self, handle: EntityHandle, prop: Prop<Text>, text: &[u8]) {
        let text = text[..text.len().min(TEXT_LIMIT)].into();
        self.write(handle, prop.key, Scalar::Text(text));
    }

    pub fn predict<T: PropType>(&mut self, handle: EntityHandle, prop: Prop<T>, value: T) {
        let was_predicting = std::mem::replace(&mut self.writes.is_predicting, true);
        self.set(handle, prop, value);
        self.writes.is_predicting = was_predicting;
    }

    /// Until [`Self::end_prediction`], every change to a server's entity is a predicted one.
    pub fn begin_prediction(&mut self) {
        self.writes.is_predicting = true;
    }

    pub fn end_prediction(&mut self) {
        self.writes.is_predicting = false;
    }

    pub fn is_predicting(&self) -> bool {
        self.writes.is_predicting
    }

    /// Undoes all that was predicted.
    pub fn rewind(&mut self) {
        while let Some(((handle, key), value)) = self.writes.journal.pop_first() {
            self.replace(handle, key, value);
        }
    }

    pub fn write(&mut self, handle: EntityHandle, key: Key, value: Scalar) {
        let Some(entity) = self.get(handle).filter(|it| it.find(key) != Some(&value)) else {
            return;
        };
        let is_axis = |axis| matches!(entity.find(key.at(axis)), Some(Scalar::Float(_)));
        if let Scalar::Vector(vector) = value
            && (0..3).any(is_axis)
        {
            // The server sends this one in parts, and may change any of them.
            return (0..3).for_each(|at| self.write(handle, key.at(at), Scalar::Float(vector[at])));
        }
        let before = self.replace(handle, key, Some(value));
        // Offline, where the world has no class, no snapshot will come.
        let is_online = !self.classes.is_empty();
        if self.writes.is_predicting && is_online && !handle.is_client() {
            self.writes.journal.entry((handle, key)).or_insert(before);
        }
    }

    fn replace(&mut self, handle: EntityHandle, key: Key, value: Option<Scalar>) -> Option<Scalar> {
        let entity = self.get_mut(handle)?;
        let before = entity.write(key, value);
        if [ORIGIN.key, ANGLES.key, PARENT.key].contains(&key.at(0)) {
            entity.jump();
        }
        self.note_change(handle.index());
        before
    }

    /// Moves an entity at once, in the world's space.
    pub fn place(&mut self, handle: EntityHandle, pose: Pose) {
        if let Some(entity) = self.get(handle) {
            let local = self.space(entity).inverse() * pose.sane();
            self.set(handle, ORIGIN, local.origin);
            self.set(handle, ANGLES, local.angles());
        }
    }

    pub fn set_origin(&mut self, handle: EntityHandle, origin: Vec3) {
        if let Some(entity) = self.get(handle) {
            self.set(handle, ORIGIN, self.space(entity).inverse().point(origin));
        }
    }

    pub fn set_angles(&mut self, handle: EntityHandle, angles: Vec3) {
        let child = self.get(handle).filter(|it| self.parent(it).is_some());
        let local = child.map(|it| self.space(it).inverse() * Pose::new(Vec3::ZERO, angles));
        self.set(handle, ANGLES, local.map_or(angles, |it| it.angles()));
    }

    /// The child stays where it is. One that would be its own ancestor gets no parent.
    pub fn set_parent(&mut self, child: EntityHandle, parent: EntityHandle, attachment: u8) {
        let Some(pose) = self.get(child).map(Entity::pose) else {
            return;
        };
        let is_free =
            |it: &&Entity| it.handle != child && self.ancestors(it).all(|it| it.handle != child);
        let parent = self.thing(parent).filter(is_free).map(|it| it.handle);
        self.set(child, PARENT, parent.unwrap_or(EntityHandle::NONE));
        self.set(child, PARENT_ATTACHMENT, attachment.into());
        self.place(child, pose);
    }

    pub fn set_model(&mut self, handle: EntityHandle, name: &str) {
        let index = self.model_index(name).into();
        if self.get(handle).is_some_and(|it| it.kind == Kind::Weapon) {
            self.set(handle, props::WORLD_MODEL, index);
        }
        self.set(handle, props::MODEL, index);
    }

    pub fn set_matrix(&mut self, handle: EntityHandle, matrix: Option<Affine3A>) {
        let is_sane = |it: &Affine3A| it.to_cols_array().iter().all(|&it| super::sane(it) == it);
        if let Some(entity) = self.get_mut(handle) {
            entity.matrix = matrix.filter(is_sane).map(Box::new);
            self.note_change(handle.index());
        }
    }

    pub fn set_render_bounds(&mut self, handle: EntityHandle, [a, b]: [Vec3; 2]) {
        if let Some(entity) = self.get_mut(handle) {
            entity.render_bounds = Some((a.min(b).map(super::sane), a.max(b).map(super::sane)));
        }
    }

    /// Makes an entity that no server knows of. `None` if there are too many.
    pub fn create(&mut self, class_name: &str, model: &str) -> Option<EntityHandle> {
        let Writes { free, serials, .. } = &mut self.writes;
        let (index, serial) = if free.len() < FREE_RESERVE && serials.len() < ENTITY_LIMIT - 1 {
            serials.push(0);
            ((ENTITY_LIMIT + serials.len() - 1) as u16, 0)
        } else {
            free.pop_front()?
        };
        serials[usize::from(index) - ENTITY_LIMIT] = serial;
        let handle = EntityHandle::new(index, serial);
        let values = Values::default()
            .with(props::COLOR, u32::MAX)
            .with_text(props::CLASS_NAME, class_name)
            .with(props::SCALE, 1.0)
            .with(props::MODEL, self.model_index(model).into());
        self.create_at(handle, Kind::Thing, &values);
        Some(handle)
    }

    /// Does what a server would.
    pub(crate) fn create_at(&mut self, handle: EntityHandle, kind: Kind, values: &Values) {
        if let Some(old) = self.at(handle.index()) {
            self.delete(old.handle);
        }
        let mut entity = Entity::new(handle, Arc::new(Class::bare(kind)));
        for key in values.keys() {
            entity.write(key, values.find(key).cloned());
        }
        self.add(entity);
    }

    /// Only the client's own can be removed.
    pub fn remove(&mut self, handle: EntityHandle) {
        if handle.is_client() && self.get_mut(handle).is_some() {
            self.delete(handle);
            let serial = self.writes.serials[handle.index() - ENTITY_LIMIT].wrapping_add(1);
            self.writes.free.push_back((handle.index() as u16, serial));
        }
    }
}
