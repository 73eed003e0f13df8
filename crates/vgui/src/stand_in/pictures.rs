//! The pictures under `gui/` and `vgui/` that the game's Lua draws with.

use glam::{Vec2, Vec3};

use super::icons;
use super::sheet::{Ink, Sheet, ink};

/// How opaque a white picture is, from 0 to 1 across and down.
type Opacity = fn(Vec2) -> f32;

/// Names, sizes and shapes.
#[rustfmt::skip]
const WHITE: &[(&str, u32, Opacity)] = &[
    ("vgui/white", 4, |_| 1.0), ("vgui/white_additive", 4, |_| 1.0),
    ("vgui/gradient-l", 128, |at| 1.0 - at.x), ("vgui/gradient-r", 128, |at| at.x),
    ("vgui/gradient-u", 128, |at| 1.0 - at.y), ("vgui/gradient-d", 128, |at| at.y),
    ("vgui/gradient_up", 128, |at| at.y), ("vgui/gradient_down", 128, |at| 1.0 - at.y),
    ("gui/gradient", 128, |at| 1.0 - at.x), ("gui/center_gradient", 128, |at| 1.0 - (2.0 * at.x - 1.0).abs()),
    ("gui/gradient_up", 128, |at| at.y), ("gui/gradient_down", 128, |at| 1.0 - at.y),
    ("gui/corner8", 8, |at| corner(at, 8.0)), ("gui/corner16", 16, |at| corner(at, 16.0)),
    ("gui/corner32", 32, |at| corner(at, 32.0)), ("gui/corner64", 64, |at| corner(at, 64.0)),
    ("gui/corner512", 256, |at| corner(at, 256.0)), ("gui/icorner8", 8, |at| 1.0 - corner(at, 8.0)),
    ("gui/inv_corner16", 16, |at| 1.0 - corner(at, 16.0)),
    ("gui/faceposer_indicator", 128, |at| 3.0 - (at.distance(Vec2::splat(0.5)) - 0.46).abs() * 128.0),
    ("gui/point", 32, |at| (1.0 - at.y - 2.0 * (at.x - 0.5).abs()) * 16.0),
    ("vgui/arrow", 32, |at| (at.y - 2.0 * (at.x - 0.5).abs()) * 16.0),
    ("gui/speech_lid", 64, |at| (at.y - 2.0 * (at.x - 0.5).abs()) * 32.0),
];

/// Names, and the icons that serve for them.
#[rustfmt::skip]
const ICONS: &[(&str, &str, u32)] = &[
    ("vgui/notices/generic", "information", 32), ("vgui/notices/error", "exclamation", 32),
    ("vgui/notices/undo", "undo", 32), ("vgui/notices/hint", "help", 32), ("vgui/notices/cleanup", "bin", 32),
    ("gui/html/back", "left", 32), ("gui/html/forward", "right", 32), ("gui/html/home", "house", 32),
    ("gui/html/refresh", "refresh", 32), ("gui/html/stop", "cancel", 32), ("gui/info", "information", 16),
    ("gui/spawnmenu_toggle", "right_gray", 16), ("gui/spawnmenu_toggle_back", "left_gray", 16),
    ("gui/tool", "wrench", 64), ("vgui/gmod_tool", "wrench", 128), ("vgui/gmod_camera", "camera", 128),
    ("gui/e", "e", 16), ("gui/r", "r", 16), ("gui/hand_human_left", "hand", 256), ("gui/dupe_bg", "bricks_gray", 128),
    ("vgui/avatar_default", "user", 64), ("gui/noicon", "question", 64), ("vgui/face/clear", "cancel", 64),
    ("vgui/face/grin", "smile", 64), ("vgui/face/smile", "smile", 64), ("vgui/face/sad", "sad", 64),
    ("vgui/face/open_eyes", "eye", 64), ("vgui/face/close_eyes", "eye_off", 64), ("vgui/face/angry_eyebrows", "angry", 64),
    ("maps/thumb/noicon", "map", 128), ("gmod/recording", "camera", 128), ("gui/arrow", "up", 32),
    ("gui/gmod_logo", "bricks", 64),
    ("vgui/face/normal_eyebrows", "normal", 64), ("vgui/face/sorry_eyebrows", "sorry", 64),
];

/// Those that [`draw`] has a case for.
#[rustfmt::skip]
const OTHERS: [&str; 13] = [
    "gui/absent_model",
    "gui/alpha_grid", "gui/colors", "gui/contenticon-normal", "gui/contenticon-hovered", "gui/sm_hover", "gui/ps_hover",
    "gui/numberscratch_under", "gui/numberscratch_cover", "vgui/minixhair", "gui/lmb", "gui/rmb", "gui/mwheel",
];

