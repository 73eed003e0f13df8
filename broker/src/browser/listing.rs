//! One list's rows, and which of them the window has yet to be told.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddrV4;

use shm_protocol::browser::{Details, List, News, Progress, ROWS_PER_MESSAGE, Row, State};

/// More than Steam lists for the game.
const ROW_LIMIT: usize = 20_000;

#[derive(Default)]
pub struct Listing {
    pub list: List,
    rows: BTreeMap<String, Row>,
    /// Where each row's server takes queries, once that is known.
    targets: BTreeMap<String, SocketAddrV4>,
    /// The rows that wait for each server.
    awaited: BTreeMap<SocketAddrV4, Vec<String>>,
    /// Whether more rows, or the addresses of names, are to come.
    pub is_searching: bool,
    pub problem: Option<String>,
    untold: BTreeSet<String>,
    /// `None` until the window has heard that the list begins afresh.
    told: Option<Progress>,
}

impl Listing {
    pub fn new(list: List) -> Self {
        Self {
            list,
            ..Self::default()
        }
    }

    pub fn is_busy(&self) -> bool {
        self.is_searching || !self.awaited.is_empty()
    }

    pub fn awaits(&self, server: SocketAddrV4) -> bool {
        self.awaited.contains_key(&server)
    }

    pub fn row(&self, address: &str) -> Option<&Row> {
        self.rows.get(address).filter(|row| self.shows(row))
    }

    pub fn target(&self, address: &str) -> Option<SocketAddrV4> {
        self.targets.get(address).copied()
    }

    fn shows(&self, row: &Row) -> bool {
        self.list.is_saved() || row.details().is_some_and(|it| it.is_garrys_mod)
    }

    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.values().filter(|row| self.shows(row))
    }

    /// False if it is there already, or the list is full.
    pub fn add(&mut self, row: Row) -> bool {
        let is_new = self.rows.len() < ROW_LIMIT && !self.rows.contains_key(&row.address);
        if is_new {
            self.untold
                .extend(self.shows(&row).then(|| row.address.clone()));
            self.rows.insert(row.address.clone(), row);
        }
        is_new
    }

    pub fn remove(&mut self, address: &str) {
        self.targets.remove(address);
        self.untold
            .extend(self.rows.remove(address).map(|row| row.address));
    }

    pub fn change(&mut self, address: &str, change: impl FnOnce(&mut Row)) {
        if let Some(row) = self.rows.get_mut(address) {
            change(row);
            self.untold
                .extend(self.row(address).map(|_| address.to_owned()));
        }
    }

    /// The row now waits for that server.
    pub fn locate(&mut self, address: &str, target: SocketAddrV4) {
        self.targets.insert(address.into(), target);
        self.awaited.entry(target).or_default().push(address.into());
    }

    /// With the server's name, details and ping, if it answered.
    pub fn settle(&mut self, server: SocketAddrV4, answer: Option<(&str, &Details, u16)>) {
        for address in self.awaited.remove(&server).unwrap_or_default() {
            self.change(&address, |row| match answer {
                Some((name, details, ping_ms)) => {
                    let details = details.clone();
                    (row.name, row.state) = (name.into(), State::Answered { details, ping_ms });
                }
                None => row.state = State::Silent,
            });
        }
    }

    /// Waits for nothing more.
    pub fn give_up(&mut self) {
        self.is_searching = false;
        for server in Vec::from_iter(self.awaited.keys().copied()) {
            self.settle(server, None);
        }
    }

    /// For a window that has none of it.
    pub fn retell(&mut self) {
        self.untold = self.rows().map(|row| row.address.clone()).collect();
        self.told = None;
    }

    /// One turn's share, so that a long list cannot swamp the window's channel.
    pub fn news(&mut self) -> Vec<News> {
        let mut news = Vec::from_iter(self.told.is_none().then_some(News::Emptied(self.list)));
        let mut rows = Vec::new();
        for _ in 0..ROWS_PER_MESSAGE {
            let Some(address) = self.untold.pop_first() else {
                break;
            };
            match self.rows.get(&address) {
                Some(row) => rows.push(row.clone()),
                None => news.push(News::Removed(self.list, address)),
            }
        }
        news.extend((!rows.is_empty()).then_some(News::Rows(self.list, rows)));
        let progress = Progress {
            is_busy: self.is_busy() || !self.untold.is_empty(),
            problem: self.problem.clone().map(shm_protocol::control::clip),
        };
        if self.told.replace(progress.clone()).as_ref() != Some(&progress) {
            news.push(News::Progress(self.list, progress));
        }
        news
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_found_list_tells_each_answering_server_of_this_game_once() {
        let mut listing = Listing::new(List::Internet);
        let server = |port| SocketAddrV4::new([127, 0, 0, 1].into(), port);
        for port in 1..=300 {
            let address = server(port).to_string();
            assert!(listing.add(Row {
                address: address.clone(),
                ..Row::default()
            }));
            listing.locate(&address, server(port));
        }
        assert!(matches!(
            listing.news()[..],
            [News::Emptied(_), News::Progress(..)]
        ));
        for port in 1..=300 {
            let details = Details {
                is_garrys_mod: port % 3 == 0,
                ..Details::default()
            };
            assert!(listing.is_busy());
            listing.settle(server(port), (port % 3 < 2).then_some(("A", &details, 9)));
        }
        let news = Vec::from_iter((0..9).flat_map(|_| listing.news()));
        let sizes = news.iter().map(|it| match it {
            News::Rows(_, rows) => rows.len(),
            _ => 0,
        });
        assert_eq!(Vec::from_iter(sizes), [48, 48, 4, 0]);
        assert_eq!(news[3], News::Progress(List::Internet, Progress::default()));
    }
}
