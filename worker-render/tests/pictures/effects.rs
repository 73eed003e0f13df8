//! Overlays, decals, sprites, ropes, particles and lights, seen from above a 64-unit square.

use std::path::Path;

use glam::{Quat, Vec2, Vec3, vec3};
use image::RgbaImage;
use shm_protocol::effects::*;
use shm_protocol::guest::GuestId;
use shm_protocol::scene::{Color, ToRender};
use worker_render::{Detail, Renderer};

use crate::{BLACK, WHITE, assert_color, looking, picture, renderer};

/// The floor is white, and its lightmap is this.
const BAKED: f32 = 64.0 / 255.0;
/// From here a unit of the floor is a pixel: +x is right, and +y is up.
const EYE: Vec3 = vec3(32.0, 32.0, 64.0);
const MIDDLE: Vec3 = vec3(32.0, 32.0, 0.0);

#[rustfmt::skip]
const MATERIALS: [(&str, &str); 8] = [
    ("brick/wall", "LightmappedGeneric { $basetexture white }"),
    ("poster", "LightmappedGeneric { $basetexture quarters $decal 1 $decalscale 8 }"),
    ("scrap", "Subrect { $material poster $pos \"1 0\" $size \"1 1\" $decalscale 6 }"),
    ("stain", "DecalModulate { $basetexture quarter $decalscale 8 }"),
    ("flare", "Sprite { $basetexture quarters $spriteorientation vp_parallel }"),
    ("halo", "Sprite { $basetexture white $spriteorientation vp_parallel }"),
    ("wire", "Cable { $basetexture white }"),
    ("spark", "SpriteCard { $basetexture quarter $additive 1 $overbrightfactor 4 }"),
];

pub fn write(folder: &Path, path: &str, bytes: impl AsRef<[u8]>) {
    std::fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
    std::fs::write(folder.join(path), bytes).unwrap();
}

/// Two by two texels that are not filtered.
pub fn texture(texels: [Color; 4]) -> Vec<u8> {
    let plain = fixtures::texture::Texture {
        minor_version: 1,
        format: 0,
        unit: (1, 4),
        size: [2, 2, 1],
        mips: 1,
        frames: 1,
        faces: 1,
    };
    let mut file = plain.file();
    file[20] = 1;
    file.splice(file.len() - 16.., texels.concat());
    file
}

/// One particle with a radius of 5, which stays at control point 0.
fn particle_file() -> Vec<u8> {
    let list = |name: &str, element: u8| {
        [name.as_bytes(), b"\0\x0f\x01\0\0\0", &[element, 0, 0, 0]].concat()
    };
    let system = [
        b"\x05\0\0\0material\0\x05spark\0initial_particles\0\x02\x01\0\0\0".into(),
        list("renderers", 1),
        list("initializers", 2),
        b"max_particles\0\x02\x01\0\0\0".into(),
    ];
    let functions = ["render_animated_sprites", "Position Within Box Random"];
    let mut file = b"<!-- dmx encoding binary 1 format pcf 1 -->\n\0\x03\0\0\0".to_vec();
    for class in [
        "DmeParticleSystemDefinition",
        "DmeParticleOperator",
        "DmeParticleOperator",
    ] {
        file.extend([class.as_bytes(), b"\0spark\0", &[0; 16]].concat());
    }
    file.extend(system.concat());
    file.extend(
        functions
            .iter()
            .flat_map(|it| format!("\x01\0\0\0functionName\0\x05{it}\0").into_bytes()),
    );
    file
}

struct Floor {
    renderer: Renderer,
    _folder: tempfile::TempDir,
}

