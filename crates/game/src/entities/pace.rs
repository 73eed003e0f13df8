//! How often each moving entity of a crowd is placed, and how often net is to tell of it.
//!
//! What is near, or read by a script, is always where it should be. What is seen is placed before it
//! lags by more than `r_motion_error`, and the rest ten times a second.

use glam::Vec3;
use shm_protocol::feed::{SLOW_LEASE_SECONDS, SLOW_SECONDS, ToNet};

use super::{Entities, Entity, EntityHandle, Kind, Pose, Span};
use crate::attention::Attention;

const UNSEEN_HERTZ: f64 = 10.0;
/// So that one which was all but still is not missed setting off.
const LONGEST_SEEN: f32 = 0.05;
/// From this interval on, a thing's path is so small on the screen that fewer points of it will do.
const SLOW_FROM: f32 = 0.025;
const PLAYER_RADIUS: f32 = 96.0;
/// How long after a script has read an entity net keeps to its full rate.
const WATCHED_SECONDS: f64 = 1.0;

#[derive(Debug, Clone, Copy, Default)]
struct Pace {
    /// Where and when it was last placed.
    pose: Pose,
    time: f64,
    /// Around its origin. Zero while it must be placed in every frame.
    radius: f32,
    /// While it is seen.
    interval: f32,
    is_walled_off: bool,
    /// When net was last told that it is slow, if it still is.
    slow_since: Option<f64>,
    watched_at: Option<f64>,
}

#[derive(Debug, Default)]
pub(super) struct Paces {
    by_index: Vec<Pace>,
    /// What net has yet to be told.
    news: Vec<(u16, bool)>,
}

/// Whether a turn has come between two times. Each index has its own, so each frame has its share.
pub(crate) fn is_turn(index: usize, [before, now]: [f64; 2], hertz: f64) -> bool {
    let turn = |time: f64| (time * hertz + (index % 16) as f64 / 16.0).floor();
    turn(before) != turn(now)
}

impl Paces {
    pub fn is_due(&self, index: usize, times @ [_, now]: [f64; 2], attention: &Attention) -> bool {
        let Some(pace) = self.by_index.get(index).filter(|it| it.radius > 0.0) else {
            return true;
        };
        // Time stands still while a replay is paused, and everything is then to be in its place.
        times[0] == now
            || is_turn(index, times, UNSEEN_HERTZ)
            || !pace.is_walled_off
                && now - pace.time >= f64::from(pace.interval)
                && attention.faces(pace.pose.origin, pace.radius)
    }

    /// A slow entity's move may have begun several snapshots ago.
    pub fn span_of(&self, index: usize, span: Span) -> Span {
        let is_slow = self
            .by_index
            .get(index)
            .is_some_and(|it| it.slow_since.is_some());
        match is_slow && span.from < span.to {
            true => Span {
                from: span.from.min(span.to - f64::from(SLOW_SECONDS)),
                ..span
            },
            false => span,
        }
    }

    pub fn forget(&mut self, index: usize) {
        self.set_slow(index, false, 0.0);
        self.by_index.get_mut(index).map(std::mem::take);
    }

    fn set_slow(&mut self, index: usize, is_slow: bool, now: f64) {
        let Some(since) = self.by_index.get_mut(index).map(|it| &mut it.slow_since) else {
            return;
        };
        let is_fresh =
            |since: f64| (0.0..f64::from(SLOW_LEASE_SECONDS) / 2.0).contains(&(now - since));
        if since.map_or(is_slow, |it| !is_slow || !is_fresh(it)) {
            *since = is_slow.then_some(now);
            self.news.push((index as u16, is_slow));
        }
    }
}

