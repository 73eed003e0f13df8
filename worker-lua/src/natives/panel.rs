//! The tree of panels. Each native takes a panel's number first.

use glam::{IVec2, Vec2};
use rustc_hash::FxHashMap;
use vgui::{Canvas, Dock, Edges, Flags, PanelId, TextBox, Tree};

use super::Library;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.panel_create", create),
    ("engine.panel_delete", delete),
    ("engine.panel_flag_bit", flag_bit),
    ("engine.panel_is", |call| call.push_bool(call.tree()[call.panel(1)?].is(flags(call)?))),
    ("engine.panel_set", |call| change(call, flags(call)?, |tree, id, (flags, on)| tree.set(id, flags, on))),
    ("engine.panel_parent", |call| call.push_panel(call.tree()[call.panel(1)?].parent())),
    ("engine.panel_set_parent", set_parent),
    ("engine.panel_is_within", |call| call.push_bool(call.tree().is_within(call.panel(1)?, call.panel(2)?))),
    ("engine.panel_is_shown", |call| call.push_bool(call.tree().is_shown(call.panel(1)?))),
    ("engine.panel_child_count", |call| call.push_number(call.tree()[call.panel(1)?].children().len() as u32)),
    ("engine.panel_child", child),
    ("engine.panel_visible_child", visible_child),
    ("engine.panel_position", |call| call.push_pair(call.tree()[call.panel(1)?].position)),
    ("engine.panel_move", |call| change(call, call.pair(2), |tree, id, (to, _)| tree[id].position = to)),
    ("engine.panel_origin", |call| call.push_pair(call.tree().origin(call.panel(1)?))),
    ("engine.panel_size", |call| call.push_pair(call.tree()[call.panel(1)?].size())),
    ("engine.panel_resize", resize),
    ("engine.panel_set_minimum", |call| change(call, call.pair(2), |tree, id, (size, _)| tree[id].minimum_size = size)),
    ("engine.panel_children_size", |call| call.push_pair(call.tree().children_size(call.panel(1)?))),
    ("engine.panel_z", |call| call.push_number(call.tree()[call.panel(1)?].z())),
    ("engine.panel_set_z", |call| change(call, call.number(2)?, |tree, id, (z, _)| tree.set_z(id, z as i16))),
    ("engine.panel_move_to_end", |call| change(call, call.is_true(2), |tree, id, (front, _)| tree.move_to_end(id, front))),
    ("engine.panel_alpha", |call| call.push_number(call.tree()[call.panel(1)?].alpha)),
    ("engine.panel_set_alpha", |call| change(call, call.pair(2).x, |tree, id, (to, _)| tree[id].alpha = to.clamp(0, 255) as u8)),
    ("engine.panel_docking", docking),
    ("engine.panel_set_docking", set_docking),
    ("engine.panel_begin_layout", begin_layout),
    ("engine.panel_end_layout", |call| change(call, (), |tree, id, _| tree.end_layout(id))),
    ("engine.panel_take_resized", |call| { let id = call.host.panels.tree.resized.pop(); call.push_panel(id) }),
    ("engine.panel_layers", |call| call.tree().layers().take(LAYER_LIMIT).try_for_each(|it| call.push_panel(Some(it)))),
    ("engine.panel_begin_painting", begin_painting),
    ("engine.panel_enter", enter),
    ("engine.panel_enter_child", enter_child),
    ("engine.panel_resume", resume),
    ("engine.panel_end_walks", |call| { call.host.panels.canvases.clear(); Ok(()) }),
];

/// Windows that are drawn at once.
const LAYER_LIMIT: usize = 4096;
/// Far beyond any screen, and well within what the tree can add up.
const PLACE_LIMIT: i32 = 1 << 22;

#[derive(Default)]
pub(crate) struct Panels {
    pub tree: Tree,
    pub(super) boxes: FxHashMap<PanelId, TextBox>,
    /// What they hold together.
    pub(super) box_bytes: usize,
    /// Of the panels being painted, by their depth in the walk.
    canvases: Vec<Canvas>,
}

