//! Where 2D drawing lands: the offset, the clipping and the opacity of the panel being painted.
//!
//! Shapes are cut here and not by the scissor, so they batch, and clip under a model matrix too.

use glam::Vec2;
use shm_protocol::scene::{Color, Corner, Draw, FontId, MaterialId, Rect};
use shm_protocol::spare;

use crate::{Flags, Font, Panel};

/// A font as scripts have it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Typeface {
    pub id: FontId,
    pub font: Font,
    pub underline: bool,
    pub strikeout: bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Canvas {
    pub origin: Vec2,
    /// The top left and bottom right corners of what can be drawn on.
    pub clip: [Vec2; 2],
    pub alpha: f32,
}

impl Default for Canvas {
    fn default() -> Self {
        Self {
            origin: Vec2::ZERO,
            clip: [Vec2::MIN, Vec2::MAX],
            alpha: 1.0,
        }
    }
}

impl Canvas {
    /// That of a panel whose corner is at `at` on this one. `None` if nothing of it shows.
    pub fn of_panel(&self, panel: &Panel, at: Vec2) -> Option<Self> {
        let (origin, [near, far]) = (self.origin + at, self.clip);
        let clip = [origin.max(near), (origin + panel.size().as_vec2()).min(far)];
        let alpha = self.alpha * f32::from(panel.alpha) / 255.0;
        let shows = clip[0].cmplt(clip[1]).all() || panel.is(Flags::UNCLIPPED);
        (shows && alpha > 0.0).then_some(Self {
            origin,
            clip,
            alpha,
        })
    }

    pub fn unclipped(self) -> Self {
        Self {
            clip: Self::default().clip,
            ..self
        }
    }

    fn faded(&self, [red, green, blue, alpha]: Color) -> Color {
        [red, green, blue, (f32::from(alpha) * self.alpha) as u8]
    }

    fn cut(&self, at: Vec2, size: Vec2) -> Option<Rect> {
        let origin = (self.origin + at).max(self.clip[0]);
        let size = (self.origin + at + size).min(self.clip[1]) - origin;
        (size.min_element() > 0.0).then_some(Rect { origin, size })
    }

    pub fn rect(&self, at: Vec2, size: Vec2, color: Color) -> Option<Draw> {
        let (rect, color) = (self.cut(at, size)?, self.faded(color));
        Some(Draw::Rect { rect, color })
    }

    pub fn line(&self, from: Vec2, to: Vec2, color: Color) -> Option<Draw> {
        let (start, along) = (self.origin + from, to - from);
        let (near, far) = (self.clip[0] - start, self.clip[1] - 1.0 - start);
        let (mut first, mut last) = (0.0_f32, 1.0_f32);
        for axis in 0..2 {
            let [a, b] = [near[axis], far[axis]].map(|edge| edge / along[axis]);
            if along[axis] != 0.0 {
                (first, last) = (first.max(a.min(b)), last.min(a.max(b)));
            } else if near[axis] > 0.0 || far[axis] < 0.0 {
                return None;
            }
        }
        let [from, to] = [first, last].map(|part| (start + along * part).round());
        let color = self.faded(color);
        (first <= last).then_some(Draw::Line { from, to, color })
    }

    pub fn polygon(
        &self,
        mut corners: Vec<Corner>,
        material: Option<MaterialId>,
        color: Color,
    ) -> Option<Draw> {
        corners.iter_mut().for_each(|it| it.position += self.origin);
        for (axis, side, sign) in [(0, 0, 1.0), (0, 1, -1.0), (1, 0, 1.0), (1, 1, -1.0)] {
            let depth = |it: &Corner| (it.position[axis] - self.clip[side][axis]) * sign;
            if corners.iter().all(|it| depth(it) <= 0.0) {
                spare::give(corners);
                return None;
            } else if corners.iter().any(|it| depth(it) < 0.0) {
                let kept = inside(&corners, depth);
                spare::give(std::mem::replace(&mut corners, kept));
            }
        }
        let color = self.faded(color);
        Some(Draw::Polygon {
            corners,
            material,
            color,
        })
    }

    /// One line, whose `width` is what its font measures.
    pub fn text(
        &self,
        face: Typeface,
        at: Vec2,
        color: Color,
        (text, width): (&str, u32),
    ) -> impl Iterator<Item = Draw> + use<> {
        let size = Vec2::new(width as f32, face.font.height() as f32);
        let (font, corner, faded) = (face.id, self.origin + at, self.faded(color));
        // Leaning, blurred and outlined glyphs reach beyond their line.
        let (near, reach) = (at - size.y / 2.0, size + size.y);
        let letters = self
            .cut(near, reach)
            .filter(|_| !text.is_empty())
            .map(|part| {
                let (at, color) = (corner, faded);
                match part.size == reach {
                    true => Draw::Text {
                        font,
                        at,
                        color,
                        text: spare::text(text),
                    },
                    false => Draw::CutText {
                        font,
                        at,
                        color,
                        text: Box::new((text.into(), part)),
                    },
                }
            });
        let rule = |is_wanted: bool, down: i32| {
            let size = Vec2::new(size.x, (size.y / 16.0).round().max(1.0));
            is_wanted.then(|| self.rect(at + Vec2::Y * down as f32, size, color))?
        };
        let under = rule(face.underline, face.font.ascent() + 1);
        let through = rule(face.strikeout, face.font.ascent() * 2 / 3);
        [letters, under, through].into_iter().flatten()
    }
}

/// The part of a convex polygon where `depth` is not negative.
fn inside(corners: &[Corner], depth: impl Fn(&Corner) -> f32) -> Vec<Corner> {
    let mut kept = spare::list();
    for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        let (start, end) = (depth(from), depth(to));
        kept.extend((start >= 0.0).then_some(*from));
        if (start < 0.0) != (end < 0.0) {
            let part = start / (start - end);
            kept.push(Corner {
                position: from.position.lerp(to.position, part),
                uv: from.uv.lerp(to.uv, part),
            });
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    const PANEL: Canvas = Canvas {
        origin: Vec2::splat(100.0),
        clip: [Vec2::splat(100.0), Vec2::splat(110.0)],
        alpha: 0.5,
    };

    #[test]
    fn a_cut_picture_keeps_its_texture_in_place() {
        let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|uv| Corner {
            position: uv * 20.0,
            uv,
        });
        let Some(Draw::Polygon { corners, color, .. }) =
            PANEL.polygon(corners.into(), None, [255; 4])
        else {
            panic!("it is partly inside");
        };
        assert_eq!((corners.len(), color[3]), (4, 127));
        assert!(
            corners
                .iter()
                .all(|it| it.position == 100.0 + it.uv * 20.0 && it.uv.max_element() <= 0.5)
        );
    }

    #[test]
    fn lines_are_cut_or_dropped() {
        let ends =
            |from: [f32; 2], to: [f32; 2]| match PANEL.line(from.into(), to.into(), [0; 4])? {
                Draw::Line { from, to, .. } => Some([from.x, from.y, to.x, to.y]),
                _ => None,
            };
        assert_eq!(
            ends([-5.0, 3.0], [50.0, 3.0]),
            Some([100.0, 103.0, 109.0, 103.0])
        );
        assert_eq!(ends([0.0, 30.0], [9.0, 30.0]), None);
        assert_eq!(ends([-9.0, 5.0], [5.0, -9.0]), None);
    }
}