impl Floor {
    /// With a `peak`, it is a displacement that rises to that in the middle, and has an overlay.
    fn new(peak: Option<f32>) -> Self {
        let mut map = fixtures::map::Map::new(&[]);
        // Hides the static props.
        (map.prop_version, map.prop_tail) = (10, [0, 0, 4, 0].map(u32::to_le_bytes).concat());
        let mut edit =
            |lump, change: &dyn Fn(&mut Vec<u8>)| change(map.lumps.get_mut(&lump).unwrap());
        edit(8, &|it| *it = [64, 64, 64, 0].repeat(4));
        edit(56, &|it| {
            *it = [[128, 128, 128, 248].repeat(6), vec![0; 4]].concat()
        });
        edit(15, &Vec::clear);
        // A second texinfo, for the overlay, which shows `poster`.
        edit(43, &|it| it.extend(b"poster\0"));
        edit(44, &|it| it.extend(11_u32.to_le_bytes()));
        edit(2, &|it| (*it, it[44]) = (it.repeat(2), 1));
        edit(6, &|it| (*it, it[140]) = (it.repeat(2), 1));
        edit(45, &|it| it[4] = 1);
        if let Some(peak) = peak {
            let vertex = |number| [0.0, 0.0, 1.0, if number == 12 { peak } else { 0.0 }, 0.0];
            edit(33, &|it| {
                *it = (0..25)
                    .flat_map(vertex)
                    .flat_map(f32::to_le_bytes)
                    .collect()
            });
        } else {
            edit(7, &|it| it[12..14].fill(0xFF));
            [26, 45]
                .into_iter()
                .for_each(|lump| edit(lump, &Vec::clear));
        }
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path();
        write(root, "maps/floor.bsp", map.file());
        write(
            root,
            "maps/floor_particles.txt",
            "particles_manifest { file spark.pcf }",
        );
        write(root, "spark.pcf", particle_file());
        for (name, text) in MATERIALS {
            write(root, &format!("materials/{name}.vmt"), text);
        }
        let quarters = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], WHITE];
        for (name, texels) in [
            ("white", [WHITE; 4]),
            ("quarter", [[64, 64, 64, 255]; 4]),
            ("quarters", quarters),
        ] {
            write(root, &format!("materials/{name}.vtf"), texture(texels));
        }
        Self {
            renderer: renderer(&[root], Detail::Full),
            _folder: folder,
        }
    }

    fn with(&mut self, effects: impl IntoIterator<Item = Effect>) -> RgbaImage {
        let set = (0..).map(EffectId).zip(effects).collect();
        let map = Some("floor".into());
        self.renderer.apply([
            ToRender::Reset { map },
            ToRender::Effects(Changes {
                set,
                ..Changes::default()
            }),
        ]);
        self.after(0.0)
    }

    fn after(&mut self, time: f64) -> RgbaImage {
        let mut view = looking(EYE, 90.0);
        view.camera.iter_mut().for_each(|it| it.angles.x = 90.0);
        // No sky.
        view.commands.remove(0);
        if time == 0.0 {
            return picture(&mut self.renderer, vec![view]);
        }
        self.renderer
            .apply([ToRender::Frame(shm_protocol::scene::Frame {
                time,
                views: vec![view],
            })]);
        self.renderer.screenshot(crate::SIZE).unwrap()
    }
}

/// Checks linear light at pixels to the right of and above the middle.
#[track_caller]
fn expect(picture: &RgbaImage, [right, up]: [i32; 2], light: impl Into<Vec3>) {
    let encoded = light.into().min(Vec3::ONE).map(|it| {
        if it < 0.003 {
            it * 12.92
        } else {
            1.055 * it.powf(1.0 / 2.4) - 0.055
        }
    });
    let color = (encoded.extend(1.0) * 255.0).round().as_u8vec4().into();
    assert_color(picture, [(64 + right) as u32, (47 - up) as u32], color);
}

fn decal(material: &str, origin: Vec3) -> Effect {
    Effect::Decal(Decal {
        material: material.into(),
        origin,
        scale: 1.0,
    })
}

