//! A link to another worker, which may be absent, replaced or hostile.

use std::fs::File;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shm_protocol::channel::Fault;
use shm_protocol::control::{Report, clip};
use shm_protocol::link::{Encoded, Epoch, Link, Route};
use shm_protocol::observation::Observation;
use shm_protocol::setup::Role;
use shm_protocol::status::Counter;

use crate::{add, report, tap, timed};

/// A new link from the broker, for the [`Peer`] of its route.
pub struct Attachment {
    pub route: Route,
    pub(crate) epoch: Epoch,
    pub(crate) role: Role,
    pub(crate) segment: File,
    pub(crate) doorbell: OwnedFd,
}

/// No call blocks or fails. When the peer breaks a rule, the broker is told to replace it and the
/// link is dropped. Without a link, messages are discarded: the next link starts with a keyframe.
pub struct Peer<Out, In> {
    route: Route,
    link: Option<(Epoch, Link<Out, In>)>,
}

impl<Out: Serialize, In: DeserializeOwned> Peer<Out, In> {
    pub fn new(route: Route) -> Self {
        Self { route, link: None }
    }

    /// One whose route is that of its first link.
    pub fn of(link: Attachment) -> Result<Self> {
        let mut peer = Self::new(link.route);
        peer.attach(link).map(|()| peer)
    }

    /// Whether the link is broken or its far end closed, as of the last [`Self::receive`].
    pub fn is_gone(&self) -> bool {
        self.doorbell().is_none()
    }

    /// Replaces the link. Whatever the old peer had said, held or defined is void.
    pub fn attach(&mut self, new: Attachment) -> Result<()> {
        ensure!(
            new.route == self.route,
            "a link for {:?} came to {:?}",
            new.route,
            self.route
        );
        let link = Link::open(new.route, new.role, &new.segment, new.doorbell)?;
        self.link = Some((new.epoch, link));
        Ok(())
    }

    fn with<T>(&mut self, act: impl FnOnce(&mut Link<Out, In>) -> Result<T, Fault>) -> Option<T> {
        let result = act(&mut self.link.as_mut()?.1);
        result.map_err(|fault| self.reject(&fault.to_string())).ok()
    }

    /// Has the peer replaced, for sending what no honest one would.
    pub fn reject(&mut self, reason: &str) {
        if let Some((epoch, _)) = self.link.take() {
            report(Report::PeerFault(
                self.route,
                epoch,
                clip(reason.to_owned()),
            ));
        }
    }

    /// Sends reliably and in order. The reader is not woken until [`Self::flush`].
    pub fn send(&mut self, message: &Out) {
        self.with(|link| {
            timed(Counter::RingNanos, || {
                link.send_with_surplus(message, tap::surplus())
            })?;
            add(Counter::RingBytes, link.last_length() as u64);
            Ok(())
        });
    }

    pub fn send_encoded(&mut self, message: &Encoded<Out>) {
        self.with(|link| {
            add(Counter::RingBytes, message.size() as u64);
            timed(Counter::RingNanos, || link.send_encoded(message))
        });
    }

    /// Once in each turn of the main loop, and soon again while [`Self::backlog`] is not zero.
    pub fn flush(&mut self) {
        self.with(|link| match link.needs_flush() {
            true => timed(Counter::WakeNanos, || link.flush()),
            false => Ok(()),
        });
    }

    /// What has arrived: at most one ringful. Its content is untrusted.
    pub fn receive(&mut self) -> Vec<In> {
        let mut messages = Vec::new();
        self.receive_into(&mut messages);
        messages
    }

    /// The same, appended to a list whose memory is kept.
    pub fn receive_into(&mut self, messages: &mut Vec<In>) {
        let route = self.route;
        let tap = |bytes: &[u8]| {
            if !matches!(route, Route::Guest(..)) {
                tap::observe(|| Observation::Frame(route, bytes.to_vec()));
            }
        };
        let is_silent = self.doorbell().is_some_and(crate::worker::take_silence);
        self.with(|link| {
            timed(Counter::RingNanos, || match is_silent {
                true => link.receive_unrung(messages, tap),
                false => link.receive_tapped(messages, tap),
            })
        });
    }

    /// See [`Link::set_polling`].
    pub fn set_polling(&mut self, polls: bool) -> bool {
        self.with(|link| Ok(link.set_polling(polls))) == Some(true)
    }

    /// Whether there is a link whose reader has taken everything sent so far.
    pub fn is_caught_up(&mut self) -> bool {
        self.with(Link::unread) == Some(0)
    }

    pub fn is_attached(&self) -> bool {
        self.link.is_some()
    }

    /// Bytes that wait for room in the ring. While there are any, coalesce state instead of
    /// sending it. Past [`shm_protocol::link::BACKLOG_LIMIT`] the reader is replaced.
    pub fn backlog(&self) -> usize {
        self.link.as_ref().map_or(0, |(_, link)| link.backlog())
    }

    /// Whether to send the whole state now. Ask before sending anything else.
    pub fn keyframe_due(&mut self, now: Duration) -> bool {
        self.with(|link| Ok(link.keyframe_due(now))) == Some(true)
    }

    pub fn request_keyframe(&mut self) {
        if let Some((_, link)) = &mut self.link {
            link.request_keyframe();
        }
    }

    /// For [`crate::Worker::wait`]. It stays readable until [`Self::receive`] is called.
    pub fn doorbell(&self) -> Option<BorrowedFd<'_>> {
        self.link.as_ref()?.1.doorbell()
    }
}
