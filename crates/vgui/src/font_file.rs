//! Font files from the mounts: which family each holds, and the faces that are in use.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, OnceLock, PoisonError};

use swash::{FontRef, StringId};

use crate::shaping::{Face, Metrics, Outline, Source};

/// Faces stay loaded for the life of the process, so their number and size are bounded.
const FACE_LIMIT: usize = 256;
const BYTE_LIMIT: usize = 192 << 20;
/// The size of the largest font file.
pub const FONT_FILE_LIMIT: usize = 32 << 20;
/// From this weight on, text is bold.
pub const BOLD_WEIGHT: u16 = 600;

pub(crate) struct Loaded {
    pub font: FontRef<'static>,
    pub metrics: Metrics,
}

static LOADED: [OnceLock<Loaded>; FACE_LIMIT] = [const { OnceLock::new() }; FACE_LIMIT];

/// A font file that has been loaded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct FontFile(u8);

impl FontFile {
    /// `None` if it is no usable font, or too many are loaded. The same bytes are loaded once.
    pub fn load(bytes: &[u8]) -> Option<Self> {
        static KNOWN: Mutex<Vec<(u64, usize)>> = Mutex::new(Vec::new());
        let (ascent, line) = line_of(parse(bytes)?)?;
        let mut hasher = DefaultHasher::new();
        bytes.hash(&mut hasher);
        let key = (hasher.finish(), bytes.len());
        let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(place) = known.iter().position(|it| *it == key) {
            return Some(Self(place as u8));
        }
        let held: usize = known.iter().map(|(_, size)| size).sum();
        let slot = LOADED.get(known.len());
        let slot = slot.filter(|_| held + bytes.len() <= BYTE_LIMIT)?;
        let (file, font) = (Self(known.len() as u8), parse(bytes.to_vec().leak())?);
        let ascii = std::array::from_fn(|code| {
            let own = Outline::shape(font, Source::File(file), code as u8 as char);
            own.unwrap_or_else(|| Face::Sans.metrics().ascii[code])
        });
        let metrics = Metrics {
            ascent,
            line,
            ascii,
        };
        slot.get_or_init(|| Loaded { font, metrics });
        known.push(key);
        Some(file)
    }

    pub(crate) fn loaded(self) -> &'static Loaded {
        let loaded = LOADED[usize::from(self.0)].get();
        loaded.expect("only `load` makes a font file")
    }
}

fn parse(bytes: &[u8]) -> Option<FontRef<'_>> {
    FontRef::from_index(bytes, 0).filter(|_| bytes.len() <= FONT_FILE_LIMIT)
}

/// The ascent and the height of a line, in ems. Windows, which scripts lay out for, takes them from
/// bytes 74 to 78 of the `OS/2` table.
fn line_of(font: FontRef<'_>) -> Option<(f32, f32)> {
    let whole = font.metrics(&[]);
    let table = font.table(swash::tag_from_bytes(b"OS/2"));
    let windows = table.and_then(|table| table.get(74..78)).map(|it| {
        [0, 2].map(|at| f32::from(i16::from_be_bytes([it[at], it[at + 1]]).unsigned_abs()))
    });
    let em = f32::from(whole.units_per_em);
    let lines = windows.into_iter().chain([[whole.ascent, whole.descent]]);
    let mut lines = lines.map(|[up, down]| (up / em, (up + down) / em));
    lines.find(|(ascent, line)| (0.25..8.0).contains(line) && (0.0..=*line).contains(ascent))
}

/// What a font file says of itself.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Member {
    pub path: String,
    pub is_bold: bool,
    pub is_italic: bool,
    /// In lower case.
    families: Vec<String>,
    full_names: Vec<String>,
    weight: u16,
    is_condensed: bool,
}

/// The font files that scripts can name.
#[derive(Debug, Default)]
pub struct Catalogue(Vec<Member>);

impl Catalogue {
    /// False if it is no usable font.
    pub fn add(&mut self, path: &str, bytes: &[u8]) -> bool {
        let Some(font) = parse(bytes).filter(|&font| line_of(font).is_some()) else {
            return false;
        };
        let names = |wanted: &[StringId]| {
            let strings = font.localized_strings().take(1024);
            let strings = strings.filter(|it| wanted.contains(&it.id())).take(16);
            let text = |it: swash::LocalizedString<'_>| it.chars().take(128).collect::<String>();
            strings.map(|it| text(it).to_lowercase()).collect()
        };
        let looks = font.attributes();
        self.0.push(Member {
            path: path.into(),
            is_bold: looks.weight().0 >= BOLD_WEIGHT,
            is_italic: looks.style() != swash::Style::Normal,
            families: names(&[StringId::Family]),
            full_names: names(&[StringId::Full, StringId::PostScript]),
            weight: looks.weight().0,
            is_condensed: looks.stretch() != swash::Stretch::NORMAL,
        });
        true
    }

    /// The nearest member of a family, or else the font that has this full name or file name.
    pub fn choose(&self, name: &str, bold: bool, italic: bool) -> Option<&Member> {
        let name = name.trim().to_lowercase();
        let family = self.0.iter().filter(|it| it.families.contains(&name));
        let nearest = family.min_by_key(|it| {
            let distance = it.weight.abs_diff(if bold { 700 } else { 400 });
            (it.is_italic != italic, it.is_condensed, distance)
        });
        nearest.or_else(|| {
            self.0.iter().find(|it| {
                let file = it.path.rsplit('/').next().unwrap_or_default();
                let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
                it.full_names.contains(&name) || file == name || stem == name
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Font;

    #[test]
    fn a_family_gives_its_nearest_member() {
        let mut catalogue = Catalogue::default();
        assert!(catalogue.add("fonts/b.ttf", dejavu::sans_mono::bold()));
        assert!(catalogue.add("fonts/r.ttf", dejavu::sans_mono::regular()));
        assert!(!catalogue.add("fonts/x.ttf", b"not a font"));
        let path = |name, bold| catalogue.choose(name, bold, true).map(|it| &*it.path);
        assert_eq!(path("DejaVu Sans Mono", false), Some("fonts/r.ttf"));
        assert_eq!(path("dejavu sans mono", true), Some("fonts/b.ttf"));
        assert_eq!(path("DejaVu Sans Mono Bold", false), Some("fonts/b.ttf"));
        assert_eq!(path("Arial", false), None);
    }

    #[test]
    fn a_file_sets_its_own_text_and_borrows_what_it_lacks() {
        let file = FontFile::load(dejavu::sans_mono::regular()).unwrap();
        assert_eq!(FontFile::load(dejavu::sans_mono::regular()), Some(file));
        let font = Font::of_file(file, 20.0);
        assert_eq!(font.measure("iiж"), font.measure("WWW"));
        assert_eq!(font.advance('א'), Font::new("", 20.0, false).advance('א'));
    }

    #[test]
    fn a_damaged_file_is_refused_or_drawn_within_bounds() {
        let whole = dejavu::sans_mono::regular();
        for seed in 1..24_usize {
            let mut bytes = whole[..whole.len() / (1 + seed % 3)].to_vec();
            for place in (seed * 13..bytes.len()).step_by(seed * 31) {
                bytes[place] ^= 0xa5;
            }
            let fonts = FontFile::load(&bytes).map(|file| Font::of_file(file, 255.0));
            for (_, glyph) in fonts.iter().flat_map(|font| font.layout("Ag&é")) {
                let size = glyph.rasterise().map_or([0; 2], |bitmap| bitmap.size);
                assert!(size[0] <= 1100 && size[1] <= 1100);
            }
        }
    }
}
