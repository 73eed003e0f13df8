//! Fonts and text metrics, shared by the realms and the renderer.

#![forbid(unsafe_code)]

mod fallback;
mod font;
mod font_file;
mod shaping;
mod style;

pub use font::{Bitmap, Font, Glyph, is_font_file};
pub use font_file::{BOLD_WEIGHT, Catalogue, FONT_FILE_LIMIT, FontFile, Member};
pub use style::Style;
