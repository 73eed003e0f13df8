//! The level in play: a map and everything in it, tick by tick.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use collision::movement::Command;
use collision::{SpawnPoint, World};
use fastrand::Rng;
use formats::bsp::Bsp;
use glam::Vec3;
use protocol::Tick;
use protocol::entity::{Entity, Value};
use protocol::message::ServerInfo;
use protocol::player_info::PlayerInfo;
use protocol::sound::Sound;
use protocol::user_command::UserCommand;
use shm_protocol::setup::PracticeScene;
use vfs::Vfs;

use super::cast::Cast;
use super::classes::Blueprints;
use super::crowd::Crowd;
use super::obstacles::Obstacles;
use super::player::Player;
use super::sandbox::Sandbox;
use super::tables::Tables;
use super::vehicles::Vehicle;
use super::weapons::Armoury;
use super::{DIALECT, HUMAN_SLOTS, TICK_SECONDS, scenery};

/// Whoever falls below this has left the map.
pub(super) const ABYSS: f32 = -16_000.0;
const CHANNEL_BODY: u8 = 4;
pub(super) const SERIALS: u16 = 1 << 10;
/// How far in front of the first spawn point a thing appears, if it is given no place.
const IN_FRONT: Vec3 = Vec3::new(160.0, 0.0, 32.0);
/// Sounds that one tick can hold.
const MAX_SOUNDS: usize = 255;

pub(super) struct Level {
    pub info: ServerInfo,
    pub tables: Tables,
    /// Those made since the last snapshot.
    pub sounds: Vec<Sound>,
    /// The ticks for which bots and props have moved.
    pub age: u32,
    /// The ticks for which they are yet to stand still.
    pause: u32,
    /// If they move with the first player's commands instead: the newest tick.
    led: Option<Tick>,
    /// The entities of those who left, by slot. They go at the next tick, for everyone at once.
    departed: Vec<(usize, Entity)>,
    pub last_serial: u16,
    pub world: World,
    pub obstacles: Obstacles,
    /// By index.
    pub vehicles: BTreeMap<usize, Vehicle>,
    pub sandbox: Sandbox,
    pub armoury: Armoury,
    pub spawns: Vec<SpawnPoint>,
    pub cast: Cast,
    /// By slot.
    players: Vec<Option<Player>>,
    /// What a new player's entity starts as. Its serial is the last one given out.
    newcomer: Entity,
    pub crowd: Crowd,
    /// By index. The players' places stay empty, since each client sees them differently.
    pub entities: Vec<Option<Entity>>,
    pub random: Rng,
}

impl Level {
    pub fn load(
        vfs: &Rc<Vfs>,
        scene: &PracticeScene,
        blueprints: &Rc<Blueprints>,
        seed: u64,
        spawn_count: i32,
    ) -> Result<Self> {
        let context = || format!("loading the map {}", scene.map);
        let map = vfs.open_map(&scene.map).with_context(context)?;
        let mut world = World::from_map(&map, |path| vfs.read(path).ok()).with_context(context)?;
        let slots = HUMAN_SLOTS + scene.bots as usize;
        let mut tables = Tables::new(blueprints)?;
        let map_model = tables.model(&format!("maps/{}.bsp", scene.map))?;
        let mut crowd = Crowd::default();
        crowd.is_town = crate::content::TOWN_NAMES.contains(&&*scene.map);
        let cast = Cast::precache(&mut tables, crowd.is_town)?;

        let mut entities = vec![None; slots + 1];
        entities[0] = Some(blueprints.world.make(map_model, Vec3::ZERO, Vec3::ZERO));
        // The last index is the one that handles use for "nothing".
        let things = (scene.props + scene.constraints) as usize;
        let room = (DIALECT.max_entities() - 1 - entities.len()).saturating_sub(things);
        entities.extend(
            scenery::load(&map, room, &mut tables, blueprints)?
                .into_iter()
                .map(Some),
        );
        let mut newcomer = blueprints.player.baseline.clone();
        newcomer.set(&blueprints.player.model, Value::Int(cast.player.into()));
        let mut level = Self {
            info: ServerInfo {
                map_md5: checksum(vfs, &scene.map).unwrap_or_default(),
                ..describe(&map, &scene.map, slots, blueprints, spawn_count)
            },
            tables,
            sounds: Vec::new(),
            age: 0,
            pause: 0,
            led: None,
            departed: Vec::new(),
            last_serial: 0,
            spawns: collision::spawn_points(&map, &world),
            obstacles: Obstacles::new(&map, &mut world, vfs, blueprints).with_context(context)?,
            vehicles: BTreeMap::new(),
            world,
            sandbox: Sandbox::new(vfs, blueprints, slots),
            armoury: Armoury::new(vfs, blueprints),
            cast,
            players: (0..slots).map(|_| None).collect(),
            newcomer,
            crowd,
            entities,
            random: Rng::with_seed(seed),
        };
        level.populate(scene, blueprints)?;
        level.update_obstacles();
        Ok(level)
    }

