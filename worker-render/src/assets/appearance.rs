//! Reduces a material's shader, parameters and textures to a shader's features and a render state.

use wgpu::CompareFunction;

use super::families::Kind;
use super::layers::Layer;
use super::material::Material;
use super::textures::Texture;
use crate::gpu::programs::Features;
use crate::gpu::state::{State, blend};

const INVISIBLE_SWITCHES: [&str; 3] = ["$no_draw", "%compilenodraw", "%compiletrigger"];

impl Material {
    /// Whether the base texture's alpha says how opaque it is. It may have another job instead.
    pub(super) fn has_texture_opacity(&self) -> bool {
        let values = &self.values;
        let other_jobs = [
            "$selfillum",
            "$basealphaenvmapmask",
            "$blendtintbybasealpha",
            "$basemapalphaphongmask",
        ];
        let is_taken = other_jobs.iter().any(|name| match *name {
            "$selfillum" if self.has(Layer::GlowMask) => false,
            name => values.flag(name),
        });
        let is_used = values.flag("$translucent") || values.flag("$alphatest") || self.is_faded();
        match self.kind {
            Kind::Modulate | Kind::Sprite | Kind::SpriteCard => true,
            Kind::DecalModulate => false,
            _ => is_used && !is_taken,
        }
    }

    /// For a switch that gives the base texture's alpha a job, and is ignored if it has none.
    pub(super) fn alpha_switch(&self, name: &str) -> bool {
        self.values.flag(name) && self.base().is_none_or(Texture::has_alpha)
    }

    fn is_faded(&self) -> bool {
        self.values.flag("$vertexalpha") || self.values.number("$alpha").is_some_and(|it| it < 1.0)
    }

    pub(super) fn is_hidden(&self) -> bool {
        INVISIBLE_SWITCHES.iter().any(|name| self.values.flag(name))
    }

    pub(super) fn work_out_state(&self) -> State {
        let flag = |name| self.values.flag(name);
        let shows_through = flag("$translucent") && !flag("$alphatest");
        let mut state = match self.kind {
            Kind::Modulate | Kind::DecalModulate => State::blended(blend::MODULATE_2X),
            _ if let Some(blend) = super::filters::fixed_blend(self.family) => {
                State::blended(blend)
            }
            _ if flag("$additive") => State::blended(blend::ADDITIVE),
            Kind::Water => State::OPAQUE,
            Kind::Refract | Kind::SpriteCard => State::blended(blend::TRANSLUCENT),
            _ if self.is_faded() || shows_through && self.has_texture_opacity() => {
                State::blended(blend::TRANSLUCENT)
            }
            _ => State::OPAQUE,
        };
        if flag("$decal") || self.kind == Kind::DecalModulate {
            // Nothing is sure to lie behind a brush or a model with such a material.
            let depth_write = state.depth_write;
            state = State {
                depth_write,
                ..state.as_decal()
            };
        }
        if self.written.shader == "writez" {
            state.color_writes = wgpu::ColorWrites::empty();
        }
        // Scripts mirror a view by drawing it with this shader from right to left.
        if flag("$nocull") || self.written.shader == "gmodscreenspace" {
            state.cull = None;
        }
        if flag("$ignorez") {
            (state.depth_compare, state.depth_write) = (CompareFunction::Always, false);
        }
        state
    }

    /// All but those that depend on the mesh and the view.
    pub(super) fn work_out_features(&self) -> Features {
        use Features as F;
        let (flag, has) = (|name| self.values.flag(name), |layer| self.has(layer));
        let is_encoded = |layer| self.texture(layer).is_some_and(|it| it.is_encoded());
        let modulates = matches!(self.kind, Kind::Modulate | Kind::DecalModulate);
        let is_model = self.kind.is_lit() && self.kind != Kind::Lightmapped;
        let blends = self.kind == Kind::Lightmapped && has(Layer::Second);
        let refracts = matches!(self.kind, Kind::Water | Kind::Refract);
        let is_bumped = has(Layer::Bump) && (self.kind.is_lit() || refracts);
        let can_shine = is_bumped || has(Layer::LightWarp) || flag("$basemapalphaphongmask");
        let phong = is_model && flag("$phong") && can_shine;
        let reflects = has(Layer::Envmap) || self.wants_nearest_cubemap;
        let is_seamless = self.number("$seamless_scale").is_some_and(|it| it != 0.0);
        let is_eye = matches!(self.kind, Kind::Eyes | Kind::EyeRefract);
        let chosen = [
            (
                F::ALPHA_TEST,
                flag("$alphatest") && self.has_texture_opacity(),
            ),
            (F::BLEND, blends),
            (F::BLEND_MODULATE, blends && has(Layer::Control)),
            (F::BUMP, is_bumped),
            (
                F::SECOND_BUMP,
                is_bumped && blends && has(Layer::SecondBump),
            ),
            (F::SSBUMP, is_bumped && flag("$ssbump")),
            (F::DETAIL, has(Layer::Detail)),
            (F::ENVMAP, reflects),
            (F::NEAREST_ENVMAP, reflects && !has(Layer::Envmap)),
            (F::ENVMAP_MASK, reflects && has(Layer::EnvmapMask) && !phong),
            (F::PHONG, phong),
            (F::EXPONENT_MAP, phong && has(Layer::Control)),
            (F::LIGHT_WARP, self.kind.is_lit() && has(Layer::LightWarp)),
            (F::GLOW_MASK, flag("$selfillum") && has(Layer::GlowMask)),
            (
                F::TWO_TEXTURE,
                matches!(self.kind, Kind::TwoTexture | Kind::Refract) && has(Layer::Second),
            ),
            (F::IRIS, is_eye && has(Layer::Second)),
            (F::MODULATE, modulates),
            (F::SEAMLESS, self.kind == Kind::Lightmapped && is_seamless),
            (F::ENCODED_BASE, !modulates && is_encoded(Layer::Base)),
            (F::ENCODED_SECOND, is_encoded(Layer::Second)),
        ];
        chosen
            .into_iter()
            .filter(|it| it.1)
            .map(|it| it.0)
            .chain(refracts.then(|| crate::water::features(self)))
            .collect()
    }
}
