//! Starfall's bundled examples, each by what it must add to the picture.
//!
//! The pictures are left in `target/tmp/starfall`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};

use image::RgbImage;

use super::{place, start};
use crate::harness::*;

const ONLINE: &str =
    "https://raw.githubusercontent.com/thegrb93/StarfallEx/master/lua/starfall/examples";

type Colour = fn([i32; 3]) -> bool;
/// Left, top, width and height on a screen of 800 by 640, and the least share that has the colour.
type Patch = ([u32; 4], Colour, f64);

const BLACK: Colour = |it| it.iter().all(|&it| it < 20);
const WHITE: Colour = |it| it.iter().all(|&it| it > 170);
const BRIGHT: Colour = |it| it.iter().all(|&it| it > 90);
const GREY: Colour = |[r, g, b]| g > 70 && (r - g).abs() < 25 && (g - b).abs() < 25;
const RED: Colour = |[r, g, b]| r > 120 && g < 30 && b < 30;
const ORANGE: Colour = |[r, g, b]| r > 120 && (30..r * 2 / 3).contains(&g) && b < 25;
const YELLOW: Colour = |[r, g, b]| r > 150 && g > 130 && b < g - 50;
const GREEN: Colour = |[r, g, b]| g > r + 10 && g > b + 10;
const CYAN: Colour = |[r, g, b]| r < 30 && g > 150 && b > 200;
const BLUE: Colour = |[r, g, b]| b > 100 && b > 2 * g && g > r;
const VIOLET: Colour = |[r, g, b]| r > 100 && b > 150 && g < 110;
const WOOD: Colour = |[r, g, b]| r > g + 20 && g > b + 25;

/// Where a screen is, unless it is told otherwise.
const SCREEN: [u32; 4] = [262, 180, 274, 274];

