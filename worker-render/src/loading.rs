//! The loading screen, with its Cancel button, and the line for what arrives after spawning.

use glam::Vec2;
use shm_protocol::download::{Loading, Row};
use shm_protocol::scene::{Color, Rect};

use crate::overlay::{ACCENT, Layout, PANEL, TEXT};

const CARD: Color = [32, 38, 50, 245];
const TRACK: Color = [58, 66, 84, 255];
const DIM: Color = [140, 150, 168, 255];
const DONE: Color = [110, 200, 140, 255];
const CANCEL: &str = "Cancel (Esc)";
/// The card's width, and that of its column of names, in characters.
const COLUMNS: f32 = 64.0;
const NAME_COLUMNS: f32 = 13.0;

#[derive(Default)]
pub struct LoadingScreen {
    pub state: Option<Loading>,
    /// Where the button was last drawn, in pixels.
    button: Option<Rect>,
    pointer: Option<Vec2>,
}

impl LoadingScreen {
    /// Whether it has the mouse and the keyboard.
    pub fn is_up(&self) -> bool {
        matches!(self.state, Some(Loading::Screen { .. }))
    }

    /// Returns whether the button's look changes.
    pub fn point_at(&mut self, pointer: Vec2) -> bool {
        let before = self.is_on_cancel();
        self.pointer = Some(pointer);
        self.is_on_cancel() != before
    }

    pub fn is_on_cancel(&self) -> bool {
        self.button
            .zip(self.pointer)
            .is_some_and(|(button, pointer)| {
                let inside = pointer - button.origin;
                inside.cmpge(Vec2::ZERO).all() && inside.cmplt(button.size).all()
            })
    }

    pub fn draw(&mut self, layout: &mut Layout) {
        self.button = match &self.state {
            Some(Loading::Screen {
                title,
                rows,
                footer,
            }) => Some(card(layout, title, rows, footer, self.is_on_cancel())),
            Some(Loading::Line(row)) => {
                line(layout, row);
                None
            }
            Some(Loading::Nothing) | None => None,
        };
    }
}

/// Returns where the button is.
fn card(layout: &mut Layout, title: &str, rows: &[Row], footer: &str, is_hot: bool) -> Rect {
    let (letter, line) = (layout.width("0"), layout.row());
    let count = rows.len() as f32;
    // In a small window the gaps give way.
    let spare = (layout.size.y - (count + 3.0) * line) / (2.0 * count + 8.0);
    let gap = spare.clamp(0.0, layout.margin()).floor();
    let size = Vec2::new(
        (COLUMNS * letter + 4.0 * gap).min(layout.size.x),
        (count + 3.0) * line + (2.0 * count + 8.0) * gap,
    );
    let corner = ((layout.size - size) / 2.0).round();
    layout.panel(corner, size, CARD);
    layout.panel(corner, size.with_y(2.0), ACCENT);
    let (mut at, width) = (corner + 2.0 * gap, size.x - 4.0 * gap);
    fitted(layout, at, width, TEXT, title);
    at.y += line + 2.0 * gap;
    for row in rows {
        let color = row.progress.map_or(DIM, |_| TEXT);
        let indent = NAME_COLUMNS * letter;
        fitted(layout, at, indent, color, &row.name);
        fitted(
            layout,
            at + Vec2::X * indent,
            width - indent,
            DIM,
            &row.detail,
        );
        let thickness = (gap / 2.0).ceil().max(1.0);
        bar(
            layout,
            at + Vec2::Y * line,
            Vec2::new(width, thickness),
            row,
        );
        at.y += line + 2.0 * gap;
    }
    fitted(layout, at, width, DIM, footer);
    let cancel = &layout.language.relay(CANCEL);
    let size = Vec2::new(layout.width(cancel) + 2.0 * letter, line + gap);
    let origin = at + Vec2::new(width - size.x, line + gap);
    layout.panel(origin, size, if is_hot { ACCENT } else { TRACK });
    let label = origin + Vec2::new(letter, (gap / 2.0).floor());
    layout.text(label, if is_hot { CARD } else { TEXT }, cancel);
    Rect { origin, size }
}

fn line(layout: &mut Layout, row: &Row) {
    let [name, detail] = [&row.name, &row.detail].map(|it| layout.language.relay(it));
    let (text, margin) = (format!("{name}: {detail}"), layout.margin());
    let size = Vec2::new(layout.width(&text), layout.row()) + margin;
    // Below the frame rate's place.
    let corner = Vec2::new(layout.size.x - size.x - margin, size.y + 2.0 * margin);
    layout.panel(corner, size, PANEL);
    layout.text(corner + margin / 2.0, TEXT, &text);
    bar(layout, corner + Vec2::Y * size.y, size.with_y(2.0), row);
}

fn bar(layout: &mut Layout, at: Vec2, size: Vec2, row: &Row) {
    let share = row.progress.unwrap_or(0.0).clamp(0.0, 1.0);
    layout.panel(at, size, TRACK);
    let filled = size.with_x((size.x * share).round());
    layout.panel(at, filled, if share < 1.0 { ACCENT } else { DONE });
}

fn fitted(layout: &mut Layout, at: Vec2, width: f32, color: Color, text: &str) {
    let text = &layout.language.relay(text);
    let room = (width / layout.width("0")) as usize;
    if text.chars().count() <= room {
        return layout.text(at, color, text);
    }
    let start: String = text.chars().take(room.saturating_sub(1)).collect();
    layout.text(at, color, &format!("{start}…"));
}
