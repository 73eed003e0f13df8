//! One attempt to play on a server, from the handshake to its end: datagrams in, datagrams out.

mod commands;
mod console;
mod endings;
mod events;
mod files;
mod handshake;
mod holds;
mod lua;
mod memory;
mod news;
mod outgoing;
mod passive;
mod recovery;
mod rules;
mod session;
mod signon;
mod snapshots;

use std::time::Duration;

use protocol::datagram::{Reassembler, Splitter, is_connectionless};
use protocol::level::Level;
use protocol::send_table::Store;
use shm_protocol::control::{Connection, Report, clip};
use shm_protocol::feed::{Event, LuaListId, SLOW_LEASE_SECONDS, ToNet};
use shm_protocol::join::{Cause, Failure, HOLD_ADVICE, Stage};
use tier::convars::{ConVar, ConVars, Flags};

use endings::Ending;
use handshake::Handshaker;
pub use handshake::Identity;
pub use holds::{Content, Holds, Output};
pub(crate) use lua::lua_list;
use memory::Memory;
use news::News;
use outgoing::Outgoing;
pub use protocol::netchannel::FileError as FileRefusal;
use session::Session;

/// A server can be silent for long while it loads a map.
const SIGNON_TIMEOUT: Duration = Duration::from_secs(300);
/// After so long without a snapshot, nothing is kept back for the next.
const SNAPSHOT_GAP: Duration = Duration::from_millis(100);

pub struct Client {
    pub holds: Holds,
    phase: Phase,
    convars: ConVars,
    tables: Store,
    nonce: u64,
    steam_id: u64,
    reassembler: Reassembler,
    splitter: Splitter,
    now: Duration,
    last_heard: Duration,
    outgoing: Outgoing,
    /// The packet that tells the server that we have left.
    farewell: Option<Vec<u8>>,
    news: News,
}

enum Phase {
    Handshake(Box<Handshaker>),
    Connected(Box<Session>),
    Closed,
}

/// What a phase of the connection may use besides its own state.
struct Context<'a> {
    convars: &'a ConVars,
    tables: &'a Store,
    holds: Holds,
    news: &'a mut News,
    now: Duration,
}

/// The level in play, as the feed needs it.
pub(crate) struct View<'a> {
    pub id: u64,
    pub level: &'a Level,
    /// Whether the map is there to be opened.
    pub has_content: bool,
    pub memory: &'a Memory,
    pub lua_list: Option<LuaListId>,
    /// The sources that have arrived, in that order.
    pub lua_files: &'a [Vec<u8>],
    /// The realm's number of the last command that the newest snapshot reflects.
    pub last_command: Option<u32>,
    pub numbering: u32,
    /// Whether anything may be kept back for the next snapshot: a live server has just sent one, and
    /// no scenario compares each with the server's.
    pub is_flowing: bool,
}

impl Client {
    /// `nonce` must differ between attempts; it tells them apart, and keeps out forged replies.
    pub fn new(convars: ConVars, nonce: u64, now: Duration) -> protocol::Result<Self> {
        let handshaker = Box::new(Handshaker::new(nonce as u32, now));
        let mut client = Self::in_phase(Phase::Handshake(handshaker), convars, nonce, now);
        client.news.stage(Stage::Query);
        Ok(client)
    }

    fn in_phase(phase: Phase, convars: ConVars, nonce: u64, now: Duration) -> Self {
        Self {
            holds: Holds::default(),
            phase,
            convars,
            tables: Store::default(),
            nonce,
            steam_id: Identity::default().steam_id,
            reassembler: Reassembler::default(),
            splitter: Splitter::default(),
            now,
            last_heard: now,
            outgoing: Outgoing::default(),
            farewell: None,
            news: News::default(),
        }
    }

    /// The send tables to choose from, once the server's version is known.
    pub fn set_tables(&mut self, tables: Store) {
        self.tables = tables;
    }

    fn parts(&mut self) -> (&mut Phase, Context<'_>) {
        let context = Context {
            convars: &self.convars,
            tables: &self.tables,
            holds: self.holds,
            news: &mut self.news,
            now: self.now,
        };
        (&mut self.phase, context)
    }

    fn session(&mut self) -> Option<&mut Session> {
        match &mut self.phase {
            Phase::Connected(session) => Some(session),
            _ => None,
        }
    }

    fn set_time(&mut self, now: Duration) {
        self.now = now;
        self.news.advance(now);
    }

