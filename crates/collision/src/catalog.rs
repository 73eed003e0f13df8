//! Turns what is networked of an entity into its [`Solid`], in the same way for client and server.

use std::collections::HashMap;
use std::sync::Arc;

use formats::Result;
use formats::bsp::Bsp;
use formats::keyvalues::KeyValues;
use formats::mdl::Mdl;
use formats::phy::Phy;
use formats::surfaces::Surfaces;
use formats::vmt::Material;
use glam::{Quat, Vec3};

use crate::map::{brush_shapes, phy_path};
use crate::{Bounds, Contents, Form, Shape, Solid, Surface, World};

/// Values of `m_nSolidType`.
pub const SOLID_BRUSH: u32 = 1;
pub const SOLID_BOX: u32 = 2;
pub const SOLID_PHYSICS: u32 = 6;
/// Bits of `m_usSolidFlags`.
pub const NOT_SOLID: u32 = 1 << 2;
const HAS_CONTENTS: u32 = 1 << 5;
const MOVE_TYPE_PUSH: u32 = 7;
/// Feet hold fully on anything with a friction of 0.8.
const GRIP_PER_FRICTION: f32 = 1.25;
/// The surface properties of a player who has no game mounted.
const STAND_INS: &str = "
    default { friction .8 gamematerial C bulletimpact Default.BulletImpact jumpfactor 1 maxspeedfactor 1 }
    concrete {} brick {} ice { friction .1 } tile { gamematerial T } glass { gamematerial Y }
    metal { gamematerial M } metal_barrel { base metal } metalgrate { gamematerial G }
    wood { gamematerial W } wood_crate { base wood } dirt { gamematerial D } grass { base dirt }
    rubber { gamematerial L } flesh { gamematerial F } water { gamematerial S }";

/// The props of an entity that bear on collision.
#[derive(Debug, Clone, Copy)]
pub struct Body<'a> {
    pub model: &'a str,
    pub solid_type: u32,
    pub flags: u32,
    pub bounds: Bounds,
    pub move_type: u32,
    pub is_ragdoll: bool,
    pub group: u8,
    pub origin: Vec3,
    pub rotation: Quat,
    pub velocity: Vec3,
}

/// The shapes of a level's models, and its surface properties.
#[derive(Debug, Default)]
pub struct Catalog {
    pub surfaces: Surfaces,
    /// By model name. A ragdoll, or a model without a PHY file, has none.
    shapes: HashMap<String, Option<Arc<Shape>>>,
}

impl Catalog {
    /// Also gives the world's surfaces their properties. `read` supplies the game's files by path.
    pub fn new<B: AsRef<[u8]>>(
        map: &Bsp,
        world: &mut World,
        read: impl Fn(&str) -> Option<B>,
    ) -> Result<Self> {
        let mut catalog = Self {
            surfaces: Surfaces::load(&read).0,
            shapes: HashMap::new(),
        };
        if catalog.surfaces.all().is_empty() {
            catalog
                .surfaces
                .add(&KeyValues::parse(STAND_INS.as_bytes())?);
        }
        let (mut shapes, mut known) = (brush_shapes(map)?, HashMap::new());
        let surfaces = shapes.iter_mut().flat_map(|it| &mut it.surfaces);
        for surface in surfaces.chain(world.surfaces_mut()) {
            let name = known.entry(surface.material.clone());
            let name = name.or_insert_with(|| property_name(&surface.material, &read));
            catalog.describe(surface, name.as_deref());
        }
        let named = (1..)
            .zip(shapes)
            .map(|(n, it): (u32, _)| (format!("*{n}"), Some(Arc::new(it))));
        catalog.shapes = named.collect();
        Ok(catalog)
    }

    /// The number by which servers and scripts know a surface property.
    pub fn surface_index(&self, name: &str) -> Option<u16> {
        let mut all = self.surfaces.all().iter();
        all.position(|it| it.name.eq_ignore_ascii_case(name))
            .map(|it| it as u16)
    }

    fn describe(&self, surface: &mut Surface, property: Option<&str>) {
        surface.property = property.and_then(|it| self.surface_index(it)).unwrap_or(0);
        if let Some(property) = self.surfaces.all().get(usize::from(surface.property)) {
            let grip = property.friction * GRIP_PER_FRICTION;
            surface.grip = if grip.is_nan() {
                1.0
            } else {
                grip.clamp(0.0, 1.0)
            };
            surface.is_climbable = property.climbable;
        }
    }

    /// For when files have been mounted.
    pub fn forget_failures(&mut self) {
        self.shapes.retain(|_, shape| shape.is_some());
    }

    fn shape<B: AsRef<[u8]>>(
        &mut self,
        model: &str,
        read: impl Fn(&str) -> Option<B>,
    ) -> Option<Arc<Shape>> {
        if let Some(known) = self.shapes.get(model) {
            return known.clone();
        }
        let shape = read(&phy_path(model)).and_then(|file| {
            let phy = Phy::parse(file.as_ref()).ok()?;
            let mut shape = Shape::from_phy(&phy, model).filter(|_| phy.solids.len() == 1)?;
            self.describe(
                &mut shape.surfaces[0],
                property_name(model, &read).as_deref(),
            );
            Some(Arc::new(shape))
        });
        self.shapes.insert(model.to_owned(), shape.clone());
        shape
    }

    /// `None` if nothing can run into it.
    pub fn solid<B: AsRef<[u8]>>(
        &mut self,
        body: &Body<'_>,
        read: impl Fn(&str) -> Option<B>,
    ) -> Option<Solid> {
        let is_brush = body.model.starts_with('*');
        let is_passable =
            body.flags & NOT_SOLID != 0 && !(is_brush && body.flags & HAS_CONTENTS != 0);
        if body.solid_type == 0 || is_passable {
            return None;
        }
        let has_shape = matches!(body.solid_type, SOLID_BRUSH | SOLID_PHYSICS);
        let form = match has_shape.then(|| self.shape(body.model, read)).flatten() {
            _ if body.is_ragdoll => Form::Limbs(body.bounds),
            Some(shape) => Form::Shape(shape),
            None if body.bounds.size().min_element() > 0.0 => Form::Box(body.bounds),
            None => return None,
        };
        let mut solid = Solid::new(form, body.origin);
        solid.needs.set(Contents::MONSTER, !(is_brush && has_shape));
        solid
            .needs
            .set(Contents::MOVEABLE, body.move_type == MOVE_TYPE_PUSH);
        (solid.velocity, solid.group) = (body.velocity, body.group);
        solid.is_upright = body.solid_type == SOLID_BOX;
        solid.place(body.origin, body.rotation);
        Some(solid)
    }
}

/// The surface property that a material or a model names.
fn property_name<B: AsRef<[u8]>>(name: &str, read: impl Fn(&str) -> Option<B>) -> Option<String> {
    if name.to_ascii_lowercase().ends_with(".mdl") {
        return Some(
            Mdl::parse(read(name)?.as_ref())
                .ok()?
                .surface_property
                .into_owned(),
        );
    }
    let file = read(&format!("materials/{name}.vmt"))?;
    Some(
        Material::parse(file.as_ref(), &read)
            .ok()?
            .text("$surfaceprop")?
            .to_owned(),
    )
}
