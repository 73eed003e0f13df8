//! Reads the generated content back through the real loaders, and plays on it.

use std::collections::HashMap;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use collision::movement::{Buttons, Command, PlayerState, Settings, simulate};
use collision::{Bounds, SurfaceFlags, World, mask, spawn_points};
use formats::bsp::{Bsp, Header, Leaf, LightRange, Lump, StaticPropRecord};
use formats::keyvalues::KeyValues;
use formats::mdl::Mdl;
use formats::phy::Phy;
use formats::vtf::Vtf;
use formats::vtx::Vtx;
use formats::vvd::Vvd;
use glam::{Vec3, vec3};
use zerocopy::FromBytes;

use super::*;

static FILES: LazyLock<HashMap<String, Vec<u8>>> =
    LazyLock::new(|| generate().unwrap().into_iter().collect());
static MAP: LazyLock<Bsp> = LazyLock::new(|| Bsp::parse(FILES[MAP_PATH].clone()).unwrap());
static WORLD: LazyLock<World> =
    LazyLock::new(|| World::from_map(&MAP, |path| FILES.get(path)).unwrap());

fn base_texture(vmt: &str) -> Vtf<'static> {
    let text = KeyValues::parse(&FILES[vmt]).unwrap();
    let shaders = [
        "LightmappedGeneric",
        "WorldVertexTransition",
        "VertexLitGeneric",
        "UnlitGeneric",
        "Water",
        "Refract",
    ];
    let body = shaders.iter().find_map(|shader| text.all(shader).next());
    let body = body.unwrap().as_block().unwrap();
    let name = body
        .text("$basetexture")
        .or(body.text("$normalmap"))
        .unwrap();
    Vtf::parse(&FILES[&format!("materials/{name}.vtf")]).unwrap()
}

/// Walks for a while from `start`, and returns where that ends.
fn walk(start: Vec3, yaw: f32, buttons: Buttons, ticks: usize) -> Vec3 {
    let mut player = PlayerState::at(start);
    let command = Command {
        view_angles: Vec3::Y * yaw,
        forward_move: 400.0,
        buttons,
        ..Command::default()
    };
    for _ in 0..ticks {
        simulate(&WORLD, &Settings::SANDBOX, &mut player, &command, 0.015);
    }
    player.origin
}

#[test]
fn every_drawn_face_has_its_texture_and_lightmap() {
    let lighting = MAP.lighting(LightRange::Ldr);
    for face in lighting.faces {
        let texinfo = MAP.face_texinfo(face);
        if texinfo.flags().contains(SurfaceFlags::SKY) {
            continue;
        }
        let name = MAP.material_name(texinfo).unwrap();
        let texture = base_texture(&format!("materials/{name}.vmt"));
        assert_eq!(
            texture.width as i32,
            MAP.texture(texinfo).unwrap().width.get()
        );
        assert_eq!(texture.mips, texture.width.ilog2() + 1);
        if texinfo.flags().contains(SurfaceFlags::WARP) {
            continue;
        }
        let lightmap = lighting.lightmap(face).unwrap();
        let text = String::from_utf8_lossy(&FILES[&format!("materials/{name}.vmt")]);
        assert_eq!(lightmap.bumped, text.contains("$bumpmap"));
        assert!(lightmap.width.max(lightmap.height) <= 33);
        for corner in MAP.face_vertices(face) {
            let luxel = texinfo.luxel(face, corner);
            assert!(luxel.min_element() >= 0.0 && luxel.x <= lightmap.width as f32 - 1.0);
        }
    }
}

#[test]
fn the_sides_of_the_sky_meet() {
    // Each seam as the corner where it starts on one side, and its direction, then the other's.
    let seams = [
        ("rt", (1, 0), (0, 1), "ft", (0, 0), (0, 1)),
        ("ft", (1, 0), (0, 1), "lf", (0, 0), (0, 1)),
        ("lf", (1, 0), (0, 1), "bk", (0, 0), (0, 1)),
        ("bk", (1, 0), (0, 1), "rt", (0, 0), (0, 1)),
        ("rt", (0, 0), (1, 0), "up", (0, 1), (1, 0)),
        ("bk", (0, 0), (1, 0), "up", (0, 0), (0, 1)),
    ];
    let edge = |side: &str, start: (usize, usize), step: (usize, usize)| {
        let texture = base_texture(&format!("materials/skybox/practice{side}.vmt"));
        let (size, pixels) = (texture.width as usize, texture.image(0, 0, 0).unwrap().data);
        (0..size).flat_map(move |along| {
            let x = start.0 * (size - 1) + step.0 * along;
            let y = start.1 * (size - 1) + step.1 * along;
            &pixels[(y * size + x) * 3..][..3]
        })
    };
    for (a, a_start, a_step, b, b_start, b_step) in seams {
        let mut pairs = edge(a, a_start, a_step).zip(edge(b, b_start, b_step));
        assert!(pairs.all(|(a, b)| a.abs_diff(*b) <= 1), "{a} and {b}");
    }
}

