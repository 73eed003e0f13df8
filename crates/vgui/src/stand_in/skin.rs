//! The picture that Derma's default skin cuts its controls from, and reads its colours in.
//!
//! The places are those that the game's `skins/default.lua` asks for.

use glam::Vec2;

use super::sheet::{Ink, Sheet, ink, lighter};

const ACCENT: u32 = 0x3d8fe0;
const FRAME: u32 = 0x565d69;
const SHEET: u32 = 0x858d99;
const PAPER: u32 = 0xf1f3f6;
const EDGE: u32 = 0x7d8591;
const TEXT: u32 = 0x2b3038;
const DIM: u32 = 0x9299a3;
const WHITE: u32 = 0xffffff;

/// The edge, and the face from top to bottom.
type Look = [u32; 3];
/// Normal, hovered, pressed and disabled.
const BUTTON: [Look; 4] = [
    [EDGE, 0xfdfdfe, 0xe6e9ee],
    [ACCENT, WHITE, 0xe4f0fc],
    [0x2569ad, 0x3480cf, 0x4a9bea],
    [0xa9aeb6, 0xd9dce1, 0xd9dce1],
];
const GRIP: [Look; 4] = [
    [0x8790a0, 0xb4bcc8, 0xb4bcc8],
    [ACCENT, 0xb9d6f5, 0xb9d6f5],
    BUTTON[2],
    BUTTON[3],
];
const MARKS: [u32; 4] = [0x4a525e, 0x2569ad, WHITE, DIM];
const TRACK: Look = [0xc3c8d0, 0xdde1e6, 0xdde1e6];
const FIELD: Look = [EDGE, WHITE, WHITE];
const CHOSEN: Look = [0x2f7cc9, 0x4f9de9, ACCENT];

const fn flat(edge: u32, face: u32) -> Look {
    [edge, face, face]
}

/// The area, the corners' radius and the look.
#[rustfmt::skip]
const PLATES: &[([i32; 4], f32, Look)] = &[
    // Windows, active and not.
    ([0, 0, 127, 127], 5.0, flat(0x23272e, FRAME)), ([128, 0, 127, 127], 5.0, flat(0x33383f, 0x666d78)),
    // Panels: normal, bright, dark and highlighted.
    ([256, 0, 63, 63], 3.0, flat(EDGE, PAPER)), ([320, 0, 63, 63], 3.0, FIELD),
    ([256, 64, 63, 63], 3.0, flat(0x23272e, 0x454b55)), ([320, 64, 63, 63], 3.0, CHOSEN),
    // A progress bar's back and front, a selection, a tooltip.
    ([384, 0, 31, 31], 3.0, [EDGE, 0xe2e5ea, PAPER]), ([416, 0, 31, 31], 3.0, [0x2e8b4b, 0x62cc80, 0x41b363]),
    ([384, 32, 31, 31], 3.0, CHOSEN), ([384, 64, 31, 31], 3.0, flat(0x8d8460, 0xfffbdd)),
    // Buttons.
    ([480, 0, 31, 31], 3.0, BUTTON[0]), ([480, 32, 31, 31], 3.0, BUTTON[1]),
    ([480, 64, 31, 31], 3.0, BUTTON[3]), ([480, 96, 31, 31], 3.0, BUTTON[2]),
    // The menu bar, and text entries.
    ([0, 128, 127, 21], 0.0, [0xc3c8d0, 0xfafbfc, 0xe6e9ee]), ([0, 150, 127, 21], 2.0, FIELD),
    ([0, 172, 127, 21], 2.0, flat(ACCENT, WHITE)), ([0, 194, 127, 21], 2.0, BUTTON[3]),
    // Menus, with a column and without; a hovered option; a spacer.
    ([128, 128, 127, 63], 2.0, flat(EDGE, 0xfafbfc)), ([129, 129, 22, 61], 0.0, flat(0xe9ecf0, 0xe9ecf0)),
    ([128, 192, 127, 63], 2.0, flat(EDGE, 0xfafbfc)), ([128, 256, 127, 31], 2.0, flat(0x8fbff0, 0xd3e7fb)),
    ([128, 289, 127, 2], 0.0, TRACK),
    // A tree, a list, and its rows: selected, plain and hovered.
    ([256, 128, 127, 127], 3.0, FIELD), ([256, 256, 63, 127], 3.0, FIELD),
    ([320, 256, 31, 31], 0.0, flat(ACCENT, ACCENT)), ([320, 288, 31, 31], 0.0, flat(ACCENT, ACCENT)),
    ([352, 256, 31, 31], 0.0, flat(PAPER, PAPER)), ([352, 288, 31, 31], 0.0, flat(WHITE, WHITE)),
    ([320, 320, 31, 31], 0.0, flat(0xd3e7fb, 0xd3e7fb)),
    // A sheet of tabs and its bar; tabs at the bottom, the left and the right, active and not.
    ([0, 256, 127, 127], 4.0, flat(0x3a404a, SHEET)), ([128, 352, 127, 31], 3.0, flat(0x3a404a, FRAME)),
    ([0, 416, 63, 31], 4.0, flat(0x3a404a, SHEET)), ([128, 416, 63, 31], 4.0, flat(0x3a404a, FRAME)),
    ([64, 384, 31, 63], 4.0, flat(0x3a404a, SHEET)), ([192, 384, 31, 63], 4.0, flat(0x3a404a, FRAME)),
    ([96, 384, 31, 63], 4.0, flat(0x3a404a, SHEET)), ([224, 384, 31, 63], 4.0, flat(0x3a404a, FRAME)),
    // Tabs at the top. The active one runs into its sheet.
    ([0, 384, 63, 28], 4.0, flat(0x3a404a, SHEET)), ([0, 408, 63, 7], 0.0, flat(SHEET, SHEET)),
    ([128, 384, 63, 31], 4.0, [0x3a404a, 0x636a76, FRAME]), ([129, 408, 61, 7], 0.0, flat(FRAME, FRAME)),
    // A list of categories; an open one and its header; a closed one.
    ([256, 384, 63, 63], 3.0, flat(EDGE, PAPER)), ([320, 384, 63, 63], 3.0, flat(0xb5c3d4, WHITE)),
    ([320, 384, 63, 20], 2.0, CHOSEN), ([320, 352, 63, 31], 3.0, [0x5f7d9e, 0x7c9cbf, 0x6d8db1]),
    // Scroll bars' tracks.
    ([384, 208, 15, 127], 0.0, TRACK), ([384, 128, 127, 15], 0.0, TRACK),
];

