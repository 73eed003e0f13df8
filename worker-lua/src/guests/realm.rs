//! A guest's main loop: it makes one frame for each that the game realm tells it of.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use game::{Game, Map};
use runtime::{Event, FrameMeter, Peer, Worker};
use shm_protocol::control::{Order, Report};
use shm_protocol::feed::ToNet;
use shm_protocol::guest::{FromGuest, Glance, Guest, GuestId, Leg, ToGuest};
use shm_protocol::input::Input;
use shm_protocol::link::Route;
use shm_protocol::setup::Session;
use shm_protocol::sound::{FromAudio, ToAudio};
use shm_protocol::status::Activity;
use shm_protocol::web::{FromFetch, ToFetch};
use tier::convars::{BUILT_IN, ConVar};
use vfs::Vfs;

use crate::pacing::POLL;
use crate::renderer;
use crate::scripts::LuaScripts;

/// The limits of which every guest has a share, and those of which chips have one too.
const DRAWING: [&str; 3] = ["r_script_memory_mb", "r_script_draws", "r_script_vertices"];
/// Time is not among them: Starfall lets an honest chip run for over a second at once.
const RUNNING: [&str; 3] = ["lua_memory_limit_mb", "lua_data_quota_mb", "lua_http_mb"];
/// Beyond this backlog, what is for the game realm is dropped.
const BACKLOG: usize = 4 << 20;
const COMMAND_LIMIT: usize = 4096;

thread_local! {
    /// The console commands that scripts have given.
    static COMMANDS: RefCell<Vec<Vec<String>>> = const { RefCell::new(Vec::new()) };
}

fn report(report: Report) {
    match report {
        Report::Command(words) => COMMANDS.with_borrow_mut(|all| {
            all.extend((all.len() < COMMAND_LIMIT).then_some(words));
        }),
        other => runtime::report(other),
    }
}

pub(crate) struct GuestRealm {
    worker: Worker,
    vfs: Rc<Vfs>,
    game: Game,
    scripts: Option<LuaScripts>,
    host: Peer<FromGuest, ToGuest>,
    render: renderer::Shared,
    audio: Peer<ToAudio, FromAudio>,
    fetch: Peer<ToFetch, FromFetch>,
    mounts_seen: u32,
    /// Whether the renderer has yet to be sent the newest frame.
    has_frame: bool,
    meter: FrameMeter,
}

impl GuestRealm {
    pub fn new(worker: Worker, id: GuestId) -> Self {
        let _busy = runtime::busy(Activity::Loading);
        let setup = &worker.setup;
        let vfs = Rc::new(Vfs::open(&setup.mounts).with_stand_ins(vgui::STAND_INS));
        let mut game = Game::new(setup.convars.clone(), setup.size);
        game.web.is_cut_off = worker.is_in_lockstep();
        game.models = game::Models::new(Rc::clone(&vfs));
        if let Session::Offline { map } = &setup.session {
            game.play_offline(map.clone());
        }
        let mut scripts = LuaScripts::for_worker(setup, &vfs, worker.clock.clone());
        scripts.iter_mut().for_each(|it| it.report = report);
        let render = scripts.as_ref().map(|it| Rc::clone(&it.renderer));
        let render = render.unwrap_or_default();
        render.borrow_mut().peer = Peer::new(Route::Guest(id, Leg::Render));
        let mut realm = Self {
            mounts_seen: setup.mounts.version,
            worker,
            vfs,
            game,
            scripts,
            host: Peer::new(Route::Guest(id, Leg::Game)),
            render,
            audio: Peer::new(Route::Guest(id, Leg::Audio)),
            fetch: Peer::new(Route::Guest(id, Leg::Fetch)),
            has_frame: false,
            meter: FrameMeter::default(),
        };
        realm.take_share();
        realm
    }

    pub fn run(mut self) -> Result<()> {
        while self.take_orders()?.is_continue() {
            self.follow_mounts();
            self.answer_keyframes();
            if let Some(glance) = self.receive() {
                self.load_map();
                (self.game).follow(&glance, self.worker.clock.now(), &mut self.scripts);
                self.has_frame = self.game.is_in_world();
                if self.has_frame {
                    self.meter.end_frame();
                }
            }
            self.deliver();
            runtime::beat();
            let render = &self.render.borrow().peer;
            let backlog = self.host.backlog() + self.audio.backlog() + self.fetch.backlog();
            let is_waiting = self.has_frame && !render.is_gone() || backlog + render.backlog() > 0;
            let (host, render) = (self.host.doorbell(), render.doorbell());
            self.worker.wait(
                &[host, render, self.audio.doorbell(), self.fetch.doorbell()],
                if is_waiting { POLL } else { Duration::MAX },
            );
        }
        self.game.leave(&mut self.scripts);
        self.deliver();
        Ok(())
    }

