//! Where entities are, what they hang from, and how much room they take.

use collision::Bounds;
use collision::movement::{MoveType, PlayerState};
use game::EntityHandle;
use game::entities::{Pose, Prop, props};
use glam::{Affine3A, Mat4, Vec3};

use super::Library;
use super::entity::{all, change, entity, handle, push_entity, push_vector};
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.set_origin", set_origin),
    ("engine.set_angles", |call| { let angles = call.vector(2)?; change(call, |all, it| all.set_angles(it, angles)) }),
    ("engine.set_velocity", set_velocity),
    ("engine.set_move_type", set_move_type),
    ("engine.local_place", |call| { let it = entity(call)?; push_pair(call, it.local_pose().origin, it.local_angles()) }),
    ("engine.networked_place", |call| push_pose(call, all(call)?.networked_pose(entity(call)?))),
    ("engine.parent_place", |call| push_pose(call, all(call)?.space(entity(call)?))),
    ("engine.drawn_place", |call| push_pose(call, entity(call)?.drawn_pose())),
    ("engine.overrule_place", overrule),
    ("engine.turn_model", |call| { let turn = collision::rotation(call.vector(2)?); change(call, |all, it| all.turn(it, Some(turn))) }),
    ("engine.set_parent", set_parent),
    ("engine.children", |call| all(call)?.children(handle(call)?).try_for_each(|it| call.push_number(it.handle.0))),
    ("engine.set_entity_matrix", set_matrix),
    ("engine.bounds", |call| push_bounds(call, call.game.bounds_of(entity(call)?))),
    ("engine.world_bounds", |call| push_bounds(call, call.game.world_bounds_of(entity(call)?))),
    ("engine.render_bounds", |call| push_bounds(call, call.game.render_bounds_of(entity(call)?))),
    ("engine.set_render_bounds", |call| { let corners = [call.vector(2)?, call.vector(5)?]; change(call, |all, it| all.set_render_bounds(it, corners)) }),
    ("engine.own_footing", own_footing),
];

fn push_pair(call: &Call<'_>, first: Vec3, second: Vec3) -> Outcome {
    push_vector(call, first).and(push_vector(call, second))
}

fn push_pose(call: &Call<'_>, pose: Pose) -> Outcome {
    push_pair(call, pose.origin, pose.angles())
}

fn push_bounds(call: &Call<'_>, bounds: Bounds) -> Outcome {
    push_pair(call, bounds.min, bounds.max)
}

/// If the first argument is this client's player, whose props are left as the server sent them.
fn own_state<'a>(call: &'a mut Call<'_>) -> Option<&'a mut PlayerState> {
    let is_own = handle(call).ok() == call.game.local_player();
    call.game.own_state_mut().filter(|_| is_own)
}

fn set_origin(call: &mut Call<'_>) -> Outcome {
    let origin = call.vector(2)?;
    if own_state(call).is_none() {
        return change(call, |all, it| all.set_origin(it, origin));
    }
    call.game.set_own_origin(origin);
    Ok(())
}

fn set_velocity(call: &mut Call<'_>) -> Outcome {
    let velocity = call.vector(2)?;
    let Some(own) = own_state(call) else {
        return change(call, |all, it| all.set(it, props::VELOCITY, velocity));
    };
    own.velocity = velocity;
    Ok(())
}

fn set_move_type(call: &mut Call<'_>) -> Outcome {
    let number = call.number(2)? as u32;
    let Some(own) = own_state(call) else {
        return change(call, |all, it| all.set(it, Prop::named("movetype"), number));
    };
    own.move_type = MoveType::from_network(number);
    Ok(())
}

/// Returns how deep in water the player is, and what they stand on.
fn own_footing(call: &mut Call<'_>) -> Outcome {
    let own = call.game.own_state().copied().unwrap_or_default();
    call.push_number(own.water_level as u32)?;
    let ground = call.game.entity_at(own.ground.into());
    push_entity(call, ground.filter(|_| own.on_ground))
}

/// `(handle, origin or three nils, angles or nothing)`.
fn overrule(call: &mut Call<'_>) -> Outcome {
    let [origin, angles] = [call.optional(2)?, call.optional(5)?].map(|it| it.map(Vec3::from));
    change(call, |all, it| all.overrule(it, origin, angles))
}

/// `(handle, parent or nil, attachment)`.
fn set_parent(call: &mut Call<'_>) -> Outcome {
    let parent = EntityHandle(call.number_or(2, EntityHandle::NONE.0.into())? as u32);
    let attachment = call.number(3)? as u8;
    change(call, |all, it| all.set_parent(it, parent, attachment))
}

/// `(handle, sixteen numbers by rows or nothing)`.
fn set_matrix(call: &mut Call<'_>) -> Outcome {
    let rows = call.optional::<16>(2)?;
    let matrix = rows.map(|it| Affine3A::from_mat4(Mat4::from_cols_array(&it).transpose()));
    change(call, |all, it| all.set_matrix(it, matrix))
}
