//! The targets, meshes and materials that scripts make, kept so that a new renderer gets them again.

use std::collections::{BTreeMap, BTreeSet};

use draw_list::{Ledger, Refusal};
use shm_protocol::scene::{
    Draw, MaterialId, Mesh, MeshId, Parameters, Picture, Recipe, SCRATCH_TARGETS, Target, TargetId,
    ToRender,
};

use super::Scene;

#[derive(Debug, Default)]
pub(super) struct Resources {
    pub ledger: Ledger,
    /// Names and sizes, from [`TargetId::FIRST_OWN`].
    targets: Vec<(String, [u32; 2])>,
    /// Definitions, by id.
    pub meshes: BTreeMap<u32, ToRender>,
    spare_meshes: Vec<MeshId>,
    /// The materials that scripts made.
    recipes: BTreeSet<u32>,
    /// Their definitions.
    pub pictures: Vec<ToRender>,
    /// Lists in progress may still draw these.
    dropped_meshes: Vec<MeshId>,
    /// What scripts have changed, by material.
    pub parameters: BTreeMap<u32, Parameters>,
    /// The materials that changed since the last list began.
    pub changed: BTreeSet<u32>,
}

impl Resources {
    /// Frees the meshes that scripts dropped, once no list to come can draw them.
    pub fn sweep(&mut self, mut send: impl FnMut(ToRender)) {
        for id in self.dropped_meshes.drain(..) {
            let message = ToRender::Mesh(id, None);
            if self.ledger.define(&message).is_ok() {
                self.spare_meshes.push(id);
                send(message);
            }
        }
    }
}

impl Scene {
    fn target_names(&self) -> impl Iterator<Item = &str> {
        let own = self.resources.targets.iter().map(|(name, _)| name.as_str());
        SCRATCH_TARGETS.iter().map(|&(name, _)| name).chain(own)
    }

    /// Takes a name in lower case.
    pub fn target_named(&self, name: &str) -> Option<TargetId> {
        Some(TargetId(
            self.target_names().position(|it| it == name)? as u32
        ))
    }

    pub fn target_name(&self, id: TargetId) -> &str {
        self.target_names().nth(id.0 as usize).unwrap_or_default()
    }

    /// `None` stands for the screen. An unknown target has no pixels.
    pub fn target_size(&self, id: Option<TargetId>) -> [u32; 2] {
        let screen = self.list.screen;
        match id {
            None => screen,
            Some(id) if id.is_scratch() => id.scratch_size(screen),
            Some(TargetId(id)) => {
                let own = (self.resources.targets).get((id - TargetId::FIRST_OWN.0) as usize);
                own.map_or([0; 2], |&(_, size)| size)
            }
        }
    }

    /// A name that is taken gives the target that has it, whatever the rest says.
    pub fn target(&mut self, target: Target) -> Result<TargetId, Refusal> {
        if let Some(known) = self.target_named(&target.name) {
            return Ok(known);
        }
        let id = TargetId(TargetId::FIRST_OWN.0 + self.resources.targets.len() as u32);
        let summary = (target.name.clone(), target.size);
        self.define(ToRender::Target(id, target))?;
        self.resources.targets.push(summary);
        Ok(id)
    }

    /// [`Self::material`] then finds it by its name after a `!`. A name is made once.
    pub fn create_material(&mut self, name: &str, recipe: Recipe) -> Result<MaterialId, Refusal> {
        let name = format!("!{name}");
        // An entity may have asked for it already.
        let known = self.materials.get(&name).copied();
        let id = MaterialId(known.unwrap_or(self.materials.len() as u32));
        if !self.resources.recipes.contains(&id.0) {
            self.define(ToRender::Recipe(id, recipe))?;
            self.materials.insert(name, id.0);
            self.resources.recipes.insert(id.0);
        }
        Ok(id)
    }

    pub fn picture(&self, name: &str) -> Option<&Picture> {
        self.resources.pictures.iter().find_map(|it| match it {
            ToRender::Picture(picture) if picture.name == name => Some(picture),
            _ => None,
        })
    }

    /// A name is given a picture once.
    pub fn add_picture(&mut self, picture: Picture) -> Result<(), Refusal> {
        let definition = ToRender::Picture(picture);
        self.resources.ledger.define(&definition)?;
        self.queue.push(definition.clone());
        self.resources.pictures.push(definition);
        Ok(())
    }

    fn define(&mut self, definition: ToRender) -> Result<(), Refusal> {
        self.resources.ledger.define(&definition)?;
        self.definitions.push(definition);
        Ok(())
    }

    /// What a script last gave a material's parameter.
    pub fn parameter(&self, id: MaterialId, name: &str) -> Option<&str> {
        Some(self.resources.parameters.get(&id.0)?.get(name)?)
    }

    /// It holds for what is drawn from now on.
    pub fn set_parameter(
        &mut self,
        id: MaterialId,
        name: &str,
        value: &str,
    ) -> Result<(), Refusal> {
        if self.parameter(id, name) == Some(value) {
            return Ok(());
        }
        self.resources.ledger.add_parameter(id, name, value)?;
        let change = (name.to_owned(), value.to_owned());
        if self.list.is_open() {
            self.append(Draw::Parameter(id, Box::new(change.clone())))?;
        }
        (self.resources.parameters.entry(id.0).or_default()).insert(change.0, change.1);
        self.resources.changed.insert(id.0);
        Ok(())
    }

    pub fn create_mesh(&mut self, mesh: Mesh) -> Result<MeshId, Refusal> {
        let resources = &mut self.resources;
        let unused = MeshId((resources.meshes.len() + resources.dropped_meshes.len()) as u32);
        let id = resources.spare_meshes.last().copied().unwrap_or(unused);
        let definition = ToRender::Mesh(id, Some(mesh));
        resources.ledger.define(&definition)?;
        resources.spare_meshes.pop();
        self.queue.push(definition.clone());
        resources.meshes.insert(id.0, definition);
        Ok(id)
    }

    pub fn drop_mesh(&mut self, id: MeshId) {
        if self.resources.meshes.remove(&id.0).is_some() {
            self.resources.dropped_meshes.push(id);
        }
    }
}
