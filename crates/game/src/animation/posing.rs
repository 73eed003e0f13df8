//! When entities are posed: by their importance in each frame, and at once for whoever asks.

use collision::{Bounds, World, mask};
use glam::{Affine3A, Vec3};
use studio::{Animator, Ground, Rate, Viewer};

use super::{AnimationCue, State, transform};
use crate::entities::{Entities, Entity, Mount, Pose, Prop, props};
use crate::{EntityHandle, Game, Lens, Scripts};

/// How many models may be merged onto each other in a row. A circle of them ends here too.
const MERGE_LIMIT: usize = 8;
/// For how long a guest keeps animating what its scripts have drawn or read.
const READ_SECONDS: f64 = 1.0;
const VIEWER_LIMIT: usize = 16;
const SKY_ORIGIN: Prop<Vec3> = Prop::named("m_skybox3d.origin");
const SKY_SCALE: Prop<f32> = Prop::named("m_skybox3d.scale");

/// Lists whose memory is used again in each frame.
#[derive(Debug, Default)]
pub(super) struct Room {
    batch: Vec<(EntityHandle, Box<State>)>,
    posed: Vec<EntityHandle>,
    children: Vec<EntityHandle>,
    sizes: Vec<f32>,
}

struct Floor<'a>(&'a World);

impl Ground for Floor<'_> {
    fn land(&self, from: Vec3, to: Vec3, radius: f32) -> Option<(Vec3, Vec3)> {
        let pad = Bounds::new(Vec3::new(-radius, -radius, 0.0), Vec3::splat(radius));
        let trace = self.0.trace_hull(from, to, pad, mask::PLAYER_SOLID);
        (trace.hit() && !trace.start_solid).then_some((trace.end, trace.normal))
    }
}

pub(super) fn is_merged(entity: &Entity) -> bool {
    entity.has_effect(props::BONE_MERGE) && entity.props.parent.names_a_thing()
}

fn bears_children(entities: &Entities, entity: &Entity) -> bool {
    entities
        .children(entity.handle)
        .any(|it| it.mount().is_some())
}

/// How often an entity's pose is wanted. `None` if nothing that is shown depends on it.
fn rate(
    entities: &Entities,
    entity: &Entity,
    animator: &Animator,
    viewers: Option<&[Viewer]>,
) -> Option<Rate> {
    let is_shown = |it: &Entity| entities.hidden(it).is_none();
    let children = || entities.children(entity.handle);
    if bears_children(entities, entity) {
        return Some(Rate::Full);
    }
    if !is_shown(entity) && !children().any(|it| is_merged(it) && is_shown(it)) {
        return None;
    }
    let (center, radius) = animator.sphere();
    let rates = viewers.map(|all| all.iter().map(|it| it.rate(center, radius)));
    Some(rates.and_then(Iterator::max).unwrap_or(Rate::Full))
}

fn viewer(lens: Lens, origin: Vec3) -> Viewer {
    let forward = collision::rotation(lens.camera.angles) * Vec3::X;
    Viewer::new(origin, forward, lens.fov(), lens.aspect())
}

impl State {
    fn note_pose(&mut self, handle: EntityHandle, unsent: &mut Vec<EntityHandle>) {
        (self.is_stale, self.is_unheard) = (false, self.is_watched);
        self.note_bones(handle, unsent);
    }

    fn note_bones(&mut self, handle: EntityHandle, unsent: &mut Vec<EntityHandle>) {
        self.version = self.version.wrapping_add(1);
        if !std::mem::replace(&mut self.is_unsent, true) {
            unsent.push(handle);
        }
    }
}

impl Game {
    /// Has what a camera sees animated in the next frame, or what it would see from `elsewhere`.
    pub(crate) fn animate_for(&mut self, lens: Lens, elsewhere: Option<Vec3>) {
        if elsewhere.is_some() || Some(lens.camera) != self.camera || self.scene.is_camera_pushed()
        {
            self.add_viewer(viewer(lens, elsewhere.unwrap_or(lens.camera.origin)));
        }
    }

