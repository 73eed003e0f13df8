//! Asks servers, at a limited rate, and has their replies read.
//!
//! The socket stays in the broker. A filter cannot limit where a socket that is not connected sends,
//! so a parser that held it could reach any host.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, SocketAddrV4, UdpSocket};
use std::os::fd::AsFd;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use nix::poll::{PollFd, PollFlags};
use shm_protocol::browser::{Datagram, Details, Player, Reading};

use super::question::{Question, Step, Topic};
use super::reader::{Arrival, Reader};

/// Twice what a server puts in one.
const DATAGRAM_BYTES: usize = 3000;
/// In a turn, and waiting for the reader.
const DATAGRAM_LIMIT: usize = 512;
const CALLS: u8 = 2;
const CALL_INTERVAL: Duration = Duration::from_millis(600);
const NEIGHBOUR_LIMIT: usize = 256;
const QUEUED_PLAYER_LISTS: usize = 256;
const READER_DEATHS: u8 = 8;
/// How long the socket and the reader outlast the last question.
const LINGER: Duration = Duration::from_secs(10);

pub enum Finding {
    /// Something answered a call on the player's network.
    Neighbour(SocketAddrV4),
    Details(SocketAddrV4, String, Details, Duration),
    Players(SocketAddrV4, Vec<Player>),
    Silence(SocketAddrV4, Topic),
}

/// A search of the player's network, where a reply comes from an address that was not asked.
struct Call {
    places: Vec<SocketAddrV4>,
    heard: BTreeSet<SocketAddrV4>,
    left: u8,
    due: Instant,
}

pub struct Survey {
    socket: UdpSocket,
    program: PathBuf,
    confined: bool,
    reader: Option<Reader>,
    reader_deaths: u8,
    queue: VecDeque<(SocketAddrV4, Topic)>,
    open: BTreeMap<(SocketAddrV4, Topic), Question>,
    /// Those whose questions were last dropped. A reply that is on its way answers no call.
    abandoned: BTreeSet<SocketAddrV4>,
    call: Option<Call>,
    /// New questions that may go out now.
    credit: f32,
    idle: Duration,
}

impl Survey {
    pub fn new(program: PathBuf, confined: bool) -> io::Result<Self> {
        Ok(Self {
            socket: crate::session::bind(Ipv4Addr::UNSPECIFIED.into())?,
            program,
            confined,
            reader: None,
            reader_deaths: 0,
            queue: VecDeque::new(),
            open: BTreeMap::new(),
            abandoned: BTreeSet::new(),
            call: None,
            credit: 1.0,
            idle: Duration::ZERO,
        })
    }

    /// It ends in a [`Finding`] about that server.
    pub fn ask(&mut self, server: SocketAddrV4, topic: Topic) {
        match topic {
            Topic::Details => self.queue.push_back((server, topic)),
            // Somebody is waiting for this one.
            Topic::Players if !self.queue.contains(&(server, topic)) => {
                self.queue.push_front((server, topic));
            }
            Topic::Players => {}
        }
    }

    /// Whether too many lists of players wait to be asked for. They are at the queue's front.
    pub fn is_swamped(&self) -> bool {
        matches!(
            self.queue.get(QUEUED_PLAYER_LISTS),
            Some((_, Topic::Players))
        )
    }

    /// Drops the questions about servers that are no longer wanted.
    pub fn keep_only(&mut self, is_wanted: impl Fn(SocketAddrV4) -> bool) {
        let stays =
            |&(server, topic): &(SocketAddrV4, Topic)| topic == Topic::Players || is_wanted(server);
        self.queue.retain(stays);
        let dropped = self.open.keys().filter(|key| !stays(key));
        self.abandoned = dropped.map(|key| key.0).collect();
        self.open.retain(|key, _| stays(key));
    }

    pub fn call(&mut self, places: Vec<SocketAddrV4>) -> io::Result<()> {
        self.broadcast(&places)?;
        self.call = Some(Call {
            places,
            heard: BTreeSet::new(),
            left: CALLS - 1,
            due: Instant::now() + CALL_INTERVAL,
        });
        Ok(())
    }

