//! The contracts that a run is judged by, one to a file.

mod classes;
mod determinism;
mod drift;
mod fields;
mod findings;
mod finite;
mod hud;
mod keys;
mod leaks;
mod packets;
mod restarts;
mod rings;
mod signon;
mod visibility;

use std::collections::BTreeMap;
use std::time::Duration;

use broker::Driven;
use protocol::send_table::Classes;
use scenario::{Operation, Scenario};
use shm_protocol::channel::Fault;
use shm_protocol::feed::{FromNet, ToNet};
use shm_protocol::input::Input;
use shm_protocol::observation::{Observation, Port, Seat, Stage};
use shm_protocol::scene::ToRender;
use shm_protocol::setup::Role;
use shm_protocol::sound::{FromAudio, ToAudio};

use crate::view::View;
use crate::{Request, TICK};
pub use classes::Census;
pub use determinism::Stream;
pub use findings::{Findings, Invariant, Verdicts, Violation};
pub use keys::BUTTONS;
pub use leaks::Leaks;
pub use rings::ring_name;

/// Ticks that anything may take on a perfect network.
const PATIENCE: u32 = 66;
/// More, for what may have to be sent again and again.
const PATIENCE_WITH_LOSS: u32 = 400;
/// More, since a busy machine may leave a process waiting.
const PATIENCE_IN_REAL_TIME: u32 = 1000;
const ROUND_TRIPS: u32 = 10;

/// What a ring carried.
#[derive(Debug, serde::Serialize)]
pub enum Message {
    FromNet(FromNet),
    ToNet(ToNet),
    Input(Input),
    ToRender(ToRender),
    ToAudio(ToAudio),
    FromAudio(FromAudio),
}

pub enum Event<'a> {
    /// The scenario is about to do this, with or to the participant named.
    Operation(&'a str, &'a Operation),
    /// On the ring named. The view has it already.
    Frame(&'a str, &'a Result<Message, Fault>),
    Seen(&'a Observation),
    /// A connectionless packet from the client.
    Handshake(&'a [u8]),
    /// The broker counts a restart.
    Restarted {
        role: Role,
        was_attacked: bool,
    },
    /// The role's process is gone, for whatever reason.
    Replaced(Role),
    TickEnd,
}

/// What holds for every client.
pub struct Setting<'a> {
    pub scenario: &'a Scenario,
    pub is_free: bool,
    /// The server's.
    pub classes: Classes,
    /// -1 during the first signon.
    pub tick: i64,
    /// False before the first tick and after the last.
    pub is_on_timeline: bool,
    /// Somebody's worker or line is out of action, so that what passes between clients may wait.
    pub is_upset: bool,
    /// The ticks that a message and its answer may take.
    pub patience: u32,
    pub stage: Stage,
    /// What the server has shown each participant, by their place in the scenario.
    pub truths: Vec<fields::Truth>,
    /// By name: that place, and the port that the server hears them from.
    pub ports: BTreeMap<String, (usize, Port)>,
}

impl<'a> Setting<'a> {
    pub fn new(request: &'a Request, classes: Classes) -> Self {
        let scenario = &request.scenario;
        Self {
            scenario,
            is_free: request.is_free,
            classes,
            tick: -1,
            is_on_timeline: false,
            is_upset: false,
            patience: PATIENCE,
            stage: Stage::default(),
            truths: scenario
                .participants
                .iter()
                .map(|_| Default::default())
                .collect(),
            ports: BTreeMap::new(),
        }
    }

    pub fn set_patience(&mut self, round_trip: Duration, loss: f32) {
        self.patience = PATIENCE
            + ROUND_TRIPS * round_trip.div_duration_f32(TICK) as u32
            + PATIENCE_WITH_LOSS * u32::from(loss > 0.0)
            + PATIENCE_IN_REAL_TIME * u32::from(self.is_free);
    }

    /// Counts a tick of waiting, unless nothing can be expected in it. True if that was too long.
    pub fn is_overdue(&self, waited: &mut u32, besides: u32) -> bool {
        *waited += u32::from(!self.is_upset);
        *waited > self.patience + besides
    }

    pub fn seat(&self, port: Port) -> Option<&Seat> {
        self.stage.seats.iter().find(|seat| seat.port == port)
    }
}

/// One client, as its watches see it.
pub struct Context<'a> {
    pub setting: &'a Setting<'a>,
    pub name: &'a str,
    pub view: &'a View,
    pub game: &'a Driven,
    /// At the end of a tick: whether a worker of its own is attacked, absent or loading.
    pub is_down: bool,
    pub is_cut: bool,
}

impl Context<'_> {
    /// Like [`Setting::is_overdue`], for what depends only on this client's workers.
    fn is_overdue(&self, waited: &mut u32, besides: u32) -> bool {
        *waited += u32::from(!self.is_down);
        *waited > self.setting.patience + besides
    }

    fn seat(&self) -> Option<&Seat> {
        self.setting.seat(self.setting.ports.get(self.name)?.1)
    }

    fn own_entity(&self) -> Option<u16> {
        self.view.decoded.level.as_ref().map(|level| level.player)
    }
}

/// Judges one client by one invariant.
pub trait Watch {
    fn invariant(&self) -> Invariant;

    fn see(&mut self, event: &Event, client: &Context, verdicts: &mut Verdicts);

    /// Whether it has yet to see something arrive or fail to. The run goes on until none has.
    fn is_waiting(&self) -> bool {
        false
    }
}

/// Invariants 2, 11 and 12 are about the whole run: see [`Census`], [`Leaks`] and [`Stream`].
pub fn for_a_client() -> Vec<Box<dyn Watch>> {
    vec![
        Box::new(finite::Finite),
        Box::<fields::Fields>::default(),
        Box::<packets::Packets>::default(),
        Box::new(rings::Rings),
        Box::<hud::Hud>::default(),
        Box::<visibility::Visibility>::default(),
        Box::<keys::Keys>::default(),
        Box::new(drift::Drift),
        Box::<signon::Signon>::default(),
        Box::<restarts::Restarts>::default(),
    ]
}
