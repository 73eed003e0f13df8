//! The text of text entries and rich text panels. Each native takes a panel's number and its font's
//! name first.

use shm_protocol::input::Request;
use shm_protocol::scene::Color;
use tier::keys::Key;
use vgui::{Fade, Modifiers, Palette, TextBox};

use super::Library;
use super::render::record;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.box_create", create),
    ("engine.box_configure", |call| edit(call, configure)),
    ("engine.box_text", |call| edit(call, |text, call| call.push_text(text.text()))),
    ("engine.box_set_text", |call| edit(call, |text, call| string(call).map(|it| text.set_text(&it)))),
    ("engine.box_insert", |call| edit(call, |text, call| call.push_bool(text.insert(&string(call)?)))),
    ("engine.box_compose", |call| edit(call, |text, call| call.text(3).map(|it| text.composing = it.into()))),
    ("engine.box_remember", |call| edit(call, |text, _| { text.remember(); Ok(()) })),
    ("engine.box_places", |call| edit(call, |text, call| push_counts(call, &text.places()))),
    ("engine.box_select", |call| edit(call, select)),
    ("engine.box_append", |call| edit(call, |text, call| string(call).map(|it| text.append(&it)))),
    ("engine.box_set_color", |call| edit(call, |text, call| call.color(3).map(|it| text.set_color(it)))),
    ("engine.box_set_link", |call| edit(call, |text, call| { text.set_link(string(call).ok().as_deref()); Ok(()) })),
    ("engine.box_set_fade", |call| edit(call, set_fade)),
    ("engine.box_reset_fades", |call| edit(call, reset_fades)),
    ("engine.box_press", |call| fitted(call, press)),
    ("engine.box_click", |call| fitted(call, click)),
    ("engine.box_scroll", |call| fitted(call, |text, call| call.push_bool(text.scroll(call.pair(3).x as isize)))),
    ("engine.box_link", |call| fitted(call, |text, call| text.link_under(call.pair(3)).map_or(Ok(()), |it| call.push_text(it)))),
    ("engine.box_measures", |call| fitted(call, measures)),
    ("engine.box_paint", |call| fitted(call, paint)),
];

/// Bytes that all boxes may hold together.
const BUDGET: usize = 256 << 20;

type Edit = fn(&mut TextBox, &mut Call<'_>) -> Outcome;

/// `(id, is_rich)`.
fn create(call: &mut Call<'_>) -> Outcome {
    let text = call.is_true(2).then(TextBox::rich).unwrap_or_default();
    let (id, panels) = (call.panel(1)?, &mut call.host.panels);
    panels.box_bytes += text.bytes();
    panels.boxes.insert(id, text);
    Ok(())
}

fn edit(call: &mut Call<'_>, run: impl FnOnce(&mut TextBox, &mut Call<'_>) -> Outcome) -> Outcome {
    let id = call.panel(1)?;
    let mut text = std::mem::take(
        call.host
            .panels
            .boxes
            .get_mut(&id)
            .ok_or("the panel has no text")?,
    );
    let others = call.host.panels.box_bytes.saturating_sub(text.bytes());
    let before = text.bytes();
    let mut outcome = run(&mut text, call);
    if text.bytes() > before && others + text.bytes() > BUDGET {
        text = text.is_rich().then(TextBox::rich).unwrap_or_default();
        outcome = Err("the panels hold too much text; this one has been emptied".into());
    }
    call.host.panels.box_bytes = others + text.bytes();
    call.host.panels.boxes.insert(id, text);
    outcome
}

/// The same, with the lines up to date.
fn fitted(call: &mut Call<'_>, run: Edit) -> Outcome {
    let (font, size) = (call.font(2)?.font, call.tree()[call.panel(1)?].size());
    edit(call, |text, call| {
        text.fit(font, size);
        run(text, call)
    })
}

fn string<'a>(call: &Call<'a>) -> Outcome<std::borrow::Cow<'a, str>> {
    let bytes = call.bytes(3)?;
    Ok(String::from_utf8_lossy(&bytes[..bytes.len().min(1 << 20)]))
}

fn push_counts(call: &Call<'_>, counts: &[usize]) -> Outcome {
    counts
        .iter()
        .try_for_each(|&it| call.push_number(it as u32))
}

/// `(…, is_multiline, has_scrollbar, limit, line_height)`. A negative number is none.
fn configure(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    let [limit, height] = call.pair(5).to_array();
    (text.is_multiline, text.has_scrollbar) = (call.is_true(3), call.is_true(4));
    (text.limit, text.line_height) = (limit.try_into().ok(), height.try_into().ok());
    Ok(())
}

fn select(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    let [anchor, caret] = call.pair(3).to_array().map(|it| it.max(0) as usize);
    text.set_selection(anchor, caret);
    Ok(())
}

/// `(…, now, sustain, length)`.
fn set_fade(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    let (start, sustain, length) = (call.number(3)?, call.number(4)?, call.number(5)?);
    text.set_fade((sustain >= 0.0).then_some(Fade {
        start,
        sustain,
        length,
    }));
    Ok(())
}

/// `(…, now, only_ended, sustain)`.
fn reset_fades(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    let sustain = call.number(5).ok().filter(|&it| it >= 0.0);
    text.reset_fades(call.number(3)?, call.is_true(4), sustain);
    Ok(())
}

/// `(…, key, shift, control)`: returns whether the text has changed, or nothing for no editing key.
fn press(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    let (key, shift, control) = (call.byte(3)?, call.is_true(4), call.is_true(5));
    let key = Key::try_from(key).ok();
    let Some(response) = key.and_then(|key| text.press(key, Modifiers { shift, control })) else {
        return Ok(());
    };
    if let Some(copied) = response.copied {
        call.game.desktop.request(Request::Copy(copied));
    }
    call.push_bool(response.has_changed)
}

/// `(…, x, y, count, extends)`. A count of 0 drags.
fn click(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    match call.number(5)? as u32 {
        0 => text.drag(call.pair(3)),
        count => text.click(call.pair(3), count, call.is_true(6)),
    }
    Ok(())
}

/// Returns the number of lines, their height, that of all, and the first character and line shown.
fn measures(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    let ([column, line], heights) = (text.scrolled(), [text.row_height(), text.full_height()]);
    let [row, whole] = heights.map(|it| it as usize);
    push_counts(call, &[text.line_count(), row, whole, column, line])
}

/// `(…, now or nil, shows_caret, the colours of the text, the highlight and the caret, the links' font)`.
fn paint(text: &mut TextBox, call: &mut Call<'_>) -> Outcome {
    let caret: Color = call.color(13)?;
    let palette = Palette {
        text: call.color(5)?,
        highlight: call.color(9)?,
        caret: call.is_true(4).then_some(caret),
        now: call.is_true(3).then(|| call.number(3)).transpose()?,
        link: call.is_true(17).then(|| call.font(17)).transpose()?,
    };
    let mut draws = Vec::new();
    text.paint(&call.host.pen.canvas(), call.font(2)?, palette, &mut draws);
    draws.into_iter().try_for_each(|it| record(call, it))
}
