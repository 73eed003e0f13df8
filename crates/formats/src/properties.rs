//! `.properties` files, which hold the phrases of a language: `key=value`, with Java's escapes.

use crate::text;

/// The keys and values, in order. A line that is neither is left out.
pub fn parse(bytes: &[u8]) -> Vec<(String, String)> {
    let text = text::decode(bytes);
    let lines = text.split(['\n', '\r']).map(str::trim_start);
    let pairs = (lines.filter(|line| !line.starts_with(['#', '!']))).filter_map(|line| {
        let (key, value) = line.split_once('=')?;
        Some((unescape(key.trim_end()), unescape(value.trim_start())))
    });
    pairs.collect()
}

fn unescape(text: &str) -> String {
    let (mut letters, mut units) = (text.chars(), Vec::new());
    while let Some(letter) = letters.next() {
        let letter = match (letter == '\\').then(|| letters.next()).flatten() {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('u') => {
                let digits = String::from_iter(letters.by_ref().take(4));
                units.extend(u16::from_str_radix(&digits, 16));
                continue;
            }
            escaped => escaped.unwrap_or(letter),
        };
        units.extend(&*letter.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16_lossy(&units)
}

#[cfg(test)]
mod tests {
    #[test]
    fn escapes_comments_and_line_ends() {
        let file = "\u{feff}a.b = One\\nTwo\\!\r\n# c=d\r\n\r\nwords\r\ne=\\u0414a=\\\"x\\\"";
        let wanted = [("a.b", "One\nTwo!"), ("e", "Дa=\"x\"")];
        assert_eq!(
            super::parse(file.as_bytes()),
            wanted.map(|(k, v)| (k.into(), v.into()))
        );
    }
}
