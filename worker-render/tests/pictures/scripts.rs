//! What scripts draw with. Every expected pixel follows from the rule in docs/draw-list.md.
//!
//! The camera is at the origin and looks along x, so a point at 64 units is `y` pixels to the left
//! of the screen's centre, and `z` above it.

mod budgets;
mod filters;
mod guests;
mod state;
mod targets;

use super::*;

const BLUE: Color = [0, 0, 255, 255];
const CENTER: [u32; 2] = [64, 48];
const SCREEN: [f32; 4] = [0.0, 0.0, 128.0, 96.0];
pub const AHEAD: Camera = Camera {
    origin: Vec3::ZERO,
    angles: Vec3::ZERO,
    fov: 90.0,
};
/// Unlit, opaque, and coloured by its vertices.
const PAINT: MaterialId = MaterialId(100);

pub fn recipe(id: MaterialId, shader: &str, parameters: &[(&str, &str)]) -> ToRender {
    let parameters = parameters
        .iter()
        .map(|&(name, it)| (name.into(), it.into()));
    let recipe = Recipe {
        proxies: Vec::new(),
        shader: shader.into(),
        parameters: parameters.collect(),
    };
    ToRender::Recipe(id, recipe)
}

fn easel() -> Renderer {
    let mut renderer = renderer(&[], Detail::Full);
    renderer.resize(SIZE);
    renderer.apply([recipe(PAINT, "unlitgeneric", &[("$vertexcolor", "1")])]);
    renderer
}

fn state(edit: impl FnOnce(&mut RenderState)) -> Draw {
    let mut state = RenderState::default();
    edit(&mut state);
    Draw::State(Box::new(state))
}

fn stencilled(reference: u8, compare: Compare, pass: StencilOperation) -> Draw {
    let stencil = Stencil {
        compare,
        pass,
        ..Stencil::default()
    };
    state(|it| (it.overrides.stencil, it.stencil_reference) = (Some(stencil), reference))
}

fn clear(color: Color) -> Draw {
    Draw::Clear(Clear {
        color: Some(color),
        ..Clear::default()
    })
}

pub fn parameter(material: MaterialId, name: &str, value: &str) -> Draw {
    Draw::Parameter(material, Box::new((name.into(), value.into())))
}

/// A square that faces the camera from `distance`, and reaches `pixels` from the screen's centre.
fn square(distance: f32, pixels: f32, color: Color) -> Mesh {
    let corners = [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)];
    let vertex = |at: usize| Vertex {
        position: Vec3::new(64.0, corners[at].0 * pixels, corners[at].1 * pixels) * distance / 64.0,
        normal: Vec3::NEG_X,
        color,
        ..Vertex::default()
    };
    Mesh {
        is_lines: false,
        vertices: [0, 1, 2, 0, 2, 3].map(vertex).into(),
    }
}

fn wall(distance: f32, pixels: f32, color: Color) -> Draw {
    Draw::Mesh(PAINT, square(distance, pixels, color))
}

fn ahead(commands: impl Into<Vec<Draw>>) -> Vec<View> {
    let camera = Some(AHEAD);
    vec![View {
        camera,
        ..flat(commands.into())
    }]
}

fn in_2d(renderer: &mut Renderer, commands: impl Into<Vec<Draw>>) -> RgbaImage {
    picture(renderer, vec![flat(commands.into())])
}

fn grey(level: f32) -> Color {
    let level = level.round() as u8;
    [level, level, level, 255]
}
