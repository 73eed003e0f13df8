//! Typed messages in both directions between two workers, with a doorbell and keyframe requests.
//!
//! A link lives as long as both of its workers. When either is replaced, the broker makes a new
//! link with a higher epoch, and each side starts it with a keyframe.

use std::fs::File;
use std::io;
use std::marker::PhantomData;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::Duration;

use nix::sys::socket::{self, MsgFlags};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::channel::{Fault, Receiver, Sender};
use crate::guest::{GuestId, Leg};
use crate::segment::{Segment, SharedRing};
use crate::setup::Role;

/// Bytes that may wait at the writer before the reader counts as stalled.
pub const BACKLOG_LIMIT: usize = 32 << 20;
/// The least time between two keyframes on one link.
pub const KEYFRAME_INTERVAL: Duration = Duration::from_secs(1);

/// Tells a link from those that it replaced.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Epoch(pub u32);

/// The links there are. A realm is the first end of each.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Route {
    Net,
    Render,
    Audio,
    Fetch,
    Guest(GuestId, Leg),
}

impl Route {
    /// Those of the game realm.
    pub const ALL: [Self; 4] = [Self::Net, Self::Render, Self::Audio, Self::Fetch];

    /// [`Self::ALL`], then those of the guests.
    pub fn every() -> impl Iterator<Item = Self> {
        let guests = GuestId::all().flat_map(|id| Leg::ALL.map(|leg| Self::Guest(id, leg)));
        Self::ALL.into_iter().chain(guests)
    }

    pub fn ends(self) -> [Role; 2] {
        let far = match self {
            Self::Net => Role::Net,
            Self::Guest(_, Leg::Game) => Role::Game,
            Self::Render | Self::Guest(_, Leg::Render) => Role::Render,
            Self::Audio | Self::Guest(_, Leg::Audio) => Role::Audio,
            Self::Fetch | Self::Guest(_, Leg::Fetch) => Role::Fetch,
        };
        match self {
            Self::Guest(id, _) => [Role::Guest(id), far],
            _ => [Role::Game, far],
        }
    }

    /// The ring capacities from the first end and to it.
    fn capacities(self) -> [usize; 2] {
        match self {
            Self::Net => [1 << 16, 1 << 21],
            Self::Render => [1 << 21, 1 << 20],
            Self::Audio => [1 << 19, 1 << 17],
            Self::Fetch => [1 << 18, 1 << 20],
            Self::Guest(_, Leg::Game) => [1 << 16, 1 << 20],
            Self::Guest(_, Leg::Render) => [1 << 20, 1 << 19],
            Self::Guest(_, Leg::Audio | Leg::Fetch) => [1 << 18, 1 << 18],
        }
    }

    pub fn segment_length(self) -> usize {
        self.capacities().iter().sum::<usize>() + 2 * SharedRing::HEADER
    }
}

/// A message that is encoded once, to be sent later or on several links.
pub struct Encoded<T>(Vec<u8>, PhantomData<fn(T)>);

impl<T: Serialize> Encoded<T> {
    pub fn new(message: &T) -> Self {
        let mut bytes = Vec::new();
        // What cannot be encoded is left unfinished, for its reader to refuse.
        let _ = postcard::serialize_with_flavor(message, Appender(&mut bytes));
        Self(bytes, PhantomData)
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }
}

pub struct Link<Out, In> {
    sender: Sender<SharedRing>,
    receiver: Receiver<SharedRing>,
    /// One end of a stream socket pair. Unlike an eventfd it is not shared with the peer, which
    /// therefore cannot make it block.
    doorbell: OwnedFd,
    must_ring: bool,
    polls: bool,
    peer_gone: bool,
    /// The request count that the last keyframe answered, and its time.
    last_keyframe: Option<(u32, Duration)>,
    encoded: Vec<u8>,
    messages: PhantomData<fn(Out) -> In>,
}

impl<Out: Serialize, In: DeserializeOwned> Link<Out, In> {
    /// Opens the end of `route` that belongs to `role`.
    pub fn open(route: Route, role: Role, segment: &File, doorbell: OwnedFd) -> io::Result<Self> {
        let segment = Arc::new(Segment::map(segment, route.segment_length())?);
        let [from_game, to_game] = route.capacities();
        let first = SharedRing::new(Arc::clone(&segment), 0, from_game);
        let second = SharedRing::new(segment, SharedRing::HEADER + from_game, to_game);
        let (outgoing, incoming) = match role == route.ends()[0] {
            true => (first, second),
            false => (second, first),
        };
        Ok(Self {
            sender: Sender::new(outgoing, BACKLOG_LIMIT),
            receiver: Receiver::new(incoming),
            doorbell,
            must_ring: false,
            polls: false,
            peer_gone: false,
            last_keyframe: None,
            encoded: Vec::new(),
            messages: PhantomData,
        })
    }

