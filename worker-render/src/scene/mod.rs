//! The retained scene: the map, and everything that the realm has defined and placed.
//!
//! A frame begins, takes its views and shots and lists their draws, uploads, and then records.

mod batches;
mod budgets;
mod environment;
pub mod figure;
mod impostors;
pub mod instances;
pub mod names;
mod passes;
mod placed;
mod recorder;
mod records;
mod shots;
mod streaming;
#[cfg(test)]
pub(crate) mod tests;
mod viewpoint;
mod warmer;

use std::sync::Arc;

use formats::bsp::LightRange;
use shm_protocol::status::Activity;
use tier::mounts::MountTable;

use crate::assets::{Assets, Content, Loaded};
use crate::effects::Effects;
use crate::frame::Detail;
use crate::gpu::Gpu;
use crate::gpu::pipelines::Pipelines;
pub use crate::map::fog::Fog;
use crate::map::styles::{Levels, STYLES};
use crate::map::{Map, Plans};
use crate::settings::Settings;
use environment::Environment;
use instances::Instances;
use names::Names;
pub use passes::{MeshDraw, Retained};
pub use shots::{Paint, Shot};
pub use viewpoint::{Pvs, ViewIndex, Viewpoint};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DebugView {
    #[default]
    Normal,
    /// Lightmaps and the light on models, without textures.
    Light,
    Overdraw,
}

pub struct Scene {
    pub assets: Assets,
    pub pipelines: Pipelines,
    pub map: Option<Map>,
    pub instances: Instances,
    pub effects: Effects,
    pub budgets: budgets::Budgets,
    pub impostors: impostors::Impostors,
    pub names: Names,
    /// Only materials whose names contain this are drawn.
    pub only_material: String,
    mounts: MountTable,
    map_name: Option<String>,
    /// From when a map is asked for until all that it shows has arrived.
    is_loading: bool,
    /// What the map was last read with, and whether the mounts have changed since.
    read_with: LightRange,
    has_new_mounts: bool,
    settings: Settings,
    environment: Environment,
    levels: Levels,
    lists: shots::Lists,
    /// `None` leaves each instance to the processor.
    batches: Option<Box<batches::Batches>>,
    orders: batches::Orders,
    occlusion: interest::Occlusion,
    main_gauge: Option<interest::Gauge>,
    bindings: recorder::Bindings,
    warmer: warmer::Warmer,
}

impl Scene {
    pub fn new(
        gpu: &Gpu,
        mounts: &MountTable,
        detail: Detail,
        glyphs: &wgpu::Texture,
    ) -> anyhow::Result<Self> {
        let pipelines = Pipelines::new(gpu);
        let mut scene = Self {
            assets: Assets::new(gpu, mounts, detail, &pipelines, glyphs)?,
            pipelines,
            map: None,
            instances: Instances::new(gpu),
            effects: Effects::default(),
            budgets: Default::default(),
            impostors: Default::default(),
            names: Names::default(),
            only_material: String::new(),
            mounts: mounts.clone(),
            map_name: None,
            is_loading: false,
            read_with: LightRange::Ldr,
            has_new_mounts: false,
            settings: Settings::classic(),
            environment: Environment::default(),
            levels: [1.0; STYLES],
            lists: Default::default(),
            batches: None,
            orders: batches::Orders::new(gpu),
            occlusion: Default::default(),
            main_gauge: None,
            bindings: recorder::Bindings::new(gpu),
            warmer: Default::default(),
        };
        scene.configure(&Settings::classic());
        Ok(scene)
    }

    pub fn map_name(&self) -> Option<&str> {
        self.map_name.as_deref()
    }

    /// The map that is being loaded. Until it has been, shots see nothing.
    pub fn loading(&self) -> Option<&str> {
        self.map_name().filter(|_| self.is_loading)
    }

    pub fn configure(&mut self, settings: &Settings) {
        self.settings = *settings;
        self.assets.set_storage(settings.storage);
        let is_filtered = self.assets.detail == Detail::Full;
        (self.assets).set_anisotropy(settings.anisotropy.max(1) * u16::from(is_filtered));
    }

    /// Whatever was missing is looked for again.
    pub fn remount(&mut self, mounts: &MountTable) {
        self.mounts = mounts.clone();
        self.has_new_mounts = true;
        self.poll();
    }

    pub fn keeps_assets_for(&self, map: Option<&str>) -> bool {
        map == self.map_name() && (self.map.is_some() || self.is_loading)
    }

