//! Draws scenes without a window and checks their pixels.

mod drawing;
mod effects;
mod floor;
mod hostile;
mod interest;
mod maps;
mod materials;
mod models;
mod poses;
mod scenery;
mod scripts;
mod shadows;
mod streaming;
mod surfaces;
mod water;
mod yard;

use std::path::Path;
use std::sync::LazyLock;

use glam::{Quat, Vec2, Vec3};
use image::RgbaImage;
use shm_protocol::scene::*;
use tier::mounts::{Mount, MountKind, MountTable, Provenance};
use worker_render::{Detail, Gpu, Renderer};

const SIZE: [u32; 2] = [128, 96];
const WHITE: Color = [255; 4];
const BLACK: Color = [0, 0, 0, 255];
const RED: Color = [255, 0, 0, 255];
const GREEN: Color = [0, 255, 0, 255];

fn mounts(folders: &[&Path]) -> MountTable {
    let mount = |folder: &&Path| Mount {
        kind: MountKind::Folder,
        path: folder.into(),
        path_ids: vec!["GAME".into()],
        provenance: Provenance::Game,
    };
    MountTable {
        mounts: folders.iter().map(mount).collect(),
        roots: folders.iter().map(Into::into).collect(),
        ..MountTable::default()
    }
}

fn renderer(folders: &[&Path], detail: Detail) -> Renderer {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::offscreen().unwrap());
    Renderer::offscreen(&GPU, &mounts(folders), detail).unwrap()
}

fn picture(renderer: &mut Renderer, views: Vec<View>) -> RgbaImage {
    renderer.apply([ToRender::Frame(Frame { time: 0.0, views })]);
    renderer.screenshot(SIZE).unwrap()
}

fn flat(commands: Vec<Draw>) -> View {
    View {
        camera: None,
        viewport: None,
        commands,
    }
}

fn looking(origin: Vec3, yaw: f32) -> View {
    let passes = [Pass::Sky, Pass::World, Pass::Opaque, Pass::Translucent];
    let angles = Vec3::Y * yaw;
    View {
        camera: Some(Camera {
            origin,
            angles,
            fov: 90.0,
        }),
        ..flat(passes.map(Draw::Pass).into())
    }
}

fn rect([x, y, width, height]: [f32; 4]) -> Rect {
    Rect {
        origin: Vec2::new(x, y),
        size: Vec2::new(width, height),
    }
}

fn filled(place: [f32; 4], color: Color) -> Draw {
    let rect = rect(place);
    Draw::Rect { rect, color }
}

/// A material over the top left 64 pixels square.
fn swatch(material: u32) -> Draw {
    let corner = |uv| Corner {
        position: uv * 64.0,
        uv,
    };
    Draw::Polygon {
        corners: [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(corner).into(),
        material: Some(MaterialId(material)),
        color: WHITE,
    }
}

fn font(id: u32, size: f32) -> ToRender {
    let font = Font {
        family: "Arial".into(),
        size,
        ..Font::default()
    };
    ToRender::Font(FontId(id), font)
}

fn text(font: u32, at: Vec2, text: &str) -> Draw {
    Draw::Text {
        font: FontId(font),
        at,
        color: WHITE,
        text: text.into(),
    }
}

fn instance(origin: Vec3, color: Color) -> Instance {
    Instance {
        origin,
        color,
        ..Instance::new(ModelId(0))
    }
}

fn placing(instances: impl IntoIterator<Item = (u32, Instance)>) -> ToRender {
    let set = instances.into_iter().map(|(id, it)| (InstanceId(id), it));
    ToRender::Instances {
        set: set.collect(),
        remove: Vec::new(),
    }
}

#[track_caller]
fn assert_color(picture: &RgbaImage, [x, y]: [u32; 2], expected: Color) {
    let found = picture.get_pixel(x, y).0;
    let is_close = (0..4).all(|part| found[part].abs_diff(expected[part]) <= 2);
    assert!(is_close, "{x}, {y} is {found:?}, not {expected:?}");
}
