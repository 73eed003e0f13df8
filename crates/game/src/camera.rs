//! Where the player sees from: their eyes, a seat, behind them, or a camera that the server chose.

use collision::movement::{PlayerState, Settings};
use collision::{Bounds, mask};
use glam::Vec3;
use shm_protocol::scene::Camera;
use shm_protocol::sound::ToAudio;

use crate::entities::{Entity, Kind, Prop, props, sane};
use crate::own_player::VEHICLE;
use crate::spectating::Watch;
use crate::{EntityHandle, Game, MovementCue, Scripts};

const VIEW_ENTITY: Prop<EntityHandle> = Prop::named("m_hViewEntity");
/// Zero is the player's own choice.
const FOV: Prop<f32> = Prop::named("m_iFOV");
const FOV_START: Prop<f32> = Prop::named("m_iFOVStart");
const FOV_TIME: Prop<f64> = Prop::named("m_flFOVTime");
const FOV_SECONDS: Prop<f32> = Prop::named("m_flFOVRate");
/// Where Garry's Mod keeps a vehicle's third-person switch and distance.
const VEHICLE_THIRD_PERSON: Prop<bool> = Prop::named("m_GMOD_bool").at(3);
const VEHICLE_DISTANCE: Prop<f32> = Prop::named("m_GMOD_float").at(3);
const VEHICLE_LEAST_SIZE: f32 = 100.0;
/// For a seat whose model does not say.
const SEATED_EYES: Vec3 = Vec3::new(0.0, 0.0, 40.0);
/// The camera keeps this far from walls.
const LENS: Bounds = Bounds::new(Vec3::splat(-6.0), Vec3::splat(6.0));
/// Units a second at which the view catches up after a step.
const STAIR_SPEED: f32 = 150.0;

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Viewpoint {
    pub origin: Vec3,
    pub angles: Vec3,
    /// Horizontal, in degrees, on a 4:3 screen.
    pub fov: f32,
    /// The entity that is not drawn. It is not the player's own in third person.
    pub inside: Option<EntityHandle>,
}

/// What the view remembers from frame to frame.
#[derive(Debug, Default)]
pub(crate) struct Eyes {
    pub viewpoint: Viewpoint,
    pub is_third_person: bool,
    pub watch: Option<Watch>,
    /// The height of the feet as the view has it, while they are on the ground.
    stair: Option<f32>,
}

impl Game {
    /// That of the last frame.
    pub fn viewpoint(&self) -> Viewpoint {
        (self.level.as_ref()).map_or_else(Viewpoint::default, |level| level.eyes.viewpoint)
    }

    /// Whether the player sees through their own eyes.
    pub fn is_first_person(&self) -> bool {
        self.viewpoint()
            .inside
            .is_some_and(|it| Some(it) == self.local_player())
    }

    /// The entity that the server has the player see through; usually their own.
    pub fn view_entity(&self) -> Option<EntityHandle> {
        let level = self.level.as_ref()?;
        let (entities, own) = (&level.entities, level.entities.own()?);
        let told = (level.networked.view_entity).and_then(|it| entities.at(it.into()));
        let told = told.filter(|it| it.handle.names_a_thing());
        Some(
            entities
                .thing(own.get(VIEW_ENTITY))
                .or(told)
                .unwrap_or(own)
                .handle,
        )
    }

    pub(crate) fn place_camera(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        let own = self.local_player();
        let mut view = match self.move_camera() {
            Some(origin) => self.shake_view(Viewpoint {
                origin,
                angles: self.controls.angles(),
                fov: self.convars.number("fov_desired"),
                inside: own.filter(|_| self.replay_is_first_person()),
            }),
            None => self.scripted_view(scripts)?,
        };
        (view.origin, view.angles) = (view.origin.map(sane), view.angles.map(sane));
        view.fov = sane(view.fov).clamp(0.1, 179.0);
        let level = self.level.as_mut()?;
        level.eyes.viewpoint = view;
        level
            .entities
            .put_camera_in(view.inside.map_or(0, EntityHandle::index));
        let Viewpoint {
            origin,
            angles,
            fov,
            ..
        } = view;
        self.camera = Some(Camera {
            origin,
            angles,
            fov,
        });
        self.outbox.audio.push(ToAudio::Listener { origin, angles });
        Some(())
    }

    fn replay_is_first_person(&self) -> bool {
        (self.entities()).is_some_and(|it| it.own().is_some_and(|own| it.holds_camera(own)))
    }

    fn scripted_view(&mut self, scripts: &mut impl Scripts) -> Option<Viewpoint> {
        let view = self.own_view()?;
        let view = self.spectate(view).unwrap_or(view);
        self.exchange.view = self.shake_view(self.through_view_entity().unwrap_or(view));
        let is_scripted = self.ask(MovementCue::View, scripts);
        let view = self.exchange.view;
        // A gamemode's view sees to vehicles by itself.
        let seat = self.vehicle_distance().filter(|_| !is_scripted);
        let chosen = || self.convars.number("cam_idealdist");
        let distance = seat.or(self.level.as_ref()?.eyes.is_third_person.then(chosen));
        Some(
            match distance.filter(|_| view.inside == self.local_player()) {
                Some(distance) => Viewpoint {
                    origin: self.back_away(view.origin, view.angles, distance),
                    inside: None,
                    ..view
                },
                None => view,
            },
        )
    }

