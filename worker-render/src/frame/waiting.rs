//! Whether drawing that lasts has met something that is still being loaded.

use shm_protocol::scene::Draw;

use super::views::Director;

impl Director<'_> {
    pub fn lacks_files_for(&self, command: &Draw) -> bool {
        let (assets, names) = (&self.scene.assets, &self.scene.names);
        let lasts = self.at.surface.target.is_some() || self.is_screen_kept;
        if !(lasts && assets.loader.is_busy() && self.plan.place().is_some()) {
            return false;
        }
        let is_pending = |id| assets.materials.is_pending(names.material(id));
        let lacks_light = self.scene.loading().is_some();
        let lacks_for = |instance| {
            let figure = names.figure(instance);
            let parts = &assets.model(figure.look.model).parts;
            let material = |part| figure.look.material_of(part, &figure.submaterials);
            lacks_light
                || parts.is_empty()
                || self.at.state.material.is_some_and(is_pending)
                || (parts.iter().filter_map(material)).any(|it| assets.materials.is_pending(it))
        };
        match *command {
            // A model that has not arrived has no bounds, so nothing tells whether it is in view.
            Draw::Pass(_) => true,
            Draw::Polygon { material, .. } => material.is_some_and(is_pending),
            Draw::ScreenQuad(id, _) => is_pending(id),
            Draw::Mesh(id, _) | Draw::StoredMesh(id, _) => lacks_light || is_pending(id),
            Draw::Model(ref it) => lacks_for(it),
            Draw::Posed(ref it) => lacks_for(&it.0),
            _ => false,
        }
    }
}
