//! The life of the realm's Lua: its boot, what runs at each cue, and its end.

use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::{Context, Result};
use game::{Cue, Game, Scripts};
use protocol::gmod::{LuaHash, MAX_SOURCE_BYTES, lua_hash};
use runtime::Suspect;
use shm_protocol::control::Report;
use shm_protocol::feed::{Event, Variable};
use shm_protocol::guest::FromGuest;
use shm_protocol::observation::Observation;
use shm_protocol::setup::{Mode, Script, Session, Setup, Storage};
use shm_protocol::status::Counter;
use tier::clock::Clock;
use vfs::Vfs;

use crate::cache::LuaCache;
use crate::files::ScriptFiles;
use crate::guests::News;
use crate::natives::net::Incoming;
use crate::natives::{Host, file, sql};
use crate::profile;
use crate::vm::Vm;

/// What errors call the source that a server sends to be run.
const SENT_LUA: &str = "LuaCmd";
const OWNER_COMMANDS: [&str; 5] = [
    "owners",
    "owners_panel",
    "owner_allow",
    "owner_block",
    "owner_restart",
];

pub(crate) struct LuaScripts {
    files: ScriptFiles,
    pub renderer: crate::renderer::Shared,
    pub guests: crate::guests::Shared,
    pub cache: Option<LuaCache>,
    pub storage: Option<Storage>,
    server: Option<std::net::SocketAddr>,
    clock: Clock,
    seed: u32,
    pub report: fn(Report),
    /// The script of `lua run`, until it has run.
    trial: Option<Script>,
    has_trial: bool,
    verdict: Result<(), String>,
    watchdog_checked: bool,
    /// Since the profile began.
    frames: u64,
    /// `None` between levels.
    pub vm: Option<Vm>,
}

impl LuaScripts {
    /// `None` if the realm is to run without Lua.
    pub fn for_worker(setup: &Setup, vfs: &Rc<Vfs>, clock: Clock) -> Option<Self> {
        (setup.mode < Mode::Minimal).then(|| {
            let mut files = ScriptFiles::new(Rc::clone(vfs), setup.mode < Mode::Reduced);
            files.is_replay = setup.session == Session::Replay;
            (files.guest, files.isolated) = (setup.guest.clone(), setup.isolated.clone());
            let limit = setup.convars.megabytes("cache_lua_mb");
            Self {
                seed: setup.seed as u32,
                cache: (setup.confinement.cache.as_deref()).map(|it| LuaCache::new(it, limit)),
                storage: setup.confinement.storage.clone(),
                server: setup.server,
                ..Self::new(files, setup.script.clone(), clock, runtime::report)
            }
        })
    }

    pub fn new(
        files: ScriptFiles,
        trial: Option<Script>,
        clock: Clock,
        report: fn(Report),
    ) -> Self {
        Self {
            files,
            renderer: Default::default(),
            guests: Default::default(),
            cache: None,
            storage: None,
            server: None,
            clock,
            seed: 0,
            report,
            has_trial: trial.is_some(),
            trial,
            verdict: Ok(()),
            watchdog_checked: false,
            frames: 0,
            vm: None,
        }
    }

    /// Whether the script of `lua run` has done well so far.
    pub fn verdict(&self) -> Result<(), String> {
        self.verdict.clone()
    }

    /// Has Lua show the scenario runner what a HUD would get.
    pub fn show_health(&mut self, game: &mut Game) {
        if let Some(vm) = &self.vm
            && let Err(error) = (vm.fire(game, "on_audit", ())).and_then(|()| self.recover(game))
        {
            tracing::warn!("Lua cannot be audited: {error:#}");
        }
    }

    /// Calls a function of the engine's Lua, as a cue would.
    pub fn tell(&mut self, event: &str, arguments: impl mlua::IntoLuaMulti, game: &mut Game) {
        self.guarded(false, game, |this, game| {
            (this.vm.as_ref()).map_or(Ok(()), |vm| vm.fire(game, event, arguments))
        });
    }

