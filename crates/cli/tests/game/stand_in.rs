//! A Steam made of files, behind the helper's own service code. It exists in this test program only.
//!
//! In its folder, `items/ID/` is a Workshop item, and `calls` logs what Steam was asked. Items that
//! are not maps stay half downloaded until there is a file `go`. Each line of `servers` is an
//! address and a query port.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use shm_protocol::steam::{Account, ItemId, ListedServer};
use steam::{APP_ID, Backend, Callback, Details, Installed};

pub const VARIABLE: &str = "STEAM_STAND_IN";
pub const PLAYER_ID: u64 = 0x0110_0001_0000_3039;
pub const PERSONA: &str = "Zoë";
/// Followed by the ticket's number. No server could take it for a ticket of Steam's.
pub const TICKET: &str = "stand-in ticket ";

struct StandIn {
    folder: PathBuf,
    tickets: usize,
    downloading: BTreeSet<ItemId>,
    callbacks: Vec<Callback<usize>>,
}

/// Takes over the process, if a game started it as its helper.
pub fn serve_if_asked() {
    let Some(folder) = std::env::var_os(VARIABLE) else {
        return;
    };
    let stand_in = StandIn {
        folder: folder.into(),
        tickets: 0,
        downloading: BTreeSet::new(),
        callbacks: Vec::new(),
    };
    let backend = match stand_in.folder.join("closed").exists() {
        true => Err("Steam is not running".into()),
        false => Ok(stand_in),
    };
    steam::serve(backend).unwrap();
    std::process::exit(0);
}

impl StandIn {
    fn log(&self, call: String) {
        let mut options = File::options();
        let file = options
            .create(true)
            .append(true)
            .open(self.folder.join("calls"));
        file.unwrap().write_all((call + "\n").as_bytes()).unwrap();
    }

    fn place(&self, shelf: &str, item: ItemId) -> PathBuf {
        self.folder.join(shelf).join(item.to_string())
    }

    fn is_map(&self, item: ItemId) -> bool {
        self.place("items", item).join("maps").exists()
    }
}

impl Backend for StandIn {
    type Handle = usize;

    fn account(&self) -> Account {
        Account {
            steam_id: PLAYER_ID,
            persona: PERSONA.into(),
        }
    }

    fn issue_ticket(&mut self, verifier: Option<u64>) -> Result<(usize, Vec<u8>), String> {
        self.tickets += 1;
        self.log(format!("ticket {} for {verifier:?}", self.tickets));
        self.callbacks.push(Callback::Ticket(self.tickets, Ok(())));
        Ok((self.tickets, format!("{TICKET}{}", self.tickets).into()))
    }

    fn cancel_ticket(&mut self, handle: usize) {
        self.log(format!("cancel {handle}"));
    }

    fn describe(&mut self, items: &[ItemId]) {
        for &item in items {
            let details = Details {
                title: format!("Item {item}"),
                app_id: APP_ID,
                is_map: self.is_map(item),
                ..Details::default()
            };
            let exists = ["items", "installed"]
                .iter()
                .any(|it| self.place(it, item).exists());
            self.callbacks
                .push(Callback::Described(item, exists.then_some(details)));
        }
    }

    fn download(&mut self, item: ItemId) -> bool {
        self.downloading.insert(item);
        self.log(format!(
            "download {item}, one of {}",
            self.downloading.len()
        ));
        true
    }

    fn progress(&self, _: ItemId) -> Option<(u64, u64)> {
        Some((500, 1000))
    }

    fn installed(&self, item: ItemId) -> Option<Installed> {
        let path = self.place("installed", item);
        path.exists().then_some(Installed { path, updated: 0 })
    }

    fn list_servers(&mut self) -> Result<(), String> {
        self.log("list servers".into());
        for line in fs::read_to_string(self.folder.join("servers"))
            .unwrap()
            .lines()
        {
            let (address, query_port) = line.split_once(' ').unwrap();
            self.callbacks.push(Callback::Server(ListedServer {
                address: address.parse().unwrap(),
                query_port: query_port.parse().unwrap(),
            }));
        }
        self.callbacks.push(Callback::ServersListed(Ok(())));
        Ok(())
    }

    fn pump(&mut self) -> Vec<Callback<usize>> {
        let go = self.folder.join("go").exists();
        for item in self.downloading.clone() {
            if go || self.is_map(item) {
                self.downloading.remove(&item);
                fs::create_dir_all(self.folder.join("installed")).unwrap();
                let moved = fs::rename(self.place("items", item), self.place("installed", item));
                let outcome = moved.map_err(|_| "a file was not found".into());
                self.callbacks.push(Callback::Downloaded(item, outcome));
            }
        }
        std::mem::take(&mut self.callbacks)
    }
}