#[test]
fn models_load_with_outward_triangles_and_closed_hulls() {
    for path in FILES.keys().filter(|path| path.ends_with(".mdl")) {
        let file = |extension| FILES.get(&path.replace("mdl", extension));
        let mdl = Mdl::parse(&FILES[path]).unwrap();
        let vvd = Vvd::parse(file("vvd").unwrap()).unwrap();
        let vtx = Vtx::parse(file("dx90.vtx").unwrap()).unwrap();
        let geometry = mdl.geometry(&vvd, &vtx, 0).unwrap();
        assert_eq!(geometry.bounds(), mdl.hull());
        for (number, animation) in mdl.animations.iter().enumerate() {
            mdl.pose(number, animation.frames - 1, &[]).unwrap();
        }
        for material in 0..mdl.materials.len() {
            base_texture(&mdl.material_paths(material).next().unwrap());
        }
        for triangle in geometry.indices.as_chunks::<3>().0 {
            let corners = triangle.map(|at| geometry.vertices[at as usize]);
            let [a, b, c] = corners.map(|corner| Vec3::from(corner.position));
            let facing = (c - a).cross(b - a).dot(corners[0].normal.into());
            assert!(facing > 0.0, "{path}");
        }
        let Some(phy) = file("phy").map(|it| Phy::parse(it).unwrap()) else {
            assert!(path.starts_with("models/weapons/c_"));
            continue;
        };
        let description = phy.description().unwrap();
        assert!(description.bodies.iter().all(|body| body.mass > 1.0));
        assert_eq!(description.joints.len() + 1, phy.solids.len());
        for piece in phy.solids.iter().flat_map(|solid| &solid.pieces) {
            assert_eq!(
                piece.triangles.len(),
                2 * piece.vertices.len() - 4,
                "{path}"
            );
        }
    }
    let (soles, crown) = Mdl::parse(&FILES[BOT_MODEL]).unwrap().hull();
    assert!(soles.z.abs() < 0.01 && (crown.z - 72.0).abs() < 0.01);
}

#[test]
fn a_planted_foot_keeps_still_on_the_ground_in_every_direction() {
    let mdl = Mdl::parse(&FILES[BOT_MODEL]).unwrap();
    let foot = mdl.bone_named("ValveBiped.Bip01_R_Foot").unwrap();
    for activity in ["WALK", "RUN_PISTOL", "WALK_CROUCH_PHYSGUN"] {
        let mut sequences = mdl.sequences.iter();
        let sequence = sequences.find(|it| it.activity == format!("ACT_HL2MP_{activity}"));
        for (column, row) in (0..9).filter(|&it| it != 4).map(|it| (it % 3, it / 3)) {
            let number = sequence.unwrap().animation(column, row).unwrap();
            let animation = &mdl.animations[number];
            let travel = Vec3::from(animation.movements[0].position);
            let way = vec3(row as f32 - 1.0, 1.0 - column as f32, 0.0);
            assert!(travel.normalize().abs_diff_eq(way.normalize(), 1e-4));
            let [first, next] = [2, 3].map(|frame| {
                let pose = mdl.pose(number, frame, &[]).unwrap();
                let chain = std::iter::successors(Some(foot), |&it| mdl.bones[it].parent);
                let ankle = chain.fold(Vec3::ZERO, |at, it| {
                    pose[it].rotation * at + pose[it].position
                });
                ankle + travel * frame as f32 / (animation.frames - 1) as f32
            });
            assert!(
                first.distance(next) < 0.2,
                "{activity} {way}: {first} {next}"
            );
            assert!((first.z - 3.6).abs() < 0.1, "{activity} {way}: {first}");
        }
    }
}

