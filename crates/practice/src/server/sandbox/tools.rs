//! The tool gun's modes, with the settings that a client keeps in its userinfo.

use collision::movement::Buttons;
use glam::Quat;
use physics::{Link, Motion, Pose};
use protocol::entity::Value;
use protocol::user_command::UserCommand;

use super::undo::Made;
use super::{Aim, Kind, Letter, Look};
use crate::server::classes::wire_color;
use crate::server::level::Level;

pub(super) const MODES: [&str; 6] = ["weld", "rope", "axis", "ballsocket", "remover", "colour"];
const RANGE: f32 = 32_768.0;
const RENDER_TRANSLUCENT: f32 = 1.0;
/// The weld tool's two ways, as its screen numbers them.
const PLACING: u8 = 1;
const WELDING: u8 = 2;
const DEGREES_PER_COUNT: f32 = 0.05;

/// A click that waits for the next. Its position and normal are in its limb's space.
struct Pick {
    aim: Aim,
    handle: Value<'static>,
}

#[derive(Default)]
pub(super) struct Progress {
    mode: String,
    picks: Vec<Pick>,
    operation: u8,
}

impl Level {
    pub fn tool(&self, slot: usize) -> &str {
        self.userinfo(slot, "gmod_toolmode").unwrap_or("rope")
    }

    /// Runs one command of a player who has the tool gun out. Returns what it hit, if it fired.
    pub fn use_tool(&mut self, slot: usize, command: &UserCommand) -> Option<Aim> {
        let stage = |it: &Progress| [it.picks.len() as u8, it.operation];
        let progress = &self.sandbox.builders[slot].tool;
        let is_there = |pick: &Pick| self.handle(pick.aim.entity) == pick.handle;
        let before = stage(progress);
        if progress.mode != self.tool(slot) || !progress.picks.iter().all(is_there) {
            let mode = self.tool(slot).to_owned();
            self.sandbox.builders[slot].tool = Progress {
                mode,
                ..Progress::default()
            };
        }
        self.turn_placed(slot, f32::from(command.mouse[0]) * DEGREES_PER_COUNT);
        let shot = self.fire_tool(slot, command);
        let progress = &mut self.sandbox.builders[slot].tool;
        progress.operation *= u8::from(!progress.picks.is_empty());
        let after = stage(progress);
        if after != before {
            self.sandbox.letters.push((slot, Letter::Progress(after)));
        }
        shot
    }

    fn fire_tool(&mut self, slot: usize, command: &UserCommand) -> Option<Aim> {
        let pressed = self.sandbox.pressed(slot, command);
        let triggers = [Buttons::ATTACK, Buttons::ATTACK2, Buttons::RELOAD];
        let trigger = triggers.into_iter().find(|it| pressed.contains(*it))?;
        let (eyes, direction) = self.gaze(slot, Some(command))?;
        let aim = self.aim(eyes, eyes + direction * RANGE)?;
        let kind = match self.tool(slot) {
            "weld" => Kind::Weld,
            "rope" => Kind::Rope,
            "axis" => Kind::Axis,
            "ballsocket" => Kind::BallSocket,
            _ if aim.entity == 0 => return None,
            "remover" => return self.remove_with_tool(&aim, trigger).then_some(aim),
            "colour" => return self.paint(slot, aim.entity, trigger).map(|()| aim),
            _ => return None,
        };
        if trigger == Buttons::RELOAD {
            self.sandbox.builders[slot].tool.picks.clear();
            return (aim.entity != 0 && self.remove_constraints(aim.entity, Some(kind)))
                .then_some(aim);
        }
        self.pick(slot, kind, aim, trigger == Buttons::ATTACK2)
            .map(|()| aim)
    }

