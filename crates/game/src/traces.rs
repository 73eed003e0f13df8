//! What is solid in a level, and traces through it.

use collision::catalog::{Body, Catalog};
use collision::{Bounds, Contents, Filter, Form, Solid, Solids, Space, SurfaceFlags, Trace, World};
use formats::surfaces::Surface;
use glam::Vec3;

use crate::entities::{ENTITY_LIMIT, Entities, Entity, Kind, News, Prop, props};
use crate::{EntityHandle, Game};

const SOLID_TYPE: Prop<u32> = Prop::named("m_nSolidType");
const SOLID_FLAGS: Prop<u32> = Prop::named("m_usSolidFlags");
const GROUP: Prop<u32> = Prop::named("m_CollisionGroup");
const MOVE_TYPE: Prop<u32> = Prop::named("movetype");
/// How far an arm or a head may stick out of its owner's box.
const HITBOX_REACH: f32 = 32.0;

/// The entities that can be run into.
#[derive(Debug, Default)]
pub(crate) struct Obstacles {
    /// Where they are drawn, which is where the player aims at them.
    pub shown: Solids,
    /// Where the last snapshot has them, which is nearer to what the server moves the player by.
    pub latest: Solids,
    /// Those with hitboxes that a trace passes, each time anew.
    candidates: Vec<u16>,
}

/// All that can be asked of a trace.
#[derive(Debug, Clone, Copy)]
pub struct Sweep<'a> {
    pub start: Vec3,
    pub end: Vec3,
    pub hull: Bounds,
    pub mask: Contents,
    /// Its `COLLISION_GROUP_*`.
    pub group: u8,
    /// It is passed through, with its owner and all that it owns.
    pub ignore: Option<EntityHandle>,
    pub passes: &'a [EntityHandle],
    pub meets_world: bool,
}

/// How far a trace got. See [`collision::Trace`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Hit {
    pub fraction: f32,
    pub end: Vec3,
    pub normal: Vec3,
    pub start_solid: bool,
    pub all_solid: bool,
    pub fraction_left_solid: f32,
    pub contents: Contents,
    /// The world's for the map; `None` if nothing was hit.
    pub entity: Option<EntityHandle>,
    /// Its number and its bone.
    pub hitbox: Option<(usize, usize)>,
    pub hit_group: i32,
    /// The number of its surface property.
    pub surface: u16,
    pub surface_flags: SurfaceFlags,
}

impl Hit {
    fn new(trace: &Trace<'_>, start: Vec3, entities: Option<&Entities>) -> Self {
        // One that starts in an entity goes no further.
        let mut trace = *trace;
        if trace.started_in != 0 && !trace.all_solid {
            (trace.entity, trace.fraction, trace.end) = (trace.started_in, 0.0, start);
            (trace.normal, trace.contents, trace.surface) = (Vec3::ZERO, Contents::SOLID, None);
        }
        let entity = entities.and_then(|it| it.at(trace.entity.into()));
        Self {
            fraction: trace.fraction,
            end: trace.end,
            normal: trace.normal,
            start_solid: trace.start_solid,
            all_solid: trace.all_solid,
            fraction_left_solid: trace.fraction_left_solid,
            contents: trace.contents,
            entity: (trace.hit()).then(|| entity.map(|it| it.handle).unwrap_or_default()),
            hitbox: None,
            hit_group: 0,
            surface: trace.surface.map_or(0, |it| it.property),
            surface_flags: trace.surface.map_or(SurfaceFlags::empty(), |it| it.flags),
        }
    }
}

fn solid_of(entity: &Entity, model: &str, catalog: &mut Catalog, vfs: &vfs::Vfs) -> Option<Solid> {
    let pose = entity.pose();
    let body = Body {
        model,
        solid_type: entity.get(SOLID_TYPE),
        flags: entity.get(SOLID_FLAGS),
        bounds: Bounds::new(entity.get(props::MINS), entity.get(props::MAXS)),
        move_type: entity.get(MOVE_TYPE),
        is_ragdoll: entity.is("DT_Ragdoll"),
        group: entity.get(GROUP) as u8,
        origin: pose.origin,
        rotation: pose.rotation,
        velocity: entity.props.velocity,
    };
    let mut solid = catalog.solid(&body, |path| vfs.read(path).ok())?;
    let owner = Some(entity.get(props::OWNER)).filter(|it| it.names_a_thing());
    solid.owner = owner.map_or(0, |it| it.index() as u16);
    if body.is_ragdoll || matches!(entity.kind, Kind::Player | Kind::Npc | Kind::NextBot) {
        solid.hitbox_reach = HITBOX_REACH * entity.props.look.scale.max(1.0);
    }
    Some(solid)
}

