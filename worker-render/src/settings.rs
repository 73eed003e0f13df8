//! The player's graphics settings, as the renderer uses them.

use tier::convars::{ConVar, ConVars, Flags, presets};

use crate::frame::Detail;
use crate::gpu::Gpu;
use crate::scene::DebugView;

const MOST_ANISOTROPY: u16 = 16;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Antialiasing {
    None,
    Smaa,
    Temporal,
}

/// How much may be kept, in video memory and on disk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Storage {
    pub texture_bytes: u64,
    /// Whether distance decides which textures keep their largest mips.
    pub streams: bool,
    pub cache_bytes: u64,
}

/// How much may go undrawn. Sizes are in pixels, and a budget of zero is no limit.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Interest {
    pub batches: bool,
    pub occluders: usize,
    pub min_size: f32,
    pub impostor_size: f32,
    pub reflection_min_size: f32,
    pub shadow_min_size: f32,
    pub shadow_budget: usize,
    pub particle_budget: usize,
    pub rope_budget: usize,
    pub relight_budget: usize,
}

impl Interest {
    pub const NONE: Self = Self {
        batches: false,
        occluders: 0,
        min_size: 0.0,
        impostor_size: 0.0,
        reflection_min_size: 0.0,
        shadow_min_size: 0.0,
        shadow_budget: 0,
        particle_budget: 0,
        rope_budget: 0,
        relight_budget: 0,
    };

    fn from_convars(convars: &ConVars) -> Self {
        Self {
            batches: convars.is_on("r_batch"),
            occluders: convars.number("r_occluders") as usize,
            min_size: convars.number("r_min_size"),
            impostor_size: convars.number("r_impostor_size"),
            reflection_min_size: convars.number("r_reflection_min_size"),
            shadow_min_size: convars.number("r_shadow_min_size"),
            shadow_budget: convars.number("r_shadow_budget") as usize,
            particle_budget: convars.number("r_particle_budget") as usize,
            rope_budget: convars.number("r_rope_budget") as usize,
            relight_budget: convars.number("r_relight_budget") as usize,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Whether to skip what cannot be seen.
    pub culling: bool,
    /// Only while it does.
    pub interest: Interest,
    /// From 1 to 16. Zero leaves it to the renderer, which knows what the device can afford.
    pub anisotropy: u16,
    /// Whether to take a map's HDR light, sky and cubemaps where it has both kinds.
    pub hdr_lighting: bool,
    /// Whether models are lit at each pixel even where their materials do not need it.
    pub pixel_lighting: bool,
    pub debug_view: DebugView,
    /// Whether the world's draws reach the GPU without their triangles.
    pub is_stubbed: bool,
    pub auto_exposure: bool,
    /// Multiplies the scene's light.
    pub exposure: f32,
    pub tone_map: bool,
    /// A strength, where 1 is the usual.
    pub bloom: f32,
    pub antialiasing: Antialiasing,
    /// A strength, where 1 is the usual.
    pub ssao: f32,
    /// How many sun shadow maps there are.
    pub cascades: usize,
    pub shadow_distance: f32,
    /// Whether water that asks for it mirrors the world in a view of its own.
    pub planar_reflection: bool,
    pub screen_reflection: bool,
    pub storage: Storage,
}

impl Default for Settings {
    fn default() -> Self {
        Self::from_convars(&ConVars::default())
    }
}

impl Settings {
    pub fn from_convars(convars: &ConVars) -> Self {
        let aniso = convars.number("mat_forceaniso");
        Self {
            culling: convars.is_on("r_interest"),
            interest: Interest::from_convars(convars),
            anisotropy: if aniso < 0.0 {
                0
            } else {
                (aniso as u16).max(1)
            },
            hdr_lighting: convars.number("mat_hdr_level") >= 2.0,
            pixel_lighting: convars.is_on("r_pixel_lighting"),
            debug_view: match convars.number("mat_debug_view") as u8 {
                0 => DebugView::Normal,
                1 => DebugView::Light,
                _ => DebugView::Overdraw,
            },
            is_stubbed: convars.is_on("mat_stub"),
            auto_exposure: convars.is_on("r_autoexposure"),
            exposure: convars.number("r_exposure"),
            tone_map: convars.is_on("r_tonemap"),
            bloom: convars.number("r_bloom"),
            antialiasing: match convars.number("r_antialias") as u8 {
                0 => Antialiasing::None,
                1 => Antialiasing::Smaa,
                _ => Antialiasing::Temporal,
            },
            ssao: convars.number("r_ssao"),
            cascades: convars.number("r_shadows") as usize,
            shadow_distance: convars.number("r_shadow_distance"),
            planar_reflection: convars.is_on("r_water_reflection"),
            screen_reflection: convars.is_on("r_water_ssr"),
            storage: Storage {
                texture_bytes: convars.megabytes("mat_texture_budget_mb"),
                streams: convars.is_on("mat_streaming"),
                cache_bytes: convars.megabytes("cache_assets_mb"),
            },
        }
    }

    /// `None` for a word that `r_preset` does not take.
    pub fn preset(name: &str) -> Option<Self> {
        let mut convars = ConVars::default();
        for (name, value) in presets::values(name).ok()? {
            convars.set(ConVar {
                name: name.into(),
                value: value.into(),
                flags: Flags::empty(),
            });
        }
        Some(Self::from_convars(&convars))
    }

    /// The materials as their formulas have them, and nothing more.
    pub fn classic() -> Self {
        Self::preset(presets::NAMES[0]).unwrap_or_default()
    }

    /// What is left of these settings on this device, and after the renderer has stepped down.
    pub(crate) fn within(mut self, gpu: &Gpu, detail: Detail) -> Self {
        self.anisotropy = match self.anisotropy {
            0 if gpu.is_software() => 1,
            0 => MOST_ANISOTROPY,
            chosen => chosen.min(MOST_ANISOTROPY),
        };
        if detail == Detail::Full {
            return self;
        }
        Self {
            culling: self.culling,
            interest: self.interest,
            exposure: self.exposure,
            planar_reflection: false,
            storage: self.storage,
            ..Self::classic()
        }
    }
}