    pub fn add_player(&mut self, slot: usize, info: &PlayerInfo) {
        self.newcomer.serial = (self.newcomer.serial + 1) % SERIALS;
        let spawn = self.spawns[slot % self.spawns.len()];
        self.players[slot] = Some(Player::new(self.newcomer.clone(), info.is_bot, spawn));
        self.tables.set_player(slot, Some(info));
        if let Err(error) = self.arm(slot) {
            tracing::warn!("{} goes without weapons: {error:#}", info.name);
        }
    }

    pub fn rename_player(&mut self, slot: usize, info: &PlayerInfo) {
        if self.players[slot].is_some() {
            self.tables.set_player(slot, Some(info));
        }
    }

    pub fn remove_player(&mut self, slot: usize) {
        self.leave_vehicle(slot);
        self.forget_builder(slot);
        self.disarm(slot);
        if let Some(player) = self.players[slot].take() {
            self.departed.push((slot, player.public));
            (self.tables.variables).retain(|(entity, _), _| usize::from(*entity) != slot + 1);
            self.tables.set_player(slot, None);
        }
    }

    pub fn player(&self, slot: usize) -> Option<&Player> {
        self.players[slot].as_ref()
    }

    pub fn player_mut(&mut self, slot: usize) -> Option<&mut Player> {
        self.players[slot].as_mut()
    }

    pub fn run_user_command(&mut self, slot: usize, command: &UserCommand) {
        if let (Some(tick), 0) = (self.led, slot)
            && self.player(slot).is_some_and(|it| it.commands_run > 0)
        {
            self.move_bots_and_props(tick);
        }
        if let Some(command) = self.player_mut(slot).map(|player| player.take(command)) {
            self.move_player(slot, &command);
            self.shove(slot, &command);
            self.use_vehicle(slot);
            self.steer_spectator(slot);
        }
        self.use_weapon(slot, command);
    }

    fn move_player(&mut self, slot: usize, command: &Command) {
        let Some(player) = &mut self.players[slot] else {
            return;
        };
        if let Some(step) = player.run(self.obstacles.space(&self.world, slot), command)
            && self.sounds.len() < MAX_SOUNDS
        {
            self.sounds.push(Sound {
                entity: slot as u16 + 1,
                index: self.cast.footstep(step.left_foot, &mut self.random),
                channel: CHANNEL_BODY,
                volume: step.volume,
                pitch: self.random.u8(95..=105),
                origin: player.state.origin,
                ..Sound::default()
            });
        }
        if player.is_due_to_respawn() || player.state.origin.z < ABYSS {
            self.respawn(slot);
        }
        self.update_player_obstacle(slot);
    }

    pub fn respawn(&mut self, slot: usize) {
        self.leave_vehicle(slot);
        if let Some(player) = &mut self.players[slot] {
            player.respawn(self.spawns[slot % self.spawns.len()]);
        }
    }

    pub fn simulate(&mut self, tick: Tick, blueprints: &Blueprints) {
        self.departed.clear();
        self.led = self.led.map(|_| tick);
        match self.pause.checked_sub(1) {
            Some(left) => {
                self.pause = left;
                self.update_obstacles();
                self.carry_drivers();
            }
            None => self.move_bots_and_props(tick),
        }
        self.tend_corpses();
        self.tend_weapons(tick);
        for slot in 0..self.players.len() {
            let ground = self
                .player(slot)
                .map(|it| it.state)
                .filter(|it| it.on_ground);
            let ground = self.handle_of(ground.map_or(usize::MAX, |it| it.ground.into()));
            if let Some(player) = &mut self.players[slot] {
                player.network(tick, slot + 1, &blueprints.player);
                if let Err(error) = player.network_movement(ground, blueprints) {
                    tracing::warn!("{error:#}");
                }
            }
        }
    }

