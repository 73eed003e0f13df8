//! Tells texture streaming where the cameras and the instances are.

use glam::Vec3;

use super::Scene;
use super::figure::Look;
use crate::assets::rig;

impl Scene {
    /// Before the last frame's lists are cleared.
    pub(super) fn note_cameras(&mut self) {
        self.note_eyes();
        self.assets.streaming.end_frame();
    }

    fn note_eyes(&mut self) {
        let direct = (self.lists.viewpoints.iter()).filter(|it| !it.is_indirect);
        let eyes = direct.filter(|it| it.projection.z_axis.w != 0.0).map(|it| {
            let pixels = it.projection.y_axis.y.abs() * it.viewport.w / 2.0;
            (it.eye(), pixels)
        });
        self.assets.streaming.note_eyes(eyes);
    }

    /// Only while nothing is being loaded.
    pub(super) fn stream(&mut self) {
        if !self.assets.is_survey_due() {
            return;
        }
        self.note_eyes();
        let assets = &mut self.assets;
        for figure in self.instances.figures() {
            let (model, axes) = (
                assets.models.get(figure.look.model),
                figure.transform.matrix3,
            );
            let scale = Vec3::from([axes.x_axis, axes.y_axis, axes.z_axis].map(|it| it.length()));
            let bounds = rig::transformed(model.bounds, &figure.transform);
            let pixels = assets.streaming.nearness(&bounds) * scale.max_element();
            for part in &model.parts {
                let look = Look {
                    lod: part.lod,
                    ..figure.look
                };
                if let Some(material) = look.material_of(part, &figure.submaterials) {
                    assets.streaming.note_placed(material, pixels);
                }
            }
        }
        assets.stream();
    }
}
