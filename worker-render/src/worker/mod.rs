//! The render worker's main thread: the broker's orders, the realm's ring and the window's events.

mod controls;
mod drawing;
mod front;
mod guests;
mod keymap;
mod mailbox;
mod notices;
mod stimulus;
mod window;

use std::fs::File;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use runtime::{Event, Peer, Worker};
use shm_protocol::control::Order;
use shm_protocol::input::Input;
use shm_protocol::link::Route;
use shm_protocol::menu::News;
use shm_protocol::observation::Probe;
use shm_protocol::scene::{Frame, ToRender};
use shm_protocol::setup::{Mode, Session};
use shm_protocol::status::Activity;

use crate::console::Console;
use crate::frame::{Detail, Overlay, Renderer};
use crate::gpu::target::Swapchain;
use crate::gpu::{self, Gpu};
use crate::loading::LoadingScreen;
use crate::overlay::Layout;
use crate::settings::Settings;
use controls::Controls;
use drawing::Output;
use front::Front;
use mailbox::{Display, Mailbox};
use notices::{FrameRate, Notices};
use window::Window;

/// SDL offers no descriptor to wait on, so the window's events are polled.
const INPUT_INTERVAL: Duration = Duration::from_millis(2);
/// How often the drawing thread is woken for the heartbeat, if nothing else happens.
const PULSE: Duration = Duration::from_millis(25);
/// After this long without a frame, the player is told.
const PATIENCE: Duration = Duration::from_secs(2);
const REDRAW_WHILE_LATE: Duration = Duration::from_millis(500);

type Realm = Peer<Input, ToRender>;

/// The render worker's main function.
pub fn run() -> Result<()> {
    let mut worker = Worker::start()?;
    let (window, gpu, output) = if worker.setup.headless {
        (None, Gpu::offscreen()?, Output::Offscreen(None))
    } else {
        let (window, instance) = (Window::open(worker.setup.size)?, gpu::instance());
        let surface = window.surface(&instance)?;
        let gpu = Gpu::open(&instance, Some(&surface))?;
        let swapchain = Swapchain::new(&gpu, surface)?;
        (Some(window), gpu, Output::Window(swapchain))
    };
    runtime::add(
        shm_protocol::status::Counter::IsSoftware,
        gpu.is_software().into(),
    );
    worker.seal()?;
    let detail = match worker.setup.mode {
        Mode::Normal | Mode::Safe => Detail::Full,
        Mode::Reduced => Detail::Reduced,
        Mode::Minimal => Detail::Minimal,
    };
    let mounts = worker.setup.mounts.clone();
    let limit = worker.setup.convars.megabytes("cache_assets_mb");
    let cache = (worker.setup.confinement.cache.as_ref())
        .map(|folder| cache::Cache::open(&folder.join(tier::folders::ASSETS), limit));
    let mailbox = &Mailbox::default();
    std::thread::scope(|scope| {
        let drawer = scope.spawn(move || {
            let loading = runtime::busy(Activity::Loading);
            let mut renderer = Renderer::new(&gpu, &mounts, detail, output.format())?;
            renderer.use_cache(cache.unwrap_or_default());
            drop(loading);
            drawing::run(gpu, output, renderer, mailbox)
        });
        let served = Desk::new(worker, window, mailbox).serve(|| !drawer.is_finished());
        mailbox.post(|mail| mail.quit = true);
        let drawn = drawer.join();
        served.and(drawn.unwrap_or_else(|_| Err(anyhow!("the drawing thread panicked"))))
    })
}

/// Whether the realm keeps up.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Feed {
    /// It has nothing to show, as before a map is loaded.
    Blank,
    Flowing,
    Late,
}

struct Desk<'a> {
    worker: Worker,
    realm: Realm,
    /// Kept from turn to turn for its memory.
    inbox: Vec<ToRender>,
    guests: guests::Guests,
    mailbox: &'a Mailbox,
    controls: Controls,
    console: Console,
    front: Front,
    loading: LoadingScreen,
    notices: Notices,
    frame_rate: FrameRate,
    display: Display,
    /// The revision of the convars that it was made from.
    convars_read: Option<u32>,
    only_material: String,
    feed: Feed,
    screenshots: Vec<File>,
    overlay_changed: bool,
    /// In lockstep nothing is drawn unless the scenario runner asks.
    must_draw: bool,
    last_frame: Instant,
    last_overlay: Instant,
    last_post: Instant,
    /// When the realm last asked for pixels, which it waits for.
    last_read: Option<Instant>,
}

impl<'a> Desk<'a> {
    fn new(worker: Worker, window: Option<Window>, mailbox: &'a Mailbox) -> Self {
        let console = Console {
            is_open: worker.setup.session == Session::Idle && window.is_none(),
            ..Console::default()
        };
        let now = Instant::now();
        Self {
            front: Front::new(&worker.setup),
            worker,
            realm: Peer::new(Route::Render),
            inbox: Vec::new(),
            guests: Default::default(),
            mailbox,
            controls: Controls::new(window),
            must_draw: false,
            console,
            loading: LoadingScreen::default(),
            notices: Notices::default(),
            frame_rate: FrameRate::new(),
            display: Display::default(),
            convars_read: None,
            only_material: String::new(),
            feed: Feed::Blank,
            screenshots: Vec::new(),
            overlay_changed: true,
            last_frame: now,
            last_overlay: now,
            last_post: now,
            last_read: None,
        }
    }

