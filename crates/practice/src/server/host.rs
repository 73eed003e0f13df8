//! The two ways to run the server for real: as the game's worker, and on its own.

use std::convert::Infallible;
use std::io::ErrorKind;
use std::net::UdpSocket;
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::{Context, Result};
use nix::poll::{PollFd, PollFlags, ppoll};
use runtime::{Event, Worker};
use shm_protocol::control::{Order, Report};
use shm_protocol::observation::{Deed, Observation, Probe, Scrutiny};
use shm_protocol::setup::PracticeScene;
use shm_protocol::status::Activity;
use tier::clock::Clock;
use tier::mounts::MountTable;
use vfs::Vfs;

use super::{Hosting, Server};

/// A flood must not keep the server from its ticks.
const DATAGRAMS_PER_TURN: usize = 512;
const REPORT_INTERVAL: Duration = Duration::from_millis(200);

/// The main function of the confined process that the broker starts for practice.
pub fn run_worker() -> Result<()> {
    let mut worker = Worker::start()?;
    let socket = worker
        .take_socket()
        .context("the practice server was given no socket")?;
    let scene = worker
        .setup
        .practice
        .clone()
        .context("the practice server was given no scene")?;
    worker.seal()?;
    let loading = runtime::busy(Activity::Loading);
    let mut server = Server::new(Vfs::open(&worker.setup.mounts), &scene, worker.setup.seed)?;
    drop(loading);
    server.directions.is_recording = worker.setup.scrutiny == Scrutiny::Recording;
    if server.directions.is_recording {
        server.level.follow_commands(server.tick);
    }
    server.show_classes();

    let mut next_report = Duration::ZERO;
    loop {
        while let Some(event) = worker.next_event()? {
            match event {
                Event::Order(Order::Quit) => return Ok(()),
                Event::Order(Order::Probe(Probe::Direct(direction))) => {
                    if let Err(error) = server.follow(direction) {
                        runtime::observe(|| Observation::Refused(format!("{error:#}")));
                    }
                }
                Event::Order(Order::Probe(Probe::Mark)) => {
                    runtime::report(Report::Deed(0, Deed::Stage(server.stage())));
                }
                _ => {}
            }
        }
        let idle = take_turn(&mut server, &socket, &worker.clock);
        runtime::observe(|| Observation::Stage(server.stage()));
        if worker.clock.now() >= next_report {
            next_report = worker.clock.now() + REPORT_INTERVAL;
            runtime::report(Report::Players(server.players()));
        }
        runtime::beat();
        worker.wait(&[Some(socket.as_fd())], idle);
    }
}

/// Serves on a bound socket until the process ends. It returns only if it cannot start.
pub fn serve(
    socket: &UdpSocket,
    mounts: &MountTable,
    scene: &PracticeScene,
    seed: u64,
) -> Result<Infallible> {
    serve_hosting(socket, mounts, scene, seed, Hosting::default())
}

/// The same, with demands and offers.
pub fn serve_hosting(
    socket: &UdpSocket,
    mounts: &MountTable,
    scene: &PracticeScene,
    seed: u64,
    hosting: Hosting,
) -> Result<Infallible> {
    socket.set_nonblocking(true)?;
    let mut server = Server::new(Vfs::open(mounts), scene, seed)?.hosting(hosting)?;
    tracing::info!("serving {} on {}", scene.map, socket.local_addr()?);
    let clock = Clock::real();
    loop {
        let idle = take_turn(&mut server, socket, &clock);
        let readable = &mut [PollFd::new(socket.as_fd(), PollFlags::POLLIN)];
        // An interruption only makes the next turn come early.
        let _ = ppoll(readable, Some(idle.into()), None);
    }
}

/// Returns the time until the next tick.
fn take_turn(server: &mut Server, socket: &UdpSocket, clock: &Clock) -> Duration {
    let buffer = &mut [0; 2 * protocol::datagram::MAX_ROUTABLE];
    for _ in 0..DATAGRAMS_PER_TURN {
        match socket.recv_from(buffer) {
            Ok((length, from)) => server.receive(from, &buffer[..length], clock.now()),
            Err(error) if error.kind() == ErrorKind::WouldBlock => break,
            Err(_) => {}
        }
    }
    // A datagram that cannot be sent is one more that is lost.
    server.advance(clock.now(), |to, datagram| {
        drop(socket.send_to(datagram, to))
    });
    server.next_tick().saturating_sub(clock.now())
}
