//! Starts sessions and workers, and tells a new worker all that the broker holds for it.

use std::os::fd::AsFd;

use shm_protocol::control::Order;
use shm_protocol::observation::Scrutiny;
use shm_protocol::setup::{Confinement, Role, Setup, Storage, descriptor};
use tier::convars::{ConVar, ConVars, Flags};

use crate::Target;
use crate::main_loop::Broker;
use crate::session::{Session, needs_lookup};
use crate::supervisor::Death;

/// The most orders that wait for a role's next process.
const HELD_LIMIT: usize = 256;
const NAMES_PER_ORDER: usize = 200;

impl Broker {
    /// Ends the session and begins another. Only the renderer carries over.
    pub fn play(&mut self, target: Target) -> Result<(), String> {
        if self.scrutiny.has_tap() && target != Target::Nothing && target != self.launch.target {
            return Err("a scenario cannot go to another server or map".into());
        }
        self.next_session = None;
        if let Target::Server(address) = &target
            && needs_lookup(address)
        {
            self.menu.sought.clone_from(address);
            // A resolver can take half a minute, and the workers must be watched meanwhile.
            let lookup = std::thread::Builder::new().spawn(|| Session::open(target));
            self.next_session = Some(lookup.map_err(|error| error.to_string())?);
        } else {
            self.switch_to(Session::open(target).map_err(|error| format!("{error:#}"))?);
        }
        Ok(())
    }

    pub fn finish_lookup(&mut self) {
        let finished = self.next_session.take_if(|lookup| lookup.is_finished());
        match finished.and_then(|lookup| lookup.join().ok()) {
            Some(Ok(session)) => self.switch_to(session),
            Some(Err(error)) => {
                self.explain_failure(format!("{error:#}"), Some(self.menu.sought.clone()));
            }
            None => {}
        }
    }

    fn switch_to(&mut self, session: Session) {
        self.end_recording(Some("another game began"));
        self.session = session;
        self.is_first_session = false;
        self.console.end_session();
        self.menu.take_up_password(&self.session.target);
        self.guests.commands.clear();
        self.held.retain(|(role, _)| *role == Role::Render);
        self.begin_session();
    }

    pub fn begin_session(&mut self) {
        if self.session.target != Target::Nothing {
            self.last_target = self.session.target.clone();
        }
        self.session.is_simulated = self.scrutiny.has_tap();
        self.quarantine.scope = self.session.quarantine_scope();
        self.menu.begin_session();
        self.reset_downloads();
        self.dismiss_guests();
        self.workers
            .send(Role::Render, &Order::Quarantine(self.quarantine.hashes()));
        for role in [Role::Net, Role::Game, Role::Audio] {
            self.workers.replace(role);
        }
        match self.session.target {
            Target::Practice(_) => self.workers.replace(Role::Practice),
            _ => self.workers.stop(Role::Practice),
        }
    }

    /// For orders that a setup does not replay.
    pub fn send_or_hold(&mut self, role: Role, order: Order) {
        match self.workers.process(role) {
            Some(process) => process.send(&order),
            None if self.held.len() < HELD_LIMIT => self.held.push((role, order)),
            None => {}
        }
    }

    pub fn share_convar(&mut self, name: &str) {
        let Some(convar) = self.console.variables.copy(name) else {
            return;
        };
        if name == "password" {
            self.menu.forget_password();
        }
        let order = Order::ConVar(convar.clone());
        for role in Role::every().filter(|&role| may_see(role, &convar)) {
            self.workers.send(role, &order);
        }
    }

    pub fn start_due_workers(&mut self) {
        for role in self.workers.due() {
            match self.start_worker(role) {
                Ok(()) => self.catch_up(role),
                Err(error) => self.on_death(role, &Death::Failed(format!("{error:#}"))),
            }
        }
    }

    fn start_worker(&mut self, role: Role) -> anyhow::Result<()> {
        let (socket, file) = (self.session.socket(role), self.file_for(role)?);
        let mut given = Vec::from_iter(socket.map(|socket| (socket.as_fd(), descriptor::SOCKET)));
        given.extend(file.iter().map(|(file, number)| (file.as_fd(), *number)));
        self.workers.start(&self.setup(role), &given)
    }

