//! The render state that scripts set, and the arguments of their drawing commands.

use glam::{Affine3A, Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};

use super::{Camera, Color, Fog, MaterialId, Rect};

/// Declares an enum in the order of Garry's Mod's numbers for it, with a list of its values.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident: $($value:ident)*) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub enum $name { $($value),* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$value),*];
        }
    };
}

numbered! {
    /// `Less` passes where the reference is less than the stored value.
    Compare: Never Less Equal LessEqual Greater NotEqual GreaterEqual Always
}
numbered! {
    StencilOperation: Keep Zero Replace IncrementClamp DecrementClamp Invert Increment Decrement
}
numbered! {
    BlendFactor: Zero One DestinationColor OneMinusDestinationColor SourceAlpha OneMinusSourceAlpha
        DestinationAlpha OneMinusDestinationAlpha SourceAlphaSaturate SourceColor
        OneMinusSourceColor
}
numbered! {
    /// `Subtract` takes the destination from the source. `Min` and `Max` ignore the factors.
    BlendOperation: Add Subtract ReverseSubtract Min Max
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Stencil {
    pub compare: Compare,
    pub pass: StencilOperation,
    pub fail: StencilOperation,
    pub depth_fail: StencilOperation,
    pub test_mask: u8,
    pub write_mask: u8,
}

impl Default for Stencil {
    fn default() -> Self {
        Self {
            compare: Compare::Always,
            pass: StencilOperation::Keep,
            fail: StencilOperation::Keep,
            depth_fail: StencilOperation::Keep,
            test_mask: u8::MAX,
            write_mask: u8::MAX,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blend {
    pub source: BlendFactor,
    pub destination: BlendFactor,
    pub operation: BlendOperation,
}

/// The part of the state that a GPU pipeline is compiled for. `None` leaves it to the material.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Overrides {
    pub stencil: Option<Stencil>,
    /// For colour, then for alpha.
    pub blend: Option<[Blend; 2]>,
    /// Tests depth, whatever the material says, and says whether to write it.
    pub depth_write: Option<bool>,
    /// Neither tests nor writes depth.
    pub ignore_depth: bool,
    /// Culls clockwise triangles, in place of anticlockwise ones.
    pub cull_clockwise: bool,
    pub color_write: Option<bool>,
    pub alpha_write: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RenderState {
    pub overrides: Overrides,
    pub stencil_reference: u8,
    /// The part of the depth buffer's range in use, from 0 at the eye to 1.
    pub depth_range: [f32; 2],
    /// A point stays where `plane · (point, 1)` is not negative, for each.
    pub clip_planes: Vec<Vec4>,
    /// The model matrix. With one, a 3D camera shows 2D drawing in the world.
    pub transform: Option<Affine3A>,
    /// Multiplies the colour and opacity of scripted models.
    pub modulation: Vec4,
    /// Replaces every material of scripted models.
    pub material: Option<MaterialId>,
    /// Replaces the map's light on scripted models and meshes.
    pub lighting: Option<Lighting>,
    /// Samples the nearest texel in 2D drawing.
    pub point_filter: bool,
    /// In place of the air's, and of the 3D sky's.
    pub fog: Option<Fog>,
    /// That fog fills only what is below this height.
    pub fog_ceiling: Option<f32>,
    /// In place of `r_exposure`, for what is drawn in the world.
    pub exposure: Option<f32>,
}

impl RenderState {
    pub const MAX_CLIP_PLANES: usize = 6;
}

impl Default for RenderState {
    fn default() -> Self {
        Self {
            overrides: Overrides::default(),
            stencil_reference: 0,
            depth_range: [0.0, 1.0],
            clip_planes: Vec::new(),
            transform: None,
            modulation: Vec4::ONE,
            material: None,
            lighting: None,
            point_filter: false,
            fog: None,
            fog_ceiling: None,
            exposure: None,
        }
    }
}

/// In linear light, where 1 shows a texture as it is.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Lighting {
    /// Arriving from +x, -x, +y, -y, +z and -z.
    pub ambient: [Vec3; 6],
    pub lights: Vec<LocalLight>,
}

impl Lighting {
    pub const MAX_LIGHTS: usize = 4;

    pub fn even(light: Vec3) -> Self {
        Self {
            ambient: [light; 6],
            lights: Vec::new(),
        }
    }
}

/// A light as it arrives at a model.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct LocalLight {
    /// Towards the light.
    pub direction: Vec3,
    pub color: Vec3,
}

/// A way of looking, for the commands up to the next `PopCamera`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Projection {
    /// `None` draws in pixels.
    pub camera: Option<Camera>,
    /// From the target's corner. `None` keeps the present one.
    pub viewport: Option<Rect>,
    /// Width over height, if not the viewport's.
    pub aspect: Option<f32>,
    /// The distances of the near and far planes, if not the world's.
    pub range: Option<[f32; 2]>,
    /// Left, right, bottom and top, in units to the camera's right and above it.
    pub orthographic: Option<[f32; 4]>,
}

/// What to fill, within the viewport and the scissor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Clear {
    pub color: Option<Color>,
    pub depth: bool,
    pub stencil: Option<u8>,
    /// Only this part of the viewport.
    pub within: Option<Rect>,
    /// Tests and updates the stencil as drawing does. `stencil` is then ignored.
    pub obeys_stencil: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
    pub uv: Vec2,
    pub color: Color,
}

impl Default for Vertex {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            normal: Vec3::Z,
            uv: Vec2::ZERO,
            color: [u8::MAX; 4],
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    /// Pairs of vertices make lines. Otherwise threes make triangles, clockwise from the front.
    pub is_lines: bool,
    #[serde(deserialize_with = "crate::spare::read_list")]
    pub vertices: Vec<Vertex>,
}
