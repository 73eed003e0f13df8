//! What drawing costs, how much a realm may spend, and the reasons for refusing it.

use std::sync::LazyLock;

use shm_protocol::scene::{Draw, RenderState};
use tier::convars::ConVars;

/// The limits that no convar changes.
pub mod limit {
    /// Bytes of a path or a parameter's value.
    pub const NAME: usize = 260;
    pub const PARAMETER_NAME: usize = 64;
    pub const PARAMETERS: usize = 256;
    /// Of a material, and settings of each.
    pub const PROXIES: usize = 32;
    pub const PICTURE_FILE: usize = 8 << 20;
    pub const TARGET_SIDE: u32 = 8192;
    pub const MESH_VERTICES: usize = 1 << 17;
    pub const POLYGON_CORNERS: usize = 4096;
    /// Of targets, and of cameras.
    pub const STACK: usize = 64;
    /// Combinations of overrides, each of which has pipelines compiled for it.
    pub const STATES: usize = 1024;
    /// Of each kind, in any realm but the game's. What they name takes places that all share.
    pub const GUEST_IDS: u32 = 1024;
    /// Bytes of all the retained poses.
    pub const POSE_MEMORY: usize = 32 << 20;

    // In one frame.
    pub const NEW_STATES: usize = 64;
    pub const VIEWS: usize = 256;
    pub const CAMERA_VIEWS: usize = 16;
    /// A retained pass costs the realm two bytes and the renderer a whole scene.
    pub const PASSES: usize = 96;
    /// Meshes and models, each of which takes one of the renderer's places for a pose.
    pub const POSES: u32 = 1 << 13;
    /// Changes of target, and copies.
    pub const SWITCHES: usize = 1024;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Budget {
    /// Bytes of render targets, meshes and run-time materials.
    pub memory: u64,
    pub frame: Cost,
}

impl Budget {
    pub fn from_convars(convars: &ConVars) -> Self {
        Self {
            memory: (convars.number("r_script_memory_mb") as u64) << 20,
            frame: Cost {
                draws: convars.number("r_script_draws") as usize,
                vertices: convars.number("r_script_vertices") as usize,
            },
        }
    }
}

impl Budget {
    /// For any realm but the game's.
    pub fn for_guests(convars: &ConVars) -> Self {
        let whole = Self::from_convars(convars);
        let part = |whole: f64| whole * f64::from(convars.number("lua_guest_share"));
        Self {
            memory: part(whole.memory as f64) as u64,
            frame: Cost {
                draws: part(whole.frame.draws as f64) as usize,
                vertices: part(whole.frame.vertices as f64) as usize,
            },
        }
    }
}

impl Default for Budget {
    fn default() -> Self {
        static USUAL: LazyLock<Budget> =
            LazyLock::new(|| Budget::from_convars(&ConVars::default()));
        *USUAL
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    pub draws: usize,
    pub vertices: usize,
}

impl Cost {
    /// A stored mesh's vertices are not sent again, so this many count as one.
    pub(crate) const STORED_DISCOUNT: usize = 16;

    /// Without the vertices of a stored mesh, which only its ledger knows.
    pub(crate) fn of(command: &Draw) -> Self {
        let (draws, vertices) = match command {
            // These give back what was paid for, and the world must not depend on the budget.
            Draw::PopCamera | Draw::PopTarget | Draw::Pass(_) => (0, 0),
            Draw::Finish | Draw::Painted | Draw::Scissor(None) | Draw::Guests(_) => (0, 0),
            Draw::State(state) if **state == RenderState::default() => (0, 0),
            Draw::Polygon { corners, .. } => (1, 3 * corners.len()),
            Draw::Text { text, .. } => (1, 8 * text.len()),
            Draw::CutText { text, .. } => (1, 8 * text.0.len()),
            Draw::Mesh(_, mesh) => (1, mesh.vertices.len()),
            Draw::Model(_) | Draw::Parameter(..) => (8, 0),
            Draw::Posed(it) => (8, 2 * it.1.bones.len() + it.1.flexes.len()),
            Draw::State(_) | Draw::PushCamera(_) | Draw::StoredMesh(..) => (2, 0),
            _ => (1, 6),
        };
        Self { draws, vertices }
    }

    pub(crate) fn spend(&mut self, cost: Self) -> Result<(), Refusal> {
        *self = Self {
            draws: (self.draws.checked_sub(cost.draws)).ok_or(Refusal::Draws)?,
            vertices: (self.vertices.checked_sub(cost.vertices)).ok_or(Refusal::Vertices)?,
        };
        Ok(())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("scripts have used up their video memory; r_script_memory_mb allows more")]
    Memory,
    #[error("too much has been drawn in this frame; r_script_draws allows more")]
    Draws,
    #[error("too many vertices have been drawn in this frame; r_script_vertices allows more")]
    Vertices,
    #[error("the frame is too large to send to the renderer")]
    Bytes,
    #[error("the frame has too many views, world passes or changes of render target")]
    Structure,
    #[error("more than {} meshes and models are drawn in a frame", limit::POSES)]
    Poses,
    #[error("too many models are posed at once")]
    Bones,
    #[error("too many combinations of stencil, blend and depth state are in use")]
    States,
    #[error("render targets or cameras are nested more than {} deep", limit::STACK)]
    Depth,
    #[error("a render target or camera is ended that was not started")]
    Unbalanced,
    #[error("a handle is unknown, taken or out of range")]
    Handle,
    #[error("a number is not finite")]
    Number,
    #[error("a name, size or count is out of range")]
    Size,
}

impl Refusal {
    /// Whether a script's error says that it asked for more than a realm may have.
    pub fn is_excess(message: &str) -> bool {
        let all = [Self::Memory, Self::Draws, Self::Vertices, Self::Bytes];
        all.iter().any(|it| it.to_string() == message)
    }
}

pub(crate) fn require(holds: bool, refusal: Refusal) -> Result<(), Refusal> {
    holds.then_some(()).ok_or(refusal)
}