    /// After each frame of the game realm.
    pub fn serve_guests(&mut self, game: &mut Game) {
        let all = self.guests.borrow_mut().serve(game, &self.files);
        for (id, news) in all {
            let id = id.number();
            match news {
                News::Gone => self.tell("on_guest_gone", id, game),
                News::Said(FromGuest::Message(bytes)) => {
                    self.tell("on_guest_message", (id, mlua::BString::from(bytes)), game);
                }
                News::Said(FromGuest::Net { data, reliable }) => {
                    let bytes = mlua::BString::from(data.bytes);
                    self.tell("on_guest_net", (id, bytes, data.length, reliable), game);
                }
                News::Said(_) => {}
            }
        }
    }

    fn condemn(&mut self, reason: String) {
        if self.has_trial && self.verdict.is_ok() {
            self.verdict = Err(reason);
        }
    }

    pub fn new_vm(&self, barred: Vec<String>, report: fn(Report), game: &mut Game) -> Result<Vm> {
        let mut files = self.files.clone();
        files.barred = barred;
        let mut host = Host::new(files, self.clock.clone());
        host.renderer = Rc::clone(&self.renderer);
        host.guests = Rc::clone(&self.guests);
        host.disk = file::Files::new(self.storage.clone());
        host.database = sql::Database::new(self.storage.clone().map(|it| it.settings));
        host.server = self.server;
        Vm::new(host, report, self.seed, game)
    }

    fn boot(&mut self, barred: Vec<String>, game: &mut Game) -> Result<()> {
        if let Some(old) = self.vm.take() {
            old.fire(game, "run_stage", "shutdown")?;
        }
        self.guests.borrow_mut().dismiss_all(self.report);
        if !self.watchdog_checked {
            self.new_vm(Vec::new(), drop, game)?.check_watchdog(game)?;
            self.watchdog_checked = true;
        }
        let vm = self.new_vm(barred, self.report, game)?;
        let vm = self.vm.insert(vm);
        vm.host().files.gather(game);
        vm.owners().is_booting.set(true);
        let has_games_lua = vm.host().files.has_games_lua();
        if !has_games_lua {
            vm.run_prelude("base/", game)?;
            runtime::count(Counter::LuaFilesLoaded);
        }
        vm.fire(game, "load_library", has_games_lua)?;
        vm.fire(game, "load_scripts", has_games_lua)?;
        // Addons such as ULX count on having what was sent during the signon by InitPostEntity.
        for event in game.take_script_messages() {
            hear_server(vm, &event, game)?;
        }
        vm.fire(game, "enter_level", ())?;
        vm.owners().is_booting.set(false);
        (self.files.preprocessed, vm.host().files.preprocessed) = Default::default();
        vm.owners().reset_profile();
        self.frames = 0;
        Ok(())
    }

    fn show_profile(&mut self, arguments: &[String]) {
        let Some(owners) = self.vm.as_ref().map(Vm::owners) else {
            return;
        };
        let lines = match arguments {
            [] => profile::table(owners.usage(), false, self.frames),
            [word] if word == "files" => profile::table(owners.usage(), true, self.frames),
            [word] if word == "reset" => {
                self.frames = 0;
                return owners.reset_profile();
            }
            _ => vec!["usage: lua_profile [files|reset]".to_owned()],
        };
        lines.into_iter().map(Report::Print).for_each(self.report);
    }

    fn run_trial(&mut self, game: &mut Game) -> Result<()> {
        let (Some(vm), Some(Script { name, source })) = (&self.vm, self.trial.take()) else {
            return Ok(());
        };
        let Some(suspect) = Suspect::admit(&name, &source) else {
            self.condemn(format!("{name} was stopped, and is quarantined"));
            return Ok(());
        };
        runtime::count(Counter::LuaFilesLoaded);
        run_source(vm, &name, &source, Some(suspect), game)
    }

