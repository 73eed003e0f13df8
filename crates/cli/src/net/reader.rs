//! The confined process that parses replies for the server browser. The broker keeps the socket.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::net::SocketAddrV4;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::Result;
use nix::poll::{PollTimeout, poll};
use protocol::datagram::Reassembler;
use protocol::query::Reply;
use sandbox::{Grants, Policy};
pub use shm_protocol::browser::READER_ARGUMENT as ARGUMENT;
use shm_protocol::browser::{Datagram, Details, Player, Reading, UNCONFINED};
use shm_protocol::setup::Role;
use shm_protocol::steam::Line;

/// Servers whose replies are incomplete at one time.
const UNFINISHED_LIMIT: usize = 64;

/// Serves the broker, whose socket is standard input, until it hangs up.
pub fn serve() -> Result<()> {
    let mut line = Line::new(io::stdin().as_fd().try_clone_to_owned()?)?;
    if std::env::args().nth(2).as_deref() != Some(UNCONFINED) {
        let (policy, grants) = (Policy::of(Role::Net), Grants::default());
        policy.restrict_files(&grants)?;
        // With its listener closed, the filter makes every unlisted call fail.
        drop(policy.restrict_calls(&grants)?);
    }
    let (start, mut reader) = (Instant::now(), Reader::default());
    loop {
        line.flush();
        match line.receive() {
            Ok(Some(datagram)) => line.send(&reader.read(&datagram, start.elapsed())),
            Ok(None) => drop(poll(&mut [line.interest()], PollTimeout::NONE)),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => return Ok(()),
            Err(error) => return Err(error.into()),
        }
    }
}

#[derive(Default)]
struct Reader {
    unfinished: BTreeMap<SocketAddrV4, Reassembler>,
}

impl Reader {
    fn read(&mut self, Datagram(from, bytes): &Datagram, now: Duration) -> Reading {
        let earlier = self.unfinished.remove(from);
        let has_parts = earlier.is_some();
        let mut parts = earlier.unwrap_or_default();
        let packet = parts.receive(bytes, now);
        if has_parts || matches!(packet, Ok(None)) {
            if self.unfinished.len() == UNFINISHED_LIMIT {
                self.unfinished.pop_first();
            }
            self.unfinished.insert(*from, parts);
        }
        let reply = packet.ok().flatten().and_then(|it| Reply::read(&it).ok()?);
        reply.map_or(Reading::Nothing, reading).tamed()
    }
}

fn reading(reply: Reply) -> Reading {
    match reply {
        Reply::Challenge(challenge) => Reading::Challenge(challenge),
        Reply::Info(info) => {
            let details = Details {
                is_garrys_mod: info.folder.eq_ignore_ascii_case("garrysmod"),
                map: info.map,
                gamemode: info.gamemode,
                players: info.players,
                bots: info.bots,
                slots: info.slots,
                needs_password: info.password,
                is_secured: info.vac,
            };
            Reading::Details(info.name, details)
        }
        Reply::Players(players) => {
            let players = players.into_iter().map(|player| Player {
                name: player.name,
                score: player.score,
                seconds: player.seconds as u32,
            });
            Reading::Players(players.collect())
        }
        Reply::Rules(_) => Reading::Nothing,
    }
}
