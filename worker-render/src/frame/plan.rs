//! The steps that a frame comes down to, and the limits on them.

use std::ops::Range;

use wgpu::{TextureUsages, TextureView};

use super::camera::Area;
use crate::gpu::Gpu;
use crate::gpu::slots::Slots;
use crate::gpu::vertex::{CanvasVertex, MeshVertex};
use crate::post::size_of_view;
use crate::scene::{MeshDraw, Paint};
use crate::water::behind::{Pictures, Purpose};
use crate::water::reads_the_scene;

const MAX_STEPS: usize = 1 << 18;
const MAX_VERTICES: usize = 1 << 22;
const MAX_TRIANGLES: u64 = 1 << 26;
/// Copies of what is behind water and glass. Past the second number, glass uses an older one.
const MAX_COPIES: usize = 12;
const MAX_REFRESHES: usize = 5;

/// What a render pass draws to.
#[derive(Clone, PartialEq)]
pub struct Place {
    pub color: TextureView,
    /// With stencil.
    pub depth: TextureView,
}

/// What a render pass starts by clearing.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Wipe {
    pub color: Option<wgpu::Color>,
    pub depth: bool,
    pub stencil: Option<u8>,
}

impl Wipe {
    pub const ALL: Self = Self {
        color: Some(wgpu::Color::BLACK),
        depth: true,
        stencil: Some(0),
    };
}

/// The state that needs no pipeline of its own.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Setting {
    pub viewport: Area,
    pub clip: Area,
    /// The furthest and the nearest.
    pub depths: [f32; 2],
    pub stencil_reference: u8,
}

pub enum Shape {
    /// Of a retained pass.
    Mesh(MeshDraw),
    /// Of a script's model.
    Model(MeshDraw),
    /// A range of [`Plan::vertices`].
    Canvas(Paint, Range<u32>),
    /// Vertices of a stored mesh's buffer, or else of [`Plan::mesh_vertices`].
    Loose {
        paint: Paint,
        buffer: Option<wgpu::Buffer>,
        vertices: Range<u32>,
        instances: Range<u32>,
    },
}

impl Shape {
    pub fn paint(&self) -> &Paint {
        match self {
            Self::Mesh(MeshDraw { paint, .. })
            | Self::Model(MeshDraw { paint, .. })
            | Self::Canvas(paint, _)
            | Self::Loose { paint, .. } => paint,
        }
    }
}

/// Work on the main view's picture, between render passes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    AfterOpaque,
    /// From linear light to the screen's eight bits.
    Finish,
}

type Slot = fn(&mut Slots) -> &mut Option<TextureView>;

pub enum Step {
    /// Starts a render pass, which lasts while draws follow.
    Begin(Place, Wipe),
    Draw(Setting, Shape),
    Copy {
        pictures: [TextureView; 2],
        is_opaque: bool,
    },
    Stage(Stage),
    /// Later passes find this picture in that slot.
    Bind(Slot, TextureView),
}

pub struct Plan {
    pub steps: Vec<Step>,
    pub vertices: Vec<CanvasVertex>,
    pub mesh_vertices: Vec<MeshVertex>,
    pub triangles: u64,
    /// Whether a limit was reached, and something left out.
    pub truncated: bool,
    /// Where draws go. Without one they are dropped.
    place: Option<Place>,
    /// Where the render pass that is open at the end of the steps draws to.
    begun: Option<Place>,
    pub pictures: Pictures,
    /// How many copies have been made for water and glass, and the last that was copied.
    copies: (usize, Option<Place>),
}

