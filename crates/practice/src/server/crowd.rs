//! A scene's bots and props: where they start, and how their numbers change while it is played.

use anyhow::{Context, Result, ensure};
use collision::movement::Settings;
use glam::Vec3;
use protocol::entity::Value;
use protocol::player_info::PlayerInfo;
use shm_protocol::setup::PracticeScene;

use super::HUMAN_SLOTS;
use super::bots::Bot;
use super::classes::{Blueprints, wire_color};
use super::level::Level;
use super::props::{self, Floor, Mover, Prop};

/// In the yard one in this many props is lifted now and then. In the town one in that many never rests.
const YARD_SHARE: usize = 8;
const YARD_ALOFT: f32 = 0.85;
const TOWN_SHARE: usize = 5;
/// How far a prop that is added later falls.
const DROP: f32 = 16.0;

#[derive(Default)]
pub(super) struct Crowd {
    pub is_town: bool,
    pub bots: Vec<Bot>,
    pub movers: Vec<Mover>,
    /// Of every bot that there is a slot for.
    homes: Vec<Vec3>,
    /// Oldest first, each with its index and its handle.
    props: Vec<(usize, Value<'static>, Prop)>,
}

impl Crowd {
    /// The town is built up everywhere, and any other map around the first spawn points.
    fn starts(&self) -> usize {
        if self.is_town { usize::MAX } else { 4 }
    }
}

impl Level {
    pub(super) fn populate(
        &mut self,
        scene: &PracticeScene,
        blueprints: &Blueprints,
    ) -> Result<()> {
        let mut floor = Floor::new(&self.world, &self.spawns, self.crowd.starts());
        let hull = Settings::SANDBOX.standing_hull;
        let homes = (0..scene.bots).map(|_| floor.place(hull, &mut self.random));
        self.crowd.homes = homes.collect();
        let mut props = props::scatter(scene.props, &self.cast.props, &mut floor, &mut self.random);
        let (is_town, awake) = (self.crowd.is_town, props.len() / TOWN_SHARE);
        for (number, prop) in props.iter_mut().enumerate() {
            prop.moves = if is_town {
                number < awake
            } else {
                number % YARD_SHARE == 0
            };
        }

        let (first, aloft) = (self.entities.len(), if is_town { 1.0 } else { YARD_ALOFT });
        self.crowd.movers = Mover::choose(&props, first, aloft, &self.world, &mut self.random);
        let make = |it: &Prop| blueprints.prop.make(it.model, it.origin, Vec3::Y * it.yaw);
        self.entities.extend(props.iter().map(make).map(Some));
        for (prop, index) in props.iter().zip(first..) {
            self.embody(index, prop.path, prop.origin, Vec3::Y * prop.yaw);
            self.lend(index);
        }
        if is_town {
            // A rope from a mover would wake a sleeper. The last sleepers have none, and can go.
            let moving = scene.constraints / TOWN_SHARE as u32;
            let resting = scene.constraints - moving;
            let end = props.len().min(awake + resting as usize * 3 / 2);
            props::tie(moving, &props[..awake], first, self)?;
            props::tie(resting, &props[awake..end], first + awake, self)?;
        } else {
            props::tie(scene.constraints, &props, first, self)?;
        }
        for (prop, index) in props.into_iter().zip(first..) {
            self.crowd.props.push((index, self.handle(index), prop));
        }
        self.set_bot_count(scene.bots as usize, blueprints)
    }

    /// The last to come are the first to go.
    pub(super) fn set_bot_count(&mut self, count: usize, blueprints: &Blueprints) -> Result<()> {
        let most = self.crowd.homes.len();
        ensure!(
            count <= most,
            "This server was started with room for {most} bots"
        );
        for bot in self.crowd.bots.split_off(count.min(self.crowd.bots.len())) {
            self.remove_player(bot.slot);
        }
        (self.crowd.bots.len()..count).for_each(|place| self.add_bot(place, blueprints));
        Ok(())
    }

    fn add_bot(&mut self, place: usize, blueprints: &Blueprints) {
        let (slot, home, number) = (HUMAN_SLOTS + place, self.crowd.homes[place], place + 1);
        let info = PlayerInfo {
            name: format!("Bot{number:02}"),
            user_id: number as i32,
            steam_id: "BOT".into(),
            friends_id: 0,
            is_bot: true,
        };
        self.add_player(slot, &info);
        let [red, green, blue] = [(); 3].map(|()| self.random.u8(110..));
        if let Some(player) = self.player_mut(slot) {
            player.teleport(home);
            let color = wire_color([red, green, blue, u8::MAX]);
            player.public.set(&blueprints.player.color, color);
        }
        self.crowd
            .bots
            .push(Bot::new(slot, home, self.random.fork()));
    }

    /// The last to come are the first to go. New ones drop to a free place, and fall asleep there.
    pub(super) fn set_prop_count(&mut self, count: usize, blueprints: &Blueprints) -> Result<()> {
        let room = super::MAX_THINGS as usize;
        ensure!(
            count <= room,
            "The practice server has room for {room} props at most"
        );
        let mut kept = std::mem::take(&mut self.crowd.props);
        kept.retain(|(index, handle, _)| self.handle(*index) == *handle);
        for (index, ..) in kept.split_off(count.min(kept.len())) {
            self.remove_entity(index);
        }
        let mut floor = Floor::new(&self.world, &self.spawns, self.crowd.starts());
        (kept.iter()).for_each(|(.., it)| floor.occupy(it.origin - it.top, it.top.z * 2.0));
        let wanted = (count - kept.len()) as u32;
        let new = props::scatter(wanted, &self.cast.props, &mut floor, &mut self.random);
        self.crowd.props = kept;
        for prop in new {
            let (origin, angles) = (prop.origin + Vec3::Z * DROP, Vec3::Y * prop.yaw);
            let index = self.spawn(prop.path, Some(origin), angles, blueprints)?;
            if let (Some(body), Some(world)) = (self.body(index), self.physics()) {
                world.set_awake(body, true);
            }
            self.crowd.props.push((index, self.handle(index), prop));
        }
        Ok(())
    }
}

pub(super) fn parse_count(text: &str, command: &str) -> Result<usize> {
    text.parse()
        .ok()
        .with_context(|| format!("Usage: {command} NUMBER"))
}
