//! One entity: its props, and where it is shown.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use shm_protocol::feed::Scalar;

use super::history::{History, Pose};
use super::{Class, EntityHandle, Key, Kind, Props, Values, props};
use crate::controls::signed_angles;

const SMALLEST_SCALE: f32 = 1.0e-4;

/// It derefs to its [`Values`], which give any prop by name.
#[derive(Debug, Clone)]
pub struct Entity {
    pub handle: EntityHandle,
    pub kind: Kind,
    pub props: Props,
    /// Out of the server's view, and no longer updated.
    pub dormant: bool,
    /// A script's further transform of its model.
    pub matrix: Option<Box<Affine3A>>,
    /// The level of detail that a script has chosen.
    pub(super) lod: Option<u8>,
    /// What a script says that it draws within, in its own space.
    pub render_bounds: Option<(Vec3, Vec3)>,
    pub(super) class: Arc<Class>,
    pub(super) values: Values,
    /// In its parent's space.
    pub(super) history: History,
    /// Where a player looks.
    pub(super) gaze: Option<Box<History>>,
    pub(super) pose: Pose,
    pub(super) pin: Option<Pose>,
    pub(super) turn: Option<Quat>,
    pub(super) render_origin: Option<Vec3>,
    pub(super) render_angles: Option<Vec3>,
    /// The attachment or bone that it hangs from, in its parent's space.
    pub(super) mount: Pose,
    /// The index under which it is filed as a child.
    pub(super) filed_under: Option<u16>,
    pub(crate) is_scripted: bool,
    /// A keyframe has begun, and not yet said that it still exists.
    pub(super) is_in_doubt: bool,
    pub(super) is_in_news: bool,
    /// The last frame whose list of moved entities has it.
    pub(super) moved_in: u64,
}

impl std::ops::Deref for Entity {
    type Target = Values;

    fn deref(&self) -> &Values {
        &self.values
    }
}

impl Entity {
    pub(super) fn new(handle: EntityHandle, class: Arc<Class>) -> Self {
        Self {
            handle,
            kind: class.kind,
            props: Props::default(),
            dormant: false,
            matrix: None,
            lod: None,
            render_bounds: None,
            gaze: (class.kind == Kind::Player).then(Box::default),
            class,
            values: Values::default(),
            history: History::default(),
            pose: Pose::default(),
            pin: None,
            turn: None,
            render_origin: None,
            render_angles: None,
            mount: Pose::default(),
            filed_under: None,
            is_scripted: false,
            is_in_doubt: false,
            is_in_news: false,
            moved_in: u64::MAX,
        }
    }

    /// Whether its class has props that this send table declares.
    pub fn is(&self, table: &str) -> bool {
        self.class.has(table)
    }

    /// `CPhysicsProp`. Empty for the client's own.
    pub fn server_class(&self) -> &str {
        &self.class.name
    }

    /// Where it is shown, in the world.
    pub fn pose(&self) -> Pose {
        self.pose
    }

    /// The same in its parent's space.
    pub fn local_pose(&self) -> Pose {
        self.history.pose
    }

    /// Where its model is. A player's body need not face where they look.
    pub fn drawn_pose(&self) -> Pose {
        Pose {
            rotation: self.turn.unwrap_or(self.pose.rotation),
            ..self.pose
        }
    }

    /// Those of [`Self::pose`], and exactly those that were set where it can tell.
    pub fn angles(&self) -> Vec3 {
        let is_plain = self.filed_under.is_none() && self.pin.is_none() && self.gaze.is_none();
        match self.render_angles {
            Some(angles) => angles,
            None if is_plain => self.local_angles(),
            None => self.pose.angles(),
        }
    }

    /// The same in its parent's space.
    pub fn local_angles(&self) -> Vec3 {
        match self.gaze.is_none() && self.history.is_at_rest() {
            true => signed_angles(self.props.angles),
            false => self.history.pose.angles(),
        }
    }

    /// Brush entities have none. A script's zero is as good as invisible.
    pub fn scale(&self) -> f32 {
        match self.props.look.scale {
            0.0 if self.raw(props::SCALE).is_none() => 1.0,
            scale => scale.abs().max(SMALLEST_SCALE),
        }
    }

    /// A player's, as interpolated. Anything else looks where it faces.
    pub fn eye_angles(&self) -> Vec3 {
        match &self.gaze {
            Some(gaze) if gaze.is_at_rest() => signed_angles(self.props.player.eye_angles),
            Some(gaze) => gaze.pose.angles().with_z(0.0),
            None => self.angles(),
        }
    }

    pub fn has_effect(&self, effect: u32) -> bool {
        self.props.look.effects & effect != 0
    }

    /// Where its props put it, in its parent's space.
    pub(super) fn stated_pose(&self) -> Pose {
        let angles = match self.kind {
            // The eyes' angles are the world's, and the body sits as its seat does.
            Kind::Player if self.props.parent.names_a_thing() => Vec3::ZERO,
            Kind::Player => Vec3::Y * self.props.player.eye_angles.y,
            _ => self.props.angles,
        };
        Pose::new(self.props.origin, angles)
    }

    pub(super) fn stated_gaze(&self) -> Pose {
        Pose::new(Vec3::ZERO, self.props.player.eye_angles)
    }

    /// Puts it where its props say, with no glide.
    pub(super) fn jump(&mut self) {
        self.history = History::at_rest(self.stated_pose());
        let gaze = History::at_rest(self.stated_gaze());
        self.gaze
            .iter_mut()
            .for_each(|it| it.as_mut().clone_from(&gaze));
    }

    /// Returns what was there.
    pub(super) fn write(&mut self, key: Key, value: Option<Scalar>) -> Option<Scalar> {
        let before = self.values.replace(key, value);
        if let Some(setter) = props::setter(key) {
            setter.apply(&mut self.props, &self.values, key);
        }
        before
    }
}