    fn take_cue(&mut self, cue: Cue<'_>, game: &mut Game) -> Result<()> {
        match (cue, &self.vm) {
            (Cue::Boot, _) => {
                self.boot(Vec::new(), game)?;
                self.recover(game)?;
                self.run_trial(game)
            }
            (_, None) => Ok(()),
            (Cue::Movement(cue), Some(vm)) => crate::natives::movement::cue(vm, cue, game),
            (Cue::Entities(notices), Some(vm)) => {
                vm.host().entities.notices = notices.iter().cloned().collect();
                vm.fire(game, "on_entities", ())
            }
            (Cue::Animation(cue), Some(vm)) => crate::natives::sequences::cue(vm, cue, game),
            (Cue::ShutDown, Some(vm)) => vm.fire(game, "on_shutdown", ()),
            (Cue::Tick, Some(vm)) => vm.fire(game, "on_tick", ()),
            (Cue::Think, Some(vm)) => {
                self.frames += 1;
                vm.host().tally.begin_frame();
                vm.fire(game, "on_think", ())
            }
            (Cue::Draw(stage), Some(vm)) => vm.fire(game, "on_stage", stage as u8 + 1),
            (Cue::Weapons(cue), Some(vm)) => crate::natives::weapon::cue(vm, cue, game),
            (Cue::Chat(line), Some(vm)) => vm.fire(game, "on_chat", line),
            (Cue::Layer(layer), Some(vm)) => vm.fire(game, "on_layer", layer as u8 + 1),
            (Cue::Command([name, text @ ..]), Some(vm)) if OWNER_COMMANDS.contains(&&**name) => {
                vm.fire(game, "on_owners_command", (&**name, text.join(" ")))
            }
            (Cue::Server(event), Some(vm)) => hear_server(vm, event, game),
            (Cue::Input(input), Some(vm)) => crate::natives::input::cue(vm, input, game),
            (Cue::Command([name, text @ ..]), Some(vm)) if name == "vgui_point" => {
                vm.fire(game, "on_point", text.join(" "))
            }
            (Cue::Command([name, arguments @ ..]), _) if name == "lua_profile" => {
                self.show_profile(arguments);
                Ok(())
            }
            (Cue::Command(words), Some(vm)) => vm.fire(game, "on_command", words),
            (Cue::Run(code), Some(vm)) => {
                run_source(vm, "lua_run_cl", code.as_bytes(), None, game)?;
                runtime::observe(|| Observation::Ran);
                Ok(())
            }
        }
    }

    /// Collects what the last cue left, and starts again without a script whose memory cannot be
    /// freed. Each round bars one more script, so this ends.
    fn recover(&mut self, game: &mut Game) -> Result<()> {
        while let Some(vm) = &self.vm {
            vm.owners().end_cue();
            vm.host().flush(self.report);
            let mut barred = Vec::new();
            let is_clogged = vm.is_clogged(game)?;
            if is_clogged {
                barred = vm.owners().disabled_files();
                barred.append(&mut vm.host().files.barred);
            }
            if let Some(reason) = vm.owners().take_verdict() {
                self.condemn(reason);
            }
            if !is_clogged {
                break;
            }
            tracing::warn!("restarting Lua, to free the memory of a stopped script");
            self.boot(barred, game)?;
        }
        Ok(())
    }
}

