//! Sandbox's console commands, and the delivery of what its scripts would send back.

use anyhow::{Context, Result, bail, ensure};
use glam::Vec3;
use physics::{Model, Pose};
use protocol::bits::BitWriter;
use protocol::entity::{Value, Variable};
use protocol::message::{GmodMessage, ServerMessage};

use super::undo::Made;
use super::{Letter, tools};
use crate::content::{BALL, BARREL, BOT_MODEL, CRATE};
use crate::server::Server;
use crate::server::level::Level;

const SPAWN_RANGE: f32 = 2048.0;
/// How many of each group a player may have.
const LIMITS: [(&str, usize); 2] = [("props", 1000), ("ragdolls", 50)];
const BUILT_IN: [(&str, &str); 4] = [
    ("crate", CRATE.path),
    ("barrel", BARREL.path),
    ("ball", BALL.path),
    ("ragdoll", BOT_MODEL),
];

/// How far a model, so turned, reaches from its origin against `normal`.
fn depth(model: &Model, turn: Pose, normal: Vec3) -> f32 {
    let limbs = model.limbs.iter().filter_map(|limb| {
        let (bounds, pose) = (limb.shape.as_ref()?.bounds(), turn * limb.rest);
        let local = pose.rotation.conjugate() * normal;
        Some(local.abs().dot(bounds.size() / 2.0) - normal.dot(pose * bounds.center()))
    });
    limbs.fold(0.0, f32::max)
}