impl Call<'_> {
    pub(super) fn tree(&self) -> &Tree {
        &self.host.panels.tree
    }

    pub(super) fn panel(&self, index: i32) -> Outcome<PanelId> {
        let found = (self.number(index).ok()).and_then(|it| self.tree().find(it as u32));
        Ok(found.ok_or("Tried to use a NULL Panel!")?)
    }

    /// Two whole numbers. As in Garry's Mod, anything else counts as zero.
    pub(super) fn pair(&self, first: i32) -> IVec2 {
        let whole = |index| (self.number_or(index, 0.0)).map_or(0, |it| it as i32);
        IVec2::new(whole(first), whole(first + 1)).map(|it| it.clamp(-PLACE_LIMIT, PLACE_LIMIT))
    }

    pub(super) fn push_pair(&self, pair: IVec2) -> Outcome {
        self.push_number(pair.x).and(self.push_number(pair.y))
    }

    pub(super) fn push_panel(&self, id: Option<PanelId>) -> Outcome {
        id.map_or(Ok(()), |id| self.push_number(id.number()))
    }
}

/// Gives `apply` the panel, with `value` and whether the third argument is true.
pub(super) fn change<T>(
    call: &mut Call<'_>,
    value: T,
    apply: fn(&mut Tree, PanelId, (T, bool)),
) -> Outcome {
    let (id, is_on) = (call.panel(1)?, call.is_true(3));
    apply(&mut call.host.panels.tree, id, (value, is_on));
    Ok(())
}

fn flags(call: &Call<'_>) -> Outcome<Flags> {
    Ok(Flags::from_bits_truncate(call.number(2)? as u32))
}

fn flag_bit(call: &mut Call<'_>) -> Outcome {
    call.push_number(
        Flags::from_name(&call.text(1)?)
            .ok_or("no such flag")?
            .bits(),
    )
}

fn create(call: &mut Call<'_>) -> Outcome {
    let parent = call.panel(1)?;
    let id = call.host.panels.tree.create(parent);
    call.push_panel(Some(id.map_err(|it| it.to_string())?))
}

fn delete(call: &mut Call<'_>) -> Outcome {
    let (id, panels) = (call.panel(1)?, &mut call.host.panels);
    let freed = panels.boxes.remove(&id).map_or(0, |it| it.bytes());
    panels.box_bytes = panels.box_bytes.saturating_sub(freed);
    panels.tree.delete(id);
    Ok(())
}

fn set_parent(call: &mut Call<'_>) -> Outcome {
    let (id, parent) = (call.panel(1)?, call.panel(2)?);
    (call.host.panels.tree.set_parent(id, parent)).map_err(|it| it.to_string())
}

/// `(id, place)`, counting from 0.
fn child(call: &mut Call<'_>) -> Outcome {
    let children = call.tree()[call.panel(1)?].children();
    call.push_panel(children.get(call.pair(2).x as usize).copied())
}

/// `(id, place)`: returns the place after the next visible child, that child, and whether it is due
/// for its scheme or its layout.
fn visible_child(call: &mut Call<'_>) -> Outcome {
    let Some((place, id)) = (call.tree()).visible_child(call.panel(1)?, call.number(2)? as usize)
    else {
        return Ok(());
    };
    call.push_number(place as u32 + 1)?;
    call.push_panel(Some(id))?;
    call.push_bool(call.tree()[id].is_any(Flags::NEEDS_LAYOUT | Flags::NEEDS_SCHEME))
}

/// Returns whether the size has changed.
fn resize(call: &mut Call<'_>) -> Outcome {
    let (id, size) = (call.panel(1)?, call.pair(2));
    let has_changed = call.host.panels.tree.resize(id, size);
    call.push_bool(has_changed)
}

/// `(id, part)`: returns the side for part 0, the margin for 1 and the padding for 2.
fn docking(call: &mut Call<'_>) -> Outcome {
    let (dock, margin, padding) = call.tree()[call.panel(1)?].docking();
    match call.pair(2).x {
        0 => call.push_number(dock as u8),
        part => (if part == 1 { margin } else { padding })
            .into_iter()
            .try_for_each(|it| call.push_pair(it)),
    }
}