/// Pairs of colours, eight pixels apart: the upper row's, then the lower's.
#[rustfmt::skip]
const COLOURS: [[u32; 2]; 27] = [
    // A window's title, active and not.
    [WHITE, WHITE], [0xd0d4da, 0xd0d4da],
    // Buttons, active tabs and other tabs: pressed over normal, and disabled over hovered.
    [WHITE, TEXT], [DIM, 0x1c62a8], [WHITE, WHITE], [0xc3c8d0, WHITE], [WHITE, 0xd0d4da], [DIM, WHITE],
    // Labels: dark over default, and highlighted over bright.
    [TEXT, 0xd8dce2], [0xe5484d, WHITE],
    // Trees: hovered over lines, and selected over normal.
    [0x1c62a8, 0xb4bcc8], [WHITE, TEXT],
    // Properties: lines, the title, columns, the border and labels.
    [0xe4f0fc, WHITE], [WHITE, 0xd3e7fb], [0xe4f0fc, PAPER], [0x9aa3b0, ACCENT], [0x1c62a8, 0x59616d], [WHITE, WHITE],
    // Categories: headers, open and closed; then the text and the faces of their rows.
    [WHITE, WHITE], [WHITE, WHITE], [WHITE, TEXT], [WHITE, 0x1c62a8], [TEXT, 0xd3e7fb], [0x1c62a8, ACCENT],
    [0xd3e7fb, WHITE], [ACCENT, PAPER],
    // Tooltips.
    [TEXT, TEXT],
];

/// Left, up, right and down, in a square of 15.
const ARROWS: [&str; 4] = [
    "M9.5 4 5 7.5 9.5 11Z",
    "M4 9.5 7.5 5 11 9.5Z",
    "M5.5 4 10 7.5 5.5 11Z",
    "M4 5.5 7.5 10 11 5.5Z",
];
const TICK: &str = "M4 7.8 6.5 10.3 11 4.8";
/// Closing, minimising, maximising and restoring, with the corner of each.
const WINDOW_BUTTONS: [(&str, [i32; 2]); 4] = [
    ("M11.5 8 19.5 16M19.5 8 11.5 16", [32, 448]),
    ("M11 15.5H20", [128, 448]),
    ("M11.5 8.5H19.5V15.5H11.5Z", [224, 448]),
    ("M11.5 10.5H17.5V15.5H11.5ZM13.5 8H20V13", [224, 480]),
];

struct Skin(Sheet);

impl Skin {
    fn plate(&mut self, area: [i32; 4], radius: f32, [edge, top, bottom]: Look) {
        self.0
            .plate(area, radius, ink(edge), [ink(top), ink(bottom)]);
    }

