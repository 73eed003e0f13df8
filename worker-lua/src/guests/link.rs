//! The game realm's end of one guest's link, which never waits for it.

use std::collections::VecDeque;
use std::rc::Rc;
use std::time::Duration;

use runtime::Peer;
use shm_protocol::guest::{FromGuest, Glance, ToGuest};
use shm_protocol::input::{Request, Wishes};
use shm_protocol::link::Encoded;

/// Of the feed that may wait. Beyond it the guest gets a keyframe instead, and loses the events.
const FEED_BYTES: usize = 8 << 20;
const MESSAGE_BYTES: usize = 32 << 20;
/// What the game realm takes from a guest in one frame, and the longest of them.
const MESSAGES_A_FRAME: usize = 64;
pub(crate) const LONGEST_REPLY: usize = 128 << 10;
/// Of what a guest has the game realm send to the server or the console.
const BYTES_A_SECOND: f32 = 65_536.0;
const BURST: f32 = 4.0 * BYTES_A_SECOND;
const LEAST_BYTES: usize = 512;
/// A guest that reads nothing for this long loses the cursor and the keyboard.
const PATIENCE: Duration = Duration::from_secs(2);

pub(super) struct Link {
    peer: Peer<ToGuest, FromGuest>,
    /// `None` until a keyframe has been queued.
    feed: Option<VecDeque<Rc<Encoded<ToGuest>>>>,
    feed_bytes: usize,
    /// For its Lua. They are never dropped once taken.
    messages: VecDeque<Vec<u8>>,
    message_bytes: usize,
    inbox: VecDeque<FromGuest>,
    allowance: f32,
    pub wishes: Wishes,
    last_read: Duration,
    pub has_scripts: bool,
}

impl Link {
    pub fn new(peer: Peer<ToGuest, FromGuest>) -> Self {
        Self {
            peer,
            feed: None,
            feed_bytes: 0,
            messages: VecDeque::new(),
            message_bytes: 0,
            inbox: VecDeque::new(),
            allowance: BURST,
            wishes: Wishes::default(),
            last_read: Duration::ZERO,
            has_scripts: false,
        }
    }

    pub fn is_gone(&self) -> bool {
        self.peer.is_gone()
    }

    pub fn queue(&mut self, message: &Rc<Encoded<ToGuest>>, bytes: usize) {
        self.feed_bytes += bytes;
        self.feed.take_if(|_| self.feed_bytes > FEED_BYTES);
        (self.feed.iter_mut()).for_each(|feed| feed.push_back(Rc::clone(message)));
    }

    /// False if too much waits already.
    pub fn post(&mut self, message: &[u8]) -> bool {
        let has_room = self.message_bytes + message.len() + LEAST_BYTES <= MESSAGE_BYTES;
        if has_room {
            self.message_bytes += message.len() + LEAST_BYTES;
            self.messages.push_back(message.to_vec());
        }
        has_room
    }

    /// Sends what waits and then the glance, if the guest has taken all that came before.
    pub fn send(&mut self, glance: Glance, now: Duration, keyframe: impl FnOnce() -> Vec<ToGuest>) {
        if !self.peer.is_caught_up() {
            if now > self.last_read + PATIENCE {
                self.wishes = Wishes::default();
            }
            return self.peer.flush();
        }
        self.last_read = now;
        let encode = |message| Rc::new(Encoded::new(&message));
        let feed = (self.feed).get_or_insert_with(|| keyframe().into_iter().map(encode).collect());
        self.feed_bytes = 0;
        while self.peer.backlog() == 0 {
            if let Some(message) = feed.pop_front() {
                self.peer.send_encoded(&message);
            } else if let Some(message) = self.messages.pop_front() {
                self.message_bytes -= message.len() + LEAST_BYTES;
                self.peer.send(&ToGuest::Message(message));
            } else {
                self.peer.send(&ToGuest::Glance(glance));
                break;
            }
        }
        self.peer.flush();
    }

    /// As much as its allowance covers. The rest waits, at last in the guest.
    pub fn receive(&mut self, passed: Duration, mut take: impl FnMut(FromGuest)) {
        self.allowance = BURST.min(self.allowance + passed.as_secs_f32() * BYTES_A_SECOND);
        if self.inbox.is_empty() {
            self.inbox.extend(self.peer.receive());
        }
        for _ in 0..MESSAGES_A_FRAME {
            let Some(message) = self.inbox.pop_front_if(|_| self.allowance > 0.0) else {
                break;
            };
            let (bytes, is_charged) = match &message {
                FromGuest::Net { data, .. } => (data.bytes.len(), true),
                FromGuest::Command(words) => (words.iter().map(|it| it.len() + 8).sum(), true),
                FromGuest::Message(bytes) => (bytes.len(), false),
                FromGuest::Desktop(Request::Wishes(wishes)) => {
                    self.wishes = *wishes;
                    continue;
                }
                FromGuest::Desktop(_) => (0, true),
            };
            self.allowance -= bytes.max(LEAST_BYTES) as f32 * f32::from(is_charged);
            match bytes <= LONGEST_REPLY {
                true => take(message),
                false => self.peer.reject("a message is too long"),
            }
        }
    }
}
