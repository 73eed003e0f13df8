//! Resolves host names from the hosts file and the name servers.
//!
//! libc's resolver would load plug-ins and open local sockets, which the sandbox forbids.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Name, Packet, PacketFlag, Question, RCODE, TYPE};

const DNS_PORT: u16 = 53;
const SERVER_LIMIT: usize = 3;
const PATIENCE: Duration = Duration::from_secs(2);
const ROUNDS: usize = 2;
const REMEMBERED_FOR: Duration = Duration::from_secs(60);
const REMEMBERED_LIMIT: usize = 256;

#[derive(Debug, Default)]
pub struct Names {
    hosts: BTreeMap<String, Vec<IpAddr>>,
    servers: Vec<UdpSocket>,
    /// Locked for a whole lookup, so that an answer reaches the thread that asked.
    answers: Mutex<BTreeMap<String, Answer>>,
}

#[derive(Debug)]
struct Answer {
    addresses: Option<Vec<IpAddr>>,
    expires: Instant,
}

fn lines(text: &str) -> impl Iterator<Item = std::str::SplitWhitespace<'_>> {
    let lines = text.lines();
    lines.map(|line| {
        line.split('#')
            .next()
            .unwrap_or_default()
            .split_whitespace()
    })
}

impl Names {
    /// Asks `chosen` name servers, or else the system's. Must come before the worker is sealed.
    pub fn of_system(chosen: &str) -> Self {
        let read =
            |path| String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned();
        let settings = read("/etc/resolv.conf");
        let mut servers: Vec<&str> = chosen.split_whitespace().collect();
        if servers.is_empty() {
            let named =
                |mut words: std::str::SplitWhitespace<'_>| words.next() == Some("nameserver");
            let listed = lines(&settings).filter(|words| named(words.clone()));
            servers.extend(listed.filter_map(|mut words| words.nth(1)));
        }
        Self::new(&read("/etc/hosts"), &servers)
    }

    pub fn new(hosts: &str, servers: &[&str]) -> Self {
        let mut names = Self::default();
        for mut words in lines(hosts) {
            if let Some(Ok(address)) = words.next().map(str::parse) {
                for name in words {
                    names
                        .hosts
                        .entry(name.to_lowercase())
                        .or_default()
                        .push(address);
                }
            }
        }
        let loopback = vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()];
        names.hosts.entry("localhost".into()).or_insert(loopback);
        let connected = servers.iter().filter_map(|server| {
            let socket = connect(server);
            socket
                .map_err(|error| tracing::warn!("name server {server}: {error}"))
                .ok()
        });
        names.servers = connected.take(SERVER_LIMIT).collect();
        names
    }

    /// `host` is as a URL has it. IPv4 addresses come first.
    pub fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        let host = host
            .trim_matches(['[', ']'])
            .trim_end_matches('.')
            .to_lowercase();
        if let Ok(address) = host.parse() {
            return Ok(vec![address]);
        }
        if let Some(addresses) = self.hosts.get(&host) {
            return Ok(addresses.clone());
        }
        // Such as 127.1 or 0x7f000001: an address in an old spelling, and never a name.
        let last = host.rsplit('.').next().unwrap_or_default();
        if last.starts_with(|letter: char| letter.is_ascii_digit()) {
            return Ok(Vec::new());
        }
        let mut answers = self.answers.lock().unwrap_or_else(PoisonError::into_inner);
        answers.retain(|_, answer| answer.expires > Instant::now());
        if answers.len() >= REMEMBERED_LIMIT {
            answers.clear();
        }
        let name = Name::new(&host).map_err(io::Error::other)?;
        let answer = answers.entry(host.clone()).or_insert_with(|| {
            let mut servers = (self.servers.iter().cycle()).take(self.servers.len() * ROUNDS);
            let addresses = servers.find_map(|server| ask(server, &name));
            // The threads that wait behind a failed lookup need not each repeat it.
            let life = addresses.as_ref().map_or(PATIENCE, |_| REMEMBERED_FOR);
            let expires = Instant::now() + life;
            Answer { addresses, expires }
        });
        (answer.addresses.clone()).ok_or_else(|| io::Error::other("no name server answers"))
    }
}

fn connect(server: &str) -> io::Result<UdpSocket> {
    let with_port = |address| SocketAddr::new(address, DNS_PORT);
    let server = server.parse().or_else(|_| server.parse().map(with_port));
    let server: SocketAddr = server.map_err(io::Error::other)?;
    let socket = match server {
        SocketAddr::V4(_) => UdpSocket::bind((Ipv4Addr::UNSPECIFIED, 0))?,
        SocketAddr::V6(_) => UdpSocket::bind((Ipv6Addr::UNSPECIFIED, 0))?,
    };
    socket.connect(server)?;
    socket.set_read_timeout(Some(PATIENCE))?;
    sandbox::descriptors::pin(socket)
}

/// Empty if the name has no address. `None` if this server cannot say.
fn ask(server: &UdpSocket, name: &Name<'_>) -> Option<Vec<IpAddr>> {
    let mut open = Vec::new();
    for kind in [TYPE::A, TYPE::AAAA] {
        let mut id = [0; 2];
        super::web::cryptography()
            .secure_random
            .fill(&mut id)
            .ok()?;
        let mut query = Packet::new_query(u16::from_ne_bytes(id));
        query.set_flags(PacketFlag::RECURSION_DESIRED);
        (query.questions).push(Question::new(
            name.clone(),
            kind.into(),
            CLASS::IN.into(),
            false,
        ));
        server.send(&query.build_bytes_vec().ok()?).ok()?;
        open.push((query.id(), kind.into()));
    }
    let (started, mut buffer, mut addresses) = (Instant::now(), [0; 1500], Vec::new());
    while !open.is_empty() && started.elapsed() < PATIENCE {
        let Ok(length) = server.recv(&mut buffer) else {
            break;
        };
        let Ok(reply) = Packet::parse(&buffer[..length]) else {
            continue;
        };
        let question = reply.questions.first().filter(|it| it.qname == *name);
        let asked = question.map(|question| (reply.id(), question.qtype));
        if let Some(at) = open.iter().position(|open| Some(*open) == asked)
            && matches!(reply.rcode(), RCODE::NoError | RCODE::NameError)
        {
            open.remove(at);
            // A recursive server has followed the aliases already.
            addresses.extend(
                reply
                    .answers
                    .iter()
                    .filter_map(|record| match &record.rdata {
                        RData::A(record) => Some(IpAddr::from(Ipv4Addr::from(record.address))),
                        RData::AAAA(record) => Some(Ipv6Addr::from(record.address).into()),
                        _ => None,
                    }),
            );
        }
    }
    addresses.sort_by_key(IpAddr::is_ipv6);
    (open.is_empty() || !addresses.is_empty()).then_some(addresses)
}
