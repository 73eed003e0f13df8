//! Skinning, flexes, eyes, levels of detail, and what an instance changes about its model.

use formats::mdl::Mdl;
use glam::Affine3A;

use super::*;
use crate::effects::write;
use crate::yard::CONTENT;

const BLUE: Color = [0, 0, 255, 255];
const ID: InstanceId = InstanceId(5);

/// One model, and flat materials of red and green, seen from +x without perspective.
struct Stand {
    renderer: Renderer,
    /// Where the middle of the picture is, and how many units a pixel covers.
    view: (Vec3, f32),
    bones: Vec<String>,
    flexes: Vec<String>,
}

impl Stand {
    fn new(folders: &[&Path], path: &str) -> Self {
        let bytes = std::fs::read(folders.last().unwrap().join(path)).unwrap();
        let (mdl, mut renderer) = (Mdl::parse(&bytes).unwrap(), renderer(folders, Detail::Full));
        renderer.apply([ToRender::Model(ModelId(0), path.into())]);
        renderer.apply((0..).zip(["[1 0 0]", "[0 1 0]"]).map(|(id, color)| {
            let recipe = Recipe {
                shader: "unlitgeneric".into(),
                parameters: [("$color".into(), color.into())].into(),
                proxies: Vec::new(),
            };
            ToRender::Recipe(MaterialId(id), recipe)
        }));
        Self {
            renderer,
            view: (Vec3::Z * 48.0, 1.0),
            bones: mdl.bones.iter().map(|it| it.name.to_string()).collect(),
            flexes: mdl.face.flexes.iter().map(|it| it.to_lowercase()).collect(),
        }
    }

    /// Moves the bones whose names end so.
    fn pose(&self, name: &str, by: Vec3) -> Pose {
        let moved = |it: &String| Affine3A::from_translation(by * f32::from(it.ends_with(name)));
        Pose {
            bones: self.bones.iter().map(moved).collect(),
            ..Pose::default()
        }
    }

    fn show(&mut self, commands: Vec<Draw>) -> RgbaImage {
        let mut view = looking(self.view.0 + Vec3::X * 200.0, 180.0);
        let projection = Projection {
            camera: view.camera,
            orthographic: Some([-64.0, 64.0, -48.0, 48.0].map(|it| it * self.view.1)),
            ..Projection::default()
        };
        let clear = Clear {
            color: Some(BLUE),
            ..Clear::default()
        };
        view.commands = [
            vec![Draw::PushCamera(projection.into()), Draw::Clear(clear)],
            commands,
        ]
        .concat();
        picture(&mut self.renderer, vec![view])
    }

    fn retained(&mut self, messages: impl IntoIterator<Item = ToRender>) -> RgbaImage {
        self.renderer.apply(messages);
        self.show(vec![
            Draw::Pass(Pass::Opaque),
            Draw::Pass(Pass::Translucent),
        ])
    }

    fn scripted(&mut self, instance: &Instance, pose: &Pose) -> RgbaImage {
        self.show(vec![Draw::Posed(Box::new((
            instance.clone(),
            pose.clone(),
        )))])
    }
}

fn red() -> Instance {
    Instance {
        material: Some(MaterialId(0)),
        ..Instance::new(ModelId(0))
    }
}

/// The pixel at a y and a z of the world.
fn at(y: i32, z: i32) -> [u32; 2] {
    [(64 + y) as u32, (96 - z) as u32]
}

#[test]
fn bones_move_their_vertices_in_retained_and_scripted_draws_alike() {
    let stand = &mut Stand::new(&[&CONTENT], practice::content::BOT_MODEL);
    let beheaded = stand.pose("Head1", Vec3::new(0.0, 40.0, 20.0));
    let retained = stand.retained([
        placing([(ID.0, red())]),
        ToRender::Pose(ID, beheaded.clone()),
    ]);
    for (place, color) in [(at(40, 87), RED), (at(0, 68), BLUE), (at(0, 54), RED)] {
        assert_color(&retained, place, color);
    }
    assert!(stand.scripted(&red(), &beheaded) == retained);

    // A pose outlasts a move, and keeps in view what it carries there.
    let aside = Instance {
        origin: Vec3::Y * -90.0,
        ..red()
    };
    assert_color(
        &stand.retained([placing([(ID.0, aside)])]),
        at(-50, 87),
        RED,
    );

    // One that was made for another model is passed over.
    let mut short = beheaded;
    short.bones.pop();
    let unposed = stand.retained([placing([(ID.0, red())]), ToRender::Pose(ID, short)]);
    assert_color(&unposed, at(0, 68), RED);
    assert!(stand.show(vec![Draw::Model(red().into())]) == unposed);

    let is_scripted = true;
    let hidden = stand.retained([placing([(
        ID.0,
        Instance {
            is_scripted,
            ..red()
        },
    )])]);
    assert!(hidden.pixels().all(|it| it.0 == BLUE));
}

