//! Ragdolls that the client simulates: of dead players and NPCs, and those that scripts ask for.

use std::collections::VecDeque;

use glam::Vec3;
use physics::{Layer, Limb, Pose};
use studio::Animator;

use super::debris::Kind;
use super::rigid;
use crate::entities::{self, Entity, PerEntity, Prop, props};
use crate::{EntityHandle, Game};

const CORPSE: &str = "DT_HL2MPRagdoll";
const CORPSE_OF: Prop<EntityHandle> = Prop::named("m_hPlayer");
const CORPSE_ORIGIN: Prop<Vec3> = Prop::named("m_vecRagdollOrigin");
const CORPSE_VELOCITY: Prop<Vec3> = Prop::named("m_vecRagdollVelocity");
/// The blow that killed: an impulse, and the limb that took it.
const FORCE: Prop<Vec3> = Prop::named("m_vecForce");
const FORCE_LIMB: Prop<i32> = Prop::named("m_nForceBone");
const PLAYER_COLOR: Prop<Vec3> = Prop::named("m_PlayerColor");
const FX_RAGDOLL: u8 = 23;
const CLASS: &str = "class C_ClientRagdoll";
/// The stretch of animation that a limb's first velocity is measured over.
const GLIMPSE: f32 = 0.05;
/// The most speed that a blow gives the limb that it strikes. The rest of it goes to the others.
const FASTEST_LIMB: f32 = 400.0;
/// Those that scripts have yet to hear of.
const UNTOLD_LIMIT: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Deaths {
    /// Whom each ragdoll was made from.
    pub owners: PerEntity<EntityHandle>,
    /// The entities that have been replaced by a ragdoll.
    pub fallen: PerEntity<()>,
    untold: VecDeque<[EntityHandle; 2]>,
}

/// How a ragdoll starts.
#[derive(Default)]
struct Fall {
    /// Its pose now, and a [`GLIMPSE`] later.
    poses: Option<[Animator; 2]>,
    velocity: Vec3,
    force: Vec3,
    struck: Option<usize>,
}

impl Fall {
    fn of(entity: &Entity, velocity: Vec3) -> Self {
        let struck = usize::try_from(entity.get(FORCE_LIMB)).ok();
        Self {
            poses: None,
            velocity,
            force: entity.get(FORCE),
            struck,
        }
    }
}

impl Game {
    pub fn is_ragdoll(&self, handle: EntityHandle) -> bool {
        self.level.as_ref().is_some_and(|level| {
            let is_networked = level
                .entities
                .get(handle)
                .is_some_and(|it| it.is("DT_Ragdoll"));
            is_networked || level.physics.deaths.owners.get(handle).is_some()
        })
    }

    /// The player whose corpse it is, or the entity that became it.
    pub fn ragdoll_owner(&self, handle: EntityHandle) -> Option<EntityHandle> {
        let level = self.level.as_ref()?;
        let owner = level
            .entities
            .thing(*level.physics.deaths.owners.get(handle)?);
        owner.map(|it| it.handle)
    }

    /// An entity and the ragdoll that it became, oldest first, once each.
    pub fn take_death(&mut self) -> Option<[EntityHandle; 2]> {
        self.physics()?.deaths.untold.pop_front()
    }

    pub(super) fn follow_death(&mut self, handle: EntityHandle) -> Option<()> {
        let level = self.level.as_mut()?;
        let (entity, deaths) = (level.entities.get(handle)?, &mut level.physics.deaths);
        if entity.props.look.render_fx == FX_RAGDOLL && !entity.dormant {
            let effects = entity.get(props::EFFECTS) | props::NO_DRAW;
            if deaths.fallen.get(handle).is_none() {
                deaths.fallen.insert(handle, ());
                self.become_ragdoll(handle);
            }
            self.entities_mut()?.set(handle, props::EFFECTS, effects);
        } else if entity.raw(CORPSE_OF).is_some() && entity.is(CORPSE) {
            // The class has no scale: ours is gone whenever the server sends it whole.
            let (owner, is_bare) = (entity.get(CORPSE_OF), entity.props.look.scale == 0.0);
            let is_new = deaths.owners.get(handle).is_none();
            if is_bare {
                self.dress_ragdoll(handle, owner);
            }
            if is_new {
                self.lay_corpse(handle, owner);
            }
        } else if deaths.fallen.remove(handle).is_some() {
            let effects = entity.get(props::EFFECTS) & !props::NO_DRAW;
            level.entities.set(handle, props::EFFECTS, effects);
        }
        Some(())
    }

    /// Makes a ragdoll look like its owner, if that is still there.
    fn dress_ragdoll(&mut self, ragdoll: EntityHandle, owner: EntityHandle) -> Option<()> {
        let entities = self.entities_mut()?;
        entities.set(ragdoll, props::SCALE, 1.0);
        entities.set(ragdoll, props::COLOR, u32::MAX);
        let owner = entities.thing(owner)?.clone();
        for prop in [props::COLOR, props::RENDER_MODE, props::SKIN, props::BODY] {
            entities.set(ragdoll, prop, owner.get(prop));
        }
        if let Some(color) = owner.props.player.color {
            entities.set(ragdoll, PLAYER_COLOR, color);
        }
        let material = entities.material_override(&owner)?.to_owned();
        entities.set_text(ragdoll, props::MATERIAL, material.as_bytes());
        Some(())
    }

