//! What lies under Derma: the tree of panels, text and its editing, fonts, and a stand-in skin.
//!
//! The renderer shares the fonts and the stand-ins with the realms.

#![forbid(unsafe_code)]

mod canvas;
mod fallback;
mod font;
mod font_file;
mod shaping;
mod stand_in;
mod style;
mod text_box;
mod tree;
mod wrap;

pub use canvas::{Canvas, Typeface};
pub use font::{Bitmap, Font, Glyph, is_font_file};
pub use font_file::{BOLD_WEIGHT, Catalogue, FONT_FILE_LIMIT, FontFile, Member};
pub use stand_in::STAND_INS;
pub use style::Style;
pub use text_box::{Fade, Modifiers, Palette, Response, TextBox};
pub use tree::{Dock, Edges, Flags, Panel, PanelId, Refusal, Tree};
