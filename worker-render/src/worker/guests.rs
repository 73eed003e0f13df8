//! The links to the realms besides the game's.

use std::collections::BTreeMap;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use anyhow::Result;
use runtime::{Attachment, Peer};
use shm_protocol::guest::GuestId;
use shm_protocol::input::Input;
use shm_protocol::scene::ToRender;

use super::Realm;
use super::mailbox::{Display, Mailbox};

/// A guest that is silent for this long, while the game is not, hangs. Its frame is then dropped.
const PATIENCE: Duration = Duration::from_secs(2);

struct Guest {
    peer: Realm,
    /// That of the screen, as it was last told.
    size: [u32; 2],
    /// `None` while it has no frame to drop.
    last_heard: Option<Duration>,
}

#[derive(Default)]
pub struct Guests(BTreeMap<GuestId, Guest>);

fn forget(id: GuestId, mailbox: &Mailbox, display: Display) {
    let reset = ToRender::Reset { map: None };
    mailbox.post(|mail| {
        mail.guests.entry(id).or_default().add(reset);
        mail.display = display;
    });
}

impl Guests {
    pub fn attach(
        &mut self,
        id: GuestId,
        link: Attachment,
        mailbox: &Mailbox,
        display: Display,
    ) -> Result<()> {
        let guest = Guest {
            peer: Peer::of(link)?,
            size: [0; 2],
            last_heard: None,
        };
        self.0.insert(id, guest);
        mailbox.guest_replies().retain(|(to, _)| *to != id);
        forget(id, mailbox, display);
        Ok(())
    }

    /// Passes on what each has sent, and what is for each. None of it has a frame drawn.
    pub fn serve(
        &mut self,
        mailbox: &Mailbox,
        display: Display,
        now: Duration,
        is_game_late: bool,
    ) {
        for (id, reply) in mailbox.guest_replies().drain(..) {
            match (self.0.get_mut(&id), reply) {
                (Some(guest), Some(pixels)) => guest.peer.send(&Input::Pixels(pixels)),
                (Some(guest), None) => guest.peer.request_keyframe(),
                (None, _) => {}
            }
        }
        self.0.retain(
            |&id,
             Guest {
                 peer: guest,
                 size,
                 last_heard,
             }| {
                if guest.keyframe_due(now) | (std::mem::replace(size, display.size) != display.size)
                {
                    guest.send(&Input::Screen(display.size));
                }
                guest.flush();
                let is_full = mailbox.is_full_for(id);
                let mut messages = if is_full { Vec::new() } else { guest.receive() };
                if !messages.is_empty() || last_heard.is_some() && (is_full || is_game_late) {
                    *last_heard = Some(now);
                } else if last_heard.take_if(|at| now > *at + PATIENCE).is_some() {
                    messages.push(ToRender::Frame(Default::default()));
                }
                if guest.is_gone() {
                    forget(id, mailbox, display);
                } else if !messages.is_empty() {
                    mailbox.post(|mail| {
                        let own = mail.guests.entry(id).or_default();
                        messages.into_iter().for_each(|message| own.add(message));
                        mail.display = display;
                    });
                }
                !guest.is_gone()
            },
        );
    }

    pub fn is_urgent(&self) -> bool {
        self.0.values().any(|guest| guest.peer.backlog() > 0)
    }

    pub fn doorbells(&self, mailbox: &Mailbox) -> impl Iterator<Item = Option<BorrowedFd<'_>>> {
        let heard = self.0.iter().filter(|(id, _)| !mailbox.is_full_for(**id));
        heard.map(|(_, guest)| guest.peer.doorbell())
    }
}
