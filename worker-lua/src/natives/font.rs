//! Fonts by name: those that scripts create, and those of the game's scheme.

use formats::keyvalues::KeyValues;
use rustc_hash::{FxHashMap, FxHashSet};
use shm_protocol::scene::Font;
use vfs::Vfs;
use vgui::{BOLD_WEIGHT, Catalogue, FONT_FILE_LIMIT, FontFile, Style, Typeface};

use super::Library;
use crate::vm::{Call, Outcome};

pub(super) const NATIVES: Library = &[
    ("engine.create_font", create),
    ("engine.load_scheme_fonts", load_scheme),
];

const NAME_LIMIT: usize = 16384;
const FILE_LIMIT: usize = 1024;
const FOLDERS: [&str; 2] = ["resource/fonts", "resource"];
const SCHEME: &str = "resource/clientscheme.res";

struct Named {
    /// With the family that was asked for.
    wanted: Font,
    underline: bool,
    strikeout: bool,
    /// Found when it is first used: addons create many that they never draw with.
    face: Option<Typeface>,
}

#[derive(Default)]
pub(crate) struct Fonts {
    /// In lower case.
    named: FxHashMap<Vec<u8>, Named>,
    /// Those in use, as scripts spell them.
    used: FxHashMap<Vec<u8>, Typeface>,
    catalogue: Catalogue,
    seen: FxHashSet<String>,
    loaded: FxHashMap<String, Option<FontFile>>,
    /// For each new one the mounts are searched again, since files can come late.
    families: FxHashSet<String>,
}

impl Fonts {
    /// `option` gives a number by its name in `surface.CreateFont`; a flag is 0 or 1.
    fn add(&mut self, name: &[u8], family: &str, option: impl Fn(&str) -> Option<f32>) -> Outcome {
        if self.named.len() >= NAME_LIMIT && !self.named.contains_key(&name.to_ascii_lowercase()) {
            return Err("there are too many fonts".into());
        }
        let number = |name| option(name).unwrap_or(0.0);
        let wanted = Font {
            family: family[..family.floor_char_boundary(128)].into(),
            size: vgui::Font::new("", option("size").unwrap_or(13.0), false).height() as f32,
            bold: number("weight") >= f32::from(BOLD_WEIGHT),
            outline: number("outline") != 0.0,
            shadow: number("shadow") != 0.0,
            italic: number("italic") != 0.0,
            aliased: option("antialias") == Some(0.0),
            additive: number("additive") != 0.0,
            blur: (number("blursize") as u8).min(Style::MAX_BLUR),
            scanlines: number("scanlines") as u8,
        };
        let [underline, strikeout] = ["underline", "strikeout"].map(|it| number(it) != 0.0);
        let named = Named {
            wanted,
            underline,
            strikeout,
            face: None,
        };
        if self
            .named
            .insert(name.to_ascii_lowercase(), named)
            .is_some_and(|old| old.face.is_some())
        {
            self.used.clear();
        }
        Ok(())
    }

    fn survey(&mut self, vfs: &Vfs) {
        for folder in FOLDERS {
            let names = vfs.find(&format!("{folder}/*")).files;
            for name in names.iter().filter(|it| vgui::is_font_file(it)) {
                let path = format!("{folder}/{name}");
                if self.seen.len() < FILE_LIMIT
                    && self.seen.insert(path.clone())
                    && with_file(vfs, &path, |bytes| Some(self.catalogue.add(&path, bytes)))
                        != Some(true)
                {
                    tracing::warn!("{path} is no usable font; a substitute serves");
                }
            }
        }
    }

    /// What the renderer is told, and the file that it names.
    fn resolve(&mut self, wanted: &Font, vfs: &Vfs) -> (Font, Option<FontFile>) {
        if self.families.len() < FILE_LIMIT && self.families.insert(wanted.family.clone()) {
            self.survey(vfs);
        }
        let member = self
            .catalogue
            .choose(&wanted.family, wanted.bold, wanted.italic);
        let found = member.and_then(|member| {
            let load = || with_file(vfs, &member.path, FontFile::load);
            let file = *self.loaded.entry(member.path.clone()).or_insert_with(load);
            let font = Font {
                family: member.path.clone(),
                bold: wanted.bold && !member.is_bold,
                italic: wanted.italic && !member.is_italic,
                ..*wanted
            };
            Some((font, Some(file?)))
        });
        // No other name may look like a path to the renderer.
        found.unwrap_or_else(|| {
            (
                Font {
                    family: wanted.family.replace('.', " "),
                    ..*wanted
                },
                None,
            )
        })
    }
}

