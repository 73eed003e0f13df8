//! A model's `.phy` as bodies: one for a prop, or a ragdoll's limbs and joints.

use std::sync::{Arc, OnceLock};

use collision::{Contents, Convex};
use formats::mdl::Mdl;
use formats::phy::{self, Description, Phy};
use formats::surfaces::Surfaces;
use glam::Vec3;

use crate::{Body, Link, Pose, Properties, Shape, World};

/// As many as a server can network.
const MAX_LIMBS: usize = 32;
const MAX_GIBS: usize = 32;
/// A joint between very unlike masses stretches, so no limb is lighter than this part of the heaviest.
const LIGHTEST_LIMB: f32 = 0.125;
/// In newton metres for each kilogram of a limb. Without it, a hanging arm swings for ever.
const JOINT_FRICTION: f32 = 0.05;
const STIFF_DEGREES: f32 = 10.0;

#[derive(Debug, Clone)]
pub struct Limb {
    pub name: String,
    /// The bone that it moves. `None` in a prop, whose solid is in the model's space.
    pub bone: Option<usize>,
    /// In the model's space.
    pub rest: Pose,
    /// `None` where physics is [unavailable](crate::start).
    pub shape: Option<Shape>,
    pub surface: String,
    pub properties: Properties,
    outline: OnceLock<Arc<collision::Shape>>,
}

impl Limb {
    /// Its shape as traces take it.
    pub fn outline(&self) -> &Arc<collision::Shape> {
        let convex = |piece: Vec<[Vec3; 3]>| Convex {
            polygons: piece.into_iter().map(|it| (it.into(), 0)).collect(),
            contents: Contents::SOLID,
        };
        let pieces = self.shape.iter().flat_map(Shape::triangles).map(convex);
        (self.outline).get_or_init(|| collision::Shape::new(pieces, Vec::new()).into())
    }
}

/// A [`Link::Limb`] between two of a model's limbs.
#[derive(Debug, Clone, Copy)]
pub struct Hinge {
    pub parent: usize,
    pub child: usize,
    pub link: Link,
}

#[derive(Debug, Clone)]
pub struct Model {
    /// At least one.
    pub limbs: Vec<Limb>,
    /// From the root outwards.
    pub hinges: Vec<Hinge>,
    /// The models that it breaks into, and the seconds that each lasts.
    pub gibs: Vec<(String, f32)>,
    /// The pairs of limbs that collide, if the file lists them.
    pairs: Option<Vec<[usize; 2]>>,
}

impl Model {
    /// Reads `path`, an `.mdl`, and the `.phy` beside it. `None` if it has no usable solid.
    pub fn load<Bytes: AsRef<[u8]>>(
        path: &str,
        read: impl Fn(&str) -> Option<Bytes>,
        surfaces: &Surfaces,
    ) -> Option<Self> {
        let file = read(&format!("{}.phy", path.rsplit_once('.')?.0))?;
        let phy = Phy::parse(file.as_ref()).ok()?;
        let text = phy.description().ok()?;
        let skeleton = (phy.solids.len() > 1).then(|| read(path)).flatten();
        let mdl = (skeleton.as_ref()).and_then(|file| Mdl::parse(file.as_ref()).ok());
        let count = if mdl.is_some() { MAX_LIMBS } else { 1 };
        let limb = |(number, solid): (usize, &phy::Solid)| {
            let body = text.bodies.iter().find(|body| body.solid == number);
            limb(solid, body, mdl.as_ref(), surfaces)
        };
        let limbs: Vec<Limb> = phy
            .solids
            .iter()
            .enumerate()
            .take(count)
            .map(limb)
            .collect();
        let gibs = text.blocks.all("break").filter_map(|block| {
            let block = block.as_block()?;
            let name = block.text("model")?.replace('\\', "/");
            let name = name.trim_start_matches("models/").trim_end_matches(".mdl");
            let seconds = block.number("fadetime").unwrap_or(20.0);
            Some((format!("models/{name}.mdl"), seconds))
        });
        (!limbs.is_empty()).then(|| Self {
            hinges: mdl.map_or_else(Vec::new, |mdl| hinges(&text, &limbs, &mdl)),
            gibs: gibs.take(MAX_GIBS).collect(),
            pairs: pairs(&text),
            limbs,
        })
    }

    pub fn is_ragdoll(&self) -> bool {
        self.limbs.len() > 1
    }

    pub fn mass(&self) -> f32 {
        self.limbs.iter().map(|limb| limb.properties.mass).sum()
    }

    /// Closes the gaps that a hard blow opens at the joints for a step or two, for drawing.
    pub fn close_joints(&self, poses: &mut [Pose]) {
        for hinge in &self.hinges {
            if let (Link::Limb { rest, .. }, Some(&parent)) = (hinge.link, poses.get(hinge.parent))
                && let Some(child) = poses.get_mut(hinge.child)
            {
                child.position = parent * rest.position;
            }
        }
    }

    fn collide(&self, a: usize, b: usize) -> bool {
        let is_pair = |pair: [usize; 2]| pair == [a, b] || pair == [b, a];
        let is_joined = self.hinges.iter().any(|it| is_pair([it.parent, it.child]));
        !is_joined && (self.pairs.as_ref()).is_none_or(|all| all.iter().copied().any(is_pair))
    }
}

