//! Servers on loopback that only answer queries, and count them.

use std::net::{SocketAddr, UdpSocket};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use protocol::datagram::Splitter;
use protocol::query::{Info, Kind, Player, Reply, Request};
use serde_json::Value;

use crate::harness::{Home, eventually};

const CHALLENGE: u32 = 9;
/// Their list takes several datagrams.
pub const PLAYERS: u8 = 200;

/// It stops when this is dropped.
pub struct Listed {
    pub address: SocketAddr,
    queries: Arc<AtomicUsize>,
}

impl Listed {
    pub fn named(name: &str) -> Self {
        Self::of_game("garrysmod", name)
    }

    /// Its map, gamemode and players have its name too.
    pub fn of_game(folder: &str, name: &str) -> Self {
        let info = Info {
            name: name.into(),
            map: format!("gm_{name}"),
            gamemode: format!("{name} mode"),
            folder: folder.into(),
            players: PLAYERS,
            slots: 255,
            ..Info::default()
        };
        let player = |number: u8| Player {
            name: format!("{number} {}", info.name),
            score: number.into(),
            seconds: 90.0,
        };
        let players = Reply::Players((0..PLAYERS).map(player).collect());
        Self::answering(move |request| match request.kind {
            _ if request.challenge != Some(CHALLENGE) => Reply::Challenge(CHALLENGE).to_bytes(),
            Kind::Info => Reply::Info(Box::new(info.clone())).to_bytes(),
            _ => players.to_bytes(),
        })
    }

    pub fn answering(answer: impl Fn(Request) -> Vec<u8> + Send + 'static) -> Self {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket
            .set_read_timeout(Some(Duration::from_millis(200)))
            .unwrap();
        let (address, queries) = (socket.local_addr().unwrap(), Arc::<AtomicUsize>::default());
        let alive = Arc::downgrade(&queries);
        std::thread::spawn(move || {
            let (mut splitter, buffer) = (Splitter::default(), &mut [0; 64]);
            while let Some(queries) = alive.upgrade() {
                if let Ok((length, from)) = socket.recv_from(buffer)
                    && let Some(request) = Request::read(&buffer[..length])
                {
                    queries.fetch_add(1, SeqCst);
                    splitter.split(&answer(request), |part| drop(socket.send_to(part, from)));
                }
            }
        });
        Self { address, queries }
    }

    pub fn queries(&self) -> usize {
        self.queries.load(SeqCst)
    }
}

/// Repeats a console line until its JSON satisfies `holds`: a starved server misses its seconds.
#[track_caller]
pub fn ask(home: &Home, line: &str, holds: impl Fn(&Value) -> bool) -> Value {
    let mut last = Value::Null;
    let found = eventually(|| {
        let output = home.command("ctl --json").arg(line).output().unwrap();
        last = serde_json::from_slice(&output.stdout).ok()?;
        holds(&last).then(|| last.clone())
    });
    found.unwrap_or_else(|| panic!("{line} only gave {last:#}"))
}

/// Those of a list's servers that answered, in the alphabet's order.
pub fn names(list: &Value) -> Vec<&str> {
    let servers = list["servers"].as_array().into_iter().flatten();
    let answered = servers.filter(|server| server["answered"] == true);
    let mut names = Vec::from_iter(answered.filter_map(|server| server["name"].as_str()));
    names.sort_unstable();
    names
}
