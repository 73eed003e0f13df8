//! The server browser's lists. Nothing is read, looked up or sent until the player opens one.

mod bookmarks;
mod commands;
mod lan;
mod listing;
mod question;
mod reader;
mod saved;
mod survey;

use std::collections::BTreeSet;
use std::net::{SocketAddr, SocketAddrV4};
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use nix::poll::PollFd;
use shm_protocol::browser::{List, NAME_BYTES, News, Player, Request, Row, State, address};
use shm_protocol::control::Order;
use shm_protocol::setup::Role;
use shm_protocol::steam::ListedServer;
use tier::text::plain;

use crate::main_loop::Broker;
use listing::Listing;
use question::Topic;
use survey::{Finding, Survey};

/// Rows' addresses, each with what its name resolved to.
type Lookups = Receiver<(String, Option<SocketAddrV4>)>;

pub struct Browser {
    /// In the order of [`List::ALL`].
    lists: [Listing; 4],
    lookups: [Option<Lookups>; 4],
    favourites: BTreeSet<String>,
    survey: Option<Survey>,
    /// The list that the window last opened.
    shown: Option<List>,
    /// The row whose players the window waits for.
    inspected: Option<(String, SocketAddrV4)>,
    waiters: Vec<commands::Waiter>,
    has_new_names: bool,
}

impl Default for Browser {
    fn default() -> Self {
        Self {
            lists: List::ALL.map(Listing::new),
            lookups: Default::default(),
            favourites: BTreeSet::new(),
            survey: None,
            shown: None,
            inspected: None,
            waiters: Vec::new(),
            has_new_names: false,
        }
    }
}

impl Browser {
    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        self.survey.iter().flat_map(Survey::interests)
    }

    fn list(&mut self, list: List) -> &mut Listing {
        &mut self.lists[list as usize]
    }

    /// Stops asking about the list that the window showed, unless the console waits for it too.
    pub fn leave(&mut self) {
        if let Some(left) = self.shown.filter(|&list| !self.is_awaited(list)) {
            self.list(left).give_up();
            if left == List::Lan {
                self.survey.iter_mut().for_each(Survey::stop_calling);
            }
            let is_wanted = |server| self.lists.iter().any(|it| it.awaits(server));
            self.survey
                .iter_mut()
                .for_each(|it| it.keep_only(is_wanted));
        }
    }

    fn target(&self, address: &str) -> Option<SocketAddrV4> {
        let listed = self.lists.iter().find_map(|list| list.target(address));
        listed.or_else(|| address.parse().ok())
    }
}

impl Broker {
    pub fn on_browser(&mut self, request: Request) {
        let outcome = match request {
            Request::Open(list) => {
                if self.browser.shown != Some(list) {
                    self.browser.leave();
                }
                self.browser.shown = Some(list);
                self.refresh_list(list);
                Ok(())
            }
            Request::Players(text) => {
                let address = address(&text).unwrap_or_default();
                match self.ask_for_players(&address) {
                    Ok(target) => self.browser.inspected = Some((address, target)),
                    Err(_) => self.tell_browser(News::Players(address, None)),
                }
                Ok(())
            }
            Request::Favourite(text, is_wanted) => self.set_favourite(&text, is_wanted).map(drop),
            Request::ClearHistory => self.clear_history(),
        };
        outcome.unwrap_or_else(|error| self.notify(error));
    }

    fn tell_browser(&mut self, news: News) {
        self.workers.send(Role::Render, &Order::Browser(news));
    }

    fn server_survey(&mut self) -> Result<&mut Survey, String> {
        let survey = match self.browser.survey.take() {
            Some(survey) => survey,
            None => Survey::new(self.launch.program.clone(), self.launch.sandbox)
                .map_err(|error| format!("cannot open a socket: {error}"))?,
        };
        Ok(self.browser.survey.insert(survey))
    }