fn hear_server(vm: &Vm, event: &Event, game: &mut Game) -> Result<()> {
    match event {
        Event::Net(data) => {
            vm.host().net.incoming = Some(Incoming::new(data));
            let outcome = vm.fire(game, "on_net_message", data.length);
            vm.host().net.incoming = None;
            outcome
        }
        Event::UserMessage { name, data } if name == "LuaUserMessage" => {
            vm.host().net.incoming = Some(Incoming::new(data));
            let outcome = vm.fire(game, "on_user_message", ());
            vm.host().net.incoming = None;
            outcome
        }
        // Some builds send source to run in this way.
        Event::UserMessage { name, data } if name == "LuaCmd" => {
            let source = data.bytes.split(|&it| it == 0).next().unwrap_or_default();
            hear_server(vm, &Event::RunLua(source.into()), game)
        }
        Event::Game { name, fields } => {
            let (mut texts, mut numbers) = (BTreeMap::new(), BTreeMap::new());
            for (key, value) in fields {
                match *value {
                    Variable::Text(ref text) => {
                        drop(texts.insert(&**key, mlua::BString::from(&**text)))
                    }
                    Variable::Float(float) => drop(numbers.insert(&**key, f64::from(float))),
                    Variable::Int(int) => drop(numbers.insert(key, int.into())),
                    Variable::Bool(flag) => drop(numbers.insert(key, u8::from(flag).into())),
                    _ => {}
                }
            }
            vm.fire(game, "on_game_event", (&**name, texts, numbers))
        }
        Event::RunLua(source) if vm.host().files.with_addons => {
            // There is no end to these, so they share one owner.
            let known = vm.host().net.command_owner;
            let owner = known.or_else(|| vm.owners().add(SENT_LUA, None, false));
            vm.host().net.command_owner = owner;
            let owner = owner.context("too many scripts have run")?.index();
            vm.fire(
                game,
                "on_source",
                (owner, SENT_LUA, mlua::BString::from(&**source)),
            )
        }
        Event::LuaRefreshed { path, .. } if vm.host().files.with_addons => {
            vm.host().files.tree.add_from_server(path, None);
            let name = vm.host().files.has_run(path);
            name.map_or(Ok(()), |name| vm.fire(game, "on_refresh", name))
        }
        _ => Ok(()),
    }
}

/// Runs code that is in no mount. Only the script of `lua run` comes with a suspect.
fn run_source(
    vm: &Vm,
    name: &str,
    source: &[u8],
    suspect: Option<Suspect>,
    game: &mut Game,
) -> Result<()> {
    let owner = vm.owners().add(name, suspect, suspect.is_some());
    let owner = owner.context("too many scripts have run")?.index();
    let source = mlua::BString::from(source);
    vm.fire(game, "on_source", (owner, name, source))
}

impl LuaScripts {
    /// Tidies up after `work`, and goes on without Lua if it fails or `is_last`.
    fn guarded(
        &mut self,
        is_last: bool,
        game: &mut Game,
        work: impl FnOnce(&mut Self, &mut Game) -> Result<()>,
    ) {
        let scope = game.scene.begin_scope();
        let outcome = work(self, game).and_then(|()| self.recover(game));
        game.scene.end_scope(scope);
        self.vm.iter().for_each(|vm| vm.host().pen.unfade());
        if let Err(error) = &outcome {
            tracing::error!("going on without Lua: {error:#}");
            self.condemn(format!("{error:#}"));
        }
        if outcome.is_err() || is_last {
            self.vm = None;
            self.guests.borrow_mut().dismiss_all(self.report);
            game.follow_panels(Default::default(), false);
        }
    }
}

impl Scripts for LuaScripts {
    fn run(&mut self, cue: Cue<'_>, game: &mut Game) {
        self.guarded(cue == Cue::ShutDown, game, |this, game| {
            this.take_cue(cue, game)
        });
    }

    fn expect_scripts(&mut self, hashes: &[LuaHash]) {
        let found = self.cache.as_ref().and_then(|it| it.read_all(hashes));
        self.files.preprocessed = Rc::new(found.unwrap_or_default());
    }

    fn find_script(&mut self, paths: &[&str], hash: &LuaHash) -> Option<Vec<u8>> {
        runtime::beat();
        let cached = self.files.preprocessed.source(hash).map(Vec::from);
        let cached = cached.or_else(|| self.cache.as_ref()?.read(hash));
        cached.or_else(|| {
            let files = paths.iter().filter_map(|path| self.files.vfs.file(path));
            let files = files.filter(|file| file.size() <= MAX_SOURCE_BYTES as u64);
            let mut sources = files.filter_map(|file| file.read().ok());
            Some(sources.find(|source| lua_hash(source) == *hash)?.to_vec())
        })
    }

    fn store_script(&mut self, source: &[u8], hash: &LuaHash) {
        runtime::beat();
        self.cache
            .iter()
            .for_each(|cache| cache.write(source, hash));
    }
}
