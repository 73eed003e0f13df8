//! Measures and draws a label's text. Both natives take `(text, font, width, wraps)` first.

use std::ops::Range;

use glam::{IVec2, Vec2};
use vgui::Font;

use super::Library;
use super::render::record;
use super::surface::text;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[
    ("engine.label_size", measure),
    ("engine.label_paint", paint),
];

const ELLIPSIS: &str = "...";

fn lines<'a>(
    call: &Call<'_>,
    font: Font,
    text: &'a str,
) -> impl Iterator<Item = Range<usize>> + use<'a> {
    let width = call.is_true(4).then(|| call.pair(3).x.max(1) as u32);
    font.wrap(text, width.unwrap_or(u32::MAX))
}

fn size(call: &Call<'_>, font: Font, text: &str) -> IVec2 {
    if !call.is_true(4) {
        return font.measure(text).map(|it| it as i32).into();
    }
    let widths = lines(call, font, text).map(|line| font.width(text[line].trim_end()) as i32);
    widths.fold(IVec2::ZERO, |size, width| {
        IVec2::new(size.x.max(width), size.y + font.height() as i32)
    })
}

fn measure(call: &mut Call<'_>) -> Outcome {
    let font = call.font(2)?.font;
    call.push_pair(size(call, font, &text(call)?))
}

/// `(…, x, y, colour)`. A line that is wider than `width` ends in dots.
fn paint(call: &mut Call<'_>) -> Outcome {
    let (face, text, room) = (call.font(2)?, text(call)?, call.pair(3).x.max(0) as u32);
    let (canvas, font, color) = (call.host.pen.canvas(), face.font, call.color(7)?);
    let mut at = call.pair(5).as_vec2();
    for line in lines(call, font, &text) {
        let (mut line, mut shortened) = (&text[line], String::new());
        if font.width(line.trim_end()) > room && !call.is_true(4) {
            let mut left = room.checked_sub(font.width(ELLIPSIS));
            shortened.extend(line.chars().take_while(|&it| {
                left = left.and_then(|left| left.checked_sub(font.advance(it)));
                left.is_some()
            }));
        }
        if !shortened.is_empty() {
            shortened.push_str(ELLIPSIS);
            line = &shortened;
        }
        (canvas.text(face, at, color, (line, font.width(line))))
            .try_for_each(|it| record(call, it))?;
        at += Vec2::Y * font.height() as f32;
    }
    Ok(())
}
