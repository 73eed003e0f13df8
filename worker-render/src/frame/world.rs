//! Drawing through a camera: the retained passes, and scripts' models, meshes and beams.

use std::ops::Range;

use draw_list::Refusal;
use glam::{Affine3A, Vec2, Vec3};
use shm_protocol::scene::{Color, Instance, Lighting, MaterialId, Mesh, MeshId, Pass, Pose};
use wgpu::CompareFunction;

use super::Detail;
use super::canvas::{INK, onto_near_plane};
use super::fill::{covered, covered_by_box, covered_by_mesh};
use super::plan::{Shape, Stage, Step};
use super::realm;
use super::surfaces::Phase;
use super::views::{Director, Lens};
use crate::assets::ModelIndex;
use crate::gpu::programs::{Features, Program};
use crate::gpu::state::State;
use crate::gpu::vertex::CanvasVertex;
use crate::map::model_light::{Light, ModelLight};
use crate::post::Eye;
use crate::scene::figure::Figure;
use crate::scene::{MeshDraw, Paint, Retained, Shot, Viewpoint};
use crate::shadows::Shadows;
use crate::water::fog_around;

const WIDEST_BEAM: f32 = 1024.0;

static BEAM: Program = Program {
    name: "beam",
    fragment: "beam_fragment",
    ..INK
};

/// The first view of the world on the screen, which alone has stages.
#[derive(Default)]
pub struct Main {
    /// In pixels.
    pub jitter: Vec2,
    pub eye: Option<Eye>,
    pub is_over: bool,
    pub is_past_opaque: bool,
    pub has_shadows: bool,
    /// Of the water whose reflection has been drawn.
    pub mirror_height: Option<f32>,
}

