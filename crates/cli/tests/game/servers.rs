//! Scripted servers on loopback, which fail on cue.

use std::net::{SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use protocol::Dialect;
use protocol::bits::{BitReader, BitWriter};
use protocol::datagram::Splitter;
use protocol::handshake::{Challenge, Connect, Handshake};
use protocol::message::SignonState::{self, Connected, Full, New, Prespawn, Spawn};
use protocol::message::{
    ClassList, ClientInfo, ClientMessage, PacketEntities, ServerInfo, ServerMessage, read_all,
};
use protocol::netchannel::Channel;
use protocol::query::{Info, Kind, Player, Reply, Request};
use protocol::user_message::UserMessage;

pub const SERVER_ID: u64 = 0x0140_1476_C6CC_3408;
/// What a stranger might call a server, to drive the terminal of whoever lists it.
const NAME: &str = "a\x1b]0;b\x07\u{9b}c\nd\u{202e}";
const GMOD: Dialect = Dialect::GMOD_2026;
const CHALLENGE: u32 = 77;
/// How long after letting a player in a real server was seen to kick.
const STEAM_VERDICT: Duration = Duration::from_millis(1500);
const CLASSES: u16 = 250;

/// Something that a client asks.
#[derive(Debug, Clone, Copy, PartialEq, PartialOrd)]
pub enum Cue {
    Query,
    Challenge,
    Connect,
    Signon(SignonState),
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Fault {
    /// From the cue on.
    Silence,
    Refuse(&'static str),
    BadSnapshot,
    /// Each challenge has another SteamID, and no connect request is answered.
    NewIds,
    /// A player's chat, a line that it prints and its reason for a kick hold this.
    Heckle(&'static str),
}

#[derive(Debug, Clone, Copy)]
pub struct Script {
    pub cue: Cue,
    pub fault: Fault,
    pub answers_queries: bool,
    pub steam_id: u64,
}

/// What clients have told a scripted server.
#[derive(Default)]
pub struct Heard {
    pub connects: Vec<Connect>,
    pub introductions: Vec<ClientInfo>,
}

/// It stops when this is dropped.
pub struct Scripted {
    pub address: SocketAddr,
    pub heard: Arc<Mutex<Heard>>,
}

impl Script {
    pub const SOUND: Self = Self::at(Cue::Never, Fault::Silence);

    pub const fn at(cue: Cue, fault: Fault) -> Self {
        Self {
            cue,
            fault,
            answers_queries: true,
            steam_id: 1,
        }
    }

    pub fn serve(mut self) -> Scripted {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket
            .set_read_timeout(Some(Duration::from_millis(50)))
            .unwrap();
        let (address, heard) = (socket.local_addr().unwrap(), Arc::default());
        let alive = Arc::downgrade(&heard);
        std::thread::spawn(move || {
            let (mut channel, buffer) = (None, &mut [0; 4096]);
            while let Some(heard) = alive.upgrade() {
                if let Ok((length, from)) = socket.recv_from(buffer)
                    && let Some(reply) = self.answer(&buffer[..length], &mut channel, &heard)
                {
                    Splitter::default().split(&reply, |part| drop(socket.send_to(part, from)));
                }
            }
        });
        Scripted { address, heard }
    }

    fn fault_at(self, cue: Cue) -> Option<Fault> {
        (cue >= self.cue).then_some(self.fault)
    }

    fn answer(
        &mut self,
        packet: &[u8],
        channel: &mut Option<Channel>,
        heard: &Mutex<Heard>,
    ) -> Option<Vec<u8>> {
        if let Some(request) = Request::read(packet) {
            let answers = self.answers_queries && self.cue != Cue::Query;
            return answers.then(|| reply_to(request).to_bytes());
        }
        let reply = match Handshake::read(packet, &GMOD) {
            Ok(Handshake::GetChallenge { client_challenge }) if self.cue > Cue::Challenge => {
                self.steam_id += u64::from(self.fault == Fault::NewIds);
                Handshake::Challenge(Challenge {
                    server_challenge: CHALLENGE,
                    client_challenge,
                    authentication: 3,
                    server_steam_id: self.steam_id,
                    vac_secure: false,
                })
            }
            Ok(Handshake::Connect(connect)) => {
                let client_challenge = connect.client_challenge;
                heard.lock().unwrap().connects.push(connect);
                *channel = Some(Channel::new(GMOD, CHALLENGE));
                match self.fault_at(Cue::Connect) {
                    None => Handshake::Accept { client_challenge },
                    Some(Fault::Refuse(key)) => Handshake::Reject {
                        client_challenge,
                        reason: format!("#GameUI_ServerReject{key}"),
                    },
                    Some(_) => return None,
                }
            }
            Ok(_) => return None,
            Err(_) => return self.sign_on(packet, channel, heard),
        };
        Some(reply.to_bytes(&GMOD))
    }

    fn sign_on(
        self,
        packet: &[u8],
        open: &mut Option<Channel>,
        heard: &Mutex<Heard>,
    ) -> Option<Vec<u8>> {
        let channel = open.as_mut()?;
        let block = channel.receive(packet).ok()??.reliable;
        for message in read_all(BitReader::new(&block), &GMOD) {
            match message.unwrap() {
                ClientMessage::ClientInfo { info } => {
                    heard.lock().unwrap().introductions.push(info)
                }
                ClientMessage::Signon { state, .. } => match self.fault_at(Cue::Signon(state)) {
                    Some(Fault::Silence) => return open.take().and(None),
                    Some(Fault::Refuse(reason)) => {
                        if state == Full {
                            std::thread::sleep(STEAM_VERDICT);
                        }
                        let reason = reason.into();
                        channel.send_reliable(&ServerMessage::Disconnect { reason });
                    }
                    Some(Fault::Heckle(text)) => heckle(channel, text),
                    fault => (follow(state, fault.is_some()).iter())
                        .for_each(|message| channel.send_reliable(message)),
                },
                _ => {}
            }
        }
        Some(channel.packet(BitReader::default()))
    }
}

fn heckle(channel: &mut Channel, text: &str) {
    let said = UserMessage::Say {
        sender: 2,
        text: format!("said {text}"),
        team_only: false,
        sender_dead: false,
    };
    channel.send_reliable(&said.message(&mut BitWriter::new()));
    channel.send_reliable(&ServerMessage::Print {
        text: format!("printed {text}"),
    });
    channel.send_reliable(&ServerMessage::Disconnect {
        reason: format!("kicked {text}"),
    });
}

fn reply_to(request: Request) -> Reply {
    match request.kind {
        _ if request.challenge != Some(CHALLENGE) => Reply::Challenge(CHALLENGE),
        Kind::Info => Reply::Info(Box::new(Info {
            name: NAME.into(),
            folder: "garrysmod".into(),
            app_id: 4000,
            version: "2026.04.29".into(),
            steam_id: Some(SERVER_ID),
            ..Info::default()
        })),
        Kind::Players => Reply::Players(vec![Player {
            name: NAME.into(),
            score: -2,
            seconds: f32::NAN,
        }]),
        Kind::Rules => Reply::Rules(
            (0..500)
                .map(|n| (format!("{NAME}{n}"), NAME.into()))
                .collect(),
        ),
    }
}

/// The least that takes a client from this state to the next.
fn follow(state: SignonState, is_damaged: bool) -> Vec<ServerMessage<'static>> {
    let spawn_count = 0;
    let announce = |state| ServerMessage::Signon { state, spawn_count };
    let info = Box::new(ServerInfo {
        protocol: 24,
        class_count: CLASSES,
        max_players: 2,
        tick_interval: 0.015,
        map: "practice".into(),
        ..ServerInfo::default()
    });
    let classes = ClassList::Known(CLASSES);
    let snapshot = PacketEntities {
        max_entries: 2,
        delta_from: None,
        baseline: false,
        updated_entities: is_damaged.into(),
        update_baseline: false,
        data: BitReader::default(),
    };
    match state {
        Connected => vec![ServerMessage::ServerInfo { info }, announce(New)],
        New => vec![ServerMessage::ClassInfo { classes }, announce(Prespawn)],
        Prespawn => vec![announce(Spawn)],
        Spawn => vec![ServerMessage::PacketEntities { snapshot }],
        other => {
            assert_eq!(other, Full);
            Vec::new()
        }
    }
}
