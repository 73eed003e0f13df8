//! User commands: one tick of a player's input, sent as changes from the command before it.

use glam::Vec3;
use md5::{Digest, Md5};

use crate::bits::{BitReader, BitWriter};
use crate::error::require;
use crate::{Dialect, EntityIndex, Result};

const WHAT: &str = "a user command";
const WEAPON_SUBTYPE_BITS: u32 = 6;
const CLICK_SCALE: f32 = 1000.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct UserCommand {
    pub number: u32,
    pub tick: u32,
    /// Pitch, yaw and roll in degrees.
    pub angles: Vec3,
    /// Forward, right and up.
    pub movement: Vec3,
    pub buttons: u32,
    pub impulse: u8,
    /// The weapon to switch to.
    pub weapon: EntityIndex,
    pub weapon_subtype: u8,
    pub mouse: [i16; 2],
    /// Codes of held keys, ended by 0 if there are fewer than five. This and all below it are
    /// Garry's Mod's.
    pub keys: [u8; 5],
    pub wheel: i8,
    pub world_clicking: bool,
    /// A unit vector, times 1000.
    pub click_direction: [i16; 3],
    pub typing: bool,
}

/// What both sides seed the random numbers of the command with this number with.
pub fn random_seed(number: u32) -> u32 {
    let digest = Md5::digest(number.to_le_bytes());
    u32::from_le_bytes([digest[6], digest[7], digest[8], digest[9]]) & 0x7FFF_FFFF
}

impl UserCommand {
    /// The direction through the cursor, while its clicks go to the world.
    pub fn world_click(&self) -> Option<Vec3> {
        let direction = Vec3::from(self.click_direction.map(f32::from));
        direction.try_normalize().filter(|_| self.world_clicking)
    }

    /// The direction that a command carries for this unit vector.
    pub fn click_direction(direction: Vec3) -> [i16; 3] {
        (direction * CLICK_SCALE).round().as_i16vec3().into()
    }

    /// Reads the body of a `Move` message, oldest command first.
    pub fn read_all(count: usize, mut reader: BitReader, dialect: &Dialect) -> Result<Vec<Self>> {
        let mut command = Self::default();
        let read = |_| command.read(&mut reader, dialect).map(|()| command);
        (0..count).map(read).collect()
    }

    /// Reads a command that stands alone, as in a demo.
    pub fn read_one(mut reader: BitReader, dialect: &Dialect) -> Result<Self> {
        let mut command = Self::default();
        command.read(&mut reader, dialect).map(|()| command)
    }

    pub fn write_all<'a>(
        commands: impl IntoIterator<Item = &'a Self>,
        writer: &mut BitWriter,
        dialect: &Dialect,
    ) {
        let mut previous = Self::default();
        for command in commands {
            command.write(&previous, writer, dialect);
            previous = *command;
        }
    }

    fn read(&mut self, reader: &mut BitReader, dialect: &Dialect) -> Result<()> {
        fn update<'a, T>(
            reader: &mut BitReader<'a>,
            field: &mut T,
            read: fn(&mut BitReader<'a>) -> T,
        ) {
            if reader.bit() {
                *field = read(reader);
            }
        }
        for counter in [&mut self.number, &mut self.tick] {
            *counter = counter.wrapping_add(1);
            update(reader, counter, BitReader::u32);
        }
        for vector in [&mut self.angles, &mut self.movement] {
            (0..3).for_each(|axis| update(reader, &mut vector[axis], BitReader::f32));
        }
        update(reader, &mut self.buttons, BitReader::u32);
        update(reader, &mut self.impulse, BitReader::u8);
        if reader.bit() {
            self.weapon = reader.bits(dialect.entity_bits) as EntityIndex;
            update(reader, &mut self.weapon_subtype, |it| {
                it.bits(WEAPON_SUBTYPE_BITS) as u8
            });
        }
        for axis in &mut self.mouse {
            update(reader, axis, |reader| reader.u16() as i16);
        }
        if dialect.gmod {
            update(reader, &mut self.keys, read_keys);
            update(reader, &mut self.wheel, |reader| reader.u8() as i8);
            if dialect.click_as_normal {
                update(reader, &mut self.world_clicking, BitReader::bit);
                update(reader, &mut self.click_direction, |it| {
                    Self::click_direction(it.direction())
                });
            } else {
                self.world_clicking = reader.bit();
                update(reader, &mut self.click_direction, |it| {
                    [(); 3].map(|()| it.u16() as i16)
                });
            }
            self.typing = reader.bit();
            // Never seen set, and the sources disagree on what would follow.
            require!(reader.bits(2) == 0, WHAT, "it has fields of unknown layout");
        }
        reader.check(WHAT)
    }

    fn write(&self, old: &Self, writer: &mut BitWriter, dialect: &Dialect) {
        let short = |writer: &mut BitWriter, value: i16| writer.u16(value as u16);
        writer.changed(old.number.wrapping_add(1), self.number, BitWriter::u32);
        writer.changed(old.tick.wrapping_add(1), self.tick, BitWriter::u32);
        for (old, new) in [(old.angles, self.angles), (old.movement, self.movement)] {
            (0..3).for_each(|axis| writer.changed(old[axis], new[axis], BitWriter::f32));
        }
        writer.changed(old.buttons, self.buttons, BitWriter::u32);
        writer.changed(old.impulse, self.impulse, BitWriter::u8);
        let switches = (old.weapon, old.weapon_subtype) != (self.weapon, self.weapon_subtype);
        writer.bit(switches);
        if switches {
            writer.bits(self.weapon.into(), dialect.entity_bits);
            writer.changed(
                old.weapon_subtype,
                self.weapon_subtype,
                |writer, subtype| {
                    writer.bits(subtype.into(), WEAPON_SUBTYPE_BITS);
                },
            );
        }
        (0..2).for_each(|axis| writer.changed(old.mouse[axis], self.mouse[axis], short));
        if dialect.gmod {
            writer.changed(old.keys, self.keys, write_keys);
            writer.changed(old.wheel as u8, self.wheel as u8, BitWriter::u8);
            if dialect.click_as_normal {
                writer.changed(old.world_clicking, self.world_clicking, BitWriter::bit);
            } else {
                writer.bit(self.world_clicking);
            }
            writer.changed(
                old.click_direction,
                self.click_direction,
                |writer, direction| {
                    if dialect.click_as_normal {
                        writer.direction(Vec3::from(direction.map(f32::from)) / CLICK_SCALE);
                    } else {
                        direction.into_iter().for_each(|axis| short(writer, axis));
                    }
                },
            );
            writer.bit(self.typing);
            writer.bits(0, 2);
        }
    }
}

fn read_keys(reader: &mut BitReader) -> [u8; 5] {
    let mut keys = [0; 5];
    for key in &mut keys {
        *key = reader.u8();
        if *key == 0 {
            break;
        }
    }
    keys
}

fn write_keys(writer: &mut BitWriter, keys: [u8; 5]) {
    let end = keys.iter().position(|&key| key == 0);
    writer.bytes(&keys[..end.map_or(keys.len(), |zero| zero + 1)]);
}

#[cfg(test)]
mod tests {
    #[test]
    fn seeds_are_the_middle_of_the_numbers_md5() {
        assert_eq!(
            [1, 1000].map(super::random_seed),
            [1_997_239_609, 1_244_396_574]
        );
    }
}