    fn mark(&mut self, path: &str, [x, y]: [i32; 2], width: Option<f32>, color: u32) {
        (self.0).path(
            path,
            (Vec2::new(x as f32, y as f32), 1.0),
            width,
            [ink(color); 2],
        );
    }

    /// The parts that come normal, hovered, pressed and disabled.
    fn state(&mut self, state: i32) {
        let (look, grip, mark) = (
            BUTTON[state as usize],
            GRIP[state as usize],
            MARKS[state as usize],
        );
        // The grips, a combo box and its arrow, sliders' knobs, and a number's arrows.
        self.plate([400 + 16 * state, 208, 15, 127], 3.0, grip);
        self.plate([384, 144 + 16 * state, 127, 15], 3.0, grip);
        self.plate([384, 336 + 32 * state, 127, 31], 3.0, look);
        self.mark(ARROWS[3], [496, 272 + 16 * state], None, mark);
        self.plate([417, 33 + 16 * state, 13, 13], 6.5, look);
        self.plate([433, 33 + 16 * state, 13, 13], 6.5, look);
        let on_white = if mark == WHITE { ACCENT } else { mark };
        self.mark("M0 6 3.5 1.5 7 6Z", [384 + 8 * state, 112], None, on_white);
        self.mark("M0 1 3.5 5.5 7 1Z", [384 + 8 * state, 120], None, on_white);
        for (arrow, place) in ARROWS.into_iter().zip(0..) {
            let [x, y] = [464 + 16 * (state % 2), 208 + 64 * (state / 2) + 16 * place];
            self.plate([x, y, 15, 15], 0.0, if state == 0 { TRACK } else { look });
            self.mark(arrow, [x, y], None, mark);
        }
    }

    fn boxes(&mut self) {
        for (row, y) in [32, 48, 64, 80].into_iter().enumerate() {
            let (is_off, is_round) = (row % 2 == 1, row >= 2);
            let radius = if is_round { 7.5 } else { 3.0 };
            self.plate(
                [448, y, 15, 15],
                radius,
                if is_off { BUTTON[3] } else { CHOSEN },
            );
            self.plate(
                [464, y, 15, 15],
                radius,
                if is_off { BUTTON[3] } else { FIELD },
            );
            let (path, width) = if is_round {
                ("M7.4 7.5H7.6", 5.0)
            } else {
                (TICK, 1.8)
            };
            self.mark(
                path,
                [448, y],
                Some(width),
                if is_off { DIM } else { WHITE },
            );
        }
        for (x, sign) in [(448, "M5 7.5H10M7.5 5V10"), (464, "M5 7.5H10")] {
            self.plate([x + 2, 98, 11, 11], 2.0, FIELD);
            self.mark(sign, [x, 96], Some(1.0), TEXT);
        }
        self.mark(TICK, [448, 112], Some(1.8), 0x2569ad);
        self.mark(ARROWS[2], [464, 112], None, MARKS[0]);
    }
}

pub(super) fn draw() -> Sheet {
    let mut skin = Skin(Sheet::new(512, 512));
    for &(area, radius, look) in PLATES {
        skin.plate(area, radius, look);
    }
    for (x, frame) in [(1, FRAME), (129, 0x666d78)] {
        let bar = [-0.22, -0.28].map(|amount| lighter(ink(frame), amount));
        skin.0.rounded([x, 1, 125, 22], 4.0, bar);
        skin.0.rounded([x, 18, 125, 5], 0.0, [bar[1]; 2]);
    }
    for inset in 0..6 {
        let area = [448 + inset, inset, 31 - 2 * inset, 31 - 2 * inset];
        skin.0.rounded(area, 8.0 - inset as f32, [Ink::W * 0.06; 2]);
    }
    (0..4).for_each(|state| skin.state(state));
    skin.boxes();
    for (number, (sign, [x, y])) in WINDOW_BUTTONS.into_iter().enumerate() {
        let lit = ink(if number == 0 { 0xe5484d } else { SHEET });
        skin.0.rounded([x + 35, y + 3, 25, 18], 3.0, [lit; 2]);
        skin.0
            .rounded([x + 67, y + 3, 25, 18], 3.0, [lighter(lit, -0.25); 2]);
        (0..3).for_each(|state| skin.mark(sign, [x + 32 * state, y], Some(1.5), WHITE));
    }
    for (pair, column) in COLOURS.into_iter().zip(0..) {
        for (color, y) in pair.into_iter().zip([496, 504]) {
            skin.0.rounded([8 * column, y, 8, 8], 0.0, [ink(color); 2]);
        }
    }
    skin.0
}
