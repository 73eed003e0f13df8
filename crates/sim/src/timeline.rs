//! Carries out a scenario's operations.

use anyhow::{Context, Result};
use glam::{Vec2, Vec3};
use scenario::{Damage, Operation, Step};
use shm_protocol::observation::{Direction, Probe, Stimulus};
use shm_protocol::setup::Role;
use tier::keys::Key;

use crate::invariants::Event;
use crate::participant::Participant;
use crate::relay::Relay;
use crate::run::Run;

impl Run<'_> {
    fn place_of(&self, step: &Step) -> Result<usize> {
        let (scenario, mut names) = (
            &self.request.scenario,
            self.request.scenario.participants.iter(),
        );
        (names.position(|name| name == scenario.who(step))).context("there is no such participant")
    }

    pub fn join(&mut self, place: usize) -> Result<()> {
        let (relay, clock) = (&self.relays[place], self.clock.clone());
        let client = Participant::join(self.request, place, relay.address, clock)?;
        self.leaks.rejoin(relay.port());
        self.setting
            .ports
            .insert(client.name.clone(), (place, relay.port()));
        self.clients.insert(place, client);
        Ok(())
    }

    pub fn leave(&mut self, place: usize) {
        if let Some(client) = self.clients.remove(&place) {
            let findings = &mut self.outcome.findings;
            self.leaks
                .see_off(client, &self.relays[place], &self.setting, findings);
        }
    }

    pub fn perform(&mut self, step: &Step) -> Result<()> {
        let (place, operation) = (self.place_of(step)?, &step.operation);
        let who = self.request.scenario.who(step);
        self.show_everyone(&Event::Operation(who, operation));
        match operation {
            Operation::Join {} => self.join(place)?,
            Operation::Leave {} => self.leave(place),
            _ if operation.is_weather() => {
                let relays = self.relays.iter_mut().enumerate();
                let theirs = relays.filter(|&(own, _)| own == place || step.who.is_none());
                theirs.for_each(|(_, relay)| relay.change_weather(operation));
            }
            Operation::Corrupt {
                what: Damage::Datagram,
            } => self.relays[place].to_damage += 1,
            _ if let Some(direction) = direction(operation, &self.relays[place]) => {
                self.direct(direction)
            }
            _ => {
                let errors = match self.clients.get_mut(&place) {
                    Some(client) => act(client, operation)?,
                    None => vec![format!("{who} has quit")],
                };
                for error in errors {
                    let error = format!("{}: {error}", operation.name());
                    self.outcome.findings.error(who, self.setting.tick, error);
                }
            }
        }
        Ok(())
    }

    fn check_receipts(&mut self, steps: &[&Step]) -> Result<()> {
        let mut checked = Vec::new();
        for step in steps
            .iter()
            .filter(|it| matches!(it.operation, Operation::Received { .. }))
        {
            let (place, who) = (self.place_of(step)?, self.request.scenario.who(step));
            self.outcome.expectations += 1;
            for miss in self
                .receipts
                .entry(place)
                .or_default()
                .misses(&step.operation)
            {
                (self.outcome.findings).error(who, self.setting.tick, format!("received: {miss}"));
            }
            checked.push(place);
        }
        checked
            .into_iter()
            .for_each(|place| self.receipts.entry(place).or_default().clear());
        Ok(())
    }

    /// Checks the `expect`s among a tick's steps against the server, once that tick is over.
    pub fn expect(&mut self, steps: &[&Step]) -> Result<()> {
        self.check_receipts(steps)?;
        for step in steps {
            let Operation::Expect {
                position,
                health,
                bots,
                tolerance,
            } = &step.operation
            else {
                continue;
            };
            let (stage, port) = (
                &self.setting.stage,
                self.relays[self.place_of(step)?].port(),
            );
            let seat = stage.seats.iter().find(|seat| seat.port == port);
            let mut misses = Vec::new();
            let mut compare = |what: &str, expected: &Vec3, found: Option<&Vec3>| match found {
                Some(found) if found.abs_diff_eq(*expected, *tolerance) => {}
                Some(found) => misses.push(format!("{what} is at {found}, not {expected}")),
                None => misses.push(format!("{what} is not in the game")),
            };
            if let Some(position) = position {
                compare("the player", position, seat.map(|seat| &seat.position));
            }
            for (index, position) in bots.iter().flatten().enumerate() {
                compare(
                    &format!("bot {}", index + 1),
                    position,
                    stage.bots.get(index),
                );
            }
            let found = seat.map_or(0, |seat| seat.health);
            if let Some(health) = health.filter(|&health| health != found) {
                misses.push(format!("the player's health is {found}, not {health}"));
            }
            self.outcome.expectations += 1;
            for miss in misses {
                let (who, tick) = (self.request.scenario.who(step), self.setting.tick);
                self.outcome
                    .findings
                    .error(who, tick, format!("expect: {miss}"));
            }
        }
        Ok(())
    }
}

