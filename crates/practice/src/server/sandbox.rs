//! What a sandbox server does with things: it simulates them, and lets players build with them.

mod commands;
mod constraints;
mod corpses;
mod physgun;
mod things;
mod tools;
mod undo;

use std::collections::BTreeMap;
use std::rc::Rc;

use collision::movement::{Buttons, Settings};
use collision::{mask, rotation};
use formats::surfaces::Surfaces;
use glam::Vec3;
use physics::{Body, Model};
use protocol::bits::BitWriter;
use protocol::user_command::UserCommand;
use vfs::Vfs;

use super::classes::Blueprints;
use super::level::Level;
use super::{DIALECT, TICK_SECONDS};

pub(super) use constraints::{Kind, Look};
use things::Thing;

/// What a line met: the map, or one limb of a thing.
#[derive(Debug, Clone, Copy)]
pub(super) struct Aim {
    pub entity: usize,
    pub limb: u8,
    pub position: Vec3,
    pub normal: Vec3,
    pub fraction: f32,
}

/// What a real server's scripts would send to one player.
enum Letter {
    Net(&'static str, BitWriter),
    Lua(String),
    Command(String),
    /// The tool gun's stage and operation.
    Progress([u8; 2]),
}

/// One player's part.
#[derive(Default)]
struct Builder {
    userinfo: BTreeMap<String, String>,
    buttons: u32,
    gun: physgun::Gun,
    tool: tools::Progress,
    undos: Vec<undo::Undo>,
    last_undo: u16,
    corpse: corpses::Corpse,
}

pub(super) struct Sandbox {
    vfs: Rc<Vfs>,
    blueprints: Rc<Blueprints>,
    surfaces: Surfaces,
    models: BTreeMap<String, Option<Rc<Model>>>,
    /// Made for the first body.
    world: Option<physics::World>,
    things: BTreeMap<usize, Thing>,
    moved: Vec<usize>,
    constraints: constraints::Constraints,
    /// By slot.
    builders: Vec<Builder>,
    letters: Vec<(usize, Letter)>,
}

impl Sandbox {
    pub fn new(vfs: &Rc<Vfs>, blueprints: &Rc<Blueprints>, slots: usize) -> Self {
        if let Err(reason) = physics::start() {
            tracing::warn!("{reason}");
        }
        Self {
            surfaces: Surfaces::load(|path| vfs.read(path).ok()).0,
            vfs: Rc::clone(vfs),
            blueprints: Rc::clone(blueprints),
            models: BTreeMap::new(),
            world: None,
            things: BTreeMap::new(),
            moved: Vec::new(),
            constraints: Default::default(),
            builders: (0..slots).map(|_| Builder::default()).collect(),
            letters: Vec::new(),
        }
    }

    fn make_world(&mut self) -> Option<&mut physics::World> {
        if self.world.is_none() {
            self.world = physics::World::new(DIALECT.max_entities() * 2, TICK_SECONDS).ok();
        }
        self.world.as_mut()
    }

    pub fn limb(&self, aim: &Aim) -> Option<Body> {
        let thing = self.things.get(&aim.entity)?;
        thing.bodies.get(usize::from(aim.limb)).copied()
    }

    /// The buttons that went down with this command.
    fn pressed(&mut self, slot: usize, command: &UserCommand) -> Buttons {
        let before = std::mem::replace(&mut self.builders[slot].buttons, command.buttons);
        Buttons::from_bits_retain(command.buttons & !before)
    }

    fn number(&self, slot: usize, name: &str, default: f32) -> f32 {
        let value = self.builders[slot].userinfo.get(name);
        (value.and_then(|it| tier::convars::parse_number(it))).unwrap_or(default)
    }
}

impl Level {
    pub fn physics(&mut self) -> Option<&mut physics::World> {
        self.sandbox.world.as_mut()
    }

    pub fn has_file(&self, path: &str) -> bool {
        self.sandbox.vfs.exists(path)
    }

    /// A net message for one player.
    pub fn send_to(&mut self, slot: usize, name: &'static str, body: BitWriter) {
        self.sandbox.letters.push((slot, Letter::Net(name, body)));
    }

    pub fn set_userinfo(&mut self, slot: usize, name: &str, value: &str) {
        let userinfo = &mut self.sandbox.builders[slot].userinfo;
        userinfo.insert(name.to_owned(), value.to_owned());
    }

    pub fn userinfo(&self, slot: usize, name: &str) -> Option<&str> {
        let value = self.sandbox.builders[slot].userinfo.get(name);
        value.map(String::as_str)
    }

    /// The first of the map, the props and the ragdolls on a line.
    pub fn aim(&self, from: Vec3, to: Vec3) -> Option<Aim> {
        let wall = self.world.trace_ray(from, to, mask::SOLID);
        let thing = self.sandbox.world.as_ref().and_then(|world| {
            let hit = world.ray(from, wall.end)?;
            let entity = world.properties(hit.body)?.owner as usize;
            let mut limbs = self.sandbox.things.get(&entity)?.bodies.iter();
            let limb = limbs.position(|it| *it == hit.body)? as u8;
            Some((entity, limb, hit.normal, hit.fraction * wall.fraction))
        });
        let wall = wall.hit().then_some((0, 0, wall.normal, wall.fraction));
        thing.or(wall).map(|(entity, limb, normal, fraction)| Aim {
            entity,
            limb,
            position: from.lerp(to, fraction),
            normal,
            fraction,
        })
    }

    /// A living player's eyes, and the way that they look, or click in the world.
    fn gaze(&self, slot: usize, command: Option<&UserCommand>) -> Option<(Vec3, Vec3)> {
        let player = self.player(slot).filter(|it| it.is_alive())?;
        let eyes = player.state.origin + Vec3::Z * player.state.eye_height(&Settings::SANDBOX);
        let click = command.filter(|it| it.world_clicking);
        let click =
            click.and_then(|it| Vec3::from(it.click_direction.map(f32::from)).try_normalize());
        Some((eyes, click.unwrap_or(rotation(player.angles) * Vec3::X)))
    }

    /// What they built stays, and is nobody's.
    pub(super) fn forget_builder(&mut self, slot: usize) {
        self.drop_held(slot);
        self.remove_corpse(slot);
        self.sandbox.builders[slot] = Builder::default();
        self.sandbox.letters.retain(|(to, _)| *to != slot);
    }

    /// One tick of everything that has a body.
    pub(super) fn simulate_things(&mut self, tick: protocol::Tick) {
        for slot in 0..self.sandbox.builders.len() {
            self.carry_held(slot);
        }
        if let Some(world) = &mut self.sandbox.world {
            world.step(&self.world);
        }
        self.break_constraints();
        self.network_things(tick);
    }
}