fn limb(solid: &phy::Solid, body: Option<&phy::Body>, mdl: Option<&Mdl>, all: &Surfaces) -> Limb {
    let surface = body.map_or("default", |body| &body.surface_property);
    let mut properties = body.map_or_else(Properties::default, |body| Properties {
        mass: crate::body::within(body.mass, 0.1, 50_000.0),
        inertia_scale: body.inertia_scale,
        damping: body.damping,
        rotation_damping: body.rotation_damping,
        ..Properties::default()
    });
    let shape = Shape::hulls(solid.pieces.iter().map(|piece| &piece.vertices[..]));
    // A cubic unit of water weighs 16 grams.
    properties.buoyancy = shape.as_ref().map_or(0.0, Shape::volume) * 0.0164 / properties.mass;
    let name = body.map(|body| body.name.clone()).unwrap_or_default();
    let bone = mdl.and_then(|mdl| mdl.bone_named(&name));
    let rest = (mdl.zip(bone)).map(|(mdl, bone)| mdl.bones[bone].model_to_bone().inverse().into());
    Limb {
        name,
        bone,
        rest: rest.filter(|it: &Pose| it.is_sound()).unwrap_or_default(),
        shape: shape.or_else(|| Shape::sphere(1.0)),
        surface: surface.to_owned(),
        outline: OnceLock::new(),
        properties: (all.get_or_default(surface)).map_or(properties, |it| properties.made_of(it)),
    }
}

/// A limb has one parent at most.
fn hinges(text: &Description, limbs: &[Limb], mdl: &Mdl) -> Vec<Hinge> {
    let hinge = |child: usize| {
        let mut joints = text.joints.iter().copied();
        let joint = joints.find(|it| it.child == child && it.parent != child);
        let joint = joint.or_else(|| missing_joint(text, limbs, mdl, child))?;
        let each = |part: fn(phy::AxisLimit) -> f32| Vec3::from(joint.limits.map(part));
        let link = Link::Limb {
            rest: limbs.get(joint.parent)?.rest.inverse() * limbs[child].rest,
            min: each(|it| it.min.to_radians()),
            max: each(|it| it.max.to_radians()),
            friction: (each(|it| it.friction) + 1.0) * JOINT_FRICTION * mass(limbs, child),
        };
        let parent = joint.parent;
        Some(Hinge {
            parent,
            child,
            link,
        })
    };
    let mut hinges: Vec<Hinge> = (0..limbs.len()).filter_map(hinge).collect();
    hinges.sort_by_key(|hinge| limbs[hinge.child].bone);
    hinges
}

/// Some files leave part of a body unjoined, or give one bone two solids. Such a limb is fixed to
/// an earlier one of its bone, or else joined stiffly to that of the nearest bone above. A file with
/// no joints at all means its pieces to scatter.
fn missing_joint(
    text: &Description,
    limbs: &[Limb],
    mdl: &Mdl,
    child: usize,
) -> Option<phy::Joint> {
    let own = limbs[child].bone.filter(|_| !text.joints.is_empty())?;
    let line = std::iter::successors(Some(own), |&bone| mdl.bones[bone].parent);
    let mut holders = (line.take(mdl.bones.len()))
        .filter_map(|bone| limbs.iter().position(|limb| limb.bone == Some(bone)));
    let parent = holders.find(|&limb| limb != child)?;
    let max = if limbs[parent].bone == Some(own) {
        0.0
    } else {
        STIFF_DEGREES
    };
    let limits = [phy::AxisLimit {
        min: -max,
        max,
        friction: 0.0,
    }; 3];
    Some(phy::Joint {
        parent,
        child,
        limits,
    })
}

fn mass(limbs: &[Limb], limb: usize) -> f32 {
    let heaviest = limbs
        .iter()
        .map(|it| it.properties.mass)
        .fold(0.0, f32::max);
    limbs[limb].properties.mass.max(heaviest * LIGHTEST_LIMB)
}

fn pairs(text: &Description) -> Option<Vec<[usize; 2]>> {
    let rules = text.blocks.block("collisionrules")?;
    let listed = rules.all("collisionpair").filter_map(|pair| {
        let (a, b) = pair.as_text()?.split_once(',')?;
        Some([a.trim().parse().ok()?, b.trim().parse().ok()?])
    });
    let is_off = rules.get("selfcollisions").is_some();
    Some(
        listed
            .take(if is_off { 0 } else { MAX_LIMBS.pow(2) })
            .collect(),
    )
}

impl World {
    /// Adds a body for each of a model's limbs, asleep, or none if they do not all fit.
    /// `adjust` has the last word on their properties.
    pub fn add_model(
        &mut self,
        model: &Model,
        pose: impl Fn(&Limb) -> Pose,
        adjust: impl Fn(&mut Properties),
    ) -> Option<Vec<Body>> {
        let add = |(number, limb): (usize, &Limb)| {
            let mut properties = limb.properties;
            properties.mass = mass(&model.limbs, number);
            adjust(&mut properties);
            self.add(limb.shape.as_ref()?, pose(limb), properties)
        };
        let bodies: Vec<Body> = model.limbs.iter().enumerate().map_while(add).collect();
        if bodies.len() < model.limbs.len() {
            bodies.into_iter().for_each(|body| self.remove(body));
            return None;
        }
        for hinge in &model.hinges {
            self.join(
                [hinge.parent, hinge.child].map(|it| Some(bodies[it])),
                hinge.link,
            );
        }
        // Limbs that start inside each other would fight their joints for ever.
        for (a, &body) in bodies.iter().enumerate().skip(1) {
            let inside = self.overlaps(body);
            for (b, &other) in bodies[..a].iter().enumerate() {
                if !model.collide(a, b) || inside.contains(&other) {
                    self.ignore([body, other], true);
                }
            }
        }
        Some(bodies)
    }
}
