//! Render targets, clears, copies, cameras, nested views and read-back.

use std::time::Duration;

use glam::{Affine3A, Vec3};
use shm_protocol::scene::{
    Camera, Clear, Draw, Instance, MaterialId, Pixels, Projection, Target, TargetDepth, TargetId,
};

use super::Library;
use super::arguments::said;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("render.PopRenderTarget", |call| said(call.game.scene.pop_target())),
    ("render.SetViewPort", |call| { let rect = call.rect(1)?.ok_or("the viewport is missing")?; said(call.game.scene.set_viewport(rect)) }),
    ("render.Clear", |call| clear(call, call.is_true(6).then_some(0), false)),
    ("render.ClearBuffersObeyStencil", |call| clear(call, None, true)),
    ("render.ClearDepth", clear_depth),
    ("render.ClearStencil", |call| record(call, Draw::Clear(Clear { stencil: Some(0), ..Clear::default() }))),
    ("render.ClearStencilBufferRectangle", clear_stencil_rectangle),
    ("render.CapturePixels", capture_pixels),
    ("render.ReadPixel", read_pixel),
    ("cam.End", |call| said(call.game.scene.pop_camera())),
    ("cam.PopModelMatrix", |call| said(call.game.scene.pop_matrix())),
    ("engine.create_target", create_target),
    ("engine.target_size", target_size),
    ("engine.current_target", |call| call.game.scene.current_target().map_or(Ok(()), |id| call.push_text(call.game.scene.target_name(id)))),
    ("engine.push_target", |call| { let (id, viewport) = (target(call)?, call.rect(2)?); said(call.game.scene.push_target(id, viewport)) }),
    ("engine.set_target", |call| { let id = target(call)?; said(call.game.scene.set_target(id)) }),
    ("engine.copy_to_target", |call| record(call, Draw::Copy(target(call)?.ok_or("the texture is missing")?))),
    ("engine.screen_quad", |call| record(call, Draw::ScreenQuad(MaterialId(call.number(1)? as u32), call.rect(2)?))),
    ("engine.camera", camera),
    ("engine.push_camera", push_camera),
    ("engine.push_matrix", push_matrix),
    ("engine.begin_view", begin_view),
    ("engine.draw_pass", |call| { call.game.draw_pass(call.choice(1, 1, &game::PASSES)?); Ok(()) }),
    ("engine.finish_world", |call| { call.game.finish_world(); Ok(()) }),
    ("engine.is_hud_drawn", |call| call.push_bool(call.game.convars.is_on("cl_drawhud"))),
    ("engine.begin_scope", |call| { let scope = call.game.scene.begin_scope(); call.push_number(scope as u32) }),
    ("engine.end_scope", |call| { let scope = call.number(1)?; call.game.scene.end_scope(scope as usize); Ok(()) }),
    ("engine.draw_entity", draw_entity),
    ("engine.draw_model", draw_model),
];

/// The renderer draws 96 retained passes in a frame, and a view has four.
const NESTED_VIEWS: u32 = 16;
const READ_BACKS: u32 = 8;
/// `Camera::fov` is for a screen of this shape.
const PLAIN_ASPECT: f32 = 4.0 / 3.0;

/// What is limited in each frame, and the pixels that were read last.
#[derive(Default)]
pub(crate) struct Tally {
    views: u32,
    read_backs: u32,
    captured: Option<Pixels>,
}

impl Tally {
    pub fn begin_frame(&mut self) {
        (self.views, self.read_backs) = (0, 0);
    }
}

pub(super) fn record(call: &mut Call<'_>, command: Draw) -> Outcome {
    said(call.game.scene.record(command))
}

/// By its name; nil for the screen.
fn target(call: &Call<'_>) -> Outcome<Option<TargetId>> {
    if !call.is_true(1) {
        return Ok(None);
    }
    let name = call.text(1)?;
    let id = call.game.scene.target_named(&name);
    Ok(Some(
        id.ok_or_else(|| format!("{name} is not a render target"))?,
    ))
}

/// `(name, width, height, depth mode, has alpha, point sampled, clamp across, clamp down)`.
fn create_target(call: &mut Call<'_>) -> Outcome {
    use TargetDepth::{None, Separate, Shared};
    let target = Target {
        name: call.text(1)?.into_owned(),
        size: call.floats(2)?.map(|side| side as u32),
        depth: call.choice(4, 0, &[Shared, Separate, None, Separate])?,
        has_alpha: call.is_true(5),
        point_sampled: call.is_true(6),
        clamped: [call.is_true(7), call.is_true(8)],
    };
    said(call.game.scene.target(target)).map(drop)
}

fn target_size(call: &mut Call<'_>) -> Outcome {
    let size = call.game.scene.target_size(target(call)?);
    size.into_iter().try_for_each(|side| call.push_number(side))
}

