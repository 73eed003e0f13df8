//! Writes a model's convex hulls, or the solids and joints of its ragdoll, as a `.phy`.

use std::fmt::Display;

use collision::Bounds;
use collision::convex::{self, Plane};
use formats::phy::raw;
use glam::{Vec3, vec3};

use super::{Hull, Model, directions};
use crate::content::blob::{Blob, Place};

const METRES_PER_UNIT: f32 = 0.0254;
const SOLID_VERSION: u16 = 0x100;
/// The flag of a piece whose points are stored compactly.
const COMPACT: u32 = 1 << 2;
/// A node's box, as 250ths of its radius: as large as its sphere.
const WHOLE_SPHERE: [u8; 4] = [250, 250, 250, 0];

pub fn phy(model: &Model) -> Vec<u8> {
    let (mut file, rig, surface) = (Blob::default(), &model.rig, model.surface_property);
    file.push(&raw::Header {
        header_length: size_of::<raw::Header>() as i32,
        id: 0,
        solid_count: rig.limbs.len().max(1) as i32,
        checksum: model.checksum(),
    });
    let body = |index: usize, mass: f32, more: &[(&str, &dyn Display)]| {
        let common = [
            ("index", &index as _),
            ("mass", &mass as _),
            ("surfaceprop", &surface as _),
        ];
        block("solid", &[&common, more].concat())
    };
    let (mut text, mut joints) = (String::new(), String::new());
    if rig.limbs.is_empty() {
        solid(&mut file, &model.hulls);
        text = body(0, model.mass, &[]);
    }
    for (index, limb) in rig.limbs.iter().enumerate() {
        let bone = &rig.bones[limb.bone];
        solid(&mut file, &[bevelled_hull(limb.bounds)]);
        let damping = [("damping", &0.01 as _), ("rotdamping", &1.5 as _)];
        text += &body(
            index,
            limb.mass,
            &[&[("name", &bone.name as _)], &damping[..]].concat(),
        );
        if let Some(parent) = bone.parent.and_then(|it| rig.limb_of(it)) {
            let keys = ["xmin", "xmax", "ymin", "ymax", "zmin", "zmax"];
            let limits = keys.into_iter().zip(limb.limits.as_flattened());
            let mut pairs = vec![("parent", &parent as _), ("child", &index as _)];
            pairs.extend(limits.map(|(key, degrees)| (key, degrees as &dyn Display)));
            joints += &block("ragdollconstraint", &pairs);
        }
    }
    file.text(&(text + &joints));
    file.0
}

fn block(name: &str, pairs: &[(&str, &dyn Display)]) -> String {
    let lines = pairs
        .iter()
        .map(|(key, it)| format!("\"{key}\" \"{it}\"\n"));
    format!("{name} {{\n{}}}\n", String::from_iter(lines))
}

fn solid(file: &mut Blob, hulls: &[Hull]) {
    file.record(|file, _, length: &mut i32| {
        let start = file.record(|file, _, header: &mut raw::SolidHeader| {
            (header.magic, header.version) = (raw::SOLID_MAGIC, SOLID_VERSION);
            header.drag_areas = [1.0; 3];
            header.surface_length = surface(file, hulls).to(file.end());
        });
        *length = start.to(file.end());
    });
}

/// A box with its twelve edges cut off.
fn bevelled_hull(bounds: Bounds) -> Hull {
    let (half, mut planes) = (bounds.size() / 2.0, Plane::around(bounds).to_vec());
    for edge in directions().filter(|it| it.length_squared() == 2.0) {
        let through = bounds.center() + edge * (half - half.min_element() / 4.0);
        planes.push(Plane::through(through, edge.normalize()));
    }
    convex::polygons(&planes)
}

fn in_metres(point: Vec3) -> Vec3 {
    vec3(point.x, -point.z, point.y) * METRES_PER_UNIT
}

/// The centre and radius of a sphere around the hulls, in the file's units.
fn sphere(hulls: &[Hull]) -> ([f32; 3], f32) {
    let bounds = Bounds::around(hulls.iter().flatten().flatten().copied().map(in_metres));
    (bounds.center().into(), bounds.size().length() / 2.0)
}

fn surface(file: &mut Blob, hulls: &[Hull]) -> Place {
    file.record(|file, at, surface: &mut raw::Surface| {
        let (center, radius) = sphere(hulls);
        (surface.center_of_mass, surface.radius) = (center, radius);
        surface.inertia = [0.4 * radius * radius; 3];
        let pieces: Vec<Place> = hulls.iter().map(|hull| piece(file, hull)).collect();
        surface.root_offset = at.to(tree(file, hulls, &pieces));
        surface.deviation_and_length = (at.to(file.end()) as u32) << 8;
        surface.magic = raw::SURFACE_MAGIC;
    })
}

fn tree(file: &mut Blob, hulls: &[Hull], pieces: &[Place]) -> Place {
    file.record(|file, at, node: &mut raw::Node| {
        (node.center, node.radius) = sphere(hulls);
        node.box_size = WHOLE_SPHERE;
        if let [piece] = pieces {
            node.piece_offset = at.to(*piece);
        } else {
            let half = hulls.len() / 2;
            tree(file, &hulls[..half], &pieces[..half]);
            node.right_offset = at.to(tree(file, &hulls[half..], &pieces[half..]));
        }
    })
}

fn piece(file: &mut Blob, hull: &Hull) -> Place {
    let (points, triangles) = triangulate(hull);
    let points = points.into_iter().map(|at| in_metres(at).extend(0.0));
    let points: Vec<[f32; 4]> = points.map(Into::into).collect();
    file.record(|file, at, piece: &mut raw::Piece| {
        for index in 0..triangles.len() {
            file.push(&raw::Triangle {
                indices_and_material: index as u32,
                edges: [0, 1, 2].map(|corner| edge(&triangles, index, corner)),
            });
        }
        piece.triangle_count = triangles.len() as u16;
        piece.points_offset = at.to(file.push(&points[..]));
        piece.flags_and_length = ((at.to(file.end()) as u32 / 16) << 8) | COMPACT;
    })
}

/// An edge's first point, and the distance to its twin in 15 bits that count words.
fn edge(triangles: &[[u16; 3]], index: usize, corner: usize) -> [u16; 2] {
    let ends =
        |index: usize, corner: usize| [corner, (corner + 1) % 3].map(|at| triangles[index][at]);
    let [from, to] = ends(index, corner);
    let mut all = (0..triangles.len()).flat_map(|index| [0, 1, 2].map(|corner| (index, corner)));
    let twin = all.find(|&(index, corner)| ends(index, corner) == [to, from]);
    let word = |(index, corner): (usize, usize)| (index * 4 + corner) as u16;
    let distance = twin.map_or(0, |twin| word(twin).wrapping_sub(word((index, corner))));
    [from, distance & 0x7FFF]
}

fn triangulate(hull: &Hull) -> (Vec<Vec3>, Vec<[u16; 3]>) {
    let mut points: Vec<Vec3> = Vec::new();
    let mut number = |corner: &Vec3| {
        let known = points
            .iter()
            .position(|point| point.distance(*corner) < 0.01);
        known.unwrap_or_else(|| {
            points.push(*corner);
            points.len() - 1
        }) as u16
    };
    let mut triangles = Vec::new();
    for polygon in hull {
        let corners: Vec<u16> = polygon.iter().map(&mut number).collect();
        let fan = corners.windows(2).skip(1);
        triangles.extend(fan.map(|pair| [corners[0], pair[0], pair[1]]));
    }
    (points, triangles)
}
