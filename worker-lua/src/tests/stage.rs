//! A realm with real content, a stand-in for the broker's console, and perhaps the practice server.

use std::collections::{BTreeSet, VecDeque};
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;

use practice::{Hosting, Server};
use shm_protocol::feed::ToNet;
use shm_protocol::setup::PracticeScene;
use worker_net::{Client, Feed};

use super::crowd::carried;
use super::*;

/// How the names of the realm's own commands begin.
const REALM_COMMANDS: [&str; 11] = [
    "+",
    "-",
    "lua_",
    "setang",
    "slot",
    "inv",
    "lastinv",
    "use",
    "cancelselect",
    "messagemode",
    "thirdperson",
];
/// Frames in three minutes.
const PATIENCE: u32 = 12_000;

#[derive(Clone, Default)]
pub(super) struct Setting {
    pub game: Option<PathBuf>,
    pub addons: Vec<PathBuf>,
    pub has_map: bool,
    pub has_server: bool,
    /// Net messages that the server pools, and sends back.
    pub echoed: Vec<String>,
    /// The frames that the realm's messages take to reach the server.
    pub lag: usize,
    /// Bots, props and ropes, if not a few.
    pub crowd: Option<[u32; 3]>,
}

impl Setting {
    /// With the game's own Lua, if that is at hand.
    pub fn with_game(self) -> Option<Self> {
        let game = Some(corpus::public("garrysmod/garrysmod")?);
        Some(Self { game, ..self })
    }

    pub fn mounts(&self) -> MountTable {
        let cache = std::env::current_exe()
            .unwrap()
            .ancestors()
            .nth(3)
            .unwrap()
            .join("tmp");
        let needs_content = self.has_map || self.game.is_some();
        let sources = vfs::Sources {
            games: self.game.iter().cloned().collect(),
            addons: self.addons.clone(),
            built_in: needs_content.then(|| practice::content::install(&cache).unwrap()),
            ..vfs::Sources::default()
        };
        vfs::plan(&sources).unwrap()
    }
}

/// What net and the practice server would do in their processes.
struct Line {
    server: Server,
    client: Client,
    feed: Feed,
    under_way: VecDeque<Vec<ToNet>>,
}

pub(super) struct Stage {
    pub realm: Realm,
    pub printed: Vec<String>,
    /// Lua errors and calls of what is not implemented.
    pub faults: Vec<String>,
    vfs: Rc<Vfs>,
    line: Option<Line>,
    scripts_commands: BTreeSet<String>,
}

impl Stage {
    /// Has booted.
    pub fn new(setting: &Setting) -> Self {
        let (mounts, map) = (setting.mounts(), practice::content::MAP_NAME);
        let vfs = Rc::new(Vfs::open(&mounts).with_stand_ins(vgui::STAND_INS));
        let line = setting.has_server.then(|| {
            let [bots, props, constraints] = setting.crowd.unwrap_or([2, 12, 1]);
            let scene = PracticeScene {
                map: map.into(),
                bots,
                props,
                constraints,
            };
            let hosting = Hosting {
                echoed_net_messages: setting.echoed.clone(),
                ..Hosting::default()
            };
            let server = Server::new(Vfs::open(&mounts), &scene, 7).unwrap();
            Line {
                server: server.hosting(hosting).unwrap(),
                client: Client::new(ConVars::default(), 1, Duration::ZERO).unwrap(),
                feed: Feed::default(),
                under_way: vec![Vec::new(); setting.lag].into(),
            }
        });
        let mut stage = Self {
            realm: Realm::idle(Rc::clone(&vfs), ConVars::default(), None),
            printed: Vec::new(),
            faults: Vec::new(),
            vfs,
            line,
            scripts_commands: BTreeSet::new(),
        };
        let game = &mut stage.realm.game;
        if !setting.has_map {
            game.play_offline("void".into());
            game.set_map(Map::absent("void"));
        } else if !setting.has_server {
            game.play_offline(map.into());
        }
        let has_entered = (0..PATIENCE).any(|_| {
            stage.frame();
            stage.realm.game.is_in_world()
        });
        assert!(has_entered, "{:?}", stage.printed);
        stage
    }