enum Step {
    /// The rest of a `practice_chip` that makes an entity.
    Make(&'static str),
    Run(&'static str),
}
use Step::{Make, Run};

#[rustfmt::skip]
const EXAMPLES: &[(&str, &[Step], &[Patch])] = &[
    ("hello_world_screen.lua", &[], &[(SCREEN, BLACK, 0.9), ([262, 182, 100, 30], RED, 0.03)]),
    ("rendertarget.lua", &[], &[([262, 178, 274, 30], VIOLET, 0.02), ([262, 280, 274, 30], VIOLET, 0.02)]),
    ("cpu_time_screen.lua", &[], &[(SCREEN, BLACK, 0.5), ([262, 180, 80, 45], BRIGHT, 0.03), ([262, 305, 274, 75], BRIGHT, 0.1)]),
    ("fireplace.lua", &[], &[([262, 180, 274, 60], BLACK, 0.9), ([262, 360, 274, 70], ORANGE, 0.3)]),
    ("sync.lua", &[Run("practice_chip send number uint7=42")], &[(SCREEN, BLACK, 0.9), ([262, 185, 50, 40], CYAN, 0.05)]),
    // The trees behind the player, and the player.
    ("render_view.lua", &[], &[([270, 235, 100, 50], GREEN, 0.5), ([392, 345, 16, 25], GREY, 0.5)]),
    ("holo_screen.lua screen=none at=-40,0,90", &[], &[([100, 390, 150, 40], BLACK, 0.9), ([100, 260, 155, 60], BRIGHT, 0.05)]),
    ("cam3d2d.lua screen=none at=0,0,120", &[], &[([235, 250, 330, 50], CYAN, 0.2), ([230, 232, 340, 10], YELLOW, 0.8)]),
    ("holo_draw.lua screen=none at=0,-40,90", &[], &[([256, 256, 512, 3], CYAN, 0.9), ([560, 480, 160, 140], WHITE, 0.1)]),
    ("fog_controller.lua screen=none", &[], &[([250, 270, 200, 80], WHITE, 0.9)]),
    // The health display has moved into the corner.
    ("fisheye_screeneffect.lua screen=none", &[], &[([30, 582, 110, 10], BRIGHT, 0.6), ([5, 628, 50, 10], |it| it[0] < 70, 0.8)]),
    ("mesh_3d.lua at=45,0,100", &[], &[([270, 410, 300, 130], YELLOW, 0.1), ([560, 250, 145, 140], YELLOW, 0.03), ([560, 250, 145, 140], BLACK, 0.5)]),
    ("mesh_bumpmap.lua screen=none",
        &[Make("hologram models/combine_helicopter/helicopter_bomb01.mdl 0,0,50 m_GMOD_Vector.000=0.1,0.1,0.1"), Run("practice_chip send - made=1")],
        &[([380, 300, 40, 40], GREY, 0.85)]),
    // The server's cube is tiny until the chip gives it a matrix.
    ("basic_shared_holograms.lua screen=none at=0,0,50",
        &[Make("hologram models/hunter/blocks/cube025x025x025.mdl 14,-2,50 m_clrRender=color:50,100,255,255 m_GMOD_Vector.000=0.1,0.1,0.1"),
            Run("practice_chip send holo made=1")],
        &[([375, 330, 50, 40], ORANGE, 0.9), ([490, 315, 50, 45], BLUE, 0.9)]),
    ("eyebox.lua screen=none", &[Make("prop models/practice/crate.mdl 0,0,60"), Run("practice_chip send - made=1")],
        &[([260, 180, 280, 120], WOOD, 0.8), ([455, 345, 85, 35], WHITE, 0.2), ([455, 345, 85, 35], BLACK, 0.1)]),
    ("basic_bone_manipulation.lua screen=none", &[Make("prop models/practice/bot.mdl 0,-64,90"), Run("practice_chip send npc made=1")],
        &[([365, 220, 70, 50], GREY, 0.9)]),
    // Its fourth mode marks what the crate hides of the barrel.
    ("stencil_house.lua screen=none",
        &[Make("prop models/practice/barrel.mdl 28,-20,120"), Make("prop models/practice/crate.mdl 0,-10,70"),
            Run("practice_chip send - uint8=1 made=1; practice_chip use")],
        &[([460, 330, 55, 130], |it| it == [128, 0, 255], 0.9), ([300, 330, 130, 130], WOOD, 0.6)]),
];

/// Turns the server's word of a use into three presses of the key, which then follow its earlier messages.
const PRESSER: &str = r#"
    hook.Add("InitPostEntity", "presser", function()
        net.Receive("starfall_processor_used", function()
            for _ = 1, 3 do hook.Run("PlayerButtonDown", LocalPlayer(), KEY_E) end
        end)
    end)
"#;

fn shares(picture: &RgbImage, patches: &[Patch]) -> Vec<f64> {
    let share = |&([left, top, width, height], colour, _): &Patch| {
        let all =
            (0..width * height).map(|at| picture.get_pixel(left + at % width, top + at / width));
        all.filter(|it| colour(it.0.map(i32::from))).count() as f64 / f64::from(width * height)
    };
    patches.iter().map(share).collect()
}

/// Serves a folder on loopback, and returns the address.
fn serve(folder: PathBuf) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request = Vec::from_iter(lines.take_while(|it| !it.is_empty()));
            let path = request[0].split(' ').nth(1).unwrap();
            let body = fs::read(folder.join(&path[1..])).unwrap();
            let length = body.len();
            let head = format!(
                "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: image/png\r\ncontent-length: {length}\r\n\r\n"
            );
            let _ = stream.write_all(&[head.into_bytes(), body].concat());
        }
    });
    address
}

/// A texture from a function of x and y, each from -1 to 1.
fn texture(texel: fn(f32, f32) -> [f32; 3]) -> Vec<u8> {
    const SIDE: usize = 64;
    let plain = fixtures::texture::Texture {
        minor_version: 1,
        format: 0,
        unit: (1, 4),
        size: [SIDE as u16, SIDE as u16, 1],
        mips: 1,
        frames: 1,
        faces: 1,
    };
    let (mut file, place) = (plain.file(), |at| {
        (at as f32 + 0.5) / SIDE as f32 * 2.0 - 1.0
    });
    let texels = (0..SIDE * SIDE).map(|at| texel(place(at % SIDE), place(at / SIDE)));
    let bytes = texels.flat_map(|[r, g, b]| [r as u8, g as u8, b as u8, u8::MAX]);
    file.splice(file.len() - 4 * SIDE * SIDE.., bytes);
    file
}

