//! Water's part in a frame: the mirrored view before the world, and the surface after what is opaque.

use glam::Vec2;
use shm_protocol::scene::Rect;

use super::camera::Area;
use super::plan::{Place, Setting, Shape, Step, Wipe};
use super::views::Director;
use crate::gpu::pipelines::{DEPTH_FORMAT, HDR_FORMAT};
use crate::scene::{MeshDraw, Retained, Shot, Viewpoint};
use crate::water::behind::Purpose;
use crate::water::{self, mirror};

/// How much of the mirror's picture is drawn around the water, for the ripples to reach.
const RIPPLE_MARGIN: f32 = 0.08;

fn is_level(a: f32, b: f32) -> bool {
    (a - b).abs() < 0.5
}

impl Director<'_> {
    /// Draws what the nearest water that asks for it reflects, at half size.
    pub fn mirror(&mut self, camera: &Viewpoint, shot: &Shot) -> Option<()> {
        let materials = &self.scene.assets.materials;
        let mirrors = self.scene.water_in(shot).filter(|(material, bounds)| {
            water::asks_for_mirror(&materials[*material])
                && is_level(bounds.min.z, bounds.max.z)
                && bounds.max.z < shot.eye.z
        });
        let away = |it: &collision::Bounds| shot.eye.max(it.min).min(it.max).distance(shot.eye);
        let (material, nearest) =
            (mirrors.clone()).min_by(|a, b| away(&a.1).total_cmp(&away(&b.1)))?;
        let shows_models = self.settings.screen_reflection
            || water::is_on(&materials[material], "$reflectentities");

        let size = self.screen.size.map(|side| side.div_ceil(2));
        let (area, height) = (Area::whole(size), nearest.max.z);
        let viewpoint = Viewpoint {
            smallest: self.scene.interest().reflection_min_size,
            ..mirror::viewpoint(camera, height, area.size.as_vec2())
        };
        let [least, most] = (mirrors.filter(|it| is_level(it.1.max.z, height)))
            .map(|(_, bounds)| mirror::footprint(&viewpoint, &bounds))
            .reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])])?;
        let [start, end] = [least - RIPPLE_MARGIN, most + RIPPLE_MARGIN]
            .map(|place| place.clamp(Vec2::ZERO, Vec2::ONE) * area.size.as_vec2());
        let setting = Setting {
            clip: area.part(Some(Rect {
                origin: start,
                size: end - start,
            })),
            viewport: area,
            depths: [0.0, 1.0],
            stencil_reference: 0,
        };

        let shot = self.scene.shot(&viewpoint)?;
        for pass in [
            Retained::World,
            Retained::Opaque,
            Retained::Sky,
            Retained::Translucent,
        ] {
            if shows_models || matches!(pass, Retained::World | Retained::Sky) {
                self.scene.draws(&shot, pass, &mut self.lists.draws);
            }
        }
        let [color, depth] = [HDR_FORMAT, DEPTH_FORMAT].map(|format| {
            self.plan
                .pictures
                .get(Purpose::Mirror, size, format)
                .whole
                .clone()
        });
        let outer = self.plan.aim(Some(Place {
            color: color.clone(),
            depth,
        }));
        self.plan.wipe(Wipe::ALL);
        for draw in self.lists.draws.drain(..) {
            if !water::reads_the_scene(draw.paint.shader.program) {
                self.plan.draw(setting, Shape::Mesh(draw));
            }
        }
        self.plan.aim(outer);
        self.plan
            .interrupt(Step::Bind(|slots| &mut slots.reflection, color));
        self.main.mirror_height = Some(height);
        Some(())
    }

    /// Draws what is translucent beyond the nearest water, then all water, and then the rest.
    pub fn translucent(&mut self, shot: &Shot) {
        let mut listed = std::mem::take(&mut self.lists.water);
        self.scene.draws(shot, Retained::Water, &mut listed);
        let surfaces = listed.len();
        let level = listed.last().map_or(shot.eye.z, |nearest| nearest.height);
        self.scene.draws(shot, Retained::Translucent, &mut listed);
        let is_beyond = |draw: &mut MeshDraw| (draw.height - level) * (shot.eye.z - level) < 0.0;
        (self.lists.draws).extend(listed.extract_if(surfaces.., is_beyond));
        self.draw_listed();
        self.choose_programs(shot, &mut listed[..surfaces]);
        self.lists.draws.append(&mut listed);
        self.draw_listed();
        self.lists.water = listed;
    }

    /// Gives each surface the best that it can have in this view, and copies what that reads.
    fn choose_programs(&mut self, shot: &Shot, surfaces: &mut [MeshDraw]) {
        let mirror_height = self.main.mirror_height.filter(|_| self.is_in_main_view());
        let mut has_copies =
            (self.scene.viewpoint(shot.view).projection.w_axis.w != 0.0).then_some(false);
        if self.scene.effects.wants_depth {
            // Glows and soft particles read the depth too.
            has_copies.get_or_insert_with(|| self.plan.copy_behind(true));
        }
        for draw in surfaces {
            let material = &self.scene.assets.materials[draw.paint.material];
            let has_mirror = mirror_height.is_some_and(|height| is_level(height, draw.height));
            if let Some(shader) =
                water::clear(draw.paint.shader, material, has_mirror, self.settings)
                && *has_copies.get_or_insert_with(|| self.plan.copy_behind(true))
            {
                draw.paint.shader = shader;
            }
        }
    }
}