/// `(id, part, …)`, likewise.
fn set_docking(call: &mut Call<'_>) -> Outcome {
    let id = call.panel(1)?;
    let (mut docking, edges): (_, Edges) =
        (call.tree()[id].docking(), [call.pair(3), call.pair(5)]);
    match call.pair(2).x {
        0 => {
            docking.0 = Dock::ALL
                .get(edges[0].x as usize)
                .copied()
                .unwrap_or_default()
        }
        1 => docking.1 = edges,
        _ => docking.2 = edges,
    }
    call.host.panels.tree.set_docking(id, docking);
    Ok(())
}

fn begin_layout(call: &mut Call<'_>) -> Outcome {
    let id = call.panel(1)?;
    let has_begun = call.host.panels.tree.begin_layout(id);
    call.push_bool(has_begun)
}

/// `(is_unbounded)`: keeps the present canvas, and adds the screen's. Returns the depth of the former.
fn begin_painting(call: &mut Call<'_>) -> Outcome {
    let (mut screen, canvases) = (Canvas::default(), &mut call.host.panels.canvases);
    let depth = canvases.len() as u32;
    canvases.push(call.host.pen.canvas);
    screen.alpha = call.host.pen.canvas.alpha;
    if !call.is_true(1) {
        screen.clip = [
            Vec2::ZERO,
            call.game
                .scene
                .viewport()
                .size
                .max(call.tree()[PanelId::WORLD].size().as_vec2()),
        ];
    }
    call.host.panels.canvases.push(screen);
    call.push_number(depth)
}

/// Makes a panel's canvas the one after `depth`. False if nothing of it shows.
fn open_canvas(call: &mut Call<'_>, id: PanelId, depth: usize, at: IVec2) -> bool {
    let Panels { tree, canvases, .. } = &mut call.host.panels;
    let canvas = (canvases.get(depth)).and_then(|it| it.of_panel(&tree[id], at.as_vec2()));
    canvases.truncate(depth + 1);
    canvases.extend(canvas);
    if let Some(canvas) = canvas {
        call.host.pen.canvas = if tree[id].is(Flags::UNCLIPPED) {
            canvas.unclipped()
        } else {
            canvas
        };
    }
    canvas.is_some()
}

/// `(id, depth, x, y)`: returns whether it shows there.
fn enter(call: &mut Call<'_>) -> Outcome {
    let shows = open_canvas(call, call.panel(1)?, call.number(2)? as usize, call.pair(3));
    call.push_bool(shows)
}

/// `(id, depth, place)`: enters the next child that is painted with its parent and shows. Returns the
/// place after it, and it.
fn enter_child(call: &mut Call<'_>) -> Outcome {
    let (id, depth, mut next) = (
        call.panel(1)?,
        call.number(2)? as usize,
        call.number(3)? as usize,
    );
    while let Some((place, child)) = call.tree().visible_child(id, next) {
        next = place + 1;
        let (panel, apart) = (
            &call.tree()[child],
            Flags::POPUP | Flags::ON_TOP | Flags::PAINTED_MANUALLY,
        );
        let (is_apart, at) = (panel.is_any(apart), panel.position);
        if !is_apart && open_canvas(call, child, depth, at) {
            return call
                .push_number(next as u32)
                .and(call.push_panel(Some(child)));
        }
    }
    Ok(())
}

/// `(depth, ends)`: goes back to that canvas, and with `ends` drops it.
fn resume(call: &mut Call<'_>) -> Outcome {
    let depth = call.number(1)? as usize;
    let kept = depth + usize::from(!call.is_true(2));
    call.host.pen.canvas = call
        .host
        .panels
        .canvases
        .get(depth)
        .copied()
        .unwrap_or_default();
    call.host.panels.canvases.truncate(kept);
    Ok(())
}
