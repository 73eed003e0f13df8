//! One material: its parameters, its proxies and its textures.

use formats::vmt;
use formats::vtf::SheetSequence;
use glam::Vec4;

use super::families::{Family, Kind};
use super::layers::Layer;
use super::proxies::{Moment, Proxy};
use super::textures::Texture;
use super::uniform::Uniform;
use super::values::{Value, Values};
use super::{Shading, Usage};
use crate::gpu::programs::{CANVAS, Features, SURFACE, Shader};
use crate::gpu::state::{State, blend};

/// A script cannot grow a material past these.
const MAX_PARAMETERS: usize = 512;
const LONGEST_TEXT: usize = 512;
/// It decides whether the detail texture is read as colours.
const DETAIL_MODE: &str = "$detailblendmode";

/// What a canvas shows of a material.
const FLAT: Features = Features::ALPHA_TEST
    .union(Features::DETAIL)
    .union(Features::TWO_TEXTURE)
    .union(Features::MODULATE)
    .union(Features::ENCODED_BASE)
    .union(Features::ENCODED_SECOND);
/// What makes a model's light depend on each pixel.
const FINE: Features = (Features::BUMP.union(Features::PHONG)).union(Features::LIGHT_WARP);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Awaited(Usage),
    Missing(Usage),
    Read,
}

pub struct Material {
    /// Empty for one that was made at run time.
    pub name: String,
    pub kind: Kind,
    pub state: State,
    pub is_invisible: bool,
    /// Whether its base texture was found.
    pub is_textured: bool,
    /// As it was read, but for the texts that scripts have set since.
    pub written: vmt::Material,
    /// On a software rasteriser, a hash of how its textures are read. Mesa compiles a pipeline for each
    /// way, and of those that share a pipeline finds only the first in its cache at the next launch.
    pub sampling: u32,
    pub(super) source: Source,
    pub(super) family: &'static Family,
    pub(super) values: Values,
    pub(super) features: Features,
    pub(super) textures: [Option<Texture>; Layer::ALL.len()],
    pub(super) wears_player_color: bool,
    pub(super) wants_nearest_cubemap: bool,
    /// `None` until its textures have been loaded.
    pub(super) group: Option<wgpu::BindGroup>,
    pub(super) uniform: Uniform,
    proxies: Vec<Proxy>,
    /// Whether a script has set a parameter.
    is_changed: bool,
}

impl Material {
    pub(super) fn new(name: String, written: vmt::Material, source: Source) -> Self {
        let shader = &written.shader;
        let family = Family::named(shader).unwrap_or_else(|| Family::nearest(shader));
        let mut values = Values::of(&written);
        let (once, always): (Vec<_>, Vec<_>) =
            (written.proxies.iter().cloned()).partition(|it| Proxy::stands_in_for_a_script(&it.0));
        for proxy in Proxy::list(&once) {
            proxy.run(&mut values, Moment::default(), 0);
        }
        let player_tint = written.proxies.iter().find_map(Proxy::player_tint);
        if let Some(tint) = player_tint {
            values.set(tint, Value::Number(1.0));
        }
        Self {
            sampling: 0,
            name,
            kind: family.kind,
            state: State::OPAQUE,
            is_invisible: false,
            is_textured: false,
            source,
            family,
            values,
            wears_player_color: player_tint.is_some(),
            features: Features::empty(),
            textures: Default::default(),
            wants_nearest_cubemap: false,
            group: None,
            uniform: Uniform::default(),
            proxies: Proxy::list(&always),
            is_changed: false,
            written,
        }
    }

    pub fn is_ready(&self) -> bool {
        self.group.is_some()
    }

    /// Whether it, or the base texture that it names, was not found.
    pub fn is_missing(&self) -> bool {
        matches!(self.source, Source::Missing(_)) || self.base().is_some() && !self.is_textured
    }

    pub fn is_translucent(&self) -> bool {
        self.state.blend.is_some() || self.kind == Kind::Water
    }

    /// Whether it is drawn, with no holes cut in it.
    pub fn is_solid(&self) -> bool {
        let has_holes = self.features.contains(Features::ALPHA_TEST) || self.is_translucent();
        self.is_ready() && !self.is_invisible && !has_holes
    }

    /// Whether it looks as its files say, always and on every instance.
    pub fn is_steady(&self) -> bool {
        let is_drawn_to = |it: &Texture| {
            (it.view.texture().usage()).contains(wgpu::TextureUsages::RENDER_ATTACHMENT)
        };
        let changes = self.is_changed || self.wears_player_color || !self.proxies.is_empty();
        let is_from_files = self.is_ready() && !self.name.is_empty() && !self.is_missing();
        is_from_files && !changes && !self.base().is_some_and(is_drawn_to)
    }

    pub fn number(&self, name: &str) -> Option<f32> {
        self.values.number(name)
    }

    pub fn vector(&self, name: &str) -> Option<Vec4> {
        self.values.vector(name)
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.written.text(name)
    }

