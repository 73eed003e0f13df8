//! What a join needs from outside the connection: a Steam ticket, and the level's files.

use super::{Client, FileRefusal, Identity, Phase};

/// Where the join waits for the client's owner. By default it waits nowhere.
#[derive(Debug, Clone, Copy, Default)]
pub struct Holds {
    /// After [`Output::Challenge`], for [`Client::authenticate`].
    pub ticket: bool,
    /// After [`Output::Content`], for [`Client::content_ready`].
    pub content: bool,
    /// For the realm to say which Lua files it lacks. Otherwise all are requested.
    pub lua: bool,
}

/// What the client's owner has to act on.
#[derive(Debug, Clone, PartialEq)]
pub enum Output {
    /// A ticket is wanted, for the server with this id. It is 1 if that is not logged on to Steam.
    Challenge {
        server_steam_id: u64,
        vac_secure: bool,
    },
    Content(Content),
    /// Bytes as sent, which may be compressed.
    FileProgress {
        index: u32,
        received: usize,
        total: usize,
    },
    /// The one outcome of a [`Client::request_file`].
    File {
        index: u32,
        bytes: Result<Vec<u8>, FileRefusal>,
    },
}

/// What a level needs. All of it is the server's word, unchecked.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Content {
    pub level: u64,
    pub map: String,
    pub map_md5: [u8; 16],
    pub download_url: String,
    /// A file's place here is its index for [`Client::request_file`].
    pub downloadables: Vec<String>,
}

impl Client {
    pub fn take_outputs(&mut self) -> impl Iterator<Item = Output> + use<> {
        std::mem::take(&mut self.news.outputs).into_iter()
    }

    /// Answers [`Output::Challenge`]. `None` joins without Steam.
    pub fn authenticate(&mut self, identity: Option<Identity>) {
        if let Phase::Handshake(handshaker) = &mut self.phase {
            let identity = identity.unwrap_or_default();
            self.steam_id = identity.steam_id;
            handshaker.authenticate(identity);
        }
    }

    /// Answers the [`Output::Content`] of this level: its map can be opened.
    pub fn content_ready(&mut self, level: u64) {
        if let Some(session) = self.session().filter(|it| it.level_id == level) {
            session.signon.content_is_ready = true;
        }
    }

    /// Asks for an entry of `downloadables` over the game's own connection.
    pub fn request_file(&mut self, index: u32) {
        if let Some(session) = self.session() {
            session.files.want(index);
        }
    }
}
