//! Drawing in 2D, and fonts. Each call adds to the frame's draw list.

use glam::Vec2;
use rustc_hash::FxHashMap;
use shm_protocol::scene::{Color, Corner, Draw, Font, FontId, MaterialId, Rect};

use super::Library;
use super::arguments::COORDINATE_LIMIT;
use super::render::record;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[
    ("surface.DrawRect", draw_rect),
    ("surface.DrawLine", draw_line),
    ("surface.DrawText", draw_text),
    ("surface.GetTextSize", get_text_size),
    ("surface.GetTextPos", get_text_pos),
    ("surface.SetTextPos", set_text_pos),
    ("surface.SetFont", set_font),
    ("surface.SetAlphaMultiplier", set_alpha_multiplier),
    ("surface.PlaySound", play_sound),
    ("engine.set_draw_color", set_draw_color),
    ("engine.set_text_color", set_text_color),
    ("engine.create_font", create_font),
    ("engine.set_material", set_material),
    ("engine.draw_polygon", draw_polygon),
];

/// What one frame could hold.
const TEXT_LIMIT: usize = 1 << 17;
const FONT_NAME_LIMIT: usize = 4096;

#[derive(Clone, Copy)]
struct Face {
    id: FontId,
    metrics: vgui::Font,
}

/// The state that drawing calls share.
#[derive(Default)]
pub(crate) struct Pen {
    /// What the alpha multiplier takes away.
    fade: f32,
    color: Color,
    material: Option<MaterialId>,
    text_color: Color,
    text_at: Vec2,
    face: Option<Face>,
    faces: FxHashMap<Vec<u8>, Face>,
}

impl Pen {
    pub fn unfade(&mut self) {
        self.fade = 0.0;
    }

    fn faded(&self, [red, green, blue, alpha]: Color) -> Color {
        [
            red,
            green,
            blue,
            (f32::from(alpha) * (1.0 - self.fade)) as u8,
        ]
    }

    fn face(&self) -> Outcome<Face> {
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

fn set_draw_color(call: &mut Call<'_>) -> Outcome {
    call.host.pen.color = call.color(1)?;
    Ok(())
}

fn set_text_color(call: &mut Call<'_>) -> Outcome {
    call.host.pen.text_color = call.color(1)?;
    Ok(())
}

fn set_alpha_multiplier(call: &mut Call<'_>) -> Outcome {
    call.host.pen.fade = 1.0 - (call.number(1)? as f32).clamp(0.0, 1.0);
    Ok(())
}

fn draw_rect(call: &mut Call<'_>) -> Outcome {
    let (origin, size) = (pixel(call, 1)?, pixel(call, 3)?);
    let rect = Rect {
        origin,
        size: size.max(Vec2::ZERO),
    };
    let color = call.host.pen.faded(call.host.pen.color);
    record(call, Draw::Rect { rect, color })
}

fn draw_line(call: &mut Call<'_>) -> Outcome {
    let (from, to) = (pixel(call, 1)?, pixel(call, 3)?);
    let color = call.host.pen.faded(call.host.pen.color);
    record(call, Draw::Line { from, to, color })
}

/// `(textured, x, y, u, v, x, y, u, v, …)`.
fn draw_polygon(call: &mut Call<'_>) -> Outcome {
    let corners = (2..call.argument_count()).step_by(4).map(|first| {
        let (position, uv) = (point(call, first)?, point(call, first + 2)?);
        Ok(Corner { position, uv })
    });
    let corners: Vec<Corner> = corners.collect::<Outcome<_>>()?;
    let pen = &call.host.pen;
    let polygon = Draw::Polygon {
        corners,
        material: pen.material.filter(|_| call.is_true(1)),
        color: pen.faded(pen.color),
    };
    record(call, polygon)
}

/// `(id)`, or nothing for plain colour.
fn set_material(call: &mut Call<'_>) -> Outcome {
    call.host.pen.material = call.number(1).ok().map(|id| MaterialId(id as u32));
    Ok(())
}

/// `(name, family, size, bold, outline, shadow)`.
fn create_font(call: &mut Call<'_>) -> Outcome {
    let (name, family, bold) = (call.text(1)?, call.text(2)?, call.is_true(4));
    let metrics = vgui::Font::new(&family, call.number(3)? as f32, bold);
    let id = call.game.scene.font(&Font {
        family: family.into_owned(),
        size: metrics.height() as f32,
        bold,
        outline: call.is_true(5),
        shadow: call.is_true(6),
        ..Font::default()
    });
    let faces = &mut call.host.pen.faces;
    let id = id.filter(|_| faces.len() < FONT_NAME_LIMIT);
    let id = id.ok_or("the family's name is too long, or there are too many fonts")?;
    faces.insert(name.as_bytes().into(), Face { id, metrics });
    Ok(())
}

fn set_font(call: &mut Call<'_>) -> Outcome {
    let Some(&face) = call.host.pen.faces.get(call.bytes(1)?) else {
        return Err(format!("'{}' isn't a valid font", call.text(1)?));
    };
    call.host.pen.face = Some(face);
    Ok(())
}

fn set_text_pos(call: &mut Call<'_>) -> Outcome {
    call.host.pen.text_at = pixel(call, 1)?;
    Ok(())
}

fn get_text_pos(call: &mut Call<'_>) -> Outcome {
    call.push_number(call.host.pen.text_at.x)?;
    call.push_number(call.host.pen.text_at.y)
}

/// The first argument as text that a frame could hold.
fn text<'a>(call: &Call<'a>) -> Outcome<std::borrow::Cow<'a, str>> {
    let bytes = Some(call.bytes(1)?).filter(|bytes| bytes.len() < TEXT_LIMIT);
    let bytes = bytes.ok_or("the text is too long")?;
    Ok(String::from_utf8_lossy(bytes))
}

fn get_text_size(call: &mut Call<'_>) -> Outcome {
    let [width, height] = call.host.pen.face()?.metrics.measure(&text(call)?);
    call.push_number(width)?;
    call.push_number(height)
}

/// Draws one line, and leaves the pen at its end.
fn draw_text(call: &mut Call<'_>) -> Outcome {
    let text = text(call)?.replace('\n', "");
    let pen = &mut call.host.pen;
    let (face, at) = (pen.face()?, pen.text_at);
    let end = at.x + face.metrics.measure(&text)[0] as f32;
    pen.text_at.x = end.min(COORDINATE_LIMIT);
    let command = Draw::Text {
        font: face.id,
        at,
        color: pen.faded(pen.text_color),
        text,
    };
    record(call, command)
}

fn play_sound(call: &mut Call<'_>) -> Outcome {
    call.game.play_sound(call.text(1)?.into_owned());
    Ok(())
}
