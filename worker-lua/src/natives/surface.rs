//! Drawing in 2D. Each call adds to the frame's draw list.

use glam::Vec2;
use shm_protocol::scene::{Color, Corner, Draw, MaterialId};
use shm_protocol::spare;
use vgui::{Canvas, Typeface};

use super::Library;
use super::arguments::COORDINATE_LIMIT;
use super::render::record;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("DisableClipping", disable_clipping),
    ("surface.DisableClipping", disable_clipping),
    ("surface.DrawRect", draw_rect),
    ("surface.DrawLine", draw_line),
    ("surface.DrawTexturedRect", |call| draw_picture(call, [0.0, 0.0, 1.0, 1.0])),
    ("surface.DrawTexturedRectUV", |call| draw_picture(call, call.floats(5)?)),
    ("surface.GetTextPos", |call| call.push_pair(call.host.pen.text_at.as_ivec2())),
    ("surface.SetTextPos", |call| { call.host.pen.text_at = call.pair(1).as_vec2(); Ok(()) }),
    ("surface.SetFont", |call| call.font(1).map(|it| call.host.pen.face = Some(it))),
    ("surface.GetAlphaMultiplier", |call| call.push_number(call.host.pen.canvas.alpha)),
    ("surface.SetAlphaMultiplier", |call| call.floats(1).map(|[it]| call.host.pen.canvas.alpha = it.clamp(0.0, 1.0))),
    ("surface.PlaySound", |call| call.text(1).map(|it| call.game.play_sound(it.into()))),
    ("engine.draw_text", draw_text),
    ("engine.has_picture", |call| call.push_bool(call.host.files.vfs.material(&call.text(1)?).is_ok())),
    ("engine.text_size", text_size),
    ("engine.set_draw_color", |call| call.color(1).map(|it| call.host.pen.color = it)),
    ("engine.set_text_color", |call| call.color(1).map(|it| call.host.pen.text_color = it)),
    ("engine.pen_color", pen_color),
    ("engine.set_material", set_material),
    ("engine.draw_polygon", draw_polygon),
    ("engine.canvas", canvas),
    ("engine.suspend_panel_paint", suspend),
    ("engine.resume_panel_paint", resume),
];

/// What one frame could hold.
const TEXT_LIMIT: usize = 1 << 17;

/// The state that drawing calls share.
#[derive(Default)]
pub(crate) struct Pen {
    pub canvas: Canvas,
    /// Those that a camera or a render target has set aside.
    suspended: Vec<Canvas>,
    is_unclipped: bool,
    color: Color,
    material: Option<MaterialId>,
    text_color: Color,
    text_at: Vec2,
    face: Option<Typeface>,
}

impl Pen {
    /// After a cue: undoes what scripts left unbalanced.
    pub fn unfade(&mut self) {
        (self.canvas, self.is_unclipped) = (Canvas::default(), false);
        self.suspended.clear();
    }

    pub(super) fn canvas(&self) -> Canvas {
        if self.is_unclipped {
            self.canvas.unclipped()
        } else {
            self.canvas
        }
    }

    fn face(&self) -> Outcome<Typeface> {
        Ok(self.face.ok_or("no font is set")?)
    }
}

fn point(call: &Call<'_>, first: i32) -> Outcome<Vec2> {
    call.floats(first).map(Vec2::from)
}

/// The same in whole pixels, as most of the library takes them.
fn pixel(call: &Call<'_>, first: i32) -> Outcome<Vec2> {
    Ok(point(call, first)?.trunc())
}

fn show(call: &mut Call<'_>, command: Option<Draw>) -> Outcome {
    command.map_or(Ok(()), |it| record(call, it))
}

fn disable_clipping(call: &mut Call<'_>) -> Outcome {
    let wanted = call.is_true(1);
    let before = std::mem::replace(&mut call.host.pen.is_unclipped, wanted);
    call.push_bool(before)
}

/// `(of_text)`.
fn pen_color(call: &mut Call<'_>) -> Outcome {
    let pen = &call.host.pen;
    let color = if call.is_true(1) {
        pen.text_color
    } else {
        pen.color
    };
    color.into_iter().try_for_each(|it| call.push_number(it))
}

