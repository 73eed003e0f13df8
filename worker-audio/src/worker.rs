//! The worker's main loop.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Result;
use runtime::{Event, Peer, Worker};
use shm_protocol::control::Order;
use shm_protocol::guest::GuestId;
use shm_protocol::link::Route;
use shm_protocol::setup::Mode;
use shm_protocol::sound::{ChannelNews, FromAudio, ToAudio};
use vfs::Vfs;

use crate::device::{Output, Pace};
use crate::library::Library;
use crate::microphone::Microphone;
use crate::mixer::Mixer;
use crate::output;

/// How often the main thread tends to streams, fades, the decoder and the microphone.
const POLL: Duration = Duration::from_millis(10);

/// The worker's main function.
pub fn run() -> Result<()> {
    let mut worker = Worker::start()?;
    if worker.setup.mode >= Mode::Reduced {
        worker.seal()?;
        tracing::warn!("sound is off after repeated crashes; `worker_restart audio` tries again");
        return serve(&mut worker, None, Microphone::new(None), None);
    }
    let (engine, blocks) = output::engine()?;
    // In lockstep the main thread does everything, so that the realm hears the same on each run.
    let (output, pace) = match worker.is_in_lockstep() {
        true => (None, Some(Pace::new(blocks, worker.clock.clone()))),
        false => {
            let output = Output::open(blocks, worker.setup.headless, worker.clock.clone())?;
            (Some(output), None)
        }
    };
    worker.seal()?;
    let mut library = Library::new(Vfs::open(&worker.setup.mounts))?;
    library.decodes_at_once = pace.is_some();
    let mixer = Mixer::new(engine, library, worker.setup.seed);
    let microphone = Microphone::new(output.as_ref().and_then(|it| it.audio.clone()));
    serve(&mut worker, Some(mixer), microphone, pace)
}

/// Without a mixer, messages are taken and dropped, so that the game realm sees a healthy peer.
fn serve(
    worker: &mut Worker,
    mut mixer: Option<Mixer>,
    mut microphone: Microphone,
    mut pace: Option<Pace>,
) -> Result<()> {
    let mut realm = Peer::<FromAudio, ToAudio>::new(Route::Audio);
    let mut guests = BTreeMap::<GuestId, Peer<FromAudio, ToAudio>>::new();
    let (mut last_turn, mut inbox, mut news) = (worker.clock.now(), Vec::new(), Vec::new());
    loop {
        let version = worker.setup.mounts.version;
        while let Some(event) = worker.next_event()? {
            match event {
                Event::Attach(link) if let Route::Guest(id, _) = link.route => {
                    guests.insert(id, Peer::of(link)?);
                    mixer.iter_mut().for_each(|it| it.dismiss(id));
                }
                Event::Attach(link) => {
                    realm.attach(link)?;
                    mixer.iter_mut().for_each(Mixer::stop_all);
                }
                Event::Order(Order::Microphone(is_held)) => microphone.is_held = is_held,
                Event::Order(Order::Quit) => return Ok(()),
                _ => {}
            }
        }
        inbox.clear();
        realm.receive_into(&mut inbox);
        let convars = &worker.setup.convars;
        let now = worker.clock.now();
        let passed = now.saturating_sub(std::mem::replace(&mut last_turn, now));
        news.extend(microphone.listen(convars.is_on("voice_enable")));
        if let Some(mixer) = &mut mixer {
            pace.as_mut().map(Pace::catch_up);
            if worker.setup.mounts.version != version {
                mixer.library.remount(&worker.setup.mounts);
            }
            mixer.set_volume(convars.number("volume"));
            mixer.music_volume = convars.number("snd_musicvolume");
            mixer.advance(passed.as_secs_f32());
            mixer.update(inbox.drain(..))?;
            news.append(&mut mixer.news);
        }
        tell(&mut realm, news.drain(..));
        for (&id, guest) in &mut guests {
            let messages = guest.receive();
            match &mut mixer {
                Some(mixer) if guest.is_gone() => mixer.dismiss(id),
                Some(mixer) => tell(guest, mixer.serve(id, messages)?),
                None => {}
            }
        }
        guests.retain(|_, guest| !guest.is_gone());
        runtime::beat();
        let is_busy =
            mixer.as_ref().is_some_and(Mixer::is_busy) || microphone.is_held || realm.backlog() > 0;
        let pause = if is_busy { POLL } else { Duration::MAX };
        let doorbells = guests.values().chain([&realm]).map(Peer::doorbell);
        worker.wait_for(doorbells, pause);
    }
}

fn tell(realm: &mut Peer<FromAudio, ToAudio>, news: impl IntoIterator<Item = FromAudio>) {
    for message in news {
        let is_fleeting = matches!(
            message,
            FromAudio::Channel(_, ChannelNews::Progress(_))
                | FromAudio::Loudness(..)
                | FromAudio::Speech(..)
        );
        if realm.backlog() == 0 || !is_fleeting {
            realm.send(&message);
        }
        if let FromAudio::Sounding(entities) = message {
            shm_protocol::spare::give(entities);
        }
    }
    realm.flush();
}
