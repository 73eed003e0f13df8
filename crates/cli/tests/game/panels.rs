//! A server's menu, opened with F1 and used through the real workers.

use crate::harness::*;
use crate::window::Display;

#[test]
fn a_servers_menu_opens_on_f1_and_has_the_keys_and_the_clipboard() {
    let home = Home::warm();
    home.write("served/autorun/menu.lua", include_str!("menu.lua"));
    let (_host, address) =
        home.host("--bots 0 --props 0 --lua served --send-lua gm_showhelp=ShowHelp()");
    let game = home.start(&format!(
        "connect {address} --headless +cl_drawhud 0 +r_preset classic"
    ));
    game.ctl("bind v \"echo the bind ran\"");
    game.ctl("input_key f1");
    game.until_logged("opened");
    game.until_frames_flow();

    game.ctl("screenshot menu.png");
    let picture = home.path("menu.png");
    let green = share_of_pixels(&picture, |pixel| pixel == [0, 255, 0]);
    assert!(
        (0.3..0.5).contains(&green),
        "the sheet is cut to its panel: {green}"
    );
    assert!(share_of_pixels(&picture, |[red, green, _]| red > 200 && green < 130) > 0.005);

    game.ctl("vgui_point question");
    game.until_frames_flow();
    game.ctl("input_key mouse1");
    game.until_logged("focused");
    game.until_frames_flow();
    game.ctl("input_text ab; input_key ctrl 1; input_key a; input_key x");
    game.until_logged("holds\t<>");
    game.until_frames_flow();
    game.ctl("input_key v; input_key v; input_key ctrl 0");
    game.until_logged("holds\t<abab>");
    assert!(
        !game
            .log()
            .lines()
            .any(|line| line.ends_with("the bind ran"))
    );
    assert_eq!(game.status()["lua"]["errors"], serde_json::json!([]));
}

#[test]
fn a_real_window_gives_a_menu_its_clicks_letters_and_clipboard() {
    let (display, home) = (Display::of_size("320x180"), Home::warm());
    home.write("menu/lua/autorun/menu.lua", include_str!("menu.lua"));
    let mut command = home.command("map practice --addon menu +r_preset classic");
    command.env("DISPLAY", &display.name);
    let game = home.start_command(command);
    display.focus(&game);
    game.ctl("lua_run_cl ShowHelp()");
    game.until("the entry is clicked", |_| {
        display.xdotool(&[
            "mousemove",
            "60",
            "168",
            "mousemove",
            "50",
            "168",
            "click",
            "1",
        ]);
        game.log().contains("focused")
    });
    game.until_frames_flow();
    display.xdotool(&["type", "a B"]);
    game.until_logged("holds\t<a B>");
    display.xdotool(&["key", "shift+Left", "ctrl+x"]);
    game.until_logged("holds\t<a >");
    game.until_frames_flow();
    display.xdotool(&["key", "Home", "ctrl+v"]);
    game.until_logged("holds\t<Ba >");
}
