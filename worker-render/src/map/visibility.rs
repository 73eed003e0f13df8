//! What the map's potentially visible set lets a camera see.

use collision::Bounds;
use formats::bsp::{Bsp, ClusterSet, Leaf};
use glam::Vec3;
use interest::Wall;

use super::sky::Backdrop;
use super::surfaces::{Patch, SKY, Surface};
use crate::assets::{MaterialIndex, Materials};

/// Neighbouring faces are culled together, up to about this many indices.
const PATCH_INDICES: usize = 192;
/// How many sights are kept: enough for a few cameras, each with its 3D sky.
const SIGHTS: usize = 8;
const FOOTPRINT_CLUSTERS: usize = 12;
/// The most nodes that are visited for one footprint.
const FOOTPRINT_NODES: u32 = 512;

/// The part of the map that a camera shows.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// All but the room of the 3D sky.
    Main,
    Backdrop,
    /// For a camera outside the map, or in that room.
    Everywhere,
}

impl Zone {
    pub fn holds(self, in_backdrop: bool) -> bool {
        self == Self::Everywhere || (self == Self::Backdrop) == in_backdrop
    }
}

/// The clusters that a box touches.
#[derive(Debug, Clone, Copy, Default)]
pub struct Footprint {
    clusters: [u16; FOOTPRINT_CLUSTERS],
    count: u8,
    /// Too many to list, so it counts as visible from anywhere.
    overflowed: bool,
    pub in_backdrop: bool,
}

impl Footprint {
    fn clusters(&self) -> &[u16] {
        &self.clusters[..self.count.into()]
    }

    /// That of both boxes.
    pub fn with(mut self, other: Self) -> Self {
        other
            .clusters()
            .iter()
            .for_each(|&cluster| self.add(cluster));
        self.overflowed |= other.overflowed;
        self.in_backdrop |= other.in_backdrop;
        self
    }

    fn add(&mut self, cluster: u16) {
        if self.clusters().contains(&cluster) {
            return;
        }
        match self.clusters.get_mut(usize::from(self.count)) {
            Some(free) => (*free, self.count) = (cluster, self.count + 1),
            None => self.overflowed = true,
        }
    }
}

/// All that can be seen from one cluster.
pub struct Sight {
    from: (Option<usize>, Zone),
    clusters: ClusterSet,
    pub patches: Vec<Patch>,
    pub has_sky: bool,
}

impl Sight {
    pub fn includes(&self, footprint: &Footprint) -> bool {
        let (cluster, zone) = self.from;
        let mut touched = footprint.clusters().iter();
        zone.holds(footprint.in_backdrop)
            && (cluster.is_none()
                || footprint.overflowed
                || touched.any(|&cluster| self.clusters.contains(cluster.into())))
    }
}

pub struct Visibility {
    /// With a footprint if no leaf lists the face, as with displacements.
    surfaces: Vec<(Surface, Option<Footprint>)>,
    backdrop_area: Option<u16>,
    /// The one that was used last comes first.
    sights: Vec<Sight>,
}

impl Visibility {
    pub fn new(bsp: &Bsp, surfaces: Vec<Surface>, backdrop: Option<Backdrop>) -> Self {
        let mut visibility = Self {
            surfaces: Vec::new(),
            backdrop_area: backdrop.map(|backdrop| backdrop.area),
            sights: Default::default(),
        };
        let listed = faces_in(bsp, |_, _| true);
        let placed = surfaces.into_iter().map(|surface| {
            let unlisted = (!listed[surface.face]).then_some(surface.patch.bounds);
            let footprint = unlisted.map(|bounds| visibility.footprint(bsp, bounds));
            (surface, footprint)
        });
        visibility.surfaces = placed.collect();
        visibility
    }

    /// Whether a footprint matters to the latest sight.
    pub fn divides(&self) -> bool {
        self.backdrop_area.is_some() || self.sight().is_some_and(|it| it.from.0.is_some())
    }

    /// The world's flat faces, joined into walls. Those of the 3D sky are not drawn where they are.
    pub fn walls(&self, bsp: &Bsp) -> Vec<Wall<MaterialIndex>> {
        let in_world = faces_in(bsp, |leaf, _| !self.is_in_backdrop(leaf));
        let faces = self.surfaces.iter().filter_map(|(surface, _)| {
            let face = &bsp.faces()[surface.face];
            let normal = bsp.planes()[usize::from(face.plane.get())].normal.get();
            let corners: Vec<_> = bsp.face_vertices(face).collect();
            // The side that is drawn is the one from which the corners go clockwise.
            let fan = corners
                .windows(2)
                .map(|it| (it[1] - corners[0]).cross(it[0] - corners[0]));
            let front = normal * normal.dot(fan.sum()).signum();
            let is_flat = in_world[surface.face] && face.displacement().is_none();
            is_flat.then_some((surface.patch.material, front, corners))
        });
        Wall::of_faces(faces)
    }

