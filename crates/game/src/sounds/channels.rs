//! The streams that scripts play and control, from a file or from the web.

use std::collections::{BTreeMap, VecDeque};

use shm_protocol::sound::{
    CHANNEL_LEAD, CHANNEL_LIMIT, ChannelId, ChannelNews, ChannelOrder, ChannelSettings, Progress,
    ToAudio,
};
use shm_protocol::web::{RequestId, ToFetch};

use crate::Game;
use crate::entities::sane;

/// Enough for the longest spectrum that scripts can ask for.
const SAMPLE_LIMIT: usize = 1 << 15;
/// The web is allowed more bytes in steps of this many.
const ALLOWANCE_STEP: u64 = 1 << 20;

#[derive(Debug, Clone, PartialEq)]
pub enum ChannelState {
    Opening,
    Ready,
    /// It has played to its end.
    Ended,
    Failed(String),
}

#[derive(Debug)]
pub struct Channel {
    pub state: ChannelState,
    /// The mixer hears of a change at the end of the frame.
    pub settings: ChannelSettings,
    pub sample_rate: u32,
    /// `None` for a stream whose end has not arrived.
    pub length: Option<f64>,
    pub progress: Progress,
    /// The last that were played, in mono, once [`ChannelSettings::sampled`] is set.
    pub samples: VecDeque<i16>,
    /// How many have come from the web.
    pub bytes: u64,
    told: ChannelSettings,
    wants_seek: bool,
    path: Option<String>,
    /// With the length up to which its body is allowed.
    request: Option<(RequestId, u64)>,
}

impl Channel {
    pub fn seek(&mut self, seconds: f64) {
        let seconds = seconds
            .max(0.0)
            .min(self.length.unwrap_or(f64::from(u32::MAX)));
        (self.progress.seconds, self.wants_seek) = (seconds, true);
        if self.state == ChannelState::Ended {
            self.state = ChannelState::Ready;
        }
    }

