//! The menu's words in each language, and other people's words made safe to show.

use std::fmt::{Display, Write};

use tier::convars::ConVars;

const PLAIN_CHARACTERS: usize = 600;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    English,
    Russian,
}

/// In English and in Russian. `{0}` to `{9}` stand for what is filled in.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Text(pub &'static str, pub &'static str);

/// Declares a file's texts, and lists them as `TEXTS` for the tests.
macro_rules! texts {
    ($($visibility:vis $name:ident = $english:expr, $russian:expr;)*) => {
        $($visibility const $name: $crate::Text = $crate::Text($english, $russian);)*
        #[cfg(test)]
        pub const TEXTS: &[$crate::Text] = &[$($name),*];
    };
}

impl Language {
    pub fn of(convars: &ConVars) -> Self {
        match convars.text("gmod_language").eq_ignore_ascii_case("ru") {
            true => Self::Russian,
            false => Self::English,
        }
    }

    pub fn say(self, text: Text) -> &'static str {
        match self {
            Self::English => text.0,
            Self::Russian => text.1,
        }
    }

    /// What is filled in is not searched for further places.
    pub fn fill(self, text: Text, values: &[&dyn Display]) -> String {
        let mut parts = self.say(text).split('{');
        let mut filled = parts.next().unwrap_or_default().to_owned();
        for (number, rest) in parts.filter_map(|part| part.split_once('}')) {
            if let Some(value) = number.parse().ok().and_then(|it: usize| values.get(it)) {
                let _ = write!(filled, "{value}");
            }
            filled += rest;
        }
        filled
    }
}

/// One bounded line, with nothing that moves, hides or reorders the text around it.
pub fn plain(text: &str) -> String {
    let shown = |letter: char| match letter {
        '\n' | '\r' | '\t' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' => '\u{fffd}',
        '\u{2060}'..='\u{2069}' | '\u{feff}' => '\u{fffd}',
        _ if letter.is_control() => '\u{fffd}',
        _ => letter,
    };
    text.chars().take(PLAIN_CHARACTERS).map(shown).collect()
}
