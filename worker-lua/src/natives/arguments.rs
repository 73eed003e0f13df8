//! Reads the groups of numbers that drawing functions take. What comes out is finite.

use glam::{Vec2, Vec3};
use shm_protocol::scene::{Color, Rect};

use crate::vm::{Call, Outcome};

/// Far outside any screen or map.
pub(super) const COORDINATE_LIMIT: f32 = 1.0e6;

impl Call<'_> {
    pub(super) fn floats<const N: usize>(&self, first: i32) -> Outcome<[f32; N]> {
        let mut floats = [0.0; N];
        for (index, float) in (first..).zip(&mut floats) {
            let number = self.number(index)? as f32;
            if !number.is_nan() {
                *float = number.clamp(-COORDINATE_LIMIT, COORDINATE_LIMIT);
            }
        }
        Ok(floats)
    }

    /// `None` if the first is nil or false.
    pub(super) fn optional<const N: usize>(&self, first: i32) -> Outcome<Option<[f32; N]>> {
        self.is_true(first).then(|| self.floats(first)).transpose()
    }

    pub(super) fn vector(&self, first: i32) -> Outcome<Vec3> {
        self.floats(first).map(Vec3::from)
    }

    /// X, y, width and height in whole pixels, or nothing.
    pub(super) fn rect(&self, first: i32) -> Outcome<Option<Rect>> {
        Ok(self.optional(first)?.map(|[x, y, width, height]| Rect {
            origin: Vec2::new(x, y).trunc(),
            size: Vec2::new(width, height).trunc().max(Vec2::ZERO),
        }))
    }

    /// From two opposite corners.
    pub(super) fn corners(&self, first: i32) -> Outcome<Rect> {
        let [left, top, right, bottom] = self.floats(first)?.map(f32::trunc);
        let origin = Vec2::new(left, top);
        let size = (Vec2::new(right, bottom) - origin).max(Vec2::ZERO);
        Ok(Rect { origin, size })
    }

    pub(super) fn color(&self, first: i32) -> Outcome<Color> {
        let [red, green, blue] = self.floats(first)?;
        let alpha = self.number_or(first + 3, 255.0)? as f32;
        Ok([red, green, blue, alpha].map(|channel| channel as u8))
    }

    /// One of a list, whose first is numbered `first`.
    pub(super) fn choice<T: Copy>(&self, index: i32, first: usize, all: &[T]) -> Outcome<T> {
        let number = Some(self.number(index)?).filter(|&it| it >= first as f64);
        let chosen = number.and_then(|it| all.get(it as usize - first).copied());
        chosen.ok_or_else(|| format!("bad argument #{index} (no such value)"))
    }

    pub(super) fn push_floats<const N: usize>(&self, floats: [f32; N]) -> Outcome {
        floats.into_iter().try_for_each(|it| self.push_number(it))
    }

    /// The low eight bits of a whole number.
    pub(super) fn byte(&self, index: i32) -> Outcome<u8> {
        Ok(self.number(index)? as i64 as u8)
    }
}

pub(super) fn said<T>(result: Result<T, draw_list::Refusal>) -> Outcome<T> {
    result.map_err(|refusal| refusal.to_string())
}
