//! Cameras and matrices, what they see, and the light and the fog there.

use collision::Bounds;
use game::Lens;
use glam::{Affine3A, Vec3};
use shm_protocol::scene::{Camera, Fog, Projection};

use super::Library;
use super::arguments::said;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.pop_camera", |call| said(call.game.scene.pop_camera())),
    ("cam.PopModelMatrix", |call| said(call.game.scene.pop_matrix())),
    ("engine.camera", camera),
    ("engine.push_camera", push_camera),
    ("engine.push_matrix", push_matrix),
    ("engine.model_matrix", |call| { let it = call.game.scene.state().transform.unwrap_or_default(); call.push_floats(it.to_cols_array()) }),
    ("engine.begin_view_model", begin_view_model),
    ("engine.to_screen", |call| { let (at, is_ahead) = call.game.lens().project(call.vector(1)?); call.push_floats(at.into()).and(call.push_bool(is_ahead)) }),
    ("engine.pixel_visible", pixel_visible),
    ("engine.sun", sun),
    ("engine.light_at", |call| call.push_floats(call.game.light_at(call.vector(1)?, call.optional(4)?.map(Vec3::from)).into())),
    ("engine.sky_light", |call| call.push_floats(call.game.surroundings().map_or(Vec3::ZERO, |it| it.sky_ambient()).into())),
    ("engine.sky_scale", |call| call.game.surroundings().and_then(|it| it.sky_scale()).map_or(Ok(()), |it| call.push_number(it))),
    ("engine.fog", fog),
    ("engine.set_fog", set_fog),
    ("engine.exposure", |call| { let it = call.game.scene.state().exposure.unwrap_or(usual_exposure(call)); call.push_number(it) }),
    ("engine.set_exposure", set_exposure),
];

/// The part of the depth buffer that view models have, which is in front of the world.
const VIEW_MODEL_DEPTHS: [f32; 2] = [0.0, 0.1];
const VIEW_MODEL_RANGE: [f32; 2] = [1.0, 28_000.0];
const FOG_BELOW_HEIGHT: f32 = 2.0;
const ACROSS_THE_MAP: f32 = 57_000.0;

/// `(is the player's)`: returns the origin, the angles, the field of view across the viewport and
/// on a 4:3 screen, the aspect and the viewport. Then the near and far planes, if it has its own.
fn camera(call: &mut Call<'_>) -> Outcome {
    let lens = if call.is_true(1) {
        call.game.main_lens()
    } else {
        call.game.lens()
    };
    call.push_floats(lens.camera.origin.into())?;
    call.push_floats(lens.camera.angles.into())?;
    call.push_floats([lens.fov(), lens.camera.fov, lens.aspect()])?;
    call.push_floats(lens.viewport.origin.into())?;
    call.push_floats(lens.viewport.size.into())?;
    (lens.projection.range).map_or(Ok(()), |range| call.push_floats(range))
}

/// `(x, y, width, height, origin…, angles…, fov, aspect, near, far, left, right, bottom, top)`.
/// Each group may be nil. Without an origin it draws in pixels.
fn push_camera(call: &mut Call<'_>) -> Outcome {
    let viewport = call.rect(1)?;
    let aspect = call.optional(12)?.map(|[aspect]| aspect);
    let size = viewport.unwrap_or(call.game.scene.viewport()).size;
    // A script's field of view is across the viewport, whatever its shape.
    let plain = |[fov]: [f32; 1]| Lens::plain_fov(fov, aspect.unwrap_or(size.x / size.y));
    let fov = call
        .optional(11)?
        .map_or(call.game.lens().camera.fov, plain);
    let camera = call.optional(5)?.map(|[x, y, z, pitch, yaw, roll]| Camera {
        origin: Vec3::new(x, y, z),
        angles: Vec3::new(pitch, yaw, roll),
        fov,
    });
    let projection = Projection {
        camera,
        viewport,
        aspect,
        range: call.optional(13)?,
        orthographic: call.optional(15)?,
    };
    said(call.game.scene.push_camera(projection))
}

