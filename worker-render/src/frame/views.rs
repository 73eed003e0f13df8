//! Follows a frame's views and their commands, in order, to make its plan.
//!
//! The methods that draw are in canvas.rs and world.rs, and those for targets in surfaces.rs.

use std::sync::LazyLock;

use glam::{Mat4, Vec4};
use shm_protocol::scene::{
    Draw, FontId, Frame, Pass, Pose, Projection, Rect, RenderState, TargetId, View,
};
use wgpu::TextureView;

use super::camera::{self, Area};
use super::canvas::Pen;
use super::glyphs::Glyphs;
use super::overrides;
use super::pictures::Screen;
use super::plan::{Plan, Setting};
use super::realm::Realm;
use super::surfaces::{Phase, Surface};
use super::world::Main;
use crate::gpu::state::State;
use crate::gpu::vertex::CanvasVertex;
use crate::scene::{Fog, MeshDraw, Scene, Shot, ViewIndex, Viewpoint};
use crate::settings::Settings;
use crate::shadows::Shadows;

static PLAIN_STATE: LazyLock<RenderState> = LazyLock::new(RenderState::default);

/// 2D drawing of the renderer's own, over the realm's views.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overlay {
    /// By the ids that the commands use.
    pub pens: Vec<Pen>,
    pub commands: Vec<Draw>,
    pub language: menu::Language,
}

/// Kept between frames, to save allocating them.
#[derive(Default)]
pub struct Lists {
    pub draws: Vec<MeshDraw>,
    pub water: Vec<MeshDraw>,
    pub corners: Vec<CanvasVertex>,
    pub targets: Vec<Option<TargetId>>,
    /// Those beneath the one in use.
    pub surfaces: Vec<Surface>,
    pub cameras: Vec<OuterCamera>,
}

pub struct OuterCamera {
    projection: Projection,
    /// The number of surfaces at the time, and the viewport that was replaced.
    viewport: Option<(usize, Area)>,
}

/// A uniform of the scene's, with the matrix in it.
#[derive(Clone, Copy)]
pub struct Lens {
    pub view: ViewIndex,
    pub matrix: Mat4,
}

/// Where the commands have got to in one view.
pub struct Cursor<'a> {
    pub surface: Surface,
    pub projection: Projection,
    pub state: &'a RenderState,
    pub scissor: Option<Rect>,
    /// For pixels and for the camera, until anything in them changes.
    pub lenses: [Option<Lens>; 2],
    /// The last that was taken.
    pub shot: Option<(Viewpoint, Shot)>,
    /// Through which the world was drawn, while its depth is sure to be there still.
    pub walled: Option<(Viewpoint, Setting)>,
}

impl Cursor<'_> {
    pub fn on_screen(area: Area) -> Self {
        Self {
            surface: Surface::screen(area),
            projection: Projection::default(),
            state: &PLAIN_STATE,
            scissor: None,
            lenses: [None; 2],
            shot: None,
            walled: None,
        }
    }
}

pub struct Director<'a> {
    pub plan: &'a mut Plan,
    pub scene: &'a mut Scene,
    pub realm: &'a mut Realm,
    pub guests: Vec<super::guests::Visitor<'a>>,
    pub screen: &'a mut Screen,
    pub glyphs: &'a mut Glyphs,
    pub lists: &'a mut Lists,
    pub settings: &'a Settings,
    pub shadows: &'a mut Option<Shadows>,
    /// Where the finished screen goes. Without one, nothing is drawn on the screen.
    pub output: Option<TextureView>,
    pub phase: Phase,
    pub main: Main,
    /// Scripts' targets are not written until this many `Painted` commands have gone by.
    pub marks_left: usize,
    /// What may still be filled on the screen, and on targets.
    pub pixels_left: [f32; 2],
    /// Whether what is drawn on the screen outlasts the frame.
    pub is_screen_kept: bool,
    /// Whether something that does is not loaded yet.
    pub lacks_files: bool,
    pub at: Cursor<'a>,
}