    /// Fails if nothing could be sent. At other times the kernel refuses a broadcast address.
    fn broadcast(&self, places: &[SocketAddrV4]) -> io::Result<()> {
        self.socket.set_broadcast(true)?;
        let packet = Topic::Details.packet(None);
        let sent = places
            .iter()
            .map(|it| self.socket.send_to(&packet, it).map(drop));
        let sent = sent.reduce(Result::or).unwrap_or(Ok(()));
        self.socket.set_broadcast(false).and(sent)
    }

    pub fn stop_calling(&mut self) {
        self.call = None;
    }

    pub fn is_calling(&self) -> bool {
        self.call.is_some()
    }

    pub fn is_spent(&self) -> bool {
        self.idle > LINGER
    }

    pub fn reader_pid(&self) -> Option<u32> {
        self.reader.as_ref()?.pid()
    }

    fn room(&self) -> usize {
        DATAGRAM_LIMIT.saturating_sub(self.reader.as_ref().map_or(0, |it| it.unread.len()))
    }

    pub fn interests(&self) -> impl Iterator<Item = PollFd<'_>> {
        let socket = PollFd::new(self.socket.as_fd(), PollFlags::POLLIN);
        let socket = (self.room() > 0).then_some(socket);
        socket
            .into_iter()
            .chain(self.reader.iter().map(Reader::interest))
    }

    /// `rate` is in servers a second. After an error the survey is of no more use.
    pub fn turn(&mut self, elapsed: Duration, rate: f32) -> Result<Vec<Finding>, String> {
        let mut findings = Vec::new();
        self.receive(&mut findings)?;
        self.hear_reader(elapsed, &mut findings)?;
        let now = Instant::now();
        self.credit = (self.credit + elapsed.as_secs_f32() * rate).min(1.0 + rate / 10.0);
        while self.credit >= 1.0
            && let Some(key) = self.queue.pop_front()
        {
            self.credit -= 1.0;
            self.open.entry(key).or_insert(Question::new(now));
        }
        self.send(now, &mut findings);
        if let Some(mut call) = self.call.take_if(|call| call.due <= now)
            && call.left > 0
        {
            let _ = self.broadcast(&call.places);
            (call.left, call.due) = (call.left - 1, now + CALL_INTERVAL);
            self.call = Some(call);
        }
        let is_idle = self.open.is_empty() && self.queue.is_empty() && self.call.is_none();
        self.idle = if is_idle {
            self.idle + elapsed
        } else {
            Duration::ZERO
        };
        Ok(findings)
    }

    fn receive(&mut self, findings: &mut Vec<Finding>) -> Result<(), String> {
        let mut bytes = [0; DATAGRAM_BYTES];
        for _ in 0..self.room() {
            let Ok((length, SocketAddr::V4(from))) = self.socket.recv_from(&mut bytes) else {
                break;
            };
            // A true neighbour answers the second call too.
            if !self.abandoned.remove(&from)
                && let Some(call) = &mut self.call
                && call.heard.len() < NEIGHBOUR_LIMIT
                && call.places.iter().any(|it| it.port() == from.port())
                && call.heard.insert(from)
            {
                findings.push(Finding::Neighbour(from));
            }
            if self.questions_to(from).any(Question::admits_datagram) {
                self.have_read(Arrival(
                    Datagram(from, bytes[..length].into()),
                    Instant::now(),
                ))?;
            }
        }
        Ok(())
    }

    fn questions_to(&mut self, server: SocketAddrV4) -> impl Iterator<Item = &mut Question> {
        let both = (server, Topic::Details)..=(server, Topic::Players);
        self.open.range_mut(both).map(|(_, question)| question)
    }

    fn have_read(&mut self, arrival: Arrival) -> Result<(), String> {
        let reader = match self.reader.take() {
            Some(reader) => reader,
            None => Reader::start(&self.program, self.confined)
                .map_err(|error| format!("the process that reads replies cannot start: {error}"))?,
        };
        self.reader.insert(reader).give(arrival);
        Ok(())
    }

    fn hear_reader(
        &mut self,
        elapsed: Duration,
        findings: &mut Vec<Finding>,
    ) -> Result<(), String> {
        let mut readings = Vec::new();
        let heard = self
            .reader
            .as_mut()
            .map(|it| it.hear(elapsed, &mut readings));
        for (Arrival(Datagram(server, _), arrived), reading) in readings {
            match reading {
                Reading::Nothing => {}
                Reading::Challenge(challenge) => {
                    (self.questions_to(server)).for_each(|it| it.on_challenge(challenge, arrived));
                }
                Reading::Details(name, details) => {
                    let asked = self.open.remove(&(server, Topic::Details));
                    let ping = asked.map(|mut question| question.round_trip(arrived));
                    findings.extend(ping.map(|ping| Finding::Details(server, name, details, ping)));
                }
                Reading::Players(players) => {
                    let asked = self.open.remove(&(server, Topic::Players));
                    findings.extend(asked.map(|_| Finding::Players(server, players)));
                }
            }
        }
        match heard {
            Some(Err(death)) => self.replace_reader(death, findings),
            _ => Ok(()),
        }
    }

    /// The server whose datagram it had in hand is given up. The others' go to the next reader.
    fn replace_reader(&mut self, death: &str, findings: &mut Vec<Finding>) -> Result<(), String> {
        let unread = self
            .reader
            .take()
            .map(|mut it| std::mem::take(&mut it.unread));
        let unread = unread.unwrap_or_default();
        let Some(&Arrival(Datagram(culprit, _), _)) = unread.front() else {
            return Ok(());
        };
        tracing::warn!("the process that reads replies {death} on one from {culprit}");
        self.reader_deaths += 1;
        if self.reader_deaths == READER_DEATHS {
            return Err(format!(
                "the process that reads replies {death} again and again"
            ));
        }
        for topic in [Topic::Details, Topic::Players] {
            let asked = self.open.remove(&(culprit, topic));
            findings.extend(asked.map(|_| Finding::Silence(culprit, topic)));
        }
        let mut others = unread.into_iter().filter(|it| it.0.0 != culprit);
        others.try_for_each(|arrival| self.have_read(arrival))
    }

    fn send(&mut self, now: Instant, findings: &mut Vec<Finding>) {
        let (socket, reader) = (&self.socket, self.reader.as_ref());
        self.open.retain(|&(server, topic), question| {
            match question.step(now) {
                Step::Wait => {}
                // One that cannot be sent is as one that is lost.
                Step::Send(challenge) => drop(socket.send_to(&topic.packet(challenge), server)),
                Step::GiveUp if reader.is_some_and(|it| it.holds_one_from(server)) => {}
                Step::GiveUp => {
                    findings.push(Finding::Silence(server, topic));
                    return false;
                }
            }
            true
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn server() -> (UdpSocket, SocketAddrV4) {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        let address = socket.local_addr().unwrap().to_string().parse().unwrap();
        (socket, address)
    }

    #[test]
    fn only_an_asked_server_is_heard_and_one_that_kills_the_reader_is_given_up() {
        let mut survey = Survey::new("/bin/false".into(), true).unwrap();
        let ((asked, address), (stranger, _)) = (server(), server());
        let turn = |survey: &mut Survey| survey.turn(Duration::from_millis(1), 1000.0);
        for death in 1..=READER_DEATHS {
            survey.ask(address, Topic::Details);
            survey.credit = 1.0;
            turn(&mut survey).unwrap();
            let (_, asker) = asked.recv_from(&mut [0; 64]).unwrap();
            stranger.send_to(b"?", asker).unwrap();
            asked.send_to(b"!", asker).unwrap();
            let outcome = loop {
                nix::poll::poll(&mut Vec::from_iter(survey.interests()), 1000_u16).unwrap();
                match turn(&mut survey) {
                    Ok(findings) if findings.is_empty() => {}
                    outcome => break outcome,
                }
            };
            assert_eq!(survey.reader_deaths, death);
            match outcome.as_deref() {
                Ok([Finding::Silence(server, _)]) => assert_eq!(*server, address),
                other => assert!(other.is_err() && death == READER_DEATHS),
            }
        }
    }

    #[test]
    fn questions_go_out_at_the_rate_and_no_more_once_unwanted() {
        let mut survey = Survey::new("/bin/false".into(), true).unwrap();
        let servers = [(); 9].map(|()| server());
        servers
            .iter()
            .for_each(|it| survey.ask(it.1, Topic::Details));
        // However long the turn, a tenth of a second's worth.
        survey.turn(Duration::from_secs(5), 30.0).unwrap();
        assert_eq!((survey.open.len(), survey.queue.len()), (4, 5));
        survey.keep_only(|_| false);
        assert!(survey.open.is_empty() && survey.queue.is_empty());
    }
}
