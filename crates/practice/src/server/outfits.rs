//! `practice_outfit`: sends a player's outfit as PAC3's server would.

use anyhow::{Context, Result, ensure};
use protocol::bits::BitWriter;
use serde_json::Value;

use super::Server;

const USAGE: &str = "Usage: practice_outfit PLAYER_INDEX [FILE]";
const ENTITY_BITS: u32 = 13;
const BYTE_LIMIT: usize = 4 << 20;

/// Lua's numbers for types.
mod kind {
    pub const NIL: u8 = 0;
    pub const BOOL: u8 = 1;
    pub const NUMBER: u8 = 3;
    pub const STRING: u8 = 4;
    pub const TABLE: u8 = 5;
    pub const ENTITY: u8 = 9;
    pub const VECTOR: u8 = 10;
    pub const ANGLE: u8 = 11;
}

/// Garry's Mod's JSON has `"[1 2 3]"` for a vector and `"{1 2 3}"` for an angle.
fn triple(text: &str, open: char, close: char) -> Option<[f64; 3]> {
    let numbers = text.strip_prefix(open)?.strip_suffix(close)?.split(' ');
    let numbers: Option<Vec<f64>> = numbers.map(|it| it.parse().ok()).collect();
    numbers?.try_into().ok()
}

/// PAC3's own encoding: a value follows its type, and a table is keys and values up to a nil.
#[derive(Default)]
struct Stream(Vec<u8>);

impl Stream {
    fn numbers(&mut self, kind: u8, numbers: &[f64]) {
        self.0.push(kind);
        self.0
            .extend(numbers.iter().flat_map(|it| it.to_le_bytes()));
    }

    fn text(&mut self, text: &str) {
        self.0.push(kind::STRING);
        self.0.extend(text.bytes().filter(|&it| it != 0).chain([0]));
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Null => self.0.push(kind::NIL),
            &Value::Bool(it) => self.0.extend([kind::BOOL, it.into()]),
            Value::Number(it) => self.numbers(kind::NUMBER, &[it.as_f64().unwrap_or_default()]),
            Value::String(it) => match (triple(it, '[', ']'), triple(it, '{', '}')) {
                (Some(vector), _) => self.numbers(kind::VECTOR, &vector),
                (_, Some(angle)) => self.numbers(kind::ANGLE, &angle),
                _ => self.text(it),
            },
            Value::Array(list) => {
                self.0.push(kind::TABLE);
                for (key, value) in (1_u32..).zip(list) {
                    self.numbers(kind::NUMBER, &[key.into()]);
                    self.value(value);
                }
                self.0.push(kind::NIL);
            }
            Value::Object(fields) => {
                self.0.push(kind::TABLE);
                for (key, value) in fields {
                    self.text(key);
                    self.value(value);
                }
                self.0.push(kind::NIL);
            }
        }
    }
}

impl Server {
    /// Without a file, takes off all that the player wears. Returns what to say.
    pub(super) fn send_outfit(&mut self, line: &str) -> Result<String> {
        let mut words = line.split_whitespace().map(|it| it.trim_matches('"'));
        let index: u16 = words.next().and_then(|it| it.parse().ok()).context(USAGE)?;
        let slot = usize::from(index).wrapping_sub(1);
        ensure!(
            self.level.player(slot).is_some(),
            "Entity {index} is not a player"
        );
        let outfit = match words.next() {
            None => "__ALL__".into(),
            Some(name) => {
                let bytes = self.vfs.read(&format!("outfits/{name}"))?;
                ensure!(bytes.len() <= BYTE_LIMIT, "outfits/{name} is over 4 MiB");
                serde_json::from_slice(&bytes).with_context(|| format!("outfits/{name}"))?
            }
        };
        let mut stream = Stream::default();
        stream.text("part");
        stream.value(&outfit);
        stream.text("player_uid");
        stream.text(&format!("bot {index}"));
        stream.text("owner");
        stream.0.push(kind::ENTITY);
        stream.0.extend(u32::from(index).to_le_bytes());
        stream.0.push(kind::NIL);

        let mut message = BitWriter::new();
        message.bits(index.into(), ENTITY_BITS);
        self.write_stream(&mut message, stream.0)?;
        self.send_net_message("pac_submit", message.reader())?;
        Ok(format!("Sent the outfit of player {index}"))
    }
}
