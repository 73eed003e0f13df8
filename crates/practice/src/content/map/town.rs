//! The town: rows of houses around a square, where walls hide most of a built-up server.

use collision::Bounds;
use glam::{Vec3, vec3};

use super::Design;
use super::brush::{Finish, grown, span};
use crate::content::materials::{BRICK, CONCRETE, PLASTER, ROOF};

pub const AIR: Bounds = Bounds::new(vec3(-4736.0, -4096.0, 0.0), vec3(4736.0, 4096.0, 1024.0));
const EAVES: i16 = 448;
/// From one house to the next, and half of one. The streets are 512 units wide.
const PITCH: [i16; 2] = [1792, 1536];
const HALF: [i16; 2] = [640, 512];
const LUXEL: f32 = 48.0;

/// Every other row is set off by half a house, so only the streets that run east are long.
fn plots() -> impl Iterator<Item = [i16; 2]> {
    let row = |row: i16| {
        let (last, offset) = (2 - row.abs() % 2, row.abs() % 2 * PITCH[0] / 2);
        (-2..=last).map(move |column| [column * PITCH[0] + offset, row * PITCH[1]])
    };
    (-2..=2).flat_map(row)
}

/// The middle plot is the square.
pub fn houses() -> impl Iterator<Item = Bounds> {
    let house =
        |[x, y]: [i16; 2]| span(x - HALF[0]..x + HALF[0], y - HALF[1]..y + HALF[1], 0..EAVES);
    plots().filter(|&it| it != [0, 0]).map(house)
}

/// The first looks across the square. A quarter are in it, and the rest in the streets.
fn spawns() -> impl Iterator<Item = (Vec3, f32)> {
    let square = (0..7_u8).map(|it| {
        let way = glam::Vec2::from_angle(f32::from(it) * 0.9);
        (way * 600.0).extend(1.0)
    });
    let streets = plots().map(|[x, y]| vec3(x.into(), (y + PITCH[1] / 2).into(), 1.0));
    let others = square.chain(streets).map(|it| (it, 0.0));
    std::iter::once((vec3(-1056.0, -800.0, 1.0), 30.0)).chain(others)
}

fn build_house(design: &mut Design, house: Bounds, is_brick: bool) {
    let wall = if is_brick { BRICK } else { PLASTER };
    design.structure(house, &[], Finish::Lit(wall, LUXEL));
    // As on many real maps, sky stands on each roof, so that vis need not look over it.
    let above = Bounds::new(house.min.with_z(house.max.z), house.max.with_z(AIR.max.z));
    design.structure(above, &[], Finish::Sky);
    for (bottom, top) in [(0.0, 32.0), (200.0, 216.0), (424.0, 448.0)] {
        let band = Bounds::new(house.min.with_z(bottom), house.max.with_z(top));
        let finish = Finish::Lit(CONCRETE, LUXEL);
        design.hollow(grown(band, vec3(6.0, 6.0, 0.0)), &[house], finish);
    }
    for (along, across) in [(Vec3::X, Vec3::Y), (Vec3::Y, Vec3::X)] {
        for place in 0..16_u8 {
            let [bay, storey, side] = [place % 4, place / 4 % 2, place / 8].map(f32::from);
            let offset = along * (bay - 1.5) / 4.0 + across * (side - 0.5);
            let middle = (house.center() + offset * house.size()).with_z(120.0 + 200.0 * storey);
            let reach = along * 40.0 + across * 3.0 + Vec3::Z * 48.0;
            let shutter = Bounds::new(middle - reach, middle + reach);
            design.hollow(shutter, &[house], Finish::Lit(ROOF, LUXEL));
        }
    }
}

pub fn build(design: &mut Design) {
    let (mut sky, mut ground) = (grown(AIR, Vec3::splat(64.0)), grown(AIR, Vec3::splat(64.0)));
    (sky.min.z, ground.max.z) = (EAVES.into(), 0.0);
    design.structure(sky, &[AIR], Finish::Sky);
    design.structure(ground, &[], Finish::Lit(CONCRETE, LUXEL));
    let rampart = Bounds::new(sky.min.with_z(0.0), sky.max.with_z(sky.min.z));
    design.structure(rampart, &[AIR], Finish::Lit(PLASTER, LUXEL));
    for (number, house) in houses().enumerate() {
        build_house(design, house, number % 3 != 0);
    }
    design.spawns.extend(spawns());
}