    pub fn texture(&self, layer: Layer) -> Option<&Texture> {
        self.textures[layer as usize].as_ref()
    }

    pub fn has(&self, layer: Layer) -> bool {
        self.texture(layer).is_some()
    }

    pub fn base(&self) -> Option<&Texture> {
        self.texture(Layer::Base)
    }

    pub fn size(&self) -> [u32; 2] {
        self.base().map_or([1, 1], Texture::size)
    }

    pub fn sheet(&self) -> &[SheetSequence] {
        self.base().map_or(&[], |base| &base.sheet)
    }

    /// `faded` if it is drawn with a colour that has an alpha of its own.
    pub fn state(&self, faded: bool) -> State {
        match self.state.blend {
            None if faded => State {
                blend: Some(blend::TRANSLUCENT),
                depth_write: false,
                ..self.state
            },
            _ => self.state,
        }
    }

    /// `wanted` are the features of the view and the instance, of which it takes those that apply.
    pub fn shader(&self, shading: Shading, wanted: Features) -> Shader {
        use Features as F;
        let always = wanted & (F::CLIP | F::FOG);
        let (program, features) = match (shading, self.family.program) {
            (Shading::Canvas, Some(filter)) if self.kind == Kind::Filter => (
                filter,
                self.features & (F::ENCODED_BASE | F::ENCODED_SECOND),
            ),
            (Shading::Canvas, _) if self.kind == Kind::Refract => {
                (&crate::water::CANVAS_REFRACT, self.features | always)
            }
            (Shading::Canvas, _) => (&CANVAS, self.features & FLAT | always),
            (_, Some(program)) if !matches!(self.kind, Kind::Sky | Kind::Filter) => (
                program,
                self.features | (wanted - (F::BAKED | F::PER_PIXEL)),
            ),
            _ if !self.kind.is_lit() => (&SURFACE, self.features | always),
            _ => {
                let light = match shading {
                    Shading::Lightmap => F::LIGHTMAP,
                    _ if self.features.intersects(FINE) => F::LIT | F::PER_PIXEL,
                    _ if wanted.contains(F::BAKED) => F::BAKED,
                    _ => F::LIT | wanted & F::PER_PIXEL,
                };
                let view = wanted - (F::BAKED | F::PER_PIXEL);
                (&SURFACE, self.features | light | view)
            }
        };
        Shader { program, features }
    }

    /// Returns whether its textures may have to change.
    pub(super) fn set(&mut self, name: &str, value: Value) -> bool {
        if name.bytes().any(|letter| letter.is_ascii_uppercase()) {
            return self.set(&name.to_ascii_lowercase(), value);
        }
        self.is_changed = true;
        let count = self.values.count().max(self.written.params.len());
        let is_new = self.values.get(name).is_none() && self.text(name).is_none();
        if name.len() > LONGEST_TEXT || is_new && count >= MAX_PARAMETERS {
            return false;
        }
        let Value::Text(text) = value else {
            self.values.set(name, value);
            return name == DETAIL_MODE;
        };
        if text.len() > LONGEST_TEXT || self.written.params.get(name) == Some(&text) {
            return false;
        }
        self.written.params.insert(name.into(), text);
        let value = Value::of(&self.written, name);
        (self.values).set(name, value.unwrap_or(Value::Text(String::new())));
        let sources = Layer::ALL.map(|layer| layer.sources(self.kind, &self.values, false));
        name == DETAIL_MODE || sources.into_iter().flatten().any(|it| it.0 == name)
    }

    /// Takes over the parameters of the one that held its place.
    pub(super) fn inherit(&mut self, old: &mut Self) {
        self.is_changed = old.is_changed;
        self.written.params.append(&mut old.written.params);
        self.values.extend(std::mem::take(&mut old.values));
    }

    /// Runs its proxies.
    pub(super) fn animate(&mut self, moment: Moment, seed: u64) {
        for (number, proxy) in (0..).zip(&self.proxies) {
            proxy.run(&mut self.values, moment, seed << 8 | number);
        }
        if !self.proxies.is_empty() {
            self.refresh();
        }
    }

    /// Works out all that follows from its parameters and textures.
    pub(super) fn refresh(&mut self) {
        self.state = self.work_out_state();
        self.features = self.work_out_features();
        self.is_invisible = self.is_hidden();
        self.uniform = Uniform::of(self);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_chooses_a_texture_has_them_bound_anew() {
        let written = crate::assets::written("vertexlitgeneric", &[]);
        let mut material = Material::new(String::new(), written, Source::Read);
        let mut set = |name, text: &str| material.set(name, Value::Text(text.into()));
        for name in ["$BaseTexture", "$envmap", "$bumpmap", "$detailblendmode"] {
            assert!(set(name, "1") && !set(name, "1"), "{name}");
        }
        for name in ["$color", "$alpha", "$frame", "$basetexturetransform"] {
            assert!(!set(name, "0.5"), "{name}");
        }
        assert_eq!(material.number("$alpha"), Some(0.5));
    }
}
