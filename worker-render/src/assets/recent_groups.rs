//! The bind groups that materials have lately had. Scripts give one material the same few textures in
//! turn in every frame, and making a group costs far more than finding it.

use rustc_hash::FxHashMap;

use super::layers::Layer;

/// Beyond this many in a generation, groups are made and not kept.
const MOST: usize = 1024;
/// A group keeps its textures alive, so an unused one goes after twice this many runs of a list at most.
const GENERATION: u32 = 32;

pub(super) type Resources = ([wgpu::Sampler; 2], [wgpu::TextureView; Layer::ALL.len()]);

#[derive(Default)]
pub(super) struct RecentGroups {
    new: FxHashMap<Resources, wgpu::BindGroup>,
    old: FxHashMap<Resources, wgpu::BindGroup>,
    age: u32,
}

impl RecentGroups {
    pub fn get(
        &mut self,
        resources: Resources,
        make: impl FnOnce(&Resources) -> wgpu::BindGroup,
    ) -> wgpu::BindGroup {
        if let Some(group) = self.new.get(&resources) {
            return group.clone();
        }
        let group = (self.old.remove(&resources)).unwrap_or_else(|| make(&resources));
        if self.new.len() < MOST {
            self.new.insert(resources, group.clone());
        }
        group
    }

    pub fn grow_older(&mut self) {
        self.age = (self.age + 1) % GENERATION;
        if self.age == 0 {
            std::mem::swap(&mut self.new, &mut self.old);
            self.new.clear();
        }
    }
}