    fn take_progress(&mut self, mut progress: Progress) {
        self.samples.extend(progress.samples.drain(..));
        self.samples
            .drain(..self.samples.len().saturating_sub(SAMPLE_LIMIT));
        progress.level = progress.level.map(sane);
        if progress.seeks == self.progress.seeks && !self.wants_seek && progress.seconds.is_finite()
        {
            self.progress = progress;
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Channels {
    open: BTreeMap<ChannelId, Channel>,
    opened: u32,
}

impl Channels {
    pub fn stop_all(&mut self) {
        for channel in self.open.values_mut() {
            channel.settings.playing = false;
        }
    }

    /// What came from the web went with the last mixer.
    pub fn keyframe(&self) -> impl Iterator<Item = ToAudio> {
        let files = self.open.iter().filter(|(_, it)| it.path.is_some());
        files.flat_map(|(&id, channel)| {
            let orders = [
                ChannelOrder::Open(channel.path.clone()),
                ChannelOrder::Set(channel.settings),
                ChannelOrder::Seek(channel.progress.seconds, channel.progress.seeks),
            ];
            orders.map(|order| ToAudio::Channel(id, order))
        })
    }
}

impl Game {
    pub fn channel(&mut self, id: ChannelId) -> Option<&mut Channel> {
        self.sounds()?.channels.open.get_mut(&id)
    }

    /// Opens a URL, or else a mounted file. It does not play until its settings say so.
    pub fn open_channel(&mut self, source: String, is_url: bool) -> Result<ChannelId, String> {
        let channels = &mut self.sounds().ok_or("there is no level")?.channels;
        if channels.open.len() >= CHANNEL_LIMIT {
            return Err("too many channels are open".to_owned());
        }
        channels.opened = channels.opened.wrapping_add(1);
        let (id, path) = (
            ChannelId(channels.opened),
            (!is_url).then(|| source.clone()),
        );
        let request = is_url.then(|| self.request_sound(source, id)).transpose()?;
        self.order(id, ChannelOrder::Open(path.clone()));
        let channel = Channel {
            state: ChannelState::Opening,
            settings: ChannelSettings::default(),
            sample_rate: 0,
            length: None,
            progress: Progress::default(),
            samples: VecDeque::new(),
            bytes: 0,
            told: ChannelSettings::default(),
            wants_seek: false,
            path,
            request: request.map(|request| (request, CHANNEL_LEAD)),
        };
        self.sounds().map(|it| it.channels.open.insert(id, channel));
        Ok(id)
    }

    pub fn close_channel(&mut self, id: ChannelId) {
        self.fail_channel(id, String::new());
        self.sounds().map(|it| it.channels.open.remove(&id));
    }

    fn order(&mut self, id: ChannelId, order: ChannelOrder) {
        self.outbox.audio.push(ToAudio::Channel(id, order));
    }

    fn fail_channel(&mut self, id: ChannelId, problem: String) {
        let Some(channel) = self.channel(id) else {
            return;
        };
        (channel.state, channel.path) = (ChannelState::Failed(problem), None);
        if let Some((request, _)) = channel.request.take() {
            self.cancel_request(request);
        }
        self.order(id, ChannelOrder::Close);
    }

    /// For a mixer that starts afresh.
    pub fn lose_web_channels(&mut self) {
        let open = self
            .level
            .iter()
            .flat_map(|level| &level.sounds.channels.open);
        let lost = open
            .filter(|(_, it)| it.path.is_none() && !matches!(it.state, ChannelState::Failed(_)));
        for id in Vec::from_iter(lost.map(|(&id, _)| id)) {
            self.fail_channel(id, "the sound was stopped".to_owned());
        }
    }

    pub(crate) fn feed_channel(&mut self, id: ChannelId, bytes: Vec<u8>) {
        (self.channel(id).into_iter()).for_each(|channel| channel.bytes += bytes.len() as u64);
        self.order(id, ChannelOrder::Feed(bytes));
    }

    /// A stream that breaks off plays what has come.
    pub(crate) fn end_feed(&mut self, id: ChannelId, outcome: Result<(), String>) {
        let Some(channel) = self.channel(id) else {
            return;
        };
        channel.request = None;
        match outcome {
            Err(problem) if channel.state == ChannelState::Opening => {
                self.fail_channel(id, problem)
            }
            _ => self.order(id, ChannelOrder::EndOfFeed),
        }
    }

    pub(super) fn hear_channel(&mut self, id: ChannelId, news: ChannelNews) {
        let channel = self.channel(id);
        let Some(channel) = channel.filter(|it| !matches!(it.state, ChannelState::Failed(_)))
        else {
            return;
        };
        match news {
            ChannelNews::Opened {
                sample_rate,
                seconds,
            } => {
                (channel.sample_rate, channel.length) =
                    (sample_rate, seconds.filter(|it| *it >= 0.0));
                if channel.state == ChannelState::Opening {
                    channel.state = ChannelState::Ready;
                }
            }
            ChannelNews::Progress(progress) => channel.take_progress(progress),
            ChannelNews::Ended(seeks) if seeks == channel.progress.seeks && !channel.wants_seek => {
                (channel.state, channel.progress.level) = (ChannelState::Ended, [0.0; 2]);
                channel.progress.seconds = channel.length.unwrap_or(channel.progress.seconds);
            }
            ChannelNews::Ended(_) => {}
            ChannelNews::Failed(problem) => self.fail_channel(id, problem),
        }
    }

    pub(super) fn tend_channels(&mut self) {
        let outbox = &mut self.outbox;
        for (&id, channel) in self
            .level
            .iter_mut()
            .flat_map(|it| &mut it.sounds.channels.open)
        {
            let progress = &mut channel.progress;
            if std::mem::take(&mut channel.wants_seek) {
                progress.seeks = progress.seeks.wrapping_add(1);
                let order = ChannelOrder::Seek(progress.seconds, progress.seeks);
                outbox.audio.push(ToAudio::Channel(id, order));
            }
            if std::mem::replace(&mut channel.told, channel.settings) != channel.settings {
                outbox
                    .audio
                    .push(ToAudio::Channel(id, ChannelOrder::Set(channel.settings)));
            }
            let room = progress.consumed.min(channel.bytes) + CHANNEL_LEAD;
            if let Some((request, allowed)) = &mut channel.request
                && room >= *allowed + ALLOWANCE_STEP
            {
                *allowed = room;
                outbox.fetch.push(ToFetch::Allow(*request, room));
            }
        }
    }
}
