//! The streams that scripts control: files, and what they fetch from the web.

use std::collections::BTreeMap;
use std::io::Read;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, ensure};
use formats::sound::Stream;
use glam::{Mat2, Vec2};
use shm_protocol::sound::{
    CHANNEL_LEAD, CHANNEL_LIMIT, ChannelId, ChannelNews, ChannelOrder, ChannelSettings, FromAudio,
    Progress,
};

use crate::library::Library;
use crate::output::Engine;
use crate::space::{self, Listener};
use crate::track::{Reader, Recording, Track};

/// More than the decoder reads for one packet, so that it never finds a feed empty before its end.
const READ_AHEAD: usize = 66 << 10;
/// A feed up to this long is kept whole, and can be sought in. Of a longer one the start is lost.
const KEPT_BYTES: usize = 48 << 20;
/// For all feeds together.
const FEED_LIMIT: usize = 512 << 20;
const REPORT_SECONDS: f32 = 0.02;

#[derive(Default)]
struct Arrived {
    bytes: Vec<u8>,
    /// Where the decoder is in them.
    place: usize,
    /// How many came before them.
    lost: u64,
    is_complete: bool,
}

#[derive(Clone, Default)]
struct Feed(Arc<Mutex<Arrived>>);

impl Feed {
    fn lock(&self) -> MutexGuard<'_, Arrived> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_bytes(&self) -> bool {
        let arrived = self.lock();
        arrived.is_complete || arrived.bytes.len() - arrived.place >= READ_AHEAD
    }
}

impl Read for Feed {
    fn read(&mut self, into: &mut [u8]) -> std::io::Result<usize> {
        let arrived = &mut *self.lock();
        let length = (&arrived.bytes[arrived.place..]).read(into)?;
        arrived.place += length;
        if arrived.place > KEPT_BYTES {
            arrived.bytes.drain(..arrived.place);
            arrived.lost += std::mem::take(&mut arrived.place) as u64;
        }
        Ok(length)
    }
}

#[derive(Default)]
struct Channel {
    feed: Feed,
    /// `None` until enough has arrived.
    track: Option<Track>,
    settings: ChannelSettings,
    seeks: u32,
    /// A place to go to once the whole of the sound is there.
    wanted_seconds: Option<f64>,
    has_ended: bool,
}

/// What a channel needs from the mixer.
pub struct Stage<'a> {
    pub engine: &'a mut Engine,
    pub library: &'a Library,
    pub listener: &'a Listener,
    pub news: &'a mut Vec<FromAudio>,
}

#[derive(Default)]
pub struct Channels {
    open: BTreeMap<ChannelId, Channel>,
    /// Since the last report.
    pub seconds: f32,
    /// They have their limits halved this many times.
    halvings: u8,
}

impl Channels {
    /// For any realm but the game's.
    pub fn for_guest() -> Self {
        Self {
            halvings: 3,
            ..Self::default()
        }
    }

    pub fn is_busy(&self) -> bool {
        self.open
            .values()
            .any(|it| it.settings.playing && !it.has_ended)
    }

    pub fn obey(&mut self, id: ChannelId, order: ChannelOrder, stage: &mut Stage<'_>) {
        if let Err(error) = self.try_order(id, order, stage) {
            self.open.remove(&id);
            let failure = ChannelNews::Failed(format!("{error:#}"));
            stage.news.push(FromAudio::Channel(id, failure));
        }
    }

    fn try_order(
        &mut self,
        id: ChannelId,
        order: ChannelOrder,
        stage: &mut Stage<'_>,
    ) -> Result<()> {
        let held: usize = self
            .open
            .values()
            .map(|it| it.feed.lock().bytes.len())
            .sum();
        if let ChannelOrder::Open(_) = order {
            ensure!(
                self.open.len() < CHANNEL_LIMIT >> self.halvings,
                "too many channels are open"
            );
            self.open.insert(id, Channel::default());
        }
        let Some(channel) = self.open.get_mut(&id) else {
            return Ok(());
        };
        match order {
            ChannelOrder::Open(None) => {}
            ChannelOrder::Open(Some(path)) => {
                let (bytes, _blame) = stage.library.read(&path)?;
                channel.feed.lock().is_complete = true;
                channel.take_recording(id, Recording::of(bytes)?, stage)?;
            }
            ChannelOrder::Feed(bytes) => {
                ensure!(
                    held + bytes.len() <= FEED_LIMIT >> self.halvings,
                    "the open streams are too large"
                );
                channel.take_bytes(id, &bytes, stage)?;
            }
            ChannelOrder::EndOfFeed => {
                let mut arrived = channel.feed.lock();
                let is_news = !std::mem::replace(&mut arrived.is_complete, true);
                let whole = (is_news && arrived.lost == 0).then(|| arrived.bytes.clone());
                drop(arrived);
                if let Some(bytes) = whole {
                    channel.take_recording(id, Recording::of(bytes.into())?, stage)?;
                }
            }
            ChannelOrder::Set(settings) => channel.settings = settings,
            ChannelOrder::Seek(seconds, number) => {
                (channel.wanted_seconds, channel.seeks) = (Some(seconds), number);
            }
            ChannelOrder::Close => drop(self.open.remove(&id)),
        }
        Ok(())
    }