    /// Removes the realm's instances, and starts to load a map unless it is loaded already.
    /// Any other map, or none, drops every asset.
    pub fn reset(&mut self, map: Option<String>) {
        self.drop_batches();
        self.instances.remove_all(&mut self.assets.poses);
        self.effects.clear(&mut self.assets);
        self.environment = Environment::default();
        if self.keeps_assets_for(map.as_deref()) {
            return;
        }
        self.is_loading = map.is_some();
        self.map_name = map;
        self.assets.forget_map();
        self.effects = Effects::default();
        self.warmer = Default::default();
        (self.impostors, self.budgets, self.main_gauge) = Default::default();
        if self.map.take().is_some() {
            (self.instances).enter_map(&self.assets.gpu, None);
        }
        self.reopen();
    }

    fn preferred_range(&self) -> LightRange {
        [LightRange::Ldr, LightRange::Hdr][usize::from(self.settings.hdr_lighting)]
    }

    /// Opens the mounts anew, and reads the map.
    fn reopen(&mut self) {
        let (gpu, mounts) = (self.assets.gpu.clone(), self.mounts.clone());
        let (name, range) = (self.map_name.clone(), self.preferred_range());
        let (detail, cache) = (self.assets.detail, self.assets.cache.clone());
        (self.has_new_mounts, self.read_with) = (false, range);
        self.assets.loader.reopen(move || {
            let content = Arc::new(Content::new(&mounts).with_cache(cache));
            let plans = name.map(|name| Plans::read(&gpu, &content, &name, range, detail));
            Loaded::Content(content, plans.map(Box::new))
        });
    }

    /// Takes in the loads that have ended, and starts those that waited for them.
    pub fn poll(&mut self) {
        self.collect(false);
    }

    /// Waits for everything that is being loaded.
    pub fn settle(&mut self) {
        self.collect(true);
        while self.assets.loader.is_busy() {
            self.collect(true);
        }
    }

    fn collect(&mut self, waits: bool) {
        let plans = self.assets.collect(waits);
        // Until the overlays and decals below have been cut out too.
        let _busy = plans.is_some().then(|| runtime::busy(Activity::Loading));
        if let Some(plans) = plans {
            match plans.and_then(|plans| Map::new(plans, &mut self.assets)) {
                Ok(map) => self.enter(map),
                Err(error) => tracing::error!("the map cannot be shown: {error:#}"),
            }
        }
        if std::mem::take(&mut self.assets.has_news) {
            self.warmer.is_due = true;
            if let Some(map) = &mut self.map {
                map.visibility.forget_sights();
            }
        }
        let (name, map) = (self.map_name.as_deref(), self.map.as_ref());
        self.effects.prepare(name, map, &mut self.assets, waits);
        if self.assets.loader.is_busy() {
            return;
        }
        let wanted = self.preferred_range();
        let has_other_light = (self.map.as_ref()).is_some_and(|map| {
            wanted != self.read_with && map.bsp.lighting(wanted).range != map.range
        });
        let has_new_files = std::mem::take(&mut self.has_new_mounts)
            && self.assets.loader.content.files.remount(&self.mounts);
        if has_other_light || has_new_files && self.map.is_none() && self.map_name.is_some() {
            self.is_loading = self.map.is_none();
            self.reopen();
        }
        if has_new_files {
            self.assets.retry_missing();
            self.effects.remount();
        }
        if !self.assets.loader.is_busy() {
            self.stream();
        }
        self.warm();
        self.is_loading &= self.assets.loader.is_busy();
    }

    fn enter(&mut self, map: Map) {
        self.drop_batches();
        self.effects.enter_map();
        (self.instances).enter_map(&self.assets.gpu, Some(&map));
        if let Some(old) = self.map.replace(map) {
            self.assets.remove_model(old.world);
        }
    }

    /// `time` is the game's, in seconds.
    pub fn begin_frame(&mut self, time: f64) {
        let time = if time.is_finite() { time.max(0.0) } else { 0.0 };
        self.note_cameras();
        self.poll();
        self.lists.clear();
        self.orders.clear();
        self.assets.materials.begin_frame();
        self.assets.materials.moment.time = time;
        (self.instances).begin_frame(&self.assets.models, &mut self.assets.poses);
        self.impostors.begin_frame(&mut self.assets);
        self.follow_instances();
        self.levels = [1.0; STYLES];
        if let Some(map) = &mut self.map {
            self.levels = map.patterns.levels(&self.environment.patterns, time);
            let lighting = map.bsp.lighting(map.range);
            map.atlas.follow(&self.assets.gpu, &lighting, &self.levels);
        }
        self.advance_effects(time);
    }
}
