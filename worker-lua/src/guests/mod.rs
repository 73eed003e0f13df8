//! The realms besides the game's: what the game realm does for them, and their own main loop.

mod link;
mod mirror;
mod realm;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Result;
use game::Game;
use runtime::{Attachment, Peer};
use shm_protocol::control::Report;
use shm_protocol::feed::{Event, FromNet};
use shm_protocol::guest::{FromGuest, Guest, GuestId, ToGuest};
use shm_protocol::input::{Input, Request, Wishes};
use shm_protocol::link::Encoded;

use crate::files::ScriptFiles;
pub(crate) use link::LONGEST_REPLY;
use link::Link;
use mirror::Mirror;
pub(crate) use realm::GuestRealm;

/// The codes after this are the mouse's.
const LAST_KEY: u8 = 106;
const INPUT_BYTES: usize = 256;

pub(crate) type Shared = Rc<RefCell<Guests>>;

/// What the game realm's Lua is to hear of a guest.
pub(crate) enum News {
    /// Its process has ended, and all that it knew is lost.
    Gone,
    Said(FromGuest),
}

#[derive(Default)]
pub(crate) struct Guests {
    mirror: Mirror,
    all: BTreeMap<GuestId, (Guest, Option<Link>)>,
    /// Ids are used in turn, so that a link to a guest that has left is not taken for the next's.
    last: Option<GuestId>,
    news: Vec<(GuestId, News)>,
    /// In a guest: what its Lua has for the game realm's.
    pub outbox: Vec<Vec<u8>>,
}

fn may_hear(guest: &Guest, message: &FromNet) -> bool {
    match message {
        FromNet::LuaList(_) | FromNet::LuaFile(_) | FromNet::Numbering(_) => false,
        FromNet::Event { event, .. } => match event {
            Event::Player { .. } | Event::View(_) | Event::Paused(_) | Event::Game { .. } => true,
            Event::Net(_) => matches!(guest, Guest::Addon(_)),
            Event::UserMessage { name, .. } => {
                name == "LuaUserMessage" && matches!(guest, Guest::Addon(_))
            }
            _ => false,
        },
        _ => true,
    }
}

impl Guests {
    /// `None` if there are too many.
    pub fn invite(&mut self, guest: Guest, report: fn(Report)) -> Option<GuestId> {
        let mut free = GuestId::all().filter(|id| !self.all.contains_key(id));
        let id = (free.clone().find(|&id| Some(id) > self.last)).or_else(|| free.next())?;
        report(Report::Guest(id, Some(guest.clone())));
        self.all.insert(id, (guest, None));
        self.last = Some(id);
        self.last
    }

    pub fn dismiss(&mut self, id: GuestId, report: fn(Report)) {
        if self.all.remove(&id).is_some() {
            self.news.retain(|(from, _)| *from != id);
            report(Report::Guest(id, None));
        }
    }

    pub fn dismiss_all(&mut self, report: fn(Report)) {
        GuestId::all().for_each(|id| self.dismiss(id, report));
    }

    pub fn attach(&mut self, id: GuestId, link: Attachment) -> Result<()> {
        if let Some((_, place)) = self.all.get_mut(&id)
            && place.replace(Link::new(Peer::of(link)?)).is_some()
        {
            self.news.push((id, News::Gone));
        }
        Ok(())
    }

    /// Whether it is taken.
    pub fn post(&mut self, id: GuestId, message: &[u8]) -> bool {
        let link = self.all.get_mut(&id).and_then(|(_, link)| link.as_mut());
        link.is_some_and(|link| link.post(message))
    }

    fn links(&mut self) -> impl Iterator<Item = (GuestId, &Guest, &mut Link)> {
        let all = self.all.iter_mut();
        all.filter_map(|(&id, (guest, link))| Some((id, &*guest, link.as_mut()?)))
    }

    /// Gives the message back, which saves copying it.
    pub fn hear_net(&mut self, message: FromNet) -> FromNet {
        self.mirror.note(&message);
        let wrapped = ToGuest::Feed(message);
        if let ToGuest::Feed(message) = &wrapped {
            let mut shared = None;
            for (_, _, link) in self.links().filter(|it| may_hear(it.1, message)) {
                let encode = || (Rc::new(Encoded::new(&wrapped)), mirror::size(message));
                let (encoded, bytes) = shared.get_or_insert_with(encode);
                link.queue(encoded, *bytes);
            }
        }
        match wrapped {
            ToGuest::Feed(message) => message,
            _ => unreachable!("it was wrapped above"),
        }
    }

