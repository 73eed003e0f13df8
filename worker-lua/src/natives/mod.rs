//! The functions that Rust gives to Lua, one file for each library.
//!
//! Those named `engine.*` are private to the engine's own Lua, which builds the rest on them.

mod arguments;
mod audit;
mod bones;
mod brushes;
mod channel;
mod console;
mod convar;
mod crowd;
mod effects;
mod encoding;
pub(crate) mod entity;
mod entity_place;
mod entity_props;
mod ents;
pub(crate) mod file;
mod flexes;
mod font;
mod game;
mod guests;
mod http;
mod hud;
pub(crate) mod input;
mod label;
mod language;
mod lights;
mod loading;
mod material;
mod mesh;
mod model_info;
mod models;
mod mounts;
pub(crate) mod movement;
pub(crate) mod net;
mod outfits;
mod panel;
mod physics;
mod render;
mod render_state;
pub(crate) mod sequences;
mod shapes;
mod sound;
pub(crate) mod sql;
mod surface;
mod text_box;
mod texture;
mod trace;
mod tree;
mod view;
pub(crate) mod weapon;

use crate::files::ScriptFiles;
use crate::vm::Native;

type Library = &'static [(&'static str, Native)];

pub(crate) const ALL: &[Library] = &[
    audit::NATIVES,
    bones::NATIVES,
    brushes::NATIVES,
    channel::NATIVES,
    console::NATIVES,
    convar::NATIVES,
    crowd::NATIVES,
    encoding::NATIVES,
    effects::NATIVES,
    entity::NATIVES,
    entity_place::NATIVES,
    entity_props::NATIVES,
    ents::NATIVES,
    file::NATIVES,
    flexes::NATIVES,
    font::NATIVES,
    game::NATIVES,
    guests::NATIVES,
    http::NATIVES,
    input::NATIVES,
    label::NATIVES,
    language::NATIVES,
    lights::NATIVES,
    hud::NATIVES,
    loading::NATIVES,
    material::NATIVES,
    mesh::NATIVES,
    model_info::NATIVES,
    models::NATIVES,
    mounts::NATIVES,
    movement::NATIVES,
    net::NATIVES,
    outfits::NATIVES,
    panel::NATIVES,
    physics::NATIVES,
    render::NATIVES,
    render_state::NATIVES,
    sequences::NATIVES,
    shapes::NATIVES,
    sound::NATIVES,
    sql::NATIVES,
    surface::NATIVES,
    weapon::NATIVES,
    text_box::NATIVES,
    texture::NATIVES,
    trace::NATIVES,
    tree::NATIVES,
    view::NATIVES,
];

/// What natives remember between calls.
pub(crate) struct Host {
    pub files: ScriptFiles,
    pub net: net::Messages,
    pub entities: entity::Mirror,
    pub pen: surface::Pen,
    fonts: font::Fonts,
    panels: panel::Panels,
    pub tally: render::Tally,
    pub renderer: crate::renderer::Shared,
    pub guests: crate::guests::Shared,
    switches: render_state::Switches,
    beam: Vec<shm_protocol::scene::Vertex>,
    in_sight: Vec<(f32, ::game::EntityHandle)>,
    decoded: texture::Decoded,
    mesh: Option<mesh::Builder>,
    console: console::Output,
    convars: convar::Made,
    sound_scripts: sound::Mounted,
    pub disk: file::Files,
    pub database: sql::Database,
    pub server: Option<std::net::SocketAddr>,
    tree: tree::Tree,
    json: formats::json::Reader,
    /// What `SysTime` reads.
    clock: tier::clock::Clock,
}

impl Host {
    pub fn new(files: ScriptFiles, clock: tier::clock::Clock) -> Self {
        Self {
            files,
            net: net::Messages::default(),
            entities: Default::default(),
            pen: surface::Pen::default(),
            fonts: Default::default(),
            panels: Default::default(),
            tally: render::Tally::default(),
            renderer: Default::default(),
            guests: Default::default(),
            switches: Default::default(),
            beam: Vec::new(),
            in_sight: Vec::new(),
            decoded: Default::default(),
            mesh: None,
            console: console::Output::default(),
            convars: Default::default(),
            sound_scripts: Default::default(),
            disk: Default::default(),
            database: Default::default(),
            server: Default::default(),
            tree: Default::default(),
            json: Default::default(),
            clock,
        }
    }

    /// Prints what `Msg` left without a line end.
    pub fn flush(&mut self, report: fn(shm_protocol::control::Report)) {
        self.console.flush(report);
    }
}

#[cfg(test)]
#[test]
fn no_native_hides_another() {
    let mut seen = std::collections::HashSet::new();
    for (name, _) in ALL.iter().copied().flatten() {
        assert!(seen.insert(name), "{name} is defined twice");
    }
}
