//! Breaks text into lines that fit a width.

use std::ops::Range;

use crate::Font;

impl Font {
    /// The lines of `text`, without their `\n`. They break after spaces, or else within a word.
    pub fn wrap(self, text: &str, width: u32) -> impl Iterator<Item = Range<usize>> {
        let mut next = Some(0);
        std::iter::from_fn(move || {
            let start = next.take()?;
            let (mut pen, mut after_space) = (0_u32, None);
            for (offset, character) in text[start..].char_indices() {
                let place = start + offset;
                if character == '\n' {
                    next = Some(place + 1);
                    return Some(start..place);
                }
                pen = pen.saturating_add(self.advance(character));
                if matches!(character, ' ' | '\t') {
                    after_space = Some(place + 1);
                } else if pen > width && offset > 0 {
                    return Some(start..*next.insert(after_space.unwrap_or(place)));
                }
            }
            Some(start..text.len())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_break_at_spaces_and_else_anywhere() {
        let font = Font::new("Courier", 20.0, false);
        let lines = |text: &'static str, letters| {
            let ranges = font.wrap(text, letters * font.advance('a'));
            ranges.map(|line| &text[line]).collect::<Vec<_>>()
        };
        assert_eq!(lines("one two three\n", 7), ["one two ", "three", ""]);
        assert_eq!(lines("жжжжж", 2), ["жж", "жж", "ж"]);
        assert_eq!(lines("ab", 0), ["a", "b"]);
    }
}
