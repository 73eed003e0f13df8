//! The client's steps in joining a level. Each echoes the state that the server announced.
//!
//! A server sends Lua files only to a client that has answered its first state. So that they can
//! come while the map is downloaded, the client waits for both at the second.

use protocol::message::{ClientInfo, ClientMessage, SignonState};
use shm_protocol::join::Stage;

use super::session::Session;
use super::{Content, Context, Holds, Output, is_userinfo};

/// The spawn count to give before a server has named its own.
const NO_SPAWN_COUNT: i32 = -1;
/// The most that the count in a `SetConVars` message holds.
const CONVARS_PER_MESSAGE: usize = 255;
/// What servers and their scripts expect of every client. A convar of the same name wins.
const USUAL_USERINFO: [(&str, &str); 11] = [
    ("english", "1"),
    ("cl_connectmethod", ""),
    ("net_maxroutable", "1260"),
    ("cl_interp_ratio", "2"),
    ("cl_interpolate", "1"),
    ("cl_interp_npcs", "0"),
    ("cl_predictweapons", "1"),
    ("cl_lagcompensation", "1"),
    ("cl_autowepswitch", "1"),
    ("cl_spec_mode", "6"),
    ("closecaption", "0"),
];

#[derive(Default)]
pub(super) struct Signon {
    /// Whether the state that the server last announced has been echoed.
    is_answered: bool,
    pub content_is_ready: bool,
}

impl Session {
    pub(super) fn has_content(&self, holds: Holds) -> bool {
        self.signon.content_is_ready || !holds.content
    }

    /// Whether the client is waiting where the retail one may never do.
    pub(super) fn is_held(&self) -> bool {
        self.state == SignonState::Prespawn
            && !self.signon.is_answered
            && self.level.dialect().early_lua_request
    }

    pub(super) fn follow_signon(&mut self, state: SignonState, context: &mut Context) {
        match state {
            SignonState::None | SignonState::Challenge | SignonState::Full => return,
            // A recording's next level replaces this one when it is described.
            _ if self.is_passive => return,
            SignonState::ChangeLevel | SignonState::Connected => self.leave_level(context.news),
            SignonState::New if self.state < state && !self.has_content(context.holds) => {
                self.list_content(context);
            }
            SignonState::New | SignonState::Prespawn | SignonState::Spawn => {}
        }
        (self.state, self.signon.is_answered) = (state, false);
        self.answer_signon(context);
    }

    /// Echoes the server's state, as soon as nothing holds that back.
    pub(super) fn answer_signon(&mut self, context: &mut Context) {
        if self.state > SignonState::New
            || self.state == SignonState::New && self.signon.is_answered
        {
            self.request_lua_files(context);
        }
        if self.signon.is_answered {
            return;
        }
        let lacks_content = !self.has_content(context.holds);
        let next = match self.state {
            SignonState::Connected => {
                self.send_userinfo(context);
                Stage::ServerInfo
            }
            SignonState::New if lacks_content && !self.level.dialect().early_lua_request => return,
            SignonState::New if self.awaits_realm(context) => return,
            SignonState::New => {
                self.introduce(context);
                self.request_lua_files(context);
                Stage::Classes
            }
            SignonState::Prespawn => {
                let content = lacks_content.then_some(Stage::Content);
                match self.lua_progress(context).or(content) {
                    Some(waiting) => return context.news.stage(waiting),
                    None => Stage::Spawn,
                }
            }
            SignonState::Spawn => Stage::Snapshot,
            SignonState::ChangeLevel => return context.news.stage(Stage::NextMap),
            SignonState::None | SignonState::Challenge | SignonState::Full => return,
        };
        self.announce();
        if self.state == SignonState::Prespawn {
            self.listen_to_events();
        }
        context.news.stage(next);
    }

    /// The server never announces the last state: its first snapshot is the signal.
    pub(super) fn complete_signon(&mut self, context: &mut Context) {
        self.state = SignonState::Full;
        self.announce();
        let map = self.level.info().map(|info| info.map.clone());
        context.news.joined(map.unwrap_or_default());
    }

    fn spawn_count(&self) -> i32 {
        self.level
            .info()
            .map_or(NO_SPAWN_COUNT, |info| info.spawn_count)
    }

    fn announce(&mut self) {
        self.signon.is_answered = true;
        let (state, spawn_count) = (self.state, self.spawn_count());
        self.send(&ClientMessage::Signon { state, spawn_count });
    }

    fn list_content(&self, context: &mut Context) {
        let Some(info) = self.level.info() else {
            return;
        };
        let download_url = self.memory.convars.get(&"sv_downloadurl".into());
        let names = self.downloadables().map(String::from_utf8_lossy);
        let outputs = &mut context.news.outputs;
        outputs.retain(|output| !matches!(output, Output::Content(_)));
        outputs.push(Output::Content(Content {
            level: self.level_id,
            map: info.map.clone(),
            map_md5: info.map_md5,
            download_url: download_url.cloned().unwrap_or_default(),
            downloadables: names.map(String::from).collect(),
        }));
        context.news.stage(Stage::Content);
    }

    fn introduce(&mut self, context: &Context) {
        let persona = Some(&*self.identity.persona).filter(|name| !name.is_empty());
        let info = ClientInfo {
            spawn_count: self.spawn_count(),
            send_table_crc: self.send_table_crc,
            friends_id: self.identity.steam_id as u32,
            friends_name: persona.unwrap_or(context.convars.text("name")).into(),
            ..ClientInfo::default()
        };
        self.send(&ClientMessage::ClientInfo { info });
    }

    /// To all of them: they are few, and a restarted realm's scripts may want any.
    pub(super) fn listen_to_events(&mut self) {
        let mut wanted = [0; 16];
        for event in self.level.events() {
            wanted[usize::from(event.id / 32)] |= 1 << (event.id % 32);
        }
        self.send(&ClientMessage::ListenEvents { wanted });
    }

    fn send_userinfo(&mut self, context: &Context) {
        let own = context.convars.iter().filter(|convar| is_userinfo(convar));
        let own = own.map(|convar| (&*convar.name, &*convar.value));
        let usual = USUAL_USERINFO.into_iter();
        let usual = usual.filter(|(name, _)| !context.convars.get(name).is_some_and(is_userinfo));
        let pairs = own.chain(usual);
        self.send_convars(
            pairs
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        );
    }

    pub(super) fn send_convars(&mut self, pairs: Vec<(String, String)>) {
        for values in pairs.chunks(CONVARS_PER_MESSAGE).map(<[_]>::to_vec) {
            self.send(&ClientMessage::SetConVars { values });
        }
    }
}
