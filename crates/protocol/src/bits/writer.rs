//! Writes bits into a growing buffer.

use glam::Vec3;

use super::{BitReader, COORD_FRACTION_BITS, COORD_WHOLE_BITS, NORMAL_BITS, NORMAL_STEPS};

/// Each method writes what the [`BitReader`] method of the same name reads.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct BitWriter {
    /// Unused bits of the last byte are 0.
    bytes: Vec<u8>,
    length: usize,
}

impl BitWriter {
    pub fn new() -> Self {
        Self::default()
    }

    /// The bits written.
    /// An empty one that writes into this memory.
    pub fn reusing(mut bytes: Vec<u8>) -> Self {
        bytes.clear();
        Self { bytes, length: 0 }
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
        self.length = 0;
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    pub fn reader(&self) -> BitReader<'_> {
        BitReader::with_length(&self.bytes, self.length)
    }

    /// The low `count` bits of `value`.
    #[inline]
    pub fn bits(&mut self, value: u32, count: u32) {
        let used = self.length % 8;
        let mut word = (u64::from(value) & ((1 << count) - 1)) << used;
        if used != 0 {
            word |= u64::from(self.bytes.pop().unwrap_or(0));
        }
        self.bytes.extend_from_slice(&word.to_le_bytes());
        self.length += count as usize;
        self.bytes.truncate(self.length.div_ceil(8));
    }

    pub fn signed(&mut self, value: i32, count: u32) {
        self.bits(value as u32, count);
    }

    pub fn bit(&mut self, value: bool) {
        self.bits(value.into(), 1);
    }

    pub fn u8(&mut self, value: u8) {
        self.bits(value.into(), 8);
    }

    pub fn u16(&mut self, value: u16) {
        self.bits(value.into(), 16);
    }

    pub fn u32(&mut self, value: u32) {
        self.bits(value, 32);
    }

    pub fn i32(&mut self, value: i32) {
        self.signed(value, 32);
    }

    pub fn u64(&mut self, value: u64) {
        self.bytes(&value.to_le_bytes());
    }

    pub fn f32(&mut self, value: f32) {
        self.u32(value.to_bits());
    }

    pub fn optional<T>(&mut self, value: Option<T>, write: impl FnOnce(&mut Self, T)) {
        self.bit(value.is_some());
        if let Some(value) = value {
            write(self, value);
        }
    }

    /// An optional field that is present only if it differs from what the reader holds.
    pub(crate) fn changed<T: PartialEq>(&mut self, old: T, new: T, write: impl Fn(&mut Self, T)) {
        self.optional((old != new).then_some(new), write);
    }

    pub fn varint(&mut self, mut value: u32) {
        while value > 0x7F {
            self.bits(value | 0x80, 8);
            value >>= 7;
        }
        self.bits(value, 8);
    }

    pub fn ubitvar(&mut self, value: u32) {
        let (selector, width) = match value {
            0..0x10 => (0, 4),
            0x10..0x100 => (1, 8),
            0x100..0x1000 => (2, 12),
            _ => (3, 32),
        };
        self.bits(selector, 2);
        self.bits(value, width);
    }

    pub fn coord(&mut self, value: f32) {
        let steps = (value.abs().min(16384.0) * 32.0).round() as u32;
        let (whole, fraction) = (steps >> COORD_FRACTION_BITS, steps % 32);
        self.bit(whole != 0);
        self.bit(fraction != 0);
        if steps != 0 {
            self.bit(value < 0.0);
        }
        if whole != 0 {
            self.bits(whole - 1, COORD_WHOLE_BITS);
        }
        if fraction != 0 {
            self.bits(fraction, COORD_FRACTION_BITS);
        }
    }

    pub fn coords(&mut self, value: Vec3) {
        let present = value.to_array().map(|axis| (axis != 0.0).then_some(axis));
        present.iter().for_each(|axis| self.bit(axis.is_some()));
        present.iter().flatten().for_each(|&axis| self.coord(axis));
    }

    pub fn normal(&mut self, value: f32) {
        self.bit(value < 0.0);
        let steps = (value.abs().min(1.0) * NORMAL_STEPS).round();
        self.bits(steps as u32, NORMAL_BITS);
    }

    pub fn direction(&mut self, value: Vec3) {
        let present =
            [value.x, value.y].map(|axis| (axis.abs() * NORMAL_STEPS >= 1.0).then_some(axis));
        present.iter().for_each(|axis| self.bit(axis.is_some()));
        present.iter().flatten().for_each(|&axis| self.normal(axis));
        self.bit(value.z < 0.0);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        if self.length.is_multiple_of(8) {
            self.bytes.extend_from_slice(bytes);
            self.length += bytes.len() * 8;
        } else {
            self.append(BitReader::new(bytes));
        }
    }

    /// Text up to its first zero byte, then a zero.
    pub fn string(&mut self, text: impl AsRef<[u8]>) {
        let mut pieces = text.as_ref().split(|&byte| byte == 0);
        self.bytes(pieces.next().unwrap_or_default());
        self.u8(0);
    }

    /// Copies all that is left of `source`.
    pub fn append(&mut self, mut source: BitReader) {
        self.bytes.reserve(source.len() / 8 + 8);
        while !source.is_empty() {
            let count = source.len().min(32) as u32;
            self.bits(source.bits(count), count);
        }
    }
}
