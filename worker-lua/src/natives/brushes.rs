//! The faces of the map, and of the entities that are parts of it.

use std::ops::Range;

use formats::bsp::{Bsp, Face};

use super::Library;
use super::entity::{all, entity, push_vector};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.brush_faces", brush_faces),
    ("engine.face_plane", face_plane),
    ("engine.face_look", face_look),
    ("engine.face_corners", |call| face(call).and_then(|(bsp, it)| bsp.face_vertices(it).take(CORNER_LIMIT).try_for_each(|it| push_vector(call, it)))),
];

const CORNER_LIMIT: usize = 256;

fn map<'a>(call: &'a Call<'_>) -> Option<&'a Bsp> {
    Some(call.game.surroundings()?.bsp())
}

/// The one that the first argument numbers.
fn face<'a>(call: &'a Call<'_>) -> Outcome<(&'a Bsp, &'a Face)> {
    let number = call.number(1)? as usize;
    let found = map(call).and_then(|bsp| Some((bsp, bsp.faces().get(number)?)));
    Ok(found.ok_or("the map has no such face")?)
}

/// `(handle)`: returns the number of its first face and how many it has, or nothing for a model.
fn brush_faces(call: &mut Call<'_>) -> Outcome {
    let entity = entity(call)?;
    let name = all(call)?.model_of(entity);
    let number = name.and_then(|it| it.strip_prefix('*')?.parse().ok());
    let number: Option<usize> = number.or((entity.handle.index() == 0).then_some(0));
    let faces = map(call).and_then(|bsp| Some(bsp.models().get(number?)?.faces()));
    faces.map_or(Ok(()), |Range { start, end }| {
        call.push_number(start as u32)?;
        call.push_number(end.saturating_sub(start) as u32)
    })
}

/// `(face)`: returns its normal and its distance.
fn face_plane(call: &mut Call<'_>) -> Outcome {
    let (bsp, face) = face(call)?;
    let plane = &bsp.planes()[usize::from(face.plane.get())];
    push_vector(call, plane.normal.get()).and(call.push_number(plane.distance.get()))
}

/// `(face)`: returns its material's name and its `SURF_` flags.
fn face_look(call: &mut Call<'_>) -> Outcome {
    let (bsp, face) = face(call)?;
    let look = bsp.face_texinfo(face);
    call.push_text(bsp.material_name(look).unwrap_or_default())?;
    call.push_number(look.flags().bits())
}