    /// Sends reliably and in order, without waking the reader: see [`Self::flush`].
    pub fn send(&mut self, message: &Out) -> Result<(), Fault> {
        self.send_with_surplus(message, &[])
    }

    /// A message with any `surplus` after it is one that the reader must refuse.
    pub fn send_with_surplus(&mut self, message: &Out, surplus: &[u8]) -> Result<(), Fault> {
        self.encoded.clear();
        postcard::serialize_with_flavor(message, Appender(&mut self.encoded))
            .map_err(|error| Fault::Undecodable(error.to_string()))?;
        self.encoded.extend_from_slice(surplus);
        self.must_ring = true;
        self.sender.send(&self.encoded)
    }

    pub fn send_encoded(&mut self, message: &Encoded<Out>) -> Result<(), Fault> {
        self.must_ring = true;
        self.sender.send(&message.0)
    }

    /// The size of the message that was sent last.
    pub fn last_length(&self) -> usize {
        self.encoded.len()
    }

    pub fn needs_flush(&self) -> bool {
        self.must_ring || self.backlog() > 0
    }

    /// Moves waiting bytes into the ring and wakes the reader if there is news. Once a frame.
    pub fn flush(&mut self) -> Result<(), Fault> {
        let waiting = self.sender.backlog();
        let moved = waiting > 0 && self.sender.flush()? < waiting;
        let has_news = std::mem::take(&mut self.must_ring) || moved;
        if has_news && (waiting > 0 || !self.sender.is_polled()) {
            // A full socket has rung already, and a closed one is the broker's concern.
            let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
            let _ = socket::send(self.doorbell.as_raw_fd(), &[0], flags);
        }
        Ok(())
    }

    /// While this end `polls`, the peer rings only when it has a backlog. Returns whether polling has
    /// just ended: news may then have come unrung, so the next wait must still be short.
    pub fn set_polling(&mut self, polls: bool) -> bool {
        let polled = std::mem::replace(&mut self.polls, polls);
        if polled != polls {
            self.receiver.set_polling(polls);
        }
        polled && !polls
    }

    /// Appends the messages that have arrived: at most one ringful.
    pub fn receive(&mut self, into: &mut Vec<In>) -> Result<(), Fault> {
        self.receive_tapped(into, |_| {})
    }

    /// Also shows `tap` each frame, before it is decoded.
    pub fn receive_tapped(&mut self, into: &mut Vec<In>, tap: impl Fn(&[u8])) -> Result<(), Fault> {
        let rings = &mut [0; 512];
        let answer = socket::recv(self.doorbell.as_raw_fd(), rings, MsgFlags::MSG_DONTWAIT);
        self.peer_gone |= matches!(answer, Ok(0) | Err(nix::Error::ECONNRESET));
        self.receive_unrung(into, tap)
    }

    /// The same without a system call, for one who has just seen that the doorbell is silent.
    pub fn receive_unrung(&mut self, into: &mut Vec<In>, tap: impl Fn(&[u8])) -> Result<(), Fault> {
        self.receiver.receive(|bytes| {
            tap(bytes);
            into.push(decode_exactly(bytes)?);
            Ok(())
        })?;
        Ok(())
    }

    /// Bytes that the reader has not taken yet.
    pub fn unread(&mut self) -> Result<usize, Fault> {
        self.sender.unread()
    }

    /// Bytes that wait for room in the ring.
    pub fn backlog(&self) -> usize {
        self.sender.backlog()
    }

    /// Whether to send the whole state now: on a new link, and when the reader has asked, the last
    /// keyframe has left the backlog and [`KEYFRAME_INTERVAL`] has passed.
    pub fn keyframe_due(&mut self, now: Duration) -> bool {
        let requests = self.sender.keyframe_requests();
        let due = self.last_keyframe.is_none_or(|(answered, at)| {
            requests != answered && self.backlog() == 0 && now >= at + KEYFRAME_INTERVAL
        });
        if due {
            self.last_keyframe = Some((requests, now));
        }
        due
    }

    pub fn request_keyframe(&mut self) {
        self.receiver.request_keyframe();
        self.must_ring = true;
    }

    /// Readable when there is news. `None` once the peer has closed its end.
    pub fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        (!self.peer_gone).then(|| self.doorbell.as_fd())
    }
}

/// Where postcard writes. Unlike a writer's, its calls compile to a few instructions.
struct Appender<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Appender<'_> {
    type Output = ();

    #[inline(always)]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline(always)]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match *bytes {
            [byte] => self.0.push(byte),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Decodes a message that must fill `bytes` to the last one.
pub fn decode_exactly<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Fault> {
    match postcard::take_from_bytes(bytes) {
        Ok((message, [])) => Ok(message),
        Ok((_, rest)) => Err(Fault::Undecodable(format!(
            "{} bytes are left over",
            rest.len()
        ))),
        Err(error) => Err(Fault::Undecodable(error.to_string())),
    }
}
