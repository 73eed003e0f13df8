//! Writes a model as `.mdl`, `.vvd` and `.vtx`, with one body and one level of detail.

use collision::{Bounds, Contents};
use formats::mdl::ModelFlags;
use formats::mdl::raw::{self, Table};
use formats::{vtx, vvd};
use glam::{Affine3A, Quat, Vec3};

use super::mesh::Mesh;
use super::rig::{Attachment, Chain, Rig};
use super::{Model, sequences};
use crate::content::blob::{Blob, Place, padded};

const VERSION: i32 = 48;
/// `BONE_USED_BY_` `HITBOX`, `ATTACHMENT`, `VERTEX_LOD0` and `BONE_MERGE`.
const BONE_IN_USE: u32 = 0x4_0700;
const HARDWARE_SKINNED: u8 = 2;
/// How far a limb may reach outside the model at rest.
const LIMB_REACH: f32 = 24.0;

pub fn mdl(model: &Model) -> Vec<u8> {
    let (mut file, rig) = (Blob::default(), &model.rig);
    file.record(|file, at, header: &mut raw::Header| {
        let bounds = model.bounds();
        (header.magic, header.version) = (raw::MAGIC, VERSION);
        header.checksum = model.checksum();
        header.name = padded(model.path.trim_start_matches("models/"));
        header.lighting_origin = bounds.center().into();
        let eyes = rig.attachments.iter().find(|it| it.name == "eyes");
        header.eye_position = eyes.map_or([0.0; 3], |it| it.rest.translation.into());
        (header.hull_mins, header.hull_maxs) = (bounds.min.into(), bounds.max.into());
        let is_static = rig.bones[0].name == Rig::STATIC_BONE;
        header.flags = ModelFlags::STATIC_PROP.bits() * u32::from(is_static);
        (header.mass, header.contents) = (model.mass, Contents::SOLID.bits());
        header.bones = file.table(at, 0..rig.bones.len(), |file, at, number, record| {
            bone(file, at, model, number, record)
        });
        let mut by_name: Vec<u8> = (0..rig.bones.len() as u8).collect();
        by_name.sort_by_key(|&it| rig.bones[usize::from(it)].name.to_lowercase());
        header.bones_by_name_offset = file.push(&by_name[..]).0;
        header.hitbox_sets = at.one(hitbox_set(file, model));
        header.attachments = file.table(at, &rig.attachments, |file, at, it, record| {
            attachment(file, at, rig, it, record)
        });
        header.ik_chains = file.table(at, &rig.chains, chain);
        let reach = LIMB_REACH * f32::from(rig.bones.len() > 1);
        let swept = Bounds::new(bounds.min - reach, bounds.max + reach);
        sequences::write(file, at, rig, swept, header);
        header.body_parts = at.one(body_part(file, model));
        let names = model.meshes.iter().map(|(material, _)| material);
        header.materials = file.table(at, names, |file, at, name, record: &mut raw::Material| {
            record.name_offset = at.to(file.text(name));
        });
        let folder = file.text("");
        header.material_folders = at.one(file.push(&folder.0));
        let skin: Vec<u16> = (0..model.meshes.len() as u16).collect();
        (header.material_slots, header.skins) = (skin.len() as i32, at.one(file.push(&skin[..])));
        header.surface_property_offset = file.text(model.surface_property).0;
        header.animation_file_offset = file.text("").0;
        header.length = file.end().0;
    });
    file.0
}

fn rows(it: Affine3A) -> [[f32; 4]; 3] {
    [0, 1, 2].map(|row| it.matrix3.row(row).extend(it.translation[row]).into())
}

fn bone(file: &mut Blob, at: Place, model: &Model, number: usize, record: &mut raw::Bone) {
    let (bone, local) = (&model.rig.bones[number], model.rig.local(number));
    record.name_offset = at.to(file.text(&bone.name));
    (record.parent, record.controllers) = (bone.parent.map_or(-1, |it| it as i32), [-1; 6]);
    record.position = local.translation.into();
    record.rotation = Quat::from_affine3a(&local).normalize().into();
    record.angles = sequences::angles(&local).into();
    record.position_scale = [sequences::POSITION_STEP; 3];
    record.angle_scale = [sequences::ANGLE_STEP; 3];
    record.model_to_bone = rows(bone.rest.inverse());
    (record.flags, record.contents) = (BONE_IN_USE, Contents::SOLID.bits());
    record.physics_solid = model.rig.limb_of(number).unwrap_or(0) as i32;
    record.surface_property_offset = at.to(file.text(model.surface_property));
}

fn attachment(
    file: &mut Blob,
    at: Place,
    rig: &Rig,
    it: &Attachment,
    record: &mut raw::Attachment,
) {
    (record.name_offset, record.bone) = (at.to(file.text(it.name)), it.bone as i32);
    record.to_bone = rows(rig.bones[it.bone].rest.inverse() * it.rest);
}

fn chain(file: &mut Blob, at: Place, (name, bones): &Chain, record: &mut raw::IkChain) {
    record.name_offset = at.to(file.text(name));
    record.links = file.table(at, bones, |_, _, &bone, link: &mut raw::IkLink| {
        link.bone = bone as i32;
        link.knee_direction = (Vec3::Y * f32::from(bone == bones[0])).into();
    });
}

