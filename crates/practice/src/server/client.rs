//! One connected client: what its messages do, and the packets that go to it.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;

use protocol::Tick;
use protocol::bits::{BitReader, BitWriter};
use protocol::datagram::{MAX_ROUTABLE, Reassembler, Splitter, compressed};
use protocol::handshake::Connect;
use protocol::message::{ClientMessage, Message, ServerMessage, SignonState, read_all};
use protocol::netchannel::{Channel, EARLY_FRAGMENT};
use protocol::player_info::PlayerInfo;
use protocol::user_command::UserCommand;
use shm_protocol::observation::{Observation, Receipt};

use super::DIALECT;
use super::classes::Blueprints;
use super::hosting::Offer;
use super::level::Level;
use super::snapshots::Snapshots;

const TIMEOUT: Duration = Duration::from_secs(30);
/// The time between packets that say nothing. More would overtake the large ones.
const IDLE_INTERVAL: Duration = Duration::from_millis(200);
/// Unconfirmed reliable bytes at which a client is dropped.
const MAX_BACKLOG: usize = 4 << 20;
const NAME_BYTES: usize = 31;
/// The settings of one client that are kept.
const MAX_USERINFO: usize = 4096;

pub(super) struct Client {
    pub slot: usize,
    pub name: String,
    pub userinfo: BTreeMap<String, String>,
    pub challenge: u32,
    pub steam_id: u64,
    pub ticket: Vec<u8>,
    pub user_id: i32,
    pub offer: Rc<Offer>,
    pub channel: Channel,
    /// The state that the client is to announce next; `None` once the signon is complete.
    pub awaited: Option<SignonState>,
    /// The send-table CRC of its introduction to this level.
    pub introduction: Option<u32>,
    /// The Lua files yet to be sent, once it has asked.
    pub wanted_lua: Option<VecDeque<u16>>,
    /// Each names a stream and a part of it.
    pub stream_requests: Vec<[u32; 2]>,
    /// What its chips have sent, and the stream that one of them is sending.
    pub chip_messages: Vec<BitWriter>,
    pub upload: Option<super::starfall::Upload>,
    /// Net messages of Wiremod's that have yet to be answered.
    pub wire_requests: Vec<BitWriter>,
    pub lua_requests: Vec<usize>,
    pub file_bytes: usize,
    pub wanted_events: [u32; 16],
    /// By table id: the revisions that it has been sent.
    pub table_revisions: Vec<u64>,
    /// Present while it has a player in the level.
    pub snapshots: Option<Snapshots>,
    /// For the scenario runner.
    pub receipts: Vec<Receipt>,
    /// Voice packets: its own that the others are yet to get, and theirs with their slots.
    pub said: Vec<Vec<u8>>,
    pub heard: Vec<(u8, Vec<u8>)>,
    last_command: u32,
    last_heard: Duration,
    last_sent: Duration,
    /// Why it is being dropped.
    pub ending: Option<String>,
    reassembler: Reassembler,
    splitter: Splitter,
}

impl Client {
    pub fn new(
        connect: Connect,
        slot: usize,
        user_id: i32,
        offer: Rc<Offer>,
        now: Duration,
    ) -> Self {
        Self {
            slot,
            name: tidy_name(&connect.name),
            userinfo: BTreeMap::new(),
            challenge: connect.server_challenge,
            steam_id: connect.steam_id,
            ticket: connect.ticket,
            offer,
            user_id,
            channel: Channel::new(DIALECT, connect.server_challenge).compressing(),
            awaited: Some(SignonState::Connected),
            introduction: None,
            wanted_lua: None,
            stream_requests: Vec::new(),
            chip_messages: Vec::new(),
            upload: None,
            wire_requests: Vec::new(),
            lua_requests: Vec::new(),
            file_bytes: 0,
            wanted_events: [0; 16],
            table_revisions: Vec::new(),
            snapshots: None,
            receipts: Vec::new(),
            said: Vec::new(),
            heard: Vec::new(),
            last_command: 0,
            last_heard: now,
            last_sent: now,
            ending: None,
            reassembler: Reassembler::default(),
            splitter: Splitter::default(),
        }
    }

    pub fn info(&self) -> PlayerInfo {
        PlayerInfo {
            name: self.name.clone(),
            user_id: self.user_id,
            steam_id: "STEAM_ID_LAN".into(),
            friends_id: self.steam_id as u32,
            is_bot: false,
        }
    }

    pub fn print(&mut self, line: &str) {
        let text = format!("{line}\n");
        self.channel.send_reliable(&ServerMessage::Print { text });
    }

    /// Returns the console commands that the datagram brought.
    pub fn receive(&mut self, datagram: &[u8], level: &mut Level, now: Duration) -> Vec<String> {
        let mut lines = Vec::new();
        if let Ok(Some(packet)) = self
            .reassembler
            .receive(datagram, now)
            .inspect_err(undecodable)
            && let Ok(Some(received)) = self.channel.receive(&packet).inspect_err(undecodable)
            && self.ending.is_none()
        {
            self.last_heard = now;
            let blocks = [BitReader::new(&received.reliable), received.unreliable];
            let mut messages = blocks
                .into_iter()
                .flat_map(|block| read_all(block, &DIALECT));
            let outcome = messages.try_for_each(|message| {
                self.handle(message.inspect_err(undecodable)?, level, &mut lines)
            });
            self.ending = outcome.err().map(|reason| reason.to_string());
        }
        lines
    }

