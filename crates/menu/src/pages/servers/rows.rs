//! A list's servers: which of them match the search, in what order, and which is selected.

use std::cmp::Reverse;
use std::collections::HashMap;

use shm_protocol::browser::Row;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Column {
    Name,
    Map,
    Gamemode,
    Players,
    Ping,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sort {
    pub column: Column,
    pub descends: bool,
}

#[derive(Default)]
pub struct Rows {
    all: Vec<Row>,
    by_address: HashMap<String, usize>,
    /// Indices into `all`, as they are shown.
    order: Vec<usize>,
    /// The search that `order` is good for, if it is.
    arranged_for: Option<String>,
    /// Until one is chosen, the latest joined come first, and then the fullest.
    sort: Option<Sort>,
    /// An address, so that it stays on its server while others arrive.
    selected: Option<String>,
}

impl Rows {
    pub fn clear(&mut self) {
        (self.all, self.by_address, self.order, self.arranged_for) = Default::default();
    }

    pub fn update(&mut self, rows: &[Row]) {
        for row in rows {
            match self.by_address.get(&row.address) {
                Some(&index) => self.all[index].clone_from(row),
                None => {
                    self.by_address.insert(row.address.clone(), self.all.len());
                    self.all.push(row.clone());
                }
            }
        }
        self.arranged_for = None;
    }

    pub fn remove(&mut self, address: &str) {
        let mut kept = std::mem::take(&mut self.all);
        kept.retain(|row| row.address != address);
        self.clear();
        self.update(&kept);
    }

    pub fn sort(&self) -> Option<Sort> {
        self.sort
    }

    /// The same column again turns the order around.
    pub fn sort_by(&mut self, column: Column) {
        let descends = match self.sort {
            Some(sort) if sort.column == column => !sort.descends,
            _ => column == Column::Players,
        };
        (self.sort, self.arranged_for) = (Some(Sort { column, descends }), None);
    }

    /// Returns whether there was anything to do.
    pub fn arrange(&mut self, search: &str) -> bool {
        if self.arranged_for.as_deref() == Some(search) {
            return false;
        }
        let all = &self.all;
        let mut order = Vec::from_iter((0..all.len()).filter(|&it| all[it].matches(search)));
        // Equals keep one order, however they arrived.
        order.sort_unstable_by_key(|&it| &all[it].address);
        match self.sort {
            None => order.sort_by_key(|&it| {
                Reverse((all[it].joined, all[it].details().map(|it| it.players)))
            }),
            Some(sort) => {
                let key = |&it: &usize| key(&all[it], sort.column);
                match sort.descends {
                    true => order.sort_by_cached_key(|it| Reverse(key(it))),
                    false => order.sort_by_cached_key(key),
                }
                if sort.column != Column::Name {
                    order.sort_by_key(|&it| all[it].details().is_none());
                }
            }
        }
        (self.order, self.arranged_for) = (order, Some(search.into()));
        true
    }

    pub fn total(&self) -> usize {
        self.all.len()
    }

    pub fn shown(&self) -> usize {
        self.order.len()
    }

    pub fn at(&self, place: usize) -> Option<&Row> {
        self.all.get(*self.order.get(place)?)
    }

    pub fn select(&mut self, address: &str) {
        self.selected = Some(address.into());
    }

    /// `None` also while the search hides it.
    pub fn selected_place(&self) -> Option<usize> {
        let index = self.by_address.get(self.selected.as_ref()?)?;
        self.order.iter().position(|it| it == index)
    }

    pub fn selected(&self) -> Option<&Row> {
        self.at(self.selected_place()?)
    }
}

fn key(row: &Row, column: Column) -> (u16, String) {
    let text = |text: &str| (0, text.to_lowercase());
    match (column, row.details()) {
        (Column::Name, _) => text(row.title()),
        (_, None) => text(""),
        (Column::Map, Some(details)) => text(&details.map),
        (Column::Gamemode, Some(details)) => text(&details.gamemode),
        (Column::Players, Some(details)) => (details.players.into(), String::new()),
        (Column::Ping, _) => (row.ping_ms().unwrap_or_default(), String::new()),
    }
}
