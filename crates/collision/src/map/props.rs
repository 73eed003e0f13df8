//! The shapes of solid static props.

use std::collections::HashMap;

use formats::Result;
use formats::mdl::Mdl;
use formats::phy::Phy;
use glam::{Affine3A, Vec3};

use super::{Loader, rotation};
use crate::convex::{self, Plane};
use crate::shape::triangles;
use crate::{Bounds, Contents, SurfaceFlags};

const SOLID_BOUNDING_BOX: u8 = 2;
const SOLID_PHYSICS: u8 = 6;

/// A convex piece, as the polygons that cover it.
type Piece = Vec<Vec<Vec3>>;

impl Loader<'_> {
    pub(super) fn add_static_props<Bytes: AsRef<[u8]>>(
        &mut self,
        mut read: impl FnMut(&str) -> Option<Bytes>,
    ) -> Result<()> {
        let statics = self.map.static_props();
        let mut shapes = HashMap::new();
        for prop in &statics.props {
            let path = statics.models[prop.model].as_str();
            let (pieces, surface) = shapes.entry((path, prop.solid)).or_insert_with(|| {
                let pieces = match prop.solid {
                    SOLID_BOUNDING_BOX => read(path).and_then(|file| hull(file.as_ref())),
                    SOLID_PHYSICS => read(&phy_path(path)).and_then(|file| pieces(file.as_ref())),
                    _ => None,
                };
                let surface = self.builder.surface(path, SurfaceFlags::empty());
                (pieces.unwrap_or_default(), surface)
            });
            let (scale, turn) = (Vec3::splat(prop.scale), rotation(prop.angles));
            let place = Affine3A::from_scale_rotation_translation(scale, turn, prop.origin);
            for piece in pieces {
                self.spend_on_solid(piece.len())?;
                let polygons = convex::placed(piece, place);
                if prop.solid == SOLID_BOUNDING_BOX {
                    let bounds = Bounds::around(polygons.into_iter().flatten());
                    self.builder.add_box(bounds, Contents::SOLID, *surface);
                } else {
                    (self.builder).add_convex(&polygons, Contents::SOLID, |_| *surface);
                }
            }
        }
        Ok(())
    }
}

pub(crate) fn phy_path(model: &str) -> String {
    let stem = model.rsplit_once('.').map_or(model, |(stem, _)| stem);
    format!("{stem}.phy")
}

fn hull(mdl: &[u8]) -> Option<Vec<Piece>> {
    let (min, max) = Mdl::parse(mdl).ok()?.hull();
    let sides = Plane::around(Bounds::new(min, max));
    Some(vec![convex::polygons(&sides)])
}

fn pieces(phy: &[u8]) -> Option<Vec<Piece>> {
    let polygons = |piece| triangles(piece).collect();
    let phy = Phy::parse(phy).ok()?;
    Some(phy.solids.first()?.pieces.iter().map(polygons).collect())
}
