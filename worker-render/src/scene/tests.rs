//! Real materials and baked light, and what a steady frame costs.

use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use formats::vhv::Vhv;
use glam::camera::rh::{proj::directx, view};
use glam::{Vec3, Vec4};
use rustc_hash::FxHashMap;
use tier::mounts::{Mount, MountKind, Provenance};

use super::*;
use crate::assets::families::Family;
use crate::assets::{MaterialIndex, ModelIndex, Part, Shading, StudioModel, Usage};
use crate::gpu::pipelines::{PipelineKey, Target};
use crate::gpu::programs::Features;

pub static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::offscreen().unwrap());

pub fn mounts(game: &Path) -> MountTable {
    MountTable {
        mounts: vec![Mount {
            kind: MountKind::Folder,
            path: game.into(),
            path_ids: vec!["GAME".into()],
            provenance: Provenance::Game,
        }],
        ..MountTable::default()
    }
}

fn scene(game: &Path) -> Scene {
    let glyphs = GPU.image([1, 1], wgpu::TextureFormat::R8Unorm, &[[0]]);
    Scene::new(&GPU, &mounts(game), Detail::Full, glyphs.texture()).unwrap()
}

#[test]
fn real_materials_have_a_known_shader_and_their_textures() {
    let mut scenes = FxHashMap::default();
    for sample in corpus::samples("vmt") {
        let path = sample.path.to_str().unwrap();
        let (game, name) = path.split_once("/materials/").unwrap();
        let scene = (scenes.entry(game.to_owned())).or_insert_with(|| scene(game.as_ref()));
        let index = scene.assets.material(name, Usage::Surface);
        scene.settle();
        let (material, content) = (&scene.assets.materials[index], scene.assets.content());
        let written = content.files.material(name).unwrap();
        assert!(material.is_ready() && material.written == written, "{name}");
        assert!(Family::named(&written.shader).is_some(), "{name}");
        let base = written.texture_path("$basetexture");
        let has_base = base.is_some_and(|path| content.files.exists(&path));
        assert_eq!(material.is_textured, has_base, "{name}");
    }
}

#[test]
fn looking_round_neither_allocates_nor_compiles() {
    let Some(game) = corpus::path("bsp/neotokyo") else {
        return;
    };
    let mut scene = scene(&game);
    scene.reset(Some("ntre_shooting_tut".into()));
    assert_eq!(scene.loading(), Some("ntre_shooting_tut"));
    scene.settle();
    assert_eq!(scene.loading(), None);

    let mut draws = Vec::new();
    let mut plan = |scene: &mut Scene, step: u8| {
        let towards = glam::Vec2::from_angle(step.into()).extend(0.2);
        let view = view::look_to_mat4(Vec3::new(-320.0, 1400.0, 384.0), towards, Vec3::Z);
        let projection = directx::perspective_infinite_reverse(1.3, 1.5, 4.0);
        scene.begin_frame(step.into());
        let shot = scene.shot(&Viewpoint::new(view, projection, Vec4::ONE));
        draws.clear();
        use Retained::{Opaque, Sky, Translucent, Water, World};
        for pass in [World, Opaque, Sky, Water, Translucent] {
            scene.draws(&shot.unwrap(), pass, &mut draws);
        }
        assert!(draws.len() > 8, "{} draws", draws.len());
        let is_compiled = |draw: &&MeshDraw| {
            scene.pipelines.has(&PipelineKey {
                shader: draw.paint.shader,
                state: draw.paint.state,
                target: Target::HDR,
                sampling: scene.sampling(&draw.paint, Target::HDR),
            })
        };
        // The sky box is drawn in every frame, the first included.
        let surfaces = draws.iter().filter(|it| it.model != ModelIndex::SKY_BOX);
        surfaces.filter(|it| !is_compiled(it)).count()
    };
    assert!(plan(&mut scene, 0) > 0);
    scene.settle();
    for step in 0..6 {
        assert_eq!(
            plan(&mut scene, step),
            0,
            "pipelines that step {step} lacks"
        );
    }
    let second_round = allocation_counter::measure(|| {
        for step in 0..6 {
            plan(&mut scene, step);
        }
    });
    assert_eq!(second_round.count_total, 0);
}

#[test]
fn spare_pipelines_cover_dynamic_lights_and_fading() {
    let game = tempfile::tempdir().unwrap();
    let mut scene = scene(game.path());
    let (letters, lit) = (
        scene.assets.model(ModelIndex::ERROR).clone(),
        MaterialIndex::MISSING,
    );
    let part = Part::plain(0..3, lit, letters.bounds);
    scene.assets.add_model(letters.geometry, vec![part]);
    scene.warmer.note(Features::empty());
    scene.warm_spares();
    assert!(!scene.assets.loader.is_busy(), "nothing waits for them");

    let (keys, material) = (scene.spare_keys(), &scene.assets.materials[lit]);
    for faded in [false, true] {
        assert!(keys.contains(&PipelineKey {
            shader: material.shader(Shading::Normals, Features::LIGHTS),
            state: material.state(faded),
            target: Target::HDR,
            sampling: material.sampling,
        }));
    }
    let deadline = Instant::now() + Duration::from_secs(120);
    for key in &keys {
        while !scene.pipelines.has(key) {
            assert!(Instant::now() < deadline, "{key:?} was never started");
            std::thread::sleep(Duration::from_millis(10));
        }
        scene.pipelines.get(key);
    }
    GPU.check().unwrap();
}

/// The compiler gives one light to vertices that share a place and a normal. That holds only if
/// the colours are dealt out to the vertices in the right order.
#[test]
fn baked_light_reaches_the_right_vertices() {
    let Some(game) = corpus::path("bsp/jazztronauts") else {
        return;
    };
    let content = Content::new(&mounts(&game));
    let (bsp, _) = content.open_map("jazz_apartments").unwrap();
    let props = bsp.static_props();
    let (mut twins, mut alike) = (0, 0);
    for (number, prop) in props.props.iter().enumerate().step_by(3) {
        let model = StudioModel::read(&content, &props.models[prop.model]);
        let read = |prefix| content.read(&format!("{prefix}_{number}.vhv"));
        let (Ok(model), Ok((file, _))) = (model, read("sp").or_else(|_| read("sp_hdr"))) else {
            continue;
        };
        let light = model.baked_light(&Vhv::parse(&file).unwrap());
        let mut first = FxHashMap::default();
        for (vertex, color) in model.mesh.vertices.iter().zip(light.into_iter().flatten()) {
            let key = [vertex.position, vertex.normal].map(|it| it.to_array().map(f32::to_bits));
            if let Some(twin) = first.insert(key, color) {
                (twins, alike) = (twins + 1, alike + usize::from(twin == color));
            }
        }
    }
    assert!(
        twins > 500 && alike * 100 >= twins * 99,
        "{alike} of {twins}"
    );
}