/// One for each limb, or else one around the whole.
fn hitbox_set(file: &mut Blob, model: &Model) -> Place {
    let limbs = model.rig.limbs.iter();
    let mut boxes: Vec<_> = limbs.map(|it| (it.bone, it.hit_group, it.bounds)).collect();
    if boxes.is_empty() {
        let to_bone = model.rig.bones[0].rest.inverse();
        let points = model
            .vertices()
            .map(|it| to_bone.transform_point3(it.position));
        boxes.push((0, 0, Bounds::around(points)));
    }
    file.record(|file, at, set: &mut raw::HitboxSet| {
        set.name_offset = at.to(file.text("default"));
        set.hitboxes = file.table(
            at,
            boxes,
            |_, _, (bone, group, bounds), it: &mut raw::Hitbox| {
                (it.bone, it.group) = (bone as i32, group);
                (it.mins, it.maxs) = (bounds.min.into(), bounds.max.into());
            },
        );
    })
}

fn body_part(file: &mut Blob, model: &Model) -> Place {
    file.record(|file, at, part: &mut raw::BodyPart| {
        part.name_offset = at.to(file.text("body"));
        (part.submodel_count, part.base) = (1, 1);
        part.submodels_offset = at.to(file.record(|file, at, submodel: &mut raw::Submodel| {
            let (meshes, mut total) = ((0..).zip(&model.meshes), 0);
            submodel.meshes =
                file.table(at, meshes, |_, here, (slot, it), mesh: &mut raw::Mesh| {
                    let count = it.1.vertices.len() as i32;
                    (mesh.submodel_offset, mesh.material_slot) = (here.to(at), slot);
                    (mesh.vertex_count, mesh.lod_vertex_counts) = (count, [count; 8]);
                    mesh.first_vertex = total;
                    total += count;
                });
            (submodel.name, submodel.vertex_count) = (padded("body"), total);
        }));
    })
}

pub fn vvd(model: &Model) -> Vec<u8> {
    let vertices = model.vertices().map(|vertex| vvd::Vertex {
        weights: [1.0 - vertex.blend, vertex.blend, 0.0],
        bones: [vertex.bones[0], vertex.bones[1], 0],
        bone_count: vertex.bone_count(),
        position: vertex.position.into(),
        normal: vertex.normal.into(),
        uv: vertex.uv.into(),
    });
    let (mut file, vertices) = (Blob::default(), Vec::from_iter(vertices));
    file.record(|file, _, header: &mut vvd::Header| {
        (header.magic, header.version) = (vvd::MAGIC, vvd::VERSION);
        header.checksum = model.checksum();
        (header.lod_count, header.lod_vertex_counts) = (1, [vertices.len() as i32; 8]);
        header.vertices_offset = file.push(&vertices[..]).0;
    });
    file.0
}

pub fn vtx(model: &Model) -> Vec<u8> {
    let lod = |file: &mut Blob, at: Place, lod: &mut vtx::raw::Lod| {
        lod.meshes = file.table(
            at,
            &model.meshes,
            |file, at, it, mesh: &mut vtx::raw::Mesh| {
                mesh.groups = at.one(strip_group(file, &it.1, model.rig.bones.len() as i32));
            },
        );
    };
    let mut file = Blob::default();
    file.record(|file, at, header: &mut vtx::raw::Header| {
        (header.version, header.checksum) = (vtx::raw::VERSION, model.checksum());
        (header.vertex_cache_size, header.lod_count) = (24, 1);
        (header.max_bones_per_strip, header.max_bones_per_triangle) = (53, 9);
        header.max_bones_per_vertex = 3;
        header.replacements_offset = file.push(&Table::new(0, 0)).0;
        header.body_parts = at.one(file.record(|file, at, submodels: &mut Table| {
            *submodels = at.one(file.record(|file, at, lods: &mut Table| {
                *lods = at.one(file.record(lod));
            }));
        }));
    });
    file.0
}

fn strip_group(file: &mut Blob, mesh: &Mesh, bones: i32) -> Place {
    let indices = mesh.triangles.as_flattened();
    let vertices = (0..)
        .zip(&mesh.vertices)
        .map(|(mesh_vertex, it)| vtx::raw::Vertex {
            weight_order: [0, 1, 2],
            bone_count: it.bone_count(),
            mesh_vertex,
            hardware_bones: [it.bones[0], it.bones[1], 0],
        });
    let vertices: Vec<_> = vertices.collect();
    let (vertex_count, index_count) = (vertices.len() as i32, indices.len() as i32);
    file.record(|file, at, group: &mut vtx::raw::Group| {
        group.vertices = Table::new(vertex_count, at.to(file.push(&vertices[..])));
        group.indices = Table::new(index_count, at.to(file.push(indices)));
        group.flags = HARDWARE_SKINNED;
        group.strips = at.one(file.record(|file, at, strip: &mut vtx::raw::Strip| {
            (strip.vertex_count, strip.index_count) = (vertex_count, index_count);
            (strip.bone_count, strip.flags) = (bones.min(2) as i16, vtx::raw::TRIANGLE_LIST);
            strip.bone_changes = file.table(at, 0..bones, |_, _, bone, it| *it = [bone; 2]);
        }));
    })
}