    /// One that is under way goes on.
    fn refresh_list(&mut self, list: List) {
        if self.browser.list(list).is_busy() {
            return self.browser.list(list).retell();
        }
        *self.browser.list(list) = Listing::new(list);
        let favourites = self.saved(List::Favourites).read().unwrap_or_default();
        self.browser.favourites = favourites
            .iter()
            .filter_map(|it| address(&it.address))
            .collect();
        let begun = match list {
            List::Favourites | List::History => self.list_saved(list),
            List::Lan => self.list_neighbours(),
            List::Internet => {
                self.browser.list(list).is_searching = true;
                self.want_servers();
                Ok(())
            }
        };
        if let Err(problem) = begun {
            self.browser.list(list).problem = Some(problem);
        }
    }

    /// Adds the file's servers that are not listed yet.
    fn list_saved(&mut self, list: List) -> Result<(), String> {
        let mut names = Vec::new();
        for server in self.saved(list).read()?.into_iter().take(saved::LIMIT) {
            let Some(address) = address(&server.address) else {
                continue;
            };
            let row = Row {
                name: plain(&server.name, NAME_BYTES),
                joined: server.joined,
                is_favourite: self.browser.favourites.contains(&address),
                address: address.clone(),
                state: State::Waiting,
            };
            self.browser.list(list).add(row);
            let waits = self
                .browser
                .list(list)
                .row(&address)
                .is_some_and(|it| it.state == State::Waiting);
            match address.parse() {
                _ if !waits || self.browser.list(list).target(&address).is_some() => {}
                Ok(numeric) => self.locate(list, &address, version_4(numeric)),
                Err(_) => names.push(address),
            }
        }
        if !names.is_empty() {
            // A resolver can take half a minute. Names that come meanwhile wait for the next thread.
            if self.browser.lookups[list as usize].is_none() {
                self.browser.lookups[list as usize] = Some(look_up(names)?);
            }
            self.browser.list(list).is_searching = true;
        }
        Ok(())
    }

    fn list_neighbours(&mut self) -> Result<(), String> {
        let places = lan::places(self.console.variables.text("browser_lan"))?;
        (self.server_survey()?.call(places))
            .map_err(|error| format!("The network cannot be searched: {error}"))?;
        self.browser.list(List::Lan).is_searching = true;
        Ok(())
    }

    /// Steam gives only addresses. What the servers say is asked and read as for any other list.
    pub fn on_listed_servers(&mut self, servers: Vec<ListedServer>) {
        for ListedServer {
            address,
            query_port,
        } in servers
        {
            self.add_found(
                List::Internet,
                address,
                SocketAddrV4::new(*address.ip(), query_port),
            );
        }
    }

    pub fn on_end_of_listed_servers(&mut self, problem: Option<String>) {
        let listing = self.browser.list(List::Internet);
        if std::mem::take(&mut listing.is_searching) {
            listing.problem = problem.map(|it| plain(&it, 400));
        }
    }

    fn add_found(&mut self, list: List, server: SocketAddrV4, target: SocketAddrV4) {
        let address = server.to_string();
        let row = Row {
            is_favourite: self.browser.favourites.contains(&address),
            address: address.clone(),
            ..Row::default()
        };
        let listing = self.browser.list(list);
        if listing.is_searching && listing.add(row) {
            self.locate(list, &address, Some(target));
        }
    }

    /// Asks a row's server, if there is an address at which to ask.
    fn locate(&mut self, list: List, address: &str, target: Option<SocketAddrV4>) {
        let asked = target.map(|it| {
            self.server_survey()
                .map(|survey| survey.ask(it, Topic::Details))
        });
        let listing = self.browser.list(list);
        match target.zip(asked) {
            Some((target, Ok(()))) => return listing.locate(address, target),
            Some((_, Err(problem))) => listing.problem = Some(problem),
            None => {}
        }
        listing.change(address, |row| row.state = State::Silent);
    }

    fn ask_for_players(&mut self, address: &str) -> Result<SocketAddrV4, String> {
        let target = self.browser.target(address);
        let target = target.ok_or("give an IPv4 address, or a name that a list has shown")?;
        let survey = self.server_survey()?;
        if survey.is_swamped() {
            return Err("too many servers are being asked for their players".into());
        }
        survey.ask(target, Topic::Players);
        Ok(target)
    }