    /// Whether the rest of a packet is on its way, which began to arrive a moment ago.
    pub fn awaits_parts(&self, now: Duration, within: Duration) -> bool {
        (self.reassembler).awaits_parts_since(now.saturating_sub(within))
    }

    /// Takes in a datagram from the server.
    pub fn receive(&mut self, datagram: &[u8], now: Duration) {
        self.set_time(now);
        let packet = match self.reassembler.receive(datagram, now) {
            Ok(Some(packet)) => packet,
            Ok(None) => return,
            Err(error) => {
                return self
                    .news
                    .undecodable(format!("dropped a datagram: {error}"));
            }
        };
        match self.take_packet(&packet) {
            Ok(true) => self.last_heard = now,
            Ok(false) => {}
            Err(ending) => self.end(ending),
        }
        self.reassembler.recycle(packet);
        if self.news.has_too_many_commands() {
            self.end(Ending::flood("commands"));
        }
    }

    /// Whether the packet was a sign of life.
    fn take_packet(&mut self, packet: &[u8]) -> Result<bool, Ending> {
        let nonce = self.nonce;
        let (phase, mut context) = self.parts();
        match phase {
            Phase::Handshake(handshaker) => {
                let Some(terms) = handshaker.receive(packet, &mut context)? else {
                    return Ok(false);
                };
                *phase = Phase::Connected(Box::new(Session::open(terms, nonce, &mut context)));
                Ok(true)
            }
            Phase::Connected(session) if is_connectionless(packet) => {
                session.overhear_handshake(packet);
                Ok(false)
            }
            Phase::Connected(session) => session.receive(packet, &mut context),
            Phase::Closed => Ok(false),
        }
    }

    /// Takes what the realm says. Commands and net messages wait until the signon is complete.
    pub fn send(&mut self, message: ToNet) {
        match (message, &mut self.phase) {
            (_, Phase::Closed) => {}
            (_, Phase::Connected(session)) if session.is_passive => {}
            (ToNet::Move(command), Phase::Connected(session)) => session.queue_move(&command),
            (ToNet::LacksLua { list, indices }, Phase::Connected(session)) => {
                session.lua.hear_realm(list, indices);
            }
            (ToNet::Net { data, reliable }, Phase::Connected(session)) => {
                let level = session.level_id;
                (self.outgoing).queue_net_message(level, data, reliable, &mut self.news);
            }
            (ToNet::Slow { index, is_slow }, Phase::Connected(session)) => {
                let interval = session.level.info().map_or(1.0, |it| it.tick_interval);
                let ticks = SLOW_LEASE_SECONDS / interval * f32::from(is_slow);
                session
                    .memory
                    .slow_down(index, session.level.tick(), ticks as u16);
            }
            (ToNet::Voice(packet), Phase::Connected(_)) => {
                self.outgoing.queue_voice(packet, self.steam_id)
            }
            (ToNet::Command(line), _) => self.outgoing.queue_line(clip(line), &mut self.news),
            (_, Phase::Handshake(_)) => {}
        }
    }

    /// To be called when the game realm is replaced, since the new one numbers its input afresh.
    pub fn forget_commands(&mut self) {
        if let Some(session) = self.session() {
            session.commands.forget_realm();
        }
    }

    pub fn set_convar(&mut self, convar: ConVar) {
        if let Phase::Connected(session) = &mut self.phase
            && is_userinfo(&convar)
            && self.convars.get(&convar.name) != Some(&convar)
        {
            session.send_convars([(convar.name.clone(), convar.value.clone())].into());
        }
        // A script has just made it, and the server's value came long before.
        if let Phase::Connected(session) = &self.phase
            && !session.is_passive
            && self.convars.get(&convar.name).is_none()
            && let Some(value) = session.memory.convars.get(&convar.name)
            && *value != convar.value
        {
            let words = vec![convar.name.clone(), value.clone()];
            self.news.command(Report::Command(words));
        }
        self.convars.set(convar);
    }

    /// Sends what is due, and notices a server that has gone silent.
    pub fn transmit(&mut self, now: Duration, mut send: impl FnMut(&[u8])) {
        self.set_time(now);
        if let Err(ending) = self.check_silence().and_then(|()| self.proceed()) {
            self.end(ending);
        }
        let mut send = |packet: &[u8]| self.splitter.split(packet, &mut send);
        match &mut self.phase {
            Phase::Handshake(handshaker) => handshaker.transmit(now, &mut send),
            Phase::Connected(session) => session.transmit(&mut self.outgoing, now, &mut send),
            Phase::Closed => self.farewell.take().iter().for_each(|packet| send(packet)),
        }
    }

