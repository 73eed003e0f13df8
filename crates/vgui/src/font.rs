//! Measures, lays out and rasterises text.
//!
//! As in Source, glyphs advance by whole pixels and are not kerned, so widths add up.

use std::ops::RangeInclusive;

use shm_protocol::scene;
use swash::scale::image::Content;

use crate::shaping::{Face, Outline, Shaped};
use crate::{FontFile, Style};

/// Line heights in pixels. Source's limit is the same.
const HEIGHTS: RangeInclusive<f32> = 4.0..=255.0;
const TAB: &str = "    ";
/// Shaping takes more than linear time, so longer text is shaped in pieces of this many bytes.
const LONGEST_RUN: usize = 1024;
/// Parts of the family names that stand for a fixed-width or a heavy face.
const MONO_NAMES: [&str; 5] = ["mono", "courier", "consol", "fixed", "terminal"];
const BOLD_NAMES: [&str; 5] = ["bold", "black", "heavy", "impact", "coolvetica"];

/// A face at a size.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Font {
    face: Face,
    height: u8,
    style: Style,
}

/// One character's shape in a font: the key of a glyph cache.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Glyph {
    font: Font,
    outline: Outline,
    /// Pixels above the baseline, for a mark.
    rise: i16,
}

/// A rasterised glyph.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bitmap {
    /// From the pen, which is at the top of the line, to the bitmap's top left corner.
    pub offset: [i32; 2],
    pub size: [u32; 2],
    /// One byte a pixel, row by row.
    pub coverage: Vec<u8>,
}

impl Font {
    /// The substitute for any family. `size` is the height of a line in pixels, and is clamped.
    pub fn new(family: &str, size: f32, bold: bool) -> Self {
        let family = family.to_ascii_lowercase();
        let is_one_of = |names: &[&str]| names.iter().any(|name| family.contains(name));
        let face = if family == "marlett" {
            Face::Marlett
        } else if is_one_of(&MONO_NAMES) {
            Face::Mono
        } else if bold || is_one_of(&BOLD_NAMES) {
            Face::Bold
        } else {
            Face::Sans
        };
        Self::sized(face, size)
    }

    pub fn of_file(file: FontFile, size: f32) -> Self {
        Self::sized(Face::File(file), size)
    }

    /// The realm and the renderer both go by this. `file` is what the description names, if it loads.
    pub fn described(font: &scene::Font, file: Option<FontFile>) -> Self {
        let substitute = || Self::new(&font.family, font.size, font.bold);
        let plain = file.map_or_else(substitute, |file| Self::of_file(file, font.size));
        let style = Style {
            slanted: font.italic,
            thickened: font.bold && matches!(plain.face, Face::File(_) | Face::Mono),
            aliased: font.aliased,
            blur: font.blur,
            scanlines: font.scanlines,
        };
        Self { style, ..plain }
    }

    fn sized(face: Face, size: f32) -> Self {
        // `max` and `min`, unlike `clamp`, replace NaN.
        let height = size.round().max(*HEIGHTS.start()).min(*HEIGHTS.end()) as u8;
        Self {
            face,
            height,
            style: Style::default(),
        }
    }

    /// The height of a line, in pixels.
    pub fn height(self) -> u32 {
        self.height.into()
    }

    /// From the top of a line to its baseline, in pixels.
    pub fn ascent(self) -> i32 {
        (self.face.metrics().ascent * self.em()).round() as i32
    }

    /// The width and height of `text` in pixels. Each `\n` starts a line.
    pub fn measure(self, text: &str) -> [u32; 2] {
        text.split('\n').fold([0, 0], |[width, height], line| {
            [
                width.max(self.width(line)),
                height.saturating_add(self.height()),
            ]
        })
    }

    /// How far a character moves the pen when it stands alone, in pixels.
    pub fn advance(self, character: char) -> u32 {
        self.width(character.encode_utf8(&mut [0; 4]))
    }

    /// The visible glyphs of one line from left to right, each with its distance from the left edge.
    pub fn layout(self, line: &str) -> impl Iterator<Item = (u32, Glyph)> {
        let (mut pen, em) = (0u32, self.em());
        self.shaped(line).filter_map(move |shaped| {
            let [right, up] = shaped.offset.map(|ems| (ems * em).round());
            let x = pen.saturating_add_signed(right as i32);
            pen = pen.saturating_add((shaped.advance * em).round() as u32);
            let glyph = Glyph {
                font: self,
                outline: shaped.outline?,
                rise: up as i16,
            };
            Some((x, glyph))
        })
    }

    /// Of one line, in pixels.
    pub fn width(self, line: &str) -> u32 {
        let em = self.em();
        let advances = (self.shaped(line)).map(|glyph| (glyph.advance * em).round() as u32);
        advances.fold(0, u32::saturating_add)
    }

    fn em(self) -> f32 {
        f32::from(self.height) / self.face.metrics().line
    }

    fn shaped(self, line: &str) -> impl Iterator<Item = Shaped> {
        let ascii = &self.face.metrics().ascii;
        runs(line).flat_map(move |run| {
            let (plain, shaped) = match run.is_ascii() {
                true => (run, None),
                false => ("", Some(self.face.shape(run))),
            };
            let shaped = (shaped.into_iter()).flat_map(|all| (0..all.len()).map(move |at| all[at]));
            (plain.bytes().map(|code| ascii[usize::from(code)])).chain(shaped)
        })
    }
}

