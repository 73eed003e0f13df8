//! What stands between the player's input and the game: the cursor, and the panels' claim on keys.

use glam::Vec2;
use shm_protocol::input::{Input, Request, Wishes};

use crate::{Cue, Game, Scripts};

#[derive(Debug, Default)]
pub struct Desktop {
    /// In pixels from the top left.
    pub cursor: Vec2,
    pub wishes: Wishes,
    /// Whether the cursor is over a panel through which the player clicks on the world.
    pub is_world_clicking: bool,
    /// The panels' answer to a [`Cue::Input`].
    pub took_input: bool,
    /// Each is the last of its kind.
    requests: Vec<Request>,
    wishes_sent: Option<Wishes>,
}

impl Desktop {
    pub fn shows_cursor(&self) -> bool {
        self.wishes.cursor.is_some()
    }

    pub fn request(&mut self, request: Request) {
        let kind = std::mem::discriminant(&request);
        (self.requests).retain(|older| std::mem::discriminant(older) != kind);
        self.requests.push(request);
    }

    /// What the renderer has not been told yet.
    pub fn take_requests(&mut self) -> impl Iterator<Item = Request> {
        let is_news = self.wishes_sent.replace(self.wishes) != Some(self.wishes);
        let wishes = is_news.then_some(Request::Wishes(self.wishes));
        wishes.into_iter().chain(self.requests.drain(..))
    }

    /// The renderer is new.
    pub fn start_over(&mut self) {
        self.wishes_sent = None;
    }

    /// The panels are gone.
    pub fn clear(&mut self) {
        (self.wishes, self.is_world_clicking) = (Wishes::default(), false);
    }
}

impl Game {
    /// Whether a panel took a press, which then reaches no button and no bind.
    pub fn offer_to_panels(&mut self, input: &Input, scripts: &mut impl Scripts) -> bool {
        match *input {
            Input::Mouse(_) | Input::Pixels(_) => return false,
            Input::Cursor(at) if !at.is_finite() => return false,
            Input::Cursor(at) => self.desktop.cursor = at,
            _ => {}
        }
        if self.is_in_world() {
            scripts.run(Cue::Input(input), self);
        }
        std::mem::take(&mut self.desktop.took_input) && matches!(input, Input::Key(_, true))
    }
}
