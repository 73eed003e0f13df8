//! The weapon in front of the player's eyes: its animation, its bob and sway, and its muzzle.

use std::f32::consts::TAU;

use glam::{Vec2, Vec3};
use shm_protocol::scene::Camera;

use super::OWNER;
use crate::effects::Anchor;
use crate::entities::{Kind, Pose, Prop, props};
use crate::{EntityHandle, Game, Viewpoint};

const VIEW_MODELS: Prop<EntityHandle> = Prop::named("m_hViewModel");
/// Of a weapon: which of its owner's three view models shows it, and with which model.
const PLACE: Prop<u32> = Prop::named("m_nViewModelIndex");
const MODEL: Prop<u32> = Prop::named("m_iViewModelIndex");
const WEAPON: Prop<EntityHandle> = Prop::named("m_hWeapon");
const SEQUENCE: Prop<u32> = Prop::named("m_nSequence");
const PLACES: usize = 3;
/// One step at full speed.
const BOB_SECONDS: f32 = 0.45;
const BOB_SPEED: f32 = 320.0;
const SWAY_RATE: f32 = 5.0;
const SWAY_UNITS: f32 = 5.0;

#[derive(Debug, Default)]
pub(super) struct View {
    /// The camera before scripts have moved it.
    eyes: Option<Camera>,
    /// In steps, of which two make a stride.
    steps: f32,
    /// Where it points, which lags behind the eyes.
    facing: Vec3,
    fov: f32,
}

impl Game {
    /// Shakes the player's own view, which their view models follow.
    pub(crate) fn shake_view(&mut self, eyes: Viewpoint) -> Viewpoint {
        let (origin, angles, fov) = (eyes.origin, eyes.angles, eyes.fov);
        let shaken = self.display.shaken(Camera {
            origin,
            angles,
            fov,
        });
        self.weapons.view.eyes = Some(shaken);
        Viewpoint {
            origin: shaken.origin,
            angles: shaken.angles,
            ..eyes
        }
    }

    /// Once a frame: the eyes' place and angles, and the view models'. `scales` are of bob and sway.
    pub fn sway_view_model(&mut self, scales: Vec2) -> Option<[Vec3; 4]> {
        let speed = self
            .own_state()?
            .velocity
            .truncate()
            .length()
            .min(BOB_SPEED);
        let (view, seconds) = (&mut self.weapons.view, self.frame_time.as_secs_f32());
        let Camera { origin, angles, .. } = view.eyes?;
        view.steps = (view.steps + seconds * speed / BOB_SPEED / BOB_SECONDS) % 2.0;
        let wave = |turns: f32| speed * 0.005 * (0.3 + 0.7 * (turns * TAU).sin()) * scales.x;
        let (up, aside) = (wave(view.steps), wave(view.steps / 2.0));
        let rotation = collision::rotation(angles);
        let (forward, right) = (rotation * Vec3::X, rotation * Vec3::NEG_Y);
        let caught_up = 1.0 - (-SWAY_RATE * seconds).exp();
        view.facing = view.facing.lerp(forward, caught_up).normalize_or(forward);
        let lag = (view.facing - forward).clamp_length_max(0.5) * SWAY_UNITS * scales.y;
        let bob = (forward + Vec3::Z) * up * 0.1 + right * aside * 0.8;
        let nod = Vec3::new(-0.4 * up, -0.3 * aside, 0.5 * up);
        Some([origin, angles, origin + bob + lag, angles + nod])
    }

    /// How many degrees wider than usual the player's view is.
    pub fn view_zoom(&self) -> f32 {
        (self.weapons.view.eyes).map_or(0.0, |it| it.fov - self.convars.number("fov_desired"))
    }

    /// `fov` is the one that it is drawn with.
    pub fn place_view_model(&mut self, model: EntityHandle, origin: Vec3, angles: Vec3, fov: f32) {
        self.weapons.view.fov = fov.clamp(1.0, 179.0);
        (self.entities_mut().into_iter())
            .for_each(|it| it.pin(model, Some(Pose::new(origin, angles))));
    }

    /// The player whose view models are shown, if the camera is in one.
    pub fn first_person(&self) -> Option<EntityHandle> {
        let inside = self.entities()?.get(self.viewpoint().inside?)?;
        (inside.kind == Kind::Player && !inside.props.player.dead).then_some(inside.handle)
    }

    fn view_model_of(&self, weapon: EntityHandle) -> Option<EntityHandle> {
        let place = VIEW_MODELS.at(self.prop(weapon, PLACE) as usize);
        Some(
            self.entities()?
                .thing(self.prop(self.prop(weapon, OWNER), place))?
                .handle,
        )
    }

    /// What stands for a weapon on the screen: the view model, for the one in the player's hands.
    pub(crate) fn as_drawn(&self, weapon: EntityHandle) -> EntityHandle {
        let is_in_hand = self.first_person().and_then(|it| self.active_weapon(it)) == Some(weapon);
        self.view_model_of(weapon)
            .filter(|_| is_in_hand)
            .unwrap_or(weapon)
    }

