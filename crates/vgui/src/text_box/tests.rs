//! Editing as the player does it.

use glam::IVec2;
use shm_protocol::scene::FontId;
use tier::keys::Key;

use super::*;
use crate::{Canvas, Font, Typeface};

/// Ten letters wide and two lines high.
fn fit(entry: &mut TextBox) -> Font {
    let font = Font::new("Courier", 20.0, false);
    entry.fit(font, IVec2::new(6 + 10 * font.advance('a') as i32, 44));
    font
}

/// Words such as `^z` and `+home`, for Control and Shift. Returns what was copied last.
fn press(entry: &mut TextBox, keys: &str) -> Option<String> {
    let copies = keys.split(' ').filter_map(|word| {
        fit(entry);
        let (shift, control) = (word.contains('+'), word.contains('^'));
        let key = Key::from_name(word.trim_start_matches(['+', '^'])).unwrap();
        entry.press(key, Modifiers { shift, control })?.copied
    });
    copies.fold(None, |_, last| Some(last))
}

#[test]
fn typing_is_undone_by_the_word() {
    let mut entry = TextBox::default();
    "one twe\u{301}"
        .chars()
        .for_each(|it| assert!(entry.insert(&it.to_string())));
    press(&mut entry, "backspace");
    assert_eq!(entry.text(), "one tw");
    press(&mut entry, "^z ^z");
    assert_eq!(entry.text(), "one ");
    assert_eq!(
        press(&mut entry, "^y home ^+rightarrow ^x").unwrap(),
        "one "
    );
    entry.limit = Some(6);
    assert!(entry.insert("a\nbc") && !entry.insert("d"));
    assert_eq!(entry.text(), "a twe\u{301}");
}

#[test]
fn the_caret_moves_through_wrapped_lines_and_stays_in_view() {
    let mut entry = TextBox {
        is_multiline: true,
        ..TextBox::default()
    };
    entry.set_text("alpha beta gamma delta\nend");
    assert_eq!(
        press(&mut entry, "downarrow +downarrow +end ^c").unwrap(),
        "gamma delta"
    );
    fit(&mut entry);
    assert_eq!((entry.line_count(), entry.scrolled()), (4, [0, 1]));
    entry.click(IVec2::new(20, 5), 2, false);
    assert_eq!(entry.selected(), "gamma");
}

#[test]
fn no_order_of_edits_goes_wrong() {
    let mut random = fastrand::Rng::with_seed(8);
    let keys = "^a ^x ^z ^y backspace ^del +leftarrow ^rightarrow uparrow +pgdn end enter";
    for mut entry in [
        TextBox::default(),
        TextBox {
            is_multiline: true,
            ..TextBox::default()
        },
        TextBox::rich(),
    ] {
        entry.limit = Some(60);
        for _ in 0..3000 {
            let text = random
                .choice([
                    "",
                    "ж",
                    "two words ",
                    "\n",
                    "e\u{301}\t",
                    "unbreakablewords",
                ])
                .unwrap();
            let at = IVec2::new(random.i32(-20..200), random.i32(-40..90));
            match random.u8(..40) {
                0 => entry.set_text(text),
                1..4 => entry.click(at, random.u32(1..4), random.bool()),
                4..8 => entry.set_color([random.u8(..); 4]),
                8..16 => entry.append(text),
                16..26 => drop(entry.insert(text)),
                _ => drop(press(
                    &mut entry,
                    random.choice(keys.split(' ').collect::<Vec<_>>()).unwrap(),
                )),
            }
            let font = fit(&mut entry);
            let face = Typeface {
                id: FontId(0),
                font,
                underline: false,
                strikeout: false,
            };
            let palette = Palette {
                text: [9; 4],
                highlight: [9; 4],
                caret: None,
                now: None,
                link: None,
            };
            entry.paint(&Canvas::default(), face, palette, &mut Vec::new());
            let lines = font.wrap(entry.text(), 10 * font.advance('a')).count();
            assert!(!entry.is_multiline || entry.is_rich() || entry.line_count() == lines);
        }
    }
}