    fn serve(&mut self, is_drawing: impl Fn() -> bool) -> Result<()> {
        let mut map_mount = self.worker.setup.mounts.late.map.clone();
        while is_drawing() {
            let version = self.worker.setup.mounts.version;
            while let Some(event) = self.worker.next_event()? {
                match event {
                    Event::Attach(link) if let Route::Guest(id, _) = link.route => {
                        self.guests.attach(id, link, self.mailbox, self.display)?;
                    }
                    Event::Attach(link) => {
                        self.realm.attach(link)?;
                        self.mailbox.replies().clear();
                        self.controls.forget_wishes();
                    }
                    Event::Screenshot(file) => self.screenshots.push(file),
                    Event::Order(Order::Quit) => return Ok(()),
                    Event::Order(order) => self.obey(order),
                }
            }
            let mounts = &self.worker.setup.mounts;
            if mounts.version != version {
                let before = std::mem::replace(&mut map_mount, mounts.late.map.clone());
                self.mailbox.post(|mail| {
                    mail.unloads |= before.is_some() && before != map_mount;
                    (mail.mounts, mail.display) = (Some(mounts.clone()), self.display);
                });
            }
            self.send_input();
            let (now, is_late) = (
                self.worker.clock.now(),
                self.last_frame.elapsed() > PATIENCE / 2,
            );
            (self.guests).serve(self.mailbox, self.display, now, is_late);
            let is_full = self.mailbox.is_full();
            self.forward(is_full);
            while self.worker.is_in_lockstep() && is_drawing() && !self.mailbox.await_rest(PULSE) {}
            let is_urgent = self.controls.window.is_some()
                || runtime::is_observed()
                || is_full
                || self.realm.backlog() > 0
                || self.guests.is_urgent()
                || self.last_read.is_some_and(|it| it.elapsed() < PATIENCE);
            let doorbell = self.realm.doorbell().filter(|_| !is_full);
            let doorbells = self.guests.doorbells(self.mailbox).chain([doorbell]);
            (self.worker).wait_for(doorbells, if is_urgent { INPUT_INTERVAL } else { PULSE });
        }
        Ok(())
    }

    fn obey(&mut self, order: Order) {
        let always_shows = matches!(
            order,
            Order::Notice(_)
                | Order::ToggleConsole
                | Order::Loading(_)
                | Order::Menu(News::Recovery(_))
        );
        let menu = &mut self.front.menu;
        menu.hear(&order);
        match order {
            Order::Print(severity, text) => self.console.scrollback.print(severity, &text),
            Order::Notice(text) => self.notices.add(menu.language().relay(&text)),
            Order::Menu(News::Recovery(it)) => self.notices.add(menu.language().recovery(&it)),
            // The menu says the same, and for longer.
            Order::Menu(News::State(state)) if state.ending.is_some() && menu.is_open() => {
                self.notices.clear()
            }
            Order::Menu(News::Open(_)) => self.console.is_open = false,
            Order::Loading(state) => self.loading.state = Some(state),
            Order::Completions(names) => self.console.editor.learn(names),
            Order::ToggleConsole => self.console.is_open ^= true,
            Order::Probe(Probe::Draw) => self.must_draw = true,
            Order::Probe(Probe::Input(stimulus)) => self.controls.stimulate(stimulus),
            Order::LoseDevice => self.mailbox.post(|mail| mail.loses_device = true),
            Order::DumpTextures(wanted) => {
                let cache = self.worker.setup.confinement.cache.as_ref();
                let dump = cache.map(|cache| (cache.join("textures"), wanted));
                self.mailbox.post(|mail| mail.texture_dump = dump);
            }
            Order::ClearConsole => self.console.clear(),
            Order::ConVar(convar) => self.overlay_changed |= convar.name == "cl_showfps",
            _ => {}
        }
        self.overlay_changed |= always_shows || self.console.is_open;
    }

    fn send_input(&mut self) {
        let is_keyframe = self.realm.keyframe_due(self.worker.clock.now());
        if is_keyframe {
            self.controls.release_all(&mut self.realm);
        }
        if let Some(window) = &mut self.controls.window {
            window.set_fullscreen(self.worker.setup.convars.is_on("mat_fullscreen"));
        }
        self.controls.is_realm_late = self.feed == Feed::Late;
        let menu = &mut self.front.menu;
        self.overlay_changed |=
            (self.controls).pump(&mut self.console, &mut self.loading, menu, &mut self.realm);
        let setup = &self.worker.setup;
        let window = self.controls.window.as_ref();
        let revision = Some(setup.convars.revision());
        let mut display = Display {
            size: window.map_or(setup.size, Window::size),
            scale: window.map_or(1.0, Window::scale),
            own_pace: window.and_then(Window::own_pace),
            ..self.display
        };
        if std::mem::replace(&mut self.convars_read, revision) != revision {
            display.vsync = setup.convars.is_on("mat_vsync");
            display.settings = Some(Settings::from_convars(&setup.convars));
            display.budget = Some(draw_list::Budget::from_convars(&setup.convars));
            display.guest_budget = draw_list::Budget::for_guests(&setup.convars);
        }
        if is_keyframe || display.size != self.display.size {
            self.realm.send(&Input::Screen(display.size));
        }
        self.overlay_changed |= std::mem::replace(&mut self.display, display) != display;
        for part in self.mailbox.replies().drain(..) {
            self.realm.send(&Input::Pixels(part));
        }
        self.realm.flush();
    }