impl<'a> Director<'a> {
    pub fn overlay(&mut self, overlay: &Overlay, output: &TextureView) {
        self.plan.aim(Some(self.screen.place(output.clone())));
        for command in &overlay.commands {
            self.paint(command, |_, id: FontId| {
                overlay.pens.get(id.0 as usize).copied()
            });
        }
    }

    /// Returns the viewport that is in use at the end.
    pub fn direct(&mut self, frame: &'a Frame) -> Area {
        let mut last = Area::whole(self.screen.size);
        for view in &frame.views {
            last = self.view(view);
        }
        self.finish();
        last
    }

    fn view(&mut self, view: &'a View) -> Area {
        self.at = Cursor::on_screen(Area::whole(self.screen.size).part(view.viewport));
        self.at.projection.camera = view.camera;
        self.lists.cameras.clear();
        if view.camera.is_some() {
            self.begin_world();
        } else if !view.commands.is_empty() {
            self.finish();
        }
        // The sky waits for the opaque passes after it, so that pixels they cover are not shaded.
        let mut is_sky_due = false;
        for command in &view.commands {
            self.lacks_files |= self.lacks_files_for(command);
            let hides_sky = matches!(command, Draw::Pass(Pass::World | Pass::Opaque));
            if !hides_sky && std::mem::take(&mut is_sky_due) {
                self.pass(Pass::Sky);
            }
            match command {
                Draw::Pass(Pass::Sky) => is_sky_due = true,
                _ => self.obey(command),
            }
        }
        if is_sky_due {
            self.pass(Pass::Sky);
        }
        self.main.is_over |= view.camera.is_some();
        let viewport = self.at.surface.viewport;
        while !self.lists.surfaces.is_empty() {
            self.pop_target();
        }
        viewport
    }

    pub fn obey(&mut self, command: &'a Draw) {
        let may_lose_depth = match command {
            Draw::State(state) => state.overrides != PLAIN_STATE.overrides,
            Draw::Clear(_)
            | Draw::PushTarget(..)
            | Draw::PopTarget
            | Draw::Guests(_)
            | Draw::Finish => true,
            _ => false,
        };
        self.at.walled.take_if(|_| may_lose_depth);
        match command {
            &Draw::Pass(pass) => self.pass(pass),
            &Draw::Beam {
                from,
                to,
                width,
                color,
            } => drop(self.beam([from, to], width, color)),
            Draw::Model(instance) => drop(self.model(instance, &Pose::default())),
            Draw::Posed(it) => drop(self.model(&it.0, &it.1)),
            Draw::Mesh(material, mesh) => drop(self.mesh(*material, mesh)),
            &Draw::StoredMesh(material, id) => drop(self.stored_mesh(material, id)),
            &Draw::ScreenQuad(material, rect) => drop(self.screen_quad(material, rect)),
            Draw::Clear(clear) => drop(self.clear(clear)),
            Draw::State(state) => {
                let air = |it: &RenderState| (it.fog, it.fog_ceiling, it.exposure);
                let old = self.at.state;
                if state.clip_planes != old.clip_planes || air(state) != air(old) {
                    self.at.lenses = [None; 2];
                }
                self.at.state = state;
            }
            Draw::PushCamera(projection) => self.push_camera(projection),
            Draw::PopCamera => self.pop_camera(),
            &Draw::PushTarget(id, viewport) => self.push_target(id, viewport),
            Draw::PopTarget => self.pop_target(),
            &Draw::Viewport(rect) => self.set_viewport(self.at.surface.area.part(Some(rect))),
            &Draw::Copy(id) => drop(self.copy(id)),
            Draw::Parameter(id, change) => self.realm.change(*id, change, self.scene),
            &Draw::Guests(layer) => self.draw_guests(layer),
            Draw::Finish => self.finish(),
            Draw::Painted => {
                self.marks_left = self.marks_left.saturating_sub(1);
                self.aim();
            }
            _ => self.paint(command, |scene, id| scene.names.pen(id)),
        }
    }

    fn set_viewport(&mut self, viewport: Area) {
        (self.at.surface.viewport, self.at.lenses) = (viewport, [None; 2]);
    }