fn sprite(material: &str, origin: Vec3, mode: SpriteMode) -> Effect {
    Effect::Sprite(Sprite {
        material: material.into(),
        origin,
        rotation: Quat::IDENTITY,
        scale: 8.0,
        is_sized_in_units: false,
        color: [255, 255, 255, 128],
        brightness: 1.0,
        mode,
        frame_rate: 0.0,
        source_radius: 2.0,
        dissipates: true,
    })
}

fn projector(origin: Vec3, rotation: Quat, texture: &str) -> Projector {
    Projector {
        texture: texture.into(),
        origin,
        rotation,
        fov: Vec2::splat(90.0),
        near: 4.0,
        far: 750.0,
        color: Vec3::ONE,
        attenuation: Vec3::Y * 10.0,
        has_shadows: true,
    }
}

#[test]
fn an_overlay_follows_a_displacement_and_shares_its_light() {
    // Half way up the peak, its 8 units look like 4 * 64 / (64 - 6) pixels each way.
    let seen = Floor::new(Some(8.0)).with([]);
    expect(&seen, [-2, -2], [BAKED, 0.0, 0.0]);
    expect(&seen, [2, -2], [0.0, BAKED, 0.0]);
    expect(&seen, [-2, 2], [0.0, 0.0, BAKED]);
    expect(&seen, [-6, 2], [BAKED; 3]);
}

#[test]
fn decals_are_sized_by_their_materials_and_end_with_the_surface() {
    let at = |x: f32, y: f32, z: f32| MIDDLE + vec3(x, y, z);
    let seen = Floor::new(None).with([
        decal("poster", at(0.0, 0.0, 1.0)),
        decal("poster", at(30.0, 20.0, 0.0)),
        decal("poster", at(-20.0, 20.0, 5.0)),
        decal("scrap", at(-20.0, -20.0, 0.0)),
        decal("stain", at(20.0, -20.0, 0.0)),
    ]);
    expect(&seen, [-8, 7], [BAKED, 0.0, 0.0]);
    expect(&seen, [7, 7], [0.0, BAKED, 0.0]);
    expect(&seen, [-8, -8], [0.0, 0.0, BAKED]);
    expect(&seen, [-9, 7], [BAKED; 3]);
    expect(&seen, [31, 22], [0.0, BAKED, 0.0]);
    expect(&seen, [33, 22], [0.0; 3]);
    // Too far off the floor.
    expect(&seen, [-22, 22], [BAKED; 3]);
    expect(&seen, [-22, -22], [0.0, BAKED, 0.0]);
    expect(&seen, [-24, -22], [BAKED; 3]);
    // Modulation doubles the texel, and multiplies in gamma space.
    expect(&seen, [20, -20], [BAKED * (128.0f32 / 255.0).powf(2.2); 3]);
}

#[test]
fn sprites_blend_by_their_render_mode_and_a_wall_puts_a_glow_out() {
    let (mut floor, above, half) = (Floor::new(None), MIDDLE + Vec3::Z * 32.0, 128.0 / 255.0);
    // Two texels of eight units, half way to the eye, are 32 pixels.
    let added = floor.with([sprite("flare", above, SpriteMode::Additive)]);
    expect(&added, [-16, 15], [BAKED + half, BAKED, BAKED]);
    expect(&added, [-17, 15], [BAKED; 3]);
    let covered = floor.with([sprite("flare", above, SpriteMode::Translucent)]);
    expect(&covered, [8, 8], Vec3::splat(BAKED).lerp(Vec3::Y, half));
    // A glow is as large as it would be 200 units away: 16 * 64 / 200 pixels.
    let glow = floor.with([sprite("halo", above, SpriteMode::Glow)]);
    expect(&glow, [1, 1], [BAKED + half; 3]);
    expect(&glow, [3, 1], [BAKED; 3]);
    // Its source is two units in radius, so it shows from one unit under the floor, but not three.
    for (depth, light) in [(1.0, BAKED + half), (3.0, BAKED)] {
        let sunk = floor.with([sprite(
            "halo",
            MIDDLE - Vec3::Z * depth,
            SpriteMode::WorldGlow,
        )]);
        expect(&sunk, [0, 0], [light; 3]);
    }
}

