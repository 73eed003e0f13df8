//! The sounds that a server starts and stops. Each is sent as changes from the one before it.

use glam::Vec3;

use crate::bits::{BitReader, BitWriter};
use crate::message::Sounds;
use crate::{Dialect, EntityIndex, Result};

const SHORT_ENTITY_BITS: u32 = 5;
const SEQUENCE_BITS: u32 = 10;
const POSITION_BITS: u32 = 12;
const POSITION_STEP: f32 = 8.0;
const VOLUME_STEPS: f32 = 127.0;
/// Keeps the most precise steps for short skips into a sound.
const DELAY_BIAS: f32 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sound {
    pub entity: EntityIndex,
    /// An index in `soundprecache`.
    pub index: u16,
    pub flags: u16,
    pub channel: u8,
    pub ambient: bool,
    pub sentence: bool,
    pub sequence: u16,
    pub volume: f32,
    /// In decibels, which decide how far it carries.
    pub level: u16,
    /// 100 is normal.
    pub pitch: u8,
    pub special_dsp: u8,
    /// In seconds.
    pub delay: f32,
    pub origin: Vec3,
    /// An entity, or −1.
    pub speaker: i32,
}

impl Default for Sound {
    fn default() -> Self {
        Self {
            entity: 0,
            index: 0,
            flags: 0,
            channel: 6,
            ambient: false,
            sentence: false,
            sequence: 0,
            volume: 1.0,
            level: 75,
            pitch: 100,
            special_dsp: 0,
            delay: 0.0,
            origin: Vec3::ZERO,
            speaker: -1,
        }
    }
}

impl Sound {
    pub const CHANGE_VOLUME: u16 = 1;
    pub const CHANGE_PITCH: u16 = 1 << 1;
    /// The flag that stops a sound. When it is the only one, the fields after `sentence` are absent.
    pub const STOP: u16 = 4;

    pub fn read_all(message: &Sounds, dialect: &Dialect) -> Result<Vec<Self>> {
        Self::read_each(message, dialect).map(Iterator::collect)
    }

    /// The same without a list. They are read twice, so that a damaged message gives none.
    pub fn read_each(message: &Sounds, dialect: &Dialect) -> Result<impl Iterator<Item = Self>> {
        let (mut reader, mut sound) = (message.data, Self::default());
        (0..message.count).for_each(|_| sound.read(&mut reader, dialect));
        reader.check("a sound")?;
        (reader, sound) = (message.data, Self::default());
        Ok((0..message.count).map(move |_| {
            sound.read(&mut reader, dialect);
            sound
        }))
    }