    pub fn is_view_model(&self, entity: EntityHandle) -> bool {
        let entity = self.entities().and_then(|it| it.get(entity));
        entity.is_some_and(|it| it.kind == Kind::ViewModel)
    }

    /// Where a point of an entity appears to be. A view model has a field of view of its own.
    pub fn as_seen(&self, entity: EntityHandle, point: Vec3) -> Vec3 {
        let is_view_model = self.is_view_model(entity);
        let Some(camera) = self
            .camera
            .filter(|_| is_view_model && self.weapons.view.fov > 0.0)
        else {
            return point;
        };
        let [wide, narrow] =
            [camera.fov, self.weapons.view.fov].map(|it| (it / 2.0).to_radians().tan());
        let (forward, sight) = (
            collision::rotation(camera.angles) * Vec3::X,
            point - camera.origin,
        );
        let along = sight.project_onto_normalized(forward);
        camera.origin + along + (sight - along) * wide / narrow
    }

    pub(crate) fn anchor_pose(&mut self, (entity, number): Anchor) -> Option<Pose> {
        let Some(place) = self.attachment(entity, number.into()) else {
            return Some(self.entities()?.get(entity)?.pose());
        };
        let (_, rotation, origin) = place.to_scale_rotation_translation();
        let (origin, rotation) = (self.as_seen(entity, origin), rotation.normalize());
        (origin.is_finite() && rotation.is_finite()).then_some(Pose { origin, rotation })
    }

    /// Where an attachment of a weapon appears to be. The first is its muzzle.
    pub fn muzzle(&mut self, weapon: EntityHandle, attachment: u8) -> Option<Vec3> {
        Some(
            self.anchor_pose((self.as_drawn(weapon), attachment))?
                .origin,
        )
    }

    pub(super) fn hold_in_view(&mut self, weapon: EntityHandle) {
        if let Some(model) = self.view_model_of(weapon) {
            self.set_prop(model, props::MODEL, self.prop(weapon, MODEL));
            self.set_prop(model, WEAPON, weapon);
        }
    }

    /// A weapon's view model, its sequence for an activity, and how long that lasts.
    pub(super) fn weapon_sequence(
        &self,
        weapon: EntityHandle,
        activity: &str,
    ) -> Option<(EntityHandle, usize, f32)> {
        let (handle, entities) = (self.view_model_of(weapon)?, self.entities()?);
        let model = self.models.get(entities.model_of(entities.get(handle)?)?)?;
        let sequence = model.select(activity, self.predicted().map_or(0, |it| it.seed))?;
        Some((
            handle,
            sequence,
            studio::Animator::new(model).duration(sequence),
        ))
    }

    /// Returns how long it lasts, if the view model has it.
    pub fn play_weapon_activity(&mut self, weapon: EntityHandle, activity: &str) -> Option<f32> {
        let (model, sequence, seconds) = self.weapon_sequence(weapon, activity)?;
        self.play_in_view(model, sequence);
        Some(seconds)
    }

    /// A replay does not start it again.
    pub fn play_in_view(&mut self, model: EntityHandle, sequence: usize) {
        self.set_prop(model, SEQUENCE, sequence as u32);
        if self.predicted().is_none_or(|it| it.is_first_time) {
            self.play_sequence(model, sequence);
        }
    }

    /// Each snapshot takes back what was predicted of a view model, so it is read after the replay.
    pub(super) fn follow_view_models(&mut self) {
        for player in [self.local_player(), self.first_person()]
            .into_iter()
            .flatten()
        {
            for place in 0..PLACES {
                self.follow_animation(self.prop(player, VIEW_MODELS.at(place)));
            }
        }
    }

    /// The flashes and spent cases that this frame's animations ask for.
    pub(super) fn follow_animation_events(&mut self) {
        for place in 0..self.animation_events().len() {
            let fired = self.animation_events()[place].clone();
            let event = &fired.event;
            match (event.number, &*event.name) {
                (number @ (5001 | 5011 | 5021 | 5031), _) => {
                    self.muzzle_flash((fired.entity, (number / 10 - 499) as u8), 1.0)
                }
                (21 | 22 | 5003, _) | (_, "AE_MUZZLEFLASH" | "AE_NPC_MUZZLEFLASH") => {
                    self.muzzle_flash(
                        (self.active_weapon(fired.entity).unwrap_or(fired.entity), 1),
                        1.0,
                    );
                }
                (20 | 6001, _) | (_, "AE_CLIENT_EJECT_BRASS") => {
                    if let Some(port) = self.anchor_pose((fired.entity, 2)) {
                        self.eject(port.origin, port.rotation * Vec3::X);
                    }
                }
                _ => {}
            }
        }
    }
}
