//! One realm's account: its handles, the memory behind them, and what it has been refused.

use std::collections::{HashMap, HashSet};

use shm_protocol::scene::{
    Draw, ID_LIMIT, MaterialId, Mesh, MeshId, Overrides, Parameters, SCRATCH_TARGETS, Target,
    TargetId, ToRender,
};

use crate::budget::{Budget, Cost, Refusal, limit, require};
use crate::canonical;
use crate::models::{Poses, check_instance};

/// Colour to draw to, colour to sample, and depth with stencil.
const BYTES_A_PIXEL: u64 = 4 + 4 + 8;
/// Of a picture, with its mips.
const BYTES_A_TEXEL: u64 = 6;
const BYTES_A_VERTEX: u64 = 64;
/// What the smallest resource takes, with its bindings.
const OVERHEAD: u64 = 4096;

#[derive(Debug, Default)]
pub struct Ledger {
    pub budget: Budget,
    /// Whether the realm is another than the game's.
    pub is_guests: bool,
    memory: u64,
    targets: HashSet<TargetId>,
    texture_names: HashSet<String>,
    /// Their numbers of vertices.
    meshes: HashMap<MeshId, usize>,
    /// The names of the parameters that each has been given.
    materials: HashMap<MaterialId, HashSet<String>>,
    pub(crate) states: HashSet<Overrides>,
    poses: Poses,
    /// Each kind once, in the order in which they first happened.
    refusals: Vec<Refusal>,
    reported: usize,
}

impl Ledger {
    /// Whether the renderer may act on a message. What a frame may not hold is taken out of it.
    pub fn admit(&mut self, message: &mut ToRender) -> bool {
        let verdict = match message {
            ToRender::Frame(frame) | ToRender::Paint(frame) | ToRender::Read { frame, .. } => {
                self.prune(frame);
                Ok(())
            }
            ToRender::Instances { set, remove } => {
                // Left as it was, a refused instance would be seen where it no longer is.
                let refused = set.extract_if(.., |(_, it)| !self.note(check_instance(it)));
                remove.extend(refused.map(|(id, _)| id));
                remove.iter().for_each(|&id| self.poses.remove(id));
                Ok(())
            }
            definition => self.define(definition),
        };
        self.note(verdict)
    }

    /// Charges for what a message makes, unless it is refused.
    pub fn define(&mut self, message: &ToRender) -> Result<(), Refusal> {
        let ids = [ID_LIMIT, limit::GUEST_IDS][usize::from(self.is_guests)];
        let named = |id: u32, name: &str| {
            require(id < ids, Refusal::Handle)?;
            require(name.len() <= limit::NAME, Refusal::Size)
        };
        match message {
            ToRender::Reset { .. } => {
                // A refusal stays reported.
                *self = Self {
                    budget: self.budget,
                    is_guests: self.is_guests,
                    refusals: std::mem::take(&mut self.refusals),
                    reported: self.reported,
                    ..Self::default()
                };
                Ok(())
            }
            ToRender::Model(id, name) => named(id.0, name),
            ToRender::Material(id, name) => named(id.0, name),
            ToRender::Font(id, font) => named(id.0, &font.family),
            ToRender::Target(id, target) => {
                named(id.0, &target.name)?;
                self.add_target(*id, target)
            }
            ToRender::Mesh(id, mesh) => self.set_mesh(*id, mesh.as_ref()),
            ToRender::Recipe(id, recipe) => {
                named(id.0, &recipe.shader)?;
                require(recipe.proxies.len() <= limit::PROXIES, Refusal::Size)?;
                for (name, settings) in &recipe.proxies {
                    require(settings.len() <= limit::PROXIES, Refusal::Size)?;
                    check_parameter(name, "")?;
                    (settings.iter()).try_for_each(|(name, it)| check_parameter(name, it))?;
                    self.reserve(OVERHEAD)?;
                }
                self.add_parameters(*id, &recipe.parameters)
            }
            ToRender::Picture(picture) => {
                named(0, &picture.name)?;
                require(picture.file.len() <= limit::PICTURE_FILE, Refusal::Size)?;
                let more = picture.file.len() as u64;
                self.add_texture(&picture.name, picture.size, BYTES_A_TEXEL, more)
            }
            ToRender::Parameters(id, parameters) => self.add_parameters(*id, parameters),
            ToRender::Pose(id, pose) => self.poses.set(*id, pose),
            // The rest are bounded by what they are applied to.
            _ => Ok(()),
        }
    }

    /// Takes a command's cost from what is left of a frame's budget.
    pub fn charge(&self, command: &Draw, left: &mut Cost) -> Result<(), Refusal> {
        let mut cost = Cost::of(command);
        if let Draw::StoredMesh(_, id) = command {
            cost.vertices += self.meshes.get(id).ok_or(Refusal::Handle)? / Cost::STORED_DISCOUNT;
        }
        left.spend(cost)
    }

