//! Sprite trails: ribbons through the places where an entity has been.

use std::collections::VecDeque;

use glam::{Vec2, Vec3};
use shm_protocol::scene::{Mesh, Vertex};

use super::networked::Kind;
use crate::Game;
use crate::entities::{Entity, EntityHandle, PerEntity, Prop, props};

const ATTACHED_TO: Prop<EntityHandle> = Prop::named("m_hAttachedToEntity");
const ATTACHMENT: Prop<u32> = Prop::named("m_nAttachment");
const LIFE: Prop<f32> = Prop::named("m_flLifeTime");
/// An end width below zero is that of the start.
const WIDTHS: [Prop<f32>; 2] = [Prop::named("m_flStartWidth"), Prop::named("m_flEndWidth")];
/// Copies of the texture in a unit.
const RESOLUTION: Prop<f32> = Prop::named("m_flTextureRes");
const BRIGHTNESS: Prop<u32> = Prop::named("m_nBrightness");

/// Source's figures: the points of one trail, and the least distance between two.
const POINT_LIMIT: usize = 64;
const LEAST_STEP: f32 = 2.0;
/// The nearest are drawn.
const TRAIL_LIMIT: usize = 128;

#[derive(Debug, Clone, Copy)]
struct Point {
    place: Vec3,
    time: f64,
    /// How far along the trail it lies.
    distance: f32,
}

/// Oldest first. The last is where the entity is, and moves with it.
#[derive(Debug, Default)]
pub(crate) struct Trail(VecDeque<Point>);

impl Trail {
    fn follow(&mut self, place: Vec3, time: f64, life: f32) {
        let points = &mut self.0;
        let is_apart = |from: &Point, to: &Point| {
            to.time - from.time >= f64::from(life) / POINT_LIMIT as f64
                && to.place.distance(from.place) > LEAST_STEP
        };
        if points.len() > 1 && !is_apart(&points[points.len() - 2], &points[points.len() - 1]) {
            points.pop_back();
        }
        let distance = (points.back()).map_or(0.0, |it| it.distance + it.place.distance(place));
        points.push_back(Point {
            place,
            time,
            distance,
        });
        // One that has died stays as the end of the ribbon.
        let is_over = |it: &Point| !(0.0..f64::from(life)).contains(&(time - it.time));
        while points.len() > POINT_LIMIT + 2 || points.get(1).is_some_and(is_over) {
            points.pop_front();
        }
    }

    fn mesh(&self, entity: &Entity, eye: Vec3, time: f64) -> Mesh {
        let (points, [red, green, blue, _]) = (&self.0, entity.props.look.color);
        let [start, end] = WIDTHS.map(|it| entity.get(it));
        let end = if end < 0.0 { start } else { end };
        let (life, resolution) = (entity.get(LIFE), entity.get(RESOLUTION));
        let brightness = f32::from(entity.get(BRIGHTNESS) as u8);
        let first = (points.front()).map_or(0.0, |it| (it.distance * resolution).floor());
        let edges = points.iter().enumerate().map(|(at, point)| {
            let [before, after] = [at.saturating_sub(1), (at + 1).min(points.len() - 1)];
            let along = points[after].place - points[before].place;
            let left = (1.0 - (time - point.time) as f32 / life.max(1e-3)).clamp(0.0, 1.0);
            let across = along.cross(point.place - eye).normalize_or_zero();
            let across = across * (end + (start - end) * left).max(0.0);
            [0.0, 1.0].map(|side| Vertex {
                position: point.place + across * (side - 0.5),
                uv: Vec2::new(side, point.distance * resolution - first),
                color: [red, green, blue, (brightness * left) as u8],
                ..Vertex::default()
            })
        });
        let edges: Vec<_> = edges.collect();
        let corners = |pair: &[[Vertex; 2]]| {
            let ([a, b], [c, d]) = (pair[0], pair[1]);
            [a, b, c, b, d, c]
        };
        Mesh {
            vertices: edges.windows(2).flat_map(corners).collect(),
            ..Mesh::default()
        }
    }
}

impl Game {
    /// The attachment that a sprite is tied to, or else where its entity is.
    fn trail_head(&mut self, handle: EntityHandle) -> Option<Vec3> {
        let (all, entity) = (self.entities()?, self.entities()?.get(handle)?);
        let Some(holder) = all.thing(entity.get(ATTACHED_TO)).map(|it| it.handle) else {
            return Some(entity.pose().origin);
        };
        let attachment = self.attachment(holder, entity.get(ATTACHMENT) as usize);
        let place = attachment.map(|it| Vec3::from(it.translation));
        (place.filter(|it| it.is_finite())).or_else(|| Some(self.entity(holder)?.origin))
    }

    /// Once a frame, when entities are posed.
    pub(super) fn lengthen_trails(&mut self) -> Option<()> {
        let shown = self
            .entities()?
            .effects_but_ropes()
            .filter(|(entity, kind)| {
                *kind == Kind::Trail && !entity.dormant && !entity.has_effect(props::NO_DRAW)
            });
        let mut shown: Vec<_> = shown
            .map(|(it, _)| (it.handle, it.get(LIFE), it.pose()))
            .collect();
        let (time, eye) = (self.time(), self.camera.map_or(Vec3::ZERO, |it| it.origin));
        shown.sort_by_key(|it| it.2.origin.distance_squared(eye).to_bits());
        let mut before = std::mem::take(&mut self.level.as_mut()?.effects.trails);
        let mut trails = PerEntity::default();
        for (handle, life, _) in shown.into_iter().take(TRAIL_LIMIT) {
            let trail = trails.insert(handle, before.remove(handle).unwrap_or_default());
            (self.trail_head(handle).into_iter())
                .for_each(|it| Trail::follow(trail, it, time, life));
        }
        self.level.as_mut()?.effects.trails = trails;
        Some(())
    }

    /// Through the present camera. Those that do not fit in the frame's budget are left out.
    pub(crate) fn draw_trails(&mut self) -> Option<()> {
        let (eye, time, level) = (self.lens().camera.origin, self.time(), self.level.as_ref()?);
        for (handle, trail) in level.effects.trails.iter() {
            let entity = level.entities.get(handle);
            let name = entity.and_then(|it| level.entities.material(it.props.look.model));
            if let Some((entity, material)) =
                entity.zip(name.and_then(|it| self.scene.material(&it)))
            {
                let mesh = trail.mesh(entity, eye, time);
                self.scene.record_shape(material, mesh).ok()?;
            }
        }
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_trail_is_as_long_as_its_life_and_shrinks_to_nothing_at_rest() {
        let mut trail = Trail::default();
        for frame in 0..=1000_u16 {
            trail.follow(Vec3::X * f32::from(frame), f64::from(frame) / 200.0, 2.0);
        }
        let (tail, head) = (trail.0[0], trail.0[trail.0.len() - 1]);
        assert_eq!(head.place.x, 1000.0);
        assert!((592.0..=600.0).contains(&tail.place.x), "{tail:?}");
        for frame in 1001..1500_u16 {
            trail.follow(head.place, f64::from(frame) / 200.0, 2.0);
        }
        assert!(trail.0.iter().all(|it| it.place.x >= 998.0));
    }
}
