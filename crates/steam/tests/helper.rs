//! The real executable without Steam, and the helper's logic on a virtual clock.

use std::collections::BTreeMap;
use std::net::SocketAddrV4;
use std::process::{Command, Output};
use std::time::Duration;

use shm_protocol::steam::{Account, Answer, ItemId, ItemNews, ListedServer, Request, Ticket};
use steam::{APP_ID, Backend, Callback, Details, Installed, Service};

/// With no library path, which cargo sets, and a home that has no Steam.
fn run_alone(arguments: &[&str]) -> Output {
    let home = tempfile::tempdir().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_gmod-rs-steam"));
    command.args(arguments).env_clear().env("HOME", home.path());
    command.current_dir(&home).output().unwrap()
}

#[test]
fn the_real_executable_starts_and_says_that_steam_is_absent() {
    let output = run_alone(&[]);
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(1), "{said}");
    assert!(said.contains("Steam is not running"), "{said}");
    assert_eq!(run_alone(&["--serve-0"]).status.code(), Some(2));
}

/// A Steam that does nothing until the test gives it a callback.
#[derive(Default)]
struct Idle {
    calls: Vec<String>,
    callbacks: Vec<Callback<usize>>,
    installed: BTreeMap<ItemId, u32>,
}

impl Backend for Idle {
    type Handle = usize;

    fn account(&self) -> Account {
        unreachable!("only the socket's loop asks")
    }
    fn issue_ticket(&mut self, _: Option<u64>) -> Result<(usize, Vec<u8>), String> {
        self.calls.push("issue".into());
        Ok((self.calls.len(), vec![7]))
    }
    fn cancel_ticket(&mut self, handle: usize) {
        self.calls.push(format!("cancel {handle}"));
    }
    fn describe(&mut self, _: &[ItemId]) {}
    fn download(&mut self, item: ItemId) -> bool {
        self.calls.push(item.to_string());
        true
    }
    fn progress(&self, _: ItemId) -> Option<(u64, u64)> {
        None
    }
    fn installed(&self, item: ItemId) -> Option<Installed> {
        let (updated, path) = (*self.installed.get(&item)?, "here".into());
        Some(Installed { path, updated })
    }
    fn list_servers(&mut self) -> Result<(), String> {
        self.calls.push("list".into());
        Ok(())
    }
    fn pump(&mut self) -> Vec<Callback<usize>> {
        std::mem::take(&mut self.callbacks)
    }
}