/// The operation as the server is told it, if it is the server's to do.
fn direction(operation: &Operation, relay: &Relay) -> Option<Direction> {
    Some(match operation.clone() {
        Operation::Spawn {
            id,
            model,
            at,
            angles,
        } => Direction::Spawn {
            id,
            model,
            at,
            angles,
        },
        Operation::Remove { id } => Direction::Remove(id),
        Operation::Set { id, prop, value } => Direction::Set {
            id,
            prop,
            value: scenario::numbers(&value)?,
        },
        Operation::ChangeMap { map } => Direction::ChangeMap(map),
        Operation::Push { velocity } => Direction::Push(relay.port(), velocity),
        Operation::Hurt { amount } => Direction::Hurt(relay.port(), amount),
        Operation::Pace { line, after } => Direction::Pace(relay.port(), line, after),
        Operation::Corrupt {
            what: Damage::Snapshot,
        } => Direction::Garble(relay.port()),
        _ => return None,
    })
}

/// Returns what the client complained of.
fn act(client: &mut Participant, operation: &Operation) -> Result<Vec<String>> {
    let game = &mut client.game;
    let mut stimulate = |stimulus| game.probe(Role::Render, Probe::Input(stimulus));
    let key = |name| Key::from_name(name).context("there is no such key");
    match operation {
        Operation::KeyDown { key: name, .. } => stimulate(Stimulus::Key(key(name)?, true)),
        Operation::KeyUp { key: name } => stimulate(Stimulus::Key(key(name)?, false)),
        &Operation::Mouse { dx, dy } => stimulate(Stimulus::Mouse(Vec2::new(dx, dy))),
        &Operation::Cursor { x, y } => stimulate(Stimulus::Cursor(Vec2::new(x, y))),
        Operation::Click { key: name } => {
            stimulate(Stimulus::Key(key(name)?, true));
            stimulate(Stimulus::Key(key(name)?, false));
        }
        &Operation::Wheel { notches } => stimulate(Stimulus::Wheel(notches.into())),
        Operation::Type { text } => stimulate(Stimulus::Text(text.clone())),
        &Operation::Aim {
            pitch,
            yaw,
            roll,
            hold,
        } => {
            let angles = Vec3::new(pitch, yaw, roll);
            game.probe(Role::Game, Probe::Aim { angles, hold });
        }
        Operation::Chat { text } => return Ok(game.run_words(vec!["say".into(), text.clone()])),
        Operation::Script {
            code: Some(code),
            hostile,
            ..
        } => {
            client.is_exposed |= hostile;
            client.scripts += 1;
            return Ok(game.run_words(vec!["lua_run_cl".into(), code.clone()]));
        }
        Operation::Console { line, may_fail } => {
            let errors = game.run_line(line);
            client
                .attacks
                .extend(attacks_in(line).filter(|_| errors.is_empty()));
            return Ok(if *may_fail { Vec::new() } else { errors });
        }
        Operation::Corrupt { what: Damage::Ring } => {
            game.probe(Role::Net, Probe::StrayByte);
            client.attacks.push(Role::Net);
        }
        Operation::Kill { worker } | Operation::Hang { worker } => {
            let role = Role::from_name(worker).context("there is no such worker")?;
            let is_kill = matches!(operation, Operation::Kill { .. });
            // A worker that is down already, or about to be, dies only once.
            let is_hit = if is_kill {
                game.kill(role)
            } else {
                game.hang(role)
            };
            if !is_hit {
                crate::notice(&format!("{}'s {worker} was down already", client.name));
            } else if !client.attacks.contains(&role) {
                client.attacks.push(role);
            }
        }
        _ => {}
    }
    Ok(Vec::new())
}

/// The workers that a console line kills or restarts by name.
fn attacks_in(line: &str) -> impl Iterator<Item = Role> {
    line.split(';').filter_map(|command| {
        let mut words = command.split_whitespace();
        let is_attack = matches!(words.next()?, "worker_kill" | "worker_restart");
        Role::from_name(words.next()?.trim_matches('"')).filter(|_| is_attack)
    })
}