/// Whether a path is that of a font file, by its extension.
pub fn is_font_file(path: &str) -> bool {
    [".ttf", ".otf", ".ttc"].iter().any(|it| path.ends_with(it))
}

/// The pieces of a line that can be shaped. Tabs become spaces. Other controls are dropped, and so
/// are those of direction, by which a name could turn the words after it around.
fn runs(mut line: &str) -> impl Iterator<Item = &str> {
    let is_break = |it: char| {
        it.is_control() || matches!(it, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    std::iter::from_fn(move || {
        let first = line.chars().next()?;
        if is_break(first) {
            line = &line[first.len_utf8()..];
            return Some(if first == '\t' { TAB } else { "" });
        }
        let longest = &line[..line.floor_char_boundary(LONGEST_RUN)];
        let (run, rest) = line.split_at(longest.find(is_break).unwrap_or(longest.len()));
        line = rest;
        Some(run)
    })
}

impl Glyph {
    /// `None` for a glyph with no outline.
    pub fn rasterise(self) -> Option<Bitmap> {
        let image = self.outline.rasterise(self.font.em(), self.font.style)?;
        let baseline = self.font.ascent() - i32::from(self.rise);
        let place = image.placement;
        let coverage = match image.content {
            Content::Mask => image.data,
            _ => image.data.chunks_exact(4).map(|texel| texel[3]).collect(),
        };
        let bitmap = (!coverage.is_empty()).then_some(Bitmap {
            offset: [place.left, baseline - place.top],
            size: [place.width, place.height],
            coverage,
        });
        bitmap.map(|bitmap| self.font.style.apply(bitmap))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn families_get_a_substitute_of_their_kind() {
        let width = |family, bold, text| Font::new(family, 20.0, bold).measure(text)[0];
        assert_eq!(
            width("Courier New", false, "iiii"),
            width("Lucida Console", false, "WWWW")
        );
        assert!(width("Roboto", false, "iiii") < width("Roboto", false, "WWWW"));
        assert!(width("Roboto", false, "Health") < width("Roboto", true, "Health"));
    }

    #[test]
    fn sizes_are_clamped() {
        let heights = [f32::NAN, -3.0, 13.4, 1e30].map(|size| Font::new("", size, false).height());
        assert_eq!(heights, [4, 4, 13, 255]);
    }

    #[test]
    fn measuring_agrees_with_the_layout() {
        let font = Font::new("Arial", 16.0, false);
        let (last, _) = font.layout("Привет,\tworld").last().unwrap();
        let width = last + font.advance('d');
        assert_eq!(font.measure("a\nПривет,\tworld"), [width, 32]);
        assert_eq!(font.measure(""), [0, 16]);
    }

    #[test]
    fn a_glyph_lies_within_its_line() {
        let (_, glyph) = Font::new("", 32.0, false).layout("g").next().unwrap();
        let bitmap = glyph.rasterise().unwrap();
        assert!(bitmap.offset[1] > 0 && bitmap.offset[1] + bitmap.size[1] as i32 <= 33);
        assert!(bitmap.coverage.contains(&255));
    }

    fn glyphs(text: &str) -> Vec<Glyph> {
        let layout = Font::new("", 24.0, false).layout(text);
        layout.map(|(_, glyph)| glyph).collect()
    }

    #[test]
    fn ascii_is_set_as_the_shaper_sets_it() {
        let (font, ascii) = (Font::new("", 24.0, false), "AVfi.To=>1");
        let shaped: Vec<_> = font.layout(&format!("{ascii}é")).collect();
        assert_eq!(
            shaped[..ascii.len()],
            font.layout(ascii).collect::<Vec<_>>()
        );
    }

    #[test]
    fn text_is_shaped_and_ordered() {
        assert_eq!(glyphs("e\u{301}"), glyphs("é"));
        assert_eq!(
            glyphs("aאב"),
            [glyphs("a"), glyphs("ב"), glyphs("א")].concat()
        );
        // The initial, medial and final forms of one letter, and that which stands alone.
        let forms = [glyphs("ببب"), glyphs("ب")].concat();
        assert_eq!(std::collections::HashSet::<_>::from_iter(forms).len(), 4);
    }

    #[test]
    fn chinese_japanese_and_korean_come_from_the_system() {
        let missing = glyphs("\u{10fffd}");
        for character in ["中", "あ", "한"] {
            let found = glyphs(character);
            assert_ne!(
                found, missing,
                "install a CJK font, such as fonts-wqy-microhei"
            );
            assert!(found[0].rasterise().unwrap().size[0] > 12);
        }
    }

    #[test]
    fn any_text_can_be_measured() {
        let font = Font::new("", 12.0, false);
        font.measure("a\u{2029}א\u{85}b\u{1c}ب\u{202e}\u{2066}\0\u{301}\u{200d}");
        assert_eq!(font.measure(&"ж".repeat(3000))[0], 3000 * font.advance('ж'));
    }

    #[test]
    fn no_character_turns_the_text_after_it_around() {
        let turned = glyphs("a\u{202e}bc\u{2067}d\x1be");
        assert_eq!(turned, glyphs("abcde"));
    }

    #[test]
    fn unchanged_text_allocates_nothing() {
        let font = Font::new("", 12.0, false);
        let measure = |text| assert!(font.layout(text).count() > 0 && font.measure(text)[0] > 0);
        measure("Здоровье 中");
        let counted = allocation_counter::measure(|| {
            measure("Здоровье 中");
            measure("never seen before");
        });
        assert_eq!(counted.count_total, 0);
    }
}
