//! The one spelling under which a file is known, and patterns over such names.

use std::borrow::Cow;

/// A path in lower case with forward slashes, and without `.`, `..` or a slash at either end.
///
/// `None` if it climbs out of the tree or holds a control character. The root is the empty string.
pub fn normalize(path: &str) -> Option<Cow<'_, str>> {
    if is_normal(path) {
        return Some(Cow::Borrowed(path));
    }
    if path.contains(char::is_control) {
        return None;
    }
    let mut normal = String::with_capacity(path.len());
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if normal.is_empty() => return None,
            ".." => normal.truncate(normal.rfind('/').unwrap_or(0)),
            _ => {
                if !normal.is_empty() {
                    normal.push('/');
                }
                normal.extend(part.chars().flat_map(char::to_lowercase));
            }
        }
    }
    Some(Cow::Owned(normal))
}

fn is_normal(path: &str) -> bool {
    let mut previous = b'/';
    let plain = path.bytes().all(|byte| {
        let starts_part = std::mem::replace(&mut previous, byte) == b'/';
        match byte {
            b'/' | b'.' => !starts_part,
            b'A'..=b'Z' | b'\\' => false,
            _ => (b' '..=b'~').contains(&byte),
        }
    });
    plain && previous != b'/'
}

/// A normal path's folder and its last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// What the paths inside a folder start with.
pub(crate) fn prefix(folder: &str) -> String {
    match folder {
        "" => String::new(),
        _ => format!("{folder}/"),
    }
}

/// Matches one name against `*` and `?`. As on Windows, `*.*` is every name.
pub fn matches(pattern: &str, name: &str) -> bool {
    if pattern == "*.*" {
        return true;
    }
    let (mut pattern, mut name) = (pattern.chars(), name.chars());
    let mut retry: Option<(std::str::Chars<'_>, std::str::Chars<'_>)> = None;
    loop {
        let wanted = pattern.next();
        if wanted == Some('*') {
            retry = Some((pattern.clone(), name.clone()));
            continue;
        }
        match (wanted, name.next()) {
            (None, None) => return true,
            (Some(wanted), Some(found)) if wanted == '?' || wanted == found => continue,
            _ => {}
        }
        // Let the last star take one more character.
        let Some((after_star, rest)) = &mut retry else {
            return false;
        };
        if rest.next().is_none() {
            return false;
        }
        (pattern, name) = (after_star.clone(), rest.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_meet() {
        for spelling in ["Ünï/b.vmt", "\\ÜNÏ\\\\B.VMT", "./ünï/x/../b.vmt/"] {
            assert_eq!(normalize(spelling).as_deref(), Some("ünï/b.vmt"));
        }
        assert_eq!(normalize("/").as_deref(), Some(""));
    }

    #[test]
    fn no_path_climbs_out() {
        for path in ["..", "../a", "a/../../b", "a\\..\\..\\b", "a\0b", "a\nb"] {
            assert_eq!(normalize(path), None, "{path:?}");
        }
    }

    #[test]
    fn wildcards() {
        assert!(matches("*.lua", "a.b.lua") && matches("cl_*.l?a", "cl_.lua"));
        assert!(matches("*", "") && matches("*.*", "folder") && matches("a*b*c", "abbcbc"));
        assert!(!matches("*.lua", "a.luac") && !matches("?", "") && !matches("a*b", "ac"));
    }
}
