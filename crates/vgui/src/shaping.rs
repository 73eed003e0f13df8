//! Turns runs of text into glyphs, in ems, so that one result serves every size.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, OnceLock, PoisonError};

use cosmic_text::fontdb;
use cosmic_text::{
    Attrs, AttrsList, Family, FeatureTag, FontFeatures, FontSystem, Hinting, ShapeLine, Shaping,
    Weight, Wrap,
};
use swash::FontRef;
use swash::scale::image::Image;
use swash::scale::{Render, ScaleContext};
use swash::zeno::{Angle, Transform};

use crate::{FontFile, Style, fallback};

/// Bytes of text that are remembered, in each of two generations.
const REMEMBERED: usize = 1 << 17;
/// Large enough that whole pixels tell glyphs apart.
const LAYOUT_SIZE: f32 = 2048.0;
/// Pixels from its origin that a glyph may reach.
const FURTHEST: f32 = 512.0;
/// Windows' font of window buttons: its letters, and the characters that look like them.
const MARLETT: [&str; 2] = ["0123456789abhinrtuvw", "▁□❐◂▸▴▾▾▸▾✓✓••●✕▴▾▴◂"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Face {
    Sans,
    Bold,
    Mono,
    Marlett,
    File(FontFile),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    Shaper(fontdb::ID),
    /// The shaper does not know these, so that they never stand in for another font.
    File(FontFile),
}

/// One glyph of one font file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Outline(Source, u16);

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Shaped {
    /// `None` for white space.
    pub outline: Option<Outline>,
    pub advance: f32,
    /// To the right and up.
    pub offset: [f32; 2],
}

pub(crate) struct Metrics {
    pub ascent: f32,
    pub line: f32,
    /// ASCII needs no shaping, so a changing number costs no allocation.
    pub ascii: [Shaped; 128],
}

impl Face {
    const ALL: [Self; 3] = [Self::Sans, Self::Bold, Self::Mono];

    /// The condensed faces are as wide as the Tahoma and Roboto that scripts lay out for.
    fn family_and_file(self) -> (&'static str, &'static [u8]) {
        match self {
            Self::Bold => ("bold", dejavu::sans_condensed::bold()),
            Self::Mono => ("mono", dejavu::sans_mono::regular()),
            _ => ("sans", dejavu::sans_condensed::regular()),
        }
    }

    pub fn metrics(self) -> &'static Metrics {
        static KNOWN: [OnceLock<Metrics>; 4] = [const { OnceLock::new() }; 4];
        let place = match self {
            Self::File(file) => return &file.loaded().metrics,
            _ => Self::ALL.iter().position(|it| *it == self).unwrap_or(3),
        };
        KNOWN[place].get_or_init(|| {
            let mut shaper = shaper();
            let id = shaper.built_in[place % Self::ALL.len()];
            let font = shaper.fonts.get_font(id, Weight::NORMAL);
            let font = font.expect("the built-in faces are valid");
            let (font, whole) = (font.as_swash(), font.as_swash().metrics(&[]));
            let em = f32::from(whole.units_per_em);
            let glyph = |code| {
                let letter = code as u8 as char;
                let mut symbols = MARLETT[0].chars().zip(MARLETT[1].chars());
                let symbol = symbols.find(|it| it.0 == letter && self == Self::Marlett);
                Outline::shape(font, Source::Shaper(id), symbol.map_or(letter, |it| it.1))
            };
            Metrics {
                ascent: whole.ascent / em,
                line: (whole.ascent + whole.descent) / em,
                ascii: std::array::from_fn(|code| glyph(code).unwrap_or_default()),
            }
        })
    }

    /// From left to right. `run` holds no control character or paragraph separator.
    pub fn shape(self, run: &str) -> Arc<[Shaped]> {
        let shaper = &mut *shaper();
        if let Some(known) = shaper.recent.get(&self).and_then(|runs| runs.get(run)) {
            return Arc::clone(known);
        }
        let older = shaper
            .older
            .get_mut(&self)
            .and_then(|runs| runs.remove_entry(run));
        let (run, glyphs) = older.unwrap_or_else(|| (run.into(), shaper.shape(self, run)));
        shaper.recent_bytes += run.len();
        if shaper.recent_bytes > REMEMBERED {
            std::mem::swap(&mut shaper.recent, &mut shaper.older);
            shaper.recent.values_mut().for_each(HashMap::clear);
            shaper.recent_bytes = 0;
        }
        shaper
            .recent
            .entry(self)
            .or_default()
            .insert(run, Arc::clone(&glyphs));
        glyphs
    }
}

impl Outline {
    /// A character by itself, if the font has it.
    pub fn shape(font: FontRef<'_>, source: Source, character: char) -> Option<Shaped> {
        let glyph = Some(font.charmap().map(character)).filter(|&glyph| glyph != 0)?;
        let glyphs = font.glyph_metrics(&[]);
        Some(Shaped {
            outline: (!character.is_whitespace()).then_some(Self(source, glyph)),
            advance: (glyphs.advance_width(glyph) / f32::from(glyphs.units_per_em())).min(16.0),
            offset: [0.0; 2],
        })
    }

