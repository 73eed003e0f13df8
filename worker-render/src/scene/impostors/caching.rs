//! Keeps models' impostors on disk, by the content of all that they were baked from.

use std::sync::{Arc, OnceLock};

use cache::{Key, Kind};
use interest::Volume;

use super::Delivery;
use crate::assets::{Assets, Loaded};
use crate::scene::batches::Group;

const IMPOSTOR: Kind = Kind {
    name: "impostor",
    version: 1,
};
const MODEL_FILES: [&str; 6] = ["mdl", "vvd", "dx90.vtx", "vtx", "dx80.vtx", "sw.vtx"];

/// Set when the cache turns out not to have it, with the key to store it under if there is one.
pub type Miss = Arc<OnceLock<Option<Key>>>;

/// Off the frame's thread, either delivers a group's impostor or reports a miss.
pub fn look_up(group: &Group, delivery: &Delivery, assets: &mut Assets) -> Miss {
    let look = group.key.look;
    let stem = (assets.models.path(look.model)).and_then(|it| it.strip_suffix("mdl"));
    let Some(stem) = stem.filter(|_| assets.loader.content.cache.is_on()) else {
        return Arc::new(None.into());
    };
    let mut paths = Vec::from(MODEL_FILES.map(|it| format!("{stem}{it}")));
    let mut recipe = format!("{} {}", look.skin, look.body);
    for written in group.parts.iter().map(|it| &assets.materials[it.1].written) {
        paths.extend(
            ["$basetexture", "$detail"]
                .iter()
                .filter_map(|it| written.texture_path(it)),
        );
        recipe += &format!(" {:?} {:?}", written.shader, written.params);
    }
    paths.dedup();
    let room = Volume::padded(assets.model(look.model).bounds);
    let (miss, delivery) = (Miss::default(), Arc::clone(delivery));
    let reported = Arc::clone(&miss);
    assets.loader.run(move |content| {
        let key = content.key(IMPOSTOR, paths, recipe.as_bytes());
        let words = (content.cache.get(&key)).map(|[bytes]| bytemuck::pod_collect_to_vec(&bytes));
        let fits = |it: &Volume| room.contains(it.bounds().min) && room.contains(it.bounds().max);
        match words.and_then(|it| Volume::from_words(&it)).filter(fits) {
            Some(volume) => drop(delivery.set(Some(Arc::new(volume)))),
            None => drop(reported.set(Some(key))),
        }
        Loaded::Nothing
    });
    miss
}

pub fn store(key: Key, volume: Arc<Volume>, assets: &mut Assets) {
    assets.loader.run(move |content| {
        (content.cache).put(&key, [bytemuck::cast_slice(&volume.words())]);
        Loaded::Nothing
    });
}