    /// One click of a tool that joins two things.
    fn pick(&mut self, slot: usize, kind: Kind, aim: Aim, is_secondary: bool) -> Option<()> {
        let inverse = self.pose_of(&aim).inverse();
        let local = Aim {
            position: inverse * aim.position,
            normal: inverse.rotation * aim.normal,
            ..aim
        };
        let pick = Pick {
            aim: local,
            handle: self.handle(aim.entity),
        };
        let progress = &mut self.sandbox.builders[slot].tool;
        let operation = match kind {
            Kind::Weld if is_secondary => PLACING,
            Kind::Weld => WELDING,
            _ => 0,
        };
        // The axis tool's first button, like the weld tool's second, moves the first thing.
        let moves = operation == PLACING || kind == Kind::Axis && !is_secondary;
        let may_start = !moves || aim.entity != 0;
        (if progress.picks.is_empty() {
            may_start
        } else {
            progress.operation == operation
        })
        .then_some(())?;
        progress.operation = operation;
        progress.picks.push(pick);
        let count = progress.picks.len();
        if count == 2 && moves {
            self.place_first(slot, operation == PLACING);
        }
        if count == 2 + usize::from(operation == PLACING) {
            self.join_picks(slot, kind);
            let picks = &mut self.sandbox.builders[slot].tool.picks;
            // A rope goes on from its last end.
            picks.drain(..count - usize::from(kind == Kind::Rope && is_secondary));
        }
        Some(())
    }

    /// The first two picks, in the world as it is now.
    fn picked(&self, slot: usize) -> Option<[Aim; 2]> {
        let picks = self.sandbox.builders[slot].tool.picks.first_chunk::<2>()?;
        Some(picks.each_ref().map(|Pick { aim, .. }| {
            let pose = self.pose_of(aim);
            Aim {
                position: pose * aim.position,
                normal: pose.rotation * aim.normal,
                ..*aim
            }
        }))
    }

    /// Turns the first pick's thing about its picked point, and brings that to the second's.
    fn move_first(
        &mut self,
        slot: usize,
        turn: impl Fn([Aim; 2]) -> Quat,
    ) -> Option<physics::Body> {
        let [first, second] = self.picked(slot).filter(|[a, b]| a.entity != b.entity)?;
        let change = Pose::new(second.position, turn([first, second])) * Pose::at(-first.position);
        let (body, pose) = (self.sandbox.limb(&first)?, change * self.pose_of(&first));
        self.physics()?.place(body, pose);
        Some(body)
    }

    fn place_first(&mut self, slot: usize, freezes: bool) -> Option<()> {
        let body = self.move_first(slot, |[a, b]| Quat::from_rotation_arc(a.normal, -b.normal))?;
        let world = self.physics().filter(|_| freezes)?;
        world.configure(body, |it| it.motion = Motion::Frozen);
        Some(())
    }

    /// Between the placing weld's second click and its third.
    fn turn_placed(&mut self, slot: usize, degrees: f32) {
        if degrees != 0.0 {
            self.move_first(slot, |[_, on]| {
                Quat::from_axis_angle(on.normal, degrees.to_radians())
            });
        }
    }

