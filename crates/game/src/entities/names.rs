//! The names that props give by number: models, materials and classes.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use shm_protocol::feed::Scalar;

use super::{Entities, Entity, Prop, Text, class_names, props};
use crate::effects::material_name;
use crate::scene::NAME_LIMIT;

const SCRIPT_NAME: Prop<Text> = Prop::named("m_strScriptName");
/// The client's own models have the odd indices below -1, as far as they fit.
const OWN_MODEL_LIMIT: usize = 16_000;
const SUBMATERIAL_LIMIT: usize = 32;

#[derive(Debug, Default)]
pub(super) struct Names {
    /// `modelprecache`, the dynamic models and the client's own.
    models: FxHashMap<u16, String>,
    /// The same as materials, which sprites, beams and ropes have for models.
    materials: FxHashMap<u16, Arc<str>>,
    /// By name as [`plain`] gives it.
    indices: FxHashMap<String, u16>,
    own_models: usize,
    /// `networkstring`.
    strings: FxHashMap<u16, String>,
}

fn plain(name: &str) -> String {
    name.to_ascii_lowercase().replace('\\', "/")
}

impl Names {
    fn add_model(&mut self, index: u16, name: String) {
        self.materials.insert(index, material_name(&name));
        self.indices.insert(plain(&name), index);
        if let Some(old) = self.models.insert(index, name)
            && plain(&old) != plain(&self.models[&index])
        {
            self.indices.remove(&plain(&old));
        }
    }

    fn resolve<'a>(&'a self, value: &'a Scalar) -> Option<&'a str> {
        let name = match value {
            Scalar::Text(text) => str::from_utf8(text).ok(),
            &Scalar::Int(index @ 1..) => self.strings.get(&(index as u16)).map(|it| &**it),
            _ => None,
        };
        name.filter(|it| !it.is_empty())
    }
}

impl Entities {
    pub fn name_models(&mut self, names: impl Iterator<Item = (u16, String)>) {
        let mut named = Vec::new();
        for (index, name) in names {
            named.push(index);
            self.names.add_model(index, name);
        }
        named.sort_unstable();
        self.ropes
            .iter()
            .for_each(|&rope| self.stirred.insert(rope));
        self.note_changes(|it| named.binary_search(&it.props.look.model).is_ok());
    }

    pub(crate) fn name_strings(&mut self, names: impl Iterator<Item = (u16, String)>) {
        self.names.strings.extend(names);
        self.note_changes(|it| {
            it.raw(props::MATERIAL).is_some() || it.raw(props::SUBMATERIALS).is_some()
        });
    }

    fn note_changes(&mut self, is_affected: impl Fn(&Entity) -> bool) {
        let affected = self.iter().filter(|it| is_affected(it));
        for index in affected.map(|it| it.handle.index()).collect::<Vec<_>>() {
            self.note_change(index);
        }
    }

    pub fn model_name(&self, index: u16) -> Option<&str> {
        let name = self.names.models.get(&index);
        name.map(|it| &**it).filter(|it| !it.is_empty())
    }

    pub fn model_of(&self, entity: &Entity) -> Option<&str> {
        self.model_name(entity.props.look.model)
    }

    /// The server's index for a model, or else one of the client's own. Zero is no model.
    pub fn model_index(&mut self, name: &str) -> u16 {
        let (names, name) = (&mut self.names, plain(name));
        if let Some(&index) = names.indices.get(&name) {
            return index;
        }
        if name.is_empty() || name.len() > NAME_LIMIT || names.own_models == OWN_MODEL_LIMIT {
            return 0;
        }
        let index = (-3 - 2 * names.own_models as i32) as u16;
        names.own_models += 1;
        names.add_model(index, name);
        index
    }

    /// A model's name as a material's.
    pub fn material(&self, index: u16) -> Option<Arc<str>> {
        self.names.materials.get(&index).cloned()
    }

    /// A prop that holds a name, or the index of one in `networkstring`.
    pub fn name<'a>(&'a self, entity: &'a Entity, prop: Prop<Text>) -> Option<&'a str> {
        self.names.resolve(entity.raw(prop)?)
    }

    pub fn material_override<'a>(&'a self, entity: &'a Entity) -> Option<&'a str> {
        self.name(entity, props::MATERIAL)
    }

    /// The overrides of single materials, by their place in the model's list.
    pub fn submaterials<'a>(
        &'a self,
        entity: &'a Entity,
    ) -> impl Iterator<Item = (usize, &'a str)> {
        let elements = entity.raw_elements(props::SUBMATERIALS.key);
        (elements.take_while(|it| it.0 < SUBMATERIAL_LIMIT))
            .filter_map(|(at, value)| Some((at, self.names.resolve(value)?)))
    }

    /// The class of a scripted entity or weapon.
    pub fn script_name<'a>(&'a self, entity: &'a Entity) -> Option<&'a str> {
        self.name(entity, SCRIPT_NAME)
    }

    /// `prop_physics`.
    pub fn class_name<'a>(&'a self, entity: &'a Entity) -> &'a str {
        (self.script_name(entity))
            .or_else(|| self.name(entity, props::CLASS_NAME))
            .unwrap_or_else(|| class_names::usual(entity.server_class()))
    }
}

impl crate::Game {
    /// Empty once the entity is gone.
    pub fn class_name(&self, handle: super::EntityHandle) -> std::borrow::Cow<'_, str> {
        let name = |all| Some(Entities::class_name(all, all.get(handle)?));
        self.entities().and_then(name).unwrap_or_default().into()
    }
}
