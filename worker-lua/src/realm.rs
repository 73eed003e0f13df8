//! The realm's main loop: it carries messages between the simulation and the other processes.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use game::{Game, Map, Viewer};
use runtime::{Event, FrameMeter, Peer, Worker, report};
use shm_protocol::control::{Order, Report, World, clip};
use shm_protocol::feed::{FromNet, ToNet};
use shm_protocol::link::Route;
use shm_protocol::observation::{Deed, Observation, Probe, Scrutiny};
use shm_protocol::setup::Session;
use shm_protocol::sound::{FromAudio, ToAudio};
use shm_protocol::status::Activity;
use shm_protocol::web::{FromFetch, ToFetch};
use vfs::Vfs;

use crate::pacing::{POLL, Pacing};
use crate::recorder::Recorder;
use crate::renderer;
use crate::scripts::LuaScripts;
use crate::survey::Survey;

const WORLD_REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// Well short of the backlog at which net would be blamed for not reading.
const NET_MESSAGE_BACKLOG: usize = 8 << 20;
/// While no sleep is longer, net and the mixer need not wake the realm.
const LONGEST_UNRUNG: Duration = Duration::from_millis(17);
/// Nothing moves outside the world.
const IDLE_FPS: f32 = 10.0;

pub(crate) struct Realm {
    worker: Worker,
    vfs: Rc<Vfs>,
    game: Game,
    /// In place of a level.
    viewer: Option<Viewer>,
    scripts: Option<LuaScripts>,
    net: Peer<ToNet, FromNet>,
    /// Kept from turn to turn for its memory.
    feed: Vec<FromNet>,
    /// When it was last looked at, while net does not ring.
    feed_polled_at: Option<Duration>,
    heard: Vec<FromAudio>,
    render: renderer::Shared,
    audio: Peer<ToAudio, FromAudio>,
    fetch: Peer<ToFetch, FromFetch>,
    guests: crate::guests::Shared,
    survey: Survey,
    /// The version of the mounts for which the map was last looked over.
    mounts_seen: u32,
    /// Whether the map was loaded ahead of a level that has yet to come.
    is_map_early: bool,
    pacing: Pacing,
    recorder: Option<Recorder>,
    meter: FrameMeter,
    frames_in_world: u64,
    next_world_report: Duration,
    /// What the broker was last told, if anything.
    told_world: Option<Option<World>>,
    /// The last frame is made, and stays as it is.
    finished: bool,
}

/// The last map's pakfile goes first, even if this map turns out to be absent.
pub(crate) fn open_map(vfs: &Vfs, name: &str) -> Result<Map> {
    vfs.close_map();
    let _breadcrumb = runtime::map_in_hand(vfs, name)?;
    Ok(Map::load(vfs, name)?)
}

impl Realm {
    pub fn new(worker: Worker) -> Self {
        let _busy = runtime::busy(Activity::Loading);
        let setup = &worker.setup;
        let vfs = Rc::new(Vfs::open(&setup.mounts).with_stand_ins(vgui::STAND_INS));
        let mut game = Game::new(setup.convars.clone(), setup.size);
        game.web.is_cut_off = worker.is_in_lockstep();
        game.models = game::Models::new(Rc::clone(&vfs));
        if let Session::Offline { map } = &setup.session {
            game.play_offline(map.clone());
        }
        let scripts = LuaScripts::for_worker(setup, &vfs, worker.clock.clone());
        Self {
            recorder: (setup.scrutiny == Scrutiny::Recording).then(Recorder::default),
            worker,
            vfs,
            game,
            viewer: None,
            net: Peer::new(Route::Net),
            feed: Vec::new(),
            feed_polled_at: None,
            heard: Vec::new(),
            render: scripts
                .as_ref()
                .map(|it| Rc::clone(&it.renderer))
                .unwrap_or_default(),
            guests: (scripts.as_ref().map(|it| Rc::clone(&it.guests))).unwrap_or_default(),
            scripts,
            audio: Peer::new(Route::Audio),
            fetch: Peer::new(Route::Fetch),
            survey: Survey::default(),
            mounts_seen: 0,
            is_map_early: false,
            pacing: Pacing::default(),
            meter: FrameMeter::default(),
            frames_in_world: 0,
            next_world_report: Duration::ZERO,
            told_world: None,
            finished: false,
        }
    }