impl Plan {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            steps: Vec::new(),
            vertices: Vec::new(),
            mesh_vertices: Vec::new(),
            triangles: 0,
            truncated: false,
            place: None,
            begun: None,
            pictures: Pictures::new(gpu),
            copies: (0, None),
        }
    }

    pub fn start(&mut self) {
        self.copies = (0, None);
        self.steps.clear();
        self.vertices.clear();
        self.mesh_vertices.clear();
        (self.triangles, self.truncated, self.place, self.begun) = (0, false, None, None);
    }

    /// Passes on whether there is room, and remembers if there was none.
    pub fn allow(&mut self, has_room: bool) -> bool {
        self.truncated |= !has_room;
        has_room
    }

    /// Returns where draws went before.
    pub fn aim(&mut self, place: Option<Place>) -> Option<Place> {
        std::mem::replace(&mut self.place, place)
    }

    pub fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    /// Adds a step that is not a draw. The next draw starts a new render pass.
    pub fn interrupt(&mut self, step: Step) {
        self.steps.push(step);
        self.begun = None;
    }

    /// Returns how many steps there are so far, after which others can be moved elsewhere.
    pub fn cut(&mut self) -> usize {
        self.begun = None;
        self.steps.len()
    }

    /// Clears the whole of the place.
    pub fn wipe(&mut self, wipe: Wipe) {
        let Some(place) = &self.place else {
            return;
        };
        match self.steps.last_mut() {
            Some(Step::Begin(_, earlier)) if self.begun == self.place => {
                *earlier = Wipe {
                    color: wipe.color.or(earlier.color),
                    depth: wipe.depth || earlier.depth,
                    stencil: wipe.stencil.or(earlier.stencil),
                };
            }
            _ => self.steps.push(Step::Begin(place.clone(), wipe)),
        }
        self.begun.clone_from(&self.place);
    }

    /// Counts triangles that are drawn apart from the steps, if they leave room for those.
    pub fn reserve(&mut self, triangles: u64) -> bool {
        let has_room = self.allow(self.triangles + triangles <= MAX_TRIANGLES / 2);
        self.triangles += triangles * u64::from(has_room);
        has_room
    }

    /// Lets the next draws read the place as it is now. Returns whether they can.
    pub fn copy_behind(&mut self, with_depth: bool) -> bool {
        let is_readable = |it: &Place| it.color.texture().usage().contains(TextureUsages::COPY_SRC);
        let Some(place) = self.place.clone().filter(is_readable) else {
            return false;
        };
        let is_copied = self.copies.1 == self.place && !with_depth;
        if self.copies.0 >= [MAX_COPIES, MAX_REFRESHES][usize::from(is_copied)] {
            return is_copied;
        }
        let slots: [(_, Slot); 2] = [
            (&place.color, |slots| &mut slots.scene_color),
            (&place.depth, |slots| &mut slots.scene_depth),
        ];
        for (view, slot) in slots.into_iter().take(1 + usize::from(with_depth)) {
            let copy =
                (self.pictures).get(Purpose::Copy, size_of_view(view), view.texture().format());
            let (pictures, sampled) = ([view.clone(), copy.whole.clone()], copy.sampled.clone());
            self.interrupt(Step::Copy {
                pictures,
                is_opaque: false,
            });
            self.interrupt(Step::Bind(slot, sampled));
        }
        self.copies = (self.copies.0 + 1, Some(place));
        true
    }

    /// Whether a paint has what it reads. Refracting draws in a row share one copy.
    fn provide_for(&mut self, paint: &Paint) -> bool {
        let refracts = |paint: &Paint| reads_the_scene(paint.shader.program);
        let last = self.steps.last().filter(|_| self.begun == self.place);
        !refracts(paint)
            || matches!(last, Some(Step::Draw(_, shape)) if refracts(shape.paint()))
            || self.copy_behind(false)
    }

    /// Whether that many more triangles can be drawn. If so, a pass is open for them.
    fn admit(&mut self, triangles: u64, setting: &Setting) -> bool {
        let has_room = self.triangles + triangles <= MAX_TRIANGLES
            && self.steps.len() < MAX_STEPS
            && self.vertices.len() + self.mesh_vertices.len() < MAX_VERTICES;
        let is_drawn = self.place.is_some() && !setting.clip.is_empty() && self.allow(has_room);
        if is_drawn {
            self.triangles += triangles;
            if self.begun != self.place {
                self.wipe(Wipe::default());
            }
        }
        is_drawn
    }

    pub fn draw(&mut self, setting: Setting, shape: Shape) {
        let triangles = match &shape {
            Shape::Mesh(draw) | Shape::Model(draw) => draw.triangles(),
            Shape::Canvas(_, vertices) | Shape::Loose { vertices, .. } => vertices.len() as u64 / 3,
        };
        if self.provide_for(shape.paint()) && self.admit(triangles, &setting) {
            self.steps.push(Step::Draw(setting, shape));
        }
    }

    /// Draws a convex polygon, in the last call if it can.
    pub fn polygon(&mut self, setting: Setting, paint: Paint, corners: &[CanvasVertex]) {
        if corners.len() < 3
            || !self.provide_for(&paint)
            || !self.admit(corners.len() as u64 - 2, &setting)
        {
            return;
        }
        let start = self.vertices.len() as u32;
        for edge in corners[1..].windows(2) {
            self.vertices.extend([corners[0], edge[0], edge[1]]);
        }
        let end = self.vertices.len() as u32;
        match self.steps.last_mut() {
            Some(Step::Draw(last, Shape::Canvas(used, vertices)))
                if *last == setting && *used == paint =>
            {
                vertices.end = end;
            }
            _ => (self.steps).push(Step::Draw(setting, Shape::Canvas(paint, start..end))),
        }
    }
}
