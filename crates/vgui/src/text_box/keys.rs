//! What the editing keys do.

use tier::keys::Key;
use unicode_segmentation::UnicodeSegmentation;

use super::TextBox;

#[derive(Debug, Clone, Copy, Default)]
pub struct Modifiers {
    pub shift: bool,
    pub control: bool,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Response {
    pub has_changed: bool,
    /// For the clipboard.
    pub copied: Option<String>,
}

impl TextBox {
    /// `None` if it is no editing key. Pasting comes as text.
    pub fn press(&mut self, key: Key, held: Modifiers) -> Option<Response> {
        let mut response = Response::default();
        let selected = Some(self.selected())
            .filter(|it| !it.is_empty())
            .map(String::from);
        match (key.name(), held.control, held.shift) {
            ("a", true, _) => self.select(0, usize::MAX),
            ("c" | "ins", true, _) => response.copied = selected,
            ("x", true, _) | ("del", false, true) => {
                (response.has_changed, response.copied) = (self.insert(""), selected);
            }
            ("z", true, again) => response.has_changed = self.undo(again),
            ("y", true, _) => response.has_changed = self.undo(true),
            ("enter" | "kp_enter", ..) if self.is_multiline => {
                response.has_changed = self.insert("\n")
            }
            (name @ ("backspace" | "del"), by_word, _) => {
                if selected.is_none() {
                    self.anchor = self.step(name == "del", by_word);
                }
                response.has_changed = self.insert("");
            }
            (name, by_word, extends) => {
                let collapses = selected.is_some() && !extends && !by_word;
                let page = self.rows_shown() as isize;
                let caret = match name {
                    "leftarrow" if collapses => self.selection().start,
                    "rightarrow" if collapses => self.selection().end,
                    "leftarrow" | "rightarrow" => self.step(name == "rightarrow", by_word),
                    "home" if by_word => 0,
                    "end" if by_word => usize::MAX,
                    "home" => self.beside_caret(0, Some(0)),
                    "end" => self.beside_caret(0, Some(i32::MAX)),
                    "uparrow" if self.is_multiline => self.beside_caret(-1, None),
                    "downarrow" if self.is_multiline => self.beside_caret(1, None),
                    "pgup" if self.is_multiline => self.beside_caret(-page, None),
                    "pgdn" if self.is_multiline => self.beside_caret(page, None),
                    _ => return None,
                };
                self.select(if extends { self.anchor } else { caret }, caret);
                self.view.seeks_caret = true;
            }
        }
        Some(response)
    }

    /// The offset one letter or word from the caret.
    fn step(&self, forward: bool, by_word: bool) -> usize {
        let (before, after) = self.text.split_at(self.caret);
        let is_word = |(_, piece): &(usize, &str)| !piece.trim().is_empty();
        let found = match (forward, by_word) {
            (true, true) => after.split_word_bound_indices().skip(1).find(is_word),
            (true, false) => after.grapheme_indices(true).nth(1),
            (false, true) => before.split_word_bound_indices().rfind(is_word),
            (false, false) => before.grapheme_indices(true).next_back(),
        };
        match forward {
            true => self.caret + found.map_or(after.len(), |it| it.0),
            false => found.map_or(0, |it| it.0),
        }
    }

    pub(super) fn select_word(&mut self) {
        let mut words = self.text.split_word_bound_indices();
        let word = words.rfind(|(start, _)| *start <= self.caret);
        let (start, length) = word.map_or((0, 0), |(start, word)| (start, word.len()));
        self.select(start, start + length);
    }
}
