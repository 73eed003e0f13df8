//! The entities of a level: what the server said of them, the client's own, and where they are shown.

mod bounds;
mod class;
mod class_names;
mod entity;
mod followers;
mod handle;
mod history;
mod look;
mod names;
mod notices;
mod pace;
mod placement;
pub mod props;
pub(crate) mod support;
mod values;
mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use shm_protocol::feed::{self, EntityChange};

use crate::effects::networked;
use class::Audience;
pub use class::{Class, Kind};
pub use entity::Entity;
pub use followers::News;
pub(crate) use handle::Indices;
pub use handle::{ENTITY_LIMIT, EntityHandle, PerEntity, SLOT_LIMIT};
pub(crate) use history::History;
pub use history::{Pose, Span};
pub use notices::Notice;
pub(crate) use pace::is_turn;
pub use placement::Mount;
pub use props::{Look, NO_DRAW as EFFECT_NO_DRAW, Props};
pub use values::{Key, Prop, PropType, Text, Values, bits, number, sane, vector};

#[derive(Debug, Default)]
pub struct Entities {
    /// The server's, by index.
    networked: Vec<Option<Entity>>,
    /// The client's own, from [`ENTITY_LIMIT`] on.
    client: Vec<Option<Entity>>,
    classes: Vec<Arc<Class>>,
    names: names::Names,
    writes: writing::Writes,
    own_index: usize,
    /// The entity that the camera is inside; the world's index if there is none.
    camera_index: usize,
    /// Those that are between two places, and those whose instance may be out of date. No other is
    /// visited in a frame.
    gliding: Indices,
    awake: Indices,
    /// Those whose instance is out of date only in its place.
    displaced: Indices,
    paces: pace::Paces,
    /// Those that a snapshot has only moved, since the news was last spread.
    shifted: Indices,
    /// Those that have changed, moved or gone since [`Self::take_stirred`].
    stirred: Indices,
    family: placement::Family,
    /// But for the ropes, which are many and mostly at rest.
    effects: BTreeMap<usize, networked::Kind>,
    ropes: BTreeSet<usize>,
    networked_count: usize,
    scripted: BTreeSet<usize>,
    news: Vec<(EntityHandle, News)>,
    /// The news that scripts have yet to hear.
    untold: Vec<(EntityHandle, News)>,
    /// The client's own whose removal is among that, which can be read while it is told.
    departed: Vec<Entity>,
    shows_departed: bool,
    /// Those that may have changed in any way since [`Self::take_touched`].
    touched: Indices,
    /// That of the last [`Self::advance`].
    time: f64,
    has_doubts: bool,
}

impl Entities {
    pub fn new(own_index: usize) -> Self {
        Self {
            own_index,
            camera_index: own_index,
            ..Self::default()
        }
    }

    pub fn set_classes(&mut self, classes: &[feed::Class], is_stock: bool) {
        let resolve = |class| Arc::new(Class::resolve(class, is_stock));
        self.classes = classes.iter().map(resolve).collect();
    }

    /// The class of a temporary entity, and its props by name.
    pub fn values(&self, class: u16, props: &feed::Props) -> Option<(&Class, Values)> {
        let class = self.classes.get(usize::from(class))?;
        Some((class, class.read(props)))
    }

    pub fn at(&self, index: usize) -> Option<&Entity> {
        match index.checked_sub(ENTITY_LIMIT) {
            None => self.networked.get(index)?.as_ref(),
            Some(index) => self.client.get(index)?.as_ref(),
        }
    }

    fn at_mut(&mut self, index: usize) -> Option<&mut Entity> {
        match index.checked_sub(ENTITY_LIMIT) {
            None => self.networked.get_mut(index)?.as_mut(),
            Some(index) => self.client.get_mut(index)?.as_mut(),
        }
    }

    pub fn get(&self, handle: EntityHandle) -> Option<&Entity> {
        let departed = || self.departed.iter().find(|it| it.handle == handle);
        let living = self.at(handle.index()).filter(|at| at.handle == handle);
        living.or_else(|| self.shows_departed.then(departed)?)
    }

    /// For whoever keeps copies of what entities are like: visits the indices of those that changed.
    pub fn take_touched(&mut self, mut visit: impl FnMut(usize)) {
        self.touched.retain(|index| {
            visit(index);
            false
        });
    }

