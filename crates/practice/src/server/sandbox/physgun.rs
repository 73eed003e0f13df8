//! The physics gun: holding, turning, pushing, freezing and unfreezing.

use collision::movement::Buttons;
use glam::{Quat, Vec3};
use physics::{Body, Motion, Pose};
use protocol::user_command::UserCommand;

use super::Letter;
use crate::server::TICK_SECONDS;
use crate::server::level::Level;

const NEAREST: f32 = 40.0;
const FARTHEST: f32 = 4096.0;
/// While it is held, a body weighs this much, so that it drags a contraption along.
const HELD_MASS: f32 = 1000.0;
/// The time in which a held body is to catch up.
const LAG: f32 = TICK_SECONDS * 3.0;
/// Units a second, with the use key and a movement key.
const PUSH_SPEED: f32 = 300.0;

/// Where a beam ends.
#[derive(Debug, Clone, Copy)]
pub(in crate::server) struct Grip {
    pub entity: usize,
    pub limb: u8,
    /// In the limb's space.
    pub local: Vec3,
}

struct Hold {
    grip: Grip,
    body: Body,
    distance: f32,
    /// Relative to the way that the player faces.
    turn: Quat,
    /// The step that its angles are rounded to, or 0.
    snap: f32,
    direction: Vec3,
    own_mass: f32,
}

#[derive(Default)]
pub(super) struct Gun {
    hold: Option<Hold>,
    /// After freezing, the trigger must be let go before it grabs again.
    is_spent: bool,
}

impl Level {
    /// Runs one command of a player who has the physics gun out.
    pub fn use_physgun(&mut self, slot: usize, command: &UserCommand) -> Option<Grip> {
        let held = Buttons::from_bits_retain(command.buttons);
        let pressed = self.sandbox.pressed(slot, command);
        let (eyes, direction) = self.gaze(slot, Some(command))?;
        let gun = &mut self.sandbox.builders[slot].gun;
        gun.is_spent &= held.contains(Buttons::ATTACK);
        if !held.contains(Buttons::ATTACK) {
            self.drop_held(slot);
            if pressed.contains(Buttons::RELOAD) {
                self.unfreeze(slot, eyes, direction);
            }
        } else if gun.hold.is_none() && !gun.is_spent {
            self.grab(slot, eyes, direction);
        } else if pressed.contains(Buttons::ATTACK2) {
            let body = gun.hold.as_ref()?.body;
            gun.is_spent = true;
            self.drop_held(slot);
            self.physics()?
                .configure(body, |it| it.motion = Motion::Frozen);
        }
        self.handle_held(slot, command, direction)
    }

    fn facing(&self, slot: usize) -> Quat {
        let yaw = self.player(slot).map_or(0.0, |player| player.angles.y);
        Quat::from_rotation_z(yaw.to_radians())
    }

    fn grab(&mut self, slot: usize, eyes: Vec3, direction: Vec3) -> Option<()> {
        let aim = self.aim(eyes, eyes + direction * FARTHEST)?;
        let body = self.sandbox.limb(&aim)?;
        let mut holds = self.sandbox.builders.iter().flat_map(|it| &it.gun.hold);
        holds.all(|hold| hold.body != body).then_some(())?;
        self.sandbox.things.get_mut(&aim.entity)?.is_taken = true;
        self.sandbox.builders[slot].gun.hold = Some(Hold {
            grip: Grip {
                entity: aim.entity,
                limb: aim.limb,
                local: self.local(&aim),
            },
            body,
            distance: aim.fraction * FARTHEST,
            turn: self.facing(slot).conjugate() * self.pose_of(&aim).rotation,
            snap: 0.0,
            direction,
            own_mass: self.physics()?.properties(body)?.mass,
        });
        let seize = |it: &mut physics::Properties| {
            (it.motion, it.mass) = (Motion::Free, it.mass.max(HELD_MASS))
        };
        self.physics().map(|world| world.configure(body, seize))
    }

    /// Applies the wheel, and the use key with the mouse.
    fn handle_held(&mut self, slot: usize, command: &UserCommand, direction: Vec3) -> Option<Grip> {
        let setting = |name, default: f32| {
            self.sandbox
                .number(slot, name, default)
                .clamp(-1000.0, 1000.0)
        };
        let wheel = setting("physgun_wheelspeed", 10.0);
        let degrees = setting("physgun_rotation_sensitivity", 0.05);
        let snap = setting("gm_snapangles", 45.0);
        let hold = self.sandbox.builders[slot].gun.hold.as_mut()?;
        let is_held = |button: Buttons| command.buttons & button.bits() != 0;
        hold.direction = direction;
        hold.distance += f32::from(command.wheel) * wheel;
        if is_held(Buttons::USE) {
            let [x, y] = command
                .mouse
                .map(|it| (f32::from(it) * degrees).to_radians());
            hold.turn =
                (Quat::from_rotation_z(x) * Quat::from_rotation_y(-y) * hold.turn).normalize();
            hold.snap = if is_held(Buttons::SPEED) { snap } else { 0.0 };
            let way = f32::from(is_held(Buttons::FORWARD)) - f32::from(is_held(Buttons::BACK));
            hold.distance += way * PUSH_SPEED * TICK_SECONDS;
        }
        hold.distance = hold.distance.clamp(NEAREST, FARTHEST);
        Some(hold.grip)
    }

    /// Steers what a player holds to the end of their beam, for one tick.
    pub(super) fn carry_held(&mut self, slot: usize) -> Option<()> {
        let hold = self.sandbox.builders[slot].gun.hold.as_ref()?;
        let thing = self.sandbox.things.get(&hold.grip.entity);
        let exists =
            thing.filter(|it| it.bodies.get(usize::from(hold.grip.limb)) == Some(&hold.body));
        let (Some((eyes, _)), Some(_)) = (self.gaze(slot, None), exists) else {
            self.drop_held(slot);
            return None;
        };
        let mut goal = Pose::new(Vec3::ZERO, self.facing(slot) * hold.turn);
        if hold.snap > 0.0 {
            goal = Pose::with_angles(Vec3::ZERO, (goal.angles() / hold.snap).round() * hold.snap);
        }
        goal.position = eyes + hold.direction * hold.distance - goal * hold.grip.local;
        let body = hold.body;
        self.physics().map(|world| world.steer(body, goal, LAG))
    }

    /// It keeps its velocity, so it can be thrown.
    pub fn drop_held(&mut self, slot: usize) {
        let hold = self.sandbox.builders[slot].gun.hold.take();
        if let (Some(hold), Some(world)) = (hold, self.physics()) {
            world.configure(hold.body, |it| it.mass = hold.own_mass);
        }
    }

    /// The whole contraption that the player looks at.
    fn unfreeze(&mut self, slot: usize, eyes: Vec3, direction: Vec3) -> Option<()> {
        let body = self
            .sandbox
            .limb(&self.aim(eyes, eyes + direction * FARTHEST)?)?;
        let world = self.physics()?;
        let mut frozen = world.contraption(body);
        frozen.retain(|&it| {
            world
                .properties(it)
                .is_some_and(|it| it.motion == Motion::Frozen)
        });
        frozen.first()?;
        for &body in &frozen {
            world.configure(body, |it| it.motion = Motion::Free);
            world.set_awake(body, true);
        }
        let notice = format!("hook.Run('UnfrozeObjects',{})", frozen.len());
        self.sandbox.letters.push((slot, Letter::Lua(notice)));
        Some(())
    }
}
