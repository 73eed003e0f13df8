//! Seats and a buggy: getting in, driving and getting out.
//!
//! As in Source, a vehicle faces along +Y, and its driver's view angles are relative to it.

use anyhow::{Context, Result, ensure};
use collision::movement::{Buttons, MoveType, Settings, nearest_free_spot_in};
use collision::{Bounds, mask};
use glam::Vec3;
use physics::Pose;
use protocol::entity::Value;

use super::classes::wire_angle;
use super::level::Level;
use super::{DIALECT, TICK_SECONDS};
use crate::content::{BUGGY, SEAT};

const USE_RANGE: f32 = 100.0;
const SPAWN_RANGE: f32 = 2048.0;
const LIMIT: usize = 64;
const AHEAD: Vec3 = Vec3::new(0.0, 90.0, 0.0);
/// In the vehicle's space: left, right, ahead, behind and above.
const EXITS: [Vec3; 5] = [
    Vec3::new(-64.0, 0.0, 8.0),
    Vec3::new(64.0, 0.0, 8.0),
    Vec3::new(0.0, 96.0, 8.0),
    Vec3::new(0.0, -96.0, 8.0),
    Vec3::new(0.0, 0.0, 64.0),
];
const TOP_SPEED: f32 = 500.0;
const REVERSE_SPEED: f32 = 200.0;
const ACCELERATION: f32 = 400.0;
const BRAKING: f32 = 900.0;
/// The radius of the tightest turn, and the most radians a second.
const TURN_RADIUS: f32 = 120.0;
const TURN_LIMIT: f32 = 1.6;
/// It slides on its belly, and the driving stands for its wheels.
const BELLY_FRICTION: f32 = 0.01;
const THIRD_PERSON: &str = "m_GMOD_bool.003";
const CAMERA_DISTANCE: &str = "m_GMOD_float.003";

pub(super) struct Vehicle {
    serial: u16,
    is_drivable: bool,
    /// Where the driver's origin is.
    cushion: Vec3,
    /// A slot.
    driver: Option<usize>,
    is_third_person: bool,
    camera_distance: f32,
}

/// Where a player sits.
#[derive(Debug, Clone, Copy)]
pub(super) struct Seating {
    pub vehicle: usize,
    pub handle: Value<'static>,
    pub cushion: Vec3,
}

impl Level {
    /// Puts a seat or a buggy where a player looks. A seat on a prop is fastened to it.
    /// Returns its index and its model.
    pub fn spawn_vehicle(&mut self, slot: usize, name: &str) -> Result<(usize, &'static str)> {
        ensure!(
            self.vehicles.len() < LIMIT,
            "There are {LIMIT} vehicles already"
        );
        let name = name.to_ascii_lowercase();
        let is_drivable = ["buggy", "jeep", "airboat"]
            .iter()
            .any(|it| name.contains(it));
        let (class, model) = match is_drivable {
            true => ("CPropJeep", BUGGY.path),
            false => ("CPropVehiclePrisonerPod", SEAT.path),
        };
        let player = self.player(slot).filter(|it| it.can_act());
        let player = player.context("You can spawn nothing just now")?;
        let (eyes, yaw) = (player.eyes(), player.angles.y);
        let aim = self.aim(
            eyes,
            eyes + collision::rotation(player.angles) * Vec3::X * SPAWN_RANGE,
        );
        let aim = aim.context("Look at the ground or at a prop")?;
        let pose = Pose::with_angles(aim.position + Vec3::Z, Vec3::Y * yaw - AHEAD);
        let parent = self.obstacles.pose(aim.entity).filter(|_| !is_drivable);
        let local = parent.map_or(pose, |parent| parent.inverse() * pose);

        let blueprints = self.obstacles.blueprints.clone();
        let mut entity = blueprints.class(class)?.baseline.clone();
        for (name, value) in [
            (
                "m_nModelIndex",
                Value::Int(self.tables.model(model)?.into()),
            ),
            ("m_vecOrigin", Value::Vector(local.position)),
            (
                "m_angRotation",
                Value::Vector(local.angles().map(wire_angle)),
            ),
            (
                "moveparent",
                self.handle(parent.map_or(usize::MAX, |_| aim.entity)),
            ),
        ] {
            blueprints.set(&mut entity, name, value)?;
        }
        let index = self.add_entity(entity)?;
        if parent.is_none() {
            self.embody(index, model, pose.position, pose.angles());
        }
        if let (Some(body), Some(world)) = (self.body(index), self.physics()) {
            if is_drivable {
                world.configure(body, |it| it.friction = BELLY_FRICTION);
            }
            world.set_awake(body, true);
        }
        let vehicle = Vehicle {
            serial: self.last_serial,
            is_drivable,
            cushion: self
                .obstacles
                .attachment(model, "vehicle_feet_passenger0")
                .unwrap_or_default(),
            driver: None,
            is_third_person: false,
            camera_distance: 0.0,
        };
        self.vehicles.insert(index, vehicle);
        Ok((index, model))
    }