    /// Once a turn. The last was `elapsed` ago.
    pub fn tend_browser(&mut self, elapsed: Duration) {
        for list in [List::Favourites, List::History] {
            self.hear_lookups(list);
        }
        if let Some(survey) = &mut self.browser.survey {
            match survey.turn(elapsed, self.console.variables.number("browser_rate")) {
                Ok(findings) => findings
                    .into_iter()
                    .for_each(|it| self.on_survey_finding(it)),
                Err(problem) => self.lose_survey(&problem),
            }
            self.browser.survey.take_if(|survey| survey.is_spent());
            let is_calling = self.browser.survey.as_ref().is_some_and(Survey::is_calling);
            self.browser.list(List::Lan).is_searching &= is_calling;
        }
        let is_busy = self.browser.lists.iter().any(Listing::is_busy);
        if !is_busy && std::mem::take(&mut self.browser.has_new_names) {
            self.save_names();
        }
        self.answer_list_waiters();
        if let Some(list) = self.browser.shown {
            (self.browser.list(list).news().into_iter()).for_each(|it| self.tell_browser(it));
        }
    }

    fn hear_lookups(&mut self, list: List) {
        while let Some(lookups) = &self.browser.lookups[list as usize] {
            let is_wanted = self.browser.lists[list as usize].is_searching;
            match lookups.try_recv() {
                Ok((address, target)) if is_wanted => self.locate(list, &address, target),
                Err(TryRecvError::Empty) => return,
                // Dropping the receiver ends the thread.
                Ok(_) | Err(TryRecvError::Disconnected) => {
                    self.browser.lookups[list as usize] = None;
                    if std::mem::take(&mut self.browser.list(list).is_searching) {
                        let _ = self.list_saved(list);
                    }
                }
            }
        }
    }

    fn on_survey_finding(&mut self, finding: Finding) {
        let lists = self.browser.lists.iter_mut();
        match finding {
            Finding::Neighbour(server) => self.add_found(List::Lan, server, server),
            Finding::Details(server, name, details, ping) => {
                let ping_ms = u16::try_from(ping.as_millis()).unwrap_or(u16::MAX);
                lists.for_each(|list| list.settle(server, Some((&name, &details, ping_ms))));
                self.browser.has_new_names = true;
            }
            Finding::Silence(server, Topic::Details) => {
                lists.for_each(|it| it.settle(server, None))
            }
            Finding::Players(server, players) => self.on_players(Some(server), Some(players)),
            Finding::Silence(server, Topic::Players) => self.on_players(Some(server), None),
        }
    }

    /// Without a server, for all that are asked.
    fn on_players(&mut self, server: Option<SocketAddrV4>, mut players: Option<Vec<Player>>) {
        (players.iter_mut()).for_each(|all| all.sort_by_key(|it| std::cmp::Reverse(it.score)));
        let is_meant = |target| server.is_none_or(|server| server == target);
        self.answer_player_waiters(is_meant, players.as_deref());
        if let Some((address, _)) = self.browser.inspected.take_if(|it| is_meant(it.1)) {
            self.tell_browser(News::Players(address, players));
        }
    }

    fn lose_survey(&mut self, problem: &str) {
        self.browser.survey = None;
        for listing in self.browser.lists.iter_mut().filter(|it| it.is_busy()) {
            listing.give_up();
            listing.problem = Some(problem.into());
        }
        self.on_players(None, None);
    }
}

/// Source's servers have no other.
fn version_4(address: SocketAddr) -> Option<SocketAddrV4> {
    match address {
        SocketAddr::V4(address) => Some(address),
        SocketAddr::V6(_) => None,
    }
}

fn look_up(names: Vec<String>) -> Result<Lookups, String> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().spawn(move || {
        names.into_iter().try_for_each(|name| {
            let target = crate::session::resolve(&name).ok().and_then(version_4);
            sender.send((name, target))
        })
    });
    thread.map_err(|error| format!("cannot look names up: {error}"))?;
    Ok(receiver)
}
