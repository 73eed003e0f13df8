//! What a map is like at a place: its light, its fog and the leaves around it. The realm asks for
//! scripts, and the renderer for what it draws.

#![forbid(unsafe_code)]

pub mod light;

use collision::Bounds;
use formats::bsp::{Bsp, Child, Entity, Leaf};
use shm_protocol::scene::Fog;

const IS_MASTER: i32 = 1;

/// That of the master `env_fog_controller`, or else of the first.
pub fn map_fog(bsp: &Bsp) -> Fog {
    let controllers = (bsp.entities()).filter(|it| it.class() == "env_fog_controller");
    let is_master = |it: &Entity| it.integer("spawnflags").unwrap_or(0) & IS_MASTER != 0;
    let chosen = controllers.min_by_key(|it| !is_master(it));
    chosen.map(|it| fog_of(&it)).unwrap_or_default()
}

pub fn fog_of(entity: &Entity) -> Fog {
    let number = |key, default| {
        entity
            .number(key)
            .filter(|it| it.is_finite())
            .unwrap_or(default)
    };
    Fog {
        is_on: number("fogenable", 0.0) != 0.0,
        color: (entity.vector("fogcolor").unwrap_or_default().as_u8vec3()).into(),
        start: number("fogstart", 0.0),
        end: number("fogend", 0.0),
        max_density: number("fogmaxdensity", 1.0),
    }
}

/// Visits the leaves under `at` that a box touches, as far as `steps` nodes reach.
pub fn visit_leaves(
    bsp: &Bsp,
    at: Child,
    bounds: &Bounds,
    steps: &mut u32,
    visit: &mut impl FnMut(&Leaf),
) {
    let node = match at {
        Child::Leaf(leaf) => return visit(&bsp.leaves()[leaf]),
        Child::Node(_) if *steps == 0 => return,
        Child::Node(node) => &bsp.nodes()[node],
    };
    *steps -= 1;
    let plane = &bsp.planes()[node.plane.get() as usize];
    let height = plane.distance_to(bounds.center());
    // A flat box that lies on the plane touches both sides.
    let reach = plane.normal.get().abs().dot(bounds.size()) / 2.0 + 1.0;
    let [front, back] = node.children();
    if height > -reach {
        visit_leaves(bsp, front, bounds, steps, visit);
    }
    if height < reach {
        visit_leaves(bsp, back, bounds, steps, visit);
    }
}
