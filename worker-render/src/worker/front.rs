//! Keeps the menu laid out, and passes on what it asks.

use std::thread::JoinHandle;
use std::time::Instant;

use menu::{Menu, Picture};
use shm_protocol::setup::Setup;
use tier::mounts::MountTable;

use super::mailbox::Display;

pub struct Front {
    pub menu: Menu,
    origin: Instant,
    picture: Picture,
    was_hidden: bool,
    /// Opening the archives can take a while.
    listing: Option<JoinHandle<Vec<String>>>,
}

impl Front {
    pub fn new(setup: &Setup) -> Self {
        Self {
            menu: Menu::new(setup.convars.clone(), &setup.mounts, !setup.headless),
            origin: Instant::now(),
            picture: Picture::default(),
            was_hidden: false,
            listing: None,
        }
    }

    /// Whether nothing of the realm's frames can be seen.
    pub fn is_opaque(&self) -> bool {
        self.menu.is_open() && !self.was_hidden && !self.menu.facts().is_playing()
    }

    /// What to paint from now on, if that has changed. The console hides the menu.
    pub fn tend(
        &mut self,
        display: Display,
        is_hidden: bool,
        mounts: &MountTable,
    ) -> Option<Picture> {
        if let Some(listing) = self.listing.take_if(|it| it.is_finished()) {
            self.menu.set_maps(listing.join().unwrap_or_default());
        } else if self.listing.is_none() && self.menu.wants_maps() {
            // What a server brought is gone once the player leaves it.
            let mounts = MountTable {
                late: Default::default(),
                ..mounts.clone()
            };
            self.listing = std::thread::Builder::new()
                .spawn(move || maps(&mounts))
                .ok();
        }
        self.menu.set_screen(display.size, display.scale);
        let picture = (self.menu.update(self.origin.elapsed())).filter(|it| *it != self.picture);
        self.menu
            .take_reports()
            .into_iter()
            .for_each(runtime::report);
        let has_changed = picture.map(|it| self.picture = it).is_some();
        let has_turned = std::mem::replace(&mut self.was_hidden, is_hidden) != is_hidden;
        (has_changed || has_turned).then(|| match is_hidden {
            true => Picture::default(),
            false => self.picture.clone(),
        })
    }
}

fn maps(mounts: &MountTable) -> Vec<String> {
    let files = vfs::Vfs::open(mounts).find("maps/*.bsp").files;
    let names = files.iter().filter_map(|file| file.strip_suffix(".bsp"));
    names.map(String::from).collect()
}
