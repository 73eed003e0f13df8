//! The materials of models, and the light on them, against the formulas in docs/rendering.md.

use worker_render::Settings;

use super::floor::*;
use super::*;

const BASE: &str = "$basetexture 200_100_50_102.png";
const ALPHA: f32 = 0.4;
const AMBIENT: f32 = 0.1;
/// How high above the floor the model lies.
const HEIGHT: f32 = 2.0;

fn base() -> Vec3 {
    linear([200, 100, 50])
}

/// Shows a level triangle, at a pitch. Without `lighting` it has the map's.
fn show(studio: &mut Studio, material: &str, lighting: Option<Lighting>, pitch: f32) -> Color {
    let material = studio.define(material);
    let corner = |[x, y]: [f32; 2]| Vertex {
        position: MIDDLE + Vec3::new(x, y, HEIGHT),
        uv: Vec2::new(x, y),
        color: [255, 255, 128, 128],
        ..Vertex::default()
    };
    let mesh = Mesh {
        is_lines: false,
        vertices: [[-8.0, -8.0], [0.0, 8.0], [8.0, -8.0]].map(corner).into(),
    };
    let state = Draw::State(Box::new(RenderState {
        lighting,
        ..RenderState::default()
    }));
    studio.look(32.0, pitch, vec![state, Draw::Mesh(material, mesh)])
}

/// Half of full light from a direction, and a little from everywhere.
fn lit_from(direction: Vec3) -> Option<Lighting> {
    let color = Vec3::splat(0.5);
    Some(Lighting {
        lights: vec![LocalLight { direction, color }],
        ..Lighting::even(Vec3::splat(AMBIENT))
    })
}

#[test]
fn diffuse_light_and_tints_follow_their_formulas() {
    let studio = &mut Studio::new();
    // Its cosine with the normal is 0.6.
    let light = || lit_from(Vec3::new(0.8, 0.0, 0.6));
    let (lit, red) = (AMBIENT + 0.5 * 0.6, "$color2 \"[1 0 0]\"");
    let masked = format!("{red} $blendtintbybasealpha 1");
    let replaced = format!("{masked} $blendtintcoloroverbase 1");
    let vertex = linear([255, 255, 128]);
    #[rustfmt::skip]
    let cases = [
        ("VertexLitGeneric", "", base() * lit),
        ("VertexLitGeneric", "$halflambert 1", base() * (AMBIENT + 0.5 * 0.8 * 0.8)),
        ("VertexLitGeneric", "$lightwarptexture 51_102_255_255.png", base() * (AMBIENT + Vec3::new(0.2, 0.4, 1.0))),
        // Bent straight towards the light, along the way that `u` grows.
        ("VertexLitGeneric", "$bumpmap 230_128_204_255.png", base() * (AMBIENT + 0.5)),
        ("VertexLitGeneric", red, base() * Vec3::X * lit),
        ("VertexLitGeneric", &masked, base().lerp(base() * Vec3::X, ALPHA) * lit),
        ("VertexLitGeneric", &replaced, base().lerp(Vec3::X, ALPHA) * lit),
        ("VertexLitGeneric", "$selfillum 1", base() * (lit * 0.6 + ALPHA)),
        ("VertexLitGeneric", "$selfillum 1 $selfillummask 255_0_0_255.png", base() * Vec3::new(1.0, lit, lit)),
        ("Teeth", "$illumfactor .5", base() * lit * 0.5f32.powf(2.2)),
        ("Eyes", "$iris 60_120_180_51.png", base().lerp(linear([60, 120, 180]), 0.2) * lit),
        ("EyeRefract", "$iris 60_120_180_51.png", linear([60, 120, 180]) * lit),
        ("UnlitGeneric", "$vertexcolor 1", base() * vertex),
        ("UnlitGeneric", "$vertexcolor 1 $vertexalpha 1", base() * vertex * ALPHA * 0.5),
    ];
    for (shader, parameters, expected) in cases {
        let material = format!("{shader} {{ {BASE} {parameters} }}");
        assert_light(show(studio, &material, light(), DOWN), expected, &material);
    }
}

