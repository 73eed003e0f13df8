//! A text box as it is seen and pointed at: its lines, its scrolling and its picture.

use std::ops::Range;

use glam::{IVec2, Vec2};
use shm_protocol::scene::{Color, Draw};
use unicode_segmentation::UnicodeSegmentation;

use super::TextBox;
use super::rich::Span;
use crate::{Canvas, Font, Typeface};

const INSET: IVec2 = IVec2::new(3, 1);
const BAR_WIDTH: i32 = 10;
const SHORTEST_GRIP: f32 = 12.0;

#[derive(Debug, Clone, Copy)]
pub struct Palette {
    pub text: Color,
    pub highlight: Color,
    /// `None` while the caret is not to be seen.
    pub caret: Option<Color>,
    /// The time by which text fades, or `None` to hold the fading off.
    pub now: Option<f64>,
    /// For links, in place of the text's own face underlined. It must have the same measures.
    pub link: Option<Typeface>,
}

#[derive(Debug, Default)]
pub(super) struct View {
    font: Option<Font>,
    size: IVec2,
    /// `None` in a single line.
    wrap_width: Option<u32>,
    /// The last is out of date unless `is_whole`.
    lines: Vec<Range<usize>>,
    is_whole: bool,
    top_line: usize,
    /// Pixels of a single line that are scrolled off to the left.
    left: i32,
    /// Whether it stays at the end as text is added.
    follows: bool,
    pub seeks_caret: bool,
    drags_bar: bool,
}

impl View {
    pub fn following() -> Self {
        Self {
            follows: true,
            ..Self::default()
        }
    }

    pub fn forget_from(&mut self, offset: usize) {
        // A shortened word may move up to the line before.
        let line = self.lines.partition_point(|line| line.start <= offset);
        self.lines.truncate(line.saturating_sub(1));
        self.is_whole = false;
    }
}

impl TextBox {
    /// Brings the lines and the scrolling up to date, for a panel of this size.
    pub fn fit(&mut self, font: Font, size: IVec2) {
        let room = size.x - 2 * INSET.x - if self.has_scrollbar { BAR_WIDTH } else { 0 };
        let (view, width) = (
            &mut self.view,
            self.is_multiline.then_some(room.max(1) as u32),
        );
        if (view.font, view.wrap_width) != (Some(font), width) {
            view.forget_from(0);
        }
        (view.font, view.size, view.wrap_width) = (Some(font), size, width);
        if !std::mem::replace(&mut view.is_whole, true) {
            let start = view.lines.pop().map_or(0, |line| line.start);
            let lines = width
                .into_iter()
                .flat_map(|width| font.wrap(&self.text[start..], width));
            view.lines
                .extend(lines.map(|line| start + line.start..start + line.end));
            view.lines
                .extend(width.is_none().then_some(0..self.text.len()));
        }
        let (rows, (line, x)) = (self.rows_shown(), self.place_of(self.caret));
        let overflow = if self.is_multiline {
            0
        } else {
            self.width(0..self.text.len()) - room
        };
        let view = &mut self.view;
        if std::mem::take(&mut view.seeks_caret) {
            view.top_line = view.top_line.clamp((line + 1).saturating_sub(rows), line);
            (view.left, view.follows) = (view.left.max(x - room).min(x), false);
        }
        let last_top = view.lines.len().saturating_sub(rows);
        view.top_line = if view.follows {
            last_top
        } else {
            view.top_line.min(last_top)
        };
        view.left = view.left.min(overflow).max(0);
    }

    fn width(&self, range: Range<usize>) -> i32 {
        let text = self.text.get(range).unwrap_or_default();
        self.view
            .font
            .map_or(0, |font| font.width(text).min(1 << 30) as i32)
    }

    pub fn row_height(&self) -> i32 {
        let own = self.view.font.map_or(1, |font| font.height() + 1);
        self.line_height.unwrap_or(own).clamp(1, 1024) as i32
    }

    pub fn line_count(&self) -> usize {
        self.view.lines.len()
    }

