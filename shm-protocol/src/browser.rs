//! The server browser: what the window and the broker say about lists, and what the broker and its
//! confined reader say about datagrams.

use std::net::SocketAddrV4;

use serde::{Deserialize, Serialize};
use tier::text::plain;

/// The first argument with which the broker starts the executable as the reader. Its standard input
/// is a [`crate::steam::Line`], on which it answers each [`Datagram`] with one [`Reading`].
pub const READER_ARGUMENT: &str = "--as-query-reader";
/// The second argument, under `--no-sandbox`.
pub const UNCONFINED: &str = "unconfined";
/// So many of the longest rows fit a message.
pub const ROWS_PER_MESSAGE: usize = 48;
pub const NAME_BYTES: usize = 160;
/// Of a map, a gamemode or a player's name.
const WORD_BYTES: usize = 96;
const DEFAULT_PORT: u16 = 27015;
const HOST_BYTES: usize = 253;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum List {
    #[default]
    Favourites,
    History,
    Lan,
    Internet,
}

impl List {
    pub const ALL: [Self; 4] = [Self::Favourites, Self::History, Self::Lan, Self::Internet];

    pub fn name(self) -> &'static str {
        match self {
            Self::Favourites => "favourites",
            Self::History => "history",
            Self::Lan => "lan",
            Self::Internet => "internet",
        }
    }

    /// Whether its servers are kept in a file, and so are listed even if they do not answer.
    pub fn is_saved(self) -> bool {
        matches!(self, Self::Favourites | Self::History)
    }
}

/// From the window.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Asks the list's servers afresh, and stops asking those of the list before.
    Open(List),
    Players(String),
    Favourite(String, bool),
    ClearHistory,
}

/// To the window.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum News {
    Emptied(List),
    /// Each replaces the row that has its address.
    Rows(List, Vec<Row>),
    Removed(List, String),
    Progress(List, Progress),
    /// `None` if the server did not tell.
    Players(String, Option<Vec<Player>>),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub is_busy: bool,
    /// Why the list is empty or incomplete.
    pub problem: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// What `connect` takes, as [`address`] spells it.
    pub address: String,
    /// The last that the server gave. Empty if it never has.
    pub name: String,
    pub state: State,
    pub is_favourite: bool,
    /// In the history: when the player last joined, in Unix time.
    pub joined: Option<u64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum State {
    #[default]
    Waiting,
    Silent,
    Answered {
        details: Details,
        ping_ms: u16,
    },
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Details {
    pub map: String,
    pub gamemode: String,
    /// Bots included.
    pub players: u8,
    pub bots: u8,
    pub slots: u8,
    pub needs_password: bool,
    pub is_secured: bool,
    /// Other Source games answer on the same ports.
    pub is_garrys_mod: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Player {
    pub name: String,
    pub score: i32,
    pub seconds: u32,
}

impl Row {
    pub fn details(&self) -> Option<&Details> {
        match &self.state {
            State::Answered { details, .. } => Some(details),
            _ => None,
        }
    }

    pub fn ping_ms(&self) -> Option<u16> {
        match self.state {
            State::Answered { ping_ms, .. } => Some(ping_ms),
            _ => None,
        }
    }

    /// Its name, or else its address.
    pub fn title(&self) -> &str {
        match self.name.is_empty() {
            true => &self.address,
            false => &self.name,
        }
    }

    /// Whether each word is in its name, address, map or gamemode, in any case.
    pub fn matches(&self, search: &str) -> bool {
        if search.is_empty() {
            return true;
        }
        let (map, gamemode) = (self.details()).map_or(("", ""), |it| (&it.map, &it.gamemode));
        let all = format!("{} {} {map} {gamemode}", self.name, self.address).to_lowercase();
        (search.to_lowercase().split_whitespace()).all(|word| all.contains(word))
    }
}

/// `HOST` or `HOST:PORT` in its one spelling, which needs no quotes anywhere. `None` if it is neither.
pub fn address(text: &str) -> Option<String> {
    let text = text.trim().to_ascii_lowercase();
    if let Ok(numeric) = text.parse::<std::net::SocketAddr>() {
        return (numeric.port() != 0).then(|| numeric.to_string());
    }
    let (host, port) = match text.split_once(':') {
        Some((host, port)) => (host, port.parse().ok().filter(|&port| port != 0)?),
        None => (&*text, DEFAULT_PORT),
    };
    let is_label = |label: &str| {
        let is_allowed = |it: char| it.is_ascii_alphanumeric() || "-_".contains(it);
        !label.is_empty() && label.chars().all(is_allowed)
    };
    (host.len() <= HOST_BYTES && host.split('.').all(is_label)).then(|| format!("{host}:{port}"))
}

/// To the reader: what came from a server, unread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Datagram(pub SocketAddrV4, pub Vec<u8>);

/// From the reader. It names no address, so a reader cannot choose where anything is sent.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    /// A part of a reply, or no reply at all.
    Nothing,
    Challenge(u32),
    /// With the server's name.
    Details(String, Details),
    Players(Vec<Player>),
}

impl Reading {
    /// With every text one short, plain line. The reader does this so that its answer fits a message,
    /// and the broker again because it does not trust the reader.
    pub fn tamed(mut self) -> Self {
        let tame = |text: &mut String, limit| *text = plain(text, limit);
        match &mut self {
            Self::Nothing | Self::Challenge(_) => {}
            Self::Details(name, details) => {
                tame(name, NAME_BYTES);
                tame(&mut details.map, WORD_BYTES);
                tame(&mut details.gamemode, WORD_BYTES);
            }
            Self::Players(players) => {
                players.truncate(u8::MAX.into());
                (players.iter_mut()).for_each(|player| tame(&mut player.name, WORD_BYTES));
            }
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::control::MESSAGE_LIMIT;

    #[test]
    fn an_address_has_one_spelling_and_holds_no_command() {
        assert_eq!(address(" 127.0.0.1 ").unwrap(), "127.0.0.1:27015");
        assert_eq!(address("Play.Invalid:080").unwrap(), "play.invalid:80");
        assert_eq!(address("[0::1]:5").unwrap(), "[::1]:5");
        for wrong in [
            "",
            ":1",
            "a:",
            "a:0",
            "127.0.0.1:0",
            "a:65536",
            "a;quit",
            "a b",
            "a\"",
            "a\n:1",
            "a..b",
        ] {
            assert_eq!(address(wrong), None, "{wrong:?}");
        }
    }

    #[test]
    fn the_largest_news_fits_a_message() {
        let long = "я".repeat(999);
        let details = Details {
            map: long.clone(),
            gamemode: long.clone(),
            ..Details::default()
        };
        let Reading::Details(name, details) = Reading::Details(long.clone(), details).tamed()
        else {
            unreachable!()
        };
        let row = Row {
            address: address(&"a".repeat(HOST_BYTES)).unwrap(),
            name,
            state: State::Answered {
                details,
                ping_ms: u16::MAX,
            },
            is_favourite: true,
            joined: Some(u64::MAX),
        };
        let player = Player {
            name: long,
            score: i32::MIN,
            seconds: u32::MAX,
        };
        let Reading::Players(players) = Reading::Players(vec![player; 300]).tamed() else {
            unreachable!()
        };
        for news in [
            News::Players(row.address.clone(), Some(players)),
            News::Rows(List::Internet, vec![row; ROWS_PER_MESSAGE]),
        ] {
            assert!(postcard::to_stdvec(&news).unwrap().len() < MESSAGE_LIMIT - 64);
        }
    }
}
