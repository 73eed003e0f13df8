//! A camera and its surroundings, as the shaders read them, and the frustum that it sees.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};
use interest::{Frustum, Gauge};

use crate::gpu::programs::Features;
use crate::map::Map;
use crate::map::fog::Fog;
use crate::map::sky::Backdrop;

pub const CLIP_PLANES: usize = 6;
/// Divided by its distance, the depth of the 3D sky, which is behind everything in a map.
const BACKDROP_DEPTH: f32 = 4e-5;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ViewIndex(pub(super) u32);

/// From where the map's potentially visible set is taken.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Pvs {
    Eye,
    From(Vec3),
    /// All of the map but its 3D sky.
    Off,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Viewpoint {
    /// Looks along -z.
    pub view: Mat4,
    pub projection: Mat4,
    /// Its corner and its size, in pixels.
    pub viewport: Vec4,
    /// In clip space.
    pub jitter: Vec2,
    pub fog: Fog,
    /// Each keeps the points where its dot product is not negative. Zero is no plane.
    pub clip_planes: [Vec4; CLIP_PLANES],
    /// `SHADOWS` and `LIGHTS`.
    pub features: Features,
    pub pvs: Pvs,
    /// Whether to skip what cannot be seen.
    pub culls: bool,
    /// Whether it is a light's or a mirror's, for which no script draws.
    pub is_indirect: bool,
    /// Instances that are fewer pixels across than this are left out.
    pub smallest: f32,
    /// In place of the 3D sky's own.
    pub sky_fog: Option<Fog>,
    /// Multiplies what is drawn in linear light.
    pub gain: f32,
}

impl Viewpoint {
    pub fn new(view: Mat4, projection: Mat4, viewport: Vec4) -> Self {
        Self {
            view,
            projection,
            viewport,
            jitter: Vec2::ZERO,
            fog: Fog::NONE,
            clip_planes: Default::default(),
            features: Features::empty(),
            pvs: Pvs::Eye,
            culls: true,
            is_indirect: false,
            smallest: 0.0,
            sky_fog: None,
            gain: 1.0,
        }
    }

    pub fn eye(&self) -> Vec3 {
        self.view.inverse().w_axis.truncate()
    }

    /// How much a pixel covers at a distance. Without culling, all has its finest detail.
    pub fn units_a_pixel(&self, distance: f32) -> f32 {
        let depth = (self.projection * Vec4::new(0.0, 0.0, -distance, 1.0)).w;
        f32::from(self.culls) * 2.0 * depth / (self.projection.y_axis.y.abs() * self.viewport.w)
    }

    pub fn gauge(&self) -> Gauge {
        Gauge::new(self.eye(), &self.projection, self.viewport.w)
    }

    pub fn frustum(&self) -> Frustum {
        match self.culls {
            true => Frustum::new(self.projection * self.view, self.clip_planes[0]),
            false => Frustum::EVERYTHING,
        }
    }

    pub(super) fn all_features(&self) -> Features {
        let mut features = self.features;
        features.set(Features::FOG, self.fog.is_on());
        features.set(Features::CLIP, self.clip_planes != [Vec4::ZERO; _]);
        features
    }

    /// The same camera in the room of the 3D sky. `None` unless it has perspective.
    pub(super) fn in_backdrop(&self, backdrop: &Backdrop) -> Option<Self> {
        let enlarged = Mat4::from_scale(Vec3::splat(backdrop.scale));
        let to_world = enlarged * Mat4::from_translation(-backdrop.origin);
        let mut rows = self.projection.transpose();
        rows.z_axis = Vec4::W * BACKDROP_DEPTH;
        (rows.w_axis.z != 0.0).then(|| Self {
            view: self.view * to_world,
            projection: rows.transpose(),
            fog: self.sky_fog.unwrap_or(backdrop.fog),
            clip_planes: self.clip_planes.map(|plane| to_world.transpose() * plane),
            features: Features::empty(),
            pvs: Pvs::From(backdrop.origin),
            ..*self
        })
    }
}

/// Matches `View` in common.wgsl, padded to the alignment of a dynamic offset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct ViewUniform {
    view_projection: Mat4,
    inverse_view_projection: Mat4,
    view: Mat4,
    eye: Vec3,
    time: f32,
    viewport: Vec4,
    fog: [Vec4; 2],
    /// The sun's direction and colour, and the sky's light. The gain follows the first.
    daylight: [Vec4; 3],
    clip_planes: [Vec4; CLIP_PLANES],
    /// The gauge's eye and the least size for each unit from it, and then the least size there.
    least: [Vec4; 2],
    padding: [Vec4; 5],
}

impl ViewUniform {
    pub fn new(viewpoint: &Viewpoint, gauge: &Gauge, map: Option<&Map>, time: f64) -> Self {
        let jitter = Mat4::from_translation(viewpoint.jitter.extend(0.0));
        let view_projection = jitter * viewpoint.projection * viewpoint.view;
        let fog = Some(viewpoint.fog).filter(Fog::is_on).unwrap_or(Fog::NONE);
        let sun = map.and_then(|map| map.lights.baked.sun());
        let (towards, color) = sun.unwrap_or((Vec3::Z, Vec3::ZERO));
        let sky = map.map_or(Vec3::ZERO, |map| map.lights.baked.sky_ambient);
        Self {
            view_projection,
            inverse_view_projection: view_projection.inverse(),
            view: viewpoint.view,
            eye: viewpoint.eye(),
            // Wrapped, to keep its precision.
            time: (time % 3600.0) as f32,
            viewport: viewpoint.viewport,
            fog: [
                fog.color.extend(fog.max_density.min(1.0)),
                Vec4::new(
                    fog.start,
                    (fog.end - fog.start).max(1e-3).recip(),
                    fog.water_height.unwrap_or(0.0),
                    fog.water_height.is_some().into(),
                ),
            ],
            daylight: [towards, color, sky].map(|it| it.extend(viewpoint.gain)),
            clip_planes: viewpoint.clip_planes,
            least: [
                gauge.eye.extend(gauge.per_unit * viewpoint.smallest),
                Vec4::X * gauge.at_eye * viewpoint.smallest,
            ],
            padding: Default::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use collision::Bounds;
    use glam::camera::rh::{proj::directx, view};

    use super::*;

    #[test]
    fn the_frustum_ends_at_the_field_of_view() {
        let view = view::look_to_mat4(Vec3::Z * 64.0, Vec3::Y, Vec3::Z);
        let projection = directx::perspective_infinite_reverse(2.0 * 0.75f32.atan(), 4. / 3., 4.0);
        let sees = |culls, x, y, z| {
            let viewpoint = Viewpoint {
                culls,
                ..Viewpoint::new(view, projection, Vec4::ONE)
            };
            let cube = Bounds::new(Vec3::new(x, y, z) - 1.0, Vec3::new(x, y, z) + 1.0);
            viewpoint.frustum().sees(&cube)
        };
        assert!(sees(true, 0.0, 100.0, 64.0) && !sees(true, 0.0, -100.0, 64.0));
        assert!(sees(true, 101.0, 100.0, 64.0) && !sees(true, 103.0, 100.0, 64.0));
        assert!(sees(true, 0.0, 100.0, 140.0) && !sees(true, 0.0, 100.0, 142.0));
        assert!(sees(false, 0.0, -100.0, 64.0));
    }
}
