//! The net library's bits, and the server's pooled strings.

use glam::Vec3;
use protocol::bits::{BitReader, BitWriter};
use shm_protocol::feed::{Bits, NET_MESSAGE_BYTES, ToNet};

use super::Library;
use super::entity::push_vector;
use crate::vm::{Call, Outcome, OwnerId};

const NETWORK_STRINGS: &str = "networkstring";
/// Messages that one turn of the realm may send.
const OUTBOX_LIMIT: usize = 1024;
const OUTBOX_BYTES: usize = 4 << 20;
/// A message's type, which scripts count as written.
const TYPE_BITS: usize = 8;
const NOT_STARTED: &str = "no net message has been started";

#[rustfmt::skip]
pub(super) const NATIVES: Library = &[
    ("util.NetworkStringToID", |call| call.push_number(pooled(call, &call.text(1)?).unwrap_or(0))),
    ("util.NetworkIDToString", pooled_string),
    ("net.Start", start),
    ("net.Abort", |call| { call.host.net.outgoing = None; Ok(()) }),
    ("net.SendToServer", send),
    ("net.BytesWritten", |call| push_size(call, call.host.net.outgoing.as_ref().map(|(it, _)| it.len() + TYPE_BITS))),
    ("net.BytesLeft", |call| push_size(call, call.host.net.incoming.as_ref().map(|it| it.reader().len()))),
    ("net.WriteBit", |call| { let bit = call.is_true(1); write(call, |to| to.bit(bit)) }),
    ("net.WriteUInt", write_integer),
    ("net.WriteInt", write_integer),
    ("net.WriteUInt64", write_long),
    ("net.WriteFloat", |call| { let number = call.number(1)?; write(call, |to| to.f32(number as f32)) }),
    ("net.WriteDouble", |call| { let number = call.number(1)?; write(call, |to| to.u64(number.to_bits())) }),
    ("net.WriteString", |call| { let text = call.bytes(1)?; write(call, |to| to.string(text)) }),
    ("net.WriteData", write_data),
    ("engine.write_coords", |call| { let axes = axes(call)?; write(call, |to| to.coords(axes)) }),
    ("engine.write_direction", |call| { let axes = axes(call)?; write(call, |to| to.direction(axes)) }),
    ("net.ReadHeader", |call| read_number(call, |from| from.u16().into())),
    ("net.ReadBit", |call| read_number(call, |from| from.bits(1).into())),
    ("net.ReadUInt", |call| { let bits = width(call, 1)?; read_number(call, |from| from.bits(bits).into()) }),
    ("net.ReadInt", |call| { let bits = width(call, 1)?; read_number(call, |from| from.signed(bits).into()) }),
    ("net.ReadUInt64", |call| { let long = read(call, |from| from.u64()); call.push_text(&long.to_string()) }),
    ("net.ReadFloat", |call| read_number(call, |from| from.f32().into())),
    ("net.ReadDouble", |call| read_number(call, |from| f64::from_bits(from.u64()))),
    ("net.ReadString", read_string),
    ("net.ReadData", read_data),
    ("engine.rewind_message", |call| { call.host.net.incoming.iter_mut().for_each(|it| it.left = usize::MAX); Ok(()) }),
    ("engine.read_coords", |call| { let axes = read(call, |from| from.coords()); push_vector(call, axes) }),
    ("engine.read_direction", |call| { let axes = read(call, |from| from.direction()); push_vector(call, axes) }),
];

#[derive(Default)]
pub(crate) struct Messages {
    /// While its receiver runs.
    pub incoming: Option<Incoming>,
    /// Of the source that the server sends to be run.
    pub command_owner: Option<OwnerId>,
    /// With whether it is reliable.
    outgoing: Option<(BitWriter, bool)>,
}

pub(crate) struct Incoming {
    pub data: Bits,
    left: usize,
}

impl Incoming {
    pub fn new(data: &Bits) -> Self {
        let (data, left) = (data.clone(), usize::MAX);
        Self { data, left }
    }

    fn reader(&self) -> BitReader<'_> {
        let mut reader = BitReader::with_length(&self.data.bytes, self.data.length as usize);
        reader.take(reader.len().saturating_sub(self.left));
        reader
    }
}

fn pooled(call: &Call<'_>, name: &str) -> Option<u16> {
    let table = call.game.networked()?.table(NETWORK_STRINGS)?;
    table.index_of(name).filter(|&index| index > 0)
}