    pub fn frame(&mut self) {
        let Realm {
            game, scripts, now, ..
        } = &mut self.realm;
        if let Some(Line {
            server,
            client,
            feed,
            under_way,
        }) = &mut self.line
        {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, 1));
            under_way.push_back(std::mem::take(&mut game.outbox.net));
            (under_way.pop_front().into_iter().flatten()).for_each(|it| client.send(it));
            client.transmit(*now, |bytes| server.receive(address, bytes, *now));
            server.advance(*now, |_, bytes| client.receive(bytes, *now));
            feed.publish(client, |message| {
                game.receive(message.clone(), *now, scripts)
            });
            REPORTS.with_borrow_mut(|reports| reports.extend(client.take_reports()));
        }
        if let Some(name) = game.missing_map() {
            game.set_map(Map::load(&self.vfs, name).unwrap());
        }
        self.realm.frames(1);
        let game = &mut self.realm.game;
        game.scene.commit(|_| {});
        game.outbox.audio.clear();
        for report in [REPORTS.take(), std::mem::take(&mut game.outbox.broker)].concat() {
            match report {
                Report::Print(line) => self.printed.push(line),
                Report::LuaError { message, .. } => self.faults.push(message),
                Report::MissingApi(name) => self.faults.push(format!("not implemented: {name}")),
                Report::AddCommand { name, .. } => drop(self.scripts_commands.insert(name)),
                Report::Command(words) => self.command(words),
                _ => {}
            }
        }
    }

    /// Plays a frame in which messages are encoded and decoded as between processes. Returns how often
    /// the client allocated.
    pub fn count_allocations(&mut self, bytes: &mut Vec<u8>) -> u64 {
        let (realm, line) = (
            &mut self.realm,
            self.line.as_mut().expect("the test has no server"),
        );
        let (address, now) = (SocketAddr::from((Ipv4Addr::LOCALHOST, 1)), realm.now);
        let mut datagrams = Vec::new();
        line.server
            .advance(now, |_, it| datagrams.push(it.to_vec()));
        let mut answer = Vec::with_capacity(1 << 12);
        let counted = allocation_counter::measure(|| {
            datagrams.iter().for_each(|it| line.client.receive(it, now));
            line.feed.publish(&mut line.client, |message| {
                (realm.game).receive(carried(&message, bytes), now, &mut realm.scripts);
                message.recycle();
            });
            realm.frames(1);
            realm
                .game
                .scene
                .commit(|message| carried(message, bytes).recycle());
            for message in realm.game.outbox.audio.drain(..) {
                carried(&message, bytes).recycle();
                message.recycle();
            }
            (realm.game.outbox.net.drain(..)).for_each(|it| line.client.send(carried(&it, bytes)));
            line.client.transmit(now, |it| it.clone_into(&mut answer));
        });
        line.server.receive(address, &answer, now);
        counted.count_total
    }

    /// Sets a convar, or gives a command to the realm or to the server.
    pub fn command(&mut self, words: Vec<String>) {
        let (name, game) = (&words[0], &mut self.realm.game);
        let is_realms = REALM_COMMANDS.iter().any(|it| name.starts_with(it));
        if let (Some(convar), Some(value)) = (game.convars.get(name).cloned(), words.get(1)) {
            let value = value.clone();
            let convar = ConVar { value, ..convar };
            (self.line.iter_mut()).for_each(|line| line.client.set_convar(convar.clone()));
            game.convars.set(convar);
        } else if is_realms || self.line.is_none() || self.scripts_commands.contains(name) {
            game.command(words, &mut self.realm.scripts);
        } else {
            self.tell_server(&words.join(" "));
        }
    }

    pub fn tell_server(&mut self, command: &str) {
        let line = self.line.as_mut().expect("the test has no server");
        line.client.send(ToNet::Command(command.into()));
    }
}
