//! How much room entities take, in their own space.

use std::sync::Arc;

use collision::Bounds;
use collision::movement::PlayerState;
use glam::Vec3;
use studio::Model;

use super::{Entity, Kind, props};
use crate::Game;

impl Game {
    /// The model that an entity has now. A brush entity has none.
    pub fn studio_model(&self, entity: &Entity) -> Option<Arc<Model>> {
        self.models.get(self.entities()?.model_of(entity)?)
    }

    /// The box that it collides with: what it says, or else the hull of its model or its stance.
    pub fn bounds_of(&self, entity: &Entity) -> Bounds {
        let (least, most) = (entity.get(props::MINS), entity.get(props::MAXS));
        if entity.kind == Kind::Player {
            let own = (self.own_state()).filter(|_| Some(entity.handle) == self.local_player());
            let flags = own.map_or(entity.props.player.flags, PlayerState::flags);
            crate::hulls(entity)[usize::from(flags & PlayerState::FLAG_DUCKING != 0)]
        } else if least == most && entity.raw(props::MINS).is_none() {
            let hull = self.studio_model(entity).map(|it| it.hull);
            scaled(hull.unwrap_or_default(), entity)
        } else {
            Bounds::new(least, most)
        }
    }

    /// The box that it is drawn within.
    pub fn render_bounds_of(&self, entity: &Entity) -> Bounds {
        match (entity.render_bounds, self.studio_model(entity)) {
            (Some((least, most)), _) => Bounds::new(least, most),
            (_, Some(model)) if model.view_bounds == Default::default() => {
                scaled(model.hull, entity)
            }
            (_, Some(model)) => scaled(model.view_bounds, entity),
            _ => self.bounds_of(entity),
        }
    }

    /// The box along the world's axes that holds [`Self::bounds_of`].
    pub fn world_bounds_of(&self, entity: &Entity) -> Bounds {
        let (own, mut pose) = (self.bounds_of(entity), entity.pose());
        if entity.kind == Kind::Player {
            pose.origin = self
                .entity(entity.handle)
                .map_or(pose.origin, |it| it.origin);
            pose.rotation = glam::Quat::IDENTITY;
        }
        let turn = glam::Mat3::from_quat(pose.rotation).abs();
        let (center, reach) = (pose.point(own.center()), turn * own.size().abs() / 2.0);
        Bounds::new(center - reach, center + reach)
    }
}

fn scaled((least, most): (Vec3, Vec3), entity: &Entity) -> Bounds {
    let [least, most] = [least, most].map(|it| (it * entity.scale()).map(super::sane));
    Bounds::new(least, most)
}