impl Obstacles {
    /// A child moves with its parent, and no snapshot says so.
    fn place_children(&mut self, entities: &Entities, parent: EntityHandle, budget: &mut usize) {
        for child in entities
            .children(parent)
            .filter(|it| !it.handle.is_client())
        {
            let Some(left) = budget.checked_sub(1) else {
                return;
            };
            *budget = left;
            let pose = entities.networked_pose(child);
            (self.latest).place(child.handle.index() as u16, pose.origin, pose.rotation);
            if entities.ancestors(child).count() < 16 {
                self.place_children(entities, child.handle, budget);
            }
        }
    }
}

impl Game {
    pub(crate) fn follow_solids(&mut self, news: &[(EntityHandle, News)]) {
        for &(handle, _) in news.iter().filter(|it| it.1 != News::Left) {
            self.update_solid(handle);
        }
    }

    /// For a map that comes after its entities.
    pub(crate) fn update_all_solids(&mut self) {
        for index in 1..ENTITY_LIMIT {
            self.entity_at(index)
                .map(|handle| self.update_solid(handle));
        }
    }

    fn update_solid(&mut self, handle: EntityHandle) -> Option<()> {
        let (level, map) = (self.level.as_mut()?, self.map.as_mut()?);
        let index = Some(handle.index()).filter(|it| (1..ENTITY_LIMIT).contains(it))?;
        let (entities, obstacles) = (&level.entities, &mut level.obstacles);
        let entity = entities.at(index).filter(|it| !it.dormant);
        let mut solid = entity.and_then(|entity| {
            let model = entities.model_of(entity).unwrap_or_default();
            solid_of(entity, model, &mut map.catalog, self.models.vfs())
        });
        obstacles.shown.set(index as u16, solid.clone());
        if let (Some(solid), Some(entity)) = (&mut solid, entity) {
            let pose = entities.networked_pose(entity);
            solid.place(pose.origin, pose.rotation);
        }
        obstacles.latest.set(index as u16, solid);
        obstacles.place_children(entities, handle, &mut { ENTITY_LIMIT });
        Some(())
    }

    /// For one that a snapshot has only moved.
    pub(crate) fn shift_solid(&mut self, handle: EntityHandle) -> Option<()> {
        let level = self.level.as_mut()?;
        let (entities, obstacles) = (&level.entities, &mut level.obstacles);
        let pose = entities.networked_pose(entities.get(handle)?);
        (obstacles.latest).place(handle.index() as u16, pose.origin, pose.rotation);
        obstacles.place_children(entities, handle, &mut { ENTITY_LIMIT });
        Some(())
    }

    /// Once a frame, when entities are where they are shown.
    pub(crate) fn move_solids(&mut self) {
        let Some(level) = &mut self.level else {
            return;
        };
        let (entities, obstacles) = (&level.entities, &mut level.obstacles);
        for entity in entities.moved().iter().filter_map(|&it| entities.get(it)) {
            let pose = entity.pose();
            (obstacles.shown).place(entity.handle.index() as u16, pose.origin, pose.rotation);
        }
        obstacles.shown.settle();
        obstacles.latest.settle();
    }