impl Entities {
    /// `None` if there is no telling how far what it shows reaches.
    fn reach(&self, entity: &Entity) -> Option<f32> {
        let is_plain = entity.filed_under.is_none()
            && entity.render_bounds.is_none()
            && entity.matrix.is_none();
        let radius = match entity.kind {
            Kind::Player => PLAYER_RADIUS,
            Kind::Thing if self.family.children(entity.handle.index()).next().is_none() => {
                let [least, most] = entity.props.hull.map(Vec3::abs);
                least.max(most).length()
            }
            _ => 0.0,
        };
        (is_plain && radius > 0.0).then(|| radius * entity.props.look.scale.max(1.0))
    }

    /// For one that has just been placed.
    pub(super) fn set_pace(&mut self, index: usize, attention: Option<&Attention>) {
        let (now, last) = (
            self.time,
            self.paces.by_index.get(index).copied().unwrap_or_default(),
        );
        let (Some(attention), Some(entity)) = (attention, self.at(index)) else {
            return self.paces.forget(index);
        };
        let (pose, is_thing) = (entity.pose, entity.kind == Kind::Thing);
        let is_moving = !entity.history.is_at_rest();
        let radius = self
            .reach(entity)
            .filter(|&it| !attention.insists_on(pose.origin, it));
        let mut pace = Pace {
            pose,
            time: now,
            radius: radius.unwrap_or(0.0),
            ..last
        };
        let mut is_slow = false;
        if let Some(radius) = radius {
            let swing =
                |axis: Vec3| (pose.rotation * axis).distance_squared(last.pose.rotation * axis);
            let way = pose.origin.distance(last.pose.origin)
                + radius * swing(Vec3::X).max(swing(Vec3::Z)).sqrt();
            let seconds = attention.tolerance(pose.origin, radius) / way * (now - last.time) as f32;
            let is_known = (0.0..=2.0 / UNSEEN_HERTZ).contains(&(now - last.time));
            pace.interval = if is_known {
                seconds.min(LONGEST_SEEN)
            } else {
                0.0
            };
            let is_faced = attention.faces(pose.origin, radius);
            pace.is_walled_off = is_faced && attention.is_walled_off(pose.origin, radius);
            // It stays as it is over a range of speeds, or net would hear of little else.
            let least = if last.slow_since.is_some() {
                SLOW_FROM / 2.0
            } else {
                SLOW_FROM
            };
            is_slow = !is_faced || pace.is_walled_off || pace.interval >= least;
        }
        let is_watched = last
            .watched_at
            .is_some_and(|it| (now - it).abs() < WATCHED_SECONDS);
        if !is_moving {
            pace.radius = 0.0;
        }
        let all = &mut self.paces.by_index;
        all.resize(all.len().max(index + 1), Pace::default());
        all[index] = pace;
        self.paces
            .set_slow(index, is_slow && is_thing && is_moving && !is_watched, now);
    }

    /// Puts an entity where it should be, for a script that is about to read that.
    pub fn attend_to(&mut self, handle: EntityHandle) {
        let Some(entity) = self.get(handle) else {
            return;
        };
        let (index, now) = (
            self.ancestors(entity)
                .last()
                .unwrap_or(entity)
                .handle
                .index(),
            self.time,
        );
        let Some(pace) = self.paces.by_index.get_mut(index) else {
            return;
        };
        pace.watched_at = Some(now);
        self.catch_up_at(index);
        self.paces.by_index[index].radius = 0.0;
    }

    /// The same, this once.
    pub(crate) fn catch_up(&mut self, handle: EntityHandle) {
        self.catch_up_at(handle.index());
    }

    fn catch_up_at(&mut self, index: usize) {
        let (now, pace) = (self.time, self.paces.by_index.get(index));
        if pace.is_some_and(|it| it.radius > 0.0 && it.time != now)
            && let Some(entity) = self.at_mut(index)
        {
            entity.glide(now);
            self.reposition(index, false);
        }
    }

    pub(crate) fn take_paces(&mut self) -> impl Iterator<Item = ToNet> {
        (self.paces.news.drain(..)).map(|(index, is_slow)| ToNet::Slow { index, is_slow })
    }
}
