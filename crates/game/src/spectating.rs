//! What a spectator sees, in each observer mode.

use glam::{Quat, Vec3};

use crate::camera::Viewpoint;
use crate::entities::{Entity, Kind, Pose, Prop};
use crate::{EntityHandle, Game};

const MODE: Prop<u32> = Prop::named("m_iObserverMode");
const TARGET: Prop<EntityHandle> = Prop::named("m_hObserverTarget");
pub(crate) const RAGDOLL: Prop<EntityHandle> = Prop::named("m_hRagdoll");
/// The height of the eyes over a body, or over anything that is no player.
const DEAD_EYE_HEIGHT: f32 = 14.0;
const CHASE_DISTANCE: f32 = 96.0;
/// The death camera backs away from the first at the second's units a second, turning to the killer.
const DEATH_DISTANCE: f32 = 32.0;
const DEATH_SPEED: f32 = 48.0;
const DEATH_TURN_SECONDS: f32 = 3.0;
const FREEZE_DISTANCE: f32 = 96.0;
const FREEZE_SECONDS: f32 = 0.4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Death,
    Freeze,
    Fixed,
    InEye,
    Chase,
    Roaming,
}

impl Mode {
    pub fn of(player: &Entity) -> Option<Self> {
        let all = [
            Self::Death,
            Self::Freeze,
            Self::Fixed,
            Self::InEye,
            Self::Chase,
        ];
        let place = player.get(MODE).checked_sub(1)?;
        Some(all.get(place as usize).copied().unwrap_or(Self::Roaming))
    }
}

/// A mode, and when and where the view was as it began.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Watch {
    mode: Mode,
    since: f64,
    from: Vec3,
}

fn facing(direction: Vec3) -> Vec3 {
    let pitch = (-direction.z).atan2(direction.truncate().length());
    Vec3::new(pitch, direction.y.atan2(direction.x), 0.0).map(f32::to_degrees)
}

impl Game {
    /// Changes the player's own view into a spectator's, if they are one.
    pub(crate) fn spectate(&mut self, view: Viewpoint) -> Option<Viewpoint> {
        let (since, level) = (self.time(), self.level.as_mut()?);
        let mode = level.entities.own().and_then(Mode::of);
        level.eyes.watch.take_if(|it| Some(it.mode) != mode);
        let (mode, from) = (mode?, self.camera.map_or(view.origin, |it| it.origin));
        let watch = *level.eyes.watch.get_or_insert(Watch { mode, since, from });
        let seconds = (since - watch.since).max(0.0) as f32;

        let entities = self.entities()?;
        let own = entities.own()?;
        let target = entities.thing(own.get(TARGET));
        let behind = |origin, angles, distance| Viewpoint {
            origin: self.back_away(origin, angles, distance),
            angles,
            inside: None,
            ..view
        };
        Some(match (mode, target) {
            (Mode::InEye, Some(target)) if !target.props.player.dead => Viewpoint {
                origin: self.eyes_of(target),
                angles: target.eye_angles(),
                fov: self.fov_of(target),
                inside: Some(target.handle),
            },
            (Mode::InEye | Mode::Chase, Some(target)) => {
                let scale = target.props.look.scale.max(1.0);
                behind(
                    self.focus_on(target),
                    view.angles,
                    CHASE_DISTANCE * scale * scale,
                )
            }
            (Mode::Freeze, Some(target)) => {
                let focus = self.focus_on(target);
                let towards = facing((focus - watch.from).with_z(0.0));
                let rest = self.back_away(focus, towards, FREEZE_DISTANCE);
                let part = (seconds / FREEZE_SECONDS).min(1.0);
                Viewpoint {
                    origin: watch.from.lerp(rest, part * part * (3.0 - 2.0 * part)),
                    angles: facing(focus - rest),
                    inside: None,
                    ..view
                }
            }
            (Mode::Death | Mode::Freeze, _) => {
                let focus = self.focus_on(own);
                let killer = target.filter(|it| it.kind == Kind::Player && it.handle != own.handle);
                let angles = killer.map_or(view.angles, |killer| {
                    let [from, to] = [view.angles, facing(self.eyes_of(killer) - focus)]
                        .map(collision::rotation);
                    let rotation = Quat::slerp(from, to, (seconds / DEATH_TURN_SECONDS).min(1.0));
                    Pose {
                        origin: focus,
                        rotation,
                    }
                    .angles()
                    .with_z(0.0)
                });
                behind(
                    focus,
                    angles,
                    (DEATH_DISTANCE + DEATH_SPEED * seconds).min(CHASE_DISTANCE),
                )
            }
            (Mode::Fixed | Mode::Roaming | Mode::InEye | Mode::Chase, _) => view,
        })
    }

    /// The point of an entity that a camera circles: the eyes of the living, or just over a body.
    pub(crate) fn focus_on(&self, target: &Entity) -> Vec3 {
        if target.kind == Kind::Player && !target.props.player.dead {
            return self.eyes_of(target);
        }
        let body = self.entities().and_then(|it| it.thing(target.get(RAGDOLL)));
        body.unwrap_or(target).pose().origin + Vec3::Z * DEAD_EYE_HEIGHT
    }
}
