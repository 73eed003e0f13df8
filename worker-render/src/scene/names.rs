//! The realm's messages, and what its ids stand for.

use shm_protocol::scene::{FontId, Instance, InstanceId, MaterialId, ModelId, ToRender};

use super::Scene;
use super::figure::Figure;
use crate::assets::{MaterialIndex, ModelIndex};
use crate::frame::canvas::Pen;

/// What the realm's ids of one kind stand for.
struct Definitions<T>(Vec<Option<T>>);

impl<T> Default for Definitions<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy> Definitions<T> {
    fn set(&mut self, id: u32, value: T) {
        let place = id as usize;
        self.0.resize(self.0.len().max(place + 1), None);
        self.0[place] = Some(value);
    }

    fn get(&self, id: u32) -> Option<T> {
        *self.0.get(id as usize)?
    }
}

#[derive(Default)]
pub struct Names {
    models: Definitions<ModelIndex>,
    materials: Definitions<MaterialIndex>,
    fonts: Definitions<Pen>,
}

impl Names {
    pub fn material(&self, id: MaterialId) -> MaterialIndex {
        self.materials.get(id.0).unwrap_or(MaterialIndex::MISSING)
    }

    pub fn materials(&self) -> impl Iterator<Item = MaterialIndex> {
        self.materials.0.iter().flatten().copied()
    }

    pub fn set_material(&mut self, id: MaterialId, index: MaterialIndex) {
        self.materials.set(id.0, index);
    }

    pub fn figure(&self, instance: &Instance) -> Figure {
        let model = self.models.get(instance.model.0);
        Figure::new(instance, model.unwrap_or(ModelIndex::ERROR), self)
    }

    pub fn pen(&self, id: FontId) -> Option<Pen> {
        self.fonts.get(id.0)
    }
}

impl Scene {
    /// Takes a message that the validator has admitted.
    pub fn apply(&mut self, message: ToRender) {
        let (names, assets) = (&mut self.names, &mut self.assets);
        match message {
            ToRender::Reset { map } => {
                *names = Names::default();
                self.reset(map);
            }
            ToRender::Model(ModelId(id), name) => {
                names.models.set(id, assets.model_named(&name));
            }
            ToRender::Material(MaterialId(id), name) => {
                (names.materials).set(id, assets.scripts_material(&name));
            }
            ToRender::Font(FontId(id), font) => names.fonts.set(id, Pen::new(&font, assets)),
            ToRender::Instances { set, remove } => {
                self.place(&set, &remove);
                shm_protocol::spare::give(set);
            }
            ToRender::Pose(id, pose) => self.instances.set_pose(id, pose),
            ToRender::Effects(changes) => self.effects.apply(changes, assets),
            ToRender::Environment(environment) => self.set_environment(&environment),
            _ => {}
        }
    }

    fn place(&mut self, set: &[(InstanceId, Instance)], remove: &[InstanceId]) {
        for (id, instance) in set {
            self.instances
                .set(*id, instance, self.names.figure(instance));
        }
        for &id in remove {
            self.instances.remove(id, &mut self.assets.poses);
        }
    }
}