#[test]
fn a_rope_hangs_and_a_beam_fades_along_its_length() {
    let ends = [-16.0, 16.0].map(|x| MIDDLE + vec3(x, 10.0, 32.0));
    let rope = |length| {
        Effect::Rope(Rope {
            material: "wire".into(),
            ends,
            length,
            width: 5.0,
            texture_scale: 1.0,
            color: WHITE,
        })
    };
    let mut floor = Floor::new(None);
    // It is lit by the ambient cube, a half. Taut, it is 20 pixels up. With 16 units to spare it
    // hangs by the root of 3/8 * 32 * 16 + 8 * 8, so it is 48 from the eye and 13 pixels up.
    let (taut, slack) = (floor.with([rope(0.0)]), floor.with([rope(48.0)]));
    expect(&taut, [0, 19], [0.5; 3]);
    expect(&slack, [0, 19], [BAKED; 3]);
    expect(&slack, [0, 13], [0.5; 3]);

    let colors = [WHITE, [255, 255, 255, 0]];
    let beam = floor.with([Effect::Beam(Beam {
        material: "halo".into(),
        ends,
        widths: [2.0; 2],
        colors,
        noise: 0.0,
        scroll: 0.0,
    })]);
    expect(&beam, [16, 20], [BAKED + 15.5 / 64.0; 3]);
    expect(&beam, [16, 26], [BAKED; 3]);
}

#[test]
fn a_system_from_the_maps_manifest_plays_with_its_card() {
    let mut floor = Floor::new(None);
    let points = vec![(MIDDLE + Vec3::Z * 32.0, Quat::IDENTITY)];
    floor.with([Effect::Particles(Particles {
        name: "Spark".into(),
        points,
        is_emitting: true,
        is_under_way: false,
    })]);
    let seen = floor.after(0.1);
    // 64 in sRGB is 0.0513.
    expect(&seen, [9, 9], [BAKED + 4.0 * 0.0513; 3]);
    expect(&seen, [10, 9], [BAKED; 3]);
    floor.renderer.apply([ToRender::Effects(Changes {
        remove: vec![EffectId(0)],
        ..Changes::default()
    })]);
    expect(&floor.after(0.2), [9, 9], [BAKED; 3]);
}

#[test]
fn a_guest_has_a_few_lights_and_particles_which_go_with_it() {
    let (mut floor, guest) = (Floor::new(None), GuestId::try_from(3).unwrap());
    let light = |color| {
        Effect::Light(Light {
            origin: MIDDLE + Vec3::Z * 20.0,
            color,
            radius: 100.0,
            cone: None,
        })
    };
    let spark = Effect::Particles(Particles {
        name: "Spark".into(),
        points: vec![(MIDDLE + Vec3::Z * 32.0, Quat::IDENTITY)],
        is_emitting: true,
        is_under_way: false,
    });
    let alone = floor.with([light(Vec3::X * 8.0)]);
    let mut visit = |map: Option<&str>, effects: Vec<Effect>, time| {
        let changes = Changes {
            set: (0..).map(EffectId).zip(effects).collect(),
            ..Changes::default()
        };
        let map = map.map(Into::into);
        let messages = [ToRender::Reset { map }, ToRender::Effects(changes)];
        (floor.renderer).apply_guest(guest, Default::default(), messages);
        floor.after(time);
        floor.after(time + 0.1)
    };
    // Eight together are as bright as the game's one, and the ninth is refused.
    let mut effects = vec![light(Vec3::Y); 8];
    effects.extend([light(Vec3::Z * 8.0), decal("poster", MIDDLE), spark]);
    let seen = visit(Some("floor"), effects, 0.1);
    let [red, green, blue, _] = alone.get_pixel(84, 48).0;
    assert!(red > green + 20);
    assert_color(&seen, [84, 48], [red, red, blue, 255]);
    let middle = |picture: &RgbaImage| picture.get_pixel(64, 48).0[2];
    assert!(middle(&seen) > middle(&alone) + 20, "the spark");
    assert!(visit(None, Vec::new(), 0.3) == alone);
}

