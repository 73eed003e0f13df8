//! A small authoritative server that speaks Garry's Mod's protocol.
//!
//! [`Server`] has no socket and no clock: it is handed datagrams and the time. [`run_worker`] and
//! [`serve`] give it both.

mod addon_names;
mod addons;
mod admission;
mod any_class;
mod bots;
mod cast;
mod classes;
mod client;
mod console;
mod crowd;
mod delivery;
mod directions;
mod host;
mod hosting;
mod level;
mod obstacles;
mod outfits;
mod player;
mod props;
mod puppets;
mod queries;
mod sandbox;
mod scenery;
mod scripting;
mod signon;
mod snapshots;
mod spectating;
mod starfall;
mod streams;
mod tables;
mod vehicles;
mod voice;
mod weapons;
mod wiremod;
mod witness;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use protocol::Dialect;
use protocol::datagram::{Splitter, is_connectionless};
use protocol::send_table::Build;
use shm_protocol::control::ServerPlayer;
use shm_protocol::setup::PracticeScene;
use vfs::Vfs;

use classes::Blueprints;
use client::Client;
pub use host::{run_worker, serve, serve_hosting};
pub use hosting::Hosting;
use hosting::Offer;
use level::Level;

const BUILD: Build = Build::GMOD_2026;
const DIALECT: Dialect = BUILD.dialect;
const TICK: Duration = Duration::from_millis(15);
const TICK_SECONDS: f32 = 0.015;
/// Ticks that are made up for after a stall. Older ones pass with nothing moving.
const CATCH_UP_TICKS: u32 = 8;
/// People take the first player slots, and bots follow.
const HUMAN_SLOTS: usize = 16;
const MAX_BOTS: u32 = 127;
/// Props and ropes together. The rest of the 8,192 entities are players and the map's own.
const MAX_THINGS: u32 = 8000;

pub struct Server {
    vfs: Rc<Vfs>,
    scene: PracticeScene,
    seed: u64,
    blueprints: Rc<Blueprints>,
    offer: Rc<Offer>,
    level: Level,
    clients: BTreeMap<SocketAddr, Client>,
    /// Connectionless packets that wait to be sent.
    replies: Vec<(SocketAddr, Vec<u8>)>,
    splitter: Splitter,
    last_user_id: i32,
    /// It runs on through changes of map.
    tick: protocol::Tick,
    next_tick: Option<Duration>,
    bench: wiremod::Bench,
    directions: directions::Directions,
    testimony: witness::Testimony,
    streams: streams::Streams,
    newest_chip: starfall::Chip,
    /// When to connect a player to a chip's HUD, and their indices.
    due_huds: Vec<(protocol::Tick, [usize; 2])>,
}

impl Server {
    /// Loads the scene's map. The same seed and the same datagrams give the same game.
    pub fn new(vfs: Vfs, scene: &PracticeScene, seed: u64) -> Result<Self> {
        ensure!(
            scene.bots <= MAX_BOTS,
            "the practice server has room for {MAX_BOTS} bots at most"
        );
        ensure!(
            scene.props.saturating_add(scene.constraints) <= MAX_THINGS,
            "the practice server has room for {MAX_THINGS} props and constraints together"
        );
        let (vfs, blueprints) = (Rc::new(vfs), Rc::new(Blueprints::new()?));
        let mut server = Self {
            offer: Rc::default(),
            level: Level::load(&vfs, scene, &blueprints, seed, 1)?,
            vfs,
            scene: scene.clone(),
            seed,
            blueprints,
            clients: BTreeMap::new(),
            replies: Vec::new(),
            splitter: Splitter::default(),
            last_user_id: MAX_BOTS as i32,
            tick: 0,
            next_tick: None,
            bench: Default::default(),
            directions: Default::default(),
            testimony: Default::default(),
            streams: Default::default(),
            newest_chip: Default::default(),
            due_huds: Vec::new(),
        };
        server.stock_level()?;
        Ok(server)
    }