fn at(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

#[test]
fn a_ticket_waits_for_its_own_verdict_but_not_for_ever() {
    let mut service = Service::new(Idle::default());
    let verifier = None;
    for serial in [1, 2] {
        service.obey(Request::Ticket { serial, verifier }, at(0));
    }
    service.backend.callbacks = vec![Callback::Ticket(1, Ok(()))];
    assert_eq!(service.turn(at(1)), []);
    let (serial, ticket) = (2, Ok(Ticket(vec![7])));
    assert_eq!(service.turn(at(5)), [Answer::Ticket { serial, ticket }]);

    service.obey(Request::Ticket { serial, verifier }, at(5));
    service.backend.callbacks = vec![Callback::Ticket(5, Err("no connection".into()))];
    let answers = service.turn(at(5));
    assert!(matches!(
        answers[..],
        [Answer::Ticket { ticket: Err(_), .. }]
    ));
    let calls = service.backend.calls.join(", ");
    assert_eq!(calls, "issue, cancel 1, issue, cancel 3, issue, cancel 5");
}

/// Items 1 and up, each of 10 bytes and last updated at time 5.
fn wanting(items: &[(&str, bool, u32)], limit_bytes: u64) -> Service<Idle> {
    let mut service = Service::new(Idle::default());
    let request = Request::Download {
        items: (1..=items.len() as u64).collect(),
        map: "gm_big_city".into(),
        limit_bytes,
    };
    service.obey(request, at(0));
    for (id, &(title, is_map, app_id)) in (1..).zip(items) {
        let details = Details {
            title: title.into(),
            app_id,
            bytes: 10,
            is_map,
            updated: 5,
        };
        (service.backend.callbacks).push(Callback::Described(id, Some(details)));
    }
    service
}

fn endings(answers: Vec<Answer>) -> Vec<String> {
    let ending = |answer| match answer {
        Answer::Item(id, ItemNews::Installed { .. }) => format!("{id}: installed"),
        Answer::Item(id, ItemNews::Failed(reason)) => format!("{id}: {reason}"),
        other => panic!("{other:?}"),
    };
    answers.into_iter().map(ending).collect()
}

#[test]
fn the_likeliest_map_downloads_alone_and_the_rest_eight_at_a_time() {
    let mut items = vec![("Props", false, APP_ID); 20];
    items.extend([("Flatgrass", true, APP_ID), ("The BIG City", true, APP_ID)]);
    let mut service = wanting(&items, u64::MAX);
    for (started, done) in [("22", 22), ("22 21", 21), ("22 21 1 2 3 4 5 6 7 8", 1)] {
        service.turn(at(0));
        assert_eq!(service.backend.calls.join(" "), started);
        service.backend.callbacks = vec![Callback::Downloaded(done, Ok(()))];
    }
}

#[test]
fn only_what_is_stale_of_this_game_and_within_the_limit_is_downloaded() {
    let mut items = vec![("Props", false, APP_ID); 4];
    items[1].2 = 440;
    let mut service = wanting(&items, 15);
    service.backend.installed = [(1, 5), (3, 4)].into();
    let expected = [
        "1: installed",
        "2: it is not an item of Garry's Mod",
        "4: it would pass steam_workshop_limit_mb",
    ];
    assert_eq!(endings(service.turn(at(0))), expected);
    assert_eq!(service.backend.calls, ["3"]);
    service.backend.callbacks = vec![Callback::Downloaded(3, Err("no disk".into()))];
    assert_eq!(endings(service.turn(at(0))), ["3: installed"]);
}

#[test]
fn every_item_ends_though_steam_says_nothing() {
    let mut service = wanting(&[("Props", false, APP_ID); 10], u64::MAX);
    service.backend.callbacks.clear();
    assert_eq!(
        (service.turn(at(1)), service.backend.calls.len()),
        (vec![], 0)
    );
    assert_eq!(
        (service.turn(at(20)), service.backend.calls.len()),
        (vec![], 8)
    );
    let endings = endings(service.turn(at(200)));
    assert!(endings.len() == 10 && endings.iter().all(|it| it.contains("have stopped")));
}

#[test]
fn a_list_of_servers_comes_in_parts_and_is_not_awaited_for_ever() {
    let mut service = Service::new(Idle::default());
    let found = |query_port| {
        let address = SocketAddrV4::new([127, 0, 0, 1].into(), 1);
        Callback::Server(ListedServer {
            address,
            query_port,
        })
    };
    let sizes = |service: &mut Service<Idle>, seconds| {
        let answers = (0..9).flat_map(|_| service.turn(at(seconds)));
        Vec::from_iter(answers.map(|answer| match answer {
            Answer::Servers(servers) => Ok(servers.len()),
            Answer::ServersListed(outcome) => outcome.map(|()| 0),
            other => panic!("{other:?}"),
        }))
    };
    service.obey(Request::ListServers, at(0));
    service.backend.callbacks = (0..3000).map(found).collect();
    assert_eq!(sizes(&mut service, 1), [Ok(2048), Ok(952)]);
    service.obey(Request::ListServers, at(2));
    service.backend.callbacks = vec![Callback::ServersListed(Ok(()))];
    assert_eq!(sizes(&mut service, 2), [Ok(2048), Ok(952), Ok(0)]);
    assert_eq!(service.backend.calls, ["list"]);

    service.obey(Request::ListServers, at(3));
    assert_eq!(sizes(&mut service, 60), []);
    assert!(matches!(sizes(&mut service, 64)[..], [Err(_)]));
}
