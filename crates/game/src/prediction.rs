//! The player's own commands, run ahead of the server and again after each of its snapshots.

use std::collections::VecDeque;

use collision::movement::{PlayerState, Settings};
use glam::Vec3;
use protocol::user_command::random_seed;
use shm_protocol::feed::{ToNet, UserCommand};
use shm_protocol::observation::Correction;

use crate::entities::Pose;
use crate::{EntityHandle, Game, Scripts};

/// Commands that may await the server. With more, the player stands still until it answers.
const PENDING_LIMIT: usize = 128;
/// A snapshot that acknowledges more commands than this at once may be older than its packet.
const SILENCE_COMMANDS: u32 = 8;
/// The step of a coordinate on the wire.
const TOLERANCE: f32 = 1.0 / 32.0;
/// A larger correction is shown at once.
const SMOOTHED_DISTANCE: f32 = 64.0;
/// The seconds in which a correction shrinks to about a third.
const SMOOTHING_SECONDS: f32 = 0.05;

/// The command that is being run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Predicted {
    pub command: UserCommand,
    /// Those of the command before it.
    pub old_buttons: u32,
    pub old_keys: [u8; 5],
    /// False when it is run again after a snapshot.
    pub is_first_time: bool,
    /// The player's own clock on the server, which counts their commands.
    pub tick: u32,
    /// The same in seconds.
    pub time: f64,
    /// What the server will seed this command's random numbers with.
    pub seed: u32,
}

#[derive(Debug)]
struct Step {
    command: UserCommand,
    seed: u32,
    outcome: PlayerState,
}

/// What a snapshot says of the player.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Truth {
    pub player: PlayerState,
    pub tick: u32,
    /// Nothing could have predicted it: a teleport, or movement that only the server knows.
    pub is_surprise: bool,
    pub is_teleport: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Prediction {
    /// After the newest command.
    pub player: PlayerState,
    /// A tick earlier. The view moves from here to `player`.
    previous: PlayerState,
    pending: VecDeque<Step>,
    /// The last command that the server ran, as it was predicted.
    acknowledged: Option<Step>,
    /// The last snapshot's command, and the player's clock after it.
    heard: Option<(u32, u32)>,
    /// A snapshot's word from which the pending commands have yet to be run again.
    truth: Option<Truth>,
    /// The last that was run, or the one that is running.
    pub latest: Predicted,
    pub is_running: bool,
    next_tick: u32,
    /// What net adds to a command's number on the wire.
    pub numbering: u32,
    /// What is left of the last corrections, added to the view.
    offset: Vec3,
    /// What the player stands on, where it was when they were predicted on it.
    pub carrier: Option<(EntityHandle, Pose)>,
    /// Whether that has moved under them.
    is_carried: bool,
    pub errors: u64,
    /// The latest comparisons with the server, for the scenario runner.
    pub corrections: VecDeque<Correction>,
}

impl Prediction {
    /// Puts the player somewhere, with no glide.
    pub fn place(&mut self, player: PlayerState) {
        (self.player, self.previous, self.offset) = (player, player, Vec3::ZERO);
    }

    /// A full update comes in fragments, and the last of them acknowledges later commands than it
    /// reflects. The player's clock, which counts commands, tells which it does.
    fn reflected(&mut self, acknowledged: u32, tick: u32) -> u32 {
        let by_clock = self.heard.and_then(|(command, then)| {
            let (told, run) = (acknowledged.wrapping_sub(command), tick.wrapping_sub(then));
            (told > SILENCE_COMMANDS && (1..told).contains(&run)).then(|| command.wrapping_add(run))
        });
        let command = by_clock.unwrap_or(acknowledged);
        self.heard = Some((command, tick));
        command
    }