/// Returns the origin, whether it clips, and the corners of the clipping.
fn canvas(call: &mut Call<'_>) -> Outcome {
    let canvas = call.host.pen.canvas();
    call.push_pair(canvas.origin.as_ivec2())?;
    call.push_bool(canvas != canvas.unclipped())?;
    canvas
        .clip
        .into_iter()
        .try_for_each(|it| call.push_pair(it.as_ivec2()))
}

fn suspend(call: &mut Call<'_>) -> Outcome {
    let pen = &mut call.host.pen;
    let whole = Canvas {
        alpha: pen.canvas.alpha,
        ..Canvas::default()
    };
    if pen.suspended.len() < 2 * draw_list::limit::STACK {
        pen.suspended
            .push(std::mem::replace(&mut pen.canvas, whole));
    }
    Ok(())
}

fn resume(call: &mut Call<'_>) -> Outcome {
    let pen = &mut call.host.pen;
    pen.canvas = pen.suspended.pop().unwrap_or(pen.canvas);
    Ok(())
}

fn draw_rect(call: &mut Call<'_>) -> Outcome {
    let pen = &call.host.pen;
    show(
        call,
        pen.canvas()
            .rect(pixel(call, 1)?, pixel(call, 3)?, pen.color),
    )
}

fn draw_line(call: &mut Call<'_>) -> Outcome {
    let pen = &call.host.pen;
    show(
        call,
        pen.canvas()
            .line(pixel(call, 1)?, pixel(call, 3)?, pen.color),
    )
}

fn draw_picture(call: &mut Call<'_>, [left, top, right, bottom]: [f32; 4]) -> Outcome {
    let (at, size, pen) = (pixel(call, 1)?, pixel(call, 3)?, &call.host.pen);
    if size.x == 0.0 || size.y == 0.0 {
        return Ok(());
    }
    let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|part| Corner {
        position: at + part * size,
        uv: Vec2::new(left, top) + part * Vec2::new(right - left, bottom - top),
    });
    show(
        call,
        pen.canvas()
            .polygon(spare::collect(corners), pen.material, pen.color),
    )
}

/// `(textured, x, y, u, v, x, y, u, v, …)`.
fn draw_polygon(call: &mut Call<'_>) -> Outcome {
    let corners = (2..call.argument_count())
        .step_by(4)
        .map(|first| -> Outcome<_> {
            let (position, uv) = (point(call, first)?, point(call, first + 2)?);
            Ok(Corner { position, uv })
        });
    let mut list = spare::list();
    for corner in corners {
        list.push(corner?);
    }
    let (corners, pen) = (list, &call.host.pen);
    let material = pen.material.filter(|_| call.is_true(1));
    show(call, pen.canvas().polygon(corners, material, pen.color))
}

/// `(id)`, or nothing for plain colour.
fn set_material(call: &mut Call<'_>) -> Outcome {
    let id = call.is_true(1).then(|| call.number(1)).transpose()?;
    call.host.pen.material = id.map(|id| MaterialId(id as u32));
    Ok(())
}

/// The first argument as text that a frame could hold.
pub(super) fn text<'a>(call: &Call<'a>) -> Outcome<std::borrow::Cow<'a, str>> {
    let bytes = Some(call.bytes(1)?).filter(|bytes| bytes.len() < TEXT_LIMIT);
    let bytes = bytes.ok_or("the text is too long")?;
    Ok(String::from_utf8_lossy(bytes))
}

fn text_size(call: &mut Call<'_>) -> Outcome {
    let [width, height] = call.host.pen.face()?.font.measure(&text(call)?);
    call.push_number(width)?;
    call.push_number(height)
}

/// Draws one line, and leaves the pen at its end.
fn draw_text(call: &mut Call<'_>) -> Outcome {
    let (text, pen) = (text(call)?, &mut call.host.pen);
    let (face, at) = (pen.face()?, pen.text_at);
    let width = face.font.width(&text);
    pen.text_at.x = (at.x + width as f32).min(COORDINATE_LIMIT);
    let mut commands = pen.canvas().text(face, at, pen.text_color, (&text, width));
    commands.try_for_each(|it| record(call, it))
}
