//! The console commands that act on the player.

use collision::movement::{MoveType, PlayerState};
use glam::Vec3;
use shm_protocol::feed::ToNet;
use tier::convars::parse_number;

use crate::controls::signed_angles;
use crate::entities::sane;
use crate::{Cue, Game, MovementCue, Scripts};

const WAITING_LIMIT: usize = 1024;

impl Game {
    /// Runs a console command, name first. Outside the world, it waits until the player is in it.
    pub fn command(&mut self, words: Vec<String>, scripts: &mut impl Scripts) {
        let Some((name, arguments)) = words.split_first() else {
            return;
        };
        if !self.is_in_world() {
            if self.waiting_commands.len() < WAITING_LIMIT {
                self.waiting_commands.push(words);
            }
            return;
        }
        let numbers = arguments.iter().map(|word| parse_number(word));
        let numbers: Option<Vec<f32>> = numbers.map(|n| n.filter(|&n| sane(n) == n)).collect();
        let name = name.to_ascii_lowercase();
        if self.weapon_command(&name, arguments, scripts) {
            return;
        }
        if self.camera_command(&name, arguments, numbers.as_deref()) {
            return;
        }
        match (name.as_str(), numbers.as_deref()) {
            ("noclip", _) if self.is_noclip_refused(scripts) => {}
            ("noclip", _) => self.move_player(name, |player, _| {
                player.move_type = match player.move_type {
                    MoveType::Noclip => MoveType::Walk,
                    _ => MoveType::Noclip,
                };
            }),
            ("kill", _) => self.move_player(name, |player, spawn| *player = PlayerState::at(spawn)),
            ("setpos", Some(&[x, y, z])) => {
                self.move_player(format!("setpos {x} {y} {z}"), |player, _| {
                    (player.origin, player.velocity) = (Vec3::new(x, y, z), Vec3::ZERO);
                });
            }
            ("setpos", _) => self.print("usage: setpos X Y Z".to_owned()),
            ("setang", Some(&[pitch, yaw, ref roll @ ..])) if roll.len() <= 1 => {
                let angles = Vec3::new(pitch, yaw, roll.first().copied().unwrap_or(0.0));
                self.controls.look(signed_angles(angles));
            }
            ("setang", _) => self.print("usage: setang PITCH YAW [ROLL]".to_owned()),
            ("impulse", Some(&[code @ 0.0..=255.0])) => self.controls.impulse = code as u8,
            ("impulse", _) => self.print("usage: impulse NUMBER, from 0 to 255".to_owned()),
            ("mute", _) => self.mute(&arguments.join(" ")),
            ("play", _) => self.play_sound(arguments.join(" ")),
            ("stopsound", _) => self.stop_all_sounds(),
            ("thirdperson" | "firstperson", _) => self.choose_person(name == "thirdperson"),
            ("lua_run_cl", _) => scripts.run(Cue::Run(&arguments.join(" ")), self),
            _ if self.controls.command(&name) => {}
            _ => scripts.run(Cue::Command(&words), self),
        }
    }

    /// Scripts hear of it either way, but online the server decides.
    fn is_noclip_refused(&mut self, scripts: &mut impl Scripts) -> bool {
        let is_wanted = (self.own_state()).is_some_and(|it| it.move_type != MoveType::Noclip);
        self.ask(MovementCue::Noclip(is_wanted), scripts)
            && self.level.as_ref().is_some_and(|it| !it.online)
    }

    /// Online, asks the server for `command`. Offline, does `change`, which gets the spawn point.
    fn move_player(&mut self, command: String, change: impl FnOnce(&mut PlayerState, Vec3)) {
        match (&mut self.level, &self.map) {
            (Some(level), Some(map)) if !level.online => {
                let mut player = level.prediction.player;
                change(&mut player, map.spawn.origin);
                level.prediction.place(player);
            }
            _ => self.outbox.net.push(ToNet::Command(command)),
        }
    }
}

/// A vector as commands take it.
pub(crate) fn spaced(vector: Vec3) -> String {
    format!("{:.2} {:.2} {:.2}", vector.x, vector.y, vector.z)
}