    fn add_viewer(&mut self, viewer: Viewer) {
        if let Some(viewers) = self.animations().map(|it| &mut it.viewers)
            && !viewers.contains(&viewer)
        {
            viewers.truncate(VIEWER_LIMIT);
            viewers.insert(0, viewer);
        }
    }

    /// The small twin of the player's camera in the 3D sky.
    pub(crate) fn sky_viewer(&self) -> Option<Viewer> {
        let (lens, own) = (self.main_lens(), self.entities()?.own()?);
        let scale = Some(own.get(SKY_SCALE)).filter(|&it| it > 0.0)?;
        Some(viewer(
            lens,
            own.get(SKY_ORIGIN) + lens.camera.origin / scale,
        ))
    }

    pub(super) fn pose_entities(&mut self, scripts: &mut impl Scripts) -> Option<()> {
        let lens = self.main_lens();
        let own = [Some(viewer(lens, lens.camera.origin)), self.sky_viewer()];
        own.into_iter().flatten().for_each(|it| self.add_viewer(it));
        let mut room = std::mem::take(&mut self.animations()?.room);
        self.pose_those_due(&mut room);
        // Scripts bend an entity's bones before others merge onto them or hang from them.
        for _ in 0..MERGE_LIMIT {
            for handle in room.posed.drain(..) {
                self.bring_up_to_date(handle, 0);
                if self.take_unheard(handle) {
                    self.cue_animation(AnimationCue::Bones(handle), scripts);
                }
                let entities = self.entities()?;
                let worn = entities.children(handle).filter(|it| is_merged(it));
                room.children.extend(
                    worn.filter(|it| entities.hidden(it).is_none())
                        .map(|it| it.handle),
                );
            }
            std::mem::swap(&mut room.posed, &mut room.children);
        }
        room.posed.clear();
        self.hang_children(&mut room.children);
        while let Some(handle) = self.animations()?.unsent.pop() {
            self.send_pose(handle);
        }
        let animations = self.animations()?;
        animations.viewers.clear();
        animations.room = room;
        Some(())
    }