    /// Takes the server's state after command `acknowledged`.
    pub fn correct(&mut self, mut truth: Truth, acknowledged: Option<u32>) {
        let acknowledged = acknowledged.map(|it| self.reflected(it, truth.tick));
        let mut pending = self.pending.iter();
        if let Some(done) = pending.position(|step| Some(step.command.number) == acknowledged) {
            let (step, server) = (&self.pending[done], truth.player);
            // Until they are run again, the pending commands still hold the last error.
            if !truth.is_surprise
                && self.truth.is_none()
                && step.outcome.move_type == server.move_type
            {
                let is_wrong = !step.outcome.origin.abs_diff_eq(server.origin, TOLERANCE);
                self.errors += u64::from(is_wrong);
                if self.corrections.len() == PENDING_LIMIT {
                    self.corrections.pop_front();
                }
                self.corrections.push_back(Correction {
                    command: step.command.number,
                    replayed_to: self.pending.back().unwrap_or(step).command.number,
                    position: [step.outcome.origin, server.origin],
                    velocity: [step.outcome.velocity, server.velocity],
                });
            }
            self.acknowledged = self.pending.drain(..=done).next_back();
        }
        if let Some(step) = &self.acknowledged {
            truth.player.recall(&step.outcome);
        }
        truth.is_teleport |= self.truth.is_some_and(|it| it.is_teleport);
        self.truth = Some(truth);
    }

    /// Lets corrections fade.
    pub fn settle(&mut self, seconds: f32) {
        self.offset *= (-seconds / SMOOTHING_SECONDS).exp();
    }

    /// Moves the player with what they stand on, which is no error to be smoothed.
    pub fn carry(&mut self, by: Pose) {
        self.player.origin = by.point(self.player.origin);
        self.previous.origin = by.point(self.previous.origin);
        self.is_carried = true;
    }

    pub fn is_carried(&self) -> bool {
        self.is_carried
    }

    /// Where the feet and the eyes are when `part` of the time to the next tick has passed.
    pub fn shown(&self, part: f32, settings: &Settings) -> [Vec3; 2] {
        let [from, to] =
            [self.previous, self.player].map(|it| [it.origin, it.eye_position(settings)]);
        [0, 1].map(|it| from[it].lerp(to[it], part) + self.offset)
    }

    pub fn shown_punch(&self, part: f32) -> Vec3 {
        self.previous.punch.lerp(self.player.punch, part)
    }
}

impl Game {
    /// `None` but while a command is being run.
    pub fn predicted(&self) -> Option<&Predicted> {
        let prediction = &self.level.as_ref()?.prediction;
        prediction.is_running.then_some(&prediction.latest)
    }

    /// The command that is being run, or else the last one.
    pub fn latest_command(&self) -> Option<&Predicted> {
        Some(&self.level.as_ref()?.prediction.latest)
    }

    /// The number by which the server will know a command.
    pub fn wire_number(&self, command: &UserCommand) -> u32 {
        let numbering = self.level.as_ref().map_or(0, |it| it.prediction.numbering);
        command.number.wrapping_add(numbering)
    }

    /// [`Self::time`] as it is outside prediction.
    pub fn unpredicted_time(&self) -> f64 {
        self.level
            .as_ref()
            .map_or(0.0, |level| level.timeline.time())
    }

    /// The player as predicted.
    pub fn own_state(&self) -> Option<&PlayerState> {
        Some(&self.level.as_ref()?.prediction.player)
    }

    pub fn own_state_mut(&mut self) -> Option<&mut PlayerState> {
        Some(&mut self.prediction()?.player)
    }

    /// Moves the player: at once, unless a command is running.
    pub fn set_own_origin(&mut self, origin: Vec3) {
        if let Some(prediction) = self.prediction() {
            prediction.player.origin = origin;
            if !prediction.is_running {
                prediction.place(prediction.player);
            }
        }
    }

    /// Kicks the view by so many degrees of pitch, yaw and roll.
    pub fn view_punch(&mut self, angles: Vec3) {
        if let Some(player) = self.own_state_mut() {
            player.punch_view(angles);
        }
    }

