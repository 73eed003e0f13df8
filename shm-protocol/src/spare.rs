//! The memory of messages that have been dealt with, for the next ones. With it, writing and reading
//! the messages of a steady frame allocates nothing.
//!
//! Whoever drops a message without giving it back only costs the next one an allocation.

use std::fmt;
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use glam::Affine3A;
use serde::de::{Deserialize, Deserializer, Error, SeqAccess, Visitor};

use crate::effects::{Effect, EffectId, NAME_LIMIT};
use crate::feed::{EntityChange, FromNet, Value};
use crate::scene::{
    Corner, Draw, Frame, Instance, InstanceId, Pose, Projection, RenderState, ToRender, Vertex,
    View,
};

/// Of each kind. A message that is larger is no steady frame's.
const KEPT_BYTES: usize = 1 << 20;
const KEPT_NAMES: usize = 16;

pub struct Shelf<T> {
    /// Each with its size.
    items: Vec<(T, usize)>,
    bytes: usize,
}

/// A list or a box that is worth keeping.
pub trait Spare: Sized + 'static {
    fn shelf() -> MutexGuard<'static, Shelf<Self>>;
}

macro_rules! shelves {
    ($($type:ty),*) => {$(
        impl Spare for $type {
            #[inline]
            fn shelf() -> MutexGuard<'static, Shelf<Self>> {
                static SHELF: Mutex<Shelf<$type>> = Mutex::new(Shelf { items: Vec::new(), bytes: 0 });
                SHELF.lock().unwrap_or_else(PoisonError::into_inner)
            }
        }
    )*};
}

shelves! {
    Vec<u8>, Vec<u16>, Vec<EntityChange>, Vec<(u16, Value)>, Vec<(InstanceId, Instance)>, Vec<(EffectId, Effect)>,
    Vec<Affine3A>, Vec<f32>, Vec<View>, Vec<Draw>, Vec<Corner>, Vec<Vertex>, Vec<ToRender>,
    Box<RenderState>, Box<Projection>, Box<Instance>, Box<(Instance, Pose)>
}

impl<T> Shelf<T> {
    fn take(&mut self) -> Option<T> {
        let (item, bytes) = self.items.pop()?;
        self.bytes -= bytes;
        Some(item)
    }

    fn keep(&mut self, item: T, bytes: usize) {
        if self.bytes + bytes <= KEPT_BYTES {
            self.bytes += bytes;
            self.items.push((item, bytes));
        }
    }
}

/// An empty list.
pub fn list<T>() -> Vec<T>
where
    Vec<T>: Spare,
{
    Vec::shelf().take().unwrap_or_default()
}

pub fn collect<T>(items: impl IntoIterator<Item = T>) -> Vec<T>
where
    Vec<T>: Spare,
{
    let mut items = items.into_iter();
    let Some(first) = items.next() else {
        return Vec::new();
    };
    let mut list = list();
    list.push(first);
    list.extend(items);
    list
}

pub fn give<T>(mut list: Vec<T>)
where
    Vec<T>: Spare,
{
    if list.capacity() > 0 {
        list.clear();
        let bytes = size_of::<Vec<T>>() + list.capacity() * size_of::<T>();
        Vec::shelf().keep(list, bytes);
    }
}

pub fn text(text: &str) -> String {
    let mut own = String::from_utf8(list()).unwrap_or_default();
    own.push_str(text);
    own
}

pub fn boxed<T>(value: T) -> Box<T>
where
    Box<T>: Spare,
{
    let kept = Box::<T>::shelf().take();
    match kept {
        Some(mut kept) => {
            *kept = value;
            kept
        }
        None => Box::new(value),
    }
}

fn give_box<T>(kept: Box<T>)
where
    Box<T>: Spare,
{
    Box::shelf().keep(kept, size_of::<T>());
}

