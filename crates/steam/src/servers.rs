//! Passes on the addresses in Steam's list of the game's servers.

use std::time::Duration;

use shm_protocol::steam::{Answer, ListedServer};

use crate::Backend;

/// So that an answer fits a message.
const SERVERS_PER_ANSWER: usize = 2048;
/// With no new server for this long, the list is given up.
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub struct Servers {
    /// While Steam is at it: when it last found one.
    last_news: Option<Duration>,
    found: Vec<ListedServer>,
    told: usize,
    end: Option<Result<(), String>>,
}

impl Servers {
    /// Steam cannot be interrupted, so a list that is under way is told again from its start.
    pub fn want(&mut self, backend: &mut impl Backend, now: Duration) {
        self.told = 0;
        if self.last_news.replace(now).is_none() {
            self.found.clear();
            self.end = backend.list_servers().err().map(Err);
        }
    }

    pub fn on_found(&mut self, server: ListedServer, now: Duration) {
        if let Some(last_news) = &mut self.last_news {
            *last_news = now;
            self.found.push(server);
        }
    }

    pub fn on_end(&mut self, outcome: Result<(), String>) {
        self.end = self.last_news.map(|_| outcome);
    }

    pub fn advance(&mut self, now: Duration) -> Option<Answer> {
        let is_late = now - self.last_news? > PATIENCE;
        if let Some(part) = self.found[self.told..].chunks(SERVERS_PER_ANSWER).next() {
            self.told += part.len();
            return Some(Answer::Servers(part.into()));
        }
        let given_up = is_late.then(|| Err("Steam stopped listing servers".into()));
        let outcome = self.end.take().or(given_up)?;
        self.last_news = None;
        Some(Answer::ServersListed(outcome))
    }
}
