//! The `browser_` console commands. Those that ask servers answer when the servers have.

use std::cmp::Reverse;
use std::net::SocketAddrV4;

use serde_json::{Value, json};
use shm_protocol::browser::{List, Player, Row, address};

use super::Browser;
use super::survey::Survey;
use crate::console::Statement;
use crate::ctl::{Caller, Reply};
use crate::main_loop::Broker;

const WAITER_LIMIT: usize = 16;
/// Of a list, in text. JSON has all of them.
const PRINTED_ROWS: usize = 100;

enum Subject {
    /// With the words to search for.
    List(List, String),
    Players(SocketAddrV4),
}

pub struct Waiter {
    subject: Subject,
    /// With what the rest of its line printed. Without one, the answer is logged.
    caller: Option<(Caller, Reply)>,
}

impl Browser {
    pub fn waiting(&self) -> usize {
        self.waiters.len()
    }

    /// Has `ctl`'s reply wait for the newest command's answer.
    pub fn keep(&mut self, caller: Caller, reply: Reply) {
        if let Some(waiter) = self.waiters.last_mut() {
            waiter.caller = Some((caller, reply));
        }
    }

    pub(super) fn is_awaited(&self, list: List) -> bool {
        (self.waiters.iter()).any(|it| matches!(it.subject, Subject::List(it, _) if it == list))
    }
}

impl Broker {
    /// Returns what can be said at once.
    pub fn browse(&mut self, said: &Statement) -> Result<Option<String>, String> {
        let first = said.arguments.first();
        let word = first.map_or(String::new(), |it| it.to_lowercase());
        let subject = match said.name.as_str() {
            "browser_add" | "browser_remove" => {
                let text = first.cloned().or_else(|| self.present_server());
                let text = text.ok_or("name a server, or join one first")?;
                let is_wanted = said.name == "browser_add";
                let (address, is_change) = self.set_favourite(&text, is_wanted)?;
                return match (is_wanted, is_change) {
                    (true, _) => Ok(Some(format!("{address} is a favourite"))),
                    (false, true) => Ok(Some(format!("{address} is no longer a favourite"))),
                    (false, false) => Err(format!("{address} is not a favourite")),
                };
            }
            "browser_clear_history" => return self.clear_history().map(|()| None),
            _ if self.browser.waiting() >= WAITER_LIMIT => {
                return Err("too many of the browser's commands are waiting".into());
            }
            "browser_players" => {
                Subject::Players(self.ask_for_players(&address(&word).unwrap_or_default())?)
            }
            _ => {
                let word = word.replace("favorites", "favourites");
                let list = List::ALL.into_iter().find(|list| list.name() == word);
                let list = list.ok_or(format!(
                    "the lists are {}",
                    List::ALL.map(List::name).join(", ")
                ))?;
                self.refresh_list(list);
                Subject::List(list, said.arguments[1..].join(" "))
            }
        };
        self.browser.waiters.push(Waiter {
            subject,
            caller: None,
        });
        Ok(None)
    }

    pub(super) fn answer_list_waiters(&mut self) {
        for waiter in std::mem::take(&mut self.browser.waiters) {
            match &waiter.subject {
                Subject::List(list, search) if !self.browser.list(*list).is_busy() => {
                    let reply = self.describe_list(*list, search);
                    self.deliver(waiter, reply);
                }
                _ => self.browser.waiters.push(waiter),
            }
        }
    }

    pub(super) fn answer_player_waiters(
        &mut self,
        is_meant: impl Fn(SocketAddrV4) -> bool,
        players: Option<&[Player]>,
    ) {
        for waiter in std::mem::take(&mut self.browser.waiters) {
            match waiter.subject {
                Subject::Players(server) if is_meant(server) => {
                    self.deliver(waiter, describe_players(server, players));
                }
                _ => self.browser.waiters.push(waiter),
            }
        }
    }

    fn deliver(&mut self, waiter: Waiter, answer: Reply) {
        let Some((caller, mut reply)) = waiter.caller else {
            answer
                .output
                .iter()
                .for_each(|line| tracing::info!("{line}"));
            return answer
                .errors
                .iter()
                .for_each(|line| tracing::warn!("{line}"));
        };
        reply.output.extend(answer.output);
        reply.errors.extend(answer.errors);
        reply.data = answer.data;
        self.answer(caller, &reply);
    }

    fn describe_list(&self, list: List, search: &str) -> Reply {
        let listing = &self.browser.lists[list as usize];
        let mut rows = Vec::from_iter(listing.rows().filter(|row| row.matches(search)));
        rows.sort_by_key(|row| Reverse((row.joined, row.details().map(|it| it.players))));
        let mut output = vec![format!("{}: {} listed", list.name(), rows.len())];
        if !rows.is_empty() {
            output.push(columns([
                "address", "players", "ping", "", "map", "gamemode", "name",
            ]));
        }
        output.extend(rows.iter().take(PRINTED_ROWS).map(|row| line(row)));
        if let more @ 1.. = rows.len().saturating_sub(PRINTED_ROWS) {
            output.push(format!("and {more} more; add words to search for"));
        }
        Reply {
            output,
            errors: listing.problem.iter().cloned().collect(),
            data: Some(json!({
                "list": list.name(),
                "servers": Vec::from_iter(rows.into_iter().map(object)),
                "problem": listing.problem,
                "reader_pid": self.browser.survey.as_ref().and_then(Survey::reader_pid),
            })),
        }
    }
}

fn columns([address, players, ping, lock, map, gamemode, name]: [&str; 7]) -> String {
    format!("{address:<21} {players:>7} {ping:>5} {lock:<8} {map:<20.20} {gamemode:<16.16} {name}")
}

fn line(row: &Row) -> String {
    let Some((details, ping)) = row.details().zip(row.ping_ms()) else {
        return columns([&row.address, "-", "-", "", "(no answer)", "", &row.name]);
    };
    let players = format!("{}/{}", details.players, details.slots);
    let lock = if details.needs_password {
        "password"
    } else {
        ""
    };
    let ping = ping.to_string();
    columns([
        &row.address,
        &players,
        &ping,
        lock,
        &details.map,
        &details.gamemode,
        &row.name,
    ])
}

fn object(row: &Row) -> Value {
    let details = row.details();
    json!({
        "address": row.address,
        "name": row.name,
        "answered": details.is_some(),
        "map": details.map(|it| &it.map),
        "gamemode": details.map(|it| &it.gamemode),
        "players": details.map(|it| it.players),
        "bots": details.map(|it| it.bots),
        "slots": details.map(|it| it.slots),
        "password": details.map(|it| it.needs_password),
        "vac": details.map(|it| it.is_secured),
        "ping_ms": row.ping_ms(),
        "favourite": row.is_favourite,
        "joined": row.joined,
    })
}

fn describe_players(server: SocketAddrV4, players: Option<&[Player]>) -> Reply {
    let mut reply = Reply::default();
    let Some(players) = players else {
        reply
            .errors
            .push(format!("{server} did not tell its players"));
        return reply;
    };
    reply
        .output
        .push(format!("{server}: {} listed", players.len()));
    let line = |it: &Player| {
        format!(
            "{:>8} points {:>5} min  {}",
            it.score,
            it.seconds / 60,
            it.name
        )
    };
    reply.output.extend(players.iter().map(line));
    reply.data = Some(json!(players));
    reply
}
