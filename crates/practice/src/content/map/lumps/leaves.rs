//! The lumps of the tree: nodes, leaves, visibility and ambient light.

use std::collections::HashMap;

use collision::Contents;
use formats::bsp::{self, Child, Lump};
use glam::Vec3;
use rayon::prelude::*;
use zerocopy::little_endian::{I16, U16};
use zerocopy::{FromZeros, IntoBytes};

use super::surfaces::Shared;
use super::{Compiled, Writer};
use crate::content::map::brush::{Finish, overlap};
use crate::content::map::faces::Home;
use crate::content::map::garden::POOL;
use crate::content::map::{lightmap, mountains, terrain, tree};
use crate::content::materials::clear::WATER;

/// Area 1, and the flag of a leaf from which the 3D sky can be seen.
const OUTDOORS: u16 = 1 | (1 << 9);
/// Area 2, and the flag of one that sees only the sky box.
const BACKDROP: u16 = 2 | (4 << 9);

pub fn write(map: &Compiled, shared: &mut Shared, out: &mut Writer) {
    write_nodes(map, shared, out);
    write_leaves(map, out);
    write_visibility(map, out);
    write_ambient(map, out);
    let world = map.tree.nodes[0].bounds;
    let model = bsp::Model {
        mins: world.min.into(),
        maxs: world.max.into(),
        face_count: (map.faces.len() as u32).into(),
        ..FromZeros::new_zeroed()
    };
    out.lump(Lump::Models, &[model]);
    out.lump(Lump::Areas, &[bsp::Area::new_zeroed(); 3]);
    if !map.is_yard {
        return;
    }
    let pool = bsp::WaterVolume {
        surface_z: POOL.max.z.into(),
        min_z: POOL.min.z.into(),
        surface_texinfo: (shared.texinfo(Finish::Water(WATER), Vec3::Z) as i16).into(),
        padding: 0.into(),
    };
    out.lump(Lump::WaterVolumes, &[pool]);
}

fn whole(corner: Vec3) -> [I16; 3] {
    corner.to_array().map(|part| (part as i16).into())
}

/// Appends to a list, and returns where the new run starts and how long it is.
pub fn append(list: &mut Vec<u16>, run: impl Iterator<Item = usize>) -> (U16, U16) {
    let first = list.len();
    list.extend(run.map(|number| number as u16));
    ((first as u16).into(), ((list.len() - first) as u16).into())
}

/// The indices of the items that pass a test.
pub fn indices<T>(items: &[T], test: impl Fn(&T) -> bool) -> impl Iterator<Item = usize> {
    (0..items.len()).filter(move |&index| test(&items[index]))
}

fn write_nodes(map: &Compiled, shared: &mut Shared, out: &mut Writer) {
    let record = |(index, node): (usize, &tree::Node)| {
        let before = |end| {
            map.faces
                .partition_point(|it| it.node.is_some_and(|node| node < end))
        };
        bsp::Node {
            plane: u32::from(shared.plane(node.plane)).into(),
            children: node.children.map(|child| match child {
                Child::Node(node) => (node as i32).into(),
                Child::Leaf(leaf) => (!(leaf as i32)).into(),
            }),
            mins: whole(node.bounds.min),
            maxs: whole(node.bounds.max),
            first_face: (before(index) as u16).into(),
            face_count: ((before(index + 1) - before(index)) as u16).into(),
            ..FromZeros::new_zeroed()
        }
    };
    let nodes: Vec<bsp::Node> = map.tree.nodes.iter().enumerate().map(record).collect();
    out.lump(Lump::Nodes, &nodes);
}

/// Each open leaf is a cluster of its own.
fn write_leaves(map: &Compiled, out: &mut Writer) {
    let (mut leaves, mut faces, mut brushes) = (Vec::new(), Vec::new(), Vec::new());
    let mut clusters = 0i16;
    for (index, leaf) in map.tree.leaves.iter().enumerate() {
        let mut record = bsp::Leaf::new_zeroed();
        (record.mins, record.maxs) = (whole(leaf.bounds.min), whole(leaf.bounds.max));
        record.water_volume = (-1).into();
        if leaf.solid {
            (record.contents, record.cluster) = (Contents::SOLID.bits().into(), (-1).into());
        } else {
            let area = if mountains::holds(leaf.bounds) {
                BACKDROP
            } else {
                OUTDOORS
            };
            (record.area_and_flags, record.cluster) = (area.into(), clusters.into());
            clusters += 1;
        }
        if leaf.water {
            (record.contents, record.water_volume) = (Contents::WATER.bits().into(), 0.into());
        }
        let own = indices(map.faces, |face| face.home == Home::Leaf(index));
        (record.first_leaf_face, record.leaf_face_count) = append(&mut faces, own);
        let touching = indices(&map.design.brushes, |it| overlap(it.bounds, leaf.bounds));
        (record.first_leaf_brush, record.leaf_brush_count) = append(&mut brushes, touching);
        leaves.push(record);
    }
    out.lump(Lump::Leaves, &leaves);
    out.lump(Lump::LeafFaces, &faces);
    out.lump(Lump::LeafBrushes, &brushes);
}

/// Clusters that see the same share a row.
fn write_visibility(map: &Compiled, out: &mut Writer) {
    let bits = |eight: &[bool]| eight.iter().rfold(0, |bits, &it| bits << 1 | u8::from(it));
    // A zero is followed by how many zeros it stands for.
    let stored = |byte: u8| std::iter::once(byte).chain((byte == 0).then_some(1));
    let (clusters, mut known) = (map.visibility.len(), HashMap::new());
    let (mut words, mut rows) = (vec![clusters as u32], Vec::new());
    for row in map.visibility {
        let offset = known.entry(row).or_insert_with(|| {
            let offset = 4 + 8 * clusters + rows.len();
            rows.extend(row.chunks(8).map(bits).flat_map(stored));
            offset as u32
        });
        words.extend([*offset; 2]);
    }
    out.lump(Lump::Visibility, &[words.as_bytes(), &rows].concat());
}

fn write_ambient(map: &Compiled, out: &mut Writer) {
    let ground = |at| {
        if map.is_yard {
            terrain::height(at)
        } else {
            0.0
        }
    };
    let sample = |leaf: &tree::Leaf| {
        let cubes = (!leaf.solid).then(|| lightmap::ambient_cubes(leaf.bounds, map.light, ground));
        cubes.unwrap_or_default()
    };
    let leaves = &map.tree.leaves;
    let cubes: Vec<_> = leaves.par_iter().map(sample).collect();
    let (mut index, mut samples) = (Vec::new(), Vec::new());
    for (leaf, own) in leaves.iter().zip(cubes) {
        let center = leaf.bounds.center();
        let distance = |&other: &usize| {
            let other = leaves[other].bounds;
            center.distance(center.clamp(other.min, other.max)) as u32
        };
        // A solid leaf names the nearest open one instead of a first sample.
        let open = indices(leaves, |it| leaf.solid && !it.solid).min_by_key(distance);
        index.push(bsp::AmbientIndex {
            count: (own.len() as u16).into(),
            first: (open.unwrap_or(samples.len()) as u16).into(),
        });
        samples.extend(own);
    }
    out.lump(Lump::AmbientIndex, &index);
    out.lump(Lump::AmbientLighting, &samples);
}
