//! Icons by name. The first word that is known gives the picture, and the next a badge on it.

use glam::Vec2;

use super::sheet::{Ink, Sheet, ink, lighter};

#[rustfmt::skip]
const COLOURS: [(&str, u32); 12] = [
    ("red", 0xe5534b), ("orange", 0xf08c3a), ("yellow", 0xf5c84c), ("green", 0x52b65f), ("blue", 0x4d97e6),
    ("purple", 0xa070d8), ("pink", 0xee82b4), ("brown", 0xa9774a), ("gray", 0x9aa3b0), ("black", 0x4a515c),
    ("white", 0xffffff), ("skin", 0xf2c9a0),
];

/// Names, and the layers of their picture in a square of 16. A layer is a colour, then an SVG path
/// to fill and edge; or `~WIDTH` and a path to stroke; or `o X Y RADIUS`; or `'` and a character.
#[rustfmt::skip]
const PICTURES: &[(&str, &str)] = &[
    ("add new plus in", "green o 8 8 6.5;white ~2 M8 5V11M5 8H11"),
    ("delete remove off break", "red o 8 8 6.5;white ~2 M5 8H11"),
    ("accept on online", "green o 8 8 6.5;white ~1.8 M5 8.3 7.2 10.5 11 5.8"),
    ("cancel stop circlecross disconnect muted mute", "red o 8 8 6.5;white ~1.8 M5.5 5.5 10.5 10.5M10.5 5.5 5.5 10.5"),
    ("tick check", "green ~3 M2.5 8.5 6 12 13.5 4"),
    ("cross clear", "red ~3 M3.5 3.5 12.5 12.5M12.5 3.5 3.5 12.5"),
    ("exclamation", "red o 8 8 6.5;white ~2 M8 4.5V8.5M8 11.4V11.5"),
    ("error warning", "yellow M8 1.5 15 14.5H1Z;black ~1.8 M8 6V9.5M8 12.2V12.3"),
    ("information info generic", "blue o 8 8 6.5;white ~2 M8 7.5V11.5M8 4.5V4.6"),
    ("help question", "blue o 8 8 6.5;white '?"),
    ("folder", "orange M.5 2.5H6L7.5 4.5H14.5V13.5H.5Z;yellow M.5 6.5H15.5V13.5H.5Z"),
    ("page script report note paste copy text", "white M2.5 .5H10L13.5 4V15.5H2.5Z;blue ~1 M5 6.5H11M5 9.5H11M5 12.5H9"),
    ("application layout table calendar view", "white M.5 1.5H15.5V14.5H.5Z;blue M.5 1.5H15.5V4.5H.5Z;gray ~1 M3 7.5H13M3 11.5H13M6.5 6V13"),
    ("picture pictures photo photos image images map", "white M.5 2.5H15.5V13.5H.5Z;blue M2.5 4.5H13.5V11.5H2.5Z;green M2.5 11.5 6 7 9 10 11 8.5 13.5 11.5Z"),
    ("disk save drive", "blue M1.5 1.5H13L14.5 3V14.5H1.5Z;white M4.5 1.5H11.5V6.5H4.5ZM3.5 9.5H12.5V14.5H3.5Z"),
    ("user playermodel status", "blue M2.5 15.5Q2.5 9 8 9T13.5 15.5Z;skin o 8 5 3.5"),
    ("group", "green M6.5 13.5Q6.5 8 11 8T15.5 13.5Z;skin o 11 4.5 2.8;blue M.5 15.5Q.5 10 5.5 10T10.5 15.5Z;skin o 5.5 6.5 3"),
    ("brick bricks plugin collision", "orange M8 1.5 14.5 4.5V11.5L8 14.5 1.5 11.5V4.5Z;yellow M8 1.5 14.5 4.5 8 7.5 1.5 4.5Z;brown ~1 M8 8V14"),
    ("box package briefcase basket cart", "brown M1.5 4.5H14.5V14.5H1.5Z;yellow M6.5 4.5H9.5V9.5H6.5Z"),
    ("car lorry", "red M.5 8.5 3 7.5 4.5 3.5H11.5L13 7.5 15.5 8.5V12H.5Z;white M5.5 5H10.5L11.3 7.5H4.7Z;black o 4 12 2;black o 12 12 2"),
    ("cog gear settings", "gray ~3 M8 2V14M2 8H14M3.8 3.8 12.2 12.2M12.2 3.8 3.8 12.2;gray o 8 8 4.5;white o 8 8 1.8"),
    ("wrench tool property", "gray ~3.2 M3 13 10 6;gray M10 1.2A4 4 0 1 0 14.8 6L12 7 9 4Z"),
    ("pencil edit paintbrush picker", "yellow M11.5 1.5 14.5 4.5 5.5 13.5 2.5 10.5Z;skin M2.5 10.5 5.5 13.5 1.2 14.8Z"),
    ("magnifier magifier zoom find", "brown ~3 M10.5 10.5 14 14;blue o 6.5 6.5 5;white o 6.5 6.5 3.5"),
    ("link connect attach", "gray ~1.8 M7 5.5H4A2.5 2.5 0 0 0 4 10.5H7M9 5.5H12A2.5 2.5 0 0 1 12 10.5H9;black ~1.6 M5.5 8H10.5"),
    ("lock", "gray ~2 M5 8V5A3 3 0 0 1 11 5V8;yellow M2.5 7.5H13.5V14.5H2.5Z;brown ~2 M8 10V12"),
    ("key", "yellow ~2.4 M8 8 2.5 13.5M4.5 11.5 6.5 13.5;yellow o 10.5 5.5 4;white o 11.3 4.7 1.2"),
    ("bin cleanup", "gray M3.5 4.5H12.5L11.5 15.5H4.5Z;gray M2.5 2.5H13.5V4.5H2.5Z;white ~1 M6.5 7V13M9.5 7V13"),
    ("heart", "red M8 14.5C-3 7 3 -1.5 8 4.5 13 -1.5 19 7 8 14.5Z"),
    ("star award medal rosette asterisk", "yellow M8 1 10.1 5.8 15.3 6.2 11.4 9.7 12.6 14.8 8 12.1 3.4 14.8 4.6 9.7 .7 6.2 5.9 5.8Z"),
    ("shield", "orange M8 1 14 3Q14 12 8 15.3 2 12 2 3Z;yellow M8 3.5 12 4.7Q11.7 10.5 8 13Z"),
    ("go right next forward branch turn", "green M1.5 6H8.5V2.5L15 8 8.5 13.5V10H1.5Z"),
    ("left previous back", "green M14.5 6H7.5V2.5L1 8 7.5 13.5V10H14.5Z"),
    ("up", "green M6 14.5V7.5H2.5L8 1 13.5 7.5H10V14.5Z"),
    ("down", "green M6 1.5V8.5H2.5L8 15 13.5 8.5H10V1.5Z"),
    ("out inout switch", "green ~2 M3 3 13 13M13 3 3 13M2 6V2H6M10 2H14V6M14 10V14H10M6 14H2V10"),
    ("refresh rotate repeat redo", "green ~2.4 M13 10A5.3 5.3 0 1 1 11.5 4;green M14.5 1.5V7.5H8.5Z"),
    ("undo", "blue ~2.4 M5 6H10A3.7 3.7 0 0 1 10 13.4H6;blue M6.5 1.5V10.5L1 6Z"),
    ("play", "blue o 8 8 6.5;white M6 4.5 11.5 8 6 11.5Z"),
    ("pause", "blue o 8 8 6.5;white ~2 M6 5.5V10.5M10 5.5V10.5"),
    ("gun", "black M.5 3.5H15.5V7.5H8L6.5 13.5H2.5L4 7.5H.5Z"),
    ("monkey npc", "brown o 2.5 8 2;brown o 13.5 8 2;brown o 8 8 5.5;skin o 8 9.5 3.5;black ~1.6 M6.2 7V7.1M9.8 7V7.1"),
    ("emoticon smile grin face", "yellow o 8 8 6.5;black ~1.5 M5.7 6V6.5M10.3 6V6.5M5 9.7Q8 13 11 9.7"),
    ("color palette rainbow", "red o 8 5 4;blue o 4.7 10.7 4;green o 11.3 10.7 4"),
    ("wand", "black ~2.4 M2 14 10 6;yellow M11.5 .5 12.7 3.3 15.5 4.5 12.7 5.7 11.5 8.5 10.3 5.7 7.5 4.5 10.3 3.3Z"),
    ("fire bomb", "red M8 .5Q15.5 8 12.5 13 8 17.5 3.5 13 1 9 5 5L6.5 7Z;yellow M8.5 8Q13 14 8 14.5 4 13.5 8.5 8Z"),
    ("lightning", "yellow M10.5 .5 3 9.5H7.5L5.5 15.5 13 6.5H8.5Z"),
    ("water weather", "blue M8 .8Q15.5 10 12 13.5 8 17 4 13.5 .5 10 8 .8Z"),
    ("controller joystick", "gray M3 4.5H13Q15.5 5 15.5 12.5H12L10.5 10.5H5.5L4 12.5H.5Q.5 5 3 4.5Z;black ~1 M3 7.5H6M4.5 6V9;red o 11.5 7.5 1"),
    ("sound music unmuted bell", "gray M1.5 5.5H4.5L8.5 2V14L4.5 10.5H1.5Z;blue ~1.4 M11 5.5Q12.5 8 11 10.5M13 3.5Q16 8 13 12.5"),
    ("world transmit", "blue o 8 8 6.5;green M4 4.5 8 3 9 6 6.5 8 7.5 12 5 10ZM10.5 8.5 13.3 8 11 12.3Z"),
    ("lightbulb hint", "gray M6 11H10V15H6Z;yellow o 8 6 5"),
    ("comment comments", "white M1.5 2.5H14.5V11.5H7.5L4 15V11.5H1.5Z;blue ~1 M4 5.5H12M4 8.5H10"),
    ("money coins", "green M.5 3.5H15.5V12.5H.5Z;white o 8 8 2.5"),
    ("clock time hourglass date scratchnumber", "blue o 8 8 7;white o 8 8 5.5;black ~1.3 M8 4.5V8L10.5 9.5"),
    ("eye", "white M.5 8Q8 -1 15.5 8 8 17 .5 8Z;blue o 8 8 3;black o 8 8 1"),
    ("camera film", "black M.5 4.5H4.5L5.5 2.5H10.5L11.5 4.5H15.5V13.5H.5Z;white o 8 8.7 3.3;blue o 8 8.7 2"),
    ("monitor computer television keyboard", "gray M4.5 14.5 6.5 11H9.5L11.5 14.5Z;black M.5 1.5H15.5V11.5H.5Z;blue M2.5 3.5H13.5V9.5H2.5Z"),
    ("database server", "gray M2.5 3.5V12.5Q8 17 13.5 12.5V3.5Z;white M2.5 3.5Q8 -.5 13.5 3.5 8 7.5 2.5 3.5Z"),
    ("flag tag", "gray ~1.5 M3 2V15;red M3.5 1.5H14.5L11.5 5.5 14.5 9.5H3.5Z"),
    ("email", "white M.5 3.5H15.5V13.5H.5Z;blue ~1 M1 4 8 9.5 15 4"),
    ("house home building door", "skin M3.5 7.5H12.5V14.5H3.5Z;red M8 1.5 15 8.5H1Z"),
    ("chart", "blue M1.5 8.5H5.5V14.5H1.5Z;green M6.5 2.5H9.5V14.5H6.5Z;orange M10.5 5.5H14.5V14.5H10.5Z"),
    ("book", "brown M2.5 1.5H13.5V14.5H2.5Z;white M4.5 11.5H13.5V13.5H4.5Z"),
    ("vector shape", "gray ~1 M3 3H13V13H3Z;blue M1.5 1.5H4.5V4.5H1.5ZM11.5 1.5H14.5V4.5H11.5ZM1.5 11.5H4.5V14.5H1.5ZM11.5 11.5H14.5V14.5H11.5Z"),
    ("hand point cursor", "white M3.5 1V13L6.5 10.5 8.5 15 10.7 14 8.7 9.7H12.5Z"),
    ("bullet", "green o 8 8 3"),
];

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    PICTURES.iter().flat_map(|(names, _)| names.split(' '))
}