    /// Like [`Self::handle`], for players too.
    pub fn handle_of(&self, index: usize) -> Value<'static> {
        match self.players.get(index.wrapping_sub(1)) {
            Some(Some(it)) => Value::Int(DIALECT.handle(index as u16, it.public.serial).into()),
            _ => self.handle(index),
        }
    }

    fn move_bots_and_props(&mut self, tick: Tick) {
        self.age = self.age.wrapping_add(1);
        for number in 0..self.crowd.bots.len() {
            let bot = &mut self.crowd.bots[number];
            if let Some(player) = &self.players[bot.slot] {
                let space = self.obstacles.space(&self.world, bot.slot);
                let (slot, command) = (bot.slot, bot.think(&player.state, space));
                self.move_player(slot, &command);
            }
        }
        for number in 0..self.crowd.movers.len() {
            self.crowd.movers[number].play(self);
        }
        self.drive_vehicles();
        self.simulate_things(tick);
        self.update_obstacles();
        self.carry_drivers();
    }

    /// Bots and props stand still until [`Self::release`].
    pub fn hold(&mut self) {
        self.pause = u32::MAX;
    }

    /// They move once before each of the first player's commands but the first, as in a scenario. So a
    /// recording does not depend on when its commands arrived.
    pub fn follow_commands(&mut self, tick: Tick) {
        self.hold();
        self.led = Some(tick);
    }

    /// They move again, having moved for `age` ticks; or, if that is negative, so much later.
    pub fn release(&mut self, age: i32, tick: Tick) {
        self.pause = age.min(0).unsigned_abs();
        for _ in 0..age {
            self.move_bots_and_props(tick);
            runtime::beat();
        }
        self.sounds.clear();
    }

    pub fn bot_positions(&self) -> impl Iterator<Item = Vec3> {
        let players = self
            .crowd
            .bots
            .iter()
            .filter_map(|bot| self.player(bot.slot));
        players.map(|player| player.state.origin)
    }

    /// Adds a prop, which sleeps until it is touched, and returns its index.
    pub fn spawn(
        &mut self,
        model: &str,
        at: Option<Vec3>,
        angles: Vec3,
        blueprints: &Blueprints,
    ) -> Result<usize> {
        let spawn = self.spawns[0];
        let in_front = spawn.origin + IN_FRONT.rotate_z(spawn.angles.y.to_radians());
        let origin = at.unwrap_or(in_front);
        let entity = blueprints
            .prop
            .make(self.tables.model(model)?, origin, angles);
        let index = self.add_entity(entity)?;
        self.embody(index, model, origin, angles);
        Ok(index)
    }

    /// The world or a prop, if there is one at this index.
    pub fn thing_mut(&mut self, index: usize) -> Option<&mut Entity> {
        self.entities.get_mut(index)?.as_mut()
    }

    pub fn entity_mut(&mut self, index: usize) -> &mut Option<Entity> {
        &mut self.entities[index]
    }

    /// Every entity, by index, as the person in `viewer`'s slot is shown it.
    pub fn seen_by(&self, viewer: usize) -> Vec<Option<Entity>> {
        let mut entities = self.entities.clone();
        for (slot, entity) in &self.departed {
            entities[slot + 1] = Some(entity.clone());
        }
        for (slot, player) in self.players.iter().enumerate() {
            if let Some(player) = player {
                let own = player.own.as_ref().filter(|_| slot == viewer);
                entities[slot + 1] = Some(own.unwrap_or(&player.public).clone());
            }
        }
        entities
    }
}

fn checksum(vfs: &Vfs, map: &str) -> Option<[u8; 16]> {
    formats::bsp::checksum(vfs.map_file(map).ok()?.read().ok()?)
}

fn describe(
    map: &Bsp,
    name: &str,
    slots: usize,
    blueprints: &Blueprints,
    spawn_count: i32,
) -> ServerInfo {
    let sky = map.entities().next().and_then(|world| world.get("skyname"));
    ServerInfo {
        protocol: protocol::VERSION as u16,
        spawn_count,
        dedicated: true,
        client_crc: u32::MAX,
        class_count: blueprints.classes.all().len() as u16,
        max_players: slots as u8,
        tick_interval: TICK_SECONDS,
        operating_system: b'l',
        game_folder: "garrysmod".into(),
        map: name.into(),
        sky: sky.unwrap_or_default().into(),
        host_name: "Practice".into(),
        gamemode: "sandbox".into(),
        trailer: u16::MAX,
        ..ServerInfo::default()
    }
}
