//! What a chip's server side would do, done by hand: its entities, its net messages and being used.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use protocol::bits::{BitReader, BitWriter};
use protocol::entity::Value;

use super::super::Server;
use super::super::streams::{ANSWER, REQUEST};
use super::{BYTE_LIMIT, ENTITY_BITS, parse_place};

const MESSAGE: &str = "SF_netmessage";
const STARTED: &str = "starfall_processor_clinit";
const MAKE_USAGE: &str = "Usage: practice_chip hologram|prop MODEL RIGHT,UP,AHEAD [PROP=VALUE...]";
const FIELD_USAGE: &str = "A field is uintBITS=N, float=N, string=TEXT, made=N or stream=TEXT";
/// A hologram's scale, its lack of a player's colour, and its usual render group.
const HOLOGRAM: &str = "m_GMOD_Vector.000=1,1,1 m_GMOD_Vector.001=-1,-1,-1 m_GMOD_int.000=-1";

/// An index, and the handle that tells the entity from a later one there.
type Thing = (usize, Value<'static>);

#[derive(Default)]
pub(in super::super) struct Chip {
    processor: Option<Thing>,
    owner: usize,
    pub(super) screen: Option<Thing>,
    made: Vec<Thing>,
}

impl Chip {
    pub(super) fn new(index: usize, owner: usize, handle: Value<'static>) -> Self {
        Self {
            processor: Some((index, handle)),
            owner,
            ..Self::default()
        }
    }
}

/// A chip's stream, which goes back to it once it is whole.
pub(in super::super) struct Upload {
    chip: u32,
    id: u32,
    parts: u32,
    parts_taken: u32,
    is_compressed: bool,
    bytes: Vec<u8>,
}

pub(in super::super) fn is_from_chip(name: &[u8]) -> bool {
    [MESSAGE, STARTED, ANSWER]
        .map(str::as_bytes)
        .contains(&name)
}

fn heading(chip: u32, name: &str) -> BitWriter {
    let mut message = BitWriter::new();
    message.bits(chip, ENTITY_BITS);
    message.string(name);
    message
}

impl Server {
    /// Places a chip, or acts for the newest. Returns what to tell the player in this slot.
    pub(in super::super) fn chip_command(
        &mut self,
        slot: usize,
        line: &str,
    ) -> Result<Option<String>> {
        let words = Vec::from_iter(line.split_whitespace().map(|it| it.trim_matches('"')));
        match words[..] {
            ["hologram" | "prop", ..] => return self.make_for_chip(slot, &words).map(Some),
            ["send", name, ref fields @ ..] => self.send_as_chip(name, fields)?,
            ["use"] => self.use_chip(slot)?,
            ["remove"] => self.remove_chip()?,
            _ => return self.place_chip(slot, line).map(Some),
        }
        Ok(None)
    }

    fn living(&self, thing: Option<&Thing>) -> Option<usize> {
        let thing = thing.filter(|it| self.level.handle(it.0) == it.1);
        thing.map(|it| it.0)
    }

    fn processor(&self) -> Result<usize> {
        let found = self.living(self.newest_chip.processor.as_ref());
        found.context("Place a chip first, with practice_chip FILE")
    }

    fn make_for_chip(&mut self, slot: usize, words: &[&str]) -> Result<String> {
        let [kind, model, place, ref settings @ ..] = *words else {
            bail!(MAKE_USAGE);
        };
        self.processor()?;
        let (at, yaw) = self.before_player(slot, parse_place(place).context(MAKE_USAGE)?)?;
        let index = self.create_part(kind, model, at, Vec3::Y * yaw.rem_euclid(360.0))?;
        self.newest_chip
            .made
            .push((index, self.level.handle(index)));
        let usual = if kind == "hologram" { HOLOGRAM } else { "" };
        let (owner, settings) = (self.newest_chip.owner, settings.join(" "));
        self.set_by_hand(&format!(
            "{index} nw:SFPP=entity:{owner} {usual} {settings}"
        ))?;
        Ok(format!("Created entity {index}"))
    }

    /// A dash stands for the empty name.
    fn send_as_chip(&mut self, name: &str, fields: &[&str]) -> Result<()> {
        let mut message = heading(
            self.processor()? as u32,
            if name == "-" { "" } else { name },
        );
        for field in fields {
            match field.split_once('=').context(FIELD_USAGE)? {
                ("float", number) => message.f32(number.parse().context(FIELD_USAGE)?),
                ("string", text) => message.string(text),
                ("stream", text) => self.write_stream(&mut message, text.into())?,
                ("made", number) => {
                    let place = number.parse::<usize>().context(FIELD_USAGE)?;
                    let made = self.living(self.newest_chip.made.get(place.wrapping_sub(1)));
                    let made = made.with_context(|| format!("The chip has no entity {place}"))?;
                    self.write_lasting_entity(&mut message, made)?;
                }
                (kind, number) => {
                    let bits = kind.strip_prefix("uint").and_then(|it| it.parse().ok());
                    let bits = bits.filter(|it| (1..=32).contains(it));
                    let (bits, number) = bits.zip(number.parse().ok()).context(FIELD_USAGE)?;
                    ensure!(u64::from(number) >> bits == 0, "{field} is too large");
                    message.bits(number, bits);
                }
            }
        }
        self.send_net_message(MESSAGE, message.reader())
    }

    fn use_chip(&mut self, slot: usize) -> Result<()> {
        let (chip, mut message) = (self.processor()?, BitWriter::new());
        let used = self.living(self.newest_chip.screen.as_ref());
        for index in [chip, used.unwrap_or(chip), slot + 1] {
            message.bits(index as u32, ENTITY_BITS);
        }
        self.send_net_message("starfall_processor_used", message.reader())
    }

    fn remove_chip(&mut self) -> Result<()> {
        self.processor()?;
        let chip = std::mem::take(&mut self.newest_chip);
        for thing in chip.made.iter().chain(&chip.screen).chain(&chip.processor) {
            if let Some(index) = self.living(Some(thing)) {
                self.level.remove_entity(index);
            }
        }
        Ok(())
    }

    /// `echo` and `echo_stream` go back to their chip. The player is told of any other message.
    pub(in super::super) fn answer_chips(&mut self, from: SocketAddr) -> Option<()> {
        for message in std::mem::take(&mut self.clients.get_mut(&from)?.chip_messages) {
            let mut body = message.reader();
            let name = self.level.tables.network_string_at(body.u16());
            if name == Some(MESSAGE.as_bytes()) {
                self.hear_chip(from, body);
            } else if name == Some(STARTED.as_bytes()) {
                let chip = body.bits(ENTITY_BITS);
                (self.clients.get_mut(&from)?).print(&format!("Chip {chip} is running"));
            } else {
                self.take_part(from, body);
            }
        }
        Some(())
    }

    fn hear_chip(&mut self, from: SocketAddr, mut body: BitReader) -> Option<()> {
        let client = self.clients.get_mut(&from)?;
        let (chip, name) = (body.bits(ENTITY_BITS), body.string());
        match name.as_str() {
            "echo" => {
                let mut message = heading(chip, &name);
                message.append(body.rest());
                self.level.send_to(client.slot, MESSAGE, message);
            }
            "echo_stream" => {
                client.upload = Some(Upload {
                    chip,
                    parts: body.u32(),
                    id: body.u32(),
                    is_compressed: body.bit(),
                    parts_taken: 0,
                    bytes: Vec::new(),
                });
                self.ask_for_part(from);
            }
            _ => client.print(&format!(
                "Chip {chip} has sent {:?}",
                &name[..name.floor_char_boundary(64)]
            )),
        }
        Some(())
    }

    fn take_part(&mut self, from: SocketAddr, mut body: BitReader) -> Option<()> {
        let client = self.clients.get_mut(&from)?;
        let (id, size, number) = (body.u32(), body.u32() as usize, body.u32());
        let mut upload = client.upload.take_if(|it| it.id == id)?;
        let is_next = number == upload.parts_taken + 1;
        (is_next && size > 0 && upload.bytes.len() + size <= BYTE_LIMIT).then_some(())?;
        let (checksum, part) = (body.string(), body.bytes(size));
        (checksum == crc32fast::hash(&part).to_string()).then_some(())?;
        upload.bytes.extend(part);
        upload.parts_taken = number;
        client.upload = Some(upload);
        self.ask_for_part(from)
    }

    /// Asking for one past the last says that all have come.
    fn ask_for_part(&mut self, from: SocketAddr) -> Option<()> {
        let client = self.clients.get_mut(&from)?;
        let (slot, upload, mut request) = (client.slot, client.upload.as_ref()?, BitWriter::new());
        request.u32(upload.id);
        request.u32(upload.parts_taken + 1);
        self.level.send_to(slot, REQUEST, request);
        let whole = client.upload.take_if(|it| it.parts_taken == it.parts)?;
        let mut message = heading(whole.chip, "echo_stream");
        (self.write_stream_of(&mut message, whole.bytes, whole.is_compressed)).ok()?;
        self.level.send_to(slot, MESSAGE, message);
        Some(())
    }
}
