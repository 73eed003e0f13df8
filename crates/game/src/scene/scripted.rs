//! Entities as scripts draw them: which are in sight, and their models at this moment.

use collision::Bounds;
use draw_list::Refusal;
use glam::Vec3;
use shm_protocol::scene::{Draw, Instance};

use crate::entities::{Entity, Kind};
use crate::{EntityHandle, Game};

/// How far a model may reach outside the box that it collides with.
const MARGIN: f32 = 24.0;

impl Game {
    /// What an entity looks like now, hidden or not.
    pub fn instance_of(&mut self, entity: EntityHandle) -> Option<Instance> {
        (self.level.as_ref()?.entities).instance(entity, &mut self.scene)
    }

    /// Draws an instance in the pose that an entity has now, with the scripts' render state.
    pub fn draw_model(&mut self, entity: EntityHandle, instance: Instance) -> Result<(), Refusal> {
        self.posed(entity);
        self.scene.record(Draw::Model(Box::new(instance)))
    }

    fn drawn_bounds(&self, entity: &Entity) -> Bounds {
        let own = self.render_bounds_of(entity);
        let own = (own.min - MARGIN, own.max + MARGIN);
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
        found.sort_unstable_by_key(|&(distance, handle)| (distance.to_bits(), handle.0));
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