#[test]
fn phong_and_rim_light_follow_their_formulas() {
    let studio = &mut Studio::new();
    let phong = "$phong 1 $basemapalphaphongmask 1 $phongfresnelranges \"[.5 1 2]\"";
    // From above, the reflection's cosine with this light is 0.8, as is the normal's.
    let diffuse = base() * (AMBIENT + 0.5 * 0.9 * 0.9);
    let highlight = |exponent: f32| 0.5 * 0.8 * 0.8f32.powf(exponent) * ALPHA * 0.5;
    let map = "$phongexponenttexture 5_255_0_255.png";
    let (mapped, tinted) = (
        1.0 + 149.0 * 5.0 / 255.0,
        format!("{map} $phongalbedotint 1"),
    );
    #[rustfmt::skip]
    let cases = [
        ("$phongexponent 2", Vec3::splat(highlight(2.0))),
        ("$phongexponent 2 $phongboost 4 $phongtint \"[0 1 .5]\"", Vec3::new(0.0, 4.0, 2.0) * highlight(2.0)),
        (map, Vec3::splat(highlight(mapped))),
        (&tinted, base() * highlight(mapped)),
    ];
    for (parameters, shine) in cases {
        let material = format!("VertexLitGeneric {{ {BASE} {phong} {parameters} }}");
        let found = show(studio, &material, lit_from(Vec3::new(0.6, 0.0, 0.8)), DOWN);
        assert_light(found, diffuse + shine, &material);
    }

    // Seen from 30 degrees above it, with the light along the reflection, the rim's share is 0.5⁴.
    let rim = "$phongboost 0 $rimlight 1 $rimlightboost 8";
    let material = format!("VertexLitGeneric {{ {BASE} {phong} {rim} }}");
    let light = lit_from(Vec3::new(0.75f32.sqrt(), 0.0, 0.5));
    let expected = base() * (AMBIENT + 0.5 * 0.75 * 0.75) + (0.5 * 0.5 + AMBIENT * 8.0) / 16.0;
    assert_light(show(studio, &material, light, 30.0), expected, &material);
}

#[test]
fn each_player_wears_their_own_colour() {
    let studio = &mut Studio::new();
    let proxy = "Proxies { PlayerColor { resultVar $color2 } }";
    // The floor is not the world's face, but that of a brush model.
    let model =
        |head: i32, faces| [vec![0; 36], [head, 0, faces].map(i32::to_le_bytes).concat()].concat();
    studio.load(&Floor {
        lumps: vec![(14, [model(0, 0), model(-1, 1)].concat())],
        ..Floor::of(&format!("UnlitGeneric {{ $color2 0 {proxy} }}"))
    });
    let player = ToRender::Model(ModelId(0), "*1".into());
    studio.renderer.apply([player]);
    let usual = Vec3::new(62.0, 88.0, 106.0) / 255.0;
    for player_color in [None, Some(Vec3::new(1.0, 0.5, 0.0))] {
        let placed = Instance {
            player_color,
            ..instance(Vec3::ZERO, WHITE)
        };
        studio.renderer.apply([placing([(7, placed)])]);
        let expected = player_color.unwrap_or(usual);
        let found = studio.look(32.0, DOWN, vec![Draw::Pass(Pass::Opaque)]);
        assert_light(found, expected.powf(2.2), "a player");
    }
}

/// A record of the world light lump, above the middle of the floor and shining down.
fn lamp(kind: u32, style: u32, cones: [f32; 2]) -> Vec<u8> {
    let place = [32.0, 32.0, HEIGHT + 100.0];
    let traits = [0, kind, style].map(u32::to_le_bytes).concat();
    let falloff = floats(&[cones[0], cones[1], 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0]);
    let beam = floats([place, [3000.0; 3], [0.0, 0.0, -1.0]].as_flattened());
    [beam, traits, falloff].concat()
}

#[test]
fn a_model_has_the_map_s_ambient_cube_lights_and_nearest_cubemap() {
    const POINT: u32 = 1;
    const SPOT: u32 = 2;
    let studio = &mut Studio::new();
    // The map's ambient cube, and a lamp's intensity over the square of its distance.
    let (ambient, direct) = (Vec3::new(0.5, 0.25, 0.0), 0.3);
    let material = format!("VertexLitGeneric {{ {BASE} }}");
    for per_pixel in [false, true] {
        let mut settings = Settings::classic();
        settings.pixel_lighting = per_pixel;
        studio.renderer.set_settings(settings);
        for (case, lamp, share) in [
            ("a point", lamp(POINT, 0, [0.0; 2]), 1.0),
            ("a strobe that is dark", lamp(POINT, 9, [0.0; 2]), 0.0),
            (
                "half-way across a cone's edge",
                lamp(SPOT, 0, [1.5, 0.5]),
                0.5,
            ),
        ] {
            studio.load(&Floor {
                lumps: vec![(15, lamp)],
                ..Floor::of(&material)
            });
            let expected = base() * (ambient + direct * share);
            assert_light(show(studio, &material, None, DOWN), expected, case);
        }
    }

    let origins = [[500, 0, 0, 0], [32, 32, 32, 0]].as_flattened().iter();
    let folder = format!("materials/maps/{}", studio.next_map());
    studio.write(&format!("{folder}/c500_0_0.vtf"), vtf(&[RED; 6]));
    studio.write(&format!("{folder}/c32_32_32.vtf"), vtf(&[GREEN; 6]));
    studio.load(&Floor {
        lumps: vec![(42, origins.flat_map(|it: &i32| it.to_le_bytes()).collect())],
        ..Floor::of(&material)
    });
    let mirror = "VertexLitGeneric { $color 0 $envmap env_cubemap }";
    assert_light(show(studio, mirror, None, DOWN), Vec3::Y, "a mirror");
}
