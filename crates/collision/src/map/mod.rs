//! Turns a parsed map into a [`World`]: its brushes, displacements and static props.

mod brushes;
mod props;
mod spawn;

use formats::bsp::Bsp;
use formats::{Error, Result};
use glam::{EulerRot, Quat, Vec3};

pub use brushes::{brush_shapes, is_solid_entity};
pub(crate) use props::phy_path;
pub use spawn::{SpawnPoint, spawn_points};

use crate::world::Stops;
use crate::{SurfaceFlags, SurfaceId, World, WorldBuilder};

/// Props and brush entities repeat their shapes, so a small file can describe billions. This bounds
/// time and memory at about two million triangles or half a million boxes.
const BUDGET: usize = 1 << 29;
const TRIANGLE_COST: usize = 256;

/// The rotation that Source's pitch, yaw and roll, in degrees, stand for.
pub fn rotation(angles: Vec3) -> Quat {
    let [pitch, yaw, roll] = angles.to_array().map(f32::to_radians);
    Quat::from_euler(EulerRot::ZYX, yaw, pitch, roll)
}

impl World {
    /// Collects what is solid in a map, with doors and other brush entities where they start.
    ///
    /// `read` supplies the `.phy` and `.mdl` files of static props by path, such as
    /// `models/crate.phy`. A prop whose file is missing or damaged is not solid.
    pub fn from_map<Bytes: AsRef<[u8]>>(
        map: &Bsp,
        read: impl FnMut(&str) -> Option<Bytes>,
    ) -> Result<Self> {
        let mut loader = Loader::new(map);
        loader.add_brushes()?;
        loader.add_displacements()?;
        loader.add_static_props(read)?;
        Ok(loader.builder.build())
    }
}

struct Loader<'a> {
    map: &'a Bsp,
    builder: WorldBuilder,
    /// The surface of each texinfo that has been needed so far, and last that of bare sides.
    surfaces: Vec<Option<SurfaceId>>,
    budget: usize,
}

impl<'a> Loader<'a> {
    fn new(map: &'a Bsp) -> Self {
        Self {
            map,
            builder: WorldBuilder::default(),
            surfaces: vec![None; map.texinfos().len() + 1],
            budget: BUDGET,
        }
    }

    fn spend(&mut self, cost: usize) -> Result<()> {
        let problem = "the map has more solid geometry than can be loaded";
        let left = self.budget.checked_sub(cost);
        self.budget = left.ok_or_else(|| Error::new("collision", problem))?;
        Ok(())
    }

    /// Bevelling takes memory in proportion to a solid's faces, and time to their square.
    fn spend_on_solid(&mut self, faces: usize) -> Result<()> {
        self.spend(faces.saturating_add(64).saturating_mul(faces + 4))
    }

    fn surface(&mut self, texinfo: Option<usize>) -> SurfaceId {
        let index = texinfo.unwrap_or(self.map.texinfos().len());
        *self.surfaces[index].get_or_insert_with(|| match self.map.texinfos().get(index) {
            Some(texinfo) => {
                let material = self.map.material_name(texinfo).unwrap_or_default();
                self.builder.surface(material, texinfo.flags())
            }
            None => self.builder.surface("", SurfaceFlags::empty()),
        })
    }

    fn add_displacements(&mut self) -> Result<()> {
        for displacement in self.map.displacements() {
            let face = &self.map.faces()[usize::from(displacement.face.get())];
            let surface = self.surface(Some(face.texinfo.get().into()));
            let stops = Stops {
                rays: displacement.stops_rays(),
                hulls: displacement.stops_hulls(),
            };
            let mesh = self.map.displacement_mesh(displacement);
            self.spend(mesh.triangles.len() * TRIANGLE_COST)?;
            for triangle in &mesh.triangles {
                let corners = triangle.map(|vertex| mesh.vertices[usize::from(vertex)].position);
                (self.builder).add_terrain(corners, displacement.contents(), surface, stops);
            }
        }
        Ok(())
    }
}