#[test]
fn an_instance_stretches_dresses_and_blends_its_model() {
    let stand = &mut Stand::new(&[&CONTENT], practice::content::CRATE.path);
    let stretched = Instance {
        origin: Vec3::Z * 48.0,
        rotation: Quat::from_rotation_x(90f32.to_radians()),
        matrix: Some(Affine3A::from_scale(Vec3::new(1.0, 2.5, 0.5)).into()),
        submaterials: vec![(0, MaterialId(1)), (1, MaterialId(0))],
        ..Instance::new(ModelId(0))
    };
    let picture = stand.retained([placing([(ID.0, stretched.clone())])]);
    for (place, color) in [(at(6, 86), GREEN), (at(10, 48), BLUE), (at(0, 90), BLUE)] {
        assert_color(&picture, place, color);
    }
    let added = Instance {
        material: Some(MaterialId(0)),
        is_additive: true,
        ..stretched
    };
    assert_color(
        &stand.retained([placing([(ID.0, added)])]),
        at(0, 48),
        [255, 0, 255, 255],
    );
}

#[test]
fn flexes_move_a_face_and_the_eyes_follow_their_target() {
    let Some(game) = corpus::path("mdl/ppm2") else {
        return;
    };
    let (path, own) = (
        "models/ppm/player_default_base_new.mdl",
        tempfile::tempdir().unwrap(),
    );
    let dot = |x: u32, y: u32| [WHITE, GREEN][usize::from(x / 4 == 4 && y / 4 == 4)].into();
    write(own.path(), "materials/eye.vmt", "Eyes { $iris iris.png }");
    RgbaImage::from_fn(36, 36, dot)
        .save(own.path().join("materials/iris.png"))
        .unwrap();
    let stand = &mut Stand::new(&[own.path(), &game], path);
    (stand.renderer).apply([ToRender::Material(MaterialId(2), "eye".into())]);
    // Its vertices face -y.
    let instance = Instance {
        rotation: Quat::from_rotation_z(90f32.to_radians()),
        material: Some(MaterialId(2)),
        ..Instance::new(ModelId(0))
    };
    stand.view = (Vec3::Z * 40.0, 0.15);
    let rest = stand.pose("", Vec3::ZERO);
    // The mean place of the pupils.
    let pupils = |stand: &mut Stand, pose: &Pose| {
        let picture = stand.scripted(&instance, pose);
        let green = picture
            .enumerate_pixels()
            .filter(|(.., it)| it[1] > it[0].saturating_add(60));
        let places = Vec::from_iter(green.map(|(x, y, _)| Vec2::new(x as f32, y as f32)));
        (
            places.iter().sum::<Vec2>() / places.len() as f32,
            places.len(),
        )
    };
    let (ahead, open) = pupils(stand, &rest);
    let gaze = Some(Vec3::new(100.0, -600.0, 141.0));
    let (aside, _) = pupils(
        stand,
        &Pose {
            gaze,
            ..rest.clone()
        },
    );
    assert!(
        aside.x > ahead.x + 2.0 && aside.y < ahead.y - 2.0,
        "{ahead} {aside}"
    );

    let blink = |name: &String| f32::from(name == "eyes_blink");
    let flexes = stand.flexes.iter().map(blink).collect();
    let (_, shut) = pupils(stand, &Pose { flexes, ..rest });
    assert!(open > 20 && shut == 0, "{open} {shut}");
}

#[test]
fn a_small_model_has_fewer_triangles() {
    let Some(game) = corpus::path("mdl/valvebiped") else {
        return;
    };
    let stand = &mut Stand::new(&[&game], "models/pac/male/base_male.mdl");
    let mut triangles = |units_a_pixel, lod| {
        stand.view.1 = units_a_pixel;
        stand.retained([placing([(ID.0, Instance { lod, ..red() })])]);
        stand.renderer.counts().triangles
    };
    let (near, far) = (triangles(0.05, None), triangles(8.0, None));
    assert!(far < near && far > 0, "{near} {far}");
    assert_eq!(triangles(8.0, Some(0)), near);
}
