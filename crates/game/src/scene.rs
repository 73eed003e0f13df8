//! The retained scene, and the changes that bring a renderer up to date with it.

mod list;
mod poses;
mod queue;
mod resources;
mod scripted;
mod sight;

use rustc_hash::FxHashMap;
use shm_protocol::scene::{
    Environment, Font, FontId, ID_LIMIT, Instance, InstanceId, MaterialId, ModelId, ToRender,
};
use shm_protocol::spare;

pub use sight::{Lens, Sight, Surroundings};

use crate::Effects;
use crate::entities::{Indices, Pose};

/// Source's longest path.
pub(crate) const NAME_LIMIT: usize = 260;
const FONT_LIMIT: usize = 1024;

#[derive(Debug, Default)]
struct Slot {
    wanted: Option<Instance>,
    sent: Option<Instance>,
}

#[derive(Debug)]
pub struct Scene {
    pub effects: Effects,
    /// A `Reset`, then every id's definition.
    definitions: Vec<ToRender>,
    definitions_sent: usize,
    models: FxHashMap<String, u32>,
    materials: FxHashMap<String, u32>,
    fonts: Vec<Font>,
    slots: Vec<Slot>,
    /// Slots that were written since the last commit.
    touched: Indices,
    poses: poses::Poses,
    pub(crate) environment: Environment,
    environment_sent: Environment,
    resources: resources::Resources,
    list: list::List,
    queue: queue::Queue,
}

impl Scene {
    pub(crate) fn new(map: Option<String>) -> Self {
        Self {
            effects: Effects::default(),
            definitions: vec![ToRender::Reset { map }],
            definitions_sent: 0,
            models: FxHashMap::default(),
            materials: FxHashMap::default(),
            fonts: Vec::new(),
            slots: Vec::new(),
            touched: Indices::default(),
            poses: Default::default(),
            environment: Environment::default(),
            environment_sent: Environment::default(),
            resources: Default::default(),
            list: Default::default(),
            queue: Default::default(),
        }
    }

    /// `None` if the name is too long or the ids have run out.
    pub fn model(&mut self, name: &str) -> Option<ModelId> {
        let define = |id| {
            self.definitions
                .push(ToRender::Model(ModelId(id), name.into()))
        };
        intern(&mut self.models, name, define).map(ModelId)
    }

    /// `None` if the name is too long or the ids have run out.
    pub fn material(&mut self, name: &str) -> Option<MaterialId> {
        if name.bytes().any(|letter| letter.is_ascii_uppercase()) {
            return self.material(&name.to_ascii_lowercase());
        }
        let define = |id| (self.definitions).push(ToRender::Material(MaterialId(id), name.into()));
        intern(&mut self.materials, name, define).map(MaterialId)
    }

    /// `None` if the family's name is too long or the ids have run out.
    pub fn font(&mut self, font: &Font) -> Option<FontId> {
        if let Some(known) = self.fonts.iter().position(|known| known == font) {
            return Some(FontId(known as u32));
        }
        if self.fonts.len() == FONT_LIMIT || font.family.len() > NAME_LIMIT {
            return None;
        }
        let id = FontId(self.fonts.len() as u32);
        self.fonts.push(font.clone());
        self.definitions.push(ToRender::Font(id, font.clone()));
        Some(id)
    }

    /// Sets or removes what an entity looks like.
    pub(crate) fn place(&mut self, entity: usize, instance: Option<Instance>) {
        if self.slots.len() <= entity {
            self.slots.resize_with(entity + 1, Slot::default);
        }
        self.slots[entity].wanted = instance;
        self.touched.insert(entity);
    }

    /// Moves an entity's instance. False if it has none, or one that depends on where others are.
    pub(crate) fn shift(&mut self, entity: usize, to: Pose) -> bool {
        let wanted = self.slots.get_mut(entity).and_then(|it| it.wanted.as_mut());
        let Some(instance) = wanted.filter(|it| it.lighting_origin.is_none()) else {
            return false;
        };
        (instance.origin, instance.rotation) = (to.origin, to.rotation);
        self.touched.insert(entity);
        true
    }

    /// Makes the next commit a keyframe.
    pub fn start_over(&mut self) {
        self.definitions_sent = 0;
        self.effects.start_over();
        self.environment_sent = Environment::default();
        self.slots.iter_mut().for_each(|slot| slot.sent = None);
        (0..self.slots.len()).for_each(|index| self.touched.insert(index));
        self.requeue();
    }

    /// Sends what changed since the last commit, then the newest frame.
    pub fn commit(&mut self, mut send: impl FnMut(&ToRender)) {
        self.send_changes(&mut send);
        self.queue.commit(send);
    }

