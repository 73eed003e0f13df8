//! Models by their paths: what their files say, and their meshes.

use std::sync::Arc;

use formats::mdl::{Geometry, Mdl};
use formats::vtx::Vtx;
use formats::vvd::Vvd;
use studio::Model;
use vfs::Vfs;

use super::Library;
use super::bones::{place, push_rows};
use super::entity::push_vector;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.is_model_loaded", |call| call.push_bool(call.game.models.has(&call.text(1)?))),
    ("engine.about_model", about),
    ("engine.bind_pose", bind_pose),
    ("engine.model_meshes", meshes),
];

/// What one call hands to Lua, at most. As tables, it takes many times that.
const BYTE_LIMIT: usize = 32 << 20;
const MOST_MESHES: usize = 1024;
const MOST_FOLDERS: usize = 256;

fn model(call: &Call<'_>) -> Outcome<Option<Arc<Model>>> {
    Ok(call.game.models.get(&call.text(1)?))
}

/// What follows the header and the solids of a `.phy`, each of which starts with its length.
fn text_of(phy: &[u8]) -> Option<&[u8]> {
    let number = |bytes: &[u8]| Some(u32::from_le_bytes(*bytes.first_chunk()?) as usize);
    let (solids, rest) = (number(phy.get(8..)?)?, phy.get(number(phy)?..)?);
    let text = (0..solids).try_fold(rest, |rest, _| rest.get(4 + number(rest)?..))?;
    text.split(|&it| it == 0).next()
}

/// `(model)`: returns what `model_info.lua` names, then its attachments.
fn about(call: &mut Call<'_>) -> Outcome {
    let Some(model) = model(call)? else {
        return Ok(());
    };
    let (mdl, stem) = (model.mdl(), model.name.trim_end_matches(".mdl"));
    let phy = call
        .host
        .files
        .vfs
        .read(&format!("{stem}.phy"))
        .unwrap_or_default();
    call.push_bytes(text_of(&phy).unwrap_or_default())?;
    for text in [&mdl.key_values, &mdl.name, &mdl.surface_property] {
        call.push_text(text)?;
    }
    let submodels = mdl.body_parts.iter().flat_map(|it| &it.submodels);
    let meshes = submodels.map(|it| it.meshes.len()).sum();
    let (bones, sequences) = (model.bones.len(), model.sequences.len());
    for count in [model.skins, meshes, bones, mdl.materials.len(), sequences] {
        call.push_number(count as u32)?;
    }
    call.push_number(mdl.header.flags)?;
    call.push_number(mdl.header.version)?;
    call.push_number(mdl.header.checksum as i32)?;
    call.push_bool(model.is_static)?;
    let light = mdl.header.lighting_origin.into();
    for point in [model.eye_position, light, model.hull.0, model.hull.1] {
        push_vector(call, point)?;
    }
    (model.attachments.iter()).try_for_each(|it| call.push_text(&it.name))
}

/// `(model, bone)`: returns its parent, and the matrix from the model to it.
fn bind_pose(call: &mut Call<'_>) -> Outcome {
    let (model, bone) = (model(call)?, place(call, 2)?);
    (model.as_ref().and_then(|it| it.bones.get(bone))).map_or(Ok(()), |it| {
        call.push_number(it.parent.map_or(-1, |it| it as i32))?;
        push_rows(call, it.model_to_bone)
    })
}

/// The bytes of a model's `.vvd` and `.vtx`.
pub(crate) fn mesh_files(vfs: &Vfs, model: &str) -> Option<[vfs::Bytes; 2]> {
    let read = |kind| {
        vfs.read(&format!("{}.{kind}", model.strip_suffix(".mdl")?))
            .ok()
    };
    let triangles = ["dx90.vtx", "vtx", "dx80.vtx", "sw.vtx"]
        .into_iter()
        .find_map(read);
    Some([read("vvd")?, triangles?])
}

/// `(model, lod, body)`: returns a material, vertices and corners for each mesh. A vertex is 18
/// floats: position, normal, uv, tangent with its sign, and three pairs of bone and weight.
fn meshes(call: &mut Call<'_>) -> Outcome {
    let (lod, body, vfs) = (
        call.number(2)? as usize,
        call.number(3)? as u32,
        &call.host.files.vfs,
    );
    let Some(model) = model(call)? else {
        return Ok(());
    };
    let Some([vvd, vtx]) = mesh_files(vfs, &model.name) else {
        return Ok(());
    };
    let (mdl, mut bytes) = (model.mdl(), 0);
    let parsed = Vvd::parse(&vvd).ok().zip(Vtx::parse(&vtx).ok());
    let Some(geometry) = parsed.and_then(|(vvd, vtx)| mdl.geometry(&vvd, &vtx, lod).ok()) else {
        return Ok(());
    };
    let shown = (geometry.meshes.iter())
        .filter(|it| model.body_parts[it.body_part].selected(body) == it.submodel);
    for mesh in shown.take(MOST_MESHES) {
        let own = &mdl.body_parts[mesh.body_part].submodels[mesh.submodel].meshes[mesh.mesh];
        let corners = &geometry.indices[mesh.indices.start as usize..mesh.indices.end as usize];
        bytes += 72 * own.vertices.len() + 4 * corners.len();
        if bytes > BYTE_LIMIT {
            return Err(format!("{} has too many vertices to list", model.name));
        }
        call.push_text(&material(vfs, mdl, mesh.material_slot))?;
        let floats = own
            .vertices
            .clone()
            .flat_map(|it| vertex(&geometry, it as usize));
        call.push_packed(floats)?;
        let corners = corners.iter().map(|it| (it - own.vertices.start) as f32);
        call.push_packed(corners)?;
    }
    Ok(())
}

fn material(vfs: &Vfs, mdl: &Mdl, slot: usize) -> String {
    let number = mdl.material_index(0, slot).unwrap_or(usize::MAX);
    let paths = || mdl.material_paths(number).take(MOST_FOLDERS);
    let path = paths()
        .find(|it| vfs.exists(it))
        .or_else(|| paths().next())
        .unwrap_or_default();
    path.trim_start_matches("materials/")
        .trim_end_matches(".vmt")
        .to_owned()
}

fn vertex(geometry: &Geometry, index: usize) -> impl Iterator<Item = f32> + use<> {
    let vertex = geometry.vertices[index];
    let tangent = (geometry.tangents.get(index)).map(|it| (it.direction, it.handedness));
    let (direction, sign) = tangent.unwrap_or(([1.0, 0.0, 0.0], 1.0));
    let weights = vertex
        .bone_weights()
        .flat_map(|(bone, weight)| [bone.into(), weight]);
    let place = [vertex.position, vertex.normal].into_iter().flatten();
    (place.chain(vertex.uv).chain(direction).chain([sign]))
        .chain(weights.chain(std::iter::repeat(0.0)).take(6))
}