#[test]
fn footsteps_are_audible_and_die_away() {
    for path in FOOTSTEP_SOUNDS {
        let reader = hound::WavReader::new(&FILES[&format!("sound/{path}")][..]).unwrap();
        let levels: Vec<i16> = reader.into_samples().map(Result::unwrap).collect();
        assert!(levels.iter().any(|&level| level > 8000));
        assert!(levels.iter().rev().take(100).all(|level| level.abs() < 30));
    }
}

#[test]
fn the_yard_is_open_and_the_first_spawn_has_a_clear_run() {
    let open = Bounds::new(vec3(-1792.0, -1408.0, 1.0), vec3(-128.0, 1408.0, 1024.0));
    assert!(WORLD.fits(Vec3::ZERO, open, mask::PLAYER_SOLID));
    let spawns = spawn_points(&MAP, &WORLD);
    assert_eq!(spawns.len(), 73);
    assert!(spawns[1..].iter().all(|spawn| open.contains(spawn.origin)));
    let ahead = walk(spawns[0].origin, spawns[0].angles.y, Buttons::empty(), 270);
    assert!(ahead.distance(spawns[0].origin) > 780.0 && ahead.z < 0.1);
}

#[test]
fn the_stairs_ramp_door_tunnel_and_hills_can_be_walked() {
    let (upright, crouched) = (Buttons::empty(), Buttons::DUCK);
    let on_roof = walk(vec3(1008.0, -1100.0, 1.0), 90.0, upright, 300);
    assert!(
        on_roof.y > -400.0 && on_roof.z.floor() == 288.0,
        "{on_roof}"
    );
    assert_eq!(
        walk(vec3(500.0, 1120.0, 1.0), 0.0, upright, 200).z.floor(),
        128.0
    );
    assert!(walk(vec3(700.0, 0.0, 1.0), 0.0, upright, 200).x > 1200.0);
    assert!(walk(vec3(800.0, 888.0, 1.0), 0.0, upright, 600).x < 848.0);
    assert!(walk(vec3(800.0, 888.0, 1.0), 0.0, crouched, 600).x > 1250.0);
    let on_hill = walk(vec3(-512.0, 1400.0, 1.0), 90.0, upright, 900);
    assert!(on_hill.y > 2200.0 && on_hill.z > 50.0, "{on_hill}");
}

#[test]
fn one_can_dive_into_the_pool_and_climb_out() {
    let dived = walk(vec3(120.0, 30.0, 1.0), 90.0, Buttons::empty(), 90);
    assert!(WORLD.point_contents(dived).intersects(mask::WATER));
    let leaf = &MAP.leaves()[MAP.leaf_at(dived)];
    assert_eq!(MAP.water_volume(leaf).unwrap().surface_z.get(), -8.0);
    let ashore = walk(dived, 90.0, Buttons::JUMP, 400);
    assert!(ashore.y > 480.0 && ashore.z >= 0.0, "{ashore}");
}

#[test]
fn the_mountains_are_an_area_that_the_yard_does_not_see() {
    let camera = MAP
        .entities()
        .find(|it| it.class() == "sky_camera")
        .unwrap();
    let [sky, yard] = [camera.origin(), Vec3::Z * 64.0].map(|at| &MAP.leaves()[MAP.leaf_at(at)]);
    assert_eq!((sky.area(), yard.area()), (2, 1));
    let sees = |from: &Leaf, to: &Leaf| {
        MAP.visible_clusters(from.cluster())
            .contains(to.cluster().unwrap())
    };
    assert!(sees(sky, sky) && !sees(yard, sky) && !sees(sky, yard));
}

#[test]
fn the_cubemap_sheet_overlays_and_flicker_read_back() {
    let [x, y, z] = MAP.cubemaps()[0].origin;
    let cubemap = Vtf::parse(&FILES[&format!("materials/maps/practice/c{x}_{y}_{z}.vtf")]).unwrap();
    let blueness = |face| {
        let texel = cubemap.image(cubemap.mips - 1, 0, face).unwrap().data;
        i32::from(texel[0]) - i32::from(texel[2])
    };
    assert!(blueness(4) > 30 && blueness(5) < 10, "the sky is up");
    let sheet = Vtf::parse(&FILES["materials/practice/flame.vtf"])
        .unwrap()
        .sheet()
        .unwrap();
    assert_eq!(sheet[0].frames[5].images[0], [0.25, 0.25, 0.5, 0.5]);
    assert!(MAP.overlays().iter().all(|it| it.faces().count() > 0));
    assert!(MAP.faces().iter().any(|face| face.styles[1] == 1));
    assert!(MAP.detail_props().props.len() > 500);
}