    /// Lists them in `room.posed`, and lets those sleep that have nothing more to do.
    fn pose_those_due(&mut self, room: &mut Room) -> Option<()> {
        let (eye, budget) = (
            self.main_lens().camera.origin,
            self.convars.number("r_animation_budget") as usize,
        );
        let level = self.level.as_mut()?;
        let (attention, mut crowd) = (&level.attention, 0);
        let (entities, animations, time) = (
            &level.entities,
            &mut level.animations,
            level.timeline.time(),
        );
        let viewers = self
            .convars
            .is_on("r_interest")
            .then_some(&animations.viewers[..]);
        animations.awake.retain(|&handle| {
            let Some((state, entity)) = animations.states.get_mut(handle).zip(entities.get(handle))
            else {
                return false;
            };
            state.animator.transform = transform(entity);
            let mut rate = rate(entities, entity, &state.animator, viewers);
            let is_lively = !state.animator.model().is_static && !is_merged(entity);
            crowd += usize::from(is_lively && rate.is_some());
            if animations.is_crowded
                && is_lively
                && rate > Some(Rate::Never)
                && !bears_children(entities, entity)
            {
                let (center, radius) = state.animator.sphere();
                let size = radius / center.distance(eye);
                let is_optional = !attention.insists_on(center, radius);
                let is_wanted = state.is_watched || (time - state.read_at).abs() < READ_SECONDS;
                let is_unshown = animations.is_guests && !handle.is_client() && !is_wanted;
                if is_unshown || is_optional && attention.is_walled_off(center, radius) {
                    rate = Some(Rate::Never);
                } else if rate == Some(Rate::Full) {
                    room.sizes.push(size);
                    rate = rate
                        .filter(|_| size >= animations.least_size)
                        .or(Some(Rate::Reduced));
                }
            }
            state.rate = rate;
            let is_due = state.is_stale
                && rate.is_some_and(|it| state.animator.is_due(it, time, handle.index()));
            let is_waiting = state.is_stale && rate.is_some();
            let is_alive = state.body.is_some() || state.is_watched || state.animator.is_restless();
            state.is_awake = !entity.dormant
                && (is_waiting || is_alive || state.stated.is_busy(&state.animator));
            let is_awake = state.is_awake;
            if is_due {
                room.posed.push(handle);
                let alone = (!is_merged(entity)).then(|| animations.states.remove(handle));
                room.batch
                    .extend(alone.flatten().map(|state| (handle, state)));
            }
            is_awake
        });
        animations.is_crowded = viewers.is_some() && crowd > budget;
        animations.least_size = match room.sizes.len().checked_sub(budget) {
            Some(_) if budget == 0 => f32::INFINITY,
            // A little less, or one that shrinks would lose its place in every frame.
            Some(surplus @ 1..) => {
                *room.sizes.select_nth_unstable_by(surplus, f32::total_cmp).1 * 0.99
            }
            _ => 0.0,
        };
        room.sizes.clear();
        let floor = self
            .map
            .as_ref()
            .and_then(|map| map.world.as_ref())
            .map(Floor);
        let ground = floor.as_ref().map(|it| it as &dyn Ground);
        studio::pose_all(&mut room.batch, |it| Some(&mut it.1.animator), ground, time);
        for (handle, mut state) in room.batch.drain(..) {
            state.merged_with = None;
            state.note_pose(handle, &mut animations.unsent);
            animations.states.insert(handle, state);
        }
        Some(())
    }

    /// Poses an entity, and first what it is merged onto, where that is needed. Gives its version.
    fn bring_up_to_date(&mut self, handle: EntityHandle, depth: usize) -> Option<u32> {
        self.dress(handle);
        let entity = self.entities()?.get(handle)?;
        let parent = (is_merged(entity) && depth < MERGE_LIMIT).then_some(entity.props.parent);
        let merge = parent.and_then(|it| Some((it, self.bring_up_to_date(it, depth + 1)?)));
        let level = self.level.as_mut()?;
        let (states, to_world) = (
            &mut level.animations.states,
            transform(level.entities.get(handle)?),
        );
        let state = states.get_mut(handle)?;
        let has_moved = std::mem::replace(&mut state.animator.transform, to_world) != to_world;
        if state.is_held
            || !state.is_stale
                && state.merged_with == merge
                && !(has_moved && state.animator.is_ragdoll())
        {
            return Some(state.version);
        }
        let mut state = states.remove(handle)?;
        let parent = merge.and_then(|it| states.get(it.0)).map(|it| &it.animator);
        let floor = self
            .map
            .as_ref()
            .and_then(|map| map.world.as_ref())
            .map(Floor);
        let ground = floor.as_ref().map(|it| it as &dyn Ground);
        state
            .animator
            .pose_among(parent, ground, level.timeline.time());
        state.merged_with = merge;
        state.note_pose(handle, &mut level.animations.unsent);
        Some(states.insert(handle, state).version)
    }

    /// Tells each child that hangs from a bone or an attachment where that is.
    fn hang_children(&mut self, children: &mut Vec<EntityHandle>) -> Option<()> {
        children.extend(self.entities()?.mounts().map(|it| it.0));
        while let Some(child) = children.pop() {
            self.hang(child);
        }
        Some(())
    }