    /// Passes what is in the ring, and whatever else has changed, to the drawing thread.
    fn forward(&mut self, is_full: bool) {
        let mut messages = std::mem::take(&mut self.inbox);
        if is_full && self.screenshots.is_empty() {
            // The delay is not the realm's.
            self.last_frame = Instant::now();
        } else {
            self.realm.receive_into(&mut messages);
        }
        for message in &messages {
            if let ToRender::Desktop(request) = message {
                self.overlay_changed |=
                    self.controls
                        .grant(request, &mut self.console, &mut self.front.menu);
            }
        }
        if messages
            .iter()
            .any(|it| matches!(it, ToRender::Read { .. }))
        {
            self.last_read = Some(Instant::now());
        }
        self.watch_clocks(messages.iter().rev().find_map(|message| match message {
            ToRender::Frame(frame) => Some(frame),
            _ => None,
        }));
        if self.front.menu.is_open() {
            (self.front.menu).set_notices(self.notices.texts().map(String::from).collect());
        }
        let menu = (self.front).tend(
            self.display,
            self.console.is_open,
            &self.worker.setup.mounts,
        );
        self.overlay_changed |= menu.is_some();
        let overlay = std::mem::take(&mut self.overlay_changed).then(|| self.overlay());
        let has_news = overlay.is_some() || !messages.is_empty() || !self.screenshots.is_empty();
        let must_draw = std::mem::take(&mut self.must_draw);
        if !has_news && !must_draw && self.last_post.elapsed() < PULSE {
            self.inbox = messages;
            return;
        }
        self.last_post = Instant::now();
        self.mailbox.post(|mail| {
            let was_due = mail.redraw;
            messages.drain(..).for_each(|message| mail.add(message));
            // With no game the menu covers the realm's frames, which keep coming.
            let is_covered = self.front.is_opaque();
            mail.redraw &= was_due || !is_covered;
            if overlay.is_some() {
                (mail.overlay, mail.redraw) = (overlay, true);
            }
            mail.menu = menu.or(mail.menu.take());
            mail.screenshots.append(&mut self.screenshots);
            mail.display = self.display;
            let only = self.worker.setup.convars.text("mat_only");
            if only != self.only_material {
                only.clone_into(&mut self.only_material);
                mail.only_material = Some(only.into());
            }
            mail.redraw = must_draw || mail.redraw && !self.worker.is_in_lockstep();
        });
        self.inbox = messages;
    }

    fn watch_clocks(&mut self, newest: Option<&Frame>) {
        let before = self.feed;
        if let Some(frame) = newest {
            let is_blank = frame.views.iter().all(|view| view.commands.is_empty());
            self.feed = if is_blank { Feed::Blank } else { Feed::Flowing };
            self.last_frame = Instant::now();
        } else if self.feed == Feed::Flowing && self.last_frame.elapsed() > PATIENCE {
            self.feed = Feed::Late;
        }
        let has_rate = (self.frame_rate).update(self.mailbox.frames_presented.load(Relaxed));
        self.overlay_changed |= self.notices.expire()
            || self.feed != before
            || self.feed == Feed::Late && self.last_overlay.elapsed() > REDRAW_WHILE_LATE
            || has_rate && self.worker.setup.convars.is_on("cl_showfps");
    }

    fn overlay(&mut self) -> Overlay {
        self.last_overlay = Instant::now();
        let mut layout = Layout::new(self.display.size).scaled(self.display.scale);
        let menu = &self.front.menu;
        layout.language = menu.language();
        if self.feed == Feed::Blank {
            let hint = match menu.facts().is_playing() {
                _ if self.loading.is_up() => "",
                true => "Loading…",
                false => "Source RS. Press ~ for the console.",
            };
            layout.curtain(&menu.language().relay(hint));
        }
        self.loading.draw(&mut layout);
        let late =
            (self.feed == Feed::Late).then(|| menu.language().relay("Waiting for the game…"));
        if !menu.is_open() || self.console.is_open {
            layout.notices(late.as_deref().into_iter().chain(self.notices.texts()));
        }
        if self.console.is_open {
            self.console.draw(&mut layout);
        }
        if self.worker.setup.convars.is_on("cl_showfps") {
            layout.frame_rate(self.frame_rate.per_second);
        }
        layout.finish()
    }
}
