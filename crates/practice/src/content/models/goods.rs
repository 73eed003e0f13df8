//! What stands about in the town: eight shapes in seven sizes, each with a material of its own.

use std::sync::LazyLock;

use collision::Bounds;
use glam::{Affine3A, Vec3};

use super::mesh::{Mesh, blocks, pairs, turned};
use super::{Model, box_hull};
use crate::content::materials::{self, Swatch};
use crate::content::{File, PropModel};

const SIZES: usize = 7;
const PAINT: Swatch = Swatch::Shell;
/// A name, a height, and what makes the mesh.
type Shape = (&'static str, f32, fn() -> Mesh);
/// Each is at most 32 units wide, and stands on the origin.
#[rustfmt::skip]
const SHAPES: [Shape; 8] = [
    ("drum", 40.0, || ribbed(13.0, 40.0, 3)),
    ("tank", 56.0, || ribbed(10.0, 56.0, 5)),
    ("vase", 30.0, || lathed(30.0, |up| 7.0 + 5.0 * (up * 5.5).sin())),
    ("spool", 24.0, || lathed(24.0, |up| 7.0 + 8.0 * (2.0 * up - 1.0).powi(4))),
    ("bottle", 12.0, || lathed(12.0, |up| 1.9 - 1.1 * (up * 9.0 - 6.0).tanh())),
    ("table", 28.0, || seat(28.0, 0.0)),
    ("chair", 38.0, || seat(18.0, 20.0)),
    ("locker", 60.0, locker),
];

/// Each one's material and path.
static NAMES: LazyLock<Vec<[String; 2]>> = LazyLock::new(|| {
    let name = |it: usize| {
        format!(
            "models/town/{}{}",
            SHAPES[it % SHAPES.len()].0,
            it / SHAPES.len()
        )
    };
    let both = |name: String| [name.clone(), name + ".mdl"];
    (0..SHAPES.len() * SIZES).map(name).map(both).collect()
});

/// `radius` is given the part of the height.
fn lathed(height: f32, radius: impl Fn(f32) -> f32) -> Mesh {
    let ring = |step: u8| {
        (
            radius(f32::from(step) / 15.0),
            height * f32::from(step) / 15.0,
        )
    };
    let outline = [(0.0, height)].into_iter().chain((0..=15).rev().map(ring));
    turned(&Vec::from_iter(outline.chain([(0.0, 0.0)])), 16, PAINT)
}

fn ribbed(radius: f32, height: f32, ribs: u8) -> Mesh {
    let turns = f32::from(ribs) * std::f32::consts::TAU;
    lathed(height, |up| radius + 0.6 * (up * turns).cos())
}

/// A top on four legs, and perhaps a back.
fn seat(height: f32, back: f32) -> Mesh {
    let leg = |x| {
        (
            Swatch::Steel,
            [x, 11.0, height / 2.0 - 1.0],
            [3.0, 3.0, height - 2.0],
            0.5,
            0.0,
        )
    };
    let top = (PAINT, [0.0, 0.0, height - 1.5], [28.0, 28.0, 3.0], 1.0, 0.0);
    let rest = (
        PAINT,
        [-12.0, 0.0, height + back / 2.0],
        [3.0, 28.0, back],
        1.0,
        0.0,
    );
    let slabs = [top, rest];
    Mesh::joined([
        pairs(&[leg(11.0), leg(-11.0)]),
        blocks(&slabs[..1 + usize::from(back > 0.0)]),
    ])
}

fn locker() -> Mesh {
    let door = |z| (PAINT, [12.0, 7.0, z], [2.0, 12.0, 26.0], 0.5, 0.0);
    let body = (
        Swatch::Steel,
        [0.0, 0.0, 30.0],
        [24.0, 30.0, 60.0],
        1.0,
        0.0,
    );
    Mesh::joined([blocks(&[body]), pairs(&[door(16.0), door(44.0)])])
}

fn scale(number: usize) -> f32 {
    0.64 + 0.06 * (number / SHAPES.len()) as f32
}

pub fn all() -> impl Iterator<Item = PropModel> {
    NAMES
        .iter()
        .enumerate()
        .map(|(number, [_, path])| PropModel {
            path,
            half_height: SHAPES[number % SHAPES.len()].1 * scale(number) / 2.0,
        })
}

pub fn files() -> impl Iterator<Item = File> {
    all().enumerate().flat_map(|(number, prop)| {
        let placed = Affine3A::from_translation(Vec3::NEG_Z * prop.half_height)
            * Affine3A::from_scale(Vec3::splat(scale(number)));
        let mesh = SHAPES[number % SHAPES.len()].2().moved(placed);
        let bounds = Bounds::around(mesh.vertices.iter().map(|it| it.position));
        let mut model = Model::painted(prop.path, mesh);
        let material = &NAMES[number][0];
        (model.meshes[0].0, model.hulls, model.mass) = (material, vec![box_hull(bounds)], 20.0);
        let paint = materials::tinted(material, number as f32 * 0.618);
        model.files().into_iter().chain(paint)
    })
}