    /// Bytes of video memory in use.
    pub fn memory(&self) -> u64 {
        self.memory
    }

    /// The kinds of refusal that have happened and were not returned before.
    pub fn news(&mut self) -> &[Refusal] {
        &self.refusals[std::mem::replace(&mut self.reported, self.refusals.len())..]
    }

    /// Passes on whether something was allowed, and keeps a refusal for [`Self::news`].
    pub fn note(&mut self, verdict: Result<(), Refusal>) -> bool {
        let new = verdict.err().filter(|it| !self.refusals.contains(it));
        self.refusals.extend(new);
        verdict.is_ok()
    }

    pub(crate) fn has_target(&self, id: TargetId) -> Result<(), Refusal> {
        require(
            id.is_scratch() || self.targets.contains(&id),
            Refusal::Handle,
        )
    }

    fn reserve(&mut self, bytes: u64) -> Result<(), Refusal> {
        require(self.memory + bytes <= self.budget.memory, Refusal::Memory)?;
        self.memory += bytes;
        Ok(())
    }

    fn add_target(&mut self, id: TargetId, target: &Target) -> Result<(), Refusal> {
        require(self.has_target(id).is_err(), Refusal::Handle)?;
        self.add_texture(&target.name, target.size, BYTES_A_PIXEL, 0)?;
        self.targets.insert(id);
        Ok(())
    }

    /// Charges `each` bytes for a pixel, and `more`.
    fn add_texture(
        &mut self,
        name: &str,
        size: [u32; 2],
        each: u64,
        more: u64,
    ) -> Result<(), Refusal> {
        let name = canonical(name);
        // The renderer's own textures, such as the glyphs, have names that start with a star.
        let is_taken = name.starts_with('*')
            || self.texture_names.contains(&name)
            || SCRATCH_TARGETS.iter().any(|it| it.0 == name);
        require(!is_taken, Refusal::Handle)?;
        let fits = |side: &u32| (1..=limit::TARGET_SIDE).contains(side);
        require(size.iter().all(fits), Refusal::Size)?;
        self.reserve(OVERHEAD + u64::from(size[0] * size[1]) * each + more)?;
        self.texture_names.insert(name);
        Ok(())
    }

    fn set_mesh(&mut self, id: MeshId, mesh: Option<&Mesh>) -> Result<(), Refusal> {
        let bytes = |vertices: usize| OVERHEAD + vertices as u64 * BYTES_A_VERTEX;
        let Some(mesh) = mesh else {
            self.memory -= bytes(self.meshes.remove(&id).ok_or(Refusal::Handle)?);
            return Ok(());
        };
        let is_free = id.0 < ID_LIMIT && !self.meshes.contains_key(&id);
        require(is_free, Refusal::Handle)?;
        check_mesh(mesh)?;
        self.reserve(bytes(mesh.vertices.len()))?;
        self.meshes.insert(id, mesh.vertices.len());
        Ok(())
    }

    fn add_parameters(&mut self, id: MaterialId, parameters: &Parameters) -> Result<(), Refusal> {
        self.add_material(id)?;
        (parameters.iter()).try_for_each(|(name, value)| self.add_parameter(id, name, value))
    }

    fn add_material(&mut self, id: MaterialId) -> Result<(), Refusal> {
        require(id.0 < ID_LIMIT, Refusal::Handle)?;
        if !self.materials.contains_key(&id) {
            self.reserve(OVERHEAD)?;
            self.materials.insert(id, HashSet::new());
        }
        Ok(())
    }

    /// Charges for a parameter, the first time that a material is given it.
    pub fn add_parameter(
        &mut self,
        id: MaterialId,
        name: &str,
        value: &str,
    ) -> Result<(), Refusal> {
        check_parameter(name, value)?;
        self.add_material(id)?;
        if !self.materials[&id].contains(name) {
            require(self.materials[&id].len() < limit::PARAMETERS, Refusal::Size)?;
            self.reserve((limit::PARAMETER_NAME + limit::NAME) as u64)?;
            self.materials.entry(id).or_default().insert(name.into());
        }
        Ok(())
    }
}

fn check_parameter(name: &str, value: &str) -> Result<(), Refusal> {
    let fits = name.len() <= limit::PARAMETER_NAME && value.len() <= limit::NAME;
    require(fits, Refusal::Size)
}

pub(crate) fn check_mesh(mesh: &Mesh) -> Result<(), Refusal> {
    let (count, corners) = (mesh.vertices.len(), if mesh.is_lines { 2 } else { 3 });
    let is_whole = (1..=limit::MESH_VERTICES).contains(&count) && count.is_multiple_of(corners);
    require(is_whole, Refusal::Size)?;
    let mut vertices = mesh.vertices.iter();
    let is_finite =
        vertices.all(|it| it.position.is_finite() && it.normal.is_finite() && it.uv.is_finite());
    require(is_finite, Refusal::Number)
}
