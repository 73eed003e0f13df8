//! Net's main loop in a replay, between the file, the broker and the game realm.

use std::fs::File;
use std::time::Duration;

use anyhow::{Result, anyhow};
use protocol::send_table::Store;
use runtime::{Event, FrameMeter, Peer, Worker, report};
use shm_protocol::control::{Connection, Order, Report, clip};
use shm_protocol::feed::{FromNet, ToNet};
use shm_protocol::link::Route;
use shm_protocol::status::Activity;

use super::Replay;
use crate::read_recording;
use crate::worker::{BACKLOG_RETRY, idle};

const REPORT_INTERVAL: Duration = Duration::from_millis(200);
/// At a high speed, snapshots are coalesced instead of sent ever faster.
const SHORTEST_SLEEP: Duration = Duration::from_millis(4);

/// `worker` is sealed.
pub(crate) fn run(mut worker: Worker, mut file: File) -> Result<()> {
    let loading = runtime::busy(Activity::Loading);
    let tables = Store::new(std::mem::take(&mut worker.setup.send_tables));
    let bytes = read_recording(&mut file);
    let replay = match &bytes {
        Ok(bytes) => Replay::open(bytes, worker.setup.convars.clone(), tables),
        Err(error) => Err(anyhow!("{error}")),
    };
    drop(loading);
    match replay {
        Ok(replay) => play(worker, replay),
        Err(error) => {
            let reason = clip(format!("{error:#}")).into();
            report(Report::Connection(Connection::Closed(reason)));
            idle(worker)
        }
    }
}

fn play(mut worker: Worker, mut replay: Replay) -> Result<()> {
    let mut realm = Peer::<FromNet, ToNet>::new(Route::Net);
    let (mut meter, mut next_report) = (FrameMeter::default(), None);
    loop {
        while let Some(event) = worker.next_event()? {
            match event {
                Event::Attach(link) => realm.attach(link)?,
                Event::Order(Order::Replay(control)) => replay.control(control),
                Event::Order(Order::Quit) => return Ok(()),
                _ => {}
            }
        }
        let now = worker.clock.now();
        if replay.advance(now) {
            meter.end_frame();
        }
        if (realm.receive().iter()).any(|message| matches!(message, ToNet::Move(_))) {
            replay.hear_realm(now);
            next_report.get_or_insert(now);
        }
        if realm.keyframe_due(now) {
            replay.start_feed_over();
        }
        realm.flush();
        let mut sleep = replay.idle_time();
        if realm.is_attached() && realm.backlog() == 0 {
            replay.publish(|message| {
                realm.send(&message);
                message.recycle();
            });
            realm.flush();
        } else {
            replay.hold();
        }
        if realm.backlog() > 0 {
            sleep = sleep.min(BACKLOG_RETRY);
        }
        replay.take_reports().for_each(report);
        // Not before the realm is in the world, since the end of the file can end the game.
        if next_report.is_some_and(|due| now >= due) && !replay.is_seeking {
            next_report = Some(now + REPORT_INTERVAL);
            report(Report::Playback(replay.playback()));
        }
        runtime::beat();
        if !sleep.is_zero() {
            sleep = sleep.max(SHORTEST_SLEEP);
        }
        worker.wait(&[realm.doorbell()], sleep);
    }
}
