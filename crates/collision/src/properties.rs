//! Surface properties: what concrete, wood or ice is like to walk on, hit and hear.

use formats::keyvalues::KeyValues;

const MANIFEST: &str = "scripts/surfaceproperties_manifest.txt";
const USUAL_FILE: &str = "scripts/surfaceproperties.txt";
/// Several times what a game has.
const LIMIT: usize = 2048;
/// Feet hold fully on anything with a friction of 0.8.
const GRIP_PER_FRICTION: f32 = 1.25;

/// For when no game is mounted: each name, with its letter and friction.
#[rustfmt::skip]
const STAND_INS: [(&str, u8, f32); 16] = [
    ("default", b'C', 0.8), ("concrete", b'C', 0.8), ("brick", b'C', 0.8), ("tile", b'T', 0.8),
    ("metal", b'M', 0.8), ("metal_barrel", b'M', 0.8), ("metalgrate", b'G', 0.8), ("wood", b'W', 0.8),
    ("wood_crate", b'W', 0.8), ("dirt", b'D', 0.8), ("grass", b'D', 0.8), ("glass", b'Y', 0.8),
    ("rubber", b'L', 0.8), ("flesh", b'F', 0.8), ("water", b'S', 0.8), ("ice", b'C', 0.1),
];

/// The names of sound scripts; empty where there is none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SurfaceSounds {
    pub step_left: String,
    pub step_right: String,
    pub bullet_impact: String,
    pub impact_hard: String,
    pub impact_soft: String,
    pub breaking: String,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct SurfaceProperty {
    pub name: String,
    /// The letter that is also Lua's `MAT_*`.
    pub game_material: u8,
    pub friction: f32,
    pub sounds: SurfaceSounds,
    /// Every key in lower case, its own and those that it inherits.
    values: std::collections::BTreeMap<String, String>,
}

impl SurfaceProperty {
    /// `key` is in lower case.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.values.get(key).map(String::as_str)
    }

    pub fn number(&self, key: &str) -> Option<f32> {
        (self.text(key)?.trim().parse().ok()).filter(|it: &f32| it.is_finite())
    }

    pub fn grip(&self) -> f32 {
        (self.friction * GRIP_PER_FRICTION).clamp(0.0, 1.0)
    }

    fn take(&mut self, block: &KeyValues) {
        let pairs = block
            .pairs()
            .map(|(key, value)| (key.to_lowercase(), value.to_owned()));
        self.values.extend(pairs);
        let sound = |key| self.text(key).unwrap_or_default().to_owned();
        self.sounds = SurfaceSounds {
            step_left: sound("stepleft"),
            step_right: sound("stepright"),
            bullet_impact: sound("bulletimpact"),
            impact_hard: sound("impacthard"),
            impact_soft: sound("impactsoft"),
            breaking: sound("break"),
        };
        self.friction = self.number("friction").unwrap_or(self.friction);
        let letter = self
            .text("gamematerial")
            .and_then(|it| it.parse().ok().or(it.bytes().next()));
        self.game_material = letter.map_or(self.game_material, |it| it.to_ascii_uppercase());
    }
}

/// In the order of their files, which gives them the numbers that a server sends.
#[derive(Debug, Clone)]
pub struct SurfaceProperties(Vec<SurfaceProperty>);

impl Default for SurfaceProperties {
    fn default() -> Self {
        let property = |(name, game_material, friction): (&str, u8, f32)| {
            let mut property = SurfaceProperty {
                name: name.into(),
                game_material,
                friction,
                ..SurfaceProperty::default()
            };
            property.sounds.bullet_impact = "Default.BulletImpact".into();
            property
        };
        Self(STAND_INS.map(property).into())
    }
}

impl SurfaceProperties {
    /// Files that are missing or damaged are passed over.
    pub fn load<B: AsRef<[u8]>>(read: impl Fn(&str) -> Option<B>) -> Self {
        let parse = |path: &str| KeyValues::parse(read(path)?.as_ref()).ok();
        let manifest = parse(MANIFEST).unwrap_or_default();
        let listed = manifest.blocks().flat_map(|it| it.1.pairs()).map(|it| it.1);
        let mut paths: Vec<&str> = listed.take(64).collect();
        paths.extend(paths.is_empty().then_some(USUAL_FILE));
        let mut all = Self(Vec::new());
        for file in paths.into_iter().filter_map(parse) {
            file.blocks()
                .take(LIMIT)
                .for_each(|(name, block)| all.define(name, block));
        }
        if all.0.is_empty() {
            Self::default()
        } else {
            all
        }
    }

    fn define(&mut self, name: &str, block: &KeyValues) {
        let known = self.index(name);
        let base = block.text("base").and_then(|it| self.index(it)).or(known);
        let mut property = self.0.get(usize::from(base.unwrap_or(0))).cloned();
        let property = property.get_or_insert_with(|| Self::default().0.swap_remove(0));
        property.name = name.to_lowercase();
        if block.pairs().count() + property.values.len() < 128 {
            property.take(block);
        }
        match known {
            Some(index) => self.0[usize::from(index)] = property.clone(),
            None if self.0.len() < LIMIT => self.0.push(property.clone()),
            None => {}
        }
    }

    pub fn index(&self, name: &str) -> Option<u16> {
        let found = self
            .0
            .iter()
            .position(|it| it.name.eq_ignore_ascii_case(name));
        found.map(|it| it as u16)
    }

    pub fn get(&self, index: usize) -> Option<&SurfaceProperty> {
        self.0.get(index)
    }
}