    /// `size` is that of an em, in pixels.
    pub fn rasterise(self, size: f32, style: Style) -> Option<Image> {
        use swash::scale::{Source::*, StrikeWith};
        let (shaper, known) = (&mut *shaper(), &mut None);
        let font = match self.0 {
            Source::Shaper(id) => known
                .insert(shaper.fonts.get_font(id, Weight::NORMAL)?)
                .as_swash(),
            Source::File(file) => file.loaded().font,
        };
        let mut scaler = shaper.scaler.builder(font).size(size).hint(true).build();
        let sources: &[_] = match self.0 {
            Source::Shaper(_) => &[ColorOutline(0), ColorBitmap(StrikeWith::BestFit), Outline],
            Source::File(_) => {
                let outline = scaler.scale_outline(self.1)?;
                let mut places = outline.points().iter().flat_map(|it| [it.x, it.y]);
                places.all(|it| it.abs() < FURTHEST).then_some(&[Outline])?
            }
        };
        let slant = Transform::skew(Angle::from_degrees(12.0), Angle::ZERO);
        Render::new(sources)
            .transform(style.slanted.then_some(slant))
            .embolden(if style.thickened { size / 48.0 } else { 0.0 })
            .render(&mut scaler, self.1)
    }
}

type Runs = HashMap<Face, HashMap<Box<str>, Arc<[Shaped]>>>;

struct Shaper {
    fonts: FontSystem,
    scaler: ScaleContext,
    built_in: [fontdb::ID; 3],
    has_fallbacks: bool,
    recent: Runs,
    older: Runs,
    recent_bytes: usize,
}

fn shaper() -> MutexGuard<'static, Shaper> {
    static SHAPER: LazyLock<Mutex<Shaper>> = LazyLock::new(|| {
        let mut fonts = FontSystem::new_with_locale_and_db("en".into(), fontdb::Database::new());
        let built_in = Face::ALL.map(|face| {
            let (family, file) = face.family_and_file();
            add(&mut fonts, family, fontdb::Source::Binary(Arc::new(file)))
        });
        Mutex::new(Shaper {
            fonts,
            scaler: ScaleContext::new(),
            built_in,
            has_fallbacks: false,
            recent: Runs::default(),
            older: Runs::default(),
            recent_bytes: 0,
        })
    });
    SHAPER.lock().unwrap_or_else(PoisonError::into_inner)
}

/// All faces are declared alike, so they are tried in the order of adding, and opened only then.
fn add(fonts: &mut FontSystem, family: &str, source: fontdb::Source) -> fontdb::ID {
    fonts.db_mut().push_face_info(fontdb::FaceInfo {
        id: fontdb::ID::dummy(),
        source,
        index: 0,
        families: vec![(family.into(), fontdb::Language::English_UnitedStates)],
        post_script_name: family.into(),
        style: fontdb::Style::Normal,
        weight: Weight::NORMAL,
        stretch: fontdb::Stretch::Normal,
        monospaced: false,
    })
}

/// Whether it belongs to writing that needs ligatures or reordering.
fn is_intricate(character: char) -> bool {
    ('\u{590}'..'\u{1e00}').contains(&character)
}

impl Shaper {
    /// What the file lacks or cannot set letter by letter comes from the substitutes.
    fn shape_with(&mut self, file: FontFile, mut run: &str) -> Arc<[Shaped]> {
        let own = |it| Outline::shape(file.loaded().font, Source::File(file), it);
        let mut glyphs = Vec::new();
        let is_borrowed = run.contains(is_intricate);
        while let Some(first) = run.chars().next() {
            let end = run.find(|it| !is_borrowed && own(it).is_some());
            let end = end.unwrap_or(run.len());
            match end {
                0 => glyphs.extend(own(first)),
                _ => glyphs.extend_from_slice(&self.shape(Face::Sans, &run[..end])),
            }
            run = &run[end.max(first.len_utf8())..];
        }
        glyphs.into()
    }

    fn shape(&mut self, face: Face, run: &str) -> Arc<[Shaped]> {
        if let Face::File(file) = face {
            return self.shape_with(file, run);
        }
        let mut features = FontFeatures::new();
        features.disable(FeatureTag::KERNING);
        if !run.contains(is_intricate) {
            // Latin is set as in the ASCII table.
            features.disable(FeatureTag::STANDARD_LIGATURES);
        }
        let family = Family::Name(face.family_and_file().0);
        let attributes = AttrsList::new(&Attrs::new().family(family).font_features(features));
        let line = ShapeLine::new(&mut self.fonts, run, &attributes, Shaping::Advanced, 1);
        let lines = line.layout(LAYOUT_SIZE, None, Wrap::None, None, None, Hinting::Disabled);
        let mut glyphs: Vec<_> = lines.iter().flat_map(|line| &line.glyphs).collect();
        if !self.has_fallbacks && glyphs.iter().any(|glyph| glyph.glyph_id == 0) {
            self.has_fallbacks = true;
            for path in fallback::files() {
                add(&mut self.fonts, "fallback", fontdb::Source::File(path));
            }
            return self.shape(face, run);
        }
        glyphs.sort_by_key(|glyph| (glyph.x.round() as i32, glyph.w > 0.0));
        let shaped = glyphs.into_iter().map(|glyph| Shaped {
            outline: Some(Outline(Source::Shaper(glyph.font_id), glyph.glyph_id)),
            advance: glyph.w / LAYOUT_SIZE,
            offset: [glyph.x_offset, glyph.y_offset],
        });
        shaped.collect()
    }
}
