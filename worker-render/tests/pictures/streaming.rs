//! Textures under a budget. Each mip of these has a grey of its own, and the largest is black.

use worker_render::Settings;

use super::floor::{DOWN, Floor, Studio};
use super::*;

/// 256 texels a side, with every mip.
const WHOLE: u64 = 349_524;

fn studio() -> (Studio, MaterialId) {
    let mut studio = Studio::new();
    let texture = fixtures::texture::Texture {
        minor_version: 2,
        format: 0,
        unit: (1, 4),
        size: [256, 256, 1],
        mips: 9,
        frames: 1,
        faces: 1,
    };
    studio.write("materials/floor.vtf", texture.file());
    studio.write("materials/sign.vtf", texture.file());
    studio.load(&Floor::of("UnlitGeneric { $basetexture floor }"));
    let sign = studio.define("UnlitGeneric { $basetexture sign }");
    (studio, sign)
}

fn limit(studio: &mut Studio, bytes: u64, streams: bool) {
    let mut settings = Settings::classic();
    (settings.storage.texture_bytes, settings.storage.streams) = (bytes, streams);
    studio.renderer.set_settings(settings);
}

fn mip(color: Color) -> u8 {
    assert!(color[0] == color[1] && color[1] == color[2], "{color:?}");
    color[0].saturating_add(16) / 32
}

#[test]
fn what_is_near_keeps_its_texels_and_they_come_back_with_the_memory() {
    let (mut studio, _) = studio();
    assert_eq!(mip(studio.floor()), 0);
    assert_eq!(studio.renderer.texture_bytes(), 2 * WHOLE);
    let cases = [
        (WHOLE * 5 / 4, true, 0),
        (WHOLE * 5 / 8, false, 1),
        (WHOLE / 8, true, 2),
        (2 * WHOLE, true, 0),
    ];
    for (bytes, streams, expected) in cases {
        limit(&mut studio, bytes, streams);
        assert_eq!(mip(studio.floor()), expected, "within {bytes} bytes");
        assert!(studio.renderer.texture_bytes() <= bytes);
    }
}

#[test]
fn what_a_script_shows_comes_before_a_distant_floor() {
    let (mut studio, sign) = studio();
    let mut magnified = swatch(sign.0);
    if let Draw::Polygon { corners, .. } = &mut magnified {
        corners.iter_mut().for_each(|it| it.uv /= 64.0);
    }
    let look = |studio: &mut Studio| {
        studio.look(8000.0, DOWN, vec![Draw::Pass(Pass::World)]);
        picture(&mut studio.renderer, vec![flat(vec![magnified.clone()])])
            .get_pixel(8, 8)
            .0
    };
    look(&mut studio);
    limit(&mut studio, WHOLE * 5 / 4, true);
    assert_eq!(mip(look(&mut studio)), 0);
    assert!((WHOLE..=WHOLE * 5 / 4).contains(&studio.renderer.texture_bytes()));
}
