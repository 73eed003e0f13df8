//! Steam, through its optional helper: started when first needed, and again after any failure.

mod helper;
mod tickets;

use std::collections::BTreeSet;
use std::time::Duration;

use nix::poll::PollFd;
use serde::Serialize;
use shm_protocol::control::clip;
use shm_protocol::steam::{Account, Answer, ItemId, ItemNews, Request};

use crate::main_loop::Broker;
use helper::Helper;
use tickets::Attempt;
pub use tickets::TicketUse;

/// So that a request fits a message.
const ITEMS_PER_REQUEST: usize = 4096;

#[derive(Default)]
pub struct Steam {
    helper: Option<Helper>,
    account: Option<Account>,
    /// Why the last helper is gone.
    problem: Option<String>,
    attempt: Attempt,
    /// Counts requests for tickets, so that a late answer is not taken for a newer request's.
    serial: u32,
    /// Workshop items that have not been answered.
    items: BTreeSet<ItemId>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct SteamStatus {
    pub pid: Option<u32>,
    pub persona: Option<String>,
    pub ticket: TicketUse,
    pub problem: Option<String>,
}

impl SteamStatus {
    pub(crate) fn line(&self) -> Option<String> {
        let state = self.problem.as_ref().or(self.persona.as_ref())?;
        Some(format!("steam:   {}", crate::log::printable(state)))
    }
}

impl Steam {
    pub fn interest(&self) -> Option<PollFd<'_>> {
        let helper = self.helper.as_ref().filter(|helper| !helper.has_hung_up)?;
        Some(helper.line.interest())
    }

    pub fn status(&self) -> SteamStatus {
        SteamStatus {
            pid: self.helper.as_ref().and_then(Helper::pid),
            persona: self.account.as_ref().map(|it| it.persona.clone()),
            ticket: self.attempt.ticket,
            problem: self.problem.clone(),
        }
    }

    /// The ticket ends with its net worker, which the session replaces.
    pub fn end_session(&mut self) {
        self.items.clear();
        // Even with no item open: this also starts `steam_workshop_limit_mb` afresh.
        self.tell(&Request::StopDownloads);
    }

    pub fn shut_down(&mut self) {
        if let Some(helper) = self.helper.take() {
            helper.dismiss();
        }
    }

    /// For what concerns only a helper that runs.
    fn tell(&mut self, request: &Request) {
        self.helper.iter_mut().for_each(|it| it.line.send(request));
    }
}

impl Broker {
    fn ask_steam(&mut self, request: &Request) {
        if self.steam.helper.is_none() {
            match Helper::start(&self.launch.program) {
                Ok(helper) => (self.steam.helper, self.steam.problem) = (Some(helper), None),
                Err(error) => return self.lose_steam(format!("{error:#}")),
            }
        }
        self.steam.tell(request);
    }

    /// Starts the helper, whose first words say whether Steam is there.
    pub fn look_for_steam(&mut self) {
        if self.steam.helper.is_none() {
            self.ask_steam(&Request::StopDownloads);
        }
    }

    /// Each id is answered by [`Self::mount_workshop_item`] or [`Self::workshop_item_failed`].
    pub fn want_workshop(&mut self, ids: &[ItemId], map: &str) {
        let megabytes = self.console.variables.number("steam_workshop_limit_mb");
        for items in ids.chunks(ITEMS_PER_REQUEST) {
            self.steam.items.extend(items);
            self.ask_steam(&Request::Download {
                items: items.into(),
                map: clip(map.into()),
                limit_bytes: (megabytes as u64) << 20,
            });
        }
    }

    /// It ends in [`Self::on_end_of_listed_servers`].
    pub fn want_servers(&mut self) {
        self.ask_steam(&Request::ListServers);
    }

    /// Once a turn. The last was `elapsed` ago.
    pub fn tend_steam(&mut self, elapsed: Duration) {
        self.end_stale_attempt();
        let Some(helper) = &mut self.steam.helper else {
            return;
        };
        let patience = Duration::from_secs_f32(self.console.variables.number("steam_timeout"));
        let (answers, mut fault) = helper.hear(elapsed, patience);
        for answer in answers {
            match answer {
                Answer::Running(Account { steam_id, persona }) => {
                    let persona = clip(persona);
                    self.steam.account = Some(Account { steam_id, persona });
                }
                Answer::Unavailable(reason) => fault = Some(reason),
                Answer::Ticket { serial, ticket } if serial == self.steam.serial => {
                    self.on_ticket(ticket);
                }
                Answer::Ticket { .. } => {}
                Answer::Item(id, news) => self.on_item(id, news),
                Answer::Servers(servers) => self.on_listed_servers(servers),
                Answer::ServersListed(outcome) => self.on_end_of_listed_servers(outcome.err()),
            }
        }
        if let Some(fault) = fault {
            self.lose_steam(clip(fault));
        }
    }

    fn on_item(&mut self, id: ItemId, news: ItemNews) {
        match news {
            ItemNews::Progress { bytes, total } => self.workshop_progress(id, bytes, total),
            _ if !self.steam.items.remove(&id) => {}
            ItemNews::Installed { title, path } => self.mount_workshop_item(id, &title, path),
            ItemNews::Failed(reason) => self.workshop_item_failed(id, &reason),
        }
    }

    fn lose_steam(&mut self, reason: String) {
        tracing::warn!("Steam cannot be used: {reason}");
        (self.steam.helper, self.steam.account) = (None, None);
        self.lose_ticket(&reason);
        self.on_end_of_listed_servers(Some(format!("The internet list needs Steam: {reason}")));
        for id in std::mem::take(&mut self.steam.items) {
            self.workshop_item_failed(id, "Steam cannot be used");
        }
        self.steam.problem = Some(reason);
    }
}