    fn take_orders(&mut self) -> Result<ControlFlow<()>> {
        while let Some(event) = self.worker.next_event()? {
            match event {
                Event::Attach(link) => match link.route {
                    Route::Guest(_, Leg::Render) => self.render.borrow_mut().peer.attach(link)?,
                    Route::Guest(_, Leg::Audio) => self.audio.attach(link)?,
                    Route::Guest(_, Leg::Fetch) => {
                        self.fetch.attach(link)?;
                        self.game.link_web(true);
                    }
                    _ => self.host.attach(link)?,
                },
                Event::Order(Order::ConVar(convar)) => {
                    self.game.convars.confirm(convar);
                    self.take_share();
                }
                Event::Order(Order::Bind(key, command)) => self.game.bind(key, command),
                Event::Order(Order::Command(words)) => self.game.command(words, &mut self.scripts),
                Event::Order(Order::Quit) => return Ok(ControlFlow::Break(())),
                Event::Order(_) | Event::Screenshot(_) => {}
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    /// Lowers this realm's copy of the limits.
    fn take_share(&mut self) {
        let setup = &self.worker.setup;
        let is_chips = matches!(setup.guest, Some(Guest::Chips { .. }));
        let share = f64::from(setup.convars.number("lua_guest_share"));
        for declared in BUILT_IN {
            let name = declared.name;
            if DRAWING.contains(&name) || is_chips && RUNNING.contains(&name) {
                let part = (f64::from(setup.convars.number(name)) * share).floor();
                let least = declared.range.map_or(0.0, |(least, _)| least);
                self.game.convars.set(ConVar {
                    name: name.to_owned(),
                    value: part.max(least.into()).to_string(),
                    flags: declared.flags,
                });
            }
        }
    }

    fn follow_mounts(&mut self) {
        let mounts = &self.worker.setup.mounts;
        if std::mem::replace(&mut self.mounts_seen, mounts.version) != mounts.version {
            let _busy = runtime::busy(Activity::Loading);
            self.vfs.remount(mounts);
            self.game.retry_models();
        }
    }

    fn answer_keyframes(&mut self) {
        let now = self.worker.clock.now();
        if self.render.borrow_mut().peer.keyframe_due(now) {
            self.game.scene.start_over();
            self.has_frame = true;
        }
        if self.audio.keyframe_due(now) {
            self.game.lose_web_channels();
            (self.game.audio_keyframe().iter()).for_each(|message| self.audio.send(message));
        }
    }

    /// Returns the newest frame that the game realm has told of.
    fn receive(&mut self) -> Option<Glance> {
        let (game, scripts) = (&mut self.game, &mut self.scripts);
        let inputs = self.render.borrow_mut().receive();
        for input in inputs
            .into_iter()
            .filter(|it| matches!(it, Input::Screen(_)))
        {
            game.offer_to_panels(&input, scripts);
            game.input(input);
        }
        (self.audio.receive().into_iter()).for_each(|message| game.hear_mixer(message));
        let answers = self.fetch.receive();
        game.follow_web(answers, self.fetch.backlog() == 0);
        if game.web.is_linked && self.fetch.is_gone() {
            game.link_web(false);
        }
        let mut newest = None;
        for message in self.host.receive() {
            match message {
                ToGuest::Script {
                    path,
                    addon,
                    source,
                } => game.server_lua.insert(path, addon, &source),
                ToGuest::Feed(message) => {
                    // The sounds of entities are the game realm's to play.
                    let sounds = game.outbox.audio.len();
                    game.receive(message, self.worker.clock.now(), scripts);
                    game.outbox.audio.truncate(sounds);
                }
                ToGuest::Input(input) => drop(game.offer_to_panels(&input, scripts)),
                ToGuest::Message(bytes) => {
                    let bytes = mlua::BString::from(bytes);
                    if let Some(scripts) = scripts {
                        scripts.tell("on_game_message", bytes, game);
                    }
                    runtime::beat();
                }
                ToGuest::Glance(glance) => newest = Some(glance),
            }
        }
        newest
    }

    fn load_map(&mut self) {
        if let Some(name) = self.game.missing_map().map(String::from) {
            let _busy = runtime::busy(Activity::Loading);
            // The game realm has said why, if it cannot be loaded.
            let is_admitted = runtime::map_in_hand(&self.vfs, &name).is_ok();
            let map = is_admitted.then(|| self.meter.uncounted(|| Map::load(&self.vfs, &name)));
            (self.game).set_map(
                map.and_then(Result::ok)
                    .unwrap_or_else(|| Map::absent(&name)),
            );
        }
    }

    fn deliver(&mut self) {
        let render = &mut self.render.borrow_mut().peer;
        if self.has_frame && render.is_caught_up() {
            self.game.scene.commit(|message| render.send(message));
            self.has_frame = false;
        }
        render.flush();

        let mut said = Vec::from_iter(self.game.desktop.take_requests().map(FromGuest::Desktop));
        let outbox = &mut self.game.outbox;
        said.extend(outbox.net.drain(..).filter_map(|message| match message {
            ToNet::Net { data, reliable } => Some(FromGuest::Net { data, reliable }),
            _ => None,
        }));
        if let Some(scripts) = &self.scripts {
            let mut guests = scripts.guests.borrow_mut();
            said.extend(guests.outbox.drain(..).map(FromGuest::Message));
        }
        outbox.broker.drain(..).for_each(report);
        for words in COMMANDS.take() {
            let name = words
                .first()
                .map(|it| it.to_lowercase())
                .unwrap_or_default();
            let is_built_in = BUILT_IN.iter().any(|it| it.name == name);
            if self.game.convars.get(&name).is_some() && !is_built_in {
                runtime::report(Report::Command(words));
            } else if words.iter().map(String::len).sum::<usize>() < super::LONGEST_REPLY / 4 {
                said.push(FromGuest::Command(words));
            }
        }
        for message in said {
            if self.host.backlog() < BACKLOG {
                self.host.send(&message);
            }
        }
        for message in outbox.audio.drain(..) {
            if self.audio.backlog() == 0 || !message.is_fleeting() {
                self.audio.send(&message);
            }
        }
        (outbox.fetch.drain(..)).for_each(|message| self.fetch.send(&message));
        self.host.flush();
        self.audio.flush();
        self.fetch.flush();
    }
}