    /// Does what the last command's use key, duck key and wheel ask of a vehicle.
    pub(super) fn use_vehicle(&mut self, slot: usize) -> Option<()> {
        let player = self.player(slot)?;
        let (pressed, wheel) = (player.pressed(), f32::from(player.command.wheel));
        let Some(Seating { vehicle: index, .. }) = player.seating else {
            // With the attack key, it turns what the physics gun holds.
            let is_free = player.can_act() && player.command.buttons & Buttons::ATTACK.bits() == 0;
            return (pressed.contains(Buttons::USE) && is_free)
                .then(|| self.enter_vehicle(slot))?;
        };
        if pressed.contains(Buttons::USE) {
            return self.leave_vehicle(slot);
        }
        let vehicle = self.vehicles.get_mut(&index)?;
        vehicle.is_third_person ^= pressed.contains(Buttons::DUCK);
        let distance = vehicle.camera_distance;
        vehicle.camera_distance = (distance - wheel * 0.03 * (1.1 + distance)).clamp(-1.0, 10.0);
        let (entity, blueprints) = (self.entities[index].as_mut()?, &self.obstacles.blueprints);
        blueprints
            .set(
                entity,
                THIRD_PERSON,
                Value::Int(vehicle.is_third_person.into()),
            )
            .ok()?;
        blueprints
            .set(
                entity,
                CAMERA_DISTANCE,
                Value::Float(vehicle.camera_distance),
            )
            .ok()
    }

    fn enter_vehicle(&mut self, slot: usize) -> Option<()> {
        let player = self.player(slot)?;
        let (eyes, driver) = (player.eyes(), self.handle_of(slot + 1));
        let end = eyes + collision::rotation(player.angles) * Vec3::X * USE_RANGE;
        let reach = Bounds::new(Vec3::splat(-8.0), Vec3::splat(8.0));
        let space = self.obstacles.space(&self.world, slot);
        let index = usize::from(space.trace_hull(eyes, end, reach, mask::SOLID).entity);
        let handle = self.handle(index);
        let vehicle = self
            .vehicles
            .get_mut(&index)
            .filter(|it| it.driver.is_none())?;
        vehicle.driver = Some(slot);
        let seating = Seating {
            vehicle: index,
            handle,
            cushion: vehicle.cushion,
        };
        let player = self.player_mut(slot)?;
        player.teleport(player.state.origin);
        (player.seating, player.state.move_type) = (Some(seating), MoveType::Frozen);
        player.turn_view(AHEAD);
        self.drop_held(slot);
        self.name_driver(index, driver)
    }

    fn name_driver(&mut self, index: usize, handle: Value) -> Option<()> {
        let entity = self.entities.get_mut(index)?.as_mut()?;
        (self.obstacles.blueprints)
            .set(entity, "m_hPlayer", handle)
            .ok()
    }

    /// Puts a seated player down beside their vehicle, on the first side that is free.
    pub(super) fn leave_vehicle(&mut self, slot: usize) -> Option<()> {
        let player = self.player(slot)?;
        let (index, eyes, origin) = (player.seating?.vehicle, player.eyes(), player.state.origin);
        let (space, hull) = (
            self.obstacles.space(&self.world, slot),
            Settings::SANDBOX.standing_hull,
        );
        let is_free = |&spot: &Vec3| {
            let wall = self
                .world
                .trace_ray(eyes, spot + hull.center(), mask::PLAYER_SOLID);
            !wall.hit() && space.fits(spot, hull, mask::PLAYER_SOLID)
        };
        let pose = self.obstacles.pose(index);
        let spot = pose.and_then(|pose| EXITS.map(|it| pose * it).into_iter().find(is_free));
        let spot = spot.or_else(|| nearest_free_spot_in(space, origin, hull));
        let player = self.player_mut(slot)?;
        player.teleport(spot.unwrap_or(origin));
        player.seating = None;
        if player.is_alive() {
            player.state.move_type = MoveType::Walk;
        }
        player.turn_view(Vec3::Y * player.angles.y);
        self.vehicles.get_mut(&index)?.driver = None;
        self.name_driver(index, self.handle(usize::MAX))
    }

