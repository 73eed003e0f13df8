//! What the HUD shows besides entities: the server's messages, shakes, fades and the net graph.
//!
//! The engine's Lua draws it.

mod messages;
mod net_graph;
mod screen;

pub use messages::Notice;
pub use net_graph::NetGraph;
pub use screen::{Fade, Shake};

use crate::effects::Fleeting;

#[derive(Debug, Default)]
pub struct Display {
    pub net_graph: NetGraph,
    shakes: Vec<screen::Shaking>,
    fades: Vec<Fade>,
    /// The player's line that the next chat event repeats.
    speech: Option<protocol::user_message::UserMessage>,
}

impl Display {
    pub(crate) fn advance(&mut self, seconds: f32, chance: &mut Fleeting) {
        self.shakes.retain_mut(|it| it.advance(seconds, chance));
        self.fades.retain_mut(|it| it.advance(seconds));
    }
}
