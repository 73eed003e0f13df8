//! The part of Steam's API that the helper uses.

use std::path::PathBuf;

use shm_protocol::steam::{Account, ItemId, ListedServer};

/// No call may wait for the network: what takes time ends in a [`Callback`].
pub trait Backend {
    /// Steam's name for a ticket that it issued.
    type Handle: Copy + PartialEq;

    fn account(&self) -> Account;
    /// `verifier` is the party that will check the ticket.
    fn issue_ticket(&mut self, verifier: Option<u64>) -> Result<(Self::Handle, Vec<u8>), String>;
    fn cancel_ticket(&mut self, handle: Self::Handle);

    /// Asks about a page of items.
    fn describe(&mut self, items: &[ItemId]);
    /// False if Steam refuses at once.
    fn download(&mut self, item: ItemId) -> bool;
    /// The bytes that have come, and those to come in all.
    fn progress(&self, item: ItemId) -> Option<(u64, u64)>;
    fn installed(&self, item: ItemId) -> Option<Installed>;

    /// Begins the list of the game's servers on the internet.
    fn list_servers(&mut self) -> Result<(), String> {
        Err("this Steam lists no servers".into())
    }

    /// What has happened since the last call.
    fn pump(&mut self) -> Vec<Callback<Self::Handle>>;
}

pub enum Callback<Handle> {
    /// Whether Steam's servers now know of the ticket.
    Ticket(Handle, Result<(), String>),
    /// `None` if Steam would not say.
    Described(ItemId, Option<Details>),
    Downloaded(ItemId, Result<(), String>),
    Server(ListedServer),
    ServersListed(Result<(), String>),
}

#[derive(Debug, Clone, Default)]
pub struct Details {
    pub title: String,
    /// The game that it is for.
    pub app_id: u32,
    pub bytes: u64,
    /// Its author tagged it as a map.
    pub is_map: bool,
    /// Unix time.
    pub updated: u32,
}

pub struct Installed {
    pub path: PathBuf,
    /// Unix time of the version that is there.
    pub updated: u32,
}