    /// An error is the reason for dropping the client.
    fn handle(
        &mut self,
        message: ClientMessage,
        level: &mut Level,
        lines: &mut Vec<String>,
    ) -> anyhow::Result<()> {
        match (message, &mut self.snapshots) {
            (ClientMessage::Disconnect { reason }, _) => anyhow::bail!(reason),
            (ClientMessage::Signon { state, spawn_count }, _) => {
                self.follow_signon(state, spawn_count, level)?
            }
            (ClientMessage::ClientInfo { info }, _) => self.check_introduction(&info, level)?,
            (ClientMessage::ListenEvents { wanted }, _) => self.wanted_events = wanted,
            (ClientMessage::Gmod { message }, _) => self.take_gmod_message(message, level)?,
            (
                ClientMessage::File {
                    transfer_id,
                    request,
                },
                _,
            ) => {
                self.answer_file_request(transfer_id, &request, level);
            }
            (ClientMessage::SetConVars { values }, _) => {
                for (name, value) in &values {
                    let name = name.to_ascii_lowercase();
                    if self.userinfo.len() < MAX_USERINFO || self.userinfo.contains_key(&name) {
                        level.set_userinfo(self.slot, &name, value);
                        self.receipts
                            .push(Receipt::UserInfo(name.clone(), value.clone()));
                        self.userinfo.insert(name, value.clone());
                    }
                }
                if let Some((_, name)) = values.iter().rfind(|(convar, _)| convar == "name") {
                    self.name = tidy_name(name);
                    level.rename_player(self.slot, &self.info());
                }
            }
            (ClientMessage::Command { line }, Some(_)) => lines.push(line),
            (ClientMessage::VoiceData { data }, Some(_)) => self.said.push(data.to_bytes()),
            (ClientMessage::Tick { tick, .. }, Some(snapshots)) => snapshots.acknowledge(tick)?,
            (ClientMessage::BaselineAck { tick, baseline }, Some(snapshots)) => {
                snapshots.encoder.acknowledge_baseline(tick, baseline);
            }
            (ClientMessage::Move { new, backup, data }, Some(_)) => {
                // Backup commands that arrived the first time have been run.
                for command in UserCommand::read_all(usize::from(new + backup), data, &DIALECT)
                    .inspect_err(undecodable)?
                {
                    if command.number > self.last_command {
                        self.last_command = command.number;
                        self.receipts.push(super::witness::receipt(&command));
                        level.run_user_command(self.slot, &command);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Sends what is due; `tick` is one that has just been run. False if the client is gone.
    pub fn transmit(
        &mut self,
        level: &Level,
        blueprints: &Blueprints,
        tick: Option<Tick>,
        now: Duration,
        mut send: impl FnMut(&[u8]),
    ) -> bool {
        let mut unreliable = BitWriter::new();
        let ending = self.ending(now);
        if let Some(reason) = ending.clone() {
            tracing::info!("the player in slot {} left: {reason}", self.slot);
            ServerMessage::Disconnect { reason }.write(&mut unreliable, &DIALECT);
        } else if let Some(tick) = tick {
            level
                .tables
                .send_updates(&mut self.table_revisions, &mut self.channel);
            if let Some(snapshots) = &mut self.snapshots {
                snapshots.write(tick, level, blueprints, &mut self.channel, &mut unreliable);
            }
        }
        self.write_voices(tick.is_some(), &mut unreliable);
        self.send_lua_files();
        // Reliable data rides with the snapshots, if there are any.
        let is_streaming = self.snapshots.as_ref().is_some_and(Snapshots::is_streaming);
        // Even an empty packet is how losses come to light.
        let mut due = !unreliable.is_empty() || now >= self.last_sent + IDLE_INTERVAL;
        while std::mem::take(&mut due) || !is_streaming && self.channel.wants_to_send() {
            let packet = self.channel.packet(unreliable.reader());
            let packs = self.offer.hosting.compresses_packets && packet.len() > MAX_ROUTABLE / 2;
            let packed = packs.then(|| compressed(&packet)).flatten();
            self.splitter.split(&packed.unwrap_or(packet), &mut send);
            unreliable.clear();
            self.last_sent = now;
        }
        ending.is_none()
    }

    fn ending(&mut self, now: Duration) -> Option<String> {
        if now.saturating_sub(self.last_heard) > TIMEOUT {
            Some("Timed out".into())
        } else if self.channel.backlog() > MAX_BACKLOG {
            Some("Reliable channel overflowed".into())
        } else {
            self.ending.take()
        }
    }
}

fn undecodable(error: &protocol::Error) {
    if *error != EARLY_FRAGMENT {
        runtime::observe(|| Observation::Undecodable(error.to_string()));
    }
}

fn tidy_name(name: &str) -> String {
    let name: String = name.chars().filter(|letter| !letter.is_control()).collect();
    match name[..name.floor_char_boundary(NAME_BYTES)].trim() {
        "" => "unnamed".into(),
        name => name.into(),
    }
}