#[test]
fn lights_fall_off_and_a_projector_throws_its_picture_and_shadows() {
    let (mut floor, above) = (Floor::new(Some(0.0)), MIDDLE + Vec3::Z * 20.0);
    // The middle of the pixel 20 to the right is 20.5 units out.
    let distance = vec3(20.5, 0.5, 20.0).length();
    let facing = 20.0 / distance;
    let light = Light {
        origin: above,
        color: Vec3::X * 8.0,
        radius: 100.0,
        cone: None,
    };
    let part = (distance / 100.0).powi(2);
    let red = 8.0 * (1.0 - part) / (256.0 * part) * facing;
    expect(
        &floor.with([Effect::Light(light)]),
        [20, 0],
        [BAKED + red, BAKED, BAKED],
    );
    let cone = Some((Vec3::NEG_Z, Vec2::new(20.0, 40.0)));
    expect(
        &floor.with([Effect::Light(Light { cone, ..light })]),
        [20, 0],
        [BAKED; 3],
    );

    let down = collision::rotation(vec3(90.0, 90.0, 0.0));
    let seen = floor.with([Effect::Projector(projector(above, down, "quarters"))]);
    let distance = vec3(10.5, 10.5, 20.0).length();
    let strength = 10.0 / distance * 20.0 / distance;
    expect(&seen, [10, 10], [BAKED, BAKED + strength, BAKED]);
    expect(&seen, [-11, -11], [BAKED, BAKED, BAKED + strength]);
    expect(&seen, [22, 10], [BAKED; 3]);
    // The built-in beam is brightest in the middle and dark in its corners.
    let torch = floor.with([Effect::Projector(projector(
        above + Vec3::X * 12.0,
        down,
        "absent",
    ))]);
    expect(&torch, [12, 0], vec3(1.0, 0.96, 0.88) * 0.5 + BAKED);
    expect(&torch, [30, 18], [BAKED; 3]);

    let (mut floor, source) = (Floor::new(Some(32.0)), vec3(-16.0, 32.0, 40.0));
    let low = projector(source, collision::rotation(Vec3::X * 30.0), "white");
    let distance = source.distance(vec3(63.5, 32.5, 0.0));
    for (has_shadows, light) in [(true, 0.0), (false, 10.0 / distance * 40.0 / distance)] {
        let seen = floor.with([Effect::Projector(Projector {
            has_shadows,
            ..low.clone()
        })]);
        expect(&seen, [31, 0], [BAKED + light; 3]);
    }
}

#[test]
fn effects_that_are_out_of_range_are_passed_over() {
    let mut floor = Floor::new(None);
    let flat = Projector {
        fov: Vec2::ZERO,
        ..projector(EYE, Quat::IDENTITY, "white")
    };
    let lights = [f32::NAN, 0.0].map(|radius| Light {
        origin: EYE,
        color: Vec3::ONE,
        radius,
        cone: None,
    });
    let bad = [
        Effect::Projector(flat),
        decal(&"a".repeat(999), MIDDLE),
        sprite("halo", Vec3::INFINITY, SpriteMode::Glow),
    ];
    // Only the last two, which are beyond the cap, would be seen.
    let decals = (0..DECAL_LIMIT + 2)
        .map(|number| decal("poster", if number < DECAL_LIMIT { EYE } else { MIDDLE }));
    let seen = floor.with(
        bad.into_iter()
            .chain(lights.map(Effect::Light))
            .chain(decals),
    );
    expect(&seen, [-4, 4], [BAKED; 3]);
    assert_color(&seen, [0, 0], BLACK);
}
