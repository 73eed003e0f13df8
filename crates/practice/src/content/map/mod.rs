//! The practice map: its design, and a small compiler that turns the design into a `.bsp`.

mod brush;
mod cubemap;
mod entities;
mod faces;
mod garden;
mod hall;
mod light;
mod lightmap;
mod lumps;
mod mountains;
mod sightlines;
mod terrain;
mod town;
mod tree;
mod yard;

use collision::Bounds;
use glam::{Affine3A, Vec2, Vec3, vec3};

use super::{File, MAP_PATH, TOWN_NAMES};
use brush::Brush;

/// The air between the bedrock and the sky.
const WORLD: Bounds = Bounds::new(vec3(-4096.0, -3584.0, -8.0), vec3(4096.0, 3584.0, 3072.0));
/// The paved ground, which the hills surround.
const YARD: Bounds = Bounds::new(vec3(-2048.0, -1536.0, -8.0), vec3(2048.0, 1536.0, 0.0));

/// Everything that is placed by hand.
#[derive(Default)]
struct Design {
    brushes: Vec<Brush>,
    props: Vec<Prop>,
    lamps: Vec<light::Lamp>,
    overlays: Vec<Overlay>,
    tufts: Vec<Tuft>,
    /// Each with its yaw.
    spawns: Vec<(Vec3, f32)>,
    /// The text of the entities that nothing else here stands for.
    entities: String,
}

/// A picture on the ground.
struct Overlay {
    material: &'static str,
    center: Vec2,
    /// Half its size.
    reach: Vec2,
}

/// A detail sprite.
struct Tuft {
    origin: Vec3,
    picture: u16,
    scale: f32,
}

struct Prop {
    model: &'static str,
    origin: Vec3,
    yaw: f32,
}

impl Prop {
    fn place(&self) -> Affine3A {
        let turn = collision::rotation(Vec3::Y * self.yaw);
        Affine3A::from_rotation_translation(turn, self.origin)
    }
}

impl Design {
    fn prop(&mut self, model: &'static str, origin: Vec3, yaw: f32) {
        self.props.push(Prop { model, origin, yaw });
    }
}

/// The map and its cubemap.
pub fn compile() -> [File; 2] {
    let mut design = Design::default();
    yard::build(&mut design);
    hall::build(&mut design);
    garden::build(&mut design);
    mountains::build(&mut design);
    terrain::plant_trees(&mut design);
    design.spawns.extend(entities::yard_spawns());

    let models = super::models::all();
    let tree = tree::Tree::new(&design.brushes);
    let patches = terrain::patches();
    let faces = faces::visible(&design.brushes, &tree, &patches);
    let light = light::Light::new(&design, &models);
    // It is one open space, and its hall is full of windows. Only the 3D sky is apart.
    let in_sky = Vec::from_iter(tree.open_leaves().map(mountains::holds));
    let row = |&sky: &bool| in_sky.iter().map(|&it| it == sky).collect();
    let map = lumps::write(&lumps::Compiled {
        air: WORLD,
        is_yard: true,
        visibility: &Vec::from_iter(in_sky.iter().map(row)),
        design: &design,
        models: &models,
        tree: &tree,
        patches: &patches,
        faces: &faces,
        light: &light,
    });
    [(MAP_PATH.to_owned(), map), cubemap::file(&light)]
}

/// The town without vis, and with it.
pub fn compile_town() -> [File; 2] {
    let mut design = Design::default();
    town::build(&mut design);
    let tree = tree::Tree::new(&design.brushes);
    let leaves = Vec::from_iter(tree.open_leaves());
    let map = lumps::write(&lumps::Compiled {
        air: town::AIR,
        is_yard: false,
        visibility: &sightlines::rows(&leaves, &Vec::from_iter(town::houses())),
        faces: &faces::visible(&design.brushes, &tree, &[]),
        light: &light::Light::new(&design, &[]),
        design: &design,
        models: &[],
        tree: &tree,
        patches: &[],
    });
    let [with, without] = TOWN_NAMES.map(|name| format!("maps/{name}.bsp"));
    [(without, lumps::without_vis(map.clone())), (with, map)]
}
