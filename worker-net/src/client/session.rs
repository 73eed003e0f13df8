//! An open netchannel: what each of the server's messages does, and what goes back.

use std::time::Duration;

use protocol::bits::{BitReader, BitWriter};
use protocol::level::Level;
use protocol::message::{ClassList, ClientMessage, Message, ServerMessage, SignonState, read_all};
use protocol::netchannel::{Channel, EARLY_FRAGMENT};
use shm_protocol::control::clip;
use shm_protocol::feed::{self, Event};
use shm_protocol::join::Cause;

use super::Context;
use super::commands::Commands;
use super::endings::{Ending, IMPORT_ADVICE};
use super::files::Files;
use super::handshake::{Identity, Terms};
use super::lua::Lua;
use super::memory::Memory;
use super::news::News;
use super::outgoing::Outgoing;
use super::recovery::Recovery;
use super::signon::Signon;

/// The longest silence while playing. Normally the realm's input sets a faster pace.
const PLAYING_INTERVAL: Duration = Duration::from_millis(50);
const SIGNON_INTERVAL: Duration = Duration::from_millis(200);
/// Unconfirmed reliable bytes at which the server is left.
const HOPELESS_BACKLOG: usize = 4 << 20;
/// What is held for keyframes.
const MAX_TABLE_BYTES: usize = 64 << 20;
const MAX_VARIABLE_BYTES: usize = 64 << 20;
pub(super) const MAX_LUA_BYTES: usize = 256 << 20;

pub(super) struct Session {
    pub channel: Channel,
    pub level: Level,
    pub level_id: u64,
    /// The one that the server last announced, or `Full`.
    pub state: SignonState,
    pub signon: Signon,
    pub identity: Identity,
    pub send_table_crc: u32,
    pub commands: Commands,
    pub memory: Memory,
    pub lua: Lua,
    pub files: Files,
    pub is_passive: bool,
    pub overheard_challenge: Option<u32>,
    pub has_heard_server: bool,
    pub last_reliable: Duration,
    pub last_snapshot: Duration,
    pub recovery: Recovery,
    /// Whether the player knows that entities are missing.
    pub has_told_of_horizon: bool,
    /// The last of our packets that the server has seen.
    pub acknowledged: i32,
    last_sent: Duration,
    unreliable: BitWriter,
    packet: Vec<u8>,
}

impl Session {
    pub fn new(channel: Channel, level: Level, level_id: u64) -> Self {
        Self {
            channel,
            level,
            level_id,
            state: SignonState::Connected,
            signon: Signon::default(),
            identity: Identity::default(),
            send_table_crc: 0,
            commands: Commands::default(),
            memory: Memory::default(),
            lua: Lua::default(),
            files: Files::default(),
            is_passive: false,
            overheard_challenge: None,
            has_heard_server: false,
            last_reliable: Duration::ZERO,
            last_snapshot: Duration::ZERO,
            recovery: Recovery::default(),
            has_told_of_horizon: false,
            acknowledged: 0,
            last_sent: Duration::ZERO,
            unreliable: BitWriter::new(),
            packet: Vec::new(),
        }
    }

    /// The client speaks first.
    pub fn open(terms: Terms, nonce: u64, context: &mut Context) -> Self {
        let channel = Channel::new(terms.rules.dialect, terms.challenge);
        let level = Level::new(terms.rules.dialect, Some(terms.rules.classes));
        let mut session = Self {
            identity: terms.identity,
            send_table_crc: terms.rules.crc,
            ..Self::new(channel, level, nonce)
        };
        session.follow_signon(SignonState::Connected, context);
        session
    }

    pub fn is_playing(&self) -> bool {
        self.state == SignonState::Full
    }

    pub(super) fn send(&mut self, message: &ClientMessage) {
        if !self.is_passive {
            self.channel.send_reliable(message);
        }
    }

    pub(super) fn leave_level(&mut self, news: &mut News) {
        self.level.clear();
        self.forget_files();
        self.state = SignonState::Connected;
        self.signon.content_is_ready = false;
        (self.commands, self.recovery) = Default::default();
        (self.memory, self.lua) = Default::default();
        news.keep_events(|event| matches!(event, Event::Chat(_)));
    }

    /// Whether the packet was the server's, and new.
    pub fn receive(&mut self, packet: &[u8], context: &mut Context) -> Result<bool, Ending> {
        let received = self.channel.receive(packet).unwrap_or_else(|error| {
            // Fragments that overtake their block's first are refused in the normal course.
            if error != EARLY_FRAGMENT {
                context
                    .news
                    .undecodable(format!("dropped a packet: {error}"));
            }
            None
        });
        let Some(received) = received else {
            return Ok(false);
        };
        (self.has_heard_server, self.acknowledged) = (true, received.acknowledged);
        if received.has_reliable_part {
            self.last_reliable = context.now;
        }
        if let Some(file) = received.file {
            self.take_file(file, context);
        }
        // Nothing repeats a reliable message, so after losing one we would disagree for good.
        let blocks = [
            (BitReader::new(&received.reliable), true),
            (received.unreliable, false),
        ];
        for (block, is_reliable) in blocks {
            match self.handle_all(block, context) {
                Err(ending)
                    if self.is_passive || !is_reliable && ending.cause == Cause::Unreadable =>
                {
                    (context.news)
                        .undecodable(format!("dropped the rest of a packet. {}", ending.text));
                }
                outcome => outcome?,
            }
        }
        if self.channel.backlog() > HOPELESS_BACKLOG {
            let text = "The server keeps asking, and does not take the answers.";
            return Err(Ending::new(Cause::Flood, text));
        }
        self.proceed(context);
        Ok(true)
    }

