//! Changes to the favourites and the history.

use std::time::SystemTime;

use shm_protocol::browser::{List, Row, address};
use shm_protocol::menu::Page;
use tier::text::plain;

use super::Browser;
use super::listing::Listing;
use super::saved::{Saved, Server};
use crate::main_loop::Broker;
use crate::{Errand, Target};

impl Browser {
    fn name_of(&self, address: &str) -> Option<&str> {
        let rows = self.lists.iter().filter_map(|list| list.row(address));
        let freshest = |row: &&Row| (row.details().is_some(), !row.name.is_empty());
        rows.max_by_key(freshest).map(|row| &*row.name)
    }
}

impl Broker {
    pub(super) fn saved(&self, list: List) -> Saved {
        Saved::of(list, &self.launch.folders.config)
    }

    /// Returns the address as it is kept, and whether that is a change.
    pub(super) fn set_favourite(
        &mut self,
        text: &str,
        is_wanted: bool,
    ) -> Result<(String, bool), String> {
        let address = address(text)
            .ok_or_else(|| format!("\"{}\" is not HOST or HOST:PORT", plain(text, 80)))?;
        let server = Server {
            name: self.browser.name_of(&address).unwrap_or_default().into(),
            address: address.clone(),
            joined: None,
        };
        let is_change = self.saved(List::Favourites).update(|all| match is_wanted {
            true if all.iter().any(|it| it.is_at(&address)) => {}
            true => all.push(server),
            false => all.retain(|it| !it.is_at(&address)),
        })?;
        let browser = &mut self.browser;
        for listing in &mut browser.lists {
            listing.change(&address, |row| row.is_favourite = is_wanted);
        }
        if is_wanted {
            browser.favourites.insert(address.clone());
            if browser.shown == Some(List::Favourites) && self.menu.page() == Some(Page::Servers) {
                self.list_saved(List::Favourites)?;
            }
        } else {
            browser.favourites.remove(&address);
            browser.list(List::Favourites).remove(&address);
        }
        Ok((address, is_change))
    }

    pub(super) fn clear_history(&mut self) -> Result<(), String> {
        self.saved(List::History).update(Vec::clear)?;
        *self.browser.list(List::History) = Listing::new(List::History);
        Ok(())
    }

    /// The server has let the player in. Its name is that from a list: none is asked for.
    pub fn remember_server(&mut self) {
        let kept = self.console.variables.number("browser_history") as usize;
        let is_played = self.launch.errand == Errand::Play && self.session.is_remote();
        if !is_played || kept == 0 || std::mem::replace(&mut self.session.is_remembered, true) {
            return;
        }
        let Some(address) = self.present_server() else {
            return;
        };
        let saved = self.saved(List::History).update(|all| {
            let earlier = all.extract_if(.., |it| it.is_at(&address)).last();
            let name = self.browser.name_of(&address).map(String::from);
            let server = Server {
                name: name.or(earlier.map(|it| it.name)).unwrap_or_default(),
                joined: SystemTime::UNIX_EPOCH.elapsed().ok().map(|it| it.as_secs()),
                address,
            };
            all.insert(0, server);
            all.truncate(kept);
        });
        if let Err(error) = saved {
            tracing::warn!("{error}");
        }
    }

    pub(super) fn present_server(&self) -> Option<String> {
        match &self.session.target {
            Target::Server(text) => address(text),
            _ => None,
        }
    }

    /// So that a server that is down can still be told from the others.
    pub(super) fn save_names(&self) {
        for list in [List::Favourites, List::History] {
            let listing = &self.browser.lists[list as usize];
            // A file that cannot be saved is reported when the player changes it.
            let _ = self.saved(list).update(|all| {
                for server in all {
                    let row = address(&server.address).and_then(|it| listing.row(&it));
                    if let Some(row) = row.filter(|row| row.details().is_some()) {
                        server.name.clone_from(&row.name);
                    }
                }
            });
        }
    }
}