fn pooled_string(call: &mut Call<'_>) -> Outcome {
    let index = u16::try_from(call.number(1)? as i64)
        .ok()
        .filter(|&index| index > 0);
    let table = call
        .game
        .networked()
        .and_then(|it| it.table(NETWORK_STRINGS));
    let entry = table.zip(index).and_then(|(table, index)| table.get(index));
    entry.map_or(Ok(()), |entry| call.push_text(&entry.text))
}

/// `(name, unreliable)`. A message that was begun and not sent is dropped.
fn start(call: &mut Call<'_>) -> Outcome {
    let name = call.text(1)?;
    let index = pooled(call, &name).ok_or_else(|| {
        format!("cannot start the net message {name}: the server has not pooled that name")
    })?;
    let mut writer = BitWriter::new();
    writer.u16(index);
    call.host.net.outgoing = Some((writer, !call.is_true(2)));
    call.push_bool(true)
}

fn send(call: &mut Call<'_>) -> Outcome {
    let (writer, reliable) = call.host.net.outgoing.take().ok_or(NOT_STARTED)?;
    let outbox = &mut call.game.outbox.net;
    let sent_bytes = |message: &ToNet| match message {
        ToNet::Net { data, .. } => data.bytes.len(),
        _ => 0,
    };
    if outbox.len() >= OUTBOX_LIMIT || outbox.iter().map(sent_bytes).sum::<usize>() > OUTBOX_BYTES {
        return Err("too many net messages were sent at once".into());
    }
    let (length, bytes) = (writer.len() as u32, writer.into_bytes());
    let data = Bits { bytes, length };
    outbox.push(ToNet::Net { data, reliable });
    Ok(())
}

fn write(call: &mut Call<'_>, write: impl FnOnce(&mut BitWriter)) -> Outcome {
    let outgoing = &mut call.host.net.outgoing;
    let (writer, _) = outgoing.as_mut().ok_or(NOT_STARTED)?;
    write(writer);
    match outgoing.take_if(|(writer, _)| writer.as_bytes().len() > NET_MESSAGE_BYTES) {
        Some(_) => Err(format!(
            "a net message holds {} bytes at most",
            NET_MESSAGE_BYTES - 2
        )),
        None => Ok(()),
    }
}

fn width(call: &Call<'_>, argument: i32) -> Outcome<u32> {
    let bits = Some(call.number(argument)? as u32).filter(|bits| (1..=32).contains(bits));
    bits.ok_or_else(|| format!("bad argument #{argument} (from 1 to 32 bits expected)"))
}

fn axes(call: &Call<'_>) -> Outcome<Vec3> {
    Ok(glam::dvec3(call.number(1)?, call.number(2)?, call.number(3)?).as_vec3())
}

fn write_integer(call: &mut Call<'_>) -> Outcome {
    let (number, bits) = (call.number(1)? as i64, width(call, 2)?);
    write(call, |to| to.bits(number as u32, bits))
}

/// It is given as text, since a Lua number cannot hold it.
fn write_long(call: &mut Call<'_>) -> Outcome {
    let long = (call.text(1)?.trim().parse()).or_else(|_| call.number(1).map(|it| it as u64))?;
    write(call, |to| to.u64(long))
}

fn write_data(call: &mut Call<'_>) -> Outcome {
    let data = call.bytes(1)?;
    let length = (call.number_or(2, f64::MAX)? as usize).min(NET_MESSAGE_BYTES);
    write(call, |to| to.bytes(&data[..length.min(data.len())]))
}

/// Past the end of the message, and outside one, everything reads as zero.
fn read<T>(call: &mut Call<'_>, read: impl FnOnce(&mut BitReader) -> T) -> T {
    let Some(incoming) = &mut call.host.net.incoming else {
        return read(&mut BitReader::default());
    };
    let mut reader = incoming.reader();
    let value = read(&mut reader);
    incoming.left = reader.len();
    value
}

fn read_number(call: &mut Call<'_>, number: impl FnOnce(&mut BitReader) -> f64) -> Outcome {
    let number = read(call, number);
    call.push_number(number)
}

fn read_string(call: &mut Call<'_>) -> Outcome {
    let mut text = Vec::new();
    read(call, |from| from.append_string(&mut text));
    call.push_bytes(&text)
}

fn read_data(call: &mut Call<'_>) -> Outcome {
    let length = call.number(1)? as usize;
    let data = read(call, |from| from.bytes(length.min(from.len() / 8)));
    call.push_bytes(&data)
}

/// Bytes, then bits.
fn push_size(call: &Call<'_>, bits: Option<usize>) -> Outcome {
    let mut sizes = bits.into_iter().flat_map(|bits| [bits.div_ceil(8), bits]);
    sizes.try_for_each(|size| call.push_number(size as u32))
}
