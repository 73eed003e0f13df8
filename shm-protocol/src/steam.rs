//! Messages between the broker and `gmod-rs-steam`, and the socket that carries them.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};
use std::net::SocketAddrV4;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixDatagram;
use std::path::PathBuf;

use nix::poll::{PollFd, PollFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::control::MESSAGE_LIMIT;
use crate::link::decode_exactly;

/// The helper's file, beside the game's.
pub const PROGRAM: &str = "gmod-rs-steam";
/// The argument that makes it serve on the socket that is its standard input. The number rises with
/// every change to these messages, since the two executables can be of different releases.
pub const SERVE_ARGUMENT: &str = "--serve-2";
/// A connect request has room for no more.
pub const TICKET_LIMIT: usize = 2040;

/// A Workshop item's number.
pub type ItemId = u64;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Request {
    /// Cancels the ticket that is held, and gets one that only `verifier` can check, or anyone.
    Ticket {
        serial: u32,
        verifier: Option<u64>,
    },
    CancelTicket,
    /// Each item ends as installed or failed. Those that may hold `map` go first.
    Download {
        items: Vec<ItemId>,
        map: String,
        limit_bytes: u64,
    },
    /// Forgets every item.
    StopDownloads,
    /// Ends in [`Answer::ServersListed`].
    ListServers,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    /// The first message, and then a heartbeat.
    Running(Account),
    /// Why Steam cannot be used. The helper exits.
    Unavailable(String),
    Ticket {
        serial: u32,
        ticket: Result<Ticket, String>,
    },
    Item(ItemId, ItemNews),
    /// More of the internet's servers.
    Servers(Vec<ListedServer>),
    ServersListed(Result<(), String>),
}

/// Nothing that the server said of itself: that is for a confined process to read.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct ListedServer {
    pub address: SocketAddrV4,
    pub query_port: u16,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub steam_id: u64,
    pub persona: String,
}

/// Proof of who the player is. It must reach no log.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Ticket(pub Vec<u8>);

impl std::fmt::Debug for Ticket {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "<{} bytes>", self.0.len())
    }
}

/// What net needs to finish a handshake.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Credentials {
    Steam(Account, Ticket),
    WithoutSteam,
    /// The join cannot go on, for this reason.
    Refused(String),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum ItemNews {
    Progress {
        bytes: u64,
        total: u64,
    },
    /// `path` is Steam's folder for the item, or an old item's one file.
    Installed {
        title: String,
        path: PathBuf,
    },
    Failed(String),
}

/// One end of a `SOCK_SEQPACKET` socket, with one postcard message to a packet. It never blocks.
pub struct Line {
    socket: UnixDatagram,
    queue: VecDeque<Vec<u8>>,
    packet: Vec<u8>,
}

impl Line {
    pub fn new(socket: OwnedFd) -> io::Result<Self> {
        let socket = UnixDatagram::from(socket);
        socket.set_nonblocking(true)?;
        Ok(Self {
            socket,
            queue: VecDeque::new(),
            packet: vec![0; MESSAGE_LIMIT],
        })
    }

    /// Queues a message for [`Self::flush`].
    pub fn send(&mut self, message: &impl Serialize) {
        self.queue.extend(postcard::to_stdvec(message));
    }

    /// Returns how many messages still wait. That the peer is gone shows in [`Self::receive`].
    pub fn flush(&mut self) -> usize {
        while (self.queue.front()).is_some_and(|packet| self.socket.send(packet).is_ok()) {
            self.queue.pop_front();
        }
        self.queue.len()
    }

    /// Fails with `UnexpectedEof` once the peer is gone, and `InvalidData` for what is no message.
    pub fn receive<T: DeserializeOwned>(&mut self) -> io::Result<Option<T>> {
        match self.socket.recv(&mut self.packet) {
            Ok(length @ 1..) => decode_exactly(&self.packet[..length])
                .map(Some)
                .map_err(|fault| io::Error::new(ErrorKind::InvalidData, fault.to_string())),
            Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
            // It comes once, when the peer left messages unread. Its last words follow.
            Err(error) if error.kind() == ErrorKind::ConnectionReset => self.receive(),
            _ => Err(ErrorKind::UnexpectedEof.into()),
        }
    }

    pub fn interest(&self) -> PollFd<'_> {
        let mut flags = PollFlags::POLLIN;
        flags.set(PollFlags::POLLOUT, !self.queue.is_empty());
        PollFd::new(self.socket.as_fd(), flags)
    }
}
