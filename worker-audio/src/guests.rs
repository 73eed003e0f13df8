//! The sounds of the realms besides the game's. Each names only its own, and has a few voices.

use anyhow::Result;
use shm_protocol::guest::GuestId;
use shm_protocol::sound::{FromAudio, ToAudio};

use crate::channels::Channels;
use crate::mixer::{MAX_VOICES, Mixer};
use crate::voice::Cue;

const VOICES_EACH: usize = 16;
const VOICES_IN_ALL: usize = MAX_VOICES / 2;

impl Mixer {
    /// Takes a guest's messages, and returns the news for it.
    pub fn serve(&mut self, id: GuestId, messages: Vec<ToAudio>) -> Result<Vec<FromAudio>> {
        let own = self.guests.remove(&id).unwrap_or_else(Channels::for_guest);
        let games = std::mem::replace(&mut self.channels, own);
        let games_news = std::mem::take(&mut self.news);
        self.guest = Some(id);
        for message in messages {
            match message {
                ToAudio::Reset { .. } => {
                    self.dismiss(id);
                    self.channels = Channels::for_guest();
                }
                ToAudio::Listener { .. } | ToAudio::Soundscape(_) | ToAudio::Voice { .. } => {}
                _ => self.handle(message)?,
            }
            runtime::beat();
        }
        let (channels, mut stage) = self.stage();
        channels.tend(&mut stage);
        self.guest = None;
        let own = std::mem::replace(&mut self.channels, games);
        self.guests.insert(id, own);
        Ok(std::mem::replace(&mut self.news, games_news))
    }

    /// Stops all that it plays.
    pub fn dismiss(&mut self, id: GuestId) {
        self.guests.remove(&id);
        self.stop_where(|cue| cue.guest == Some(id));
    }

    pub(crate) fn has_room_for(&mut self, cue: &Cue) -> bool {
        let mut count = |test: &dyn Fn(&Cue) -> bool| self.cues().filter(|it| test(it)).count();
        cue.guest.is_none()
            || count(&|it| it.guest == cue.guest) < VOICES_EACH
                && count(&|it| it.guest.is_some()) < VOICES_IN_ALL
    }
}