fn colour(name: &str) -> Option<Ink> {
    COLOURS.iter().find(|it| it.0 == name).map(|it| ink(it.1))
}

fn layers(word: &str) -> Option<&'static str> {
    let found = PICTURES
        .iter()
        .find(|it| it.0.split(' ').any(|name| name == word));
    found.map(|it| it.1)
}

/// `tint` replaces the colour of the only layer, or of the last.
fn paint(sheet: &mut Sheet, layers: &str, place @ (corner, scale): (Vec2, f32), tint: Option<Ink>) {
    let last = layers.split(';').count() - 1;
    for (number, (name, shape)) in layers
        .split(';')
        .filter_map(|it| it.split_once(' '))
        .enumerate()
    {
        let base = tint
            .filter(|_| number == last)
            .or(colour(name))
            .unwrap_or(Ink::W);
        let inks = [lighter(base, 0.25), base];
        if let Some(letter) = shape.strip_prefix('\'') {
            sheet.letter(letter, corner + 8.0 * scale, 13.0 * scale, inks);
        } else if let Some((width, path)) =
            shape.strip_prefix('~').and_then(|it| it.split_once(' '))
        {
            sheet.path(path, place, width.parse().ok(), [base; 2]);
        } else {
            let numbers = shape.strip_prefix("o ").unwrap_or_default().split(' ');
            let path = match *numbers.flat_map(str::parse).collect::<Vec<f32>>() {
                [x, y, r] => format!(
                    "M{} {y}a{r} {r} 0 1 0 {} 0a{r} {r} 0 1 0 {} 0Z",
                    x - r,
                    2.0 * r,
                    -2.0 * r
                ),
                _ => shape.into(),
            };
            sheet.path(&path, place, None, inks);
            sheet.path(
                &path,
                place,
                Some(scale.recip().sqrt().min(1.0)),
                [lighter(base, -0.35); 2],
            );
        }
    }
}

pub(super) fn draw(name: &str, size: u32) -> Sheet {
    let (mut sheet, scale) = (Sheet::new(size, size), size as f32 / 16.0);
    let mut known = name.split('_').filter_map(layers);
    let tint = name.split('_').filter(|&it| it != "white").find_map(colour);
    let Some(first) = known.next() else {
        let tile = COLOURS[name.bytes().map(usize::from).sum::<usize>() % 8].0;
        let initial: String = name.chars().take(1).flat_map(char::to_uppercase).collect();
        let tile = format!("{tile} M3.5 1.5H12.5L14.5 3.5V12.5L12.5 14.5H3.5L1.5 12.5V3.5Z");
        paint(&mut sheet, &tile, (Vec2::ZERO, scale), tint);
        sheet.letter(
            &initial,
            Vec2::splat(8.0 * scale),
            12.0 * scale,
            [Ink::ONE; 2],
        );
        return sheet;
    };
    paint(&mut sheet, first, (Vec2::ZERO, scale), tint);
    if let Some(badge) = known.find(|&it| it != first) {
        paint(
            &mut sheet,
            badge,
            (Vec2::splat(6.5 * scale), 0.6 * scale),
            None,
        );
    }
    sheet
}
