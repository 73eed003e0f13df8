//! Compiles ahead of time the pipelines that the scene will need when the player turns round,
//! and on a real GPU those that it may need later.

use std::sync::Arc;
use std::sync::mpsc::{Sender, channel};

use rustc_hash::FxHashSet;

use super::Scene;
use super::figure::Look;
use crate::assets::{Loaded, MaterialIndex};
use crate::gpu::pipelines::{PipelineKey, Pipelines, Target};
use crate::gpu::programs::Features;
use crate::water;

const MAX_VIEW_KINDS: usize = 8;
/// With this many pipelines, no more are compiled in case they are needed.
const MAX_WITH_SPARES: usize = 4096;

#[derive(Default)]
pub(super) struct Warmer {
    /// The features of the views that the world has been drawn in.
    views: Vec<Features>,
    /// Whether there are materials or views that have not been looked at.
    pub is_due: bool,
    spares: Option<Spares>,
}

/// A thread that compiles one pipeline after another. Unlike a load, nothing waits for it.
struct Spares {
    queue: Sender<PipelineKey>,
    queued: FxHashSet<PipelineKey>,
    /// The rest of the queue is dropped along with this.
    _is_wanted: Arc<()>,
}

impl Spares {
    fn start(pipelines: Pipelines) -> Self {
        let ((queue, keys), is_wanted) = (channel(), Arc::new(()));
        let owner = Arc::downgrade(&is_wanted);
        let work = move || {
            let goes_on =
                |_: &_| owner.strong_count() > 0 && pipelines.compiled() < MAX_WITH_SPARES;
            for key in keys.iter().take_while(goes_on) {
                pipelines.compile(&key);
            }
        };
        if let Err(error) = std::thread::Builder::new()
            .name("pipelines".into())
            .spawn(work)
        {
            tracing::warn!("shaders will be compiled when they are first drawn: {error}");
        }
        Self {
            queue,
            queued: FxHashSet::default(),
            _is_wanted: is_wanted,
        }
    }

    fn add(&mut self, key: PipelineKey) {
        if self.queued.len() < MAX_WITH_SPARES && self.queued.insert(key) {
            // The thread has ended if there are enough.
            let _ = self.queue.send(key);
        }
    }
}

impl Warmer {
    pub fn note(&mut self, view: Features) {
        // A clipped view is a mirror or a script's, whose state cannot be foreseen.
        let is_new = !view.contains(Features::CLIP) && !self.views.contains(&view);
        if is_new && self.views.len() < MAX_VIEW_KINDS {
            self.views.push(view);
            self.is_due = true;
        }
    }
}

impl Scene {
    /// Until a view of the map has been drawn, goes by what the first one is likely to be.
    pub fn foresee_view(&mut self) {
        if let Some(map) = self.map.as_ref().filter(|_| self.warmer.views.is_empty()) {
            let has_shadows = self.settings.cascades > 0 && map.lights.baked.sun().is_some();
            let mut view = Features::empty();
            view.set(Features::SHADOWS, has_shadows);
            view.set(Features::FOG, self.fog().is_on());
            view.set(Features::PER_PIXEL, self.settings.pixel_lighting);
            self.warmer.note(view);
        }
    }

    pub(super) fn warm(&mut self) {
        if self.assets.loader.is_busy() || !std::mem::take(&mut self.warmer.is_due) {
            return;
        }
        let mut keys = FxHashSet::default();
        for look in self.looks() {
            let parts = self.assets.model(look.model).parts.iter();
            for material in parts.filter_map(|it| it.material(look.skin, look.body)) {
                let views = self.warmer.views.iter();
                keys.extend(views.filter_map(|&view| self.key(material, look, view)));
            }
        }
        for key in keys.into_iter().filter(|key| !self.pipelines.has(key)) {
            let pipelines = self.pipelines.clone();
            self.assets.loader.run(move |_| {
                pipelines.compile(&key);
                Loaded::Nothing
            });
        }
        // A software rasteriser would compile them with the processor time that it draws with.
        if !self.assets.gpu.is_software() {
            self.warm_spares();
        }
    }

    pub(super) fn warm_spares(&mut self) {
        for key in self.spare_keys() {
            let start = || Spares::start(self.pipelines.clone());
            self.warmer.spares.get_or_insert_with(start).add(key);
        }
    }

    /// For every skin and body, with dynamic lights and without, and then the same faded.
    pub(super) fn spare_keys(&self) -> Vec<PipelineKey> {
        let (mut keys, mut seen, looks) = (Vec::new(), FxHashSet::default(), self.looks());
        let views = self.warmer.views.iter();
        let views = views.flat_map(|&view| [view | Features::LIGHTS, view - Features::LIGHTS]);
        let world = self.map.as_ref().map(|map| map.world);
        let placed = looks.iter().filter(|look| Some(look.model) != world);
        let faded = placed.map(|&look| Look {
            faded: true,
            ..look
        });
        for look in looks.iter().copied().chain(faded) {
            let model = self.assets.model(look.model);
            let kind = (model.geometry.shading as u8, look.baked, look.faded);
            for &material in model.parts.iter().flat_map(|part| part.skins()) {
                if seen.insert((material, kind)) {
                    keys.extend(
                        views
                            .clone()
                            .filter_map(|view| self.key(material, look, view)),
                    );
                }
            }
        }
        keys
    }

    /// Every model as it is at first, and the static props that have baked light.
    fn looks(&self) -> Vec<Look> {
        let looks = self.assets.models.indices().map(Look::plain);
        let mut looks: Vec<_> = looks.chain(self.instances.baked_looks()).collect();
        looks.sort_unstable();
        looks.dedup();
        looks
    }

    /// `None` if the material is not drawn.
    fn key(&self, material: MaterialIndex, look: Look, view: Features) -> Option<PipelineKey> {
        let (material, settings) = (&self.assets.materials[material], &self.settings);
        let shading = self.assets.model(look.model).geometry.shading;
        let shader = material.shader(shading, view | look.features());
        let clear = water::clear(shader, material, settings.planar_reflection, settings);
        (material.is_ready() && !material.is_invisible).then(|| PipelineKey {
            shader: clear.unwrap_or(shader),
            state: material.state(look.faded),
            target: Target::HDR,
            sampling: material.sampling,
        })
    }
}
