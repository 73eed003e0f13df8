//! Archives that scripts mount, and PAC3's outfits with what they download.

use std::io::{BufRead, BufReader, Cursor, Write};
use std::net::TcpListener;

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

fn picture(side: u32) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    let grey = image::GrayImage::from_pixel(side, side, [200].into());
    grey.write_to(&mut file, image::ImageFormat::Png).unwrap();
    file.into_inner()
}

/// The barrel in a zip without compression, each of its files cut to a length.
fn model(longest: usize) -> Vec<u8> {
    let mut zip = Vec::new();
    for kind in ["mdl", "vvd", "dx90.vtx"] {
        let name = format!("barrel.{kind}");
        let mut content =
            std::fs::read(built_in_content().join("models/practice").join(&name)).unwrap();
        content.truncate(if kind == "vvd" { longest } else { usize::MAX });
        let (size, length) = (
            (content.len() as u32).to_le_bytes(),
            (name.len() as u32).to_le_bytes(),
        );
        zip.extend(
            [
                b"PK\x03\x04",
                &[0; 14][..],
                &size,
                &size,
                &length,
                name.as_bytes(),
                &content,
            ]
            .concat(),
        );
    }
    [&zip[..], b"PK\x01\x02"].concat()
}

fn serve() -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: String = lines.take_while(|it| !it.is_empty()).collect();
            let body = match head.split(' ').nth(1).unwrap_or_default() {
                "/small.png" => picture(64),
                "/giant.png" => picture(4096),
                "/whole.zip" => model(usize::MAX),
                "/broken.zip" => model(200),
                _ => crate::web::tone(),
            };
            let length = body.len();
            let head =
                format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n");
            let _ = stream.write_all(&[head.as_bytes(), &body].concat());
        }
    });
    port
}

fn part(class: &str, id: &str, mut settings: Value, children: &[Value]) -> Value {
    (settings["ClassName"], settings["UniqueID"]) = (class.into(), id.into());
    json!({"self": settings, "children": children})
}

const WATCHER: &str = r#"
    timer.Create("watch", 0.2, 0, function()
        local function part(index, id) return pac.GetPartFromUniqueID("bot " .. index, id) end
        local bot = player.GetBots()[1]
        local hat, hum = bot and part(bot:EntIndex(), "hat"), bot and part(bot:EntIndex(), "hum")
        if not (IsValid(hat) and IsValid(hum) and hat.material_override_self and hat.material_override_self[0]) then return end
        local _, stream = next(hum.streams)
        print("dressed", hat:GetOwner():GetModel():match("pac3_cache"), hat:GetOwner():GetBoneCount(),
            hat.material_override_self[0]:GetTexture("$basetexture"):Width(), stream and stream:GetLength())
    end)
"#;

#[test]
fn a_hostile_pac3_outfit_costs_only_its_wearer() {
    let Some((pac, lua)) = corpus::public("pac3").zip(corpus::public("garrysmod/garrysmod")) else {
        return;
    };
    let (home, port) = (Home::warm(), serve());
    let url = |name| format!("http://localhost:{port}/{name}");
    let hat = |id, model, picture| {
        part(
            "model2",
            id,
            json!({"Model": url(model), "Material": url(picture)}),
            &[],
        )
    };
    let knot =
        json!({"VariableName": "Size", "Expression": "('a'):rep(99):find(('a*'):rep(20) .. 'b')"});
    for (name, parts) in [
        (
            "honest",
            vec![
                hat("hat", "whole.zip", "small.png"),
                part("sound2", "hum", json!({"Path": url("tone.wav")}), &[]),
            ],
        ),
        ("heavy", vec![hat("lump", "broken.zip", "giant.png")]),
        (
            "endless",
            vec![part(
                "sprite",
                "stone",
                json!({}),
                &[part("proxy", "knot", knot, &[])],
            )],
        ),
    ] {
        home.write(
            &format!("addon/outfits/{name}.json"),
            &part("group", name, json!({}), &parts).to_string(),
        );
    }
    home.write("addon/lua/autorun/watcher.lua", WATCHER);
    let line = format!(
        "practice --headless --bots 3 --props 0 --game {} --addon {} --addon addon +lua_http_local 1 +fps_max 20",
        lua.display(),
        pac.display()
    );
    let mut game = home.start(&line);
    game.ctl("pac_draw_distance 0; outfit_max_texture_mb 32; outfit_max_ms 1000");
    game.ctl("practice_outfit 18 heavy.json; practice_outfit 19 endless.json; practice_outfit 17 honest.json");
    for line in [
        "is over outfit_max_texture_mb",
        "the model is damaged",
        "dressed\tpac3_cache\t1\t64\t1\n",
    ] {
        game.until_logged(line);
    }
    let status = game.until("an outfit is quarantined", |it| {
        it["quarantine"][0].is_string()
    });
    assert!(
        status["quarantine"][0]
            .as_str()
            .unwrap()
            .contains("the outfit of"),
        "{status}"
    );
    assert!(
        status["quarantine"][1].is_null() && status["connected"] == true,
        "{status}"
    );
    assert_eq!(
        (restarts(&status), &status["lua"]["errors"]),
        ([0.0; 4], &json!([]))
    );
    game.ctl("quit");
    assert!(game.broker.0.wait().unwrap().success());

    let game = home.start(&line);
    game.ctl("practice_outfit 19 endless.json");
    game.until_logged("is quarantined");
}