fn clear(call: &mut Call<'_>, stencil: Option<u8>, obeys_stencil: bool) -> Outcome {
    let clear = Clear {
        color: Some(call.color(1)?),
        depth: call.is_true(5),
        stencil,
        within: None,
        obeys_stencil,
    };
    record(call, Draw::Clear(clear))
}

/// The stencil too, unless told otherwise.
fn clear_depth(call: &mut Call<'_>) -> Outcome {
    let clear = Clear {
        depth: true,
        stencil: (call.argument_count() == 0 || call.is_true(1)).then_some(0),
        ..Clear::default()
    };
    record(call, Draw::Clear(clear))
}

fn clear_stencil_rectangle(call: &mut Call<'_>) -> Outcome {
    let clear = Clear {
        within: Some(call.corners(1)?),
        stencil: Some(call.byte(5)?),
        ..Clear::default()
    };
    record(call, Draw::Clear(clear))
}

fn capture_pixels(call: &mut Call<'_>) -> Outcome {
    let tally = &mut call.host.tally;
    tally.captured = None;
    if !call.game.scene.is_drawing() {
        return Err("outside the drawing hooks, only a render target can be read".into());
    } else if tally.read_backs >= READ_BACKS {
        return Err("no more pixels can be read in this frame".into());
    }
    // A renderer that does not answer is waited for only once.
    let reads = std::mem::replace(&mut tally.read_backs, READ_BACKS);
    let patience = Duration::from_millis(call.game.convars.number("r_readback_timeout_ms") as u64);
    let mut renderer = call.host.renderer.borrow_mut();
    tally.captured = Some(renderer.read_back(&mut call.game.scene, patience)?);
    tally.read_backs = reads + 1;
    Ok(())
}

/// Zeros outside the picture.
fn read_pixel(call: &mut Call<'_>) -> Outcome {
    let [x, y] = call.floats(1)?.map(|it| it as i32 as u32);
    let captured = call.host.tally.captured.as_ref();
    let pixel = (captured.filter(|it| x < it.size[0] && y < it.size[1]))
        .and_then(|it| it.rgba.chunks_exact(4).nth((y * it.size[0] + x) as usize));
    (pixel.unwrap_or(&[0; 4]).iter()).try_for_each(|&channel| call.push_number(channel))
}

fn present_camera(call: &Call<'_>) -> Camera {
    let camera = call.game.scene.current_camera().or(call.game.camera());
    camera.unwrap_or(Camera {
        origin: Vec3::ZERO,
        angles: Vec3::ZERO,
        fov: 90.0,
    })
}

/// Returns the origin and the angles.
fn camera(call: &mut Call<'_>) -> Outcome {
    let Camera { origin, angles, .. } = present_camera(call);
    let mut numbers = [origin, angles].into_iter().flat_map(|it| it.to_array());
    numbers.try_for_each(|number| call.push_number(number))
}

/// `(x, y, width, height, origin…, angles…, fov, aspect, near, far, left, right, bottom, top)`.
/// Each group may be nil. Without an origin it draws in pixels.
fn push_camera(call: &mut Call<'_>) -> Outcome {
    let viewport = call.rect(1)?;
    let aspect = call.optional(12)?.map(|[aspect]| aspect);
    let size = viewport.unwrap_or(call.game.scene.viewport()).size;
    let widening = aspect.unwrap_or(size.x / size.y).max(1e-3) / PLAIN_ASPECT;
    // A script's field of view is across the viewport, whatever its shape.
    let plain = |[fov]: [f32; 1]| {
        2.0 * ((fov / 2.0).to_radians().tan() / widening)
            .atan()
            .to_degrees()
    };
    let fov = call.optional(11)?.map_or(present_camera(call).fov, plain);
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

/// `(multiplies, the three columns of a rotation…, a translation…)`.
fn push_matrix(call: &mut Call<'_>) -> Outcome {
    let matrix = Affine3A::from_cols_array(&call.floats(2)?);
    let outer = call.game.scene.state().transform;
    let matrix = outer
        .filter(|_| call.is_true(1))
        .map_or(matrix, |it| it * matrix);
    said(call.game.scene.push_matrix(matrix))
}

/// Returns whether a nested view would be seen.
fn begin_view(call: &mut Call<'_>) -> Outcome {
    call.host.tally.views += 1;
    if call.host.tally.views > NESTED_VIEWS {
        return Err(format!("a frame has at most {NESTED_VIEWS} nested views"));
    }
    call.push_bool(call.game.scene.is_drawing())
}

fn draw_entity(call: &mut Call<'_>) -> Outcome {
    let entity = super::entity::handle(call)?;
    said(call.game.draw_model(entity))
}

/// `(path, origin…, angles…)`.
fn draw_model(call: &mut Call<'_>) -> Outcome {
    let model = call.game.scene.model(&call.text(1)?);
    let instance = Instance {
        origin: call.vector(2)?,
        rotation: collision::rotation(call.vector(5)?),
        ..Instance::new(model.ok_or("the path is too long, or there are too many models")?)
    };
    record(call, Draw::Model(Box::new(instance)))
}
