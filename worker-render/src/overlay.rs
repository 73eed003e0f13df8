//! What the renderer shows on its own: notices, the frame rate and the loading screen.

use glam::{UVec2, Vec2};
use shm_protocol::scene::{Color, Draw, FontId, Rect};
use vgui::Font;

use crate::console::wrap;
use crate::frame::Overlay;
use crate::frame::canvas::Pen;

pub const TEXT: Color = [225, 229, 235, 255];
pub const ACCENT: Color = [90, 170, 255, 255];
pub const PANEL: Color = [20, 24, 32, 230];
const BACKGROUND: Color = [20, 24, 32, 255];
const NOTICE_ROWS: usize = 4;

/// Builds an overlay in a font that suits the screen's size.
pub struct Layout {
    pub size: Vec2,
    pub font: Font,
    pub language: menu::Language,
    commands: Vec<Draw>,
}

fn font_for(screen: Vec2, scale: f32) -> Font {
    Font::new("mono", (screen.y / 54.0).max(16.0 * scale), false)
}

impl Layout {
    pub fn new(size: [u32; 2]) -> Self {
        let size = UVec2::from(size).as_vec2();
        Self {
            size,
            font: font_for(size, 1.0),
            language: Default::default(),
            commands: Vec::new(),
        }
    }

    /// For a display with this many pixels in a point.
    pub fn scaled(mut self, scale: f32) -> Self {
        self.font = font_for(self.size, scale);
        self
    }

    pub fn finish(self) -> Overlay {
        let pen = Pen {
            font: self.font,
            outline: false,
            shadow: false,
            additive: false,
        };
        Overlay {
            pens: vec![pen],
            commands: self.commands,
            language: self.language,
        }
    }

    pub fn row(&self) -> f32 {
        self.font.height() as f32
    }

    pub fn margin(&self) -> f32 {
        (self.row() / 4.0).round() * 2.0
    }

    pub fn width(&self, text: &str) -> f32 {
        self.font.measure(text)[0] as f32
    }

    pub fn panel(&mut self, origin: Vec2, size: Vec2, color: Color) {
        let rect = Rect { origin, size };
        self.commands.push(Draw::Rect { rect, color });
    }

    pub fn text(&mut self, at: Vec2, color: Color, text: &str) {
        self.commands.push(Draw::Text {
            font: FontId(0),
            at,
            color,
            text: text.to_owned(),
        });
    }

    /// Covers the screen, with a sentence in the middle.
    pub fn curtain(&mut self, text: &str) {
        self.panel(Vec2::ZERO, self.size, BACKGROUND);
        let size = Vec2::new(self.width(text), self.row());
        self.text((self.size - size) / 2.0, TEXT, text);
    }

    /// Stacks notices upwards from the lower middle of the screen.
    pub fn notices<'a>(&mut self, notices: impl Iterator<Item = &'a str>) {
        let margin = self.margin();
        let mut bottom = (self.size.y * 0.85).round();
        for notice in notices {
            let mut rows = wrap(notice, self.font, (self.size.x * 0.8) as u32);
            rows.truncate(NOTICE_ROWS);
            let width = rows.iter().map(|row| self.width(row)).fold(0.0, f32::max);
            let size = Vec2::new(width, rows.len() as f32 * self.row()) + 2.0 * margin;
            let corner = Vec2::new(((self.size.x - size.x) / 2.0).round(), bottom - size.y);
            self.panel(corner, size, PANEL);
            self.panel(corner, size.with_x(3.0), ACCENT);
            for (number, row) in rows.into_iter().enumerate() {
                let down = Vec2::Y * number as f32 * self.row();
                self.text(corner + margin + down, TEXT, row);
            }
            bottom = corner.y - margin;
        }
    }

    pub fn frame_rate(&mut self, rate: f32) {
        let (text, margin) = (format!("{rate:.0} fps"), self.margin());
        let size = Vec2::new(self.width(&text), self.row()) + margin;
        let corner = Vec2::new(self.size.x - size.x - margin, margin);
        self.panel(corner, size, PANEL);
        self.text(corner + margin / 2.0, TEXT, &text);
    }
}