/// The rope tool's materials: a colour, and whether it glows or is twisted.
#[rustfmt::skip]
const ROPES: &[(&str, u32, bool)] = &[
    ("cable/rope", 0xb8905a, false), ("cable/cable", 0x4a4d52, false), ("cable/cable2", 0x303236, false),
    ("cable/xbeam", 0xe8f0ff, true), ("cable/redlaser", 0xff3028, true), ("cable/blue_elec", 0x50a0ff, true),
    ("cable/physbeam", 0x40e0ff, true), ("cable/hydra", 0x60ffc0, true),
];

fn rope(color: Ink, glows: bool) -> Sheet {
    Sheet::shaded(16, 64, |at| {
        let round = 1.0 - (2.0 * at.x - 1.0).powi(2);
        let strand = (at.x + 4.0 * at.y).fract();
        match glows {
            true => color.with_w(round * round),
            false => (color * (0.45 + 0.3 * round + 0.3 * strand)).with_w(1.0),
        }
    })
}

/// The top left quarter of a disc.
fn corner(at: Vec2, pixels: f32) -> f32 {
    (1.0 - at.distance(Vec2::ONE)) * pixels + 0.5
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    let (white, icons) = (WHITE.iter().map(|it| it.0), ICONS.iter().map(|it| it.0));
    let ropes = ROPES.iter().map(|it| it.0);
    white.chain(icons).chain(ropes).chain(OTHERS)
}

/// A square of a size, stroked this far from its edge.
fn frame(sheet: &mut Sheet, size: f32, inset: f32, width: f32, color: Ink) {
    let far = size - inset;
    let path = format!("M{inset} {inset}H{far}V{far}H{inset}Z");
    sheet.path(&path, (Vec2::ZERO, 1.0), Some(width), [color; 2]);
}

pub(super) fn draw(name: &str) -> Sheet {
    if let Some(&(_, size, opacity)) = WHITE.iter().find(|it| it.0 == name) {
        return Sheet::shaded(size, size, |at| Vec3::ONE.extend(opacity(at)));
    } else if let Some(&(_, icon, size)) = ICONS.iter().find(|it| it.0 == name) {
        return icons::draw(icon, size);
    } else if let Some(&(_, color, glows)) = ROPES.iter().find(|it| it.0 == name) {
        return rope(ink(color), glows);
    }
    let (accent, dark) = (ink(0x4d9ff0), ink(0x2b3038));
    match name {
        "gui/absent_model" => {
            let mut sheet = Sheet::new(64, 64);
            sheet.rounded([4, 4, 56, 56], 4.0, [dark.with_w(0.2); 2]);
            sheet.letter("?", Vec2::splat(32.0), 32.0, [Ink::ONE.with_w(0.5); 2]);
            sheet
        }
        "gui/alpha_grid" => Sheet::shaded(128, 128, |at| {
            ink([0xffffff, 0xc4c4c4][(at * 16.0).as_uvec2().element_sum() as usize % 2])
        }),
        "gui/colors" => Sheet::shaded(8, 360, |at| {
            let distances = (Vec3::new(0.0, 4.0, 2.0) + 6.0 * (1.0 - at.y)) % 6.0 - 3.0;
            (distances.abs() - 1.0).extend(1.0)
        }),
        "gui/contenticon-normal" | "gui/contenticon-hovered" => {
            let mut sheet = Sheet::new(128, 128);
            sheet.rounded([3, 100, 122, 25], 0.0, [dark.with_w(0.8); 2]);
            frame(
                &mut sheet,
                128.0,
                3.0,
                4.0,
                if name.ends_with("hovered") {
                    accent
                } else {
                    dark
                },
            );
            sheet
        }
        "gui/sm_hover" | "gui/ps_hover" => {
            let mut sheet = Sheet::new(64, 64);
            frame(
                &mut sheet,
                64.0,
                5.5,
                3.0,
                if name == "gui/sm_hover" {
                    accent
                } else {
                    ink(0xf5c84c)
                },
            );
            sheet
        }
        "gui/numberscratch_under" | "gui/numberscratch_cover" => {
            Sheet::shaded(64, 64, |at| match name {
                "gui/numberscratch_under" => ink(0xf1f3f6),
                _ => dark.with_w((2.0 * at.x - 1.0).powi(4) * 0.5),
            })
        }
        "vgui/minixhair" => Sheet::shaded(16, 16, |at| {
            let off_ring = (at.distance(Vec2::splat(0.5)) * 16.0 - 4.5).abs();
            Vec3::splat(1.5 - off_ring).extend(2.3 - off_ring)
        }),
        _ => {
            let mut sheet = Sheet::new(16, 16);
            sheet.plate([2, 0, 12, 16], 5.0, dark, [Ink::ONE, ink(0xd9dce1)]);
            let lit = match name {
                "gui/lmb" => [3, 1, 5, 7],
                "gui/rmb" => [8, 1, 5, 7],
                _ => [6, 2, 4, 6],
            };
            sheet.rounded(lit, 2.0, [accent; 2]);
            sheet
        }
    }
}
