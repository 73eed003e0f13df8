//! Outfits as principals, what they cost, and the archives that their models come in.

use formats::gma::Gma;
use formats::vtx::Vtx;
use formats::vvd::Vvd;

use super::Library;
use super::model_info::mesh_files;
use super::tree::Tree;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.add_principal", add_principal),
    ("engine.stop_running_owner", |call| { call.owners.disable(call.owners.current(), &call.text(1)?); Ok(()) }),
    ("engine.list_archive", list),
    ("engine.is_archive_mounted", is_mounted),
    ("engine.count_triangles", count_triangles),
    ("engine.is_disabled", |call| call.push_bool(call.owners.is_disabled(call.number(1)? as usize))),
];

/// `(name, content)`: returns an owner, unless that content is quarantined or there are too many.
fn add_principal(call: &mut Call<'_>) -> Outcome {
    let name = call.text(1)?;
    let suspect = runtime::Suspect::admit(&name, call.bytes(2)?);
    let owner = suspect.and_then(|it| call.owners.add(&name, Some(it), false));
    owner.map_or(Ok(()), |it| call.push_number(it.index() as u32))
}

/// `(bytes)`: says whether they are a `.gma`, and leaves its paths in the tree.
fn list(call: &mut Call<'_>) -> Outcome {
    let Ok(archive) = Gma::parse(call.bytes(1)?) else {
        return call.push_bool(false);
    };
    let mut paths = Tree::default();
    (archive.entries.iter()).for_each(|it| paths.add(&*it.path));
    call.host.tree = paths;
    call.push_bool(true)
}

/// `(hash)`. The store names its copy so.
fn is_mounted(call: &mut Call<'_>) -> Outcome {
    let (hash, mounts) = (call.text(1)?, call.host.files.vfs.late_mounts());
    call.push_bool((mounts.iter()).any(|it| it.path.file_stem().is_some_and(|it| *it == *hash)))
}

/// `(model)`: at its finest, with all its submodels. Nothing if it is missing.
fn count_triangles(call: &mut Call<'_>) -> Outcome {
    let count = call.game.models.get(&call.text(1)?).and_then(|model| {
        let [vvd, vtx] = mesh_files(&call.host.files.vfs, &model.name)?;
        let (vvd, vtx) = (Vvd::parse(&vvd).ok()?, Vtx::parse(&vtx).ok()?);
        Some(model.mdl().geometry(&vvd, &vtx, 0).ok()?.indices.len() / 3)
    });
    count.map_or(Ok(()), |it| call.push_number(it as u32))
}