    pub fn run(mut self) -> Result<()> {
        if let Session::Model { path, settings } = &self.worker.setup.session {
            let _busy = runtime::busy(Activity::Loading);
            match Viewer::open(&self.vfs, path, settings) {
                Ok(viewer) => self.viewer = Some(viewer),
                Err(problem) => self.finish(Err(format!("cannot show the model: {problem}"))),
            }
        }
        if self.worker.setup.session == Session::Online {
            self.survey.next_map = self.worker.setup.practice.as_ref().map(|it| it.map.clone());
        }
        while self.take_orders()?.is_continue() {
            self.answer_keyframes();
            self.receive();
            self.follow_mounts();
            self.load_map_early();
            self.load_map();
            let mut pause = Duration::MAX;
            if !self.finished {
                pause = self.simulate();
            }
            self.deliver();
            self.testify();
            runtime::beat();
            pause = self.choose_polling(pause);
            let render = &self.render.borrow().peer;
            if self.net.backlog() + render.backlog() + self.audio.backlog() + self.fetch.backlog()
                > 0
            {
                pause = pause.min(POLL);
            }
            let (net, render) = (self.net.doorbell(), render.doorbell());
            self.worker.wait(
                &[net, render, self.audio.doorbell(), self.fetch.doorbell()],
                pause,
            );
        }
        self.game.leave(&mut self.scripts);
        Ok(())
    }

    /// In the world the next tick or frame is near, and only keys, whose binds wait for the realm's
    /// verdict, are of use before it. Returns how long to sleep.
    fn choose_polling(&mut self, pause: Duration) -> Duration {
        let polls = self.game.is_in_world() && pause <= LONGEST_UNRUNG && !runtime::is_observed();
        self.feed_polled_at = polls.then(|| self.worker.clock.now());
        let has_stopped = self.net.set_polling(polls) | self.audio.set_polling(polls);
        if has_stopped { pause.min(POLL) } else { pause }
    }

