//! The worker's main loop, between the socket, the broker and the game realm.

use std::fs::File;
use std::io::ErrorKind;
use std::net::UdpSocket;
use std::os::fd::AsFd;
use std::time::Duration;

use anyhow::Result;
use protocol::send_table::Store;
use runtime::{Event, FrameMeter, Peer, Worker};
use sandbox::descriptors::inherited;
use shm_protocol::control::{Order, Report};
use shm_protocol::feed::{FromNet, ToNet};
use shm_protocol::join::Cause;
use shm_protocol::link::Route;
use shm_protocol::setup::descriptor;
use shm_protocol::status::Counter;
use shm_protocol::steam::Credentials;

use crate::downloads::Downloads;
use crate::dump::Dump;
use crate::{Client, Feed, Identity, Output};

/// A flood must not keep the loop from its heartbeat and its other duties.
const DATAGRAMS_PER_TURN: usize = 512;
const LARGEST_DATAGRAM: usize = 1 << 16;
/// A crowd's snapshot comes in many parts. The first is followed by a pause, so that not each wakes net.
const PARTS_PAUSE: Duration = Duration::from_micros(500);
/// The ring has no doorbell for "there is room again".
pub(crate) const BACKLOG_RETRY: Duration = Duration::from_millis(5);

pub fn run() -> Result<()> {
    let dump = inherited(descriptor::DUMP).ok().map(File::from);
    let recording = inherited(descriptor::RECORDING).ok().map(File::from);
    let mut worker = Worker::start()?;
    let Some(socket) = worker.take_socket() else {
        worker.seal()?;
        return match recording {
            Some(file) => crate::replay::run(worker, file),
            None => idle(worker),
        };
    };
    // Not the game's seed: a restarted worker must not be taken for the one before it.
    let nonce = fastrand::u64(..);
    let mut client = Client::new(worker.setup.convars.clone(), nonce, worker.clock.now())?;
    client.holds.lua = true;
    client.set_tables(Store::new(std::mem::take(&mut worker.setup.send_tables)));
    client.holds.content = worker.setup.practice.is_none();
    client.holds.ticket = worker.setup.practice.is_none();
    worker.seal()?;
    let mut net = Net {
        dump: Dump::new(dump, nonce, worker.clock.now()),
        worker,
        socket,
        client,
        realm: Peer::new(Route::Net),
        inbox: Vec::new(),
        feed: Feed::default(),
        downloads: Downloads::default(),
        buffer: vec![0; LARGEST_DATAGRAM],
    };
    // Net's frame is a turn in which the server spoke.
    let mut meter = FrameMeter::default();
    while net.obey_broker()? {
        if net.hear_server() > 0 {
            meter.end_frame();
        }
        net.hear_realm();
        net.take_outputs();
        net.answer_server();
        net.tell_realm();
        net.client.take_reports().for_each(runtime::report);
        runtime::beat();
        net.sleep();
    }
    net.client.leave("Disconnect by user.");
    net.answer_server();
    Ok(())
}

/// Offline there is no server to talk to.
pub(crate) fn idle(mut worker: Worker) -> Result<()> {
    loop {
        while let Some(event) = worker.next_event()? {
            if matches!(event, Event::Order(Order::Quit)) {
                return Ok(());
            }
        }
        runtime::beat();
        worker.wait(&[], Duration::MAX);
    }
}

struct Net {
    worker: Worker,
    socket: UdpSocket,
    dump: Dump,
    client: Client,
    realm: Peer<FromNet, ToNet>,
    inbox: Vec<ToNet>,
    feed: Feed,
    downloads: Downloads,
    buffer: Vec<u8>,
}

impl Net {
    /// False when it is time to quit.
    fn obey_broker(&mut self) -> Result<bool> {
        while let Some(event) = self.worker.next_event()? {
            match event {
                Event::Attach(link) => {
                    self.realm.attach(link)?;
                    self.client.forget_commands();
                }
                Event::Order(Order::ConVar(convar)) => self.client.set_convar(convar),
                Event::Order(Order::ToServer(line)) => self.client.send(ToNet::Command(line)),
                Event::Order(Order::Download(order)) => {
                    self.downloads.obey(order, &mut self.client)
                }
                Event::Order(Order::Credentials(given)) => self.take_credentials(given),
                Event::Order(Order::Quit) => return Ok(false),
                Event::Order(_) | Event::Screenshot(_) => {}
            }
        }
        Ok(true)
    }

    fn take_credentials(&mut self, credentials: Credentials) {
        match credentials {
            Credentials::Steam(account, ticket) => self.client.authenticate(Some(Identity {
                steam_id: account.steam_id,
                persona: account.persona,
                ticket: ticket.0,
            })),
            Credentials::WithoutSteam => self.client.authenticate(None),
            Credentials::Refused(reason) => self.client.fail(Cause::Steam, &reason),
        }
    }

    /// Returns how many datagrams came.
    fn hear_server(&mut self) -> usize {
        for heard in 0..DATAGRAMS_PER_TURN {
            match self.socket.recv(&mut self.buffer) {
                Ok(length) => {
                    let (datagram, now) = (&self.buffer[..length], self.worker.clock.now());
                    runtime::add(Counter::NetBytes, length as u64);
                    self.dump.received(datagram, now);
                    self.client.receive(datagram, now);
                }
                Err(error) if error.kind() == ErrorKind::WouldBlock => return heard,
                // Such as "connection refused", which anyone can forge. Silence decides.
                Err(_) => {}
            }
        }
        DATAGRAMS_PER_TURN
    }

    fn hear_realm(&mut self) {
        self.realm.receive_into(&mut self.inbox);
        for message in self.inbox.drain(..) {
            self.client.send(message);
        }
    }

    fn take_outputs(&mut self) {
        for output in self.client.take_outputs() {
            match output {
                Output::Challenge {
                    server_steam_id, ..
                } => runtime::report(Report::WantTicket(server_steam_id)),
                Output::Content(content) => self.downloads.begin(content),
                Output::FileProgress {
                    index,
                    received,
                    total,
                } => self.downloads.progress(index, received, total),
                Output::File { index, bytes } => self.downloads.finish(index, bytes),
            }
        }
    }

    fn answer_server(&mut self) {
        let now = self.worker.clock.now();
        self.dump.set_dialect(self.client.dialect(), now);
        self.client.transmit(now, |datagram| {
            self.dump.sent(datagram, now);
            // A datagram that cannot be sent is one more that is lost.
            let _ = self.socket.send(datagram);
        });
    }

    fn tell_realm(&mut self) {
        if self.realm.keyframe_due(self.worker.clock.now()) {
            self.feed = Feed::default();
        }
        self.realm.flush();
        if self.realm.is_attached() && self.realm.backlog() == 0 {
            self.feed.publish(&mut self.client, |message| {
                self.realm.send(&message);
                message.recycle();
            });
            self.realm.flush();
        } else if let lost @ 1.. = self.client.shed_events() {
            self.realm
                .reject(&format!("it stopped reading, and missed {lost} events"));
        }
    }

    fn sleep(&mut self) {
        let mut timeout = self
            .client
            .next_transmission()
            .saturating_sub(self.worker.clock.now());
        if self.realm.backlog() > 0 {
            timeout = timeout.min(BACKLOG_RETRY);
        }
        let mut socket = Some(self.socket.as_fd());
        if (self.client).awaits_parts(self.worker.clock.now(), PARTS_PAUSE) {
            (socket, timeout) = (None, timeout.min(PARTS_PAUSE));
        }
        self.worker.wait(&[socket, self.realm.doorbell()], timeout);
    }
}