    /// An unreliable message of up to 255 of `sounds`, whose body is written to `buffer`.
    pub fn message<'a>(
        sounds: &[Self],
        buffer: &'a mut BitWriter,
        dialect: &Dialect,
    ) -> Sounds<'a> {
        let sounds = &sounds[..sounds.len().min(u8::MAX.into())];
        buffer.clear();
        let mut previous = Self::default();
        for sound in sounds {
            sound.write(&previous, buffer, dialect);
            previous = *sound;
            previous.clear_if_stopped();
        }
        Sounds {
            reliable: false,
            count: sounds.len() as u8,
            data: buffer.reader(),
        }
    }

    /// A stop clears the fields that it does not send, which the next sound then starts from.
    fn clear_if_stopped(&mut self) -> bool {
        if self.flags == Self::STOP {
            (self.sequence, self.volume, self.level, self.pitch) = (0, 0.0, 0, 100);
            (self.special_dsp, self.delay, self.origin, self.speaker) = (0, 0.0, Vec3::ZERO, -1);
        }
        self.flags == Self::STOP
    }

    fn read(&mut self, reader: &mut BitReader, dialect: &Dialect) {
        let field =
            |reader: &mut BitReader, bits| reader.optional(|reader| reader.bits(bits) as u16);
        if reader.bit() {
            let bits = if reader.bit() {
                SHORT_ENTITY_BITS
            } else {
                dialect.entity_bits
            };
            self.entity = reader.bits(bits) as EntityIndex;
        }
        self.index = field(reader, dialect.sound_index_bits).unwrap_or(self.index);
        self.flags = field(reader, dialect.sound_flag_bits).unwrap_or(self.flags);
        self.channel = field(reader, 3).map_or(self.channel, |channel| channel as u8);
        (self.ambient, self.sentence) = (reader.bit(), reader.bit());
        if self.clear_if_stopped() {
            return;
        }
        if !reader.bit() {
            let next = reader.bit().then(|| self.sequence + 1);
            self.sequence = next.unwrap_or_else(|| reader.bits(SEQUENCE_BITS) as u16);
        }
        self.volume = field(reader, 7).map_or(self.volume, |steps| f32::from(steps) / VOLUME_STEPS);
        self.level = field(reader, 9).unwrap_or(self.level);
        self.pitch = reader.optional(BitReader::u8).unwrap_or(self.pitch);
        self.special_dsp = reader.optional(BitReader::u8).unwrap_or(self.special_dsp);
        if reader.bit() {
            let seconds = reader.signed(13) as f32 / 1000.0;
            self.delay = if seconds < 0.0 {
                seconds * 10.0
            } else {
                seconds
            } - DELAY_BIAS;
        }
        for axis in 0..3 {
            if reader.bit() {
                self.origin[axis] = reader.signed(POSITION_BITS) as f32 * POSITION_STEP;
            }
        }
        if reader.bit() {
            self.speaker = reader.signed(dialect.entity_bits + 1);
        }
    }

    fn write(&self, old: &Self, writer: &mut BitWriter, dialect: &Dialect) {
        let field = |writer: &mut BitWriter, get: &dyn Fn(&Self) -> i32, bits| {
            writer.changed(get(old), get(self), |writer, value| {
                writer.signed(value, bits)
            });
        };
        writer.changed(old.entity, self.entity, |writer, entity| {
            let short = entity < 1 << SHORT_ENTITY_BITS;
            writer.bit(short);
            writer.bits(
                entity.into(),
                if short {
                    SHORT_ENTITY_BITS
                } else {
                    dialect.entity_bits
                },
            );
        });
        field(
            writer,
            &|sound| sound.index.into(),
            dialect.sound_index_bits,
        );
        field(writer, &|sound| sound.flags.into(), dialect.sound_flag_bits);
        field(writer, &|sound| sound.channel.into(), 3);
        writer.bit(self.ambient);
        writer.bit(self.sentence);
        if self.flags == Self::STOP {
            return;
        }
        let step = self.sequence.wrapping_sub(old.sequence);
        writer.bit(step == 0);
        if step > 0 {
            writer.bit(step == 1);
        }
        if step > 1 {
            writer.bits(self.sequence.into(), SEQUENCE_BITS);
        }
        field(
            writer,
            &|sound| (sound.volume.clamp(0.0, 1.0) * VOLUME_STEPS).round() as i32,
            7,
        );
        field(writer, &|sound| sound.level.into(), 9);
        field(writer, &|sound| sound.pitch.into(), 8);
        field(writer, &|sound| sound.special_dsp.into(), 8);
        field(writer, &Self::delay_steps, 13);
        for axis in 0..3 {
            let steps = |sound: &Self| (sound.origin[axis] / POSITION_STEP).round() as i32;
            field(
                writer,
                &|sound| steps(sound).clamp(-2048, 2047),
                POSITION_BITS,
            );
        }
        field(writer, &|sound| sound.speaker, dialect.entity_bits + 1);
    }

    fn delay_steps(&self) -> i32 {
        let biased = self.delay + DELAY_BIAS;
        let steps = biased * if biased < 0.0 { 100.0 } else { 1000.0 };
        (steps.round() as i32).clamp(-4096, 4095)
    }
}