impl Director<'_> {
    /// Adds what depends on the settings to any camera of the frame.
    pub fn adjust(&self, viewpoint: &mut Viewpoint) {
        if self.at.surface.target.is_none() && self.phase == Phase::Light {
            let size = self.at.surface.viewport.size.as_vec2();
            viewpoint.jitter = self.main.jitter * Vec2::new(2.0, -2.0) / size;
            (viewpoint.features).set(Features::SHADOWS, self.main.has_shadows);
        }
        viewpoint.fog = fog_around(self.scene, viewpoint.eye()).unwrap_or(viewpoint.fog);
    }

    /// Starts the first view of the world, with the pictures that it needs: shadows and a mirror.
    pub fn begin_main(&mut self) -> Option<()> {
        let camera = self.viewpoint()?;
        let (fog, is_under_water) = (camera.fog, camera.fog.water_height.is_some());
        self.scene.look_through(camera.gauge());
        self.main.eye = Some(Eye {
            view: camera.view,
            projection: camera.projection,
            viewport: camera.viewport,
            fog: (fog.color, fog.max_density),
            fog_range: Vec3::new(fog.start, fog.end, if is_under_water { 1.0 } else { 2.0 }),
        });
        self.scene.map.as_ref().and(self.plan.place())?;
        if self.settings.cascades > 0 {
            let shadows =
                (self.shadows).get_or_insert_with(|| Shadows::new(&self.scene.assets.gpu));
            let triangles = shadows.plan(self.scene, &camera, self.settings);
            self.main.has_shadows = triangles.is_some_and(|count| self.plan.reserve(count));
            self.at.lenses = [None; 2];
        }
        (self.settings.planar_reflection && !is_under_water).then_some(())?;
        let (camera, shot) = (self.viewpoint()?, self.shot()?);
        self.mirror(&camera, &shot)
    }

    /// What the camera sees. It is worked out again only for another camera or other clip planes.
    fn shot(&mut self) -> Option<Shot> {
        let (lens, viewpoint) = (self.lens(true)?, self.viewpoint()?);
        let is_same = |(old, _): &(Viewpoint, Shot)| *old == viewpoint;
        if !self.at.shot.as_ref().is_some_and(is_same) {
            self.at.shot = self.scene.shot(&viewpoint).map(|shot| (viewpoint, shot));
        }
        let (_, mut shot) = self.at.shot?;
        shot.view = lens.view;
        Some(shot)
    }

    pub fn pass(&mut self, pass: Pass) {
        let Some(shot) = &mut self.shot() else {
            return;
        };
        let viewpoint = self.at.shot.map(|it| it.0).filter(|_| self.is_plain());
        let through = viewpoint.map(|it| (it, self.setting()));
        match pass {
            Pass::World => self.at.walled = through,
            Pass::Opaque | Pass::Translucent if through.is_some() && through == self.at.walled => {
                self.scene.raise_walls(shot);
            }
            _ => {}
        }
        let has_perspective = viewpoint.is_some_and(|it| it.projection.w_axis.w == 0.0);
        if pass == Pass::Opaque && has_perspective && self.scene.only_material.is_empty() {
            shot.impostor_size = self.scene.interest().impostor_size;
        }
        match pass {
            Pass::Sky => self.retained(shot, Retained::Sky),
            Pass::World => self.retained(shot, Retained::World),
            Pass::Opaque => {
                self.retained(shot, Retained::Opaque);
                // At once, so that what scripts draw next is not darkened.
                let is_first = self.is_in_main_view() && !self.main.is_past_opaque;
                self.main.is_past_opaque |= is_first;
                if is_first && self.settings.ssao > 0.0 {
                    self.plan.interrupt(Step::Stage(Stage::AfterOpaque));
                }
            }
            Pass::Translucent => self.translucent(shot),
        }
    }

    fn retained(&mut self, shot: &Shot, pass: Retained) {
        self.scene.draws(shot, pass, &mut self.lists.draws);
        self.draw_listed();
    }

    /// Plans and empties `lists.draws`, under the scripts' state.
    pub fn draw_listed(&mut self) {
        self.draw_listed_as(Shape::Mesh);
    }

    fn draw_listed_as(&mut self, shape: fn(MeshDraw) -> Shape) {
        let (setting, mut draws) = (self.setting(), std::mem::take(&mut self.lists.draws));
        for mut draw in draws.drain(..) {
            draw.paint.state = self.overridden(draw.paint.state);
            self.plan.draw(setting, shape(draw));
        }
        self.lists.draws = draws;
    }

    pub fn model(&mut self, instance: &Instance, pose: &Pose) -> Option<()> {
        let (lens, state, names) = (self.lens(true)?, self.at.state, &self.scene.names);
        let mut figure = names.figure(instance).tinted(state.modulation);
        figure.transform = state.transform.unwrap_or_default() * figure.transform;
        let look = &mut figure.look;
        look.material = (state.material.map(|id| names.material(id))).or(look.material);
        let model = Some(self.scene.assets.model(look.model)).filter(|it| !it.parts.is_empty())?;
        let (bounds, viewpoint) = (model.bounds_in(pose), self.scene.viewpoint(lens.view));
        let center = figure.transform.transform_point3(bounds.center());
        let distance = center.distance(self.at.projection.camera?.origin);
        figure.choose_lod(model, viewpoint.units_a_pixel(distance));
        let cost = covered_by_box(&bounds, lens.matrix * figure.transform, &self.setting());
        self.afford(self.at.surface.target, cost).then_some(())?;
        self.list_posed(lens, (&figure, pose));
        self.draw_listed_as(Shape::Model);
        Some(())
    }

    fn list_posed(&mut self, lens: Lens, posed: (&Figure, &Pose)) {
        let room = self.scene.instances.can_pose().then_some(());
        if self.realm.ledger.note(room.ok_or(Refusal::Poses)) {
            let light = self.at.state.lighting.as_ref().map(model_light);
            (self.scene).model_draws(lens.view, posed, light, &mut self.lists.draws);
        }
    }

    /// The lens and the model matrix for a script's mesh, which may be drawn in pixels too.
    fn mesh_lens(&mut self) -> Option<(Lens, Affine3A)> {
        let transform = self.at.state.transform.unwrap_or_default();
        Some(match self.at.projection.camera {
            Some(_) => (self.lens(true)?, transform),
            None => (self.lens(false)?, onto_near_plane() * transform),
        })
    }

    /// A script's mesh is lit and painted as the one part of a model would be.
    fn mesh_paint(
        &mut self,
        (lens, transform): (Lens, Affine3A),
        material: MaterialId,
        is_lines: bool,
    ) -> Option<(Paint, Range<u32>)> {
        let mut figure = Figure::plain(ModelIndex::ERROR, transform);
        figure.look.material = Some(self.scene.names.material(material));
        self.list_posed(lens, (&figure, &Pose::default()));
        let mut draw = self.lists.draws.pop()?;
        let state = &mut draw.paint.state;
        if self.at.projection.camera.is_none() {
            (state.depth_compare, state.depth_write) = (CompareFunction::Always, false);
        }
        if is_lines {
            (state.is_lines, state.depth_bias, state.slope_bias) = (true, 0, 0);
        }
        *state = self.overridden(*state);
        Some((draw.paint, draw.instances))
    }

    pub fn mesh(&mut self, material: MaterialId, mesh: &Mesh) -> Option<()> {
        let ((lens, transform), setting) = (self.mesh_lens()?, self.setting());
        let (shapes, matrix) = ((&mesh.vertices[..], mesh.is_lines), lens.matrix * transform);
        let cost = covered_by_mesh(shapes, |it| it.position, matrix, &setting);
        self.afford(self.at.surface.target, cost).then_some(())?;
        // It takes the light where it is, which may be far from its matrix's origin.
        let origin = mesh.vertices.first()?.position;
        let placed = (lens, transform * Affine3A::from_translation(origin));
        let (paint, instances) = self.mesh_paint(placed, material, mesh.is_lines)?;
        let start = self.plan.mesh_vertices.len() as u32;
        (self.plan.mesh_vertices).extend(realm::vertices(mesh, origin));
        let shape = Shape::Loose {
            paint,
            buffer: None,
            vertices: start..self.plan.mesh_vertices.len() as u32,
            instances,
        };
        self.plan.draw(setting, shape);
        Some(())
    }

    pub fn stored_mesh(&mut self, material: MaterialId, id: MeshId) -> Option<()> {
        let (placed, setting) = (self.mesh_lens()?, self.setting());
        let (mesh, target) = (self.realm.meshes.get(&id)?, self.at.surface.target);
        let left = self.pixels_left[usize::from(target.is_some())];
        let cost = (mesh.outline).covered(placed.0.matrix * placed.1, &setting, left);
        let (buffer, vertices, is_lines) = (mesh.buffer.clone(), 0..mesh.vertices, mesh.is_lines);
        self.afford(target, cost).then_some(())?;
        let (paint, instances) = self.mesh_paint(placed, material, is_lines)?;
        let shape = Shape::Loose {
            paint,
            buffer: Some(buffer),
            vertices,
            instances,
        };
        self.plan.draw(setting, shape);
        Some(())
    }

    pub fn beam(&mut self, [from, to]: [Vec3; 2], width: f32, color: Color) -> Option<()> {
        (width > 0.0 && self.scene.assets.detail == Detail::Full).then_some(())?;
        let (lens, eye) = (self.lens(true)?, self.at.projection.camera?.origin);
        let across = (to - from).cross(from - eye).try_normalize()?;
        let corner = |(end, side): (Vec3, f32)| CanvasVertex {
            position: end + across * side * width.min(WIDEST_BEAM) / 2.0,
            uv: Vec2::new(side, 0.0),
            color,
        };
        let mut paint = self.ink(lens)?;
        let state = [paint.state, State::OPAQUE][usize::from(color[3] == u8::MAX)];
        paint.shader.program = &BEAM;
        paint.state = self.overridden(State {
            cull: None,
            ..state
        });
        let corners = [(from, -1.0), (to, -1.0), (to, 1.0), (from, 1.0)];
        let (corners, setting) = (corners.map(corner), self.setting());
        let halves = [[0, 1, 2], [0, 2, 3]].map(|half| half.map(|at| corners[at].position));
        let cost = covered(halves.into_iter(), lens.matrix, &setting);
        self.afford(self.at.surface.target, cost).then_some(())?;
        self.plan.polygon(setting, paint, &corners);
        Some(())
    }
}

fn model_light(lighting: &Lighting) -> ModelLight {
    let lights = lighting.lights.iter();
    let lights = lights.map(|it| Light::distant(it.direction.normalize_or_zero(), it.color));
    ModelLight::new(lighting.ambient, lights)
}
