//! The keyboard, the cursor and the clipboard, as panels have them.

use anyhow::Result;
use game::Game;
use glam::Vec2;
use shm_protocol::input::{CLIPBOARD_LIMIT, CursorShape, Input, Request, Wishes};
use tier::keys::Key;
use vgui::{Flags, Tree};

use super::Library;
use super::panel::change;
use crate::vm::{Call, Outcome, Vm};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("SetClipboardText", copy),
    ("engine.cursor", |call| call.push_pair(call.game.desktop.cursor.as_ivec2())),
    ("engine.warp_cursor", warp),
    ("engine.direction_through", direction_through),
    ("engine.letter", |call| call.push_text(&String::from_iter(char::from_u32(call.number(1)? as u32)))),
    ("engine.take_input", |call| { call.game.desktop.took_input = true; Ok(()) }),
    ("system.HasFocus", |call| call.push_bool(!call.game.desktop.lacks_focus)),
    ("system.FlashWindow", |call| { call.game.desktop.request(Request::Flash); Ok(()) }),
    ("engine.open_console", |call| { call.game.desktop.request(Request::OpenConsole); Ok(()) }),
    ("engine.key_name", |call| key(call).map_or(Ok(()), |key| call.push_text(key.name()))),
    ("engine.key_code", |call| call.push_number(Key::from_name(&call.text(1)?).map_or(-1, |it| i32::from(it.code())))),
    ("engine.key_bind", |call| key(call).map(|key| call.game.bind_of(key)).map_or(Ok(()), |it| call.push_text(it))),
    ("engine.bound_key", bound_key),
    ("engine.asks_for_scores", |call| call.push_bool(call.game.asks_for_scores())),
    ("engine.panel_wish", wish),
    ("engine.panel_wants_cursor", |call| call.push_bool(call.tree().wants_cursor())),
    ("engine.panel_hit", |call| call.push_panel(call.tree().hit(call.pair(1)))),
    ("engine.panel_focus", |call| call.push_panel(call.tree().focus())),
    ("engine.panel_window", |call| call.push_panel(call.tree().window_of(call.panel(1)?))),
    ("engine.panel_raise", |call| change(call, (), |tree, id, _| tree.raise(id))),
    ("engine.panel_request_focus", |call| change(call, (), |tree, id, _| tree.request_focus(id))),
    ("engine.panel_kill_focus", |call| change(call, call.is_true(2), |tree, id, (whoever, _)| tree.kill_focus(id, whoever))),
    ("engine.panel_set_tab", |call| change(call, call.number(2)?, |tree, id, (place, _)| tree[id].tab_position = place as u32)),
    ("engine.panel_tab_neighbour", |call| call.push_panel(call.tree().tab_neighbour(call.panel(1)?, call.is_true(2), call.is_true(3)))),
    ("engine.panel_set_cursor", set_cursor),
];

/// `(command, is exact)`: returns the code of the first key that is bound to it. Unless it is exact, a
/// leading `+` does not count, and failing that a bind may have it among other words.
fn bound_key(call: &mut Call<'_>) -> Outcome {
    fn bare(command: &str, is_exact: bool) -> &str {
        (command.strip_prefix('+').filter(|_| !is_exact)).unwrap_or(command)
    }
    let (command, is_exact) = (call.text(1)?, call.is_true(2));
    let wanted = bare(&command, is_exact);
    let binds = || Key::all().map(|key| (key, bare(call.game.bind_of(key), is_exact)));
    let has_it = |bound: &str| {
        let starts = bound.match_indices(' ').map(|it| it.0 + 1).chain([0]);
        let mut parts = starts.filter_map(|it| bound[it..].split_at_checked(wanted.len()));
        parts.any(|(part, rest)| {
            part.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with(' '))
        })
    };
    let whole = binds().find(|it| it.1.eq_ignore_ascii_case(wanted));
    let found = whole.or_else(|| binds().find(|it| !is_exact && has_it(it.1)));
    (found.filter(|_| !wanted.is_empty())).map_or(Ok(()), |it| call.push_number(it.0.code()))
}

