//! The running Steam client, through the steamworks crate.

use std::collections::HashMap;
use std::net::SocketAddrV4;
use std::sync::mpsc::{Receiver, Sender, channel};

use shm_protocol::steam::{Account, ItemId, ListedServer};
use steam::{APP_ID, Backend, Callback, Details, Installed};
use steamworks::networking_types::NetworkingIdentity;
use steamworks::{
    AuthSessionTicketResponse, AuthTicket, CallbackHandle, Client, DownloadItemResult, ItemState,
    PublishedFileId, QueryResult, ServerListCallbacks, ServerResponse, SteamAPIInitError, SteamId,
};

pub struct SteamClient {
    /// Dropping one ends its callback.
    _registrations: [CallbackHandle; 2],
    client: Client,
    sender: Sender<Callback<AuthTicket>>,
    callbacks: Receiver<Callback<AuthTicket>>,
}

impl SteamClient {
    pub fn open() -> Result<Self, String> {
        let client = Client::init_app(APP_ID).map_err(|error| match error {
            SteamAPIInitError::VersionMismatch(detail) => {
                format!("Steam is out of date ({detail})")
            }
            SteamAPIInitError::NoSteamClient(detail) | SteamAPIInitError::FailedGeneric(detail) => {
                format!(
                    "Steam is not running, or its account does not own Garry's Mod ({})",
                    detail.trim()
                )
            }
        })?;
        let (sender, callbacks) = channel();
        let (tickets, items) = (sender.clone(), sender.clone());
        let registrations = [
            client.register_callback(move |it: AuthSessionTicketResponse| {
                let verdict = it.result.map_err(|error| error.to_string());
                let _ = tickets.send(Callback::Ticket(it.ticket, verdict));
            }),
            client.register_callback(move |it: DownloadItemResult| {
                let outcome = it.error.map_or(Ok(()), |error| Err(error.to_string()));
                let _ = items.send(Callback::Downloaded(it.published_file_id.0, outcome));
            }),
        ];
        Ok(Self {
            _registrations: registrations,
            client,
            sender,
            callbacks,
        })
    }
}

impl Backend for SteamClient {
    type Handle = AuthTicket;

    fn account(&self) -> Account {
        Account {
            steam_id: self.client.user().steam_id().raw(),
            persona: self.client.friends().name(),
        }
    }

    fn issue_ticket(&mut self, verifier: Option<u64>) -> Result<(AuthTicket, Vec<u8>), String> {
        let identity = verifier.map_or_else(NetworkingIdentity::new, |id| {
            NetworkingIdentity::new_steam_id(SteamId::from_raw(id))
        });
        let user = self.client.user();
        match user.authentication_session_ticket(identity) {
            (handle, bytes) if !bytes.is_empty() => Ok((handle, bytes)),
            _ if user.logged_on() => Err("Steam gave no ticket".into()),
            _ => Err("Steam is in offline mode, or has no connection".into()),
        }
    }

    fn cancel_ticket(&mut self, handle: AuthTicket) {
        self.client.user().cancel_authentication_ticket(handle);
    }

    fn describe(&mut self, items: &[ItemId]) {
        let ids = items.iter().copied().map(PublishedFileId).collect();
        let (items, sender) = (items.to_vec(), self.sender.clone());
        let tell = move |found: Vec<QueryResult>| {
            for id in items {
                let result = found.iter().find(|it| it.published_file_id.0 == id);
                let _ = sender.send(Callback::Described(id, result.map(details)));
            }
        };
        match self.client.ugc().query_items(ids) {
            Ok(query) => query.fetch(|results| {
                tell(results.map_or(Vec::new(), |it| it.iter().flatten().collect()));
            }),
            Err(_) => tell(Vec::new()),
        }
    }

    /// At high priority, since others wait for as long as Steam is updating some game.
    fn download(&mut self, item: ItemId) -> bool {
        self.client.ugc().download_item(PublishedFileId(item), true)
    }

    fn progress(&self, item: ItemId) -> Option<(u64, u64)> {
        self.client.ugc().item_download_info(PublishedFileId(item))
    }

    fn installed(&self, item: ItemId) -> Option<Installed> {
        let (ugc, id) = (self.client.ugc(), PublishedFileId(item));
        let info = ugc.item_install_info(id)?;
        let is_stale = ugc.item_state(id).contains(ItemState::NEEDS_UPDATE);
        let installed = Installed {
            path: info.folder.into(),
            updated: if is_stale { 0 } else { info.timestamp },
        };
        // Steam does not notice files that were deleted behind its back.
        installed.path.exists().then_some(installed)
    }

    fn list_servers(&mut self) -> Result<(), String> {
        let (found, ended) = (self.sender.clone(), self.sender.clone());
        let callbacks = ServerListCallbacks::new(
            Box::new(move |list, index| {
                let server = list
                    .try_lock()
                    .ok()
                    .and_then(|it| it.get_server_details(index).ok());
                if let Some(server) = server {
                    let _ = found.send(Callback::Server(ListedServer {
                        address: SocketAddrV4::new(server.addr, server.connection_port),
                        query_port: server.query_port,
                    }));
                }
            }),
            // One that did not answer Steam would not answer the game.
            Box::new(|_, _| {}),
            Box::new(move |list, response| {
                let _ = ended.send(Callback::ServersListed(match response {
                    ServerResponse::NoServersListedOnMasterServer => {
                        Err("Steam lists no servers".into())
                    }
                    _ => Ok(()),
                }));
                let _ = list.try_lock().map(|mut list| list.release());
            }),
        );
        let filters = HashMap::from([("gamedir", "garrysmod")]);
        let servers = self.client.matchmaking_servers();
        let request = servers.internet_server_list(APP_ID, &filters, callbacks);
        request
            .map(drop)
            .map_err(|()| "Steam refused to list servers".into())
    }

    fn pump(&mut self) -> Vec<Callback<AuthTicket>> {
        self.client.run_callbacks();
        self.callbacks.try_iter().collect()
    }
}

fn details(result: &QueryResult) -> Details {
    Details {
        title: result.title.clone(),
        app_id: result.consumer_app_id.map_or(APP_ID, |id| id.0),
        bytes: result.file_size.into(),
        is_map: (result.tags.iter()).any(|tag| tag.trim().eq_ignore_ascii_case("map")),
        updated: result.time_updated,
    }
}