    /// Takes the steps that were waiting for time or for the client's owner.
    fn proceed(&mut self) -> Result<(), Ending> {
        match self.parts() {
            (Phase::Handshake(handshaker), mut context) => handshaker.proceed(&mut context)?,
            (Phase::Connected(session), mut context) => session.proceed(&mut context),
            (Phase::Closed, _) => {}
        }
        Ok(())
    }

    /// When [`Self::transmit`] next has something to do, if nothing else happens first.
    pub fn next_transmission(&self) -> Duration {
        match &self.phase {
            Phase::Handshake(handshaker) => handshaker.next_transmission(),
            Phase::Connected(session) => session.next_transmission(),
            Phase::Closed => Duration::MAX,
        }
    }

    fn check_silence(&mut self) -> Result<(), Ending> {
        let usual = Duration::from_secs_f32(self.convars.number("cl_timeout").clamp(1.0, 1e6));
        let patience = match &self.phase {
            Phase::Handshake(_) if self.news.last_stage == Some(Stage::Ticket) => {
                self.last_heard = self.now;
                usual
            }
            Phase::Connected(session) if session.is_passive => Duration::MAX,
            // Until the server has spoken on the channel, it is not loading anything.
            Phase::Connected(session) if !session.is_playing() && session.has_heard_server => {
                usual.max(SIGNON_TIMEOUT)
            }
            Phase::Handshake(_) | Phase::Connected(_) => usual,
            Phase::Closed => Duration::MAX,
        };
        if self.now.saturating_sub(self.last_heard) > patience {
            return Err(Ending::silence(patience, self.stage()));
        }
        Ok(())
    }

    fn stage(&self) -> Stage {
        self.news.last_stage.unwrap_or(Stage::Playing)
    }

    /// Ends the connection. The next [`Self::transmit`] tells the server.
    pub fn leave(&mut self, reason: &str) {
        self.fail(Cause::Left, reason);
    }

    /// The same, for a cause that the client's owner found.
    pub fn fail(&mut self, cause: Cause, reason: &str) {
        self.end(Ending::new(cause, reason));
    }

    fn end(
        &mut self,
        Ending {
            cause,
            mut text,
            raw,
        }: Ending,
    ) {
        match &mut self.phase {
            Phase::Connected(session) => {
                self.farewell = session.farewell(cause, &text);
                if session.is_held() && matches!(cause, Cause::Kicked | Cause::TimedOut) {
                    text = format!("{}. {HOLD_ADVICE}", text.trim_end_matches('.'));
                }
            }
            Phase::Handshake(_) => {}
            Phase::Closed => return,
        }
        self.phase = Phase::Closed;
        let failure = Failure {
            stage: self.stage(),
            cause,
            text: clip(text),
            raw: clip(raw),
        };
        let closed = Report::Connection(Connection::Closed(failure));
        self.news.reports.push(closed);
    }

    /// What the broker is to be told.
    pub fn take_reports(&mut self) -> impl Iterator<Item = Report> {
        self.news.reports.drain(..)
    }

    /// To be called while the realm is not reading. Drops the events that do not keep, such as
    /// sounds, and returns how many others no longer fitted.
    pub fn shed_events(&mut self) -> usize {
        self.news.shed_events()
    }

    pub(crate) fn next_event(&mut self) -> Option<(u32, Event)> {
        // The realm is reading, so it is the server that was too fast.
        if self.news.take_lost_events() > 0 && self.session().is_some_and(|it| !it.is_passive) {
            self.end(Ending::flood("events"));
        }
        self.news.next_event()
    }

    pub(crate) fn view(&self) -> Option<View<'_>> {
        let Phase::Connected(session) = &self.phase else {
            return None;
        };
        session.level.info().map(|_| View {
            id: session.level_id,
            level: &session.level,
            has_content: session.has_content(self.holds),
            memory: &session.memory,
            lua_list: session.lua_list_id(),
            lua_files: &session.lua.sources,
            last_command: session.commands.last_run,
            numbering: session.commands.numbering,
            is_flowing: !session.is_passive
                && !runtime::is_observed()
                && self.now < session.last_snapshot + SNAPSHOT_GAP,
        })
    }
}

fn is_userinfo(convar: &ConVar) -> bool {
    convar.flags.contains(Flags::USERINFO) && !convar.flags.contains(Flags::PRIVATE)
}
