//! JSON as scripts use it, read a token at a time and without recursion.
//!
//! Lua's strings are bytes, and scripts store any bytes in JSON, which the usual parsers refuse.

use std::borrow::Cow;

use crate::{Error, Result};

#[derive(Debug, Clone, PartialEq)]
pub enum Token<'a> {
    Null,
    Bool(bool),
    Number(f64),
    /// In an object, every other one is a key.
    Text(Cow<'a, [u8]>),
    Array,
    Object,
    /// Of the innermost array or object.
    End,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Expect {
    #[default]
    Value,
    /// An array or an object has just begun.
    First,
    Colon,
    Comma,
}

/// A place in a text, which each call is given anew.
#[derive(Debug, Default)]
pub struct Reader {
    position: usize,
    /// The brackets that will close what is open.
    closers: Vec<u8>,
    expect: Expect,
}

impl Reader {
    /// `None` after the outermost value.
    pub fn next<'a>(&mut self, text: &'a [u8]) -> Result<Option<Token<'a>>> {
        if self.position == 0 && text.starts_with(b"\xef\xbb\xbf") {
            self.position = 3;
        }
        let (closer, next) = (self.closers.last().copied(), self.peek(text));
        match (self.expect, next) {
            (Expect::Comma, None | Some(0)) if closer.is_none() => return Ok(None),
            (Expect::First | Expect::Comma, Some(_)) if next == closer => {
                (self.position, self.expect) = (self.position + 1, Expect::Comma);
                self.closers.pop();
                return Ok(Some(Token::End));
            }
            (Expect::Comma, Some(b',')) if closer.is_some() => self.position += 1,
            (Expect::Colon, Some(b':')) => self.position += 1,
            (Expect::Comma | Expect::Colon, _) => return Err(self.unexpected()),
            (Expect::First | Expect::Value, _) => {}
        }
        let is_key = closer == Some(b'}') && self.expect != Expect::Colon;
        self.expect = if is_key { Expect::Colon } else { Expect::Comma };
        let token = match self.peek(text) {
            Some(b'"') => self.text(text),
            Some(_) if !is_key => self.value(&text[self.position..]),
            _ => None,
        };
        token.map(Some).ok_or_else(|| self.unexpected())
    }

    fn unexpected(&self) -> Error {
        Error::new("JSON", format!("is malformed at byte {}", self.position))
    }

    fn peek(&mut self, text: &[u8]) -> Option<u8> {
        let rest = text.get(self.position..)?.trim_ascii_start();
        self.position = text.len() - rest.len();
        rest.first().copied()
    }

    fn value(&mut self, rest: &[u8]) -> Option<Token<'static>> {
        let (length, token) = match rest {
            [b'[', ..] => (1, self.open(b']', Token::Array)),
            [b'{', ..] => (1, self.open(b'}', Token::Object)),
            _ if rest.starts_with(b"null") => (4, Token::Null),
            _ if rest.starts_with(b"true") => (4, Token::Bool(true)),
            _ if rest.starts_with(b"false") => (5, Token::Bool(false)),
            _ => {
                let is_numeric = |byte: &&u8| byte.is_ascii_digit() || b"+-.eE".contains(byte);
                let digits = &rest[..rest.iter().take_while(is_numeric).count()];
                let number = str::from_utf8(digits).ok()?.parse().ok()?;
                (digits.len(), Token::Number(number))
            }
        };
        self.position += length;
        Some(token)
    }

    fn open(&mut self, closer: u8, token: Token<'static>) -> Token<'static> {
        self.closers.push(closer);
        self.expect = Expect::First;
        token
    }

    fn text<'a>(&mut self, text: &'a [u8]) -> Option<Token<'a>> {
        let (mut rest, mut unescaped) = (&text[self.position + 1..], Vec::new());
        loop {
            let plain = rest.split_off(..memchr::memchr2(b'"', b'\\', rest)?)?;
            if *rest.split_off_first()? == b'"' {
                self.position = text.len() - rest.len();
                return Some(Token::Text(match unescaped.is_empty() {
                    true => plain.into(),
                    false => [&unescaped, plain].concat().into(),
                }));
            }
            unescaped.extend(plain);
            let letter = match *rest.split_off_first()? {
                b'u' => code_point(&mut rest)?,
                b'b' => '\x08',
                b'f' => '\x0c',
                b'n' => '\n',
                b'r' => '\r',
                b't' => '\t',
                same @ (b'"' | b'\\' | b'/') => same.into(),
                _ => return None,
            };
            unescaped.extend(letter.encode_utf8(&mut [0; 4]).bytes());
        }
    }
}

/// What follows `\u`, with the second half of a surrogate pair.
fn code_point(rest: &mut &[u8]) -> Option<char> {
    let unit = |digits: &[u8]| u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok();
    let first = unit(rest.split_off(..4)?)?;
    let second = (rest.strip_prefix(b"\\u")).and_then(|next| unit(next.get(..4)?));
    let letter = char::decode_utf16([first].into_iter().chain(second)).next()?;
    let letter = letter.unwrap_or(char::REPLACEMENT_CHARACTER);
    *rest = &rest[(letter.len_utf16() - 1) * 6..];
    Some(letter)
}

/// A string in quotes. Bytes above 127 stay as they are.
pub fn quote(text: &[u8]) -> Vec<u8> {
    let mut quoted = vec![b'"'];
    for &byte in text {
        match byte {
            b'"' | b'\\' => quoted.extend([b'\\', byte]),
            b'\n' => quoted.extend(b"\\n"),
            b'\r' => quoted.extend(b"\\r"),
            b'\t' => quoted.extend(b"\\t"),
            ..b' ' => quoted.extend(format!("\\u{byte:04X}").bytes()),
            _ => quoted.push(byte),
        }
    }
    quoted.push(b'"');
    quoted
}

#[cfg(test)]
mod tests {
    use super::Token::*;
    use super::*;

    fn tokens(text: &[u8]) -> Result<Vec<Token<'_>>> {
        let mut reader = Reader::default();
        std::iter::from_fn(|| reader.next(text).transpose()).collect()
    }

    #[test]
    fn tokens_come_in_order() {
        let text = br#" {"a" : [1.5e1, true, null, {}], "\ud83d\ude00\u00e9\n": ""} "#;
        let key = |text: &'static str| Text(text.as_bytes().into());
        let array = [Array, Number(15.0), Bool(true), Null, Object, End, End];
        let wanted = [
            &[Object, key("a")],
            &array[..],
            &[key("😀é\n"), key(""), End],
        ];
        assert_eq!(tokens(text).unwrap(), wanted.concat());
    }

    #[test]
    fn malformed_texts_are_refused() {
        for text in r#"|[|[1,]|[1 2]|{1:2}|{"a"}|{"a":}|[}|[]]|"\x"|"a|1,2|[-]"#.split('|') {
            assert!(tokens(text.as_bytes()).is_err(), "{text}");
        }
    }

    #[test]
    fn any_bytes_survive_quoting() {
        let bytes = Vec::from_iter(0..=u8::MAX);
        assert_eq!(
            tokens(&quote(&bytes)).unwrap(),
            [Text(bytes.clone().into())]
        );
    }
}
