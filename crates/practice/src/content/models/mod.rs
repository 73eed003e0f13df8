//! The shapes of the models.

mod bot;
pub mod goods;
mod mesh;
mod motions;
mod physics;
mod postures;
mod rig;
mod sequences;
mod skeleton;
mod studio;
mod vehicles;
mod weapons;

use collision::Bounds;
use collision::convex::{self, Plane};
use glam::{Affine3A, Vec2, Vec3, vec2, vec3};

use super::materials::{Skin, Swatch};
use super::noise::fractal;
use super::{BALL, BARREL, CRATE, File};
use mesh::{Mesh, Vertex, turned};
use rig::Rig;

pub const TREE: &str = "models/practice/tree.mdl";
pub const PINE: &str = "models/practice/pine.mdl";
pub const FOUNTAIN: &str = "models/practice/fountain.mdl";
pub const BRAZIER: &str = "models/practice/brazier.mdl";
pub const LAMP_POST: &str = "models/practice/lamp_post.mdl";

/// A convex solid, as the polygons that cover it.
type Hull = Vec<Vec<Vec3>>;

pub struct Model {
    pub path: &'static str,
    /// What it collides and casts shadows with.
    pub hulls: Vec<Hull>,
    /// Each with its material.
    meshes: Vec<(&'static str, Mesh)>,
    rig: Rig,
    surface_property: &'static str,
    /// In kilograms.
    mass: f32,
}

impl Model {
    /// A rigid one of metal, which collides with nothing.
    fn new(path: &'static str, skin: Skin, mesh: Mesh) -> Self {
        Self {
            path,
            hulls: Vec::new(),
            meshes: vec![(skin.name(), mesh)],
            rig: Rig::rigid(Rig::STATIC_BONE, Affine3A::IDENTITY),
            surface_property: "metal",
            mass: 1.0,
        }
    }

    fn painted(path: &'static str, mesh: Mesh) -> Self {
        Self::new(path, Skin::Palette, mesh)
    }

    fn vertices(&self) -> impl Iterator<Item = &Vertex> {
        self.meshes.iter().flat_map(|(_, mesh)| &mesh.vertices)
    }

    pub fn bounds(&self) -> Bounds {
        Bounds::around(self.vertices().map(|vertex| vertex.position))
    }

    fn files(&self) -> Vec<File> {
        let stem = self.path.trim_end_matches(".mdl");
        let mut files = vec![
            (self.path.to_owned(), studio::mdl(self)),
            (format!("{stem}.vvd"), studio::vvd(self)),
            (format!("{stem}.dx90.vtx"), studio::vtx(self)),
        ];
        if self.hulls.len() + self.rig.limbs.len() > 0 {
            files.push((format!("{stem}.phy"), physics::phy(self)));
        }
        files
    }