    /// The height of a panel that shows all the text.
    pub fn full_height(&self) -> i32 {
        self.line_count() as i32 * self.row_height() + 2 * INSET.y
    }

    /// The first character and the first line that show.
    pub fn scrolled(&self) -> [usize; 2] {
        [
            self.text[..self.offset_at(0, self.view.left)]
                .chars()
                .count(),
            self.view.top_line,
        ]
    }

    pub(super) fn rows_shown(&self) -> usize {
        ((self.view.size.y - 2 * INSET.y) / self.row_height()).max(1) as usize
    }

    fn line(&self, number: usize) -> Range<usize> {
        let line = self.view.lines.get(number).filter(|_| self.view.is_whole);
        line.cloned().unwrap_or(0..self.text.len())
    }

    /// The number of an offset's line, and its distance from that line's start.
    fn place_of(&self, offset: usize) -> (usize, i32) {
        let line = self.view.lines.partition_point(|line| line.start <= offset);
        let line = line.saturating_sub(1);
        (line, self.width(self.line(line).start..offset))
    }

    fn offset_at(&self, number: usize, x: i32) -> usize {
        let (line, mut pen) = (self.line(number), 0);
        let is_wrapped = number + 1 < self.line_count() && self.line(number + 1).start == line.end;
        for (offset, letter) in self.text[line.clone()].grapheme_indices(true) {
            let letter = line.start + offset..line.start + offset + letter.len();
            let width = self.width(letter.clone());
            if x < pen + (width + 1) / 2 || is_wrapped && letter.end == line.end {
                return letter.start;
            }
            pen = width.saturating_add(pen).min(1 << 30);
        }
        line.end
    }

    /// The offset some lines from the caret, at `x` or else straight above or below it.
    pub(super) fn beside_caret(&self, lines: isize, x: Option<i32>) -> usize {
        let (line, own_x) = self.place_of(self.caret);
        let last = self.line_count().saturating_sub(1);
        self.offset_at(
            line.saturating_add_signed(lines).min(last),
            x.unwrap_or(own_x),
        )
    }

    /// Where a line begins in the panel.
    fn corner(&self, line: usize) -> IVec2 {
        let height = self.view.font.map_or(0, Font::height) as i32;
        let y = match self.is_multiline {
            true => INSET.y + (line as i32 - self.view.top_line as i32) * self.row_height(),
            false => (self.view.size.y - height) / 2,
        };
        IVec2::new(INSET.x - self.view.left, y)
    }

    /// The top of the caret in the panel.
    pub fn caret_corner(&self) -> IVec2 {
        let (line, x) = self.place_of(self.caret);
        self.corner(line) + IVec2::X * x
    }

    fn offset_under(&self, at: IVec2) -> usize {
        let rows = (at.y - INSET.y).div_euclid(self.row_height()) as isize;
        let line = self.view.top_line.saturating_add_signed(rows);
        self.offset_at(
            line.min(self.line_count().saturating_sub(1)),
            at.x - self.corner(0).x,
        )
    }

    pub fn link_under(&self, at: IVec2) -> Option<&str> {
        let offset = self.offset_under(at - IVec2::X * 3);
        let corner = self.corner(self.place_of(offset).0) + IVec2::X * self.place_of(offset).1;
        let is_near = (at - corner).abs().max_element() <= self.row_height();
        self.spans
            .get(self.span_at(offset))
            .filter(|_| is_near)?
            .link
            .as_deref()
    }

    /// Down by so many lines. Returns whether there is anything to scroll.
    pub fn scroll(&mut self, lines: isize) -> bool {
        let last_top = self.line_count().saturating_sub(self.rows_shown());
        self.view.top_line = self
            .view
            .top_line
            .saturating_add_signed(lines)
            .min(last_top);
        self.view.follows = self.view.top_line == last_top && lines >= 0;
        last_top > 0
    }

    /// The left button goes down for the first, second or third time in a row.
    pub fn click(&mut self, at: IVec2, count: u32, extends: bool) {
        self.view.drags_bar = self.grip().is_some() && at.x >= self.view.size.x - BAR_WIDTH;
        self.drag(at);
        match count {
            _ if self.view.drags_bar || extends => {}
            1 => self.anchor = self.caret,
            2 => self.select_word(),
            _ => self.select(0, usize::MAX),
        }
    }