    /// The guest whose panels have the cursor or the keyboard, while the game's want neither.
    fn focus(&self, own: Wishes) -> Option<(GuestId, Wishes)> {
        let wants = |it: Wishes| it.cursor.is_some() || it.keyboard;
        let mut all = (self.all.iter()).filter_map(|(&id, it)| Some((id, it.1.as_ref()?.wishes)));
        all.find(|it| wants(it.1) && !wants(own))
    }

    /// What the window is to be told.
    pub fn wishes(&self, own: Wishes) -> Wishes {
        self.focus(own).map_or(own, |(_, wishes)| wishes)
    }

    /// Passes input on. What is typed into a panel reaches no other realm. Returns whether a guest's
    /// panel took a press.
    pub fn hear_input(&mut self, input: &Input, game: &mut Game) -> bool {
        let own = game.desktop.wishes;
        let (focus, wishes) = (self.focus(own).map(|it| it.0), self.wishes(own));
        let (is_for_all, is_for_focus) = match input {
            Input::Key(_, false) | Input::ReleaseAll | Input::Cursor(_) => (true, true),
            Input::Key(_, true) => (!wishes.keyboard, true),
            Input::Repeat(_) | Input::Text(_) | Input::Composing(_) | Input::Paste(_) => {
                (false, wishes.keyboard)
            }
            _ => (false, false),
        };
        let encoded = |input| Rc::new(Encoded::new(&ToGuest::Input(input)));
        for (id, _, link) in self.links() {
            let is_held_back = matches!(input, Input::Key(_, false)) && wishes.keyboard;
            if Some(id) == focus && is_for_focus || is_for_all && !is_held_back {
                link.queue(&encoded(input.clone()), INPUT_BYTES);
            } else if is_held_back {
                link.queue(&encoded(Input::ReleaseAll), INPUT_BYTES);
            }
        }
        match *input {
            Input::Key(key, true)
                if focus.is_some() && (wishes.keyboard || key.code() > LAST_KEY) =>
            {
                game.key_captured(key);
                true
            }
            _ => false,
        }
    }

    /// Once a frame: tells each guest of it, and returns what they have said.
    pub fn serve(&mut self, game: &mut Game, files: &ScriptFiles) -> Vec<(GuestId, News)> {
        let focus = self.focus(game.desktop.wishes).map(|it| it.0);
        let glance = (!self.all.is_empty()).then(|| game.glance()).flatten();
        for (&id, (guest, place)) in &mut self.all {
            let (Some(link), Some(glance)) = (place.as_mut(), glance) else {
                continue;
            };
            let (is_addon, needs_scripts) = (matches!(guest, Guest::Addon(_)), !link.has_scripts);
            let mut has_scripts = link.has_scripts;
            link.send(glance, game.real_time(), || {
                has_scripts = true;
                let scripts = needs_scripts.then(|| files.for_guest(guest, &game.server_lua));
                let feed = self.mirror.keyframe().into_iter().map(ToGuest::Feed);
                scripts.into_iter().flatten().chain(feed).collect()
            });
            link.has_scripts = has_scripts;
            link.receive(game.frame_time(), |message| match message {
                FromGuest::Desktop(request @ (Request::Warp(_) | Request::Copy(_))) => {
                    if focus == Some(id) && is_addon {
                        game.desktop.request(request);
                    }
                }
                FromGuest::Desktop(Request::OpenConsole) if focus == Some(id) => {
                    game.desktop.request(Request::OpenConsole);
                }
                FromGuest::Command(words) if is_addon => {
                    let words = words.into_iter().take(64).map(shm_protocol::control::clip);
                    game.outbox.broker.push(Report::Command(words.collect()));
                }
                FromGuest::Desktop(_) | FromGuest::Command(_) => {}
                other => self.news.push((id, News::Said(other))),
            });
            if place.take_if(|link| link.is_gone()).is_some() {
                self.news.push((id, News::Gone));
            }
        }
        std::mem::take(&mut self.news)
    }
}
