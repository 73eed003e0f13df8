//! The layouts of Wiremod's net messages.

use anyhow::{Result, bail, ensure};
use glam::Vec3;
use protocol::bits::{BitReader, BitWriter};

use super::Part;

pub(super) const ENTITY_BITS: u32 = 13;
/// Values of `TYPE_*`, which `net.WriteTable` puts before each key and value.
const NIL: u8 = 0;
const BOOL: u8 = 1;
const NUMBER: u8 = 3;
const STRING: u8 = 4;
const TABLE: u8 = 5;
const ENTITY: u8 = 9;
const VECTOR: u8 = 10;
const DEPTH_LIMIT: usize = 8;
const ENTRY_LIMIT: usize = 256;
/// EGP numbers its kinds of object in the order that their files load.
const BOX: u8 = 2;
const CIRCLE: u8 = 4;
const TEXT: u8 = 11;

/// What the wiring tool's tables hold.
pub(super) enum Lua {
    Flag,
    Number(f64),
    Text(String),
    Table(Vec<(Lua, Lua)>),
    Entity(usize),
    Vector(Vec3),
}

impl Lua {
    fn read(from: &mut BitReader, depth: usize) -> Result<Option<Self>> {
        Ok(Some(match from.u8() {
            NIL => return Ok(None),
            BOOL => {
                from.bit();
                Self::Flag
            }
            NUMBER => Self::Number(f64::from_bits(from.u64())),
            STRING => Self::Text(from.string()),
            TABLE => Self::read_table(from, depth + 1)?,
            ENTITY => Self::Entity(from.bits(ENTITY_BITS) as usize),
            VECTOR => Self::Vector(from.coords()),
            other => bail!("a table holds a value of type {other}"),
        }))
    }

    pub fn read_table(from: &mut BitReader, depth: usize) -> Result<Self> {
        ensure!(depth < DEPTH_LIMIT, "a table is nested too deeply");
        let mut entries = Vec::new();
        while let Some(key) = Self::read(from, depth)? {
            ensure!(entries.len() < ENTRY_LIMIT, "a table is too large");
            entries.extend(Self::read(from, depth)?.map(|value| (key, value)));
        }
        Ok(Self::Table(entries))
    }

    pub fn item(&self, place: u32) -> Option<&Self> {
        let Self::Table(entries) = self else {
            return None;
        };
        let is_wanted = |key: &Self| matches!(*key, Self::Number(it) if it == f64::from(place));
        Some(&entries.iter().find(|it| is_wanted(&it.0))?.1)
    }

    pub fn items(&self) -> impl Iterator<Item = &Self> {
        (1..).map_while(|place| self.item(place))
    }

    /// The entity at one place of a list, and the point in its space at another.
    pub fn point(&self, entity: u32, point: u32) -> Option<(usize, Vec3)> {
        match (self.item(entity)?, self.item(point)?) {
            (&Self::Entity(index), &Self::Vector(at)) => Some((index, at)),
            _ => None,
        }
    }
}

#[derive(Clone)]
pub(super) struct Wire {
    pub width: f32,
    pub material: String,
    pub color: [u8; 3],
    /// In the space of the input's entity.
    pub start: Vec3,
    /// Entities, and points in their spaces.
    pub path: Vec<(usize, Vec3)>,
}

impl Default for Wire {
    fn default() -> Self {
        Self {
            width: 2.0,
            material: "arrowire/arrowire2".into(),
            color: [255, 200, 0],
            start: Vec3::ZERO,
            path: Vec::new(),
        }
    }
}

fn about(index: usize) -> BitWriter {
    let mut body = BitWriter::new();
    body.bits(index as u32, ENTITY_BITS);
    body
}

/// Without a wire, it takes the input's away.
pub(super) fn path(index: usize, input: &str, wire: Option<&Wire>) -> BitWriter {
    let mut body = about(index);
    body.string(input);
    body.f32(wire.map_or(0.0, |it| it.width));
    if let Some(wire) = wire {
        body.coords(wire.start);
        body.string(&wire.material);
        body.bytes(&wire.color);
        body.u8(u8::MAX);
        body.u16(wire.path.len() as u16);
        for &(entity, point) in &wire.path {
            body.bits(entity as u32, ENTITY_BITS);
            body.coords(point);
        }
    }
    body
}