    /// Before the bodies move.
    pub(super) fn drive_vehicles(&mut self) {
        let drivable = self.vehicles.iter().filter(|it| it.1.is_drivable);
        for (index, driver) in drivable
            .map(|(&index, it)| (index, it.driver))
            .collect::<Vec<_>>()
        {
            self.drive(index, driver);
        }
    }

    fn drive(&mut self, index: usize, driver: Option<usize>) -> Option<()> {
        let buttons = driver
            .and_then(|it| self.player(it))
            .map_or(0, |it| it.command.buttons);
        let held = |button: Buttons| f32::from(buttons & button.bits() != 0);
        let throttle = (held(Buttons::FORWARD) - held(Buttons::BACK)) * (1.0 - held(Buttons::JUMP));
        let body = self.body(index)?;
        let state = self
            .physics()?
            .state(body)
            .filter(|it| it.is_awake || throttle != 0.0)?;
        let [side, ahead, up] = Vec3::AXES.map(|axis| state.pose.rotation * axis);
        let mut space = self.obstacles.space(&self.world, 0);
        space.filter.ignore = index as u16;
        let (belly, wheels) = (
            state.pose.position,
            Bounds::new(Vec3::new(-16.0, -16.0, 0.0), Vec3::new(16.0, 16.0, 1.0)),
        );
        let ground = space.trace_hull(belly + up * 16.0, belly - up * 16.0, wheels, mask::SOLID);
        (ground.hit() && up.z > 0.5).then_some(())?;

        let speed = state.velocity.dot(ahead);
        let wanted = throttle
            * if throttle > 0.0 {
                TOP_SPEED
            } else {
                REVERSE_SPEED
            };
        let is_braking = throttle == 0.0 || speed * throttle < 0.0;
        let most = TICK_SECONDS * if is_braking { BRAKING } else { ACCELERATION };
        let velocity = state.velocity + ahead * (wanted - speed).clamp(-most, most)
            - side * state.velocity.dot(side);
        let turn = (speed / TURN_RADIUS).clamp(-TURN_LIMIT, TURN_LIMIT)
            * (held(Buttons::MOVE_LEFT) - held(Buttons::MOVE_RIGHT));
        let spin = state.spin + up * (turn - state.spin.dot(up)) * 0.25;
        // Left alone when it stands, it falls asleep.
        let is_moving =
            throttle != 0.0 || state.velocity.length() > 1.0 || state.spin.length() > 0.05;
        self.physics()
            .filter(|_| is_moving)
            .map(|world| world.set_velocity(body, velocity, spin))
    }

    /// After the bodies have moved: drivers go with their vehicles, or get out of those that are gone.
    pub(super) fn carry_drivers(&mut self) {
        let entities = &self.entities;
        (self.vehicles).retain(|&index, it| {
            entities[index]
                .as_ref()
                .is_some_and(|entity| entity.serial == it.serial)
        });
        let orphans = self
            .vehicles
            .keys()
            .copied()
            .filter(|&index| self.has_lost_parent(index));
        for index in orphans.collect::<Vec<_>>() {
            self.vehicles.remove(&index);
            self.remove_entity(index);
        }
        for slot in 0..usize::from(self.info.max_players) {
            let Some((seating, is_alive)) = self
                .player(slot)
                .and_then(|it| Some((it.seating?, it.is_alive())))
            else {
                continue;
            };
            let is_theirs = self
                .vehicles
                .get(&seating.vehicle)
                .is_some_and(|it| it.driver == Some(slot));
            match (self.obstacles.pose(seating.vehicle), self.player_mut(slot)) {
                (Some(pose), Some(player)) if is_theirs && is_alive => {
                    player.state.origin = pose * seating.cushion;
                    player.angles =
                        (pose * Pose::with_angles(Vec3::ZERO, player.command.angles)).angles();
                }
                _ => drop(self.leave_vehicle(slot)),
            }
        }
    }

    fn has_lost_parent(&self, index: usize) -> bool {
        let parent = self.entities[index]
            .as_ref()
            .map(|it| self.obstacles.integer(it, "moveparent"));
        parent.is_some_and(|it| {
            self.handle(it as usize % DIALECT.max_entities()) != Value::Int(it.into())
        })
    }
}
