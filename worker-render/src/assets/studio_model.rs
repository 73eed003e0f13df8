//! Reads a studio model's three files into a mesh with every level of detail, and its rig.

use anyhow::{Context, Result, ensure};
use collision::Bounds;
use formats::mdl::{DrawMesh, Mdl, ModelFlags};
use formats::vhv::Vhv;
use formats::vtx::Vtx;
use formats::vvd::{Tangent, Vertex, Vvd};
use glam::{Affine3A, UVec4, Vec3};
use serde::{Deserialize, Serialize};
use shm_protocol::scene::Pose;

use super::content::Content;
use super::models::{BodyChoice, Part};
use super::rig::Rig;
use super::stored_model::MESH;
use super::{MaterialIndex, Mesh};
use crate::gpu::vertex::MeshVertex;

const MAX_LODS: usize = 8;
const MAX_MESHES: usize = 1024;
const MAX_SKINS: usize = 256;
const MAX_MATERIALS: usize = 256;
const MAX_MATERIAL_FOLDERS: usize = 32;
/// Fewer bytes of vertices are processed in less time than an entry is found.
const SMALLEST_CACHED: usize = 16 << 10;
const TRIANGLE_FILES: [&str; 4] = ["dx90.vtx", "vtx", "dx80.vtx", "sw.vtx"];

/// Raise the version of [`MESH`] when these fields change, or how they are worked out.
#[derive(Serialize, Deserialize)]
pub struct StudioModel {
    #[serde(skip)]
    pub mesh: Mesh,
    /// For each, where it is, or else everywhere that it may yet arrive.
    #[serde(skip)]
    pub(super) materials: Vec<Vec<String>>,
    pub(super) parts: Vec<Part>,
    /// For each part, the units that a repeat of its textures spans.
    pub(super) repeats: Vec<f32>,
    pub(super) switches: Vec<f32>,
    pub(super) rig: Rig,
    /// The lists of its vertices' flexes.
    #[serde(skip)]
    pub(super) deltas: Vec<UVec4>,
    pub(super) first_pose: Pose,
    checksum: u32,
    /// The vertices of each strip group, which is the order of baked light.
    groups: Vec<Vec<u32>>,
}

impl StudioModel {
    pub fn read(content: &Content, path: &str) -> Result<Self> {
        let stem = path.strip_suffix(".mdl").context("it is not a .mdl file")?;
        let (vvd, triangles) = (
            format!("{stem}.vvd"),
            TRIANGLE_FILES.map(|it| format!("{stem}.{it}")),
        );
        let vtx = triangles.iter().find(|path| content.files.exists(path));
        // The .mdl is blamed for all three, since they only work together.
        let (file, _breadcrumb) = content.read(path)?;
        let mdl = Mdl::parse(&file)?;
        let mut model = Self {
            mesh: Mesh::default(),
            materials: material_paths(content, &mdl),
            parts: Vec::new(),
            repeats: Vec::new(),
            switches: Vec::new(),
            rig: Rig::default(),
            deltas: Vec::new(),
            first_pose: Pose::default(),
            checksum: mdl.header.checksum,
            groups: Vec::new(),
        };
        // A model may hold nothing but animations.
        if mdl.body_parts.is_empty() {
            return Ok(model);
        }
        let vvd = content.files.read(&vvd)?;
        let vtx = content.files.read(vtx.unwrap_or(&triangles[0]))?;
        let is_kept = content.cache.is_on() && vvd.len() >= SMALLEST_CACHED;
        let key = is_kept.then(|| cache::Key::new(MESH, [&file, &vvd, &vtx]));
        if let Some(stored) = key.and_then(|key| Self::stored(&content.cache, &key)) {
            let materials = model.materials;
            return Ok(Self {
                materials,
                ..stored
            });
        }
        let (vvd, vtx) = (Vvd::parse(&vvd)?, Vtx::parse(&vtx)?);
        let geometry = mdl.geometry(&vvd, &vtx, 0)?;
        ensure!(
            geometry.meshes.len() <= MAX_MESHES,
            "it has more than {MAX_MESHES} meshes"
        );
        let vertices = geometry.vertices.iter().enumerate();
        let vertices = vertices.map(|(number, it)| vertex(it, geometry.tangents.get(number)));
        model.mesh.vertices = vertices.collect();
        (model.rig, model.deltas) = Rig::new(&mdl, &geometry.vertices, &mut model.mesh.vertices);
        (model.first_pose).set(first_pose(&mdl).unwrap_or_default(), &[], None);
        model.add_level(&mdl, &geometry.indices, &geometry.meshes);
        for (lod, switch) in (1..).zip(switches(&vtx)) {
            let coarser = mdl.geometry(&vvd, &vtx, lod).ok();
            let Some(coarser) = coarser.filter(|it| it.meshes.len() <= MAX_MESHES) else {
                break;
            };
            model.switches.push(switch);
            model.add_level(&mdl, &coarser.indices, &coarser.meshes);
        }
        model.groups = strip_groups(&mdl, &vtx);
        key.inspect(|key| model.store(&content.cache, key));
        Ok(model)
    }

    pub(super) fn is_within_limits(&self) -> bool {
        self.rig.is_within_limits()
            && self.switches.len() < MAX_LODS
            && self.parts.len() <= MAX_LODS * MAX_MESHES
            && self.parts.len() == self.repeats.len()
            && self.parts.iter().all(|it| it.places.len() <= MAX_SKINS)
    }

