//! Finding entities. Each function returns handles, in order of index.

use collision::Bounds;
use game::entities::{Entities, Entity};
use glam::Vec3;

use super::Library;
use super::entity::all;
use crate::vm::{Call, Outcome};

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("engine.all_entities", |call| list(call, |_, _| true)),
    ("engine.count_entities", |call| call.push_number(all(call)?.iter().count() as u32)),
    ("engine.find_by_class", |call| { let wanted = call.text(1)?; list(call, |all, it| matches(&wanted, all.class_name(it))) }),
    ("engine.find_by_model", |call| { let wanted = call.text(1)?; list(call, |all, it| all.model_of(it).is_some_and(|it| matches(&wanted, it))) }),
    ("engine.find_in_sphere", in_sphere),
    ("engine.find_in_box", in_box),
    ("engine.find_along_ray", along_ray),
];

fn list(call: &Call<'_>, is_wanted: impl Fn(&Entities, &Entity) -> bool) -> Outcome {
    let all = all(call)?;
    let mut found = all.iter().filter(|it| is_wanted(all, it));
    found.try_for_each(|it| call.push_number(it.handle.0))
}

/// Those that are in the server's view, by their boxes in the world.
fn list_near(call: &Call<'_>, with_own: bool, is_wanted: impl Fn(Bounds) -> bool) -> Outcome {
    list(call, |_, it| {
        let is_listed = it.handle.index() != 0 && !it.dormant;
        is_listed
            && (with_own || !it.handle.is_client())
            && is_wanted(call.game.world_bounds_of(it))
    })
}

/// A `*` stands for any text. Case does not matter.
fn matches(pattern: &str, name: &str) -> bool {
    let (mut pieces, name) = (pattern.split('*').map(str::as_bytes), name.as_bytes());
    let first = pieces.next().unwrap_or_default();
    let Some((start, mut rest)) = name.split_at_checked(first.len()) else {
        return false;
    };
    let Some(last) = pieces
        .next_back()
        .filter(|_| start.eq_ignore_ascii_case(first))
    else {
        return name.eq_ignore_ascii_case(pattern.as_bytes());
    };
    for piece in pieces.filter(|it| !it.is_empty()) {
        let mut places = rest.windows(piece.len());
        match places.position(|it| it.eq_ignore_ascii_case(piece)) {
            Some(at) => rest = &rest[at + piece.len()..],
            None => return false,
        }
    }
    (rest.len().checked_sub(last.len())).is_some_and(|at| rest[at..].eq_ignore_ascii_case(last))
}

/// `(center, radius)`.
fn in_sphere(call: &mut Call<'_>) -> Outcome {
    let (center, [radius]) = (call.vector(1)?, call.floats(4)?);
    list_near(call, false, |it| {
        center.max(it.min).min(it.max).distance(center) <= radius
    })
}

/// `(corner, opposite corner)`.
fn in_box(call: &mut Call<'_>) -> Outcome {
    let wanted = Bounds::around([call.vector(1)?, call.vector(4)?]);
    list_near(call, false, |it| {
        it.min.cmple(wanted.max).all() && it.max.cmpge(wanted.min).all()
    })
}

/// `(start, end, the corners of the box that is swept)`.
fn along_ray(call: &mut Call<'_>) -> Outcome {
    let (start, end) = (call.vector(1)?, call.vector(4)?);
    let hull = Bounds::around([call.vector(7)?, call.vector(10)?]);
    let step = (end - start).map(|it| if it == 0.0 { f32::EPSILON } else { it });
    list_near(call, true, |it| {
        let [near, far] = [it.min - hull.max, it.max - hull.min].map(|it| (it - start) / step);
        let (enters, leaves) = (near.min(far).max(Vec3::ZERO), near.max(far).min(Vec3::ONE));
        enters.max_element() <= leaves.min_element()
    })
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_star_stands_for_any_text() {
        for pattern in [
            "PROP_physics",
            "prop_*",
            "*",
            "*physics",
            "p*_*s",
            "prop_physics*",
        ] {
            assert!(matches(pattern, "prop_physics"), "{pattern}");
        }
        for pattern in ["", "prop", "*prop", "prop_physics*s", "x*", "p*z*s"] {
            assert!(!matches(pattern, "prop_physics"), "{pattern}");
        }
    }
}