    fn send_changes(&mut self, mut send: impl FnMut(&ToRender)) {
        let sent = std::mem::replace(&mut self.definitions_sent, self.definitions.len());
        self.definitions[sent..].iter().for_each(&mut send);
        if self.environment != self.environment_sent {
            self.environment_sent.clone_from(&self.environment);
            send(&ToRender::Environment(self.environment.clone()));
        }
        let (mut set, mut remove) = (spare::list(), Vec::new());
        self.touched.sort();
        for index in self.touched.drain() {
            let (id, slot) = (InstanceId(index as u32), &mut self.slots[index]);
            if slot.sent != slot.wanted {
                if slot.sent.is_none() {
                    self.poses.resend(index);
                }
                slot.sent.clone_from(&slot.wanted);
                match &slot.wanted {
                    Some(instance) => set.push((id, instance.clone())),
                    None => remove.push(id),
                }
            }
        }
        let has_news = !set.is_empty() || !remove.is_empty();
        let instances = ToRender::Instances { set, remove };
        if has_news {
            send(&instances);
        }
        instances.recycle();
        let is_placed = |index: usize| self.slots.get(index).is_some_and(|it| it.sent.is_some());
        self.poses.send(is_placed, &mut send);
        if let Some(changes) = self.effects.take_changes() {
            let effects = ToRender::Effects(changes);
            send(&effects);
            effects.recycle();
        }
    }
}

fn intern(ids: &mut FxHashMap<String, u32>, name: &str, define: impl FnOnce(u32)) -> Option<u32> {
    if let Some(&id) = ids.get(name) {
        return Some(id);
    }
    let id = ids.len() as u32;
    (id < ID_LIMIT && name.len() <= NAME_LIMIT).then(|| {
        ids.insert(name.to_owned(), id);
        define(id);
        id
    })
}

#[cfg(test)]
mod tests {
    use glam::{Affine3A, Vec3};

    use super::*;

    fn crate_at(scene: &mut Scene, x: f32) -> Option<Instance> {
        Some(Instance {
            origin: Vec3::X * x,
            ..Instance::new(scene.model("models/crate.mdl")?)
        })
    }

    /// What a commit sends before its frame.
    fn changes(scene: &mut Scene) -> Vec<ToRender> {
        let mut sent = Vec::new();
        scene.commit(|message| sent.push(message.clone()));
        assert!(matches!(sent.pop(), Some(ToRender::Frame(_))));
        sent
    }

    #[test]
    fn changes_coalesce_and_a_keyframe_repeats_the_whole() {
        let mut scene = Scene::new(Some("practice".into()));
        let [first, second] = [1.0, 2.0].map(|x| crate_at(&mut scene, x));
        scene.place(3, first.clone());
        scene.place(3, second.clone());
        scene.place(4, first.clone());
        scene.place(4, None);
        let whole = [
            ToRender::Reset {
                map: Some("practice".into()),
            },
            ToRender::Model(ModelId(0), "models/crate.mdl".into()),
            ToRender::Instances {
                set: vec![(InstanceId(3), second.clone().unwrap())],
                remove: vec![],
            },
        ];
        assert_eq!(changes(&mut scene), whole);

        scene.place(3, first);
        scene.place(3, second);
        assert_eq!(changes(&mut scene), []);
        scene.start_over();
        assert_eq!(changes(&mut scene), whole);

        scene.place(3, None);
        let (set, remove) = (vec![], vec![InstanceId(3)]);
        assert_eq!(changes(&mut scene), [ToRender::Instances { set, remove }]);
    }

    #[test]
    fn a_pose_is_sent_once_for_each_time_that_its_instance_appears() {
        let mut scene = Scene::new(None);
        let poses = |scene: &mut Scene| {
            let lengths = changes(scene).into_iter().filter_map(|it| match it {
                ToRender::Pose(InstanceId(3), pose) => Some(pose.bones.len()),
                _ => None,
            });
            lengths.collect::<Vec<_>>()
        };
        scene.pose(3, [Affine3A::IDENTITY], &[], None);
        scene.pose(3, [Affine3A::IDENTITY; 2], &[], None);
        for (x, expected) in [(None, &[][..]), (Some(1.0), &[2]), (Some(2.0), &[])].repeat(2) {
            let instance = x.and_then(|x| crate_at(&mut scene, x));
            scene.place(3, instance);
            assert_eq!(poses(&mut scene), expected);
        }
        scene.start_over();
        assert_eq!(poses(&mut scene), [2]);
        scene.unpose(3);
        assert_eq!(poses(&mut scene), [0]);
    }

    #[test]
    fn ids_stay_below_the_limit() {
        let mut scene = Scene::new(None);
        let ids = (0..ID_LIMIT + 5).filter_map(|n| scene.material(&n.to_string()));
        assert_eq!(ids.last(), Some(MaterialId(ID_LIMIT - 1)));
        assert_eq!(scene.material("7"), Some(MaterialId(7)));
    }
}
