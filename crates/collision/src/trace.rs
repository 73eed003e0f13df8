//! Sweeps a box through one convex shape, and describes what a sweep met.

use glam::{Vec3, Vec3A};

use crate::convex::Plane;
use crate::{Bounds, Contents, SurfaceFlags};

/// A trace stops this far short of what it hits, so that rounding never leaves its end inside.
pub const SURFACE_GAP: f32 = 0.03125;

/// What a shape's side is made of.
#[derive(Debug, Clone, PartialEq)]
pub struct Surface {
    /// The material's name, or the model's path for a static prop.
    pub material: String,
    pub flags: SurfaceFlags,
    /// Its number in [`crate::catalog::Catalog::surfaces`].
    pub property: u16,
    /// How well feet hold on it: 1 on most things, less on ice.
    pub grip: f32,
    pub is_climbable: bool,
}

impl Surface {
    pub fn new(material: &str, flags: SurfaceFlags) -> Self {
        Self {
            material: material.into(),
            property: 0,
            flags,
            grip: 1.0,
            is_climbable: false,
        }
    }
}

/// How far a ray or a box got.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trace<'world> {
    /// The part of the way that was clear, from 0 to 1.
    pub fraction: f32,
    pub end: Vec3,
    /// Faces out of what was hit; zero if nothing was.
    pub normal: Vec3,
    /// The start was inside or touching a shape. A trace that leaves that shape carries on.
    pub start_solid: bool,
    /// The trace never left the shape it started in; `fraction` is 0.
    pub all_solid: bool,
    /// The part of the way after which it had left what it started in.
    pub fraction_left_solid: f32,
    pub contents: Contents,
    pub surface: Option<&'world Surface>,
    /// The index of the entity that was hit; 0 for the world and for nothing.
    pub entity: u16,
    /// That of an entity which it started in, or 0.
    pub started_in: u16,
}

impl<'world> Trace<'world> {
    /// One that has met nothing yet. A path that is not finite counts as all solid.
    pub fn clear(start: Vec3, end: Vec3, hull: Bounds) -> Self {
        let broken = !(end - start + hull.size()).is_finite();
        Self {
            fraction: if broken { 0.0 } else { 1.0 },
            end: if broken { start } else { end },
            normal: Vec3::ZERO,
            start_solid: broken,
            all_solid: broken,
            fraction_left_solid: 0.0,
            contents: Contents::empty(),
            surface: None,
            entity: 0,
            started_in: 0,
        }
    }

    /// Takes in one contact, and returns [`Self::reach`].
    #[inline]
    pub(crate) fn shorten(
        &mut self,
        contact: Contact,
        contents: Contents,
        surface: Option<&'world Surface>,
        entity: u16,
    ) -> f32 {
        match contact {
            Contact::Leaves(at) => {
                (self.start_solid, self.started_in) = (true, self.started_in.max(entity));
                self.fraction_left_solid = self.fraction_left_solid.max(at);
            }
            Contact::Trapped => {
                (self.start_solid, self.all_solid) = (true, true);
                (self.fraction, self.normal) = (0.0, Vec3::ZERO);
                (self.contents, self.surface, self.entity) = (contents, None, entity);
            }
            Contact::Hits {
                fraction, normal, ..
            } if fraction.max(0.0) < self.fraction => {
                (self.fraction, self.normal) = (fraction.max(0.0), normal);
                (self.contents, self.surface, self.entity) = (contents, surface, entity);
            }
            Contact::Hits { .. } => {}
        }
        self.reach()
    }

    /// The part of the way along which shapes still matter.
    #[inline]
    pub(crate) fn reach(&self) -> f32 {
        if self.all_solid { -1.0 } else { self.fraction }
    }

    pub(crate) fn finish(&mut self, start: Vec3, end: Vec3) {
        if self.all_solid {
            self.end = start;
        } else if self.hit() {
            self.end = start + (end - start) * self.fraction;
        }
    }

    /// Whether something cut the trace short.
    pub fn hit(&self) -> bool {
        self.fraction < 1.0
    }

    /// Whether it ended on ground that a player can stand on: up to about 45 degrees steep.
    pub fn is_floor(&self) -> bool {
        self.normal.z >= 0.7
    }
}

