//! What `gmod-rs-steam` does for the broker, over any [`Backend`].
//!
//! The executable's backend is the Steam client. Tests bring their own, and none is shipped.

#![forbid(unsafe_code)]

mod backend;
mod servers;
mod ticket;
mod workshop;

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use nix::poll::poll;
use shm_protocol::steam::{Answer, Line, Request};

pub use backend::{Backend, Callback, Details, Installed};
use servers::Servers;
use ticket::Tickets;
use workshop::Workshop;

/// Garry's Mod.
pub const APP_ID: u32 = 4000;
/// The longest sleep between two pumps of Steam's callbacks, in milliseconds.
const TURN_MS: u8 = 20;
const HEARTBEAT: Duration = Duration::from_millis(250);

/// Serves the broker, whose socket is standard input, until it hangs up. Then the ticket is cancelled.
pub fn serve<B: Backend>(backend: Result<B, String>) -> io::Result<()> {
    let mut line = Line::new(io::stdin().as_fd().try_clone_to_owned()?)?;
    let mut service = match backend {
        Ok(backend) => Service::new(backend),
        Err(reason) => {
            line.send(&Answer::Unavailable(reason));
            line.flush();
            return Ok(());
        }
    };
    let (start, mut next_beat) = (Instant::now(), Duration::ZERO);
    let error = loop {
        let now = start.elapsed();
        // Nothing new is said while the broker is behind, so the queue stays short.
        if line.flush() == 0 {
            if now >= next_beat {
                next_beat = now + HEARTBEAT;
                line.send(&Answer::Running(service.backend.account()));
            }
            service.turn(now).iter().for_each(|it| line.send(it));
        }
        match line.receive() {
            Ok(Some(request)) => service.obey(request, now),
            Ok(None) => drop(poll(&mut [line.interest()], TURN_MS)),
            Err(error) => break error,
        }
    };
    service.tickets.cancel(&mut service.backend);
    match error.kind() {
        ErrorKind::UnexpectedEof => Ok(()),
        _ => Err(error),
    }
}

/// The helper's whole logic, without a socket or a clock.
pub struct Service<B: Backend> {
    pub backend: B,
    tickets: Tickets<B>,
    workshop: Workshop,
    servers: Servers,
}

impl<B: Backend> Service<B> {
    pub fn new(backend: B) -> Self {
        Self {
            backend,
            tickets: Tickets::new(),
            workshop: Workshop::default(),
            servers: Servers::default(),
        }
    }

    pub fn obey(&mut self, request: Request, now: Duration) {
        let backend = &mut self.backend;
        match request {
            Request::Ticket { serial, verifier } => {
                self.tickets.issue(backend, serial, verifier, now);
            }
            Request::CancelTicket => self.tickets.cancel(backend),
            Request::Download {
                items,
                map,
                limit_bytes,
            } => self.workshop.want(backend, items, &map, limit_bytes, now),
            Request::StopDownloads => self.workshop = Workshop::default(),
            Request::ListServers => self.servers.want(backend, now),
        }
    }

    /// Pumps Steam's callbacks, and returns what the broker is to be told.
    pub fn turn(&mut self, now: Duration) -> Vec<Answer> {
        let backend = &mut self.backend;
        for callback in backend.pump() {
            match callback {
                Callback::Ticket(handle, verdict) => self.tickets.on_verdict(handle, verdict),
                Callback::Described(id, details) => self.workshop.on_described(id, details, now),
                Callback::Downloaded(id, outcome) => {
                    self.workshop.on_downloaded(backend, id, outcome, now);
                }
                Callback::Server(server) => self.servers.on_found(server, now),
                Callback::ServersListed(outcome) => self.servers.on_end(outcome),
            }
        }
        let ticket = self.tickets.advance(backend, now);
        let items = self.workshop.advance(backend, now);
        let servers = self.servers.advance(now);
        ticket.into_iter().chain(items).chain(servers).collect()
    }
}