    fn prediction(&mut self) -> Option<&mut Prediction> {
        Some(&mut self.level.as_mut()?.prediction)
    }

    /// Sends a new command to the server if there is one, and runs it.
    pub(crate) fn predict(
        &mut self,
        command: UserCommand,
        scripts: &mut impl Scripts,
    ) -> Option<()> {
        let seed = random_seed(self.wire_number(&command));
        let level = self.level.as_mut()?;
        let (is_online, prediction) = (level.online, &mut level.prediction);
        prediction.previous = prediction.player;
        if is_online {
            self.outbox.net.push(ToNet::Move(command.clone()));
        } else {
            prediction.next_tick = command.tick;
        }
        if prediction.pending.len() == PENDING_LIMIT {
            prediction.pending.pop_front();
        } else {
            self.run_command(command.clone(), seed, true, scripts);
            self.board();
        }
        let prediction = self.prediction().filter(|_| is_online)?;
        prediction.pending.push_back(Step {
            command,
            seed,
            outcome: prediction.player,
        });
        Some(())
    }

    /// If snapshots have come, starts from the last and runs the commands that it does not reflect.
    pub(crate) fn replay_commands(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        let prediction = self.prediction()?;
        let truth = prediction.truth.take()?;
        let before = std::mem::replace(&mut prediction.player, truth.player);
        prediction.next_tick = truth.tick;
        let acknowledged = prediction.acknowledged.as_ref();
        prediction.latest.command = acknowledged
            .map(|it| it.command.clone())
            .unwrap_or_default();
        self.entities_mut()?.rewind();
        self.restore_predicted(scripts);
        for place in 0..self.prediction()?.pending.len() {
            let step = self.prediction()?.pending.get(place)?;
            let (command, seed) = (step.command.clone(), step.seed);
            self.run_command(command, seed, false, scripts);
            let prediction = self.prediction()?;
            prediction.pending.get_mut(place)?.outcome = prediction.player;
        }
        let prediction = self.prediction()?;
        let jump = prediction.player.origin - before.origin;
        if truth.is_teleport || jump.length() > SMOOTHED_DISTANCE {
            prediction.place(prediction.player);
        } else {
            prediction.previous.origin += jump;
            prediction.offset -= jump;
        }
        self.board()
    }

    fn run_command(
        &mut self,
        command: UserCommand,
        seed: u32,
        is_first_time: bool,
        scripts: &mut impl Scripts,
    ) -> Option<()> {
        let level = self.level.as_mut()?;
        let (prediction, interval) = (&mut level.prediction, level.about.tick_interval);
        let tick = prediction.next_tick;
        prediction.latest = Predicted {
            command,
            old_buttons: prediction.latest.command.buttons,
            old_keys: prediction.latest.command.keys,
            is_first_time,
            tick,
            time: f64::from(tick) * f64::from(interval),
            seed,
        };
        (prediction.is_running, prediction.next_tick) = (true, tick.wrapping_add(1));
        level.entities.begin_prediction();
        self.move_own_player(scripts);
        self.finish_command(scripts);
        self.entities_mut()?.end_prediction();
        self.prediction()?.is_running = false;
        Some(())
    }

    /// Notes what the player stands on. The view glides over the change in how late it is shown.
    fn board(&mut self) -> Option<()> {
        let level = self.level.as_mut()?;
        let carrier = level.carrier();
        let [old, new] = [level.prediction.carrier, carrier].map(|it| it.map(|it| it.0));
        if old != new {
            let change = level.carrier_lag(old) - level.carrier_lag(new);
            level.prediction.offset += change;
            level.prediction.is_carried = false;
        }
        level.prediction.carrier = carrier;
        Some(())
    }

    /// Before a replay: all that is predicted besides movement goes back to the server's word.
    fn restore_predicted(&mut self, _scripts: &mut impl Scripts) {}

    /// The rest of a command, once the player has moved.
    fn finish_command(&mut self, scripts: &mut impl Scripts) {
        self.run_weapon(scripts);
    }
}