/// A box on its way, as the path of its centre.
pub(crate) struct Sweep {
    pub start: Vec3A,
    pub end: Vec3A,
    pub half_size: Vec3A,
}

/// How a sweep meets one shape.
pub(crate) enum Contact {
    /// It starts inside and gets out after this part of the way.
    Leaves(f32),
    Trapped,
    /// It must stop at `fraction`, which is negative if it starts within the gap.
    Hits {
        fraction: f32,
        normal: Vec3,
        side: usize,
    },
}

impl Contact {
    pub fn side(&self) -> usize {
        match *self {
            Self::Hits { side, .. } => side,
            _ => 0,
        }
    }
}

impl Sweep {
    pub fn new(start: Vec3, end: Vec3, hull: Bounds) -> Self {
        Self {
            start: (start + hull.center()).into(),
            end: (end + hull.center()).into(),
            half_size: (hull.size() * 0.5).into(),
        }
    }

    /// Meets a solid whose planes include its bevels.
    pub fn meet_convex(&self, planes: &[Plane]) -> Option<Contact> {
        let mut span = Span::new();
        for (side, plane) in planes.iter().enumerate() {
            let normal = Vec3A::from(plane.normal);
            let distance = plane.distance + normal.abs().dot(self.half_size);
            let heights = (normal.dot(self.start), normal.dot(self.end));
            span.cut(heights.0 - distance, heights.1 - distance, normal, side)?;
        }
        span.contact()
    }

    /// Meets a two-sided triangle. Its planes are derived here, because storing them would take
    /// ten times the memory and the first two reject most sweeps.
    pub fn meet_triangle(&self, corners: &[Vec3; 3]) -> Option<Contact> {
        // Some thickness keeps a ray from slipping between neighbours.
        let half_size = self.half_size.max(Vec3A::splat(1.0 / 512.0));
        let [a, b, c] = corners.map(Vec3A::from);
        let (start, end) = (self.start - a, self.end - a);
        let (ab, ac) = (b - a, c - a);

        let mut span = Span::new();
        let mut cut_slab = |direction: Vec3A| {
            let Some(normal) = direction.try_normalize() else {
                return Some(());
            };
            let reach = normal.abs().dot(half_size);
            let (b, c) = (normal.dot(ab), normal.dot(ac));
            let (low, high) = (b.min(c).min(0.0) - reach, b.max(c).max(0.0) + reach);
            let (start, end) = (normal.dot(start), normal.dot(end));
            span.cut(start - high, end - high, normal, 0)?;
            span.cut(low - start, low - end, -normal, 0)
        };
        cut_slab(ab.cross(ac))?;
        for axis in Vec3A::AXES {
            cut_slab(axis)?;
            for edge in [ab, ac, c - b] {
                cut_slab(edge.cross(axis))?;
            }
        }
        span.contact()
    }
}

/// The part of a sweep that lies behind every plane so far.
pub(crate) struct Span {
    enter: f32,
    leave: f32,
    ends_outside: bool,
    /// Where the sweep comes within the gap of the last plane it crosses inwards.
    stop: f32,
    facing: Option<(Vec3A, usize)>,
}

impl Span {
    #[inline]
    pub fn new() -> Self {
        Self {
            enter: 0.0,
            leave: 1.0,
            ends_outside: false,
            stop: f32::NEG_INFINITY,
            facing: None,
        }
    }

    /// Takes the heights of the sweep's ends over one plane. `None` means that it misses.
    #[inline]
    pub fn cut(&mut self, start: f32, end: f32, normal: Vec3A, side: usize) -> Option<()> {
        if start > 0.0 {
            if end > 0.0 {
                return None;
            }
            self.enter = self.enter.max(start / (start - end));
            let stop = (start - SURFACE_GAP) / (start - end);
            if stop >= self.stop {
                self.stop = stop;
                self.facing = Some((normal, side));
            }
        } else if end > 0.0 {
            self.ends_outside = true;
            self.leave = self.leave.min(start / (start - end));
        }
        (self.enter <= self.leave).then_some(())
    }

    #[inline]
    pub fn contact(&self) -> Option<Contact> {
        Some(match self.facing {
            Some((normal, side)) => Contact::Hits {
                fraction: self.stop,
                normal: normal.into(),
                side,
            },
            None if self.ends_outside => Contact::Leaves(self.leave),
            None => Contact::Trapped,
        })
    }
}
