//! Archives that scripts mount, and PAC3's outfits with what they download.

mod chaos;
mod site;

use serde_json::{Value, json};

use crate::harness::*;

#[test]
fn a_scripts_archive_is_mounted_unless_its_model_is_damaged() {
    let home = Home::warm();
    home.write(
        "addon/lua/autorun/mounting.lua",
        include_str!("outfits/mounting.lua"),
    );
    let game = home.start("practice --headless --bots 0 --props 0 --addon addon");
    game.until_logged("mounted\t1\t0\tfalse");
    game.until_logged("a script's archive is not mounted: models/broken.mdl");
    assert_eq!(restarts(&game.status()), [0.0; 4]);
}

fn part(class: &str, id: &str, mut settings: Value, children: &[Value]) -> Value {
    (settings["ClassName"], settings["UniqueID"]) = (class.into(), id.into());
    json!({"self": settings, "children": children})
}

/// One of these takes the place of another on the same wearer.
fn write_outfit(home: &Home, name: &str, parts: &[Value]) {
    let outfit = part("group", "outfit", json!({}), parts);
    home.write(&format!("addon/outfits/{name}.json"), &outfit.to_string());
}

/// The flags that mount PAC3 and the game's Lua, if they are to be had.
fn with_pac3() -> Option<String> {
    let (pac, lua) = corpus::public("pac3").zip(corpus::public("garrysmod/garrysmod"))?;
    Some(format!(
        "--game {} --addon {}",
        lua.display(),
        pac.display()
    ))
}

const PLAY: &str = "practice --headless --props 0 --constraints 0 --addon addon +lua_http_local 1 \
                    +r_preset classic +fps_max 15 +worker_timeout_ms 30000";

#[test]
fn pac3_gets_every_kind_of_download() {
    let Some(pac3) = with_pac3() else { return };
    let (home, url) = (Home::warm(), site::serve());
    let hat = json!({"Model": url("whole.zip"), "Material": url("small.png")});
    let paint = |id, name| part("material_3d", id, json!({"basetexture": url(name)}), &[]);
    let ogg = json!({"URL": url("tone.wav"), "PlayCount": 0, "Radius": 1e5});
    let parts = [
        part("model2", "hat", hat, &[]),
        part("model2", "wedge", json!({"Model": url("whole.obj")}), &[]),
        paint("png", "small.png"),
        paint("vtf", "small.vtf"),
        part("sound2", "hum", json!({"Path": url("tone.wav")}), &[]),
        part("ogg", "ogg", ogg, &[]),
    ];
    write_outfit(&home, "all", &parts);
    // The mixer outlasts the outfit that started it.
    let broken = part("model2", "hat", json!({"Model": url("broken.zip")}), &[]);
    write_outfit(&home, "first", &[parts[4].clone(), broken]);
    let watcher = include_str!("outfits/downloads.lua");
    home.write("addon/lua/autorun/watcher.lua", watcher);
    let game = home.start(&format!("{PLAY} --bots 2 {pac3}"));
    game.ctl("pac_draw_distance 0; outfit_max_ms 1000; practice_outfit 18 first.json");
    game.until_logged("brought a damaged model");
    game.ctl("practice_outfit 17 all.json");
    for line in [
        "hat\tpac3_cache\t1\t64\n",
        "wedge\ttrue\n",
        "png\t64\t200\n",
        "vtf\t6\n",
        "hum\t1\n",
        "ogg is heard\n",
    ] {
        game.until_logged(line);
    }
    let status = game.status();
    assert_eq!(status["lua"]["errors"], json!([]));
    assert_eq!(status["quarantine"].as_array().unwrap().len(), 1);
    assert!(!game.log().to_lowercase().contains("verifier"));
}

/// Leaves its pictures in cargo's folder for tests, as `outfit-NAME.png`.
#[test]
fn three_outfits_show_on_walking_bots() {
    type Test = fn([f32; 3]) -> bool;
    let red: Test = |[r, g, b]| r > 60.0 && r > 4.0 * g.max(b);
    let green: Test = |[r, g, b]| g > 50.0 && g > 4.0 * r.max(b);
    let violet: Test = |[r, g, b]| b > 80.0 && r > 2.0 * g && b > 1.5 * r;
    let blue: Test = |[r, g, b]| b > 60.0 && b > 8.0 * r.max(g);
    let cyan: Test = |[r, g, b]| g > 230.0 && b > 240.0 && r < 200.0;
    let pink: Test = |[r, g, b]| r > 230.0 && b > 230.0 && g < 190.0;
    let Some(pac3) = with_pac3() else { return };
    let (home, url) = (Home::warm(), site::serve());
    let keg = json!({"Model": url("whole.zip"), "Material": url("checks.png"),
                     "Bone": "right hand", "Position": "[8 0 0]", "Size": 0.35});
    let roof = json!({"Model": url("whole.obj"), "Material": url("small.png"),
                      "Bone": "none", "Position": "[0 0 84]", "Color": "[0 0 1]"});
    let downloads = [("keg", keg), ("roof", roof)].map(|(id, it)| part("model2", id, it, &[]));
    write_outfit(&home, "keg", &downloads);
    let camera = include_str!("outfits/camera.lua");
    home.write("addon/lua/autorun/camera.lua", camera);
    let wardrobe = "/../../worker-lua/tests/api/outfits/wardrobe";
    let wardrobe = [env!("CARGO_MANIFEST_DIR"), wardrobe].concat();
    let line = format!("{PLAY} --bots 3 --size 640x480 {pac3} --addon {wardrobe}");
    let game = home.start(&line);
    game.ctl("pac_draw_distance 0; outfit_max_ms 1000; cl_showhints 0");
    game.ctl("practice_outfit 17 keg.json");
    for (bot, name, colors) in [
        (17, "courier", vec![red, green, violet, blue]),
        (18, "wisp", vec![cyan, pink, red]),
        (19, "mascot", vec![green]),
    ] {
        game.ctl(&format!("practice_outfit {bot} {name}.json; follow {bot}"));
        game.until_logged(&format!("following {bot}"));
        let path = format!("{}/outfit-{name}.png", env!("CARGO_TARGET_TMPDIR"));
        game.until(&format!("{name} shows its colours"), |_| {
            game.ctl("screenshot now.png");
            std::fs::copy(home.path("now.png"), &path).unwrap();
            let share = |it: &Test| share_of_pixels(path.as_ref(), |rgb| it(rgb.map(f32::from)));
            colors.iter().all(|it| share(it) > 2e-4)
        });
    }
    assert_eq!(game.status()["lua"]["errors"], json!([]));
}