    fn is_in_backdrop(&self, leaf: &Leaf) -> bool {
        Some(leaf.area()) == self.backdrop_area
    }

    /// The zone that a player at `eye` is in.
    pub fn zone_at(&self, bsp: &Bsp, eye: Vec3) -> Zone {
        let leaf = &bsp.leaves()[bsp.leaf_at(eye)];
        if leaf.cluster().is_none() || self.is_in_backdrop(leaf) {
            Zone::Everywhere
        } else {
            Zone::Main
        }
    }

    pub fn footprint(&self, bsp: &Bsp, bounds: Bounds) -> Footprint {
        let mut footprint = Footprint::default();
        let mut steps = FOOTPRINT_NODES;
        let head = bsp.models()[0].head();
        surroundings::visit_leaves(bsp, head, &bounds, &mut steps, &mut |leaf| {
            if let Some(cluster) = leaf.cluster() {
                footprint.add(cluster as u16);
                footprint.in_backdrop |= self.is_in_backdrop(leaf);
            }
        });
        footprint.overflowed |= steps == 0;
        footprint
    }

    /// For a box that moves. `lately` keeps the footprint of one that is `leeway` larger all round.
    pub fn follow<'a>(
        &self,
        bsp: &Bsp,
        bounds: Bounds,
        leeway: f32,
        lately: &'a mut Option<(Bounds, Footprint)>,
    ) -> &'a Footprint {
        lately.take_if(|(room, _)| !(room.contains(bounds.min) && room.contains(bounds.max)));
        let locate = |bounds| (bounds, self.footprint(bsp, bounds));
        let (_, footprint) = lately.get_or_insert_with(|| {
            let roomy = locate(Bounds::new(bounds.min - leeway, bounds.max + leeway));
            // The leeway must not reach through a wall into the room of the 3D sky.
            if roomy.1.in_backdrop {
                locate(bounds)
            } else {
                roomy
            }
        });
        footprint
    }

    /// Works out what is seen of a zone from a point, or from anywhere, for [`Self::sight`].
    pub fn look(&mut self, bsp: &Bsp, materials: &Materials, eye: Option<Vec3>, zone: Zone) {
        let cluster = eye.and_then(|eye| bsp.leaves()[bsp.leaf_at(eye)].cluster());
        let from = (cluster, zone);
        match self.sights.iter().position(|sight| sight.from == from) {
            Some(place) => self.sights[..=place].rotate_right(1),
            None => {
                self.sights.truncate(SIGHTS - 1);
                self.sights.insert(0, self.survey(bsp, materials, from));
            }
        }
    }

    /// The latest.
    pub fn sight(&self) -> Option<&Sight> {
        self.sights.first()
    }

    /// After materials have changed.
    pub fn forget_sights(&mut self) {
        self.sights.clear();
    }

    fn survey(&self, bsp: &Bsp, materials: &Materials, from: (Option<usize>, Zone)) -> Sight {
        let (cluster, zone) = from;
        let clusters = bsp.visible_clusters(cluster);
        let seen = faces_in(bsp, |leaf, cluster| {
            clusters.contains(cluster) && zone.holds(self.is_in_backdrop(leaf))
        });
        let mut faces = bsp.faces().iter().zip(&seen);
        let mut sight = Sight {
            from,
            clusters,
            patches: Vec::new(),
            has_sky: faces
                .any(|(face, &seen)| seen && bsp.face_texinfo(face).flags().intersects(SKY)),
        };
        let visible = self.surfaces.iter().filter(|(surface, footprint)| {
            footprint.map_or(seen[surface.face], |it| sight.includes(&it))
        });
        let patches = visible.map(|(Surface { patch, .. }, _)| Patch {
            translucent: materials[patch.material].is_translucent(),
            ..patch.clone()
        });
        let mut patches: Vec<_> = patches.collect();
        patches.dedup_by(|next, patch| patch.indices.len() < PATCH_INDICES && patch.absorb(next));
        sight.patches = patches;
        sight
    }
}

/// For each face, whether it is listed by a leaf that is chosen, given its cluster.
fn faces_in(bsp: &Bsp, chosen: impl Fn(&Leaf, usize) -> bool) -> Vec<bool> {
    let mut listed = vec![false; bsp.faces().len()];
    let is_chosen = |leaf: &&Leaf| leaf.cluster().is_some_and(|cluster| chosen(leaf, cluster));
    for leaf in bsp.leaves().iter().filter(is_chosen) {
        for face in &bsp.leaf_faces()[leaf.leaf_faces()] {
            listed[usize::from(face.get())] = true;
        }
    }
    listed
}
