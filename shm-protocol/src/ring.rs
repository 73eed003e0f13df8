//! A lock-free byte ring with one producer and one consumer, neither trusting the other.
//!
//! Each side keeps its own position privately and only publishes it. The peer's position is
//! checked on every load, and bytes are copied out before anything looks at them, so a peer that
//! scribbles can cause an error or wrong bytes but never an access outside the ring.

use std::sync::atomic::Ordering;

/// A word of a ring's header. Positions count bytes since the start, modulo 2³².
#[derive(Debug, Clone, Copy)]
pub enum Word {
    Written,
    Consumed,
    KeyframeRequests,
    /// Not zero while the consumer looks often enough to need no waking.
    Polling,
}

/// The memory that both sides see: a shared mapping, or the model checker's stand-in for one.
pub trait Storage {
    /// A power of two, at most 2³¹.
    fn capacity(&self) -> usize;
    fn load(&self, word: Word, order: Ordering) -> u32;
    fn store(&self, word: Word, value: u32, order: Ordering);
    fn read(&self, offset: usize, into: &mut [u8]);
    fn write(&self, offset: usize, from: &[u8]);
}

/// The peer published a position that an honest one cannot reach.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("ring position {0} is impossible")]
pub struct BadPosition(u32);

/// Where `position` lies in the ring, and how many of `length` bytes fit before the end.
fn split(position: u32, length: usize, capacity: usize) -> (usize, usize) {
    let offset = position as usize & (capacity - 1);
    (offset, length.min(capacity - offset))
}

pub struct Producer<S> {
    storage: S,
    written: u32,
    /// The consumer's position when last checked. Loading it only when the ring looks full keeps
    /// its cache line with the consumer.
    consumed: u32,
}

impl<S: Storage> Producer<S> {
    pub fn new(storage: S) -> Self {
        Self {
            storage,
            written: 0,
            consumed: 0,
        }
    }

    /// Bytes that the consumer has not taken yet.
    pub fn unread(&mut self) -> Result<usize, BadPosition> {
        let consumed = self.storage.load(Word::Consumed, Ordering::Acquire);
        if consumed.wrapping_sub(self.consumed) as usize > self.occupied() {
            return Err(BadPosition(consumed));
        }
        self.consumed = consumed;
        Ok(self.occupied())
    }

    fn occupied(&self) -> usize {
        self.written.wrapping_sub(self.consumed) as usize
    }

    /// Publishes as many of `bytes` as fit, and returns how many that was.
    pub fn write(&mut self, bytes: &[u8]) -> Result<usize, BadPosition> {
        let capacity = self.storage.capacity();
        if capacity - self.occupied() < bytes.len() {
            self.unread()?;
        }
        let length = bytes.len().min(capacity - self.occupied());
        if length > 0 {
            let (offset, first) = split(self.written, length, capacity);
            self.storage.write(offset, &bytes[..first]);
            self.storage.write(0, &bytes[first..length]);
            self.written = self.written.wrapping_add(length as u32);
            self.storage
                .store(Word::Written, self.written, Ordering::Release);
        }
        Ok(length)
    }

    pub fn is_polled(&self) -> bool {
        self.storage.load(Word::Polling, Ordering::Relaxed) != 0
    }

    /// Changes whenever the consumer asks for a keyframe.
    pub fn keyframe_requests(&self) -> u32 {
        self.storage.load(Word::KeyframeRequests, Ordering::Relaxed)
    }
}

pub struct Consumer<S> {
    storage: S,
    consumed: u32,
    keyframe_requests: u32,
}

impl<S: Storage> Consumer<S> {
    pub fn new(storage: S) -> Self {
        Self {
            storage,
            consumed: 0,
            keyframe_requests: 0,
        }
    }

    /// Appends everything published so far, at most one ringful, and returns how much that was.
    pub fn read(&mut self, into: &mut Vec<u8>) -> Result<usize, BadPosition> {
        let capacity = self.storage.capacity();
        let written = self.storage.load(Word::Written, Ordering::Acquire);
        let length = written.wrapping_sub(self.consumed) as usize;
        if length > capacity {
            return Err(BadPosition(written));
        }
        if length > 0 {
            let (offset, first) = split(self.consumed, length, capacity);
            let start = into.len();
            into.resize(start + length, 0);
            let (before_wrap, after_wrap) = into[start..].split_at_mut(first);
            self.storage.read(offset, before_wrap);
            self.storage.read(0, after_wrap);
            self.consumed = written;
            self.storage
                .store(Word::Consumed, written, Ordering::Release);
        }
        Ok(length)
    }

    pub fn set_polling(&mut self, polls: bool) {
        (self.storage).store(Word::Polling, polls.into(), Ordering::Relaxed);
    }

    pub fn request_keyframe(&mut self) {
        self.keyframe_requests = self.keyframe_requests.wrapping_add(1);
        self.storage.store(
            Word::KeyframeRequests,
            self.keyframe_requests,
            Ordering::Relaxed,
        );
    }
}