    pub fn drag(&mut self, at: IVec2) {
        if self.view.drags_bar {
            let middle =
                at.y as isize * self.line_count() as isize / self.view.size.y.max(1) as isize;
            self.scroll(middle - (self.rows_shown() / 2 + self.view.top_line) as isize);
        } else {
            self.select(self.anchor, self.offset_under(at));
        }
    }

    /// The top and the height of the scroll bar's grip, if there is one.
    fn grip(&self) -> Option<(f32, f32)> {
        let hidden = self.line_count().saturating_sub(self.rows_shown());
        let track = self.view.size.y as f32;
        let height =
            (track * self.rows_shown() as f32 / self.line_count() as f32).max(SHORTEST_GRIP);
        let top = (track - height) * self.view.top_line as f32 / hidden as f32;
        (self.has_scrollbar && hidden > 0).then_some((top.round(), height.round()))
    }

    /// After [`Self::fit`].
    pub fn paint(&self, canvas: &Canvas, face: Typeface, palette: Palette, out: &mut Vec<Draw>) {
        let (height, selection, plain) =
            (face.font.height() as f32, self.selection(), Span::default());
        let underlined = Typeface {
            underline: true,
            ..face
        };
        let link_face = palette.link.filter(|it| it.font == face.font);
        let link_face = link_face.unwrap_or(underlined);
        let shown = (self.view.top_line..self.line_count()).take(self.rows_shown() + 1);
        for (number, line) in shown.map(|number| (number, self.line(number))) {
            let mut at = self.corner(number).as_vec2();
            let [from, to] =
                [selection.start, selection.end].map(|it| it.clamp(line.start, line.end));
            if from < to {
                let [before, width] = [line.start..from, from..to].map(|it| self.width(it) as f32);
                out.extend(canvas.rect(
                    at + Vec2::X * before,
                    Vec2::new(width, height),
                    palette.highlight,
                ));
            }
            let mut start = line.start;
            while start < line.end && at.x < self.view.size.x as f32 {
                let place = self.span_at(start);
                let span = self.spans.get(place).unwrap_or(&plain);
                let end = self
                    .spans
                    .get(place + 1)
                    .map_or(line.end, |it| it.start.min(line.end));
                // In pieces, so that little of a very long line is sent.
                let end = self.text.floor_char_boundary(end.min(start + 256));
                let (width, color) = (
                    self.width(start..end),
                    span.color(palette.text, palette.now),
                );
                let face = span.link.as_ref().map_or(face, |_| link_face);
                if color[3] > 0 {
                    out.extend(canvas.text(
                        face,
                        at,
                        color,
                        (&self.text[start..end], width as u32),
                    ));
                }
                (start, at.x) = (end, at.x + width as f32);
            }
        }
        let mut caret = self.caret_corner().as_vec2();
        if !self.composing.is_empty() {
            let (width, face) = (face.font.width(&self.composing), underlined);
            out.extend(canvas.rect(caret, Vec2::new(width as f32, height), [255, 250, 210, 255]));
            out.extend(canvas.text(face, caret, [0, 0, 0, 255], (&self.composing, width)));
            caret.x += width as f32;
        }
        out.extend(
            palette
                .caret
                .and_then(|color| canvas.rect(caret, Vec2::new(1.0, height), color)),
        );
        if let Some((top, height)) = self.grip() {
            let (left, bar) = ((self.view.size.x - BAR_WIDTH) as f32, BAR_WIDTH as f32);
            out.extend(canvas.rect(
                Vec2::X * left,
                Vec2::new(bar, self.view.size.y as f32),
                [0, 0, 0, 40],
            ));
            let grip = [Vec2::new(left + 2.0, top), Vec2::new(bar - 4.0, height)];
            out.extend(canvas.rect(grip[0], grip[1], [150, 155, 165, 230]));
        }
    }
}