    fn glimpse(&mut self, handle: EntityHandle) -> Option<[Animator; 2]> {
        self.entities()?.thing(handle).filter(|it| !it.dormant)?;
        let (time, now) = (self.time(), self.bones_of(handle)?.clone());
        let mut later = now.clone();
        later.advance(GLIMPSE, |_| ());
        later.pose(time + f64::from(GLIMPSE));
        Some([now, later])
    }

    fn lay_corpse(&mut self, handle: EntityHandle, owner: EntityHandle) -> Option<()> {
        self.physics()?.deaths.owners.insert(handle, owner);
        let entities = self.entities_mut()?;
        let corpse = entities.get(handle)?;
        let mut fall = Fall::of(corpse, corpse.get(CORPSE_VELOCITY));
        let origin = corpse.get(CORPSE_ORIGIN);
        let player = entities
            .thing(owner)
            .filter(|it| it.pose().origin.distance(origin) < 256.0);
        let (is_near, pose) = (player.is_some(), player.map(Entity::drawn_pose));
        entities.pin(
            handle,
            pose.or(Some(entities::Pose::new(origin, Vec3::ZERO))),
        );
        fall.poses = self.glimpse(owner).filter(|_| is_near);
        self.tell_death(owner, handle);
        self.let_fall(handle, fall)?;
        self.add_debris(handle, Kind::Ragdoll, f32::INFINITY)
    }

    /// A ragdoll of the client's own, in the pose and with the looks of an entity.
    pub fn become_ragdoll(&mut self, owner: EntityHandle) -> Option<EntityHandle> {
        let entities = self.entities()?;
        let entity = entities.thing(owner)?;
        let (pose, mut fall) = (entity.drawn_pose(), Fall::of(entity, entity.props.velocity));
        let model = entities.model_of(entity)?.to_owned();
        fall.poses = self.glimpse(owner);
        let handle = self.add_ragdoll(&model, owner, pose, fall)?;
        self.dress_ragdoll(handle, owner);
        self.add_debris(handle, Kind::Ragdoll, f32::INFINITY);
        self.tell_death(owner, handle);
        Some(handle)
    }

    /// One at the origin, which no budget removes.
    pub fn create_ragdoll(&mut self, model: &str) -> Option<EntityHandle> {
        self.add_ragdoll(
            model,
            EntityHandle::NONE,
            entities::Pose::default(),
            Fall::default(),
        )
    }

    fn add_ragdoll(
        &mut self,
        model: &str,
        owner: EntityHandle,
        pose: entities::Pose,
        fall: Fall,
    ) -> Option<EntityHandle> {
        let handle = self.entities_mut()?.create(CLASS, model)?;
        self.entities_mut()?.place(handle, pose);
        self.physics()?.deaths.owners.insert(handle, owner);
        let fell = self.let_fall(handle, fall);
        if fell.is_none() {
            self.entities_mut()?.remove(handle);
        }
        fell.map(|()| handle)
    }

    fn tell_death(&mut self, owner: EntityHandle, ragdoll: EntityHandle) -> Option<()> {
        let untold = &mut self.physics()?.deaths.untold;
        untold.truncate(UNTOLD_LIMIT - 1);
        untold.push_back([owner, ragdoll]);
        Some(())
    }

    /// One that cannot fall is hidden, for it would stand there.
    fn let_fall(&mut self, handle: EntityHandle, fall: Fall) -> Option<()> {
        let fell = self.add_limbs(handle, fall);
        if fell.is_none() {
            self.entities_mut()?
                .set(handle, props::EFFECTS, props::NO_DRAW);
        }
        fell
    }

    fn add_limbs(&mut self, handle: EntityHandle, fall: Fall) -> Option<()> {
        let model = self.physics_model_of(handle)?;
        let entities = self.entities()?;
        let entity = entities.get(handle)?;
        let (place, name) = (rigid(entity.pose()), entities.model_of(entity)?);
        let own = self.models.get(name);
        let is_alike = |it: &[Animator; 2]| {
            own.as_ref()
                .is_some_and(|own| own.name == it[0].model().name)
        };
        let poses = fall.poses.filter(is_alike).or_else(|| self.glimpse(handle));
        let pose = |limb: &Limb, when: usize| {
            let bone = poses
                .as_ref()
                .and_then(|it| it[when].bone_to_world(limb.bone?));
            bone.map(Pose::from)
                .filter(|it| it.is_sound())
                .unwrap_or(place * limb.rest)
        };
        self.make_room(model.limbs.len());
        let world = self.need_bodies()?;
        let adjust =
            |it: &mut physics::Properties| (it.layer, it.owner) = (Layer::Debris, handle.0);
        let bodies = world.add_model(&model, |limb| pose(limb, 0), adjust)?;

        let mass = |body| world.properties(body).map_or(1.0, |it| it.mass);
        let struck = fall.struck.and_then(|limb| bodies.get(limb).copied());
        let direct = struck.map_or(Vec3::ZERO, |it| {
            fall.force.clamp_length_max(mass(it) * FASTEST_LIMB)
        });
        let shared = (fall.force - direct) / bodies.iter().copied().map(mass).sum::<f32>();
        for (limb, &body) in model.limbs.iter().zip(&bodies) {
            world.steer(body, pose(limb, 1), GLIMPSE);
            let state = world.state(body)?;
            world.set_velocity(body, state.velocity + fall.velocity + shared, state.spin);
        }
        struck.inspect(|&body| world.push(body, direct, None));
        self.keep_bodies(handle, bodies, Some(model))?;
        self.show_object(handle);
        Some(())
    }
}
