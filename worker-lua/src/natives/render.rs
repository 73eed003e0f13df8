//! Render targets, clears, copies, passes and read-back.

use std::io::Cursor;
use std::time::Duration;

use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageFormat, RgbaImage};
use shm_protocol::scene::{Clear, Draw, Pixels, Target, TargetDepth, TargetId};

use super::Library;
use super::arguments::said;
use super::material::material;
use super::texture::push_pixel;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.pop_target", |call| said(call.game.scene.pop_target())),
    ("render.SetViewPort", |call| { let rect = call.rect(1)?.ok_or("the viewport is missing")?; said(call.game.scene.set_viewport(rect)) }),
    ("render.Clear", |call| clear(call, call.is_true(6).then_some(0), false)),
    ("render.ClearBuffersObeyStencil", |call| clear(call, None, true)),
    ("render.ClearDepth", clear_depth),
    ("render.ClearStencil", |call| record(call, Draw::Clear(Clear { stencil: Some(0), ..Clear::default() }))),
    ("render.ClearStencilBufferRectangle", clear_stencil_rectangle),
    ("render.CapturePixels", capture_pixels),
    ("render.PerformFullScreenStencilOperation", |call| record(call, Draw::Clear(Clear { obeys_stencil: true, ..Clear::default() }))),
    ("engine.encode_pixels", encode_pixels),
    ("engine.is_target", |call| call.push_bool(call.game.scene.target_named(&call.text(1)?).is_some())),
    ("engine.screen_size", |call| call.push_floats(call.game.main_lens().viewport.size.into())),
    ("render.ReadPixel", read_pixel),
    ("engine.create_target", create_target),
    ("engine.current_target", |call| call.game.scene.current_target().map_or(Ok(()), |id| call.push_text(call.game.scene.target_name(id)))),
    ("engine.push_target", |call| { let (id, viewport) = (target(call)?, call.rect(2)?); said(call.game.scene.push_target(id, viewport)) }),
    ("engine.set_target", |call| { let id = target(call)?; said(call.game.scene.set_target(id)) }),
    ("engine.copy_to_target", |call| record(call, Draw::Copy(target(call)?.ok_or("the texture is missing")?))),
    ("engine.screen_quad", |call| record(call, Draw::ScreenQuad(material(call)?, call.rect(2)?))),
    ("engine.begin_view", begin_view),
    ("engine.draw_pass", |call| { call.game.draw_pass(call.choice(1, 1, &game::PASSES)?); Ok(()) }),
    ("engine.finish_world", |call| { call.game.finish_world(); Ok(()) }),
    ("engine.is_hud_drawn", |call| call.push_bool(call.game.convars.is_on("cl_drawhud"))),
    ("engine.is_developer", |call| call.push_bool(call.game.convars.is_on("developer"))),
];

/// The renderer draws 96 retained passes in a frame, and a view has four.
const NESTED_VIEWS: u32 = 16;
const READ_BACKS: u32 = 8;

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
    let captured = call.host.tally.captured.as_ref();
    let (size, rgba) = captured.map_or(([0; 2], &[][..]), |it| (it.size, &it.rgba));
    push_pixel(call, size, rgba, call.floats(1)?)
}

/// `(JPEG quality or nil for PNG, keeps alpha)`: returns the pixels that were read last, as a file.
fn encode_pixels(call: &mut Call<'_>) -> Outcome {
    let Pixels { size, rgba, .. } = call
        .host
        .tally
        .captured
        .take()
        .ok_or("nothing has been read")?;
    let picture = RgbaImage::from_raw(size[0], size[1], rgba).ok_or("the pixels are incomplete")?;
    let (mut picture, quality) = (DynamicImage::from(picture), call.optional(1)?);
    if quality.is_some() || !call.is_true(2) {
        picture = picture.into_rgb8().into();
    }
    let mut file = Cursor::new(Vec::new());
    let written = match quality {
        Some([it]) => picture.write_with_encoder(JpegEncoder::new_with_quality(
            &mut file,
            (it as u8).clamp(1, 100),
        )),
        None => picture.write_to(&mut file, ImageFormat::Png),
    };
    written.map_err(|error| error.to_string())?;
    call.push_bytes(file.get_ref())
}

/// Returns whether a nested view would be seen.
fn begin_view(call: &mut Call<'_>) -> Outcome {
    call.host.tally.views += 1;
    if call.host.tally.views > NESTED_VIEWS {
        return Err(format!("a frame has at most {NESTED_VIEWS} nested views"));
    }
    call.push_bool(call.game.scene.is_drawing())
}
