//! The menu as triangles over one texture. Colours are gamma-encoded and premultiplied.

use std::ops::Range;
use std::sync::Arc;

use egui::epaint::{ClippedPrimitive, Primitive};
use egui::{ImageData, TextureId, TexturesDelta};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Vertex {
    /// From -1 to 1, with y up.
    pub position: [f32; 2],
    pub uv: [f32; 2],
    pub color: [u8; 4],
}

#[derive(Debug, Clone, PartialEq)]
pub struct Batch {
    /// The left, top, right and bottom of what it may draw on, in pixels.
    pub clip: [u32; 4],
    pub indices: Range<u32>,
}

/// The glyphs. A picture holds them whole, so that any picture can be skipped.
#[derive(Debug, Clone, Default)]
pub struct Atlas {
    pub size: [u32; 2],
    pub texels: Vec<[u8; 4]>,
    /// Rises with every change.
    pub version: u32,
}

impl PartialEq for Atlas {
    fn eq(&self, other: &Self) -> bool {
        self.version == other.version
    }
}

/// Empty while the menu is closed.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Picture {
    pub vertices: Vec<Vertex>,
    pub indices: Vec<u32>,
    pub batches: Vec<Batch>,
    pub atlas: Arc<Atlas>,
}

impl Picture {
    pub(crate) fn new(
        meshes: Vec<ClippedPrimitive>,
        size: [u32; 2],
        scale: f32,
        atlas: &Arc<Atlas>,
    ) -> Self {
        let mut picture = Self {
            atlas: Arc::clone(atlas),
            ..Self::default()
        };
        let [across, down] = size.map(|side| 2.0 * scale / side.max(1) as f32);
        for ClippedPrimitive {
            clip_rect: clip,
            primitive,
        } in meshes
        {
            let Primitive::Mesh(mesh) = primitive else {
                continue;
            };
            let (base, first) = (picture.vertices.len() as u32, picture.indices.len() as u32);
            picture
                .indices
                .extend(mesh.indices.iter().map(|index| base + index));
            picture
                .vertices
                .extend(mesh.vertices.iter().map(|it| Vertex {
                    position: [it.pos.x * across - 1.0, 1.0 - it.pos.y * down],
                    uv: it.uv.into(),
                    color: it.color.to_array(),
                }));
            picture.batches.push(Batch {
                clip: [clip.min.x, clip.min.y, clip.max.x, clip.max.y]
                    .map(|it| (it * scale).round() as u32),
                indices: first..picture.indices.len() as u32,
            });
        }
        picture
    }
}

pub fn update_atlas(atlas: &mut Arc<Atlas>, changes: &TexturesDelta) {
    for (_, change) in changes.set.iter().filter(|it| it.0 == TextureId::default()) {
        let (ImageData::Color(image), atlas) = (&change.image, Arc::make_mut(atlas));
        if change.pos.is_none() {
            atlas.size = image.size.map(|side| side as u32);
            atlas.texels.resize(image.pixels.len(), [0; 4]);
        }
        let [left, top] = change.pos.unwrap_or_default();
        let rows = atlas
            .texels
            .chunks_mut(atlas.size[0].max(1) as usize)
            .skip(top);
        for (row, new) in rows.zip(image.pixels.chunks(image.size[0].max(1))) {
            for (texel, color) in row.iter_mut().skip(left).zip(new) {
                *texel = color.to_array();
            }
        }
        atlas.version = atlas.version.wrapping_add(1);
    }
}
