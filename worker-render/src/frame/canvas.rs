//! 2D drawing, in pixels or on a plane in the world: rectangles, lines, polygons and text.

use glam::{Affine3A, Vec2, Vec3};
use shm_protocol::scene::{Color, Corner, Draw, Font, FontId, MaterialId, Rect};
use wgpu::CompareFunction;

use super::fill::covered;
use super::plan::Setting;
use super::views::{Director, Lens};
use crate::assets::{Assets, MaterialIndex, QUAD, Shading};
use crate::gpu::programs::{Features, Program};
use crate::gpu::state::{State, blend};
use crate::gpu::vertex::{CANVAS_BUFFERS, CanvasVertex};
use crate::scene::{Paint, Scene};

/// Shapes that reach further than this many pixels are beyond a rasteriser's precision.
const FURTHEST: f32 = 1e6;
/// Tells canvas.wgsl not to look for a glyph.
const PLAIN: Vec2 = Vec2::NEG_ONE;

/// Text and plain shapes.
pub static INK: Program = Program {
    name: "ink",
    sources: &[include_str!("../shaders/canvas.wgsl")],
    vertex: "canvas_vertex",
    fragment: "ink_fragment",
    buffers: CANVAS_BUFFERS,
};

/// A font and its effects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pen {
    pub font: vgui::Font,
    pub outline: bool,
    pub shadow: bool,
    pub additive: bool,
}

impl Pen {
    pub fn new(font: &Font, assets: &Assets) -> Self {
        let path = Some(&font.family).filter(|it| vgui::is_font_file(it));
        let file = path.and_then(|path| assets.loader.content.read(path).ok());
        let file = file.and_then(|(bytes, _in_hand)| vgui::FontFile::load(&bytes));
        Self {
            font: vgui::Font::described(font, file),
            outline: font.outline,
            shadow: font.shadow,
            additive: font.additive,
        }
    }
}

/// Text, and the rectangle to which it is cut.
type Line<'a> = (&'a str, Option<Rect>);

/// How one command's shapes are drawn.
#[derive(Clone, Copy)]
struct Brush {
    setting: Setting,
    paint: Paint,
    lens: Lens,
    /// From the command's coordinates to those that the lens takes.
    transform: Affine3A,
}