    fn own_view(&mut self) -> Option<Viewpoint> {
        if let Some(vehicle) = self.entities()?.own().map(|it| it.get(VEHICLE)) {
            self.bones_of(vehicle);
        }
        let ([feet, eyes], angles) = (self.own_place()?, self.own_eye_angles());
        let own = self.entities()?.own();
        let fov = own.map_or(self.convars.number("fov_desired"), |it| self.fov_of(it));
        let corpse = own
            .filter(|it| it.props.player.dead)
            .map(|it| self.focus_on(it));
        let (inside, part) = (own.map(|it| it.handle), self.tick_progress());

        let level = self.level.as_mut()?;
        let (prediction, step) = (&level.prediction, level.settings.step_height.abs());
        let is_walking = prediction.player.on_ground && !prediction.is_carried();
        let reach = STAIR_SPEED * self.frame_time.as_secs_f32();
        let behind = level.eyes.stair.map_or(0.0, |it| it - feet.z);
        let behind = (behind - behind.clamp(-reach, reach)).clamp(-step, step);
        level.eyes.stair = is_walking.then_some(feet.z + behind);
        Some(Viewpoint {
            origin: corpse.unwrap_or(eyes + Vec3::Z * behind * f32::from(is_walking)),
            angles: angles + prediction.shown_punch(part),
            fov,
            inside,
        })
    }

    fn through_view_entity(&self) -> Option<Viewpoint> {
        let handle = self
            .view_entity()
            .filter(|&it| Some(it) != self.local_player())?;
        let (entities, inside) = (self.entities()?, Some(handle));
        let camera = entities.get(handle)?;
        let (origin, angles) = (self.eyes_of(camera), camera.eye_angles());
        Some(Viewpoint {
            origin,
            angles,
            fov: self.fov_of(entities.own()?),
            inside,
        })
    }

    /// How far behind the driver's eyes the camera is, in third person.
    fn vehicle_distance(&self) -> Option<f32> {
        let entities = self.entities()?;
        let vehicle = entities.thing(entities.own()?.get(VEHICLE))?;
        let size = vehicle.get(props::MINS).distance(vehicle.get(props::MAXS));
        let distance = size.max(VEHICLE_LEAST_SIZE) * (1.0 + vehicle.get(VEHICLE_DISTANCE));
        vehicle.get(VEHICLE_THIRD_PERSON).then_some(distance)
    }

    /// As far behind `origin` as the map allows, up to `distance`.
    pub(crate) fn back_away(&self, origin: Vec3, angles: Vec3, distance: f32) -> Vec3 {
        let end = origin - collision::rotation(angles) * Vec3::X * distance;
        let brushes = mask::SOLID - collision::Contents::MONSTER;
        self.space().trace_hull(origin, end, LENS, brushes).end
    }

    /// Where the driver's eyes are in a vehicle as it is shown.
    pub fn seat_eyes(&self, vehicle: &Entity) -> Vec3 {
        let marked = self.animator(vehicle.handle).and_then(|it| {
            let eyes = it.attachment(it.model().attachment("vehicle_driver_eyes")?)?;
            Some(
                it.transform
                    .inverse()
                    .transform_point3(eyes.translation.into()),
            )
        });
        let eyes = marked.filter(|it| it.is_finite());
        vehicle.pose().point(eyes.unwrap_or(SEATED_EYES))
    }

    /// Those of a player as the snapshots have them. Anything else sees from its origin.
    pub(crate) fn eyes_of(&self, entity: &Entity) -> Vec3 {
        if let Some(vehicle) = self.entities().and_then(|it| it.thing(entity.get(VEHICLE))) {
            return self.seat_eyes(vehicle);
        }
        let (player, mut stance) = (&entity.props.player, PlayerState::default());
        stance.ducked = player.ducked || player.flags & PlayerState::FLAG_DUCKING != 0;
        let height = match player.eye_height {
            0.0 if entity.kind == Kind::Player => stance.eye_height(&Settings::SANDBOX),
            height => height,
        };
        entity.pose().origin + Vec3::Z * height
    }

    /// A player's field of view, which glides to a new value.
    pub fn fov_of(&self, player: &Entity) -> f32 {
        let usual = self.convars.number("fov_desired");
        let [from, to] =
            [FOV_START, FOV].map(|it| Some(player.get(it)).filter(|&it| it > 0.0).unwrap_or(usual));
        let seconds = player.get(FOV_SECONDS);
        let is_gliding = seconds > 0.0 && Some(player.handle) == self.local_player();
        let passed = (self.own_time() - player.get(FOV_TIME)) as f32;
        let part = if is_gliding {
            (passed / seconds).clamp(0.0, 1.0)
        } else {
            1.0
        };
        from + (to - from) * part * part * (3.0 - 2.0 * part)
    }

    /// The player's own clock, between commands too.
    fn own_time(&self) -> f64 {
        let Some(level) = &self.level else {
            return 0.0;
        };
        let part = self.tick_progress() * f32::from(!level.prediction.is_running);
        level.prediction.latest.time + f64::from(part * level.about.tick_interval)
    }

    /// Has a player's field of view glide to `fov`; 0 is their own choice.
    pub fn set_fov(&mut self, player: EntityHandle, fov: f32, seconds: f32) -> Option<()> {
        let (start, time) = (self.fov_of(self.entities()?.get(player)?), self.own_time());
        let entities = self.entities_mut()?;
        entities.set(player, FOV_START, start);
        entities.set(player, FOV, fov);
        entities.set(player, FOV_TIME, time);
        entities.set(player, FOV_SECONDS, seconds);
        Some(())
    }

    /// Runs `thirdperson` or `firstperson`.
    pub(crate) fn choose_person(&mut self, is_third: bool) {
        let Some(level) = &mut self.level else {
            return;
        };
        let allows = |name| {
            level
                .networked
                .convars
                .get(name)
                .is_some_and(|it| it == "1")
        };
        if !is_third || !level.online || ["sv_cheats", "sv_allowcslua"].into_iter().any(allows) {
            level.eyes.is_third_person = is_third;
        } else {
            self.print("thirdperson needs a server with sv_cheats 1".to_owned());
        }
    }
}