    /// Does so for one child now.
    pub fn hang(&mut self, child: EntityHandle) -> Option<()> {
        let entity = self.entities()?.get(child)?;
        let (parent, mount) = (entity.props.parent, entity.mount()?);
        self.bring_up_to_date(parent, 0)?;
        let animator = self.animator(parent)?;
        let to_world = match mount {
            Mount::Attachment(number) => animator.attachment(usize::from(number) - 1),
            Mount::Bone(bone) => animator.bone_to_world(bone.into()),
        };
        let (_, rotation, origin) = to_world?.to_scale_rotation_translation();
        let entities = self.entities_mut()?;
        let wanted = Pose {
            origin,
            rotation: rotation.normalize(),
        };
        let now = entities.space(entities.get(child)?);
        if !now.origin.abs_diff_eq(origin, 1e-2)
            || now.rotation.dot(wanted.rotation).abs() < 0.999_999_5
        {
            entities.set_mount(child, entities.get(parent)?.drawn_pose().inverse() * wanted);
        }
        Some(())
    }

    pub(crate) fn send_pose(&mut self, handle: EntityHandle) -> Option<()> {
        let state = self.level.as_mut()?.animations.states.get_mut(handle)?;
        let animator = &state.animator;
        state.is_touched |= !animator.manipulations.is_empty();
        if std::mem::take(&mut state.is_unsent) && (state.is_touched || !animator.model().is_static)
        {
            let (flexes, gaze) = (animator.flex_weights(), animator.eye_target());
            self.scene
                .pose(handle.index(), animator.skinning(), flexes, gaze);
        }
        Some(())
    }

    /// An entity's animator with its bones up to date, whatever its importance. The scene has them.
    pub fn posed(&mut self, handle: EntityHandle) -> Option<&Animator> {
        self.bones_of(handle)?;
        self.send_pose(handle);
        self.animator(handle)
    }

    /// The same for one who only reads bones.
    pub fn bones_of(&mut self, handle: EntityHandle) -> Option<&Animator> {
        self.bring_up_to_date(handle, 0)?;
        let level = self.level.as_mut()?;
        let state = level.animations.states.get_mut(handle)?;
        state.read_at = level.timeline.time();
        Some(&state.animator)
    }

    /// Whether scripts are to hear of each new pose of an entity.
    pub fn watch_bones(&mut self, handle: EntityHandle, is_watched: bool) -> Option<()> {
        self.animator_mut(handle)?;
        self.animations()?.states.get_mut(handle)?.is_watched = is_watched;
        Some(())
    }

    /// Keeps an entity's pose while scripts bend it. What else they change shows in its next one.
    pub fn hold_bones(&mut self, handle: EntityHandle, is_held: bool) -> Option<()> {
        let state = self.animations()?.states.get_mut(handle)?;
        (state.is_held, state.is_stale) = (is_held, false);
        Some(())
    }

    fn take_unheard(&mut self, handle: EntityHandle) -> bool {
        let state = self.animations().and_then(|it| it.states.get_mut(handle));
        state.is_some_and(|it| std::mem::take(&mut it.is_unheard))
    }

    /// Poses an entity and what it is merged onto, as far as the first pose that scripts have yet to
    /// hear of. They are to call again until there is none.
    pub fn next_unheard(&mut self, handle: EntityHandle) -> Option<EntityHandle> {
        (0..=MERGE_LIMIT).rev().find_map(|height| {
            let entities = self.entities()?;
            let worn_by = |it: &&Entity| entities.parent(it).filter(|_| is_merged(it));
            let link = std::iter::successors(entities.get(handle), worn_by)
                .nth(height)?
                .handle;
            self.bring_up_to_date(link, 0)?;
            self.take_unheard(link).then_some(link)
        })
    }

    /// Moves one bone until the entity's next pose.
    pub fn set_bone(
        &mut self,
        handle: EntityHandle,
        bone: usize,
        to_world: Affine3A,
    ) -> Option<()> {
        self.bring_up_to_date(handle, 0)?;
        let animations = self.animations()?;
        let state = animations.states.get_mut(handle)?;
        state.animator.set_bone_to_world(bone, to_world);
        state.is_touched = true;
        state.note_bones(handle, &mut animations.unsent);
        Some(())
    }
}