    /// Ties the model's files together.
    fn checksum(&self) -> u32 {
        let bytes = self.path.bytes();
        bytes.fold(0, |sum: u32, byte| sum.rotate_left(5) ^ u32::from(byte))
    }
}

/// Those that the map may place.
pub fn all() -> [Model; 8] {
    [
        wooden_crate,
        barrel,
        ball,
        tree,
        pine,
        fountain,
        brazier,
        lamp_post,
    ]
    .map(|make| make())
}

pub fn files() -> Vec<File> {
    let others = [
        bot::bot(),
        bot::hands(),
        vehicles::seat(),
        vehicles::buggy(),
    ];
    let guns = weapons::GUNS.iter();
    let guns = guns.flat_map(|gun| [gun.view_model(), gun.world_model()]);
    let models = all().into_iter().chain(others).chain(guns);
    models.flat_map(|model| model.files()).collect()
}

/// The planes of an upright eight-sided column, or of a cone if `taper` is above 0.
pub fn column(foot: Vec3, radius: f32, height: f32, taper: f32) -> Vec<Plane> {
    let side = |step: u8| {
        let outward = Vec2::from_angle(f32::from(step) * std::f32::consts::FRAC_PI_4);
        // Rounding makes four of the sides exactly axial.
        let outward = (outward * 1e4).round().normalize();
        let normal = outward.extend(taper * radius / height).normalize();
        Plane::through(foot + outward.extend(0.0) * radius, normal)
    };
    let top = Plane::through(foot + Vec3::Z * height, Vec3::Z);
    let ends = [Plane::through(foot, Vec3::NEG_Z), top];
    (0..8).map(side).chain(ends).collect()
}

fn upright_hull(bottom: f32, top: f32, radius: f32, taper: f32) -> Hull {
    convex::polygons(&column(Vec3::Z * bottom, radius, top - bottom, taper))
}

fn box_hull(bounds: Bounds) -> Hull {
    convex::polygons(&Plane::around(bounds))
}

/// Towards the sides, edges and corners of a cube, and its centre.
fn directions() -> impl Iterator<Item = Vec3> {
    (0..27).map(|n| glam::ivec3(n % 3, n / 3 % 3, n / 9).as_vec3() - 1.0)
}

fn round_hull(center: Vec3, radius: f32) -> Hull {
    let normals = directions().filter_map(Vec3::try_normalize);
    let planes = normals.map(|normal| Plane::through(center + normal * radius, normal));
    convex::polygons(&planes.collect::<Vec<_>>())
}

fn wooden_crate() -> Model {
    let half = Vec3::splat(CRATE.half_height);
    Model {
        hulls: vec![box_hull(Bounds::new(-half, half))],
        surface_property: "wood_crate",
        mass: 30.0,
        ..Model::new(CRATE.path, Skin::Crate, Mesh::cube(CRATE.half_height))
    }
}

fn barrel() -> Model {
    let (top, radius) = (BARREL.half_height, 14.0);
    let outline = [(0.0, top), (radius, top), (radius, -top), (0.0, -top)];
    Model {
        hulls: vec![upright_hull(-top, top, radius, 0.0)],
        surface_property: "metal_barrel",
        mass: 45.0,
        ..Model::new(
            BARREL.path,
            Skin::Barrel,
            Mesh::turned(&outline.map(Vec2::from), 12),
        )
    }
}

fn ball() -> Model {
    Model {
        hulls: vec![round_hull(Vec3::ZERO, BALL.half_height)],
        surface_property: "rubber",
        mass: 3.0,
        ..Model::new(BALL.path, Skin::Ball, Mesh::sphere(BALL.half_height, 12))
    }
}

/// A tree from its crown. The trunk goes below the origin, so that it meets sloping ground.
fn on_trunk(path: &'static str, crown: impl Iterator<Item = (Mesh, Hull)>) -> Model {
    let outline = [vec2(6.0, 150.0), vec2(9.0, 20.0), vec2(15.0, -24.0)];
    let trunk = Mesh::turned(&outline, 7).painted(Swatch::Bark);
    let trunk = (trunk, upright_hull(-24.0, 150.0, 9.0, 0.0));
    let (parts, hulls): (Vec<_>, _) = crown.chain([trunk]).unzip();
    Model {
        hulls,
        surface_property: "wood",
        mass: 2000.0,
        ..Model::painted(path, Mesh::joined(parts))
    }
}

fn tree() -> Model {
    let clumps = [
        (vec3(0.0, 0.0, 214.0), 70.0),
        (vec3(52.0, 14.0, 160.0), 54.0),
        (vec3(-34.0, 46.0, 168.0), 50.0),
        (vec3(-22.0, -50.0, 154.0), 56.0),
    ];
    let crown = clumps.into_iter().map(|(center, radius)| {
        let lumpy = |at: Vec3| {
            let place = (at + center).truncate() + at.z * 0.7;
            center + at * (1.0 + 0.22 * fractal(place / 256.0, [8, 8], 1, 7))
        };
        let clump = Mesh::sphere(radius, 10).bent(lumpy).faceted();
        (
            clump.painted(Swatch::Leaves),
            round_hull(center, radius * 0.9),
        )
    });
    on_trunk(TREE, crown)
}

fn pine() -> Model {
    let tiers = [(84.0, 84.0), (150.0, 68.0), (214.0, 50.0), (272.0, 32.0)];
    let crown = tiers.into_iter().map(|(bottom, radius)| {
        let top = bottom + 50.0 + radius;
        let outline = [
            vec2(0.0, top),
            vec2(radius, bottom),
            vec2(0.0, bottom + 8.0),
        ];
        let tier = Mesh::turned(&outline, 9).faceted().painted(Swatch::Needles);
        (tier, upright_hull(bottom, top, radius * 0.9, 0.95))
    });
    on_trunk(PINE, crown)
}

/// Two bowls on a stem, which goes down from the water's surface to the pool's floor.
fn fountain() -> Model {
    let upper = [
        (0.0, 58.0),
        (3.0, 56.0),
        (3.0, 48.0),
        (19.0, 50.0),
        (20.0, 47.0),
        (6.0, 38.0),
        (6.0, 20.0),
    ];
    let lower = [
        (40.0, 24.0),
        (43.0, 20.0),
        (32.0, 11.0),
        (13.0, 4.0),
        (11.0, -80.0),
        (26.0, -104.0),
    ];
    Model {
        hulls: vec![
            upright_hull(-104.0, 50.0, 12.0, 0.0),
            upright_hull(12.0, 24.0, 38.0, 0.0),
        ],
        surface_property: "concrete",
        mass: 900.0,
        ..Model::painted(
            FOUNTAIN,
            turned(&[&upper[..], &lower].concat(), 20, Swatch::Shell),
        )
    }
}

fn brazier() -> Model {
    let bowl = [
        (0.0, 35.0),
        (16.0, 34.0),
        (18.0, 37.0),
        (19.0, 35.0),
        (13.0, 27.0),
        (3.0, 23.0),
        (3.0, 6.0),
        (12.0, 0.0),
    ];
    Model {
        hulls: vec![
            upright_hull(0.0, 26.0, 4.0, 0.0),
            upright_hull(26.0, 36.0, 16.0, 0.0),
        ],
        mass: 60.0,
        ..Model::painted(BRAZIER, turned(&bowl, 12, Swatch::Charcoal))
    }
}

fn lamp_post() -> Model {
    let pole = [
        (5.0, 140.0),
        (2.0, 134.0),
        (2.5, 36.0),
        (5.0, 30.0),
        (5.0, 6.0),
        (8.0, 0.0),
    ];
    let glass = [(9.0, 160.0), (5.0, 140.0)];
    let cap = [(0.0, 172.0), (13.0, 160.0), (0.0, 160.0)];
    let part = |outline: &[(f32, f32)], swatch| turned(outline, 8, swatch);
    Model {
        hulls: vec![
            upright_hull(0.0, 140.0, 4.0, 0.0),
            upright_hull(140.0, 168.0, 10.0, 0.0),
        ],
        mass: 120.0,
        ..Model::painted(
            LAMP_POST,
            Mesh::joined([
                part(&pole, Swatch::Charcoal),
                part(&glass, Swatch::Lantern),
                part(&cap, Swatch::Charcoal),
            ]),
        )
    }
}