#[rustfmt::skip]
const CURSORS: [(&str, CursorShape); 13] = {
    use CursorShape::*;
    [
        ("arrow", Arrow), ("beam", Beam), ("hourglass", Hourglass), ("waitarrow", WaitArrow), ("crosshair", Crosshair),
        ("sizenwse", SizeNwSe), ("sizenesw", SizeNeSw), ("sizewe", SizeWe), ("sizens", SizeNs), ("sizeall", SizeAll),
        ("no", No), ("hand", Hand), ("blank", Blank),
    ]
};

pub(crate) fn cue(vm: &Vm, input: &Input, game: &mut Game) -> Result<()> {
    match input {
        Input::Key(key, down) => vm.fire(game, "on_key", (key.code(), *down)),
        Input::Repeat(key) => vm.fire(game, "on_key_repeat", key.code()),
        Input::ReleaseAll => vm.fire(game, "on_release_all", ()),
        Input::Cursor(_) => vm.fire(game, "settle_input", ()),
        Input::Text(text) | Input::Paste(text) => vm.fire(game, "on_text", text.as_str()),
        Input::Composing(text) => vm.fire(game, "on_composing", text.as_str()),
        Input::Console(is_open) => vm.fire(game, "on_console", *is_open),
        Input::Menu(is_open) => vm.fire(game, "on_menu", *is_open),
        // A new renderer says this too, and has lost what was drawn to targets.
        Input::Screen(_) => vm.fire(game, "forget_icons", ()),
        Input::Mouse(_) | Input::Pixels(_) | Input::Focus(_) => Ok(()),
    }
}

fn key(call: &Call<'_>) -> Option<Key> {
    Key::try_from(call.number(1).ok()? as u8).ok()
}

fn copy(call: &mut Call<'_>) -> Outcome {
    let mut text = String::from_utf8_lossy(call.bytes(1)?).into_owned();
    text.truncate(text.floor_char_boundary(CLIPBOARD_LIMIT));
    call.game.desktop.request(Request::Copy(text));
    Ok(())
}

fn warp(call: &mut Call<'_>) -> Outcome {
    let to = call.pair(1).as_vec2();
    call.game.desktop.cursor = to;
    call.game.desktop.request(Request::Warp(to));
    Ok(())
}

fn direction_through(call: &mut Call<'_>) -> Outcome {
    let direction = call.game.direction_through(call.floats(1)?.into());
    direction
        .to_array()
        .into_iter()
        .try_for_each(|it| call.push_number(it))
}

fn set_cursor(call: &mut Call<'_>) -> Outcome {
    let name = call.text(2).unwrap_or_default();
    let known = CURSORS.iter().find(|it| it.0.eq_ignore_ascii_case(&name));
    change(call, known.map(|it| it.1), |tree, id, (shape, _)| {
        tree[id].cursor = shape
    })
}

/// `(shows_cursor, the panel that has the mouse)`: tells the window, and the game, how things stand.
fn wish(call: &mut Call<'_>) -> Outcome {
    let (tree, pointed): (&Tree, _) = (
        call.tree(),
        call.is_true(2).then(|| call.panel(2).ok()).flatten(),
    );
    let shape = pointed.and_then(|it| tree[it].cursor);
    let entry = tree.focus().filter(|&it| tree[it].is(Flags::TAKES_TEXT));
    let wishes = Wishes {
        cursor: call
            .is_true(1)
            .then_some(shape.unwrap_or(CursorShape::Arrow)),
        keyboard: tree.focus().is_some(),
        caret: entry.and_then(|id| {
            let text = call.host.panels.boxes.get(&id)?;
            Some(shm_protocol::scene::Rect {
                origin: (tree.origin(id) + text.caret_corner()).as_vec2(),
                size: Vec2::new(1.0, text.row_height() as f32),
            })
        }),
    };
    let is_world_clicking = pointed.is_some_and(|it| tree[it].is(Flags::WORLD_CLICKER));
    call.game.follow_panels(wishes, is_world_clicking);
    Ok(())
}
