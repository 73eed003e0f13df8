//! Entities as scripts draw them: which are in sight, and their models at this moment.

use collision::Bounds;
use draw_list::Refusal;
use glam::Vec3;
use shm_protocol::scene::{Draw, Instance};
use shm_protocol::spare;

use crate::entities::{Entity, Kind, props};
use crate::{EntityHandle, Game};

/// How far a script may draw outside a model without saying so.
const MARGIN: f32 = 24.0;

impl Game {
    /// What an entity looks like now, hidden or not.
    pub fn instance_of(&mut self, entity: EntityHandle) -> Option<Instance> {
        (self.level.as_ref()?.entities).instance(entity, &mut self.scene)
    }

    /// Draws an instance in the pose that an entity has now, with the scripts' render state.
    pub fn draw_model(&mut self, entity: EntityHandle, instance: Instance) -> Result<(), Refusal> {
        // Players are many, and in their usual place they keep the rate that their importance gives.
        let is_usual = self.scene.pushed_projection().is_none()
            && !(self.level.as_ref()).is_some_and(|it| it.animations.is_guests)
            && self.entities().is_some_and(|all| {
                (all.get(entity))
                    .is_some_and(|it| it.kind == Kind::Player && all.hidden(it).is_none())
            });
        match is_usual {
            true => drop(self.send_pose(entity)),
            false => drop(self.posed(entity)),
        }
        self.scene.record(match self.scene.pose_of(entity.index()) {
            Some(pose) => Draw::Posed(spare::boxed((instance, pose.copy()))),
            None => Draw::Model(spare::boxed(instance)),
        })
    }

    fn drawn_bounds(&self, entity: &Entity) -> Bounds {
        // What is worn is where its wearer is.
        let wearer = (self.entities().and_then(|all| all.parent(entity)))
            .filter(|_| entity.has_effect(props::BONE_MERGE) && entity.render_bounds.is_none());
        let entity = wearer.unwrap_or(entity);
        let ragdoll = self.animator(entity.handle).filter(|it| it.is_ragdoll());
        let still = self.render_bounds_of(entity);
        let own = ragdoll.map_or((still.min, still.max), |it| it.bounds());
        let own = (own.0 - MARGIN, own.1 + MARGIN);
        let ((least, most), pose) = (entity.render_bounds.unwrap_or(own), entity.drawn_pose());
        let reach = Vec3::splat(least.distance(most) / 2.0);
        let center = pose.origin + pose.rotation * least.midpoint(most);
        Bounds::new(center - reach, center + reach)
    }

    /// Lists those that scripts draw and the present camera may see, the nearest first, each with its distance.
    pub fn scripted_in_sight(&self, found: &mut Vec<(f32, EntityHandle)>) {
        found.clear();
        let scripted = self.entities().into_iter().flat_map(|it| it.scripted());
        let (mut sight, eye) = (None, self.lens().camera.origin);
        for entity in scripted {
            let bounds = self.drawn_bounds(entity);
            if sight.get_or_insert_with(|| self.sight()).sees(bounds) {
                found.push((bounds.center().distance(eye), entity.handle));
            }
        }
        self.keep_to_budget(found);
        found.sort_unstable_by_key(|&(distance, handle)| (distance.to_bits(), handle.0));
    }

    /// Keeps the players, and as many others as are allowed of those that look largest.
    fn keep_to_budget(&self, found: &mut Vec<(f32, EntityHandle)>) -> Option<()> {
        let budget = self.convars.number("r_scripted_budget") as usize;
        (found.len() > budget && self.convars.is_on("r_interest")).then_some(())?;
        let entities = self.entities()?;
        let thing = |handle| entities.get(handle).filter(|it| it.kind != Kind::Player);
        let kept = budget + found.iter().filter(|it| thing(it.1).is_none()).count();
        (kept < found.len()).then_some(())?;
        for (key, handle) in found.iter_mut() {
            *key = thing(*handle).map_or(0.0, |it| *key / self.drawn_bounds(it).size().x);
        }
        found.select_nth_unstable_by_key(kept, |it| (it.0.to_bits(), it.1));
        found.truncate(kept);
        let eye = self.lens().camera.origin;
        for (key, handle) in found {
            *key = self
                .drawn_bounds(entities.get(*handle)?)
                .center()
                .distance(eye);
        }
        Some(())
    }

    /// Leaves every player to scripts to draw.
    pub fn script_players(&mut self) {
        let Some(level) = &mut self.level else {
            return;
        };
        for index in 1..=usize::from(level.about.max_players) {
            let player = level
                .entities
                .at(index)
                .filter(|it| it.kind == Kind::Player);
            if let Some(handle) = player.filter(|it| !it.is_scripted).map(|it| it.handle) {
                level.entities.set_scripted(handle, true);
            }
        }
    }
}