    fn setup(&self, role: Role) -> Setup {
        let (launch, variables) = (&self.launch, &self.console.variables);
        let mut convars = ConVars::default();
        let copies = variables
            .iter()
            .filter_map(|(name, _)| variables.copy(name));
        copies
            .filter(|convar| may_see(role, convar))
            .for_each(|convar| convars.set(convar));
        if role == Role::Net
            && let Some(typed) = self.menu.password_for(&self.session.target)
            && let Some(mut convar) = variables.copy("password")
        {
            typed.clone_into(&mut convar.value);
            convars.set(convar);
        }
        if matches!(role, Role::Game | Role::Guest(_)) {
            variables.dormant().for_each(|convar| convars.set(convar));
        }
        let mut mounts = launch.mounts.clone();
        let data = self.storage(role).data;
        mounts.data = Some(data).filter(|it| std::fs::create_dir_all(it).is_ok());
        mounts.roots.extend(mounts.data.clone());
        if role == Role::Game {
            let folder = Some(launch.folders.preprocessed_lua());
            (mounts.roots).extend(folder.filter(|it| std::fs::create_dir_all(it).is_ok()));
        }
        let made = self.workers.slot(Role::Game).frames();
        Setup {
            role,
            mode: self.workers.slot(role).record.mode,
            session: self.session.for_workers(),
            server: self.session.server_address(),
            confinement: self.confinement(role),
            mounts,
            convars,
            send_tables: match role {
                Role::Net => crate::stored_send_tables(&launch.folders),
                _ => Default::default(),
            },
            quarantine: self.quarantine.hashes(),
            seed: self.seed,
            scrutiny: match self.scrutiny {
                Scrutiny::Lockstep(_) => Scrutiny::Lockstep(self.workers.clock.now()),
                other => other,
            },
            headless: launch.headless,
            size: launch.size,
            frame_limit: launch.frames.map(|limit| limit.saturating_sub(made).max(1)),
            script: launch.script.clone().filter(|_| role == Role::Game),
            practice: match &self.session.target {
                Target::Practice(scene) => Some(scene.clone()),
                _ => None,
            },
            guest: self.guests.of(role).cloned(),
            isolated: self.isolation.addons().map(String::from).collect(),
        }
    }

    fn storage(&self, role: Role) -> Storage {
        let folders = &self.launch.folders;
        match self.guests.of(role) {
            Some(guest) => crate::guests::storage(guest, folders),
            None => Storage {
                data: folders.data(),
                settings: folders.settings(),
            },
        }
    }

    fn confinement(&self, role: Role) -> Confinement {
        let folders = &self.launch.folders;
        let convar = format!("sandbox_allow_{}", role.name());
        let mut extra_calls = Vec::new();
        // A script can create a convar of any name, so only built-in ones are heeded.
        if matches!(role, Role::Render | Role::Audio) {
            for call in self
                .console
                .variables
                .text(&convar)
                .replace(',', " ")
                .split_whitespace()
            {
                if sandbox::is_call(call) {
                    tracing::warn!("{convar} allows the system call {call}");
                    extra_calls.push(call.to_owned());
                } else {
                    tracing::warn!("{convar} names {call}, which is not a system call");
                }
            }
        }
        let cache = match role {
            Role::Render => Some(folders.render_cache()),
            Role::Game => Some(folders.lua_cache()),
            Role::Fetch => Some(self.staging_folder()),
            _ => None,
        };
        let Storage { data, settings } = self.storage(role);
        let can_store = matches!(role, Role::Game | Role::Guest(_))
            && (std::fs::create_dir_all(&data).and_then(|()| std::fs::create_dir_all(&settings)))
                .inspect_err(|error| tracing::warn!("scripts cannot save anything: {error}"))
                .is_ok();
        Confinement {
            enabled: self.launch.sandbox,
            private: vec![
                folders.config.clone(),
                folders.logs.clone(),
                folders.run.clone(),
            ],
            cache: cache.filter(|cache| std::fs::create_dir_all(cache).is_ok()),
            storage: can_store.then_some(Storage { data, settings }),
            extra_calls,
        }
    }

    fn catch_up(&mut self, role: Role) {
        self.resume_downloads(role);
        let mut orders = Vec::new();
        if role == Role::Net {
            orders.extend(self.resume_replay());
        }
        if matches!(role, Role::Game | Role::Guest(_) | Role::Render) {
            let binds = self.console.binds.commands.iter();
            orders.extend(binds.map(|(&key, command)| Order::Bind(key, command.clone())));
        }
        if role == Role::Render {
            let names = self.console.names();
            orders.extend(
                names
                    .chunks(NAMES_PER_ORDER)
                    .map(|names| Order::Completions(names.to_vec())),
            );
            orders.extend(self.scrollback.iter().cloned());
        }
        orders.extend(
            self.held
                .extract_if(.., |(owner, _)| *owner == role)
                .map(|(_, order)| order),
        );
        orders
            .iter()
            .for_each(|order| self.workers.send(role, order));
    }
}

/// Net needs the password. No other private value leaves the broker.
fn may_see(role: Role, convar: &ConVar) -> bool {
    !convar.flags.contains(Flags::PRIVATE) || role == Role::Net && convar.name == "password"
}