/// `(fov on a 4:3 screen)`.
fn begin_view_model(call: &mut Call<'_>) -> Outcome {
    let (lens, [fov]) = (call.game.lens(), call.floats(1)?);
    said(call.game.scene.push_camera(Projection {
        camera: Some(Camera { fov, ..lens.camera }),
        aspect: lens.projection.aspect,
        range: Some(VIEW_MODEL_RANGE),
        ..Projection::default()
    }))?;
    call.game.scene.state().depth_range = VIEW_MODEL_DEPTHS;
    Ok(())
}

/// `(multiplies, the three columns of a rotation…, a translation…)`.
fn push_matrix(call: &mut Call<'_>) -> Outcome {
    let matrix = Affine3A::from_cols_array(&call.floats(2)?);
    let outer = (call.game.scene.state().transform).filter(|_| call.is_true(1));
    let matrix = Some(outer.unwrap_or_default() * matrix).filter(|it| it.is_finite());
    said(
        call.game
            .scene
            .push_matrix(matrix.unwrap_or(Affine3A::ZERO)),
    )
}

/// `(centre…, radius)`: returns the part of a disc there that the camera sees, by five rays.
fn pixel_visible(call: &mut Call<'_>) -> Outcome {
    let (lens, center, [radius]) = (call.game.lens(), call.vector(1)?, call.floats(4)?);
    let (eye, turn) = (lens.camera.origin, collision::rotation(lens.camera.angles));
    // It stands out from the surface that it is on.
    let center = center.move_towards(eye, radius.abs().max(1.0));
    let is_seen = |aside: &Vec3| {
        let point = center + turn * *aside * radius * 0.7;
        lens.sees(Bounds::new(point, point)) && call.game.is_in_plain_sight(eye, point)
    };
    let asides = [Vec3::ZERO, Vec3::Y, -Vec3::Y, Vec3::Z, -Vec3::Z];
    call.push_number(asides.into_iter().filter(is_seen).count() as f32 / asides.len() as f32)
}

/// Returns the direction to the sun and whether the camera's place has it in sight, if there is one.
fn sun(call: &mut Call<'_>) -> Outcome {
    let Some(direction) = call.game.surroundings().and_then(|it| it.sun()) else {
        return Ok(());
    };
    let eye = call.game.lens().camera.origin;
    call.push_floats(direction.into())?;
    call.push_bool(
        call.game
            .is_in_plain_sight(eye, eye + direction * ACROSS_THE_MAP),
    )
}

fn usual_exposure(call: &Call<'_>) -> f32 {
    call.game.convars.number("r_exposure")
}

fn set_exposure(call: &mut Call<'_>) -> Outcome {
    let ([exposure], usual) = (call.floats(1)?, usual_exposure(call));
    call.game.scene.state().exposure = (exposure != usual).then_some(exposure);
    Ok(())
}

/// Returns the mode, the colour, the start, the end, the greatest density and the height.
fn fog(call: &mut Call<'_>) -> Outcome {
    let fog = call.game.scene.state().fog.unwrap_or(call.game.fog());
    let mode = fog_mode(call, fog);
    call.push_number(mode)?;
    call.push_floats(fog.color.map(f32::from))?;
    let height = *call.host.switches.fog_height();
    call.push_floats([fog.start, fog.end, fog.max_density, height])
}

fn fog_mode(call: &mut Call<'_>, fog: Fog) -> f32 {
    match call.game.scene.state().fog_ceiling {
        Some(_) => FOG_BELOW_HEIGHT,
        None => fog.is_on.into(),
    }
}

/// Takes the same. What is nil stays as it is.
fn set_fog(call: &mut Call<'_>) -> Outcome {
    let old = call.game.scene.state().fog.unwrap_or(call.game.fog());
    let (mode, height) = (fog_mode(call, old), *call.host.switches.fog_height());
    let number = |index, old| Outcome::Ok(call.optional(index)?.map_or(old, |[it]| it));
    let (mode, height) = (number(1, mode)?, number(8, height)?);
    let fog = Fog {
        is_on: mode != 0.0,
        color: call
            .optional(2)?
            .map_or(old.color, |it| it.map(|it| it as u8)),
        start: number(5, old.start)?,
        end: number(6, old.end)?,
        max_density: number(7, old.max_density)?,
    };
    *call.host.switches.fog_height() = height;
    let state = call.game.scene.state();
    (state.fog, state.fog_ceiling) = (Some(fog), (mode == FOG_BELOW_HEIGHT).then_some(height));
    Ok(())
}