impl Level {
    /// False if the command is not one of sandbox's.
    pub fn sandbox_command(&mut self, slot: usize, name: &str, rest: &str) -> Result<bool> {
        // A model's path may have spaces.
        let (model, rest) = rest.split_at(
            rest.to_ascii_lowercase()
                .rfind(".mdl")
                .map_or(0, |at| at + 4),
        );
        let words = [model].into_iter().chain(rest.split([' ', '\t', '"']));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        let first = words.first().copied();
        match name {
            "gm_spawn" => {
                let skin = words.get(1).and_then(|it| it.parse().ok());
                let model = first.context("Usage: gm_spawn MODEL [SKIN]")?;
                self.spawn_for(slot, &model.to_ascii_lowercase().replace('\\', "/"), skin)?;
            }
            "practice_spawn" => {
                let next = usize::from(self.sandbox.builders[slot].last_undo) % BUILT_IN.len();
                let wanted = first.unwrap_or(BUILT_IN[next].0);
                let found = BUILT_IN.iter().find(|(name, _)| *name == wanted);
                let (_, model) =
                    found.context("Usage: practice_spawn [crate|barrel|ball|ragdoll]")?;
                self.spawn_for(slot, model, None)?;
            }
            "gm_spawnvehicle" => {
                let name = first.context("Usage: gm_spawnvehicle seat|buggy")?;
                let (index, model) = self.spawn_vehicle(slot, name)?;
                let names = ["vehicles", "Vehicle"];
                (self.sandbox).remember(
                    slot,
                    Made::Thing(index),
                    names,
                    &format!("Vehicle ({model})"),
                );
            }
            "gm_spawnsent" | "gmod_spawnnpc" => {
                bail!("The practice server runs no Lua, so it has no scripted entities or NPCs")
            }
            "gmod_tool" => {
                let mode = first.context("Usage: gmod_tool MODE")?;
                let is_name = mode
                    .bytes()
                    .all(|it| it.is_ascii_alphanumeric() || it == b'_');
                ensure!(is_name, "Usage: gmod_tool MODE");
                self.set_userinfo(slot, "gmod_toolmode", mode);
                self.select_weapon(slot, "gmod_tool")?;
                let line = Letter::Command(format!("gmod_toolmode {mode}"));
                self.sandbox.letters.push((slot, line));
                ensure!(
                    tools::MODES.contains(&mode) || mode == "wire_adv",
                    "On the practice server only these tools act: {}",
                    tools::MODES.join(", ")
                );
            }
            "undo" | "gmod_undo" => self.undo(slot, None),
            "gmod_undonum" => {
                let key = first.and_then(|it| it.parse().ok());
                self.undo(slot, Some(key.context("Usage: gmod_undonum NUMBER")?));
            }
            "gmod_cleanup" | "gmod_admin_cleanup" => {
                let owner = (name == "gmod_cleanup").then_some(slot);
                // The group is then one of ours, and safe to quote.
                if self.clean_up(owner, first) {
                    let notice = format!("hook.Run('OnCleanup','{}')", first.unwrap_or("all"));
                    self.sandbox.letters.push((slot, Letter::Lua(notice)));
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Puts a prop or a ragdoll where a player looks, facing them.
    fn spawn_for(&mut self, slot: usize, path: &str, skin: Option<u8>) -> Result<()> {
        let is_model = path.ends_with(".mdl") && self.sandbox.vfs.exists(path);
        ensure!(is_model, "The practice server has no model {path}");
        let (eyes, direction) = self.gaze(slot, None).context("The dead spawn nothing")?;
        let model = self.sandbox.model(path);
        let is_ragdoll =
            model.as_ref().is_some_and(|it| it.is_ragdoll()) && physics::start().is_ok();
        let (group, limit) = LIMITS[usize::from(is_ragdoll)];
        let made = self.sandbox.builders[slot].undos.iter();
        ensure!(
            made.filter(|it| it.group == group).count() < limit,
            "You have {limit} {group} already"
        );

        let end = eyes + direction * SPAWN_RANGE;
        let (spot, normal) = self
            .aim(eyes, end)
            .map_or((end, Vec3::Z), |it| (it.position, it.normal));
        let angles = Vec3::Y * (self.player(slot).map_or(0.0, |it| it.angles.y) + 180.0);
        let turn = Pose::with_angles(Vec3::ZERO, angles);
        let origin = spot + normal * model.map_or(0.0, |model| depth(&model, turn, normal) + 0.25);

        let (class, name) = [
            ("CPhysicsProp", "prop_physics"),
            ("CRagdollProp", "prop_ragdoll"),
        ][usize::from(is_ragdoll)];
        let blueprints = &self.sandbox.blueprints;
        let mut entity = blueprints.class(class)?.baseline.clone();
        for (name, value) in [
            ("m_nModelIndex", Value::Int(self.tables.model(path)?.into())),
            ("m_nSkin", Value::Int(skin.unwrap_or(0).into())),
            ("m_vecOrigin", Value::Vector(origin)),
            (
                "m_angRotation",
                Value::Vector(angles.map(crate::server::classes::wire_angle)),
            ),
        ] {
            blueprints.set(&mut entity, name, value)?;
        }
        let index = self.add_entity(entity)?;
        self.embody(index, path, origin, angles);
        self.network_thing(index, None);
        if let (Some(body), Some(world)) = (self.body(index), self.physics()) {
            world
                .contraption(body)
                .into_iter()
                .for_each(|it| world.set_awake(it, true));
        }
        let label = format!("#{name} ({path})");
        self.sandbox
            .remember(slot, Made::Thing(index), [group, name], &label);
        Ok(())
    }
}

impl Server {
    pub(in crate::server) fn deliver_letters(&mut self) {
        for (slot, letter) in std::mem::take(&mut self.level.sandbox.letters) {
            if let Err(error) = self.deliver(slot, letter) {
                tracing::warn!("{error:#}");
            }
        }
    }

    fn deliver(&mut self, slot: usize, letter: Letter) -> Result<()> {
        let mut data = BitWriter::new();
        let gmod = |kind, data| ServerMessage::Gmod {
            message: GmodMessage { kind, data },
        };
        let message = match letter {
            Letter::Net(name, body) => {
                data.u16(self.level.tables.network_string(name)?);
                data.append(body.reader());
                gmod(GmodMessage::NET, data.reader())
            }
            Letter::Lua(source) => {
                data.string(source);
                gmod(GmodMessage::RUN_LUA, data.reader())
            }
            Letter::Command(line) => ServerMessage::Command { line },
            Letter::Progress(progress) => {
                let gun = self.level.tool_gun(slot).context("the tool gun is gone")?;
                for (name, value) in ["Stage", "Op"].into_iter().zip(progress) {
                    self.set_variable(gun as u16, name, Some(Variable::Int(value.into())))?;
                }
                return Ok(());
            }
        };
        let mut clients = self.clients.values_mut();
        if let Some(client) = clients.find(|it| it.slot == slot && it.snapshots.is_some()) {
            let tables = &self.level.tables;
            tables.send_updates(&mut client.table_revisions, &mut client.channel);
            client.channel.send_reliable(&message);
        }
        Ok(())
    }
}
