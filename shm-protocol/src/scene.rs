//! Messages from the game realm to the renderer.
//!
//! The scene is retained: an instance that does not change is never sent again.
//!
//! Overflow: definitions are reliable. The realm commits instance changes and a [`Frame`] only when
//! the renderer has taken the previous ones, so changes coalesce to the newest value and draw
//! lists in between are dropped, unless they write a render target: those become `Paint`. The
//! renderer applies everything and draws the last frame.
//!
//! A keyframe is `Reset`, the definitions in use, every instance and pose, and a frame. Ids belong
//! to one link, and mean nothing on the next.

mod bones;
mod environment;
mod instance;
mod resources;
mod state;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

pub use environment::*;
pub use instance::*;
pub use resources::*;
pub use state::*;

/// Ids of each kind are below this, so tables indexed by them stay small.
pub const ID_LIMIT: u32 = 1 << 15;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ModelId(pub u32);
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct MaterialId(pub u32);
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FontId(pub u32);
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InstanceId(pub u32);

/// Red, green, blue and alpha, in sRGB.
pub type Color = [u8; 4];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum ToRender {
    /// Forget all ids and instances, and show this map: a mounted name or an absolute path. A map
    /// that is loaded already stays loaded. Static props belong to the map.
    Reset {
        map: Option<String>,
    },
    /// `models/….mdl`, or `*N` for a brush model of the map.
    Model(ModelId, String),
    /// A material's name, without `materials/` and `.vmt`.
    Material(MaterialId, String),
    Font(FontId, Font),
    /// Adds or replaces, then removes. An instance keeps the model that its id names now.
    Instances {
        #[serde(deserialize_with = "crate::spare::read_list")]
        set: Vec<(InstanceId, Instance)>,
        remove: Vec<InstanceId>,
    },
    Frame(Frame),
    /// Replaces the one before.
    Environment(Environment),
    /// An id is defined once.
    Target(TargetId, Target),
    /// `None` frees it.
    Mesh(MeshId, Option<Mesh>),
    Recipe(MaterialId, Recipe),
    /// All that scripts have changed in a material, as it is when the next frame starts.
    Parameters(MaterialId, Parameters),
    /// A frame that is drawn once, for what it writes to render targets, and never shown.
    Paint(Frame),
    /// The same, answered with the pixels of the viewport that is in use at its end.
    Read {
        ticket: u32,
        frame: Frame,
    },
    Effects(crate::effects::Changes),
    Desktop(crate::input::Request),
    /// For an instance that exists, until it is removed or given another.
    Pose(InstanceId, Pose),
    Picture(Picture),
    /// Roughly where the level's first frame will look from, once scripts have started.
    Expect(Camera),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Font {
    /// A mounted font file's path, or else a family for which a built-in face stands in.
    pub family: String,
    /// The height of a line, in pixels.
    pub size: f32,
    pub bold: bool,
    pub outline: bool,
    pub shadow: bool,
    pub italic: bool,
    pub aliased: bool,
    pub additive: bool,
    /// In pixels.
    pub blur: u8,
    pub scanlines: u8,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    /// Game time, in seconds.
    pub time: f64,
    /// Drawn in order, each over the one before.
    #[serde(deserialize_with = "crate::spare::read_list")]
    pub views: Vec<View>,
}

impl Frame {
    pub fn commands(&self) -> impl DoubleEndedIterator<Item = &Draw> {
        self.views.iter().flat_map(|view| &view.commands)
    }

    /// Whether it writes a script's render target, and so must be drawn exactly once.
    pub fn is_lasting(&self) -> bool {
        self.commands().any(|command| match command {
            Draw::PushTarget(Some(id), _) | Draw::Copy(id) => !id.is_scratch(),
            _ => false,
        })
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct View {
    /// `None` for a view with only 2D drawing. A view with a camera starts with cleared depth.
    pub camera: Option<Camera>,
    /// In pixels; `None` for the whole screen. 2D drawing counts from its corner.
    pub viewport: Option<Rect>,
    /// Script commands interleaved with retained passes, drawn in order. State that a command
    /// sets ends with the view.
    #[serde(deserialize_with = "crate::spare::read_list")]
    pub commands: Vec<Draw>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Camera {
    pub origin: Vec3,
    /// Pitch (down is positive), yaw and roll, in degrees.
    pub angles: Vec3,
    /// Horizontal, in degrees, on a 4:3 screen. A wider screen sees more.
    pub fov: f32,
}

/// In pixels from the top left.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Rect {
    pub origin: Vec2,
    pub size: Vec2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pass {
    /// The sky box, and the 3D sky if the map has one.
    Sky,
    /// The map's opaque surfaces.
    World,
    /// Opaque static props and instances.
    Opaque,
    /// Everything translucent, far to near.
    Translucent,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Corner {
    pub position: Vec2,
    pub uv: Vec2,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Draw {
    Pass(Pass),
    /// A band in the world that faces the camera, such as a rope.
    Beam {
        from: Vec3,
        to: Vec3,
        width: f32,
        color: Color,
    },
    Rect {
        rect: Rect,
        color: Color,
    },
    Line {
        from: Vec2,
        to: Vec2,
        color: Color,
    },
    /// A convex polygon, plain or with a material's base texture.
    Polygon {
        #[serde(deserialize_with = "crate::spare::read_list")]
        corners: Vec<Corner>,
        material: Option<MaterialId>,
        color: Color,
    },
    /// One line of text, by its top left corner.
    Text {
        font: FontId,
        at: Vec2,
        color: Color,
        #[serde(deserialize_with = "crate::spare::read_text")]
        text: String,
    },
    /// The part of a line of text that is within a rectangle, before any model matrix.
    CutText {
        font: FontId,
        at: Vec2,
        color: Color,
        text: Box<(String, Rect)>,
    },
    /// Clips the drawing that follows.
    Scissor(Option<Rect>),
    /// Replaces the whole render state.
    State(#[serde(deserialize_with = "crate::spare::read_box")] Box<RenderState>),
    PushCamera(#[serde(deserialize_with = "crate::spare::read_box")] Box<Projection>),
    PopCamera,
    /// Draws to a target, or to the screen, with this viewport or else the whole of it.
    PushTarget(Option<TargetId>, Option<Rect>),
    PopTarget,
    /// Changes the viewport of the present target, counting from the target's corner.
    Viewport(Rect),
    Clear(Clear),
    /// Stretches the whole of the present target over another.
    Copy(TargetId),
    /// Changes a material for the rest of the frame: a parameter's name and value.
    Parameter(MaterialId, Box<(String, String)>),
    /// Covers the viewport, or a part of it, with a material.
    ScreenQuad(MaterialId, Option<Rect>),
    Mesh(MaterialId, Mesh),
    StoredMesh(MaterialId, MeshId),
    /// A model as it is placed at this moment, apart from the retained scene.
    Model(#[serde(deserialize_with = "crate::spare::read_box")] Box<Instance>),
    /// Ends the world: exposure, tone mapping and anti-aliasing apply to all that came before.
    /// Without this, the first view that has no camera does the same.
    Finish,
    /// What the commands before this write to scripts' targets, a `Read` has written already.
    Painted,
    /// A `Model` with the pose that it has at this moment.
    Posed(#[serde(deserialize_with = "crate::spare::read_box")] Box<(Instance, Pose)>),
    /// What the other realms last drew in a layer, through the present camera.
    Guests(crate::guest::Layer),
}