pub(crate) fn read_list<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error>
where
    Vec<T>: Spare,
{
    struct Elements<T>(PhantomData<T>);
    impl<'de, T: Deserialize<'de>> Visitor<'de> for Elements<T>
    where
        Vec<T>: Spare,
    {
        type Value = Vec<T>;

        fn expecting(&self, to: &mut fmt::Formatter) -> fmt::Result {
            to.write_str("a list")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Vec<T>, A::Error> {
            let mut list = if from.size_hint() == Some(0) {
                Vec::new()
            } else {
                list()
            };
            while let Some(element) = from.next_element()? {
                list.push(element);
            }
            Ok(list)
        }
    }
    from.deserialize_seq(Elements(PhantomData))
}

pub(crate) fn read_box<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Box<T>, D::Error>
where
    Box<T>: Spare,
{
    T::deserialize(from).map(boxed)
}

fn with_text<'de, D: Deserializer<'de>, T>(from: D, make: fn(&str) -> T) -> Result<T, D::Error> {
    struct Text<T>(fn(&str) -> T);
    impl<T> Visitor<'_> for Text<T> {
        type Value = T;

        fn expecting(&self, to: &mut fmt::Formatter) -> fmt::Result {
            to.write_str("a text")
        }

        fn visit_str<E: Error>(self, text: &str) -> Result<T, E> {
            Ok(self.0(text))
        }
    }
    from.deserialize_str(Text(make))
}

pub(crate) fn read_text<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    with_text(from, text)
}

/// Effects that move are sent again and again, and few names are among them.
pub fn name(name: &str) -> Arc<str> {
    static RECENT: Mutex<Vec<Arc<str>>> = Mutex::new(Vec::new());
    let mut recent = RECENT.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(known) = recent.iter().find(|it| ***it == *name) {
        return Arc::clone(known);
    }
    let new = Arc::from(name);
    if name.len() <= NAME_LIMIT {
        recent.truncate(KEPT_NAMES - 1);
        recent.insert(0, Arc::clone(&new));
    }
    new
}

pub(crate) fn read_name<'de, D: Deserializer<'de>>(from: D) -> Result<Arc<str>, D::Error> {
    with_text(from, name)
}

impl FromNet {
    pub fn recycle(self) {
        if let Self::Snapshot(snapshot) = self {
            snapshot.recycle();
        }
    }
}

impl crate::feed::Snapshot {
    pub fn recycle(mut self) {
        for change in self.changes.drain(..) {
            if let EntityChange::Update { props, .. } = change {
                give(props);
            }
        }
        give(self.changes);
    }
}

impl crate::sound::ToAudio {
    pub fn recycle(self) {
        if let Self::Play(sound) = self {
            give(sound.name.into_bytes());
        }
    }
}

impl ToRender {
    pub fn recycle(self) {
        match self {
            Self::Instances { set, .. } => give(set),
            Self::Frame(frame) | Self::Paint(frame) => frame.recycle(),
            Self::Effects(changes) => give(changes.set),
            Self::Pose(_, pose) => pose.recycle(),
            _ => {}
        }
    }
}

impl Pose {
    pub fn recycle(self) {
        give(self.bones);
        give(self.flexes);
    }

    /// A clone, in spare memory.
    pub fn copy(&self) -> Self {
        Self {
            bones: collect(self.bones.iter().copied()),
            flexes: collect(self.flexes.iter().copied()),
            gaze: self.gaze,
        }
    }
}

impl Frame {
    /// In reverse, so that each part of the next frame gets the memory that it had in this one.
    pub fn recycle(mut self) {
        for mut view in self.views.drain(..).rev() {
            view.commands.drain(..).rev().for_each(Draw::recycle);
            give(view.commands);
        }
        give(self.views);
    }
}

impl Draw {
    pub fn recycle(self) {
        match self {
            Self::Polygon { corners, .. } => give(corners),
            Self::Text { text, .. } => give(text.into_bytes()),
            Self::Mesh(_, mesh) => give(mesh.vertices),
            Self::State(state) => give_box(state),
            Self::PushCamera(projection) => give_box(projection),
            Self::Model(mut instance) => {
                instance.submaterials = Vec::new();
                give_box(instance);
            }
            Self::Posed(mut posed) => {
                posed.0.submaterials = Vec::new();
                std::mem::take(&mut posed.1).recycle();
                give_box(posed);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_comes_back_empty_and_a_huge_one_is_not_kept() {
        give(vec![Affine3A::IDENTITY; 7]);
        give(vec![Affine3A::IDENTITY; KEPT_BYTES / size_of::<Affine3A>()]);
        let kept = [(); 2].map(|()| list::<Affine3A>());
        assert_eq!(kept.map(|it| (it.len(), it.capacity())), [(0, 7), (0, 0)]);
    }
}
