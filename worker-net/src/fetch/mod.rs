//! The fetch worker: it brings files into the staging folder, and makes scripts' web requests.
//!
//! | Module | Job |
//! |---|---|
//! | `addresses` | Which addresses a server may send the client to |
//! | `names` | Host names to addresses, in this process |
//! | `web` | The HTTP client over those two, for any kind of request |
//! | `transfer` | One URL into one file, resumed and retried |
//! | `fastdl` | A server's file: its URLs, unpacking and checks |
//! | `requests` | A script's request, with its answer streamed to the realm |

mod addresses;
mod fastdl;
mod names;
mod requests;
#[cfg(test)]
mod tests;
mod transfer;
mod web;

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use runtime::{Event, Peer, Worker};
use shm_protocol::control::{Order, clip};
use shm_protocol::download::{DownloadOrder, DownloadReport, FileId};
use shm_protocol::link::Route;
use shm_protocol::web::{FromFetch, ToFetch};

use crate::downloads::report;
use addresses::Reach;
use names::Names;
use requests::Requests;
use transfer::{Failure, Gauge};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// How often the answers to scripts are looked for.
const ANSWER_INTERVAL: Duration = Duration::from_millis(5);

/// The fetch worker's main function.
pub fn run() -> Result<()> {
    let mut worker = Worker::start()?;
    let staging = worker.setup.confinement.cache.clone();
    let staging = staging.context("the staging folder cannot be created")?;
    let names = Arc::new(Names::of_system(
        worker.setup.convars.text("cl_download_dns"),
    ));
    let roots = web::trusted_roots();
    worker.seal()?;

    let mut agent = None;
    let mut running: BTreeMap<FileId, Arc<Gauge>> = BTreeMap::new();
    let (finish, finished) = mpsc::channel();
    let mut realms: BTreeMap<Route, (Peer<FromFetch, ToFetch>, Requests)> = BTreeMap::new();
    let mut last_progress = Duration::ZERO;
    // For the internet alone, and for nearer addresses too.
    let agents = [false, true].map(|may_be_local| {
        web::agent(names.clone(), roots.clone(), move |ip| {
            match Reach::of(ip) {
                Reach::Internet => true,
                Reach::Private | Reach::Loopback => may_be_local,
                Reach::LinkLocal | Reach::Nowhere => false,
            }
        })
    });
    loop {
        while let Some(event) = worker.next_event()? {
            match event {
                Event::Order(Order::Download(DownloadOrder::Get(job))) => {
                    let agent = agent.get_or_insert_with(|| {
                        let reach = Reach::of(job.server.ip());
                        web::agent(names.clone(), roots.clone(), move |ip| reach.allows(ip))
                    });
                    let gauge = Arc::new(Gauge::default());
                    running.insert(job.id, gauge.clone());
                    let (agent, staging, finish) = (agent.clone(), staging.clone(), finish.clone());
                    std::thread::Builder::new()
                        .name("transfer".into())
                        .spawn(move || {
                            let outcome = fastdl::download(&agent, &job, &staging, &gauge);
                            let _ = finish.send(job.id);
                            tell_progress(job.id, &gauge);
                            report(conclusion(job.id, outcome));
                        })?;
                }
                Event::Order(Order::Download(DownloadOrder::Abandon(id))) => {
                    (running.get(&id).iter()).for_each(|it| it.is_abandoned.store(true, Relaxed));
                }
                Event::Attach(link) => {
                    realms.insert(link.route, (Peer::of(link)?, Requests::new()));
                }
                // What is staged stays, to be resumed.
                Event::Order(Order::Quit) => return Ok(()),
                _ => {}
            }
        }
        finished.try_iter().for_each(|id| drop(running.remove(&id)));
        if worker.clock.now() >= last_progress + PROGRESS_INTERVAL {
            last_progress = worker.clock.now();
            (running.iter()).for_each(|(id, gauge)| tell_progress(*id, gauge));
        }
        let convars = &worker.setup.convars;
        let agent = &agents[usize::from(convars.is_on("lua_http_local"))];
        for (realm, requests) in realms.values_mut() {
            for order in realm.receive() {
                requests.obey(order, || convars.is_on("lua_http").then(|| agent.clone()));
            }
            while realm.backlog() == 0
                && let Some(answer) = requests.next_answer()
            {
                realm.send(&answer);
            }
            realm.flush();
        }
        realms.retain(|_, (realm, _)| !realm.is_gone());
        runtime::beat();
        let is_busy =
            (realms.values()).any(|(realm, asked)| asked.is_busy() || realm.backlog() > 0);
        let pause = if is_busy {
            ANSWER_INTERVAL
        } else {
            PROGRESS_INTERVAL
        };
        let doorbells = Vec::from_iter(realms.values().map(|(realm, _)| realm.doorbell()));
        worker.wait(&doorbells, pause);
    }
}

fn tell_progress(id: FileId, gauge: &Gauge) {
    report(DownloadReport::Progress {
        id,
        bytes: gauge.bytes.load(Relaxed),
        size: gauge.size.load(Relaxed),
        fresh: gauge.fresh.swap(0, Relaxed),
    });
}

fn conclusion(id: FileId, outcome: Result<(), Failure>) -> DownloadReport {
    match outcome {
        Ok(()) => DownloadReport::Arrived(id),
        Err(failure) => DownloadReport::Failed {
            id,
            host_is_down: matches!(failure, Failure::Unreachable(_)),
            reason: clip(failure.to_string()),
        },
    }
}
