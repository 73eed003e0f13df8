//! Whole messages over a ring: a little-endian `u32` length, then that many bytes.
//!
//! A message that does not fit waits in the writer's bounded backlog and crosses in pieces, so
//! its size is independent of the ring's and the writer never blocks.

use std::collections::VecDeque;

use crate::ring::{BadPosition, Consumer, Producer, Storage};

/// The largest message, in bytes.
pub const MESSAGE_LIMIT: usize = 16 << 20;
const HEADER: usize = size_of::<u32>();

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Position(#[from] BadPosition),
    #[error("a message of {0} bytes is over the limit")]
    TooLong(usize),
    #[error("a message does not decode: {0}")]
    Undecodable(String),
    #[error("the reader is {0} bytes behind, and what it had not read is lost")]
    Stalled(usize),
}

pub struct Sender<S> {
    ring: Producer<S>,
    backlog: VecDeque<u8>,
    backlog_limit: usize,
    framed: Vec<u8>,
}

impl<S: Storage> Sender<S> {
    pub fn new(storage: S, backlog_limit: usize) -> Self {
        Self {
            ring: Producer::new(storage),
            backlog: VecDeque::new(),
            backlog_limit,
            framed: Vec::new(),
        }
    }

    /// Sends reliably and in order. After an error the channel must be dropped.
    pub fn send(&mut self, message: &[u8]) -> Result<(), Fault> {
        if message.len() > MESSAGE_LIMIT {
            return Err(Fault::TooLong(message.len()));
        }
        self.framed.clear();
        self.framed.extend((message.len() as u32).to_le_bytes());
        self.framed.extend_from_slice(message);
        let sent = if self.backlog.is_empty() || self.flush()? == 0 {
            self.ring.write(&self.framed)?
        } else {
            0
        };
        let rest = &self.framed[sent..];
        if !rest.is_empty() {
            if self.backlog.len() + rest.len() > self.backlog_limit {
                return Err(Fault::Stalled(self.backlog.len() + rest.len()));
            }
            self.backlog.extend(rest);
        }
        Ok(())
    }

    /// Moves what it can of the backlog into the ring, and returns how many bytes still wait.
    pub fn flush(&mut self) -> Result<usize, Fault> {
        // The backlog is at most two runs of bytes.
        for _ in 0..2 {
            let sent = self.ring.write(self.backlog.as_slices().0)?;
            self.backlog.drain(..sent);
        }
        Ok(self.backlog.len())
    }

    pub fn backlog(&self) -> usize {
        self.backlog.len()
    }

    /// Bytes that the reader has not taken, in the ring and the backlog.
    pub fn unread(&mut self) -> Result<usize, Fault> {
        Ok(self.ring.unread()? + self.backlog.len())
    }

    pub fn is_polled(&self) -> bool {
        self.ring.is_polled()
    }

    pub fn keyframe_requests(&self) -> u32 {
        self.ring.keyframe_requests()
    }
}

pub struct Receiver<S> {
    ring: Consumer<S>,
    /// Private bytes that do not make a whole message yet.
    pending: Vec<u8>,
}

impl<S: Storage> Receiver<S> {
    pub fn new(storage: S) -> Self {
        Self {
            ring: Consumer::new(storage),
            pending: Vec::new(),
        }
    }

    /// Takes at most one ringful, so a flooding writer cannot hold the reader here, and hands over
    /// each message that is now whole. Returns the bytes taken. After an error the channel must
    /// be dropped.
    pub fn receive(
        &mut self,
        mut each: impl FnMut(&[u8]) -> Result<(), Fault>,
    ) -> Result<usize, Fault> {
        let taken = self.ring.read(&mut self.pending)?;
        let mut rest = self.pending.as_slice();
        while let Some((header, body)) = rest.split_first_chunk::<HEADER>() {
            let length = u32::from_le_bytes(*header) as usize;
            if length > MESSAGE_LIMIT {
                return Err(Fault::TooLong(length));
            }
            let Some((message, after)) = body.split_at_checked(length) else {
                break;
            };
            each(message)?;
            rest = after;
        }
        let used = self.pending.len() - rest.len();
        self.pending.drain(..used);
        Ok(taken)
    }

    pub fn set_polling(&mut self, polls: bool) {
        self.ring.set_polling(polls);
    }

    pub fn request_keyframe(&mut self) {
        self.ring.request_keyframe();
    }
}