    fn take_orders(&mut self) -> Result<ControlFlow<()>> {
        while let Some(event) = self.worker.next_event()? {
            match event {
                Event::Attach(link) => match link.route {
                    Route::Net => self.net.attach(link)?,
                    Route::Render => self.render.borrow_mut().peer.attach(link)?,
                    Route::Audio => self.audio.attach(link)?,
                    Route::Fetch => {
                        self.fetch.attach(link)?;
                        self.game.link_web(true);
                    }
                    Route::Guest(id, _) => self.guests.borrow_mut().attach(id, link)?,
                },
                Event::Order(Order::ConVar(convar)) => self.game.convars.confirm(convar),
                Event::Order(Order::Quarantine(_)) if let Some(scripts) = &mut self.scripts => {
                    scripts.tell("on_quarantine", (), &mut self.game);
                }
                Event::Order(Order::Bind(key, command)) => self.game.bind(key, command),
                Event::Order(Order::Command(words))
                    if words.first().is_some_and(|it| it == "model") =>
                {
                    let done = self.viewer.as_mut().map(|it| it.set(&words[1..]));
                    let said = done.unwrap_or(Err("model works under gmod-rs model".into()));
                    let lines = said.unwrap_or_else(|problem| vec![problem]).into_iter();
                    lines.map(clip).map(Report::Print).for_each(report);
                }
                Event::Order(Order::Command(words)) => {
                    match self.recorder.as_mut().and_then(|it| it.gathered.as_mut()) {
                        Some(line) => line.push(words),
                        None => self.game.command(words, &mut self.scripts),
                    }
                }
                Event::Order(Order::Probe(Probe::Gather)) if let Some(it) = &mut self.recorder => {
                    it.gathered.get_or_insert_default();
                }
                Event::Order(Order::Probe(Probe::Aim { angles, hold })) => {
                    self.game.aim(angles, hold)
                }
                Event::Order(Order::Probe(Probe::Mark)) => {
                    report(Report::Deed(self.game.commands_made(), Deed::Mark));
                    let line = self.recorder.as_mut().and_then(|it| it.gathered.take());
                    for words in line.unwrap_or_default() {
                        self.game.command(words, &mut self.scripts);
                    }
                }
                Event::Order(Order::Download(order)) => {
                    self.remount();
                    self.survey.obey(order, &self.vfs);
                }
                Event::Order(Order::Quit) => return Ok(ControlFlow::Break(())),
                Event::Order(_) | Event::Screenshot(_) => {}
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn answer_keyframes(&mut self) {
        let now = self.worker.clock.now();
        if self.render.borrow_mut().peer.keyframe_due(now) {
            self.game.scene.start_over();
            self.game.desktop.start_over();
            self.commit();
        }
        if self.audio.keyframe_due(now) {
            self.game.lose_web_channels();
            for message in self.game.audio_keyframe() {
                self.audio.send(&message);
            }
        }
    }

    fn receive(&mut self) {
        let inputs = self.render.borrow_mut().receive();
        self.net.receive_into(&mut self.feed);
        let feed = self.feed.drain(..);
        self.audio.receive_into(&mut self.heard);
        self.heard
            .drain(..)
            .for_each(|message| self.game.hear_mixer(message));
        let answers = self.fetch.receive();
        // Requests wait in the game, not in the ring's backlog, whose limit would condemn fetch.
        self.game.follow_web(answers, self.fetch.backlog() == 0);
        if self.game.web.is_linked && self.fetch.doorbell().is_none() {
            self.game.link_web(false);
        }
        if !self.finished {
            let now = self.worker.clock.now();
            for input in inputs {
                if let Some(recorder) = &self.recorder {
                    recorder.input(&input, self.game.commands_made());
                }
                self.viewer.iter_mut().for_each(|it| it.input(&input));
                let is_taken = self.guests.borrow_mut().hear_input(&input, &mut self.game);
                if !is_taken && !self.game.offer_to_panels(&input, &mut self.scripts) {
                    self.game.input(input);
                }
            }
            // On average, half way through the sleep.
            let arrival = (self.feed_polled_at).map_or(now, |since| (since + now) / 2);
            for message in feed {
                let message = self.guests.borrow_mut().hear_net(message);
                self.game.receive(message, arrival, &mut self.scripts);
            }
        }
    }

    fn remount(&self) {
        let _busy = runtime::busy(Activity::Loading);
        self.vfs.remount(&self.worker.setup.mounts);
    }

    fn follow_mounts(&mut self) {
        let version = self.worker.setup.mounts.version;
        if std::mem::replace(&mut self.mounts_seen, version) != version {
            self.remount();
            self.game.drop_outdated_map(&self.vfs);
            self.game.retry_models();
        }
        self.survey.map_changes = self.survey.map_changes && !self.game.forget_map();
    }

    /// While the server is still being joined. An error is left for the level to meet.
    fn load_map_early(&mut self) {
        if self.game.has_server() && std::mem::take(&mut self.is_map_early) {
            self.game.drop_outdated_map(&self.vfs);
        }
        // The renderer's link comes with the first orders.
        let is_linked = self.render.borrow().peer.is_attached();
        let Some(name) = self.survey.next_map.take_if(|_| is_linked) else {
            return;
        };
        let exists = name.starts_with('/') || self.vfs.map_file(&name).is_ok();
        if exists && self.game.expect_map(&name) {
            self.commit();
            self.deliver();
            let _busy = runtime::busy(Activity::Loading);
            if let Ok(map) = self.meter.uncounted(|| open_map(&self.vfs, &name)) {
                self.game.set_map(map);
                self.is_map_early = true;
            }
        }
    }

    fn load_map(&mut self) {
        let Some(name) = self.game.missing_map().filter(|_| !self.finished) else {
            return;
        };
        let name = name.to_owned();
        // Told first, the renderer loads its part meanwhile.
        self.commit();
        let _busy = runtime::busy(Activity::Loading);
        match self.meter.uncounted(|| open_map(&self.vfs, &name)) {
            Ok(map) => self.game.set_map(map),
            Err(error) if !matches!(self.worker.setup.session, Session::Offline { .. }) => {
                tracing::error!("playing in an empty world, without the map {name}: {error}");
                self.game.set_map(Map::absent(&name));
            }
            Err(error) => self.finish(Err(format!("cannot load the map {name}: {error}"))),
        }
    }

    /// Runs the ticks and the frame that are due, and returns how long nothing will be.
    fn simulate(&mut self) -> Duration {
        if self.game.expect_models() {
            self.commit();
        }
        let now = self.worker.clock.now();
        self.game.advance(now, &mut self.scripts);
        if self.until_frame(now).is_zero() {
            // Commands must not wait for a slow frame.
            self.deliver();
            self.pacing.start_frame(now, self.fps_max());
            self.frame();
        }
        let now = self.worker.clock.now();
        if now >= self.next_world_report {
            self.next_world_report = now + WORLD_REPORT_INTERVAL;
            if !(self.told_world.as_ref()).is_some_and(|it| self.game.is_world(it.as_ref())) {
                report(Report::World(
                    self.told_world.insert(self.game.world()).clone(),
                ));
            }
        }
        let next_tick = self.game.next_tick().unwrap_or(Duration::MAX);
        self.until_frame(now).min(next_tick.saturating_sub(now))
    }

    fn is_playing(&self) -> bool {
        self.game.is_in_world() || self.viewer.is_some()
    }

    fn fps_max(&self) -> f32 {
        match self.is_playing() {
            true => self.game.convars.number("fps_max"),
            false => IDLE_FPS,
        }
    }

    fn until_frame(&mut self, now: Duration) -> Duration {
        let is_ready = self.render.borrow_mut().peer.is_caught_up();
        self.pacing.wait(now, self.fps_max(), is_ready)
    }

    fn frame(&mut self) {
        let is_drawn = !self.game.scene.is_congested();
        match &mut self.viewer {
            Some(viewer) => viewer.frame(&mut self.game),
            None => self.game.frame(&mut self.scripts),
        }
        (self.scripts.iter_mut()).for_each(|it| it.serve_guests(&mut self.game));
        let mut is_last = false;
        if self.is_playing() && is_drawn {
            self.meter.end_frame();
            self.frames_in_world += 1;
            let limit = self.worker.setup.frame_limit;
            is_last = limit.is_some_and(|limit| self.frames_in_world >= limit);
        }
        if is_last || self.render.borrow_mut().peer.is_caught_up() {
            self.commit();
        }
        if is_last {
            let verdict = match &self.scripts {
                Some(scripts) => scripts.verdict(),
                None if self.worker.setup.script.is_some() => Err("Lua is switched off".into()),
                None => Ok(()),
            };
            self.finish(verdict);
        }
    }

    fn testify(&mut self) {
        runtime::observe(|| Observation::Realm(self.game.audit()));
        if let Some(scripts) = self.scripts.as_mut().filter(|_| runtime::is_observed()) {
            scripts.show_health(&mut self.game);
        }
    }

    fn commit(&mut self) {
        let render = &mut self.render.borrow_mut().peer;
        self.game.scene.commit(|message| render.send(message));
        render.flush();
    }

    fn finish(&mut self, outcome: Result<(), String>) {
        self.finished = true;
        self.deliver();
        report(Report::World(self.game.world()));
        report(Report::Finished(outcome.map_err(clip)));
    }

    /// Empties the outbox. What is only of the moment is dropped while its reader lags.
    fn deliver(&mut self) {
        let outbox = &mut self.game.outbox;
        for message in outbox.net.drain(..) {
            if let (Some(recorder), ToNet::Move(command)) = (&mut self.recorder, &message) {
                recorder.command(command);
            }
            match message {
                ToNet::Move(_) | ToNet::Slow { .. } if self.net.backlog() > 0 => {}
                ToNet::Net { .. } if self.net.backlog() > NET_MESSAGE_BACKLOG => {
                    tracing::warn!("dropped a net message: scripts send them too fast");
                }
                _ => self.net.send(&message),
            }
        }
        for message in outbox.audio.drain(..) {
            if self.audio.backlog() == 0 || !message.is_fleeting() {
                self.audio.send(&message);
            }
            message.recycle();
        }
        if self.render.borrow().peer.backlog() == 0 {
            let render = &mut self.render.borrow_mut().peer;
            let (desktop, guests) = (&mut self.game.desktop, self.guests.borrow());
            let own = desktop.wishes;
            desktop.wishes = guests.wishes(own);
            let requests = desktop.take_requests();
            requests.for_each(|it| render.send(&shm_protocol::scene::ToRender::Desktop(it)));
            desktop.wishes = own;
        }
        (outbox.fetch.drain(..)).for_each(|message| self.fetch.send(&message));
        outbox.broker.drain(..).for_each(report);
        self.net.flush();
        self.render.borrow_mut().peer.flush();
        self.audio.flush();
        self.fetch.flush();
    }
}
