//! What stands between the player's input and the game: the cursor, and the panels' claim on keys.

use glam::{UVec2, Vec2, Vec3};
use shm_protocol::input::{Input, Request, Wishes};

use crate::{Cue, Game, Scripts};

#[derive(Debug, Default)]
pub struct Desktop {
    /// In pixels from the top left.
    pub cursor: Vec2,
    pub wishes: Wishes,
    pub lacks_focus: bool,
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
        match (std::mem::take(&mut self.desktop.took_input), input) {
            (true, &Input::Key(key, true)) => self.key_captured(key),
            _ => return false,
        }
        true
    }

    /// Whether `+showscores` is held.
    pub fn asks_for_scores(&self) -> bool {
        self.controls.asks_for_scores()
    }

    /// Takes what the panels want now.
    pub fn follow_panels(&mut self, wishes: Wishes, is_world_clicking: bool) {
        (self.desktop.wishes, self.desktop.is_world_clicking) = (wishes, is_world_clicking);
        let direction = is_world_clicking.then(|| self.direction_through(self.desktop.cursor));
        self.set_world_click(direction);
    }

    /// From the last frame's camera through a place on the screen.
    pub fn direction_through(&self, pixel: Vec2) -> Vec3 {
        let (angles, fov) = self
            .camera
            .map_or((Vec3::ZERO, 90.0), |it| (it.angles, it.fov));
        let half = UVec2::from(self.screen).as_vec2() / 2.0;
        // The field of view is that across a 4:3 screen.
        let aside = (half - pixel) / half.y * (fov.to_radians() / 2.0).tan() * 0.75;
        collision::rotation(angles) * Vec3::new(1.0, aside.x, aside.y).normalize()
    }
}