fn with_file<T>(vfs: &Vfs, path: &str, read: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    let file = vfs
        .file(path)
        .filter(|it| it.size() <= FONT_FILE_LIMIT as u64)?;
    let (bytes, _in_hand) = runtime::read_in_hand(&file).ok()?;
    read(&bytes)
}

impl Call<'_> {
    /// The font that an argument names.
    pub(super) fn font(&mut self, index: i32) -> Outcome<Typeface> {
        let (name, fonts) = (self.bytes(index)?, &mut self.host.fonts);
        if let Some(&face) = fonts.used.get(name) {
            return Ok(face);
        }
        let key = name.to_ascii_lowercase();
        let Some(mut named) = fonts.named.remove(&key) else {
            return Err(format!("'{}' isn't a valid font", self.text(index)?));
        };
        named.face = named.face.or_else(|| {
            let (font, file) = fonts.resolve(&named.wanted, &self.host.files.vfs);
            Some(Typeface {
                id: self.game.scene.font(&font)?,
                font: vgui::Font::described(&font, file),
                underline: named.underline,
                strikeout: named.strikeout,
            })
        });
        // Once the renderer has no room for another, the one nearest in size serves.
        named.face = named.face.or_else(|| {
            let faces = fonts
                .named
                .iter()
                .filter_map(|(name, it)| Some((name, it, it.face?)));
            let apart = |it: &Named| (it.wanted.size - named.wanted.size).abs() as u32;
            Some(faces.min_by_key(|(name, it, _)| (apart(it), *name))?.2)
        });
        let face = named.face;
        fonts.named.insert(key, named);
        let face = face.ok_or("too many different fonts are in use")?;
        if fonts.used.len() < NAME_LIMIT {
            fonts.used.insert(name.into(), face);
        }
        Ok(face)
    }
}

/// `(name, family, option, number, option, number, …)`.
fn create(call: &mut Call<'_>) -> Outcome {
    let options = (3..call.argument_count()).step_by(2);
    let options = options.map(|at| Ok((call.text(at)?, call.number(at + 1)? as f32)));
    let options: Vec<_> = options.collect::<Outcome<_>>()?;
    let option = |name: &str| options.iter().find(|it| it.0 == name).map(|it| it.1);
    let (name, family) = (call.text(1)?, call.text(2)?);
    call.host.fonts.add(name.as_bytes(), &family, option)
}

/// `(the screen's height)`. A font lists its forms, and has the first that suits that height.
fn load_scheme(call: &mut Call<'_>) -> Outcome {
    let height = call.number(1)? as f32;
    let Ok(bytes) = call.host.files.vfs.read(SCHEME) else {
        return Ok(());
    };
    let scheme = KeyValues::parse(&bytes).inspect_err(|it| tracing::warn!("{SCHEME}: {it}"));
    let fonts = scheme
        .iter()
        .filter_map(|it| it.block("Scheme")?.block("Fonts"));
    for (name, forms) in fonts.flat_map(KeyValues::blocks) {
        let suits = |form: &&KeyValues| {
            let mut range = form.text("yres").unwrap_or_default().split_whitespace();
            let mut bound = |unset| range.next().and_then(|it| it.parse().ok()).unwrap_or(unset);
            (bound(0.0)..=bound(f32::MAX)).contains(&height)
        };
        let forms = || forms.blocks().map(|(_, form)| form);
        let Some(form) = forms().find(suits).or_else(|| forms().next()) else {
            continue;
        };
        let option = |name: &str| match name {
            "size" => form.number("tall"),
            "shadow" => form.number("dropshadow"),
            "blursize" => form.number("blur"),
            _ => form.number(name),
        };
        (call.host.fonts).add(
            name.as_bytes(),
            form.text("name").unwrap_or_default(),
            option,
        )?;
    }
    Ok(())
}