#[test]
fn the_hall_is_darker_than_the_yard_and_walls_are_solid_leaves() {
    let lighting = MAP.lighting(LightRange::Ldr);
    let from_above = |at| lighting.ambient_at(at).unwrap()[4].length();
    assert!(from_above(vec3(1000.0, 300.0, 200.0)) < from_above(Vec3::Z * 64.0));
    let cluster = |at| MAP.leaves()[MAP.leaf_at(at)].cluster();
    assert_eq!(cluster(vec3(904.0, 120.0, 100.0)), None);
    let indoors = cluster(vec3(1200.0, 0.0, 100.0)).unwrap();
    assert!(
        MAP.visible_clusters(cluster(Vec3::Z * 64.0))
            .contains(indoors)
    );
}

#[test]
fn a_static_prop_is_as_solid_as_its_record_says() {
    let reach_with = |solid: u8| {
        let mut file = FILES[MAP_PATH].clone();
        let game = Header::ref_from_prefix(&file).unwrap().0.lumps[Lump::Game as usize];
        let lump = &mut file[game.offset.get() as usize..][..game.length.get() as usize];
        let lamp_post = StaticPropRecord::mut_from_suffix(lump).unwrap().1;
        lamp_post.solid = solid;
        let pole = lamp_post.origin.get() + Vec3::Z * 64.0;
        let world = World::from_map(&Bsp::parse(file).unwrap(), |path| FILES.get(path)).unwrap();
        let trace = world.trace_ray(pole + Vec3::X * 32.0, pole, mask::SOLID);
        (trace.end.x - pole.x).round()
    };
    // Not at all, out to the rim of its cap, or only along its pole.
    assert_eq!([0, 2, 6].map(reach_with), [0.0, 13.0, 4.0]);
}

#[test]
fn racing_installs_generate_once_and_replace_older_versions() {
    let folder = tempfile::tempdir().unwrap();
    let runs = AtomicUsize::new(0);
    let install = |version: &str| {
        let generate = || {
            runs.fetch_add(1, Ordering::Relaxed);
            Ok(vec![(MAP_PATH.to_owned(), version.into())])
        };
        let game = cache::install(folder.path(), version, generate).unwrap();
        assert_eq!(
            std::fs::read(game.join(MAP_PATH)).unwrap(),
            version.as_bytes()
        );
        game
    };
    let old = install("old");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| install("new"));
        }
    });
    assert_eq!(runs.into_inner(), 2);
    assert!(!old.exists());
}

#[test]
fn the_towns_vis_hides_most_of_it_and_nothing_that_a_ray_reaches() {
    let files: HashMap<_, _> = generate_town().unwrap().into_iter().collect();
    let [with, without] =
        TOWN_NAMES.map(|name| Bsp::parse(files[&format!("maps/{name}.bsp")].clone()).unwrap());
    let world = World::from_map(&with, |path| files.get(path)).unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let (mut pairs, mut hidden) = (0, 0);
    while pairs < 4000 {
        let mut part = || random.f32() * 2.0 - 1.0;
        let ends = [(); 2].map(|()| vec3(part() * 4700.0, part() * 4000.0, 64.0));
        let [Some(from), Some(to)] = ends.map(|it| with.leaves()[with.leaf_at(it)].cluster())
        else {
            continue;
        };
        let is_listed = with.visible_clusters(Some(from)).contains(to);
        assert!(
            is_listed || world.trace_ray(ends[0], ends[1], mask::SOLID).hit(),
            "{ends:?}"
        );
        assert!(without.visible_clusters(Some(from)).contains(to));
        (pairs, hidden) = (pairs + 1, hidden + u32::from(!is_listed));
    }
    assert!(hidden > pairs / 2, "{hidden}");

    assert_eq!(town_props().count(), 56);
    for prop in town_props() {
        let (least, most) = Mdl::parse(&files[prop.path]).unwrap().hull();
        assert!((least.z + prop.half_height).abs() < 0.01, "{}", prop.path);
        assert!(
            least.abs().max(most).truncate().length() < 24.0,
            "{}",
            prop.path
        );
    }
}