    /// For the ropes, which hang between entities.
    pub(crate) fn take_stirred(&mut self) -> impl Iterator<Item = usize> {
        self.stirred.drain()
    }

    pub(crate) fn networked_count(&self) -> usize {
        self.networked_count
    }

    fn get_mut(&mut self, handle: EntityHandle) -> Option<&mut Entity> {
        self.at_mut(handle.index()).filter(|at| at.handle == handle)
    }

    /// Never the world, which is what a handle that was never set names.
    pub fn thing(&self, handle: EntityHandle) -> Option<&Entity> {
        self.get(handle).filter(|_| handle.names_a_thing())
    }

    /// This client's player.
    pub fn own(&self) -> Option<&Entity> {
        self.networked.get(self.own_index)?.as_ref()
    }

    /// In order of index: the server's, then the client's own.
    pub fn iter(&self) -> impl Iterator<Item = &Entity> {
        self.networked.iter().chain(&self.client).flatten()
    }

    pub fn networked(&self) -> impl Iterator<Item = &Entity> {
        self.networked.iter().flatten()
    }

    pub fn effects(&self) -> impl Iterator<Item = (&Entity, networked::Kind)> {
        let ropes = self.ropes.iter().filter_map(|&index| self.at(index));
        self.effects_but_ropes()
            .chain(ropes.map(|it| (it, networked::Kind::Rope)))
    }

    pub(crate) fn effects_but_ropes(&self) -> impl Iterator<Item = (&Entity, networked::Kind)> {
        (self.effects.iter()).filter_map(|(&index, &kind)| Some((self.at(index)?, kind)))
    }

    /// For a keyframe. Those that it does not bring again are then [`Self::take_doubted`].
    pub(crate) fn doubt(&mut self) {
        self.has_doubts = true;
        (self.networked.iter_mut().flatten()).for_each(|it| it.is_in_doubt = true);
    }

    fn take_doubted(&mut self) -> Vec<EntityHandle> {
        if !std::mem::take(&mut self.has_doubts) {
            return Vec::new();
        }
        let doubted = self.networked().filter(|it| it.is_in_doubt);
        doubted.map(|it| it.handle).collect()
    }

    /// The entity that a change puts an end to.
    pub(crate) fn ended_by(&self, change: &EntityChange) -> Option<EntityHandle> {
        let at = |index| self.networked.get(usize::from(index))?.as_ref();
        match *change {
            EntityChange::Delete { index } => at(index),
            EntityChange::Enter {
                index,
                class,
                serial,
                ..
            } => at(index).filter(|old| {
                let class = self.classes.get(usize::from(class));
                old.handle != EntityHandle::new(index, serial)
                    || class.is_none_or(|it| it.name != old.class.name)
            }),
            _ => None,
        }
        .map(|entity| entity.handle)
    }

    /// A change to an entity or of a class that does not exist is passed over.
    pub fn apply(&mut self, change: &EntityChange, span: Span) {
        if let Some(ended) = self.ended_by(change) {
            self.delete(ended);
        }
        match *change {
            EntityChange::Enter {
                index,
                class,
                serial,
                ref props,
            } => {
                let class = self.classes.get(usize::from(class)).cloned();
                if let Some(class) = class.filter(|_| usize::from(index) < ENTITY_LIMIT) {
                    self.enter(EntityHandle::new(index, serial), class, props);
                }
            }
            EntityChange::Update { index, ref props } => self.update(index.into(), props, span),
            EntityChange::Leave { index } => {
                if let Some(Some(entity)) = self.networked.get_mut(usize::from(index)) {
                    entity.dormant = true;
                    self.news.push((entity.handle, News::Left));
                    self.note_change(index.into());
                }
            }
            EntityChange::Delete { .. } => {}
        }
    }

    fn enter(&mut self, handle: EntityHandle, class: Arc<Class>, changes: &feed::Props) {
        let (mut values, mut props) = (Values::with_capacity(changes.len()), Props::default());
        let audience = self.audience(handle.index());
        class.apply(changes, audience, &mut values, &mut props);
        let Some(entity) = self.get_mut(handle) else {
            return self.add(Entity {
                values,
                props,
                ..Entity::new(handle, class)
            });
        };
        (entity.values, entity.props, entity.class) = (values, props, class);
        entity.is_in_doubt = false;
        entity.jump();
        if std::mem::take(&mut entity.dormant) {
            self.news.push((handle, News::Returned));
        }
        self.note_change(handle.index());
    }

