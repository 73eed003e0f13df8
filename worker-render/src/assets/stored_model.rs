//! A studio model in the disk cache: its vertices, its indices, and all else.

use cache::{Cache, Key, Kind};

use super::StudioModel;

pub const MESH: Kind = Kind {
    name: "mesh",
    version: 1,
};

impl StudioModel {
    pub(super) fn store(&self, cache: &Cache, key: &Key) {
        if let Ok(rest) = postcard::to_stdvec(self) {
            let (mesh, deltas) = (&self.mesh, bytemuck::cast_slice(&self.deltas));
            let vertices = bytemuck::cast_slice(&mesh.vertices);
            let indices = bytemuck::cast_slice(&mesh.indices);
            cache.put(key, [&rest, vertices, indices, deltas]);
        }
    }

    pub(super) fn stored(cache: &Cache, key: &Key) -> Option<Self> {
        let [rest, vertices, indices, deltas] = cache.get(key)?;
        let mut model: Self = postcard::from_bytes(&rest).ok()?;
        model.mesh.vertices = bytemuck::pod_collect_to_vec(&vertices);
        model.mesh.indices = bytemuck::pod_collect_to_vec(&indices);
        model.deltas = bytemuck::pod_collect_to_vec(&deltas);
        model.is_sound().then_some(model)
    }

    /// All that the renderer relies on without looking, since reading the files makes it so.
    fn is_sound(&self) -> bool {
        let (mesh, count) = (&self.mesh, self.mesh.vertices.len());
        let parts_are_sound = self.parts.iter().all(|part| {
            let (start, end) = (part.indices.start, part.indices.end);
            let has_body = part.body.is_none_or(|it| it.step > 0 && it.choices > 0);
            start <= end && end <= mesh.index_count() && has_body && !part.places.is_empty()
        });
        parts_are_sound
            && self.is_within_limits()
            && (mesh.indices.iter().max()).is_none_or(|&it| (it as usize) < count)
            && (mesh.vertices.iter()).all(|it| it.flexes as usize <= self.deltas.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::assets::Content;

    fn bytes(model: &StudioModel) -> Vec<u8> {
        let (mesh, rest) = (&model.mesh, postcard::to_stdvec(model).unwrap());
        let parts: [&[u8]; 4] = [
            &rest,
            bytemuck::cast_slice(&mesh.vertices),
            bytemuck::cast_slice(&mesh.indices),
            bytemuck::cast_slice(&model.deltas),
        ];
        parts.concat()
    }

    #[test]
    fn a_cached_model_is_the_one_that_was_read_and_a_planted_one_is_refused() {
        let Some(game) = corpus::path("mdl/ppm2") else {
            return;
        };
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path(), 1 << 30);
        let content = Content::new(&crate::scene::tests::mounts(&game)).with_cache(cache.clone());
        let read =
            || StudioModel::read(&content, "models/ppm/player_default_base_new.mdl").unwrap();
        let made = read();
        assert!(!made.deltas.is_empty() && bytes(&read()) == bytes(&made));
        assert_eq!(cache.hits_and_misses(), [1, 1]);

        let faults: [fn(&mut StudioModel); 6] = [
            |_| {},
            |it| it.mesh.indices[0] = u32::MAX,
            |it| it.mesh.vertices[0].flexes = u32::MAX,
            |it| it.parts[0].indices.end = u32::MAX,
            |it| it.parts[0].places.clear(),
            |it| it.parts[0].body.as_mut().unwrap().step = 0,
        ];
        let key = Key::new(MESH, ["planted"]);
        let is_taken = faults.map(|fault| {
            let mut model = read();
            fault(&mut model);
            model.store(&cache, &key);
            StudioModel::stored(&cache, &key).is_some()
        });
        assert_eq!(is_taken, [true, false, false, false, false, false]);
    }
}