/// Models and textures under the names of the game's own.
fn write_stand_ins(home: &Home, wire: &Path) {
    let put = |path: &str, bytes: Vec<u8>| {
        home.write(path, "");
        fs::write(home.path(path), bytes).unwrap();
    };
    let content = built_in_content();
    for (name, model) in [
        ("lamarr", content.join("models/practice/ball")),
        (
            "combine_helicopter/helicopter_bomb01",
            content.join("models/practice/ball"),
        ),
        (
            "hunter/blocks/cube025x025x025",
            wire.join("models/holograms/cube"),
        ),
        ("holograms/plane", wire.join("models/holograms/plane")),
    ] {
        for ending in ["mdl", "vvd", "dx90.vtx"] {
            let file = fs::read(model.with_extension(ending)).unwrap();
            put(&format!("own/models/{name}.{ending}"), file);
        }
    }
    let dimples = |x: f32, y: f32| {
        [
            128.0 + 70.0 * (x * 25.0).sin(),
            128.0 + 70.0 * (y * 25.0).sin(),
            220.0,
        ]
    };
    let lens = |x: f32, y: f32| {
        [
            128.0 + 63.0 * x * (x * x + y * y),
            128.0 + 63.0 * y * (x * x + y * y),
            255.0,
        ]
    };
    let planks = fs::read(content.join("materials/practice/planks.vtf")).unwrap();
    for (name, file) in [
        ("hunter/myplastic", texture(|_, _| [200.0; 3])),
        ("holograms/hologram", texture(|_, _| [200.0; 3])),
        ("hunter/myplastic_normal", texture(dimples)),
        ("models/effects/fisheyelens_normal", texture(lens)),
        ("models/props_junk/woodcrates01a", planks),
    ] {
        put(&format!("own/materials/{name}.vtf"), file);
        let material = format!("VertexLitGeneric {{ $basetexture {name} }}");
        home.write(&format!("own/materials/{name}.vmt"), &material);
    }
}

#[test]
fn the_bundled_examples_look_right() {
    let checkouts = ["garrysmod", "StarfallEx", "wire"].map(corpus::public);
    let [Some(install), Some(starfall), Some(wire)] = checkouts else {
        return;
    };
    let (home, folder) = (Home::warm(), starfall.join("lua/starfall/examples"));
    let address = serve(folder.clone());
    // A copy is found before its original, and differs only in where it downloads from.
    for name in ["mesh_3d.lua", "mesh_bumpmap.lua"] {
        let code = fs::read_to_string(folder.join(name)).unwrap();
        let code = code.replace(ONLINE, &format!("http://{address}"));
        assert!(!code.contains("https:"), "{name} has another address");
        home.write(&format!("own/starfall/{name}"), &code);
    }
    let allowed = format!("simple {address:?}");
    home.write("home/data/starfall/cl_url_whitelist.txt", &allowed);
    home.write("own/lua/autorun/presser.lua", PRESSER);
    write_stand_ins(&home, &wire);
    let settings = "--bots 0 --size 800x640 +fps_max 5 +lua_http_local 1";
    let game = start(&home, [&install, &starfall], settings);
    let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join("starfall");
    fs::create_dir_all(&kept).unwrap();

    // It keeps the realm running between the others.
    place(&game, "hello_world.lua screen=none at=0,0,-90");
    game.until_logged("Hello World!");
    let until_entities = |count| {
        game.until("the entities are there", |it| {
            number(&it["entities"]) == count
        })
    };
    let bare = number(&game.status()["entities"]);
    for (chip, steps, patches) in EXAMPLES {
        let name = chip.split('.').next().unwrap();
        let until_shown = |is_wanted: bool| {
            let mut found = Vec::new();
            let seen = eventually(|| {
                game.ctl("screenshot now.png");
                fs::copy(home.path("now.png"), kept.join(format!("{name}.png"))).unwrap();
                found = shares(
                    &image::open(home.path("now.png")).unwrap().into_rgb8(),
                    patches,
                );
                let is_shown = found.iter().zip(*patches).all(|(found, it)| *found >= it.2);
                (is_shown == is_wanted).then_some(())
            });
            assert!(
                seen.is_some(),
                "{name} has the shares {found:?}\n{}",
                game.log()
            );
        };
        until_shown(false);
        place(&game, chip);
        for step in *steps {
            let count = number(&game.status()["entities"]);
            match step {
                Make(what) => {
                    game.ctl(&format!("practice_chip {what}"));
                    until_entities(count + 1.0);
                }
                Run(command) => drop(game.ctl(command)),
            }
        }
        until_shown(true);
        game.ctl("practice_chip remove");
        until_entities(bare);
    }
    let status = game.status();
    assert_eq!(status["lua"]["errors"], serde_json::json!([]));
    assert_eq!(status["quarantine"], serde_json::json!([]));
    assert!(!game.log().contains("errored"), "{}", game.log());
}
