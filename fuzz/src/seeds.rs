//! Writes the inputs that each fuzzer starts from into the folder given.

mod network;

use std::path::Path;

use fixtures::MATERIAL;
use fixtures::archive::{self, FILES};
use fixtures::map::Map;
use fixtures::texture::{CUBEMAP, Texture};
use fuzz::SEPARATOR;
use fuzz::written::{body, model, particles, sounds};
use image::{ImageFormat, RgbImage};
use shm_protocol::sound::{ChannelId, ChannelOrder, ChannelSettings, ToAudio};

const PATCH: &str = r#"patch { include "wall" insert { $alpha 1 } replace { $color "[1 0 0]" } }"#;

fn map(compressed: bool) -> Vec<u8> {
    Map {
        compressed,
        ..Map::new(FILES)
    }
    .file()
}

/// One of each version, and one of each pixel format with room for the widest.
fn textures() -> Vec<Vec<u8>> {
    let versions = (1..=5).map(|minor_version| Texture {
        minor_version,
        ..CUBEMAP
    });
    let flat = Texture {
        unit: (1, 16),
        faces: 1,
        frames: 1,
        ..CUBEMAP
    };
    let formats = (0..40).map(|format| Texture { format, ..flat });
    versions.chain(formats).map(Texture::file).collect()
}

fn picture(format: ImageFormat) -> Vec<u8> {
    let picture = RgbImage::from_fn(9, 5, |x, y| [x as u8 * 28, y as u8 * 60, 7].into());
    let mut file = std::io::Cursor::new(Vec::new());
    picture
        .write_to(&mut file, format)
        .expect("the encoder is built in");
    file.into_inner()
}

fn seeds() -> Vec<(&'static str, Vec<Vec<u8>>)> {
    let (mdl, ani) = model::files();
    let geometry = |extended| [mdl.clone(), body::vvd(), body::vtx(extended, 2)].join(SEPARATOR);
    let addon = archive::gma(FILES);
    let packages =
        [(1, false), (2, true)].map(|(version, chunked)| archive::vpk(version, FILES, chunked).0);
    // The second half of a material is what its patch includes.
    let patched = format!("{PATCH:width$}{MATERIAL}", width = MATERIAL.len());
    let wide = "\u{feff}a { b c } d \"1 2 3\""
        .encode_utf16()
        .flat_map(u16::to_le_bytes);
    vec![
        ("bsp", [false, true].map(map).into()),
        ("pakfile", vec![archive::zip(FILES)]),
        ("vtf", textures()),
        (
            "picture",
            [ImageFormat::Png, ImageFormat::Jpeg].map(picture).into(),
        ),
        ("vmt", vec![MATERIAL.into(), patched.into()]),
        ("keyvalues", vec![MATERIAL.into(), wide.collect()]),
        ("vpk", packages.into()),
        (
            "gma",
            vec![
                archive::lzma(&addon, true),
                archive::lzma(&addon, false),
                addon,
            ],
        ),
        ("geometry", [false, true].map(geometry).into()),
        ("mdl", vec![[mdl, ani].join(SEPARATOR)]),
        ("phy", [false, true].map(body::phy).into()),
        ("pcf", (1..=5).map(particles::pcf).collect()),
        ("audio", [sounds::all(), vec![sound_messages()]].concat()),
        (
            "json",
            vec![br#"{"a":[1.5e3,true,null,{"\u00e9\n":"[1 2 3]"}]}"#.into()],
        ),
        ("sound", sounds::all()),
        ("render", vec![draw_list::encode(&draw_list::example())]),
        (
            "glua",
            vec![include_bytes!("../../worker-lua/tests/glua/syntax_source_text.lua").into()],
        ),
        ("realm", vec![level()]),
        ("scripts", vec![sounds::SCRIPT.into()]),
    ]
}

fn main() -> std::io::Result<()> {
    let root = std::env::args().nth(1).expect("usage: seeds FOLDER");
    for (target, inputs) in seeds().into_iter().chain(network::seeds()) {
        let folder = Path::new(&root).join(target);
        std::fs::create_dir_all(&folder)?;
        for (number, input) in inputs.iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), input)?;
        }
    }
    Ok(())
}

/// A channel that is fed a file, and a voice.
fn sound_messages() -> Vec<u8> {
    let settings = ChannelSettings {
        playing: true,
        looping: true,
        ..Default::default()
    };
    let orders = [
        ChannelOrder::Open(None),
        ChannelOrder::Set(settings),
        ChannelOrder::Feed(sounds::all().swap_remove(0)),
        ChannelOrder::EndOfFeed,
        ChannelOrder::Seek(0.001, 1),
    ];
    let (sequence, opus) = (0, &[0x68, 0x0b, 0xe4, 0xc1, 0x36, 0xec, 0xc5, 0x80][..]);
    let voice = ToAudio::Voice {
        player: 2,
        origin: Some(glam::Vec3::ONE),
        volume: 1.0,
        packet: protocol::voice::write(&[protocol::voice::Part::Frame { sequence, opus }]),
    };
    let messages = orders.map(|order| ToAudio::Channel(ChannelId(1), order));
    let messages = messages.iter().chain([&voice]);
    (messages.flat_map(|it| postcard::to_stdvec(it).expect("a message can be encoded"))).collect()
}

/// A level with the world and the player, and a line of Lua from its server.
fn level() -> Vec<u8> {
    use shm_protocol::feed::{Class, EntityChange, Event, FromNet, Level, Snapshot};
    use worker_lua::Step;

    let level = Level {
        id: 1,
        map: "void".into(),
        sky: String::new(),
        host_name: String::new(),
        gamemode: String::new(),
        tick_interval: 0.015,
        max_players: 16,
        player: 1,
    };
    let class = Class {
        name: "CGMOD_Player".into(),
        props: Vec::new(),
    };
    let enter = |index| EntityChange::Enter {
        index,
        class: 0,
        serial: 5,
        props: Vec::new(),
    };
    let snapshot = Snapshot {
        tick: 1,
        last_command: None,
        changes: vec![enter(0), enter(1)],
    };
    let event = Event::RunLua("print(LocalPlayer())".into());
    let mut input = Vec::new();
    for message in [
        FromNet::Level(Some(level)),
        FromNet::Classes(vec![class]),
        FromNet::Snapshot(snapshot),
        FromNet::Event { tick: 1, event },
    ] {
        Step::Net(message).write(&mut input);
        Step::Frame.write(&mut input);
    }
    input
}
