//! Turns GLua into the Lua that LuaJIT reads, line for line.
//!
//! LuaJIT knows `!`, `!=`, `&&`, `||` and `continue` itself, which leaves C comments, one macro,
//! and that `continue` may not be a name.

use memchr::memmem;

/// Raise it when a translation changes, for some are cached.
pub(crate) const VERSION: u32 = 1;
const MACRO: &[u8] = b"DEFINE_BASECLASS";
const EXPANSION: &[u8] = b"local BaseClass = baseclass.Get";
/// It can only be a statement, whereas LuaJIT takes the bare word for a name too.
const RESERVED: &[u8] = b"do continue end";

fn name_length(text: &[u8]) -> usize {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || **byte > 127;
    text.iter().take_while(is_name).count()
}

pub(crate) fn translate(source: &[u8]) -> Vec<u8> {
    let mut lua = Vec::with_capacity(source.len());
    let source = expand_macro(source);
    let mut rest = source.as_slice();
    while !rest.is_empty() {
        let (length, is_c_comment) = next_piece(rest);
        let (piece, after) = rest.split_at(length.max(name_length(rest)).min(rest.len()));
        if piece == b"continue" {
            lua.extend_from_slice(RESERVED);
        } else if is_c_comment {
            // Spaces keep the neighbours apart, and `\n\r` from counting as one line.
            let blank = |&byte| if is_line_end(byte) { byte } else { b' ' };
            lua.extend(piece.iter().map(blank));
        } else {
            lua.extend_from_slice(piece);
        }
        rest = after;
    }
    lua
}

/// The strings, the signs and the names of a script, without its comments. A name comes with those
/// that dots join to it.
pub(crate) fn tokens(source: &[u8]) -> Vec<String> {
    let (mut tokens, mut rest) = (Vec::<String>::new(), source);
    while !rest.is_empty() {
        let (piece, is_c_comment) = next_piece(rest);
        let name = name_length(rest);
        let signs = 1 + usize::from(matches!(rest, [b'.', b'.', ..] | [b'=', b'=', ..]));
        let (token, after) = rest.split_at(piece.max(name).max(signs).min(rest.len()));
        let (token, is_comment) = (String::from_utf8_lossy(token), token.starts_with(b"--"));
        match tokens.as_mut_slice() {
            _ if is_c_comment || is_comment || token.trim().is_empty() => {}
            [.., last] if token == "." || name > 0 && last.ends_with('.') && last != ".." => {
                *last += &token;
            }
            _ => tokens.push(token.into_owned()),
        }
        rest = after;
    }
    tokens
}

/// The macro is replaced blindly, even inside strings.
fn expand_macro(source: &[u8]) -> Vec<u8> {
    let mut expanded = Vec::with_capacity(source.len());
    let mut done = 0;
    for at in memmem::find_iter(source, MACRO) {
        expanded.extend_from_slice(&source[done..at]);
        expanded.extend_from_slice(EXPANSION);
        done = at + MACRO.len();
    }
    expanded.extend_from_slice(&source[done..]);
    expanded
}

/// The length of the comment, string or single byte that `text` starts with.
fn next_piece(text: &[u8]) -> (usize, bool) {
    let line = || text.iter().take_while(|&&byte| !is_line_end(byte)).count();
    match text {
        [b'/', b'/', ..] => (line(), true),
        // One that never ends is left for LuaJIT to report.
        [b'/', b'*', body @ ..] => match memmem::find(body, b"*/") {
            Some(end) => (end + 4, true),
            None => (text.len(), false),
        },
        [b'-', b'-', body @ ..] => (long_bracket(body).map_or_else(line, |n| n + 2), false),
        [quote @ (b'"' | b'\''), body @ ..] => (1 + quoted(body, *quote), false),
        _ => (long_bracket(text).unwrap_or(1), false),
    }
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// The length of the `[==[ … ]==]` that `text` starts with.
fn long_bracket(text: &[u8]) -> Option<usize> {
    let level = text.strip_prefix(b"[")?.iter().position(|&b| b != b'=')?;
    let body = text[level + 1..].strip_prefix(b"[")?;
    let closer = [b"]", &text[1..=level], b"]"].concat();
    Some(memmem::find(body, &closer).map_or(text.len(), |end| end + 2 * closer.len()))
}

/// The length of a string's body, with its closing quote.
fn quoted(body: &[u8], quote: u8) -> usize {
    let mut length = 0;
    while let Some(&byte) = body.get(length) {
        length += if byte == b'\\' { 2 } else { 1 };
        if byte == quote {
            break;
        }
    }
    length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn comments_go_and_strings_stay() {
        for (glua, lua) in [
            ("a//[[b\nc", "a     \nc"),
            ("a/*\"\r\n*/b", "a   \r\n  b"),
            ("'\\'//' [=[]]/*]=]//", "'\\'//' [=[]]/*]=]  "),
            ("--/*\n--[[//\n]]/**/", "--/*\n--[[//\n]]    "),
            ("a /* open", "a /* open"),
            ("[[ \"\\", "[[ \"\\"),
            ("\"\\", "\"\\"),
        ] {
            assert_eq!(translate(glua.as_bytes()), lua.as_bytes(), "{glua}");
        }
    }
}
