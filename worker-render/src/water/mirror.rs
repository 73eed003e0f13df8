//! The camera that sees what level water reflects.

use collision::Bounds;
use glam::{Mat4, Vec2, Vec3, Vec4, Vec4Swizzles};

use crate::scene::{Pvs, Viewpoint};

/// The mirror shows this many units below the surface, so that ripples open no gap at the shore.
const OVERLAP: f32 = 2.0;

/// The camera under a surface at `height`. Its picture is also turned from left to right, and its
/// near plane is the water's: with neither a change of winding nor a clip plane, it draws with the
/// pipelines of the view itself.
pub fn viewpoint(camera: &Viewpoint, height: f32, size: Vec2) -> Viewpoint {
    let reflect = Mat4::from_translation(Vec3::Z * 2.0 * height)
        * Mat4::from_scale(Vec3::new(1.0, 1.0, -1.0));
    let view = Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0)) * camera.view * reflect;
    let eye = camera.eye();
    let level = height - OVERLAP.min((eye.z - height) / 2.0);
    let plane = view.inverse().transpose() * Vec4::new(0.0, 0.0, 1.0, -level);
    let mut rows = camera.projection.transpose();
    // No ray in the frustum rises faster than its corners grow longer, so depth stays above zero.
    let corner = Vec3::new(rows.x_axis.x.recip(), rows.y_axis.y.recip(), 1.0);
    rows.z_axis = rows.w_axis - plane * 0.99 / corner.length();
    Viewpoint {
        view,
        projection: rows.transpose(),
        viewport: Vec4::new(0.0, 0.0, size.x, size.y),
        jitter: Vec2::ZERO,
        pvs: Pvs::From(eye),
        is_indirect: true,
        ..*camera
    }
}

/// The least and the greatest place in that picture, from 0 to 1, of a level piece of water.
pub fn footprint(mirror: &Viewpoint, water: &Bounds) -> [Vec2; 2] {
    let (matrix, Bounds { min, max }) = (mirror.projection * mirror.view, *water);
    let corners = [min, min.with_x(max.x), max, min.with_y(max.y)];
    let corners = corners.map(|corner| matrix * corner.extend(1.0));
    let mut extent = [Vec2::ONE, Vec2::ZERO];
    for (start, end) in
        (0..4).flat_map(|n| [1, 3].map(|next| (corners[n], corners[(n + next) % 4])))
    {
        // An edge that starts behind the camera counts from where it comes in front.
        if start.w.max(end.w) > 1.0 {
            let point = match start.w < 1.0 {
                true => start.lerp(end, (1.0 - start.w) / (end.w - start.w)),
                false => start,
            };
            let place = point.xy() / point.w * Vec2::new(0.5, -0.5) + 0.5;
            extent = [extent[0].min(place), extent[1].max(place)];
        }
    }
    extent
}
