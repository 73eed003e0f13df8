//! The console that drops over the game. It lives here so that it works when the realm does not.

mod editor;
mod scrollback;

use glam::Vec2;
use shm_protocol::control::Severity;
use shm_protocol::scene::Color;

use crate::overlay::{ACCENT, Layout, PANEL, TEXT};
pub use editor::Edit;
use editor::Editor;
use scrollback::Scrollback;
pub use scrollback::wrap;

const HEIGHT_OF_SCREEN: f32 = 0.55;
const SUGGESTION_ROWS: usize = 8;
const PROMPT: &str = "] ";
const INPUT_BAR: Color = [8, 10, 14, 245];
const DIM: Color = [150, 158, 170, 255];

#[derive(Default)]
pub struct Console {
    pub is_open: bool,
    pub editor: Editor,
    pub scrollback: Scrollback,
}

impl Console {
    pub fn clear(&mut self) {
        self.scrollback = Scrollback::default();
    }

    /// Takes the typed line, unless it is blank, and shows it among the output.
    pub fn submit(&mut self) -> Option<String> {
        self.scrollback.scroll(isize::MIN);
        let line = self.editor.submit()?;
        self.scrollback
            .print(Severity::Info, &format!("{PROMPT}{line}"));
        Some(line)
    }

    pub fn draw(&self, layout: &mut Layout) {
        let (row, margin) = (layout.row(), layout.margin());
        let size = Vec2::new(layout.size.x, (layout.size.y * HEIGHT_OF_SCREEN).round());
        let input_top = size.y - row - margin;
        layout.panel(Vec2::ZERO, size.with_y(input_top), PANEL);
        layout.panel(Vec2::Y * input_top, size.with_y(row + margin), INPUT_BAR);
        layout.panel(Vec2::Y * size.y, size.with_y(2.0), ACCENT);

        let width = size.x - 2.0 * margin;
        let mut pen = Vec2::new(margin, input_top - row - margin / 2.0);
        if self.scrollback.is_scrolled() {
            layout.text(
                pen,
                ACCENT,
                &layout.language.relay("↓ Page Down for newer lines"),
            );
            pen.y -= row;
        }
        for (severity, text) in self.scrollback.rows(layout.font, width as u32) {
            if pen.y < -row {
                break;
            }
            layout.text(pen, color_of(severity), text);
            pen.y -= row;
        }
        self.draw_input(layout, Vec2::new(margin, input_top + margin / 2.0), width);
        self.draw_suggestions(layout, Vec2::new(margin, size.y + 2.0));
    }

    fn draw_input(&self, layout: &mut Layout, at: Vec2, width: f32) {
        let (before, after) = self.editor.halves();
        let cursor = layout.width(PROMPT) + layout.width(before);
        // A long line slides left to keep the cursor in view.
        let at = at - Vec2::X * (cursor - width).max(0.0);
        layout.text(at, TEXT, &format!("{PROMPT}{before}{after}"));
        layout.panel(at + Vec2::X * cursor, Vec2::new(2.0, layout.row()), ACCENT);
    }

    fn draw_suggestions(&self, layout: &mut Layout, corner: Vec2) {
        let chosen = self.editor.chosen();
        let first = chosen.unwrap_or(0).saturating_sub(SUGGESTION_ROWS - 1);
        let names = self.editor.suggestions().enumerate().skip(first);
        let names: Vec<_> = names.take(SUGGESTION_ROWS).collect();
        let widths = names.iter().map(|(_, name)| layout.width(name));
        let Some(width) = widths.reduce(f32::max) else {
            return;
        };
        let indent = Vec2::new(layout.width(PROMPT), layout.margin() / 2.0);
        let size = Vec2::new(width, names.len() as f32 * layout.row());
        layout.panel(corner, size + 2.0 * indent, INPUT_BAR);
        for (place, name) in names {
            let at = corner + indent + Vec2::Y * (place - first) as f32 * layout.row();
            layout.text(at, if chosen == Some(place) { ACCENT } else { DIM }, name);
        }
    }
}

fn color_of(severity: Severity) -> Color {
    match severity {
        Severity::Info => TEXT,
        Severity::Warning => [255, 204, 92, 255],
        Severity::Error => [255, 110, 100, 255],
    }
}
