//! The map's effects and the flashlight, offline and on the practice server.

use crate::harness::*;

#[test]
fn the_fire_burns_and_the_flashlight_shines_with_and_without_a_server() {
    let home = Home::new();
    for start in ["map practice", "practice --bots 0 --props 0"] {
        let game = home.start(&format!(
            "{start} --headless +r_preset classic +cl_drawhud 0"
        ));
        let until_seen = |what, test: fn([u8; 3]) -> bool, is_enough: fn(f64) -> bool| {
            game.until(what, |_| {
                game.ctl("screenshot now.png");
                is_enough(share_of_pixels(&home.path("now.png"), test))
            });
        };
        let is_flame = |[red, green, blue]: [u8; 3]| red == 255 && green > 150 && blue < 130;
        until_seen("the fire burns", is_flame, |share| share > 0.0004);

        // The hall's dim north wall, from near by.
        game.ctl("setpos 1050 370 17; setang 0 90");
        let is_bright = |[red, ..]: [u8; 3]| red > 190;
        until_seen("the wall is dim", is_bright, |share| share < 0.001);
        game.ctl("impulse 100");
        until_seen("the wall is lit", is_bright, |share| share > 0.01);
        game.ctl("impulse 100");
        until_seen("the wall is dim again", is_bright, |share| share < 0.001);

        if start.starts_with("practice") {
            game.ctl("practice_create CSun");
            game.until("the sun is missed", |it| it["missing_classes"][0] == "CSun");
            assert!(game.ctl("status").contains("missing: CSun\n"));
        }
    }
}