    fn join_picks(&mut self, slot: usize, kind: Kind) -> Option<()> {
        let ends = self.picked(slot)?;
        let ([first, second], mode) = (ends, self.tool(slot).to_owned());
        ((first.entity, first.limb) != (second.entity, second.limb) || kind == Kind::Rope)
            .then_some(())?;
        let material = self
            .userinfo(slot, "rope_material")
            .map(|it| format!("{it}.vmt"));
        let material = material
            .filter(|it| kind == Kind::Rope && self.sandbox.vfs.exists(&format!("materials/{it}")));
        let material = material.and_then(|it| self.tables.model(&it).ok());
        let setting = |name: &str, default| {
            self.sandbox
                .number(slot, &format!("{mode}_{name}"), default)
        };
        let longest =
            (first.position.distance(second.position) + setting("addlength", 0.0)).max(0.0);
        let shortest = if setting("rigid", 0.0) == 1.0 {
            longest
        } else {
            0.0
        };
        let at = second.position;
        let (names, link) = match kind {
            Kind::Weld => (["constraints", "Weld"], Link::Weld),
            Kind::Axis => (
                ["constraints", "Axis"],
                Link::Axis {
                    at,
                    along: second.normal,
                },
            ),
            Kind::BallSocket => (["constraints", "BallSocket"], Link::BallSocket(at)),
            Kind::Rope => (
                ["ropeconstraints", "Rope"],
                Link::Rope {
                    ends: [first.position, at],
                    shortest,
                    longest,
                },
            ),
        };
        let look = Look {
            material: material.unwrap_or(0),
            width: setting("width", 2.0).min(100.0),
            color: ["r", "g", "b", "a"].map(|it| setting(&format!("color_{it}"), 255.0) as u8),
        };
        let (pounds, is_ghostly) = (setting("forcelimit", 0.0), setting("nocollide", 0.0) != 0.0);
        let id = self
            .constrain(kind, ends, link, Some(look).filter(|it| it.width > 0.0))
            .ok()?;
        if self.sandbox.builders[slot].tool.operation == PLACING
            && let (Some(body), Some(world)) = (self.sandbox.limb(&first), self.physics())
        {
            world.configure(body, |it| it.motion = Motion::Free);
        }
        self.tune_constraint(id, ends, pounds, is_ghostly);
        let label = format!("#tool.{mode}.name");
        self.sandbox
            .remember(slot, Made::Constraint(id), names, &label);
        Some(())
    }

    fn remove_with_tool(&mut self, aim: &Aim, trigger: Buttons) -> bool {
        if trigger == Buttons::RELOAD {
            return self.remove_constraints(aim.entity, None);
        }
        let mut doomed = std::collections::BTreeSet::from([aim.entity]);
        if let (Some(body), Some(world), Buttons::ATTACK2) =
            (self.sandbox.limb(aim), self.physics(), trigger)
        {
            let joined = world.contraption(body).into_iter();
            doomed.extend(joined.filter_map(|it| Some(world.properties(it)?.owner as usize)));
        }
        doomed
            .into_iter()
            .for_each(|index| self.remove_entity(index));
        true
    }

    /// The first button paints, the second copies the paint to the player's settings, reload resets.
    fn paint(&mut self, slot: usize, index: usize, trigger: Buttons) -> Option<()> {
        let (sandbox, entity) = (&mut self.sandbox, self.entities[index].as_mut()?);
        let prop = |name| sandbox.blueprints.prop(entity, name).ok();
        let props = [
            prop("m_clrRender")?,
            prop("m_nRenderMode")?,
            prop("m_nRenderFX")?,
        ];
        let names = ["r", "g", "b", "a", "mode", "fx"].map(|it| format!("colour_{it}"));
        if trigger == Buttons::ATTACK2 {
            let [color, mode, effect] = props.map(|prop| match entity.values(&prop).next() {
                Some(Value::Int(number)) => number as u32,
                _ => 0,
            });
            let values = color
                .to_le_bytes()
                .into_iter()
                .chain([mode as u8, effect as u8]);
            let lines = names
                .iter()
                .zip(values)
                .map(|(name, value)| format!("{name} {value}"));
            sandbox
                .letters
                .extend(lines.map(|line| (slot, Letter::Command(line))));
            return Some(());
        }
        let mut values = [255.0, 255.0, 255.0, 255.0, 0.0, 0.0];
        for (value, name) in values
            .iter_mut()
            .zip(&names)
            .filter(|_| trigger == Buttons::ATTACK)
        {
            *value = sandbox.number(slot, name, *value);
        }
        let [red, green, blue, alpha, mode, effect] = values;
        let mode = if mode == 0.0 && alpha < 255.0 {
            RENDER_TRANSLUCENT
        } else {
            mode
        };
        // The effects left out are not the tool's to set: one of them makes a ragdoll.
        let effect = Some(effect as i64).filter(|it| matches!(it, 0..=16 | 24));
        entity.set(
            &props[0],
            wire_color([red, green, blue, alpha].map(|it| it as u8)),
        );
        entity.set(&props[1], Value::Int((mode as i64).clamp(0, 9)));
        entity.set(&props[2], Value::Int(effect.unwrap_or(0)));
        Some(())
    }
}
