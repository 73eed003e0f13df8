//! What each of a frame's cameras sees, and the paint that a material gives in its view.

use std::ops::Range;

use glam::Vec3;
use interest::{Frustum, Gauge};

use super::figure::Look;
use super::instances::WORLD_SLOT;
use super::viewpoint::{Pvs, ViewIndex, ViewUniform, Viewpoint};
use super::{DebugView, Scene};
use crate::assets::{Binding, Kind, MaterialIndex, Shading};
use crate::gpu::programs::{Features, OVERDRAW, Shader};
use crate::gpu::state::{State, blend};
use crate::map::surfaces::Patch;
use crate::map::visibility::Zone;

pub const MAX_VIEWS: usize = 1 << 12;
/// How many instances and patches all of a frame's shots may list.
const MAX_LISTED: usize = 1 << 22;

/// What one frame has gathered. It is kept between frames, to save allocating it.
#[derive(Default)]
pub(super) struct Lists {
    pub viewpoints: Vec<Viewpoint>,
    pub uniforms: Vec<ViewUniform>,
    pub gauges: Vec<Gauge>,
    /// The view that the walls were last chosen for.
    pub walled: Option<ViewIndex>,
    /// Each shot's instances, sorted by look, with their slots.
    pub visible: Vec<(Look, u32)>,
    pub patches: Vec<Patch>,
    /// The slots of the instances that each draw takes. The first is the world's.
    pub slots: Vec<u32>,
}

impl Lists {
    pub fn clear(&mut self) {
        self.viewpoints.clear();
        self.uniforms.clear();
        self.gauges.clear();
        self.walled = None;
        self.visible.clear();
        self.patches.clear();
        self.slots.clear();
        self.slots.push(WORLD_SLOT);
    }

    pub fn add_slots(&mut self, slots: impl IntoIterator<Item = u32>) -> Range<u32> {
        let start = self.slots.len() as u32;
        self.slots.extend(slots);
        start..self.slots.len() as u32
    }

    pub fn is_full(&self) -> bool {
        self.visible.len() + self.patches.len() + self.slots.len() > MAX_LISTED
    }
}

/// Valid until the next frame begins.
#[derive(Debug, Clone, Copy)]
pub struct Shot {
    /// Another view of the same camera may take its place.
    pub view: ViewIndex,
    pub eye: Vec3,
    pub frustum: Frustum,
    /// Props become impostors below this many pixels.
    pub impostor_size: f32,
    pub(super) is_walled: bool,
    pub(super) shows_backdrop: bool,
    /// What it asked of the map's visibility.
    pub(crate) sight: Option<(Option<Vec3>, Zone)>,
    /// Where its part of each list starts and ends.
    pub(super) visible: [usize; 2],
    pub(super) patches: [usize; 2],
}

/// All that a draw needs but its triangles.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Paint {
    pub view: ViewIndex,
    pub shader: Shader,
    pub state: State,
    pub material: MaterialIndex,
    pub binding: Binding,
}

impl Scene {
    /// A uniform for this frame. `None` if the frame has too many.
    pub fn view(&mut self, viewpoint: &Viewpoint) -> Option<ViewIndex> {
        let lists = &mut self.lists;
        (lists.uniforms.len() < MAX_VIEWS).then(|| {
            let mut features = viewpoint.all_features();
            features.set(Features::LIGHTS, self.effects.is_shining());
            features.set(Features::PER_PIXEL, self.settings.pixel_lighting);
            features.set(
                Features::LIGHT_ALONE,
                self.settings.debug_view == DebugView::Light,
            );
            let time = self.assets.materials.moment.time;
            // A shadow of another level of detail would darken the model itself.
            let gauge = self.main_gauge.filter(|_| viewpoint.is_indirect);
            let gauge = gauge.unwrap_or_else(|| viewpoint.gauge());
            lists.gauges.push(gauge);
            (lists.uniforms).push(ViewUniform::new(viewpoint, &gauge, self.map.as_ref(), time));
            lists.viewpoints.push(Viewpoint {
                features,
                ..*viewpoint
            });
            ViewIndex(lists.uniforms.len() as u32 - 1)
        })
    }

