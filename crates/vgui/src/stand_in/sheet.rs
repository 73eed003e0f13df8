//! A picture in the making, and the few ways to draw on it.

use std::io::Cursor;

use glam::{IVec2, Vec2, Vec4};
use image::{ImageFormat, Rgba, RgbaImage};
use swash::zeno::{Cap, Join, Mask, Stroke, Transform};

use crate::Font;

/// Red, green, blue and alpha, from 0 to 1.
pub(super) type Ink = Vec4;

pub(super) const fn ink(rgb: u32) -> Ink {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Vec4::new(
        red as f32 / 255.0,
        green as f32 / 255.0,
        blue as f32 / 255.0,
        1.0,
    )
}

/// Towards white, or for a negative amount towards black.
pub(super) fn lighter(ink: Ink, amount: f32) -> Ink {
    let end = Vec4::splat(if amount > 0.0 { 1.0 } else { 0.0 });
    ink.lerp(end.with_w(ink.w), amount.abs())
}

pub(super) struct Sheet(RgbaImage);

impl Sheet {
    pub fn new(width: u32, height: u32) -> Self {
        Self(RgbaImage::new(width, height))
    }

    /// `shade` gets each pixel's centre, from 0 to 1 across and down.
    pub fn shaded(width: u32, height: u32, shade: impl Fn(Vec2) -> Ink) -> Self {
        Self(RgbaImage::from_fn(width, height, |x, y| {
            pixel(shade(
                (Vec2::new(x as f32, y as f32) + 0.5) / Vec2::new(width as f32, height as f32),
            ))
        }))
    }

    pub fn png(&self) -> Option<Vec<u8>> {
        let mut bytes = Cursor::new(Vec::new());
        self.0.write_to(&mut bytes, ImageFormat::Png).ok()?;
        Some(bytes.into_inner())
    }

    /// From `inks[0]` at the top to `inks[1]` at the bottom.
    fn cover(&mut self, corner: IVec2, width: u32, coverage: &[u8], inks: [Ink; 2]) {
        let rows = coverage.chunks(width.max(1) as usize);
        let height = rows.len() as f32;
        for (y, row) in (0..).zip(rows) {
            let ink = inks[0].lerp(inks[1], y as f32 / height);
            for (x, &part) in (0..).zip(row).filter(|(_, part)| **part > 0) {
                let Some(old) =
                    (self.0).get_pixel_mut_checked((corner.x + x) as u32, (corner.y + y) as u32)
                else {
                    continue;
                };
                let (under, alpha) = (
                    Vec4::from(old.0.map(f32::from)) / 255.0,
                    ink.w * f32::from(part) / 255.0,
                );
                let whole = alpha + under.w * (1.0 - alpha);
                *old = pixel(under.lerp(ink, alpha / whole.max(1e-6)).with_w(whole));
            }
        }
    }

    /// Fills an SVG path, or with a `width` strokes it, after scaling it and moving it to `at`.
    pub fn path(
        &mut self,
        path: &str,
        (at, scale): (Vec2, f32),
        width: Option<f32>,
        inks: [Ink; 2],
    ) {
        let mut mask = Mask::new(path);
        mask.transform(Some(
            Transform::scale(scale, scale).then_translate(at.x, at.y),
        ));
        if let Some(width) = width {
            mask.style(*Stroke::new(width).cap(Cap::Round).join(Join::Round));
        }
        let (coverage, place) = mask.render();
        self.cover(
            IVec2::new(place.left, place.top),
            place.width,
            &coverage,
            inks,
        );
    }

    /// `area` is x, y, width and height.
    pub fn rounded(&mut self, [x, y, width, height]: [i32; 4], radius: f32, inks: [Ink; 2]) {
        let half = Vec2::new(width as f32, height as f32) / 2.0;
        let coverage = (0..width * height).map(|place| {
            let at = Vec2::new((place % width) as f32, (place / width) as f32) + 0.5;
            let beyond = ((at - half).abs() - half + radius).max(Vec2::ZERO);
            ((radius.max(0.5) + 0.5 - beyond.length()) * 255.0) as u8
        });
        self.cover(
            IVec2::new(x, y),
            width as u32,
            &coverage.collect::<Vec<_>>(),
            inks,
        );
    }

    /// The same with an edge of one pixel.
    pub fn plate(
        &mut self,
        area @ [x, y, width, height]: [i32; 4],
        radius: f32,
        edge: Ink,
        inks: [Ink; 2],
    ) {
        self.rounded(area, radius, [edge; 2]);
        self.rounded(
            [x + 1, y + 1, width - 2, height - 2],
            (radius - 1.0).max(0.0),
            inks,
        );
    }

    /// Its ink is centred on `middle`.
    pub fn letter(&mut self, letter: &str, middle: Vec2, size: f32, inks: [Ink; 2]) {
        let glyph = Font::new("", size, true).layout(letter).next();
        if let Some(bitmap) = glyph.and_then(|(_, glyph)| glyph.rasterise()) {
            let corner = middle - Vec2::from(bitmap.size.map(|side| side as f32 / 2.0));
            self.cover(
                corner.round().as_ivec2(),
                bitmap.size[0],
                &bitmap.coverage,
                inks,
            );
        }
    }
}

fn pixel(ink: Ink) -> Rgba<u8> {
    Rgba(
        ink.to_array()
            .map(|channel| (channel * 255.0).round() as u8),
    )
}