    /// Sets what is demanded and offered, before any client comes.
    pub fn hosting(mut self, hosting: Hosting) -> Result<Self> {
        self.offer = Rc::new(Offer::new(hosting, &self.blueprints.classes)?);
        self.stock_level().map(|()| self)
    }

    fn stock_level(&mut self) -> Result<()> {
        let offer = Rc::clone(&self.offer);
        if let Some(name) = &offer.hosting.name {
            self.level.info.host_name.clone_from(name);
        }
        self.level.tables.list(&offer, &self.level.info.map)?;
        self.bench = Default::default();
        self.expect_addons()?;
        self.newest_chip = Default::default();
        self.welcome_starfall()?;
        self.pool_addons_names();
        for (name, value) in &offer.hosting.globals {
            self.set_variable(0, name, Some(value.clone()))?;
            self.set_variable2(0, name, Some(value.clone()))?;
        }
        Ok(())
    }

    /// Takes in a datagram. A client's commands run at once.
    pub fn receive(&mut self, from: SocketAddr, datagram: &[u8], now: Duration) {
        if let Some(request) = protocol::query::Request::read(datagram) {
            return self.answer_query(from, request);
        }
        if is_connectionless(datagram) {
            return self.admit(from, datagram, now);
        }
        let Some(client) = self.clients.get_mut(&from) else {
            return;
        };
        let lines = client.receive(datagram, &mut self.level, now);
        witness::show_receipts(from, &mut client.receipts, &lines);
        self.answer_wiremod(from);
        self.take_lines(from, lines);
        self.relay_voice(from);
        self.answer_streams(from);
        self.answer_chips(from);
    }

    /// Runs the ticks that are due, and sends what there is to send.
    pub fn advance(&mut self, now: Duration, mut send: impl FnMut(SocketAddr, &[u8])) {
        let ticked = self.run_ticks(now);
        self.deliver_letters();
        self.connect_huds();
        self.deliver_weapon_news();
        if ticked {
            self.testify();
        }
        for (address, reply) in self.replies.drain(..) {
            send(address, &reply);
        }
        self.clients.retain(|&address, client| {
            let send = |datagram: &[u8]| send(address, datagram);
            let tick = ticked.then_some(self.tick);
            let stays = client.transmit(&self.level, &self.blueprints, tick, now, send);
            if !stays {
                self.level.remove_player(client.slot);
            }
            stays
        });
        if ticked {
            self.level.sounds.clear();
            self.level.armoury.news.effects.clear();
        }
    }

    fn run_ticks(&mut self, now: Duration) -> bool {
        let next_tick = self.next_tick.get_or_insert(now);
        let Some(late) = now.checked_sub(*next_tick) else {
            return false;
        };
        let due = (late.as_micros() / TICK.as_micros()) as u32 + 1;
        *next_tick += TICK * due;
        self.tick += due.saturating_sub(CATCH_UP_TICKS) as protocol::Tick;
        for _ in 0..due.min(CATCH_UP_TICKS) {
            self.tick += 1;
            self.level.simulate(self.tick, &self.blueprints);
        }
        true
    }

    /// When [`Self::advance`] next has a tick to run.
    pub fn next_tick(&self) -> Duration {
        self.next_tick.unwrap_or_default()
    }

    /// Where the people are.
    pub fn players(&self) -> Vec<ServerPlayer> {
        let describe = |client: &Client| {
            Some(ServerPlayer {
                position: self.level.player(client.slot)?.state.origin,
                name: client.name.clone(),
            })
        };
        self.clients.values().filter_map(describe).collect()
    }

    /// Moves everyone to another map. If that cannot be loaded, the game goes on.
    fn change_level(&mut self, map: &str) -> Result<()> {
        let _loading = runtime::busy(shm_protocol::status::Activity::Loading);
        let scene = PracticeScene {
            map: map.into(),
            ..self.scene.clone()
        };
        let spawn_count = self.level.info.spawn_count + 1;
        self.level = Level::load(&self.vfs, &scene, &self.blueprints, self.seed, spawn_count)?;
        self.clients
            .values_mut()
            .for_each(Client::announce_level_change);
        self.stock_level()
    }
}
