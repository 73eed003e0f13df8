//! The effects that a font's options have on the pixels of its glyphs.

use crate::Bitmap;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Style {
    /// Leans an upright face.
    pub slanted: bool,
    /// Thickens a light face.
    pub thickened: bool,
    /// Pixels are on or off.
    pub aliased: bool,
    /// A radius in pixels, of which [`Self::MAX_BLUR`] count.
    pub blur: u8,
    /// All but every such row are dimmed.
    pub scanlines: u8,
}

impl Style {
    pub const MAX_BLUR: u8 = 32;

    pub(crate) fn apply(self, mut bitmap: Bitmap) -> Bitmap {
        if self.aliased {
            // Not a step: without the hinting of bitmap fonts, that would lose thin strokes.
            let harden = |it: &mut u8| *it = ((i32::from(*it) - 32) * 3 / 2).clamp(0, 255) as u8;
            bitmap.coverage.iter_mut().for_each(harden);
        }
        let radius = usize::from(self.blur.min(Self::MAX_BLUR));
        if radius > 0 {
            bitmap = blur_and_flip(&blur_and_flip(&bitmap, radius), radius);
        }
        if self.scanlines >= 2 {
            let rows = bitmap.coverage.chunks_mut(bitmap.size[0] as usize);
            for (y, row) in (bitmap.offset[1]..).zip(rows) {
                if y % i32::from(self.scanlines) != 0 {
                    (row.iter_mut()).for_each(|it| *it = (f32::from(*it) * 0.7) as u8);
                }
            }
        }
        bitmap
    }
}

/// Blurs along the rows, and swaps rows with columns.
fn blur_and_flip(bitmap: &Bitmap, radius: usize) -> Bitmap {
    let [width, height] = bitmap.size.map(|side| side as usize);
    let bell = |at: usize| (-(at.abs_diff(radius) as f32 / radius as f32).powi(2) * 1.5).exp();
    let weights: Vec<f32> = (0..=2 * radius).map(bell).collect();
    let total: f32 = weights.iter().sum();
    let mut sums = vec![0.0; width + 2 * radius];
    let mut coverage = vec![0; sums.len() * height];
    for (y, row) in bitmap.coverage.chunks(width).enumerate() {
        sums.fill(0.0);
        for (x, &value) in row.iter().enumerate().filter(|(_, value)| **value > 0) {
            let spread = sums[x..].iter_mut().zip(&weights);
            spread.for_each(|(sum, weight)| *sum += weight * f32::from(value));
        }
        for (x, sum) in sums.iter().enumerate() {
            coverage[x * height + y] = (sum / total).round() as u8;
        }
    }
    Bitmap {
        offset: [bitmap.offset[1], bitmap.offset[0] - radius as i32],
        size: [height as u32, sums.len() as u32],
        coverage,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_blur_spreads_ink_evenly_and_is_bounded() {
        let dot = Bitmap {
            offset: [3, 7],
            size: [2, 1],
            coverage: vec![255; 2],
        };
        let blurred = |blur| {
            Style {
                blur,
                ..Style::default()
            }
            .apply(dot.clone())
        };
        let soft = blurred(2);
        assert_eq!((soft.offset, soft.size), ([1, 5], [6, 5]));
        assert!(soft.coverage.iter().eq(soft.coverage.iter().rev()));
        let ink: u32 = soft.coverage.iter().copied().map(u32::from).sum();
        assert!(ink.abs_diff(510) < 10);
        assert_eq!(blurred(200).size, [66, 65]);
    }
}
