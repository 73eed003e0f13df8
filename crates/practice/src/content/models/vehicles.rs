//! A seat and a buggy. They are drawn facing +x, and turned to face +y as Source's vehicles do.

use collision::{Bounds, convex};
use glam::{Affine3A, Vec3, vec3};

use super::mesh::{Block, Mesh, blocks, pairs, spindle};
use super::rig::Attachment;
use super::skeleton::turn;
use super::{Model, box_hull};
use crate::content::materials::Swatch::{Bark, Charcoal, Lantern, Leaves, Steel};
use crate::content::{BUGGY, SEAT};

const CUSHION_HEIGHT: f32 = 16.0;
const CHAIR: [Block; 3] = [
    (Bark, [2.0, 0.0, 14.0], [20.0, 20.0, 4.0], 1.8, 0.0),
    (Bark, [-9.6, 0.0, 28.0], [4.0, 19.0, 25.0], 1.8, -7.0),
    (Bark, [-10.8, 0.0, 44.5], [4.0, 11.0, 7.0], 1.8, 0.0),
];

fn vehicle(path: &'static str, parts: Vec<Mesh>, boxes: &[[[f32; 3]; 2]], mass: f32) -> Model {
    let sideways = Affine3A::from_quat(turn(0.0, 90.0, 0.0));
    let hull = |&[min, max]: &[[f32; 3]; 2]| box_hull(Bounds::new(min.into(), max.into()));
    let whole = Mesh::joined(parts.into_iter().chain([blocks(&CHAIR)]));
    let mut model = Model::painted(path, whole.moved(sideways));
    let back = [[-13.0, -9.0, CUSHION_HEIGHT], [-8.0, 9.0, 48.0]];
    let hulls = boxes.iter().chain([&back]).map(hull);
    model.hulls = hulls.map(|it| convex::placed(&it, sideways)).collect();
    let places = [
        ("vehicle_feet_passenger0", 0.0),
        ("vehicle_driver_eyes", 33.0),
    ];
    model
        .rig
        .attachments
        .extend(places.map(|(name, height)| Attachment {
            name,
            bone: 0,
            rest: sideways * Affine3A::from_translation(Vec3::Z * (CUSHION_HEIGHT + height)),
        }));
    Model { mass, ..model }
}

pub fn seat() -> Model {
    let frame = pairs(&[
        (Charcoal, [0.0, 8.5, 1.0], [24.0, 2.4, 2.0], 0.8, 0.0),
        (Steel, [7.0, 8.5, 7.0], [2.0, 2.0, 12.0], 0.8, -14.0),
        (Steel, [-6.0, 8.5, 7.0], [2.0, 2.0, 12.0], 0.8, 14.0),
    ]);
    let base = [[-12.0, -10.0, 0.0], [12.0, 10.0, CUSHION_HEIGHT]];
    vehicle(SEAT.path, vec![frame], &[base], 20.0)
}

pub fn buggy() -> Model {
    let hull = blocks(&[
        (Charcoal, [8.0, 0.0, 8.0], [92.0, 34.0, 3.0], 1.4, 0.0),
        (Leaves, [44.0, 0.0, 17.0], [26.0, 32.0, 13.0], 4.0, 12.0),
        (Steel, [-28.0, 0.0, 18.0], [20.0, 26.0, 18.0], 3.0, 0.0),
        (Charcoal, [26.0, 0.0, 26.0], [19.0, 1.6, 1.6], 0.6, 32.0),
        (Steel, [-16.0, 0.0, 55.0], [2.4, 32.0, 2.4], 1.0, 0.0),
    ]);
    let sides = pairs(&[
        (Leaves, [6.0, 16.5, 13.0], [54.0, 3.0, 10.0], 1.4, 0.0),
        (Steel, [-16.0, 15.0, 33.0], [2.4, 2.4, 46.0], 1.0, 0.0),
        (Steel, [-26.0, 15.0, 33.0], [2.0, 2.0, 47.0], 0.9, 25.0),
        (Lantern, [56.5, 10.0, 15.5], [2.0, 6.0, 4.0], 0.9, 12.0),
    ]);
    let rim = [(0.0, 0.4), (6.0, 0.6), (6.5, 0.0), (6.0, -0.6), (0.0, -0.4)];
    let steering = spindle(&rim, Charcoal, vec3(-0.85, 0.0, 0.53), [18.0, 0.0, 31.0]);
    let mut parts = vec![hull, sides, steering];
    let tyre = [
        (6.0, 4.0),
        (9.5, 4.0),
        (11.0, 2.5),
        (11.0, -2.5),
        (9.5, -4.0),
        (6.0, -4.0),
    ];
    let hub = [(0.0, 3.0), (6.0, 4.0), (6.0, -4.0), (0.0, -3.0)];
    for axle in [40.0, -26.0]
        .into_iter()
        .flat_map(|x| [-22.0, 22.0].map(|y| [x, y, 11.0]))
    {
        parts.push(spindle(&tyre, Charcoal, Vec3::Y, axle));
        parts.push(spindle(&hub, Steel, Vec3::Y, axle));
    }
    let base = [[-38.0, -26.0, 0.0], [57.0, 26.0, CUSHION_HEIGHT]];
    let engine = [[-38.0, -13.0, CUSHION_HEIGHT], [-18.0, 13.0, 27.0]];
    let bonnet = [[30.0, -26.0, CUSHION_HEIGHT], [52.0, 26.0, 23.0]];
    vehicle(BUGGY.path, parts, &[base, engine, bonnet], 400.0)
}
