//! Keeps a stranger's text from doing anything but being read.

use std::fmt::Write;

/// Whether a character drives a terminal, breaks a line or turns the text after it around.
pub fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// One line of at most `limit` bytes, with a space for each run of active characters.
pub fn plain(text: &str, limit: usize) -> String {
    let pieces = text.split(is_active).filter(|piece| !piece.is_empty());
    let line = Vec::from_iter(pieces).join(" ");
    let line = line.trim_start();
    line[..line.floor_char_boundary(limit)].trim_end().into()
}

/// JSON of the same value that is safe to print: JSON itself escapes only what is below a space.
pub fn escape_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        if character > ' ' && is_active(character) {
            let _ = write!(escaped, "\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_active_goes_and_all_else_stays() {
        let text = "\x01 <b>\"я\";\r\n\x1b[2J\u{9b}\u{202e}שלום\u{2029}";
        assert_eq!(plain(text, 99), "<b>\"я\"; [2J שלום");
        assert_eq!(plain("a яя", 3), "a");
        assert_eq!(
            escape_json("[\n\"я\x7f\u{9b}\u{2066}\"]"),
            "[\n\"я\\u007f\\u009b\\u2066\"]"
        );
    }
}