    fn push_camera(&mut self, projection: &Projection) {
        let Surface { area, viewport, .. } = self.at.surface;
        self.lists.cameras.push(OuterCamera {
            projection: std::mem::replace(&mut self.at.projection, *projection),
            viewport: (projection.viewport).map(|_| (self.lists.surfaces.len(), viewport)),
        });
        self.set_viewport((projection.viewport).map_or(viewport, |it| area.part(Some(it))));
    }

    fn pop_camera(&mut self) {
        if let Some(outer) = self.lists.cameras.pop() {
            self.at.projection = outer.projection;
            let replaced = (outer.viewport).filter(|it| it.0 == self.lists.surfaces.len());
            // The surface at that depth may be another one by now.
            let Surface { area, viewport, .. } = self.at.surface;
            self.set_viewport(replaced.map_or(viewport, |it| it.1.within(area)));
        }
    }

    /// Whether drawing goes through the main view's own camera, and it is not finished.
    pub fn is_in_main_view(&self) -> bool {
        let is_own = self.lists.cameras.is_empty() && self.at.surface.target.is_none();
        is_own && self.phase == Phase::Light && !self.main.is_over
    }

    /// `None` without a camera that sees anything.
    pub fn viewpoint(&self) -> Option<Viewpoint> {
        let viewport = self.at.surface.viewport;
        let [view, projection] = camera::matrices(&self.at.projection, viewport)?;
        let fog = self.at.state.fog.map(|it| Fog {
            water_height: self.at.state.fog_ceiling,
            ..it.into()
        });
        let exposure = self.at.state.exposure;
        let mut viewpoint = Viewpoint {
            fog: fog.unwrap_or_else(|| self.scene.fog()),
            sky_fog: fog,
            gain: exposure.map_or(1.0, |it| it.max(0.0) / self.settings.exposure.max(1e-3)),
            culls: self.settings.culling,
            smallest: self.scene.interest().min_size,
            ..Viewpoint::new(view, projection, viewport.to_vec4())
        };
        let planes = self.at.state.clip_planes.iter().copied();
        let planes = planes.chain(std::iter::repeat(Vec4::ZERO));
        (viewpoint.clip_planes.iter_mut().zip(planes)).for_each(|(slot, plane)| *slot = plane);
        self.adjust(&mut viewpoint);
        Some(viewpoint)
    }

    /// For the camera, or else for pixels. `None` if nothing would be drawn through it.
    pub fn lens(&mut self, is_world: bool) -> Option<Lens> {
        let viewport = self.at.surface.viewport;
        self.plan.place().filter(|_| !viewport.is_empty())?;
        if self.at.lenses[usize::from(is_world)].is_none() {
            let viewpoint = match is_world {
                true => self.viewpoint()?,
                false => Viewpoint {
                    fog: Fog::NONE,
                    ..Viewpoint::new(Mat4::IDENTITY, viewport.projection(), viewport.to_vec4())
                },
            };
            let view = self.scene.view(&viewpoint);
            self.plan.allow(view.is_some());
            let matrix = viewpoint.projection * viewpoint.view;
            self.at.lenses[usize::from(is_world)] = view.map(|view| Lens { view, matrix });
        }
        self.at.lenses[usize::from(is_world)]
    }

    pub fn setting(&self) -> Setting {
        let (Surface { area, viewport, .. }, state) = (self.at.surface, self.at.state);
        Setting {
            viewport,
            clip: viewport.within(area.part(self.at.scissor)),
            depths: [1.0 - state.depth_range[1], 1.0 - state.depth_range[0]],
            stencil_reference: state.stencil_reference,
        }
    }

    /// Whether what is drawn now is hidden by what is nearer, and hides what is further, as usual.
    pub fn is_plain(&self) -> bool {
        let state = self.at.state;
        let depth_state = self.at.surface.limit(State::OPAQUE);
        (state.overrides, state.depth_range) == (PLAIN_STATE.overrides, PLAIN_STATE.depth_range)
            && depth_state.depth_write
            && self.settings.debug_view == crate::scene::DebugView::Normal
    }

    /// What a material's state becomes under the scripts' overrides, on the present target.
    pub fn overridden(&self, mut state: State) -> State {
        overrides::apply(&self.at.state.overrides, &mut state);
        self.at.surface.limit(state)
    }
}