    fn update(&mut self, index: usize, changes: &feed::Props, span: Span) {
        let audience = self.audience(index);
        let Some(Some(entity)) = self.networked.get_mut(index) else {
            return;
        };
        let span = self.paces.span_of(index, span);
        if entity.class.is_mere_motion(changes) {
            (entity.class).apply(changes, audience, &mut entity.values, &mut entity.props);
            let (pose, teleported) = (
                entity.stated_pose(),
                entity.has_effect(props::NO_INTERPOLATION),
            );
            entity.history.record(span, pose, teleported);
            let has_arrived = entity.history.is_at_rest();
            self.gliding.insert(index);
            self.shifted.insert(index);
            self.touched.insert(index);
            if has_arrived {
                self.reposition(index, false);
            }
            return;
        }
        let space = |it: &Entity| (it.props.parent, it.get(props::PARENT_ATTACHMENT));
        let (teleports, space_before) = (entity.props.teleports, space(entity));
        (entity.class).apply(changes, audience, &mut entity.values, &mut entity.props);
        if space(entity) != space_before {
            // Its earlier places are in another space.
            entity.jump();
        } else {
            let teleported =
                teleports != entity.props.teleports || entity.has_effect(props::NO_INTERPOLATION);
            let (pose, gaze) = (entity.stated_pose(), entity.stated_gaze());
            entity.history.record(span, pose, teleported);
            (entity.gaze.iter_mut()).for_each(|it| it.record(span, gaze, teleported));
            self.gliding.insert(index);
        }
        self.note_change(index);
    }

    fn audience(&self, index: usize) -> Audience {
        if index == self.own_index {
            Audience::Owner
        } else {
            Audience::Others
        }
    }

    fn slot(&mut self, index: usize) -> &mut Option<Entity> {
        let (slots, index) = match index.checked_sub(ENTITY_LIMIT) {
            None => (&mut self.networked, index),
            Some(index) => (&mut self.client, index),
        };
        if slots.len() <= index {
            slots.resize(index + 1, None);
        }
        &mut slots[index]
    }

    /// At an index that is free.
    fn add(&mut self, mut entity: Entity) {
        let index = entity.handle.index();
        match entity.kind {
            Kind::Effect(networked::Kind::Rope) => drop(self.ropes.insert(index)),
            Kind::Effect(kind) => drop(self.effects.insert(index, kind)),
            _ => {}
        }
        self.networked_count += usize::from(index < ENTITY_LIMIT);
        entity.jump();
        entity.is_in_news = true;
        self.news.push((entity.handle, News::Created));
        *self.slot(index) = Some(entity);
        self.note_change(index);
    }

    pub(crate) fn delete(&mut self, handle: EntityHandle) {
        if self.get_mut(handle).is_some() {
            let index = handle.index();
            self.leave_family(handle);
            let is_kept = handle.is_client() && self.departed.len() < ENTITY_LIMIT;
            let gone = self.slot(index).take();
            self.departed.extend(gone.filter(|_| is_kept));
            self.touched.insert(index);
            self.stirred.insert(index);
            self.effects.remove(&index);
            self.ropes.remove(&index);
            self.networked_count -= usize::from(index < ENTITY_LIMIT);
            self.paces.forget(index);
            self.scripted.remove(&index);
            self.news.push((handle, News::Deleted));
            self.wake_with_children(index);
        }
    }

    /// Works out all that follows from an entity's props.
    fn note_change(&mut self, index: usize) {
        let Some(entity) = self.at_mut(index) else {
            return;
        };
        if entity.kind == Kind::Weapon {
            let (world, own) = (entity.get(props::WORLD_MODEL), entity.get(props::MODEL));
            entity.props.look.model = if world == 0 { own } else { world } as u16;
        }
        let handle = entity.handle;
        if !std::mem::replace(&mut entity.is_in_news, true) {
            self.news.push((handle, News::Changed));
        }
        self.file_in_family(index);
        self.wake_with_children(index);
        self.reposition(index, true);
    }
}
