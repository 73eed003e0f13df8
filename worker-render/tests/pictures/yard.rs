//! The practice map as a stage for the effects, with some of its materials replaced by plain ones.

use tier::convars::{ConVar, ConVars, Flags, presets};
use worker_render::Settings;

use super::*;
use crate::effects::{texture, write};

pub const CRATE: &str = "models/practice/crate";

pub static CONTENT: LazyLock<std::path::PathBuf> =
    LazyLock::new(|| practice::content::install(env!("CARGO_TARGET_TMPDIR").as_ref()).unwrap());

pub struct Yard {
    pub renderer: Renderer,
    _replaced: tempfile::TempDir,
}

impl Yard {
    /// The materials may use `level`, a flat normal map.
    pub fn new(materials: &[(&str, &str)]) -> Self {
        let replaced = tempfile::tempdir().unwrap();
        for (name, text) in materials {
            write(replaced.path(), &format!("materials/{name}.vmt"), text);
        }
        write(
            replaced.path(),
            "materials/level.vtf",
            texture([[128, 128, 255, 255]; 4]),
        );
        let mut renderer = renderer(&[replaced.path(), &CONTENT], Detail::Full);
        let map = Some("practice".into());
        let model = ToRender::Model(ModelId(0), format!("{CRATE}.mdl"));
        renderer.apply([ToRender::Reset { map }, model]);
        Self {
            renderer,
            _replaced: replaced,
        }
    }

    /// A crate, 32 units each way.
    pub fn put(&mut self, center: Vec3) {
        self.renderer
            .apply([placing([(0, instance(center, WHITE))])]);
    }

    pub fn show(&mut self, changes: &[(&str, &str)], view: &View) -> RgbaImage {
        self.renderer.set_settings(settings("classic", changes));
        picture(&mut self.renderer, vec![view.clone()])
    }
}

pub fn settings(preset: &str, changes: &[(&str, &str)]) -> Settings {
    let mut convars = ConVars::default();
    let mut set = |name: &str, value: &str| {
        let (name, value, flags) = (name.into(), value.into(), Flags::empty());
        convars.set(ConVar { name, value, flags });
    };
    (presets::values(preset).unwrap()).for_each(|(name, value)| set(name, value));
    changes.iter().for_each(|(name, value)| set(name, value));
    Settings::from_convars(&convars)
}

/// Towards +x, and down by `pitch` degrees. At a distance of 64, a unit is a pixel.
pub fn pitched(eye: Vec3, pitch: f32) -> View {
    let mut view = looking(eye, 0.0);
    view.camera.as_mut().unwrap().angles.x = pitch;
    view
}

pub fn pixel_of(view: &View, point: Vec3) -> [u32; 2] {
    let camera = view.camera.unwrap();
    let seen = Quat::from_rotation_y(-camera.angles.x.to_radians()) * (point - camera.origin);
    [64.0 - 64.0 * seen.y / seen.x, 48.0 - 64.0 * seen.z / seen.x].map(|it| it as u32)
}

pub fn light_at(picture: &RgbaImage, [x, y]: [u32; 2]) -> Vec3 {
    let [red, green, blue, _] = picture.get_pixel(x, y).0.map(|it| f32::from(it) / 255.0);
    ((Vec3::new(red, green, blue) + 0.055) / 1.055).powf(2.4)
}

#[track_caller]
pub fn assert_light(picture: &RgbaImage, pixel: [u32; 2], expected: Vec3) {
    let found = light_at(picture, pixel);
    assert!(
        found.abs_diff_eq(expected, 0.015),
        "{pixel:?} is {found}, not {expected}"
    );
}

#[test]
fn presets_change_the_world_but_not_the_hud_nor_a_reduced_renderer() {
    let mut yard = Yard::new(&[]);
    yard.put(Vec3::new(0.0, -64.0, 16.0));
    let hud = flat(vec![filled([9.0, 9.0, 20.0, 1.0], [255, 200, 7, 255])]);
    let views = vec![pitched(Vec3::new(-96.0, -64.0, 64.0), 10.0), hud];
    let [classic, low, modern] = presets::NAMES.map(|preset| {
        yard.renderer.set_settings(settings(preset, &[]));
        let picture = picture(&mut yard.renderer, views.clone());
        assert_eq!(picture.get_pixel(9, 9).0, [255, 200, 7, 255], "{preset}");
        picture
    });
    assert!(classic != low && low != modern && modern != classic);

    let reduced = &mut renderer(&[], Detail::Reduced);
    reduced.apply([placing([(0, instance(Vec3::new(0.0, -64.0, 16.0), WHITE))])]);
    let [plain, asked] = ["classic", "modern"].map(|preset| {
        reduced.set_settings(settings(preset, &[]));
        picture(reduced, views.clone())
    });
    assert!(plain == asked && plain.pixels().filter(|it| it.0 != BLACK).count() > 40);
}