impl Director<'_> {
    pub fn ink(&mut self, lens: Lens) -> Option<Paint> {
        let mut paint =
            (self.scene).paint(lens.view, MaterialIndex::GLYPHS, Shading::Canvas, true)?;
        paint.shader.program = &INK;
        paint.shader.features &= Features::CLIP;
        paint.state = State::blended(blend::TRANSLUCENT);
        Some(paint)
    }

    /// `faded` if the shapes' own alpha counts.
    fn brush(
        &mut self,
        material: Option<MaterialId>,
        faded: bool,
        transform: Option<Affine3A>,
    ) -> Option<Brush> {
        let is_world = transform.is_some() && self.at.projection.camera.is_some();
        let (lens, mut transform) = (self.lens(is_world)?, transform.unwrap_or_default());
        let mut paint = match material.map(|id| self.scene.names.material(id)) {
            Some(index) => self.scene.paint(lens.view, index, Shading::Canvas, faded)?,
            None => self.ink(lens)?,
        };
        (paint.state.cull, paint.state.depth_write) = (None, false);
        // Whatever the material says: those made for the HUD, and Wire's screens, have `$ignorez`.
        paint.state.depth_compare = CompareFunction::GreaterEqual;
        if !is_world {
            paint.state.depth_compare = CompareFunction::Always;
            transform = onto_near_plane() * transform;
        }
        paint.state = self.overridden(paint.state);
        let is_sharp = material.is_some() && self.at.state.point_filter;
        paint.shader.features.set(Features::NEAREST_TEXEL, is_sharp);
        Some(Brush {
            setting: self.setting(),
            paint,
            lens,
            transform,
        })
    }

    /// Takes the commands that the overlay has too.
    pub fn paint(&mut self, command: &Draw, pen: impl Fn(&Scene, FontId) -> Option<Pen>) {
        let material = match *command {
            Draw::Scissor(rect) => return self.at.scissor = rect,
            Draw::Polygon { material, .. } => material,
            _ => None,
        };
        let Some(brush) = &self.brush(material, true, self.at.state.transform) else {
            return;
        };
        match *command {
            Draw::Rect { rect, color } => {
                let corners = QUAD.map(|corner| (rect.origin + corner * rect.size, PLAIN));
                self.fill(brush, corners, color);
            }
            Draw::Line { from, to, color } => {
                // One pixel wide, from the centre of one pixel up to that of another.
                let along = (to - from).normalize_or_zero() / 2.0;
                let (from, to, side) = (from + 0.5 - along, to + 0.5 - along, along.perp());
                let corners = [from - side, to - side, to + side, from + side];
                self.fill(brush, corners.map(|at| (at, PLAIN)), color);
            }
            Draw::Polygon {
                ref corners, color, ..
            } => {
                let placed = |at: &Corner| (at.position, material.map_or(PLAIN, |_| at.uv));
                self.fill(brush, corners.iter().map(placed), color);
            }
            Draw::Text {
                font,
                at,
                color,
                ref text,
            } => {
                if let Some(pen) = pen(self.scene, font) {
                    self.text(brush, pen, at, color, (text, None));
                }
            }
            Draw::CutText {
                font,
                at,
                color,
                ref text,
            } => {
                if let Some(pen) = pen(self.scene, font) {
                    self.text(brush, pen, at, color, (&text.0, Some(text.1)));
                }
            }
            _ => {}
        }
    }

    pub fn screen_quad(&mut self, material: MaterialId, part: Option<Rect>) -> Option<()> {
        let brush = self.brush(Some(material), false, None)?;
        let whole = (Vec2::ZERO, brush.setting.viewport.size.as_vec2());
        let (origin, size) = part.map_or(whole, |it| (it.origin, it.size));
        self.fill(
            &brush,
            QUAD.map(|uv| (origin + uv * size, uv)),
            [u8::MAX; 4],
        );
        Some(())
    }

    fn text(&mut self, brush: &Brush, pen: Pen, at: Vec2, color: Color, text: Line<'_>) {
        let outline = [Vec2::X, Vec2::Y, Vec2::NEG_X, Vec2::NEG_Y];
        let outline = outline.into_iter().filter(|_| pen.outline);
        for offset in outline.chain(pen.shadow.then_some(Vec2::ONE)) {
            self.glyphs(brush, pen.font, at + offset, [0, 0, 0, color[3]], text);
        }
        let mut brush = *brush;
        if pen.additive {
            brush.paint.state = self.overridden(State::blended(blend::ADDITIVE));
        }
        self.glyphs(&brush, pen.font, at, color, text);
    }

    fn glyphs(
        &mut self,
        brush: &Brush,
        font: vgui::Font,
        at: Vec2,
        color: Color,
        (text, within): Line<'_>,
    ) {
        // A model matrix can bring anything into view.
        let margin = (self.at.state.transform).map_or(font.height() as f32 * 2.0, |_| FURTHEST);
        let (at, limit) = (at.round(), brush.setting.viewport.size.as_vec2() + margin);
        if !(-margin..limit.y).contains(&at.y) {
            return;
        }
        let pens = (font.layout(text)).map(|(x, glyph)| (at + Vec2::X * x as f32, glyph));
        let pens = pens.take_while(|(pen, _)| pen.x < limit.x);
        for (pen, glyph) in pens.filter(|(pen, _)| pen.x > -margin) {
            let Some(sprite) = self.glyphs.get(glyph) else {
                continue;
            };
            let corner = pen + sprite.offset;
            let (mut from, mut to) = (corner, corner + sprite.size);
            if let Some(Rect { origin, size }) = within {
                (from, to) = (from.max(origin), to.min(origin + size));
            }
            if from.cmplt(to).all() {
                let corners = QUAD.map(|part| from + part * (to - from));
                self.fill(
                    brush,
                    corners.map(|at| (at, at - corner + sprite.corner)),
                    color,
                );
            }
        }
    }

    /// Takes positions with their texture coordinates.
    fn fill(
        &mut self,
        brush: &Brush,
        corners: impl IntoIterator<Item = (Vec2, Vec2)>,
        color: Color,
    ) {
        let vertices = &mut self.lists.corners;
        vertices.clear();
        for (position, uv) in corners {
            let position = brush.transform.transform_point3(position.extend(0.0));
            let reach = position.abs().max(uv.abs().extend(0.0));
            if !reach.cmple(Vec3::splat(FURTHEST)).all() {
                return;
            }
            vertices.push(CanvasVertex {
                position,
                uv,
                color,
            });
        }
        let triangle = |last: usize| [0, last - 1, last].map(|at| vertices[at].position);
        let cost = covered(
            (2..vertices.len()).map(triangle),
            brush.lens.matrix,
            &brush.setting,
        );
        // What is wholly transparent can still write the stencil, or be blended some other way.
        let is_seen = color[3] > 0 || self.at.state.overrides != Default::default();
        if cost > 0.0 && is_seen && self.afford(self.at.surface.target, cost) {
            (self.plan).polygon(brush.setting, brush.paint, &self.lists.corners);
        }
    }
}

/// Puts what is drawn in pixels in front of everything.
pub fn onto_near_plane() -> Affine3A {
    Affine3A::from_translation(Vec3::Z) * Affine3A::from_scale(Vec3::new(1.0, 1.0, 0.0))
}
