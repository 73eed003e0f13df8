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

/// Each with the size of the screen as it was last told.
#[derive(Default)]
pub struct Guests(BTreeMap<GuestId, (Realm, [u32; 2])>);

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
        self.0.insert(id, (Peer::of(link)?, [0; 2]));
        mailbox.guest_replies().retain(|(to, _)| *to != id);
        forget(id, mailbox, display);
        Ok(())
    }

    /// Passes on what each has sent, and what is for each. None of it has a frame drawn.
    pub fn serve(&mut self, mailbox: &Mailbox, display: Display, now: Duration) {
        for (id, reply) in mailbox.guest_replies().drain(..) {
            match (self.0.get_mut(&id), reply) {
                (Some((guest, _)), Some(pixels)) => guest.send(&Input::Pixels(pixels)),
                (Some((guest, _)), None) => guest.request_keyframe(),
                (None, _) => {}
            }
        }
        self.0.retain(|&id, (guest, size)| {
            if guest.keyframe_due(now) | (std::mem::replace(size, display.size) != display.size) {
                guest.send(&Input::Screen(display.size));
            }
            guest.flush();
            let messages = match mailbox.is_full_for(id) {
                true => Vec::new(),
                false => guest.receive(),
            };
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
        });
    }

    pub fn is_urgent(&self) -> bool {
        self.0.values().any(|(guest, _)| guest.backlog() > 0)
    }

    pub fn doorbells(&self, mailbox: &Mailbox) -> impl Iterator<Item = Option<BorrowedFd<'_>>> {
        let heard = self.0.iter().filter(|(id, _)| !mailbox.is_full_for(**id));
        heard.map(|(_, (guest, _))| guest.doorbell())
    }
}