/// A queue of two lists, each after a set bit: the inputs and the outputs.
pub(super) fn ports(index: usize, part: &Part) -> BitWriter {
    const LIST: u32 = 1;
    let mut body = BitWriter::new();
    for (is_output, ports) in [(false, part.design.inputs), (true, part.design.outputs)] {
        if ports.is_empty() {
            continue;
        }
        body.bit(true);
        body.bits(LIST, 2);
        body.bits(index as u32, ENTITY_BITS);
        body.bit(is_output);
        body.u8(ports.len() as u8);
        for &(name, kind) in ports {
            [name, kind, ""].into_iter().for_each(|it| body.string(it));
            if !is_output {
                body.bit(part.wires.contains_key(name));
            }
        }
    }
    body.bit(false);
    body
}

pub(super) fn overlay(index: usize, class: &str) -> BitWriter {
    let mut body = about(index);
    let text = match class {
        "value" => "1: \"Hello, Wire\"",
        "expression2" => "Practice chip",
        _ => "",
    };
    for text in ["txt", text] {
        body.u8(STRING);
        body.string(text);
    }
    let figures = [("prfbench", 120.0), ("prfcount", 0.0), ("timebench", 4e-5)];
    for (key, figure) in figures.into_iter().filter(|_| class == "expression2") {
        body.u8(STRING);
        body.string(key);
        body.u8(NUMBER);
        body.u64(f64::to_bits(figure));
    }
    body.u8(NIL);
    body
}

/// Its look, and then its text.
pub(super) fn text_screen(index: usize) -> [BitWriter; 2] {
    const CENTRED: u32 = 1;
    let [mut look, mut text] = [index; 2].map(about);
    look.bit(true);
    // Letters to a line.
    look.bits(4, 4);
    look.bits(CENTRED, 2);
    look.bits(CENTRED, 2);
    look.bytes(&[255, 255, 255, 0, 40, 160]);
    look.string("Arial");
    text.bit(false);
    text.string("Hello, Wire");
    [look, text]
}

/// An EGP screen's: a disc and a word on a plain ground. It is 512 units across.
pub(super) fn picture(index: usize) -> BitWriter {
    const WORD: &str = "EGP";
    let mut body = about(index);
    body.string("ReceiveObjects");
    let objects = [
        (BOX, [512, 512], [256, 256], [30, 30, 30, 255]),
        (CIRCLE, [140, 140], [256, 200], [220, 40, 40, 255]),
        (TEXT, [0, 0], [256, 420], [255, 220, 0, 255]),
    ];
    body.u16(objects.len() as u16);
    for (number, (kind, size, at, color)) in (1..).zip(objects) {
        body.u16(number);
        body.u8(kind);
        // It keeps its place in the order.
        body.u16(0);
        if kind == CIRCLE {
            // Its corners.
            body.u8(60);
        }
        let size = size.into_iter().filter(|_| kind != TEXT);
        size.chain(at).chain([0]).for_each(|it| body.u16(it));
        if kind == TEXT {
            body.bits(WORD.len() as u32 + 1, 11);
            body.bytes(WORD.as_bytes());
            body.string("Arial");
            body.u8(120);
            // Centred both ways, and no parent.
            body.bits(0b0101, 4);
            body.u16(0);
            body.bytes(&color);
        } else {
            body.bytes(&color);
            // No material, the best filter, and no parent.
            body.string("0");
            body.bits(3, 2);
            body.u16(0);
        }
    }
    body
}

pub(super) fn scales<const N: usize>(holograms: [(usize, [f32; 3]); N]) -> BitWriter {
    let mut body = BitWriter::new();
    for (index, scale) in holograms {
        body.bits(index as u32, ENTITY_BITS);
        scale.into_iter().for_each(|it| body.f32(it));
    }
    body.bits(0, ENTITY_BITS);
    body
}

/// Places a plane through a hologram's middle, and switches it on.
pub(super) fn clip(index: usize, normal: Vec3) -> BitWriter {
    let mut body = about(index);
    body.bits(1, 4);
    body.bit(false);
    body.coords(Vec3::ZERO);
    body.coords(normal);
    // The plane's space, and whose the next change is.
    body.bits(index as u32, ENTITY_BITS);
    body.bits(index as u32, ENTITY_BITS);
    body.bits(1, 4);
    body.bits(0b11, 2);
    body.bits(0, ENTITY_BITS);
    body
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_never_ends_is_refused() {
        assert!(Lua::read_table(&mut BitReader::new(&[TABLE; 60_000]), 0).is_err());
        assert!(Lua::read_table(&mut BitReader::new(&[STRING; 60_000]), 0).is_ok());
    }
}
