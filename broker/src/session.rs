//! What is being played, the sockets for it, and what the workers have said about it.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use anyhow::{Context, Result};
use nix::sys::socket::{setsockopt, sockopt};
use shm_protocol::control::{Connection, ServerPlayer, World};
use shm_protocol::replay::Playback;
use shm_protocol::setup::{self, Role};

use crate::Target;
use crate::console::EarlyCommands;
use crate::recordings::open_recording;
use crate::status::LuaError;

const DEFAULT_PORT: u16 = 27015;
/// Holds a burst of reliable fragments while net is busy.
const RECEIVE_BUFFER: usize = 1 << 20;

pub struct Session {
    pub target: Target,
    /// The server is the scenario runner's practice server.
    pub is_simulated: bool,
    /// The broker keeps both sockets, so that a restarted worker has its old address.
    client: Option<UdpSocket>,
    server: Option<UdpSocket>,
    pub recording: Option<File>,
    pub playback: Option<Playback>,
    pub connection: Option<Connection>,
    pub world: Option<World>,
    /// Whether the player has been in the world at all.
    pub entered: bool,
    /// Whether the player has been told that entities are missing.
    pub is_partial: bool,
    /// Whether the server has been put in the history.
    pub is_remembered: bool,
    pub early_commands: EarlyCommands,
    pub server_players: Vec<ServerPlayer>,
    pub lua_errors: Vec<LuaError>,
    pub stopped_scripts: BTreeSet<String>,
    pub missing_api: BTreeSet<String>,
}

impl Session {
    pub fn open(target: Target) -> Result<Self> {
        let (client, server) = match &target {
            Target::Nothing | Target::Map(_) | Target::Replay(_) | Target::Model(..) => {
                (None, None)
            }
            Target::Server(address) => (Some(reach(address)?), None),
            Target::Practice(_) => {
                let server = bind(Ipv4Addr::LOCALHOST.into())?;
                (Some(connect(server.local_addr()?)?), Some(server))
            }
        };
        Ok(Self {
            recording: match &target {
                Target::Replay(path) => Some(open_recording(path)?),
                _ => None,
            },
            playback: None,
            target,
            is_simulated: false,
            client,
            server,
            connection: None,
            world: None,
            entered: false,
            is_partial: false,
            is_remembered: false,
            early_commands: EarlyCommands::default(),
            server_players: Vec::new(),
            lua_errors: Vec::new(),
            stopped_scripts: BTreeSet::new(),
            missing_api: BTreeSet::new(),
        })
    }

    pub fn socket(&self, role: Role) -> Option<&UdpSocket> {
        match role {
            Role::Net => self.client.as_ref(),
            Role::Practice => self.server.as_ref(),
            _ => None,
        }
    }

    pub fn server_address(&self) -> Option<SocketAddr> {
        self.client.as_ref()?.peer_addr().ok()
    }

    pub fn is_joined(&self) -> bool {
        matches!(self.connection, Some(Connection::Joined { .. }))
    }

    pub fn is_over(&self) -> bool {
        matches!(self.connection, Some(Connection::Closed(_)))
    }

    /// On a stranger's server, as opposed to offline or in practice.
    pub fn is_remote(&self) -> bool {
        matches!(self.target, Target::Server(_)) && !self.is_simulated
    }

    pub fn quarantine_scope(&self) -> String {
        let remote = self.server_address().filter(|_| self.is_remote());
        remote.map_or_else(|| "local".to_owned(), |address| address.to_string())
    }

    pub fn for_workers(&self) -> setup::Session {
        match &self.target {
            Target::Nothing => setup::Session::Idle,
            Target::Map(map) => setup::Session::Offline { map: map.clone() },
            Target::Practice(_) | Target::Server(_) => setup::Session::Online,
            Target::Replay(_) => setup::Session::Replay,
            Target::Model(path, settings) => setup::Session::Model {
                path: path.clone(),
                settings: settings.clone(),
            },
        }
    }
}

/// A non-blocking socket that is connected to `HOST` or `HOST:PORT`. Looking up a name can block.
pub fn reach(address: &str) -> Result<UdpSocket> {
    let socket = resolve(address).and_then(connect);
    socket.with_context(|| format!("cannot reach {address}"))
}

pub fn needs_lookup(address: &str) -> bool {
    address.parse::<SocketAddr>().is_err() && address.parse::<Ipv4Addr>().is_err()
}

/// Source's servers listen on IPv4, so that is preferred.
pub fn resolve(address: &str) -> io::Result<SocketAddr> {
    let found = if address.contains(':') {
        address.to_socket_addrs()?
    } else {
        (address, DEFAULT_PORT).to_socket_addrs()?
    };
    found
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| io::Error::other("the name has no address"))
}

pub fn bind(address: IpAddr) -> io::Result<UdpSocket> {
    let socket = UdpSocket::bind((address, 0))?;
    socket.set_nonblocking(true)?;
    setsockopt(&socket, sockopt::RcvBuf, &RECEIVE_BUFFER)?;
    Ok(socket)
}

fn connect(server: SocketAddr) -> io::Result<UdpSocket> {
    let socket = bind(match server {
        SocketAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        SocketAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    })?;
    socket.connect(server)?;
    Ok(socket)
}