    /// How many this frame has.
    pub fn views(&self) -> usize {
        self.lists.uniforms.len()
    }

    pub fn viewpoint(&self, view: ViewIndex) -> &Viewpoint {
        &self.lists.viewpoints[view.0 as usize]
    }

    /// Works out what a camera sees.
    pub fn shot(&mut self, viewpoint: &Viewpoint) -> Option<Shot> {
        if viewpoint.pvs == Pvs::Eye {
            self.assets.materials.moment.eye = viewpoint.eye();
        }
        self.shot_of(viewpoint, None)
    }

    pub(super) fn shot_of(&mut self, viewpoint: &Viewpoint, zone: Option<Zone>) -> Option<Shot> {
        let view = self.view(viewpoint).filter(|_| !self.lists.is_full())?;
        let gauge = self.gauge(view);
        let (eye, frustum, lists) = (viewpoint.eye(), viewpoint.frustum(), &mut self.lists);
        let starts = (lists.visible.len(), lists.patches.len());
        let (mut shows_backdrop, mut asked) = (false, None);
        if let Some(map) = self.map.as_mut().filter(|_| !self.is_loading) {
            let from = match viewpoint.pvs {
                Pvs::Eye => Some(eye),
                Pvs::From(point) => Some(point),
                Pvs::Off => None,
            };
            let around = from.map(|from| map.visibility.zone_at(&map.bsp, from));
            let zone = zone.or(around).unwrap_or(Zone::Main);
            let from = from.filter(|_| viewpoint.culls);
            (map.visibility).look(&map.bsp, &self.assets.materials, from, zone);
            asked = Some((from, zone));
            let sight = map.visibility.sight()?;
            let seen = sight.patches.iter().filter(|it| frustum.sees(&it.bounds));
            lists.patches.extend(seen.cloned());
            shows_backdrop = sight.has_sky && zone == Zone::Main;
        }
        if !self.is_loading && self.batches.is_none() {
            let (map, assets) = (self.map.as_ref(), &mut self.assets);
            let (slots, camera) = (self.instances.slots(), (viewpoint, &frustum, gauge));
            (self.instances).gather(slots, camera, map, assets, &mut lists.visible);
            lists.visible[starts.0..].sort_unstable();
        }
        Some(Shot {
            view,
            eye,
            frustum,
            impostor_size: 0.0,
            is_walled: false,
            shows_backdrop,
            sight: asked,
            visible: [starts.0, lists.visible.len()],
            patches: [starts.1, lists.patches.len()],
        })
    }

    /// How a material is drawn at this point of the frame. `None` if it is invisible or loading.
    /// `faded` if the colour that it is drawn with has an alpha of its own.
    pub fn paint(
        &mut self,
        view: ViewIndex,
        material: MaterialIndex,
        shading: Shading,
        faded: bool,
    ) -> Option<Paint> {
        self.assets.streaming.note_unmeasured(material);
        self.paint_with(view, material, shading, faded, Features::empty())
    }

    pub(super) fn paint_with(
        &mut self,
        view: ViewIndex,
        material: MaterialIndex,
        shading: Shading,
        faded: bool,
        own: Features,
    ) -> Option<Paint> {
        let wanted = self.viewpoint(view).features | own;
        let (binding, bound) = self.assets.materials.bind(material)?;
        let mut paint = Paint {
            view,
            shader: bound.shader(shading, wanted),
            state: bound.state(faded),
            material,
            binding,
        };
        let is_sky = matches!(bound.kind, Kind::Sky | Kind::PaintedSky);
        if shading == Shading::Canvas {
            return Some(paint);
        }
        if self.settings.debug_view == DebugView::Overdraw && !is_sky {
            paint.shader = Shader::plain(&OVERDRAW);
            paint.state.blend = Some(blend::ADDITIVE);
        }
        bound.name.contains(&self.only_material).then_some(paint)
    }
}