    pub fn tend(&mut self, stage: &mut Stage<'_>) {
        let is_due = self.seconds >= REPORT_SECONDS;
        self.seconds = if is_due { 0.0 } else { self.seconds };
        for (&id, channel) in &mut self.open {
            channel.seek(stage.engine);
            let news = channel.play(stage.listener, is_due);
            stage.news.extend(news.map(|it| FromAudio::Channel(id, it)));
        }
    }
}

impl Channel {
    fn take_bytes(&mut self, id: ChannelId, bytes: &[u8], stage: &mut Stage<'_>) -> Result<()> {
        let mut arrived = self.feed.lock();
        arrived.bytes.extend(bytes);
        let lead = (arrived.bytes.len() - arrived.place) as u64;
        ensure!(
            lead <= KEPT_BYTES as u64 + CHANNEL_LEAD,
            "the sound is too large"
        );
        let can_start = Stream::takes(&arrived.bytes)
            && Stream::length_after_tags(&arrived.bytes) >= 2 * READ_AHEAD;
        drop(arrived);
        if self.track.is_none() && can_start {
            let reader = Reader::Stream(Stream::of_reader(self.feed.clone())?);
            stage.news.push(opened(id, &reader));
            self.track = Some(Track::start(stage.engine, reader, 0, Mat2::ZERO)?);
        }
        Ok(())
    }

    fn take_recording(
        &mut self,
        id: ChannelId,
        whole: Recording,
        stage: &mut Stage<'_>,
    ) -> Result<()> {
        let reader = whole.open(0)?;
        stage.news.push(opened(id, &reader));
        if self.track.is_none() {
            self.track = Some(Track::start(stage.engine, reader, 0, Mat2::ZERO)?);
        }
        self.track.as_mut().context("no track")?.recording = Some(whole);
        Ok(())
    }

    fn seek(&mut self, engine: &mut Engine) -> Option<()> {
        let old = self
            .track
            .as_ref()
            .filter(|_| self.wanted_seconds.is_some())?;
        let whole = old.recording.clone()?;
        let frame = (self.wanted_seconds.take()? * f64::from(old.reader.sample_rate())) as u32;
        let reader = whole.open(frame.into()).ok()?;
        let mut track = Track::start(engine, reader, frame.into(), Mat2::ZERO).ok()?;
        track.recording = Some(whole);
        (self.track, self.has_ended) = (Some(track), false);
        Some(())
    }

    fn play(&mut self, listener: &Listener, reports: bool) -> Option<ChannelNews> {
        let (track, settings) = (self.track.as_mut()?, &self.settings);
        track.is_looping = settings.looping && !self.has_ended;
        track.pump(|| self.feed.has_bytes());
        let speed = if settings.rate > 0.0 {
            settings.rate.min(10.0)
        } else {
            0.0
        };
        let rate = speed * track.reader.sample_rate() as f32;
        (track.flow).steer(
            settings.playing,
            rate,
            space::channel_gains(settings, listener),
        );
        if self.has_ended {
            return None;
        } else if track.has_ended() {
            self.has_ended = true;
            return Some(ChannelNews::Ended(self.seeks));
        } else if !(reports && settings.playing) {
            return None;
        }
        let (mut level, mut samples) = (Vec2::ZERO, Vec::new());
        for frame in track.take_played() {
            level = level.max(Vec2::new(frame.left, frame.right).abs());
            let mono = (frame.left + frame.right) / 2.0 * f32::from(i16::MAX);
            samples.extend(settings.sampled.then_some(mono as i16));
        }
        let arrived = self.feed.lock();
        Some(ChannelNews::Progress(Progress {
            seeks: self.seeks,
            seconds: track.seconds(),
            consumed: arrived.lost + arrived.place as u64,
            stalled: track.is_dry(),
            level: level.min(Vec2::ONE).into(),
            samples,
        }))
    }
}

fn opened(id: ChannelId, reader: &Reader) -> FromAudio {
    let news = ChannelNews::Opened {
        sample_rate: reader.sample_rate(),
        seconds: reader.seconds(),
    };
    FromAudio::Channel(id, news)
}