    /// The map, and the entities where they are shown. Offline, only the map is solid.
    pub fn space(&self) -> Space<'_> {
        let level = self.level.as_ref().filter(|it| it.online);
        let world = self.map.as_ref().and_then(|map| map.world.as_ref());
        Space {
            world: world.unwrap_or(World::EMPTY),
            solids: level.map(|level| match level.prediction.is_running {
                true => &level.obstacles.latest,
                false => &level.obstacles.shown,
            }),
            filter: Filter::default(),
        }
    }

    /// Sweeps `hull` up to the first thing in `mask`. With `HITBOX` in it, a ray meets hitboxes.
    pub fn trace(
        &mut self,
        start: Vec3,
        end: Vec3,
        hull: Bounds,
        mask: Contents,
        ignore: Option<EntityHandle>,
    ) -> Hit {
        let (group, passes, meets_world) = (collision::group::NONE, &[], true);
        self.sweep(
            &Sweep {
                start,
                end,
                hull,
                mask,
                group,
                ignore,
                passes,
                meets_world,
            },
            None,
        )
    }

    /// `material` is given the name of what was hit, if that is known.
    pub fn sweep(&mut self, sweep: &Sweep<'_>, material: Option<&mut String>) -> Hit {
        self.spread_news();
        let Sweep {
            start,
            end,
            hull,
            mask,
            ..
        } = *sweep;
        let listed = self
            .level
            .as_mut()
            .map(|it| std::mem::take(&mut it.obstacles.candidates));
        let mut candidates = listed.unwrap_or_default();
        let mut space = self.shown_space(sweep);
        if !sweep.meets_world {
            space.world = World::EMPTY;
        }
        let is_listed = |index: u16, _: &Solid| {
            sweep
                .passes
                .iter()
                .any(|it| it.index() == usize::from(index))
        };
        space.filter.passes = Some(&is_listed);
        let wants_hitboxes = mask.contains(Contents::HITBOX);
        if let Some(solids) = space.solids.filter(|_| hull == Bounds::POINT) {
            solids.along((start, end), hull, |index, solid| {
                let is_jointed = wants_hitboxes || matches!(solid.form, Form::Limbs(_));
                if is_jointed
                    && solid.hitbox_reach > 0.0
                    && space.admits(index, solid, mask)
                    && self.has_hitboxes(index)
                {
                    candidates.push(index);
                }
                1.0
            });
        }
        let passes = |index, solid: &Solid| is_listed(index, solid) || candidates.contains(&index);
        space.filter.passes = Some(&passes);
        let trace = space.trace_hull(start, end, hull, mask);
        if let (Some(name), Some(surface)) = (material, trace.surface) {
            name.clone_from(&surface.material);
        }
        let mut hit = Hit::new(&trace, start, self.entities());
        for index in candidates.drain(..) {
            self.meet_hitboxes(index, sweep, &mut hit);
        }
        if let Some(level) = &mut self.level {
            level.obstacles.candidates = candidates;
        }
        if hit.surface == 0
            && let Some(entity) = hit.entity.filter(|it| it.names_a_thing())
        {
            hit.surface = self.surface_of_model(entity).unwrap_or(0);
        }
        hit
    }

    /// A script's movement meets what the engine's does, and a shot what the player sees.
    fn shown_space(&self, sweep: &Sweep<'_>) -> Space<'_> {
        let mut space = self.space();
        if let Some(level) = self
            .level
            .as_ref()
            .filter(|it| it.online && sweep.hull == Bounds::POINT)
        {
            space.solids = Some(&level.obstacles.shown);
        }
        space.filter.ignore = sweep.ignore.map_or(0, |it| it.index() as u16);
        space.filter.group = sweep.group;
        space
    }

    fn has_hitboxes(&self, index: u16) -> bool {
        let model = self
            .entity_at(index.into())
            .and_then(|it| self.model_of(it));
        model.is_some_and(|it| it.hitbox_sets.iter().any(|set| !set.hitboxes.is_empty()))
    }

    /// Shortens `hit` to an entity's first hitbox, if that is nearer.
    fn meet_hitboxes(&mut self, index: u16, sweep: &Sweep<'_>, hit: &mut Hit) -> Option<()> {
        let entity = self.entity_at(index.into())?;
        let met = self.trace_hitboxes(entity, sweep.start, sweep.end);
        let met = met.filter(|it| it.fraction < hit.fraction)?;
        let bone = self.model_of(entity)?.bones.get(met.bone)?;
        *hit = Hit {
            fraction: met.fraction,
            end: sweep.start.lerp(sweep.end, met.fraction),
            normal: met.normal,
            start_solid: hit.start_solid || met.fraction == 0.0,
            contents: Contents::SOLID | Contents::HITBOX,
            entity: Some(entity),
            hitbox: Some((met.hitbox, met.bone)),
            hit_group: met.group,
            surface: self
                .catalog()?
                .surface_index(&bone.surface_property)
                .unwrap_or(0),
            surface_flags: SurfaceFlags::HITBOX,
            ..*hit
        };
        Some(())
    }

    fn surface_of_model(&self, entity: EntityHandle) -> Option<u16> {
        let catalog = self.catalog()?;
        let named = self.model_of(entity).map(|it| &it.mdl().surface_property);
        let is_player = self.entities()?.get(entity)?.kind == Kind::Player;
        (named
            .and_then(|it| catalog.surface_index(it))
            .filter(|&it| it != 0))
        .or_else(|| catalog.surface_index("flesh").filter(|_| is_player))
    }

    pub fn catalog(&self) -> Option<&Catalog> {
        Some(&self.map.as_ref()?.catalog)
    }

    /// `None` if nothing was hit.
    pub fn surface_property(&self, hit: &Hit) -> Option<&Surface> {
        hit.entity?;
        self.catalog()?.surfaces.all().get(usize::from(hit.surface))
    }
}