    pub fn proceed(&mut self, context: &mut Context) {
        if !self.is_passive {
            self.answer_signon(context);
            self.tend_files(context);
        }
    }

    pub(super) fn handle_all(
        &mut self,
        block: BitReader,
        context: &mut Context,
    ) -> Result<(), Ending> {
        let dialect = *self.level.dialect();
        read_all(block, &dialect).try_for_each(|message| self.handle(&message?, context))
    }

    fn handle(&mut self, message: &ServerMessage, context: &mut Context) -> Result<(), Ending> {
        if !self.is_passive && context.news.has_too_many_commands() {
            return Err(Ending::flood("commands"));
        }
        match message {
            ServerMessage::Nop | ServerMessage::VoiceInit { .. } => {}
            ServerMessage::Tick { .. } => drop(self.level.apply(message)?),
            ServerMessage::PacketEntities { snapshot } => self.take_snapshot(snapshot, context),
            ServerMessage::Disconnect { reason } if self.is_passive => context.news.print(reason),
            ServerMessage::Disconnect { reason } => {
                return Err(Ending::disconnection(reason.clone()));
            }
            ServerMessage::Signon { state, .. } => self.follow_signon(*state, context),
            ServerMessage::Print { text } => context.news.print(text),
            ServerMessage::Command { line } => self.take_command(line, context),
            ServerMessage::SetConVars { values } => {
                self.take_convars(values, context);
                self.check_size()?;
            }
            ServerMessage::GetConVar { cookie, name } => {
                self.answer_query(*cookie, name, context.convars);
            }
            ServerMessage::File {
                transfer_id,
                request,
            } => self.answer_file_message(*transfer_id, request, context),
            ServerMessage::ServerInfo { .. }
            | ServerMessage::SendTable { .. }
            | ServerMessage::ClassInfo { .. }
            | ServerMessage::CreateStringTable { .. }
            | ServerMessage::UpdateStringTable { .. }
            | ServerMessage::GameEventList { .. } => self.take_description(message, context)?,
            _ => {
                self.check_size()?;
                if let Err(error) = self.pass_on(message, context) {
                    context
                        .news
                        .undecodable(format!("dropped a message: {error}"));
                }
            }
        }
        Ok(())
    }

    fn take_description(
        &mut self,
        message: &ServerMessage,
        context: &mut Context,
    ) -> Result<(), Ending> {
        if let ServerMessage::ServerInfo { .. } = message {
            self.leave_level(context.news);
            self.level_id = self.level_id.wrapping_add(1);
        }
        self.level.apply(message).map_err(|error| match message {
            ServerMessage::ClassInfo {
                classes: ClassList::Known(_),
            } => Ending::new(
                Cause::Tables,
                format!("Cannot join: {error}. {IMPORT_ADVICE}"),
            ),
            _ => error.into(),
        })?;
        if matches!(message, ServerMessage::GameEventList { .. })
            && self.state > SignonState::Prespawn
        {
            self.listen_to_events();
        }
        if self.level.tables().size() > MAX_TABLE_BYTES {
            return Err(Ending::flood("string tables"));
        }
        Ok(())
    }

    fn check_size(&self) -> Result<(), Ending> {
        if self.memory.size() > MAX_VARIABLE_BYTES {
            Err(Ending::flood("variables"))
        } else if self.lua.bytes > MAX_LUA_BYTES {
            Err(Ending::flood("Lua files"))
        } else {
            Ok(())
        }
    }

    pub fn queue_move(&mut self, command: &feed::UserCommand) {
        if self.is_playing() {
            self.commands.queue(command);
        }
    }

    pub fn next_transmission(&self) -> Duration {
        match (self.is_passive, self.is_playing()) {
            (true, _) => Duration::MAX,
            (false, true) => self.last_sent + PLAYING_INTERVAL,
            (false, false) => self.last_sent + SIGNON_INTERVAL,
        }
    }

    pub fn transmit(
        &mut self,
        outgoing: &mut Outgoing,
        now: Duration,
        mut send: impl FnMut(&[u8]),
    ) {
        if self.is_passive {
            return;
        }
        let (dialect, is_playing) = (self.level.dialect(), self.is_playing());
        if is_playing {
            outgoing.send_reliable(self.level_id, &mut self.channel);
        }
        // While playing, reliable data waits for the next input: a server takes every packet
        // that it misses for a missed command.
        let mut due = now >= self.next_transmission();
        while std::mem::take(&mut due)
            || self.commands.has_unsent()
            || !is_playing && self.channel.wants_to_send()
        {
            let unreliable = &mut self.unreliable;
            unreliable.clear();
            if let Some(tick) = self.recovery.acknowledgement() {
                ClientMessage::tick(tick).write(unreliable, dialect);
            }
            self.commands.write(&mut self.channel, unreliable, dialect);
            outgoing.write_unreliable(self.level_id, unreliable, dialect);
            self.packet =
                (self.channel).packet_in(std::mem::take(&mut self.packet), unreliable.reader());
            send(&self.packet);
            self.last_sent = now;
        }
    }

    /// Unreliable, since nobody stays to repeat it. Servers show the reason to everyone, so the
    /// advice after its first sentence is left out.
    pub fn farewell(&mut self, cause: Cause, reason: &str) -> Option<Vec<u8>> {
        let first_sentence = reason.split_inclusive(". ").next().unwrap_or_default();
        let reason = clip(first_sentence.trim_end().into());
        self.unreliable.clear();
        ClientMessage::Disconnect { reason }.write(&mut self.unreliable, self.level.dialect());
        (!self.is_passive && cause != Cause::Kicked)
            .then(|| self.channel.packet(self.unreliable.reader()))
    }
}