    fn add_level(&mut self, mdl: &Mdl, indices: &[u32], meshes: &[DrawMesh]) {
        let first = self.mesh.index_count();
        self.mesh.indices.extend_from_slice(indices);
        for drawn in meshes {
            let own = &indices[drawn.indices.start as usize..drawn.indices.end as usize];
            let vertices = own.iter().map(|&it| &self.mesh.vertices[it as usize]);
            let bounds = Bounds::around(vertices.map(|it| posed(it, &self.first_pose.bones)));
            let (group, skins) = (&mdl.body_parts[drawn.body_part], mdl.skin_count());
            let places = (0..skins.clamp(1, MAX_SKINS))
                .map(|skin| mdl.material_index(skin, drawn.material_slot));
            let indices = first + drawn.indices.start..first + drawn.indices.end;
            self.repeats.push(self.mesh.repeat(&indices));
            self.parts.push(Part {
                places: places.collect(),
                lod: self.switches.len() as u8,
                body: Some(BodyChoice {
                    step: group.raw.base.max(1).unsigned_abs(),
                    choices: group.submodels.len() as u32,
                    chosen: drawn.submodel as u32,
                }),
                ..Part::plain(indices, MaterialIndex::MISSING, bounds)
            });
        }
    }

    /// One colour for each vertex. `None` if the light was baked for another build of the model.
    pub fn baked_light(&self, baked: &Vhv) -> Option<Vec<[u8; 4]>> {
        if baked.header.checksum != self.checksum || baked.groups().len() != self.groups.len() {
            return None;
        }
        let mut light = vec![[0; 4]; self.mesh.vertices.len()];
        for (vertices, colors) in self.groups.iter().zip(baked.groups()) {
            if vertices.len() != colors.len() {
                return None;
            }
            for (&vertex, [red, green, blue]) in vertices.iter().zip(colors) {
                *light.get_mut(vertex as usize)? = [red, green, blue, u8::MAX];
            }
        }
        Some(light)
    }
}

fn strip_groups(mdl: &Mdl, vtx: &Vtx) -> Vec<Vec<u32>> {
    let in_mdl = mdl.body_parts.iter().flat_map(|part| &part.submodels);
    let in_vtx = vtx.body_parts.iter().flat_map(|part| &part.submodels);
    let finest = in_mdl.zip(in_vtx).filter_map(|(a, b)| Some((a, b.lod(0)?)));
    let meshes = finest.flat_map(|(model, lod)| model.meshes.iter().zip(&lod.meshes));
    let groups = meshes.flat_map(|(mesh, strips)| {
        let vertex = |number: u16| mesh.vertices.start.saturating_add(number.into());
        strips.groups().map(move |it| it.map(vertex).collect())
    });
    groups.collect()
}

/// Where each level of detail after the first takes over. A shadow's level is left out.
fn switches(vtx: &Vtx) -> Vec<f32> {
    let mut submodels = vtx.body_parts.iter().flat_map(|part| &part.submodels);
    let lods = submodels.find(|it| it.lods.len() > 1).into_iter();
    let points = lods.flat_map(|it| &it.lods).map(|it| it.switch_point);
    let points = points.take(MAX_LODS).skip(1);
    points.take_while(|&point| point > 0.0).collect()
}

fn material_paths(content: &Content, mdl: &Mdl) -> Vec<Vec<String>> {
    let path = |material: usize| {
        let candidates = || mdl.material_paths(material).take(MAX_MATERIAL_FOLDERS);
        let found = candidates().find(|path| content.files.exists(path));
        found.map_or_else(|| candidates().collect(), |path| vec![path])
    };
    (0..mdl.materials.len().min(MAX_MATERIALS))
        .map(path)
        .collect()
}

/// How each bone moves its vertices. Meshes are often modelled facing another way than their
/// sequences show them. `None` leaves the mesh as it is.
fn first_pose(mdl: &Mdl) -> Option<Vec<Affine3A>> {
    let animation = mdl.sequences.first()?.animation(0, 0)?;
    let flags = mdl.animations.get(animation)?.flags();
    if mdl.flags().contains(ModelFlags::STATIC_PROP)
        || flags.contains(formats::mdl::AnimationFlags::DELTA)
    {
        return None;
    }
    let mut to_model: Vec<Affine3A> = Vec::with_capacity(mdl.bones.len());
    for (bone, pose) in mdl.bones.iter().zip(mdl.pose(animation, 0, &[]).ok()?) {
        let parent = bone.parent.map_or(Affine3A::IDENTITY, |it| to_model[it]);
        to_model.push(parent * Affine3A::from_rotation_translation(pose.rotation, pose.position));
    }
    let bones = mdl.bones.iter().zip(to_model);
    let moves: Vec<_> = (bones.map(|(bone, to_model)| to_model * bone.model_to_bone())).collect();
    moves.iter().all(|it| it.is_finite()).then_some(moves)
}

fn vertex(read: &Vertex, tangent: Option<&Tangent>) -> MeshVertex {
    let position = Some(Vec3::from(read.position)).filter(|it| it.is_finite());
    let normal = Vec3::from(read.normal).normalize_or(Vec3::Z);
    let (direction, handedness) = tangent.map_or((Vec3::X, 1.0), |tangent| {
        (tangent.direction.into(), tangent.handedness)
    });
    MeshVertex::new(position.unwrap_or_default(), read.uv.into(), normal)
        .with_tangent(direction, handedness)
}

fn posed(vertex: &MeshVertex, bones: &[Affine3A]) -> Vec3 {
    let shares = vertex.bones.into_iter().zip(vertex.weights).take(3);
    let moved = shares.map(|(bone, weight)| {
        let point = bones
            .get(usize::from(bone))?
            .transform_point3(vertex.position);
        Some(point * f32::from(weight) / 255.0)
    });
    moved.sum::<Option<Vec3>>().unwrap_or(vertex.position)
}
