//! The text of a text entry or a rich text panel: its selection, its changes and their undoing.

mod keys;
mod rich;
#[cfg(test)]
mod tests;
mod view;

use std::ops::Range;

pub use keys::{Modifiers, Response};
pub use rich::Fade;
pub use view::Palette;

/// Bytes of text in one box.
const TEXT_LIMIT: usize = 1 << 20;
const UNDO_STEPS: usize = 64;
const UNDO_BYTES: usize = 1 << 21;

#[derive(Debug, Default)]
pub struct TextBox {
    text: String,
    /// Byte offsets: the end of the selection that moves, and the one that stays.
    caret: usize,
    anchor: usize,
    pub is_multiline: bool,
    pub has_scrollbar: bool,
    /// In characters. A rich text drops its oldest, and an entry takes no more.
    pub limit: Option<usize>,
    pub line_height: Option<u32>,
    /// What an input method has so far, shown at the caret.
    pub composing: String,
    /// Texts with their carets, the latest last.
    undone: Vec<(String, usize)>,
    redone: Vec<(String, usize)>,
    /// Where the last typing ended. More typing there is undone with it.
    typed_to: Option<usize>,
    /// Never empty in a rich text, and empty in an entry.
    spans: Vec<rich::Span>,
    view: view::View,
}

impl TextBox {
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Roughly, the memory that it holds.
    pub fn bytes(&self) -> usize {
        let history = self.undone.iter().chain(&self.redone);
        let history: usize = history.map(|(text, _)| text.len()).sum();
        // A line's range, for each byte at worst.
        let links = self.spans.iter().filter_map(|span| span.link.as_deref());
        let spans = self.spans.len() * rich::SPAN_BYTES + links.map(str::len).sum::<usize>();
        self.text.len() * 17 + history + spans
    }

    /// As a script does it: it cannot be undone, and the caret goes to the start.
    pub fn set_text(&mut self, text: &str) {
        let text = &text[..text.floor_char_boundary(TEXT_LIMIT)];
        self.splice(0..self.text.len(), text);
        self.select(0, 0);
        self.restart_spans();
    }

    fn splice(&mut self, range: Range<usize>, text: &str) {
        self.view.forget_from(range.start);
        self.text.replace_range(range, text);
        self.typed_to = None;
    }

    fn select(&mut self, anchor: usize, caret: usize) {
        [self.anchor, self.caret] = [anchor, caret].map(|it| self.text.floor_char_boundary(it));
        self.view.seeks_caret = !self.is_rich();
    }

    fn selection(&self) -> Range<usize> {
        self.caret.min(self.anchor)..self.caret.max(self.anchor)
    }

    pub fn selected(&self) -> &str {
        &self.text[self.selection()]
    }

    /// The caret, and the start and the end of the selection, in characters.
    pub fn places(&self) -> [usize; 3] {
        let Range { start, end } = self.selection();
        [self.caret, start, end].map(|it| self.text[..it].chars().count())
    }

    /// In characters.
    pub fn set_selection(&mut self, anchor: usize, caret: usize) {
        let offset = |place| {
            self.text
                .char_indices()
                .nth(place)
                .map_or(usize::MAX, |it| it.0)
        };
        self.select(offset(anchor), offset(caret));
    }

    pub fn remember(&mut self) {
        self.redone.clear();
        self.undone.push((self.text.clone(), self.caret));
        let steps = (UNDO_BYTES / (1 + self.text.len())).clamp(1, UNDO_STEPS);
        self.undone.drain(..self.undone.len().saturating_sub(steps));
    }

    /// Replaces the selection, as the player does. Returns whether the text has changed.
    pub fn insert(&mut self, typed: &str) -> bool {
        let kept = self.text.chars().count() - self.selected().chars().count();
        let room = self.limit.unwrap_or(usize::MAX).saturating_sub(kept);
        let letters = typed.chars().filter_map(|it| match it {
            '\n' | '\t' if self.is_multiline => Some(it),
            '\n' => Some(' '),
            _ => Some(it).filter(|it| !it.is_control()),
        });
        let text: String = letters.take(room).collect();
        let is_idle = text.is_empty() && (!typed.is_empty() || self.selection().is_empty());
        if is_idle
            || self.is_rich()
            || self.text.len() - self.selected().len() + text.len() > TEXT_LIMIT
        {
            return false;
        }
        let is_letter = text.chars().count() == 1;
        if self.typed_to != Some(self.caret) || self.anchor != self.caret || !is_letter {
            self.remember();
        }
        let end = self.selection().start + text.len();
        self.splice(self.selection(), &text);
        self.select(end, end);
        self.typed_to = (is_letter && text != " ").then_some(end);
        true
    }

    /// Undoes a change, or does it again. Returns whether there was one.
    pub fn undo(&mut self, again: bool) -> bool {
        let (from, to) = match again {
            true => (&mut self.redone, &mut self.undone),
            false => (&mut self.undone, &mut self.redone),
        };
        let Some((text, caret)) = from.pop() else {
            return false;
        };
        to.push((self.text.clone(), self.caret));
        self.set_text(&text);
        self.select(caret, caret);
        true
    }
}
